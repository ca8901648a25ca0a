//! The regression and density experiments, whose truth is a function on [0, 1].

use std::sync::Arc;

use eb_core::numeric::random::{self, Stream};
use eb_core::prior::Description;
use eb_models::{Density, Regression};
use eb_theory::Sets;
use rand::RngExt;

use super::cosine::{Midpoints, value_at};
use super::{Experiment, Model, POINT, Replicate, Simulation};
use crate::Result;

/// A power truth is cut off here, far beyond what ten million observations can see.
const TERMS: usize = 1 << 14;
/// Integrals are averages over this many midpoints.
const GRID: usize = 512;
/// The posterior's mass and spread come from this many draws a replicate.
const DRAWS: usize = 16;

pub(super) struct Function<'a> {
    simulation: &'a Simulation,
    n: usize,
    coefficients: Vec<f64>,
    /// The regression's design, or the cells from which a density is sampled.
    source: Midpoints,
    grid: Midpoints,
    /// The grid's points, then 0 and the point of the pointwise error.
    points: Arc<[f64]>,
    /// Mₙεₙ,₀.
    reach: Option<f64>,
}

/// A posterior at the points.
struct Fitted {
    prior: Description,
    mean: Vec<f64>,
    draws: Vec<Vec<f64>>,
}

impl<'a> Function<'a> {
    pub fn new(simulation: &'a Simulation, n: usize, sets: Option<&Sets>) -> Self {
        let mut coefficients = simulation.coefficients(TERMS.max(simulation.problem.truth().listed_length()));
        let is_density = simulation.model == Model::Density;
        if is_density {
            // The normaliser takes the constant's place.
            coefficients.insert(0, 0.0);
        }
        let grid = Midpoints::new(GRID);
        Self {
            simulation,
            n,
            coefficients,
            source: Midpoints::new(if is_density { TERMS } else { n }),
            points: grid.points().chain([0.0, POINT]).collect(),
            grid,
            reach: sets.map(|sets| sets.slack * sets.best_radius),
        }
    }

    fn regression(&self, mut y: Vec<f64>, stream: &mut Stream) -> Result<Fitted> {
        y.iter_mut().for_each(|y| *y += random::normal(stream));
        let model = Regression::new().prior(self.simulation.family.clone()).method(self.simulation.method);
        let fit = model.sigma(1.0).fit(&self.source.points().collect::<Vec<f64>>(), &y)?;
        let draws = fit.draws(&self.points[..GRID], DRAWS, stream.random())?;
        Ok(Fitted { prior: fit.prior().clone(), mean: fit.predict(&self.points)?, draws })
    }

    /// The fit, and the logarithm of the true density's normaliser.
    fn density(&self, mut cumulative: Vec<f64>, stream: &mut Stream) -> Result<(Fitted, f64)> {
        let (top, mut total) = (cumulative.iter().copied().fold(f64::MIN, f64::max), 0.0);
        for value in &mut cumulative {
            total += (*value - top).exp();
            *value = total;
        }
        let draw = |_| {
            let target = total * random::uniform(stream);
            (cumulative.partition_point(|&mass| mass < target) as f64 + random::uniform(stream))
                / TERMS as f64
        };
        let sample: Vec<f64> = (0..self.n).map(draw).collect();
        let model = Density::new().min(0.0).max(1.0).prior(self.simulation.family.clone());
        let fit = model.method(self.simulation.method).fit(&sample)?;
        let mut draws = fit.draws(&self.points[..GRID], DRAWS, stream.random())?;
        // Centred log densities are as far apart in L₂ as their coefficients are in ℓ₂.
        for draw in &mut draws {
            draw.iter_mut().for_each(|value| *value = value.max(f64::MIN_POSITIVE).ln());
            let level = draw.iter().sum::<f64>() / GRID as f64;
            draw.iter_mut().for_each(|value| *value -= level);
        }
        let fitted = Fitted { prior: fit.prior().clone(), mean: fit.pdf(&self.points)?, draws };
        Ok((fitted, top + (total / TERMS as f64).ln()))
    }
}

impl Experiment for Function<'_> {
    fn replicate(&self, stream: &mut Stream) -> Result<Replicate> {
        let Simulation { model, family, .. } = self.simulation;
        let coefficients = self.simulation.signed(&self.coefficients, stream);
        let mut series = self.grid.values(&coefficients);
        series.extend(self.points[GRID..].iter().map(|&t| value_at(&coefficients, t)));
        let (fitted, truth) = if *model == Model::Density {
            let (fitted, log_total) = self.density(self.source.values(&coefficients), stream)?;
            (fitted, series.iter().map(|value| (value - log_total).exp()).collect())
        } else {
            (self.regression(self.source.values(&coefficients), stream)?, series.clone())
        };
        let distances: Vec<f64> = fitted.draws.iter().map(|draw| distance(draw, &series, |x| x)).collect();
        let share_within =
            |reach: f64| distances.iter().filter(|&&d| d <= reach).count() as f64 / DRAWS as f64;
        let errors = || fitted.mean.iter().zip(&truth).map(|(mean, truth)| (mean - truth).abs());
        Ok(Replicate {
            chosen: family
                .free()
                .first()
                .and_then(|&position| fitted.prior.get(family.hypers()[position].name)),
            mass: self.reach.map(share_within),
            distance: (distances.iter().map(|d| d * d).sum::<f64>() / DRAWS as f64).sqrt(),
            l2: distance(&fitted.mean, &truth, |x| x),
            sup: errors().reduce(f64::max),
            pointwise: errors().next_back().unwrap_or_default(),
            hellinger: (*model == Model::Density).then(|| distance(&fitted.mean, &truth, f64::sqrt)),
            ball: None,
        })
    }
}

/// The L₂ distance between two functions on the grid, after `transform`.
fn distance(a: &[f64], b: &[f64], transform: impl Fn(f64) -> f64) -> f64 {
    let squares = a.iter().zip(b).take(GRID).map(|(&a, &b)| (transform(a) - transform(b)).powi(2));
    (squares.sum::<f64>() / GRID as f64).sqrt()
}
