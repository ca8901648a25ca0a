//! The rows to fit, wherever they lie: in memory, in a table that was read, or on a cluster.

mod groups;
mod job;
mod sentinel;
mod sketch;

use std::borrow::Cow;

use eb_models::rows::{Columns, Pass, Rows, Summary};
use eb_table::Table;
use serde::{Deserialize, Serialize};

pub(crate) use self::groups::{Origins, for_each_group};
use self::job::Task;
pub use self::job::{Job, Partial};
pub(crate) use self::sketch::{Canvas, Sketch};
use crate::{Error, Progress, Result};

/// Rows copied at a time, where a column has to be made or changed.
const COPIED_ROWS: usize = 1 << 20;

/// What each role holds; `None` where it is not used.
#[derive(Clone, Copy, Debug)]
pub struct Roles<T> {
    /// The predictor or the sample. A regression without one has x = 1, 2, ...
    pub x: Option<T>,
    /// The response, or the values to denoise.
    pub y: Option<T>,
    /// Standard errors, weights or counts.
    pub weight: Option<T>,
    /// The gains of an inverse problem.
    pub gain: Option<T>,
    /// Each row's position in the list of groups; NaN if it has none.
    pub group: Option<T>,
}

impl<T> Default for Roles<T> {
    fn default() -> Self {
        Self { x: None, y: None, weight: None, gain: None, group: None }
    }
}

impl<T> Roles<T> {
    /// The same roles, each with another content.
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Roles<U> {
        let [x, y, weight, gain, group] = self.into_array().map(|role| role.map(&mut change));
        Roles { x, y, weight, gain, group }
    }

    /// The roles in the order of their declaration.
    pub fn into_array(self) -> [Option<T>; 5] {
        [self.x, self.y, self.weight, self.gain, self.group]
    }

    /// The roles, borrowed.
    pub fn as_ref(&self) -> Roles<&T> {
        let Self { x, y, weight, gain, group } = self;
        Roles {
            x: x.as_ref(),
            y: y.as_ref(),
            weight: weight.as_ref(),
            gain: gain.as_ref(),
            group: group.as_ref(),
        }
    }
}

/// Some consecutive rows.
pub type Piece<'a> = Roles<&'a [f64]>;

impl Piece<'_> {
    fn rows(&self) -> usize {
        self.x.or(self.y).map_or(0, <[f64]>::len)
    }
}

/// The meaning of the column of weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weights {
    /// Each row's standard error.
    StandardErrors,
    /// Relative weights.
    Relative,
    /// How often each row is repeated.
    Counts,
}

/// Runs jobs on rows that lie elsewhere.
pub trait Cluster: Sync {
    /// Calls [`Job::run`] on each partition, and merges the results in order.
    fn run(&self, job: &Job) -> Result<Partial>;
}

/// Where the rows are.
#[derive(Clone, Copy)]
pub enum Store<'a> {
    /// Columns of equal length.
    Memory(Piece<'a>),
    /// A table, and each role's position among its columns.
    Table(&'a Table, Roles<usize>),
    /// Partitions elsewhere.
    Cluster(&'a dyn Cluster),
    /// The rows of one group of another store.
    #[doc(hidden)]
    Group(&'a Store<'a>, f64),
}

/// What the axes are called, and whether x is a date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Labels {
    /// The name of x.
    pub x: String,
    /// The name of y.
    pub y: String,
    /// Whether x is days since 1970-01-01.
    pub dates: bool,
}

impl Labels {
    /// A value of x for people to read, precise to a thousandth of `span`.
    pub(crate) fn show(&self, x: f64, span: f64) -> String {
        if self.dates {
            let (seconds, is_long) = ((x * 86_400.0).round(), span >= 30.0);
            return eb_table::format_date(
                if is_long { x.round() } else { seconds / 86_400.0 },
                !is_long && x.fract() != 0.0,
            );
        }
        crate::report::precise(x, span)
    }
}

/// The rows, and what is known about them.
#[derive(Clone)]
pub struct Data<'a> {
    /// Where they are.
    pub store: Store<'a>,
    /// What their axes are called.
    pub labels: Labels,
    /// The names of their groups, if they are to be fitted apart.
    pub groups: Option<&'a [String]>,
    /// Who hears of each pass.
    pub progress: Progress<'a>,
}

impl From<eb_table::Error> for Failure {
    fn from(error: eb_table::Error) -> Self {
        Self(Error::data(error.to_string()))
    }
}

/// Carries either kind of error out of a table's scan.
struct Failure(Error);

impl Store<'_> {
    /// Visits the rows in order, a piece at a time, with the position of each piece's first row.
    pub(crate) fn scan(&self, visit: &mut dyn FnMut(u64, Piece) -> Result<()>) -> Result<()> {
        match *self {
            Self::Memory(piece) => visit(0, piece),
            Self::Table(table, roles) => {
                let visit =
                    |first, columns: &[&[f64]]| visit(first, roles.map(|at| columns[at])).map_err(Failure);
                table.scan(visit).map_err(|failure| failure.0)
            }
            Self::Cluster(_) => {
                Err(Error::data("this needs the rows in memory; compute the Dask collection first"))
            }
            Self::Group(all, code) => groups::scan_group(all, code, visit),
        }
    }

    fn run(&self, job: &Job) -> Result<Partial> {
        if let Self::Cluster(cluster) = self {
            return cluster.run(job);
        }
        let mut total: Option<Partial> = None;
        self.scan(&mut |first, piece| Partial::add(&mut total, job.run(piece, first)?))?;
        total.ok_or_else(|| Error::data("there are no rows"))
    }

    /// Whether rows are named by their line in a file, and not by their index in an array.
    pub(crate) fn has_lines(&self) -> bool {
        matches!(self, Self::Table(..))
    }

    /// The number by which a user finds a row.
    pub(crate) fn place(&self, row: u64) -> u64 {
        if let Self::Table(table, _) = self { table.line(row) } else { row }
    }
}

/// Values to read as missing, for x, y and the weight.
pub(crate) type Masks = [Vec<f64>; 3];

/// Rows as a model sees them.
pub(crate) struct View<'a> {
    pub store: Store<'a>,
    pub masks: &'a Masks,
    pub progress: Progress<'a>,
}

impl View<'_> {
    fn run(&self, task: Task) -> Result<Partial> {
        self.progress.update("fitting", 0, 0)?;
        self.store.run(&Job { task, masks: self.masks.clone() })
    }

    /// The least and the greatest finite y.
    pub fn y_range(&self) -> Result<[f64; 2]> {
        Ok(self.run(Task::Extremes)?.into_extremes()?[1].values)
    }

    pub fn sketch(&self, canvas: Canvas) -> Result<Sketch> {
        self.run(Task::Sketch(canvas))?.into_sketch()
    }
}

impl Rows for View<'_> {
    fn reduce(&self, pass: &Pass) -> Result<Summary> {
        self.run(Task::Model(pass.clone()))?.into_summary()
    }
}

impl Data<'_> {
    /// Finds values that stand for "missing" without having been declared, and words a warning for each.
    pub(crate) fn sentinels(&self) -> Result<(Masks, Vec<String>)> {
        let view = View { store: self.store, masks: &Masks::default(), progress: self.progress };
        sentinel::find(&view, [&self.labels.x, &self.labels.y, "the weights or errors"])
    }
}

fn masked<'a>(column: &'a [f64], mask: &[f64]) -> Cow<'a, [f64]> {
    if mask.is_empty() {
        return Cow::Borrowed(column);
    }
    column.iter().map(|value| if mask.contains(value) { f64::NAN } else { *value }).collect()
}

/// Calls `visit` on a piece as the models take it: with an x, and with masked values missing.
fn prepared(
    piece: Piece,
    first: u64,
    masks: &Masks,
    mut visit: impl FnMut(Columns, u64) -> Result<()>,
) -> Result<()> {
    if let Some(x) = piece.x.filter(|_| masks.iter().all(Vec::is_empty)) {
        return visit(Columns { x, y: piece.y, weight: piece.weight }, first);
    }
    let rows = piece.rows();
    for start in (0..rows.max(1)).step_by(COPIED_ROWS) {
        let (range, first) = (start..rows.min(start + COPIED_ROWS), first + start as u64);
        let counting = || (1..range.len() as i32 + 1).map(|row| first as f64 + f64::from(row)).collect();
        let x = piece.x.map_or_else(counting, |x| masked(&x[range.clone()], &masks[0]));
        let y = piece.y.map(|y| masked(&y[range.clone()], &masks[1]));
        let weight = piece.weight.map(|weight| masked(&weight[range.clone()], &masks[2]));
        visit(Columns { x: &x, y: y.as_deref(), weight: weight.as_deref() }, first)?;
    }
    Ok(())
}
