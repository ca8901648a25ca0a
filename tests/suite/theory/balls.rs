//! Small-ball probabilities, radii and the concentration function.

use std::collections::HashMap;

use eb_core::numeric::random;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::*;

#[test]
fn reference_values_are_reproduced() {
    let cases: Vec<&str> =
        include_str!("reference.txt").lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(cases.len(), 65);
    for case in cases {
        let fields: HashMap<&str, &str> = case.split(' ').filter_map(|field| field.split_once('=')).collect();
        let number = |name: &str| fields.get(name).map(|text| text.parse::<f64>().unwrap());
        let family = Family::named(fields["prior"], fields.get("g").map(|law| law.parse().unwrap())).unwrap();
        let given =
            ["alpha", "tau", "gamma", "terms"].into_iter().filter_map(|name| Some((name, number(name)?)));
        let prior =
            given.fold(family, |family, (name, value)| family.fix(name, value).unwrap()).prior().unwrap();
        let problem = number("beta")
            .map_or(Problem::new(Truth::zero()), power)
            .with_k(number("k").unwrap_or(1.0))
            .unwrap();
        let error = match number("radius") {
            Some(radius) => relative(problem.small_ball(&prior, radius).unwrap(), number("log_p").unwrap()),
            None => relative(problem.radius(&prior, number("n").unwrap()).unwrap(), number("eps").unwrap()),
        };
        assert!(error < 1e-9, "{case}: {error:e}");
    }
}

#[test]
fn matern_and_inverse_problems_match_monte_carlo() {
    const DRAWS: u64 = 40_000;
    let truth = [0.5, -0.3, 0.0, 0.2, 0.05];
    let cases = [
        (Family::matern().at(&[0.3, 2.0, 3.0]), Operator::Direct, 0.6),
        (Prior::regularity(0.5).unwrap(), Operator::Decay(1.5), 0.4),
        (Prior::sieve(3, Law::Laplace).unwrap(), Operator::Decay(1.0), 0.8),
        (Prior::sieve(500, Law::Laplace).unwrap(), Operator::Damping(0.3), 1.0),
        (Prior::sieve(500, Law::Gaussian).unwrap(), Operator::Damping(0.3), 0.8),
    ];
    for (prior, operator, radius) in cases {
        let (sds, gains): (Vec<f64>, Vec<f64>) = (1..=50)
            .map(f64::from)
            .map(|i| ((0.5 * prior.log_variance(i)).exp(), operator.log_gain(i).exp()))
            .unzip();
        let mut stream = random::stream(1, 0);
        let mut square = |k: usize| {
            let laplace =
                |stream: &mut random::Stream| stream.sample::<f64, _>(rand_distr::Exp1) / 2.0_f64.sqrt();
            let unit = if prior.is_gaussian() {
                random::normal(&mut stream)
            } else {
                laplace(&mut stream) - laplace(&mut stream)
            };
            (gains[k] * (sds[k] * unit - truth.get(k).unwrap_or(&0.0))).powi(2)
        };
        let hits = (0..DRAWS).filter(|_| (0..50).map(&mut square).sum::<f64>() <= radius * radius).count();
        let problem = Problem::new(Truth::listed(&truth).unwrap()).through(operator).unwrap();
        let exact = problem.small_ball(&prior, radius).unwrap().exp();
        let error = (exact * (1.0 - exact) / DRAWS as f64).sqrt();
        assert!(
            exact > 0.02 && (hits as f64 / DRAWS as f64 - exact).abs() < 4.0 * error,
            "{prior}: {exact} {hits}"
        );
    }
}

#[test]
fn different_routes_to_one_prior_agree() {
    // A decay of p adds p to both smoothnesses.
    let blurred = power(0.5).through(Operator::Decay(1.0)).unwrap();
    let radius = |problem: &Problem, prior: Prior| problem.radius(&prior, 1e7).unwrap();
    let regular = |alpha| Prior::regularity(alpha).unwrap();
    assert!(relative(radius(&blurred, regular(0.7)), radius(&power(1.5), regular(1.7))) < 1e-11);
    // Matérn with no knee is Π_τ.
    let scaled = radius(&power(1.0), Prior::scale(2.0, 0.8).unwrap());
    assert!(relative(radius(&power(1.0), Family::matern().at(&[2.0, 0.8, 1e-7])), scaled) < 1e-11);
    // A long list of a smooth truth's values is that truth.
    let listed = Truth::listed(&(1..=3000).map(|i| f64::from(i).powf(-3.5)).collect::<Vec<_>>()).unwrap();
    assert!(relative(radius(&Problem::new(listed), regular(1.0)), radius(&power(3.0), regular(1.0))) < 1e-11);
    // exp(−t²) at scale √2 is the standard normal law, by the route for other laws.
    let twin = Family::sieve(Law::ExpPower(2.0)).fix("tau", 2.0_f64.sqrt()).unwrap();
    for terms in [1, 2, 3, 7, 30, 300, 100_000] {
        for (problem, n) in [(&blurred, 1e7), (&power(1.0), 10.0), (&power(1.0), 1e9)] {
            let gaussian = problem.radius(&Prior::sieve(terms, Law::Gaussian).unwrap(), n).unwrap();
            let other = problem.radius(&twin.at(&[terms as f64]), n).unwrap();
            assert!(relative(other, gaussian) < 1e-8, "{terms} terms, n = {n}: {other} {gaussian}");
        }
    }
}

#[test]
fn the_concentration_function_brackets_the_exponent() {
    let priors = [
        Prior::regularity(2.0),
        Prior::scale(5.0, 0.5),
        Prior::exponential(0.2),
        Prior::sieve(400, Law::Gaussian),
    ];
    for prior in priors.map(Result::unwrap) {
        for radius in [0.01, 0.3] {
            let at = |radius| power(1.0).concentration(&prior, radius).unwrap().total();
            let exact = -power(1.0).small_ball(&prior, radius).unwrap();
            assert!(at(radius) < exact && exact < at(0.5 * radius), "{prior}, {radius}");
        }
    }
    // With unit variances the nearest h shrinks θ₀ by the radius.
    let problem = Problem::new(Truth::listed(&[3.0, 4.0]).unwrap());
    let rkhs = |radius| problem.concentration(&Prior::sieve(2, Law::Gaussian).unwrap(), radius).unwrap().rkhs;
    assert!(relative(rkhs(1.0), 8.0) < 1e-8 && rkhs(6.0) < 1e-100);
}

#[test]
fn a_sieve_cannot_reach_a_ball_below_its_floor() {
    for law in [Law::Gaussian, Law::Laplace] {
        assert_eq!(power(1.0).small_ball(&Prior::sieve(2, law).unwrap(), 0.2).unwrap(), f64::NEG_INFINITY);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_radius_solves_its_equation(
        family in 0..6_usize,
        operator in 0..4_usize,
        (first, second, third) in (0.0..1.0, 0.0..1.0, 0.0..1.0),
        log_beta in -4.0..3.0_f64,
        digits in 0.0..30.0,
    ) {
        let between = |share: f64, lower: f64, upper: f64| lower * (upper / lower).powf(share);
        let terms = between(first, 1.0, 1e9).round() as usize;
        let prior = match family {
            0 => Prior::regularity(between(first, 1e-3, 100.0)),
            1 => Prior::scale(between(first, 1e-12, 1e12), between(second, 0.01, 10.0)),
            2 => Prior::exponential(between(first, 1e-12, 100.0)),
            3 => Ok(Family::matern().at(&[between(first, 1e-3, 1e3), between(second, 0.01, 30.0), between(third, 0.1, 1e5)])),
            4 => Prior::sieve(terms, Law::Gaussian),
            _ => Prior::sieve(terms, Law::ExpPower(between(second, 0.25, 16.0))),
        }.unwrap();
        let operator = [Operator::Direct, Operator::Direct, Operator::Decay(0.3 + third), Operator::Damping(0.05 + third)][operator];
        let (problem, n) = (power(log_beta.exp()).through(operator).unwrap(), 10_f64.powf(digits));
        let radius = problem.radius(&prior, n).unwrap();
        let excess = |radius: f64| problem.small_ball(&prior, radius).unwrap() + n * radius * radius;
        prop_assert!(excess(radius * (1.0 - 1e-6)) < 0.0 && excess(radius * (1.0 + 1e-6)) > 0.0, "{prior}, {operator:?}, n = {n:e}: {radius}");
    }
}
