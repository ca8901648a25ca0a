//! Cuts a sample at gaps so wide that the two sides say nothing of each other.

use super::tally::Clump;

/// A gap ends a cluster if it is this many times the span of the last [`NEAREST`] rows before it. Among rows of
/// even density that has a chance of 9⁻¹⁰.
const WIDE: f64 = 8.0;
const NEAREST: f64 = 10.0;
/// Only the widest gaps are cut, which bounds the work.
const MOST_CUTS: usize = 63;

/// Whether the gap just before the first of `onward`, which leads away from it, is wide for those rows.
fn is_wide<'a>(gap: f64, mut onward: impl Iterator<Item = &'a Clump>) -> bool {
    let Some(mut seen) = onward.next().copied() else { return false };
    let mut rows = seen.rows();
    while rows < NEAREST || seen.is_single() {
        let Some(next) = onward.next().filter(|_| WIDE * (seen.high - seen.low) < gap) else { return false };
        seen.absorb(*next);
        rows += next.rows();
    }
    WIDE * (seen.high - seen.low) < gap
}

/// The runs of `clumps` between wide gaps, of at least `least_gap`. A run is a cluster or a few wild values.
pub(in crate::density) fn clusters(clumps: &[Clump], least_gap: f64) -> Vec<&[Clump]> {
    let gap = |i: usize| clumps[i].low - clumps[i - 1].high;
    let inner = || (1..clumps.len()).filter(|&i| gap(i) > least_gap);
    let mut ends: Vec<usize> = inner().filter(|&i| is_wide(gap(i), clumps[..i].iter().rev())).collect();
    let mut starts: Vec<usize> = inner().filter(|&i| is_wide(gap(i), clumps[i..].iter())).collect();
    ends.insert(0, 0);
    starts.push(clumps.len());

    // A cluster's end is no cut where it only gives way to a thinner background.
    let few = |between: &[Clump]| {
        between.len() < NEAREST as usize && between.iter().map(Clump::rows).sum::<f64>() < NEAREST
    };
    let mut cuts = Vec::new();
    for end in ends {
        let start = starts[starts.partition_point(|&start| start < end)];
        if few(&clumps[end..start]) {
            cuts.extend([end, start].into_iter().filter(|&cut| 0 < cut && cut < clumps.len()));
        }
    }
    cuts.sort_by(|&a, &b| gap(b).total_cmp(&gap(a)).then(a.cmp(&b)));
    cuts.dedup();
    cuts.truncate(MOST_CUTS);
    cuts.extend([0, clumps.len()]);
    cuts.sort_unstable();
    cuts.windows(2).map(|pair| &clumps[pair[0]..pair[1]]).collect()
}
