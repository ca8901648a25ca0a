//! A posterior over the coefficients of a series, as a curve.

use std::f64::consts::PI;

use eb_core::latent::Matrix;
use serde::{Deserialize, Serialize};

use super::basis::Basis;
use crate::curve::{Gaussian, Mixture};
use crate::shape::orthonormal;

/// The spread of the coefficients.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Spread {
    /// Their standard deviations.
    Independent(Vec<f64>),
    /// A square root of their covariance.
    Root(Matrix),
}

/// The posterior under one prior.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Part {
    pub weight: f64,
    pub mean: Vec<f64>,
    pub spread: Spread,
    /// The variance of the terms that are not kept.
    pub left_out: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Series {
    pub(super) basis: Basis,
    pub(super) parts: Vec<Part>,
}

impl Series {
    pub(super) fn x(&self, place: f64) -> f64 {
        self.basis.origin + self.basis.width * place
    }

    pub(super) fn terms(&self) -> usize {
        self.parts.iter().map(|part| part.mean.len()).max().unwrap_or(1)
    }

    /// The highest angular frequency, per unit of x.
    pub fn frequency(&self) -> f64 {
        PI * self.terms() as f64 / self.basis.width
    }

    pub fn is_whole(&self) -> bool {
        let agrees = |part: &Part| match &part.spread {
            Spread::Independent(sds) => sds.len() == part.mean.len(),
            Spread::Root(root) => root.is_whole() && root.rows() == part.mean.len(),
        };
        !self.parts.is_empty() && self.parts.iter().all(|part| !part.mean.is_empty() && agrees(part))
    }

    /// Beyond its interval the series would mirror itself, so the curve keeps its last value instead.
    fn values(&self, part: &Part, at: &[f64]) -> Matrix {
        let places: Vec<f64> = at.iter().map(|&x| self.basis.place(x).clamp(0.0, 1.0)).collect();
        orthonormal(&places, part.mean.len(), self.basis.periodic)
    }
}

impl Mixture for Series {
    fn weights(&self) -> Vec<f64> {
        self.parts.iter().map(|part| part.weight).collect()
    }

    fn component(&self, k: usize, at: &[f64]) -> Gaussian {
        let part = &self.parts[k];
        let values = self.values(part, at);
        // Outside, the doubt grows as that of a random walk which spans the curve's own variation in half a range.
        let variation: f64 = part.mean[1..].iter().map(|mean| mean * mean).sum();
        let outside = |&x: &f64| ((self.basis.place(x) - 0.5).abs() - 0.5).clamp(0.0, 1e100);
        Gaussian {
            mean: values.apply(&part.mean),
            extra: at.iter().map(|x| part.left_out + 4.0 * variation * outside(x)).collect(),
            factor: match &part.spread {
                Spread::Independent(sds) => values.scale_columns(sds),
                Spread::Root(root) => values.times(root),
            },
        }
    }

    fn component_mean(&self, k: usize, at: &[f64]) -> Vec<f64> {
        self.values(&self.parts[k], at).apply(&self.parts[k].mean)
    }
}
