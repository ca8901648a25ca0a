//! The report and the summary of a fit, or of groups as their fits arrive.

use rayon::prelude::*;
use serde_json::{Map, Value};

use super::summary::{self, GroupSummary};
use super::{DEFAULT_GRID, Fit, Fitted, Groups};
use crate::options::{Kind, MOST_POINTS, ReportOptions};
use crate::{Error, Report, Result};

/// Which views of a fit are wanted.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// What to report.
    pub options: &'a ReportOptions,
    /// The points at which to report the curve, in place of a grid.
    pub at: Option<&'a [f64]>,
    /// The facts and the columns.
    pub table: bool,
    /// The readable summary. It lists the points that were asked for, unless the table holds them.
    pub summary: bool,
}

impl Request<'_> {
    /// Refuses what does not apply to this kind of fit, or is too much for this many of them.
    pub(super) fn check(&self, kind: Kind, fits: usize) -> Result<()> {
        let Self { options, at, .. } = *self;
        options.check(kind, at.is_some())?;
        let points =
            at.map(<[f64]>::len).or(options.grid).unwrap_or(if self.table { DEFAULT_GRID } else { 0 });
        // A draw is one column, where a point has about ten.
        let total = points.saturating_mul(fits).saturating_mul(1 + options.draws.unwrap_or(0) / 10);
        if total > MOST_POINTS {
            let reason =
                format!("the curves of all groups and draws may hold {MOST_POINTS} points, not {total}");
            return Err(Error::setting(if at.is_some() { "at" } else { "grid" }, reason));
        }
        Ok(())
    }

    /// The options and the points of the summary.
    fn listed(&self) -> (ReportOptions, Option<&[f64]>) {
        if self.table { (self.options.without_grid(), None) } else { (self.options.clone(), self.at) }
    }
}

impl Fitted {
    /// The views that were asked for, with the warnings.
    pub fn views(&self, request: Request) -> Result<Report> {
        match self {
            Self::One(fit) => {
                request.check(fit.kind(), 1)?;
                let table = request.table.then(|| fit.report(request.options, request.at)).transpose()?;
                let (options, at) = request.listed();
                let text = request.summary.then(|| summary::of_fit(fit, &options, at)).transpose()?;
                Ok(Report {
                    warnings: fit.warnings(),
                    text: text.unwrap_or_default(),
                    ..table.unwrap_or_default()
                })
            }
            Self::Groups(groups) => {
                request.check(groups.kind, groups.fits.len())?;
                let mut views = GroupViews::new(request);
                views.add(&groups.fits)?;
                Ok(views.finish(groups))
            }
        }
    }

    /// The facts, and the curve at the points `at` or on a grid.
    pub fn report(&self, options: &ReportOptions, at: Option<&[f64]>) -> Result<Report> {
        self.views(Request { options, at, table: true, summary: false })
    }

    /// The readable summary. It lists the points that were asked for, or a few.
    pub fn summary(&self, options: &ReportOptions, at: Option<&[f64]>) -> Result<String> {
        Ok(self.views(Request { options, at, table: false, summary: true })?.text)
    }
}

/// All that the views need of the groups so far, so that their fits can be dropped.
pub(super) struct GroupViews<'a> {
    request: Request<'a>,
    reports: Vec<(String, Report)>,
    summary: GroupSummary,
    warnings: Vec<String>,
    used: u64,
    dropped: u64,
}

impl<'a> GroupViews<'a> {
    pub fn new(request: Request<'a>) -> Self {
        let (reports, summary, warnings) = Default::default();
        Self { request, reports, summary, warnings, used: 0, dropped: 0 }
    }

    pub fn add(&mut self, fits: &[(String, Fit)]) -> Result<()> {
        let Request { options, at, table, summary } = self.request;
        let earlier = self.reports.len();
        let report = |(index, (name, fit)): (usize, &(String, Fit))| {
            // Equal seeds would make the groups' draws move together.
            let seed = Some(options.seed.unwrap_or(0).wrapping_add(((earlier + index) as u64) << 32));
            Ok((name.clone(), fit.report(&ReportOptions { seed, ..options.clone() }, at)?))
        };
        if table {
            self.reports.extend(fits.par_iter().enumerate().map(report).collect::<Result<Vec<_>>>()?);
        }
        if summary {
            let (options, at) = self.request.listed();
            self.summary.add(fits, &options, at)?;
        }
        self.warnings.extend(Groups::warnings_of(fits));
        for basics in fits.iter().map(|(_, fit)| fit.basics()) {
            (self.used, self.dropped) = (self.used + basics.used, self.dropped + basics.dropped);
        }
        Ok(())
    }

    /// `groups` gives all but the fits.
    pub fn finish(self, groups: &Groups) -> Report {
        let (used, dropped) = (self.used, self.dropped + groups.ungrouped);
        let mut report =
            Report { warnings: [groups.notes.clone(), self.warnings].concat(), ..Report::default() };
        if self.request.summary {
            report.text = self.summary.finish(groups, used, dropped);
        }
        if !self.request.table {
            return report;
        }
        let failed: Map<_, _> = groups
            .failures
            .iter()
            .map(|(name, reason)| (name.clone(), Value::from(reason.as_str())))
            .collect();
        Report { groups: Some(self.reports), ..report }
            .fact("failed", failed)
            .fact("n", used)
            .fact("dropped", dropped)
    }
}
