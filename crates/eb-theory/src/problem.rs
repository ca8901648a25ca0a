//! A truth, the way it is observed, and the constant K: what εₙ depends on besides the prior.

use eb_core::prior::Prior;
use eb_core::{Error, Result};
use serde::Serialize;

use crate::ball::{GaussianBall, SieveBall};
use crate::series::Rest;
use crate::{Truth, within};

/// The factors κᵢ in Xᵢ = κᵢθᵢ + Zᵢ/√n.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    /// κᵢ = 1.
    #[default]
    Direct,
    /// Mildly ill-posed: κᵢ = i^(−p).
    Decay(f64),
    /// Severely ill-posed: κᵢ = e^(−pi).
    Damping(f64),
}

impl Operator {
    /// log κᵢ at i = `index`.
    pub fn log_gain(self, index: f64) -> f64 {
        match self {
            Self::Direct => 0.0,
            Self::Decay(power) => -power * index.ln(),
            Self::Damping(rate) => -rate * index,
        }
    }

    pub(crate) fn checked(self) -> Result<Self> {
        match self {
            Self::Direct | Self::Decay(0.0) => Ok(Self::Direct),
            Self::Decay(power) => within("decay", power, 0.0, 10.0).map(Self::Decay),
            Self::Damping(rate) => within("damping", rate, 1e-6, 10.0).map(Self::Damping),
        }
    }
}

/// The setting in which priors are compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub(crate) truth: Truth,
    pub(crate) operator: Operator,
    pub(crate) k: f64,
}

impl Problem {
    /// Direct observation of `truth`, with K = 1.
    pub fn new(truth: Truth) -> Self {
        Self { truth, operator: Operator::Direct, k: 1.0 }
    }

    /// An inverse problem. Every distance is then between κθ and κθ₀, as the likelihood sees them.
    pub fn through(self, operator: Operator) -> Result<Self> {
        Ok(Self { operator: operator.checked()?, ..self })
    }

    /// Sets the constant K in the definition of εₙ.
    pub fn with_k(self, k: f64) -> Result<Self> {
        Ok(Self { k: within("k", k, 1e-6, 1e6)?, ..self })
    }

    /// The truth θ₀.
    pub fn truth(&self) -> &Truth {
        &self.truth
    }

    /// The factors κᵢ.
    pub fn operator(&self) -> Operator {
        self.operator
    }

    /// The constant K.
    pub fn k(&self) -> f64 {
        self.k
    }

    /// log Π(‖θ − θ₀‖₂ ≤ `radius`), over the infinite sequence.
    ///
    /// The error is about 1e-12 of max(1, |log Π|) for a Gaussian prior, and 1e-9 for other sieves. The
    /// answer is −∞ if a sieve cannot reach the ball, and may be where it is below −1e150.
    pub fn small_ball(&self, prior: &Prior, radius: f64) -> Result<f64> {
        let square = within("radius", radius, 1e-50, 1e100)?.powi(2);
        self.check(prior)?;
        Ok(match prior.as_sieve().filter(|_| !prior.is_gaussian()) {
            Some(sieve) => SieveBall::new(self, sieve).log_probability(square),
            None => GaussianBall::new(self, prior).log_probability(square),
        })
    }

    /// εₙ(λ): the root of Π(‖θ − θ₀‖₂ ≤ Kε) = exp(−nε²).
    pub fn radius(&self, prior: &Prior, n: f64) -> Result<f64> {
        let price = within("n", n, 1e-6, 1e100)? / (self.k * self.k);
        self.check(prior)?;
        let square = match prior.as_sieve().filter(|_| !prior.is_gaussian()) {
            Some(sieve) => SieveBall::new(self, sieve).balance(price),
            None => GaussianBall::new(self, prior).balance(price),
        };
        let radius = square.sqrt() / self.k;
        if radius.is_normal() {
            Ok(radius)
        } else {
            Err(Error::data(format!("eps cannot be computed for {prior}")))
        }
    }

    /// Σ κᵢ²θ₀ᵢ² and Σ κᵢ²vᵢ over i > `after`: what a truncated sequence leaves out of the truth and the prior.
    pub fn beyond(&self, prior: &Prior, after: usize) -> (f64, f64) {
        let rest = Rest::After(after as f64);
        (self.truth.rest(rest, self.operator), GaussianBall::new(self, prior).variance(rest))
    }

    /// Refuses a prior whose draws are not square-summable, or that is too steep to sum.
    pub(crate) fn check(&self, prior: &Prior) -> Result<()> {
        if let Some(alpha) = prior.get("alpha") {
            within("alpha", alpha, 0.001, 100.0)?;
        }
        if prior.as_sieve().is_some() || Rest::After(0.0).of(&|index| prior.log_variance(index)).is_finite() {
            return Ok(());
        }
        Err(Error::setting("prior", format!("the variances of {prior} must have a finite sum")))
    }
}
