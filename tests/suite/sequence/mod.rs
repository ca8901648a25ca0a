//! The white-noise model, against plain formulas.

mod evidence;
mod inputs;
mod posterior;
mod selection;
mod series;

use eb_core::numeric::{normal, random};
use eb_core::prior::{Family, Law, Prior};

/// θᵢ = sin(i) i^(−1/2−β).
fn truth(length: usize, beta: f64) -> Vec<f64> {
    (1..=length).map(|i| (i as f64).sin() * (i as f64).powf(-0.5 - beta)).collect()
}

fn observe(truth: &[f64], sigma: f64, seed: u64) -> Vec<f64> {
    let mut stream = random::stream(seed, 0);
    truth.iter().map(|theta| theta + sigma * random::normal(&mut stream)).collect()
}

fn gaussian_families() -> [Family; 5] {
    [
        Family::regularity(),
        Family::scale(),
        Family::exponential(),
        Family::matern(),
        Family::sieve(Law::Gaussian),
    ]
}

fn variance(prior: &Prior, row: usize) -> f64 {
    prior.log_variance(row as f64 + 1.0).exp()
}

/// The log density of the finite values, one term at a time.
fn plain_evidence(values: &[f64], sigma: f64, decay: f64, prior: &Prior) -> f64 {
    let term = |(row, value): (usize, &f64)| {
        let sd = (variance(prior, row) * (row as f64 + 1.0).powf(-2.0 * decay) + sigma * sigma).sqrt();
        normal::log_pdf(value / sd) - sd.ln()
    };
    values.iter().enumerate().filter(|(_, value)| value.is_finite()).map(term).sum()
}

fn largest_gap(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().chain(b).all(|x| x.is_finite()));
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}
