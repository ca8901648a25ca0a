//! Fits of several groups.

use serde::{Deserialize, Serialize};

use super::Fit;
use crate::data::Labels;
use crate::options::Kind;

/// A fit for each group that has one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Groups {
    /// By name, in order of appearance.
    pub fits: Vec<(String, Fit)>,
    /// The groups that could not be fitted, each with the reason.
    pub failures: Vec<(String, String)>,
    pub(crate) kind: Kind,
    pub(crate) labels: Labels,
    /// Rows whose group is missing.
    pub(super) ungrouped: u64,
    pub(super) notes: Vec<String>,
}

impl Groups {
    pub(super) fn warnings(&self) -> Vec<String> {
        self.notes.iter().cloned().chain(Self::warnings_of(&self.fits)).collect()
    }

    pub(super) fn warnings_of(fits: &[(String, Fit)]) -> impl Iterator<Item = String> {
        fits.iter().flat_map(|(name, fit)| {
            fit.warnings().into_iter().map(move |warning| format!("group {name:?}: {warning}"))
        })
    }
}
