//! The options that define a model.

use std::fmt;

use eb_core::Method;
use serde::{Deserialize, Serialize};

use super::PriorOptions;

pub(super) const NOISES: [&str; 5] = ["auto", "constant", "varying", "robust", "correlated"];
pub(super) const RESPONSES: [&str; 3] = ["gaussian", "count", "binary"];

/// The three models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A curve through points.
    Regression,
    /// The density of a sample.
    Density,
    /// A denoised sequence.
    Sequence,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Regression => "a regression",
            Self::Density => "a density",
            Self::Sequence => "a denoised sequence",
        })
    }
}

/// What every model takes.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct CommonOptions {
    /// Keep a far, repeated value such as -99.99, which is otherwise taken to mean "missing"
    #[arg(long, help_heading = "Model")]
    pub keep_sentinels: bool,
    #[command(flatten)]
    #[serde(flatten)]
    #[allow(missing_docs, reason = "a comment here would become help text")]
    pub prior: PriorOptions,
    /// How the hyper-parameters are chosen [default: mmle]
    #[arg(long, value_parser = Method::ALL.map(Method::name), help_heading = "Prior")]
    pub method: Option<String>,
}

/// The options of `regress`.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Model")]
pub struct RegressOptions {
    /// The curve repeats with this period; with dates, in days
    #[arg(long, value_name = "P")]
    pub period: Option<f64>,
    /// The kind of noise [default: auto, which lets the data decide]
    #[arg(long, value_name = "KIND", value_parser = NOISES)]
    pub noise: Option<String>,
    /// What y is [default: gaussian]
    #[arg(long, value_name = "KIND", value_parser = RESPONSES)]
    pub response: Option<String>,
    /// The noise's known standard deviation, with a named --prior [default: estimated]
    #[arg(long, value_name = "S")]
    pub sigma: Option<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    #[allow(missing_docs, reason = "a comment here would become help text")]
    pub common: CommonOptions,
}

/// The options of `density`.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Model")]
pub struct DensityOptions {
    /// No value can lie below A
    #[arg(long, value_name = "A", value_parser = number_or_date)]
    pub min: Option<f64>,
    /// No value can lie above B
    #[arg(long, value_name = "B", value_parser = number_or_date)]
    pub max: Option<f64>,
    /// The values wrap around, such as 360 for degrees; with dates, in days
    #[arg(long, value_name = "P")]
    pub period: Option<f64>,
    /// Each value has a Gaussian measurement error of this size, which is removed
    #[arg(long, value_name = "S")]
    pub error_sd: Option<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    #[allow(missing_docs, reason = "a comment here would become help text")]
    pub common: CommonOptions,
}

/// The options of `denoise`.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Model")]
pub struct DenoiseOptions {
    /// Every value has the standard error 1/sqrt(N)
    #[arg(long, value_name = "N")]
    pub n: Option<f64>,
    /// Every value has the standard error S
    #[arg(long, value_name = "S")]
    pub sigma: Option<f64>,
    /// An inverse problem: coordinate i was multiplied by i^-P
    #[arg(long, value_name = "P")]
    pub decay: Option<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    #[allow(missing_docs, reason = "a comment here would become help text")]
    pub common: CommonOptions,
}

fn number_or_date(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .or_else(|| eb_table::parse_date(text))
        .ok_or("must be a number, or a date such as 2024-01-31")
}
