//! The four ways to choose a prior, against brute force.

use eb_core::Method;
use eb_core::numeric::{linspace, log_sum_exp};
use eb_models::white_noise::Denoise;

use super::*;

fn log_grid(lower: f64, upper: f64, count: usize) -> Vec<f64> {
    linspace(lower.ln(), upper.ln(), count).map(f64::exp).collect()
}

#[test]
fn the_maximum_is_no_lower_than_a_fine_grid() {
    let gapped =
        (1..=300).map(|i| if i <= 2 || (100..200).contains(&i) { f64::from(i).powf(-1.5) } else { 0.0 });
    let faint: Vec<f64> = truth(300, 1.0).iter().map(|theta| 0.02 * theta).collect();
    let cases = [
        (truth(300, 1.0), 0.01),
        (faint, 0.01),
        (vec![0.0; 300], 0.1),
        (gapped.collect(), 2e-4),
        (vec![40.0; 300], 1.0),
    ];
    let grids = [
        (Family::regularity(), log_grid(1e-4, 50.0, 300)),
        (Family::scale(), log_grid(1e-6, 1e6, 300)),
        (Family::exponential(), log_grid(1e-6, 50.0, 300)),
        (Family::sieve(Law::Gaussian), (1..=300).map(f64::from).collect()),
    ];
    for (seed, (truth, sigma)) in (0..).zip(cases) {
        let values = observe(&truth, sigma, seed);
        for (family, grid) in &grids {
            let fit = Denoise::with_sigma(sigma).prior(family.clone()).fit(values.clone()).unwrap();
            let plain = |&value: &f64| plain_evidence(&values, sigma, 0.0, &family.at(&[value]));
            let best = grid.iter().map(plain).fold(f64::MIN, f64::max);
            assert!(
                fit.log_evidence() > best - 1e-6,
                "case {seed}, {}: {} < {best}",
                fit.prior(),
                fit.log_evidence()
            );
        }
        let fit =
            |family| Denoise::with_sigma(sigma).prior(family).fit(values.clone()).unwrap().log_evidence();
        assert!(fit(Family::matern()) > fit(Family::scale()) - 0.05, "case {seed}");
    }
}

#[test]
fn a_maximum_at_the_edge_is_reported() {
    let fit = |family, values: Vec<f64>| Denoise::with_sigma(1.0).prior(family).fit(values).unwrap();
    let edge = |fit: eb_models::white_noise::DenoiseFit| fit.selection().edges.first().map(|edge| edge.tight);
    for family in gaussian_families() {
        assert_eq!(edge(fit(family.clone(), vec![0.1; 50])), Some(true), "{}", family.name());
    }
    assert_eq!(edge(fit(Family::regularity(), vec![9.0; 50])), Some(false));
    assert_eq!(edge(fit(Family::scale(), observe(&[5.0, 3.0, 1.0, 0.0], 1.0, 1))), None);
}

#[test]
fn hierarchical_bayes_matches_brute_force() {
    for (sigma, scale) in [(0.1, 1.0), (1e-3, 1.0), (0.3, 2.5)] {
        let truth: Vec<f64> = truth(200, 0.8).iter().map(|theta| scale * theta).collect();
        let values = observe(&truth, sigma, 4);
        // Midpoints in α itself under the hyper-prior e^(−α), and every N under 1/N(N+1).
        let alphas =
            (0..4000).map(|k| 0.004 * (f64::from(k) + 0.5)).map(|alpha| (alpha, 0.004_f64.ln() - alpha));
        let lengths = (1..=200).map(f64::from).map(|n| (n, -(n * (n + 1.0)).ln()));
        for (family, cells) in [
            (Family::regularity(), alphas.collect::<Vec<_>>()),
            (Family::sieve(Law::Gaussian), lengths.collect()),
        ] {
            let mass = |&(value, log_prior): &(f64, f64)| {
                plain_evidence(&values, sigma, 0.0, &family.at(&[value])) + log_prior
            };
            let masses: Vec<f64> = cells.iter().map(mass).collect();
            let total = log_sum_exp(&masses);
            let fit = Denoise::with_sigma(sigma).prior(family.clone()).method(Method::Hierarchical);
            let fit = fit.fit(values.clone()).unwrap();
            assert!(
                (fit.log_evidence() - total).abs() < 2e-3,
                "{}: {} {total}",
                fit.prior(),
                fit.log_evidence()
            );
            let (mean, sd, (lower, _)) = (fit.mean(), fit.sd(), fit.interval(0.9).unwrap());
            for row in [0, 1, 4, 20] {
                let mut sums = [0.0; 3];
                for (cell, mass) in cells.iter().zip(&masses) {
                    let kept = 1.0 / (1.0 + sigma * sigma / variance(&family.at(&[cell.0]), row));
                    let (m, s, weight) = (kept * values[row], sigma * kept.sqrt(), (mass - total).exp());
                    let below =
                        if s > 0.0 { normal::cdf((lower[row] - m) / s) } else { f64::from(lower[row] > 0.0) };
                    sums =
                        [sums[0] + weight * m, sums[1] + weight * (m * m + s * s), sums[2] + weight * below];
                }
                assert!((mean[row] - sums[0]).abs() < 2e-3 * sigma);
                assert!((sd[row] - (sums[1] - sums[0] * sums[0]).sqrt()).abs() < 2e-3 * sigma);
                assert!(
                    lower[row] == 0.0 || (sums[2] - 0.05).abs() < 1e-3,
                    "{}, row {row}: {}",
                    fit.prior(),
                    sums[2]
                );
            }
        }
    }
}

#[test]
fn hierarchical_bayes_integrates_two_hyper_parameters() {
    let values = observe(&truth(150, 0.5), 0.003, 5);
    let family = Family::scale().estimate("alpha").unwrap();
    let fit = Denoise::with_sigma(0.003)
        .prior(family.clone())
        .method(Method::Hierarchical)
        .fit(values.clone())
        .unwrap();
    let cells = linspace(-2.5, 1.5, 70)
        .flat_map(|log_tau| linspace(0.05, 1.2, 70).map(move |alpha| (log_tau, alpha)));
    let mass = |(log_tau, alpha): (f64, f64)| {
        plain_evidence(&values, 0.003, 0.0, &family.at(&[log_tau.exp(), alpha])) - alpha
    };
    let masses: Vec<f64> = cells.clone().map(mass).collect();
    let total = log_sum_exp(&masses);
    let plain: f64 = cells.zip(&masses).map(|((_, alpha), mass)| alpha * (mass - total).exp()).sum();
    let found: f64 = fit.selection().components.iter().map(|part| part.weight * part.prior.values()[1]).sum();
    assert!((found - plain).abs() < 0.005, "{found} {plain}");
}

#[test]
fn risk_and_moments_solve_their_own_equations() {
    let (sigma, decay) = (1e-4, 0.5);
    let gain = |row: usize| (row as f64 + 1.0).powf(-decay);
    let blurred: Vec<f64> =
        truth(3000, 0.6).iter().enumerate().map(|(row, theta)| theta * gain(row)).collect();
    let values = observe(&blurred, sigma, 6);
    let sum = |alpha: f64, term: &dyn Fn(f64, f64, f64) -> f64| -> f64 {
        let prior = Prior::regularity(alpha).unwrap();
        let kept = |row| 1.0 / (1.0 + (sigma / gain(row)).powi(2) / variance(&prior, row));
        values.iter().enumerate().map(|(row, x)| term(kept(row), (x / sigma).powi(2), gain(row))).sum()
    };
    let alpha = |method| {
        let model = Denoise::with_sigma(sigma).decay(decay).prior(Family::regularity()).method(method);
        model.fit(values.clone()).unwrap().prior().values()[0]
    };
    let risk = |alpha| sum(alpha, &|a, square, gain| ((1.0 - a).powi(2) * square + 2.0 * a) / (gain * gain));
    let (by_risk, by_moments) = (alpha(Method::Risk), alpha(Method::Moments));
    assert!(
        log_grid(0.05, 5.0, 100).into_iter().chain([0.999 * by_risk, 1.001 * by_risk]).all(|other| risk(
            other
        ) >= risk(
            by_risk
        ))
    );
    let moment = |alpha| sum(alpha, &|a, square, _| a * ((1.0 - a) * square - 1.0));
    assert!(moment(by_moments).abs() < 1e-4);
    assert!(log_grid(0.01, 0.999 * by_moments, 40).into_iter().all(|alpha| moment(alpha) < 0.0));
}

#[test]
fn every_method_and_law_beats_the_raw_data() {
    let truth = truth(1000, 1.0);
    let values = observe(&truth, 0.003, 7);
    let loss = |estimate: &[f64]| estimate.iter().zip(&truth).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    let laws = [Law::Laplace, Law::ExpPower(0.5)].map(Family::sieve);
    for family in gaussian_families().into_iter().chain(laws) {
        for method in Method::ALL {
            match Denoise::with_sigma(0.003).prior(family.clone()).method(method).fit(values.clone()) {
                Ok(fit) => assert!(loss(&fit.mean()) < 0.1 * loss(&values), "{method}, {}", fit.prior()),
                Err(error) => assert_eq!((family.name(), method), ("matern", Method::Moments), "{error}"),
            }
        }
    }
}

#[test]
fn the_profile_peaks_at_the_chosen_value() {
    for family in gaussian_families() {
        let fit = Denoise::with_n(1e5)
            .prior(family)
            .fit(observe(&truth(500, 1.0), 1e-2 / 10_f64.sqrt(), 8))
            .unwrap();
        let profile = fit.profile().unwrap();
        let top = profile.log_evidence.iter().copied().fold(f64::MIN, f64::max);
        assert!(
            (top - fit.log_evidence()).abs() < 1e-6 && profile.log_evidence[0] < top - 10.0,
            "{}",
            fit.prior()
        );
    }
}
