//! The law of a Gaussian quadratic form, by Laplace inversion through the saddle point.
//!
//! With L(s) = log E exp(−sQ), P(Q ≤ x) is (1/2πi) ∫ exp(L(s) + sx) ds/s upward through any c > 0. Taking
//! c at the integrand's saddle and factoring out its value there keeps the relative error near 1e-13,
//! however small the probability is.

use std::f64::consts::{LN_2, PI};

use num_complex::Complex64;

use super::normal::LN_2PI;
use super::simd::product;
use super::{Shares, root_of_increasing, simd};

/// The trapezoid rule's step along the contour; its error is about exp(−2.9/step).
const STEP: f64 = 1.0 / 12.0;
/// The integrand falls doubly exponentially, and is negligible long before this many steps.
const MOST_STEPS: usize = 200;
/// At a saddle this narrow, Laplace's approximation is within 1e-12 of log P, and rounding would swamp more.
const NARROW: f64 = 1e-3;
/// A contour serves every x within this many of its own standard deviations.
const REUSE: f64 = 0.25;

/// Q = constant + Σⱼ (mⱼ + √vⱼ Zⱼ)², where a term may stand for several coordinates.
#[derive(Clone, Debug, Default)]
pub struct QuadraticForm {
    counts: Vec<f64>,
    log_variances: Vec<f64>,
    offsets: Vec<f64>,
    /// The part of Q that is not random.
    pub constant: f64,
}

/// The form under the exponential tilt exp(−cQ).
#[derive(Clone, Copy, Debug)]
pub struct Saddle {
    /// The x for which c is the saddle point.
    pub x: f64,
    /// Laplace's approximation to log P(Q ≤ x).
    pub log_probability: f64,
    /// The saddle's standard deviation, as a share of c.
    width: f64,
    /// L(c) + cx.
    exponent: f64,
}

impl QuadraticForm {
    /// The largest log c. A probability whose saddle lies further out is reported as 0.
    pub const FURTHEST: f64 = 600.0;

    /// Adds `count` coordinates of equal variance, whose squared means sum to `offset`. The count may be a
    /// quadrature weight.
    pub fn push(&mut self, count: f64, log_variance: f64, offset: f64) {
        self.counts.push(count);
        self.log_variances.push(log_variance);
        self.offsets.push(offset);
    }

    /// The mean and variance of Q.
    pub fn moments(&self) -> (f64, f64) {
        let terms = self.counts.iter().zip(&self.log_variances).zip(&self.offsets);
        terms.fold((self.constant, 0.0), |(mean, variance), ((count, log), offset)| {
            let v = log.exp();
            (mean + count * v + offset, variance + 2.0 * v * (count * v + 2.0 * offset))
        })
    }

    /// The tilt by c = exp(`log_c`).
    pub fn saddle(&self, log_c: f64) -> Saddle {
        self.tilt(log_c).0
    }

    /// The saddle, each term's share a = 2cv/(1 + 2cv), and its pull c m² (1 − a)².
    fn tilt(&self, log_c: f64) -> (Saddle, Vec<f64>, Vec<f64>) {
        let Shares { kept, lost, log_total } = Shares::new(&self.log_variances, log_c + LN_2);
        let c = log_c.exp();
        let once = self.damped_offsets(log_c, &log_total);
        let pulls = product(&once, &lost);
        let free = 1.0 + 0.5 * simd::dot(&self.counts, &kept);
        let bend =
            1.0 + 0.5 * simd::dot(&self.counts, &product(&kept, &kept)) + 2.0 * simd::dot(&pulls, &kept);
        let exponent = free - 0.5 * simd::dot(&self.counts, &log_total) - simd::dot(&once, &kept);
        let saddle = Saddle {
            x: self.constant + (free + simd::dot(&once, &lost)) / c,
            log_probability: exponent - 0.5 * (bend.ln() + LN_2PI),
            width: bend.sqrt().recip(),
            exponent,
        };
        (saddle, kept, pulls)
    }

    /// c m²/(1 + 2cv), through logarithms because either factor alone may overflow.
    fn damped_offsets(&self, log_c: f64, log_totals: &[f64]) -> Vec<f64> {
        let mut factors: Vec<f64> = log_totals.iter().map(|log_total| log_c - log_total).collect();
        simd::exp_slice(&mut factors);
        product(&factors, &self.offsets)
    }

    /// For the h that minimises ½ Σ hⱼ²/vⱼ + c ‖h − m‖²: its squared distance from m, and ½ Σ hⱼ²/vⱼ.
    pub fn nearest(&self, log_c: f64) -> (f64, f64) {
        let Shares { kept, lost, log_total } = Shares::new(&self.log_variances, log_c + LN_2);
        let once = self.damped_offsets(log_c, &log_total);
        (simd::dot(&once, &lost) / log_c.exp(), simd::dot(&once, &kept))
    }

    /// The distribution function, whose first search for a saddle starts from log c = `near`.
    pub fn cdf(&self, near: f64) -> Cdf<'_> {
        Cdf { form: self, log_c: near, contour: None }
    }

    fn contour(&self, log_c: f64) -> Contour {
        let (saddle, shares, pulls) = self.tilt(log_c);
        let mut terms = Vec::new();
        let mut parts = [(); 4].map(|()| vec![0.0; shares.len()]);
        let scaled_x = 1.0 + 0.5 * simd::dot(&self.counts, &shares) + pulls.iter().sum::<f64>();
        for k in (0..MOST_STEPS).take_while(|_| saddle.width > NARROW) {
            // On this hyperbola the integrand never exceeds its value at the saddle.
            let u = STEP * k as f64;
            let shift = saddle.width * Complex64::new(0.5 - 0.5 * u.cosh(), u.sinh());
            logs_and_reciprocals(shift, &shares, &mut parts);
            let [modulus, angle, real, imaginary] = &parts;
            let logs = Complex64::new(simd::dot(&self.counts, modulus), simd::dot(&self.counts, angle));
            let pull = Complex64::new(simd::dot(&pulls, real), simd::dot(&pulls, imaginary));
            let direction = Complex64::new(u.cosh(), 0.5 * u.sinh()) * if k == 0 { 0.5 } else { 1.0 };
            let term = (shift * (scaled_x - pull) - 0.5 * logs).exp() / (1.0 + shift) * direction;
            terms.push((shift, term));
            if term.norm_sqr() < 1e-32 {
                break;
            }
        }
        Contour { c: log_c.exp(), saddle, terms }
    }
}

/// The real and imaginary parts of log(1 + za) and of 1/(1 + za), for each share a.
fn logs_and_reciprocals(z: Complex64, shares: &[f64], parts: &mut [Vec<f64>; 4]) {
    let [modulus, angle, real, imaginary] = parts;
    simd::vectorized(
        #[inline(always)]
        || {
            for ((((share, modulus), angle), real), imaginary) in
                shares.iter().zip(modulus).zip(angle).zip(real).zip(imaginary)
            {
                // Far terms have huge counts and tiny shares, so 1 + za must not be rounded first.
                let (a, b) = (z.re * share, z.im * share);
                let excess = a * (2.0 + a) + b * b;
                let inverse = 1.0 / (1.0 + excess);
                (*modulus, *angle) = (0.5 * simd::ln_1p(excess), simd::upper_angle(b, 1.0 + a));
                (*real, *imaginary) = ((1.0 + a) * inverse, -b * inverse);
            }
        },
    );
}

/// The integrand along the contour through one saddle: (s − c)/c and the term there.
#[derive(Debug)]
struct Contour {
    c: f64,
    saddle: Saddle,
    terms: Vec<(Complex64, Complex64)>,
}

impl Contour {
    fn serves(&self, x: f64) -> bool {
        (self.c * (x - self.saddle.x) * self.saddle.width).abs() <= REUSE
    }

    fn log_cdf(&self, x: f64) -> f64 {
        let (moved, width) = (self.c * (x - self.saddle.x), self.saddle.width);
        if self.terms.is_empty() {
            return self.saddle.log_probability + moved - 0.5 * (moved * width).clamp(-REUSE, REUSE).powi(2);
        }
        let sum: f64 = self.terms.iter().map(|(shift, term)| (term * (shift * moved).exp()).re).sum();
        (self.saddle.exponent + moved + (sum * width * STEP / PI).ln()).min(0.0)
    }
}

/// The distribution function of a [`QuadraticForm`]. It keeps its last contour, so that the steps of a
/// root search cost almost nothing.
#[derive(Debug)]
pub struct Cdf<'a> {
    form: &'a QuadraticForm,
    log_c: f64,
    contour: Option<Contour>,
}

impl Cdf<'_> {
    /// log P(Q ≤ x). Near probability 1 the error is absolute, not relative.
    pub fn log(&mut self, x: f64) -> f64 {
        if let Some(contour) = self.contour.as_ref().filter(|contour| contour.serves(x)) {
            return contour.log_cdf(x);
        }
        if x <= self.form.constant {
            return f64::NEG_INFINITY;
        }
        let limits = -QuadraticForm::FURTHEST..=QuadraticForm::FURTHEST;
        let excess = |log_c| (x / self.form.saddle(log_c).x).ln();
        let log_c = root_of_increasing(excess, self.log_c, 0.5, limits, 1e-12);
        if log_c == QuadraticForm::FURTHEST {
            return f64::NEG_INFINITY;
        }
        self.log_c = log_c;
        self.contour.insert(self.form.contour(log_c)).log_cdf(x)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::normal;

    #[test]
    fn one_shifted_square_has_the_normal_law() {
        for (mean, radius) in [(0.0_f64, 1e-3_f64), (0.0, 2.0), (3.0, 0.5), (1.0, 6.0), (25.0, 1.0)] {
            let mut form = QuadraticForm::default();
            form.push(1.0, 0.0, mean * mean);
            let exact = (normal::cdf(radius - mean) - normal::cdf(-radius - mean)).ln();
            let mut cdf = form.cdf(0.0);
            cdf.log(1.02 * radius * radius);
            assert!(
                (cdf.log(radius * radius) - exact).abs() < 1e-11 * exact.abs().max(1.0),
                "{mean} {radius}"
            );
        }
    }

    #[test]
    fn two_exponentials_have_their_closed_form() {
        let mut form = QuadraticForm::default();
        form.push(2.0, 0.0, 0.0);
        form.push(2.0, -LN_2, 0.0);
        for x in [1e-9_f64, 0.3, 4.0, 30.0] {
            let exact = 2.0 * (-(-0.5 * x).exp_m1()).ln();
            assert!((form.cdf(0.0).log(x) - exact).abs() < 1e-11, "{x}");
        }
    }
}
