//! The options of `simulate`.

use eb_theory::Truth;
use serde::{Deserialize, Serialize};

use super::{Model, Simulation, report};
use crate::options::{PriorOptions, refuse_given};
use crate::theory::{ConstantOptions, OperatorOptions, TrueSequence, family};
use crate::{Error, Progress, Report, Result};

/// Enough for every truth with a polished tail that the manual's tables try.
const BLOW_UP: f64 = 1.5;

/// Fit many simulated data sets, and compare with the theory
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct SimulateOptions {
    /// The model [default: sequence]
    #[arg(long, value_name = "MODEL")]
    pub model: Option<Model>,
    /// The sample sizes
    #[arg(long, value_name = "N[,N...]", value_delimiter = ',', required = true)]
    pub n: Vec<f64>,
    /// The number of data sets at each size [default: 200]
    #[arg(long, value_name = "R")]
    pub replicates: Option<usize>,
    /// The truth; β = 1 if none is given.
    #[command(flatten)]
    #[serde(flatten)]
    pub sequence: TrueSequence,
    /// Give the truth's coefficients random signs, anew in each replicate
    #[arg(long)]
    pub random_signs: bool,
    /// An inverse problem.
    #[command(flatten)]
    #[serde(flatten)]
    pub operator: OperatorOptions,
    /// How the hyper-parameter is chosen [default: mmle]
    #[arg(long, value_name = "METHOD", value_parser = ["mmle", "hierarchical", "moments", "risk"])]
    pub method: Option<String>,
    /// The level of the credible ball [default: 0.95]
    #[arg(long, value_name = "P")]
    pub level: Option<f64>,
    /// Also report the coverage of the ball with its radius times L [default: 1.5]
    #[arg(long, value_name = "L")]
    pub blow_up: Option<f64>,
    /// The same seed gives the same output [default: 1]
    #[arg(long, value_name = "SEED")]
    pub seed: Option<u64>,
    /// K, mₙ and Mₙ.
    #[command(flatten)]
    #[serde(flatten)]
    pub constants: ConstantOptions,
    /// The family: regularity if none is given, or scale for a density.
    #[command(flatten)]
    #[serde(flatten)]
    pub prior: PriorOptions,
}

impl SimulateOptions {
    /// Runs the simulation.
    pub fn run(&self, progress: Progress) -> Result<Report> {
        let simulation = self.resolve()?;
        let blow_up = self.blow_up.unwrap_or(BLOW_UP);
        if !(1.0..=1e6).contains(&blow_up) {
            return Err(Error::setting("blow-up", format!("must be from 1 to 1e6, not {blow_up:?}")));
        }
        Ok(report::report(&simulation, &simulation.run(progress)?, blow_up))
    }

    fn resolve(&self) -> Result<Simulation> {
        let model = self.model.unwrap_or_default();
        let truth = self.sequence.given()?.map_or_else(|| Truth::power(1.0), Ok)?;
        let ConstantOptions { k, floor, slack } = self.constants;
        let defaults = Simulation::new(
            family(&self.prior, model.default_family())?,
            self.operator.problem(truth, k)?,
            &*self.n,
        );
        if defaults.family.free().len() != 1 {
            let given = [("k", k.is_some()), ("floor", floor.is_some()), ("slack", slack.is_some())];
            refuse_given(&given, "applies only to a family with one free hyper-parameter")?;
        }
        if model != Model::Sequence {
            let given = [("level", self.level.is_some()), ("blow-up", self.blow_up.is_some())];
            refuse_given(&given, "applies only to --model sequence")?;
        }
        Ok(Simulation {
            model,
            method: self.method.as_deref().map_or(Ok(defaults.method), str::parse)?,
            constants: self.constants.constants(),
            replicates: self.replicates.unwrap_or(defaults.replicates),
            random_signs: self.random_signs,
            level: self.level.unwrap_or(defaults.level),
            seed: self.seed.unwrap_or(defaults.seed),
            ..defaults
        })
    }
}
