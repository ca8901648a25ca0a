//! The built-in Gaussian families.

use super::{Hyper, Indices, Role, Spectrum};
use crate::numeric::simd;

/// At the upper end v₂/v₁ is below 1e-60, so no data can tell a larger α from it.
const ALPHA: Hyper = Hyper::shape("alpha", 0.0, 100.0).with_prior_mean(1.0);

#[derive(Debug)]
pub(super) struct Regularity;

impl Spectrum for Regularity {
    fn name(&self) -> &str {
        "regularity"
    }

    fn hypers(&self) -> Vec<Hyper> {
        vec![ALPHA]
    }

    fn log_variance(&self, values: &[f64], index: f64) -> f64 {
        Scale.log_variance(&[1.0, values[0]], index)
    }

    fn log_variances(&self, values: &[f64], indices: &Indices) -> Vec<f64> {
        Scale.log_variances(&[1.0, values[0]], indices)
    }
}

#[derive(Debug)]
pub(super) struct Scale;

impl Spectrum for Scale {
    fn name(&self) -> &str {
        "scale"
    }

    fn hypers(&self) -> Vec<Hyper> {
        vec![Hyper::amplitude("tau"), ALPHA.fixed_at(1.0)]
    }

    fn log_variance(&self, values: &[f64], index: f64) -> f64 {
        2.0 * values[0].ln() - (1.0 + 2.0 * values[1]) * index.ln()
    }

    fn log_variances(&self, values: &[f64], indices: &Indices) -> Vec<f64> {
        let (first, power) = (2.0 * values[0].ln(), 1.0 + 2.0 * values[1]);
        let mut logs = indices.logs().to_vec();
        simd::apply(
            &mut logs,
            #[inline(always)]
            |log| first - power * log,
        );
        logs
    }
}

#[derive(Debug)]
pub(super) struct Exponential;

impl Spectrum for Exponential {
    fn name(&self) -> &str {
        "exponential"
    }

    fn hypers(&self) -> Vec<Hyper> {
        vec![Hyper { role: Role::Rate, ..Hyper::shape("gamma", 1e-8, 100.0).with_prior_mean(1.0) }]
    }

    fn log_variance(&self, values: &[f64], index: f64) -> f64 {
        -values[0] * index
    }
}

#[derive(Debug)]
pub(super) struct Matern;

impl Spectrum for Matern {
    fn name(&self) -> &str {
        "matern"
    }

    fn hypers(&self) -> Vec<Hyper> {
        // By α = 30 the spectrum is the squared exponential's, and below a knee of 0.1 it is a power law.
        let alpha = Hyper::shape("alpha", 0.0, 30.0).with_prior_mean(5.0);
        vec![Hyper::amplitude("tau"), alpha, Hyper::position("knee", 0.1)]
    }

    fn log_variance(&self, values: &[f64], index: f64) -> f64 {
        let knee = values[2];
        2.0 * values[0].ln() - (1.0 + 2.0 * values[1]) * (knee.hypot(index) / knee.hypot(1.0)).ln()
    }

    fn log_variances(&self, values: &[f64], indices: &Indices) -> Vec<f64> {
        let (first, power) = (2.0 * values[0].ln(), 0.5 + values[1]);
        let narrowing = 1.0 / (1.0 + values[2] * values[2]);
        let mut logs = indices.values().to_vec();
        simd::apply(
            &mut logs,
            #[inline(always)]
            |index| first - power * simd::ln(1.0 + (index * index - 1.0) * narrowing),
        );
        logs
    }
}

/// Matérn, with offset² added to the variance of the first coordinate, which often holds a signal's level.
#[derive(Debug)]
pub(super) struct OffsetMatern;

impl OffsetMatern {
    pub const OFFSET: Hyper = Hyper::shape("offset", 1e-150, 1e150);
}

impl Spectrum for OffsetMatern {
    fn name(&self) -> &str {
        Matern.name()
    }

    fn hypers(&self) -> Vec<Hyper> {
        [Matern.hypers(), vec![Self::OFFSET]].concat()
    }

    fn log_variance(&self, values: &[f64], index: f64) -> f64 {
        if index == 1.0 { 2.0 * values[0].hypot(values[3]).ln() } else { Matern.log_variance(values, index) }
    }

    fn log_variances(&self, values: &[f64], indices: &Indices) -> Vec<f64> {
        let mut logs = Matern.log_variances(values, indices);
        if let Some(first) = indices.values().iter().position(|&index| index == 1.0) {
            logs[first] = self.log_variance(values, 1.0);
        }
        logs
    }
}
