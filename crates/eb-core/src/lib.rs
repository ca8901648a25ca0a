//! Sequence priors, likelihoods and marginal likelihood for empirical Bayes.

pub mod diagonal;
mod error;
pub mod latent;
mod likelihood;
pub mod numeric;
pub mod prior;
pub mod search;
mod select;

pub use error::{Error, Result};
pub use likelihood::{Extent, Likelihood};
pub use select::{Edge, Method, Profile, Selection, Weighted, select};
