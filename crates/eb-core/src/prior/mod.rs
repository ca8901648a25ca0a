//! Priors on a sequence θ₁, θ₂, …
//!
//! A [`Family`] is a set of priors whose hyper-parameters are each fixed or free, and a [`Prior`] is one
//! member. Either the coordinates are Gaussian with the variances of a [`Spectrum`], or the prior is a
//! sieve: its first coordinates follow a [`Law`] and the rest are zero.

mod description;
mod family;
mod hyper;
mod law;
mod spectra;
mod spectrum;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::description::{Description, Short};
pub use self::family::Family;
use self::family::Shape;
pub use self::hyper::{Hyper, Role};
pub use self::law::Law;
pub use self::spectrum::{Indices, Spectrum};
use crate::{Error, Result};

/// One prior Π_λ: a [`Family`] with a value for every hyper-parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Description", try_from = "Description")]
pub struct Prior {
    shape: Shape,
    values: Vec<f64>,
}

/// A sieve prior Π_N: θᵢ = scale · tᵢ with tᵢ from `law` for i ≤ `terms`, and θᵢ = 0 beyond.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sieve {
    /// N, the number of coordinates that are not zero.
    pub terms: usize,
    /// The scale τ, which is 1 in the talk.
    pub scale: f64,
    /// g, the law of a coordinate at unit scale.
    pub law: Law,
}

impl Prior {
    /// Π_α, with variances i^(−1−2α).
    pub fn regularity(alpha: f64) -> Result<Self> {
        Family::regularity().fix("alpha", alpha)?.prior()
    }

    /// Π_τ, with variances τ² i^(−1−2α).
    pub fn scale(tau: f64, alpha: f64) -> Result<Self> {
        Family::scale().fix("tau", tau)?.fix("alpha", alpha)?.prior()
    }

    /// Π_γ, with variances e^(−γi).
    pub fn exponential(gamma: f64) -> Result<Self> {
        Family::exponential().fix("gamma", gamma)?.prior()
    }

    /// Π_N, with `terms` coordinates from `law`.
    pub fn sieve(terms: usize, law: Law) -> Result<Self> {
        Family::sieve(law).fix("terms", terms as f64)?.prior()
    }

    /// The family's name.
    pub fn name(&self) -> &str {
        self.shape.name()
    }

    /// The hyper-parameters, in the order of [`Family::hypers`].
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The hyper-parameter called `name`.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.shape.hypers().iter().position(|hyper| hyper.name == name).map(|k| self.values[k])
    }

    /// The same prior with hyper-parameter number `position` changed.
    pub fn with_value(&self, position: usize, value: f64) -> Self {
        self.with_values([(position, value)])
    }

    /// The same prior with the hyper-parameters at some positions changed.
    pub(crate) fn with_values(&self, changes: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut changed = self.clone();
        changes.into_iter().for_each(|(position, value)| changed.values[position] = value);
        changed
    }

    /// The sieve, if this prior is one.
    pub fn as_sieve(&self) -> Option<Sieve> {
        match self.shape {
            Shape::Sieve(law) => Some(Sieve { terms: self.values[0] as usize, scale: self.values[1], law }),
            Shape::Gaussian(_) => None,
        }
    }

    /// Whether every coordinate is Gaussian, so that the variances determine the prior.
    pub fn is_gaussian(&self) -> bool {
        self.as_sieve().is_none_or(|sieve| sieve.law == Law::Gaussian)
    }

    /// log Var θᵢ at i = `index`, counted from 1; −∞ beyond a sieve's last term.
    pub fn log_variance(&self, index: f64) -> f64 {
        match &self.shape {
            Shape::Gaussian(spectrum) => spectrum.log_variance(&self.values, index),
            Shape::Sieve(law) if index <= self.values[0] => 2.0 * self.values[1].ln() + law.variance().ln(),
            Shape::Sieve(_) => f64::NEG_INFINITY,
        }
    }

    /// [`Prior::log_variance`] at many indices.
    pub fn log_variances(&self, indices: &Indices) -> Vec<f64> {
        match &self.shape {
            Shape::Gaussian(spectrum) => spectrum.log_variances(&self.values, indices),
            Shape::Sieve(_) => {
                let (last, inside) = (self.values[0], self.log_variance(1.0));
                indices.values().iter().map(|&i| if i <= last { inside } else { f64::NEG_INFINITY }).collect()
            }
        }
    }

    /// The variances of the first `count` coordinates.
    pub fn variances(&self, count: usize) -> Vec<f64> {
        let mut variances = self.log_variances(&Indices::range(0..count));
        crate::numeric::simd::exp_slice(&mut variances);
        variances
    }

    /// The derivative of [`Prior::log_variances`] by the search coordinate ([`Hyper::coordinate`]) of
    /// hyper-parameter number `position`.
    pub fn log_variance_slopes(&self, position: usize, indices: &Indices) -> Vec<f64> {
        // Central differences are then within 1e-10, which spares each family its own derivatives.
        const STEP: f64 = 1e-5;
        let hyper = &self.shape.hypers()[position];
        let coordinate = hyper.coordinate(self.values[position]);
        let moved = |by: f64| hyper.value(coordinate + by);
        let mut slopes = self.with_value(position, moved(STEP)).log_variances(indices);
        let below = self.with_value(position, moved(-STEP)).log_variances(indices);
        for (slope, below) in slopes.iter_mut().zip(below) {
            *slope = if below.is_finite() { (*slope - below) * (0.5 / STEP) } else { 0.0 };
        }
        slopes
    }

    /// The family's name and the hyper-parameters by option name.
    pub fn describe(&self) -> Description {
        let names = self.shape.hypers().into_iter().map(|hyper| hyper.name.to_owned());
        Description {
            family: self.name().to_owned(),
            g: self.as_sieve().map(|sieve| sieve.law),
            values: names.zip(self.values.iter().copied()).collect(),
        }
    }
}

impl PartialEq for Prior {
    fn eq(&self, other: &Self) -> bool {
        self.describe() == other.describe()
    }
}

impl fmt::Display for Prior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe().fmt(f)
    }
}

impl From<Prior> for Description {
    fn from(prior: Prior) -> Self {
        prior.describe()
    }
}

impl TryFrom<Description> for Prior {
    type Error = Error;

    fn try_from(description: Description) -> Result<Self> {
        Family::try_from(description)?.prior()
    }
}
