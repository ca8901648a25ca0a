//! Seeded replicates of a model at several n, beside what the theory predicts.
//!
//! ```
//! use eb_app::Progress;
//! use eb_app::simulate::Simulation;
//! use eb_core::prior::Family;
//! use eb_theory::{Problem, Truth};
//!
//! let simulation = Simulation::new(Family::regularity(), Problem::new(Truth::power(1.0)?), [1e4, 1e6]);
//! let outcome = Simulation { replicates: 50, ..simulation }.run(Progress::SILENT)?;
//! let slope = outcome.slope(|replicate| Some(replicate.l2), 0.0).expect("there are two sizes");
//! assert!((slope.value - 1.0 / 3.0).abs() < 0.02);
//! # Ok::<(), eb_core::Error>(())
//! ```

mod cosine;
mod function;
mod options;
mod outcome;
mod report;
mod sequence;

use std::sync::atomic::{AtomicU64, Ordering};

use eb_core::Method;
use eb_core::numeric::random::{self, Stream};
use eb_core::prior::Family;
use eb_theory::{Constants, Operator, Problem, Rates, Sets};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::options::SimulateOptions;
pub use self::outcome::{Batch, Estimate, Outcome, Replicate};
use crate::{Error, Progress, Result};

const MOST_REPLICATES: usize = 1_000_000;
const MOST_SIZES: usize = 100;
/// The point at which the pointwise error is taken.
const POINT: f64 = 0.3;

/// The three models of the talk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    /// The coefficients in white noise of variance 1/n
    #[default]
    Sequence,
    /// A cosine series at n even points, in noise of variance 1
    Regression,
    /// n draws from the density whose logarithm is a cosine series
    Density,
}

impl Model {
    pub(crate) fn default_family(self) -> &'static str {
        if self == Self::Density { "scale" } else { "regularity" }
    }

    pub(crate) fn check(self, operator: Operator, beta: Option<f64>) -> Result<()> {
        match (self, operator, beta) {
            (Self::Sequence, ..) => Ok(()),
            (_, Operator::Decay(_), _) => Err(Error::setting("decay", "applies only to --model sequence")),
            (_, Operator::Damping(_), _) => {
                Err(Error::setting("damping", "applies only to --model sequence"))
            }
            (.., Some(beta)) if beta <= 0.5 => Err(Error::setting(
                "beta",
                format!("must be above 0.5 for the true function to be bounded, not {beta}"),
            )),
            _ => Ok(()),
        }
    }
}

/// The settings of a simulation. The family may be one of your own.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The model that makes the data, and that is fitted.
    pub model: Model,
    /// The priors.
    pub family: Family,
    /// How the hyper-parameters are chosen.
    pub method: Method,
    /// The truth, the operator and K.
    pub problem: Problem,
    /// mₙ and Mₙ.
    pub constants: Constants,
    /// The sample sizes n.
    pub sizes: Vec<f64>,
    /// The number of data sets at each size.
    pub replicates: usize,
    /// Whether each replicate gives the truth's coefficients signs of its own.
    pub random_signs: bool,
    /// The level of the credible ball.
    pub level: f64,
    /// The same seed gives the same digits, on any number of threads.
    pub seed: u64,
}

/// One model at one n.
trait Experiment: Sync {
    fn replicate(&self, stream: &mut Stream) -> Result<Replicate>;
}

impl Simulation {
    /// 200 replicates of the sequence model, fitted by maximum marginal likelihood.
    pub fn new(family: Family, problem: Problem, sizes: impl Into<Vec<f64>>) -> Self {
        Self {
            model: Model::Sequence,
            family,
            method: Method::Mmle,
            problem,
            constants: Constants::default(),
            sizes: sizes.into(),
            replicates: 200,
            random_signs: false,
            level: 0.95,
            seed: 1,
        }
    }

    /// Runs every replicate, on all threads.
    pub fn run(&self, progress: Progress) -> Result<Outcome> {
        self.check()?;
        let sets = |&n: &f64| {
            (self.family.free().len() == 1).then(|| self.problem.sets(&self.family, n, self.constants))
        };
        let sets: Vec<Option<Sets>> =
            self.sizes.iter().map(|n| sets(n).transpose()).collect::<Result<_>>()?;
        let experiment = |(&n, sets): (&f64, &Option<Sets>)| self.experiment(n, sets.as_ref());
        let experiments: Vec<_> = self.sizes.iter().zip(&sets).map(experiment).collect::<Result<_>>()?;

        let (done, total) = (AtomicU64::new(0), (self.replicates * self.sizes.len()) as u64);
        let mut batches = Vec::new();
        for ((&n, sets), experiment) in self.sizes.iter().zip(&sets).zip(experiments) {
            let replicate = |task: usize| {
                progress.update("replicates", done.fetch_add(1, Ordering::Relaxed), total)?;
                experiment.replicate(&mut random::stream(self.seed ^ n.to_bits(), task as u64))
            };
            let replicates = (0..self.replicates).into_par_iter().map(replicate).collect::<Result<_>>()?;
            batches.push(Batch { n, sets: sets.clone(), replicates });
        }
        let rates = self
            .problem
            .truth()
            .beta()
            .and_then(|beta| Rates::of(&self.family, beta, self.problem.operator()).ok());
        Ok(Outcome { batches, rates })
    }

    fn check(&self) -> Result<()> {
        self.model.check(self.problem.operator(), self.problem.truth().beta())?;
        if !(2..=MOST_REPLICATES).contains(&self.replicates) {
            return Err(Error::setting(
                "replicates",
                format!("must be from 2 to {MOST_REPLICATES}, not {}", self.replicates),
            ));
        }
        if !(1..=MOST_SIZES).contains(&self.sizes.len()) {
            return Err(Error::setting("n", format!("must list from 1 to {MOST_SIZES} sample sizes")));
        }
        let (most, whole) = if self.model == Model::Sequence { (1e30, false) } else { (1e7, true) };
        match self.sizes.iter().find(|&&n| !(10.0..=most).contains(&n) || (whole && n.fract() != 0.0)) {
            Some(n) => {
                let kind = if whole { "a whole number " } else { "" };
                Err(Error::setting("n", format!("must be {kind}from 10 to {most:e}, not {n:?}")))
            }
            None => Ok(()),
        }
    }

    fn experiment<'a>(&'a self, n: f64, sets: Option<&Sets>) -> Result<Box<dyn Experiment + 'a>> {
        Ok(match self.model {
            Model::Sequence => Box::new(sequence::WhiteNoise::new(self, n, sets)?),
            Model::Regression | Model::Density => Box::new(function::Function::new(self, n as usize, sets)),
        })
    }

    /// The truth's first `count` coefficients.
    fn coefficients(&self, count: usize) -> Vec<f64> {
        (1..=count).map(|index| self.problem.truth().value(index as f64)).collect()
    }

    /// The truth of one replicate.
    fn signed(&self, coefficients: &[f64], stream: &mut Stream) -> Vec<f64> {
        let mut sign = || if self.random_signs && random::uniform(stream) < 0.5 { -1.0 } else { 1.0 };
        coefficients.iter().map(|coefficient| sign() * coefficient).collect()
    }
}
