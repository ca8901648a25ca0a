//! A fitted regression.

use eb_core::prior::Description;
use eb_core::{Error, Profile, Result};
use serde::{Deserialize, Serialize};

use super::average::Average;
use super::pass::fold;
use super::prediction::NoiseProfile;
use super::series::Series;
use super::{Findings, Response};
use crate::curve::{
    Band, Curve, Derivative, Link, MAX_DERIVATIVE, Mixture, Reach, check_level, check_points,
};
use crate::rows::Surveyed;

/// The posterior of the curve, on the scale of the link.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Posterior {
    /// The default's average of candidates.
    Average(Average),
    /// The talk's model.
    Series(Series),
}

impl Posterior {
    fn mixture(&self) -> &dyn Mixture {
        match self {
            Self::Average(average) => average,
            Self::Series(series) => series,
        }
    }

    /// The highest angular frequency near `x`, per unit of x.
    fn frequency(&self, x: f64) -> f64 {
        match self {
            Self::Average(average) => average.frequency(x),
            Self::Series(series) => series.frequency(),
        }
    }

    fn is_whole(&self) -> bool {
        match self {
            Self::Average(average) => average.is_whole(),
            Self::Series(series) => series.is_whole(),
        }
    }
}

/// What a model makes of the rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Estimate {
    pub posterior: Posterior,
    pub reach: Reach,
    pub noise: NoiseProfile,
    pub prior: Description,
    pub log_evidence: f64,
    pub sigma: f64,
    pub edf: f64,
    pub findings: Findings,
    pub warnings: Vec<String>,
    pub profile: Option<Profile>,
}

/// A fitted curve, which can be evaluated anywhere. It holds none of the rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RegressionFit {
    estimate: Estimate,
    used: u64,
    dropped: u64,
    weightless: u64,
    range: (f64, f64),
    period: Option<f64>,
}

impl RegressionFit {
    pub(super) fn new(mut estimate: Estimate, survey: &Surveyed, period: Option<f64>) -> Self {
        let range = (survey.x.min, period.map_or(survey.x.max, |period| survey.x.min + period));
        for places in [&mut estimate.findings.jumps, &mut estimate.findings.peaks] {
            places
                .iter_mut()
                .for_each(|x| *x = period.map_or(*x, |period| range.0 + (*x - range.0).rem_euclid(period)));
            places.sort_by(f64::total_cmp);
        }
        Self {
            estimate,
            used: survey.used,
            dropped: survey.dropped,
            weightless: survey.weightless,
            range,
            period,
        }
    }

    /// The number of rows used.
    pub fn used(&self) -> u64 {
        self.used
    }

    /// The number of rows left out for a missing or infinite value.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// The number of rows left out for a weight of zero.
    pub fn weightless(&self) -> u64 {
        self.weightless
    }

    /// The least and the greatest x; with a period, one period from the least.
    pub fn range(&self) -> (f64, f64) {
        self.range
    }

    /// The period, if one was given.
    pub fn period(&self) -> Option<f64> {
        self.period
    }

    /// The kind of response.
    pub fn response(&self) -> Response {
        self.estimate.noise.response
    }

    /// The prior that was chosen; for the default, that of the leading candidate.
    pub fn prior(&self) -> &Description {
        &self.estimate.prior
    }

    /// The log marginal likelihood of the rows under that prior.
    pub fn log_evidence(&self) -> f64 {
        self.estimate.log_evidence
    }

    /// The typical standard deviation of the noise; for counts and binary data, relative to that of their law.
    pub fn sigma(&self) -> f64 {
        self.estimate.sigma
    }

    /// The effective number of parameters.
    pub fn edf(&self) -> f64 {
        self.estimate.edf
    }

    /// What was found in the curve and the noise.
    pub fn findings(&self) -> &Findings {
        &self.estimate.findings
    }

    /// What the user should know before relying on the fit.
    pub fn warnings(&self) -> &[String] {
        &self.estimate.warnings
    }

    /// The evidence against a hyper-parameter, if [`super::Regression::profiled`] asked for it and there is one.
    pub fn profile(&self) -> Option<&Profile> {
        self.estimate.profile.as_ref()
    }

    /// Refuses a fit whose parts do not agree, as after loading a damaged file.
    pub fn check(&self) -> Result<()> {
        let is_whole = self.estimate.posterior.is_whole()
            && self.estimate.noise.is_whole()
            && self.estimate.reach.freedom >= 1.0;
        if is_whole { Ok(()) } else { Err(Error::data("the parts of the fit do not agree in size")) }
    }

    fn link(&self) -> Link {
        match self.response() {
            Response::Gaussian => Link::Identity,
            Response::Count => Link::Log,
            Response::Binary => Link::Logit,
        }
    }

    fn folded(&self, at: &[f64]) -> Result<Vec<f64>> {
        check_points(at)?;
        Ok(at.iter().map(|&x| fold(x, self.period)).collect())
    }

    /// The estimate alone, which is cheaper than [`Self::curve`].
    pub fn predict(&self, at: &[f64]) -> Result<Vec<f64>> {
        Ok(self
            .estimate
            .posterior
            .mixture()
            .mean(&self.folded(at)?)
            .into_iter()
            .map(|f| self.link().invert(f))
            .collect())
    }

    /// The curve, with its uncertainty. For a binary response it is the probability of the greater value.
    pub fn curve(&self, at: &[f64]) -> Result<Curve> {
        let (posterior, folded) = (&self.estimate.posterior, self.folded(at)?);
        let curve = Curve::new(at, posterior.mixture().moments(&folded), self.link(), self.estimate.reach);
        Ok(if let Posterior::Average(average) = posterior {
            curve.straddling(average.straddles(&folded))
        } else {
            curve
        })
    }

    /// The derivative of order 0 to 3 of the curve, in units of y per unit of x, with its uncertainty.
    pub fn derivative(&self, at: &[f64], order: usize) -> Result<Curve> {
        if order > MAX_DERIVATIVE {
            return Err(Error::setting(
                "derivative",
                format!("must be from 0 to {MAX_DERIVATIVE}, not {order}"),
            ));
        }
        if order == 0 {
            return self.curve(at);
        }
        let posterior = &self.estimate.posterior;
        let derivative = Derivative {
            curve: posterior.mixture(),
            link: self.link(),
            order,
            frequency: &|x| posterior.frequency(x),
        };
        let points = (64.0 + 8.0 * self.edf().floor()).clamp(64.0, 4096.0) as usize;
        let grid =
            self.folded(&eb_core::numeric::linspace(self.range.0, self.range.1, points).collect::<Vec<_>>())?;
        let reach = Reach { length: derivative.tube_length(&grid), ..self.estimate.reach };
        Ok(Curve::new(at, derivative.moments(&self.folded(at)?), Link::Identity, reach))
    }

    /// Intervals for a new observation at each point of `curve`, which must come from [`Self::curve`].
    ///
    /// They follow the noise that was found. The observation has the mean weight, or a standard error like those
    /// of the rows near it.
    pub fn prediction_interval(&self, curve: &Curve, level: f64) -> Result<Band> {
        check_level(level)?;
        Ok(self.estimate.noise.interval(curve, &self.folded(&curve.x)?, level, self.estimate.reach.freedom))
    }

    /// `count` curves from the posterior, each with a value at every point.
    pub fn draws(&self, at: &[f64], count: usize, seed: u64) -> Result<Vec<Vec<f64>>> {
        let mut curves = self.estimate.posterior.mixture().draws(&self.folded(at)?, count, seed);
        curves.iter_mut().flatten().for_each(|value| *value = self.link().invert(*value));
        Ok(curves)
    }
}
