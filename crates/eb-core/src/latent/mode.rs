//! The posterior mode of the coefficients at fixed hyper-parameters, by Newton's method.

use std::sync::Arc;

use super::{Cosines, Expansion, Matrix, Observations, Root};
use crate::numeric::simd::{dot, product};

/// The Newton decrement, in nats, below which the mode is found.
const SETTLED: f64 = 1e-3;
const MAX_STEPS: usize = 60;
const MAX_HALVINGS: usize = 40;
/// Fewer cosines are as quick by the plain product.
const LEAST_COSINES: usize = 24;
/// Above this ratio of prior to sampling variance, only the plain product keeps the precision positive definite.
const MOST_SIGNAL: f64 = 1e8;

/// The mode of b = θ/√s, whose prior is standard normal.
pub(super) struct Mode {
    pub standardised: Vec<f64>,
    /// Φθ.
    pub values: Vec<f64>,
    pub log_likelihood: f64,
    /// ΦᵀRᵀRΦ, the information on θ.
    pub gram: Arc<Matrix>,
    /// The Cholesky factor of b's posterior precision.
    pub cholesky: Matrix,
}

pub(super) struct Problem<'a, O> {
    pub observations: &'a O,
    pub basis: &'a Matrix,
    /// √s.
    pub sds: &'a [f64],
    pub cosines: Option<Cosines>,
}

impl<O: Observations> Problem<'_, O> {
    /// Starts from site values, which stay a good guess when the basis or the prior has changed.
    pub fn solve(&self, start: &[f64], gram: Option<Arc<Matrix>>) -> Option<Mode> {
        let expansion = self.observations.expand(start);
        let mut gram = gram.unwrap_or_else(|| self.gram(&expansion));
        let mut cholesky = self.factor(&gram)?;
        let mut pull = expansion.root.weigh(&Matrix::from_column(start.to_vec())).into_values();
        pull.iter_mut().zip(&expansion.score).for_each(|(pull, score)| *pull += score);
        let mut standardised = self.project(&pull);
        cholesky.solve_square(&mut standardised);
        let (mut values, mut log_likelihood) = self.at(&standardised);
        if self.observations.is_quadratic() {
            return Some(Mode { standardised, values, log_likelihood, gram, cholesky });
        }

        let penalised = |b: &[f64], log_likelihood: f64| log_likelihood - 0.5 * dot(b, b);
        let flat = vec![0.0; values.len()];
        let flat_log_likelihood = self.observations.log_likelihood(&flat);
        if log_likelihood.is_nan() || penalised(&standardised, log_likelihood) < flat_log_likelihood {
            // The first step has no line search, and has overshot.
            standardised.fill(0.0);
            (values, log_likelihood) = (flat, flat_log_likelihood);
        }
        for _ in 0..MAX_STEPS {
            let expansion = self.observations.expand(&values);
            gram = self.gram(&expansion);
            cholesky = self.factor(&gram)?;
            let mut step = self.project(&expansion.score);
            step.iter_mut().zip(&standardised).for_each(|(step, b)| *step -= b);
            if cholesky.solve_square(&mut step) < 2.0 * SETTLED {
                break;
            }
            let level = penalised(&standardised, log_likelihood);
            let Some(better) = (0..MAX_HALVINGS).find_map(|halvings| {
                let share = 0.5_f64.powi(halvings as i32);
                let trial: Vec<f64> =
                    standardised.iter().zip(&step).map(|(b, step)| b + share * step).collect();
                let (values, log_likelihood) = self.at(&trial);
                (penalised(&trial, log_likelihood) > level).then_some((trial, values, log_likelihood))
            }) else {
                break;
            };
            (standardised, values, log_likelihood) = better;
        }
        Some(Mode { standardised, values, log_likelihood, gram, cholesky })
    }

    fn gram(&self, expansion: &Expansion<'_>) -> Arc<Matrix> {
        if let (Some(cosines), Root::Diagonal(roots)) = (&self.cosines, &*expansion.root)
            && cosines.columns.len() >= LEAST_COSINES.max(8 * (self.sds.len() - cosines.columns.len()))
            && self.sds[cosines.columns.clone()].iter().fold(0.0_f64, |most, sd| most.max(sd * sd))
                * dot(roots, roots)
                < MOST_SIGNAL
        {
            return Arc::new(cosines.gram(self.basis, &product(roots, roots)));
        }
        Arc::new(expansion.root.apply(self.basis).gram())
    }

    fn factor(&self, gram: &Matrix) -> Option<Matrix> {
        let mut precision = gram.clone();
        for (j, sd) in self.sds.iter().enumerate() {
            let column = &mut precision.column_mut(j)[j..];
            column.iter_mut().zip(&self.sds[j..]).for_each(|(entry, other)| *entry *= sd * other);
            column[0] += 1.0;
        }
        precision.cholesky()
    }

    fn project(&self, at_sites: &[f64]) -> Vec<f64> {
        self.basis.apply_transposed(at_sites).iter().zip(self.sds).map(|(sum, sd)| sum * sd).collect()
    }

    fn at(&self, standardised: &[f64]) -> (Vec<f64>, f64) {
        let coefficients: Vec<f64> = standardised.iter().zip(self.sds).map(|(b, sd)| b * sd).collect();
        let values = self.basis.apply(&coefficients);
        let log_likelihood = self.observations.log_likelihood(&values);
        (values, log_likelihood)
    }
}
