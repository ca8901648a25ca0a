//! One reading of the rows: the points that they become under one model of the noise.

use std::sync::OnceLock;

use eb_core::latent::Scale;

use super::Response;
use super::noise::NoiseModel;
use super::pass::{Guide, Precision, ResidualSums};
use super::sample::Sample;
use crate::points::{LEAST_VARIANCE, Points};
use crate::scatter::robust_variance;

/// Counts are overdispersed when Pearson's statistic is this many standard errors high.
const OVERDISPERSED: f64 = 2.0;
/// Rows pooled at a time for that statistic: few enough that the rate is nearly constant.
const POOLED_ROWS: f64 = 4.0;

/// The curve in the user's units, or on the link's scale, is `centre` + `scale`·f.
#[derive(Clone, Debug)]
pub(super) struct Version {
    pub points: Points,
    pub centre: f64,
    pub scale: f64,
    pub noise: NoiseModel,
    /// Set once every shape has been tried on this version, or on one that is nearly the same.
    explored: OnceLock<()>,
}

/// The sites of one pass, with y in units of `unit` about `origin`.
#[derive(Default)]
pub(super) struct Nodes {
    pub x: Vec<f64>,
    pub weight: Vec<f64>,
    pub y: Vec<f64>,
    /// y less the guide, and the guide's posterior variance.
    pub residual: Vec<f64>,
    pub variance: Vec<f64>,
    /// The sum of squares that the sites do not hold.
    pub within: f64,
    origin: f64,
    unit: f64,
    constant: f64,
}

impl Nodes {
    /// `unit` is the scale of a guide whose rows get weight 1.
    pub fn new(sample: &Sample<'_>, guides: &[Guide], sums: &ResidualSums, unit: f64) -> Self {
        let origin = guides[sample.sites[sample.sites.len() / 2].cell].value;
        let mut nodes = Self { origin, unit, constant: sums.constant, ..Self::default() };
        for (cell, (sums, guide)) in
            sums.cells.iter().zip(guides).enumerate().filter(|(_, (sums, _))| sums.line.w > 0.0)
        {
            let (left, right, within) = sums.line.nodes();
            let precision = guide.per_scale * unit;
            for node in [left].into_iter().chain(right) {
                nodes.x.push(sample.position(cell, node.d));
                nodes.weight.push(node.w * precision * precision);
                nodes.residual.push(node.y / precision);
                nodes.variance.push(guide.variance / (precision * precision));
                nodes.y.push((guide.value - origin + guide.slope * node.d) / unit + node.y / precision);
            }
            nodes.within += within;
            if (precision - 1.0).abs() > 1e-15 {
                nodes.constant += sums.count * precision.ln();
            }
        }
        nodes
    }

    /// The residuals of a fit to the plain version of the data, without a pass.
    pub fn about(points: &Points, values: &[f64]) -> Self {
        let residual = points.y.iter().zip(values).map(|(y, f)| y - f).collect();
        let (x, weight, variance) = (points.x.clone(), points.weight.clone(), vec![0.0; values.len()]);
        Self { x, weight, residual, variance, within: points.within().0, ..Self::default() }
    }

    /// Estimates of σ²: how far each of `values` lies from the line through those `lag` sites to either side.
    pub fn scatters(&self, values: &[f64], lag: usize) -> Vec<f64> {
        let scatter = |i: usize| {
            let (before, after) = (i - lag, i + lag);
            let span = self.x[after] - self.x[before];
            let right = if span > 0.0 { (self.x[i] - self.x[before]) / span } else { 0.5 };
            let gap = values[i] - (1.0 - right) * values[before] - right * values[after];
            gap * gap
                / (1.0 / self.weight[i]
                    + (1.0 - right).powi(2) / self.weight[before]
                    + right * right / self.weight[after])
        };
        (lag..values.len().saturating_sub(lag)).map(scatter).collect()
    }

    /// σ² from the scatter within the sites and between neighbours.
    fn rough_variance(&self, rows: f64) -> f64 {
        let spare = rows - self.x.len() as f64;
        if spare >= self.x.len() as f64 {
            return self.within / spare;
        }
        let scatters = self.scatters(&self.y, 1);
        let mean = (self.within + scatters.iter().sum::<f64>()) / (rows - 2.0);
        if scatters.len() < 20 { mean } else { robust_variance(scatters).clamp(0.01 * mean, mean) }
    }

    /// Standardised Gaussian points. The noise variance is at least `least_sd`², in the user's units.
    ///
    /// `None` if overflow or underflow has left nothing to fit.
    pub fn into_gaussian(mut self, rows: f64, least_sd: f64, noise: NoiseModel) -> Option<Version> {
        let total: f64 = self.weight.iter().sum();
        let mean = self.y.iter().zip(&self.weight).map(|(y, w)| w * y).sum::<f64>() / total;
        let squares: f64 = self.y.iter().zip(&self.weight).map(|(y, w)| w * (y - mean).powi(2)).sum();
        let spread =
            ((squares + self.within) / total).sqrt().max(least_sd / self.unit * (rows / total).sqrt());
        if self.x.len() < 2 || !(squares + self.within + self.constant).is_finite() {
            return None;
        }
        let spread = if spread > 0.0 { spread } else { 1.0 };
        self.y.iter_mut().for_each(|y| *y = (*y - mean) / spread);
        self.within /= spread * spread;

        let scale = self.unit * spread;
        let least = (least_sd / scale).powi(2).max(LEAST_VARIANCE);
        let rough = self.rough_variance(rows).max(least);
        let mut points = Points::gaussian(
            self.x,
            self.weight,
            self.y,
            self.within,
            Scale { rows, least, most: f64::MAX },
            rough,
        );
        points.offset += self.constant - rows * scale.ln();
        Some(Version::new(points, self.origin + self.unit * mean, scale, noise))
    }
}

impl Version {
    fn new(points: Points, centre: f64, scale: f64, noise: NoiseModel) -> Self {
        Self { points, centre, scale, noise, explored: OnceLock::new() }
    }

    pub fn is_explored(&self) -> bool {
        self.explored.get().is_some()
    }

    pub fn mark_explored(&self) {
        self.explored.get_or_init(|| ());
    }

    /// The rows as they are.
    pub fn plain(sample: &Sample<'_>) -> Option<Self> {
        let nodes = Nodes::new(sample, &sample.guides, &sample.sums, 1.0 / sample.guides[0].per_scale);
        let mut noise = NoiseModel::constant(sample.precision);
        match sample.settings.response {
            Response::Gaussian => {
                let least_sd =
                    if let Precision::Error { typical, .. } = sample.precision { typical } else { 0.0 };
                nodes.into_gaussian(sample.count(), least_sd, noise)
            }
            Response::Binary => {
                Some(Self::new(Points::binomial(nodes.x, nodes.weight, nodes.y), 0.0, 1.0, noise))
            }
            Response::Count => {
                // Half a count keeps the rate of an all-zero sample finite.
                let total = sample.survey.y.sum;
                let rate = total.max(0.5) / sample.count();
                noise.dispersion = dispersion(sample);
                let exposure = nodes.weight.iter().map(|w| w * rate / noise.dispersion).collect();
                let mut points =
                    Points::poisson(nodes.x, exposure, nodes.y.iter().map(|y| y / rate).collect());
                points.offset = (nodes.constant + total * rate.ln()) / noise.dispersion;
                Some(Self::new(points, rate.ln(), 1.0, noise))
            }
        }
    }
}

/// The variance of counts over their mean, from runs of neighbouring rows; 1 unless it is plainly more.
fn dispersion(sample: &Sample<'_>) -> f64 {
    let (mut pearson, mut freedom) = (0.0, 0.0);
    let (mut count, mut weight, mut sum, mut squares) = (0.0, 0.0, 0.0, 0.0);
    for cell in sample.sums.cells.iter().filter(|cell| cell.count > 0.0) {
        let (mean, within) = (cell.line.mean().1, cell.line.nodes().2);
        if cell.count > 2.0 * POOLED_ROWS && mean > 0.0 {
            (pearson, freedom) = (pearson + within / mean, freedom + cell.count - 2.0);
            continue;
        }
        (count, weight, sum, squares) =
            (count + cell.count, weight + cell.line.w, sum + mean * cell.line.w, squares + cell.line.wyy);
        if count >= POOLED_ROWS {
            if sum > 0.0 {
                (pearson, freedom) = (pearson + squares * weight / sum - sum, freedom + count - 1.0);
            }
            (count, weight, sum, squares) = (0.0, 0.0, 0.0, 0.0);
        }
    }
    if pearson - freedom > OVERDISPERSED * (2.0 * freedom).sqrt() { pearson / freedom } else { 1.0 }
}
