//! One hyper-parameter of a family.

use crate::{Error, Result};

/// What a hyper-parameter measures, which tells a search how to fit its range to the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A pure number, searched over its stated range.
    Shape,
    /// A factor on every standard deviation; it has the units of the data.
    Amplitude,
    /// A position along the sequence, searched no further than the data reach.
    Position,
    /// A rate of decay along the sequence, searched down to far below one over its length.
    Rate,
    /// The whole number of terms of a sieve.
    Terms,
}

/// A positive hyper-parameter: its name, the range that is searched, and its hyper-prior.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hyper {
    /// The name, which is also its option.
    pub name: &'static str,
    /// What it measures.
    pub role: Role,
    /// The least value searched. If this is 0, then 0 is an allowed value.
    pub lower: f64,
    /// The greatest value searched.
    pub upper: f64,
    /// The value, if it is fixed.
    pub fixed: Option<f64>,
    /// The mean of an exponential hyper-prior; without one, the hyper-prior is flat in the coordinate.
    pub prior_mean: Option<f64>,
}

/// Values far outside these make variances overflow, and mean nothing.
const ALLOWED: std::ops::RangeInclusive<f64> = 1e-150..=1e150;
/// Whole numbers up to here are exact as `f64`.
const MOST_TERMS: f64 = 1e15;

impl Hyper {
    /// A pure number, estimated between `lower` and `upper`.
    pub const fn shape(name: &'static str, lower: f64, upper: f64) -> Self {
        Self { name, role: Role::Shape, lower, upper, fixed: None, prior_mean: None }
    }

    /// A factor on every standard deviation, whose range follows the data.
    pub const fn amplitude(name: &'static str) -> Self {
        Self { role: Role::Amplitude, ..Self::shape(name, 1e-6, 1e6) }
    }

    /// A position along the sequence, estimated from `lower` up to the length of the data.
    pub const fn position(name: &'static str, lower: f64) -> Self {
        Self { role: Role::Position, ..Self::shape(name, lower, 1e6) }
    }

    /// Fixed at `value`, unless the user gives another.
    pub const fn fixed_at(self, value: f64) -> Self {
        Self { fixed: Some(value), ..self }
    }

    /// With an exponential hyper-prior of this mean, for hierarchical Bayes.
    pub const fn with_prior_mean(self, mean: f64) -> Self {
        Self { prior_mean: Some(mean), ..self }
    }

    /// The scale on which it is searched: the logarithm, shifted if the range reaches 0.
    pub fn coordinate(&self, value: f64) -> f64 {
        (value + self.shift()).ln()
    }

    /// The inverse of [`Hyper::coordinate`], which gives the ends of the range exactly.
    pub fn value(&self, coordinate: f64) -> f64 {
        let shifted = coordinate.exp();
        let is_at = |&end: &f64| (end + self.shift() - shifted).abs() < 1e-12 * shifted;
        [self.lower, self.upper].into_iter().find(is_at).unwrap_or(shifted - self.shift())
    }

    /// The log density of the hyper-prior at a coordinate, normalised over the range.
    pub(crate) fn log_prior(&self, coordinate: f64) -> f64 {
        let Some(mean) = self.prior_mean else {
            return -(self.coordinate(self.upper) - self.coordinate(self.lower)).ln();
        };
        let mass = (-self.lower / mean).exp() - (-self.upper / mean).exp();
        coordinate - self.value(coordinate) / mean - (mean * mass).ln()
    }

    fn shift(&self) -> f64 {
        if self.lower == 0.0 { 0.1 } else { 0.0 }
    }

    pub(super) fn check(&self, value: f64) -> Result<()> {
        let (least, most) = (ALLOWED.start(), ALLOWED.end());
        let (allowed, rule) = match self.role {
            Role::Terms => (
                (1.0..=MOST_TERMS).contains(&value) && value.fract() == 0.0,
                format!("a whole number from 1 to {MOST_TERMS:e}"),
            ),
            _ if self.lower == 0.0 => {
                ((0.0..=*most).contains(&value), format!("at least 0 and at most {most:e}"))
            }
            _ => (ALLOWED.contains(&value), format!("positive, from {least:e} to {most:e}")),
        };
        if allowed {
            Ok(())
        } else {
            Err(Error::setting(self.name, format!("must be {rule}, not {value:?}")))
        }
    }
}
