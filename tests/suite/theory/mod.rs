//! The theory, against reference values, closed forms and Monte Carlo.

mod balls;
mod sets;
mod simulation;

use eb_core::prior::{Family, Law, Prior};
use eb_theory::{Constants, Operator, Problem, Truth};

fn power(beta: f64) -> Problem {
    Problem::new(Truth::power(beta).unwrap())
}

fn relative(found: f64, expected: f64) -> f64 {
    (found / expected - 1.0).abs()
}
