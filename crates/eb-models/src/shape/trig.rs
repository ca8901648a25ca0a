//! Cosines and sines of all multiples of an angle, by recurrence.

use std::f64::consts::{PI, SQRT_2};

use eb_core::numeric::Matrix;
use eb_core::numeric::simd::{self, polynomial, vectorized};

/// The Taylor series of sin(πx)/x in x², good to rounding for |x| ≤ ½.
const SINE: [f64; 11] = {
    let mut series = [PI; 11];
    let mut k = 1;
    while k < 11 {
        series[k] = -series[k - 1] * PI * PI / (2 * k * (2 * k + 1)) as f64;
        k += 1;
    }
    series
};

#[inline(always)]
fn cos_pi(x: f64) -> f64 {
    let from_zero = 0.5 - (x - 2.0 * (0.5 * x).round_ties_even()).abs();
    from_zero * polynomial(from_zero * from_zero, &SINE)
}

/// The first `terms` functions of the orthonormal basis on [0, 1], a column each: 1, √2 cos πu, √2 cos 2πu, …;
/// on a circle, 1, √2 cos 2πu, √2 sin 2πu, √2 cos 4πu, …
pub(crate) fn orthonormal(places: &[f64], terms: usize, periodic: bool) -> Matrix {
    let mut values = Matrix::zeros(places.len(), terms);
    if periodic {
        let pairs = terms / 2;
        let mut both = Matrix::zeros(places.len(), 2 * pairs);
        Angles::new(places.iter().map(|u| 2.0 * u).collect()).both(both.block_mut(0..2 * pairs));
        for j in 1..terms {
            values.column_mut(j).copy_from_slice(both.column((j - 1) / 2 + pairs * ((j - 1) % 2)));
        }
    } else {
        Angles::new(places.to_vec()).cosines(values.block_mut(1..terms));
    }
    values.block_mut(1..terms).iter_mut().for_each(|value| *value *= SQRT_2);
    values.column_mut(0).fill(1.0);
    values
}

/// Angles, in half turns.
pub(crate) struct Angles {
    half_turns: Vec<f64>,
    cosines: Vec<f64>,
}

impl Angles {
    pub fn new(half_turns: Vec<f64>) -> Self {
        let mut cosines = half_turns.clone();
        simd::apply(&mut cosines, cos_pi);
        Self { half_turns, cosines }
    }

    /// Fills `out` with cos jφ at every angle, for j = 1, 2, … in turn.
    pub fn cosines(&self, out: &mut [f64]) {
        self.recur(1.0, &self.cosines, out);
    }

    /// The same for sin jφ.
    pub fn sines(&self, out: &mut [f64]) {
        let mut sines: Vec<f64> = self.half_turns.iter().map(|x| x - 0.5).collect();
        simd::apply(&mut sines, cos_pi);
        self.recur(0.0, &sines, out);
    }

    /// Cosines in the first half of `out`, and sines in the second.
    pub fn both(&self, out: &mut [f64]) {
        let (cosines, sines) = out.split_at_mut(out.len() / 2);
        self.cosines(cosines);
        self.sines(sines);
    }

    /// The derivatives of [`Self::both`] in φ, times `rate`.
    pub fn slopes_of_both(&self, rate: f64, out: &mut [f64]) {
        let (of_cosines, of_sines) = out.split_at_mut(out.len() / 2);
        self.slopes_of_cosines(rate, of_cosines);
        self.cosines(of_sines);
        self.multiply_by_order(rate, of_sines);
    }

    /// The derivatives of [`Self::cosines`] in φ, times `rate`.
    pub fn slopes_of_cosines(&self, rate: f64, out: &mut [f64]) {
        self.sines(out);
        self.multiply_by_order(-rate, out);
    }

    fn multiply_by_order(&self, rate: f64, out: &mut [f64]) {
        for (j, column) in out.chunks_mut(self.cosines.len().max(1)).enumerate() {
            let factor = rate * (j + 1) as f64;
            column.iter_mut().for_each(|value| *value *= factor);
        }
    }

    fn recur(&self, zeroth: f64, first: &[f64], out: &mut [f64]) {
        let zeroth = vec![zeroth; first.len()];
        let mut columns = out.chunks_mut(first.len().max(1));
        let Some(column) = columns.next() else { return };
        column.copy_from_slice(first);
        vectorized(
            #[inline(always)]
            || {
                let (mut before, mut last) = (&zeroth[..], first);
                for column in columns {
                    for (((out, cosine), last), before) in
                        column.iter_mut().zip(&self.cosines).zip(last).zip(before)
                    {
                        *out = 2.0 * cosine * last - before;
                    }
                    (before, last) = (last, column);
                }
            },
        );
    }
}
