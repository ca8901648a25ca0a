//! The level and the line.

use eb_core::latent::Variances;
use serde::{Deserialize, Serialize};

use super::axis::beyond;
use super::{Basis, Sites, fixed_variances};

/// Wide enough to leave the level to the data.
pub(crate) const LEVEL_VARIANCE: f64 = 100.0;
/// A line with this slope has the variance of the standardised data; beside waves it is expected to have less.
const SLOPE_VARIANCE: f64 = 12.0;
const PART_SLOPE_VARIANCE: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Trend {
    Level,
    /// A line in x, continued for ever.
    Line,
    /// A line in x that flattens within about one range of the data, where it is only part of a curve.
    DampedLine,
    /// The same, along the axis.
    AxisLine,
}

impl Trend {
    fn coordinates(self, sites: &Sites) -> &[f64] {
        if self == Self::AxisLine { &sites.t } else { &sites.linear }
    }

    /// How much of the distance beyond the data is not followed.
    fn lost(self, t: f64) -> f64 {
        let beyond = beyond(t);
        if self == Self::Line || beyond == 0.0 { 0.0 } else { beyond - beyond.tanh() }
    }
}

impl Basis for Trend {
    fn width(&self) -> usize {
        1
    }

    fn fill(&self, sites: &Sites, out: &mut [f64]) {
        match self {
            Self::Level => out.fill(1.0),
            Self::Line => out.iter_mut().zip(&sites.linear).for_each(|(out, t)| *out = t - 0.5),
            _ => {
                for (out, &t) in out.iter_mut().zip(self.coordinates(sites)) {
                    *out =
                        if beyond(t) == 0.0 { t - 0.5 } else { t.clamp(0.0, 1.0) + beyond(t).tanh() - 0.5 };
                }
            }
        }
    }

    fn variances(&self) -> Variances {
        let variance = match self {
            Self::Level => LEVEL_VARIANCE,
            Self::Line | Self::AxisLine => SLOPE_VARIANCE,
            Self::DampedLine => PART_SLOPE_VARIANCE,
        };
        fixed_variances(vec![variance], 0)
    }

    fn add_phase(&self, sites: &Sites, phase: &mut [f64]) {
        // Enough cells for a link function or a bent axis to be nearly straight in each.
        phase.iter_mut().zip(&sites.t).for_each(|(phase, t)| *phase += 4.0 * t);
    }

    /// Outside the data, the band holds the undamped line, and a bend of the size of the data's own spread.
    fn doubts(&self, sites: &Sites, coefficients: &[f64], _: f64) -> Vec<Vec<f64>> {
        let doubt = |&t: &f64| match self {
            Self::Level if sites.periodic => 0.0,
            Self::Level => beyond(t).powi(2) / (1.0 + beyond(t).abs()),
            _ => coefficients[0] * self.lost(t),
        };
        vec![self.coordinates(sites).iter().map(doubt).collect()]
    }
}
