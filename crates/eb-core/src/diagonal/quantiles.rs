//! The quantiles of each coordinate's posterior, under a mixture of priors.

use std::ops::Range;

use rayon::prelude::*;

use super::{Marginal, Sequence, log_ratios};
use crate::Weighted;
use crate::numeric::{Shares, normal, root_of_increasing, simd};
use crate::prior::Indices;

/// Rows taken at a time, so that their laws under every prior stay in the cache.
const CHUNK: usize = 256;
/// A quantile is found to this share of the posterior's standard deviation.
const TOLERANCE: f64 = 1e-7;
const NEWTON_STEPS: usize = 8;

impl Sequence {
    /// For every coordinate, the quantiles that leave the probability `tail` below and above.
    pub fn quantiles(&self, mixture: &[Weighted], tail: f64) -> (Vec<f64>, Vec<f64>) {
        let (length, is_gaussian) = (self.values.len(), mixture.iter().all(|part| part.prior.is_gaussian()));
        let sides = [(tail, normal::quantile(tail)), (1.0 - tail, -normal::quantile(tail))];
        let chunk = |start: usize| {
            let rows = start..length.min(start + CHUNK);
            let normals = is_gaussian.then(|| Normals::new(self, mixture, rows.clone()));
            let found =
                normals.map(|normals| sides.map(|(probability, z)| normals.quantiles(probability, z)));
            let ends =
                |row: usize| match found.as_ref().map(|sides| sides.each_ref().map(|side| side[row - start]))
                {
                    Some([lower, upper]) if lower < upper => (lower, upper),
                    _ => {
                        let laws = self.marginals(mixture, row);
                        sides.map(|(probability, z)| quantile(&laws, probability, z)).into()
                    }
                };
            rows.map(ends).collect::<Vec<_>>()
        };
        (0..length).into_par_iter().step_by(CHUNK).flat_map_iter(chunk).unzip()
    }
}

/// Each prior's weight, and the mean and standard deviation that it gives each of some rows.
struct Normals(Vec<(f64, Vec<f64>, Vec<f64>)>);

impl Normals {
    fn new(data: &Sequence, mixture: &[Weighted], rows: Range<usize>) -> Self {
        let indices = Indices::range(rows.clone());
        let log_precisions = data.log_precisions(rows.clone(), &indices);
        // An exact value is left to the general search.
        let unshrunk = |row| if data.error(row) > 0.0 { data.values[row] / data.gain(row) } else { f64::NAN };
        let unshrunk: Vec<f64> = rows.map(unshrunk).collect();
        let law = |Weighted { weight, prior }: &Weighted| {
            let Shares { kept, log_total, .. } =
                Shares::new(&log_ratios(prior, &indices, &log_precisions), 0.0);
            let mut sds = prior.log_variances(&indices);
            sds.iter_mut().zip(log_total).for_each(|(log, log_total)| *log = 0.5 * (*log - log_total));
            simd::exp_slice(&mut sds);
            (*weight, simd::product(&kept, &unshrunk), sds)
        };
        Self(mixture.iter().map(law).collect())
    }

    /// By Newton's method from the normal law of the same moments, which has its quantile at `z`. NaN for a row
    /// where that does not settle.
    fn quantiles(&self, probability: f64, z: f64) -> Vec<f64> {
        let rows = self.0[0].1.len();
        let (mut found, mut spreads) = (vec![0.0; rows], vec![0.0; rows]);
        for (weight, means, _) in &self.0 {
            found.iter_mut().zip(means).for_each(|(sum, mean)| *sum += weight * mean);
        }
        for (weight, means, sds) in &self.0 {
            for ((sum, centre), (mean, sd)) in spreads.iter_mut().zip(&found).zip(means.iter().zip(sds)) {
                *sum += weight * (sd * sd + (mean - centre).powi(2));
            }
        }
        spreads.iter_mut().for_each(|spread| *spread = spread.sqrt());
        found.iter_mut().zip(&spreads).for_each(|(x, spread)| *x += z * spread);

        let typical = normal::pdf(z);
        let mut steps = vec![f64::INFINITY; rows];
        // The error that a step leaves is about its square.
        let is_settled = |step: f64| step * step < 0.1 * TOLERANCE;
        for _ in 0..NEWTON_STEPS {
            let (below, densities) = self.at(&found);
            for row in 0..rows {
                steps[row] = ((probability - below[row]) / (densities[row] * spreads[row])).clamp(-0.5, 0.5);
                found[row] += steps[row] * spreads[row];
                // Beside a narrow law, a short step does not mean that little is missing.
                steps[row] += ((probability - below[row]) / typical).copysign(steps[row]);
            }
            if steps.iter().all(|&step| is_settled(step) || step.is_nan()) {
                break;
            }
        }
        found.iter().zip(steps).map(|(&x, step)| if is_settled(step) { x } else { f64::NAN }).collect()
    }

    /// Each row's distribution function and density, at its own point.
    fn at(&self, points: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (mut below, mut densities) = (vec![0.0; points.len()], vec![0.0; points.len()]);
        for &(weight, ref means, ref sds) in &self.0 {
            let rows = below.iter_mut().zip(&mut densities).zip(points).zip(means.iter().zip(sds));
            simd::vectorized(
                #[inline(always)]
                move || {
                    for (((below, density), x), (mean, sd)) in rows {
                        // A point mass is left to the general search.
                        let gain = if *sd > 0.0 { sd.recip() } else { f64::NAN };
                        let (cdf, pdf) = normal::quick_cdf_and_pdf((x - mean) * gain);
                        (*below, *density) = (*below + weight * cdf, *density + weight * pdf * gain);
                    }
                },
            );
        }
        (below, densities)
    }
}

/// The quantile of weighted laws at `probability`, where the standard normal law has its quantile `z`.
fn quantile(laws: &[(f64, Marginal)], probability: f64, z: f64) -> f64 {
    if let [(_, only)] = laws {
        return only.quantile(probability);
    }
    let average =
        |of: &dyn Fn(&Marginal) -> f64| laws.iter().map(|(weight, law)| weight * of(law)).sum::<f64>();
    if let Some((_, atom)) = laws.iter().find(|(_, law)| law.variance() == 0.0) {
        let (place, up_to) = (atom.mean(), average(&|law| law.cdf(atom.mean())));
        let mass = average(&|law| f64::from(law.variance() == 0.0 && law.mean() == place));
        if (up_to - mass..=up_to).contains(&probability) {
            return place;
        }
    }
    let mean = average(&Marginal::mean);
    let sd = average(&|law| law.variance() + (law.mean() - mean).powi(2)).sqrt();
    let excess = |z: f64| average(&|law| law.cdf(mean + sd * z)) - probability;
    mean + sd * root_of_increasing(excess, z, 0.1, -1e6..=1e6, TOLERANCE)
}
