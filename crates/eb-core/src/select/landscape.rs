//! A method's score as a function of a family's free hyper-parameters.
//!
//! A point holds the coordinates of the continuous ones. A sieve's number of terms is not among them: at
//! each point it is maximised or summed out.

use faer::{Mat, Side};

use super::{Edge, Method};
use crate::numeric::log_sum_exp;
use crate::prior::{Family, Hyper, Prior, Role};
use crate::search::{Objective, Range, Slope};
use crate::{Error, Extent, Likelihood, Result};

/// A scan over sieves ends once it has doubled the best length, added this many, and fallen by `FALL`.
const PATIENCE: usize = 16;
pub(super) const FALL: f64 = 12.0;

pub(super) struct Landscape<'a, L> {
    pub likelihood: &'a L,
    pub method: Method,
    pub extent: Extent,
    /// The family's member with every free hyper-parameter at 1.
    pub origin: Prior,
    /// The continuous free hyper-parameters, with ranges fitted to the data.
    pub hypers: Vec<Hyper>,
    /// Their positions in the family.
    pub positions: Vec<usize>,
    /// Whether a sieve's number of terms is free.
    pub free_terms: bool,
}

impl<'a, L: Likelihood> Landscape<'a, L> {
    pub fn new(likelihood: &'a L, family: &Family, method: Method) -> Self {
        let (extent, origin) = (likelihood.extent(), family.at(&[]));
        let (terms, positions): (Vec<usize>, Vec<usize>) =
            family.free().into_iter().partition(|&k| family.hypers()[k].role == Role::Terms);
        let fitted = |&k: &usize| {
            let hyper = family.hypers()[k];
            match hyper.role {
                Role::Amplitude => {
                    // Enough to lift the last visible coordinate to the size of the largest.
                    let sd = |index: usize| (0.5 * origin.log_variance(index as f64)).exp().min(1.0);
                    let last = if origin.as_sieve().is_some() { 1 } else { extent.visible.max(1) };
                    let upper = 100.0 * extent.signal.max(extent.noise) / sd(last).max(1e-30);
                    Hyper { lower: 1e-4 * extent.noise / sd(1), upper, ..hyper }
                }
                Role::Position => Hyper { upper: hyper.lower + 4.0 * extent.terms as f64, ..hyper },
                Role::Rate => Hyper { lower: 1e-6 / extent.terms as f64, ..hyper },
                Role::Shape | Role::Terms => hyper,
            }
        };
        let hypers = positions.iter().map(fitted).collect();
        Self { likelihood, method, extent, origin, hypers, positions, free_terms: !terms.is_empty() }
    }

    /// The same landscape under another likelihood of the same data.
    pub fn under<'b>(&self, likelihood: &'b L) -> Landscape<'b, L> {
        let Self { method, extent, free_terms, .. } = *self;
        let (origin, hypers, positions) = (self.origin.clone(), self.hypers.clone(), self.positions.clone());
        Landscape { likelihood, method, extent, origin, hypers, positions, free_terms }
    }

    /// Refuses a method that the likelihood does not support.
    pub fn check_method(&self) -> Result<()> {
        let supported = match self.method {
            Method::Mmle | Method::Hierarchical => true,
            Method::Risk => self.likelihood.risk_score(&self.origin).is_some(),
            Method::Moments => self.likelihood.moment(&self.origin).is_some(),
        };
        let reason = || format!("{} needs a Gaussian likelihood; use mmle or hierarchical", self.method);
        if supported { Ok(()) } else { Err(Error::setting("method", reason())) }
    }

    /// The prior at `point`; a sieve whose length is free has one term.
    pub fn prior(&self, point: &[f64]) -> Prior {
        let values = self.hypers.iter().zip(point).map(|(hyper, &x)| hyper.value(x));
        self.origin.with_values(self.positions.iter().copied().zip(values))
    }

    pub fn ranges(&self) -> Vec<Range> {
        let range = |hyper: &Hyper| Range {
            lower: hyper.coordinate(hyper.lower),
            upper: hyper.coordinate(hyper.upper),
            stride: 1.0,
        };
        self.hypers.iter().map(range).collect()
    }

    /// The method's score of one prior, without any hyper-prior.
    fn score(&self, prior: &Prior, near: Option<&L::State>) -> Option<(f64, Option<L::State>)> {
        match self.method {
            Method::Risk => Some((self.likelihood.risk_score(prior)?, None)),
            Method::Moments => Some((self.likelihood.moment(prior)?, None)),
            _ => self.likelihood.evidence(prior, near).map(|(value, state)| (value, Some(state))),
        }
    }

    /// The scores of the sieves like `prior` with 1, 2, … terms, with the hyper-prior 1/N(N+1) if there is one.
    pub fn by_terms(&self, prior: &Prior) -> Vec<f64> {
        let Extent { terms, visible, .. } = self.extent;
        // With a free scale, endless faint sieves would all tie with pure noise.
        let most = if self.hypers.is_empty() { terms } else { terms.min(2 * visible + PATIENCE) };
        let mut scores = self
            .likelihood
            .by_terms(prior, self.method, most)
            .unwrap_or_else(|| self.scan_terms(prior, most));
        if self.method == Method::Hierarchical {
            scores
                .iter_mut()
                .zip(1_u32..)
                .for_each(|(score, n)| *score -= (f64::from(n) * f64::from(n + 1)).ln());
        }
        scores
    }

    fn scan_terms(&self, prior: &Prior, most: usize) -> Vec<f64> {
        let (mut scores, mut near) = (Vec::new(), None);
        let (mut best_terms, mut best) = (0, f64::NEG_INFINITY);
        for terms in 1..=most {
            let found = self.score(&prior.with_value(0, terms as f64), near.as_ref());
            let (score, state) = found.filter(|found| !found.0.is_nan()).unwrap_or((f64::NEG_INFINITY, None));
            near = state.or(near);
            scores.push(score);
            if score > best {
                (best_terms, best) = (terms, score);
            }
            let finished = match self.method {
                Method::Moments => score <= 0.0,
                _ => terms >= self.extent.visible.max(2 * best_terms + PATIENCE) && score < best - FALL,
            };
            if finished {
                break;
            }
        }
        scores
    }

    pub fn log_hyper_prior(&self, point: &[f64]) -> f64 {
        match self.method {
            Method::Hierarchical => self.hypers.iter().zip(point).map(|(hyper, &x)| hyper.log_prior(x)).sum(),
            _ => 0.0,
        }
    }

    /// Whether raising continuous hyper-parameter `k` makes `prior` more diffuse.
    pub fn widens(&self, prior: &Prior, k: usize) -> bool {
        let hyper = &self.hypers[k];
        let spread = |value| {
            let changed = prior.with_value(self.positions[k], value);
            changed.log_variance(1.0) + changed.log_variance(2.0).max(f64::MIN)
        };
        hyper.role == Role::Amplitude || spread(hyper.upper) > spread(hyper.lower)
    }

    pub fn edges(&self, prior: &Prior) -> Vec<Edge> {
        let edge = |(k, hyper): (usize, &Hyper)| {
            let value = prior.values()[self.positions[k]];
            let tight = || (value == hyper.lower) == self.widens(prior, k);
            // A knee at the start of the sequence is a plain power law, which needs no remark.
            let remarkable = value == hyper.upper || (value == hyper.lower && hyper.role != Role::Position);
            remarkable.then(|| Edge { name: hyper.name.to_owned(), value, tight: tight() })
        };
        let mut edges: Vec<Edge> = self.hypers.iter().enumerate().filter_map(edge).collect();
        let terms = prior.values().first().copied().filter(|_| self.free_terms);
        if let Some(value) = terms.filter(|&terms| terms == 1.0 || terms == self.extent.terms as f64) {
            edges.push(Edge { name: "terms".to_owned(), value, tight: value == 1.0 });
        }
        edges
    }

    /// Central differences, with the curvature's eigenvalues made positive.
    fn differences(&self, point: &[f64], near: &Option<L::State>) -> Option<Slope> {
        // Long enough to ride over the tolerance of a likelihood's inner iteration.
        const STEP: f64 = 2e-3;
        let at = |moves: &[(usize, f64)]| {
            let mut moved = point.to_vec();
            moves.iter().for_each(|&(k, sign)| moved[k] += sign * STEP);
            self.evaluate(&moved, Some(near)).map(|(value, _)| value)
        };
        let (size, centre) = (point.len(), at(&[])?);
        let sides = (0..size).map(|k| Some((at(&[(k, 1.0)])?, at(&[(k, -1.0)])?)));
        let sides: Vec<(f64, f64)> = sides.collect::<Option<_>>()?;
        let mut bend = Mat::zeros(size, size);
        for (j, &(up, down)) in sides.iter().enumerate() {
            bend[(j, j)] = (2.0 * centre - up - down) / (STEP * STEP);
            for k in 0..j {
                bend[(j, k)] = (up + sides[k].0 - centre - at(&[(j, 1.0), (k, 1.0)])?) / (STEP * STEP);
            }
        }
        let eigen = bend.self_adjoint_eigen(Side::Lower).ok()?;
        let scaled = Mat::from_fn(size, size, |j, k| eigen.U()[(j, k)] * eigen.S()[k].abs());
        let gradient = sides.iter().map(|(up, down)| (up - down) / (2.0 * STEP)).collect();
        Some(Slope { gradient, curvature: scaled * eigen.U().transpose() })
    }
}

impl<L: Likelihood> Objective for Landscape<'_, L> {
    type State = Option<L::State>;

    fn evaluate(&self, point: &[f64], near: Option<&Self::State>) -> Option<(f64, Self::State)> {
        let prior = self.prior(point);
        let (score, state) = match (self.free_terms, self.method) {
            (true, Method::Hierarchical) => (log_sum_exp(&self.by_terms(&prior)), None),
            (true, _) => (self.by_terms(&prior).into_iter().reduce(f64::max)?, None),
            (false, _) => self.score(&prior, near.and_then(Option::as_ref))?,
        };
        score.is_finite().then(|| (score + self.log_hyper_prior(point), state))
    }

    fn slope(&self, point: &[f64], state: &mut Self::State) -> Slope {
        let prior = self.prior(point);
        let Some(mut slope) =
            state.as_mut().and_then(|at| self.likelihood.slope(&prior, &self.positions, at))
        else {
            let size = point.len();
            let flat = || Slope { gradient: vec![0.0; size], curvature: Mat::zeros(size, size) };
            return self.differences(point, state).unwrap_or_else(flat);
        };
        if self.method == Method::Hierarchical {
            for (k, hyper) in self.hypers.iter().enumerate() {
                if let Some(mean) = hyper.prior_mean {
                    slope.gradient[k] += 1.0 - point[k].exp() / mean;
                    slope.curvature[(k, k)] += point[k].exp() / mean;
                }
            }
        }
        slope
    }
}
