//! The posterior of a denoised sequence. Everything but the choice of prior is computed on demand.

use eb_core::diagonal::{Marginal, Sequence};
use eb_core::numeric::{normal, random};
use eb_core::prior::Prior;
use eb_core::{Error, Profile, Result, Selection, Weighted};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::ball;
use crate::curve::check_level;

/// Draws hold at most this many numbers in all, which is 2 GB.
const MOST_DRAWN: usize = 250_000_000;

/// A fitted sequence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DenoiseFit {
    data: Sequence,
    selection: Selection,
}

impl DenoiseFit {
    pub(super) fn new(data: Sequence, selection: Selection) -> Self {
        Self { data, selection }
    }

    /// The data, with their standard errors and gains.
    pub fn data(&self) -> &Sequence {
        &self.data
    }

    /// The number of coordinates that were observed.
    pub fn used(&self) -> usize {
        self.length() - self.dropped()
    }

    /// The number of coordinates with a missing or infinite value, standard error or gain.
    pub fn dropped(&self) -> usize {
        self.data.missing()
    }

    /// The chosen prior.
    pub fn prior(&self) -> &Prior {
        &self.selection.prior
    }

    /// The log density of the observations under that prior.
    pub fn log_evidence(&self) -> f64 {
        self.selection.log_evidence
    }

    /// How the prior was chosen, and the mixture if the method is hierarchical.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// What a user should know about the fit.
    pub fn warnings(&self) -> Vec<String> {
        self.selection.edges.iter().map(ToString::to_string).collect()
    }

    /// Refuses a fit whose parts do not agree, as after loading a damaged one.
    pub fn check(&self) -> Result<()> {
        let total: f64 = self.mixture().iter().map(|part| part.weight).sum();
        let is_mixture = (total - 1.0).abs() < 1e-6 && self.mixture().iter().all(|part| part.weight > 0.0);
        if !is_mixture || self.selection.family.hypers().len() != self.prior().values().len() {
            return Err(Error::data("the parts of the fit do not agree"));
        }
        self.data.check()
    }

    /// The evidence along the first hyper-parameter that was estimated.
    pub fn profile(&self) -> Option<Profile> {
        self.selection.profile(&self.data.likelihood())
    }

    /// The posterior mean of each coordinate.
    pub fn mean(&self) -> Vec<f64> {
        self.data.mean(self.mixture())
    }

    /// The posterior standard deviation of each coordinate.
    pub fn sd(&self) -> Vec<f64> {
        let variances = match self.mixture() {
            [only] => self.data.variances(&only.prior),
            _ => {
                let (mean, mut total) = (self.mean(), vec![0.0; self.length()]);
                for part in self.mixture() {
                    let (means, variances) = self.moments_under(&part.prior);
                    for (row, total) in total.iter_mut().enumerate() {
                        *total += part.weight * (variances[row] + (means[row] - mean[row]).powi(2));
                    }
                }
                total
            }
        };
        variances.into_iter().map(f64::sqrt).collect()
    }

    /// The lower and upper ends of each coordinate's equal-tailed credible interval.
    pub fn interval(&self, level: f64) -> Result<(Vec<f64>, Vec<f64>)> {
        check_level(level)?;
        Ok(self.between_tails(0.5 * (1.0 - level)))
    }

    /// A band that holds all the coordinates at once, with posterior probability `level` (at least that,
    /// under a mixture).
    pub fn band(&self, level: f64) -> Result<(Vec<f64>, Vec<f64>)> {
        check_level(level)?;
        let uncertain = self.sd().iter().filter(|&&sd| sd > 0.0).count().max(1) as f64;
        let independent = self.mixture().len() == 1;
        let outside =
            if independent { -(level.ln() / uncertain).exp_m1() } else { (1.0 - level) / uncertain };
        Ok(self.between_tails(0.5 * outside))
    }

    /// The radius of the ℓ₂ ball about the mean that has posterior probability `level`, times `blow_up`.
    ///
    /// A blow-up of 1 is the credible ball itself; about 1.5 makes it a confidence set for truths with a
    /// polished tail.
    pub fn radius(&self, level: f64, blow_up: f64) -> Result<f64> {
        if !(1.0..=1e6).contains(&blow_up) {
            return Err(Error::setting("blow-up", format!("must be from 1 to 1e6, not {blow_up:?}")));
        }
        check_level(level)?;
        Ok(blow_up * ball::radius(self, level))
    }

    /// The posterior probability that κθ is within `radius` of κ · `centre` in ℓ₂.
    pub fn mass_within(&self, centre: &[f64], radius: f64) -> Result<f64> {
        if centre.len() != self.length() || centre.iter().any(|x| !x.is_finite()) {
            return Err(Error::setting("centre", format!("must be {} finite numbers", self.length())));
        }
        if !(0.0..=1e100).contains(&radius) {
            return Err(Error::setting("radius", format!("must be from 0 to 1e100, not {radius:?}")));
        }
        Ok(ball::mass_within(self, centre, radius))
    }

    /// `count` sequences drawn from the posterior.
    pub fn draws(&self, count: usize, seed: u64) -> Result<Vec<Vec<f64>>> {
        let most = MOST_DRAWN / self.length().max(16);
        if count > most {
            return Err(Error::setting(
                "draws",
                format!("must be at most {most} for this sequence, not {count}"),
            ));
        }
        let mut streams: Vec<_> = (0..count).map(|draw| random::stream(seed, draw as u64)).collect();
        let weights = || self.mixture().iter().map(|part| part.weight);
        let picks: Vec<usize> = streams.iter_mut().map(|stream| random::pick(stream, weights())).collect();
        let mut draws = vec![Vec::new(); count];
        for (k, part) in self.mixture().iter().enumerate().filter(|(k, _)| picks.contains(k)) {
            let laws: Vec<Marginal> =
                (0..self.length()).map(|row| self.data.marginal(&part.prior, row)).collect();
            let own = draws.par_iter_mut().zip(&mut streams).zip(&picks).filter(|(_, pick)| **pick == k);
            own.for_each(|((draw, stream), _)| *draw = laws.iter().map(|law| law.draw(stream)).collect());
        }
        Ok(draws)
    }

    fn length(&self) -> usize {
        self.data.values().len()
    }

    pub(super) fn mixture(&self) -> &[Weighted] {
        &self.selection.components
    }

    /// The posterior means and variances under one prior.
    pub(super) fn moments_under(&self, prior: &Prior) -> (Vec<f64>, Vec<f64>) {
        (self.data.mean(&[Weighted { weight: 1.0, prior: prior.clone() }]), self.data.variances(prior))
    }

    /// The quantiles that leave `tail` on each side of each coordinate.
    fn between_tails(&self, tail: f64) -> (Vec<f64>, Vec<f64>) {
        let z = -normal::quantile(tail);
        if self.mixture().len() == 1 && self.prior().is_gaussian() {
            return self
                .mean()
                .iter()
                .zip(self.sd())
                .map(|(mean, sd)| (mean - z * sd, mean + z * sd))
                .unzip();
        }
        self.data.quantiles(self.mixture(), tail)
    }
}
