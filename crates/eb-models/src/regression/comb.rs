//! A look inside the cells of a large sample, for cycles too fast for them to show.

use std::sync::Arc;

use eb_core::Result;
use serde::{Deserialize, Serialize};

use super::layout::EVEN_CELLS;
use super::pass::{CellSums, Guide, Residuals};
use crate::explore::Periodogram;
use crate::rows::{Cells, Columns, Reduction, Rows};

/// These resolve 16,000 cycles over the data.
const MOST_TEETH: usize = 1 << 15;
const CELLS_PER_CYCLE: f64 = 5.0;

/// Sums the residuals about each cell's own line over many even teeth.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Comb {
    residuals: Residuals,
    teeth: Cells,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Combed(Vec<f64>);

impl Reduction for Comb {
    type Sums = Combed;

    fn summarize(&self, columns: Columns<'_>, _: u64) -> Result<Combed> {
        let mut sums = vec![0.0; self.teeth.count()];
        columns.for_each_usable(
            #[inline(always)]
            |_, x, y, column| {
                sums[self.teeth.locate(x)] +=
                    self.residuals.precision.of(column) * self.residuals.locate(x, y).3
            },
        );
        Ok(Combed(sums))
    }

    fn merge(sums: &mut Combed, other: Combed) {
        sums.0.iter_mut().zip(other.0).for_each(|(sum, other)| *sum += other);
    }
}

/// Even cells that follow the strongest cycle hidden in those of the first pass, if there is one.
pub(super) fn follow_cycles(
    rows: &dyn Rows,
    first: Residuals,
    sums: &[CellSums],
) -> Result<Option<Arc<Cells>>> {
    let (mut variance, mut count) = (0.0, 0.0);
    let own_line = |(guide, cell): (&Guide, &CellSums)| {
        if cell.count == 0.0 {
            return *guide;
        }
        let (left, right, within) = cell.line.nodes();
        let slope = right.map_or(0.0, |right| (right.y - left.y) / (right.d - left.d));
        (variance, count) = (variance + within * cell.line.w / cell.count, count + cell.count);
        Guide {
            value: guide.value + (left.y - slope * left.d) / guide.per_scale,
            slope: slope / guide.per_scale,
            ..*guide
        }
    };
    let guides = first.guides.iter().zip(sums).map(own_line).collect();
    let (min, max) = (first.cells.edges()[0], first.cells.edges()[first.cells.count()]);
    // With more teeth than rows, an even design would show each frequency twice.
    let teeth = (count as usize).next_power_of_two().min(MOST_TEETH);
    let Combed(sums) =
        Comb { residuals: Residuals { guides, ..first }, teeth: Cells::even(min, max, teeth) }.run(rows)?;
    let found =
        Periodogram::of_cells(&sums, teeth.min(count as usize) - 1, |_| variance).line(EVEN_CELLS / 2);
    Ok(found.map(|(half_cycles, _)| {
        Arc::new(Cells::even(min, max, (CELLS_PER_CYCLE * 0.5 * half_cycles).round() as usize))
    }))
}
