//! The posterior of the coefficients, with the doubt about the hyper-parameters.

use serde::{Deserialize, Serialize};

use super::{Matrix, Motion};
use crate::numeric::simd::dot;

/// A Gaussian posterior of θ and η.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Posterior {
    /// The mode of θ.
    pub coefficients: Vec<f64>,
    /// The noise variance σ².
    pub noise_variance: f64,
    /// F, lower triangular: given η, the covariance of θ is σ²FᵀF.
    pub factor: Matrix,
    /// The share of each coefficient that the data fix; the sum is the effective number of parameters.
    pub learnt: Vec<f64>,
    /// ∂θ̂/∂η.
    pub sensitivity: Matrix,
    /// G, lower triangular: the covariance of η is GᵀG.
    pub hyper_factor: Matrix,
}

impl Posterior {
    /// A matrix B for which BBᵀ is the covariance of Φθ given η, at the sites that are the rows of `basis`.
    pub fn spread(&self, basis: &Matrix) -> Matrix {
        basis.times_transposed(&self.factor).scale_rows(&vec![self.noise_variance.sqrt(); basis.rows()])
    }

    /// The same for the covariance that the doubt about η adds, to first order.
    pub fn hyper_spread(&self, basis: &Matrix, motions: &[Motion]) -> Matrix {
        let mut moves = basis.times(&self.sensitivity);
        motions.iter().for_each(|motion| motion.add_moves(&self.coefficients, &mut moves));
        moves.times_transposed(&self.hyper_factor)
    }

    /// The posterior variance of hyper-parameter `k`.
    pub fn hyper_variance(&self, k: usize) -> f64 {
        dot(self.hyper_factor.column(k), self.hyper_factor.column(k))
    }

    /// Whether the parts have the sizes that these numbers of coefficients and hyper-parameters call for.
    pub fn has_size(&self, coefficients: usize, hypers: usize) -> bool {
        let sized = |matrix: &Matrix, size| matrix.is_whole() && (matrix.rows(), matrix.columns()) == size;
        [self.coefficients.len(), self.learnt.len()] == [coefficients; 2]
            && sized(&self.factor, (coefficients, coefficients))
            && sized(&self.sensitivity, (coefficients, hypers))
            && sized(&self.hyper_factor, (hypers, hypers))
    }
}
