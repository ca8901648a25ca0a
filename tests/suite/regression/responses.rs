//! Counts and binary responses.

use eb_models::regression::Response;
use rand::RngExt;
use rand_distr::{Gamma, Poisson};

use super::*;

fn counts(x: &[f64], rate: impl Fn(f64) -> f64, shape: f64, seed: u64) -> Vec<f64> {
    let frailty = Gamma::new(shape, 1.0 / shape).unwrap();
    observe(
        x,
        |_| 0.0,
        seed,
        |x, stream| {
            let mean = rate(x) * stream.sample(frailty);
            stream.sample(Poisson::new(mean.max(1e-12)).unwrap())
        },
    )
}

fn fit_as(response: Response, x: &[f64], y: &[f64]) -> RegressionFit {
    Regression::new().response(response).fit(x, y).unwrap()
}

#[test]
fn counts_are_covered_with_or_without_overdispersion() {
    for (n, level, shape) in
        [(300, -1.0, 1e9), (300, 3.0, 1e9), (500, 2.0, 2.0), (20_000, 0.0, 1e9), (20_000, 2.0, 2.0)]
    {
        let rate = |x: f64| (level + sine(x)).exp();
        let one = |seed| {
            let found = fit_as(Response::Count, &even(n), &counts(&even(n), rate, shape, seed));
            assert!(
                found.edf() < 16.0 && (found.sigma() > 1.5) == (shape < 10.0),
                "{n} {level} {shape}: {}",
                found.edf()
            );
            coverage(&found, rate)
        };
        assert!((0..8).map(one).sum::<f64>() / 8.0 > 0.88, "{n} {level} {shape}");
    }
}

#[test]
fn binary_responses_are_covered_whatever_the_two_values() {
    let chance = |x: f64| 0.5 + 0.4 * sine(x);
    for n in [500, 30_000] {
        let one = |seed| {
            let y = observe(
                &even(n),
                |_| 0.0,
                seed,
                |x, stream| 1.0 + f64::from(random::uniform(stream) < chance(x)),
            );
            coverage(&fit_as(Response::Binary, &even(n), &y), chance)
        };
        assert!((0..8).map(one).sum::<f64>() / 8.0 > 0.88);
    }
}

#[test]
fn zeros_and_separation_stay_in_range() {
    let x = even(200);
    let separated: Vec<f64> = x.iter().map(|&x| f64::from(x > 0.5)).collect();
    let sparse = counts(&x, |x| if x > 0.8 { 6.0 } else { 0.0 }, 1e9, 3);
    let cases = [
        (Response::Binary, separated, 1.0),
        (Response::Binary, vec![1.0; 200], 1.0),
        (Response::Count, sparse, 30.0),
        (Response::Count, vec![0.0; 200], 1.0),
    ];
    for (response, y, most) in cases {
        let found = fit_as(response, &x, &y);
        let curve = found.curve(&x).unwrap();
        let (band, new) = (curve.band(0.95).unwrap(), found.prediction_interval(&curve, 0.95).unwrap());
        assert!(
            [band.lower, band.upper, new.lower, new.upper]
                .concat()
                .iter()
                .all(|limit| (0.0..=most).contains(limit)),
            "{response:?} {most}"
        );
        assert!(
            (curve.mean[20] - y[20]).abs() < 0.05
                && (curve.mean[185] - y[170..].iter().sum::<f64>() / 30.0).abs() < 0.1 * most
        );
    }
}

#[test]
fn an_impossible_value_is_named() {
    let refusal = |response, y: [f64; 4]| {
        Regression::new().response(response).fit(&even(4), &y).unwrap_err().to_string()
    };
    assert_eq!(
        refusal(Response::Count, [0.0, 3.0, -1.0, 2.0]),
        "row 3: the count is -1, but it must be a whole number, 0 or more"
    );
    assert_eq!(
        refusal(Response::Binary, [0.0, 1.0, 1.0, 2.0]),
        "row 4: y is 2, but a binary response takes two values, such as 0 and 1"
    );
}
