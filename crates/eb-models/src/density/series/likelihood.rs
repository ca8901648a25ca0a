//! The evidence of the log-linear model: by Laplace's method under a Gaussian prior, and by sampling otherwise.

use std::f64::consts::SQRT_2;

use eb_core::latent::{self, Cosines, Design, Hyper, Matrix, Motion, Variances};
use eb_core::numeric::normal;
use eb_core::numeric::simd::dot;
use eb_core::prior::{Indices, Prior, Sieve};
use eb_core::search::{Slope, Stop};
use eb_core::{Extent, Likelihood, Method};

use super::sampler::{self, log_ratio};
use super::{LEAST_TERMS, Series, basis, last_visible};
use crate::density::bins::{Bins, Blur};
use crate::density::counts::Counts;
use crate::density::support::Support;
use crate::points::Points;
use crate::shape::{Data, LEVEL_VARIANCE, orthonormal};

/// The sites at which c(θ) is summed, for each term.
const SITES_PER_TERM: usize = 3;
/// So wide a prior leaves the level to be −c(θ), whatever that is.
const FREE_LEVEL: f64 = 1e6;
/// The largest ratio of prior variance to sampling variance that a Cholesky factor can carry.
const MOST_SIGNAL: f64 = 1e12;
/// A sieve whose rough evidence is this far behind the best is not worth sampling.
const OUT_OF_REACH: f64 = 7.0;

pub(super) struct LogLinear<'a> {
    pub data: Counts,
    /// The level, then the φⱼ.
    pub basis: Matrix,
    means: &'a [f64],
    bins: &'a Bins,
    support: &'a Support,
    visible: usize,
}

/// The posterior under one prior.
pub(super) struct State {
    pub series: Series,
    /// The mean share that the data fix of the last quarter of the terms.
    pub learning: f64,
    learnt: Vec<f64>,
    values: Vec<f64>,
}

/// A basis with given variances.
#[derive(Clone, Copy)]
struct Given<'a> {
    basis: &'a Matrix,
    variances: &'a [f64],
    periodic: bool,
}

impl Design for Given<'_> {
    fn hypers(&self) -> Vec<Hyper> {
        Vec::new()
    }

    fn with_values(&self, _: &[f64]) -> Self {
        *self
    }

    fn variances(&self) -> Variances {
        crate::shape::fixed_variances(self.variances.to_vec(), 0)
    }

    fn basis(&self) -> Matrix {
        self.basis.block(0..self.variances.len())
    }

    fn is_rigid(&self) -> bool {
        true
    }

    fn cosines(&self) -> Option<Cosines> {
        (!self.periodic).then_some(Cosines { columns: 1..self.variances.len(), amplitude: SQRT_2 })
    }

    fn motions(&self) -> Vec<Motion> {
        Vec::new()
    }
}

/// Even sites, with rates that have exactly the sample's `means`, which are all that the likelihood depends on.
fn sufficient(means: &[f64], size: f64, support: &Support) -> Counts {
    let count = SITES_PER_TERM * means.len();
    let u: Vec<f64> = (0..count).map(|m| (m as f64 + 0.5) / count as f64).collect();
    let rates =
        basis(&u, means.len(), support.periodic).apply(means).into_iter().map(|rate| 1.0 + rate).collect();
    let mut points = Points::poisson(u, vec![size / count as f64; count], rates);
    points.offset = size + 0.5 * (LEVEL_VARIANCE * size).ln() + size * support.scale.log_slopes(&[0.0])[0];
    Counts::sharp(points)
}

impl<'a> LogLinear<'a> {
    pub fn new(means: &'a [f64], bins: &'a Bins, support: &'a Support) -> Self {
        let data = match bins.blur {
            Blur::None => sufficient(means, bins.size(), support),
            _ => Counts::new(bins, support, (SITES_PER_TERM * means.len()) as f64),
        };
        let basis = orthonormal(data.positions(), means.len() + 1, support.periodic);
        let visible = last_visible(&means[..means.len() / 2], bins.size());
        Self { data, basis, means, bins, support, visible }
    }

    fn terms(&self) -> usize {
        self.basis.columns() - 1
    }

    /// The evidence and posterior under the Gaussian prior with the variances of `prior`.
    fn laplace(&self, prior: &Prior, near: Option<&State>) -> Option<(f64, State)> {
        let terms = prior.as_sieve().map_or(self.terms(), |sieve| sieve.terms.min(self.terms()));
        let most = MOST_SIGNAL / self.data.information();
        // The floor keeps products of small variances out of the slow subnormal range.
        let own = prior.variances(terms).into_iter().map(|variance| variance.min(most).max(1e-40));
        let variances: Vec<f64> = [FREE_LEVEL].into_iter().chain(own).collect();
        let flat = vec![0.0; self.basis.rows()];
        let start = near.map_or(&flat, |near| &near.values);
        let fit = latent::fit(
            &Given { basis: &self.basis, variances: &variances, periodic: self.support.periodic },
            &self.data,
            start,
            Stop::within(1.0),
        )?;

        let posterior = fit.posterior;
        let series = Series {
            periodic: self.support.periodic,
            level: posterior.coefficients[0],
            coefficients: posterior.coefficients[1..].to_vec(),
            factor: Matrix::from_fn(terms, terms, |i, j| posterior.factor[(i + 1, j + 1)]),
            left_out: prior.variances(8 * terms)[terms..].iter().sum::<f64>().min(1.0),
        };
        let last = &posterior.learnt[1 + terms * 3 / 4..];
        let learning = last.iter().sum::<f64>() / last.len() as f64;
        let state = State { series, learning, learnt: posterior.learnt[1..].to_vec(), values: fit.values };
        Some((fit.log_evidence + 0.5 * (FREE_LEVEL / LEVEL_VARIANCE).ln(), state))
    }
}

/// Roughly what the sieve's own law adds to the evidence, taking the coordinates as independent.
fn rough_correction(series: &Series, sieve: Sieve) -> f64 {
    let quantiles = [0.1, 0.3, 0.5, 0.7, 0.9].map(normal::quantile);
    let of = |j: usize| {
        let sd = dot(series.factor.column(j), series.factor.column(j)).sqrt();
        eb_core::numeric::log_sum_exp(&quantiles.map(|z| log_ratio(series.coefficients[j] + z * sd, sieve)))
            - 5_f64.ln()
    };
    (0..series.terms()).map(of).sum()
}

impl Likelihood for LogLinear<'_> {
    type State = State;

    fn extent(&self) -> Extent {
        Extent {
            terms: self.terms(),
            visible: self.visible,
            noise: self.data.information().powf(-0.5),
            signal: 1.0,
        }
    }

    fn rough(&self) -> Option<Self> {
        let terms = (self.visible * 5 / 4).max(LEAST_TERMS);
        (2 * terms <= self.terms()).then(|| Self::new(&self.means[..terms], self.bins, self.support))
    }

    fn tolerance(&self) -> f64 {
        1e-4
    }

    fn evidence(&self, prior: &Prior, near: Option<&State>) -> Option<(f64, State)> {
        let (evidence, state) = self.laplace(prior, near)?;
        let Some(sieve) = prior.as_sieve().filter(|_| !prior.is_gaussian()) else {
            return Some((evidence, state));
        };
        let (evidence, series) = sampler::correct(self, &state.series, sieve)?;
        Some((evidence, State { series, ..state }))
    }

    /// With the information held fixed.
    fn slope(&self, prior: &Prior, positions: &[usize], state: &mut State) -> Option<Slope> {
        prior.is_gaussian().then_some(())?;
        let (terms, learnt) = (state.learnt.len(), &state.learnt);
        let slopes: Vec<Vec<f64>> =
            positions.iter().map(|&k| prior.log_variance_slopes(k, &Indices::range(0..terms))).collect();
        let squares = state
            .series
            .coefficients
            .iter()
            .zip(prior.variances(terms))
            .map(|(theta, v)| theta * theta / v.max(1e-40));
        let excess: Vec<f64> = squares.zip(learnt).map(|(square, learnt)| 0.5 * (square - learnt)).collect();
        let information = |a: usize, b: usize| {
            (0..terms).map(|j| 0.5 * slopes[a][j] * slopes[b][j] * learnt[j] * learnt[j]).sum()
        };
        Some(Slope {
            gradient: slopes.iter().map(|slopes| dot(slopes, &excess)).collect(),
            curvature: faer::Mat::from_fn(positions.len(), positions.len(), information),
        })
    }

    /// Sampling is spent only on the sieves that can compete.
    fn by_terms(&self, prior: &Prior, _: Method, most: usize) -> Option<Vec<f64>> {
        let sieve = prior.as_sieve().filter(|_| !prior.is_gaussian())?;
        let (mut found, mut best) = (Vec::<(f64, State)>::new(), f64::MIN);
        for terms in 1..=most {
            let Some((evidence, state)) =
                self.laplace(&prior.with_value(0, terms as f64), found.last().map(|last| &last.1))
            else {
                break;
            };
            let rough = evidence + rough_correction(&state.series, sieve);
            best = best.max(rough);
            found.push((rough, state));
            if terms > 2 * self.visible + 8 && rough < best - 4.0 * OUT_OF_REACH {
                break;
            }
        }
        let polished = |(rough, state): &(f64, State)| {
            let sampled =
                (*rough > best - OUT_OF_REACH).then(|| sampler::correct(self, &state.series, sieve));
            sampled.flatten().map_or(*rough, |(evidence, _)| evidence)
        };
        Some(found.iter().map(polished).collect())
    }
}
