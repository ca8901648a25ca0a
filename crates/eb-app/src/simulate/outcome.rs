//! What a simulation measured, and its summaries with Monte Carlo errors.

use eb_theory::{Rates, Sets};
use serde::Serialize;

/// The measurements on one data set. Errors are those of the posterior mean.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Replicate {
    /// λ̂, the first hyper-parameter that was estimated.
    pub chosen: Option<f64>,
    /// The posterior mass within Mₙεₙ,₀ of the truth.
    pub mass: Option<f64>,
    /// The posterior's root mean square distance from the truth, in the metric of εₙ.
    pub distance: f64,
    /// The L₂ error.
    pub l2: f64,
    /// The largest error of the function over [0, 1]; `None` if the truth is unbounded.
    pub sup: Option<f64>,
    /// The function's error at 0.3.
    pub pointwise: f64,
    /// The Hellinger distance, for a density.
    pub hellinger: Option<f64>,
    /// The radius of the ℓ₂ credible ball, in the sequence model.
    pub ball: Option<f64>,
}

/// A Monte Carlo estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// Its standard error.
    pub error: f64,
}

/// The replicates at one n.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// The sample size.
    pub n: f64,
    /// The theory's sets, if the family has one free hyper-parameter.
    pub sets: Option<Sets>,
    /// The measurements.
    pub replicates: Vec<Replicate>,
}

/// The result of a [`Simulation`](super::Simulation).
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// One batch for each n.
    pub batches: Vec<Batch>,
    /// The theory's rates, for a built-in family and a power truth.
    pub rates: Option<Rates>,
}

impl Batch {
    fn values(&self, measure: impl Fn(&Replicate) -> Option<f64>) -> Option<Vec<f64>> {
        self.replicates.iter().map(measure).collect()
    }

    /// The mean of a measurement.
    pub fn mean(&self, measure: impl Fn(&Replicate) -> Option<f64>) -> Option<Estimate> {
        let values = self.values(measure)?;
        let count = values.len() as f64;
        let value = values.iter().sum::<f64>() / count;
        let variance = values.iter().map(|x| (x - value).powi(2)).sum::<f64>() / (count - 1.0);
        Some(Estimate { value, error: (variance / count).sqrt() })
    }

    /// Its root mean square.
    pub fn rms(&self, measure: impl Fn(&Replicate) -> Option<f64>) -> Option<Estimate> {
        let square = self.mean(|replicate| measure(replicate).map(|x| x * x))?;
        let value = square.value.sqrt();
        Some(Estimate { value, error: if value > 0.0 { 0.5 * square.error / value } else { 0.0 } })
    }

    /// Its quantile at `probability`.
    pub fn quantile(&self, measure: impl Fn(&Replicate) -> Option<f64>, probability: f64) -> Option<f64> {
        let mut values = self.values(measure)?;
        values.sort_by(f64::total_cmp);
        values.get((probability * (values.len() as f64 - 1.0)).round() as usize).copied()
    }

    /// Theorem 1: the share of replicates with λ̂ in Λ₀.
    pub fn in_probable_set(&self) -> Option<Estimate> {
        self.mean(|replicate| Some(f64::from(self.sets.as_ref()?.contains(replicate.chosen?))))
    }

    /// The posterior's distance from the truth, in multiples of εₙ,₀.
    pub fn relative_distance(&self, replicate: &Replicate) -> Option<f64> {
        Some(replicate.distance / self.sets.as_ref()?.best_radius)
    }

    /// The share of replicates whose credible ball, its radius times `blow_up`, holds the truth.
    pub fn coverage(&self, blow_up: f64) -> Option<Estimate> {
        self.mean(|replicate| Some(f64::from(replicate.l2 <= blow_up * replicate.ball?)))
    }
}

impl Outcome {
    /// The least-squares slope of −log RMS against log n, after dividing the RMS by (log n)^`log_power`.
    /// `None` with fewer than two sizes.
    pub fn slope(&self, measure: impl Fn(&Replicate) -> Option<f64>, log_power: f64) -> Option<Estimate> {
        let logs: Vec<f64> = self.batches.iter().map(|batch| batch.n.ln()).collect();
        let centre = logs.iter().sum::<f64>() / logs.len() as f64;
        let spread: f64 = logs.iter().map(|log| (log - centre).powi(2)).sum();
        let (mut value, mut variance) = (0.0, 0.0);
        for (batch, log_n) in self.batches.iter().zip(logs) {
            let (rms, weight) = (batch.rms(&measure)?, (log_n - centre) / spread);
            value -= weight * (rms.value.ln() - log_power * log_n.ln());
            variance += (weight * rms.error / rms.value).powi(2);
        }
        (spread > 1e-12 && value.is_finite()).then(|| Estimate { value, error: variance.sqrt() })
    }
}
