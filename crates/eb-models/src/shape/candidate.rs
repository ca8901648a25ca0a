//! Fits a shape to data, scores it, and evaluates the result anywhere.

use eb_core::latent::{self, Matrix, Observations, Posterior};
use eb_core::search::Stop;
use serde::{Deserialize, Serialize};

use super::sum::Placed;
use super::{Axis, Effort, Shape, Sites, Step, Waves};
use crate::curve::Gaussian;

/// The largest ratio of prior variance to sampling variance that a Cholesky factor can carry.
const MOST_SIGNAL: f64 = 2e12;
/// A fit is exact once its mean squared residual is below this share of the variance of the data.
const EXACT: f64 = 1e-10;
/// Sites evaluated at a time, so that their basis stays in the cache.
const CHUNK: usize = 256;
/// The steps taken before the scale of a warp's prior is revised, and the most revisions.
const STEPS_PER_ROUND: usize = 3;
const ROUNDS: usize = 10;

/// Observations at known, ascending values of x.
pub(crate) trait Data: Observations + Sized + Sync {
    /// The x of each site.
    fn positions(&self) -> &[f64];

    /// The total information on the curve's level, at σ = 1.
    fn information(&self) -> f64;

    /// A rough value of σ².
    fn unit(&self) -> f64 {
        1.0
    }

    /// The nats that each further effective parameter of many must gain, where the noise's own spectrum is inexact.
    fn least_gain(&self) -> f64 {
        0.0
    }

    /// Data at fewer sites that say the same of any curve that is linear wherever ⌊`phase`⌋ is constant.
    fn coarsened(&self, _phase: &[f64]) -> Option<Self> {
        None
    }
}

/// Data on an axis.
pub(crate) struct Frame<'a, D> {
    pub data: &'a D,
    pub axis: Axis,
    pub sites: Sites,
    pub effort: Effort,
}

/// A shape with its posterior: all that is needed to evaluate it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fitted {
    pub shape: Shape,
    pub axis: Axis,
    pub posterior: Posterior,
    /// σ² over its rough value, by which the terms' prior variances were in effect multiplied.
    pub gain: f64,
}

/// A fitted shape in the running.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub fitted: Fitted,
    /// The curve at the data's sites.
    pub values: Vec<f64>,
    /// The log marginal likelihood at the best hyper-parameters.
    pub log_evidence: f64,
    /// The same with the hyper-parameters integrated out and the shape's prior odds added.
    pub score: f64,
    /// Whether the data have no noise, and so little is left of them that any further term would only fit rounding.
    pub is_exact: bool,
}

impl<'a, D: Data> Frame<'a, D> {
    pub fn new(data: &'a D, axis: Axis) -> Self {
        Self { data, sites: axis.sites(data.positions()), axis, effort: Effort::default() }
    }

    /// Whether the search has work left to spend on `shape`.
    pub fn affords(&self, shape: &Shape) -> bool {
        self.effort.evaluations(shape, self.sites.len()) > 0
    }

    /// Fits `shape`, from the guess `start` of the curve at the sites, which Gaussian data do not need.
    ///
    /// `stop.hopeless_below` is on the scale of the score.
    pub fn fit(&self, shape: Shape, start: Option<&[f64]>, stop: Stop) -> Option<Candidate> {
        if let Some(coarse) = self.data.coarsened(&shape.phase(&self.sites)) {
            let start = start.map(|start| interpolate(self.data.positions(), start, coarse.positions()));
            let sites = self.axis.sites(coarse.positions());
            let mut fit = self.climb(&coarse, &sites, shape.clone(), start.as_deref(), stop)?;
            let coarse_variance = fit.posterior.noise_variance;
            fit.rescore(
                self.data,
                values_at(&fit.design.shape, &fit.posterior, &self.axis, self.data.positions()),
            );
            // Where there is hardly any noise, what the cells lose of the curve would pass for noise.
            if fit.posterior.noise_variance > 0.9 * coarse_variance {
                return Some(self.candidate(fit));
            }
        }
        Some(self.candidate(self.climb(self.data, &self.sites, shape, start, stop)?))
    }

    fn climb<'s>(
        &self,
        data: &D,
        sites: &'s Sites,
        shape: Shape,
        start: Option<&[f64]>,
        mut stop: Stop,
    ) -> Option<latent::Fit<Placed<'s>>> {
        stop.hopeless_below += shape.cost();
        stop.steps = stop.steps.min(self.effort.evaluations(&shape, sites.len()).max(1));
        let climb = |design: &Placed<'s>, start: &[f64], stop: Stop| {
            let fit = latent::fit(design, data, start, stop)?;
            self.effort.spend(&design.shape, sites.len(), fit.evaluations);
            Some(fit)
        };
        let warped = shape.all::<Waves>().find(|(waves, _)| waves.warp().is_some()).map(|(_, place)| place);
        let design = Placed { shape, sites, unit: data.unit(), ceiling: MOST_SIGNAL / data.information() };
        let flat = vec![0.0; sites.len()];
        let Some(place) = warped.filter(|_| stop.steps > STEPS_PER_ROUND) else {
            return climb(&design, start.unwrap_or(&flat), stop);
        };
        let round = Stop { steps: STEPS_PER_ROUND, hopeless_below: f64::NEG_INFINITY, ..stop };
        let mut fit = climb(&design, start.unwrap_or(&flat), round)?;
        for _ in 0..ROUNDS.min(stop.steps / STEPS_PER_ROUND) {
            let mut moved = 0.0;
            let retune = |waves: &mut Waves| moved += waves.retune(&fit.posterior, place.first_hyper);
            let design = Placed { shape: fit.design.shape.clone().editing(retune), ..design };
            if moved < 0.1 && fit.settled {
                break;
            }
            let before = fit.log_evidence + fit.occam;
            let Some(next) = climb(&design, &fit.values, round) else { break };
            fit = next;
            let after = fit.log_evidence + fit.occam;
            if after - before < 4.0 * stop.tolerance || after + 3.0 * (after - before) < stop.hopeless_below {
                break;
            }
        }
        Some(fit)
    }

    fn candidate(&self, fit: latent::Fit<Placed<'_>>) -> Candidate {
        let (shape, gain) = (fit.design.shape, fit.posterior.noise_variance / self.data.unit());
        let score = fit.log_evidence + fit.occam - shape.cost();
        let is_exact =
            self.data.is_quadratic() && -2.0 * fit.log_likelihood < EXACT * self.data.information();
        let fitted = Fitted { shape, axis: self.axis.clone(), posterior: fit.posterior, gain };
        Candidate { fitted, values: fit.values, log_evidence: fit.log_evidence, score, is_exact }
    }
}

fn values_at(shape: &Shape, posterior: &Posterior, axis: &Axis, x: &[f64]) -> Vec<f64> {
    x.chunks(CHUNK).flat_map(|x| shape.basis(&axis.sites(x)).apply(&posterior.coefficients)).collect()
}

/// Linear interpolation from one ascending set of points to another, constant beyond the ends.
pub(crate) fn interpolate(from: &[f64], values: &[f64], to: &[f64]) -> Vec<f64> {
    let mut k = 0;
    let at = |&x: &f64| {
        k += from[k..].iter().take_while(|&&known| known <= x).count();
        if k == 0 || k == from.len() {
            return values[k.saturating_sub(1)];
        }
        values[k - 1] + (x - from[k - 1]) / (from[k] - from[k - 1]) * (values[k] - values[k - 1])
    };
    to.iter().map(at).collect()
}

impl Fitted {
    /// The effective number of parameters.
    pub fn edf(&self) -> f64 {
        self.posterior.learnt.iter().sum()
    }

    /// Whether the parts agree in size, as they must after loading.
    pub fn is_whole(&self) -> bool {
        self.axis.is_whole()
            && self.shape.is_whole()
            && self.posterior.has_size(self.shape.width(), self.shape.hyper_count())
    }

    /// The curve at `x` with each jump at its most likely place.
    pub fn mode(&self, x: &[f64]) -> Vec<f64> {
        values_at(&self.shape, &self.posterior, &self.axis, x)
    }

    /// The posterior variance at `x`, given the hyper-parameters.
    pub fn variances(&self, x: &[f64]) -> Vec<f64> {
        let chunk = |x: &[f64]| {
            let spread = self.posterior.spread(&self.shape.basis(&self.axis.sites(x)));
            spread.row_products(&spread, 0)
        };
        x.chunks(CHUNK).flat_map(chunk).collect()
    }

    /// The posterior mean at `x`.
    pub fn mean(&self, x: &[f64]) -> Vec<f64> {
        self.blur_steps(self.mode(x), &self.axis.sites(x))
    }

    fn blur_steps(&self, mut mean: Vec<f64>, sites: &Sites) -> Vec<f64> {
        for (step, place) in self.shape.all::<Step>() {
            let height = self.posterior.coefficients[place.columns.start];
            mean.iter_mut().zip(&sites.t).for_each(|(mean, &t)| *mean += height * step.blur(t));
        }
        mean
    }

    /// The posterior at `x`, with the doubt about hyper-parameters, about waves left out and beyond the data.
    pub fn at(&self, x: &[f64]) -> Gaussian {
        let (sites, coefficients) = (self.axis.sites(x), &self.posterior.coefficients);
        let basis = self.shape.basis(&sites);
        let mut factor = self.posterior.spread(&basis);
        factor.append(&self.posterior.hyper_spread(&basis, &self.shape.motions(&sites)));
        for (term, place) in self.shape.placed() {
            for doubt in term.basis().doubts(&sites, &coefficients[place.columns], self.gain) {
                factor.append(&Matrix::from_column(doubt));
            }
        }
        let left_out: f64 = self.shape.all::<Waves>().map(|(waves, _)| waves.variance_left_out()).sum();
        Gaussian {
            mean: self.blur_steps(basis.apply(coefficients), &sites),
            factor,
            extra: vec![self.gain * left_out; x.len()],
        }
    }
}
