//! A look inside the cells of a large sample, for cycles too fast for them to show and at the noise.

use std::sync::Arc;

use eb_core::Result;
use serde::{Deserialize, Serialize};

use super::histogram::{Group, Histogram};
use super::layout::EVEN_CELLS;
use super::pass::{CellSums, Guide, Precision, Residuals};
use crate::explore::Periodogram;
use crate::rows::{Cells, Columns, Reduction, Rows};

/// The fastest cycle that is followed repeats this often over the data, which takes two teeth each time.
pub(super) const MOST_CYCLES: usize = 1 << 14;
const MOST_TEETH: usize = 2 * MOST_CYCLES;
const CELLS_PER_CYCLE: f64 = 5.0;
/// With this many rows to a cell, residuals about its own line have nearly the noise's law.
const FULL_CELL: f64 = 16.0;

/// Sums the residuals about each cell's own line over many even teeth, and into a histogram.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Comb {
    residuals: Residuals,
    teeth: Cells,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Combed {
    teeth: Vec<f64>,
    histogram: Histogram,
}

impl Comb {
    #[inline(always)]
    fn sum_with(&self, columns: Columns<'_>, precision: Precision) -> Combed {
        let (mut teeth, mut histogram) = (vec![0.0; self.teeth.count()], Histogram::new());
        columns.for_each_usable(
            #[inline(always)]
            |_, x, y, column| {
                let (weight, residual) = (precision.of(column), self.residuals.locate(x, y).3);
                teeth[self.teeth.locate(x)] += weight * residual;
                histogram.add(residual * weight.sqrt(), weight * residual * residual);
            },
        );
        Combed { teeth, histogram }
    }
}

impl Reduction for Comb {
    type Sums = Combed;

    fn summarize(&self, columns: Columns<'_>, _: u64) -> Result<Combed> {
        Ok(match self.residuals.precision {
            Precision::Equal => self.sum_with(Columns { weight: None, ..columns }, Precision::Equal),
            weighted => self.sum_with(columns, weighted),
        })
    }

    fn merge(sums: &mut Combed, other: Combed) {
        sums.teeth.iter_mut().zip(other.teeth).for_each(|(sum, other)| *sum += other);
        sums.histogram.merge(&other.histogram);
    }
}

/// What lies within the cells of the first pass.
pub(super) enum Inside {
    /// A cycle, which these even cells follow.
    Cycle(Arc<Cells>),
    /// A cycle with more than [`MOST_CYCLES`] repeats.
    FastCycle,
    /// Noise, and its residuals if the cells are full enough for them to be telling.
    Noise(Option<Vec<Group>>),
}

pub(super) fn look_inside(rows: &dyn Rows, first: Residuals, sums: &[CellSums]) -> Result<Inside> {
    let total = |of: fn(&CellSums) -> f64| sums.iter().filter(|cell| cell.count > 0.0).map(of).sum::<f64>();
    let (count, weight) = (total(|cell| cell.count), total(|cell| cell.line.w));
    let sd = (total(|cell| cell.line.nodes().2) / count).sqrt();
    if sd < 1e-100 {
        return Ok(Inside::Noise(None));
    }
    let own_line = |(guide, cell): (&Guide, &CellSums)| {
        let (left, right, _) = cell.line.nodes();
        let slope = right.map_or(0.0, |right| (right.y - left.y) / (right.d - left.d));
        let value = guide.value + (left.y - slope * left.d) / guide.per_scale;
        if cell.count == 0.0 {
            *guide
        } else {
            Guide { value, slope: slope / guide.per_scale, per_scale: guide.per_scale / sd, ..*guide }
        }
    };
    let guides = first.guides.iter().zip(sums).map(own_line).collect();
    let (min, max) = (first.cells.edges()[0], first.cells.edges()[first.cells.count()]);
    // With more teeth than rows, an even design would show each frequency twice.
    let teeth = (count as usize).next_power_of_two().min(MOST_TEETH);
    let residuals = Residuals { guides, ..first };
    let comb = |teeth: usize| -> Result<(Periodogram, Histogram)> {
        let combed = Comb { residuals: residuals.clone(), teeth: Cells::even(min, max, teeth) }.run(rows)?;
        Ok((
            Periodogram::of_cells(&combed.teeth, teeth.min(count as usize) - 1, |_| weight),
            combed.histogram,
        ))
    };
    let (periodogram, histogram) = comb(teeth)?;
    let line = periodogram.line(EVEN_CELLS / 2);
    // A cycle faster than the teeth shows at a false frequency, which moves with their number.
    if let Some((half_cycles, power)) = line.filter(|_| count > teeth as f64)
        && comb(teeth * 3 / 2)?.0.power_near(half_cycles) < 0.25 * power
    {
        return Ok(Inside::FastCycle);
    }
    Ok(match line {
        Some((half_cycles, _)) => Inside::Cycle(Arc::new(Cells::even(
            min,
            max,
            (CELLS_PER_CYCLE * 0.5 * half_cycles).round() as usize,
        ))),
        None => Inside::Noise((count >= FULL_CELL * sums.len() as f64).then(|| histogram.groups())),
    })
}
