//! Rows that are copies of each other, as in a bootstrap sample, a Markov chain or a table with frequency weights.
//!
//! Taken as independent, they would make the density follow their noise. Each copy is instead counted as the share
//! of an observation that gives the counts their true variance.

use super::tally::Clump;
use crate::scatter::{quantile, robust_variance, roughness};

/// A smaller ratio of variance to mean changes the fit too little to act on.
const LEAST_EXCESS: f64 = 1.3;
/// Copies are taken to be the rule from this many values that have them, and this share of all values.
const LEAST_TIED: (f64, f64) = (10.0, 0.15);
/// A value with this many times the usual number of copies is an atom.
const ATOM: f64 = 7.0;
/// Two gaps are alike within this factor, as a ninth of all pairs are between random values.
const ALIKE: f64 = 1.25;
/// Where more of the tied values than this lie between gaps that are alike, rounding made the ties.
const ROUNDED: f64 = 0.3;
/// The same for the share of them that have a neighbour on the next point of a lattice.
const CROWDED: f64 = 0.15;
/// Among fewer blocks, the density's own shape could pass for noise. Each has at least so many rows.
const LEAST_BLOCKS: usize = 256;
const BLOCK_ROWS: f64 = 24.0;

/// How many rows say as much as one independent row, if that is plainly more than one. `step` is that of the
/// lattice on which the clumps lie.
pub(super) fn rows_to_an_observation(clumps: &[Clump], step: Option<f64>) -> Option<f64> {
    from_ties(clumps, step).or_else(|| from_scatter(clumps)).filter(|&rows| rows > LEAST_EXCESS)
}

/// Where each clump is one value, and rounding does not explain its rows.
fn from_ties(clumps: &[Clump], step: Option<f64>) -> Option<f64> {
    let tied = || clumps.windows(3).filter(|three| three[1].rows() > 1.2);
    let count = tied().count() as f64;
    if count < LEAST_TIED.0.max(LEAST_TIED.1 * clumps.len() as f64) || !clumps.iter().all(Clump::is_single) {
        return None;
    }
    let share = |of: &dyn Fn(f64, f64) -> bool| {
        tied().filter(|three| of(three[1].low - three[0].low, three[2].low - three[1].low)).count() as f64
            / count
    };
    if share(&|before, after| before.max(after) < ALIKE * before.min(after)) > ROUNDED
        || step.is_some_and(|step| share(&|before, _| before < 1.5 * step) > CROWDED)
    {
        return None;
    }
    let without_atoms = |usual: f64| {
        let ordinary = || clumps.iter().filter(move |clump| clump.rows() <= ATOM * usual);
        ordinary().map(|clump| clump.count.powi(2)).sum::<f64>()
            / ordinary().map(|clump| clump.squares).sum::<f64>()
    };
    Some(without_atoms(without_atoms(quantile(clumps.iter().map(Clump::rows).collect(), 0.5))))
}

/// From how far the log density of narrow blocks lies from the cubic through four of their neighbours.
fn from_scatter(clumps: &[Clump]) -> Option<f64> {
    // Each block's middle, log density, and the variance of that if rows are independent.
    let (mut blocks, mut open) = (Vec::<[f64; 3]>::new(), None::<(Clump, usize)>);
    for (k, &clump) in clumps.iter().enumerate() {
        match &mut open {
            Some((block, first)) if block.rows() >= BLOCK_ROWS && k >= *first + 2 => {
                let width = clump.low - block.low;
                blocks.push([block.low + 0.5 * width, (block.count / width).ln(), block.rows().recip()]);
                open = Some((clump, k));
            }
            Some((block, _)) => block.absorb(clump),
            None => open = Some((clump, k)),
        }
    }
    (blocks.len() >= LEAST_BLOCKS).then_some(())?;
    // The variance of these has a standard error of about 3/√count.
    let squares: Vec<f64> = blocks.windows(5).step_by(2).map(roughness).collect();
    let error = 3.0 / (squares.len() as f64).sqrt();
    Some(robust_variance(squares)).filter(|&ratio| ratio.is_finite() && ratio > LEAST_EXCESS + 3.0 * error)
}
