//! Which candidates are fitted to one cluster, and in what order.

use std::rc::Rc;

use eb_core::latent::Hyper;
use eb_core::numeric::log_sum_exp;

use super::Choice;
use crate::density::bins::{Bins, Blur};
use crate::density::counts::Counts;
use crate::density::ends::{End, Ending, endings};
use crate::density::knob;
use crate::density::member::{Form, Member};
use crate::density::normals::Mixer;
use crate::density::scale::Scale;
use crate::density::support::Support;
use crate::explore::{BEHIND, Explorer};
use crate::shape::{Candidate, Data, Frame, Parabola, Power, Shape, Spectrum, Trend, Waves, interpolate};

pub(super) const MOST_TERMS: usize = 512;
/// The least number of sites over the data, where bins are wide cells of rounding.
pub(super) const FINENESS: f64 = 40.0;
const MOST_COMPONENTS: usize = 24;

/// The bins as seen on one support.
struct Arena {
    support: Support,
    /// Minus the log prior probability of the support.
    cost: f64,
    data: Counts,
}

/// A fitted shape, whose score leaves out the cost of its arena.
#[derive(Clone)]
struct Placed {
    arena: Rc<Arena>,
    candidate: Candidate,
}

impl Placed {
    fn score(&self) -> f64 {
        self.candidate.score - self.arena.cost
    }
}

struct Search<'a> {
    bins: &'a Bins,
    bounds: [f64; 2],
    periodic: bool,
    /// The candidates so far, with their scores.
    found: Vec<(f64, Support, Form)>,
    /// The best score.
    bar: f64,
    choice: Choice,
}

/// The members that matter, the log evidence of their average, and what else there is to report.
pub(super) fn search(
    bins: &Bins,
    scales: &[(Scale, f64)],
    bounds: [f64; 2],
    periodic: bool,
) -> Option<(Vec<Member>, f64, Choice)> {
    let open = Ending { end: End::Open, cost: 0.0 };
    let endings = [0, 1].map(|side| if periodic { vec![open] } else { endings(bins, side, bounds[side]) });
    let mut search =
        Search { bins, bounds, periodic, found: Vec::new(), bar: f64::MIN, choice: Choice::default() };

    if knob("MIX", 1.0) > 0.0 {
        let plain = endings
            .each_ref()
            .map(|side| *side.iter().find(|ending| !matches!(ending.end, End::Power(_))).unwrap_or(&open));
        for &scale in scales {
            search.mix(&search.arena(scale, plain));
            if plain.iter().any(|ending| ending.end != End::Open) {
                search.mix(&search.arena(scale, [open; 2]));
            }
        }
    }

    let mut smooth: Vec<Placed> = Vec::new();
    for &scale in scales {
        let mut chosen = [endings[0][0], endings[1][0]];
        let Some(mut leader) = search.smooth(search.arena(scale, chosen), None) else { continue };
        smooth.push(leader.clone());
        for (side, &ending) in
            (0..2).flat_map(|side| endings[side][1..].iter().map(move |ending| (side, ending)))
        {
            let mut changed = chosen;
            changed[side] = ending;
            let Some(rival) = search.smooth(search.arena(scale, changed), Some(&leader)) else { continue };
            if rival.score() > leader.score() {
                (leader, chosen) = (rival.clone(), changed);
            }
            smooth.push(rival);
        }
    }
    smooth.sort_by(|a, b| b.score().total_cmp(&a.score()));
    for (rank, placed) in smooth.iter().enumerate() {
        if (rank as f64) < knob("REFINE", 2.0) {
            search.refine(placed);
        } else {
            search.keep(&placed.arena, &placed.candidate);
        }
    }
    search.finish()
}

impl Search<'_> {
    fn arena(&self, (scale, cost): (Scale, f64), endings: [Ending; 2]) -> Rc<Arena> {
        let support = Support {
            scale,
            ends: endings.map(|ending| ending.end),
            bounds: self.bounds,
            periodic: self.periodic,
        };
        let data = Counts::new(self.bins, &support, FINENESS);
        tracing::debug!(bent = scale.is_bent(), sites = data.positions().len(), "{endings:?}");
        Rc::new(Arena { support, cost: cost + endings[0].cost + endings[1].cost, data })
    }

    fn record(&mut self, score: f64, support: Support, form: Form) {
        self.bar = self.bar.max(score);
        self.found.push((score, support, form));
    }

    fn keep(&mut self, arena: &Arena, candidate: &Candidate) {
        self.record(candidate.score - arena.cost, arena.support, Form::Shape(candidate.fitted.clone()));
    }

    /// Mixtures of more and more normals, until the score has stopped rising.
    fn mix(&mut self, arena: &Arena) {
        let (mixer, before) = (Mixer::new(&arena.data, self.periodic, self.bins.blur), self.bar);
        let (mut next, mut scores) = (mixer.single(), Vec::new());
        while let Some(blend) = next {
            scores.push(blend.score - arena.cost);
            self.record(blend.score - arena.cost, arena.support, Form::Normals(blend.normals.clone()));
            let best = scores.iter().copied().fold(f64::MIN, f64::max);
            let stale = scores.iter().rev().take_while(|&&score| score < best).count();
            let is_done = stale as f64 >= knob("STALE", 2.0)
                || scores.len() == MOST_COMPONENTS
                || scores[scores.len() - 1] < best - knob("NDROP", 2.0);
            next = if is_done { None } else { mixer.grow(&blend) };
        }
        if self.bar > before {
            self.choice.mixtures = scores;
        }
    }

    fn explorer<'e>(&self, arena: &'e Arena) -> Explorer<'e, Counts> {
        let Arena { support, cost, data } = arena;
        let (mut trend, (mean, sd), t) =
            (Shape::default().with(Trend::Level), data.moments(), data.positions());
        if !self.periodic {
            trend = trend.with(Parabola { mean, sd });
        }
        for (end, nearest) in support.ends.iter().zip([t[0], t[t.len() - 1]]) {
            if let End::Power(x) = *end {
                let edge = support.scale.t(x);
                trend = trend.with(Power { edge, softening: 0.05 * (nearest - edge).abs() + 1e-300 });
            }
        }
        let spectrum = Spectrum {
            log_variance: Hyper::normal(knob("TM", 1.5), knob("TS", 2.0)),
            log_knee: Hyper::normal(knob("KM", 1.2), knob("KS", 0.8)),
            log_smoothness: Hyper::normal(knob("AM", 1.1), knob("AS", 0.7)).within(-3.0, 6.0),
        };
        let least = knob("TERMS", 12.0) as usize;
        let most = (self.bins.counts.len() / if self.bins.blur == Blur::None { 2 } else { 1 })
            .clamp(least, MOST_TERMS);
        let frame = Frame::new(data, support.axis());
        Explorer {
            suspect_sites: 1,
            frame,
            trend,
            spectrum,
            terms: (least, most),
            bar: (self.bar + cost).max(f64::MIN),
            kept: Vec::new(),
        }
    }

    /// Fits the trend alone, which is kept, and then with the fewest waves, which is returned.
    fn smooth(&mut self, arena: Rc<Arena>, parent: Option<&Placed>) -> Option<Placed> {
        let explorer = self.explorer(&arena);
        let bare = explorer.fit(explorer.trend.clone(), None, f64::MIN)?;
        if knob("BARE", 1.0) > 0.0 {
            self.record(
                bare.score - arena.cost - knob("BAREC", 0.0),
                arena.support,
                Form::Shape(bare.fitted.clone()),
            );
        }
        let mut shape = explorer.with_waves(explorer.trend.clone());
        let mut start = bare;
        if let Some(Placed { arena: other, candidate }) = parent {
            let spectrum = candidate.fitted.shape.first::<Waves>()?.spectrum();
            shape = shape.editing(|waves: &mut Waves| waves.restart(spectrum));
            start.values = interpolate(other.data.positions(), &candidate.values, arena.data.positions());
        }
        let needed = parent.map_or(f64::MIN, |parent| parent.score() + arena.cost - BEHIND);
        let candidate = explorer.fit(shape, Some(&start), needed)?;
        self.bar = self.bar.max(candidate.score - arena.cost);
        Some(Placed { arena: arena.clone(), candidate })
    }

    /// Adds terms, features and warps to a smooth fit.
    fn refine(&mut self, Placed { arena, candidate: smooth }: &Placed) {
        let mut explorer = self.explorer(arena);
        let plain = explorer.grow(smooth.clone(), MOST_TERMS);
        explorer.bar = explorer.bar.max(plain.score);
        self.keep(arena, &plain);
        if knob("FEAT", 1.0) > 0.0 && !matches!(self.bins.blur, Blur::Error(_)) {
            let stepped =
                (plain.fitted.edf() > 16.0).then(|| explorer.add_clear_jumps(smooth, &plain)).flatten();
            if let Some(featured) =
                explorer.pursue(stepped.as_ref().unwrap_or(smooth), usize::MAX).or(stepped)
            {
                let featured = explorer.grow(featured, MOST_TERMS);
                explorer.keep(&featured);
                if let Some(bare) = explorer.drop_waves(&featured) {
                    explorer.keep(&bare);
                }
            }
        }
        if knob("WARP", 1.0) > 0.0 {
            explorer.warp(&plain);
        }
        explorer.kept.iter().for_each(|candidate| self.keep(arena, candidate));
    }

    fn finish(mut self) -> Option<(Vec<Member>, f64, Choice)> {
        self.found.retain(|(score, ..)| score.is_finite());
        self.found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = self.found.first()?.0;
        let log_evidence = log_sum_exp(&self.found.iter().map(|found| found.0).collect::<Vec<_>>());
        let has_waves =
            |form: &Form| matches!(form, Form::Shape(fitted) if fitted.shape.first::<Waves>().is_some());
        let guard = self.found.iter().position(|(.., form)| has_waves(form));
        if let Form::Shape(fitted) = &self.found[0].2 {
            self.choice.cut_short = fitted
                .shape
                .first::<Waves>()
                .is_some_and(|waves| waves.terms() >= MOST_TERMS && fitted.edf() > 0.8 * MOST_TERMS as f64);
        }
        let weight = |score: f64| {
            if score > best - knob("BEHIND", 5.0) { (knob("HEAT", 1.0) * (score - best)).exp() } else { 0.0 }
        };
        let total: f64 = self.found.iter().map(|found| weight(found.0)).sum();
        let mut members = Vec::new();
        for (k, (score, support, form)) in self.found.into_iter().enumerate() {
            let doubt = weight(score) + if guard == Some(k) { knob("GUARD", 1.0) * total } else { 0.0 };
            if doubt > 0.0 {
                tracing::debug!(
                    weight = weight(score) / total,
                    bent = support.scale.is_bent(),
                    "{:?} {}",
                    support.ends,
                    match &form {
                        Form::Shape(f) => f.shape.to_string(),
                        Form::Normals(n) => format!("{} normals", n.count()),
                        _ => String::new(),
                    }
                );
                members.push(Member { doubt, ..Member::new(weight(score), support, form, self.bins) });
            }
        }
        Some((members, log_evidence, self.choice))
    }
}
