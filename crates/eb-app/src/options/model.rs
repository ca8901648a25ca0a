//! The options that define a model.

use std::fmt;

use eb_core::Method;
use eb_core::prior::Family;
use eb_models::regression::{Noise, Response, Weighting};
use eb_models::white_noise::Denoise;
use eb_models::{Density, Regression};
use serde::{Deserialize, Serialize};

use super::{PriorOptions, refuse_given};
use crate::data::{Piece, Weights};
use crate::{Error, Result};

const NOISES: [&str; 5] = ["auto", "constant", "varying", "robust", "correlated"];
const RESPONSES: [&str; 3] = ["gaussian", "count", "binary"];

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

/// A model whose options have been checked, ready to [fit](Estimator::fit).
#[derive(Clone, Debug)]
pub struct Estimator {
    pub(crate) settings: Settings,
    pub(crate) period: Option<f64>,
    pub(crate) keep_sentinels: bool,
    is_binary: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Settings {
    Regression(Regression),
    Density(Density),
    /// The model itself needs the columns of errors and gains.
    Sequence(DenoiseOptions),
}

impl Estimator {
    /// Also computes what only the picture needs, where that cannot be done later.
    pub fn for_picture(mut self) -> Self {
        if let Settings::Regression(model) = self.settings {
            self.settings = Settings::Regression(model.profiled(true));
        }
        self
    }

    /// Whether the response is one of two values.
    pub fn is_binary(&self) -> bool {
        self.is_binary
    }

    /// Which model this is.
    pub fn kind(&self) -> Kind {
        match self.settings {
            Settings::Regression(_) => Kind::Regression,
            Settings::Density(_) => Kind::Density,
            Settings::Sequence(_) => Kind::Sequence,
        }
    }
}

/// Applies a setting, if it was given.
fn with<M, T>(model: M, value: Option<T>, set: impl FnOnce(M, T) -> M) -> M {
    match value {
        Some(value) => set(model, value),
        None => model,
    }
}

fn choice<T: Copy, const N: usize>(
    option: &str,
    given: Option<&str>,
    names: [&str; N],
    values: [T; N],
) -> Result<Option<T>> {
    let find = |given| {
        let value = names.iter().position(|&name| name == given).map(|at| values[at]);
        value.ok_or_else(|| {
            Error::setting(option, format!("must be one of {}, not {given:?}", names.join(", ")))
        })
    };
    given.map(find).transpose()
}

impl CommonOptions {
    fn apply<M>(&self, model: M, prior: fn(M, Family) -> M, method: fn(M, Method) -> M) -> Result<M> {
        let model = with(model, self.prior.family()?, prior);
        Ok(with(model, self.method.as_deref().map(str::parse).transpose()?, method))
    }

    fn estimator(&self, settings: Settings, period: Option<f64>) -> Estimator {
        Estimator { settings, period, keep_sentinels: self.keep_sentinels, is_binary: false }
    }
}

impl RegressOptions {
    /// The model, for data whose column of weights, if any, has this meaning.
    pub fn estimator(&self, weights: Option<Weights>) -> Result<Estimator> {
        let noises = [Noise::Auto, Noise::Constant, Noise::Varying, Noise::Robust, Noise::Correlated];
        let responses = [Response::Gaussian, Response::Count, Response::Binary];
        let weighting = (weights == Some(Weights::StandardErrors)).then_some(Weighting::StandardErrors);
        let model = with(Regression::new(), self.period, Regression::period);
        let model = with(model, choice("noise", self.noise.as_deref(), NOISES, noises)?, Regression::noise);
        let model = with(
            model,
            choice("response", self.response.as_deref(), RESPONSES, responses)?,
            Regression::response,
        );
        let mut model = with(model, weighting, Regression::weighting);
        let mut common = self.common.clone();
        if common.prior.name().is_none() {
            // The default prior has hyper-parameters of its own, which a user may pass back.
            for (name, value) in common.prior.hypers() {
                model = with(Ok(model), value, |model, value| model?.fix(name, value))?;
            }
            common.prior = PriorOptions { g: common.prior.g, ..PriorOptions::default() };
        }
        let model = common.apply(
            with(model, self.sigma, Regression::sigma),
            Regression::prior,
            Regression::method,
        )?;
        model.check()?;
        let is_binary = self.response.as_deref() == Some("binary");
        Ok(Estimator { is_binary, ..self.common.estimator(Settings::Regression(model), self.period) })
    }
}

impl DensityOptions {
    /// The model, for data whose column of weights, if any, has this meaning.
    pub fn estimator(&self, weights: Option<Weights>) -> Result<Estimator> {
        let model = if weights == Some(Weights::Counts) { Density::new().counts() } else { Density::new() };
        let model = with(with(model, self.min, Density::min), self.max, Density::max);
        let model = with(with(model, self.period, Density::period), self.error_sd, Density::error_sd);
        let model = self.common.apply(model, Density::prior, Density::method)?;
        model.check()?;
        Ok(self.common.estimator(Settings::Density(model), self.period))
    }
}

impl DenoiseOptions {
    /// The model, for data with or without columns of standard errors and of gains.
    pub fn estimator(&self, has_errors: bool, has_gains: bool) -> Result<Estimator> {
        let reason = "give the noise by exactly one of --n, --sigma and --se";
        let ways =
            usize::from(self.n.is_some()) + usize::from(self.sigma.is_some()) + usize::from(has_errors);
        refuse_given(&[("se", has_errors && ways > 1), ("sigma", ways != 1)], reason)?;
        refuse_given(&[("gain", has_gains && self.decay.is_some())], "give either --decay or --gain")?;
        self.model(Piece::default())?;
        Ok(self.common.estimator(Settings::Sequence(self.clone()), None))
    }

    pub(crate) fn model(&self, columns: Piece) -> Result<Denoise> {
        let model = match (self.n, self.sigma) {
            (Some(n), _) => Denoise::with_n(n),
            (_, Some(sigma)) => Denoise::with_sigma(sigma),
            _ => Denoise::with_errors(columns.weight.unwrap_or_default()),
        };
        let model = with(with(model, self.decay, Denoise::decay), columns.gain, Denoise::gains);
        self.common.apply(model, Denoise::prior, Denoise::method)
    }
}
