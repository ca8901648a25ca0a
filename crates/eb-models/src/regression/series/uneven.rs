//! Any design: a dense likelihood over as many terms as the chosen prior and the residuals call for.

use eb_core::latent::Matrix;
use eb_core::prior::Family;
use eb_core::{Error, Method, Result, Weighted, select};
use rustdct::num_complex::Complex64;

use super::basis::Basis;
use super::dense::{Dense, Solution};
use super::posterior::{Part, Spread};
use super::sums::{CellMoments, Moments, typical_weight};
use super::{Choice, Design, Series};
use crate::regression::{Regression, Weighting};
use crate::rows::{Reduction, Rows, Surveyed};

const FIRST_TERMS: usize = 32;
/// An evaluation at this size takes about 15 ms.
const MOST_TERMS: usize = 1024;
/// The terms double while the last one's signal-to-noise ratio is above the first figure; from the size in
/// the middle on, where doubling is dear, above the last.
const FAINT: (f64, usize, f64) = (0.001, 256, 0.3);
/// A residual's squared z-score that noise does not reach among a thousand terms.
const CLEAR: f64 = 25.0;
/// The prior variance that the curve leaves out is summed over this many times its terms.
const TAIL: usize = 16;

pub(super) struct Uneven {
    pass: Moments,
    sums: CellMoments,
    /// Σ w exp(iπmu), and the same with y.
    waves: [Vec<Complex64>; 2],
    count: f64,
    /// The terms in use.
    terms: usize,
    /// The last term at which the residuals have shown signal.
    visible: usize,
}

impl Uneven {
    pub fn new(settings: &Regression, basis: Basis, rows: &dyn Rows, survey: &Surveyed) -> Result<Self> {
        let count = survey.used as f64;
        let given = settings.family.as_ref().and_then(|family| family.describe().get("terms")).unwrap_or(0.0)
            as usize;
        if given > MOST_TERMS {
            return Err(Error::setting(
                "terms",
                format!("must be at most {MOST_TERMS} unless x is evenly spaced"),
            ));
        }
        let pass = Moments {
            basis,
            terms: (2 * survey.used as usize)
                .max(given)
                .clamp(4 * FIRST_TERMS, MOST_TERMS)
                .next_power_of_two(),
            level: survey.y.sum / count,
            typical: typical_weight(survey),
            errors: settings.weighting == Weighting::StandardErrors,
        };
        let sums = pass.clone().run(rows)?;
        let terms = given.max(FIRST_TERMS).next_power_of_two();
        Ok(Self { pass, waves: sums.waves(), sums, count, terms, visible: 1 })
    }

    /// Σ w ψⱼψₖ.
    fn product(&self, j: usize, k: usize) -> f64 {
        let ((m, c), (lower, d)) = (self.pass.basis.wave(j.max(k)), self.pass.basis.wave(j.min(k)));
        0.5 * (c * d * self.waves[0][m + lower] + c * d.conj() * self.waves[0][m - lower]).re
    }

    /// Σ w y ψⱼ.
    fn projection(&self, j: usize) -> f64 {
        let (m, c) = self.pass.basis.wave(j);
        (c * self.waves[1][m]).re
    }

    fn dense(&self, sigma: Option<f64>) -> Dense {
        Dense {
            gram: Matrix::from_fn(self.terms, self.terms, |j, k| self.product(j, k)),
            projections: (0..self.terms).map(|j| self.projection(j)).collect(),
            squares: self.sums.squares,
            level: self.pass.level,
            count: self.count,
            log_weights: self.sums.log_weights,
            sigma,
            visible: self.visible,
        }
    }

    /// The number of terms up to the last at which the residuals clearly are not noise.
    fn last_missed(&self, solution: &Solution) -> usize {
        let mut theta = solution.mean();
        theta[0] -= self.pass.level;
        let variance = solution.sigma.powi(2).max(solution.residual / self.count);
        let stands_out = |&j: &usize| {
            let explained: f64 = theta.iter().enumerate().map(|(k, theta)| theta * self.product(j, k)).sum();
            (self.projection(j) - explained).powi(2)
                > CLEAR * variance * self.product(j, j).max(1e-6 * self.count)
        };
        // Faster than the rows are many, waves only alias slower ones.
        (0..self.pass.terms.min(self.count as usize)).rev().find(stands_out).map_or(0, |j| j + 1)
    }

    /// The signal-to-noise ratio that the prior gives term number `terms`.
    fn ratio(&self, choice: &Choice, terms: usize) -> f64 {
        let longest = choice
            .selection
            .components
            .iter()
            .map(|part| part.weight * part.prior.log_variance(terms as f64).exp());
        longest.sum::<f64>() * self.product(0, 0) / choice.sigma.powi(2)
    }
}

fn singular() -> Error {
    Error::data("the noise is too small beside this prior for the fit to be computed; use the default prior")
}

impl Design for Uneven {
    fn choose(
        &mut self,
        family: &Family,
        method: Method,
        sigma: Option<f64>,
        profiled: bool,
    ) -> Result<Choice> {
        loop {
            let dense = self.dense(sigma);
            let selection = select(&dense, family, method)?;
            let solution = dense.posterior(&selection.prior).ok_or_else(singular)?;
            let mut choice = Choice { selection, sigma: solution.sigma, profile: None };
            let (before, visible) =
                ((self.terms, self.visible), self.visible.max(self.last_missed(&solution)));
            let wants_more = |terms: usize| {
                terms <= visible
                    || self.ratio(&choice, terms) > if terms < FAINT.1 { FAINT.0 } else { FAINT.2 }
            };
            let mut terms = self.terms;
            while terms < self.pass.terms && wants_more(terms) {
                terms *= 2;
            }
            (self.terms, self.visible) = (terms, visible);
            if before == (terms, visible) {
                choice.profile = profiled.then(|| choice.selection.profile(&dense)).flatten();
                return Ok(choice);
            }
        }
    }

    fn posterior(&self, choice: &Choice) -> Result<(Series, f64)> {
        let (dense, mut edf) = (self.dense(Some(choice.sigma)), 0.0);
        let part = |Weighted { weight, prior }: &Weighted| {
            let solution = dense.posterior(prior).ok_or_else(singular)?;
            let (size, sds) = (solution.shares.len(), &solution.sites.sds);
            edf += weight * solution.edf();
            Ok(Part {
                weight: *weight,
                mean: solution.mean(),
                spread: Spread::Root(Matrix::from_fn(size, size, |j, k| sds[j] * solution.inverse[(k, j)])),
                left_out: prior.variances(TAIL * size)[size..].iter().sum(),
            })
        };
        let parts = choice.selection.components.iter().map(part).collect::<Result<_>>()?;
        Ok((Series { basis: self.pass.basis, parts }, edf))
    }

    fn cut_short(&self, choice: &Choice, _: &Series) -> Option<usize> {
        let is_full = self.terms == MOST_TERMS && self.count > MOST_TERMS as f64;
        (is_full && self.ratio(choice, MOST_TERMS) > FAINT.2).then_some(MOST_TERMS)
    }
}
