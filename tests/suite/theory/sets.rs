//! The sets of hyper-parameters, the rates, the classes and the conditions.

use eb_theory::{Rates, Status};

use super::*;

#[test]
fn the_best_radius_matches_its_reference_and_falls_at_the_sharp_rate() {
    let sieve = Family::sieve(Law::Gaussian);
    // εₙ,₀ at n = 1e4, 1e8 and 1e12, and its minimiser at 1e8, from an independent implementation.
    let rows = [
        (Family::regularity(), 0.5, [0.122_979, 0.012_415_8, 1.245_44e-3], 0.5454),
        (Family::regularity(), 1.0, [0.056_874_6, 2.697_40e-3, 1.255_29e-4], 1.047),
        (Family::regularity(), 2.0, [0.033_745_2, 9.198_26e-4, 2.351_52e-5], 2.056),
        (Family::scale(), 0.5, [0.121_352, 0.012_168_9, 1.216_95e-3], 52.17),
        (Family::scale(), 1.5, [0.044_210_3, 1.540_62e-3, 5.112_96e-5], 0.1794),
        (Family::scale(), 3.0, [0.038_542_7, 1.256_56e-3, 3.990_24e-5], 0.1008),
        (sieve, 1.0, [0.069_246_2, 4.028_46e-3, 2.139_07e-4], 184.0),
        (Family::exponential(), 1.0, [0.057_482_4, 3.223_84e-3, 1.703_92e-4], 0.079_44),
    ];
    for (family, beta, radii, best) in rows {
        let sets = |n| power(beta).sets(&family, n, Constants::default()).unwrap();
        for (n, radius) in [1e4, 1e8, 1e12].into_iter().zip(radii) {
            assert!(relative(sets(n).best_radius, radius) < 1e-5, "{}, {beta}, {n}", family.name());
        }
        assert!(relative(sets(1e8).best, best) < 1e-3, "{}, {beta}: {}", family.name(), sets(1e8).best);
        let rate = Rates::of(&family, beta, Operator::Direct).unwrap().sharp;
        let ratio = |n| sets(n).best_radius / rate.at(n);
        assert!((ratio(1e10) / ratio(1e8)).ln().abs() < 0.005 * 100_f64.ln());
    }
}

#[test]
fn inverse_problems_and_fixed_priors_have_their_rates() {
    let fixed = |alpha| Family::regularity().fix("alpha", alpha).unwrap();
    let families =
        [Family::regularity(), Family::scale(), Family::sieve(Law::Gaussian), fixed(0.5), fixed(3.0)];
    for (family, beta) in families.iter().flat_map(|family| [1.0, 1.5, 2.5].map(|beta| (family, beta))) {
        let problem = power(beta).through(Operator::Decay(1.0)).unwrap();
        let rate = Rates::of(family, beta, Operator::Decay(1.0)).unwrap().radius.unwrap();
        let best = |n| problem.sets(family, n, Constants::default()).map(|sets| sets.best_radius);
        let ratio = |n| best(n).or_else(|_| problem.radius(&family.prior()?, n)).unwrap() / rate.at(n);
        assert!(
            (ratio(1e40) / ratio(1e30)).ln().abs() < 0.002 * 1e10_f64.ln(),
            "{}, {beta}",
            family.describe()
        );
    }
}

#[test]
fn the_sets_agree_with_their_definitions() {
    let gapped: Vec<f64> =
        (1..=200).map(|i| if i <= 2 || i > 100 { f64::from(i).powf(-1.5) } else { 0.0 }).collect();
    let problems = [power(1.0), Problem::new(Truth::zero()), Problem::new(Truth::listed(&gapped).unwrap())];
    let families =
        [Family::regularity(), Family::scale(), Family::exponential(), Family::sieve(Law::Gaussian)];
    for (problem, family) in
        problems.iter().flat_map(|problem| families.iter().map(move |family| (problem, family)))
    {
        let sets = problem.sets(family, 3e7, Constants::default()).unwrap();
        for (value, radius) in problem.radii(family, 3e7, sets.range, 150).unwrap() {
            let considered = sets.considered.iter().any(|&[lower, upper]| (lower..=upper).contains(&value));
            assert_eq!(considered, radius >= sets.floor, "{} = {value}", sets.name);
            assert_eq!(
                sets.contains(value),
                radius <= sets.slack * sets.best_radius,
                "{} = {value}",
                sets.name
            );
            assert!(!considered || radius > sets.best_radius * (1.0 - 1e-9), "{} = {value}", sets.name);
        }
    }
}

#[test]
fn classes_and_polished_tails_have_their_closed_forms() {
    let truth = Truth::power(1.0).unwrap();
    assert_eq!(
        (truth.hyperrectangle(1.0), truth.hyperrectangle(1.1), truth.sobolev(1.0)),
        (1.0, f64::INFINITY, f64::INFINITY)
    );
    assert!(relative(truth.sobolev(0.5), std::f64::consts::PI.powi(2) / 6.0) < 1e-12);
    assert!(relative(truth.polished_tail(2.0, 1).unwrap().constant, 4.0 / 3.0) < 1e-12);

    let listed = Truth::listed(&[1.0, 0.5, 0.0, 0.0, 0.0, 0.0, 0.5]).unwrap();
    assert!(
        relative(listed.hyperrectangle(0.5), 12.25) < 1e-12 && relative(listed.sobolev(1.0), 14.25) < 1e-12
    );
    let tail = |rho| listed.polished_tail(rho, 1).unwrap();
    assert_eq!((tail(2.0).constant, tail(2.0).worst), (f64::INFINITY, Some(3)));
    assert_eq!((tail(3.0).constant, tail(3.0).worst), (2.0, Some(2)));
}

#[test]
fn the_conditions_follow_from_the_sets() {
    for family in [Family::scale(), Family::exponential(), Family::sieve(Law::Gaussian)] {
        let sets = power(1.0).sets(&family, 1e6, Constants::default()).unwrap();
        let conditions = power(1.0).conditions(&family, 1e6, &sets, sets.best).unwrap();
        assert!(
            conditions.iter().flat_map(|condition| &condition.figures).all(|figure| figure.1.is_finite())
        );
        // A bound prints its left side, then its right.
        for condition in conditions.iter().filter(|condition| condition.status == Status::Bound) {
            assert!(condition.figures[0].1 <= condition.figures[1].1 + 1e-9, "{condition:?}");
        }
        if sets.name == "tau" {
            // Along log τ the curve's length is exactly 2 sinh(u) ‖θ‖, which is to be 1/√n.
            let norm = Truth::power(1.0).unwrap().squares_after(0).sqrt() + sets.best_radius;
            assert!(relative(2.0 * conditions[1].figures[0].1.sinh() * norm, 1e-3) < 1e-3);
        }
    }
}

#[test]
fn parameters_out_of_range_are_refused_with_the_range() {
    let prior = Prior::regularity(1.0).unwrap();
    let sets = |family, slack| power(1.0).sets(&family, 100.0, Constants { floor: None, slack }).unwrap_err();
    let errors = [
        Truth::power(0.0).unwrap_err(),
        Truth::power(f64::NAN).unwrap_err(),
        Truth::listed(&[1.0, f64::INFINITY]).unwrap_err(),
        power(1.0).radius(&prior, 0.0).unwrap_err(),
        power(1.0).radius(&Prior::regularity(0.0).unwrap(), 10.0).unwrap_err(),
        power(1.0).small_ball(&prior, -1.0).unwrap_err(),
        power(1.0).with_k(0.0).unwrap_err(),
        power(1.0).through(Operator::Decay(-1.0)).unwrap_err(),
        sets(Family::matern(), None),
        sets(Family::scale(), Some(0.5)),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}
