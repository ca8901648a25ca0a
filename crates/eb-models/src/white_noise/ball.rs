//! The posterior mass of ℓ₂ balls, and the radius of the credible one.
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

/// The forms for ‖gain · (θ − centre)‖² under each prior of the mixture, in multiples of a common unit.
/// `None` if the posterior is a point.
fn forms(fit: &DenoiseFit, centre: &[f64], gain: &dyn Fn(usize) -> f64) -> Option<(Vec<QuadraticForm>, f64)> {
    let spreads = fit.sd().into_iter().enumerate().map(|(row, sd)| (sd * gain(row)).powi(2));
    let unit = Some(spreads.fold(0.0, f64::max)).filter(|unit| unit.is_normal())?;
    let factors: Vec<f64> = (0..centre.len()).map(|row| gain(row).powi(2) / unit).collect();
    Some((
        fit.mixture().iter().map(|part| squared_distance(fit, &part.prior, centre, &factors)).collect(),
        unit,
    ))
}

pub(super) fn mass_within(fit: &DenoiseFit, centre: &[f64], radius: f64) -> f64 {
    let gains: Vec<f64> = (0..centre.len())
        .map(|row| fit.data().gain(row))
        .map(|gain| if gain.is_finite() { gain } else { 0.0 })
        .collect();
    let Some((forms, unit)) = forms(fit, centre, &|row| gains[row]) else {
        let squares =
            fit.mean().into_iter().zip(centre).zip(gains).map(|((a, b), gain)| (gain * (a - b)).powi(2));
        return f64::from(squares.sum::<f64>() <= radius * radius);
    };
    let mass = |form: &QuadraticForm| form.cdf(0.0).log(radius * radius / unit).exp();
    fit.mixture().iter().zip(&forms).map(|(part, form)| part.weight * mass(form)).sum()
}

pub(super) fn radius(fit: &DenoiseFit, level: f64) -> f64 {
    let Some((forms, unit)) = forms(fit, &fit.mean(), &|_| 1.0) else { return 0.0 };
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
    unit.sqrt() * (0.5 * root_of_increasing(excess, start, 0.1 * spread, -200.0..=200.0, 1e-9)).exp()
}

/// Σ factorᵢ (θᵢ − centreᵢ)² under the posterior of one prior.
fn squared_distance(fit: &DenoiseFit, prior: &Prior, centre: &[f64], factors: &[f64]) -> QuadraticForm {
    let (means, mut variances) = fit.moments_under(prior);
    variances.iter_mut().zip(factors).for_each(|(variance, factor)| *variance *= factor);
    let largest = variances.iter().copied().fold(0.0, f64::max).to_bits();
    let mut pools = vec![[0.0; 3]; (OCTAVES << POOL_BITS) + 1];
    let mut form = QuadraticForm::default();
    for (row, variance) in variances.into_iter().enumerate() {
        let offset = (means[row] - centre[row]).powi(2) * factors[row];
        if variance < 1e-30 {
            form.constant += offset;
            continue;
        }
        let kurtosis = if prior.is_gaussian() { 3.0 } else { fit.data().marginal(prior, row).kurtosis() };
        let depth = ((largest - variance.to_bits()) >> (52 - POOL_BITS)) as usize;
        let pool = &mut pools[depth.min(OCTAVES << POOL_BITS)];
        pool[0] += variance;
        pool[1] += 0.5 * (kurtosis - 1.0) * variance * variance;
        pool[2] += offset;
    }
    for [sum, squares, offset] in pools.into_iter().filter(|pool| pool[0] > 0.0) {
        form.push(sum * sum / squares, (squares / sum).ln(), offset);
    }
    form
}
