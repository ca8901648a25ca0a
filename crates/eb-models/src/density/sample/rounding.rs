//! Finds the lattice to which a sample was rounded, and gives each value its cell.

use super::tally::{Clump, joined, total};

/// A value this many steps from a lattice point lies on it. The slack admits a lattice that was itself
/// rounded, such as whole degrees Fahrenheit written as tenths of a degree Celsius.
const SLACK: f64 = 0.25;
/// The commonest values reveal heaping: this many of them, each with at least so many rows.
const HEAPS: [(usize, f64); 2] = [(6, 10.0), (12, 4.0)];
/// Heaps that hold less than this share of the sample are atoms, not rounding.
const LEAST_HEAPED: f64 = 0.35;

/// The points `origin` + k·`step`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lattice {
    origin: f64,
    pub step: f64,
}

impl Lattice {
    /// The coarsest lattice that explains the ties.
    pub fn of(clumps: &[Clump]) -> Option<Self> {
        if clumps.iter().filter(|clump| clump.rows() > 1.2).take(2).count() < 2 {
            return None;
        }
        // Closer values differ by the error of some arithmetic.
        let noise = 1e-9 * (clumps[3 * clumps.len() / 4].high - clumps[clumps.len() / 4].low);
        let heaped = HEAPS.into_iter().find_map(|(count, rows)| Self::of_heaps(clumps, count, rows, noise));
        heaped.or_else(|| {
            let values: Vec<f64> = clumps.iter().flat_map(|clump| [clump.low, clump.high]).collect();
            let lattice = Self::through(&values, noise)?;
            (lattice.share_of(&values) > 0.9).then_some(lattice)
        })
    }

    fn of_heaps(clumps: &[Clump], count: usize, rows: f64, noise: f64) -> Option<Self> {
        let mut heaps: Vec<&Clump> = clumps.iter().filter(|c| c.is_single() && c.rows() >= rows).collect();
        heaps.sort_by(|a, b| b.count.total_cmp(&a.count));
        let mut values: Vec<f64> = heaps.get(..count)?.iter().map(|clump| clump.low).collect();
        values.sort_by(f64::total_cmp);
        let lattice = Self::through(&values, noise)?;
        let adjacent = values.windows(2).filter(|pair| pair[1] - pair[0] < 1.5 * lattice.step).count();
        if lattice.share_of(&values) < 1.0 || 5 * adjacent < 3 * (count - 1) {
            return None;
        }
        let tied: Vec<f64> = heaps.iter().map(|clump| clump.low).collect();
        let lattice = lattice.refined(&tied);
        let on = |clump: &&Clump| clump.is_single() && lattice.miss(clump.low).abs() < 0.4 * SLACK;
        let heaped: f64 = clumps.iter().filter(on).filter(|c| c.rows() > 1.2).map(|clump| clump.count).sum();
        (heaped > LEAST_HEAPED * total(clumps)).then_some(lattice)
    }

    /// The lattice whose step is the smallest gap between ascending values.
    fn through(values: &[f64], noise: f64) -> Option<Self> {
        let gaps = || values.windows(2).map(|pair| (pair[0], pair[1] - pair[0])).filter(|gap| gap.1 > noise);
        let least = gaps().map(|gap| gap.1).reduce(f64::min)?;
        let steps: Vec<(f64, f64)> = gaps().filter(|gap| gap.1 < 1.6 * least).collect();
        let step = steps.iter().map(|gap| gap.1).sum::<f64>() / steps.len() as f64;
        Some(Self { origin: steps[steps.len() / 2].0, step })
    }

    /// Least squares on the values that lie on the lattice, over a range that grows as the step gets surer.
    fn refined(mut self, values: &[f64]) -> Self {
        for reach in [6.0, 12.0, 24.0, 100.0, 1000.0] {
            let near = values.iter().map(|&x| (self.index(x), self.miss(x)));
            let [mut n, mut k, mut kk, mut m, mut km] = [0.0; 5];
            for (index, miss) in near.filter(|(index, miss)| index.abs() <= reach && miss.abs() < SLACK) {
                (n, k, kk, m, km) = (n + 1.0, k + index, kk + index * index, m + miss, km + index * miss);
            }
            if n * kk > k * k {
                let slope = (n * km - k * m) / (n * kk - k * k);
                self.origin += self.step * (m - slope * k) / n;
                self.step *= 1.0 + slope;
            }
        }
        self
    }

    fn index(&self, x: f64) -> f64 {
        ((x - self.origin) / self.step).round()
    }

    /// The distance to the nearest lattice point, in steps.
    fn miss(&self, x: f64) -> f64 {
        (x - self.origin) / self.step - self.index(x)
    }

    fn share_of(&self, values: &[f64]) -> f64 {
        values.iter().filter(|&&x| self.miss(x).abs() < SLACK).count() as f64 / values.len() as f64
    }

    fn at(&self, index: f64) -> f64 {
        self.origin + index * self.step
    }

    /// Moves each value to the nearest lattice point; one that lies half way goes to both.
    pub fn snap(&self, clumps: &[Clump], period: Option<f64>) -> Vec<Clump> {
        let mut snapped = Vec::with_capacity(clumps.len());
        for clump in clumps {
            let (index, miss) = (self.index(clump.low), self.miss(clump.low));
            let moved = |low: f64, high: f64| {
                let wraps =
                    period.is_some_and(|period| self.at(low) > clumps[0].low + period - 0.5 * self.step);
                let [low, high] = if wraps { [self.index(clumps[0].low); 2] } else { [low, high] };
                Clump { low: self.at(low), high: self.at(high), ..*clump }
            };
            if clump.is_single() && miss.abs() > 0.49 {
                snapped.extend([index, index + miss.signum()].map(|k| moved(k, k).times(0.5)));
            } else {
                snapped.push(moved(index, self.index(clump.high)));
            }
        }
        joined(snapped)
    }

    /// Widens snapped values to their cells.
    pub fn widen(&self, clumps: &mut [Clump]) {
        for clump in clumps {
            (clump.low, clump.high) =
                (self.at(self.index(clump.low) - 0.5), self.at(self.index(clump.high) + 0.5));
        }
    }
}

/// Where most rows are tied but on no lattice, as with logarithms of whole numbers, widens each value half way
/// to its neighbours. Says whether it did.
pub(super) fn widen_irregular(clumps: &mut [Clump]) -> bool {
    let tied: f64 = clumps.iter().filter(|c| c.is_single() && c.rows() > 2.5).map(|clump| clump.count).sum();
    if clumps.len() < 3 || tied < 0.5 * total(clumps) {
        return false;
    }
    let gaps: Vec<f64> = clumps.windows(2).map(|pair| pair[1].low - pair[0].high).collect();
    let last = gaps.len() - 1;
    // A gap far wider than both of those beside it is a true gap.
    let reach =
        |k: usize| 0.5 * gaps[k].min(4.0 * gaps[k.abs_diff(1)].max(gaps[last - (last - k).abs_diff(1)]));
    for k in 0..=last {
        clumps[k].high += reach(k);
        clumps[k + 1].low =
            if 2.0 * reach(k) < gaps[k] { clumps[k + 1].low - reach(k) } else { clumps[k].high };
    }
    clumps[0].low -= reach(0);
    clumps[last + 1].high += reach(last);
    true
}
