//! Student's t law. Infinite degrees of freedom give the normal law.

use special::Beta as _;

use super::{normal, root_of_increasing};

/// Above this the incomplete beta function is slow, and Hill's (1970) transform to the normal law is as accurate.
const MANY: f64 = 60.0;
/// Above this the law is normal to rounding.
const ALL_BUT_NORMAL: f64 = 1e15;

/// The fewest degrees of freedom.
const LEAST: f64 = 0.01;

/// P(T ≤ t); NaN for fewer than 0.01 degrees of freedom.
pub fn cdf(t: f64, freedom: f64) -> f64 {
    // The incomplete beta function would never return.
    if t.is_nan() || !(LEAST..).contains(&freedom) {
        return f64::NAN;
    }
    if freedom > MANY && t * t < freedom {
        let freedom = freedom.min(ALL_BUT_NORMAL);
        let (y, b) = ((freedom - 0.5) * (t * t / freedom).ln_1p(), 48.0 * (freedom - 0.5).powi(2));
        let correction = (((-0.4 * y - 3.3) * y - 24.0) * y - 85.5) / (0.8 * y * y + 100.0 + b) + y + 3.0;
        return normal::cdf(((1.0 + correction / b) * y.sqrt()).copysign(t));
    }
    let half = 0.5 * freedom;
    let tail = 0.5 * (freedom / (freedom + t * t)).inc_beta(half, 0.5, half.ln_beta(0.5));
    if t > 0.0 { 1.0 - tail } else { tail }
}

/// The t with P(T ≤ t) = p.
pub fn quantile(p: f64, freedom: f64) -> f64 {
    let z = normal::quantile(p);
    if !z.is_finite() {
        return z;
    }
    let expansion = z * (1.0 + (z * z + 1.0) / (4.0 * freedom));
    if freedom > ALL_BUT_NORMAL.sqrt() {
        return expansion;
    }
    // On the scale of asinh t, heavy tails are a few steps away.
    let lower_tail = p.min(1.0 - p);
    let excess = |u: f64| cdf(u.sinh(), freedom) - lower_tail;
    let found = root_of_increasing(excess, -expansion.abs().asinh(), 0.05, -700.0..=0.0, 1e-13);
    found.sinh().copysign(z)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_closed_forms_and_joins_the_normal_law() {
        assert!((quantile(0.975, 1.0) - (0.475 * std::f64::consts::PI).tan()).abs() < 1e-9);
        assert!((cdf(-1.5, 2.0) - (0.5 - 0.75 / 4.25_f64.sqrt())).abs() < 1e-13);
        assert!((quantile(1e-4, MANY) - quantile(1e-4, MANY + 1e-9)).abs() < 1e-8);
        assert!(cdf(f64::NAN, 3.0).is_nan() && cdf(1.0, 5e-324).is_nan());
        assert_eq!(quantile(0.9, f64::INFINITY), normal::quantile(0.9));
    }
}
