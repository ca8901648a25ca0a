//! The list of passes, and the threads that run one.

use eb_core::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Columns, Rows};

/// Below this many rows a piece is not worth a thread, nor its own set of sums.
const LEAST_PIECE: usize = 1 << 15;
/// The pieces depend on the number of rows alone, so the number of threads changes no digit.
const MOST_PIECES: usize = 16;

/// One kind of pass. To add a kind, implement this and give it a line in `passes!`.
pub(crate) trait Reduction: Sync + Into<Pass> {
    type Sums: Send + TryFrom<Summary, Error = Error>;

    /// Sums up one piece, on one thread. `first_row` is the index of its first row among all rows.
    fn summarize(&self, columns: Columns<'_>, first_row: u64) -> Result<Self::Sums>;

    fn merge(sums: &mut Self::Sums, other: Self::Sums);

    /// Runs this pass over all rows.
    fn run(self, rows: &dyn Rows) -> Result<Self::Sums> {
        rows.reduce(&self.into())?.try_into()
    }
}

fn in_pieces<R: Reduction>(pass: &R, columns: Columns<'_>, first_row: u64) -> Result<R::Sums> {
    columns.check_lengths()?;
    let rows = columns.x.len();
    if rows < 2 * LEAST_PIECE {
        return pass.summarize(columns, first_row);
    }
    let pieces = 1 << (rows / LEAST_PIECE).min(MOST_PIECES).ilog2();
    let piece = |k: usize| {
        let start = rows * k / pieces;
        pass.summarize(columns.slice(start..rows * (k + 1) / pieces), first_row + start as u64)
    };
    let mut parts: Vec<_> = (0..pieces).into_par_iter().map(piece).collect();
    let first = parts.remove(0)?;
    parts.into_iter().try_fold(first, |mut sums, part| {
        R::merge(&mut sums, part?);
        Ok(sums)
    })
}

fn mismatch() -> Error {
    Error::data("these summaries come from different passes")
}

macro_rules! passes {
    ($($name:ident($pass:ty) -> $sums:ty,)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        enum PassKind { $($name(Box<$pass>),)* }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        enum SummaryKind { $($name(Box<$sums>),)* }

        impl Pass {
            /// Reduces one piece of the data, on all threads. `first_row` is the index of its first row among
            /// all rows, by which errors and outliers are named.
            pub fn summarize(&self, columns: Columns<'_>, first_row: u64) -> Result<Summary> {
                Ok(Summary(match &self.0 {
                    $(PassKind::$name(pass) => SummaryKind::$name(Box::new(in_pieces(&**pass, columns, first_row)?)),)*
                }))
            }
        }

        impl Summary {
            /// The summary of the rows of both, which must come from the same pass.
            pub fn merge(mut self, other: Self) -> Result<Self> {
                match (&mut self.0, other.0) {
                    $((SummaryKind::$name(sums), SummaryKind::$name(other)) => <$pass>::merge(sums, *other),)*
                    _ => return Err(mismatch()),
                }
                Ok(self)
            }
        }

        $(
            impl From<$pass> for Pass {
                fn from(pass: $pass) -> Self {
                    Self(PassKind::$name(Box::new(pass)))
                }
            }

            impl TryFrom<Summary> for $sums {
                type Error = Error;

                fn try_from(summary: Summary) -> Result<Self> {
                    if let SummaryKind::$name(sums) = summary.0 { Ok(*sums) } else { Err(mismatch()) }
                }
            }
        )*
    };
}

/// What a model wants summed over the rows. It serialises, so it can travel to the data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pass(PassKind);

/// Sums over some rows. It serialises, and its size has a bound that does not depend on the number of rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary(SummaryKind);

passes! {
    Survey(super::Survey) -> super::Surveyed,
    Collect(super::Collect) -> super::Collected,
    Tally(crate::density::Tally) -> Vec<crate::density::Clump>,
    Comb(crate::regression::Comb) -> crate::regression::Combed,
    Occupancy(crate::regression::Occupancy) -> crate::regression::Occupied,
    Residuals(crate::regression::Residuals) -> crate::regression::ResidualSums,
    Moments(crate::regression::Moments) -> crate::regression::CellMoments,
}
