//! `theory rate`.

use eb_theory::{Rate, Rates, Source};
use serde::{Deserialize, Serialize};

use super::{OperatorOptions, family, required};
use crate::options::PriorOptions;
use crate::report::short;
use crate::simulate::Model;
use crate::{Error, Progress, Report, Result};

/// The rate at which the posterior contracts, beside the minimax rate
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct RateOptions {
    /// The truth's smoothness: its squares are at most M i^(-1-2B)
    #[arg(long, value_name = "B", required = true)]
    pub beta: Option<f64>,
    /// The model [default: sequence]
    #[arg(long, value_name = "MODEL")]
    pub model: Option<Model>,
    /// Also give each rate's value at this sample size
    #[arg(long, value_name = "N")]
    pub n: Option<f64>,
    /// An inverse problem.
    #[command(flatten)]
    #[serde(flatten)]
    pub operator: OperatorOptions,
    /// The family; a hyper-parameter that is not given is estimated.
    #[command(flatten)]
    #[serde(flatten)]
    pub prior: PriorOptions,
}

impl RateOptions {
    /// Looks up the rates.
    pub fn run(&self, _: Progress) -> Result<Report> {
        let (model, beta) = (self.model.unwrap_or_default(), required("beta", self.beta)?);
        let family = family(&self.prior, model.default_family())?;
        let operator = self.operator.operator()?;
        model.check(operator, Some(beta))?;
        if let Some(n) = self.n.filter(|n| !(2.0..=1e100).contains(n)) {
            return Err(Error::setting("n", format!("must be from 2 to 1e100, not {n:?}")));
        }
        let mut rates = Rates::of(&family, beta, operator)?;
        // The talk gives one rate for regression, and none for densities.
        if model == Model::Density || (model == Model::Regression && family.name() != "regularity") {
            rates.source = Source::Expected;
        }
        let show = |rate: Rate| match self.n {
            Some(n) => format!("{rate} = {} at n = {}", short(rate.at(n)), short(n)),
            None => rate.to_string(),
        };
        let source = match rates.source {
            Source::Talk => "stated in the talk",
            Source::Derived => "derived by balancing the terms of ε_n",
            Source::Expected => "expected, not proved here; `simulate` measures it",
        };
        let mut report = Report::default()
            .prior(&family.describe())
            .fact("beta", beta)
            .fact("rate", rates.sharp)
            .fact("talk", rates.talk)
            .fact("minimax", rates.minimax)
            .fact("eps_rate", rates.radius)
            .fact("regime", rates.regime)
            .fact("source", rates.source)
            .line("prior", family.describe())
            .line("rate", format!("{} ({source})", show(rates.sharp)));
        if let Some(bound) = rates.talk {
            report = report.line("talk's bound", format!("{}, which is true but not sharp", show(bound)));
        }
        if let Some(radius) = rates.radius.filter(|&radius| radius != rates.sharp) {
            report = report.line("ε_n,0", format!("{}, for κθ", show(radius)));
        }
        if let Some(n) = self.n {
            report = report.fact("n", n).fact("value", rates.sharp.at(n));
        }
        Ok(report.line("minimax", show(rates.minimax)).line("why", rates.regime))
    }
}
