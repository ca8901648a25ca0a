//! Peaks or dips that share a profile, (1 + |z|^p/ν)^(−ν) with z = (t − centre)/width.
//!
//! The family holds the Gaussian (p = 2, ν → ∞), the Lorentzian (p = 2, ν = 1) and cusps (p = 1).

use eb_core::latent::{Hyper, Matrix, Motion, Variances};
use eb_core::numeric::ln_gamma;
use eb_core::numeric::simd::{exp, ln, ln_1p, vectorized};
use serde::{Deserialize, Serialize};

use super::{Basis, Sites, position_hyper, simple_motion};

/// The heights' log variance, log p and log ν come before each peak's centre and log width.
const SHARED: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Peaks {
    hypers: Vec<Hyper>,
}

/// A feature's log width. Much above a tenth of the range it is no longer local, and waves describe it.
pub(super) fn width_hyper(width: f64, least: f64) -> Hyper {
    Hyper::normal(0.03_f64.ln(), 1.5)
        .starting_at(width.ln())
        .within(least.min(0.1).ln(), 0.25_f64.ln())
        .striding(0.4)
}

/// A phase that rises by `pace` over each width near `centre`, and more slowly further out.
pub(super) fn add_local_phase(sites: &Sites, centre: f64, width: f64, pace: f64, phase: &mut [f64]) {
    let gain = |z: f64| 3.0 * pace * z / (3.0 + z.abs());
    let turns: &[f64] = if sites.periodic { &[-1.0, 0.0, 1.0] } else { &[0.0] };
    for turn in turns {
        phase.iter_mut().zip(&sites.t).for_each(|(phase, t)| *phase += gain((t - centre - turn) / width));
    }
}

impl Peaks {
    /// No peaks yet, with heights expected near `height`.
    pub fn new(height: f64) -> Self {
        let variance = Hyper::normal(1.0, 2.0).starting_at((height * height).max(1e-12).ln());
        let power = Hyper::normal(2.0_f64.ln(), 0.25).within(0.9_f64.ln(), 6.0_f64.ln());
        Self { hypers: vec![variance, power, Hyper::normal(2.0, 1.5).within(-1.0, 7.0)] }
    }

    /// Adds a peak, which may not become narrower than `least_width`.
    pub fn push(&mut self, centre: f64, width: f64, least_width: f64) {
        self.hypers.extend([position_hyper(centre, 0.4 * width), width_hyper(width, least_width)]);
    }

    pub fn remove(&mut self, k: usize) {
        self.hypers.drain(SHARED + 2 * k..SHARED + 2 * k + 2);
    }

    /// The centre and width of peak `k`.
    pub fn peak(&self, k: usize) -> (f64, f64) {
        (self.hypers[SHARED + 2 * k].value, self.hypers[SHARED + 2 * k + 1].value.exp())
    }

    pub fn is_whole(&self) -> bool {
        self.hypers.len() >= SHARED
    }

    /// p and ν.
    pub fn profile(&self) -> (f64, f64) {
        (self.hypers[1].value.exp(), self.hypers[2].value.exp())
    }
}

/// log |z|, |z|^p/ν, log(1 + |z|^p/ν) and the profile.
#[inline(always)]
fn profile_at(z: f64, power: f64, tail: f64) -> [f64; 4] {
    let log_z = ln(z.abs() + 1e-12);
    let ratio = exp(power * log_z) / tail;
    let log = ln_1p(ratio);
    // Cutting off the far tail keeps products out of the slow subnormal range.
    [log_z, ratio, log, if tail * log > 60.0 { 0.0 } else { exp(-tail * log) }]
}

impl Basis for Peaks {
    fn width(&self) -> usize {
        (self.hypers.len() - SHARED) / 2
    }

    fn fill(&self, sites: &Sites, out: &mut [f64]) {
        let (power, tail) = self.profile();
        for (k, column) in out.chunks_mut(sites.len().max(1)).enumerate() {
            let (centre, width) = self.peak(k);
            let offsets = sites.offsets(centre);
            vectorized(
                #[inline(always)]
                || {
                    for (out, offset) in column.iter_mut().zip(&offsets) {
                        *out = profile_at(offset / width, power, tail)[3];
                    }
                },
            );
        }
    }

    fn variances(&self) -> Variances {
        let mut log_slopes = Matrix::zeros(self.width(), self.hypers.len());
        log_slopes.column_mut(0).fill(1.0);
        Variances { values: vec![self.hypers[0].value.exp(); self.width()], log_slopes }
    }

    fn hypers(&self) -> &[Hyper] {
        &self.hypers
    }

    fn hypers_mut(&mut self) -> &mut [Hyper] {
        &mut self.hypers
    }

    fn is_rigid(&self) -> bool {
        false
    }

    fn motions(&self, sites: &Sites) -> Vec<Motion> {
        let ((power, tail), rows) = (self.profile(), sites.len());
        let (mut by_power, mut by_tail) =
            (Matrix::zeros(rows, self.width()), Matrix::zeros(rows, self.width()));
        let mut motions = Vec::new();
        for k in 0..self.width() {
            let (centre, width) = self.peak(k);
            let (mut by_centre, mut by_width) = (sites.offsets(centre), vec![0.0; rows]);
            let shared = by_power.column_mut(k).iter_mut().zip(by_tail.column_mut(k));
            vectorized(
                #[inline(always)]
                || {
                    for ((by_centre, by_width), (by_power, by_tail)) in
                        by_centre.iter_mut().zip(&mut by_width).zip(shared)
                    {
                        let z = *by_centre / width;
                        let [log_z, ratio, log, value] = profile_at(z, power, tail);
                        let fall = value * tail * ratio / (1.0 + ratio);
                        *by_width = power * fall;
                        *by_centre = *by_width * z / (width * (z * z + 1e-12));
                        (*by_power, *by_tail) = (-*by_width * log_z, fall - value * tail * log);
                    }
                },
            );
            motions.extend([
                simple_motion(k, SHARED + 2 * k, by_centre),
                simple_motion(k, SHARED + 2 * k + 1, by_width),
            ]);
        }
        let shared = |first_hyper, slopes| Motion { first_column: 0, slopes, first_hyper, rates: None };
        motions.extend([shared(1, by_power), shared(2, by_tail)]);
        motions
    }

    fn add_phase(&self, sites: &Sites, phase: &mut [f64]) {
        let pace = if self.profile().0 < 1.5 { 6.0 } else { 3.0 };
        (0..self.width())
            .map(|k| self.peak(k))
            .for_each(|(centre, width)| add_local_phase(sites, centre, width, pace, phase));
    }

    fn frequency(&self) -> f64 {
        (0..self.width()).map(|k| 4.0 / self.peak(k).1).fold(0.0, f64::max)
    }

    /// Each further peak is less likely by a constant factor, and their order does not matter.
    fn cost(&self) -> f64 {
        let count = self.width() as f64;
        count - ln_gamma(count + 1.0)
    }
}
