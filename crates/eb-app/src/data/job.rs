//! Work on a piece of the rows, in a form that can travel to another machine.

use eb_models::rows::{Pass, Summary};
use serde::{Deserialize, Serialize};

use super::sentinel::Extremes;
use super::{Canvas, Masks, Piece, Sketch, prepared};
use crate::{Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Task {
    Extremes,
    Model(Pass),
    Sketch(Canvas),
}

/// One pass over the rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub(super) task: Task,
    pub(super) masks: Masks,
}

#[derive(Debug, Serialize, Deserialize)]
enum Sums {
    Extremes([Extremes; 3]),
    Model(Summary),
    Sketch(Sketch),
}

/// What a [`Job`] found in some rows. Its size does not grow with their number.
#[derive(Debug, Serialize, Deserialize)]
pub struct Partial(Sums);

fn mismatch() -> Error {
    Error::data("these results come from different jobs")
}

impl Job {
    /// Does the job on one piece, whose first row has the position `first_row` among all rows.
    pub fn run(&self, piece: Piece, first_row: u64) -> Result<Partial> {
        let mut total = None;
        prepared(piece, first_row, &self.masks, |columns, first_row| {
            let sums = match &self.task {
                Task::Extremes => {
                    let all = [piece.x.map(|_| columns.x), columns.y, columns.weight];
                    Sums::Extremes(all.map(|column| Extremes::of(column.unwrap_or_default())))
                }
                Task::Model(pass) => Sums::Model(pass.summarize(columns, first_row)?),
                Task::Sketch(canvas) => Sums::Sketch(canvas.sketch(columns)),
            };
            Partial::add(&mut total, Partial(sums))
        })?;
        total.ok_or_else(mismatch)
    }
}

impl Partial {
    /// The result for the rows of both.
    pub fn merge(self, later: Self) -> Result<Self> {
        Ok(Self(match (self.0, later.0) {
            (Sums::Extremes(one), Sums::Extremes(other)) => {
                Sums::Extremes([0, 1, 2].map(|at| one[at].merge(other[at])))
            }
            (Sums::Model(one), Sums::Model(other)) => Sums::Model(one.merge(other)?),
            (Sums::Sketch(one), Sums::Sketch(other)) => Sums::Sketch(one.merge(other)),
            _ => return Err(mismatch()),
        }))
    }

    pub(super) fn add(total: &mut Option<Self>, later: Self) -> Result<()> {
        *total = Some(match total.take() {
            Some(earlier) => earlier.merge(later)?,
            None => later,
        });
        Ok(())
    }

    pub(super) fn into_extremes(self) -> Result<[Extremes; 3]> {
        if let Sums::Extremes(extremes) = self.0 { Ok(extremes) } else { Err(mismatch()) }
    }

    pub(super) fn into_summary(self) -> Result<Summary> {
        if let Sums::Model(summary) = self.0 { Ok(summary) } else { Err(mismatch()) }
    }

    pub(super) fn into_sketch(self) -> Result<Sketch> {
        if let Sums::Sketch(sketch) = self.0 { Ok(sketch) } else { Err(mismatch()) }
    }
}
