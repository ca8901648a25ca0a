//! A smooth change of level: a logistic function of unknown centre and width.

use eb_core::latent::{Hyper, Motion, Variances};
use eb_core::numeric::simd;
use serde::{Deserialize, Serialize};

use super::peaks::{add_local_phase, width_hyper};
use super::step::HEIGHT_VARIANCE;
use super::{Basis, Sites, fixed_variances, position_hyper, simple_motion};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ramp {
    /// The centre and the log width.
    hypers: [Hyper; 2],
}

impl Ramp {
    pub fn new(centre: f64, width: f64, least_width: f64) -> Self {
        Self { hypers: [position_hyper(centre, width), width_hyper(width, least_width)] }
    }

    /// The centre and the width.
    pub fn place(&self) -> (f64, f64) {
        (self.hypers[0].value, self.hypers[1].value.exp())
    }
}

impl Basis for Ramp {
    fn width(&self) -> usize {
        1
    }

    fn fill(&self, sites: &Sites, out: &mut [f64]) {
        let (centre, width) = self.place();
        out.copy_from_slice(&sites.t);
        simd::apply(
            out,
            #[inline(always)]
            |t| 1.0 / (1.0 + simd::exp(((centre - t) / width).clamp(-60.0, 60.0))) - 0.5,
        );
    }

    fn variances(&self) -> Variances {
        fixed_variances(vec![HEIGHT_VARIANCE], 2)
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
        let ((centre, width), mut by_centre) = (self.place(), vec![0.0; sites.len()]);
        self.fill(sites, &mut by_centre);
        by_centre.iter_mut().for_each(|value| *value = (*value * *value - 0.25) / width);
        let by_width = by_centre.iter().zip(&sites.t).map(|(slope, t)| slope * (t - centre)).collect();
        vec![simple_motion(0, 0, by_centre), simple_motion(0, 1, by_width)]
    }

    fn add_phase(&self, sites: &Sites, phase: &mut [f64]) {
        add_local_phase(sites, self.place().0, 2.0 * self.place().1, 3.0, phase);
    }

    fn frequency(&self) -> f64 {
        2.0 / self.place().1
    }

    fn cost(&self) -> f64 {
        1.0
    }
}
