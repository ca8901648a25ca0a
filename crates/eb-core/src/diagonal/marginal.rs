//! The posterior of one coordinate under one prior.

use super::{Sequence, Tilted};
use crate::Weighted;
use crate::numeric::normal;
use crate::numeric::random::{self, Stream};
use crate::prior::Prior;

/// The posterior law of one coordinate θᵢ.
#[derive(Clone, Debug)]
pub enum Marginal {
    /// A normal law; with a standard deviation of 0, a point mass.
    Normal {
        /// The mean.
        mean: f64,
        /// The standard deviation.
        sd: f64,
    },
    /// `scale` times a tilted coordinate law.
    Tilted {
        /// The law at unit scale.
        unit: Box<Tilted>,
        /// The sieve's scale.
        scale: f64,
    },
}

impl Sequence {
    /// The weighted laws that make up the posterior of the coordinate in `row`, under a mixture of priors.
    pub fn marginals(&self, mixture: &[Weighted], row: usize) -> Vec<(f64, Marginal)> {
        let mut laws: Vec<(f64, Marginal)> = Vec::with_capacity(mixture.len());
        let mut last = None;
        for Weighted { weight, prior } in mixture {
            // Neighbouring sieves mostly agree on a coordinate, whose quadrature then serves them all.
            let kind = prior.as_sieve().map(|sieve| (row < sieve.terms).then_some(sieve.scale));
            match laws.last_mut() {
                Some(law) if kind.is_some() && kind == last => law.0 += weight,
                _ => laws.push((*weight, self.marginal(prior, row))),
            }
            last = kind;
        }
        laws
    }

    /// The posterior of the coordinate in `row` under `prior`.
    pub fn marginal(&self, prior: &Prior, row: usize) -> Marginal {
        let (value, error, gain) = (self.values[row], self.error(row), self.gain(row));
        if error == 0.0 && self.seen(row) {
            return Marginal::Normal { mean: value / gain, sd: 0.0 };
        }
        let error = error.max(self.floor);
        let (z, sharpness) =
            if self.seen(row) { (gain.signum() * value / error, gain.abs() / error) } else { (0.0, 0.0) };
        match prior.as_sieve() {
            Some(sieve) if row < sieve.terms && !prior.is_gaussian() => {
                let unit = Box::new(Tilted::new(sieve.law, z, sharpness * sieve.scale));
                Marginal::Tilted { unit, scale: sieve.scale }
            }
            _ => {
                let sd = (-0.5 * prior.log_variance(row as f64 + 1.0)).exp().hypot(sharpness).recip();
                Marginal::Normal { mean: z * (sd * sharpness) * sd + 0.0, sd }
            }
        }
    }
}

impl Marginal {
    /// The mean.
    pub fn mean(&self) -> f64 {
        match self {
            Self::Normal { mean, .. } => *mean,
            Self::Tilted { unit, scale } => scale * unit.mean(),
        }
    }

    /// The variance.
    pub fn variance(&self) -> f64 {
        match self {
            Self::Normal { sd, .. } => sd * sd,
            Self::Tilted { unit, scale } => scale * scale * unit.variance(),
        }
    }

    /// The fourth central moment over the squared variance.
    pub fn kurtosis(&self) -> f64 {
        match self {
            Self::Normal { .. } => 3.0,
            Self::Tilted { unit, .. } => unit.kurtosis(),
        }
    }

    /// P(θᵢ ≤ x).
    pub fn cdf(&self, x: f64) -> f64 {
        match self {
            Self::Normal { mean, sd: 0.0 } => f64::from(x >= *mean),
            Self::Normal { mean, sd } => normal::cdf((x - mean) / sd),
            Self::Tilted { unit, scale } => unit.cdf(x / scale),
        }
    }

    /// The inverse of [`Marginal::cdf`], for a probability strictly between 0 and 1.
    pub fn quantile(&self, probability: f64) -> f64 {
        match self {
            Self::Normal { mean, sd } => mean + sd * normal::quantile(probability),
            Self::Tilted { unit, scale } => scale * unit.quantile(probability),
        }
    }

    /// One draw.
    pub fn draw(&self, stream: &mut Stream) -> f64 {
        match self {
            Self::Normal { mean, sd } => mean + sd * random::normal(stream),
            Self::Tilted { .. } => self.quantile(random::uniform(stream)),
        }
    }
}
