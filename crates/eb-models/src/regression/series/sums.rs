//! The pass that gives the sums of w·exp(iπmu) and w·y·exp(iπmu) for any design.
//!
//! Rows add their powers of the offset within a fine cell. A Taylor series then makes each sum a few FFTs,
//! so the cost of a row does not depend on the number of terms.

use std::f64::consts::PI;

use eb_core::Result;
use rustdct::num_complex::Complex64;
use rustdct::rustfft::FftPlanner;
use serde::{Deserialize, Serialize};

use super::basis::Basis;
use crate::rows::{Columns, Reduction, Surveyed};

/// With this many cells to a term, a wave turns by at most π/8 from a cell's centre, and the Taylor series
/// with these powers is good to 1e-13.
const CELLS_A_TERM: usize = 8;
const POWERS: usize = 12;

/// The mean of the third column, or 1 without one. Weights are taken relative to a row that has it.
pub(super) fn typical_weight(survey: &Surveyed) -> f64 {
    if survey.weight.width() >= 0.0 { survey.weight.sum / survey.used as f64 } else { 1.0 }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub(super) basis: Basis,
    /// The most terms that the sums must serve.
    pub(super) terms: usize,
    /// Subtracted from y, so that an offset costs no digits.
    pub(super) level: f64,
    pub(super) typical: f64,
    /// Whether the third column holds standard errors, and not weights.
    pub(super) errors: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CellMoments {
    /// For each cell, Σ w dᵏ and Σ w y dᵏ, with d the offset from its centre in cell widths.
    cells: Vec<[[f64; POWERS]; 2]>,
    /// Σ w y².
    pub(super) squares: f64,
    /// Σ log w.
    pub(super) log_weights: f64,
}

impl Reduction for Moments {
    type Sums = CellMoments;

    fn summarize(&self, columns: Columns<'_>, _: u64) -> Result<CellMoments> {
        let count = CELLS_A_TERM * self.terms;
        let mut sums = CellMoments { cells: vec![[[0.0; POWERS]; 2]; count], squares: 0.0, log_weights: 0.0 };
        columns.for_each_usable(|_, x, y, column| {
            let (place, y, ratio) =
                (self.basis.place(x) * count as f64, y - self.level, column / self.typical);
            let weight = if self.errors { ratio.powi(-2).min(1e12) } else { ratio.max(1e-100) };
            let cell = (place as usize).min(count - 1);
            let (offset, mut power) = (place - cell as f64 - 0.5, weight);
            let [plain, with_y] = &mut sums.cells[cell];
            for (plain, with_y) in plain.iter_mut().zip(with_y) {
                (*plain, *with_y, power) = (*plain + power, *with_y + power * y, power * offset);
            }
            sums.squares += weight * y * y;
            sums.log_weights += if weight == 1.0 { 0.0 } else { weight.ln() };
        });
        Ok(sums)
    }

    fn merge(sums: &mut CellMoments, other: CellMoments) {
        let (own, others) =
            (sums.cells.as_flattened_mut().as_flattened_mut(), other.cells.as_flattened().as_flattened());
        own.iter_mut().zip(others).for_each(|(sum, other)| *sum += other);
        sums.squares += other.squares;
        sums.log_weights += other.log_weights;
    }
}

impl CellMoments {
    /// Σ w exp(iπmu) and Σ w y exp(iπmu), for m from 0 to twice the number of terms.
    pub(super) fn waves(&self) -> [Vec<Complex64>; 2] {
        let count = self.cells.len();
        let transform = FftPlanner::new().plan_fft_inverse(2 * count);
        let turn = |m: usize| Complex64::I * PI * m as f64 / count as f64;
        [0, 1].map(|kind| {
            let mut sums = vec![Complex64::ZERO; 2 * count / CELLS_A_TERM + 1];
            // Horner's rule on the series of exp(turn · d).
            for power in (0..POWERS).rev() {
                let mut values: Vec<Complex64> =
                    self.cells.iter().map(|cell| cell[kind][power].into()).collect();
                values.resize(2 * count, Complex64::ZERO);
                transform.process(&mut values);
                for (m, (sum, value)) in sums.iter_mut().zip(values).enumerate() {
                    *sum = value + *sum * turn(m) / (power + 1) as f64;
                }
            }
            sums.iter().enumerate().map(|(m, sum)| sum * (0.5 * turn(m)).exp()).collect()
        })
    }
}
