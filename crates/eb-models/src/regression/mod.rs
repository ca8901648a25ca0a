//! Regression: a curve through pairs (x, y), with its bands.

mod average;
mod axes;
mod comb;
mod findings;
mod fit;
mod histogram;
mod layout;
mod noise;
mod pass;
mod prediction;
mod report;
mod sample;
mod search;
mod series;
mod version;

pub(crate) use comb::{Comb, Combed};
use eb_core::prior::{Family, Short};
use eb_core::{Error, Method, Result};
pub use findings::Findings;
pub use fit::RegressionFit;
pub(crate) use layout::{Occupancy, Occupied};
pub(crate) use pass::{ResidualSums, Residuals};
use serde::{Deserialize, Serialize};
pub(crate) use series::{CellMoments, Moments};

use self::sample::Sample;
use crate::rows::{Columns, Rows};

/// The model of the noise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Noise {
    /// Whatever combination of the others the evidence favours.
    #[default]
    Auto,
    /// Independent, normal and of one size.
    Constant,
    /// Of a size that changes along x.
    Varying,
    /// With heavy tails or outliers.
    Robust,
    /// Correlated between neighbours in x.
    Correlated,
}

/// What y measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    /// A quantity, observed with noise.
    #[default]
    Gaussian,
    /// A count: Poisson, or more variable than that.
    Count,
    /// One of two values.
    Binary,
}

/// What [`Columns::weight`] holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Weighting {
    /// Precisions up to a common factor. A row of weight 0 is left out.
    #[default]
    Relative,
    /// Standard errors. Scatter beyond them is added where the evidence shows it.
    StandardErrors,
}

/// Hyper-parameters of the default prior that are given.
#[derive(Clone, Copy, Debug, Default)]
struct Fixed {
    tau: Option<f64>,
    alpha: Option<f64>,
    knee: Option<f64>,
    terms: Option<usize>,
}

/// The settings of a regression. With none, the shape of the curve, its prior and the noise all come from the data.
///
/// ```
/// use eb_models::Regression;
///
/// let x: Vec<f64> = (0..200).map(|i| f64::from(i) / 199.0).collect();
/// let y: Vec<f64> = x.iter().map(|x| (6.0 * x).sin() + 0.2 * (1e7 * x * x).sin()).collect();
/// let fit = Regression::new().fit(&x, &y)?;
/// let band = fit.curve(&[0.25])?.band(0.95)?;
/// assert!(band.lower[0] < 1.5_f64.sin() && 1.5_f64.sin() < band.upper[0]);
/// # Ok::<(), eb_models::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Regression {
    noise: Noise,
    response: Response,
    weighting: Weighting,
    period: Option<f64>,
    fixed: Fixed,
    profiled: bool,
    family: Option<Family>,
    method: Method,
    sigma: Option<f64>,
}

impl Regression {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the model of the noise.
    pub fn noise(self, noise: Noise) -> Self {
        Self { noise, ..self }
    }

    /// Says what y measures.
    pub fn response(self, response: Response) -> Self {
        Self { response, ..self }
    }

    /// Says what the third column holds.
    pub fn weighting(self, weighting: Weighting) -> Self {
        Self { weighting, ..self }
    }

    /// Makes the curve periodic in x.
    pub fn period(self, period: f64) -> Self {
        Self { period: Some(period), ..self }
    }

    /// Fits the talk's model in place of the default: a cosine series with a prior from `family`, in Gaussian
    /// noise. These priors are centred on zero, and most expect y to be of about unit size.
    pub fn prior(self, family: Family) -> Self {
        Self { family: Some(family), ..self }
    }

    /// Sets how the hyper-parameters of [`Self::prior`] are chosen. The default prior is always averaged over them.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Gives the noise's standard deviation, which is 1 in the talk, for use with [`Self::prior`].
    pub fn sigma(self, sigma: f64) -> Self {
        Self { sigma: Some(sigma), ..self }
    }

    /// Also computes the evidence against a hyper-parameter, for [`RegressionFit::profile`].
    pub fn profiled(self, profiled: bool) -> Self {
        Self { profiled, ..self }
    }

    /// Fixes `tau`, `alpha`, `knee` or `terms` in the default prior, as [`RegressionFit::prior`] reports them.
    pub fn fix(mut self, name: &str, value: f64) -> Result<Self> {
        let within = |least: f64, most: f64| {
            let outside = || {
                Error::setting(name, format!("must be from {} to {}, not {value}", Short(least), Short(most)))
            };
            Some(value).filter(|value| (least..=most).contains(value)).ok_or_else(outside).map(Some)
        };
        match name {
            "tau" => self.fixed.tau = within(1e-160, 1e160)?,
            "alpha" => self.fixed.alpha = within(0.01, 1e3)?,
            "knee" => self.fixed.knee = within(1e-6, 1e6)?,
            "terms" => {
                self.fixed.terms =
                    within(2.0, search::MOST_TERMS as f64)?.map(|terms| (terms as usize).next_multiple_of(2))
            }
            _ => {
                return Err(Error::setting(
                    name,
                    "is not a hyper-parameter of the default prior, which has tau, alpha, knee and terms",
                ));
            }
        }
        Ok(self)
    }

    /// Refuses settings that do not go together, before any data are read.
    pub fn check(&self) -> Result<()> {
        series::check(self)?;
        if let Some(period) = self.period.filter(|period| !(1e-150..=1e150).contains(period)) {
            return Err(Error::setting("period", format!("must be a positive number, not {period}")));
        }
        if self.response != Response::Gaussian {
            if self.noise != Noise::Auto {
                return Err(Error::setting("noise", "applies to a Gaussian response only"));
            }
            if self.weighting == Weighting::StandardErrors {
                return Err(Error::setting("se", "applies to a Gaussian response only"));
            }
        }
        Ok(())
    }

    /// Fits pairs in memory, in any order. A pair with a NaN or an infinity is left out and counted.
    pub fn fit(&self, x: &[f64], y: &[f64]) -> Result<RegressionFit> {
        self.fit_rows(&Columns { x, y: Some(y), weight: None })
    }

    /// Fits rows that have weights, or that lie in a file or on other machines.
    pub fn fit_rows(&self, rows: &dyn Rows) -> Result<RegressionFit> {
        self.check()?;
        let survey = sample::survey(self, rows)?;
        if let Some(family) = &self.family {
            return Ok(RegressionFit::new(
                series::estimate(self, family, rows, &survey)?,
                &survey,
                self.period,
            ));
        }
        let sample = Sample::new(self, rows, survey)?;
        Ok(RegressionFit::new(average::estimate(&sample)?, &sample.survey, self.period))
    }
}
