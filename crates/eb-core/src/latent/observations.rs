//! The likelihood of a function's values at the sites.

use std::borrow::Cow;

use super::Matrix;
use crate::numeric::simd::dot;

/// Data that depend on a function through its values f at a list of sites.
///
/// The log likelihood is `offset + log_likelihood(f)/σ² − (rows/2) log σ²`, where σ² is given by [`Scale`].
pub trait Observations {
    /// The part of the log likelihood that depends on f, at σ = 1: minus half a sum of squares or deviance.
    fn log_likelihood(&self, values: &[f64]) -> f64;

    /// The part that depends on neither f nor σ.
    fn offset(&self) -> f64;

    /// The derivatives of [`Self::log_likelihood`].
    fn expand(&self, values: &[f64]) -> Expansion<'_>;

    /// Whether the likelihood is Gaussian, so that one Newton step is exact.
    fn is_quadratic(&self) -> bool;

    /// What is known of σ².
    fn scale(&self) -> Scale {
        Scale::KNOWN
    }
}

/// A log likelihood's derivatives at one f.
#[derive(Clone, Debug)]
pub struct Expansion<'a> {
    /// The gradient in f.
    pub score: Vec<f64>,
    /// A square root R of the information RᵀR.
    pub root: Cow<'a, Root>,
    /// The derivative of each site's information in its own f, which makes the evidence's gradient exact.
    pub skew: Option<Vec<f64>>,
}

/// The noise variance σ², which is set to its best value between two limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// The number of observations that share σ².
    pub rows: f64,
    /// The least σ² allowed.
    pub least: f64,
    /// The greatest σ² allowed.
    pub most: f64,
}

impl Scale {
    /// σ = 1.
    pub const KNOWN: Self = Self { rows: 1.0, least: 1.0, most: 1.0 };

    /// The best σ² for a penalised log likelihood, and the value that it gives.
    pub fn profile(&self, penalised: f64) -> (f64, f64) {
        let variance = (-2.0 * penalised / self.rows).clamp(self.least, self.most);
        (variance, penalised / variance - 0.5 * self.rows * variance.ln())
    }
}

/// A sparse matrix R that turns values at the sites into independent readings of unit information.
#[derive(Clone, Debug)]
pub enum Root {
    /// Independent sites.
    Diagonal(Vec<f64>),
    /// A Markov chain along the sites: reading i is `diagonal[i]·f[i] + below[i]·f[i − 1]`.
    Bidiagonal {
        /// The weight of each site in its own reading.
        diagonal: Vec<f64>,
        /// The weight of the site before; the first entry is unused.
        below: Vec<f64>,
    },
    /// Each reading is a weighted sum over adjacent sites, as for rounded or blurred data.
    Windows {
        /// The number of sites.
        sites: usize,
        /// Each reading's first site and weights.
        windows: Vec<(usize, Vec<f64>)>,
    },
}

impl Root {
    /// RA.
    pub fn apply(&self, matrix: &Matrix) -> Matrix {
        match self {
            Self::Diagonal(diagonal) => matrix.clone().scale_rows(diagonal),
            Self::Bidiagonal { diagonal, below } => {
                let mut out = matrix.clone().scale_rows(diagonal);
                for j in 0..matrix.columns() {
                    let before = below[1..].iter().zip(matrix.column(j));
                    out.column_mut(j)[1..].iter_mut().zip(before).for_each(|(out, (b, f))| *out += b * f);
                }
                out
            }
            Self::Windows { windows, .. } => Matrix::from_fn(windows.len(), matrix.columns(), |i, j| {
                dot(&windows[i].1, &matrix.column(j)[windows[i].0..])
            }),
        }
    }

    /// RᵀA.
    pub fn apply_transposed(&self, mut matrix: Matrix) -> Matrix {
        match self {
            Self::Diagonal(diagonal) => matrix.scale_rows(diagonal),
            Self::Bidiagonal { diagonal, below } => {
                let last = diagonal.len() - 1;
                for j in 0..matrix.columns() {
                    let column = matrix.column_mut(j);
                    (0..last)
                        .for_each(|i| column[i] = diagonal[i] * column[i] + below[i + 1] * column[i + 1]);
                    column[last] *= diagonal[last];
                }
                matrix
            }
            Self::Windows { sites, windows } => {
                let mut out = Matrix::zeros(*sites, matrix.columns());
                for j in 0..matrix.columns() {
                    for ((first, weights), reading) in windows.iter().zip(matrix.column(j)) {
                        out.column_mut(j)[*first..]
                            .iter_mut()
                            .zip(weights)
                            .for_each(|(out, w)| *out += w * reading);
                    }
                }
                out
            }
        }
    }

    /// RᵀRA: the information times a matrix.
    pub fn weigh(&self, matrix: &Matrix) -> Matrix {
        self.apply_transposed(self.apply(matrix))
    }

    /// For each i from 0 to the number of sites, the information that links sites before i with the others.
    pub fn links(&self) -> Vec<f64> {
        match self {
            Self::Diagonal(diagonal) => vec![0.0; diagonal.len() + 1],
            Self::Bidiagonal { diagonal, below } => {
                let inner = diagonal.iter().zip(below).skip(1).map(|(d, b)| d * b);
                [0.0].into_iter().chain(inner).chain([0.0]).collect()
            }
            Self::Windows { sites, windows } => {
                let mut links = vec![0.0; sites + 1];
                for (first, weights) in windows {
                    let (total, mut before) = (weights.iter().sum::<f64>(), 0.0);
                    for (link, weight) in links[*first..].iter_mut().zip(weights) {
                        *link += before * (total - before);
                        before += weight;
                    }
                }
                links
            }
        }
    }
}
