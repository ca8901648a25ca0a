//! Empirical Bayes regression, density estimation and denoising.

pub mod density;
pub mod regression;
pub mod rows;
pub mod white_noise;
