//! The standard normal law, accurate to about 1e-14 (relative) far into both tails.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI};

use special::Error as _;

use super::simd;

/// log 2π.
pub const LN_2PI: f64 = 1.837_877_066_409_345_6;

/// The density φ(z).
pub fn pdf(z: f64) -> f64 {
    log_pdf(z).exp()
}

/// log φ(z).
pub fn log_pdf(z: f64) -> f64 {
    -0.5 * (z * z + LN_2PI)
}

/// The distribution function Φ(z).
pub fn cdf(z: f64) -> f64 {
    0.5 * (-z * FRAC_1_SQRT_2).compl_error()
}

/// Φ(z) to 1e-11 of the nearer tail, and φ(z), in a form that vectorises.
#[inline(always)]
pub fn quick_cdf_and_pdf(z: f64) -> (f64, f64) {
    // Φ(−|z|) exp(z²/2)/t for t = 4/(4 + |z|), interpolated at Chebyshev's points, by power of 2t − 1.
    const TAIL: [f64; 16] = [
        0.18882128260338396,
        0.15197416049224857,
        0.0967843502567016,
        0.04663046458348969,
        0.01509914220329428,
        0.0018850452616581137,
        -0.0008699105364819437,
        -0.0004076885802910546,
        3.328402285074361e-05,
        5.77095095302127e-05,
        -3.5575672718834994e-07,
        -8.64482714746373e-06,
        1.2269524063412973e-08,
        1.3039289115113206e-06,
        -2.0012748791486956e-08,
        -1.3541921362048015e-07,
    ];
    let size = z.abs().clamp(0.0, 30.0);
    let (t, bell) = (4.0 / (4.0 + size), simd::exp(-0.5 * size * size));
    let tail = bell * t * simd::polynomial(2.0 * t - 1.0, &TAIL);
    (if z < 0.0 { tail } else { 1.0 - tail }, bell * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2))
}

/// log Φ(z), which does not underflow.
pub fn log_cdf(z: f64) -> f64 {
    if z > 0.0 { (-cdf(-z)).ln_1p() } else { (0.5 * erfcx(-z * FRAC_1_SQRT_2)).ln() - 0.5 * z * z }
}

/// The scaled complementary error function exp(x²) erfc(x).
pub fn erfcx(x: f64) -> f64 {
    // From here on, twelve terms of the asymptotic series are exact to rounding.
    const ASYMPTOTIC: f64 = 10.0;
    if x < ASYMPTOTIC {
        return (x * x).exp() * x.compl_error();
    }
    let ratio = 0.5 / (x * x);
    (1..=12).rev().fold(1.0, |rest, k| 1.0 - f64::from(2 * k - 1) * ratio * rest) / (x * PI.sqrt())
}

/// The z with Φ(z) = p; ±∞ at 0 and 1.
pub fn quantile(p: f64) -> f64 {
    if p > 0.5 {
        return -quantile(1.0 - p);
    }
    if p <= 0.0 {
        return f64::NEG_INFINITY;
    }
    // Abramowitz and Stegun 26.2.22 is within 3e-3, and each of Halley's steps cubes the error.
    let log_p = p.ln();
    let t = (-2.0 * log_p).sqrt();
    let start = (2.30753 + 0.27061 * t) / (1.0 + t * (0.99229 + 0.04481 * t)) - t;
    (0..2).fold(start, |z, _| {
        let log_mass = log_cdf(z);
        let hazard = (log_pdf(z) - log_mass).exp();
        let newton = (log_mass - log_p) / hazard;
        z - newton / (1.0 + 0.5 * newton * (z + hazard))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_tabulated_values() {
        assert!((quantile(0.975) - 1.959_963_984_540_054).abs() < 1e-14);
        assert!((log_cdf(-40.0) / -804.608_442_013_753_8 - 1.0).abs() < 1e-14);
        assert!((erfcx(10.0) / 0.056_140_992_743_822_59 - 1.0).abs() < 1e-14);
    }

    #[test]
    fn the_quick_form_matches_the_exact_one() {
        for z in crate::numeric::linspace(-29.0, 9.0, 500) {
            let (quick, density) = quick_cdf_and_pdf(z);
            assert!((quick / cdf(z) - 1.0).abs() < 1e-11 && (density / pdf(z) - 1.0).abs() < 1e-12, "{z}");
        }
    }

    #[test]
    fn the_quantile_inverts_the_cdf() {
        for p in [1e-300, 1e-40, 1e-5, 0.1, 0.4999, 0.5, 0.8] {
            assert!((cdf(quantile(p)) / p - 1.0).abs() < 1e-12, "{p}");
        }
    }
}
