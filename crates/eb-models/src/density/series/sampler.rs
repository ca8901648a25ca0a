//! Sequential Monte Carlo from a normal approximation to the posterior under a sieve of any law.
//!
//! Where the approximation is good this is importance sampling. Elsewhere the weights are raised to 1 by steps,
//! and between steps the particles are resampled and moved. The seed is fixed, so a fit repeats exactly.

use eb_core::latent::{Matrix, Observations};
use eb_core::numeric::random::{self, Stream};
use eb_core::numeric::simd::{self, dot};
use eb_core::numeric::{log_sum_exp, normal};
use eb_core::prior::Sieve;

use super::Series;
use super::likelihood::LogLinear;
use crate::shape::{Data, LEVEL_VARIANCE};

const PARTICLES: usize = 1024;
/// Each step keeps this share of the particles effective.
const EFFECTIVE: f64 = 0.5;
const MOVES_PER_STEP: usize = 4;
const MOST_STEPS: usize = 40;

/// The log density of one of the sieve's coordinates at `theta`, less that of the normal law of equal variance.
pub(super) fn log_ratio(theta: f64, sieve: Sieve) -> f64 {
    let (t, sd) = (theta / sieve.scale, sieve.law.variance().sqrt());
    sieve.law.log_density(t) - normal::log_pdf(t / sd) + sd.ln()
}

/// The posterior, in coordinates z in which its approximation is standard normal.
struct Target<'a> {
    likelihood: &'a LogLinear<'a>,
    approximation: &'a Series,
    sieve: Sieve,
    basis: Matrix,
}

impl Target<'_> {
    /// θ for each column of `z`.
    fn coefficients(&self, z: &Matrix) -> Matrix {
        let mut thetas = self.approximation.factor.transposed_times(z);
        for k in 0..z.columns() {
            thetas
                .column_mut(k)
                .iter_mut()
                .zip(&self.approximation.coefficients)
                .for_each(|(theta, mode)| *theta += mode);
        }
        thetas
    }

    /// The log of likelihood times prior over the approximation, for each column of `z`.
    fn log_weights(&self, z: &Matrix) -> Vec<f64> {
        let (data, thetas, Sieve { law, scale, .. }) =
            (&self.likelihood.data, self.coefficients(z), self.sieve);
        let (size, mut values) = (data.information(), self.basis.times(&thetas));
        let constant = data.offset() - 0.5 * (LEVEL_VARIANCE * size).ln()
            + 0.5 * self.approximation.factor.log_determinant_of_square()
            + z.rows() as f64 * (law.log_peak() - scale.ln() - normal::log_pdf(0.0));
        let weight = |k: usize| {
            let values = values.column_mut(k);
            let mut densities = values.to_vec();
            simd::exp_slice(&mut densities);
            let normaliser = (dot(&densities, &data.points.weight) / size).ln();
            values.iter_mut().for_each(|value| *value -= normaliser);
            let penalty: f64 = thetas.column(k).iter().map(|theta| law.penalty(theta / scale)).sum();
            // `max` also turns an overflow's NaN into a weight of nothing.
            (constant + data.log_likelihood(values) - penalty + 0.5 * dot(z.column(k), z.column(k)))
                .max(-1e300)
        };
        (0..z.columns()).map(weight).collect()
    }

    /// Metropolis steps that leave the approximation times the weight to the power `heat` invariant.
    /// Returns the share of them that were accepted.
    fn shake(
        &self,
        z: &mut Matrix,
        log_weights: &mut [f64],
        heat: f64,
        stride: f64,
        stream: &mut Stream,
    ) -> f64 {
        let (kept, mut accepted) = ((1.0 - stride * stride).sqrt(), 0.0);
        let trials =
            Matrix::from_fn(z.rows(), PARTICLES, |j, k| kept * z[(j, k)] + stride * random::normal(stream));
        for (k, trial) in self.log_weights(&trials).into_iter().enumerate() {
            if random::uniform(stream).ln() < heat * (trial - log_weights[k]) {
                z.column_mut(k).copy_from_slice(trials.column(k));
                (log_weights[k], accepted) = (trial, accepted + 1.0);
            }
        }
        accepted / PARTICLES as f64
    }
}

/// The log of the mean of the weights to this power, and those powers as shares.
fn tempered(log_weights: &[f64], power: f64) -> (f64, Vec<f64>) {
    let logs: Vec<f64> = log_weights.iter().map(|log| power * log).collect();
    let total = log_sum_exp(&logs);
    (total - (PARTICLES as f64).ln(), logs.iter().map(|log| (log - total).exp()).collect())
}

/// The log evidence under `sieve`, and the posterior's mean and covariance.
pub(super) fn correct(likelihood: &LogLinear, approximation: &Series, sieve: Sieve) -> Option<(f64, Series)> {
    let terms = approximation.terms();
    let target = Target { likelihood, approximation, sieve, basis: likelihood.basis.block(1..terms + 1) };
    let mut stream = random::stream(0, 0);
    // Mirrored pairs cancel the odd part of the weights.
    let half = Matrix::from_fn(terms, PARTICLES / 2, |_, _| random::normal(&mut stream));
    let mut z = Matrix::from_fn(terms, PARTICLES, |j, k| [1.0, -1.0][k % 2] * half[(j, k / 2)]);
    let (mut log_weights, mut heat, mut evidence, mut stride) = (target.log_weights(&z), 0.0, 0.0, 0.7_f64);
    for step in 1..=MOST_STEPS {
        let is_gentle = |power: &f64| {
            let shares = tempered(&log_weights, *power).1;
            step == MOST_STEPS || dot(&shares, &shares) * EFFECTIVE * (PARTICLES as f64) < 1.0
        };
        let power = (0..80).map(|k| (1.0 - heat) * 0.7_f64.powi(k)).find(is_gentle)?;
        let (gain, shares) = tempered(&log_weights, power);
        evidence += gain;
        if power == 1.0 - heat {
            return Some((evidence, summary(&target, &z, &shares)?));
        }
        heat += power;
        let (mut parent, mut reached) = (0, shares[0]);
        let choose = |k: usize| {
            while reached < (k as f64 + 0.5) / PARTICLES as f64 && parent + 1 < PARTICLES {
                parent += 1;
                reached += shares[parent];
            }
            parent
        };
        let parents: Vec<usize> = (0..PARTICLES).map(choose).collect();
        z = Matrix::from_fn(terms, PARTICLES, |j, k| z[(j, parents[k])]);
        log_weights = parents.iter().map(|&parent| log_weights[parent]).collect();
        for _ in 0..MOVES_PER_STEP {
            stride =
                (stride * (0.7 + target.shake(&mut z, &mut log_weights, heat, stride, &mut stream))).min(1.0);
        }
    }
    None
}

fn summary(target: &Target<'_>, z: &Matrix, shares: &[f64]) -> Option<Series> {
    let centre = z.apply(shares);
    let mut covariance =
        Matrix::from_fn(PARTICLES, z.rows(), |k, j| shares[k].sqrt() * (z[(j, k)] - centre[j])).gram();
    // The particles may be fewer than the terms.
    (0..z.rows()).for_each(|j| covariance[(j, j)] += 1e-6);
    let factor = covariance.cholesky()?.transposed_times(&target.approximation.factor);
    let coefficients = target.coefficients(&Matrix::from_column(centre)).into_values();
    Some(Series { coefficients, factor, ..target.approximation.clone() })
}
