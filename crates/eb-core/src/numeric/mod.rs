//! Special functions, quadrature, roots, random streams and vector kernels.

mod matrix;
pub mod normal;
mod quadratic_form;
mod quadrature;
pub mod random;
mod root;
mod shares;
pub mod simd;
pub mod student;

pub use matrix::Matrix;
pub use quadratic_form::{Cdf, QuadraticForm, Saddle};
pub use quadrature::GaussLegendre;
pub use root::{minimum, root, root_of_increasing};
pub(crate) use shares::{Share, Shares};

/// log Σ exp(x), without overflow; −∞ for no terms.
pub fn log_sum_exp(values: &[f64]) -> f64 {
    let top = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if top.is_finite() { top + values.iter().map(|x| (x - top).exp()).sum::<f64>().ln() } else { top }
}

/// `count` evenly spaced points from `first` to `last`, both included exactly.
pub fn linspace(first: f64, last: f64, count: usize) -> impl DoubleEndedIterator<Item = f64> + Clone {
    let step = (last - first) / (count.max(2) - 1) as f64;
    (0..count).map(move |k| if k > 0 && k + 1 == count { last } else { first + step * k as f64 })
}

/// log Γ(x) for x > 0.
pub fn ln_gamma(x: f64) -> f64 {
    special::Gamma::ln_gamma(x).0
}
