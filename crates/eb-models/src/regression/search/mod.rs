//! The default: alternates between the curve's shape and the noise, and keeps every candidate that matters.
//!
//! `shapes` tries the shapes under one noise, `rounds` revises the noise and the shape in turn, and `starts` says
//! where those rounds begin, since each of the two can hide the other.

mod rounds;
mod shapes;
mod starts;

use std::sync::Arc;

use eb_core::latent::{Hyper, Observations};
use eb_core::{Error, Result};

use self::shapes::try_shapes;
use super::noise::Tails;
use super::sample::Sample;
use super::version::Version;
use super::{Noise, Response};
use crate::explore::{BEHIND, Explorer};
use crate::points::Points;
use crate::shape::{Axis, Candidate, Frame, Shape, Spectrum, Trend};

const FIRST_TERMS: usize = 16;
pub(super) const MOST_TERMS: usize = 1024;

/// A candidate with the version of the data that it was fitted to.
#[derive(Clone)]
pub(super) struct Entry {
    pub version: Arc<Version>,
    pub candidate: Candidate,
}

impl Entry {
    /// The factor by which the profiled σ falls short, as it makes no allowance for the trend, whose prior is flat.
    pub fn allowance_for_trend(&self) -> f64 {
        let (rows, flat) =
            (self.version.points.scale().rows, self.candidate.fitted.shape.all::<Trend>().count() as f64);
        (rows / (rows - flat).max(1.0)).sqrt()
    }
}

pub(super) struct Search<'a> {
    sample: &'a Sample<'a>,
    entries: Vec<Entry>,
}

impl<'a> Search<'a> {
    fn may_be(&self, noise: Noise) -> bool {
        let settings = self.sample.settings;
        settings.response == Response::Gaussian && [Noise::Auto, noise].contains(&settings.noise)
    }

    /// The candidates that have weight, best first.
    pub fn entries(&self) -> Vec<Entry> {
        let floor = self.bar() - BEHIND;
        let mut entries: Vec<Entry> =
            self.entries.iter().filter(|entry| entry.candidate.score > floor).cloned().collect();
        entries.sort_by(|a, b| b.candidate.score.total_cmp(&a.candidate.score));
        entries
    }

    fn best(&self) -> Result<&Entry> {
        let best = self.entries.iter().max_by(|a, b| a.candidate.score.total_cmp(&b.candidate.score));
        best.ok_or_else(unfit)
    }

    fn bar(&self) -> f64 {
        self.best().map_or(f64::MIN, |best| best.candidate.score)
    }

    pub fn explorer<'v>(&self, version: &'v Version, axis: &Axis) -> Explorer<'v, Points> {
        let level = Shape::default().with(Trend::Level);
        let trend = match (axis.is_periodic(), axis.is_linear()) {
            (true, _) => level,
            (_, true) => level.with(Trend::DampedLine),
            _ => level.with(Trend::DampedLine).with(Trend::AxisLine),
        };
        let fixed = &self.sample.settings.fixed;
        let given =
            |value: Option<f64>, otherwise| value.map_or(otherwise, |value: f64| Hyper::fixed(value.ln()));
        let spectrum = Spectrum {
            log_variance: given(fixed.tau.map(|tau| (tau / version.scale).powi(2)), Hyper::normal(1.0, 3.0)),
            log_knee: given(fixed.knee, Hyper::normal(2.0_f64.ln(), 1.0).starting_at(5.0_f64.ln())),
            log_smoothness: given(
                fixed.alpha,
                Hyper::normal(15.0_f64.ln(), 1.3).starting_at(5.0_f64.ln()).within(-3.0, 6.0),
            ),
        };
        let sites = version.points.x.len();
        let suspect_sites = match version.noise.tails {
            Tails::Normal => 1 + usize::from(version.noise.level.is_some()),
            _ => 3,
        };
        let terms = fixed
            .terms
            .map_or((FIRST_TERMS, (sites / 2).clamp(FIRST_TERMS, MOST_TERMS)), |terms| (terms, terms));
        Explorer {
            frame: Frame { effort: self.sample.effort.clone(), ..Frame::new(&version.points, axis.clone()) },
            trend,
            spectrum,
            terms,
            suspect_sites,
            // The cells would show a cycle that is too fast for them at false frequencies.
            cycles: !self.sample.has_fast_cycle,
            bar: self.bar(),
            kept: Vec::new(),
        }
    }

    fn explore(&mut self, version: &Arc<Version>) {
        version.mark_explored();
        for axis in self.sample.axes.iter().rev() {
            let mut explorer = self.explorer(version, axis);
            let is_known = |entry: &mut Entry| {
                Arc::ptr_eq(&entry.version, version) && entry.candidate.fitted.axis == *axis
            };
            let known: Vec<Entry> = self.entries.extract_if(.., is_known).collect();
            try_shapes(&mut explorer);
            // A shape that was carried over from other noise stays unless it was found again.
            for Entry { candidate, .. } in known {
                let is_as_good = |kept: &Candidate| {
                    kept.fitted.shape.is_like(&candidate.fitted.shape) && kept.score > candidate.score - 1.0
                };
                if !explorer.kept.iter().any(is_as_good) {
                    explorer.keep(&candidate);
                }
            }
            self.entries.extend(
                explorer.kept.into_iter().map(|candidate| Entry { version: version.clone(), candidate }),
            );
        }
    }
}

fn unfit() -> Error {
    Error::data("no curve could be fitted: the weights or the values span too many orders of magnitude")
}
