//! The axes on which curves are tried.

use crate::shape::Axis;

const MOST_GAPS: usize = 8;
/// With fewer sites than this outside the gaps, the design is sparse and not gapped.
const LEAST_OTHER_SITES: usize = 10;
/// All gaps together keep this length, as a share of the rest of the axis.
const GAPS_KEEP: f64 = 0.5;
/// A design is lopsided if its median lies within this share of an end.
const LOPSIDED: f64 = 0.2;

/// The linear axis, with any gap that is wider than all the data's own stretches narrowed.
fn with_gaps_narrowed(x: &[f64], min: f64, max: f64) -> Axis {
    let mut gaps: Vec<(f64, usize)> = x.windows(2).map(|pair| pair[1] - pair[0]).zip(0..).collect();
    let widest = MOST_GAPS.min(gaps.len().saturating_sub(LEAST_OTHER_SITES));
    if gaps.iter().all(|gap| gap.0 < (max - min) / (MOST_GAPS + 1) as f64) {
        return Axis::linear(min, max);
    }
    gaps.sort_by(|a, b| b.0.total_cmp(&a.0));
    let rest = |count: usize| gaps[count..].iter().map(|gap| gap.0).sum::<f64>();
    let Some(count) = (1..=widest).rev().find(|&count| gaps[count - 1].0 > rest(count)) else {
        return Axis::linear(min, max);
    };

    let (mut starts, kept) =
        (gaps[..count].iter().map(|gap| gap.1).collect::<Vec<_>>(), GAPS_KEEP * rest(count) / count as f64);
    starts.sort_unstable();
    let mut knots = vec![(min, 0.0)];
    let mut extend = |x: f64, length: Option<f64>| {
        let (last, t) = knots[knots.len() - 1];
        if x > last {
            knots.push((x, t + length.unwrap_or(x - last)));
        }
    };
    for i in starts {
        // The axis keeps its scale for a third of the way in from each side.
        extend(x[i] + kept / 3.0, None);
        extend(x[i + 1] - kept / 3.0, Some(kept / 3.0));
    }
    extend(max, None);
    let length = knots[knots.len() - 1].1;
    Axis::through(knots.into_iter().map(|(x, t)| (x, t / length)).collect())
}

/// For sites `x` within [`min`, `max`] whose rows have this `median`: the plain axis and, if they crowd at one
/// end, a logarithmic one.
pub(super) fn axes(x: &[f64], median: f64, (min, max): (f64, f64)) -> Vec<Axis> {
    let plain = with_gaps_narrowed(x, min, max);
    let centre = plain.sites(&[median]).t[0];
    let lopsided = centre.min(1.0 - centre) < LOPSIDED;
    let bent = lopsided.then(|| plain.centring(centre.clamp(1e-7, 1.0 - 1e-6)));
    [plain].into_iter().chain(bent).collect()
}
