//! Which candidates are fitted to one cluster, in what order, and how they are averaged.
//!
//! A few waves choose the axis and the ends. Mixtures of bells come next. Waves are then given more terms, local
//! features and warps, but only if they can still win.

use std::rc::Rc;

use eb_core::numeric::log_sum_exp;

use super::Choice;
use super::arena::{Arena, MOST_TERMS, Placed};
use super::mixer::Mixer;
use crate::density::bins::{Bins, Blur};
use crate::density::ends::{End, Ending, endings};
use crate::density::member::{Form, Member};
use crate::density::piece::Piece;
use crate::density::scale::Scale;
use crate::density::support::Support;
use crate::explore::BEHIND;
use crate::shape::{Candidate, Data, Waves, interpolate};

const MOST_BELLS: usize = 24;
/// Up to this many terms, waves cost less time than bells do.
const CHEAP_TERMS: usize = 48;
/// Minus the log prior odds that the trend alone is the density.
const BARE_COST: f64 = 1.5;
/// Other ends are tried on an axis whose fit, with half of their local odds, comes within this of the best.
const WORTH_OTHER_ENDS: f64 = 8.0;
/// Unless a mixture leads, the runner-up among the smooth fits is refined too if it lies within this of the first.
const CLOSE: f64 = 2.0;
/// In a smaller sample, local features and warps gain nothing.
const LEAST_REFINED: f64 = 80.0;
/// Each round may double the local features, so these allow some twenty.
const FEATURE_ROUNDS: usize = 3;
/// The average takes at most this many candidates, none of them further behind than this.
const MOST_MEMBERS: usize = 12;
const OUT_OF_THE_AVERAGE: f64 = 7.0;

/// The power of the evidence by which candidates are weighted. No candidate is the truth, and in a small sample
/// the full evidence backs one of them too hard.
fn heat(size: f64) -> f64 {
    (0.35 * (size / 100.0).powf(0.15)).min(1.0)
}

/// An axis, with minus its log prior probability.
pub(super) type Scaling = (Scale, f64);

pub(super) struct Search<'a> {
    bins: &'a Bins,
    bounds: [f64; 2],
    periodic: bool,
    endings: [Vec<Ending>; 2],
    /// The candidates so far, with their scores.
    found: Vec<(f64, Support, Form)>,
    /// The best score.
    bar: f64,
    /// The fits that have waves.
    waves: Vec<Placed<'a>>,
    /// Whether the leading mixture plainly leaves something unexplained.
    misfits: bool,
    choice: Choice,
}

impl<'a> Search<'a> {
    pub fn new(bins: &'a Bins, bounds: [f64; 2], periodic: bool) -> Self {
        let endings =
            [0, 1].map(|side| if periodic { vec![Ending::OPEN] } else { endings(bins, side, bounds[side]) });
        Self {
            bins,
            bounds,
            periodic,
            endings,
            found: Vec::new(),
            bar: f64::MIN,
            waves: Vec::new(),
            misfits: false,
            choice: Choice::default(),
        }
    }

    /// The average of the candidates on these axes, as a piece with this share of the sample.
    pub fn run(mut self, scalings: &[Scaling], share: f64) -> Option<(Piece, Choice)> {
        let mut smooth: Vec<Placed<'a>> =
            scalings.iter().flat_map(|&scaling| self.choose_ends(scaling)).collect();
        smooth.sort_by(|a, b| b.score().total_cmp(&a.score()));
        let first = smooth.first()?;
        let grown = first.grown(CHEAP_TERMS, f64::MIN);
        self.bar = self.bar.max(grown.score());
        let reach = self.mix_everywhere(scalings, &grown);

        for (rank, smooth) in smooth.iter().enumerate() {
            if rank > usize::from(reach.is_infinite()) || smooth.score() < first.score() - CLOSE {
                self.keep(smooth);
                continue;
            }
            let grown = if rank == 0 { grown.clone() } else { smooth.grown(CHEAP_TERMS, f64::MIN) };
            if grown.score() > self.bar - reach && self.bins.size() > LEAST_REFINED {
                self.refine(&smooth.candidate, grown);
            } else {
                self.keep(&grown);
            }
        }
        self.average(share)
    }

    fn arena(&self, (scale, cost): Scaling, endings: [Ending; 2]) -> Arena<'a> {
        let support = Support {
            scale,
            ends: endings.map(|ending| ending.end),
            bounds: self.bounds,
            periodic: self.periodic,
        };
        Arena::new(self.bins, support, cost + endings[0].cost + endings[1].cost)
    }

    fn record(&mut self, score: f64, support: Support, form: Form) {
        if score.is_finite() {
            self.bar = self.bar.max(score);
            self.found.push((score, support, form));
        }
    }

    fn keep(&mut self, placed: &Placed<'a>) {
        if placed.waves().is_some() {
            self.waves.push(placed.clone());
        }
        self.record(placed.score(), placed.arena.support, Form::Shape(placed.candidate.fitted.clone()));
    }

    /// Smooth fits on one axis, from the likeliest ends and then changing one end at a time.
    fn choose_ends(&mut self, scaling: Scaling) -> Vec<Placed<'a>> {
        let mut chosen = [self.endings[0][0], self.endings[1][0]];
        let Some(mut leader) = self.smooth(self.arena(scaling, chosen), None) else { return Vec::new() };
        let mut fits = vec![leader.clone()];
        for (side, endings) in self.endings.clone().into_iter().enumerate() {
            for &ending in &endings[1..] {
                let mut changed = chosen;
                changed[side] = ending;
                if leader.score() + 0.5 * ending.odds > self.bar - WORTH_OTHER_ENDS
                    && let Some(rival) = self.smooth(self.arena(scaling, changed), Some(&leader))
                {
                    if rival.score() > leader.score() {
                        (leader, chosen) = (rival.clone(), changed);
                    }
                    fits.push(rival);
                }
            }
        }
        fits
    }

    /// Fits the trend alone, which is kept, and then with the fewest waves, which is returned.
    fn smooth(&mut self, arena: Arena<'a>, parent: Option<&Placed<'a>>) -> Option<Placed<'a>> {
        let explorer = arena.explorer(self.bar);
        let mut start = explorer.fit(explorer.trend.clone(), None, f64::MIN)?;
        self.record(start.score - arena.cost - BARE_COST, arena.support, Form::Shape(start.fitted.clone()));
        let (mut shape, mut needed) = (explorer.with_waves(explorer.trend.clone()), f64::MIN);
        if let Some(parent) = parent {
            let spectrum = parent.waves()?.spectrum();
            shape = shape.editing(|waves: &mut Waves| waves.restart(spectrum));
            start.values =
                interpolate(parent.arena.data.positions(), &parent.candidate.values, arena.data.positions());
            needed = parent.score() + arena.cost - BEHIND;
        }
        let candidate = explorer.fit(shape, Some(&start), needed)?;
        self.bar = self.bar.max(candidate.score - arena.cost);
        Some(Placed { arena: Rc::new(arena), candidate })
    }

    /// Tries mixtures on each axis. Returns how far behind the best score waves may lie and still be worth refining.
    fn mix_everywhere(&mut self, scalings: &[Scaling], waves: &Placed<'a>) -> f64 {
        // Bells have no pole and need no edge to fall smoothly, so they take over only the waves' cliffs.
        let endings = [0, 1].map(|side| {
            let is_taken = |ending: &&Ending| {
                matches!(ending.end, End::Cliff(_)) && ending.end == waves.arena.support.ends[side]
            };
            *self.endings[side].iter().find(is_taken).unwrap_or(&Ending::OPEN)
        });
        let (mut leading, edf) = (None, waves.candidate.fitted.edf());
        for &scaling in scalings {
            leading = self.mix(&self.arena(scaling, endings), leading.unwrap_or(MOST_BELLS), edf).or(leading);
        }
        // What waves took for a cliff may be the flank of a narrow bell.
        let may_be_open = self.endings.iter().all(|side| side.iter().any(|ending| ending.end == End::Open));
        if endings.iter().any(|ending| ending.end != End::Open) && (may_be_open || leading > Some(1)) {
            leading = self.mix(&self.arena(scalings[0], [Ending::OPEN; 2]), MOST_BELLS, edf).or(leading);
        }
        // Against a mixture that fits, waves can at most save part of what its bells cost.
        leading
            .filter(|_| !self.misfits)
            .map_or(f64::INFINITY, |bells| 0.35 * bells as f64 * self.bins.size().ln())
    }

    /// Mixtures of more and more bells, up to `most`, while they can still beat waves of `edf` effective
    /// parameters. Returns the number of bells in the best, if that leads.
    fn mix(&mut self, arena: &Arena<'a>, most: usize, edf: f64) -> Option<usize> {
        let (mixer, before) = (Mixer::new(arena), self.bar);
        let (mut next, mut scores, mut best, mut leader) = (mixer.single(), Vec::new(), 0, None);
        while let Some(blend) = next {
            let (score, count) = (blend.score - arena.cost, scores.len() + 1);
            scores.push(score);
            best = if score > scores[best] { count - 1 } else { best };

            self.record(score, arena.support, Form::Bells(blend.fitted.clone()));
            let (pace, behind) =
                ((score - scores[count.saturating_sub(3)]).max(0.0), self.bar - BEHIND - score);
            let is_hopeless =
                count > 1 && behind > 0.0 && (behind > 3.0 * (pace + 1.0) || 2.0 * count as f64 > edf);
            let is_stale = count > best + 2 || score < scores[best] - 2.0;
            next = if is_hopeless || is_stale || count == most { None } else { mixer.grow(&blend) };
            if best + 1 == count {
                leader = Some(blend);
            }
        }
        let leader = leader.filter(|_| self.bar > before)?;
        (self.choice.mixtures, self.misfits) = (scores, best + 1 == MOST_BELLS || mixer.misfits(&leader));
        Some(best + 1)
    }

    /// Adds features to the `smooth` fit, and terms and warps to the one that was `grown` from it.
    fn refine(&mut self, smooth: &Candidate, grown: Placed<'a>) {
        let plain = grown.grown(MOST_TERMS, self.bar);
        self.keep(&plain);
        if plain.is_saturated() {
            return;
        }
        let mut explorer = plain.arena.explorer(self.bar);
        // An error would have blurred any sharp feature.
        if !matches!(self.bins.blur, Blur::Error(_)) {
            let is_busy = plain.candidate.fitted.edf() > 16.0;
            let stepped = is_busy.then(|| explorer.add_clear_jumps(smooth, &plain.candidate)).flatten();
            let featured = explorer.pursue(stepped.as_ref().unwrap_or(smooth), FEATURE_ROUNDS).or(stepped);
            let terms = |candidate: &Candidate| candidate.fitted.shape.placed().count();
            if let Some(featured) = featured.filter(|featured| terms(featured) > terms(smooth)) {
                let featured = plain.with(featured).grown(MOST_TERMS, self.bar).candidate;
                explorer.keep(&featured);
                if let Some(bare) = explorer.drop_waves(&featured) {
                    explorer.keep(&bare);
                }
            }
        }
        explorer.warp(&plain.candidate);
        explorer.kept.into_iter().for_each(|candidate| self.keep(&plain.with(candidate)));
    }

    fn average(self, share: f64) -> Option<(Piece, Choice)> {
        let Self { bins, mut found, waves, mut choice, .. } = self;
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let scores: Vec<f64> = found.iter().map(|found| found.0).collect();
        let (best, ends) = found.first().map(|(score, support, _)| (*score, support.ends))?;
        // A cliff shows in the picture at any weight, so one that the leader lacks gets no more than its evidence.
        let adds_cliff = |support: &Support| {
            support.ends.iter().zip(ends).any(|(end, led)| matches!(end, End::Cliff(_)) && *end != led)
        };
        let rank = |placed: &Placed<'_>| {
            placed.score() - if adds_cliff(&placed.arena.support) { BEHIND } else { 0.0 }
        };
        let waves = waves.into_iter().max_by(|a, b| rank(a).total_cmp(&rank(b)));
        choice.cut_short = waves.as_ref().is_some_and(|waves| waves.score() == best && waves.is_saturated());
        let leaders =
            found.into_iter().take(MOST_MEMBERS).take_while(|found| found.0 > best - OUT_OF_THE_AVERAGE);
        let member = |(score, support, form): (f64, Support, Form)| {
            let heat = if adds_cliff(&support) { 1.0 } else { heat(bins.size()) };
            Member::new((heat * (score - best)).exp(), support, form, bins)
        };
        let piece = Piece::new(share, bins.clone(), leaders.map(member).collect(), log_sum_exp(&scores));
        Some((Piece { guard: waves.and_then(|waves| waves.guard()), ..piece }, choice))
    }
}
