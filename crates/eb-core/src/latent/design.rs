//! A basis and its prior variances, as functions of hyper-parameters.

use serde::{Deserialize, Serialize};

use super::{Cosines, Matrix};
use crate::search::Range;

/// A hyper-parameter on an unbounded scale, with a normal hyper-prior.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hyper {
    /// The present value.
    pub value: f64,
    /// The hyper-prior's mean.
    pub mean: f64,
    /// The hyper-prior's standard deviation.
    pub sd: f64,
    /// The least value allowed.
    pub lower: f64,
    /// The greatest value allowed.
    pub upper: f64,
    /// A move over which the evidence is roughly quadratic.
    pub stride: f64,
}

impl Hyper {
    /// N(`mean`, `sd`²), starting at its mean and free to go wherever the evidence leads.
    pub fn normal(mean: f64, sd: f64) -> Self {
        Self { value: mean, mean, sd, lower: mean - 40.0, upper: mean + 40.0, stride: sd.min(1.0) }
    }

    /// A value that is given.
    pub fn fixed(value: f64) -> Self {
        Self::normal(value, 1e-6).within(value, value)
    }

    /// The same, starting at `value`.
    pub fn starting_at(self, value: f64) -> Self {
        Self { value, ..self }
    }

    /// The same, kept between two bounds.
    pub fn within(self, lower: f64, upper: f64) -> Self {
        Self { lower, upper, ..self }
    }

    /// The same, with another stride.
    pub fn striding(self, stride: f64) -> Self {
        Self { stride, ..self }
    }

    pub(super) fn range(&self) -> Range {
        Range { lower: self.lower, upper: self.upper, stride: self.stride }
    }
}

/// The prior variances s_j of the coefficients, in units of σ².
#[derive(Clone, Debug)]
pub struct Variances {
    /// s_j.
    pub values: Vec<f64>,
    /// ∂ log s_j / ∂η_k, with a row for each coefficient and a column for each hyper-parameter.
    pub log_slopes: Matrix,
}

/// One way in which hyper-parameters move basis functions: ∂Φ_ij/∂η_k = `slopes`_ij · `rates`_ik.
#[derive(Clone, Debug)]
pub struct Motion {
    /// The first basis function that moves.
    pub first_column: usize,
    /// The derivatives of those that move, in some quantity u at each site.
    pub slopes: Matrix,
    /// The first hyper-parameter that moves u.
    pub first_hyper: usize,
    /// ∂u/∂η at each site; `None` where u is the one hyper-parameter itself, such as a peak's position.
    pub rates: Option<Matrix>,
}

impl Motion {
    /// Adds ∂(Φθ)/∂η at fixed θ to `moves`, which has a column for each hyper-parameter.
    pub(super) fn add_moves(&self, coefficients: &[f64], moves: &mut Matrix) {
        let slope = self.slopes.apply(&coefficients[self.first_column..][..self.slopes.columns()]);
        match &self.rates {
            None => moves.column_mut(self.first_hyper).iter_mut().zip(&slope).for_each(|(out, s)| *out += s),
            Some(rates) => {
                for k in 0..rates.columns() {
                    let terms = slope.iter().zip(rates.column(k));
                    moves
                        .column_mut(self.first_hyper + k)
                        .iter_mut()
                        .zip(terms)
                        .for_each(|(out, (s, r))| *out += s * r);
                }
            }
        }
    }
}

/// A basis at the sites, with a Gaussian prior on its coefficients.
pub trait Design: Sized {
    /// The hyper-parameters η, in a fixed order.
    fn hypers(&self) -> Vec<Hyper>;

    /// The same design with other values of the hyper-parameters.
    fn with_values(&self, values: &[f64]) -> Self;

    /// The prior variances.
    fn variances(&self) -> Variances;

    /// Φ, with a row for each site.
    fn basis(&self) -> Matrix;

    /// Whether Φ is the same at every η.
    fn is_rigid(&self) -> bool;

    /// The columns of Φ that are a run of cosines, if it has one. This only saves time.
    fn cosines(&self) -> Option<Cosines> {
        None
    }

    /// How Φ depends on η.
    fn motions(&self) -> Vec<Motion>;
}
