//! Empirical Bayes regression, density estimation and denoising.
//!
//! [`Regression`], [`Density`] and [`white_noise::Denoise`] hold settings, all optional, and their `fit` gives a
//! posterior. [`rows`] fits data that lie in pieces.
//!
//! ```
//! use eb_models::{Density, Regression};
//!
//! let x: Vec<f64> = (0..300).map(|i| f64::from(i) / 299.0).collect();
//! let y: Vec<f64> = x.iter().map(|x| x * x + 0.05 * (1e7 * x * x).sin()).collect();
//! let interval = Regression::new().fit(&x, &y)?.curve(&[0.5])?.interval(0.99)?;
//! assert!(interval.lower[0] < 0.25 && 0.25 < interval.upper[0]);
//!
//! let median = Density::new().fit(&y)?.quantile(&[0.5])?[0];
//! assert!((median - 0.25).abs() < 0.03);
//! # Ok::<(), eb_models::Error>(())
//! ```

mod curve;
pub mod density;
mod explore;
mod points;
pub mod regression;
pub mod rows;
mod scatter;
mod shape;
pub mod white_noise;
pub use curve::{Band, Curve};
pub use density::{Density, DensityFit};
pub use eb_core::prior::{Family, Law};
pub use eb_core::{Error, Method, Result};
pub use regression::{Regression, RegressionFit};
