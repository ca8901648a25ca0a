//! Bad input gets an error that names its cause, and odd input gets finite answers.

use eb_core::prior::Family;
use eb_core::{Error, Method};
use proptest::prelude::*;

use super::*;

#[track_caller]
fn assert_refused(result: Result<DensityFit>, words: &str) {
    let message = result.map(drop).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn data_that_cannot_be_fitted_are_refused_with_the_cause() {
    let model = Density::new();
    assert_refused(model.fit(&[]), "no usable rows");
    assert_refused(model.fit(&[2.5]), "at least 3 different values");
    assert_refused(model.fit(&[2.5; 100]), "every value is 2.5");
    assert_refused(model.fit(&[0.0, 1.0].repeat(50)), "the sample has 2");
    assert_refused(model.fit(&[-1e300, 0.0, 1e300]), "rescale");
    assert_refused(model.clone().min(0.0).fit(&[1.0, -0.5, 2.0]), "row 2: the value is -0.5, but --min is 0");
    assert_refused(model.clone().max(1.0).fit(&[1.0, 0.5, 2.0]), "row 3: the value is 2, but --max is 1");
    let x = [1.0, 2.0, 4.0];
    assert_refused(weighted(&model.clone().counts(), &x, &[1.0, -2.0, 1.0]), "row 2: the count is -2");
    assert_refused(weighted(&model.clone().counts(), &x, &[1.0, 2.0, 0.5]), "row 3: the count is 0.5");
    assert_refused(weighted(&model.clone().counts(), &x, &[1.0, 2.0, 1e15]), "above the limit");
    assert_refused(weighted(&model, &x, &[-1.0, 2.0, 1.0]), "row 1: the weight is -1");
    assert_refused(model.error_sd(5.0).fit(&x), "too little for errors");
}

#[test]
fn bad_settings_are_refused_by_name() {
    let (model, x) = (Density::new, sample(50, 1, random::uniform));
    for (wanted, model) in [
        ("min", model().min(f64::NAN)),
        ("max", model().min(1.0).max(1.0)),
        ("max", model().period(1.0).max(1.0)),
        ("period", model().period(0.0)),
        ("error-sd", model().error_sd(-1.0)),
        ("method", model().method(Method::Hierarchical)),
        ("method", model().prior(Family::scale()).method(Method::Risk)),
        ("method", model().prior(Family::scale()).method(Method::Moments)),
        ("terms", model().prior(Family::named("sieve", None).unwrap().fix("terms", 1e4).unwrap())),
    ] {
        assert!(matches!(model.fit(&x), Err(Error::Setting { name, .. }) if name == wanted), "{model:?}");
    }
    assert!(fit(&x).quantile(&[1.5]).is_err() && fit(&x).pdf(&[f64::NAN]).is_err());
}

#[test]
fn tiny_samples_get_wide_bands() {
    for count in [3, 5] {
        let x = sample(count, 2, random::normal);
        let curve = fit(&x).curve(&x).unwrap();
        let band = curve.interval(0.95).unwrap();
        assert!((0..count).all(|i| curve.mean[i] > 0.0 && band.upper[i] > 4.0 * band.lower[i]));
    }
}

/// Runs of values at wildly different places and scales, some tied and some rounded.
fn odd_sample() -> impl Strategy<Value = Vec<f64>> {
    let run =
        (0..7_u32, -12..12, -12..12, 0..4, any::<u64>()).prop_map(|(size, place, scale, kind, seed)| {
            let draws: [fn(&mut Stream) -> f64; 4] = [
                cauchy,
                |stream| exponential(stream).powi(6),
                |stream| (2.0 * random::normal(stream)).round(),
                |_| 0.0,
            ];
            let place = f64::from(place % 3) * 10_f64.powi(place);
            sample(3_usize.pow(size), seed, |stream| {
                place + 10_f64.powi(scale) * draws[kind as usize](stream)
            })
        });
    prop::collection::vec(run, 1..4).prop_map(|runs| runs.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    })]

    #[test]
    fn odd_samples_give_a_distribution_or_too_few_values(x in odd_sample(), setting in 0..6) {
        let least = x.iter().copied().fold(f64::MAX, f64::min);
        let model = match setting {
            0 => Density::new().min(least),
            1 => Density::new().period(7.0),
            _ => Density::new(),
        };
        let fit = match model.fit(&x) {
            Ok(fit) => fit,
            Err(error) => {
                prop_assert!(error.to_string().contains("different values"), "{error}");
                return Ok(());
            }
        };
        fit.check().unwrap();
        let at = [grid(fit.plot_range().0, fit.plot_range().1), x].concat();
        let (curve, below) = (fit.curve(&at).unwrap(), fit.cdf(&at).unwrap());
        let band = curve.band(0.95).unwrap();
        let numbers = [band.upper, below.clone(), fit.histogram().1, fit.sample(20, 1).unwrap(), vec![fit.log_evidence()]];
        prop_assert!(numbers.concat().iter().all(|value| value.is_finite()));
        prop_assert!(band.lower.iter().zip(&curve.mean).all(|(lower, mean)| 0.0 <= *lower && lower <= mean));
        prop_assert!(below[..400].windows(2).all(|pair| pair[1] >= pair[0] - 1e-9));
    }
}
