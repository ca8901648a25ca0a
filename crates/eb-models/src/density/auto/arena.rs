//! The bins as seen on one support, and the shapes that are fitted there.

use std::rc::Rc;

use eb_core::latent::Hyper;
use eb_core::search::Stop;

use crate::density::bins::{Bins, Blur};
use crate::density::counts::Counts;
use crate::density::ends::End;
use crate::density::member::{Form, Member};
use crate::density::support::Support;
use crate::explore::Explorer;
use crate::shape::{Candidate, Data, Frame, Parabola, Power, Shape, Spectrum, Trend, Waves};

const FIRST_TERMS: usize = 12;
const MANY_TERMS: usize = 64;
pub(super) const MOST_TERMS: usize = 512;
/// The least number of sites over the data, where bins are wide cells of rounding.
pub(super) const FINENESS: f64 = 40.0;
/// A guard's knee is this many times the fitted one, and at least what follows three waves over the data.
const ROUGHER: f64 = 2.0;
const LEAST_ROUGH_KNEE: f64 = 9.0;
/// A guard's smoothness is this share of the fitted one.
const LESS_SMOOTH: f64 = 0.8;

pub(super) struct Arena<'a> {
    pub bins: &'a Bins,
    pub support: Support,
    /// Minus the log prior probability of the support.
    pub cost: f64,
    pub data: Counts,
}

impl<'a> Arena<'a> {
    pub fn new(bins: &'a Bins, support: Support, cost: f64) -> Self {
        tracing::debug!(bent = support.scale.is_bent(), cost, "{:?}", support.ends);
        Self { bins, support, cost, data: Counts::new(bins, &support, FINENESS) }
    }

    /// The level, a parabola, and the log distance to each edge that the density leaves as a power.
    fn trend(&self) -> Shape {
        let (Self { bins, support, data, .. }, t) = (self, self.data.positions());
        let (mut trend, (mean, sd)) = (Shape::default().with(Trend::Level), data.moments());
        if !support.periodic {
            trend = trend.with(Parabola { mean, sd });
        }
        for (side, nearest) in [t[0], t[t.len() - 1]].into_iter().enumerate() {
            let End::Power(x) = support.ends[side] else { continue };
            let [edge, inner] = [x, bins.edges[[1, bins.counts.len() - 1][side]]].map(|x| support.scale.t(x));
            // A pole is blunted by the doubt about its place, and nothing shows it within a bin or a cell of rounding.
            let outside = (edge - edge.clamp(0.0, 1.0)).abs();
            let unplaced = if support.bounds.contains(&x) { 0.0 } else { outside.min(1.0 / bins.size()) };
            let cell = if bins.blur == Blur::Rounding { (inner - side as f64).abs() } else { 0.0 };
            let softening = 0.3 * ((nearest - edge).abs() + unplaced + cell) + 1e-300;
            trend = trend.with(Power { edge, softening });
        }
        trend
    }

    fn most_terms(&self) -> usize {
        let telling =
            self.bins.counts.iter().filter(|&&count| count > 0.0 || self.bins.blur == Blur::None).count();
        (telling / 2).clamp(FIRST_TERMS, MOST_TERMS)
    }

    /// `bar` is the best score so far on any support.
    pub fn explorer(&self, bar: f64) -> Explorer<'_, Counts> {
        // A log density departs from a parabola by about 2, in one or two smooth swings.
        let spectrum = Spectrum {
            log_variance: Hyper::normal(1.5, 2.0),
            log_knee: Hyper::normal(1.2, 0.8),
            log_smoothness: Hyper::normal(1.1, 0.7).within(-3.0, 6.0),
        };

        Explorer {
            frame: Frame::new(&self.data, self.support.axis()),
            trend: self.trend(),
            spectrum,
            terms: (FIRST_TERMS, self.most_terms()),
            suspect_sites: 1,
            cycles: true,
            bar: bar + self.cost,
            kept: Vec::new(),
        }
    }
}

/// A shape that was fitted in an arena.
#[derive(Clone)]
pub(super) struct Placed<'a> {
    pub arena: Rc<Arena<'a>>,
    pub candidate: Candidate,
}

impl Placed<'_> {
    /// The score, with the cost of the support.
    pub fn score(&self) -> f64 {
        self.candidate.score - self.arena.cost
    }

    pub fn waves(&self) -> Option<&Waves> {
        self.candidate.fitted.shape.first()
    }

    /// Whether the data use up many waves, and would use more than the bins or the limit allow.
    pub fn is_saturated(&self) -> bool {
        let terms = self.waves().map_or(0, Waves::terms);
        terms >= MANY_TERMS
            && terms + 1 >= self.arena.most_terms()
            && self.candidate.fitted.edf() > 0.8 * terms as f64
    }

    /// Another fit in the same arena.
    pub fn with(&self, candidate: Candidate) -> Self {
        Self { arena: self.arena.clone(), candidate }
    }

    /// With as many terms as the waves need, up to `most`, unless they cannot come near `bar`.
    pub fn grown(&self, most: usize, bar: f64) -> Self {
        // The residuals of blurred data show false fine detail, so there the waves must be busy already.
        let is_busy =
            self.waves().is_some_and(|waves| self.candidate.fitted.edf() > 0.7 * waves.terms() as f64);
        if !is_busy && self.arena.bins.blur != Blur::None {
            return self.clone();
        }
        self.with(self.arena.explorer(bar).grow(self.candidate.clone(), most))
    }

    /// The fit with waves rougher than the evidence asks for.
    pub fn guard(&self) -> Option<Member> {
        let Arena { bins, support, data, .. } = &*self.arena;
        let shape = self.candidate.fitted.shape.clone().editing(|waves: &mut Waves| {
            let [variance, knee, alpha] = waves.spectrum();
            waves.restart([variance.max(1.0), (ROUGHER * knee).max(LEAST_ROUGH_KNEE), LESS_SMOOTH * alpha]);
            waves.resize((waves.terms() * 3 / 2).clamp(2 * FIRST_TERMS, MOST_TERMS));
        });
        let as_given = Stop { steps: 0, ..Stop::within(1.0) };
        let rough = Frame::new(data, support.axis()).fit(shape, Some(&self.candidate.values), as_given)?;
        Some(Member::new(1.0, *support, Form::Shape(rough.fitted), bins))
    }
}
