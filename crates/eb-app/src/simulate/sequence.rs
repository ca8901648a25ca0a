//! The white-noise experiment, and the measurements on a posterior over coefficients.

use std::f64::consts::SQRT_2;

use eb_core::numeric::random::{self, Stream};
use eb_core::numeric::simd::dot;
use eb_models::white_noise::{Denoise, DenoiseFit};
use eb_theory::{Operator, Problem, Sets, Truth};

use super::cosine::{Midpoints, basis};
use super::{Experiment, POINT, Replicate, Simulation};
use crate::{Error, Result};

/// The data reach this many times the effective dimension; beyond that the posterior is the prior.
const REACH: f64 = 8.0;
const FEWEST_COORDINATES: f64 = 1000.0;
const MOST_COORDINATES: f64 = 4e6;

pub(super) struct WhiteNoise<'a> {
    simulation: &'a Simulation,
    model: Denoise,
    sigma: f64,
    truth: Vec<f64>,
    ruler: Ruler<'a>,
}

impl<'a> WhiteNoise<'a> {
    pub fn new(simulation: &'a Simulation, n: f64, sets: Option<&Sets>) -> Result<Self> {
        let (problem, truth) = (&simulation.problem, simulation.problem.truth());
        // The effective dimension is the index at which the truth sinks into the noise.
        let visible =
            |index: f64| n * (truth.value(index) * problem.operator().log_gain(index).exp()).powi(2) > 1.0;
        let mut dimension = 1.0;
        while truth.beta().is_some() && visible(dimension) && dimension < MOST_COORDINATES {
            dimension *= 1.1;
        }
        let count = (REACH * dimension).max(2.0 * truth.listed_length() as f64).max(FEWEST_COORDINATES);
        if count > MOST_COORDINATES {
            let reason = format!("at {n:e} this truth needs more than {MOST_COORDINATES:e} coordinates");
            return Err(Error::setting("n", reason));
        }
        let ruler = Ruler::new(simulation, count as usize, sets);
        let model = Denoise::with_n(n).prior(simulation.family.clone()).method(simulation.method);
        let model = match problem.operator() {
            Operator::Direct => model,
            Operator::Decay(power) => model.decay(power),
            Operator::Damping(_) => model.gains(ruler.gains.clone()),
        };
        Ok(Self {
            simulation,
            model,
            sigma: n.sqrt().recip(),
            truth: simulation.coefficients(count as usize),
            ruler,
        })
    }
}

impl Experiment for WhiteNoise<'_> {
    fn replicate(&self, stream: &mut Stream) -> Result<Replicate> {
        let truth = self.simulation.signed(&self.truth, stream);
        let observe = |(theta, gain): (&f64, &f64)| gain * theta + self.sigma * random::normal(stream);
        let values: Vec<f64> = truth.iter().zip(&self.ruler.gains).map(observe).collect();
        self.ruler.measure(&self.model.fit(values)?, &truth)
    }
}

/// Measures a posterior over the first coefficients against the whole truth. As functions, coefficients
/// multiply 1, √2 cos πt, √2 cos 2πt, …
struct Ruler<'a> {
    simulation: &'a Simulation,
    gains: Vec<f64>,
    /// Mₙεₙ,₀.
    reach: Option<f64>,
    at_point: Vec<f64>,
    /// What the truth's later coefficients add at t = 0; `None` if that is infinite.
    piled_up: Option<f64>,
    grid: Midpoints,
}

impl<'a> Ruler<'a> {
    pub fn new(simulation: &'a Simulation, count: usize, sets: Option<&Sets>) -> Self {
        let problem = &simulation.problem;

        // The terms i^(−1/2−β) are the squares of another power truth.
        let piled_up = match problem.truth().beta().filter(|_| !simulation.random_signs) {
            Some(beta) => {
                Truth::power(0.5 * beta - 0.25).ok().map(|roots| SQRT_2 * roots.squares_after(count))
            }
            None => Some(0.0),
        };
        Self {
            simulation,
            gains: (1..=count).map(|index| problem.operator().log_gain(index as f64).exp()).collect(),
            reach: sets.map(|sets| sets.slack * sets.best_radius),
            at_point: (0..count).map(|k| basis(k, POINT)).collect(),
            piled_up,
            grid: Midpoints::new(count.next_power_of_two()),
        }
    }

    pub fn measure(&self, fit: &DenoiseFit, truth: &[f64]) -> Result<Replicate> {
        let Simulation { problem, family, level, .. } = self.simulation;
        let errors: Vec<f64> = fit.mean().iter().zip(truth).map(|(mean, theta)| mean - theta).collect();
        let (truth_beyond, variance_beyond) =
            Problem::new(problem.truth().clone()).beyond(fit.prior(), truth.len());
        let (seen_truth, seen_variance) = problem.beyond(fit.prior(), truth.len());
        let square = |((error, sd), gain): ((&f64, f64), &f64)| gain * gain * (error * error + sd * sd);
        let seen: f64 = errors.iter().zip(fit.sd()).zip(&self.gains).map(square).sum();
        // The coordinates beyond the data add an all but constant amount to every squared distance.
        let mass =
            |reach: f64| fit.mass_within(truth, (reach * reach - seen_truth - seen_variance).max(0.0).sqrt());
        Ok(Replicate {
            chosen: family.free().first().map(|&position| fit.prior().values()[position]),
            mass: self.reach.map(mass).transpose()?,
            distance: (seen + seen_truth + seen_variance).sqrt(),
            l2: (dot(&errors, &errors) + truth_beyond).sqrt(),
            sup: self.piled_up.map(|piled_up| self.largest(&errors, piled_up)),
            pointwise: dot(&errors, &self.at_point).abs(),
            hellinger: None,
            ball: Some((fit.radius(*level, 1.0)?.powi(2) + variance_beyond).sqrt()),
        })
    }

    fn largest(&self, errors: &[f64], piled_up: f64) -> f64 {
        let at_zero = errors[0] + SQRT_2 * errors[1..].iter().sum::<f64>() - piled_up;
        self.grid.values(errors).into_iter().map(f64::abs).fold(at_zero.abs(), f64::max)
    }
}
