//! The power of a fit's residuals at every frequency that the sites resolve.

use std::cell::RefCell;
use std::f64::consts::PI;

use realfft::RealFftPlanner;

use super::ledger::Ledger;

/// One frequency is out of line if its power exceeds the logarithm of their number by this.
const LONE_PEAK: f64 = 5.0;
/// A band of frequencies is out of line if its mean power is this many standard errors high.
const BAND_EXCESS: f64 = 4.0;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

/// Power by the number of half cycles over the unit interval; for pure noise each is exponential with mean 1.
pub(crate) struct Periodogram {
    power: Vec<f64>,
    /// How many times fewer independent frequencies there are than under an even design.
    crowding: f64,
}

impl Periodogram {
    /// From sums of residuals over even cells, whose variances add up to `variance(half cycles)`.
    pub fn of_cells(sums: &[f64], highest: usize, variance: impl Fn(usize) -> f64) -> Self {
        let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(2 * sums.len()));
        let (mut signal, mut spectrum) = (transform.make_input_vec(), transform.make_output_vec());
        signal[..sums.len()].copy_from_slice(sums);
        transform.process(&mut signal, &mut spectrum).expect("the transform made its own buffers");
        let power =
            spectrum.iter().take(highest + 1).enumerate().map(|(j, term)| term.norm_sqr() / variance(j));
        Self { power: power.collect(), crowding: 1.0 }
    }

    /// For sites at the ascending `coordinate`.
    pub(super) fn new(ledger: &Ledger, coordinate: &[f64]) -> Self {
        let sites = ledger.sites();
        let mut sums = vec![0.0; (3 * sites / 2).next_power_of_two()];
        let cells = sums.len();
        for (t, score) in coordinate.iter().zip(&ledger.score) {
            sums[((t * cells as f64 + 0.012_345) as u32 as usize).min(cells - 1)] += score;
        }
        let (level, linked) = (ledger.information(0, sites), ledger.links.iter().sum::<f64>());
        let variance = |j: usize| {
            let lost =
                if linked == 0.0 { 0.0 } else { 2.0 * linked * (1.0 - (PI * j as f64 / sites as f64).cos()) };
            ledger.noise_variance * (level - lost).max(0.01 * level)
        };
        let cut = |k: usize| {
            if k == 16 { sites } else { coordinate.partition_point(|&t| t < k as f64 / 16.0 - 1e-7) }
        };
        let share = |k: usize| {
            (ledger.information(cut(k), cut(k + 1)) + ledger.links[cut(k)] + ledger.links[cut(k + 1)]) / level
        };
        let crowding = 16.0 * (0..16).map(|k| share(k).powi(2)).sum::<f64>();
        Self { crowding, ..Self::of_cells(&sums, sites - 1, variance) }
    }

    /// The greatest power within one half cycle of a frequency.
    pub fn power_near(&self, half_cycles: f64) -> f64 {
        self.power.iter().skip((half_cycles as usize).saturating_sub(1)).take(4).copied().fold(0.0, f64::max)
    }

    fn lone_threshold(&self) -> f64 {
        (self.power.len() as f64).ln() + LONE_PEAK
    }

    /// The top of the band between `from` and `to` half cycles that is most plainly more than noise, if any is,
    /// and about how many nats lie in all such bands.
    pub fn excess(&self, from: usize, to: usize) -> Option<(usize, f64)> {
        let (mut start, mut plainest, mut nats) = (from.max(4), None, 0.0);
        while start < to.min(self.power.len() - 1) {
            let end = (2 * start).min(to).min(self.power.len() - 1);
            let band = &self.power[start..=end];
            let (mean, count) = (band.iter().sum::<f64>() / band.len() as f64, band.len() as f64);
            let (top, highest) = band
                .iter()
                .enumerate()
                .fold((0, 0.0), |best, (j, &p)| if p > best.1 { (j, p) } else { best });
            let broad = (mean - 1.0) / (BAND_EXCESS * (2.0 * self.crowding / count).sqrt());
            // A lone peak far out is a cycle or an accident, and no reason for all the waves below it.
            let lone = if start <= 2 * from { highest / self.lone_threshold() } else { 0.0 };
            let (strength, reach) = if broad > 1.0 { (broad, end) } else { (lone, start + top) };
            if strength > 1.0 {
                nats += (0.5 * count * (mean - 1.0)).max(highest);
                plainest = plainest.filter(|&(best, _)| best > strength).or(Some((strength, reach)));
            }
            start *= 2;
        }
        plainest.map(|(_, reach)| (reach, nats))
    }

    /// About the most that a stationary prior could gain above `from` half cycles: Whittle's likelihood, with a
    /// level for each half octave, less that with one level.
    pub fn potential(&self, from: usize) -> f64 {
        let mean = |band: &[f64]| band.iter().sum::<f64>() / band.len() as f64;
        let (mut start, mut gain) = (from.max(4), 0.0);
        let Some(all) = self.power.get(start..).filter(|all| !all.is_empty()) else { return 0.0 };
        let level = mean(all);
        while start < self.power.len() {
            let band = &self.power[start..self.power.len().min(start * 3 / 2)];
            gain -= 0.5 * (band.len() as f64 * (mean(band) / level).ln() + 1.0);
            start += band.len();
        }
        gain
    }

    /// The highest local maximum from `least` half cycles up, if it is no accident: its place and its power.
    ///
    /// It must stand well above the frequencies around it, as a cycle does and a peak or a jump does not.
    pub fn line(&self, least: usize) -> Option<(f64, f64)> {
        let power = &self.power;
        let is_peak = |&j: &usize| {
            power[j] > self.lone_threshold() && power[j] > power[j - 1] && power[j] >= power[j + 1]
        };
        let stands_out = |&j: &usize| {
            let reach = (j / 4).clamp(12, 100);
            // Each side on its own, since a fit has emptied the lower one if its waves end here.
            let sides = [j.saturating_sub(reach).max(1)..j - 2, j + 3..(j + reach + 1).min(power.len())];
            let means = sides
                .into_iter()
                .filter_map(|side| power.get(side))
                .map(|side| side.iter().sum::<f64>() / side.len().max(4) as f64);
            let means: Vec<f64> = means.collect();
            let around = if j < 64 {
                means.iter().copied().fold(0.0, f64::max)
            } else {
                means.iter().sum::<f64>() / means.len() as f64
            };
            // The more frequencies there are in this octave, the higher the best of them stands by chance.
            power[j] > ((j as f64).ln() + LONE_PEAK).max(8.0) * around
        };
        let j = (least..power.len().saturating_sub(1))
            .filter(is_peak)
            .filter(stands_out)
            .max_by(|&a, &b| power[a].total_cmp(&power[b]))?;
        let [before, at, after] = [j - 1, j, j + 1].map(|k| power[k].sqrt());
        Some((j as f64 + 0.5 * (before - after) / (before - 2.0 * at + after), power[j]))
    }
}
