//! Units, exact and missing coordinates, and input that must be refused.

use eb_core::{Error, Method};
use eb_models::white_noise::Denoise;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn the_default_does_not_depend_on_units() {
    let values = observe(&truth(400, 0.8), 0.01, 13);
    for method in [Method::Mmle, Method::Hierarchical, Method::Risk] {
        let mean_in = |unit: f64| -> Vec<f64> {
            let scaled: Vec<f64> = values.iter().map(|value| value * unit).collect();
            let fit = Denoise::with_sigma(0.01 * unit).method(method).fit(scaled).unwrap();
            fit.mean().iter().map(|mean| mean / unit).collect()
        };
        assert!(
            [1e-9, 1e9].iter().all(|&unit| largest_gap(&mean_in(unit), &mean_in(1.0)) < 1e-5),
            "{method}"
        );
    }
}

#[test]
fn a_large_first_value_does_not_flatten_the_rest() {
    let mut values = observe(&truth(400, 0.7), 0.003, 17);
    let plain = Denoise::with_sigma(0.003).fit(values.clone()).unwrap().mean();
    for level in [300.0, 1e9] {
        values[0] = level;
        let fit = Denoise::with_sigma(0.003).fit(values.clone()).unwrap();
        assert!(largest_gap(&fit.mean()[1..], &plain[1..]) < 3e-4 && (fit.mean()[0] - level).abs() < 1e-5);
        let passed_back = Denoise::with_sigma(0.003).prior(Family::try_from(fit.prior().describe()).unwrap());
        assert_eq!(passed_back.fit(values.clone()).unwrap().mean(), fit.mean());
    }
}

#[test]
fn exact_values_are_kept_and_unseen_ones_get_the_prior() {
    let mut values = observe(&truth(200, 1.0), 0.01, 14);
    let (mut errors, mut gains) = (vec![0.01; 200], vec![1.0; 200]);
    (errors[1], errors[2], values[3], gains[4], gains[5]) = (0.0, f64::INFINITY, f64::NAN, 0.0, -1.0);
    for family in gaussian_families().into_iter().chain([Family::sieve(Law::Laplace)]) {
        let model = Denoise::with_errors(errors.clone()).gains(gains.clone()).prior(family);
        let fit = model.fit(values.clone()).unwrap();
        let (mean, sd) = (fit.mean(), fit.sd());
        assert_eq!((mean[1], sd[1], fit.used(), fit.dropped()), (values[1], 0.0, 198, 2));
        for row in 2..=4 {
            assert!(
                mean[row].abs() < 1e-12 && (sd[row].powi(2) / variance(fit.prior(), row) - 1.0).abs() < 1e-7
            );
        }
        assert!(mean[5] * values[5] < 0.0 && fit.log_evidence().abs() < 1e3, "{}", fit.prior());
    }
}

#[test]
fn equal_errors_given_one_by_one_give_the_same_fit() {
    let values = observe(&truth(2000, 0.5), 0.003, 15);
    let gains: Vec<f64> = (1..=2000).map(|i| f64::from(i).powf(-0.5)).collect();
    let one = Denoise::with_sigma(0.003).decay(0.5).fit(values.clone()).unwrap();
    let each = Denoise::with_errors(vec![0.003; 2000]).gains(gains).fit(values).unwrap();
    assert!(largest_gap(&one.mean(), &each.mean()) < 1e-6 && largest_gap(&one.sd(), &each.sd()) < 1e-6);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let message = |model: Denoise, values: &[f64]| model.fit(values).unwrap_err().to_string();
    let fixed = Family::regularity().fix("alpha", 1.0).unwrap();
    let messages = [
        message(Denoise::with_n(0.0), &[1.0]),
        message(Denoise::with_sigma(f64::NAN), &[1.0]),
        message(Denoise::with_sigma(1.0), &[]),
        message(Denoise::with_sigma(1.0), &[f64::NAN]),
        message(Denoise::with_sigma(1.0), &[0.0, 1e200]),
        message(Denoise::with_sigma(1.0).decay(-1.0), &[1.0]),
        message(Denoise::with_errors([1.0, -2.0]), &[1.0, 1.0]),
        message(Denoise::with_errors([1.0]), &[1.0, 1.0]),
        message(Denoise::with_errors([0.0]).gains([0.0]), &[1.0]),
        message(Denoise::with_sigma(1.0).method(Method::Moments), &[1.0]),
        message(Denoise::with_sigma(1.0).prior(fixed).method(Method::Risk), &[1.0]),
        Family::regularity().fix("alpha", -1.0).unwrap_err().to_string(),
        Family::regularity().fix("tau", 1.0).unwrap_err().to_string(),
        Family::sieve(Law::Gaussian).fix("terms", 2.5).unwrap_err().to_string(),
        "exp-power:0".parse::<Law>().unwrap_err().to_string(),
    ];
    insta::assert_snapshot!(messages.join("\n"));
}

fn extreme() -> impl Strategy<Value = f64> {
    prop_oneof![1 => Just(0.0), 1 => Just(f64::INFINITY), 4 => (-90.0..90.0).prop_map(|x| 10_f64.powf(x)), 6 => 0.1..3.0]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn extreme_input_gives_finite_answers_or_an_error(
        rows in prop::collection::vec((extreme(), extreme(), extreme()), 1..6),
        family in 0..7_usize,
        method in 0..4_usize,
    ) {
        let laws = [Law::Laplace, Law::ExpPower(0.5)].map(Family::sieve);
        let family = gaussian_families().into_iter().chain(laws).nth(family).unwrap();
        let column = |pick: fn(&(f64, f64, f64)) -> f64| rows.iter().map(pick).collect::<Vec<f64>>();
        let model = Denoise::with_errors(column(|row| row.1)).gains(column(|row| row.2));
        match model.prior(family).method(Method::ALL[method]).fit(column(|row| row.0)) {
            Ok(fit) => {
                let (lower, upper) = fit.band(0.95).unwrap();
                let numbers = [fit.mean(), fit.sd(), lower, upper, vec![fit.log_evidence(), fit.radius(0.95, 1.0).unwrap()]];
                prop_assert!(numbers.concat().iter().all(|x| x.is_finite()), "{}: {numbers:?}", fit.prior());
            }
            Err(error) => prop_assert!(error != Error::Interrupted && !error.to_string().contains("NaN")),
        }
    }
}
