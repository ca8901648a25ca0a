//! A monotone map W of the unit interval, which lets waves be fast in one place and slow in another.
//!
//! W′ ∝ exp Σ g_k b_k(t) on an even mesh, and is linear between the mesh points.

use std::f64::consts::PI;
use std::sync::{Arc, OnceLock};

use eb_core::latent::{Hyper, Matrix};
use eb_core::numeric::{linspace, simd};
use serde::{Deserialize, Serialize};

use super::Sites;
use super::axis::beyond;
use super::trig::Angles;

/// The b_k are cosines of a coordinate v, and g_k ~ N(0, scale² k^(−2·decay)).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Warp {
    /// v at the mesh points, from 0 to 1.
    coordinate: Arc<Vec<f64>>,
    terms: usize,
    periodic: bool,
    decay: f64,
    /// The scale expected before seeing data.
    typical_scale: f64,
    #[serde(skip)]
    basis: Arc<OnceLock<Matrix>>,
}

impl Warp {
    /// The scale at which the search begins.
    const FIRST_SCALE: f64 = 0.7;

    /// log W′ is a polynomial of degree 6: for curves whose pace changes slowly.
    pub fn gentle(periodic: bool) -> Self {
        let coordinate =
            linspace(0.0, 1.0, 65).map(|t| if periodic { t } else { (1.0 - 2.0 * t).acos() / PI });
        Self::new(coordinate.collect(), 6, periodic, 1.8, 1.6)
    }

    /// log W′ is a random walk along `coordinate`: for curves whose pace changes abruptly.
    pub fn sharp(coordinate: Vec<f64>, terms: usize, periodic: bool) -> Self {
        Self::new(coordinate, terms.next_multiple_of(2), periodic, 1.0, 0.5)
    }

    pub fn new(coordinate: Vec<f64>, terms: usize, periodic: bool, decay: f64, typical_scale: f64) -> Self {
        Self {
            coordinate: Arc::new(coordinate),
            terms,
            periodic,
            decay,
            typical_scale,
            basis: Arc::default(),
        }
    }

    pub fn terms(&self) -> usize {
        self.terms
    }

    pub fn is_sharp(&self) -> bool {
        self.decay <= 1.0
    }

    pub fn is_whole(&self) -> bool {
        self.coordinate.len() >= 2
    }

    /// The prior standard deviation of g_k at unit scale.
    fn profile(&self, k: usize) -> f64 {
        let order = if self.periodic { 2 * (k % (self.terms / 2) + 1) } else { k + 1 };
        (order as f64).powf(-self.decay)
    }

    /// The g_k, starting from the warp whose log W′ is nearest to `log_pace` at t.
    pub(super) fn hypers(&self, log_pace: Option<&dyn Fn(f64) -> f64>) -> Vec<Hyper> {
        let start = log_pace.map_or_else(|| vec![0.0; self.terms], |log_pace| self.project(log_pace));
        let hyper = |k: usize| {
            Hyper::normal(0.0, Self::FIRST_SCALE * self.profile(k)).striding(0.6 * self.profile(k))
        };
        start.into_iter().enumerate().map(|(k, value)| hyper(k).starting_at(value)).collect()
    }

    /// The basis is orthogonal along v.
    fn project(&self, log_pace: &dyn Fn(f64) -> f64) -> Vec<f64> {
        let (v, last) = (&self.coordinate, self.coordinate.len() - 1);
        let weighted = linspace(0.0, 1.0, last + 1).enumerate();
        let weighted = weighted.map(|(l, t)| log_pace(t) * (v[(l + 1).min(last)] - v[l.saturating_sub(1)]));
        self.basis().apply_transposed(&weighted.collect::<Vec<_>>())
    }

    /// One fixed-point step for the scale of the prior on g, given the posterior variances of the g_k.
    /// Returns how far its logarithm moved.
    pub(super) fn retune(&self, hypers: &mut [Hyper], variances: &[f64]) -> f64 {
        let learnt: f64 =
            hypers.iter().zip(variances).map(|(g, variance)| 1.0 - variance / (g.sd * g.sd)).sum();
        let squares: f64 = hypers.iter().enumerate().map(|(k, g)| (g.value / self.profile(k)).powi(2)).sum();
        let scale = ((squares + self.typical_scale.powi(2)) / (learnt.max(0.0) + 1.0)).sqrt();
        let moved = (scale * self.profile(0) / hypers[0].sd).ln().abs();
        self.rescale(hypers, scale);
        moved
    }

    pub(super) fn scale(&self, hypers: &[Hyper]) -> f64 {
        hypers[0].sd / self.profile(0)
    }

    pub(super) fn rescale(&self, hypers: &mut [Hyper], scale: f64) {
        hypers.iter_mut().enumerate().for_each(|(k, g)| g.sd = scale * self.profile(k));
    }

    fn basis(&self) -> &Matrix {
        self.basis.get_or_init(|| {
            let mut basis = Matrix::zeros(self.coordinate.len(), self.terms);
            let out = basis.block_mut(0..self.terms);
            if self.periodic {
                Angles::new(self.coordinate.iter().map(|v| 2.0 * v).collect()).both(out);
            } else {
                Angles::new(self.coordinate.to_vec()).cosines(out);
            }
            basis
        })
    }

    /// W′ at the mesh points.
    pub(super) fn pace(&self, hypers: &[Hyper]) -> Vec<f64> {
        let mut pace = self.basis().apply(&hypers.iter().map(|g| g.value).collect::<Vec<_>>());
        simd::apply(
            &mut pace,
            #[inline(always)]
            |log| simd::exp(log.clamp(-30.0, 30.0)),
        );
        let last = pace.len() - 1;
        let mean = (pace.iter().sum::<f64>() - 0.5 * (pace[0] + pace[last])) / last as f64;
        pace.iter_mut().for_each(|pace| *pace /= mean);
        pace
    }

    /// W at the sites.
    pub(super) fn values(&self, hypers: &[Hyper], sites: &Sites) -> Vec<f64> {
        let mut values = vec![0.0; sites.len()];
        Integrator::new(self.coordinate.len() - 1, sites).integrate(&self.pace(hypers), &mut values);
        values
    }

    /// W at the sites, and ∂W/∂g.
    pub(super) fn with_rates(&self, hypers: &[Hyper], sites: &Sites) -> (Vec<f64>, Matrix) {
        let (pace, mut integrator) = (self.pace(hypers), Integrator::new(self.coordinate.len() - 1, sites));
        let mut values = vec![0.0; sites.len()];
        integrator.integrate(&pace, &mut values);
        let changes = self.basis().clone().scale_rows(&pace);
        let mut rates = Matrix::zeros(sites.len(), self.terms);
        for k in 0..self.terms {
            let whole = integrator.integrate(changes.column(k), rates.column_mut(k));
            rates.column_mut(k).iter_mut().zip(&values).for_each(|(rate, value)| *rate -= whole * value);
        }
        (values, rates)
    }
}

/// Integrates a function given on the mesh from 0 to each site. Beyond the ends the function is constant.
struct Integrator {
    /// Each site's mesh cell, and the weights of the values at that cell's two ends.
    places: Vec<(usize, f64, f64)>,
    running: Vec<f64>,
}

impl Integrator {
    fn new(cells: usize, sites: &Sites) -> Self {
        let width = 1.0 / cells as f64;
        let place = |&t: &f64| {
            let t = if sites.periodic && beyond(t) != 0.0 { t.rem_euclid(1.0) } else { t };
            let position = t.clamp(0.0, 1.0) * cells as f64;
            let cell = (position as u32 as usize).min(cells - 1);
            let share = position - cell as f64;
            let right = 0.5 * share * share * width;
            (cell, share * width - right + beyond(t).min(0.0), right + beyond(t).max(0.0))
        };
        Self { places: sites.t.iter().map(place).collect(), running: vec![0.0; cells + 1] }
    }

    /// Returns the integral over the whole mesh.
    fn integrate(&mut self, mesh: &[f64], out: &mut [f64]) -> f64 {
        let (half, mut sum) = (0.5 / (mesh.len() - 1) as f64, 0.0);
        for (running, pair) in self.running[1..].iter_mut().zip(mesh.windows(2)) {
            sum += half * (pair[0] + pair[1]);
            *running = sum;
        }
        for (out, &(cell, left, right)) in out.iter_mut().zip(&self.places) {
            *out = self.running[cell] + left * mesh[cell] + right * mesh[cell + 1];
        }
        sum
    }
}
