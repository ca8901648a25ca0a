//! The search over shapes: which are worth fitting, given what the last fit left unexplained.

mod cycles;
mod features;
mod ledger;
mod periodogram;
mod scan;
mod settle;
mod smooth;
mod warps;

use eb_core::search::Stop;
pub(crate) use periodogram::Periodogram;

use crate::shape::{Candidate, Data, Frame, Shape, Spectrum};

/// A candidate this many nats behind the best has no weight worth its cost.
pub(crate) const BEHIND: f64 = 5.0;
/// The rise in the log evidence, in nats, that a search no longer pursues.
const TOLERANCE: f64 = 0.05;
const MOST_STEPS: usize = 30;

/// Fits shapes to one version of the data, and keeps those that may matter.
pub(crate) struct Explorer<'a, D> {
    pub frame: Frame<'a, D>,
    /// The terms that every shape has.
    pub trend: Shape,
    /// The hyper-prior of the waves.
    pub spectrum: Spectrum,
    /// The least and the greatest number of terms in the waves.
    pub terms: (usize, usize),
    /// How many neighbouring sites could all be outliers; a peak must rest on more.
    pub suspect_sites: usize,
    /// Whether cycles are looked for.
    pub cycles: bool,
    /// The best score so far, here or under any other axis or noise.
    pub bar: f64,
    pub kept: Vec<Candidate>,
}

impl<D: Data> Explorer<'_, D> {
    /// An explorer of the same data that has kept nothing, to work beside this one.
    pub fn twin(&self) -> Self {
        let Frame { data, axis, sites, effort } = &self.frame;
        let frame = Frame { data: *data, axis: axis.clone(), sites: sites.clone(), effort: effort.branch() };
        Self { frame, trend: self.trend.clone(), kept: Vec::new(), ..*self }
    }

    /// Fits `shape` from where `parent` ended, and gives up if `needed` is plainly out of reach or
    /// the search can no longer afford it.
    pub fn fit(&self, shape: Shape, parent: Option<&Candidate>, needed: f64) -> Option<Candidate> {
        if !self.frame.affords(&shape) {
            return None;
        }
        let stop = Stop { tolerance: TOLERANCE, steps: MOST_STEPS, hopeless_below: needed };
        let candidate = self.frame.fit(shape, parent.map(|parent| &parent.values[..]), stop)?;
        tracing::debug!(score = candidate.score, edf = candidate.fitted.edf(), "{}", candidate.fitted.shape);
        Some(candidate)
    }

    /// A change to `parent`, if it scores higher.
    pub fn improve(&self, parent: &Candidate, shape: Shape) -> Option<Candidate> {
        self.fit(shape, Some(parent), parent.score).filter(|child| child.score > parent.score)
    }

    /// The least score that still has weight.
    pub fn floor(&self) -> f64 {
        self.bar - BEHIND
    }

    pub fn keep(&mut self, candidate: &Candidate) {
        self.bar = self.bar.max(candidate.score);
        let floor = self.floor();
        self.kept.retain(|kept| kept.score > floor);
        if candidate.score > floor {
            self.kept.push(candidate.clone());
        }
    }
}
