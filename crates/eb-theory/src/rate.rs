//! Contraction rates, as values.

use std::fmt;

use eb_core::prior::Family;
use eb_core::{Error, Result};
use serde::Serialize;

use crate::{Operator, Truth};

/// The rate n^(−power) (log n)^log_power.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    /// The power of 1/n.
    pub power: f64,
    /// The power of log n.
    pub log_power: f64,
}

/// Where a rate comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The talk states it.
    Talk,
    /// It follows from balancing the terms of εₙ, and agrees with the computed εₙ,₀.
    Derived,
    /// It balances bias and variance; this crate proves nothing about it.
    Expected,
}

/// The rates for one family of priors, over truths with θᵢ² ≤ M i^(−1−2β).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rates {
    /// The sharp rate at which the posterior contracts around θ₀ in ℓ₂.
    pub sharp: Rate,
    /// The talk's upper bound, where that has a larger log factor.
    pub talk: Option<Rate>,
    /// The best rate of any estimator.
    pub minimax: Rate,
    /// The rate of εₙ,₀, which in an inverse problem measures κθ; `None` if the problem is severely ill-posed.
    pub radius: Option<Rate>,
    /// Which case applies, in words.
    pub regime: &'static str,
    /// Where the sharp rate comes from.
    pub source: Source,
}

impl Rate {
    /// n^(−power).
    pub fn polynomial(power: f64) -> Self {
        Self { power, log_power: 0.0 }
    }

    /// The rate in the sup norm of a posterior tuned for ℓ₂, on a bounded basis. If the truth's coefficients
    /// are `aligned` in sign their tail piles up at one point; with random signs only a log factor is lost.
    pub fn sup_norm(beta: f64, aligned: bool) -> Self {
        let power = beta / (1.0 + 2.0 * beta);
        if aligned {
            Self::polynomial((beta - 0.5) / (1.0 + 2.0 * beta))
        } else {
            Self { power, log_power: power }
        }
    }

    /// The value at `n`.
    pub fn at(self, n: f64) -> f64 {
        n.powf(-self.power) * self.log_factor(n)
    }

    /// (log n)^log_power.
    pub fn log_factor(self, n: f64) -> f64 {
        n.ln().powf(self.log_power)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let factor = |base: &str, power: f64| (power != 0.0).then(|| format!("{base}^({})", fraction(power)));
        let factors: Vec<String> =
            [factor("n", -self.power), factor("(log n)", self.log_power)].into_iter().flatten().collect();
        if factors.is_empty() { f.write_str("1") } else { f.write_str(&factors.join(" ")) }
    }
}

/// A small fraction if `value` is one, and four decimals otherwise.
fn fraction(value: f64) -> String {
    match (1..=30).map(f64::from).find(|below| (value * below - (value * below).round()).abs() < 1e-9) {
        Some(1.0) => format!("{value:.0}"),
        Some(below) => format!("{:.0}/{below}", value * below),
        None => format!("{value:.4}"),
    }
}

/// What a family leaves to the data, which is all that its rate depends on.
#[derive(Clone, Copy)]
enum Adaptation {
    Regularity,
    Scale(f64),
    FixedPower(f64),
    /// The number of terms, or the rate of an exponential decay.
    Length,
    FixedExponential,
    FixedSieve,
}

impl Adaptation {
    fn of(family: &Family) -> Option<Self> {
        let fixed = family.describe();
        let [alpha, tau, knee, gamma, terms] =
            ["alpha", "tau", "knee", "gamma", "terms"].map(|name| fixed.get(name));
        Some(match (family.name(), alpha) {
            ("regularity" | "scale" | "matern", None) => Self::Regularity,
            ("matern", _) if knee.is_none() => return None,
            ("scale" | "matern", Some(alpha)) if tau.is_none() => Self::Scale(alpha),
            ("regularity" | "scale" | "matern", Some(alpha)) => Self::FixedPower(alpha),
            ("exponential", _) if gamma.is_some() => Self::FixedExponential,
            ("sieve", _) if terms.is_some() => Self::FixedSieve,
            ("exponential", _) => Self::Length,
            ("sieve", _) if tau.is_some() => Self::Length,
            _ => return None,
        })
    }

    /// The rate for θ under κᵢ = i^(−p), with α and β both raised by `lift`.
    fn rate(self, beta: f64, p: f64, lift: f64) -> (Rate, &'static str) {
        let beta = beta + lift;
        let dimension = 1.0 + 2.0 * beta + 2.0 * p;
        let best = Rate::polynomial(beta / dimension);
        match self {
            Self::Regularity => (best, "the smoothness is estimated, which attains the minimax rate"),
            Self::Scale(alpha) if (beta - alpha - lift - 0.5).abs() < 1e-12 => (
                Rate { log_power: (0.5 + p) / dimension, ..best },
                "beta = alpha + 1/2: scaling loses a log factor",
            ),
            Self::Scale(alpha) if beta < alpha + lift + 0.5 => {
                (best, "beta < alpha + 1/2: scaling attains the minimax rate")
            }
            Self::Scale(alpha) => (
                Rate::polynomial((0.5 + alpha + lift) / (2.0 + 2.0 * (alpha + lift + p))),
                "beta > alpha + 1/2: scaling cannot use the extra smoothness",
            ),
            Self::FixedPower(alpha) => (
                Rate::polynomial(beta.min(alpha + lift) / (1.0 + 2.0 * (alpha + lift + p))),
                "the smoothness is fixed, which is minimax only at alpha = beta",
            ),
            Self::Length => {
                (Rate { log_power: best.power, ..best }, "each term costs log n, which loses a log factor")
            }
            Self::FixedExponential => {
                (Rate { power: 0.0, log_power: -beta }, "a fixed exponential decay oversmooths")
            }
            Self::FixedSieve => (Rate::polynomial(0.0), "a fixed number of terms never reaches the truth"),
        }
    }
}

impl Rates {
    /// The rates of a built-in family, whose free hyper-parameters maximise the marginal likelihood.
    pub fn of(family: &Family, beta: f64, operator: Operator) -> Result<Self> {
        Truth::power(beta)?;
        let Some(adaptation) = Adaptation::of(family) else {
            let reason = format!("no rate is known for {} with these hyper-parameters free", family.name());
            return Err(Error::setting("prior", reason));
        };
        let p = match operator.checked()? {
            Operator::Direct => 0.0,
            Operator::Decay(power) => power,
            Operator::Damping(_) => return Ok(Self::severe(adaptation, beta)),
        };
        let (sharp, regime) = adaptation.rate(beta, p, 0.0);
        let on_boundary = matches!(adaptation, Adaptation::Scale(_)) && sharp.log_power != 0.0;
        let in_talk = matches!(family.name(), "regularity" | "scale") && !on_boundary;
        Ok(Self {
            sharp,
            talk: (on_boundary && p == 0.0).then_some(Rate { log_power: 2.0 * sharp.log_power, ..sharp }),
            minimax: Adaptation::Regularity.rate(beta, p, 0.0).0,
            radius: Some(adaptation.rate(beta, 0.0, p).0),
            regime,
            source: match (p > 0.0, in_talk) {
                (true, _) => Source::Expected,
                (false, true) => Source::Talk,
                (false, false) => Source::Derived,
            },
        })
    }

    fn severe(adaptation: Adaptation, beta: f64) -> Self {
        let logarithmic = |power: f64| Rate { power: 0.0, log_power: -power };
        let sharp = match adaptation {
            Adaptation::FixedPower(alpha) => logarithmic(alpha.min(beta)),
            Adaptation::Scale(alpha) => logarithmic(beta.min(alpha + 0.5)),
            Adaptation::FixedSieve => Rate::polynomial(0.0),
            _ => logarithmic(beta),
        };
        let regime = "severely ill-posed: only about log n coordinates can be seen";
        Self { sharp, talk: None, minimax: logarithmic(beta), radius: None, regime, source: Source::Expected }
    }
}
