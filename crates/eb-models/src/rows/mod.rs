//! Passes over the rows, each of which reduces them to a small summary that merges.
//!
//! A model never holds the data. It asks [`Rows`] to run a few [`Pass`]es, and all further work is independent
//! of the number of rows. Slices in memory are [`Columns`]; a file or a cluster implements [`Rows`] by calling
//! [`Pass::summarize`] on each of its pieces, wherever they lie, and [`Summary::merge`] on the results.

mod cells;
mod collect;
mod pass;
mod survey;

pub(crate) use cells::Cells;
pub(crate) use collect::{Collect, Collected};
use eb_core::{Error, Result};
pub(crate) use pass::Reduction;
pub use pass::{Pass, Summary};
pub(crate) use survey::{Allowed, Rule, Survey, Surveyed};

/// Data that can be reduced, any number of times, to a summary.
pub trait Rows: Sync {
    /// The merged summary of all rows under `pass`.
    fn reduce(&self, pass: &Pass) -> Result<Summary>;
}

/// Rows in memory. A row that is NaN or infinite in any column is left out and counted.
#[derive(Clone, Copy, Debug)]
pub struct Columns<'a> {
    /// The predictor of a regression, or the sample of a density.
    pub x: &'a [f64],
    /// The response of a regression.
    pub y: Option<&'a [f64]>,
    /// Weights, counts or standard errors, as the model's settings say.
    pub weight: Option<&'a [f64]>,
}

impl<'a> Columns<'a> {
    fn check_lengths(&self) -> Result<()> {
        for (name, column) in [("y", self.y), ("the column of weights or errors", self.weight)] {
            if let Some(column) = column.filter(|column| column.len() != self.x.len()) {
                return Err(Error::data(format!(
                    "x has {} values but {name} has {}",
                    self.x.len(),
                    column.len()
                )));
            }
        }
        Ok(())
    }

    fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        let part = |column: &'a [f64]| &column[rows.clone()];
        Self { x: part(self.x), y: self.y.map(part), weight: self.weight.map(part) }
    }

    /// Calls `visit(index, x, y, weight)` on each row that is finite and whose weight is not zero.
    /// Without their columns, y is 0 and the weight 1.
    #[inline(always)]
    pub(crate) fn for_each_usable(&self, mut visit: impl FnMut(usize, f64, f64, f64)) {
        let rows = self.x.iter().copied().enumerate();
        match (self.y, self.weight) {
            (None, None) => rows.filter(|(_, x)| x.is_finite()).for_each(|(i, x)| visit(i, x, 0.0, 1.0)),
            (Some(y), None) => {
                for ((i, x), &y) in rows.zip(y) {
                    if x.is_finite() && y.is_finite() {
                        visit(i, x, y, 1.0);
                    }
                }
            }
            (y, Some(weight)) => {
                for ((i, x), &weight) in rows.zip(weight) {
                    let y = y.map_or(0.0, |y| y[i]);
                    if x.is_finite() && y.is_finite() && weight.is_finite() && weight != 0.0 {
                        visit(i, x, y, weight);
                    }
                }
            }
        }
    }
}

impl Rows for Columns<'_> {
    fn reduce(&self, pass: &Pass) -> Result<Summary> {
        pass.summarize(*self, 0)
    }
}
