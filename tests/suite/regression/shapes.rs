//! Fine detail, cycles, jumps, peaks, periods and derivatives.

use super::*;

#[test]
fn fine_detail_needs_no_option() {
    let truth = |x: f64| sine(10.0 * x);
    assert!(error(&fit(&even(500), &observe(&even(500), truth, 1, normal(0.3))), truth) < 0.06);
}

#[test]
fn many_cycles_are_found_and_not_taken_for_noise() {
    for (x, cycles) in [
        (even(5000), 200.0),
        (scattered(3000, 2), 431.3),
        (even(90_000), 3650.0),
        (scattered(200_000, 2), 9000.5),
    ] {
        let truth = |x: f64| x * x + 0.5 * sine(cycles * x);
        let found = fit(&x, &observe(&x, truth, 2, normal(0.5)));
        assert!((found.findings().cycles[0] * cycles - 1.0).abs() < 1e-3, "{cycles}");
        assert!(
            error(&found, truth) < 0.04 && found.findings().rho.unwrap_or(0.0) < 0.1,
            "{cycles}: {:?}",
            found.findings()
        );
    }
}

#[test]
fn a_jump_stays_sharp_in_a_million_rows() {
    let (x, truth) = (scattered(1_000_000, 3), |x: f64| sine(x) + f64::from(x > 0.613_37));
    let found = fit(&x, &observe(&x, truth, 3, normal(0.3)));
    let at = [0.613_36, 0.613_38];
    assert!(greatest_gap(&found.predict(&at).unwrap(), &at.map(truth)) < 0.01, "{:?}", found.findings());
    assert_eq!(found.findings().jumps.len(), 1);
    assert!((found.sigma() - 0.3).abs() < 1e-3 && found.findings().outlier_count == 0);
    assert!(
        found.curve(&even(100_000)).unwrap().band(0.95).unwrap().upper.iter().all(|limit| limit.abs() < 3.0)
    );
}

#[test]
fn the_band_holds_both_sides_of_a_jump_between_two_rows() {
    let (x, truth) = (even(101), |x: f64| f64::from(x > 0.509));
    let at = [0.501, 0.505, 0.5089, 0.5091];
    let band = fit(&x, &observe(&x, truth, 4, normal(0.05))).curve(&at).unwrap().band(0.95).unwrap();
    assert_eq!(share_inside(&band, at.map(truth)), 1.0);
}

#[test]
fn a_modest_jump_is_found_with_or_without_an_outlier() {
    let truth = |x: f64| sine(x) + 1.8 * f64::from(x > 0.6);
    for seed in 0..20 {
        let mut y = observe(&even(300), truth, seed, normal(0.3));
        y[40] += 30.0 * (seed % 2) as f64;
        let found = fit(&even(300), &y);
        assert!(error(&found, truth) < 0.12, "{seed}: {:?}", found.findings());
    }
}

#[test]
fn narrow_peaks_keep_their_height() {
    let truth =
        |x: f64| x + 3.0 / (1.0 + ((x - 0.3) / 0.004).powi(2)) - 2.0 * (-((x - 0.7) / 0.01).powi(2)).exp();
    let found = fit(&even(1500), &observe(&even(1500), truth, 5, normal(0.2)));
    assert!(
        greatest_gap(&found.predict(&[0.3, 0.7]).unwrap(), &[0.3, 0.7].map(truth)) < 0.3
            && error(&found, truth) < 0.04
    );
}

#[test]
fn a_periodic_curve_joins_in_value_and_slope() {
    let truth = |x: f64| (2.0 * (TAU * x / 360.0).cos()).exp();
    let x: Vec<f64> = scattered(400, 6).iter().map(|u| 3600.0 * u - 1000.0).collect();
    let found = Regression::new().period(360.0).fit(&x, &observe(&x, truth, 6, normal(0.3))).unwrap();
    for order in [0, 1] {
        let values = found.derivative(&[1e-7, 360.0 - 1e-7, 40.0, 400.0, -320.0], order).unwrap().mean;
        assert!(
            greatest_gap(&values[..1], &values[1..]) < 1e-5
                && greatest_gap(&values[2..], &[values[2]; 3]) < 1e-9
        );
    }
    assert!(error(&found, truth) < 0.15 && (found.range().1 - found.range().0 - 360.0).abs() < 1e-9);
}

#[test]
fn a_periodic_jump_is_sharp_where_the_period_starts() {
    for n in [600, 60_000] {
        let (x, sawtooth) =
            (scattered(n, 8).iter().map(|u| 7.0 * u).collect::<Vec<_>>(), |x: f64| x.rem_euclid(1.0));
        let found = Regression::new().period(1.0).fit(&x, &observe(&x, sawtooth, 8, normal(0.1))).unwrap();
        let at = [0.01, 0.3, 0.99];
        assert!(greatest_gap(&found.predict(&at).unwrap(), &at) < 0.04, "{n}: {:?}", found.findings());
    }
}

#[test]
fn derivatives_match_the_truth_within_their_bands() {
    let x: Vec<f64> = even(3000).iter().map(|t| 2_460_000.0 + 10.0 * t).collect();
    let found = fit(&x, &observe(&even(3000), sine, 7, normal(0.05)));
    let at: Vec<f64> = x.iter().copied().step_by(100).collect();
    for order in 1..=3 {
        let size = (TAU / 10.0).powi(order);
        let truth: Vec<f64> =
            at.iter().map(|x| size * sine((x - 2_460_000.0) / 10.0 + 0.25 * f64::from(order))).collect();
        let curve = found.derivative(&at, order as usize).unwrap();
        assert!(
            greatest_gap(&curve.mean[8..22], &truth[8..]) < 0.02 * f64::from(order * order) * size,
            "{order}"
        );
        assert_eq!(share_inside(&curve.band(0.99).unwrap(), truth), 1.0, "{order}");
        assert!(curve.sd[15] < 0.05 * f64::from(order * order) * size, "{order}");
    }
    assert!(found.derivative(&at, 4).is_err());
}

#[test]
fn draws_have_the_moments_of_the_curve() {
    let (x, y) = usual();
    let (found, at) = (fit(&x, &y), [0.0, 0.3, 1.5]);
    let (curve, draws) = (found.curve(&at).unwrap(), found.draws(&at, 4000, 1).unwrap());
    for i in 0..3 {
        let [mean, square] = [1, 2].map(|power| {
            draws.iter().map(|f| ((f[i] - curve.mean[i]) / curve.sd[i]).powi(power)).sum::<f64>() / 4e3
        });
        assert!(mean.abs() < 0.06 && (square - 1.0).abs() < 0.1);
    }
    assert!(greatest_gap(&draws[5], &found.draws(&at, 6, 1).unwrap()[5]) < 1e-12);
}

#[test]
fn a_cycle_beyond_the_limit_is_named_and_counted_as_noise() {
    let x = even(120_000);
    let with_cycle = |cycles: f64| {
        let curve = |x: f64| sine(x) + 0.5 * (std::f64::consts::TAU * cycles * x).sin();
        fit(&x, &observe(&x, curve, 3, normal(0.3)))
    };
    let (followed, too_fast) = (with_cycle(3000.0), with_cycle(21_000.0));
    assert!((followed.findings().cycles[0] * 3000.0 - 1.0).abs() < 1e-4 && followed.warnings().is_empty());
    assert!(too_fast.findings().cycles.is_empty() && too_fast.warnings()[0].contains("--period"));
    assert!(error(&too_fast, sine) < 0.01);
}

#[test]
fn a_square_wave_is_one_cycle_however_many_harmonics_it_needs() {
    let x = even(8000);
    let square = |x: f64| f64::from((40.3 * x).fract() > 0.5);
    let found = fit(&x, &observe(&x, square, 5, normal(0.1)));
    let cycles = &found.findings().cycles;
    assert!(cycles.len() == 1 && (cycles[0] * 40.3 - 1.0).abs() < 1e-3, "{cycles:?}");
    assert!(error(&found, square) < 0.05, "{:?}", found.findings());
}
