//! Which candidates are fitted to one cluster, and in what order.

use std::rc::Rc;

use eb_core::latent::Hyper;
use eb_core::numeric::log_sum_exp;
use eb_core::search::Stop;

use super::Choice;
use super::mixer::Mixer;
use crate::density::bins::{Bins, Blur};
use crate::density::counts::Counts;
use crate::density::ends::{End, Ending, endings};
use crate::density::knob;
use crate::density::member::{Form, Member};
use crate::density::piece::Piece;
use crate::density::scale::Scale;
use crate::density::support::Support;
use crate::explore::{BEHIND, Explorer};
use crate::shape::{Candidate, Data, Frame, Parabola, Power, Shape, Spectrum, Trend, Waves, interpolate};

pub(super) const MOST_TERMS: usize = 512;
/// The least number of sites over the data, where bins are wide cells of rounding.
pub(super) const FINENESS: f64 = 40.0;
const MOST_BELLS: usize = 24;
/// Up to this many terms, waves cost less than bells do.
const CHEAP_TERMS: usize = 48;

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
    /// The best fit that has waves.
    waves: Option<Placed>,
}

/// The members that matter, the log evidence of their average, and what else there is to report.
pub(super) fn search(
    bins: Bins,
    share: f64,
    scales: &[(Scale, f64)],
    bounds: [f64; 2],
    periodic: bool,
) -> Option<(Piece, Choice)> {
    let open = Ending::OPEN;
    let endings = [0, 1].map(|side| if periodic { vec![open] } else { endings(&bins, side, bounds[side]) });
    let mut search = Search {
        bins: &bins,
        bounds,
        periodic,
        found: Vec::new(),
        bar: f64::MIN,
        choice: Choice::default(),
        waves: None,
    };

    let mut smooth: Vec<Placed> = Vec::new();
    for &scale in scales {
        let mut chosen = [endings[0][0], endings[1][0]];
        let Some(mut leader) = search.smooth(search.arena(scale, chosen), None) else { continue };
        smooth.push(leader.clone());
        for (side, &ending) in
            (0..2).flat_map(|side| endings[side][1..].iter().map(move |ending| (side, ending)))
        {
            if leader.score() + ending.odds * knob("OW", 0.5) < search.bar - knob("VARY", 8.0) {
                continue;
            }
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
    let first = smooth.first()?;
    let grown = search.grow(first, CHEAP_TERMS);

    // Bells have no pole, and need no edge to fall smoothly.
    let plain = [0, 1].map(|side| {
        let is_best = |ending: &&Ending| {
            matches!(ending.end, End::Cliff(_)) && ending.end == first.arena.support.ends[side]
        };
        *endings[side].iter().find(is_best).unwrap_or(&open)
    });
    let mut most = MOST_BELLS;
    for &scale in scales {
        most = search.mix(&search.arena(scale, plain), most).unwrap_or(most);
    }
    if plain.iter().any(|ending| ending.end != End::Open)
        && (most < MOST_BELLS && most > 1
            || endings.iter().all(|side| side.iter().any(|ending| ending.end == End::Open)))
    {
        search.mix(&search.arena(scales[0], [open; 2]), MOST_BELLS);
    }

    let margin = search.margin();
    let best_smooth = first.score();
    for (rank, placed) in smooth.iter().enumerate() {
        let is_close =
            (rank as f64) < knob("REFINE", 2.0) && placed.score() > best_smooth - knob("CLOSE", 2.0);
        let grown = if rank == 0 {
            grown.clone()
        } else if is_close {
            search.grow(placed, CHEAP_TERMS)
        } else {
            placed.clone()
        };
        if is_close && grown.score() > search.bar - margin && bins.size() > knob("MINREF", 0.0) {
            search.refine(placed, &grown.candidate);
        } else {
            search.keep(&grown.arena, &grown.candidate);
        }
    }
    let (members, log_evidence) = search.members()?;
    let (guard, choice) = (search.guard(), search.choice);
    Some((Piece { guard, ..Piece::new(share, bins, members, log_evidence) }, choice))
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

    fn keep(&mut self, arena: &Rc<Arena>, candidate: &Candidate) {
        let leads = self.waves.as_ref().is_none_or(|best| candidate.score - arena.cost > best.score());
        if leads && candidate.fitted.shape.first::<Waves>().is_some() {
            self.waves = Some(Placed { arena: arena.clone(), candidate: candidate.clone() });
        }
        self.record(candidate.score - arena.cost, arena.support, Form::Shape(candidate.fitted.clone()));
    }

    /// Mixtures of more and more bells, up to `most`, while the score rises fast enough to matter. Returns the
    /// number of bells in the best, if that leads.
    fn mix(&mut self, arena: &Arena, most: usize) -> Option<usize> {
        let (mixer, before) = (Mixer::new(&arena.data, self.periodic, self.bins.blur), self.bar);
        let (mut next, mut scores, mut best) = (mixer.single(), Vec::new(), 0);
        while let Some(blend) = next {
            let (score, count) = (blend.score - arena.cost, scores.len() + 1);
            scores.push(score);
            best = if score > scores[best] { count - 1 } else { best };
            self.record(score, arena.support, Form::Bells(blend.fitted.clone()));
            let pace = (score - scores[count.saturating_sub(3)]).max(0.0);
            let is_hopeless = count > 1 && score + knob("HOPE", 3.0) * (pace + 1.0) < self.bar - BEHIND;
            let is_stale =
                (count - best) as f64 > knob("STALE", 2.0) || score < scores[best] - knob("NDROP", 2.0);
            next = if is_hopeless || is_stale || count == most { None } else { mixer.grow(&blend) };
        }
        (self.bar > before).then(|| {
            self.choice.mixtures = scores;
            best + 1
        })
    }

    /// How far behind plain waves may lie and still be worth refining. Against a mixture, they can at most save
    /// what its bells cost.
    fn margin(&self) -> f64 {
        let bells = self.found.iter().find(|found| found.0 == self.bar).map_or(0, |found| match &found.2 {
            Form::Bells(fitted) => fitted.bells.count(),
            _ => 0,
        });
        if bells == 0 {
            f64::INFINITY
        } else {
            knob("MARG0", 0.0) + knob("MARG", 0.5) * bells as f64 * self.bins.size().ln()
        }
    }

    /// Adds terms to the waves, however far behind they are.
    fn grow(&mut self, Placed { arena, candidate }: &Placed, most: usize) -> Placed {
        let candidate = Explorer { bar: f64::MIN, ..self.explorer(arena) }.grow(candidate.clone(), most);
        self.bar = self.bar.max(candidate.score - arena.cost);
        Placed { arena: arena.clone(), candidate }
    }

    fn explorer<'e>(&self, arena: &'e Arena) -> Explorer<'e, Counts> {
        let Arena { support, cost, data } = arena;
        let (mut trend, (mean, sd), t) =
            (Shape::default().with(Trend::Level), data.moments(), data.positions());
        if !self.periodic {
            trend = trend.with(Parabola { mean, sd });
        }
        for (side, nearest) in [t[0], t[t.len() - 1]].into_iter().enumerate() {
            if let End::Power(x) = support.ends[side] {
                let (edge, size) = (support.scale.t(x), self.bins.size());
                // A pole is blunted by the doubt about its place, and within a cell of rounding nothing shows it.
                let unplaced = if self.bounds.contains(&x) {
                    0.0
                } else {
                    (edge - edge.clamp(0.0, 1.0)).abs().min(1.0 / size)
                };
                let inner = support.scale.t(self.bins.edges[[1, self.bins.counts.len() - 1][side]]);
                let cell = if self.bins.blur == Blur::Rounding { (inner - side as f64).abs() } else { 0.0 };
                trend = trend.with(Power {
                    edge,
                    softening: 0.05 * (nearest - edge).abs() + 0.3 * (unplaced + cell) + 1e-300,
                });
            }
        }
        let spectrum = Spectrum {
            log_variance: Hyper::normal(knob("TM", 1.5), knob("TS", 2.0)),
            log_knee: Hyper::normal(knob("KM", 1.2), knob("KS", 0.8)),
            log_smoothness: Hyper::normal(knob("AM", 1.1), knob("AS", 0.7)).within(-3.0, 6.0),
        };
        let least = knob("TERMS", 12.0) as usize;
        let telling =
            self.bins.counts.iter().filter(|&&count| count > 0.0 || self.bins.blur == Blur::None).count();
        let most = (telling / 2).clamp(least, MOST_TERMS);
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
                bare.score - arena.cost - knob("BAREC", 1.5),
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

    /// The best waves, made rougher than the evidence asks for.
    fn guard(&self) -> Option<Member> {
        let Placed { arena, candidate } = self.waves.as_ref()?;
        let shape = candidate.fitted.shape.clone().editing(|waves: &mut Waves| {
            let [variance, knee, alpha] = waves.spectrum();
            waves.restart([
                variance.max(knob("RT", 0.0).exp()),
                (knee * knob("RK", 0.7).exp()).max(knob("RL", 2.2).exp()),
                alpha,
            ]);
            waves.resize(
                (waves.terms() + (knob("RJ", 0.5) * waves.terms() as f64) as usize)
                    .max(knob("RJM", 24.0) as usize)
                    .min(MOST_TERMS),
            );
        });
        let rough = Frame::new(&arena.data, arena.support.axis()).fit(
            shape,
            Some(&candidate.values),
            Stop { steps: 0, ..Stop::within(1.0) },
        )?;
        Some(Member::new(1.0, arena.support, Form::Shape(rough.fitted), self.bins))
    }

    /// Adds terms, features and warps to a smooth fit.
    fn refine(&mut self, Placed { arena, candidate: smooth }: &Placed, grown: &Candidate) {
        let mut explorer = self.explorer(arena);
        let plain = if grown.fitted.shape.width() < CHEAP_TERMS {
            grown.clone()
        } else {
            explorer.grow(grown.clone(), MOST_TERMS)
        };
        explorer.bar = explorer.bar.max(plain.score);
        self.keep(arena, &plain);
        if knob("FEAT", 1.0) > 0.0 && !matches!(self.bins.blur, Blur::Error(_)) {
            let stepped =
                (plain.fitted.edf() > 16.0).then(|| explorer.add_clear_jumps(smooth, &plain)).flatten();
            let has_features = |found: &Candidate| {
                found.fitted.shape.placed().count() > smooth.fitted.shape.placed().count()
            };
            if let Some(featured) = explorer
                .pursue(stepped.as_ref().unwrap_or(smooth), usize::MAX)
                .or(stepped)
                .filter(has_features)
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

    fn members(&mut self) -> Option<(Vec<Member>, f64)> {
        self.found.retain(|(score, ..)| score.is_finite());
        self.found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = self.found.first()?.0;
        let log_evidence = log_sum_exp(&self.found.iter().map(|found| found.0).collect::<Vec<_>>());

        if let Form::Shape(fitted) = &self.found[0].2 {
            self.choice.cut_short = fitted
                .shape
                .first::<Waves>()
                .is_some_and(|waves| waves.terms() >= MOST_TERMS && fitted.edf() > 0.8 * MOST_TERMS as f64);
        }
        let mut members = Vec::new();
        for (score, support, form) in self
            .found
            .drain(..)
            .take_while(|found| found.0 > best - knob("BEHIND", 7.0))
            .take(knob("MEMB", 12.0) as usize)
        {
            let weight = ((knob("HEAT", 0.35) * (self.bins.size() / 100.0).powf(knob("HP", 0.15))).min(1.0)
                * (score - best))
                .exp();
            tracing::debug!(
                weight,
                bent = support.scale.is_bent(),
                "{:?} {}",
                support.ends,
                match &form {
                    Form::Shape(f) => f.shape.to_string(),
                    Form::Bells(n) => format!("{} bells", n.bells.count()),
                    _ => String::new(),
                }
            );
            members.push(Member::new(weight, support, form, self.bins));
        }
        Some((members, log_evidence))
    }
}
