//! The rows of a regression, checked and assigned to cells.

use std::sync::Arc;

use eb_core::{Error, Result};

use super::axes::axes;
use super::comb::{self, Inside};
use super::histogram::Group;
use super::layout::{self, EVEN_CELLS};
use super::pass::{Audit, Guide, Precision, ResidualSums, Residuals, SEAM, fold};
use super::{Regression, Response, Weighting};
use crate::rows::{Allowed, Cells, Collect, Collected, Reduction, Rows, Rule, Survey, Surveyed};
use crate::shape::{Axis, Effort};

const LEAST_ROWS: u64 = 3;
/// Up to this many rows are kept as they are, with a cell for each value of x.
const MOST_KEPT_ROWS: u64 = 2 * EVEN_CELLS as u64;
/// Squares of wider or narrower ranges would overflow.
const RANGE_LIMIT: f64 = 1e100;

/// A place at which a cell's rows are summed up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub cell: usize,
    pub d: f64,
}

pub(super) struct Sample<'a> {
    rows: &'a dyn Rows,
    kept: Option<Collected>,
    pub settings: &'a Regression,
    pub survey: Surveyed,
    pub cells: Arc<Cells>,
    pub precision: Precision,
    /// The first pass, which has one flat guide for all cells.
    pub guides: Vec<Guide>,
    pub sums: ResidualSums,
    /// The residuals about each cell's own line.
    pub within_cells: Option<Vec<Group>>,
    /// Whether the rows hold a cycle too fast for the cells.
    pub has_fast_cycle: bool,
    /// What all searches of these rows have spent.
    pub effort: Effort,
    /// The first pass's sites, and their x.
    pub sites: Vec<Site>,
    pub x: Vec<f64>,
    pub axes: Vec<Axis>,
}

/// Runs the first pass and refuses data that no curve can be fitted to.
pub(super) fn survey(settings: &Regression, rows: &dyn Rows) -> Result<Surveyed> {
    let weight = Some(match settings.weighting {
        Weighting::Relative => Rule::not_negative("the weight"),
        Weighting::StandardErrors => Rule::new(
            Allowed::Between(f64::MIN_POSITIVE, f64::MAX),
            "the standard error",
            "it must be positive",
        ),
    });
    let with = |y: Option<Rule>| Survey { x: None, y, weight: weight.clone() }.run(rows);
    let binary = |first, second| {
        Some(Rule::new(
            Allowed::Either(first, second),
            "y",
            "a binary response takes two values, such as 0 and 1",
        ))
    };
    let survey = match settings.response {
        Response::Gaussian => with(None),
        Response::Count => {
            with(Some(Rule::new(Allowed::Whole, "the count", "it must be a whole number, 0 or more")))
        }
        Response::Binary => with(binary(0.0, 1.0)).or_else(|not_zero_or_one| {
            let range = with(None)?.y;
            with(binary(range.min, range.max)).ok().filter(|_| range.min < range.max).ok_or(not_zero_or_one)
        }),
    }?;

    if survey.used < LEAST_ROWS {
        let left_out = match survey.dropped + survey.weightless {
            0 => String::new(),
            count => format!(" ({count} more have a missing value or no weight)"),
        };
        return Err(Error::data(format!(
            "a curve needs at least {LEAST_ROWS} rows, but there are {}{left_out}",
            survey.used
        )));
    }
    if survey.x.width() == 0.0 {
        return Err(Error::data(format!(
            "x is {} in every row; a curve needs at least two different values",
            survey.x.min
        )));
    }
    for (name, extent) in [("x", survey.x), ("y", survey.y), ("the weight or error", survey.weight)] {
        let size = extent.min.abs().max(extent.max.abs());
        if extent.min <= extent.max && (size > RANGE_LIMIT || (size > 0.0 && size < 1.0 / RANGE_LIMIT)) {
            return Err(Error::data(format!(
                "{name} reaches {size:e}, outside the sizes from 1e-100 to 1e100; rescale it"
            )));
        }
    }
    Ok(survey)
}

impl<'a> Sample<'a> {
    pub fn new(settings: &'a Regression, rows: &'a dyn Rows, survey: Surveyed) -> Result<Self> {
        let period = settings.period;
        let range =
            period.map_or((survey.x.min, survey.x.max), |period| (SEAM * period, (1.0 + SEAM) * period));
        let mut kept = (survey.used <= MOST_KEPT_ROWS).then(|| Collect.run(rows)).transpose()?;
        kept.iter_mut().flat_map(|kept| &mut kept.x).for_each(|x| *x = fold(*x, period));
        let kept = kept.map(Collected::sorted);
        let cells = kept.as_ref().map_or_else(
            || Cells::even(range.0, range.1, EVEN_CELLS),
            |kept| {
                let mut edges = kept.x.clone();
                edges.dedup();
                edges.push(range.1);
                Cells::between(edges)
            },
        );
        let typical = survey.weight.sum / survey.used as f64;
        let precision = match settings.weighting {
            _ if typical == 0.0 => Precision::Equal,
            Weighting::Relative => Precision::Weight { typical },
            Weighting::StandardErrors => Precision::Error { typical, extra: 0.0 },
        };
        let (guides, sums, within_cells, sites, x, axes) = Default::default();
        let mut sample = Self {
            rows,
            kept,
            settings,
            survey,
            cells: Arc::new(cells),
            precision,
            guides,
            sums,
            within_cells,
            has_fast_cycle: false,
            effort: Effort::default(),
            sites,
            x,
            axes,
        };

        sample.sum_up()?;
        if sample.kept.is_none() {
            if let Some(cells) = layout::spread(rows, &sample.cells, &sample.sums.cells, period)? {
                sample.cells = Arc::new(cells);
                sample.sum_up()?;
            } else if period.is_none() {
                match comb::look_inside(
                    rows,
                    sample.residuals(sample.guides.clone(), precision, None),
                    &sample.sums.cells,
                )? {
                    Inside::FastCycle => sample.has_fast_cycle = true,
                    Inside::Noise(residuals) => sample.within_cells = residuals,
                    Inside::Cycle(cells) => {
                        sample.cells = cells;
                        sample.sum_up()?;
                    }
                }
            }
            if let Some(cells) = layout::split_at_breaks(&sample.cells, &sample.sums.cells) {
                sample.cells = Arc::new(cells);
                sample.sum_up()?;
            }
        }
        sample.find_sites(range)?;
        Ok(sample)
    }

    pub fn count(&self) -> f64 {
        self.survey.used as f64
    }

    fn sum_up(&mut self) -> Result<()> {
        let y = self.survey.y;
        let (value, scale) = match self.settings.response {
            Response::Count => (0.0, 1.0),
            Response::Binary if y.min == y.max => (0.0, 1.0),
            Response::Binary => (y.min, y.width()),
            Response::Gaussian if y.min == y.max => {
                (y.min, if y.min == 0.0 { 1e-3 } else { 1e-3 * y.min.abs() })
            }
            // Unlike the mean, this origin costs the other rows no digits when one is wild.
            Response::Gaussian => (0.0_f64.clamp(y.min, y.max), y.width()),
        };
        let guide = |edges: &[f64]| {
            let per_width =
                Some(1.0 / (edges[1] - edges[0])).filter(|per_width| per_width.is_finite()).unwrap_or(0.0);
            Guide { origin: edges[0], per_width, value, slope: 0.0, per_scale: 1.0 / scale, variance: 0.0 }
        };
        self.guides = self.cells.edges().windows(2).map(guide).collect();
        self.sums = self.pass(self.guides.clone(), self.precision, None)?;
        Ok(())
    }

    fn find_sites(&mut self, range: (f64, f64)) -> Result<()> {
        let (mut median, mut below) = (range.0, 0.0);
        for (cell, sums) in self.sums.cells.iter().enumerate().filter(|(_, sums)| sums.count > 0.0) {
            let (left, right, _) = sums.line.nodes();
            for node in [left].into_iter().chain(right) {
                self.sites.push(Site { cell, d: node.d });
                self.x.push(self.position(cell, node.d));
            }
            if below < 0.5 * self.count() {
                median = self.position(cell, left.d);
            }
            below += sums.count;
        }
        if self.x.len() < 2 {
            return Err(Error::data(
                "x falls on the same point of the period in every row; a curve needs at least two",
            ));
        }
        self.axes = self
            .settings
            .period
            .map_or_else(|| axes(&self.x, median, range), |period| vec![Axis::periodic(range.0, period)]);
        Ok(())
    }

    /// The x at place `d` in a cell.
    pub fn position(&self, cell: usize, d: f64) -> f64 {
        let edges = &self.cells.edges()[cell..];
        (edges[0] + d * (edges[1] - edges[0])).clamp(edges[0], edges[1])
    }

    fn residuals(&self, guides: Vec<Guide>, precision: Precision, audit: Option<Audit>) -> Residuals {
        let counts = self.settings.response == Response::Count;
        let period = self.settings.period.filter(|_| self.kept.is_none());
        Residuals { cells: self.cells.clone(), guides, period, precision, counts, audit }
    }

    /// Sums the residuals about `guides`.
    pub fn pass(
        &self,
        guides: Vec<Guide>,
        precision: Precision,
        audit: Option<Audit>,
    ) -> Result<ResidualSums> {
        let pass = self.residuals(guides, precision, audit);
        let Some(kept) = &self.kept else { return pass.run(self.rows) };
        let mut sums = pass.run(kept)?;
        sums.outliers.iter_mut().for_each(|(_, row)| *row = kept.row[*row as usize]);
        Ok(sums)
    }
}
