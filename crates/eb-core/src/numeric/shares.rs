//! The split of a variance 1 + r into its two parts, which Gaussian formulas are made of.

use super::simd;

/// For a ratio r = eˣ, three functions that stay accurate for any x, infinite or not.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    /// r/(1 + r): the share of an observation that shrinkage keeps.
    pub kept: f64,
    /// 1/(1 + r).
    pub lost: f64,
    /// log(1 + r).
    pub log_total: f64,
}

impl Share {
    #[inline(always)]
    pub fn at(x: f64) -> Self {
        // Flushing to zero early keeps subnormal products, which are slow, out of later sums.
        let small = if x.abs() < 300.0 { simd::exp(-x.abs()) } else { 0.0 };
        // One division serves both 1/(1 + e) and log(1 + e) = 2 atanh(e/(2 + e)).
        let inverse = 1.0 / ((1.0 + small) * (2.0 + small));
        let (large, s) = ((2.0 + small) * inverse, small * (1.0 + small) * inverse);
        let (kept, lost) = if x > 0.0 { (large, small * large) } else { (small * large, large) };
        let series = simd::polynomial(s * s, &const { simd::odd_reciprocals::<16>() });
        Self { kept, lost, log_total: x.max(0.0) + 2.0 * s * series }
    }
}

/// The [`Share`] of each of many ratios.
pub(crate) struct Shares {
    pub kept: Vec<f64>,
    pub lost: Vec<f64>,
    pub log_total: Vec<f64>,
}

impl Shares {
    /// The shares at x = `log_ratios` + `shift`.
    pub fn new(log_ratios: &[f64], shift: f64) -> Self {
        let zeros = || vec![0.0; log_ratios.len()];
        let (mut kept, mut lost, mut log_total) = (zeros(), zeros(), zeros());
        simd::vectorized(
            #[inline(always)]
            || {
                for (((x, kept), lost), log_total) in
                    log_ratios.iter().zip(&mut kept).zip(&mut lost).zip(&mut log_total)
                {
                    Share { kept: *kept, lost: *lost, log_total: *log_total } = Share::at(x + shift);
                }
            },
        );
        Self { kept, lost, log_total }
    }
}
