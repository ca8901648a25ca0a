//! The talk's regression, against a Gaussian process written out in full.

use std::f64::consts::{PI, SQRT_2};

use eb_core::Method;
use eb_core::numeric::{linspace, log_sum_exp};
use eb_models::regression::{Noise, Weighting};
use eb_models::rows::Columns;
use eb_models::{Regression, RegressionFit};
use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use super::*;

fn curve(x: f64) -> f64 {
    0.4 + (5.0 * x).sin() * x
}

fn sample(count: usize, even: bool, sigma: f64, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let mut stream = random::stream(seed, 1);
    let x: Vec<f64> = (1..=count)
        .map(|i| if even { i as f64 / count as f64 } else { random::uniform(&mut stream) })
        .collect();
    let y = observe(&x.iter().map(|&x| curve(x)).collect::<Vec<_>>(), sigma, seed);
    (x, y)
}

/// The cosine basis over the range of `x`, widened by half a spacing.
fn cosines(x: &[f64]) -> impl Fn(usize, f64) -> f64 + use<> {
    let (least, most) =
        (x.iter().copied().fold(f64::MAX, f64::min), x.iter().copied().fold(f64::MIN, f64::max));
    let spacing = (most - least) / (x.len() - 1) as f64;
    move |j, x| {
        if j == 0 {
            1.0
        } else {
            SQRT_2 * (PI * j as f64 * (x - least + 0.5 * spacing) / (most - least + spacing)).cos()
        }
    }
}

/// The log evidence, and the posterior mean and sd at 0.37.
fn process(
    x: &[f64],
    y: &[f64],
    errors: &[f64],
    variances: &[f64],
    basis: impl Fn(usize, f64) -> f64,
) -> [f64; 3] {
    let (n, point) = (x.len(), |i: usize| x.get(i).copied().unwrap_or(0.37));
    let features = Mat::from_fn(n + 1, variances.len(), |i, j| basis(j, point(i)) * variances[j].sqrt());
    let kernel = &features * features.transpose();
    let root = Mat::from_fn(n, n, |i, k| kernel[(i, k)] + f64::from(i == k) * errors[i].powi(2))
        .llt(Side::Lower)
        .unwrap();
    let sides = Mat::from_fn(n, 2, |i, k| if k == 0 { y[i] } else { kernel[(i, n)] });
    let products = sides.transpose() * root.solve(&sides);
    let log_volume: f64 = (0..n).map(|i| root.L()[(i, i)].ln() + 0.5 * normal::LN_2PI).sum();
    [-0.5 * products[(0, 0)] - log_volume, products[(1, 0)], (kernel[(n, n)] - products[(1, 1)]).sqrt()]
}

fn assert_matches(fit: &RegressionFit, [evidence, mean, sd]: [f64; 3], tolerance: f64) {
    let found = fit.curve(&[0.37]).unwrap();
    let gaps = [fit.log_evidence() - evidence, (found.mean[0] - mean) / sd, found.sd[0] / sd - 1.0];
    assert!(
        gaps[0].abs() < tolerance && gaps[1].abs().max(gaps[2].abs()) < 0.01,
        "{}: {gaps:?}",
        fit.prior()
    );
}

#[test]
fn the_fit_is_the_gaussian_process_at_the_joint_maximum() {
    for (even, terms, tolerance) in [(true, 80, 1e-8), (false, 400, 0.05)] {
        let (x, y) = sample(80, even, 0.2, 1);
        for family in gaussian_families() {
            let fit = Regression::new().prior(family).fit(&x, &y).unwrap();
            let prior = Prior::try_from(fit.prior().clone()).unwrap();
            let plain = |prior: &Prior, sigma: f64| {
                process(&x, &y, &[sigma; 80], &prior.variances(terms), cosines(&x))
            };
            assert_matches(&fit, plain(&prior, fit.sigma()), tolerance);
            for factor in [0.8, 1.25] {
                let moved = prior.with_value(0, prior.values()[0] * factor);
                let others = [plain(&prior, factor * fit.sigma())[0], plain(&moved, fit.sigma())[0]];
                assert!(others.iter().all(|&other| other < fit.log_evidence() + tolerance), "{prior}");
            }
        }
    }
}

#[test]
fn errors_and_a_period_give_their_gaussian_process() {
    let (x, y) = sample(60, false, 0.1, 2);
    let errors: Vec<f64> = x.iter().map(|x| 0.3 + x).collect();
    let prior = Prior::exponential(0.9).unwrap();
    let model = Regression::new().prior(prior.clone().into()).weighting(Weighting::StandardErrors);
    let rows = Columns { x: &x, y: Some(&y), weight: Some(&errors) };
    assert_matches(
        &model.fit_rows(&rows).unwrap(),
        process(&x, &y, &errors, &prior.variances(60), cosines(&x)),
        1e-7,
    );

    let fourier = |j: usize, x: f64| {
        let angle = 2.0 * PI * j.div_ceil(2) as f64 * x / 0.9;
        if j == 0 { 1.0 } else { SQRT_2 * if j % 2 == 1 { angle.cos() } else { angle.sin() } }
    };
    let periodic = model.clone().period(0.9).fit_rows(&rows).unwrap();
    assert_matches(&periodic, process(&x, &y, &errors, &prior.variances(60), fourier), 1e-7);

    let understated = model.fit_rows(&Columns { weight: Some(&[0.02; 60]), ..rows }).unwrap();
    assert!((understated.findings().extra_scatter.unwrap() - 0.1).abs() < 0.03);
}

#[test]
fn a_laplace_sieve_matches_quadrature_on_an_uneven_design() {
    let (x, y) = ([0.0, 0.1, 0.15, 0.2, 0.3, 1.0], [0.5, 0.1, 0.9, 0.2, 0.4, -0.3]);
    let fit = Regression::new()
        .prior(Prior::sieve(2, Law::Laplace).unwrap().into())
        .sigma(1.0)
        .fit(&x, &y)
        .unwrap();
    let basis = cosines(&x);
    let cells = linspace(-4.0, 4.0, 401).flat_map(|a| linspace(-4.0, 4.0, 401).map(move |b| (a, b)));
    let mass = |(a, b): (f64, f64)| {
        let likelihood: f64 = x.iter().zip(y).map(|(&x, y)| normal::log_pdf(y - a - b * basis(1, x))).sum();
        likelihood - a.abs() - b.abs() + (0.25 * 0.02 * 0.02_f64).ln()
    };
    let masses: Vec<f64> = cells.clone().map(mass).collect();
    let total = log_sum_exp(&masses);
    let moment = |k| {
        cells
            .clone()
            .zip(&masses)
            .map(|((a, b), mass)| (a + b * basis(1, 0.37)).powi(k) * (mass - total).exp())
            .sum::<f64>()
    };
    assert_matches(&fit, [total, moment(1), (moment(2) - moment(1).powi(2)).sqrt()], 0.01);
}

#[test]
fn every_prior_and_method_recovers_the_curve_on_any_design() {
    let grid: Vec<f64> = linspace(0.02, 0.98, 50).collect();
    let laws = [Law::Laplace, Law::ExpPower(0.5)].map(Family::sieve);
    for family in gaussian_families().into_iter().chain(laws) {
        for (method, even) in Method::ALL.into_iter().flat_map(|method| [(method, true), (method, false)]) {
            if (family.name(), method) == ("matern", Method::Moments) {
                continue;
            }
            let (x, y) = sample(300, even, 0.2, 3);
            let fit = Regression::new().prior(family.clone()).method(method).fit(&x, &y).unwrap();
            let mean = fit.predict(&grid).unwrap();
            let error = (grid.iter().zip(mean).map(|(&x, mean)| (mean - curve(x)).powi(2)).sum::<f64>()
                / 50.0)
                .sqrt();
            assert!(
                error < 0.075 && (fit.sigma() - 0.2).abs() < 0.025,
                "{}, {method}, {even}: {error}",
                fit.prior()
            );
        }
    }
}

#[test]
fn fine_detail_is_found_on_an_uneven_design() {
    let (x, noise) = sample(3000, false, 0.2, 4);
    let y: Vec<f64> =
        x.iter().zip(noise).map(|(&x, noisy)| noisy - curve(x) + (120.0 * PI * x).cos()).collect();
    let fit = Regression::new().prior(Family::sieve(Law::Gaussian)).fit(&x, &y).unwrap();
    assert!(fit.prior().get("terms").unwrap() > 120.0 && (fit.sigma() - 0.2).abs() < 0.01, "{}", fit.prior());
}

#[test]
fn the_band_holds_the_draws_and_grows_outside_the_data() {
    for even in [true, false] {
        let (x, y) = sample(2000, even, 0.3, 5);
        let fit = Regression::new().prior(Family::regularity()).sigma(0.3).fit(&x, &y).unwrap();
        let grid: Vec<f64> = linspace(0.0, 1.0, 400).collect();
        let band = fit.curve(&grid).unwrap().band(0.9).unwrap();
        let holds = |draw: &&Vec<f64>| (0..400).all(|i| (band.lower[i]..=band.upper[i]).contains(&draw[i]));
        let inside = fit.draws(&grid, 1000, 1).unwrap().iter().filter(holds).count();
        assert!((875..960).contains(&inside), "{even}: {inside}");

        let far = fit.curve(&[1.0, 2.0, 5.0]).unwrap();
        assert!(far.sd.is_sorted() && far.sd[1] > 0.5 && (far.mean[2] - far.mean[0]).abs() < 0.05);
    }
}

#[test]
fn degenerate_data_are_reproduced_and_misuse_is_named() {
    for (family, even) in
        gaussian_families().into_iter().flat_map(|family| [(family.clone(), true), (family, false)])
    {
        for (count, level) in [(3, 0.5), (40, 0.5), (40, 0.0)] {
            let fit = Regression::new()
                .prior(family.clone())
                .fit(&sample(count, even, 0.0, 6).0, &vec![level; count]);
            let found = fit.unwrap().curve(&[0.5]).unwrap();
            let gap = (found.mean[0] - level).abs();
            assert!(
                gap <= 1e-6 + 2.0 * found.sd[0] && (count == 3 || found.sd[0] < 0.05),
                "{}, {count}, {even}",
                family.name()
            );
        }
    }
    let (x, y) = sample(50, true, 0.2, 7);
    let talk = Regression::new().prior(Family::regularity());
    let shifted: Vec<f64> = y.iter().map(|y| y + 1e3).collect();
    assert!(
        talk.fit(&x, &shifted).unwrap().warnings().iter().any(|warning| warning.contains("standardise y"))
    );
    let misuses = [
        ("noise", talk.clone().noise(Noise::Robust)),
        ("sigma", talk.sigma(-1.0)),
        ("sigma", Regression::new().sigma(1.0)),
        ("method", Regression::new().method(Method::Risk)),
    ];
    assert!(misuses.iter().all(|(name, model)| model.fit(&x, &y).unwrap_err().to_string().starts_with(name)));
}
