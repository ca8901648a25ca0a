//! Errors and coverage over repeated samples from known densities.

use std::f64::consts::TAU;

use super::*;

#[test]
fn intervals_and_bands_hold_the_truth() {
    let gumbel = |stream: &mut Stream| -exponential(stream).ln();
    let at = grid(-1.3, 4.0);
    let truth: Vec<f64> = at.iter().map(|x| (-x - (-x).exp()).exp()).collect();
    let (mut points, mut curves, mut width) = (0, 0, 0.0);
    for seed in 0..40 {
        let curve = fit(&sample(1000, seed, gumbel)).curve(&at).unwrap();
        let held = |band: &eb_models::Band| {
            (0..at.len()).filter(|&i| (band.lower[i]..=band.upper[i]).contains(&truth[i])).count()
        };
        let interval = curve.interval(0.95).unwrap();
        points += held(&interval);
        curves += usize::from(held(&curve.band(0.95).unwrap()) == at.len());
        width += (interval.upper[100] - interval.lower[100]) / 40.0;
    }
    assert!(points > 40 * 401 * 93 / 100 && curves >= 37 && width < 0.08, "{points} {curves} {width}");
}

#[test]
fn resolution_keeps_growing_with_the_sample() {
    // Forty ripples of 3%, which only a large sample shows. The counts are those expected.
    let truth = |x: f64| 1.0 + 0.03 * (40.0 * TAU * x).cos();
    let x: Vec<f64> = (0..5000).map(|k| (f64::from(k) + 0.5) / 5000.0).collect();
    let error = |each: f64| {
        let counts: Vec<f64> = x.iter().map(|&x| (each * truth(x)).round()).collect();
        squared_error(&weighted(&Density::new().counts().min(0.0).max(1.0), &x, &counts).unwrap(), &x, truth)
    };
    assert!(error(200.0) < 1e-4 && error(200_000.0) < 1e-6, "{} {}", error(200.0), error(200_000.0));
}

#[test]
fn deconvolution_removes_nineteen_twentieths_of_the_error() {
    let at = grid(-5.0, 5.0);
    let (mut undone, mut ignored) = (0.0, 0.0);
    for seed in 0..5 {
        let x = sample(10_000, seed, |stream| two_modes(stream) + 0.5 * random::normal(stream));
        undone += squared_error(&Density::new().error_sd(0.5).fit(&x).unwrap(), &at, two_modes_pdf);
        ignored += squared_error(&fit(&x), &at, two_modes_pdf);
    }
    assert!(undone < ignored / 20.0, "{undone} against {ignored}");
}

#[test]
fn deconvolution_keeps_a_bound_that_the_values_pass() {
    let x = sample(10_000, 1, |stream| exponential(stream) + 0.3 * random::normal(stream));
    let fit = Density::new().min(0.0).error_sd(0.3).fit(&x).unwrap();
    assert_eq!(cdf(&fit, 0.0), 0.0);
    assert!(squared_error(&fit, &grid(0.0, 6.0), |x| (-x).exp()) < 3e-3);
}

#[test]
fn a_vanishing_error_changes_little() {
    let (x, at) = (sample(1000, 1, two_modes), grid(-3.0, 3.0));
    let blurred = Density::new().error_sd(1e-6).fit(&x).unwrap();
    assert!(largest_gap(&blurred.pdf(&at).unwrap(), &fit(&x).pdf(&at).unwrap()) < 0.005);
    // With an error, each of the two modes has lower prior odds.
    assert_near(blurred.log_evidence(), fit(&x).log_evidence() - 3.5, 0.5);
}

#[test]
fn the_evidence_is_a_little_below_the_true_likelihood() {
    for count in [300, 30_000] {
        let x = sample(count, 1, two_modes);
        let shortfall = x.iter().map(|&x| two_modes_pdf(x).ln()).sum::<f64>() - fit(&x).log_evidence();
        assert!((0.0..4.0 * (count as f64).ln()).contains(&shortfall), "{shortfall}");
    }
}

#[test]
fn heavy_importance_weights_make_no_spikes() {
    let error = |seed: u64| {
        let x = sample(2000, seed, |stream| 0.75 * random::normal(stream));
        let weights: Vec<f64> = x.iter().map(|&x| normal::pdf(x) / normal::pdf(x / 0.75)).collect();
        squared_error(&weighted(&Density::new(), &x, &weights).unwrap(), &grid(-5.0, 5.0), normal::pdf)
    };
    // Taking the weights as equally noisy everywhere gives 0.004.
    let mean = (0..20).map(error).sum::<f64>() / 20.0;
    assert!(mean < 0.0015, "{mean}");
}
