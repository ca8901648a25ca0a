//! The radius of the ℓ₂ credible ball.
//!
//! Under each prior of the mixture, the squared distance from the mean is a Gaussian quadratic form. A
//! coordinate whose posterior is not normal enters as the scaled χ² with the same two moments.

use eb_core::numeric::{QuadraticForm, normal, root_of_increasing};
use eb_core::prior::Prior;

use super::DenoiseFit;

/// Variances within 2⁻⁵ of each other are pooled, keeping two moments; the radius moves by under 1e-5.
const POOL_BITS: u32 = 5;
/// Variances this many halvings below the largest share one pool.
const OCTAVES: usize = 24;

pub(super) fn radius(fit: &DenoiseFit, level: f64) -> f64 {
    let (centre, unit) = (fit.mean(), fit.sd().into_iter().fold(0.0, f64::max));
    if !(unit * unit).is_normal() {
        return 0.0;
    }
    let forms: Vec<QuadraticForm> =
        fit.mixture().iter().map(|part| squared_distance(fit, &part.prior, &centre, unit * unit)).collect();
    let weights = || fit.mixture().iter().map(|part| part.weight);
    let moments: Vec<(f64, f64)> = forms.iter().map(QuadraticForm::moments).collect();
    let mean: f64 = weights().zip(&moments).map(|(weight, moments)| weight * moments.0).sum();
    let variance: f64 =
        weights().zip(&moments).map(|(weight, (m, v))| weight * (v + (m - mean).powi(2))).sum();
    let mut cdfs: Vec<_> = forms.iter().map(|form| form.cdf(-0.5 * variance.ln())).collect();
    let excess = |log_x: f64| {
        weights().zip(&mut cdfs).map(|(weight, cdf)| weight * cdf.log(log_x.exp()).exp()).sum::<f64>() - level
    };
    // Wilson and Hilferty's χ² quantile is close enough for one contour to serve the whole search.
    let spread = variance.sqrt() / (3.0 * mean);
    let start = mean.ln() + 3.0 * (1.0 - spread * spread + normal::quantile(level) * spread).max(0.1).ln();
    unit * (0.5 * root_of_increasing(excess, start, 0.1 * spread, -200.0..=200.0, 1e-9)).exp()
}

/// ‖θ − centre‖² under the posterior of one prior, in multiples of `unit`.
fn squared_distance(fit: &DenoiseFit, prior: &Prior, centre: &[f64], unit: f64) -> QuadraticForm {
    let (means, variances) = fit.moments_under(prior);
    let largest = variances.iter().copied().fold(0.0, f64::max).to_bits();
    let mut pools = vec![[0.0; 3]; (OCTAVES << POOL_BITS) + 1];
    let mut form = QuadraticForm::default();
    for (row, variance) in variances.into_iter().enumerate() {
        let offset = (means[row] - centre[row]).powi(2) / unit;
        if variance < 1e-30 * unit {
            form.constant += offset;
            continue;
        }
        let kurtosis = if prior.is_gaussian() { 3.0 } else { fit.data().marginal(prior, row).kurtosis() };
        let depth = ((largest - variance.to_bits()) >> (52 - POOL_BITS)) as usize;
        let pool = &mut pools[depth.min(OCTAVES << POOL_BITS)];
        pool[0] += variance / unit;
        pool[1] += 0.5 * (kurtosis - 1.0) * (variance / unit).powi(2);
        pool[2] += offset;
    }
    for [sum, squares, offset] in pools.into_iter().filter(|pool| pool[0] > 0.0) {
        form.push(sum * sum / squares, (squares / sum).ln(), offset);
    }
    form
}
