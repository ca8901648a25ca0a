//! The sequence model Xᵢ = κᵢθᵢ + σᵢZᵢ, whose likelihood is diagonal.
//!
//! A [`Sequence`] holds the data and gives the posterior under any prior. Its [`Diagonal`] likelihood
//! compresses long sequences, so that one evaluation of the evidence costs O(log m) for m coordinates.

mod blocks;
mod compressed;
mod evidence;
mod marginal;
mod nodes;
mod posterior;
mod quantiles;
mod sieve;
mod tilted;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::compressed::Diagonal;
pub use self::marginal::Marginal;
pub use self::tilted::Tilted;
use crate::numeric::simd;
use crate::prior::{Indices, Prior};
use crate::{Error, Result};

/// Magnitudes whose squares and ratios stay far from overflow.
const SMALLEST: f64 = 1e-100;
const LARGEST: f64 = 1e100;
/// A steeper decay would underflow along a long sequence.
const STEEPEST_DECAY: f64 = 10.0;
/// An exact value enters the evidence with this standard error, as a share of the largest value.
const EXACT: f64 = 1e-30;

/// The standard errors σᵢ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Noise {
    /// One for every coordinate: 1/√n in the talk.
    Equal(f64),
    /// One each. 0 marks an exact value, and ∞ or NaN a missing one.
    Each(Vec<f64>),
}

/// The factors κᵢ of an inverse problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Gain {
    /// κᵢ = i^(−p); with p = 0 the coordinates are observed directly.
    Decay(f64),
    /// One each. With 0 the coordinate is not seen, and ∞ or NaN marks a missing row.
    Each(Vec<f64>),
}

/// Observations of the first coordinates of θ. A value that is not finite is missing, and keeps its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sequence {
    values: Vec<f64>,
    noise: Noise,
    gain: Gain,
    missing: usize,
    /// The least standard error that the evidence uses.
    floor: f64,
}

impl Sequence {
    /// Checks the data.
    pub fn new(mut values: Vec<f64>, noise: Noise, gain: Gain) -> Result<Self> {
        let length = values.len();
        let mut take_column = |name: &str, column: &[f64]| {
            if column.len() != length {
                return Err(Error::data(format!(
                    "{name} is needed for each of {length} values, not {}",
                    column.len()
                )));
            }
            values.iter_mut().zip(column).filter(|(_, x)| !x.is_finite()).for_each(|(y, _)| *y = f64::NAN);
            check_sizes(name, column)
        };
        match &noise {
            Noise::Equal(sigma) if (SMALLEST..=LARGEST).contains(sigma) => {}
            Noise::Equal(sigma) => {
                let reason = format!("must be positive, from {SMALLEST:e} to {LARGEST:e}, not {sigma:?}");
                return Err(Error::setting("sigma", reason));
            }
            Noise::Each(errors) => {
                take_column("the standard error", errors)?;
                if let Some(row) = errors.iter().position(|&error| error < 0.0) {
                    return Err(Error::row(
                        row as u64,
                        format!("the standard error {} is negative", errors[row]),
                    ));
                }
            }
        }
        match &gain {
            Gain::Decay(power) if (0.0..=STEEPEST_DECAY).contains(power) => {}
            Gain::Decay(power) => {
                return Err(Error::setting(
                    "decay",
                    format!("must be from 0 to {STEEPEST_DECAY}, not {power:?}"),
                ));
            }
            Gain::Each(gains) => take_column("the gain", gains)?,
        }
        let (missing, largest) = census(&values);
        if largest > LARGEST {
            check_sizes("the value", &values)?;
        }
        if missing == length {
            return Err(Error::data("there are no values to denoise"));
        }
        let floor = if largest > 0.0 { (EXACT * largest).max(SMALLEST) } else { SMALLEST };
        let sequence = Self { values, noise, gain, missing, floor };
        if let Gain::Each(gains) = &sequence.gain
            && let Some(row) =
                (0..length).find(|&row| gains[row] == 0.0 && sequence.error(row) == 0.0 && sequence.seen(row))
        {
            return Err(Error::row(row as u64, "the gain and the standard error cannot both be 0"));
        }
        Ok(sequence)
    }

    /// Refuses a sequence that [`Self::new`] would not have made, as after loading a damaged one.
    pub fn check(&self) -> Result<()> {
        let again = Self::new(self.values.clone(), self.noise.clone(), self.gain.clone())?;
        let agrees = (again.missing, again.floor) == (self.missing, self.floor)
            && census(&self.values).0 == self.missing;
        if agrees { Ok(()) } else { Err(Error::data("the parts of the sequence do not agree")) }
    }

    /// The observations Xᵢ.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The number of missing rows.
    pub fn missing(&self) -> usize {
        self.missing
    }

    /// The standard error σᵢ of a row.
    pub fn error(&self, row: usize) -> f64 {
        match &self.noise {
            Noise::Equal(sigma) => *sigma,
            Noise::Each(errors) => errors[row],
        }
    }

    /// The factor κᵢ of a row.
    pub fn gain(&self, row: usize) -> f64 {
        match &self.gain {
            Gain::Decay(0.0) => 1.0,
            Gain::Decay(power) => (row as f64 + 1.0).powf(-power),
            Gain::Each(gains) => gains[row],
        }
    }

    /// The likelihood, after one pass over the data.
    pub fn likelihood(&self) -> Diagonal<'_> {
        Diagonal::new(self)
    }

    fn seen(&self, row: usize) -> bool {
        self.values[row].is_finite()
    }

    fn floored_error(&self, row: usize) -> f64 {
        self.error(row).max(self.floor)
    }

    /// σ and p, if σᵢ/κᵢ = σ i^p, which is smooth in i.
    fn smooth(&self) -> Option<(f64, f64)> {
        match (&self.noise, &self.gain) {
            (Noise::Equal(sigma), Gain::Decay(power)) => Some((sigma.max(self.floor), *power)),
            _ => None,
        }
    }

    /// log κᵢ²/σᵢ² for `rows`, whose positions are `indices`; −∞ where nothing is seen.
    fn log_precisions(&self, rows: Range<usize>, indices: &Indices) -> Vec<f64> {
        let mut logs = match self.smooth() {
            Some((sigma, power)) => smooth_log_precisions(sigma, power, indices),
            None => {
                let ratio = |row| self.gain(row).abs() / self.floored_error(row);
                let mut ratios: Vec<f64> = rows.clone().map(ratio).collect();
                simd::apply(
                    &mut ratios,
                    #[inline(always)]
                    |ratio| if ratio > 0.0 { 2.0 * simd::ln(ratio) } else { f64::NEG_INFINITY },
                );
                ratios
            }
        };
        if self.missing > 0 {
            logs.iter_mut()
                .zip(rows)
                .filter(|(_, row)| !self.seen(*row))
                .for_each(|(log, _)| *log = -f64::INFINITY);
        }
        logs
    }
}

/// The log signal-to-noise ratios log κ²v/σ².
fn log_ratios(prior: &Prior, indices: &Indices, log_precisions: &[f64]) -> Vec<f64> {
    let mut logs = prior.log_variances(indices);
    logs.iter_mut().zip(log_precisions).for_each(|(log, precision)| *log += precision);
    logs
}

/// log κ²/σ² for κ = i^(−`power`).
fn smooth_log_precision(log_sigma: f64, power: f64, log_index: f64) -> f64 {
    -2.0 * (log_sigma + power * log_index)
}

fn smooth_log_precisions(sigma: f64, power: f64, indices: &Indices) -> Vec<f64> {
    let log_sigma = sigma.ln();
    indices.logs().iter().map(|&log| smooth_log_precision(log_sigma, power, log)).collect()
}

/// The number of values that are not finite, and the largest size among the others.
fn census(values: &[f64]) -> (usize, f64) {
    simd::vectorized(
        #[inline(always)]
        || {
            // Sizes order as their bits do, and a maximum of integers vectorises.
            let (mut missing, mut largest) = (0_usize, 0);
            for value in values {
                let bits = value.abs().to_bits();
                let finite = bits < f64::INFINITY.to_bits();
                missing = missing.wrapping_add(usize::from(!finite));
                largest = largest.max(if finite { bits } else { 0 });
            }
            (missing, f64::from_bits(largest))
        },
    )
}

fn check_sizes(name: &str, column: &[f64]) -> Result<()> {
    match column.iter().position(|x| x.is_finite() && x.abs() > LARGEST) {
        Some(row) => {
            Err(Error::row(row as u64, format!("{name} {:e} is above {LARGEST:e} in size", column[row])))
        }
        None => Ok(()),
    }
}
