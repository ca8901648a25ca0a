//! The evidence along one hyper-parameter, for a plot.

use serde::{Deserialize, Serialize};

use super::landscape::Landscape;
use super::{Method, Selection};
use crate::Likelihood;
use crate::numeric::{linspace, root_of_increasing};

/// The profile reaches as far as the evidence has fallen by this much.
const DEPTH: f64 = 25.0;
const POINTS: usize = 41;

/// The log evidence along one hyper-parameter, with the others at their chosen values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The hyper-parameter's name.
    pub name: String,
    /// Its chosen value.
    pub chosen: f64,
    /// Increasing values around that one.
    pub values: Vec<f64>,
    /// The log evidence at each.
    pub log_evidence: Vec<f64>,
}

impl Selection {
    /// The evidence along the first free hyper-parameter, if there is one.
    pub fn profile<L: Likelihood>(&self, likelihood: &L) -> Option<Profile> {
        let position = *self.family.free().first()?;
        let chosen = self.prior.values()[position];
        let landscape = Landscape::new(likelihood, &self.family, Method::Mmle);
        let mut points: Vec<(f64, f64)> = if landscape.free_terms {
            let scores = landscape.by_terms(&self.prior);
            let (centre, last) = (chosen as usize, scores.len().min(2 * chosen as usize + 8));
            let shown = (centre.div_ceil(3)..=last).filter(|n| n.abs_diff(centre) % last.div_ceil(200) == 0);
            shown.map(|terms| (terms as f64, scores[terms - 1])).collect()
        } else {
            let (hyper, range) = (landscape.hypers[0], landscape.ranges()[0]);
            let (top, state) = likelihood.evidence(&self.prior, None)?;
            let evidence = |x: f64| {
                let found =
                    likelihood.evidence(&self.prior.with_value(position, hyper.value(x)), Some(&state));
                found.map_or(f64::NEG_INFINITY, |(value, _)| value)
            };
            let centre = hyper.coordinate(chosen);
            let reach = |sign: f64, room: f64| {
                let excess = |log_step: f64| top - DEPTH - evidence(centre + sign * log_step.exp().min(room));
                root_of_increasing(excess, -1.0, 1.0, -12.0..=4.0, 0.2).exp().min(room)
            };
            let (below, above) = (reach(-1.0, centre - range.lower), reach(1.0, range.upper - centre));
            let point = |x: f64| (hyper.value(x.clamp(range.lower, range.upper)), evidence(x));
            linspace(centre - below, centre + above, POINTS).map(point).chain([(chosen, top)]).collect()
        };
        points.retain(|point| point.1.is_finite());
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (values, log_evidence) = points.into_iter().unzip();
        Some(Profile { name: self.family.hypers()[position].name.to_owned(), chosen, values, log_evidence })
    }
}
