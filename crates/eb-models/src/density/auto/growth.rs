//! Whether a mixture leaves something unexplained, and where one more bell would help.

use eb_core::latent::{Observations, Root};
use eb_core::numeric::simd::{self, dot};

use super::mixer::{Blend, Mixer};
use crate::density::bells::{Bell, Bells};
use crate::explore::Periodogram;
use crate::shape::Data;

/// A new bell that gains this many nats spares the trial of a split.
const CLEAR_GAIN: f64 = 3.0;

/// What a misfit must exceed chance by, in nats.
const PLAIN: f64 = 10.0;

impl Mixer<'_> {
    /// Whether the residuals are plainly more than noise: by Pearson's χ², or in their spectrum.
    pub fn misfits(&self, blend: &Blend) -> bool {
        let (expansion, t) = (self.data.expand(&blend.values), self.data.positions());
        let Root::Diagonal(sds) = &*expansion.root else { return false };
        let squares = expansion
            .score
            .iter()
            .zip(sds)
            .filter(|(_, sd)| **sd > 3.0)
            .map(|(residual, sd)| (residual / sd).powi(2));
        let (count, sum) = squares.fold((0.0_f64, 0.0), |(count, sum), square| (count + 1.0, sum + square));

        let cells = t.len().next_power_of_two();
        let mut sums = vec![0.0; cells];
        t.iter()
            .zip(&expansion.score)
            .for_each(|(t, residual)| sums[((t * cells as f64) as usize).min(cells - 1)] += residual);
        let size = self.data.information();
        let excess = Periodogram::of_cells(&sums, cells / 2, |_| size).excess(0, cells / 2);
        sum > count + 4.0 * (2.0 * count).sqrt() + PLAIN
            || excess.is_some_and(|(_, nats)| nats > PLAIN + 4.0 * (cells as f64).sqrt())
    }

    /// The better of two ways to add a bell: at the greatest excess of counts, or by splitting one in two.
    pub fn grow(&self, parent: &Blend) -> Option<Blend> {
        let (bells, residuals) = (&parent.fitted.bells, self.data.expand(&parent.values).score);
        let (needed, sharpness) = (parent.score - 3.0, bells.parameters[1].clamp(-3.0, 0.0));
        let added = self
            .excess(parent, &residuals)
            .and_then(|new| self.fit(&[bells.each(), vec![new]].concat(), sharpness, needed));
        if added.as_ref().is_some_and(|added| added.score > parent.score + CLEAR_GAIN) {
            return added;
        }
        let split = self.fit(&self.split(bells, &residuals), sharpness, needed);
        [added, split].into_iter().flatten().max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// The bell that would fill the run of sites whose counts most exceed the fit.
    fn excess(&self, parent: &Blend, residuals: &[f64]) -> Option<Bell> {
        let (t, weights, size) = (self.data.positions(), &self.data.points.weight, self.data.information());
        let mut densities = parent.values.clone();
        simd::exp_slice(&mut densities);
        let mut running = vec![[0.0; 2]];
        for i in 0..t.len() {
            let [surplus, expected] = running[i];
            running.push([surplus + residuals[i], expected + weights[i] * densities[i]]);
        }
        let (mut best, mut strongest) = (None, 0.0);
        for length in (1..).map(|power| 1 << power).take_while(|&length| 2 * length < t.len()) {
            let chance = (t.len() as f64 / length as f64).ln();
            for from in (0..=t.len() - length).step_by(length.div_ceil(4)) {
                let [surplus, expected] = [0, 1].map(|k| running[from + length][k] - running[from][k]);
                // Close to twice the log likelihood ratio, even where almost nothing was expected.
                let strength = surplus * surplus / (expected + surplus / 3.0 + 1e-9) - chance;
                if surplus > 0.0 && strength > strongest {
                    let (first, last) = (t[from], t[from + length - 1]);
                    let (centre, width) =
                        (0.5 * (first + last), (last - first) * length as f64 / (length - 1) as f64);
                    (best, strongest) =
                        (Some([(1.5 * surplus / size).min(1.0), centre, 0.4 * width]), strength);
                }
            }
        }
        best
    }

    /// The bells, with the one whose residuals show most skew or kurtosis split in two.
    fn split(&self, mixture: &Bells, residuals: &[f64]) -> Vec<Bell> {
        let (t, mut bells) = (self.data.positions(), mixture.each());
        let shares = mixture.evaluate(t).1.scale_rows(residuals);
        let misfit = |j: usize| {
            let distances = mixture.distances(t, bells[j]);
            let moment = |hermite: fn(f64) -> f64, norm: f64| {
                let values: Vec<f64> = distances.iter().map(|z| hermite(z.clamp(-3.5, 3.5))).collect();
                dot(&values, shares.column(j)) / (norm * bells[j][0]).sqrt()
            };
            (j, moment(|z| z * (z * z - 3.0), 6.0), moment(|z| z * z * (z * z - 6.0) + 3.0, 24.0))
        };
        let worst = (0..bells.len()).map(misfit).max_by(|a, b| a.1.hypot(a.2).total_cmp(&b.1.hypot(b.2)));
        let (j, skew, kurtosis) = worst.unwrap_or_default();
        // Shares, shifts and widths with which the two have about the mean and the variance of the one.
        let halves = if kurtosis > skew.abs() {
            [[0.6, 0.0, 0.65], [0.4, 0.0, 1.35]]
        } else if -kurtosis > skew.abs() {
            [[0.5, -0.75, 0.65], [0.5, 0.75, 0.65]]
        } else {
            [[0.55, -0.45, 0.65], [0.45, 0.55, 1.05]]
        };
        let [weight, centre, width] = bells.swap_remove(j);
        bells.extend(halves.map(|[share, shift, narrowing]| {
            [share * weight, centre + shift * skew.signum() * width, narrowing * width]
        }));
        bells
    }
}
