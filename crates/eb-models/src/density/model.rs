//! The settings of a density estimate, and the way from rows to a fit.

use eb_core::prior::Family;
use eb_core::{Error, Method, Result};

use super::bins::{Bins, Blur};
use super::findings::Findings;
use super::fit::{Choice, DensityFit};
use super::sample::{Clump, Sample};
use super::{auto, series};
use crate::rows::{Columns, Rows, Surveyed};

/// While no cell of rounding holds more than this share of the sample, a density is as good as linear in each.
const FINE_ROUNDING: f64 = 0.025;

/// A density estimator. Every setting is optional.
#[derive(Clone, Debug, Default)]
pub struct Density {
    min: Option<f64>,
    max: Option<f64>,
    pub(super) period: Option<f64>,
    pub(super) counts: bool,
    pub(super) error_sd: Option<f64>,
    family: Option<Family>,
    pub(super) method: Method,
}

impl Density {
    /// The default, in which the evidence chooses the axis, the edges and the smoothness.
    pub fn new() -> Self {
        Self::default()
    }

    /// The density is zero below this. With a period, this is only where the period is taken to start.
    pub fn min(self, min: f64) -> Self {
        Self { min: Some(min), ..self }
    }

    /// The density is zero above this.
    pub fn max(self, max: f64) -> Self {
        Self { max: Some(max), ..self }
    }

    /// Values this far apart are the same, as with angles or times of day.
    pub fn period(self, period: f64) -> Self {
        Self { period: Some(period), ..self }
    }

    /// The rows' weights stand for repeated rows. Otherwise they are relative.
    pub fn counts(self) -> Self {
        Self { counts: true, ..self }
    }

    /// Each value has a normal error of this standard deviation, and the density is that of the true values.
    pub fn error_sd(self, sd: f64) -> Self {
        Self { error_sd: Some(sd), ..self }
    }

    /// Fits the talk's log-linear model exp(Σ θⱼ √2 cos πju − c(θ)) with a prior from this family, where u runs
    /// from 0 to 1 between the bounds, or a little beyond the data.
    pub fn prior(self, family: Family) -> Self {
        Self { family: Some(family), ..self }
    }

    /// How the hyper-parameters of [`Self::prior`] are chosen.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Fits a sample in memory. Values that are NaN or infinite are left out and counted.
    pub fn fit(&self, x: &[f64]) -> Result<DensityFit> {
        self.fit_rows(&Columns { x, y: None, weight: None })
    }

    /// Fits the rows' x, with their weights if they have any, in two to six passes.
    pub fn fit_rows(&self, rows: &dyn Rows) -> Result<DensityFit> {
        self.check()?;
        let sample = Sample::read(rows, self)?;
        self.check_against(&sample)?;
        let (mut warnings, mut strays) = (Vec::from_iter(sample.warning()), Vec::new());
        let (mut pieces, choice) = if let Some(family) = &self.family {
            let (piece, choice) = series::fit(&sample, self, family)?;
            warnings.extend(choice.warnings());
            (vec![piece], Choice::Series(choice))
        } else {
            let (pieces, choice) = auto::fit(&sample, self, &mut strays)?;
            warnings.extend(choice.warnings());
            (pieces, Choice::Auto(choice))
        };
        let findings = Findings::new(&pieces, sample.step, strays);
        pieces.sort_by(|a, b| b.share.total_cmp(&a.share));

        let Sample { surveyed, mut atoms, size, .. } = sample;
        let range = self.range(&surveyed);
        if let Some(period) = self.period {
            atoms
                .iter_mut()
                .for_each(|atom| atom.value -= period * ((atom.value - range.0) / period).floor());
            atoms.sort_by(|a, b| a.value.total_cmp(&b.value));
        }
        let (rows, periodic) =
            ([surveyed.used, surveyed.dropped, surveyed.weightless], self.period.is_some());
        Ok(DensityFit { rows, size, range, periodic, atoms, pieces, choice, findings, warnings })
    }

    /// Refuses settings that are out of range or do not go together, before any data are read.
    pub fn check(&self) -> Result<()> {
        for (name, value) in [("min", self.min), ("max", self.max)] {
            if let Some(value) = value.filter(|value| !value.is_finite()) {
                return Err(Error::setting(name, format!("must be a finite number, not {value}")));
            }
        }
        for (name, value) in [("period", self.period), ("error-sd", self.error_sd)] {
            if let Some(value) = value.filter(|value| !(1e-150..=1e150).contains(value)) {
                return Err(Error::setting(
                    name,
                    format!("must be positive, from 1e-150 to 1e150, not {value}"),
                ));
            }
        }
        if let Some((min, max)) = self.min.zip(self.max).filter(|(min, max)| min >= max) {
            return Err(Error::setting("max", format!("must be above --min, which is {min}, not {max}")));
        }
        if self.period.is_some() && self.max.is_some() {
            return Err(Error::setting(
                "max",
                "does not go with --period; --min sets where the period starts",
            ));
        }
        if self.family.is_none() && self.method != Method::Mmle {
            return Err(Error::setting(
                "method",
                "needs a --prior; the default already averages over its candidates",
            ));
        }
        Ok(())
    }

    fn check_against(&self, sample: &Sample) -> Result<()> {
        let Some(sd) = self.error_sd else { return Ok(()) };
        let ([low, high], [min, max]) = self.extent(&sample.clumps);
        if sd > 0.5 * (high - low) {
            return Err(Error::data(format!(
                "the values span only {}, too little for errors of sd {sd}",
                high - low
            )));
        }
        if low < min - 8.0 * sd || high > max + 8.0 * sd || high <= min || low >= max {
            return Err(Error::data(format!(
                "the values run from {low} to {high}, further beyond the bounds than errors of sd {sd} reach"
            )));
        }
        Ok(())
    }

    fn range(&self, surveyed: &Surveyed) -> (f64, f64) {
        let Some(period) = self.period else { return (surveyed.x.min, surveyed.x.max) };
        let is_centred =
            surveyed.x.min < 0.0 && surveyed.x.min >= -0.5 * period && surveyed.x.max <= 0.5 * period;
        let start = self.min.unwrap_or(if is_centred { -0.5 * period } else { 0.0 });
        (start, start + period)
    }

    fn bounds(&self) -> [f64; 2] {
        [self.min.unwrap_or(f64::NEG_INFINITY), self.max.unwrap_or(f64::INFINITY)]
    }

    /// The bounds that the values themselves must keep.
    pub(super) fn bounds_on_values(&self) -> [f64; 2] {
        if self.period.is_some() || self.error_sd.is_some() { Self::new().bounds() } else { self.bounds() }
    }

    /// The ends of the stretch that the clumps are binned on, and the bounds of the density.
    pub(super) fn extent(&self, clumps: &[Clump]) -> ([f64; 2], [f64; 2]) {
        let (low, high) = (clumps[0].low, clumps[clumps.len() - 1].high);
        let Some(period) = self.period else { return ([low, high], self.bounds()) };
        // A cell of rounding may reach past either end of the period.
        let start = low.min((high - period).max(0.0));
        ([start, start + period], [start, start + period])
    }

    /// Whether the prior is left to the data. The talk's model takes every row as it is.
    pub(super) fn is_default(&self) -> bool {
        self.family.is_none()
    }

    /// The talk's model has no point masses, and an error would have blurred them.
    pub(super) fn finds_atoms(&self) -> bool {
        self.is_default() && self.error_sd.is_none()
    }

    pub(super) fn blur(&self, sample: &Sample, bins: &Bins) -> Blur {
        let is_coarse = sample.rounded && (self.family.is_some() || bins.heaviest() > FINE_ROUNDING);
        self.error_sd.map_or(if is_coarse { Blur::Rounding } else { Blur::None }, Blur::Error)
    }
}
