//! The order in which shapes are tried on one version of the data and one axis: cheapest first.

use crate::explore::{BEHIND, Explorer};
use crate::points::{LEAST_VARIANCE, Points};
use crate::shape::{Candidate, Trend};

/// Waves grow this far before other explanations are tried.
pub(super) const CHEAP_TERMS: usize = 64;
/// A cycle slow enough for the first waves to follow must hold this share of what a line leaves.
const SLOW_CYCLE_SHARE: f64 = 0.4;

/// Whether nothing but rounding is left to explain.
pub(super) fn is_exact(candidate: &Candidate) -> bool {
    candidate.fitted.posterior.noise_variance < 1e3 * LEAST_VARIANCE
}

fn with_cycles(explorer: &Explorer<'_, Points>, line: &Candidate, smooth: &Candidate) -> Option<Candidate> {
    let fresh = explorer.with_waves(explorer.trend.clone());
    let shape = explorer
        .with_next_cycle(&fresh, smooth, 0.0)
        .or_else(|| explorer.with_next_cycle(&fresh, line, SLOW_CYCLE_SHARE))?;
    let needed = smooth.score - BEHIND;
    explorer
        .fit(shape, Some(smooth), needed)
        .filter(|first| first.score > needed)
        .map(|first| explorer.add_cycles(first))
}

/// The best curve with peaks, jumps or ramps, if there is one. `start` has few waves, and `plain` many.
fn with_features(
    explorer: &mut Explorer<'_, Points>,
    smooth: &Candidate,
    start: &Candidate,
    plain: &Candidate,
) -> Option<Candidate> {
    let stepped = (plain.fitted.edf() > 16.0).then(|| explorer.add_clear_jumps(smooth, plain)).flatten();
    let stepped = stepped.filter(|stepped| stepped.score > start.score);
    let featured = explorer.pursue(stepped.as_ref().unwrap_or(start), usize::MAX).or(stepped);
    featured
        .or_else(|| (plain.fitted.edf() < 32.0).then(|| explorer.trade_waves_for_feature(start)).flatten())
}

/// Leaves the candidates that matter in `explorer`.
pub(super) fn try_shapes(explorer: &mut Explorer<'_, Points>) -> Option<()> {
    let is_linear = explorer.frame.axis.is_linear();
    let straight = explorer.trend.clone().editing(|trend: &mut Trend| {
        if *trend == Trend::DampedLine && is_linear {
            *trend = Trend::Line;
        }
    });
    let line = explorer.fit(straight, None, f64::MIN)?;
    explorer.keep(&line);
    if is_exact(&line) {
        return Some(());
    }
    let smooth = explorer.fit(explorer.with_waves(explorer.trend.clone()), Some(&line), f64::MIN)?;
    let cyclic = with_cycles(explorer, &line, &smooth);
    let start = cyclic.as_ref().filter(|cyclic| cyclic.score > smooth.score).unwrap_or(&smooth);
    explorer.bar = explorer.bar.max(start.score);
    let plain = explorer.grow(smooth.clone(), CHEAP_TERMS);
    explorer.bar = explorer.bar.max(plain.score);
    let featured = with_features(explorer, &smooth, start, &plain);

    // Many terms are dear, so they go only to candidates that lead with few.
    let rivals: Vec<Candidate> =
        [featured, cyclic].into_iter().flatten().map(|rival| explorer.grow(rival, CHEAP_TERMS)).collect();
    let lead = rivals.iter().map(|rival| rival.score).fold(plain.score, f64::max);
    explorer.bar = explorer.bar.max(lead);
    let plain = explorer.grow_if_promising(plain);
    explorer.keep(&plain);
    for rival in rivals.into_iter().filter(|rival| rival.score > lead - BEHIND) {
        let rival = explorer.add_cycles(explorer.grow_if_promising(explorer.square_peaks(rival)));
        explorer.keep(&rival);
        if let Some(bare) = explorer.drop_waves(&rival) {
            explorer.keep(&bare);
        }
    }
    explorer.warp(&plain);
    explorer.envelop(&plain);
    Some(())
}
