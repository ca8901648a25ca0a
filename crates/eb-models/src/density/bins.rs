//! The histogram that every candidate explains, so that their evidence compares.

use serde::{Deserialize, Serialize};

use super::sample::{Clump, total};
use super::scale::Scale;
use crate::shape::interpolate;

/// A bin is halved while it holds this many times the average, and more than a few observations.
const CROWDED: f64 = 1.5;
const FEW: f64 = 3.3;
/// The narrowest bin, on a scale where the sample's range is 1.
const NARROWEST: f64 = 1e-11;
/// The most that light rows may count for, over rows of the typical weight.
const MOST_PRECISION: f64 = 10.0;
/// However heavy, a row counts for no more observations than this, which are too few to make a peak.
const MOST_PER_ROW: f64 = 2.5;

/// What stands between the density and the counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Blur {
    /// Nothing: each bin is narrow.
    #[default]
    None,
    /// The bins are cells of rounding, and may be wide.
    Rounding,
    /// Each value has a normal error of this standard deviation.
    Error(f64),
}

/// Counts between ascending edges. No clump straddles an edge, so the counts are exact.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Bins {
    pub edges: Vec<f64>,
    pub counts: Vec<f64>,
    pub blur: Blur,
    /// Under unequal weights, the mean of each count over its variance. Empty where that is 1.
    pub precisions: Vec<f64>,
}

/// What decides that a bin is to be halved.
struct Splitter<'a> {
    scale: &'a Scale,
    widest_t: f64,
    widest_x: f64,
    narrowest_x: f64,
    most: f64,
}

/// The number of even bins that resolves anything that `size` observations can show of a smooth density.
pub(super) fn resolution(size: f64) -> f64 {
    (7.0 * size.powf(0.42)).min(200.0 * size.powf(0.11)).max(40.0)
}

impl Bins {
    /// About `count` bins from `ends[0]` to `ends[1]` that are even on `scale`, and more where the sample is
    /// dense. None is halved below the first of `widths`, and all are halved above the second, in units of x.
    pub fn new(clumps: &[Clump], ends: [f64; 2], scale: &Scale, count: f64, widths: [f64; 2]) -> Self {
        let most = (CROWDED * total(clumps) / count).max(FEW);
        let splitter =
            Splitter { scale, widest_t: 1.0 / count, narrowest_x: widths[0], widest_x: widths[1], most };
        let mut bins = Self { edges: vec![ends[0]], ..Self::default() };
        splitter.split(clumps, ends.map(|x| (x, scale.t(x))), &mut bins);
        bins
    }

    /// Allows for weights that are heavier, and so noisier, in some places than in others.
    pub fn weigh(&mut self, clumps: &[Clump]) {
        let rows: f64 = clumps.iter().map(Clump::rows).sum();
        // Groups are large, so that a heavy row does not discount itself.
        let groups = (0.25 * rows.sqrt()).clamp(1.0, 32.0).floor();
        let (mut pooled, mut seen) = (Vec::<(f64, Clump)>::new(), 0.0);
        for clump in clumps {
            let group = (groups * (seen + 0.499 * clump.rows()) / rows).floor();
            seen += clump.rows();
            match pooled.last_mut() {
                Some((last, sum)) if *last == group => sum.absorb(*clump),
                _ => pooled.push((group, *clump)),
            }
        }
        let (places, logs): (Vec<f64>, Vec<f64>) =
            pooled.iter().map(|(_, sum)| (sum.middle(), (sum.count / sum.squares).ln())).unzip();
        // Rows of almost no weight would otherwise claim to know their nearly empty region exactly.
        let smooth = interpolate(&places, &logs, &self.edges[1..])
            .into_iter()
            .map(|log| log.exp().min(MOST_PRECISION));
        let mut rest = clumps;
        let capped = |(precision, &edge): (f64, &f64)| {
            let inside =
                rest.split_off(..rest.partition_point(|clump| clump.high <= edge)).unwrap_or_default();
            let squares: f64 = inside.iter().map(|clump| clump.squares).sum();
            if squares > 0.0 { precision.min(MOST_PER_ROW * total(inside) / squares) } else { precision }
        };
        self.precisions = smooth.zip(&self.edges[1..]).map(capped).collect();
    }

    pub fn is_whole(&self) -> bool {
        !self.counts.is_empty()
            && self.edges.len() == self.counts.len() + 1
            && self.edges.is_sorted()
            && [0, self.counts.len()].contains(&self.precisions.len())
    }

    /// That of bin `k`, or of the last bin.
    pub fn precision(&self, k: usize) -> f64 {
        self.precisions.get(k).or(self.precisions.last()).copied().unwrap_or(1.0)
    }

    pub fn size(&self) -> f64 {
        self.counts.iter().sum()
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.edges[0], self.edges[self.counts.len()]]
    }

    /// The count below `x`, taking each bin's as evenly spread.
    pub fn below(&self, x: f64) -> f64 {
        let share = |bin: &[f64]| ((x - bin[0]) / (bin[1] - bin[0])).clamp(0.0, 1.0);
        self.edges.windows(2).zip(&self.counts).map(|(bin, count)| count * share(bin)).sum()
    }

    /// The largest share of the sample in one bin.
    pub fn heaviest(&self) -> f64 {
        self.counts.iter().copied().fold(0.0, f64::max) / self.size()
    }
}

impl Splitter<'_> {
    /// Each end is given as x and t.
    fn split(&self, clumps: &[Clump], [low, high]: [(f64, f64); 2], bins: &mut Bins) {
        let (count, width, span) = (total(clumps), high.0 - low.0, high.1 - low.1);
        let crowded = count > self.most && clumps.len() > 1 && span > NARROWEST;
        if (span > self.widest_t || width > self.widest_x || crowded) && width > self.narrowest_x {
            // Just off the middle, which evenly spaced values would often hit.
            let t = low.1 + 0.500_173 * span;
            let x = self.scale.x(t);
            let straddling =
                clumps.get(clumps.partition_point(|c| c.high <= x)).filter(|clump| clump.low < x);
            let cuts =
                straddling.map_or([x, x], |c| if x < c.middle() { [c.low, c.high] } else { [c.high, c.low] });
            if let Some(cut) = cuts.into_iter().find(|&cut| low.0 < cut && cut < high.0) {
                let middle = (cut, if cut == x { t } else { self.scale.t(cut) });
                let (left, right) = clumps.split_at(clumps.partition_point(|clump| clump.high <= cut));
                self.split(left, [low, middle], bins);
                return self.split(right, [middle, high], bins);
            }
        }
        bins.edges.push(high.0);
        bins.counts.push(count);
    }
}
