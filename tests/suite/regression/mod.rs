//! The default regression, through the crate.

mod designs;
mod exactness;
mod extremes;
mod invariance;
mod noise;
mod responses;
mod shapes;

use std::f64::consts::TAU;

use eb_core::numeric::random::{self, Stream};
use eb_models::rows::Columns;
use eb_models::{Band, Regression, RegressionFit};

fn even(n: usize) -> Vec<f64> {
    eb_core::numeric::linspace(0.0, 1.0, n).collect()
}

fn scattered(n: usize, seed: u64) -> Vec<f64> {
    let mut stream = random::stream(seed, 1);
    (0..n).map(|_| random::uniform(&mut stream)).collect()
}

fn sine(x: f64) -> f64 {
    (TAU * x).sin()
}

/// `curve` at `x` plus what `noise` draws there.
fn observe(
    x: &[f64],
    curve: impl Fn(f64) -> f64,
    seed: u64,
    mut noise: impl FnMut(f64, &mut Stream) -> f64,
) -> Vec<f64> {
    let mut stream = random::stream(seed, 0);
    x.iter().map(|&x| curve(x) + noise(x, &mut stream)).collect()
}

fn normal(sd: f64) -> impl Fn(f64, &mut Stream) -> f64 {
    move |_, stream| sd * random::normal(stream)
}

fn autoregressive(rho: f64, sd: f64) -> impl FnMut(f64, &mut Stream) -> f64 {
    let mut last = None;
    move |_, stream| {
        let fresh = random::normal(stream);
        sd * *last.insert(last.map_or(fresh, |last: f64| rho * last + (1.0 - rho * rho).sqrt() * fresh))
    }
}

/// 200 even points on a sine, with noise of sd 0.3.
fn usual() -> (Vec<f64>, Vec<f64>) {
    (even(200), observe(&even(200), sine, 1, normal(0.3)))
}

fn fit(x: &[f64], y: &[f64]) -> RegressionFit {
    Regression::new().fit(x, y).unwrap()
}

fn weighted<'a>(x: &'a [f64], y: &'a [f64], weight: &'a [f64]) -> Columns<'a> {
    Columns { x, y: Some(y), weight: Some(weight) }
}

/// The root mean squared error over [0, 1].
fn error(fit: &RegressionFit, truth: impl Fn(f64) -> f64) -> f64 {
    let at = even(1999);
    (fit.predict(&at).unwrap().iter().zip(&at).map(|(f, &x)| (f - truth(x)).powi(2)).sum::<f64>() / 1999.0)
        .sqrt()
}

fn share_inside(band: &Band, values: impl IntoIterator<Item = f64>) -> f64 {
    let inside =
        values.into_iter().enumerate().filter(|(i, value)| (band.lower[*i]..=band.upper[*i]).contains(value));
    inside.count() as f64 / band.lower.len() as f64
}

/// The share of [0, 1] on which the 95% interval holds the truth.
fn coverage(fit: &RegressionFit, truth: impl Fn(f64) -> f64) -> f64 {
    share_inside(&fit.curve(&even(101)).unwrap().interval(0.95).unwrap(), even(101).into_iter().map(truth))
}

fn greatest_gap(a: &[f64], b: &[f64]) -> f64 {
    assert!(a.iter().chain(b).all(|value| value.is_finite()));
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}
