//! A smooth factor on the waves, for curves whose swings grow or fade along the axis.

use std::f64::consts::TAU;

use eb_core::latent::{Hyper, Matrix};
use eb_core::numeric::simd;

use super::Sites;

/// The log of the factor is a parabola, or on a periodic axis a sinusoid, with these two coefficients.
pub(super) fn hypers() -> [Hyper; 2] {
    [1.4, 0.7].map(|sd| Hyper::normal(0.0, sd).striding(0.4))
}

/// The derivatives of the log of the factor in its coefficients.
pub(super) fn rates(sites: &Sites) -> Matrix {
    Matrix::from_fn(sites.len(), 2, |i, k| {
        let z = 2.0 * sites.t[i].clamp(0.0, 1.0) - 1.0;
        match (sites.periodic, k) {
            (true, _) => (TAU * (sites.t[i] - 0.25 * k as f64)).cos(),
            (false, 0) => z,
            (false, _) => 1.5 * z * z - 0.5,
        }
    })
}

/// Multiplies each of `columns` by the factor.
pub(super) fn apply(hypers: &[Hyper], sites: &Sites, columns: &mut [f64]) {
    let mut factors = rates(sites).apply(&[hypers[0].value, hypers[1].value]);
    simd::exp_slice(&mut factors);
    for column in columns.chunks_mut(sites.len().max(1)) {
        column.iter_mut().zip(&factors).for_each(|(value, factor)| *value *= factor);
    }
}
