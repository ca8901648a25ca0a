//! The function c₀ + Σ cₖ √2 cos πkt of a list of coefficients.

use std::f64::consts::{PI, SQRT_2};
use std::sync::Arc;

use rustdct::{DctPlanner, TransformType2And3};

/// The basis function number `k` at `t`.
pub(super) fn basis(k: usize, t: f64) -> f64 {
    if k == 0 { 1.0 } else { SQRT_2 * (PI * k as f64 * t).cos() }
}

pub(super) fn value_at(coefficients: &[f64], t: f64) -> f64 {
    coefficients.iter().enumerate().map(|(k, coefficient)| coefficient * basis(k, t)).sum()
}

/// The midpoints of equal cells of [0, 1].
pub(super) struct Midpoints(Arc<dyn TransformType2And3<f64>>);

impl Midpoints {
    pub fn new(count: usize) -> Self {
        Self(DctPlanner::new().plan_dct3(count))
    }

    pub fn points(&self) -> impl Iterator<Item = f64> + use<> {
        let count = self.0.len();
        (0..count).map(move |cell| (cell as f64 + 0.5) / count as f64)
    }

    /// The function at each midpoint.
    pub fn values(&self, coefficients: &[f64]) -> Vec<f64> {
        // On n midpoints, wave 2qn ± r is (−1)^q times wave r, and wave n vanishes.
        let count = self.0.len();
        let mut values = vec![0.0; count + 1];
        for (k, coefficient) in coefficients.iter().enumerate() {
            let turns = (k + count) / (2 * count);
            let sign = if turns.is_multiple_of(2) { 1.0 } else { -1.0 };
            values[k.abs_diff(2 * turns * count)] += sign * coefficient * if k == 0 { 1.0 } else { SQRT_2 };
        }
        values.pop();
        values[0] *= 2.0;
        self.0.process_dct3(&mut values);
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waves_faster_than_the_grid_fold_onto_it() {
        let (grid, coefficients) =
            (Midpoints::new(5), (1..30).map(|k| f64::from(k).sin()).collect::<Vec<_>>());
        let mut pairs = grid.points().zip(grid.values(&coefficients));
        assert!(pairs.all(|(t, value)| (value - value_at(&coefficients, t)).abs() < 1e-12));
    }
}
