//! Where the cells of a large sample go: evenly, but finer where rows crowd and where the curve breaks.

use eb_core::Result;
use eb_core::numeric::linspace;
use serde::{Deserialize, Serialize};

use super::pass::{CellSums, fold};
use crate::rows::{Cells, Columns, Reduction, Rows};
use crate::scatter::roughness;

/// Each gives two sites, so these resolve about a thousand terms.
pub(super) const EVEN_CELLS: usize = 2048;
/// A cell with more than this many times its share of the rows is split.
const CROWDED: f64 = 12.0;
/// Each pass resolves three more orders of magnitude.
const MOST_SPREADING_PASSES: usize = 5;
/// A third difference of cell means this many times the typical one marks a break.
const BREAK: f64 = 8.0;
const MOST_BREAKS: usize = 64;
/// The further cells that all breaks share.
const CELLS_AT_BREAKS: usize = 3072;

/// Counts each cell's rows and finds their range.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Occupancy {
    cells: Cells,
    period: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Occupied(Vec<(f64, f64, f64)>);

impl Reduction for Occupancy {
    type Sums = Occupied;

    fn summarize(&self, columns: Columns<'_>, _: u64) -> Result<Occupied> {
        let mut cells = vec![(0.0, f64::INFINITY, f64::NEG_INFINITY); self.cells.count()];
        columns.for_each_usable(|_, x, _, _| {
            let x = fold(x, self.period);
            let (count, min, max) = &mut cells[self.cells.locate(x)];
            (*count, *min, *max) = (*count + 1.0, min.min(x), max.max(x));
        });
        Ok(Occupied(cells))
    }

    fn merge(sums: &mut Occupied, other: Occupied) {
        sums.0.iter_mut().zip(other.0).for_each(|(a, b)| *a = (a.0 + b.0, a.1.min(b.1), a.2.max(b.2)));
    }
}

fn is_crowded(count: f64, rows: f64) -> bool {
    count > CROWDED * rows / EVEN_CELLS as f64
}

fn between(mut edges: Vec<f64>) -> Cells {
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    // A last cell of no width keeps a lone greatest value apart from its neighbour.
    edges.push(edges[edges.len() - 1]);
    Cells::between(edges)
}

/// Cells that share out the rows, if `cells` do not.
pub(super) fn spread(
    rows: &dyn Rows,
    cells: &Cells,
    sums: &[CellSums],
    period: Option<f64>,
) -> Result<Option<Cells>> {
    let total: f64 = sums.iter().map(|cell| cell.count).sum();
    let mut better = None;
    if sums.iter().any(|cell| is_crowded(cell.count, total)) {
        for _ in 0..MOST_SPREADING_PASSES {
            let Occupied(found) =
                Occupancy { cells: better.as_ref().unwrap_or(cells).clone(), period }.run(rows)?;
            if !found.iter().any(|&(count, min, max)| is_crowded(count, total) && min < max) {
                break;
            }
            let pieces = |count: f64| (count / total * EVEN_CELLS as f64).ceil() as usize;
            let occupied = || found.iter().filter(|cell| cell.0 > 0.0);
            let starts = occupied()
                .flat_map(|&(count, min, max)| linspace(min, max, pieces(count) + 1).take(pieces(count)));
            // A gap gets a cell of its own, so that no cell is far wider than its rows.
            let ends = occupied()
                .zip(occupied().skip(1))
                .filter(|(a, b)| b.1 - a.2 > 100.0 * (a.2 - a.1) && a.2 > a.1);
            let ends =
                ends.map(|(a, _)| a.2 + 1e-3 * (a.2 - a.1)).chain(occupied().next_back().map(|cell| cell.2));
            better = Some(between(starts.chain(ends).collect()));
        }
    }
    Ok(better)
}

/// Cells that are split where their means change too abruptly for a smooth curve, if they do anywhere.
pub(super) fn split_at_breaks(cells: &Cells, sums: &[CellSums]) -> Option<Cells> {
    let occupied: Vec<_> =
        (0..sums.len()).filter(|&k| sums[k].count > 0.0).map(|k| (k, sums[k].line.mean())).collect();
    let size = |four: &[(usize, (f64, f64))]| {
        let (edges, origin) = (cells.edges(), cells.edges()[four[0].0]);
        let point = |i: usize| {
            let (k, (d, y)) = four[i];
            [edges[k] - origin + d * (edges[k + 1] - edges[k]), y, sums[k].line.w.recip()]
        };
        roughness(&[0, 1, 2, 3].map(point)).max(0.0)
    };
    let mut sizes: Vec<(f64, usize)> = occupied.windows(4).map(size).zip(0..).collect();
    let middle = Some(sizes.len() / 2).filter(|&middle| middle > MOST_BREAKS)?;
    let typical = sizes.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0)).1.0;
    sizes.retain(|(size, _)| *size > BREAK * BREAK * typical);
    sizes.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut split: Vec<usize> =
        sizes.iter().take(MOST_BREAKS).flat_map(|&(_, i)| [1, 2].map(|j| occupied[i + j].0)).collect();
    split.sort_unstable();
    split.dedup();
    let share = CELLS_AT_BREAKS.checked_div(split.len())?;
    let pieces = |k: usize| share.min(sums[k].count as usize);
    let finer = split.iter().flat_map(|&k| linspace(cells.edges()[k], cells.edges()[k + 1], pieces(k) + 1));
    Some(between(finer.chain(cells.edges().iter().copied()).collect()))
}
