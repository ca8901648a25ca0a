//! Density estimation.

mod accuracy;
mod features;
mod inputs;
mod invariance;
mod series;

use eb_core::numeric::random::{self, Stream};
use eb_core::numeric::{linspace, normal};
use eb_models::rows::Columns;
use eb_models::{Density, DensityFit, Result};

fn sample(count: usize, seed: u64, mut draw: impl FnMut(&mut Stream) -> f64) -> Vec<f64> {
    let mut stream = random::stream(seed, 0);
    (0..count).map(|_| draw(&mut stream)).collect()
}

fn exponential(stream: &mut Stream) -> f64 {
    -(1.0 - random::uniform(stream)).ln()
}

fn cauchy(stream: &mut Stream) -> f64 {
    random::normal(stream) / random::normal(stream)
}

/// Equal normal modes at ±1.5, of standard deviation ½.
fn two_modes(stream: &mut Stream) -> f64 {
    1.5_f64.copysign(random::normal(stream)) + 0.5 * random::normal(stream)
}

fn two_modes_pdf(x: f64) -> f64 {
    normal::pdf(2.0 * x - 3.0) + normal::pdf(2.0 * x + 3.0)
}

fn fit(x: &[f64]) -> DensityFit {
    Density::new().fit(x).unwrap()
}

fn weighted(model: &Density, x: &[f64], weight: &[f64]) -> Result<DensityFit> {
    model.fit_rows(&Columns { x, y: None, weight: Some(weight) })
}

fn grid(low: f64, high: f64) -> Vec<f64> {
    linspace(low, high, 401).collect()
}

fn pdf(fit: &DensityFit, x: f64) -> f64 {
    fit.pdf(&[x]).unwrap()[0]
}

fn cdf(fit: &DensityFit, x: f64) -> f64 {
    fit.cdf(&[x]).unwrap()[0]
}

/// The integrated squared error over an even grid.
fn squared_error(fit: &DensityFit, at: &[f64], truth: impl Fn(f64) -> f64) -> f64 {
    let squares: f64 = fit.pdf(at).unwrap().iter().zip(at).map(|(f, &x)| (f - truth(x)).powi(2)).sum();
    squares * (at[1] - at[0])
}

fn largest_gap(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap()
}

fn modes(fit: &DensityFit, at: &[f64]) -> usize {
    fit.pdf(at).unwrap().windows(3).filter(|f| f[0] < f[1] && f[1] >= f[2]).count()
}

#[track_caller]
fn assert_near(value: f64, wanted: f64, tolerance: f64) {
    assert!((value - wanted).abs() <= tolerance, "{value} is not within {tolerance} of {wanted}");
}
