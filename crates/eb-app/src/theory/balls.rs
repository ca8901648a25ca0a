//! `theory small-ball` and `theory radius`.

use eb_core::prior::Prior;
use eb_theory::Problem;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{OperatorOptions, TrueSequence, describe, family, required};
use crate::options::PriorOptions;
use crate::report::short;
use crate::{Progress, Report, Result};

/// The log prior probability of an l2 ball about the truth
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct SmallBallOptions {
    /// The ball's radius
    #[arg(long, value_name = "R", required = true)]
    pub radius: Option<f64>,
    /// The truth; zero if none is given.
    #[command(flatten)]
    #[serde(flatten)]
    pub sequence: TrueSequence,
    /// An inverse problem.
    #[command(flatten)]
    #[serde(flatten)]
    pub operator: OperatorOptions,
    /// The prior, with every hyper-parameter given.
    #[command(flatten)]
    #[serde(flatten)]
    pub prior: PriorOptions,
}

/// eps_n: the radius at which the prior mass of the ball about the truth is exp(-n eps^2)
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct RadiusOptions {
    /// The sample size: the noise has variance 1/N
    #[arg(long, value_name = "N", required = true)]
    pub n: Option<f64>,
    /// K: eps_n is defined by the ball of radius K eps [default: 1]
    #[arg(long, value_name = "K")]
    pub k: Option<f64>,
    /// The truth; zero if none is given.
    #[command(flatten)]
    #[serde(flatten)]
    pub sequence: TrueSequence,
    /// An inverse problem.
    #[command(flatten)]
    #[serde(flatten)]
    pub operator: OperatorOptions,
    /// The prior, with every hyper-parameter given.
    #[command(flatten)]
    #[serde(flatten)]
    pub prior: PriorOptions,
}

impl SmallBallOptions {
    /// Computes the probability.
    pub fn run(&self, _: Progress) -> Result<Report> {
        let (problem, prior) =
            (self.sequence.problem(&self.operator, None)?, family(&self.prior, "regularity")?.prior()?);
        let radius = required("radius", self.radius)?;
        let log_p = problem.small_ball(&prior, radius)?;
        let mut report = heading(&problem, &prior).fact("radius", radius).fact("log_p", log_p);
        if log_p.is_infinite() {
            report.warnings.push(match prior.as_sieve() {
                Some(_) => {
                    "the probability is 0: the truth beyond the sieve's last term is longer than the radius"
                        .to_owned()
                }
                None => "the log probability is below -1e150, and is reported as -inf".to_owned(),
            });
        }
        let report =
            report.line("small ball", format!("log Π(‖θ - θ0‖ ≤ {}) = {}", short(radius), digits(log_p)));
        with_concentration(report, &problem, &prior, radius, -log_p)
    }
}

impl RadiusOptions {
    /// Computes εₙ.
    pub fn run(&self, _: Progress) -> Result<Report> {
        let (problem, prior) =
            (self.sequence.problem(&self.operator, self.k)?, family(&self.prior, "regularity")?.prior()?);
        let n = required("n", self.n)?;
        let eps = problem.radius(&prior, n)?;
        let report = heading(&problem, &prior).fact("n", n).fact("k", problem.k()).fact("eps", eps);
        let text = format!("ε_n = {} at n = {} with K = {}", digits(eps), short(n), short(problem.k()));
        with_concentration(report.line("radius", text), &problem, &prior, problem.k() * eps, n * eps * eps)
    }
}

fn heading(problem: &Problem, prior: &Prior) -> Report {
    Report::default().prior(&prior.describe()).line("prior", prior).line("truth", describe(problem))
}

/// Ten significant digits, all of which the computation earns.
fn digits(value: f64) -> String {
    format!("{:?}", format!("{value:.9e}").parse().unwrap_or(value))
}

/// Adds the concentration function's two bounds on the `exponent` of the ball, if the prior is Gaussian.
fn with_concentration(
    report: Report,
    problem: &Problem,
    prior: &Prior,
    radius: f64,
    exponent: f64,
) -> Result<Report> {
    if !prior.is_gaussian() || radius < 2e-50 {
        return Ok(report);
    }
    let (lower, upper) = (problem.concentration(prior, radius)?, problem.concentration(prior, 0.5 * radius)?);
    let terms = |name: &str, at: eb_theory::Concentration| {
        format!(
            "{name} = {} (centred small ball {}, RKHS term {})",
            short(at.total()),
            short(at.small_ball),
            short(at.rkhs)
        )
    };
    Ok(report
        .fact("concentration", json!({ "at_radius": lower, "at_half_radius": upper }))
        .line(
            "exponent",
            format!(
                "-log Π = {} at r = {}, between the concentration function's",
                short(exponent),
                short(radius)
            ),
        )
        .line("  lower bound", terms("φ(r)  ", lower))
        .line("  upper bound", terms("φ(r/2)", upper)))
}
