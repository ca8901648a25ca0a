//! The posterior moments of a whole sequence, in vectorised passes.

use std::ops::Range;

use rayon::prelude::*;

use super::blocks::{self, NODES};
use super::compressed::{THREADED, in_order};
use super::{Sequence, log_ratios, smooth_log_precisions};
use crate::Weighted;
use crate::numeric::{Shares, simd};
use crate::prior::{Indices, Prior};

impl Sequence {
    /// The posterior mean of every coordinate, under a mixture of priors.
    pub fn mean(&self, mixture: &[Weighted]) -> Vec<f64> {
        let mut means = vec![0.0; self.values.len()];
        let mut rest = means.as_mut_slice();
        let take = |rows: Range<usize>| (rest.split_off_mut(..rows.len()).unwrap_or_default(), rows);
        let parts: Vec<(&mut [f64], Range<usize>)> =
            blocks::split(self.values.len()).into_iter().map(take).collect();
        let smooth = self.smooth_log_factors(mixture, parts[1..].iter().map(|part| &part.1));
        let fill = |(k, (means, rows)): (usize, (&mut [f64], Range<usize>))| match k
            .checked_sub(1)
            .and_then(|block| smooth.get(block)?.as_ref())
        {
            Some(polynomial) => shrink(means, &self.values[rows], polynomial),
            None => self.add_means(mixture, rows, means),
        };
        if self.values.len() < THREADED {
            parts.into_iter().enumerate().for_each(fill);
        } else {
            parts.into_par_iter().enumerate().for_each(fill);
        }
        means
    }

    /// For each block over which it is smooth, the polynomial that gives log(mean/X).
    fn smooth_log_factors<'a>(
        &self,
        mixture: &[Weighted],
        blocks: impl Iterator<Item = &'a Range<usize>>,
    ) -> Vec<Option<[f64; NODES]>> {
        let Some((sigma, power)) = self.smooth() else { return vec![] };
        let indices = Indices::new(blocks.flat_map(blocks::nodes).collect());
        let log_precisions = smooth_log_precisions(sigma, power, &indices);
        let mut factors = vec![0.0; log_precisions.len()];
        let mut rough = vec![false; factors.len() / NODES];
        for Weighted { weight, prior } in mixture {
            let logs = log_ratios(prior, &indices, &log_precisions);
            for (rough, logs) in rough.iter_mut().zip(logs.chunks(NODES)) {
                *rough |= blocks::is_rough(logs) || (!prior.is_gaussian() && logs[0].is_finite());
            }
            factors
                .iter_mut()
                .zip(Shares::new(&logs, 0.0).kept)
                .for_each(|(sum, kept)| *sum += weight * kept);
        }
        let mut logs = factors.clone();
        simd::ln_slice(&mut logs);
        logs.iter_mut().zip(indices.logs()).for_each(|(log, log_index)| *log += power * log_index);
        let polynomial = |((factors, logs), rough): ((&[f64], &[f64]), bool)| match rough {
            true => None,
            // A factor that has underflowed is 0 over the whole block, to within 1e-10.
            _ if factors.contains(&0.0) => {
                Some(std::array::from_fn(|k| if k == 0 { f64::NEG_INFINITY } else { 0.0 }))
            }
            _ => Some(blocks::interpolant(logs)),
        };
        factors.chunks(NODES).zip(logs.chunks(NODES)).zip(rough).map(polynomial).collect()
    }

    fn add_means(&self, mixture: &[Weighted], rows: Range<usize>, means: &mut [f64]) {
        if mixture.iter().any(|component| !component.prior.is_gaussian()) {
            for (mean, row) in means.iter_mut().zip(rows) {
                *mean = self.marginals(mixture, row).iter().map(|(weight, law)| weight * law.mean()).sum();
            }
            return;
        }
        let indices = Indices::range(rows.clone());
        let log_precisions = self.log_precisions(rows.clone(), &indices);
        for Weighted { weight, prior } in mixture {
            let kept = Shares::new(&log_ratios(prior, &indices, &log_precisions), 0.0).kept;
            means.iter_mut().zip(kept).for_each(|(sum, kept)| *sum += weight * kept);
        }
        for (mean, row) in means.iter_mut().zip(rows) {
            let kept = if self.error(row) == 0.0 && self.seen(row) { 1.0 } else { *mean };
            *mean = if kept > 0.0 { kept * self.values[row] / self.gain(row) } else { 0.0 };
        }
    }

    /// The posterior variance of every coordinate, under one prior.
    pub fn variances(&self, prior: &Prior) -> Vec<f64> {
        let block = |rows: Range<usize>| -> Vec<f64> {
            let indices = Indices::range(rows.clone());
            let log_precisions = self.log_precisions(rows.clone(), &indices);
            let mut variances = prior.log_variances(&indices);
            let log_totals = Shares::new(&log_ratios(prior, &indices, &log_precisions), 0.0).log_total;
            variances.iter_mut().zip(log_totals).for_each(|(log, log_total)| *log -= log_total);
            simd::exp_slice(&mut variances);
            for (variance, row) in variances.iter_mut().zip(rows) {
                if *variance > 0.0 && (!prior.is_gaussian() || self.error(row) == 0.0) {
                    *variance = self.marginal(prior, row).variance();
                }
            }
            variances
        };
        let blocks = blocks::split(self.values.len());
        in_order(0..blocks.len(), self.values.len(), |k| block(blocks[k].clone())).concat()
    }
}

/// Sets each mean to its value times the exponential of the polynomial, and to 0 where the value is missing.
fn shrink(means: &mut [f64], values: &[f64], polynomial: &[f64; NODES]) {
    let (step, polynomial) = (2.0 / (values.len() - 1) as f64, *polynomial);
    simd::vectorized(
        #[inline(always)]
        || {
            for ((mean, value), k) in means.iter_mut().zip(values).zip(0..values.len() as u32) {
                let factor = simd::exp(simd::polynomial(f64::from(k) * step - 1.0, &polynomial));
                *mean = if value.is_finite() { factor * value + 0.0 } else { 0.0 };
            }
        },
    );
}
