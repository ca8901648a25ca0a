//! Absurd data give an error or finite numbers, never a panic or a NaN.

use eb_models::regression::{Noise, Response, Weighting};

use super::*;

/// A column in one of many awkward styles.
fn column(n: usize, stream: &mut Stream) -> Vec<f64> {
    let mut pick = |count: usize| (random::uniform(stream) * count as f64) as usize;
    let (style, size, offset) =
        (pick(10), [1.0, 1.0, 1e-85, 1e85, 1e-9, 1e300][pick(6)], [0.0, 0.0, 0.0, 1e15][pick(4)]);
    let value = |i: usize| {
        let (u, z) = (random::uniform(stream), random::normal(stream));
        let plain = [
            u,
            i as f64,
            z / u,
            (20.0 * z).exp(),
            (3.0 * u).floor(),
            f64::from(i == n / 2),
            (i % 2) as f64,
            u.powi(40),
            (i as f64).sin(),
        ];
        size * (offset + plain.get(style).copied().unwrap_or([f64::NAN, f64::INFINITY, 0.0, z][i % 4]))
    };
    (0..n).map(value).collect()
}

#[test]
fn every_fit_is_refused_or_finite() {
    let mut fitted = 0;
    for seed in 0..400 {
        let stream = &mut random::stream(seed, 0);
        let n = if seed % 100 == 99 { 5000 } else { [3, 4, 7, 13, 40, 150][seed as usize % 6] };
        let (x, mut y, weight) = (column(n, stream), column(n, stream), column(n, stream));
        let weight: Vec<f64> = weight.iter().map(|w| w.abs()).collect();
        let model = match seed % 13 {
            0 => Regression::new().weighting(Weighting::StandardErrors),
            1 => Regression::new().period(x[1].abs() + 0.3),
            2 => Regression::new().response(Response::Count),
            3 => Regression::new().response(Response::Binary),
            4 => Regression::new()
                .noise([Noise::Varying, Noise::Robust, Noise::Correlated][seed as usize / 13 % 3]),
            _ => Regression::new(),
        };
        let threshold = y[0];
        match seed % 13 {
            2 => y.iter_mut().for_each(|y| *y = y.abs().floor()),
            3 => y.iter_mut().for_each(|y| *y = f64::from(*y > threshold)),
            _ => {}
        }
        let weight = (seed % 13 == 0 || seed % 7 == 0).then_some(&weight[..]);
        let Ok(found) = model.fit_rows(&Columns { x: &x, y: Some(&y), weight }) else { continue };
        fitted += 1;

        let (min, max) = found.range();
        let at = [min, 0.5 * (min + max), max, 2.0 * max - min];
        let curve = found.curve(&at).unwrap();
        let (band, new) = (curve.band(0.95).unwrap(), found.prediction_interval(&curve, 0.95).unwrap());
        let figures = vec![found.sigma(), found.edf(), found.log_evidence()];
        let numbers = [curve.mean, curve.sd, band.lower, band.upper, new.lower, new.upper, figures];
        assert!(numbers.concat().iter().all(|number| number.is_finite()), "seed {seed}: {numbers:?}");
    }
    assert!(fitted > 150, "{fitted}");
}
