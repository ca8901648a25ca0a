//! The `theory` commands: the talk's quantities at a given n.

mod balls;
mod conditions;
mod rate;
mod sets;
mod truth;

use eb_core::prior::Family;
use eb_theory::{Constants, Operator, Problem, Truth};
use serde::{Deserialize, Serialize};

pub use self::balls::{RadiusOptions, SmallBallOptions};
pub use self::conditions::ConditionsOptions;
pub use self::rate::RateOptions;
pub use self::sets::SetsOptions;
pub use self::truth::TruthOptions;
use crate::options::PriorOptions;
use crate::report::short;
use crate::{Error, Result};

/// The true sequence.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct TrueSequence {
    /// The truth is i^(-1/2-B)
    #[arg(long, value_name = "B")]
    pub beta: Option<f64>,
    /// The truth's first coordinates; the rest are zero.
    #[arg(skip)]
    pub truth: Option<Vec<f64>>,
}

/// The factors of an inverse problem.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct OperatorOptions {
    /// A mildly ill-posed problem: coordinate i is seen through the factor i^(-P)
    #[arg(long, value_name = "P")]
    pub decay: Option<f64>,
    /// A severely ill-posed problem: coordinate i is seen through the factor exp(-P i)
    #[arg(long, value_name = "P")]
    pub damping: Option<f64>,
}

/// The constants that the talk leaves open.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct ConstantOptions {
    /// K: eps_n is defined by the ball of radius K eps [default: 1]
    #[arg(long, value_name = "K")]
    pub k: Option<f64>,
    /// m_n, the fastest rate considered [default: sqrt(log n / n)]
    #[arg(long, value_name = "M")]
    pub floor: Option<f64>,
    /// M_n, the factor on the best radius that bounds Lambda_0 [default: 1.3 + 2 / (sqrt(n) eps_n0)]
    #[arg(long, value_name = "M")]
    pub slack: Option<f64>,
}

impl TrueSequence {
    /// The truth, if one was given.
    pub(crate) fn given(&self) -> Result<Option<Truth>> {
        match (self.beta, &self.truth) {
            (Some(_), Some(_)) => Err(Error::setting("truth", "cannot be given together with --beta")),
            (Some(beta), None) => Truth::power(beta).map(Some),
            (None, values) => values.as_deref().map(Truth::listed).transpose(),
        }
    }

    /// The problem, whose truth is zero unless one was given.
    fn problem(&self, operator: &OperatorOptions, k: Option<f64>) -> Result<Problem> {
        operator.problem(self.given()?.unwrap_or_else(Truth::zero), k)
    }
}

impl OperatorOptions {
    fn operator(&self) -> Result<Operator> {
        match (self.decay, self.damping) {
            (Some(_), Some(_)) => Err(Error::setting("damping", "cannot be given together with --decay")),
            (decay, damping) => {
                Ok(decay.map(Operator::Decay).or(damping.map(Operator::Damping)).unwrap_or_default())
            }
        }
    }

    pub(crate) fn problem(&self, truth: Truth, k: Option<f64>) -> Result<Problem> {
        Problem::new(truth).through(self.operator()?)?.with_k(k.unwrap_or(1.0))
    }
}

impl ConstantOptions {
    pub(crate) fn constants(&self) -> Constants {
        Constants { floor: self.floor, slack: self.slack }
    }
}

/// The family that was named, or else the one called `default`.
pub(crate) fn family(options: &PriorOptions, default: &str) -> Result<Family> {
    let named =
        PriorOptions { prior: options.prior.clone().or_else(|| Some(default.to_owned())), ..options.clone() };
    let reason = || format!("auto has no theory; name one of {}", Family::NAMES.join(", "));
    named.family()?.ok_or_else(|| Error::setting("prior", reason()))
}

fn required(name: &str, value: Option<f64>) -> Result<f64> {
    value.ok_or_else(|| Error::setting(name, "is required"))
}

fn describe_truth(truth: &Truth) -> String {
    match (truth.beta(), truth.listed_length()) {
        (Some(beta), _) => format!("θ0_i = i^(-1/2-β) with β = {}", short(beta)),
        (None, 0) => "θ0 = 0".to_owned(),
        (None, length) => format!("θ0 as listed, and zero after coordinate {length}"),
    }
}

/// The truth and the way it is observed, in words.
pub(crate) fn describe(problem: &Problem) -> String {
    let seen = match problem.operator() {
        Operator::Direct => String::new(),
        Operator::Decay(power) => format!(", seen through κ_i = i^(-{}); radii measure κθ", short(power)),
        Operator::Damping(rate) => format!(", seen through κ_i = exp(-{} i); radii measure κθ", short(rate)),
    };
    describe_truth(problem.truth()) + &seen
}
