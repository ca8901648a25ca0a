//! Benchmarks: one εₙ, and the sets.

use divan::Bencher;
use eb_core::prior::{Family, Law};
use eb_theory::{Constants, Problem, Truth};

const SIZES: [f64; 4] = [1e2, 1e6, 1e12, 1e24];
const FAMILIES: [&str; 6] = ["regularity", "scale", "exponential", "gaussian", "laplace", "exp-power:1.5"];

fn problem() -> Problem {
    Problem::new(Truth::power(1.0).expect("beta is in range"))
}

/// A Gaussian family by its name, or a sieve by its law.
fn family(name: &str) -> Family {
    Family::named(name, None).or_else(|_| name.parse::<Law>().map(Family::sieve)).expect("a known name")
}

#[divan::bench(args = SIZES, max_time = 0.2)]
fn radius_by_n(bencher: Bencher, n: f64) {
    let (problem, prior) = (problem(), Family::regularity().at(&[1.0]));
    bencher.bench_local(|| problem.radius(&prior, n));
}

#[divan::bench(args = FAMILIES, max_time = 0.2)]
fn radius_at_the_best_prior(bencher: Bencher, name: &str) {
    let (problem, family) = (problem(), family(name));
    let best = problem.sets(&family, 1e8, Constants::default()).expect("one free hyper-parameter").best;
    bencher.bench_local(|| problem.radius(&family.at(&[best]), 1e8));
}

#[divan::bench(args = FAMILIES, max_time = 0.3)]
fn sets(bencher: Bencher, name: &str) {
    let (problem, family) = (problem(), family(name));
    bencher.bench_local(|| problem.sets(&family, 1e8, Constants::default()));
}

fn main() {
    divan::main();
}
