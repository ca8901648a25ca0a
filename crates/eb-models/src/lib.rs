//! Empirical Bayes regression, density estimation and denoising.

mod curve;
pub mod density;
mod explore;
mod points;
pub mod regression;
pub mod rows;
mod shape;
pub mod white_noise;
pub use curve::{Band, Curve};
pub use density::{Density, DensityFit};
pub use eb_core::prior::{Family, Law};
pub use eb_core::{Error, Method, Result};
pub use regression::{Regression, RegressionFit};
