//! Elementary functions without branches or tables, so that loops over them vectorise.
//!
//! Call them inside [`vectorized`], which compiles its closure for each instruction set and picks one at
//! run time. They are within a few units in the last place, and give the same digits on every processor.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LOG2_E, PI, SQRT_2};

use pulp::{Arch, Simd, WithSimd};

const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding 1.5 · 2⁵² rounds to an integer and leaves it in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// Runs `work` with the processor's widest vectors. Mark the closure `#[inline(always)]`, and `move` where it
/// can be: a loop that writes while it reads through a captured reference may stay scalar.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

/// Replaces each value by `f` of it. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn apply(values: &mut [f64], f: impl Fn(f64) -> f64) {
    vectorized(
        #[inline(always)]
        move || {
            for value in values {
                *value = f(*value);
            }
        },
    );
}

/// Replaces each value by its exponential.
pub fn exp_slice(values: &mut [f64]) {
    apply(values, exp);
}

/// Replaces each value by its logarithm; see [`ln`].
pub fn ln_slice(values: &mut [f64]) {
    apply(values, ln);
}

/// The polynomial with these coefficients, the constant first.
#[inline(always)]
pub fn polynomial<const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    // The even and the odd powers make two chains, which the processor runs side by side.
    let (square, mut sums, mut k) = (x * x, [0.0_f64; 2], N);
    while k > 1 {
        k -= 1;
        sums[k % 2] = if k + 2 >= N { coefficients[k] } else { sums[k % 2].mul_add(square, coefficients[k]) };
    }
    sums[0].mul_add(x, sums[1]).mul_add(x, coefficients[0])
}

/// 1, 1/3, 1/5, …: the series of atanh(s)/s in s², and of atan(s)/s in −s².
pub(super) const fn odd_reciprocals<const N: usize>() -> [f64; N] {
    let mut series = [0.0; N];
    let mut k = 0;
    while k < N {
        series[k] = 1.0 / (2 * k + 1) as f64;
        k += 1;
    }
    series
}

/// eˣ. It is 0 below −708, and stays at e⁷⁰⁹ above 709.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const TAYLOR: [f64; 13] = {
        let mut series = [1.0; 13];
        let mut k = 1;
        while k < 13 {
            series[k] = series[k - 1] / k as f64;
            k += 1;
        }
        series
    };
    let bounded = x.clamp(-708.0, 709.0);
    let shifted = bounded.mul_add(LOG2_E, ROUNDER);
    let power = shifted - ROUNDER;
    let rest = power.mul_add(-LN_2_LOW, power.mul_add(-LN_2_HIGH, bounded));
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    if x < -708.0 { 0.0 } else { polynomial(rest, &TAYLOR) * scale }
}

/// log x, for finite x above 1e-307. Smaller values, and 0, give about −709.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    let bits = x.to_bits();
    let mantissa = f64::from_bits(bits & FRACTION | 1.0_f64.to_bits());
    let exponent = f64::from_bits(bits >> 52 | ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let (mantissa, exponent) =
        if mantissa > SQRT_2 { (0.5 * mantissa, exponent + 1.0) } else { (mantissa, exponent) };
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let small = (2.0 * s).mul_add(polynomial(s * s, &const { odd_reciprocals::<10>() }), exponent * LN_2_LOW);
    exponent.mul_add(LN_2_HIGH, small)
}

/// log(1 + x) for finite x > −1, accurate for tiny x.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    ln(sum) + (x - (sum - 1.0)) / sum
}

/// The argument, in [0, π], of x + iy with y ≥ 0.
#[inline(always)]
pub fn upper_angle(y: f64, x: f64) -> f64 {
    let steep = y > x.abs();
    let (short, long) = if steep { (x.abs(), y) } else { (y, x.abs()) };
    // Turning by π/4 leaves a tangent of at most √2 − 1.
    let turn = short > (SQRT_2 - 1.0) * long;
    let (above, below, base) =
        if turn { (short - long, short + long, FRAC_PI_4) } else { (short, long, 0.0) };
    let s = above / below;
    let angle = s.mul_add(polynomial(-s * s, &const { odd_reciprocals::<19>() }), base);
    let angle = if steep { FRAC_PI_2 - angle } else { angle };
    if x < 0.0 { PI - angle } else { angle }
}

/// The products aᵢbᵢ.
pub(crate) fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// Σ aᵢ, in an order that vectorises.
pub fn sum(values: &[f64]) -> f64 {
    let (blocks, rest) = values.as_chunks::<8>();
    let lanes = blocks.iter().fold([0.0; 8], |lanes, block| std::array::from_fn(|k| lanes[k] + block[k]));
    lanes.iter().chain(rest).sum()
}

/// The least and the greatest value, passing over NaN, and the sum, which is finite only if every value is.
pub fn range_and_sum(values: &[f64]) -> ([f64; 2], f64) {
    const LANES: usize = 16;
    vectorized(
        #[inline(always)]
        move || {
            let (blocks, rest) = values.as_chunks::<LANES>();
            let (mut least, mut most, mut sums) =
                ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES], [0.0; LANES]);
            for block in blocks {
                for k in 0..LANES {
                    least[k] = if block[k] < least[k] { block[k] } else { least[k] };
                    most[k] = if block[k] > most[k] { block[k] } else { most[k] };
                    sums[k] += block[k];
                }
            }
            let least = least.iter().chain(rest).fold(f64::INFINITY, |a, &b| a.min(b));
            let most = most.iter().chain(rest).fold(f64::NEG_INFINITY, |a, &b| a.max(b));
            ([least, most], sums.iter().chain(rest).sum())
        },
    )
}

/// Σ aᵢbᵢ over the shorter slice. The width of the processor's vectors can change the last digits.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    struct Dot<'a>(&'a [f64], &'a [f64]);

    impl WithSimd for Dot<'_> {
        type Output = f64;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            let ((a, a_rest), (b, b_rest)) = (S::as_simd_f64s(self.0), S::as_simd_f64s(self.1));
            let mut sum = simd.splat_f64s(0.0);
            for (&a, &b) in a.iter().zip(b) {
                sum = simd.mul_add_f64s(a, b, sum);
            }
            simd.reduce_sum_f64s(sum) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
        }
    }
    let length = a.len().min(b.len());
    Arch::new().dispatch(Dot(&a[..length], &b[..length]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn close(a: f64, b: f64) -> bool {
        (a - b).abs() <= 1e-15 * b.abs()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn kernels_match_the_standard_library(x in prop::collection::vec(-700.0..700.0_f64, 1..40)) {
            let mut values = x.clone();
            exp_slice(&mut values);
            prop_assert!(values.iter().zip(&x).all(|(&y, x)| close(y, x.exp())));
            let mut logs = values.clone();
            ln_slice(&mut logs);
            prop_assert!(logs.iter().zip(&values).all(|(&log, y)| close(log, y.ln())));
            prop_assert!(values.iter().all(|&y| close(ln_1p(y), y.ln_1p())));
            prop_assert!(x.windows(2).all(|p| close(upper_angle(p[0].abs(), p[1]), p[0].abs().atan2(p[1]))));
            prop_assert!((dot(&x, &x) / x.iter().map(|x| x * x).sum::<f64>() - 1.0).abs() < 1e-14);
        }
    }

    #[test]
    fn exp_underflows_to_zero() {
        assert_eq!((exp(f64::NEG_INFINITY), exp(-800.0), exp(0.0)), (0.0, 0.0, 1.0));
    }
}
