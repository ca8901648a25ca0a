//! The information on a run of cosines, which two passes over them give.

use std::ops::Range;

use super::Matrix;
use crate::numeric::simd::{product, sum};

/// Basis functions that are `amplitude` · cos jφ for j = 1, 2, …, where φ is any function of the site.
#[derive(Clone, Debug)]
pub struct Cosines {
    /// Their place in the basis.
    pub columns: Range<usize>,
    /// Their common size.
    pub amplitude: f64,
}

impl Cosines {
    /// The lower triangle of ΦᵀWΦ, by 2 cos jφ cos kφ = cos (j − k)φ + cos (j + k)φ.
    pub(super) fn gram(&self, basis: &Matrix, weights: &[f64]) -> Matrix {
        let (Range { start, end }, size) = (self.columns.clone(), basis.columns());
        let against = |j: usize| basis.apply_transposed(&product(weights, basis.column(j)));
        // Σ w cos lφ times half the squared amplitude, for l up to twice the number of cosines.
        let (terms, mut sums) = (end - start, vec![0.5 * self.amplitude.powi(2) * sum(weights)]);
        sums.extend(basis.apply_transposed(weights)[start..end].iter().map(|sum| 0.5 * self.amplitude * sum));
        for (k, with_last) in (1..).zip(&against(end - 1)[start..end]) {
            sums.push(with_last - sums[terms - k]);
        }
        let mut gram = Matrix::zeros(size, size);
        for k in 0..terms {
            let pairs = sums.iter().zip(&sums[2 * k + 2..]);
            gram.column_mut(start + k)[start + k..end]
                .iter_mut()
                .zip(pairs)
                .for_each(|(out, (a, b))| *out = a + b);
        }
        for j in (0..start).chain(end..size) {
            for (i, entry) in against(j).into_iter().enumerate() {
                gram[(i.max(j), i.min(j))] = entry;
            }
        }
        gram
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_plain_product() {
        let entry = |i: usize, j: usize| match j {
            2..12 => 1.5 * ((j - 1) as f64 * (i as f64).sqrt()).cos(),
            _ => ((i * j) as f64).sin(),
        };
        let (basis, roots) = (Matrix::from_fn(30, 14, entry), (1..=30).map(f64::from).collect::<Vec<_>>());
        let quick = Cosines { columns: 2..12, amplitude: 1.5 }.gram(&basis, &product(&roots, &roots));
        let plain = basis.scale_rows(&roots).gram();
        assert!(quick.into_values().iter().zip(plain.into_values()).all(|(a, b)| (a - b).abs() < 1e-9));
    }
}
