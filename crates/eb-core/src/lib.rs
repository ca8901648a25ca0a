//! Sequence priors, likelihoods and marginal likelihood for empirical Bayes.

mod error;
pub mod latent;
pub mod numeric;
pub mod prior;
pub mod search;

pub use error::{Error, Result};
