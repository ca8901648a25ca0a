//! Outliers, and noise that varies, is correlated, is skewed or has stated errors.

use eb_models::regression::{Noise, Weighting};

use super::*;

/// The share of fresh observations inside the 95% prediction intervals, in the left and the right half.
fn predicted(fit: &RegressionFit, noise: impl FnMut(f64, &mut Stream) -> f64) -> [f64; 2] {
    let (at, fresh) = (even(8000), observe(&even(8000), sine, 99, noise));
    [0..4000, 4000..8000].map(|half| {
        let band = fit.prediction_interval(&fit.curve(&at[half.clone()]).unwrap(), 0.95).unwrap();
        share_inside(&band, fresh[half].iter().copied())
    })
}

fn is_nominal(shares: [f64; 2]) -> bool {
    shares.iter().all(|share| (0.92..0.975).contains(share))
}

#[test]
fn a_wild_value_is_named_and_bends_nothing() {
    for (n, wild) in [(200, 1e3), (200, -9.97e36), (30, 50.0), (50_000, 1e6), (50_000, 9.97e36)] {
        let mut y = observe(&even(n), sine, 1, normal(0.3));
        let clean = fit(&even(n), &y);
        for row in [n / 3, 0] {
            let kept = std::mem::replace(&mut y[row], wild);
            let found = fit(&even(n), &y);
            y[row] = kept;
            assert_eq!(found.findings().outliers, [row as u64], "{n} {wild}");
            assert!(
                error(&found, |x| clean.predict(&[x]).unwrap()[0]) < 0.7 / (n as f64).sqrt(),
                "{n} {wild} {row}"
            );
            assert!((found.sigma() / clean.sigma() - 1.0).abs() < 0.15, "{n} {wild}: {}", found.sigma());
        }
    }
}

#[test]
fn prediction_intervals_follow_the_noise() {
    type Draw = fn(f64, &mut Stream) -> f64;
    let laws: [(&str, Draw); 4] = [
        ("constant", |_, stream| 0.3 * random::normal(stream)),
        ("rising", |x, stream| (0.05 + 0.95 * x) * random::normal(stream)),
        ("heavy and rising", |x, stream| {
            (0.1 + 0.3 * x) * random::normal(stream) / random::uniform(stream).powf(0.35)
        }),
        ("skewed", |_, stream| -0.5 * (random::uniform(stream).ln() + 1.0)),
    ];
    for ((name, law), n) in laws.into_iter().flat_map(|law| [(law, 1500), (law, 40_000)]) {
        let found = fit(&even(n), &observe(&even(n), sine, 2, law));
        assert!(is_nominal(predicted(&found, law)), "{name} {n}: {:?}", predicted(&found, law));
        assert_eq!(found.findings().varying.is_some(), name.ends_with("rising"), "{name} {n}");
    }
}

#[test]
fn correlated_noise_is_not_taken_for_signal() {
    let one = |seed| {
        let found = fit(&even(500), &observe(&even(500), sine, seed, autoregressive(0.8, 0.3)));
        assert!(found.edf() < 20.0 && (found.findings().rho.unwrap() - 0.8).abs() < 0.12, "{seed}");
        coverage(&found, sine)
    };
    assert!((0..12).map(one).sum::<f64>() / 12.0 > 0.9);

    let found = fit(&even(300_000), &observe(&even(300_000), sine, 3, autoregressive(0.7, 0.3)));
    assert!(
        (found.findings().rho.unwrap() - 0.7).abs() < 0.03
            && (found.sigma() - 0.3).abs() < 0.01
            && found.edf() < 20.0
    );
}

#[test]
fn the_kinds_of_noise_combine() {
    let mut chain = autoregressive(0.6, 1.0);
    let mut y = observe(&even(2000), sine, 4, |x, stream| (0.1 + 0.4 * x) * chain(x, stream));
    (y[100], y[1500]) = (20.0, -30.0);
    let found = fit(&even(2000), &y);
    let findings = found.findings();
    assert!(findings.varying.is_some() && (findings.rho.unwrap() - 0.6).abs() < 0.08, "{findings:?}");
    assert!(findings.outliers == [100, 1500] && error(&found, sine) < 0.07, "{findings:?}");
}

#[test]
fn skewed_noise_does_not_bias_the_mean() {
    let lognormal = |_, stream: &mut Stream| 0.3 * (random::normal(stream).exp() - 0.5_f64.exp());
    let mostly_dry = |_, stream: &mut Stream| {
        if random::uniform(stream) < 0.85 { 0.0 } else { -random::uniform(stream).ln() }
    };
    for n in [2000, 100_000] {
        let most = 3.0 / (n as f64).sqrt();
        assert!(error(&fit(&even(n), &observe(&even(n), sine, 5, lognormal)), sine) < most);
        assert!(error(&fit(&even(n), &observe(&even(n), |_| 0.0, 5, mostly_dry)), |_| 0.15) < most);
    }
}

#[test]
fn a_kind_of_noise_can_be_asked_for() {
    let (x, y) = usual();
    for noise in [Noise::Constant, Noise::Varying, Noise::Robust, Noise::Correlated] {
        let found = Regression::new().noise(noise).fit(&x, &y).unwrap();
        let kinds = [found.findings().varying.is_some(), found.findings().rho.is_some()];
        assert!(
            kinds == [noise == Noise::Varying, noise == Noise::Correlated] && error(&found, sine) < 0.1,
            "{noise:?}"
        );
    }
    let mut wild = y;
    wild[70] = 1e3;
    assert!(error(&Regression::new().noise(Noise::Constant).fit(&x, &wild).unwrap(), sine) > 1.0);
}

#[test]
fn scatter_beyond_the_stated_errors_is_added() {
    for (n, extra) in [(400, 0.0), (400, 0.2), (30_000, 0.0), (30_000, 0.2)] {
        let errors: Vec<f64> = scattered(n, 6).iter().map(|u| 0.02 * 30.0_f64.powf(*u)).collect();
        let mut each = errors.iter();
        let y = observe(&even(n), sine, 6, |_, stream| {
            each.next().unwrap().hypot(extra) * random::normal(stream)
        });
        let found = Regression::new()
            .weighting(Weighting::StandardErrors)
            .fit_rows(&weighted(&even(n), &y, &errors))
            .unwrap();
        assert!(
            (found.findings().extra_scatter.unwrap_or(0.0) - extra).abs() < 0.03,
            "{n}: {:?}",
            found.findings()
        );
        assert!(error(&found, sine) < (0.25 + 4.0 * extra) / (n as f64).sqrt(), "{n} {extra}");
    }
    let refused = Regression::new().weighting(Weighting::StandardErrors).fit_rows(&weighted(
        &even(3),
        &even(3),
        &even(3),
    ));
    assert_eq!(refused.unwrap_err().to_string(), "row 1: the standard error is 0, but it must be positive");
}

#[test]
fn sharp_signal_in_clean_data_is_not_taken_for_wild_rows() {
    let x = even(3000);
    let beats = |x: f64| (-(((40.5 * x).fract() - 0.3) / 0.015).powi(2)).exp();
    let steep_start = |x: f64| 0.01 / (x + 1e-3);
    for curve in [beats, steep_start] {
        let found = fit(&x, &observe(&x, curve, 2, normal(0.003)));
        let truth: Vec<f64> = x.iter().map(|&x| curve(x)).collect();
        assert!(greatest_gap(&found.predict(&x).unwrap(), &truth) < 0.02, "{:?}", found.findings());
    }
}
