//! The passes that reduce a sample to a few thousand clumps.

use eb_core::Result;
use eb_core::numeric::simd::vectorized;
use serde::{Deserialize, Serialize};

use crate::rows::{Cells, Collect, Columns, Reduction, Rows, Surveyed};

/// Up to this many rows, sorting them is as quick as a histogram.
const MOST_SORTED: u64 = 1 << 13;
/// A cell that holds this many times the average may hide detail.
const CROWDED: f64 = 40.0;
/// Each refinement resolves some thousand times more, so these reach the precision of the values.
const MOST_REFINEMENTS: usize = 4;

/// The rows from `low` to `high`, which are equal where all rows have one value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clump {
    pub low: f64,
    pub high: f64,
    /// The sum of the rows' weights.
    pub count: f64,
    /// The sum of their squares; equal to `count` where a weight stands for repeated rows.
    pub squares: f64,
}

impl Clump {
    #[inline(always)]
    pub fn absorb(&mut self, other: Self) {
        self.low = if other.low < self.low { other.low } else { self.low };
        self.high = if other.high > self.high { other.high } else { self.high };
        self.count += other.count;
        self.squares += other.squares;
    }

    pub fn is_single(&self) -> bool {
        self.low == self.high
    }

    pub fn middle(&self) -> f64 {
        self.low + 0.5 * (self.high - self.low)
    }

    /// The number of equally weighted rows that would say as much.
    pub fn rows(&self) -> f64 {
        self.count * self.count / self.squares
    }

    /// A part of these rows.
    pub fn times(self, share: f64) -> Self {
        Self { count: share * self.count, squares: share * self.squares, ..self }
    }
}

/// The sum of the counts.
pub(crate) fn total(clumps: &[Clump]) -> f64 {
    clumps.iter().map(|clump| clump.count).sum()
}

/// Sorts clumps, and joins those that start at the same value.
pub(super) fn joined(mut clumps: Vec<Clump>) -> Vec<Clump> {
    clumps.sort_unstable_by(|a, b| a.low.total_cmp(&b.low));
    clumps.dedup_by(|next, kept| {
        let overlaps = next.low <= kept.high;
        if overlaps {
            kept.absorb(*next);
        }
        overlaps
    });
    clumps
}

/// How a row becomes a clump.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Reading {
    /// The period, and a power of ten to whose reciprocal folded values are rounded, so that ties survive.
    fold: Option<(f64, f64)>,
    /// What takes relative weights to at most 1; `None` for counts.
    gain: Option<f64>,
}

impl Reading {
    pub fn new(period: Option<f64>, heaviest: Option<f64>) -> Self {
        let fold = period.map(|period| (period, 10_f64.powi(10 - period.log10().floor() as i32)));
        Self { fold, gain: heaviest.map(f64::recip) }
    }

    #[inline(always)]
    fn clump(&self, x: f64, weight: f64) -> Clump {
        let x = self.fold.map_or(x, |(period, digits)| {
            let folded = ((x - period * (x / period).floor()) * digits).round_ties_even() / digits;
            if folded > 0.0 && folded < period * (1.0 - 1e-10) { folded } else { 0.0 }
        });
        // The floor keeps the square from vanishing.
        let relative = self.gain.map(|gain| (weight * gain).max(1e-100));
        let (count, squares) = relative.map_or((weight, weight), |weight| (weight, weight * weight));
        Clump { low: x, high: x, count, squares }
    }
}

/// A clump in the making. Its greatest value is kept negated, so that each pair takes one vector operation.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Cell {
    ends: [f64; 2],
    sums: [f64; 2],
}

impl Cell {
    const EMPTY: Self = Self { ends: [f64::INFINITY; 2], sums: [0.0; 2] };

    #[inline(always)]
    fn add(&mut self, x: f64, counts: [f64; 2]) {
        let least = |a: f64, b: f64| if a < b { a } else { b };
        self.ends = [least(self.ends[0], x), least(self.ends[1], -x)];
        self.sums = [self.sums[0] + counts[0], self.sums[1] + counts[1]];
    }
}

/// A histogram of the rows between its outer edges, which also keeps the least and greatest value of each cell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    cells: Cells,
    limits: (f64, f64),
    reading: Reading,
}

impl Reduction for Tally {
    type Sums = Vec<Clump>;

    fn summarize(&self, columns: Columns<'_>, _: u64) -> Result<Vec<Clump>> {
        // The spare cell at the end takes the rows outside the limits.
        let mut cells = vec![Cell::EMPTY; self.cells.count() + 1];
        if columns.weight.is_some() || self.reading.fold.is_some() {
            columns.for_each_usable(|_, x, _, weight| {
                let row = self.reading.clump(x, weight);
                cells[self.cell(row.low)].add(row.low, [row.count, row.squares]);
            });
        } else {
            vectorized(
                #[inline(always)]
                || {
                    // Finding a block's cells first lets the updates of many rows overlap.
                    let mut found = [0_u32; 256];
                    for block in columns.x.chunks(found.len()) {
                        for (cell, &x) in found.iter_mut().zip(block) {
                            *cell = self.cell(x) as u32;
                        }
                        for (&cell, &x) in found.iter().zip(block) {
                            cells[cell as usize].add(x, [1.0; 2]);
                        }
                    }
                },
            );
        }
        let clump = |&Cell { ends: [low, high], sums: [count, squares] }: &Cell| Clump {
            low,
            high: -high,
            count,
            squares,
        };
        Ok(cells[..self.cells.count()].iter().map(clump).collect())
    }

    fn merge(clumps: &mut Vec<Clump>, other: Vec<Clump>) {
        clumps.iter_mut().zip(other).for_each(|(clump, other)| clump.absorb(other));
    }
}

impl Tally {
    #[inline(always)]
    fn cell(&self, x: f64) -> usize {
        let cell = self.cells.locate(x);
        if (self.limits.0 <= x) & (x <= self.limits.1) { cell } else { self.cells.count() }
    }

    fn occupied(self, rows: &dyn Rows) -> Result<Vec<Clump>> {
        Ok(self.run(rows)?.into_iter().filter(|clump| clump.count > 0.0).collect())
    }
}

/// The sample in ascending order: value by value if it is small, and otherwise in cells that are narrow
/// wherever it is dense.
pub(super) fn clumps(rows: &dyn Rows, surveyed: &Surveyed, reading: Reading) -> Result<Vec<Clump>> {
    if surveyed.used <= MOST_SORTED {
        let rows = Collect.run(rows)?;
        return Ok(joined(rows.x.iter().zip(&rows.weight).map(|(&x, &w)| reading.clump(x, w)).collect()));
    }
    let budget = if surveyed.used < 1 << 24 { 1 << 12 } else { 1 << 14 };
    let limits = reading.fold.map_or((surveyed.x.min, surveyed.x.max), |(period, _)| (0.0, period));
    let mut clumps =
        Tally { cells: Cells::even(limits.0, limits.1, budget), limits, reading }.occupied(rows)?;
    for _ in 0..MOST_REFINEMENTS {
        let coarse = too_coarse(&clumps, CROWDED * total(&clumps) / budget as f64);
        let (Some(&first), Some(&last)) = (coarse.first(), coarse.last()) else { break };
        let limits = (clumps[first].low, clumps[last].high);
        // Half of the cells go evenly and half by count, since a pole keeps most of its rows in one clump.
        let rows_in_all: f64 = coarse.iter().map(|&i| clumps[i].count).sum();
        let parts = |clump: &Clump| {
            2 + (0.5 * budget as f64 * (clump.count / rows_in_all + 1.0 / coarse.len() as f64)) as usize
        };
        let mut edges = Vec::new();
        for (i, clump) in clumps.iter().enumerate().take(last + 1).skip(first) {
            let parts = if coarse.binary_search(&i).is_ok() { parts(clump) } else { 1 };
            edges
                .extend((0..parts).map(|k| clump.low + (clump.high - clump.low) * (k as f64 / parts as f64)));
        }
        edges.push(limits.1);
        let finer = Tally { cells: Cells::between(edges), limits, reading }.occupied(rows)?;
        clumps.splice(first..=last, finer);
    }
    Ok(clumps)
}

/// The clumps of several values that are crowded, or far denser than their neighbours, as at an atom or a pole.
fn too_coarse(clumps: &[Clump], crowd: f64) -> Vec<usize> {
    let last = clumps.len().saturating_sub(1);
    let room = |i: usize| {
        let from = if i == 0 { clumps[0].low } else { clumps[i - 1].high };
        clumps.get(i + 1).map_or(clumps[i].high, |next| next.low) - from
    };
    let stands_out = |i: usize| {
        let [before, after] =
            [i.abs_diff(1), last - (last - i).abs_diff(1)].map(|k| clumps[k].count / room(k));
        let expected = 0.5 * (before + after) * room(i) * clumps[i].rows() / clumps[i].count;
        clumps[i].rows() > 1.15 * expected + 6.0 * expected.sqrt() + 20.0
    };
    let hides_detail = |&i: &usize| !clumps[i].is_single() && (clumps[i].count > crowd || stands_out(i));
    (0..clumps.len()).filter(hides_detail).collect()
}
