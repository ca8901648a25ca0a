//! Sequence priors, likelihoods and marginal likelihood for empirical Bayes.
//!
//! A [`prior::Family`] is a set of priors, a [`Likelihood`] gives the evidence for each, and [`select`] chooses.
//! [`diagonal`] is the likelihood of a sequence in noise, and [`latent`] that of any basis under a log-concave law.
//!
//! ```
//! use eb_core::diagonal::{Gain, Noise, Sequence};
//! use eb_core::prior::Family;
//! use eb_core::{Method, select};
//!
//! let data = Sequence::new(vec![1.1, -0.4, 0.2, 0.05, -0.09, 0.02], Noise::Equal(0.1), Gain::Decay(0.0))?;
//! let chosen = select(&data.likelihood(), &Family::regularity(), Method::Mmle)?;
//! let mean = data.mean(&chosen.components);
//! assert!(mean[0] > 1.0 && mean[5].abs() < 0.01); // the strong coordinate stays, and the weak one shrinks
//! # Ok::<(), eb_core::Error>(())
//! ```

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
