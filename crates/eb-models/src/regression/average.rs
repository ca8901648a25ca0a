//! The average of the candidates by their evidence.

use eb_core::Result;
use eb_core::latent::Observations;
use eb_core::numeric::linspace;
use serde::{Deserialize, Serialize};

use super::fit::{Estimate, Posterior};
use super::report::{describe, evidence_profile, noise_profile, warnings};
use super::sample::Sample;
use super::search::{Entry, Search};
use super::{Findings, Response};
use crate::curve::{Gaussian, Mixture, Reach, Straddle};
use crate::shape::{Fitted, Step};

/// The evidence treats the form of a peak or a cycle, and the estimated noise, as exactly right. These factors on
/// the spread allow for errors in them too small to detect; they bring coverage in simulation to its nominal level.
const FEATURE_WIDENING: f64 = 1.12;
const NOISE_WIDENING: f64 = 1.05;
/// Curves with sharp parts have corners that the fit rounds off, so their band allows for a path this much longer.
const CORNERS: f64 = 4.0;

/// One candidate. Its curve is `centre` + `scale`·f, and its spread is widened by `widening`.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Member {
    weight: f64,
    fitted: Fitted,
    centre: f64,
    scale: f64,
    widening: f64,
}

/// The members, heaviest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Average(Vec<Member>);

impl Mixture for Average {
    fn weights(&self) -> Vec<f64> {
        self.0.iter().map(|member| member.weight).collect()
    }

    fn component(&self, k: usize, at: &[f64]) -> Gaussian {
        let (member, Gaussian { mean, factor, extra }) = (&self.0[k], self.0[k].fitted.at(at));
        let spread = member.scale * member.widening;
        Gaussian {
            mean: mean.iter().map(|f| member.centre + member.scale * f).collect(),
            factor: factor.scale_rows(&vec![spread; at.len()]),
            extra: extra.iter().map(|extra| extra * spread * spread).collect(),
        }
    }

    fn component_mean(&self, k: usize, at: &[f64]) -> Vec<f64> {
        self.0[k].fitted.mean(at).iter().map(|f| self.0[k].centre + self.0[k].scale * f).collect()
    }
}

impl Average {
    pub fn is_whole(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|member| member.fitted.is_whole())
    }

    /// The points of `at`, by their position, that may lie on either side of a jump of the leading member.
    pub fn straddles(&self, at: &[f64]) -> Vec<(usize, Straddle)> {
        let Member { fitted, scale, .. } = &self.0[0];
        let mut found = Vec::new();
        let t = if fitted.shape.first::<Step>().is_some() { fitted.axis.sites(at).t } else { return found };
        for (step, place) in fitted.shape.all::<Step>() {
            let height = scale * fitted.posterior.coefficients[place.columns.start];
            let mut sides = None;
            for (i, after) in t.iter().enumerate().filter_map(|(i, &t)| Some((i, step.chance_before(t)?))) {
                let spreads = sides
                    .get_or_insert_with(|| self.moments(&step.flanks().map(|t| fitted.axis.x_at(t))).spread);
                let (high, spreads) = if height > 0.0 {
                    (after, [spreads[0], spreads[1]])
                } else {
                    (1.0 - after, [spreads[1], spreads[0]])
                };
                let offsets = [-high * height.abs(), (1.0 - high) * height.abs()];
                found.push((i, Straddle { offsets, spreads, chances: [1.0 - high, high] }));
            }
        }
        found
    }

    /// The highest angular frequency near `x`, per unit of x.
    pub fn frequency(&self, x: f64) -> f64 {
        self.0
            .iter()
            .map(|member| member.fitted.shape.frequency() * member.fitted.axis.slope(x))
            .fold(0.0, f64::max)
    }
}

/// Fits the default model.
pub(super) fn estimate(sample: &Sample<'_>) -> Result<Estimate> {
    let search = Search::run(sample)?;
    let entries = search.entries();
    let best = &entries[0];
    let is_gaussian = sample.settings.response == Response::Gaussian;

    let total: f64 = entries.iter().map(|entry| (entry.candidate.score - best.candidate.score).exp()).sum();
    let member = |entry @ Entry { version, candidate }: &Entry| {
        let widening = entry.allowance_for_trend()
            * if candidate.fitted.shape.has_features() { FEATURE_WIDENING } else { 1.0 }
            * if version.noise.is_plain() { 1.0 } else { NOISE_WIDENING };
        let weight = (candidate.score - best.candidate.score).exp() / total;
        Member {
            weight,
            fitted: candidate.fitted.clone(),
            centre: version.centre,
            scale: version.scale,
            widening,
        }
    };
    let average = Average(entries.iter().map(member).collect());
    let edf: f64 = average.0.iter().map(|member| member.weight * member.fitted.edf()).sum();

    let noise = &best.version.noise;
    let (profile, sigma) = noise_profile(sample, best);
    let is_known =
        !is_gaussian || best.candidate.fitted.posterior.noise_variance <= best.version.points.scale().least;
    let independent = noise.serial.map_or(1.0, |serial| (1.0 - serial.link) / (1.0 + serial.link));
    let freedom = if is_known {
        Reach::KNOWN_NOISE
    } else {
        ((best.version.points.scale().rows - edf) * independent).max(1.0)
    };
    let grid: Vec<f64> = linspace(0.0, 1.0, (32 + 6 * edf as usize).min(4096))
        .map(|t| best.candidate.fitted.axis.x_at(t))
        .collect();

    Ok(Estimate {
        reach: Reach {
            freedom,
            length: average.tube_length(&grid)
                * if best.candidate.fitted.shape.has_sharp_parts() { CORNERS } else { 1.0 },
        },
        prior: describe(best),
        log_evidence: best.candidate.log_evidence,
        sigma,
        edf,
        findings: Findings::of(best, &profile),
        warnings: warnings(sample, &search, best),
        profile: sample.settings.profiled.then(|| evidence_profile(&search, &entries)).flatten(),
        noise: profile,
        posterior: Posterior::Average(average),
    })
}
