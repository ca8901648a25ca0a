//! The commands that compute, and fit no table: `theory` and `simulate`.

use std::path::PathBuf;

use clap::{Arg, Args, Subcommand};
use eb_app::simulate::SimulateOptions;
use eb_app::theory::{
    ConditionsOptions, RadiusOptions, RateOptions, SetsOptions, SmallBallOptions, TrueSequence, TruthOptions,
};
use eb_app::{Progress, Report, Result};

use crate::Console;
use crate::arguments::with_negatives;
use crate::input::{Dialect, Input, in_file};
use crate::output::Outputs;

#[derive(Subcommand)]
pub(crate) enum Theory {
    /// The log prior probability of a ball about the truth
    #[command(mut_args = without_table)]
    SmallBall(WithTruth<SmallBallOptions>),
    /// The radius eps_n of one prior
    #[command(mut_args = without_table)]
    Radius(WithTruth<RadiusOptions>),
    /// eps_n along a family's hyper-parameter, and the sets Lambda_n and Lambda_0
    Sets(WithTruth<SetsOptions>),
    /// The rate at which the empirical Bayes posterior contracts
    #[command(mut_args = without_table)]
    Rate {
        #[command(flatten)]
        options: RateOptions,
        #[command(flatten)]
        outputs: Outputs,
    },
    /// The conditions of the theorems at a given n
    #[command(mut_args = without_table)]
    Conditions(WithTruth<ConditionsOptions>),
    /// The classes that a truth belongs to, and whether its tail is polished
    #[command(mut_args = without_table)]
    Truth(WithTruth<TruthOptions>),
}

/// Leaves out of the help the outputs that a command refuses.
fn without_table(option: Arg) -> Arg {
    let is_refused = ["out", "plot"].contains(&option.get_id().as_str());
    with_negatives(option).hide(is_refused)
}

#[derive(Args)]
#[command(mut_args = with_negatives)]
pub(crate) struct WithTruth<T: Args> {
    /// The truth's first coordinates, in a one-column file; the rest are zero
    #[arg(long = "truth", value_name = "FILE")]
    truth_file: Option<PathBuf>,
    #[command(flatten)]
    options: T,
    #[command(flatten)]
    outputs: Outputs,
}

impl<T: Args + Clone> WithTruth<T> {
    fn run(
        &self,
        sequence: fn(&mut T) -> &mut TrueSequence,
        compute: fn(&T, Progress) -> Result<Report>,
        console: &mut Console,
    ) -> Result<()> {
        let path = self.truth_file.as_deref();
        let sinks = self.outputs.open(None, path.as_slice())?;
        let mut options = self.options.clone();
        if let Some(path) = path {
            match Input::open(path, &Dialect::default(), console)?.list("truth", "truth")? {
                (_, true) => return Err(in_file(path, "the truth must be numbers, not dates")),
                (values, _) => sequence(&mut options).truth = Some(values),
            }
        }
        let report = compute(&options, Progress::new(&console.bar.listener()))?;
        sinks.deliver(&report, console)
    }
}

impl Theory {
    pub fn run(&self, console: &mut Console) -> Result<()> {
        match self {
            Self::SmallBall(command) => {
                command.run(|options| &mut options.sequence, SmallBallOptions::run, console)
            }
            Self::Radius(command) => {
                command.run(|options| &mut options.sequence, RadiusOptions::run, console)
            }
            Self::Sets(command) => command.run(|options| &mut options.sequence, SetsOptions::run, console),
            Self::Rate { options, outputs } => {
                outputs.open(None, &[])?.deliver(&options.run(Progress::SILENT)?, console)
            }
            Self::Conditions(command) => {
                command.run(|options| &mut options.sets.sequence, ConditionsOptions::run, console)
            }
            Self::Truth(command) => command.run(|options| &mut options.sequence, TruthOptions::run, console),
        }
    }
}

pub(crate) fn simulate(command: &WithTruth<SimulateOptions>, console: &mut Console) -> Result<()> {
    command.run(|options| &mut options.sequence, SimulateOptions::run, console)
}
