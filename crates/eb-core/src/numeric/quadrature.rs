//! Gauss–Legendre quadrature.

use std::f64::consts::PI;
use std::sync::LazyLock;

/// A rule that is exact for polynomials of degree below twice its number of points.
#[derive(Clone, Debug)]
pub struct GaussLegendre {
    /// Points in (0, 1), increasing, each with its weight.
    nodes: Vec<(f64, f64)>,
}

impl GaussLegendre {
    /// The rule with `count` points.
    pub fn new(count: usize) -> Self {
        let n = count as f64;
        let legendre = |x: f64| {
            let (value, below) = (1..count).fold((x, 1.0), |(value, below), k| {
                let k = k as f64;
                (((2.0 * k + 1.0) * x * value - k * below) / (k + 1.0), value)
            });
            (value, n * (x * value - below) / (x * x - 1.0))
        };
        let node = |k: usize| {
            let x = (0..6).fold(-(PI * (k as f64 + 0.75) / (n + 0.5)).cos(), |x, _| {
                let (value, slope) = legendre(x);
                x - value / slope
            });
            (0.5 * (1.0 + x), 1.0 / ((1.0 - x * x) * legendre(x).1.powi(2)))
        };
        Self { nodes: (0..count).map(node).collect() }
    }

    /// The 16-point rule, computed once.
    pub fn sixteen() -> &'static Self {
        static RULE: LazyLock<GaussLegendre> = LazyLock::new(|| GaussLegendre::new(16));
        &RULE
    }

    /// The points and weights for the interval from `lower` to `upper`.
    pub fn on(&self, lower: f64, upper: f64) -> impl Iterator<Item = (f64, f64)> + Clone {
        let width = upper - lower;
        self.nodes.iter().map(move |&(point, weight)| (lower + width * point, width * weight))
    }

    /// The integral of `f` from `lower` to `upper`.
    pub fn integrate(&self, lower: f64, upper: f64, mut f: impl FnMut(f64) -> f64) -> f64 {
        self.on(lower, upper).map(|(point, weight)| weight * f(point)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_exact_up_to_its_degree() {
        for count in [1, 2, 5, 16, 64] {
            let degree = 2 * count as i32 - 1;
            let integral = GaussLegendre::new(count).integrate(0.0, 1.0, |x| x.powi(degree));
            assert!((integral * f64::from(degree + 1) - 1.0).abs() < 1e-13, "{count}");
        }
    }
}
