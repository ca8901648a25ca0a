//! The summaries and the engine against plain dense algebra on the rows themselves.

use std::f64::consts::PI;

use eb_models::regression::Noise;
use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};

use super::*;

/// The posterior mean at `at` of a line plus padded cosines, from one row of the basis for each row of the data.
/// The prior is so wide against the noise that only its spectrum's shape matters.
fn dense_mean(x: &[f64], y: &[f64], found: &RegressionFit, at: &[f64]) -> Vec<f64> {
    let [tau, alpha, knee, terms] =
        ["tau", "alpha", "knee", "terms"].map(|name| found.prior().get(name).unwrap());
    let (span, width) = (terms / (terms + 16.0), terms as usize + 18);
    let basis = |x: &[f64]| {
        Mat::from_fn(x.len(), width, |i, j| match j {
            0 => 1.0,
            1 => x[i] - 0.5,
            _ => (PI * (j - 1) as f64 * (0.5 + span * (x[i] - 0.5))).cos(),
        })
    };
    let mean = y.iter().sum::<f64>() / y.len() as f64;
    let spread = y.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / y.len() as f64;
    let variance = |j: usize| match j {
        0 => 100.0 * spread,
        1 => 5.0 * spread,
        _ => {
            2.5 * span * tau * tau / knee
                * (1.0 + (PI * (j - 1) as f64 * span / knee).powi(2) / (2.0 * alpha)).powf(-alpha - 0.5)
        }
    };
    let design = basis(x);
    let mut precision = design.transpose() * &design;
    (0..width).for_each(|j| precision[(j, j)] += found.sigma().powi(2) / variance(j));
    let coefficients = precision
        .llt(Side::Lower)
        .unwrap()
        .solve(design.transpose() * Col::from_fn(y.len(), |i| y[i] - mean));
    (basis(at) * coefficients).iter().map(|f| f + mean).collect()
}

#[test]
fn cells_give_the_fit_of_the_rows() {
    let truth = |x: f64| (9.0 * x).sin() + 0.6 * (23.0 * x + 1.0).sin() + 0.4 * (31.0 * x).cos();
    for n in [3000, 60_000] {
        let x = [vec![0.0, 1.0], scattered(n, 1)].concat();
        let y = observe(&x, truth, 1, normal(0.3));
        let given = [("tau", 1.0), ("alpha", 8.0), ("knee", 14.0), ("terms", 24.0)];
        let model =
            given.into_iter().fold(Regression::new().noise(Noise::Constant), |model, (name, value)| {
                model.fix(name, value).unwrap()
            });
        let found = model.fit(&x, &y).unwrap();
        let (curve, dense) = (found.curve(&even(50)).unwrap(), dense_mean(&x, &y, &found, &even(50)));
        let gaps = (0..50).map(|i| ((curve.mean[i] - dense[i]) / curve.sd[i]).abs());
        assert!(gaps.clone().fold(0.0, f64::max) < 0.25, "{n}: {:?}", gaps.collect::<Vec<_>>());
    }
}

#[test]
fn the_usual_fit_keeps_its_numbers() {
    let (x, y) = usual();
    let found = fit(&x, &y);
    assert!(error(&found, sine) < 0.08 && coverage(&found, sine) > 0.8 && (found.sigma() - 0.3).abs() < 0.03);
    let curve = found.curve(&even(5)).unwrap();
    let (sigma, edf, evidence, band) =
        (found.sigma(), found.edf(), found.log_evidence(), curve.band(0.95).unwrap());
    insta::assert_snapshot!(format!(
        "sigma {sigma:.4}\nedf {edf:.2}\nlog evidence {evidence:.2}\nmean {:.4?}\nsd {:.4?}\nband {:.3?}",
        curve.mean, curve.sd, band.upper
    ));
}
