//! The true sequence θ₀, and the classes that it belongs to.

use std::sync::Arc;

use eb_core::{Error, Result};
use serde::Serialize;

use crate::series::Rest;
use crate::{Operator, within};

/// A listed truth is summed term by term, about a hundred times for each εₙ.
const LONGEST: usize = 1_000_000;
const LARGEST: f64 = 1e50;
/// The polished-tail ratio of a power law is within 1e-3 of its limit by this index.
const POLISHED_SCAN: usize = 4096;

/// A square-summable sequence θ₀.
#[derive(Clone, Debug, PartialEq)]
pub struct Truth(Kind);

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Power(f64),
    Listed(Arc<[f64]>),
}

/// The least L₀ with Σ_{i≥N} θᵢ² ≤ L₀ Σ_{N≤i≤ρN} θᵢ² for every N ≥ N₀.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PolishedTail {
    /// L₀; infinite if a block is empty while later terms are not.
    pub constant: f64,
    /// The N that needs it, or `None` if that is the limit N → ∞.
    pub worst: Option<usize>,
}

impl Truth {
    /// θ₀ = 0.
    pub fn zero() -> Self {
        Self(Kind::Listed(Arc::from([])))
    }

    /// θᵢ = i^(−1/2−β), the edge of the class Θ_β(1).
    pub fn power(beta: f64) -> Result<Self> {
        let summable = |error: Error| match error {
            Error::Setting { name, reason } if beta <= 0.0 => {
                Error::setting(&name, format!("{reason}; at 0 and below the truth is not square-summable"))
            }
            other => other,
        };
        Ok(Self(Kind::Power(within("beta", beta, 0.001, 50.0).map_err(summable)?)))
    }

    /// These values, then zeros.
    pub fn listed(values: &[f64]) -> Result<Self> {
        if values.len() > LONGEST {
            return Err(Error::data(format!("a truth may list {LONGEST} values, not {}", values.len())));
        }
        if let Some(row) = values.iter().position(|value| value.is_nan() || value.abs() > LARGEST) {
            let reason = format!(
                "a value of the truth must be from -{LARGEST:e} to {LARGEST:e}, not {:?}",
                values[row]
            );
            return Err(Error::row(row as u64, reason));
        }
        let length = values.iter().rposition(|&value| value != 0.0).map_or(0, |last| last + 1);
        Ok(Self(Kind::Listed(values[..length].into())))
    }

    /// β, if this is a power truth.
    pub fn beta(&self) -> Option<f64> {
        match self.0 {
            Kind::Power(beta) => Some(beta),
            Kind::Listed(_) => None,
        }
    }

    /// The index of the last listed value that is not zero; 0 for a power truth.
    pub fn listed_length(&self) -> usize {
        match &self.0 {
            Kind::Power(_) => 0,
            Kind::Listed(values) => values.len(),
        }
    }

    /// θᵢ at i = `index`, counted from 1.
    pub fn value(&self, index: f64) -> f64 {
        match &self.0 {
            Kind::Power(beta) => index.powf(-0.5 - beta),
            Kind::Listed(values) => values.get((index as usize).wrapping_sub(1)).copied().unwrap_or(0.0),
        }
    }

    pub(crate) fn log_square(&self, index: f64) -> f64 {
        match self.0 {
            Kind::Power(beta) => -(1.0 + 2.0 * beta) * index.ln(),
            Kind::Listed(_) => 2.0 * self.value(index).abs().ln(),
        }
    }

    /// Σ θᵢ² over i > `after`.
    pub fn squares_after(&self, after: usize) -> f64 {
        self.rest(Rest::After(after as f64), Operator::Direct)
    }

    /// What remains of Σ κᵢ²θᵢ².
    pub(crate) fn rest(&self, rest: Rest, operator: Operator) -> f64 {
        let log_term = |index| self.log_square(index) + 2.0 * operator.log_gain(index);
        match (&self.0, rest) {
            (Kind::Power(_), _) => rest.of(&log_term),
            (Kind::Listed(values), Rest::After(after)) => (after as usize..values.len())
                .map(|row| log_term(row as f64 + 1.0).exp())
                .fold(0.0, |a, b| a + b),
            (Kind::Listed(_), _) => 0.0,
        }
    }

    /// The least M with θ₀ in Θ_β(M) = {θᵢ² ≤ M i^(−1−2β)}; ∞ if there is none.
    pub fn hyperrectangle(&self, beta: f64) -> f64 {
        match self.0 {
            Kind::Power(own) if beta <= own => 1.0,
            Kind::Power(_) => f64::INFINITY,
            Kind::Listed(_) => self.weighted_squares(1.0 + 2.0 * beta).fold(0.0, f64::max),
        }
    }

    /// The least M with θ₀ in the Sobolev ball {Σ i^(2β) θᵢ² ≤ M}; ∞ if there is none.
    pub fn sobolev(&self, beta: f64) -> f64 {
        match self.0 {
            Kind::Power(own) => Rest::After(0.0).of(&|index| (2.0 * (beta - own) - 1.0) * index.ln()),
            Kind::Listed(_) => self.weighted_squares(2.0 * beta).fold(0.0, |a, b| a + b),
        }
    }

    fn weighted_squares(&self, power: f64) -> impl Iterator<Item = f64> {
        (1..=self.listed_length()).map(move |i| (self.log_square(i as f64) + power * (i as f64).ln()).exp())
    }

    /// The polished-tail constant for blocks from N to `rho` · N, over N ≥ `from`.
    pub fn polished_tail(&self, rho: f64, from: usize) -> Result<PolishedTail> {
        within("rho", rho, 1.01, 100.0)?;
        within("start", from as f64, 1.0, 1e4)?;
        let (last, length) = match self.0 {
            Kind::Power(_) => (from + POLISHED_SCAN, (rho * (from + POLISHED_SCAN) as f64) as usize),
            Kind::Listed(_) => (self.listed_length(), self.listed_length()),
        };
        // tails[k] sums the squares after index k.
        let mut tails = vec![self.squares_after(length); length + 1];
        (0..length).rev().for_each(|k| tails[k] = tails[k + 1] + self.value(k as f64 + 1.0).powi(2));
        let limit = self.beta().map_or(1.0, |beta| 1.0 / (1.0 - rho.powf(-2.0 * beta)));
        let ratio = |start: usize| PolishedTail {
            constant: tails[start - 1]
                / (tails[start - 1] - tails[length.min((rho * start as f64) as usize)]),
            worst: Some(start),
        };
        let worse = |a: PolishedTail, b: PolishedTail| if b.constant > a.constant { b } else { a };
        Ok((from..=last).map(ratio).fold(PolishedTail { constant: limit, worst: None }, worse))
    }
}
