//! One of the densities that a fit averages, with its posterior.

use eb_core::latent::Matrix;
use eb_core::numeric::simd;
use serde::{Deserialize, Serialize};

use super::bells::FittedBells;
use super::bins::Bins;
use super::series::Series;
use super::support::Support;
use super::table::Table;
use crate::curve::Gaussian;
use crate::shape::Fitted;

/// Each parameter flattens a member as much as this many observations would; see [`flattened`].
const FLATTENING: f64 = 3.0;
/// A density is high from this share of its value at a typical observation.
const HIGH: f64 = 0.4;

/// The posterior of a log density on its axis, up to a constant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Form {
    Shape(Fitted),
    Bells(FittedBells),
    Series(Series),
    /// A bump that stands for a value or two far from all others, whose shape nothing is known of.
    Bump,
}

impl Form {
    fn log_density(&self, t: &[f64]) -> Vec<f64> {
        match self {
            Self::Shape(fitted) => fitted.mean(t),
            Self::Bells(fitted) => fitted.bells.evaluate(t).0,
            Self::Series(series) => series.log_density(t),
            Self::Bump => t.iter().map(|t| -8.0 * (t - 0.5).powi(2)).collect(),
        }
    }

    fn at(&self, t: &[f64]) -> Gaussian {
        match self {
            Self::Shape(fitted) => fitted.at(t),
            Self::Bells(fitted) => fitted.at(t),
            Self::Series(series) => series.at(t),
            Self::Bump => Gaussian {
                mean: self.log_density(t),
                factor: Matrix::zeros(t.len(), 1),
                extra: vec![1.0; t.len()],
            },
        }
    }

    /// The effective number of parameters that the estimate is flattened for; the talk's model is left as it is.
    fn freedom(&self) -> f64 {
        match self {
            Self::Shape(fitted) => (fitted.edf() - 1.0).max(0.0),
            Self::Bells(fitted) => (3 * fitted.bells.count() - 1) as f64,
            Self::Series(_) | Self::Bump => 0.0,
        }
    }

    /// The number of coefficients.
    fn width(&self) -> usize {
        match self {
            Self::Shape(fitted) => fitted.shape.width(),
            Self::Bells(fitted) => 3 * fitted.bells.count(),
            Self::Series(series) => series.terms(),
            Self::Bump => 0,
        }
    }

    fn is_whole(&self) -> bool {
        match self {
            Self::Shape(fitted) => fitted.is_whole(),
            Self::Bells(fitted) => fitted.is_whole(),
            Self::Series(series) => series.is_whole(),
            Self::Bump => true,
        }
    }
}

/// A posterior's mode has higher peaks than its mean, by a share of about its parameters over its observations.
/// This takes `share` of the logarithm off wherever the density is high, and leaves the tails their shape.
fn flattened(t: &[f64], mut logs: Vec<f64>, share: f64) -> Vec<f64> {
    let mut densities = logs.clone();
    simd::exp_slice(&mut densities);
    let typical: f64 = t.windows(2).zip(densities.windows(2)).map(|(t, f)| (t[1] - t[0]) * f[0] * f[1]).sum();
    let gain = 1.0 / (HIGH * typical).max(1e-300);
    simd::apply(
        &mut densities,
        #[inline(always)]
        |density| simd::ln_1p((gain * density).min(1e300)),
    );
    logs.iter_mut().zip(densities).for_each(|(log, height)| *log -= share * height);
    logs
}

/// A density of x.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Member {
    /// Its weight in the estimate.
    pub weight: f64,

    pub support: Support,
    pub form: Form,
    /// The density of t.
    table: Table,
}

impl Member {
    pub fn new(weight: f64, support: Support, form: Form, bins: &Bins) -> Self {
        let freedom = FLATTENING * form.freedom();
        let table =
            support.table(bins, |t| flattened(t, form.log_density(t), freedom / (bins.size() + freedom)));
        Self { weight, table, support, form }
    }

    pub fn is_whole(&self) -> bool {
        self.table.is_whole() && self.form.is_whole() && self.weight >= 0.0
    }

    pub fn log_pdf(&self, x: &[f64]) -> Vec<f64> {
        let Support { scale, bounds: [least, most], .. } = self.support;
        let x: Vec<f64> = x.iter().map(|&x| self.support.fold(x)).collect();
        let mut logs = scale.log_slopes(&x);
        for ((log, t), x) in logs.iter_mut().zip(scale.all(&x)).zip(x) {
            *log = if least <= x && x <= most { *log + self.table.log_pdf(t) } else { f64::NEG_INFINITY };
        }
        logs
    }

    /// On a circle it gains 1 with each period.
    pub fn cdf(&self, x: &[f64]) -> Vec<f64> {
        let Support { scale, bounds: [least, most], periodic, .. } = self.support;
        let folded: Vec<f64> = x.iter().map(|&x| self.support.fold(x)).collect();
        let turns = x
            .iter()
            .zip(&folded)
            .map(|(x, folded)| if periodic { ((x - folded) / (most - least)).round() } else { 0.0 });
        scale.all(&folded).into_iter().zip(turns).map(|(t, turns)| turns + self.table.cdf(t)).collect()
    }

    pub fn quantile(&self, p: f64) -> f64 {
        let Support { scale, bounds: [least, most], .. } = self.support;
        scale.x(self.table.quantile(p)).max(least).min(most)
    }

    /// Ascending x that resolve the posterior, and the probability that each stands for.
    pub fn grid(&self) -> (Vec<f64>, Vec<f64>) {
        let knots = self.table.knots();
        let cuts: Vec<f64> =
            knots.iter().copied().step_by(knots.len().div_ceil(96 + 3 * self.form.width())).collect();
        let below: Vec<f64> = cuts.iter().map(|&t| self.table.cdf(t)).collect();
        let whole = below[below.len() - 1] - below[0];
        let cell = |k: usize| {
            (self.support.scale.x(0.5 * (cuts[k - 1] + cuts[k])), (below[k] - below[k - 1]) / whole)
        };
        (1..cuts.len()).map(cell).unzip()
    }

    /// What normalising takes off each column of the log density's factor.
    pub fn centring(&self) -> Vec<f64> {
        let (x, probabilities) = self.grid();
        self.form.at(&self.support.scale.all(&x)).factor.apply_transposed(&probabilities)
    }

    /// The posterior of the density's square root, which is closer to normal than the density or its logarithm.
    pub fn root_at(&self, x: &[f64], centring: &[f64]) -> Gaussian {
        let t = self.support.scale.all(&x.iter().map(|&x| self.support.fold(x)).collect::<Vec<_>>());
        let nearest: Vec<f64> = t.iter().map(|&t| self.table.nearest(t)).collect();
        let Gaussian { mut factor, mut extra, .. } = self.form.at(&nearest);
        for (j, centre) in centring.iter().enumerate() {
            factor.column_mut(j).iter_mut().for_each(|entry| *entry = 0.5 * (*entry - centre));
        }
        let mean: Vec<f64> = self.log_pdf(x).into_iter().map(|log| (0.5 * log).exp()).collect();
        for ((extra, root), &t) in extra.iter_mut().zip(&mean).zip(&t) {
            // In a tail, the doubt grows to the size of the density itself.
            *extra = 0.25 * root * root * (*extra - (-self.table.fall(t)).exp_m1());
        }
        Gaussian { factor: factor.scale_rows(&mean), mean, extra }
    }
}
