//! Intervals, bands and balls, against the posterior's own draws.

use eb_core::Method;
use eb_models::white_noise::{Denoise, DenoiseFit};

use super::*;

#[test]
fn sets_hold_their_share_of_the_draws() {
    const DRAWS: usize = 3000;
    let values = observe(&truth(160, 0.7), 0.2, 9);
    let models = [
        (Family::regularity(), Method::Mmle),
        (Family::matern(), Method::Hierarchical),
        (Family::sieve(Law::Laplace).fix("terms", 6.0).unwrap().fix("tau", 0.15).unwrap(), Method::Mmle),
        (Family::sieve(Law::Laplace), Method::Hierarchical),
    ];
    for (family, method) in models {
        let fit = Denoise::with_sigma(0.2).prior(family).method(method).fit(values.clone()).unwrap();
        let (draws, mean, radius) = (fit.draws(DRAWS, 1).unwrap(), fit.mean(), fit.radius(0.9, 1.0).unwrap());
        let share = |holds: &dyn Fn(&[f64]) -> bool| {
            draws.iter().filter(|draw| holds(draw)).count() as f64 / DRAWS as f64
        };
        let (interval, band) = (fit.interval(0.9).unwrap(), fit.band(0.9).unwrap());
        let inside =
            |ends: &(Vec<f64>, Vec<f64>), row: usize, x: f64| (ends.0[row]..=ends.1[row]).contains(&x);
        let in_ball = share(&|draw| {
            draw.iter().zip(&mean).map(|(a, b)| (a - b).powi(2)).sum::<f64>() <= radius * radius
        });
        let in_interval = share(&|draw| inside(&interval, 1, draw[1]));
        let in_band = share(&|draw| draw.iter().enumerate().all(|(row, &x)| inside(&band, row, x)));
        let most = if method == Method::Mmle { 0.92 } else { 1.0 };
        assert!(
            (in_ball - 0.9).abs() < 0.02 && (in_interval - 0.9).abs() < 0.02,
            "{}: {in_ball} {in_interval}",
            fit.prior()
        );
        assert!((0.88..most).contains(&in_band), "{}: {in_band}", fit.prior());
        let near_zero = share(&|draw| draw.iter().map(|x| x * x).sum::<f64>() <= 1.0);
        assert!((fit.mass_within(&[0.0; 160], 1.0).unwrap() - near_zero).abs() < 0.03, "{}", fit.prior());
        assert_eq!(fit.radius(0.9, 2.0).unwrap(), 2.0 * radius);
    }
}

#[test]
fn a_sieve_has_a_chi_squared_radius() {
    let family = Family::sieve(Law::Gaussian).fix("terms", 10.0).unwrap();
    let fit = Denoise::with_sigma(1.0).prior(family).fit(truth(30, 1.0)).unwrap();
    assert!((fit.radius(0.95, 1.0).unwrap().powi(2) / (0.5 * 18.307_038_053_275_146) - 1.0).abs() < 1e-8);
}

#[test]
fn threads_change_no_digit() {
    let values = observe(&truth(70_000, 0.5), 1e-3, 10);
    let run = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let fit = Denoise::with_sigma(1e-3).fit(values.clone()).unwrap();
            (fit.log_evidence(), fit.mean(), fit.sd(), fit.draws(3, 1).unwrap())
        })
    };
    assert!(run(1) == run(3));
}

#[test]
fn a_fit_can_be_saved_and_its_prior_passed_back() {
    let values = observe(&truth(500, 1.0), 0.01, 11);
    let fit = Denoise::with_sigma(0.01).fit(values.clone()).unwrap();
    let loaded: DenoiseFit = serde_json::from_str(&serde_json::to_string(&fit).unwrap()).unwrap();
    assert_eq!((loaded.mean(), loaded.profile()), (fit.mean(), fit.profile()));

    let fixed = Family::try_from(fit.prior().describe()).unwrap();
    let again = Denoise::with_sigma(0.01).prior(fixed).fit(values).unwrap();
    assert_eq!((again.mean(), again.log_evidence()), (fit.mean(), fit.log_evidence()));
}

#[test]
fn the_numbers_stay_the_same() {
    let values = observe(&truth(500, 1.0), 0.01, 12);
    let line = |family: Family| {
        let fit = Denoise::with_sigma(0.01).prior(family).fit(values.clone()).unwrap();
        let (mean, radius) = (fit.mean()[9], fit.radius(0.95, 1.0).unwrap());
        let first = fit.prior().values()[0];
        format!(
            "{} {first:.2e}: evidence {:.3}, mean {mean:.3e}, radius {radius:.3e}\n",
            fit.prior().name(),
            fit.log_evidence()
        )
    };
    insta::assert_snapshot!(gaussian_families().into_iter().map(line).collect::<String>());
}
