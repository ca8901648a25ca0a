//! Intervals for a new observation.

use eb_core::numeric::{normal, student};
use serde::{Deserialize, Serialize};

use super::Response;
use crate::curve::{Band, Curve};
use crate::shape::interpolate;

/// Above this mean, the quantiles of a count come from a normal approximation with its skew.
const LARGE_COUNT: f64 = 200.0;

/// The noise of a new observation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NoiseProfile {
    pub response: Response,
    /// The scale of the noise at ascending x; for counts, the square root of their variance over their mean.
    pub x: Vec<f64>,
    pub scale: Vec<f64>,
    /// The distribution of the noise over its scale, as values and the shares below them; empty if it is normal.
    pub values: Vec<f64>,
    pub shares: Vec<f64>,
}

impl NoiseProfile {
    /// Normal noise of one standard deviation.
    pub fn constant(response: Response, sd: f64) -> Self {
        Self { response, x: vec![0.0], scale: vec![sd], values: Vec::new(), shares: Vec::new() }
    }

    pub fn is_whole(&self) -> bool {
        !self.x.is_empty()
            && self.x.len() == self.scale.len()
            && self.values.len() == self.shares.len()
            && self.shares.iter().all(|share| !share.is_nan())
            && self.shares.is_sorted()
    }

    fn scale_at(&self, x: f64) -> f64 {
        let from = self.x.partition_point(|&known| known <= x).saturating_sub(1);
        interpolate(&self.x[from..], &self.scale[from..], &[x])[0]
    }

    /// `folded` are the curve's points within the period, and `freedom` the degrees of freedom of the noise level.
    pub fn interval(&self, curve: &Curve, folded: &[f64], level: f64, freedom: f64) -> Band {
        let side = |p: f64| {
            let t = student::quantile(p, freedom);
            let noise = match self.shares.first() {
                None => t,
                // Beyond the residuals that were seen, the tail is at least normal.
                Some(&least) => {
                    let seen = p.clamp(least, self.shares[self.shares.len() - 1]);
                    let beyond = if seen == p {
                        1.0
                    } else {
                        (normal::quantile(p) / normal::quantile(seen)).clamp(1.0, 10.0)
                    };
                    interpolate(&self.shares, &self.values, &[p])[0] * beyond
                }
            };
            let limit = |i: usize| {
                let (mean, sd, scale) = (curve.mean[i], curve.sd[i], self.scale_at(folded[i]));
                match self.response {
                    Response::Gaussian => mean + (noise * scale).hypot(t * sd).copysign(t),
                    Response::Count => count_quantile(p, mean, mean * scale * scale + sd * sd),
                    Response::Binary => f64::from(1.0 - mean < p),
                }
            };
            (0..folded.len()).map(limit).collect()
        };
        Band { lower: side(0.5 - 0.5 * level), upper: side(0.5 + 0.5 * level) }
    }
}

/// The quantile of the negative binomial law with this mean and variance.
fn count_quantile(p: f64, mean: f64, variance: f64) -> f64 {
    let failure = (1.0 - mean / variance).clamp(1e-9, 1.0 - 1e-9);
    let size = mean * (1.0 - failure) / failure;
    if mean > LARGE_COUNT || variance > LARGE_COUNT * LARGE_COUNT {
        // Wilson and Hilferty's cube for the gamma law with these moments.
        let ninth = variance / (9.0 * mean * mean);
        return (mean * (1.0 - ninth + normal::quantile(p) * ninth.sqrt()).max(0.0).powi(3)).round();
    }
    let (mut count, mut mass) = (0.0, (size * (-failure).ln_1p()).exp());
    let mut below = mass;
    while below < p && mass > 0.0 && count < 1e5 {
        mass *= failure * (count + size) / (count + 1.0);
        (count, below) = (count + 1.0, below + mass);
    }
    count
}

#[cfg(test)]
mod tests {
    use super::count_quantile;

    #[test]
    fn count_quantiles_match_the_poisson_and_geometric_laws() {
        // P(X ≤ 7) = 0.949 and P(X ≤ 8) = 0.979 at mean 4; a geometric law of mean 1 has P(X ≤ k) = 1 − 2^(−k−1).
        assert_eq!([0.01, 0.94, 0.975].map(|p| count_quantile(p, 4.0, 4.0)), [0.0, 7.0, 8.0]);
        assert_eq!(count_quantile(0.975, 1.0, 2.0), 5.0);
        assert!((count_quantile(0.975, 199.9, 400.0) - count_quantile(0.975, 200.1, 400.0)).abs() <= 1.0);
    }
}
