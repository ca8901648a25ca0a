//! The commands and their arguments.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use eb_app::options::{DenoiseOptions, DensityOptions, Kind, RegressOptions, ReportOptions};
use eb_app::simulate::SimulateOptions;

use crate::input::Dialect;
use crate::output::Outputs;
use crate::theory::{Theory, WithTruth};

const EXAMPLES: &str = "\
Examples:
  ebayes regress data.csv --x date --y temp --plot fit.svg
  ebayes density data.csv --x income --min 0 --quantile 0.1,0.5,0.9
  ebayes theory radius --prior regularity --alpha 1 --beta 1 --n 1e6

Exit status: 0 done; 1 the data cannot be read or fitted; 2 wrong usage.";

const REGRESS_EXAMPLES: &str = "\
COL is a name in the header, or a position counted from 1. With no --x and --y, two columns are x then y, and
one column is y at x = 1, 2, ...

Examples:
  ebayes regress data.csv --plot fit.svg
  ebayes regress weather.csv --x date --y temp --by station --out curves.csv
  ebayes regress star.dat --x 1 --y 2 --se 3 --period 0.5638 --json
  ebayes regress growth.csv --derivative 1 --at ages.txt";

const DENSITY_EXAMPLES: &str = "\
COL is a name in the header, or a position counted from 1. A file with one column needs no --x.

Examples:
  ebayes density sample.txt --plot density.svg
  ebayes density survey.csv --x income --weights w --min 0 --quantile 0.1,0.5,0.9
  ebayes density wind.csv --x direction --period 360 --by site --out densities.csv";

const DENOISE_EXAMPLES: &str = "\
The rows are the coordinates of a sequence, in order. Give the noise by exactly one of --n, --sigma and --se.

Examples:
  ebayes denoise coefficients.txt --sigma 0.1 --plot fit.svg
  ebayes denoise coefficients.txt --n 1000 --prior regularity --json
  ebayes denoise blurred.csv --y value --se error --gain gain --out sharp.csv";

const PREDICT_EXAMPLES: &str = "\
Examples:
  ebayes regress data.csv --save curve.fit
  ebayes predict curve.fit --at new-points.txt --out predictions.csv";

const THEORY_EXAMPLES: &str = "\
Examples:
  ebayes theory small-ball --prior regularity --alpha 1 --radius 0.01
  ebayes theory radius --prior scale --tau 2 --beta 1 --n 1e6
  ebayes theory sets --prior regularity --beta 1 --n 1e6 --plot sets.svg
  ebayes theory rate --prior scale --alpha 1 --beta 2";

const SIMULATE_EXAMPLES: &str = "\
Examples:
  ebayes simulate --model sequence --beta 1 --n 1e3,1e4,1e5 --plot rate.svg
  ebayes simulate --model density --prior sieve --n 100,1000 --replicates 50 --json";

/// Curves, densities and denoised signals with honest uncertainty and nothing to tune.
#[derive(Parser)]
#[command(name = "ebayes", bin_name = "ebayes", version, after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use; the result is the same on any number [default: one a core]
    #[arg(long, global = true, value_name = "N", help_heading = "Output", display_order = 99)]
    pub threads: Option<usize>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Fit a curve to points, with credible bands
    #[command(after_help = REGRESS_EXAMPLES)]
    Regress(Regress),
    /// Estimate the density of a sample, with credible bands
    #[command(after_help = DENSITY_EXAMPLES)]
    Density(Density),
    /// Remove the noise from a sequence of coefficients
    #[command(after_help = DENOISE_EXAMPLES)]
    Denoise(Denoise),
    /// Report a saved fit at new points
    #[command(after_help = PREDICT_EXAMPLES)]
    Predict(Predict),
    /// Compute a prior's small-ball probabilities, radii and rates exactly
    #[command(subcommand, after_help = THEORY_EXAMPLES)]
    Theory(Theory),
    /// Fit many simulated data sets, and compare with the theory
    #[command(after_help = SIMULATE_EXAMPLES)]
    Simulate(WithTruth<SimulateOptions>),
}

#[derive(Args)]
pub(crate) struct Regress {
    /// A table of text, or - for standard input
    pub file: PathBuf,
    /// The predictor: numbers or dates
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub x: Option<String>,
    /// The response
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub y: Option<String>,
    /// Each row's standard error; any scatter beyond it is found and added
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub se: Option<String>,
    /// Relative weights
    #[arg(long, value_name = "COL", help_heading = "Columns", conflicts_with = "se")]
    pub weights: Option<String>,
    /// Fit each group apart
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub by: Option<String>,
    #[command(flatten)]
    pub options: RegressOptions,
    #[command(flatten)]
    pub fitting: Fitting,
}

#[derive(Args)]
pub(crate) struct Density {
    /// A table of text, or - for standard input
    pub file: PathBuf,
    /// The sample: numbers or dates
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub x: Option<String>,
    /// How often each value was seen
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub counts: Option<String>,
    /// Relative weights
    #[arg(long, value_name = "COL", help_heading = "Columns", conflicts_with = "counts")]
    pub weights: Option<String>,
    /// Fit each group apart
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub by: Option<String>,
    #[command(flatten)]
    pub options: DensityOptions,
    #[command(flatten)]
    pub fitting: Fitting,
}

#[derive(Args)]
pub(crate) struct Denoise {
    /// A table of text, or - for standard input
    pub file: PathBuf,
    /// The observed values
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub y: Option<String>,
    /// Each value's standard error: 0 keeps the value, inf gives it the prior
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub se: Option<String>,
    /// An inverse problem: the factor by which each coordinate was multiplied
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub gain: Option<String>,
    #[command(flatten)]
    pub options: DenoiseOptions,
    #[command(flatten)]
    pub fitting: Fitting,
}

#[derive(Args)]
pub(crate) struct Predict {
    /// A file written by --save, or - for standard input
    pub fit: PathBuf,
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    pub dialect: Dialect,
}

/// What every command that fits a table takes.
#[derive(Args)]
pub(crate) struct Fitting {
    #[command(flatten)]
    pub reporting: Reporting,
    /// Save the fit, for `ebayes predict`, Python or Rust
    #[arg(long, value_name = "FIT", help_heading = "Output")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub dialect: Dialect,
}

#[derive(Args)]
pub(crate) struct Reporting {
    #[command(flatten)]
    pub options: ReportOptions,
    /// Report the curve at the points in a one-column file (-: standard input), in their order
    #[arg(long, value_name = "FILE", help_heading = "Report")]
    pub at: Option<PathBuf>,
    #[command(flatten)]
    pub outputs: Outputs,
}

pub(crate) fn parse(arguments: Vec<OsString>) -> Result<Arguments, clap::Error> {
    fn with_negatives(command: clap::Command) -> clap::Command {
        command.allow_negative_numbers(true).mut_subcommands(with_negatives)
    }
    // Options of other models stay known, so that they are refused with a reason, but are left out of the help.
    let for_kind = |kind: Kind| {
        move |command: clap::Command| {
            command.mut_args(|option| {
                let is_foreign = !kind.reports(option.get_id().as_str());
                option.hide(is_foreign)
            })
        }
    };
    let without_table = |command: clap::Command| match command.get_name() {
        "sets" => command,
        _ => command.mut_arg("out", |option| option.hide(true)).mut_arg("plot", |option| option.hide(true)),
    };
    let command = with_negatives(Arguments::command())
        .mut_subcommand("theory", |theory| theory.mut_subcommands(without_table))
        .mut_subcommand("regress", for_kind(Kind::Regression))
        .mut_subcommand("density", for_kind(Kind::Density))
        .mut_subcommand("denoise", for_kind(Kind::Sequence));
    Arguments::from_arg_matches(&command.try_get_matches_from(arguments)?)
}
