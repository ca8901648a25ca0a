//! The compressed evidence and its derivatives.

use eb_core::diagonal::{Gain, Noise, Sequence};
use eb_core::prior::{Family, Law, Prior};
use eb_core::{Likelihood, Method, Weighted};

use super::*;

fn priors() -> Vec<Prior> {
    let mut priors = vec![Family::matern().at(&[0.3, 8.0, 900.0]), Prior::scale(300.0, 1.0).unwrap()];
    priors.extend([0.0, 0.4, 6.0].map(|alpha| Prior::regularity(alpha).unwrap()));
    priors.extend([1e-4, 3e-3, 0.5].map(|gamma| Prior::exponential(gamma).unwrap()));
    priors.extend([5, 145, 7001].map(|terms| Prior::sieve(terms, Law::Gaussian).unwrap()));
    priors
}

#[test]
fn compression_changes_neither_the_evidence_nor_the_mean() {
    let sigma = 1e-3;
    for (length, decay) in [(3, 0.0), (137, 0.0), (50_000, 0.0), (5_000, 1.0)] {
        let mut values = observe(&truth(length, 0.3), sigma, 1);
        values.iter_mut().skip(2).step_by(97).for_each(|value| *value = f64::NAN);
        let data = Sequence::new(values.clone(), Noise::Equal(sigma), Gain::Decay(decay)).unwrap();
        for prior in priors() {
            let (fast, _) = data.likelihood().evidence(&prior, None).unwrap();
            let plain = plain_evidence(&values, sigma, decay, &prior);
            assert!((fast - plain).abs() < 1e-5, "{prior}, {length}: {fast} {plain}");

            let mean = |(row, value): (usize, &f64)| {
                let (v, gain) = (variance(&prior, row), (row as f64 + 1.0).powf(-decay));
                if value.is_nan() { 0.0 } else { gain * v * value / (gain * gain * v + sigma * sigma) }
            };
            let plain: Vec<f64> = values.iter().enumerate().map(mean).collect();
            let fast = data.mean(&[Weighted { weight: 1.0, prior: prior.clone() }]);
            assert!(largest_gap(&fast, &plain) < 1e-6 * sigma, "{prior}, {length}");
        }
    }
}

#[test]
fn compression_holds_where_every_row_has_its_own_error() {
    let mut stream = random::stream(16, 0);
    let errors: Vec<f64> = (0..60_000).map(|_| 1e-3 * (0.4 * random::normal(&mut stream)).exp()).collect();
    let gains: Vec<f64> = (0..60_000).map(|row| if row % 50 == 49 { 0.0 } else { 1.0 }).collect();
    let noisy = |(theta, error): (&f64, &f64)| theta + error * random::normal(&mut stream);
    let values: Vec<f64> = truth(60_000, 0.2).iter().zip(&errors).map(noisy).collect();
    let data = Sequence::new(values.clone(), Noise::Each(errors.clone()), Gain::Each(gains.clone())).unwrap();
    let likelihood = data.likelihood();
    for prior in priors() {
        let sd = |row: usize| (gains[row] * variance(&prior, row) + errors[row].powi(2)).sqrt();
        let plain: f64 = (0..60_000).map(|row| normal::log_pdf(values[row] / sd(row)) - sd(row).ln()).sum();
        assert!((likelihood.evidence(&prior, None).unwrap().0 - plain).abs() < 1e-5, "{prior}");
    }
}

#[test]
fn gradients_match_differences() {
    let values = observe(&truth(3000, 0.7), 0.01, 2);
    let errors = (0..3000).map(|row| 0.01 + 0.002 * f64::from(row % 3)).collect();
    let family = Family::matern();
    for noise in [Noise::Equal(0.01), Noise::Each(errors)] {
        let data = Sequence::new(values.clone(), noise, Gain::Decay(0.5)).unwrap();
        for likelihood in [data.likelihood(), data.likelihood().with_unknown_noise()] {
            let prior = family.at(&[0.7, 0.5, 4.0]);
            let (_, mut state) = likelihood.evidence(&prior, None).unwrap();
            let slope = likelihood.slope(&prior, &[0, 1, 2], &mut state).unwrap();
            for (k, hyper) in family.hypers().iter().enumerate() {
                let moved =
                    |by: f64| prior.with_value(k, hyper.value(hyper.coordinate(prior.values()[k]) + by));
                let at = |by: f64| likelihood.evidence(&moved(by), None).unwrap().0;
                assert!(
                    ((at(1e-4) - at(-1e-4)) / 2e-4 / slope.gradient[k] - 1.0).abs() < 1e-5,
                    "{}",
                    hyper.name
                );
            }
        }
    }
}

#[test]
fn one_pass_over_sieves_equals_each_sieve_alone() {
    let data =
        Sequence::new(observe(&truth(400, 0.2), 0.02, 3), Noise::Equal(0.02), Gain::Decay(0.0)).unwrap();
    let likelihood = data.likelihood();
    let sieve = |terms| Prior::sieve(terms, Law::Gaussian).unwrap();
    // exp(−t²) at scale √2 is the standard normal law, by quadrature.
    let twin = Family::sieve(Law::ExpPower(2.0)).fix("tau", 2.0_f64.sqrt()).unwrap().at(&[1.0]);
    for prior in [sieve(1), twin] {
        let evidence = likelihood.by_terms(&prior, Method::Mmle, 400).unwrap();
        let risk = likelihood.by_terms(&prior, Method::Risk, 400).unwrap();
        let risk_alone = |terms| likelihood.risk_score(&sieve(terms)).unwrap();
        for terms in [1, 30, 128] {
            assert!(
                (evidence[terms - 1] - plain_evidence(data.values(), 0.02, 0.0, &sieve(terms))).abs() < 1e-6
            );
            assert!((risk[terms - 1] - risk[0] - risk_alone(terms) + risk_alone(1)).abs() < 1e-5, "{terms}");
        }
    }
}
