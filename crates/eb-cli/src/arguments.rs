//! The commands and their arguments.

use std::path::PathBuf;

use clap::{Arg, Args, Parser, Subcommand};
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

// Only the command that is named has its options built, which a small fit would notice.
#[derive(Subcommand)]
#[command(defer = true)]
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

/// Fit a curve to points, with credible bands. The data choose its smoothness and the kind of noise.
#[derive(Args)]
#[command(mut_args = shown_for(Kind::Regression))]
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

/// Estimate the density of a sample, with credible bands. The data choose its smoothness and its edges.
#[derive(Args)]
#[command(mut_args = shown_for(Kind::Density))]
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

/// Remove the noise from a sequence of coefficients. The data choose how fast they fall.
#[derive(Args)]
#[command(mut_args = shown_for(Kind::Sequence))]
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

/// Report a fit that --save wrote, at new points or on a grid.
#[derive(Args)]
#[command(mut_args = with_negatives)]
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

/// Options of other models stay known, so that they are refused with a reason, but are left out of the help.
fn shown_for(kind: Kind) -> impl Fn(Arg) -> Arg {
    move |option| {
        let is_foreign = !kind.reports(option.get_id().as_str());
        with_negatives(option).hide(is_foreign)
    }
}

pub(crate) fn with_negatives(option: Arg) -> Arg {
    let takes_values = option.get_action().takes_values();
    option.allow_negative_numbers(takes_values)
}
