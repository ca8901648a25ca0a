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

use eb_core::diagonal::{Diagonal, Gain, Noise, Sequence};
use eb_core::prior::{Family, Law};
use eb_core::{Error, Method, Result, Selection, select};

pub use self::fit::DenoiseFit;

/// The default takes the sieve only on this much more log evidence, because a sieve claims that every
/// later coordinate is exactly zero.
const SIEVE_MARGIN: f64 = 3.0;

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

    /// The family of priors. Without one, the evidence chooses between Matérn and a Gaussian sieve, each
    /// with a free scale, so that the fit does not depend on the data's units.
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
        let likelihood = data.likelihood();
        let selection = match &self.family {
            Some(family) => select(&likelihood, family, self.method)?,
            None => self.choose_family(&likelihood)?,
        };
        Ok(DenoiseFit::new(data, selection))
    }

    fn choose_family(&self, likelihood: &Diagonal) -> Result<Selection> {
        let mut chosen = select(likelihood, &Family::matern(), self.method)?;
        if self.method != Method::Risk {
            let sieve = select(likelihood, &Family::sieve(Law::Gaussian).estimate("tau")?, self.method)?;
            if sieve.log_evidence > chosen.log_evidence + SIEVE_MARGIN {
                chosen = sieve;
            }
        }
        // The other bounds are ordinary members of these families.
        chosen.edges.retain(|edge| edge.name == "tau");
        Ok(chosen)
    }
}
