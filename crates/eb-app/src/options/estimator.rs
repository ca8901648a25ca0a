//! From the options of a model to the model itself.

use eb_core::Method;
use eb_core::prior::Family;
use eb_models::regression::{Noise, Response, Weighting};
use eb_models::white_noise::Denoise;
use eb_models::{Density, Regression};

use super::model::{NOISES, RESPONSES};
use super::{
    CommonOptions, DenoiseOptions, DensityOptions, Kind, PriorOptions, RegressOptions, refuse_given,
};
use crate::data::{Piece, Weights};
use crate::{Error, Result};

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
