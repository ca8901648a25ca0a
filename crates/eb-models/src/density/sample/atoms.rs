//! Point masses: values that occur far more often than their neighbours would suggest.

use serde::{Deserialize, Serialize};

use super::tally::Clump;

/// An atom has this many times the rows that its neighbours suggest, and more than chance can add.
const EXCESS: f64 = 3.0;
const DEVIATIONS: f64 = 4.0;
/// Off a lattice, the neighbours on each side whose median counts, so that two atoms do not hide each other.
const NEIGHBOURS: usize = 5;

/// A value that a share of the population takes exactly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Atom {
    /// The value.
    pub value: f64,
    /// Its probability.
    pub share: f64,
}

/// Takes the atoms out of ascending clumps, which lie on a lattice if there is a `step`, and returns them.
pub(super) fn split_off(clumps: &mut Vec<Clump>, step: Option<f64>) -> Vec<Clump> {
    let kept_shares: Vec<(usize, f64)> = (0..clumps.len())
        .filter(|&i| clumps[i].is_single() && clumps[i].rows() > EXCESS + DEVIATIONS)
        .filter_map(|i| {
            let (most, usual) =
                step.map_or_else(|| (among_values(clumps, i), 0.0), |step| on_lattice(clumps, i, step));
            let rows = clumps[i].rows();
            (rows > EXCESS * most + DEVIATIONS * most.sqrt()).then_some((i, usual / rows))
        })
        .collect();
    let atoms = kept_shares.iter().map(|&(i, kept)| clumps[i].times(1.0 - kept)).collect();
    kept_shares.iter().for_each(|&(i, kept)| clumps[i] = clumps[i].times(kept));
    clumps.retain(|clump| clump.count > 0.0);
    atoms
}

/// The usual number of rows to a value near clump `i`.
fn among_values(clumps: &[Clump], i: usize) -> f64 {
    let median = |side: &[Clump]| {
        let mut rows: Vec<f64> = side.iter().map(|c| if c.is_single() { c.rows() } else { 1.0 }).collect();
        rows.sort_by(f64::total_cmp);
        rows.get(rows.len().saturating_sub(1) / 2).copied().unwrap_or(1.0)
    };
    median(&clumps[i.saturating_sub(NEIGHBOURS)..i])
        .max(median(&clumps[i + 1..clumps.len().min(i + 1 + NEIGHBOURS)]))
}

/// The most rows that a smooth density could give lattice point `i`, and the number that it probably does.
fn on_lattice(clumps: &[Clump], i: usize, step: f64) -> (f64, f64) {
    let rows_at = |steps: f64| {
        let x = clumps[i].low + steps * step;
        let k = clumps.partition_point(|clump| clump.high < x - 0.5 * step);
        let found = clumps.get(k).filter(|clump| clump.low < x + 0.5 * step);
        found.map_or(0.0, |clump| clump.rows() / (1.0 + (clump.high - clump.low) / step))
    };
    // A density that climbs steeply towards the point may go on climbing.
    let continued = |side: f64| {
        let (near, far) = (rows_at(side) + 1.0, rows_at(2.0 * side) + 1.0);
        near * (near / far).max(1.0)
    };
    // Where people round to every other point, those two steps away are the ones to compare with.
    let heaped = rows_at(-2.0).min(rows_at(2.0));
    (continued(-1.0).max(continued(1.0)).max(heaped), 0.5 * (rows_at(-1.0) + rows_at(1.0)))
}
