//! The noise: found from a fit's residuals, and turned into weighted points for the next fit.
//!
//! A row's residual is s(x)·z/√precision. The level s may vary, z may have heavy or lopsided tails, and
//! neighbours may be correlated, in any combination.

mod assessment;
mod heavy;
mod scatter;
mod serial;
mod tails;
mod varying;
mod wild;

pub(super) use assessment::{Assessment, is_plainly_normal};
pub(super) use scatter::ByError;
pub(super) use serial::Serial;
pub(super) use tails::Tails;
pub(super) use wild::without_wild_rows;

use super::histogram::Group;
use super::pass::Precision;
use crate::shape::Fitted;

/// A model of the noise, as far as it has been estimated.
#[derive(Clone, Debug)]
pub(super) struct NoiseModel {
    pub precision: Precision,
    /// The curve of log s².
    pub level: Option<Fitted>,
    pub tails: Tails,
    pub serial: Option<Serial>,
    /// The variance of a count over its mean.
    pub dispersion: f64,
    /// The scale in which the tails were measured, where log s² = 0.
    unit: f64,
    /// The last audit's residuals, and the rows that it found to be outliers.
    pub residuals: Vec<Group>,
    pub outliers: Vec<u64>,
    pub outlier_count: u64,
    /// Whether the points only reweight the rows, so that their evidence means nothing yet.
    pub is_provisional: bool,
}

impl NoiseModel {
    pub fn constant(precision: Precision) -> Self {
        let (residuals, outliers) = Default::default();
        let (level, tails, serial) = (None, Tails::Normal, None);
        Self {
            precision,
            level,
            tails,
            serial,
            dispersion: 1.0,
            unit: 1.0,
            residuals,
            outliers,
            outlier_count: 0,
            is_provisional: false,
        }
    }

    /// The variance added to the stated errors', in units of the typical one's.
    pub fn extra_variance(&self) -> f64 {
        if let Precision::Error { extra, .. } = self.precision { extra } else { 0.0 }
    }

    /// Which of the ways to depart from constant Gaussian noise this one takes.
    pub fn kind(&self) -> [bool; 4] {
        [
            self.level.is_some(),
            !matches!(self.tails, Tails::Normal),
            self.serial.is_some(),
            self.extra_variance() > 0.0,
        ]
    }

    pub fn is_plain(&self) -> bool {
        self.kind() == [false; 4]
    }

    pub fn is_skewed(&self) -> bool {
        matches!(self.tails, Tails::Skewed { .. })
    }

    /// The scale in which `residuals` are given.
    pub fn unit(&self) -> f64 {
        self.unit
    }

    /// s(x) over its unit.
    pub fn levels(&self, x: &[f64]) -> Vec<f64> {
        let of =
            |level: &Fitted| level.mean(x).iter().map(|log| (0.5 * log.clamp(-18.0, 18.0)).exp()).collect();
        self.level.as_ref().map_or_else(|| vec![1.0; x.len()], of)
    }
}
