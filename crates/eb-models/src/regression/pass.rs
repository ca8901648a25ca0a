//! The pass that sums each cell's residuals about a guess of the curve, and audits them for the noise.

use std::sync::Arc;

use eb_core::Result;
use eb_core::numeric::ln_gamma;
use serde::{Deserialize, Serialize};

use super::histogram::Histogram;
use super::noise::{ByError, Tails};
use crate::points::LineSums;
use crate::rows::{Cells, Columns, Reduction};

/// The most outliers that are named.
const MOST_NAMED: usize = 100;

/// The guess for one cell.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Guide {
    /// A row's place is d = (x − `origin`)·`per_width`, and the curve there is `value` + `slope`·d.
    pub origin: f64,
    pub per_width: f64,
    pub value: f64,
    pub slope: f64,
    /// One over the noise's standard deviation.
    pub per_scale: f64,
    /// The curve's posterior variance, in units of the noise's.
    pub variance: f64,
}

/// What the third column says of a row's precision, relative to a typical row's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Precision {
    Equal,
    Weight {
        typical: f64,
    },
    /// A standard error, to whose square `extra`·`typical`² is added.
    Error {
        typical: f64,
        extra: f64,
    },
}

impl Precision {
    #[inline(always)]
    pub fn of(self, column: f64) -> f64 {
        match self {
            Self::Equal => 1.0,
            Self::Weight { typical } => (column / typical).max(1e-100),
            Self::Error { typical, extra } => {
                (1.0 + extra) / ((column / typical).powi(2) + extra).clamp(1e-12, 1e100)
            }
        }
    }
}

/// How heavy tails are tamed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Taming {
    /// Far rows get little weight: safe from a poor guess.
    Reweight,
    /// Residuals become ψ(z) times this, as in a Newton step, and then carry the right variance.
    Shrink(f64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Audit {
    pub tails: Tails,
    pub taming: Taming,
    /// Rows whose |z| exceeds this are outliers.
    pub outlier_limit: f64,
    /// The least and the greatest y.
    pub extremes: [f64; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Residuals {
    pub(super) cells: Arc<Cells>,
    pub(super) guides: Vec<Guide>,
    pub(super) period: Option<f64>,
    pub(super) precision: Precision,
    /// Whether y is a count, whose likelihood has a factorial.
    pub(super) counts: bool,
    pub(super) audit: Option<Audit>,
}

/// A cell's residuals, in units of its guide's scale.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct CellSums {
    pub line: LineSums,
    pub count: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ResidualSums {
    pub(super) cells: Vec<CellSums>,
    /// The terms of the log likelihood that depend on the rows alone.
    pub(super) constant: f64,
    /// For each cell, the sum of expected squared residuals, each times its weight under the tails.
    pub(super) squares: Vec<f64>,
    pub(super) histogram: Histogram,
    pub(super) by_error: ByError,
    /// The farthest outliers, as |z| and row, and the number of them all.
    pub(super) outliers: Vec<(f64, u64)>,
    pub(super) outlier_count: u64,
    /// The rows at the least y and at the greatest.
    pub(super) at_extremes: [f64; 2],
}

impl ResidualSums {
    fn keep_farthest(&mut self) {
        self.outliers.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        self.outliers.truncate(MOST_NAMED);
    }
}

/// The phase at which a period is cut open. No jump can be placed there, so it avoids the round phases at which
/// real ones lie.
pub(super) const SEAM: f64 = 0.018_034;

/// x, folded into the period that starts at the seam, if there is one.
#[inline(always)]
pub(super) fn fold(x: f64, period: Option<f64>) -> f64 {
    let Some(period) = period else { return x };
    let phase = x.rem_euclid(period);
    if phase < SEAM * period { phase + period } else { phase }
}

impl Residuals {
    /// A row's cell, its guide, its place there and its residual.
    #[inline(always)]
    pub(super) fn locate(&self, x: f64, y: f64) -> (usize, &Guide, f64, f64) {
        let x = fold(x, self.period);
        let cell = self.cells.locate(x);
        let guide = &self.guides[cell];
        let d = (x - guide.origin) * guide.per_width;
        (cell, guide, d, (y - guide.value - guide.slope * d) * guide.per_scale)
    }

    #[inline(always)]
    fn audited(
        &self,
        audit: &Audit,
        columns: Columns<'_>,
        first_row: u64,
        sums: &mut ResidualSums,
        precision: Precision,
    ) {
        columns.for_each_usable(
            #[inline(always)]
            |i, x, y, column| {
                let ((cell, guide, d, residual), weight) = (self.locate(x, y), precision.of(column));
                let z = (residual * weight.sqrt()).clamp(-1e100, 1e100);
                let square = z * z + guide.variance * weight;
                let trust = audit.tails.weight(square);
                match audit.taming {
                    Taming::Reweight => sums.cells[cell].line.add(d, weight * trust, residual),
                    Taming::Shrink(gain) => sums.cells[cell].line.add(d, weight, residual * trust * gain),
                }
                sums.cells[cell].count += 1.0;
                sums.squares[cell] += trust * square;
                sums.histogram.add(z, square);
                sums.at_extremes[0] += f64::from(y == audit.extremes[0]);
                sums.at_extremes[1] += f64::from(y == audit.extremes[1]);
                if let Precision::Error { typical, .. } = precision {
                    sums.by_error.add(
                        (column / typical).powi(2),
                        trust * square / (weight * (guide.per_scale * typical).powi(2)),
                    );
                }
                if z.abs() > audit.outlier_limit {
                    sums.outlier_count += 1;
                    sums.outliers.push((z.abs(), first_row + i as u64));
                    if sums.outliers.len() > 8 * MOST_NAMED {
                        sums.keep_farthest();
                    }
                }
            },
        );
        sums.keep_farthest();
    }

    #[inline(always)]
    fn sum_with(&self, columns: Columns<'_>, first_row: u64, sums: &mut ResidualSums, precision: Precision) {
        if let Some(audit) = &self.audit {
            (sums.squares, sums.histogram) = (vec![0.0; self.guides.len()], Histogram::new());
            return self.audited(audit, columns, first_row, sums, precision);
        }
        columns.for_each_usable(
            #[inline(always)]
            |_, x, y, column| {
                let (cell, _, d, residual) = self.locate(x, y);
                sums.cells[cell].line.add(d, precision.of(column), residual);
                sums.cells[cell].count += 1.0;
            },
        );
    }
}

impl Reduction for Residuals {
    type Sums = ResidualSums;

    fn summarize(&self, columns: Columns<'_>, first_row: u64) -> Result<ResidualSums> {
        let mut sums =
            ResidualSums { cells: vec![CellSums::default(); self.guides.len()], ..ResidualSums::default() };
        // The common case gets a loop of its own, compiled without the weights.
        match self.precision {
            Precision::Equal => {
                self.sum_with(Columns { weight: None, ..columns }, first_row, &mut sums, Precision::Equal)
            }
            weighted => self.sum_with(columns, first_row, &mut sums, weighted),
        }
        if self.counts {
            columns.for_each_usable(|_, _, y, column| {
                sums.constant -= if y > 1.0 { self.precision.of(column) * ln_gamma(y + 1.0) } else { 0.0 };
            });
        } else if !matches!(self.precision, Precision::Equal) {
            columns.for_each_usable(|_, _, _, column| sums.constant += 0.5 * self.precision.of(column).ln());
        }
        Ok(sums)
    }

    fn merge(sums: &mut ResidualSums, other: ResidualSums) {
        for (cell, other) in sums.cells.iter_mut().zip(&other.cells) {
            cell.line.merge(&other.line);
            cell.count += other.count;
        }
        sums.constant += other.constant;
        sums.squares.iter_mut().zip(&other.squares).for_each(|(squares, other)| *squares += other);
        sums.histogram.merge(&other.histogram);
        sums.by_error.merge(&other.by_error);
        sums.outliers.extend(other.outliers);
        sums.keep_farthest();
        sums.outlier_count += other.outlier_count;
        sums.at_extremes = [0, 1].map(|end| sums.at_extremes[end] + other.at_extremes[end]);
    }
}
