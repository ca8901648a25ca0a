//! A jump, with the posterior of its place.

use eb_core::latent::Variances;
use eb_core::numeric::log_sum_exp;
use serde::{Deserialize, Serialize};

use super::{Basis, Sites, fixed_variances};

/// The prior variance of a change of level, in standardised units.
pub(super) const HEIGHT_VARIANCE: f64 = 4.0;
/// Places with less than this share of the posterior to one side of them are ruled out.
const NEGLIGIBLE: f64 = 0.003;

/// 0 before the jump and 1 after it. On a periodic axis a line is taken off, so that the ends meet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    /// The middle of the most likely gap between sites.
    place: f64,
    /// The posterior distribution function of the place, as knots.
    distribution: Vec<(f64, f64)>,
    cost: f64,
}

impl Step {
    /// The jump lies between `edges[k]` and `edges[k + 1]` with log likelihood `fits[k]`.
    pub fn among(edges: &[f64], fits: &[f64]) -> Self {
        let masses: Vec<f64> =
            edges.windows(2).zip(fits).map(|(gap, fit)| (gap[1] - gap[0]).ln() + fit).collect();
        let total = log_sum_exp(&masses);
        let open = (0..fits.len()).filter(|&k| edges[k + 1] > edges[k]);
        let best = open.max_by(|&a, &b| fits[a].total_cmp(&fits[b])).unwrap_or(0);
        let mut distribution = vec![(edges[0], 0.0)];
        for (edge, mass) in edges[1..].iter().zip(&masses) {
            distribution.push((*edge, distribution[distribution.len() - 1].1 + (mass - total).exp()));
        }
        let first = distribution.partition_point(|knot| knot.1 < NEGLIGIBLE).saturating_sub(1).min(best);
        let last = distribution.partition_point(|knot| knot.1 < 1.0 - NEGLIGIBLE).clamp(best + 1, fits.len());
        let (before, after) = (distribution[first].1, distribution[last].1);
        let distribution =
            distribution[first..=last].iter().map(|&(t, p)| (t, (p - before) / (after - before))).collect();
        Self { place: 0.5 * (edges[best] + edges[best + 1]), distribution, cost: 1.0 + fits[best] - total }
    }

    pub fn place(&self) -> f64 {
        self.place
    }

    /// Two places just outside the stretch in which the jump may lie.
    pub fn flanks(&self) -> [f64; 2] {
        let (first, last) = (self.distribution[0].0, self.distribution[self.distribution.len() - 1].0);
        [first - 1e-3 * (last - first), last + 1e-3 * (last - first)]
    }

    pub fn is_whole(&self) -> bool {
        self.distribution.len() >= 2
    }

    /// The probability that the jump lies before `t`, if it is neither 0 nor 1.
    pub fn chance_before(&self, t: f64) -> Option<f64> {
        let k = self.distribution.partition_point(|knot| knot.0 <= t);
        let (left, right) = (self.distribution.get(k.checked_sub(1)?)?, self.distribution.get(k)?);
        Some(left.1 + (t - left.0) / (right.0 - left.0) * (right.1 - left.1))
    }

    /// What averaging over the jump's place adds to its basis function.
    pub fn blur(&self, t: f64) -> f64 {
        self.chance_before(t).map_or(0.0, |chance| chance - f64::from(t > self.place))
    }
}

impl Basis for Step {
    fn width(&self) -> usize {
        1
    }

    fn fill(&self, sites: &Sites, out: &mut [f64]) {
        for (out, &t) in out.iter_mut().zip(&sites.t) {
            *out = f64::from(t > self.place) - if sites.periodic { t + 0.5 - self.place } else { 0.5 };
        }
    }

    fn variances(&self) -> Variances {
        fixed_variances(vec![HEIGHT_VARIANCE], 0)
    }

    fn add_phase(&self, sites: &Sites, phase: &mut [f64]) {
        phase.iter_mut().zip(&sites.t).for_each(|(phase, &t)| *phase += f64::from(t > self.place));
    }

    fn cost(&self) -> f64 {
        self.cost
    }

    fn doubts(&self, sites: &Sites, coefficients: &[f64], _: f64) -> Vec<Vec<f64>> {
        let sd = |p: f64| (p * (1.0 - p)).max(0.0).sqrt();
        vec![sites.t.iter().map(|&t| coefficients[0] * self.chance_before(t).map_or(0.0, sd)).collect()]
    }
}
