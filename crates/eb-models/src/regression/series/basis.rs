//! The orthonormal basis on [0, 1], and the map to it from x.

use std::f64::consts::SQRT_2;

use rustdct::num_complex::Complex64;
use serde::{Deserialize, Serialize};

use crate::rows::Surveyed;

/// 1, √2 cos πu, √2 cos 2πu, …; with a period, 1, √2 cos 2πu, √2 sin 2πu, √2 cos 4πu, …
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Basis {
    /// The x at which u = 0.
    pub origin: f64,
    /// The length in x of the unit interval.
    pub width: f64,
    pub periodic: bool,
}

impl Basis {
    /// One period, or else the range widened by half the mean spacing, so that n even points are midpoints.
    pub fn over(survey: &Surveyed, period: Option<f64>) -> Self {
        let spacing = survey.x.width() / (survey.used - 1) as f64;
        match period {
            Some(width) => Self { origin: 0.0, width, periodic: true },
            None => Self {
                origin: survey.x.min - 0.5 * spacing,
                width: survey.x.width() + spacing,
                periodic: false,
            },
        }
    }

    /// The u of `x`; outside [0, 1] if x lies beyond a basis that is not periodic.
    #[inline(always)]
    pub fn place(&self, x: f64) -> f64 {
        if self.periodic { x.rem_euclid(self.width) / self.width } else { (x - self.origin) / self.width }
    }

    /// Term `j`, from 0, as Re(c · exp(iπmu)): m and c.
    pub fn wave(&self, j: usize) -> (usize, Complex64) {
        match (j, self.periodic) {
            (0, _) => (0, Complex64::ONE),
            (_, false) => (j, SQRT_2.into()),
            _ if j % 2 == 1 => (j + 1, SQRT_2.into()),
            _ => (j, -SQRT_2 * Complex64::I),
        }
    }
}
