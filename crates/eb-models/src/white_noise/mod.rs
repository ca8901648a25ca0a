//! Denoising: the white-noise sequence model Xᵢ = κᵢθᵢ + σᵢZᵢ.
//!
//! ```
//! use eb_models::white_noise::Denoise;
//!
//! let observed = [2.1, -0.9, 0.52, 0.2, -0.04, 0.11, -0.08, 0.03];
//! let fit = Denoise::with_sigma(0.1).fit(observed)?;
//! let (lower, upper) = fit.interval(0.95)?;
//! assert!(lower[0] < fit.mean()[0] && fit.mean()[0] < upper[0]);
//! # Ok::<(), eb_core::Error>(())
//! ```

mod ball;
mod fit;

use eb_core::diagonal::{Gain, Noise, Sequence};
use eb_core::prior::{Family, Law};
use eb_core::{Error, Method, Result, Selection, select};

pub use self::fit::DenoiseFit;

/// The default leaves plain Matérn only for this much more log evidence: a sieve claims that every later
/// coordinate is exactly zero, and an offset is fitted to a single value.
const MARGIN: f64 = 3.0;
/// An offset is tried when the first value is this many times the largest of the next `NEIGHBOURS`.
const STANDS_OUT: f64 = 4.0;
const NEIGHBOURS: usize = 32;

/// The settings of a fit to a noisy sequence.
#[derive(Clone, Debug)]
pub struct Denoise {
    noise: Result<Noise>,
    gain: Gain,
    family: Option<Family>,
    method: Method,
}

impl Denoise {
    fn with_noise(noise: Result<Noise>) -> Self {
        Self { noise, gain: Gain::Decay(0.0), family: None, method: Method::Mmle }
    }

    /// The talk's model: every coordinate has standard error 1/√n.
    pub fn with_n(n: f64) -> Self {
        Self::with_noise(if (1e-200..=1e200).contains(&n) {
            Ok(Noise::Equal(n.sqrt().recip()))
        } else {
            Err(Error::setting("n", format!("must be positive, from 1e-200 to 1e200, not {n:?}")))
        })
    }

    /// Every coordinate has standard error `sigma`.
    pub fn with_sigma(sigma: f64) -> Self {
        Self::with_noise(Ok(Noise::Equal(sigma)))
    }

    /// Each coordinate has its own standard error. With 0 its value is kept; with ∞ it gets the prior.
    pub fn with_errors(errors: impl Into<Vec<f64>>) -> Self {
        Self::with_noise(Ok(Noise::Each(errors.into())))
    }

    /// A mildly ill-posed problem: κᵢ = i^(−`power`).
    pub fn decay(self, power: f64) -> Self {
        Self { gain: Gain::Decay(power), ..self }
    }

    /// Any inverse problem: one κᵢ for each coordinate. With 0 the coordinate gets the prior.
    pub fn gains(self, gains: impl Into<Vec<f64>>) -> Self {
        Self { gain: Gain::Each(gains.into()), ..self }
    }

    /// The family of priors. Without one, the evidence chooses among Matérn, Matérn with an offset and a
    /// Gaussian sieve, each with a free scale, so that the fit does not depend on the data's units.
    pub fn prior(self, family: Family) -> Self {
        Self { family: Some(family), ..self }
    }

    /// How the hyper-parameters are chosen.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Fits the sequence. A value that is not finite keeps its place, gets the prior, and is counted.
    pub fn fit(&self, values: impl Into<Vec<f64>>) -> Result<DenoiseFit> {
        let data = Sequence::new(values.into(), self.noise.clone()?, self.gain.clone())?;
        let selection = match &self.family {
            Some(family) => select(&data.likelihood(), family, self.method)?,
            None => self.choose_family(&data)?,
        };
        Ok(DenoiseFit::new(data, selection))
    }

    fn choose_family(&self, data: &Sequence) -> Result<Selection> {
        let likelihood = data.likelihood();
        let mut chosen = select(&likelihood, &Family::matern(), self.method)?;
        let mut best = chosen.log_evidence;
        let mut consider = |rival: Selection, margin: f64| {
            if rival.log_evidence - margin > best {
                (best, chosen) = (rival.log_evidence - margin, rival);
            }
        };
        // The risk estimate is too noisy to choose a sieve's length well.
        if self.method != Method::Risk {
            consider(
                select(&likelihood, &Family::sieve(Law::Gaussian).estimate("tau")?, self.method)?,
                MARGIN,
            );
        }
        let size = |row: usize| {
            Some((data.values().get(row)? / data.gain(row)).abs()).filter(|size| size.is_finite())
        };
        let others = (1..=NEIGHBOURS).filter_map(size).reduce(f64::max);
        if let Some((first, others)) =
            size(0).zip(others).filter(|&(first, others)| first > STANDS_OUT * others)
            && let Ok(family) = Family::matern().fix("offset", first)
        {
            // The further the first value stands out, the less it is of one kind with the others.
            let margin = MARGIN - (first / (STANDS_OUT * others)).ln().min(2.0 * MARGIN);
            consider(select(&likelihood.expecting(others), &family, self.method)?, margin);
        }
        // The other bounds are ordinary members of these families.
        chosen.edges.retain(|edge| edge.name == "tau");
        Ok(chosen)
    }
}
