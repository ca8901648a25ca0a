//! Prior probabilities of small balls, and the radius at which they balance exp(−nε²).
//!
//! Both kinds work with the squared distance less its floor: the squares of θ₀ that a sieve cannot match.

mod coordinate;
mod gaussian;
mod sieve;

pub(crate) use gaussian::GaussianBall;
pub(crate) use sieve::SieveBall;

use crate::Problem;
use crate::series::{Rest, Series, steepness};

/// A squared radius within this share of its floor cannot be told from it.
const RESOLUTION: f64 = 1e-16;

impl Problem {
    /// Nodes for a sum over the first `last` coordinates, whose log variances before κ are `log_variance`.
    fn nodes(
        &self,
        last: f64,
        log_variance: &dyn Fn(f64) -> f64,
        enough: impl Fn(f64) -> bool,
    ) -> (Vec<(f64, f64)>, Rest) {
        let steepness = |index: f64| {
            let of_truth = self.truth.beta().map_or(0.0, |beta| (1.0 + 2.0 * beta) / index);
            steepness(log_variance, index).max(of_truth)
                + steepness(&|t| 2.0 * self.operator.log_gain(t), index)
        };
        Series { after: 0.0, last, listed: self.truth.listed_length() as f64, steepness: &steepness }
            .nodes(enough)
    }

    /// Σ κᵢ²θ₀ᵢ² beyond a sieve's last term.
    fn floor(&self, terms: usize) -> f64 {
        self.truth.rest(Rest::After(terms as f64), self.operator)
    }
}

/// log(price · square) − log(−log P), which rises through 0 at the balance as the ball grows.
fn imbalance(log_probability: f64, price: f64, square: f64) -> f64 {
    (price * square).ln() - (-log_probability).max(f64::MIN_POSITIVE).ln()
}
