//! Roots and minima of a function of one variable, by Brent's methods.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use argmin::core::{CostFunction, Executor, State};
use argmin::solver::brent::{BrentOpt, BrentRoot};

const MOST_STEPS: u64 = 200;
/// Infinite values are cut to this, so that Brent's interpolation stays finite.
const HUGE: f64 = 1e100;

struct Function<F>(RefCell<F>);

impl<F: FnMut(f64) -> f64> CostFunction for Function<F> {
    type Param = f64;
    type Output = f64;

    fn cost(&self, x: &f64) -> Result<f64, argmin::core::Error> {
        Ok((self.0.borrow_mut())(*x).clamp(-HUGE, HUGE))
    }
}

/// A root of `f` between `lower` and `upper`, within `tolerance`; `None` if `f` has one sign at both.
pub fn root(f: impl FnMut(f64) -> f64, lower: f64, upper: f64, tolerance: f64) -> Option<f64> {
    let solver = BrentRoot::new(lower, upper, tolerance);
    let search = Executor::new(Function(RefCell::new(f)), solver);
    search.configure(|state| state.max_iters(MOST_STEPS)).run().ok()?.state.get_param().copied()
}

/// The root of an increasing `f`, bracketed from `start` by steps that double from `step`.
///
/// Where `f` keeps its sign up to one of the `limits`, the answer is that limit.
pub fn root_of_increasing(
    mut f: impl FnMut(f64) -> f64,
    start: f64,
    step: f64,
    limits: RangeInclusive<f64>,
    tolerance: f64,
) -> f64 {
    let within = |x: f64| x.clamp(*limits.start(), *limits.end());
    let mut near = (within(start), f(within(start)));
    let mut step = if near.1 > 0.0 { -step } else { step };
    for _ in 0..MOST_STEPS {
        let x = within(near.0 + step);
        if x == near.0 || near.1 == 0.0 {
            break;
        }
        let far = (x, f(x));
        if (far.1 > 0.0) != (near.1 > 0.0) {
            let known = |x: f64| [near, far].iter().find(|end| end.0 == x).map_or_else(|| f(x), |end| end.1);
            return root(known, near.0, far.0, tolerance).unwrap_or(x);
        }
        (near, step) = (far, 2.0 * step);
    }
    near.0
}

/// A local minimum of `f` between `lower` and `upper`, within `tolerance`: the point and the value.
pub fn minimum(f: impl FnMut(f64) -> f64, lower: f64, upper: f64, tolerance: f64) -> Option<(f64, f64)> {
    let solver = BrentOpt::new(lower, upper).set_tolerance(f64::EPSILON.sqrt(), tolerance / 3.0);
    let search = Executor::new(Function(RefCell::new(f)), solver);
    let state = search.configure(|state| state.max_iters(MOST_STEPS)).run().ok()?.state;
    Some((*state.get_best_param()?, state.get_best_cost()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_roots_limits_and_minima() {
        let cube = |x: f64| if x > 30.0 { f64::INFINITY } else { x * x * x - 1000.0 };
        assert!((root_of_increasing(cube, -60.0, 1.0, -99.0..=99.0, 1e-13) - 10.0).abs() < 1e-12);
        assert_eq!(root_of_increasing(cube, 0.0, 1.0, -5.0..=5.0, 1e-13), 5.0);
        assert_eq!(root(cube, 0.0, 1.0, 1e-9), None);
        let (x, value) = minimum(f64::cos, 2.0, 5.0, 1e-7).unwrap();
        assert!((x - std::f64::consts::PI).abs() < 1e-6 && (value + 1.0).abs() < 1e-12);
    }
}
