//! The order in which shapes are tried on one version of the data and one axis: cheapest first.

use eb_core::latent::Observations;

use crate::explore::{BEHIND, Explorer};
use crate::points::Points;
use crate::shape::{Candidate, Shape, Trend, Waves};

/// Waves grow this far before other explanations are tried.
pub(super) const CHEAP_TERMS: usize = 64;
/// Waves with more effective parameters than this may be following several features.
const MANY_PARAMETERS: f64 = 16.0;
/// No rearranging of features makes up this many nats.
const FAR_BEHIND: f64 = 200.0;
/// A cycle slow enough for the first waves to follow must hold this share of what a line leaves.
const SLOW_CYCLE_SHARE: f64 = 0.4;
/// With fewer sites than this, a second thread gains less than knowing the best score early does.
const THREADED_SITES: usize = 2000;

/// The first fits, from which all others start.
#[derive(Clone, Copy)]
struct Starts<'c> {
    line: &'c Candidate,
    /// The fewest waves.
    smooth: &'c Candidate,
    /// As many waves as were wanted and are cheap.
    plain: &'c Candidate,
    /// See [`is_resolved`].
    is_resolved: bool,
}

/// Whether the waves stopped growing because they had enough terms.
fn is_resolved(explorer: &Explorer<'_, Points>, plain: &Candidate) -> bool {
    let Some(terms) = plain.fitted.shape.first::<Waves>().map(Waves::terms) else { return false };
    // The last small step up to the limit gains nothing where far more terms are needed.
    let is_spent = 3 * terms > 2 * CHEAP_TERMS && plain.fitted.edf() > terms as f64;
    terms < CHEAP_TERMS && !(is_spent && explorer.promise(plain) > plain.score + FAR_BEHIND)
}

/// The best curve with cycles, if there is one.
fn with_cycles(explorer: &Explorer<'_, Points>, starts: Starts<'_>) -> Option<Candidate> {
    let Starts { line, smooth, plain, is_resolved } = starts;
    let (fresh, rival) =
        (explorer.with_waves(explorer.trend.clone()), if is_resolved { plain } else { smooth });
    let fit = |shape: Shape| {
        let first = explorer
            .fit(shape, Some(smooth), smooth.score - BEHIND)
            .filter(|first| first.score > smooth.score - BEHIND)?;
        Some(explorer.add_cycles(first)).filter(|cyclic| cyclic.score > rival.score - BEHIND)
    };
    let unexplained = (smooth.score - line.score).min(0.5 * explorer.frame.data.scale().rows);
    let first = explorer
        .with_next_cycle(&fresh, smooth, 0.0)
        .or_else(|| explorer.with_next_cycle(&fresh, line, SLOW_CYCLE_SHARE * unexplained));
    let beside_plain = || {
        (rival.score > smooth.score + BEHIND)
            .then(|| explorer.with_next_cycle(&plain.fitted.shape, plain, 0.0))
            .flatten()
    };
    first.and_then(fit).or_else(|| beside_plain().and_then(fit))
}

/// The best curve with peaks, jumps or ramps, if there is one. `start` has few waves, and perhaps cycles.
fn with_features(
    explorer: &mut Explorer<'_, Points>,
    Starts { smooth, plain, is_resolved, .. }: Starts<'_>,
    start: &Candidate,
) -> Option<Candidate> {
    let is_complex = plain.fitted.edf() > MANY_PARAMETERS;
    let traded = is_resolved.then(|| explorer.trade_waves_for_feature(start)).flatten();
    if let Some(traded) = traded.as_ref().filter(|traded| traded.score > plain.score + BEHIND) {
        return explorer.pursue(traded, usize::MAX).or(Some(traded.clone()));
    }
    if is_resolved && !explorer.has_leads(plain) {
        return traded;
    }
    let stepped = is_complex
        .then(|| explorer.add_clear_jumps(smooth, plain))
        .flatten()
        .filter(|stepped| stepped.score > start.score);
    let featured = explorer.pursue(stepped.as_ref().unwrap_or(start), usize::MAX).or(stepped);
    featured.into_iter().chain(traded).max_by(|a, b| a.score.total_cmp(&b.score))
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
    if line.is_exact {
        return Some(());
    }
    let smooth = explorer.fit(explorer.with_waves(explorer.trend.clone()), Some(&line), f64::MIN)?;
    explorer.bar = explorer.bar.max(smooth.score);
    let plain = explorer.grow(smooth.clone(), CHEAP_TERMS);
    explorer.bar = explorer.bar.max(plain.score);
    if plain.is_exact {
        explorer.keep(&plain);
        return Some(());
    }
    let starts =
        Starts { line: &line, smooth: &smooth, plain: &plain, is_resolved: is_resolved(explorer, &plain) };
    if starts.is_resolved && explorer.frame.sites.len() >= THREADED_SITES {
        // While it has few terms, neither half is dear enough to wait for the other's bar.
        let mut twin = explorer.twin();
        twin.terms.1 = twin.terms.1.min(CHEAP_TERMS);
        let additions = || {
            let rivals = rivals(explorer, starts);
            polish(explorer, rivals);
        };
        rayon::join(additions, || try_variations(&mut twin, &plain));
        for kept in twin.kept {
            let is_cut_short =
                kept.fitted.shape.first::<Waves>().is_some_and(|waves| waves.terms() >= CHEAP_TERMS);
            let kept = if is_cut_short { explorer.grow_warped(kept, &plain) } else { kept };
            explorer.keep(&kept);
        }
        return Some(());
    }
    let rivals = rivals(explorer, starts);
    // Many terms cost least in plain waves, so these set the bar first if they promise to lead.
    let is_first = !starts.is_resolved && !rivals.is_empty() && explorer.promise(&plain) > explorer.bar;
    let grown = is_first.then(|| explorer.grow_if_promising(plain.clone()));
    explorer.bar = grown.iter().fold(explorer.bar, |bar, grown| bar.max(grown.score));
    polish(explorer, rivals);
    if !explorer.kept.iter().any(|kept| kept.is_exact) {
        let grown = grown.unwrap_or_else(|| explorer.grow_if_promising(plain));
        try_variations(explorer, &grown);
    }
    Some(())
}

/// Plain waves, and the same warped or in an envelope.
fn try_variations(explorer: &mut Explorer<'_, Points>, plain: &Candidate) {
    explorer.keep(plain);
    explorer.warp(plain);
    explorer.envelop(plain);
}

/// The curves with cycles or local features that can match `plain` while all have few terms.
fn rivals(explorer: &mut Explorer<'_, Points>, starts: Starts<'_>) -> Vec<Candidate> {
    let Starts { smooth, plain, .. } = starts;
    let cyclic = with_cycles(explorer, starts);
    explorer.bar = cyclic.iter().fold(explorer.bar, |bar, cyclic| bar.max(cyclic.score));
    let start = cyclic.as_ref().filter(|cyclic| cyclic.score > smooth.score).unwrap_or(smooth);
    let featured = with_features(explorer, starts, start);

    // Many terms are dear, so they go only to candidates that lead with few.
    let may_matter = |rival: &Candidate| {
        rival.score > explorer.floor() - FAR_BEHIND || explorer.promise(rival) > explorer.floor()
    };
    let rivals = [featured, cyclic].into_iter().flatten().filter(may_matter);
    let rivals: Vec<Candidate> = rivals.map(|rival| explorer.grow(rival, CHEAP_TERMS)).collect();
    let lead = rivals.iter().map(|rival| rival.score).fold(plain.score, f64::max);
    explorer.bar = explorer.bar.max(lead);
    rivals.into_iter().filter(|rival| rival.score > lead - BEHIND).collect()
}

/// Keeps each rival in its best form, beside waves and alone.
fn polish(explorer: &mut Explorer<'_, Points>, rivals: Vec<Candidate>) {
    for mut rival in rivals {
        if rival.score > explorer.floor() - FAR_BEHIND {
            rival = explorer.square_ramps(rival);
            rival = explorer.square_peaks(rival);
        }
        let rival = explorer.add_cycles(explorer.grow_if_promising(rival));
        explorer.keep(&rival);
        if let Some(bare) = explorer.drop_waves(&rival) {
            explorer.keep(&bare);
        }
    }
}
