//! Expectation propagation, for a sieve whose law is not Gaussian on a design that is not orthogonal.
//!
//! Each coordinate's prior is replaced by the Gaussian that gives it the right posterior mean and variance,
//! given the others. On an orthogonal design the evidence is then exact.

use eb_core::diagonal::Tilted;
use eb_core::numeric::normal;
use eb_core::prior::Sieve;

use super::dense::{Dense, Sites, Solution};

const MOST_SWEEPS: usize = 30;
/// The sweeps end when no mean is further than this from its target, in standard deviations.
const SETTLED: f64 = 1e-3;
/// A stand-in is at most this many times as variable as g; where g is convex no Gaussian matches it.
const WIDEST: f64 = 1e4;
/// All coordinates move at once, so after the first sweep each goes only this share of the way.
const DAMPING: f64 = 0.7;

pub(super) fn propagate(dense: &Dense, sieve: Sieve, mut sites: Sites, sigma: f64) -> Option<Solution> {
    let least_precision = 1.0 / (WIDEST * sieve.scale.powi(2) * sieve.law.variance());
    for sweep in 1.. {
        let mut solution = dense.solve(sites, sigma)?;
        let (mut next, mut gap) = (Sites { means: Vec::new(), sds: Vec::new() }, 0.0_f64);
        for (j, current) in solution.mean().into_iter().enumerate() {
            let (mean, sd) = (solution.sites.means[j], solution.sites.sds[j]);
            let (share, rest) = (
                solution.shares[j].max(1e-12),
                solution.inverse.column(j).iter().map(|x| x * x).sum::<f64>(),
            );
            // What the data and the other coordinates say of this one: z ~ N(sharpness · θ, 1).
            let sharpness = (share / rest).sqrt() / sd;
            let z = sharpness * (mean + sd * solution.whitened[j] / share);
            let tilted = Tilted::new(sieve.law, z, sharpness * sieve.scale);
            let spread = (sharpness * sd).hypot(1.0);
            let stand_in =
                normal::log_pdf((z - sharpness * mean) / spread) - normal::log_pdf(0.0) - spread.ln();
            solution.log_evidence += tilted.log_mass() - stand_in;

            let (target, variance) = (sieve.scale * tilted.mean(), sieve.scale.powi(2) * tilted.variance());
            gap = gap.max((target - current).abs() / variance.sqrt());
            let precision = (1.0 / variance - sharpness * sharpness).max(least_precision);
            let shift = target * precision + sharpness * (sharpness * target - z);
            let toward = |old: f64, new: f64| old + (new - old) * if sweep == 1 { 1.0 } else { DAMPING };
            let (precision, shift) = (toward(sd.powi(-2), precision), toward(mean / (sd * sd), shift));
            next.means.push(shift / precision);
            next.sds.push(precision.sqrt().recip());
        }
        if (sweep > 1 && gap < SETTLED) || sweep == MOST_SWEEPS {
            return Some(solution);
        }
        sites = next;
    }
    None
}
