//! A posterior curve at chosen points, with its pointwise intervals and simultaneous band.

mod chunks;
mod derivative;
mod mixture;

use std::f64::consts::PI;

pub(crate) use chunks::in_chunks;
pub(crate) use derivative::{Derivative, MAX_DERIVATIVE};
use eb_core::numeric::{root, root_of_increasing, student};
use eb_core::{Error, Result};
pub(crate) use mixture::{Gaussian, Mixture};
use serde::{Deserialize, Serialize};

/// The scale on which a posterior is close to normal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Link {
    Identity,
    Log,
    Logit,
    SquareRoot,
}

impl Link {
    /// The value in the user's units.
    pub fn invert(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Log => value.min(300.0).exp(),
            Self::Logit => 1.0 / (1.0 + (-value).exp()),
            Self::SquareRoot => value.max(0.0).powi(2),
        }
    }

    /// The limit `z` standard deviations from `centre`, in the user's units.
    ///
    /// Where counts are all zero, the likelihood of a higher rate falls far faster than its curvature at the mode
    /// suggests. So half of the precision is given the likelihood's own shape wherever that is the steeper.
    fn limit(self, centre: f64, spread: f64, z: f64) -> f64 {
        let cumulant = |f: f64| match self {
            Self::Logit => f.max(0.0) + (-f.abs()).exp().ln_1p(),
            _ => self.invert(f),
        };
        let wald = z * spread;
        let excess = |share: f64| {
            let step = share * wald;
            let fall = (cumulant(centre + step) - cumulant(centre) - self.invert(centre) * step)
                / self.slope(centre);
            (0.25 * step * step + 0.5 * fall).max(1e-300).ln() - (0.5 * wald * wald).ln()
        };
        let is_steeper = matches!(self, Self::Log | Self::Logit) && wald.abs() > 1e-3 && excess(1.0) > 0.0;
        self.invert(
            centre + wald * is_steeper.then(|| root(excess, 1e-9, 1.0, 1e-6)).flatten().unwrap_or(1.0),
        )
    }

    /// The derivative of [`Self::invert`].
    pub fn slope(self, value: f64) -> f64 {
        match self {
            Self::Identity => 1.0,
            Self::Log => self.invert(value),
            Self::Logit => self.invert(value) * self.invert(-value),
            Self::SquareRoot => 2.0 * value.max(0.0),
        }
    }
}

/// A lower and an upper limit at each point.
#[derive(Clone, Debug, PartialEq)]
pub struct Band {
    /// The lower limits.
    pub lower: Vec<f64>,
    /// The upper limits.
    pub upper: Vec<f64>,
}

/// A posterior's centre and standard deviation at some points, on the scale of its [`Link`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Moments {
    pub centre: Vec<f64>,
    pub spread: Vec<f64>,
}

/// A point that may lie on either side of a jump, where the posterior has two modes and not one wide one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Straddle {
    /// For the lower and the upper mode: how far it lies from the centre, its spread and its probability.
    pub offsets: [f64; 2],
    pub spreads: [f64; 2],
    pub chances: [f64; 2],
}

/// What sets the multiples of the standard deviation that intervals and bands reach.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Reach {
    /// The degrees of freedom of the noise level; [`Self::KNOWN_NOISE`] if it was not estimated.
    pub freedom: f64,
    /// The length of the standardised process's path on the unit sphere, from [`Mixture::tube_length`].
    pub length: f64,
}

impl Reach {
    pub const KNOWN_NOISE: f64 = 1e12;

    fn pointwise(self, level: f64) -> f64 {
        student::quantile(0.5 + 0.5 * level, self.freedom)
    }

    /// By the volume-of-tube formula for a t process.
    fn simultaneous(self, level: f64) -> f64 {
        let slack = |log_z: f64| {
            let z = log_z.exp();
            let crossings = self.length / PI * (-0.5 * self.freedom * (z * z / self.freedom).ln_1p()).exp();
            1.0 - level - crossings - 2.0 * student::cdf(-z, self.freedom)
        };
        root_of_increasing(slack, 1.0, 0.2, -30.0..=30.0, 1e-10).exp()
    }
}

/// Refuses a credible level that is not strictly between 0 and 1.
pub(crate) fn check_level(level: f64) -> Result<()> {
    if level > 0.0 && level < 1.0 {
        return Ok(());
    }
    Err(Error::setting("level", format!("must lie strictly between 0 and 1, such as 0.95, not {level}")))
}

/// Refuses points that are NaN or infinite.
pub(crate) fn check_points(at: &[f64]) -> Result<()> {
    let Some(i) = at.iter().position(|x| !x.is_finite()) else { return Ok(()) };
    Err(Error::data(format!(
        "point {} at which to report the curve is {}, not a finite number",
        i + 1,
        at[i]
    )))
}

/// A fitted curve at chosen points.
#[derive(Clone, Debug)]
pub struct Curve {
    /// The points, in the order given.
    pub x: Vec<f64>,
    /// The estimate at each.
    pub mean: Vec<f64>,
    /// Its posterior standard deviation.
    pub sd: Vec<f64>,
    moments: Moments,
    /// The standard deviations for the simultaneous band, where they are not those of `moments`.
    band_spread: Option<Vec<f64>>,
    straddles: Vec<(usize, Straddle)>,
    link: Link,
    reach: Reach,
}

impl Curve {
    pub(crate) fn new(x: &[f64], moments: Moments, link: Link, reach: Reach) -> Self {
        let mean = moments.centre.iter().map(|&centre| link.invert(centre)).collect();
        let sd =
            moments.centre.iter().zip(&moments.spread).map(|(&centre, spread)| link.slope(centre) * spread);
        Self {
            x: x.to_vec(),
            mean,
            sd: sd.collect(),
            moments,
            band_spread: None,
            straddles: Vec::new(),
            link,
            reach,
        }
    }

    /// The same curve, with a simultaneous band that is a multiple of these standard deviations.
    pub(crate) fn with_band_spread(self, spread: Vec<f64>) -> Self {
        Self { band_spread: Some(spread), ..self }
    }

    /// Credible intervals, each of which holds the curve at its own point with probability `level`.
    pub fn interval(&self, level: f64) -> Result<Band> {
        check_level(level)?;
        Ok(self.limits(&self.moments.spread, self.reach.pointwise(level), 0.5 - 0.5 * level))
    }

    /// A credible band that holds the whole curve, over the range of the data, with probability `level`.
    pub fn band(&self, level: f64) -> Result<Band> {
        check_level(level)?;
        Ok(self.limits(
            self.band_spread.as_ref().unwrap_or(&self.moments.spread),
            self.reach.simultaneous(level),
            0.0,
        ))
    }

    pub(crate) fn straddling(self, straddles: Vec<(usize, Straddle)>) -> Self {
        Self { straddles, ..self }
    }

    /// At a jump, the limits hold each mode whose probability exceeds `tail`.
    fn limits(&self, spread: &[f64], multiple: f64, tail: f64) -> Band {
        let centre = &self.moments.centre;
        let [lower, upper] = [(0, -multiple), (1, multiple)].map(|(side, z)| {
            let mut limits: Vec<f64> = centre
                .iter()
                .zip(spread)
                .map(|(centre, spread)| self.link.limit(*centre, *spread, z))
                .collect();
            for &(i, Straddle { offsets, spreads, chances }) in &self.straddles {
                let mode = if chances[side] > tail { side } else { 1 - side };
                limits[i] = self.link.limit(centre[i] + offsets[mode], spreads[mode], z);
            }
            limits
        });
        Band { lower, upper }
    }
}
