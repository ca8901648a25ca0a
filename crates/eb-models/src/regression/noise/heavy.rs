//! A law with heavy tails, and its fit to a histogram of residuals.

use std::f64::consts::PI;

use eb_core::numeric::{ln_gamma, simd};
use serde::{Deserialize, Serialize};

use crate::regression::histogram::Group;

const EM_STEPS: usize = 12;

/// A Student t law, with perhaps a share of outliers from a wide Cauchy law.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::regression) struct Heavy {
    pub freedom: f64,
    /// The two squared scales.
    pub variance: f64,
    pub outlier_variance: f64,
    pub outlier_share: f64,
    /// The log density of each part at 0, its share included.
    peaks: [f64; 2],
}

impl Heavy {
    pub(super) fn new(freedom: f64, variance: f64, outlier_share: f64, outlier_variance: f64) -> Self {
        let bulk =
            ln_gamma(0.5 * (freedom + 1.0)) - ln_gamma(0.5 * freedom) - 0.5 * (PI * freedom * variance).ln();
        let peaks = [
            bulk + (-outlier_share).ln_1p(),
            (outlier_share.max(1e-300) / PI).ln() - 0.5 * outlier_variance.ln(),
        ];
        Self { freedom, variance, outlier_variance, outlier_share, peaks }
    }

    #[inline(always)]
    fn log_parts(&self, square: f64) -> [f64; 2] {
        let bulk = 0.5 * (self.freedom + 1.0) * (1.0 + square / (self.freedom * self.variance)).ln();
        [self.peaks[0] - bulk, self.peaks[1] - (1.0 + square / self.outlier_variance).ln()]
    }

    /// The probability that a residual is not an outlier.
    #[inline(always)]
    pub(super) fn inlying(&self, square: f64) -> f64 {
        if self.outlier_share == 0.0 {
            return 1.0;
        }
        let [bulk, outlier] = self.log_parts(square);
        1.0 / (1.0 + (outlier - bulk).min(600.0).exp())
    }

    /// ψ(z)/z under each part.
    #[inline(always)]
    pub(super) fn precisions(&self, square: f64) -> [f64; 2] {
        [
            (self.freedom + 1.0) / (self.freedom * self.variance + square),
            2.0 / (self.outlier_variance + square),
        ]
    }

    pub(super) fn log_density(&self, square: f64) -> f64 {
        let [bulk, outlier] = self.log_parts(square);
        if self.outlier_share == 0.0 {
            bulk
        } else {
            bulk.max(outlier) + simd::ln_1p((-(bulk - outlier).abs()).exp())
        }
    }

    pub(super) fn fit(groups: &[Group], (freedom, mixed): (f64, bool), typical_square: f64) -> Self {
        let (rows, farthest) = (
            groups.iter().map(|g| g.count).sum::<f64>(),
            groups.iter().map(|g| g.square).fold(0.0, f64::max),
        );
        let far = (farthest * 30.0 * typical_square).sqrt().max(9.0 * typical_square);
        let mut law = Self::new(freedom, typical_square, if mixed { 0.02 } else { 0.0 }, far);
        for _ in 0..EM_STEPS {
            // For each part: its rows, and the sums of trust and of trusted squares.
            let mut sums = [[0.0; 3]; 2];
            for group in groups {
                let inlying = law.inlying(group.square);
                for ((sums, share), precision) in
                    sums.iter_mut().zip([inlying, 1.0 - inlying]).zip(law.precisions(group.square))
                {
                    let count = group.count * share;
                    *sums = [
                        sums[0] + count,
                        sums[1] + count * precision,
                        sums[2] + count * precision * group.square,
                    ];
                }
            }
            let [bulk, outliers] = sums;
            let variance = (bulk[2] / bulk[1]).max(1e-300);
            let share = if mixed { (outliers[0] / rows).clamp(0.1 / rows, 0.3) } else { 0.0 };
            law = Self::new(freedom, variance, share, (outliers[2] / outliers[1]).max(9.0 * variance));
        }
        law
    }
}
