//! Fits of several groups.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Fit;
use crate::data::Labels;
use crate::options::{Kind, ReportOptions};
use crate::{Report, Result};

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
    notes: Vec<String>,
}

impl Groups {
    pub(super) fn new(kind: Kind, labels: Labels, ungrouped: u64, notes: Vec<String>) -> Self {
        Self { fits: Vec::new(), failures: Vec::new(), kind, labels, ungrouped, notes }
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let named = |(name, fit): &(String, Fit)| -> Vec<_> {
            fit.warnings().iter().map(|warning| format!("group {name:?}: {warning}")).collect()
        };
        self.notes.iter().cloned().chain(self.fits.iter().flat_map(named)).collect()
    }

    /// The rows used and the rows dropped, over all groups that were fitted.
    pub(super) fn rows(&self) -> (u64, u64) {
        let basics = self.fits.iter().map(|(_, fit)| fit.basics());
        basics.fold((0, self.ungrouped), |(used, dropped), fit| (used + fit.used, dropped + fit.dropped))
    }

    pub(super) fn report(&self, options: &ReportOptions, at: Option<&[f64]>) -> Result<Report> {
        let report = |(index, (name, fit)): (usize, &(String, Fit))| {
            // Equal seeds would make the groups' draws move together.
            let seed = Some(options.seed.unwrap_or(0).wrapping_add((index as u64) << 32));
            Ok((name.clone(), fit.report(&ReportOptions { seed, ..options.clone() }, at)?))
        };
        let groups = self.fits.par_iter().enumerate().map(report).collect::<Result<_>>()?;
        let failed: Map<_, _> =
            self.failures.iter().map(|(name, reason)| (name.clone(), Value::from(reason.as_str()))).collect();
        let (used, dropped) = self.rows();
        let report = Report { groups: Some(groups), warnings: self.warnings(), ..Report::default() };
        Ok(report.fact("failed", failed).fact("n", used).fact("dropped", dropped))
    }
}
