//! The even design, on which the basis is orthogonal and a DCT gives a sequence in white noise.

use eb_core::diagonal::{Gain, Noise, Sequence};
use eb_core::numeric::simd::dot;
use eb_core::prior::Family;
use eb_core::{Likelihood, Method, Result, Weighted, select};
use rustdct::DctPlanner;

use super::basis::Basis;
use super::posterior::{Part, Spread};
use super::{Choice, Design, Series};
use crate::rows::{Collect, Reduction, Rows, Surveyed};

/// The DCT holds every row, so beyond this many the design is treated as any other.
const MOST_ROWS: u64 = 10_000_000;
/// An x this near its grid point, in spacings, is on it: files round their numbers.
const ON_GRID: f64 = 0.01;
/// The curve keeps terms until the rest of the mean is below this share of the posterior's standard deviation.
const NEGLIGIBLE: f64 = 1e-3;
/// It also keeps all but this share of the variance, so that draws and bands have the right roughness.
const LOOSE_VARIANCE: f64 = 0.01;
/// Each term is a column of a matrix when the curve is evaluated.
const MOST_TERMS: usize = 1 << 14;

pub(super) struct Even {
    basis: Basis,
    /// Ψᵀy/n, which is θ plus noise of variance σ²/n.
    coefficients: Vec<f64>,
}

impl Even {
    /// `None` unless the rows are equally weighted, with one at each point of an even grid.
    pub fn of(rows: &dyn Rows, survey: &Surveyed) -> Result<Option<Self>> {
        let (basis, n) = (Basis::over(survey, None), survey.used as f64);
        // The mean of x rules out most designs without another pass.
        let off_centre =
            (basis.place(survey.x.sum / n) - 0.5).abs() - 1e-12 * survey.x.max.abs() / basis.width;
        if survey.used > MOST_ROWS || survey.weight.width() > 0.0 || n * off_centre > ON_GRID {
            return Ok(None);
        }
        let collected = Collect.run(rows)?;
        let mut values = vec![f64::NAN; collected.x.len()];
        for (&x, y) in collected.x.iter().zip(collected.y) {
            let place = n * basis.place(x);
            match values.get_mut(place as usize) {
                Some(slot) if slot.is_nan() && (place.fract() - 0.5).abs() <= ON_GRID => *slot = y,
                _ => return Ok(None),
            }
        }
        DctPlanner::new().plan_dct2(values.len()).process_dct2(&mut values);
        values.iter_mut().enumerate().for_each(|(j, sum)| *sum *= basis.wave(j).1.re / n);
        Ok(Some(Self { basis, coefficients: values }))
    }

    fn count(&self) -> f64 {
        self.coefficients.len() as f64
    }

    fn sequence(&self, sigma: f64) -> Result<Sequence> {
        Sequence::new(self.coefficients.clone(), Noise::Equal(sigma / self.count().sqrt()), Gain::Decay(0.0))
    }

    /// The noise level that the faster half of the terms shows; never 0, even for exact data.
    fn rough_sigma(&self) -> f64 {
        let faster = &self.coefficients[self.coefficients.len() / 2..];
        let size = dot(&self.coefficients, &self.coefficients).sqrt();
        (dot(faster, faster) * self.count() / faster.len() as f64).sqrt().max(1e-10 * size).max(1e-80)
    }
}

impl Design for Even {
    fn choose(
        &mut self,
        family: &Family,
        method: Method,
        sigma: Option<f64>,
        profiled: bool,
    ) -> Result<Choice> {
        let start = sigma.unwrap_or_else(|| self.rough_sigma());
        let data = self.sequence(start)?;
        let likelihood =
            if sigma.is_some() { data.likelihood() } else { data.likelihood().with_unknown_noise() };
        let mut selection = select(&likelihood, family, method)?;
        let factor = likelihood.evidence(&selection.prior, None).map_or(1.0, |(_, factor)| factor);
        let mut profile = profiled.then(|| selection.profile(&likelihood)).flatten();
        // The coefficients are a rotation of y/√n.
        let jacobian = -0.5 * self.count() * self.count().ln();
        selection.log_evidence += jacobian;
        profile.iter_mut().flat_map(|profile| &mut profile.log_evidence).for_each(|value| *value += jacobian);
        Ok(Choice { selection, sigma: start * factor.sqrt(), profile })
    }

    fn posterior(&self, choice: &Choice) -> Result<(Series, f64)> {
        let (data, mut edf) = (self.sequence(choice.sigma)?, 0.0);
        let part = |Weighted { weight, prior }: &Weighted| {
            let mut mean = data.mean(&[Weighted { weight: 1.0, prior: prior.clone() }]);
            let variances = data.variances(prior);
            let total: f64 = variances.iter().sum();
            edf += weight * total * self.count() / choice.sigma.powi(2);
            let (mut terms, mut lost, mut left_out) = (mean.len(), 0.0, 0.0);
            while terms > 1 {
                let (more_lost, more_left) =
                    (lost + mean[terms - 1].powi(2), left_out + variances[terms - 1]);
                let matters =
                    more_lost > NEGLIGIBLE * NEGLIGIBLE * total || more_left > LOOSE_VARIANCE * total;
                if matters && terms <= MOST_TERMS {
                    break;
                }
                (terms, lost, left_out) = (terms - 1, more_lost, more_left);
            }
            mean.truncate(terms);
            mean.shrink_to_fit();
            let sds = variances[..terms].iter().map(|variance| variance.sqrt()).collect();
            Part { weight: *weight, mean, spread: Spread::Independent(sds), left_out: left_out + lost }
        };
        let parts = choice.selection.components.iter().map(part).collect();
        Ok((Series { basis: self.basis, parts }, edf))
    }

    fn cut_short(&self, choice: &Choice, series: &Series) -> Option<usize> {
        let log_noise = (choice.sigma.powi(2) / self.count()).ln();
        let visible = choice.selection.prior.log_variance(MOST_TERMS as f64 + 1.0) > log_noise - 3.0;
        (visible && series.terms() < self.coefficients.len() && series.terms() == MOST_TERMS)
            .then_some(MOST_TERMS)
    }
}
