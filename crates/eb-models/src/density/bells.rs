//! A mixture of a few bells on the axis, which says of some samples in a few numbers what waves say in many.
//!
//! A bell is a hyperbolic law, exp(−c z²/(1 + √(1 + k z²))) with c = √(1 + 2k), whose variance is close to 1. It is
//! normal at k = 0, near logistic at k = ½, and tends to the Laplace law. All bells share k.

use std::f64::consts::{FRAC_1_PI, TAU};

use eb_core::latent::Matrix;
use eb_core::numeric::simd::{self, vectorized};
use serde::{Deserialize, Serialize};

use crate::curve::Gaussian;
use crate::shape::Angles;

/// The level and log k come first.
pub(super) const SHARED: usize = 2;
/// Then each bell has its log odds, its centre and its log width.
pub(super) const EACH: usize = 3;

/// A bell's weight, centre and width.
pub(super) type Bell = [f64; EACH];

/// The log density of a mixture.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Bells {
    pub parameters: Vec<f64>,
    /// On a circle, distances are chords.
    pub periodic: bool,
}

/// Half of the angle from `centre` to each `t`, by the shorter way round.
fn half_angles(t: &[f64], centre: f64) -> Angles {
    let mut turns = t.to_vec();
    simd::apply(
        &mut turns,
        #[inline(always)]
        |t| t - centre - (t - centre).round_ties_even(),
    );
    Angles::new(turns)
}

impl Bells {
    pub fn count(&self) -> usize {
        self.parameters.len() / EACH
    }

    pub fn each(&self) -> Vec<Bell> {
        let parts = self.parameters[SHARED..].as_chunks::<EACH>().0;
        let odds: f64 = parts.iter().map(|part| part[0].exp()).sum();
        parts
            .iter()
            .map(|&[log_odds, centre, log_width]| [log_odds.exp() / odds, centre, log_width.exp()])
            .collect()
    }

    /// k and c.
    fn sharpness(&self) -> (f64, f64) {
        let k = self.parameters[1].exp();
        (k, (1.0 + 2.0 * k).sqrt())
    }

    /// The signed distance of each `t` from a bell, in its widths.
    pub fn distances(&self, t: &[f64], [_, centre, width]: Bell) -> Vec<f64> {
        let gain = width.recip();
        if self.periodic {
            let mut sines = vec![0.0; t.len()];
            half_angles(t, centre).sines(&mut sines);
            return sines.into_iter().map(|sine| gain * FRAC_1_PI * sine).collect();
        }
        t.iter().map(|t| gain * (t - centre)).collect()
    }

    /// The log density at `t`, and each bell's share of it there.
    pub fn evaluate(&self, t: &[f64]) -> (Vec<f64>, Matrix) {
        let ((k, c), bells) = (self.sharpness(), self.each());
        let (mut shares, mut top, mut sums) =
            (Matrix::zeros(t.len(), bells.len()), vec![f64::MIN; t.len()], vec![0.0; t.len()]);
        vectorized(
            #[inline(always)]
            || {
                for (j, &bell) in bells.iter().enumerate() {
                    let height = (bell[0] / bell[2]).ln();
                    for ((log, top), z) in
                        shares.column_mut(j).iter_mut().zip(&mut top).zip(&self.distances(t, bell))
                    {
                        *log = height - c * z * z / (1.0 + (1.0 + k * z * z).sqrt());
                        *top = if *log > *top { *log } else { *top };
                    }
                }
                for j in 0..bells.len() {
                    for ((share, top), sum) in shares.column_mut(j).iter_mut().zip(&top).zip(&mut sums) {
                        // The floor keeps products out of the slow subnormal range.
                        *share = simd::exp((*share - top).max(-60.0));
                        *sum += *share;
                    }
                }
                let level = self.parameters[0] - 0.5 * TAU.ln();
                for (top, sum) in top.iter_mut().zip(&mut sums) {
                    *top += level + simd::ln(*sum);
                    *sum = 1.0 / *sum;
                }
            },
        );
        (top, shares.scale_rows(&sums))
    }

    /// The derivatives of the log density at `t` in the parameters.
    pub fn jacobian(&self, t: &[f64], shares: &Matrix) -> Matrix {
        let (k, c) = self.sharpness();
        let (mut slopes, mut by_sharpness) =
            (Matrix::zeros(t.len(), self.parameters.len()), vec![0.0; t.len()]);
        for (j, bell @ [weight, centre, width]) in self.each().into_iter().enumerate() {
            let (by_odds, rest) =
                slopes.block_mut(SHARED + EACH * j..SHARED + EACH * (j + 1)).split_at_mut(t.len());
            let ((by_centre, by_width), distances) = (rest.split_at_mut(t.len()), self.distances(t, bell));
            let outputs = by_odds.iter_mut().zip(&mut *by_centre).zip(by_width).zip(&mut by_sharpness);
            vectorized(
                #[inline(always)]
                || {
                    for ((((by_odds, by_centre), by_width), by_sharpness), (z, share)) in
                        outputs.zip(distances.iter().zip(shares.column(j)))
                    {
                        let root = (1.0 + k * z * z).sqrt();
                        let (pull, fall) = (c * z / root, z * z / (1.0 + root));
                        (*by_odds, *by_centre, *by_width) =
                            (share - weight, share * pull * width.recip(), share * (pull * z - 1.0));
                        *by_sharpness += share * k * fall * (0.5 * c * fall / root - c.recip());
                    }
                },
            );
            if self.periodic {
                let mut cosines = vec![0.0; t.len()];
                half_angles(t, centre).cosines(&mut cosines);
                by_centre.iter_mut().zip(cosines).for_each(|(slope, cosine)| *slope *= cosine);
            }
        }
        slopes.column_mut(0).fill(1.0);
        slopes.column_mut(1).copy_from_slice(&by_sharpness);
        slopes
    }
}

/// A mixture with a normal posterior of its parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FittedBells {
    pub bells: Bells,
    /// F, where FᵀF is the covariance.
    pub factor: Matrix,
}

impl FittedBells {
    pub fn is_whole(&self) -> bool {
        let size = self.bells.parameters.len();
        size > EACH
            && size % EACH == SHARED
            && self.factor.is_whole()
            && [self.factor.rows(), self.factor.columns()] == [size; 2]
    }

    /// The number of bells whose centres are in doubt by more than half their widths.
    pub fn unplaced(&self) -> usize {
        let variance =
            |j: usize| self.factor.column(SHARED + EACH * j + 1).iter().map(|f| f * f).sum::<f64>();
        self.bells
            .each()
            .iter()
            .enumerate()
            .filter(|(j, bell)| 4.0 * variance(*j) > bell[2] * bell[2])
            .count()
    }

    /// The posterior of the log density, to first order in the parameters.
    pub fn at(&self, t: &[f64]) -> Gaussian {
        let (mean, shares) = self.bells.evaluate(t);
        let factor = self.bells.jacobian(t, &shares).times_transposed(&self.factor);
        Gaussian { mean, factor, extra: vec![0.0; t.len()] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jacobian_matches_differences() {
        let t = [0.03, 0.2, 0.41, 0.77, 0.95];
        for periodic in [false, true] {
            let bells = Bells { parameters: vec![0.1, -0.4, 0.3, 0.25, -2.0, -0.2, 0.7, -1.5], periodic };
            let slopes = bells.jacobian(&t, &bells.evaluate(&t).1);
            for (i, j) in (0..t.len()).flat_map(|i| (0..8).map(move |j| (i, j))) {
                let at = |step: f64| {
                    let mut moved = bells.clone();
                    moved.parameters[j] += step;
                    moved.evaluate(&t).0[i]
                };
                assert!((slopes[(i, j)] - (at(1e-6) - at(-1e-6)) / 2e-6).abs() < 1e-6, "{periodic} {i} {j}");
            }
        }
    }
}
