//! The derivative of a posterior curve, by central differences of its mean and its factor.

use eb_core::latent::Matrix;

use super::{Gaussian, Link, Mixture};

pub(crate) const MAX_DERIVATIVE: usize = 3;

/// For each order: the step, in radians of the fastest wave, that balances truncation against rounding; and
/// the offsets and weights of the difference.
const STENCILS: [(f64, &[(f64, f64)]); MAX_DERIVATIVE] = [
    (0.003, &[(-1.0, -0.5), (1.0, 0.5)]),
    (0.03, &[(-1.0, 1.0), (0.0, -2.0), (1.0, 1.0)]),
    (0.1, &[(-2.0, -0.5), (-1.0, 1.0), (1.0, -1.0), (2.0, 0.5)]),
];

/// The derivative, of order 1 to [`MAX_DERIVATIVE`], of `link`'s inverse applied to `curve`.
pub(crate) struct Derivative<'a> {
    pub curve: &'a dyn Mixture,
    pub link: Link,
    pub order: usize,
    /// The highest angular frequency in the curve near a point, per unit of x.
    pub frequency: &'a (dyn Fn(f64) -> f64 + Sync),
}

impl Mixture for Derivative<'_> {
    fn weights(&self) -> Vec<f64> {
        self.curve.weights()
    }

    fn component(&self, k: usize, at: &[f64]) -> Gaussian {
        let ((radians, stencil), order) = (STENCILS[self.order - 1], self.order as i32);
        let frequencies: Vec<f64> = at.iter().map(|&x| (self.frequency)(x)).collect();
        // A power of two is added to x without rounding, however large its offset.
        let step =
            |(x, frequency): (&f64, &f64)| (radians / frequency).max(x.abs() * 1e-15).log2().floor().exp2();
        let steps: Vec<f64> = at.iter().zip(&frequencies).map(step).collect();

        let (mut mean, mut factor, mut extra) = (vec![0.0; at.len()], Matrix::default(), vec![0.0; at.len()]);
        for &(offset, weight) in stencil {
            let shifted: Vec<f64> = at.iter().zip(&steps).map(|(x, step)| x + offset * step).collect();
            let part = self.curve.component(k, &shifted);
            let mut gains = Vec::with_capacity(at.len());
            for i in 0..at.len() {
                let (gain, slope) = (weight / steps[i].powi(order), self.link.slope(part.mean[i]));
                mean[i] += gain * self.link.invert(part.mean[i]);
                // The terms left out are faster than the fastest that was kept.
                extra[i] = part.extra[i] * (slope * frequencies[i].powi(order)).powi(2);
                gains.push(gain * slope);
            }
            let mut sum = part.factor.scale_rows(&gains);
            for j in 0..factor.columns() {
                sum.column_mut(j).iter_mut().zip(factor.column(j)).for_each(|(sum, earlier)| *sum += earlier);
            }
            factor = sum;
        }
        Gaussian { mean, factor, extra }
    }
}
