//! The coordinate law g of a sieve prior.

use std::f64::consts::LN_2;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::numeric::{ln_gamma, normal, simd};
use crate::{Error, Result};

/// The powers for which the quadratures over g are tested.
const POWERS: std::ops::RangeInclusive<f64> = 0.25..=16.0;

/// The law g of one coordinate, at unit scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Law {
    /// g(t) ∝ exp(−t²/2).
    #[default]
    Gaussian,
    /// g(t) ∝ exp(−|t|).
    Laplace,
    /// g(t) ∝ exp(−|t|^P), for P from 0.25 to 16.
    ExpPower(f64),
}

impl Law {
    /// The P in g(t) ∝ exp(−c|t|^P).
    pub fn power(self) -> f64 {
        match self {
            Self::Gaussian => 2.0,
            Self::Laplace => 1.0,
            Self::ExpPower(power) => power,
        }
    }

    /// log g(0) − log g(t).
    pub fn penalty(self, t: f64) -> f64 {
        match self {
            Self::Gaussian => 0.5 * t * t,
            Self::Laplace => t.abs(),
            Self::ExpPower(power) => t.abs().powf(power),
        }
    }

    /// Replaces each t by its [`Self::penalty`].
    pub fn penalties(self, values: &mut [f64]) {
        match self {
            Self::ExpPower(power) => simd::apply(
                values,
                #[inline(always)]
                |t| if t == 0.0 { 0.0 } else { simd::exp(power * simd::ln(t.abs())) },
            ),
            _ => values.iter_mut().for_each(|t| *t = self.penalty(*t)),
        }
    }

    /// log g(0).
    pub fn log_peak(self) -> f64 {
        match self {
            Self::Gaussian => normal::log_pdf(0.0),
            Self::Laplace => -LN_2,
            Self::ExpPower(power) => -LN_2 - ln_gamma(1.0 + 1.0 / power),
        }
    }

    /// log g(t).
    pub fn log_density(self, t: f64) -> f64 {
        self.log_peak() - self.penalty(t)
    }

    /// The variance of g.
    pub fn variance(self) -> f64 {
        match self {
            Self::Gaussian => 1.0,
            Self::Laplace => 2.0,
            Self::ExpPower(power) => (ln_gamma(3.0 / power) - ln_gamma(1.0 / power)).exp(),
        }
    }

    pub(super) fn checked(self) -> Result<Self> {
        if POWERS.contains(&self.power()) {
            return Ok(self);
        }
        let (least, most) = (POWERS.start(), POWERS.end());
        Err(Error::setting("g", format!("the power must be from {least} to {most}, not {}", self.power())))
    }
}

impl FromStr for Law {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text, text.strip_prefix("exp-power:").and_then(|power| power.parse().ok())) {
            ("gaussian", _) => Ok(Self::Gaussian),
            ("laplace", _) => Ok(Self::Laplace),
            (_, Some(power)) => Self::ExpPower(power).checked(),
            _ => Err(Error::setting("g", format!("must be gaussian, laplace or exp-power:P, not {text:?}"))),
        }
    }
}

impl fmt::Display for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gaussian => f.write_str("gaussian"),
            Self::Laplace => f.write_str("laplace"),
            Self::ExpPower(power) => write!(f, "exp-power:{power}"),
        }
    }
}

impl From<Law> for String {
    fn from(law: Law) -> Self {
        law.to_string()
    }
}

impl TryFrom<String> for Law {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
