//! The talk's log-linear model, against integrals that share no code with it.

use std::f64::consts::{PI, SQRT_2};

use eb_core::Method;
use eb_core::numeric::log_sum_exp;
use eb_core::prior::{Family, Law};

use super::*;

const NODES: usize = 96;

/// The exact log likelihood of a sample on [0, 1], for the first `terms` coefficients.
struct Exact {
    size: f64,
    sums: Vec<f64>,
    basis: Vec<Vec<f64>>,
}

fn cosines(u: f64, terms: usize) -> Vec<f64> {
    (1..=terms).map(|j| SQRT_2 * (PI * j as f64 * u).cos()).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Exact {
    fn new(x: &[f64], terms: usize) -> Self {
        let sums = (0..terms).map(|j| x.iter().map(|&u| cosines(u, terms)[j]).sum()).collect();
        let basis = (0..NODES).map(|m| cosines((m as f64 + 0.5) / NODES as f64, terms)).collect();
        Self { size: x.len() as f64, sums, basis }
    }

    fn normaliser(&self, theta: &[f64]) -> f64 {
        (self.basis.iter().map(|row| dot(row, theta).exp()).sum::<f64>() / NODES as f64).ln()
    }

    fn log_likelihood(&self, theta: &[f64]) -> f64 {
        dot(&self.sums, theta) - self.size * self.normaliser(theta)
    }

    /// The log evidence and the posterior mean of the density at `u`, by averaging over draws from the prior.
    fn by_prior_draws(&self, u: f64, mut draw: impl FnMut(&mut Stream, usize) -> f64) -> (f64, f64) {
        const DRAWS: usize = 30_000;
        let (mut stream, terms) = (random::stream(1, 1), self.sums.len());
        let one = |_| {
            let theta: Vec<f64> = (1..=terms).map(|j| draw(&mut stream, j)).collect();
            let log = self.log_likelihood(&theta);
            (log, log + dot(&cosines(u, terms), &theta) - self.normaliser(&theta))
        };
        let (logs, tilted): (Vec<f64>, Vec<f64>) = (0..DRAWS).map(one).unzip();
        (log_sum_exp(&logs) - (DRAWS as f64).ln(), (log_sum_exp(&tilted) - log_sum_exp(&logs)).exp())
    }
}

fn skewed(count: usize) -> Vec<f64> {
    sample(count, 1, |stream| random::uniform(stream).min(random::uniform(stream).sqrt()))
}

fn talk(family: Family) -> Density {
    Density::new().min(0.0).max(1.0).prior(family)
}

fn sieve(law: Law, terms: f64) -> Family {
    Family::sieve(law).fix("terms", terms).unwrap()
}

#[test]
fn the_evidence_of_two_terms_matches_quadrature_under_each_law() {
    let (x, nodes) = (skewed(200), linspace(-0.6, 0.6, 121));
    let exact = Exact::new(&x, 2);
    let pairs: Vec<[f64; 2]> = nodes.clone().flat_map(|a| nodes.clone().map(move |b| [a, b])).collect();
    let likelihoods: Vec<f64> = pairs.iter().map(|theta| exact.log_likelihood(theta)).collect();
    for law in [Law::Gaussian, Law::Laplace, Law::ExpPower(0.5), Law::ExpPower(4.0)] {
        let logs: Vec<f64> = pairs
            .iter()
            .zip(&likelihoods)
            .map(|([a, b], log)| log + law.log_density(*a) + law.log_density(*b))
            .collect();
        assert_near(
            talk(sieve(law, 2.0)).fit(&x).unwrap().log_evidence(),
            log_sum_exp(&logs) + 1e-4_f64.ln(),
            0.015,
        );
    }
}

#[test]
fn laplace_evidence_under_the_scale_prior_matches_sampling() {
    let (x, tau) = (skewed(100), 0.4);
    let (evidence, mean) = Exact::new(&x, 24)
        .by_prior_draws(0.3, |stream, j| tau * (j as f64).powf(-1.5) * random::normal(stream));
    let fit = talk(Family::scale().fix("tau", tau).unwrap()).fit(&x).unwrap();
    assert_near(fit.log_evidence(), evidence, 0.1);
    assert_near(pdf(&fit, 0.3), mean, 0.03);
}

#[test]
fn a_posterior_far_from_normal_is_still_integrated() {
    // So few values leave the Laplace law's cusp and tails in the posterior.
    let x = skewed(4);
    let (evidence, _) = Exact::new(&x, 6)
        .by_prior_draws(0.3, |stream, _| exponential(stream).copysign(random::normal(stream)));
    assert_near(talk(sieve(Law::Laplace, 6.0)).fit(&x).unwrap().log_evidence(), evidence, 0.25);
}

#[test]
fn the_chosen_prior_has_the_greatest_evidence() {
    let x = skewed(2000);
    let scales: Vec<f64> = linspace(-3.0, 2.0, 11).map(f64::exp).collect();
    let lengths: Vec<f64> = (1..10).map(f64::from).collect();
    for (family, name, values) in [
        (Family::scale(), "tau", &scales),
        (Family::regularity(), "alpha", &scales[5..].to_vec()),
        (Family::exponential(), "gamma", &scales),
        (Family::sieve(Law::Gaussian), "terms", &lengths),
        (Family::sieve(Law::Laplace), "terms", &lengths),
    ] {
        let chosen = talk(family.clone()).fit(&x).unwrap();
        let given =
            |value: f64| talk(family.clone().fix(name, value).unwrap()).fit(&x).unwrap().log_evidence();
        assert!(values.iter().all(|&value| given(value) < chosen.log_evidence() + 0.1), "{name}");
        assert_near(given(chosen.prior().get(name).unwrap()), chosen.log_evidence(), 0.05);
        let truth = |u: f64| 1.0 + 2.0 * u - 3.0 * u * u;
        assert!(squared_error(&chosen, &grid(0.0, 1.0), truth) < 0.012, "{name}");
        assert_eq!(chosen.profile().unwrap().name, name);
    }
}

#[test]
fn the_hierarchical_sieve_is_the_mixture_of_its_members() {
    let (x, at) = (skewed(150), grid(0.0, 1.0));
    let fits: Vec<DensityFit> =
        (1..=12).map(|n| talk(sieve(Law::Gaussian, f64::from(n))).fit(&x).unwrap()).collect();
    let logs: Vec<f64> =
        fits.iter().zip(1..).map(|(fit, n)| fit.log_evidence() - f64::from(n * (n + 1)).ln()).collect();
    let total = log_sum_exp(&logs);
    let mixed = |u: &f64| fits.iter().zip(&logs).map(|(fit, log)| (log - total).exp() * pdf(fit, *u)).sum();
    let fit = talk(Family::sieve(Law::Gaussian)).method(Method::Hierarchical).fit(&x).unwrap();
    assert_near(fit.log_evidence(), total, 0.01);
    assert!(largest_gap(&fit.pdf(&at).unwrap(), &at.iter().map(mixed).collect::<Vec<f64>>()) < 5e-3);
}

#[test]
fn it_takes_padding_rounding_periods_and_errors() {
    let (model, at) = (Density::new().prior(Family::scale()), grid(-3.0, 3.0));
    let x = sample(5000, 2, two_modes);
    let rounded: Vec<f64> = x.iter().map(|x| (2.0 * x).round() / 2.0).collect();
    let blurred: Vec<f64> =
        x.iter().zip(sample(5000, 3, random::normal)).map(|(x, error)| x + 0.3 * error).collect();
    for (model, x) in [
        (model.clone(), &x),
        (model.clone().method(Method::Hierarchical), &x),
        (model.clone(), &rounded),
        (model.clone().period(8.0), &x),
        (model.error_sd(0.3), &blurred),
    ] {
        let error = squared_error(&model.fit(x).unwrap(), &at, two_modes_pdf);
        assert!(error < 2.5e-3, "{error} for {model:?}");
    }
}
