//! A line and a parabola, which as a log density make a normal law.

use eb_core::latent::Variances;
use serde::{Deserialize, Serialize};

use super::{Basis, Sites, fixed_variances};

/// z and z² − 1, where z is t standardised.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Parabola {
    pub mean: f64,
    pub sd: f64,
}

impl Basis for Parabola {
    fn width(&self) -> usize {
        2
    }

    fn fill(&self, sites: &Sites, out: &mut [f64]) {
        let (lines, squares) = out.split_at_mut(sites.len());
        for ((line, square), t) in lines.iter_mut().zip(squares).zip(&sites.t) {
            *line = (t - self.mean) / self.sd;
            *square = *line * *line - 1.0;
        }
    }

    /// An exponential law has the coefficients (−1, 0), and a normal one (0, −½).
    fn variances(&self) -> Variances {
        fixed_variances(vec![0.25, 0.0625], 0)
    }

    fn add_phase(&self, sites: &Sites, phase: &mut [f64]) {
        phase.iter_mut().zip(&sites.t).for_each(|(phase, t)| *phase += 4.0 * t);
    }
}
