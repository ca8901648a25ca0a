//! A plain column-major matrix, whose heavy operations go to faer.

use std::ops::{Index, IndexMut, Range};

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::BlockStructure;
use faer::linalg::matmul::{matmul, triangular};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, MatMut, MatRef, Par};
use serde::{Deserialize, Serialize};

use crate::numeric::simd::{dot, vectorized};

/// A dense matrix whose columns are slices.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Matrix {
    let mut out = Matrix::zeros(left.nrows(), right.ncols());
    matmul(out.view_mut(), Accum::Replace, left, right, 1.0, Par::Seq);
    out
}

impl Matrix {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: vec![0.0; rows * columns] }
    }

    /// The matrix whose entry in row i and column j is `entry(i, j)`.
    pub fn from_fn(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for j in 0..columns {
            values.extend((0..rows).map(|i| entry(i, j)));
        }
        Self { rows, columns, values }
    }

    /// A matrix of one column.
    pub fn from_column(values: Vec<f64>) -> Self {
        Self { rows: values.len(), columns: 1, values }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One column.
    #[inline]
    pub fn column(&self, j: usize) -> &[f64] {
        &self.values[j * self.rows..][..self.rows]
    }

    /// One column, to change.
    #[inline]
    pub fn column_mut(&mut self, j: usize) -> &mut [f64] {
        self.block_mut(j..j + 1)
    }

    /// Adjacent columns end to end, to change.
    #[inline]
    pub fn block_mut(&mut self, columns: Range<usize>) -> &mut [f64] {
        &mut self.values[columns.start * self.rows..columns.end * self.rows]
    }

    /// A copy of adjacent columns.
    pub fn block(&self, columns: Range<usize>) -> Self {
        let values = self.values[columns.start * self.rows..columns.end * self.rows].to_vec();
        Self { rows: self.rows, columns: columns.len(), values }
    }

    /// All columns end to end.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// Whether the stored values fill the stated size, as they must after loading.
    pub fn is_whole(&self) -> bool {
        self.rows.checked_mul(self.columns) == Some(self.values.len())
    }

    /// Adds the columns of `other` on the right.
    pub fn append(&mut self, other: &Self) {
        assert_eq!(self.rows, other.rows);
        self.values.extend(&other.values);
        self.columns += other.columns;
    }

    pub(crate) fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.rows, self.columns)
    }

    fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.rows, self.columns)
    }

    /// AB.
    pub fn times(&self, other: &Self) -> Self {
        product(self.view(), other.view())
    }

    /// AᵀB.
    pub fn transposed_times(&self, other: &Self) -> Self {
        product(self.view().transpose(), other.view())
    }

    /// ABᵀ.
    pub fn times_transposed(&self, other: &Self) -> Self {
        product(self.view(), other.view().transpose())
    }

    /// Av.
    pub fn apply(&self, vector: &[f64]) -> Vec<f64> {
        product(self.view(), MatRef::from_column_major_slice(vector, vector.len(), 1)).values
    }

    /// Aᵀv.
    pub fn apply_transposed(&self, vector: &[f64]) -> Vec<f64> {
        product(self.view().transpose(), MatRef::from_column_major_slice(vector, vector.len(), 1)).values
    }

    /// The lower triangle of AᵀA.
    pub fn gram(&self) -> Self {
        let mut out = Self::zeros(self.columns, self.columns);
        let (full, lower) = (BlockStructure::Rectangular, BlockStructure::TriangularLower);
        let (left, right) = (self.view().transpose(), self.view());
        triangular::matmul(out.view_mut(), lower, Accum::Replace, left, full, right, full, 1.0, Par::Seq);
        out
    }

    /// The lower triangular L with LLᵀ = A, from the lower triangle of A; `None` unless A is positive definite.
    pub fn cholesky(mut self) -> Option<Self> {
        let mut scratch =
            MemBuffer::new(cholesky_in_place_scratch::<f64>(self.rows, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut scratch);
        cholesky_in_place(self.view_mut(), Default::default(), Par::Seq, stack, Default::default()).ok()?;
        Some(self)
    }

    /// log det LLᵀ, for this lower triangular L.
    pub fn log_determinant_of_square(&self) -> f64 {
        2.0 * (0..self.rows).map(|j| self[(j, j)].ln()).sum::<f64>()
    }

    /// The inverse of this lower triangular matrix.
    pub fn lower_inverse(&self) -> Self {
        let mut out = Self::zeros(self.rows, self.rows);
        invert_lower_triangular(out.view_mut(), self.view(), Par::Seq);
        out
    }

    /// Solves LLᵀx = b in place, for this lower triangular L, and returns ‖L⁻¹b‖².
    pub fn solve_square(&self, b: &mut [f64]) -> f64 {
        vectorized(
            #[inline(always)]
            || {
                for j in 0..self.rows {
                    let (column, x) = (self.column(j), b[j] / self[(j, j)]);
                    b[j] = x;
                    b[j + 1..].iter_mut().zip(&column[j + 1..]).for_each(|(b, l)| *b -= l * x);
                }
                let norm = dot(b, b);
                for j in (0..self.rows).rev() {
                    b[j] = (b[j] - dot(&self.column(j)[j + 1..], &b[j + 1..])) / self[(j, j)];
                }
                norm
            },
        )
    }

    /// diag(`factors`) A.
    pub fn scale_rows(mut self, factors: &[f64]) -> Self {
        vectorized(
            #[inline(always)]
            || {
                for j in 0..self.columns {
                    self.column_mut(j).iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
                }
            },
        );
        self
    }

    /// A diag(`factors`).
    pub fn scale_columns(mut self, factors: &[f64]) -> Self {
        for (j, factor) in factors.iter().enumerate() {
            self.column_mut(j).iter_mut().for_each(|value| *value *= factor);
        }
        self
    }

    /// For each row, the inner product of this matrix's row with that of `other`, from its column `first` on.
    pub fn row_products(&self, other: &Self, first: usize) -> Vec<f64> {
        let mut sums = vec![0.0; self.rows];
        vectorized(
            #[inline(always)]
            || {
                for j in 0..self.columns {
                    let pairs = self.column(j).iter().zip(other.column(first + j));
                    sums.iter_mut().zip(pairs).for_each(|(sum, (a, b))| *sum += a * b);
                }
            },
        );
        sums
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.values[j * self.rows + i]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 {
        &mut self.values[j * self.rows + i]
    }
}
