//! The talk's log-linear model, f = exp(Σ θⱼφⱼ − c(θ)) on [0, 1], with φⱼ = √2 cos πju.

mod likelihood;
mod sampler;

use eb_core::latent::Matrix;
use eb_core::prior::Family;
use eb_core::{Error, Likelihood, Profile, Result, Selection, select};
use likelihood::LogLinear;
use serde::{Deserialize, Serialize};

use super::Density;
use super::bins::Bins;
use super::ends::End;
use super::member::{Form, Member};
use super::piece::Piece;
use super::sample::{Clump, Sample};
use super::scale::Scale;
use super::support::Support;
use crate::curve::Gaussian;
use crate::shape::orthonormal;

/// The series is cut off after a number of terms between these; the cost grows as its cube.
const LEAST_TERMS: usize = 32;
const MOST_TERMS: usize = 512;
/// Without a bound, the unit interval reaches this share of the range beyond the data.
const PADDING: f64 = 1.0 / 6.0;
/// More terms are wanted while the data fix this share of each of the last quarter.
const STILL_LEARNING: f64 = 0.03;
/// Priors of a hierarchical fit that have less weight are left out of the estimate.
const NEGLIGIBLE: f64 = 1e-4;

/// φ₁, …, φ_`terms` at `u`: the orthonormal basis without its constant.
fn basis(u: &[f64], terms: usize, periodic: bool) -> Matrix {
    orthonormal(u, terms + 1, periodic).block(1..terms + 1)
}

/// A normal posterior of θ.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Series {
    periodic: bool,
    /// −c(θ).
    level: f64,
    coefficients: Vec<f64>,
    /// F, where FᵀF is the covariance.
    factor: Matrix,
    /// The prior variance, at a point, of the terms that were cut off.
    left_out: f64,
}

impl Series {
    pub fn terms(&self) -> usize {
        self.coefficients.len()
    }

    pub fn is_whole(&self) -> bool {
        self.factor.is_whole() && self.factor.columns() == self.terms()
    }

    pub fn log_density(&self, u: &[f64]) -> Vec<f64> {
        basis(u, self.terms(), self.periodic)
            .apply(&self.coefficients)
            .into_iter()
            .map(|f| f + self.level)
            .collect()
    }

    pub fn at(&self, u: &[f64]) -> Gaussian {
        let factor = basis(u, self.terms(), self.periodic).times_transposed(&self.factor);
        Gaussian { mean: self.log_density(u), factor, extra: vec![self.left_out; u.len()] }
    }
}

/// What was chosen, and all that the likelihood needs beside the bins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Choice {
    pub selection: Selection,
    /// The sample's mean of each φⱼ.
    means: Vec<f64>,
    /// Whether the data call for more terms than the series may have.
    cut_short: bool,
}

impl Choice {
    pub fn is_whole(&self) -> bool {
        (LEAST_TERMS..=MOST_TERMS).contains(&self.means.len())
    }

    pub fn warnings(&self) -> Vec<String> {
        let cut_short = self.cut_short.then(|| {
            format!("the series is cut off at {} terms, though the data call for more; the default prior adapts better", self.means.len())
        });
        self.selection.edges.iter().map(ToString::to_string).chain(cut_short).collect()
    }

    pub fn profile(&self, piece: &Piece) -> Option<Profile> {
        self.selection.profile(&LogLinear::new(&self.means, &piece.bins, &piece.members.first()?.support))
    }
}

fn means(clumps: &[Clump], support: &Support, terms: usize, size: f64) -> Vec<f64> {
    let mut means = vec![0.0; terms];
    for clumps in clumps.chunks(256) {
        let (x, shares): (Vec<f64>, Vec<f64>) =
            clumps.iter().map(|clump| (clump.middle(), clump.count / size)).unzip();
        let part = basis(&support.scale.all(&x), terms, support.periodic).apply_transposed(&shares);
        means.iter_mut().zip(part).for_each(|(mean, part)| *mean += part);
    }
    means
}

/// The last term whose mean is plainly not zero.
fn last_visible(means: &[f64], size: f64) -> usize {
    means.iter().rposition(|mean| mean * mean * size > 20.0).map_or(0, |j| j + 1)
}

pub(super) fn fit(sample: &Sample, model: &Density, family: &Family) -> Result<(Piece, Choice)> {
    let (ends, bounds) = model.extent(&sample.clumps);
    let padding = PADDING * (ends[1] - ends[0]);
    let [low, high] = [0, 1].map(|side| {
        if bounds[side].is_finite() { bounds[side] } else { ends[side] + [-padding, padding][side] }
    });
    let periodic = model.period.is_some();
    let support = Support {
        scale: Scale::plain(low, high),
        ends: [End::Cliff(low), End::Cliff(high)],
        bounds,
        periodic,
    };
    let fixed = family.describe().get("terms").unwrap_or(0.0) as usize;
    if fixed > MOST_TERMS {
        return Err(Error::setting("terms", format!("a density takes at most {MOST_TERMS}, not {fixed}")));
    }

    // Blurred data show little of the fast terms, and cost far more for each.
    let most = if model.error_sd.is_some() { MOST_TERMS / 4 } else { MOST_TERMS }.max(fixed);
    let mut terms = fixed.max(LEAST_TERMS);
    loop {
        let mut bins = Bins::new(
            &sample.clumps,
            [ends[0].min(low), ends[1].max(high)],
            &support.scale,
            2.0 * terms as f64,
            [0.0, f64::MAX],
        );
        bins.blur = model.blur(sample, &bins);
        let means = means(&sample.clumps, &support, terms, sample.size);
        let likelihood = LogLinear::new(&means, &bins, &support);
        let selection = select(&likelihood, family, model.method)?;
        let failed = || Error::data("the posterior cannot be computed under this prior");
        let (_, state) = likelihood.evidence(&selection.prior, None).ok_or_else(failed)?;
        let wants_more = match selection.prior.as_sieve() {
            Some(sieve) => fixed == 0 && 3 * sieve.terms > 2 * terms,
            None => state.learning > STILL_LEARNING,
        };
        if wants_more && terms < most {
            let is_faint = |&j: &usize| {
                sample.size * selection.prior.log_variance(0.85 * j as f64).exp() < STILL_LEARNING
            };
            let least = if selection.prior.as_sieve().is_some() { 2 * terms } else { terms * 3 / 2 };
            terms = (least..most).step_by(8).find(is_faint).unwrap_or(most);
            continue;
        }
        let mut members = Vec::new();
        for part in selection.components.iter().filter(|part| part.weight > NEGLIGIBLE) {
            let (_, state) = likelihood.evidence(&part.prior, Some(&state)).ok_or_else(failed)?;
            members.push(Member::new(part.weight, support, Form::Series(state.series), &bins));
        }
        let piece = Piece::new(1.0, bins, members, selection.log_evidence);
        return Ok((piece, Choice { selection, means, cut_short: wants_more }));
    }
}
