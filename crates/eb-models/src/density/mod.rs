//! Density estimation.
//!
//! ```
//! use eb_models::Density;
//!
//! // The quantiles of an exponential law.
//! let sample: Vec<f64> = (0..1000).map(|i| -(1.0 - (f64::from(i) + 0.5) / 1000.0).ln()).collect();
//! let fit = Density::new().min(0.0).fit(&sample)?;
//! assert!((fit.pdf(&[1.0])?[0] - (-1.0_f64).exp()).abs() < 0.01);
//! assert!((fit.quantile(&[0.5])?[0] - 2.0_f64.ln()).abs() < 0.01);
//! let band = fit.curve(&[0.5, 1.0, 2.0])?.band(0.95)?;
//! assert!(band.lower[1] < 0.368 && 0.368 < band.upper[1]);
//! # Ok::<(), eb_core::Error>(())
//! ```

mod auto;
mod bells;
mod bins;
mod counts;
mod ends;
mod evaluate;
mod findings;
mod fit;
mod member;
mod model;

mod piece;
mod sample;
mod scale;
mod series;
mod support;
mod table;

pub use findings::Findings;
pub use fit::DensityFit;
pub use model::Density;
pub use sample::Atom;
pub(crate) use sample::{Clump, Tally};
