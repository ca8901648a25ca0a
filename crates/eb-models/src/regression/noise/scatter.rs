//! Scatter beyond the stated standard errors.

use eb_core::numeric::minimum;
use serde::{Deserialize, Serialize};

/// Two bins to an octave of the squared error, from 2⁻⁴⁰ to 2²⁴ times the typical one.
const BINS: usize = 128;
const LEAST: f64 = 1.0 / (1_u64 << 40) as f64;
/// The nats that the extra variance must gain.
pub(super) const COST: f64 = 2.0;

/// For rows of like error: their number, and the sums of squared errors and of squared residuals.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::regression) struct ByError(Vec<[f64; 3]>);

impl ByError {
    #[inline(always)]
    pub fn add(&mut self, stated: f64, square: f64) {
        self.0.resize(BINS, [0.0; 3]);
        let bin = &mut self.0
            [((stated.max(LEAST).to_bits() - LEAST.to_bits()) >> 51).min(BINS as u64 - 1) as usize];
        *bin = [bin[0] + 1.0, bin[1] + stated, bin[2] + square];
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), [0.0; 3]);
        self.0.iter_mut().zip(&other.0).for_each(|(bin, other)| *bin = [0, 1, 2].map(|k| bin[k] + other[k]));
    }

    /// The variance to add to every row's, in units of the typical error's square; 0 if the errors suffice.
    pub fn extra_variance(&self) -> f64 {
        let loss = |extra: f64| {
            let bin = |[count, stated, squares]: &[f64; 3]| {
                let variance = (stated / count).max(LEAST) + extra;
                0.5 * (count * variance.ln() + squares / variance)
            };
            self.0.iter().filter(|bin| bin[0] > 0.0).map(bin).sum::<f64>()
        };
        let found = minimum(|log_extra| loss(log_extra.exp()), -25.0, 60.0, 1e-4);
        found.filter(|&(_, least)| least < loss(0.0) - COST).map_or(0.0, |(log_extra, _)| log_extra.exp())
    }
}
