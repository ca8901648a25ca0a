//! A cycle of unknown period: a sinusoid that may drift in size and phase, and its harmonics.

use std::f64::consts::PI;

use eb_core::latent::{Hyper, Matrix, Motion, Variances};
use serde::{Deserialize, Serialize};

use super::trig::Angles;
use super::{Basis, Sites};

/// The basis is the cosines of all harmonics, their sines, and t·cos and t·sin of the first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cycle {
    harmonics: usize,
    /// The number of cycles over the data; the log variances of the first harmonic and of the drift; and how
    /// fast the harmonics fall, as a power.
    hypers: [Hyper; 4],
}

impl Cycle {
    /// About `cycles` cycles, with a first harmonic of about this variance.
    pub fn new(cycles: f64, variance: f64) -> Self {
        // As likely in one octave of frequency as in another, over about eight of them.
        let frequency = Hyper::normal(cycles, 2.2 * cycles).within(cycles - 0.5, cycles + 0.5).striding(0.1);
        let size = Hyper::normal(-1.0, 2.5).starting_at(variance.max(1e-12).ln());
        let drift = Hyper::normal(-6.0, 3.0).starting_at(size.value - 5.0);
        Self { harmonics: 1, hypers: [frequency, size, drift, Hyper::normal(4.0, 2.0).within(0.0, 20.0)] }
    }

    pub fn cycles(&self) -> f64 {
        self.hypers[0].value
    }

    pub fn harmonics(&self) -> usize {
        self.harmonics
    }

    pub fn set_harmonics(&mut self, harmonics: usize) {
        self.harmonics = harmonics;
    }

    /// Makes the period `divisor` times as long, with harmonics up to `order` and all that it had, but at most `most`.
    pub fn divide(&mut self, divisor: f64, order: usize, most: usize) {
        let harmonics = (self.harmonics * divisor as usize).max(order).min(most);
        *self = Self::new(self.cycles() / divisor, self.hypers[1].value.exp());
        (self.harmonics, self.hypers[3].value) = (harmonics, 1.0);
    }

    /// The basis, or its derivatives in the angle.
    fn write(&self, sites: &Sites, out: &mut [f64], harmonics: impl Fn(&Angles, &mut [f64])) {
        let (rows, half_turns) = (sites.len(), 2.0 * self.cycles());
        let (steady, drifting) = out.split_at_mut(2 * self.harmonics * rows);
        harmonics(
            &Angles::new(sites.linear.iter().map(|t| half_turns * (t - 0.5).clamp(-1e9, 1e9)).collect()),
            steady,
        );
        for (i, t) in sites.linear.iter().enumerate() {
            let drift = (t - 0.5).clamp(-1.0, 1.0);
            (drifting[i], drifting[rows + i]) =
                (drift * steady[i], drift * steady[self.harmonics * rows + i]);
        }
    }
}

impl Basis for Cycle {
    fn width(&self) -> usize {
        2 * self.harmonics + 2
    }

    fn fill(&self, sites: &Sites, out: &mut [f64]) {
        self.write(sites, out, Angles::both);
    }

    fn variances(&self) -> Variances {
        let mut log_slopes = Matrix::zeros(self.width(), 4);
        for j in 0..2 * self.harmonics {
            (log_slopes[(j, 1)], log_slopes[(j, 3)]) = (1.0, -((j % self.harmonics + 1) as f64).ln());
        }
        log_slopes.column_mut(2)[2 * self.harmonics..].fill(1.0);
        let values =
            log_slopes.apply(&self.hypers.map(|hyper| hyper.value)).into_iter().map(f64::exp).collect();
        Variances { values, log_slopes }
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
        let mut slopes = Matrix::zeros(sites.len(), self.width());
        self.write(sites, slopes.block_mut(0..self.width()), |angles, out| {
            angles.slopes_of_both(2.0 * PI, out)
        });
        let slopes = slopes.scale_rows(&sites.linear.iter().map(|t| t - 0.5).collect::<Vec<_>>());
        vec![Motion { first_column: 0, slopes, first_hyper: 0, rates: None }]
    }

    fn add_phase(&self, sites: &Sites, phase: &mut [f64]) {
        let cells = self.cycles() * (6 + 3 * self.harmonics) as f64;
        phase.iter_mut().zip(&sites.linear).for_each(|(phase, t)| *phase += cells * t);
    }

    fn frequency(&self) -> f64 {
        2.0 * PI * self.cycles() * self.harmonics as f64
    }

    fn cost(&self) -> f64 {
        1.0 + (self.harmonics as f64).ln()
    }
}
