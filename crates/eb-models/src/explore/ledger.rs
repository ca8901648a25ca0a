//! Running sums of a fit's residuals, from which any box-shaped change to it is scored at once.

use eb_core::latent::{Matrix, Observations};

/// Cut i lies between sites i − 1 and i. A box runs from one cut to a later one.
pub(super) struct Ledger {
    /// The gradient of the log likelihood at each site, at σ = 1.
    pub score: Vec<f64>,
    pub noise_variance: f64,
    score_before: Vec<f64>,
    information_before: Vec<f64>,
    pub links: Vec<f64>,
}

pub(super) fn running_sum(values: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; values.len() + 1];
    let mut sum = 0.0;
    for (out, value) in sums[1..].iter_mut().zip(values) {
        sum += value;
        *out = sum;
    }
    sums
}

impl Ledger {
    pub fn new(data: &impl Observations, values: &[f64], noise_variance: f64) -> Self {
        let expansion = data.expand(values);
        let information = expansion.root.weigh(&Matrix::from_column(vec![1.0; values.len()])).into_values();
        Self {
            score_before: running_sum(&expansion.score),
            information_before: running_sum(&information),
            links: expansion.root.links(),
            score: expansion.score,
            noise_variance,
        }
    }

    pub fn sites(&self) -> usize {
        self.score.len()
    }

    /// The slope of the log likelihood in the height of a box, at σ = 1.
    pub fn pull(&self, from: usize, to: usize) -> f64 {
        self.score_before[to] - self.score_before[from]
    }

    /// Its curvature.
    pub fn information(&self, from: usize, to: usize) -> f64 {
        self.information_before[to] - self.information_before[from] - self.links[from] - self.links[to]
    }

    /// The rise in the log likelihood when a box of this height is added.
    pub fn gain(&self, from: usize, to: usize, height: f64) -> f64 {
        if from == to {
            return 0.0;
        }
        height * (self.pull(from, to) - 0.5 * height * self.information(from, to)) / self.noise_variance
    }
}
