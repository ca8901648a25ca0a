//! Ties, gaps, lopsided and tiny designs, and points beyond the data.

use super::*;

#[test]
fn ties_use_every_row() {
    let five: Vec<f64> = (0..100).map(|i| f64::from(i % 5) / 4.0).collect();
    let mostly_one: Vec<f64> =
        even(200).iter().enumerate().map(|(i, &x)| if i % 5 == 0 { x } else { 0.25 }).collect();
    for (x, tolerance) in [(five, 0.2), (mostly_one, 0.07)] {
        let found = fit(&x, &observe(&x, sine, 4, normal(0.3)));
        assert_eq!(found.used() as usize, x.len());
        assert!(
            (found.predict(&[0.25]).unwrap()[0] - 1.0).abs() < tolerance
                && (found.sigma() - 0.3).abs() < 0.05
        );
    }
}

#[test]
fn tiny_samples_get_wide_bands_or_the_number_needed() {
    for n in 0..3 {
        let message = Regression::new().fit(&even(n), &even(n)).unwrap_err().to_string();
        assert_eq!(message, format!("a curve needs at least 3 rows, but there are {n}"));
    }
    for n in [3, 5] {
        let band = fit(&even(n), &observe(&even(n), sine, 5, normal(0.3)))
            .curve(&[0.4])
            .unwrap()
            .band(0.95)
            .unwrap();
        assert!((1.0..1e3).contains(&(band.upper[0] - band.lower[0])), "{band:?}");
    }
}

#[test]
fn small_samples_are_covered() {
    for n in [10, 30] {
        let one = |seed| coverage(&fit(&even(n), &observe(&even(n), sine, seed, normal(0.3))), sine);
        assert!((0..100).map(one).sum::<f64>() > 90.0);
    }
}

#[test]
fn constants_and_lines_are_reproduced() {
    for (n, slope, level) in
        [(200, 0.0, 7.5), (200, 0.0, 0.0), (200, 3.0, -2.0), (3, 3.0, -2.0), (50_000, -3.0, 2.0)]
    {
        let line = |x: f64| level + slope * x;
        let found = fit(&even(n), &even(n).into_iter().map(line).collect::<Vec<_>>());
        assert!(
            error(&found, line) < 1e-7 && found.sigma() < 1e-4 && found.findings().straight,
            "{n} {slope}"
        );
    }
    let message = Regression::new().fit(&[2.0; 9], &even(9)).unwrap_err().to_string();
    assert_eq!(message, "x is 2 in every row; a curve needs at least two different values");
}

#[test]
fn curves_without_noise_are_interpolated() {
    for n in [40, 1000, 30_000] {
        assert!(
            error(&fit(&even(n), &even(n).into_iter().map(sine).collect::<Vec<_>>()), sine) < 1e-5,
            "{n}"
        );
    }
}

#[test]
fn without_noise_only_real_features_are_reported() {
    let found = |n: usize, curve: fn(f64) -> f64| {
        let findings = fit(&even(n), &even(n).into_iter().map(curve).collect::<Vec<_>>()).findings().clone();
        let rounded = |places: Vec<f64>| {
            let mut places: Vec<f64> = places.iter().map(|x| (100.0 * x).round()).collect();
            places.dedup();
            places
        };
        (rounded(findings.jumps), rounded(findings.peaks), findings.cycles)
    };
    for n in [200, 2000] {
        assert_eq!(found(n, |x| f64::from(x > 0.3) + x), (vec![30.0], vec![], vec![]), "{n}");
        assert_eq!(found(n, |x| (x - 0.4).abs()), (vec![], vec![40.0], vec![]), "{n}");
        assert_eq!(found(n, |x| (3.0 * x).exp()), (vec![], vec![], vec![]), "{n}");
    }
}

#[test]
fn missing_rows_are_dropped_and_counted() {
    let (mut x, mut y) = usual();
    (x[3], y[9], y[40]) = (f64::NAN, f64::INFINITY, f64::NAN);
    let found = fit(&x, &y);
    assert_eq!((found.used(), found.dropped()), (197, 3));
    assert!(error(&found, sine) < 0.1);
}

#[test]
fn the_band_widens_in_a_gap() {
    let x: Vec<f64> = even(280).into_iter().filter(|x| !(0.4..0.7).contains(x)).collect();
    let sd = fit(&x, &observe(&x, sine, 6, normal(0.3))).curve(&[0.2, 0.55]).unwrap().sd;
    assert!(sd[1] > 1.5 * sd[0], "{sd:?}");
}

#[test]
fn one_far_x_leaves_the_bulk_resolved() {
    for (n, far, most) in [(200, 1e6, 0.1), (200, -1e12, 0.1), (50_000, 1e6, 0.01), (50_000, -1e12, 0.01)] {
        let (mut x, mut y) = (even(n), observe(&even(n), sine, 7, normal(0.3)));
        x.push(far);
        y.push(0.5);
        let found = fit(&x, &y);
        assert!(error(&found, sine) < most, "{n} {far}: {}", error(&found, sine));
        assert!(found.curve(&[0.5 * far]).unwrap().sd[0] > 0.15);
    }
}

#[test]
fn a_lopsided_design_gets_a_log_axis() {
    for n in [500, 40_000] {
        let x: Vec<f64> = observe(&even(n), |_| 0.0, 8, normal(2.0)).into_iter().map(f64::exp).collect();
        let found = fit(&x, &observe(&x, f64::ln, 9, normal(0.3)));
        let at = [0.03, 0.2, 1.0, 5.0, 40.0];
        assert!(
            found.findings().log_axis
                && greatest_gap(&found.predict(&at).unwrap(), &at.map(f64::ln)) < 4.0 / (n as f64).sqrt()
        );
    }
}

#[test]
fn extrapolation_is_tame_and_its_band_grows() {
    let (x, y) = usual();
    let curve = fit(&x, &y).curve(&[1.0, 1.2, 2.0, 5.0, 1e300, -4.0]).unwrap();
    assert!(curve.mean.iter().all(|mean| mean.abs() < 3.0), "{:?}", curve.mean);
    assert!(curve.sd[..5].is_sorted() && curve.sd[2] > 0.5 && curve.sd[4].is_finite(), "{:?}", curve.sd);
}
