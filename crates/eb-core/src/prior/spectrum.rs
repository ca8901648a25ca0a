//! The trait behind every Gaussian family.

use std::ops::Range;

use super::Hyper;
use crate::numeric::simd;

/// A family of Gaussian priors θᵢ ~ N(0, vᵢ(λ)), independent over i = 1, 2, …
///
/// Implement it and pass it to [`Family::new`](super::Family::new): the family then works in every model,
/// and in `eb-theory`.
///
/// ```
/// use eb_core::prior::{Family, Hyper, Spectrum};
///
/// /// vᵢ = exp(−rate · √i)
/// #[derive(Debug)]
/// struct Stretched;
///
/// impl Spectrum for Stretched {
///     fn name(&self) -> &str {
///         "stretched"
///     }
///     fn hypers(&self) -> Vec<Hyper> {
///         vec![Hyper::shape("rate", 0.01, 20.0)]
///     }
///     fn log_variance(&self, values: &[f64], index: f64) -> f64 {
///         -values[0] * index.sqrt()
///     }
/// }
///
/// let prior = Family::new(Stretched).fix("rate", 2.0)?.prior()?;
/// assert_eq!(prior.log_variance(9.0), -6.0);
/// # Ok::<(), eb_core::Error>(())
/// ```
pub trait Spectrum: std::fmt::Debug + Send + Sync + 'static {
    /// The family's name in reports.
    fn name(&self) -> &str;

    /// The hyper-parameters λ.
    fn hypers(&self) -> Vec<Hyper>;

    /// log vᵢ, given one value for each hyper-parameter.
    ///
    /// Long sums are taken by quadrature, so from i = 32 on this must be a smooth, decreasing function of
    /// a real `index`.
    fn log_variance(&self, values: &[f64], index: f64) -> f64;

    /// [`Spectrum::log_variance`] at many indices. Override it only for speed.
    fn log_variances(&self, values: &[f64], indices: &Indices) -> Vec<f64> {
        indices.values().iter().map(|&index| self.log_variance(values, index)).collect()
    }
}

/// Positions i ≥ 1 along the sequence, with their logarithms.
#[derive(Clone, Debug, Default)]
pub struct Indices {
    values: Vec<f64>,
    logs: Vec<f64>,
}

impl Indices {
    /// These positions, which need not be whole.
    pub fn new(values: Vec<f64>) -> Self {
        let mut logs = values.clone();
        simd::ln_slice(&mut logs);
        Self { values, logs }
    }

    /// The positions of the coordinates in `rows`: row 0 is i = 1.
    pub fn range(rows: Range<usize>) -> Self {
        Self::new(rows.map(|row| row as f64 + 1.0).collect())
    }

    /// The positions i.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// log i.
    pub fn logs(&self) -> &[f64] {
        &self.logs
    }
}
