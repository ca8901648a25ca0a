//! A Gaussian prior on the coefficients of a basis, under any log-concave likelihood.
//!
//! The unknown function is f = Φθ at a finite set of sites, with independent θ_j ~ N(0, σ² s_j). A
//! [`Design`] gives Φ and s, both of which may depend on hyper-parameters. [`Observations`] give the
//! likelihood of f. [`fit`] maximises the marginal likelihood: exactly for Gaussian noise, and by Laplace's
//! method for counts, binary responses and densities.

mod cosines;
mod design;
mod evidence;

mod mode;
mod observations;
mod posterior;
#[cfg(test)]
mod tests;

pub use crate::numeric::Matrix;
pub use cosines::Cosines;
pub use design::{Design, Hyper, Motion, Variances};
pub use evidence::{Fit, fit};
pub use observations::{Expansion, Observations, Root, Scale};
pub use posterior::Posterior;
