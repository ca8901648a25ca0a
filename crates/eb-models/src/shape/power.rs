//! The logarithm of the distance to an edge, which as a log density makes a pole or a smooth fall to zero.

use eb_core::latent::Variances;
use eb_core::numeric::simd;
use serde::{Deserialize, Serialize};

use super::{Basis, Sites, fixed_variances};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Power {
    pub edge: f64,
    /// Added to the distance, so that the function is finite at the edge.
    pub softening: f64,
}

impl Basis for Power {
    fn width(&self) -> usize {
        1
    }

    fn fill(&self, sites: &Sites, out: &mut [f64]) {
        out.copy_from_slice(&sites.t);
        simd::apply(
            out,
            #[inline(always)]
            |t| 1.0 + simd::ln((t - self.edge).abs() + self.softening),
        );
    }

    /// Powers in use run from about −1 to 3.
    fn variances(&self) -> Variances {
        fixed_variances(vec![2.0], 0)
    }

    fn add_phase(&self, sites: &Sites, phase: &mut [f64]) {
        let mut logs = vec![0.0; sites.len()];
        self.fill(sites, &mut logs);
        let pace = if self.edge < 0.5 { 1.0 } else { -1.0 };
        phase.iter_mut().zip(logs).for_each(|(phase, log)| *phase += pace * log);
    }
}
