//! The average of the candidates by their evidence, and its report.

use eb_core::latent::Observations;
use eb_core::numeric::linspace;
use eb_core::prior::Description;
use eb_core::search::Stop;
use eb_core::{Profile, Result};
use serde::{Deserialize, Serialize};

use super::fit::{Estimate, Posterior};
use super::histogram::{Group, distribution, mean};
use super::noise::{NoiseModel, Tails};
use super::pass::Precision;
use super::prediction::NoiseProfile;
use super::sample::Sample;
use super::search::{Entry, MOST_TERMS, Search};
use super::{Findings, Response};
use crate::curve::{Gaussian, Mixture, Reach, Straddle};
use crate::shape::{Basis, Cycle, Fitted, Peaks, Shape, Step, Trend, Warp, Waves};

/// The points at which a varying noise level is kept.
const NOISE_KNOTS: usize = 128;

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

/// The factor by which the profiled σ falls short, as it makes no allowance for the trend, whose prior is flat.
fn allowance_for_trend(Entry { version, candidate }: &Entry) -> f64 {
    let (rows, flat) = (version.points.scale().rows, candidate.fitted.shape.all::<Trend>().count() as f64);
    (rows / (rows - flat).max(1.0)).sqrt()
}

/// A single smooth feature does not count: its rivals in the average already express the doubt about its form.
fn has_features(shape: &Shape) -> bool {
    let smooth_width = shape.all::<Trend>().count() + shape.first::<Waves>().map_or(0, Waves::width);
    shape.width() > smooth_width + 1 || shape.first::<Step>().is_some()
}

fn has_sharp_parts(shape: &Shape) -> bool {
    has_features(shape) || shape.first::<Waves>().and_then(Waves::warp).is_some_and(Warp::is_sharp)
}

/// Fits the default model.
pub(super) fn estimate(sample: &Sample<'_>) -> Result<Estimate> {
    let search = Search::run(sample)?;
    let entries = search.entries();
    let best = &entries[0];
    let is_gaussian = sample.settings.response == Response::Gaussian;

    let total: f64 = entries.iter().map(|entry| (entry.candidate.score - best.candidate.score).exp()).sum();
    let member = |entry @ Entry { version, candidate }: &Entry| {
        let widening = allowance_for_trend(entry)
            * if has_features(&candidate.fitted.shape) { FEATURE_WIDENING } else { 1.0 }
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
                * if has_sharp_parts(&best.candidate.fitted.shape) { CORNERS } else { 1.0 },
        },
        prior: describe(best),
        log_evidence: best.candidate.log_evidence,
        sigma,
        edf,
        findings: findings(best, noise, &profile),
        warnings: warnings(&search, best),
        profile: sample.settings.profiled.then(|| evidence_profile(&search, &entries)).flatten(),
        noise: profile,
        posterior: Posterior::Average(average),
    })
}

/// The noise of a new observation, and its typical standard deviation.
fn noise_profile(sample: &Sample<'_>, best: &Entry) -> (NoiseProfile, f64) {
    let (noise, widening) = (&best.version.noise, allowance_for_trend(best));
    let response = sample.settings.response;
    if response != Response::Gaussian {
        return (NoiseProfile::constant(response, noise.dispersion.sqrt()), noise.dispersion.sqrt());
    }
    let fitted_sd = best.version.scale * best.candidate.fitted.posterior.noise_variance.sqrt() * widening;
    let mut profile = NoiseProfile::constant(response, fitted_sd);
    let mut sigma = fitted_sd;
    if noise.serial.is_some() || !matches!(noise.tails, Tails::Normal) {
        let trusted = |group: &Group| noise.tails.weight(group.square);
        let inlying = |group: &Group| f64::from(noise.tails.freedom().is_some() || trusted(group) > 0.2);
        let limit = noise.tails.outlier_limit(&noise.residuals).powi(2);
        let variance = mean(&noise.residuals, |g| inlying(g) * g.square.min(4.0 * limit))
            / mean(&noise.residuals, inlying);
        (sigma, profile.scale[0]) = (noise.unit() * variance.sqrt(), noise.unit() * variance.sqrt());
        if !matches!(noise.tails, Tails::Normal) {
            let group = |g: &Group| Group { z: (g.square / variance).sqrt().copysign(g.z), ..*g };
            let mut groups: Vec<Group> = noise.residuals.iter().map(group).collect();
            if matches!(noise.tails, Tails::Heavy(_)) {
                groups.extend(groups.clone().into_iter().map(|g| Group { z: -g.z, ..g }));
            }
            groups.sort_by(|a, b| a.z.total_cmp(&b.z));
            (profile.values, profile.shares) = distribution(&groups);
        }
    }

    let has_errors = matches!(noise.precision, Precision::Error { .. });
    if noise.level.is_some() || has_errors {
        let blocks: Vec<_> = sample
            .sites
            .chunks(sample.sites.len().div_ceil(NOISE_KNOTS).max(if has_errors { 8 } else { 1 }))
            .collect();
        profile.x = blocks
            .iter()
            .map(|block| block[block.len() / 2])
            .map(|site| sample.position(site.cell, site.d))
            .collect();
        let extra = noise.extra_variance();
        let stated = |block: &[super::sample::Site]| {
            let cells = block.iter().map(|site| &sample.sums.cells[site.cell]);
            let (rows, variance) = cells.fold((0.0, 0.0), |(rows, sum), cell| {
                (rows + cell.count, sum + cell.count.powi(2) / cell.line.w)
            });
            if has_errors { ((variance / rows + extra) / (1.0 + extra)).sqrt() } else { 1.0 }
        };
        profile.scale = noise
            .levels(&profile.x)
            .iter()
            .zip(&blocks)
            .map(|(level, block)| sigma * level * stated(block))
            .collect();
        sigma = (profile.scale.iter().map(|scale| scale * scale).sum::<f64>() / profile.scale.len() as f64)
            .sqrt();
    }
    (profile, sigma)
}

fn describe(Entry { version, candidate }: &Entry) -> Description {
    let values = candidate.fitted.shape.first::<Waves>().map(|waves| {
        let [variance, knee, alpha] = waves.spectrum();
        [
            ("tau", version.scale * variance.sqrt()),
            ("alpha", alpha),
            ("knee", knee),
            ("terms", waves.terms() as f64),
        ]
    });
    Description::new("auto", values.into_iter().flatten())
}

fn findings(Entry { version, candidate }: &Entry, noise: &NoiseModel, profile: &NoiseProfile) -> Findings {
    let Fitted { shape, axis, posterior, .. } = &candidate.fitted;
    let ascending = |places: Vec<f64>| {
        let mut x: Vec<f64> = places.into_iter().map(|t| axis.x_at(t)).collect();
        x.sort_by(f64::total_cmp);
        x
    };
    let peaks = shape.all::<Peaks>().flat_map(|(peaks, _)| (0..peaks.width()).map(|k| peaks.peak(k).0));
    let extra_scatter = if let Precision::Error { typical, extra } = noise.precision {
        let inflation = (version.scale / typical).powi(2) * posterior.noise_variance - 1.0;
        Some(if noise.is_plain() { inflation } else { extra })
            .filter(|&extra| extra > 0.1 || !noise.is_plain() && extra > 0.0)
            .map(|extra| typical * extra.sqrt())
    } else {
        None
    };
    let scales = || profile.scale.iter().copied();
    let mut outliers = noise.outliers.clone();
    outliers.sort_unstable();
    Findings {
        straight: shape.width() == shape.all::<Trend>().count() && axis.is_linear(),
        warped: shape.first::<Waves>().is_some_and(|waves| waves.warp().is_some() || waves.is_enveloped()),
        log_axis: axis.is_bent(),
        cycles: shape
            .all::<Cycle>()
            .map(|(cycle, _)| (axis.range().1 - axis.range().0) / cycle.cycles())
            .collect(),
        jumps: ascending(shape.all::<Step>().map(|(step, _)| step.place()).collect()),
        peaks: ascending(peaks.collect()),
        varying: noise
            .level
            .as_ref()
            .map(|_| (scales().fold(f64::MAX, f64::min), scales().fold(0.0, f64::max))),
        tail_freedom: noise.tails.freedom(),
        skewed: noise.is_skewed(),
        rho: noise.serial.map(|serial| serial.rho),
        extra_scatter,
        dispersion: Some(noise.dispersion).filter(|&dispersion| dispersion > 1.0),
        outlier_count: noise.outlier_count,
        outliers,
    }
}

fn warnings(search: &Search<'_>, Entry { version, candidate }: &Entry) -> Vec<String> {
    let is_at_limit =
        candidate.fitted.shape.first::<Waves>().is_some_and(|waves| waves.terms() >= MOST_TERMS);
    let wants_more =
        is_at_limit && search.explorer(version, &candidate.fitted.axis).wanted_terms(candidate).is_some();
    let warning = format!(
        "the curve has detail finer than {MOST_TERMS} terms can follow, which the band counts as doubt; fit a shorter stretch to see it"
    );
    wants_more.then_some(warning).into_iter().collect()
}

/// The evidence against τ for the best candidate that has waves, with all else held.
fn evidence_profile(search: &Search<'_>, entries: &[Entry]) -> Option<Profile> {
    let Entry { version, candidate } =
        entries.iter().find(|entry| entry.candidate.fitted.shape.first::<Waves>().is_some())?;
    let explorer = search.explorer(version, &candidate.fitted.axis);
    let [variance, knee, alpha] = candidate.fitted.shape.first::<Waves>()?.spectrum();
    let at = |shift: f64| {
        let shape = candidate
            .fitted
            .shape
            .clone()
            .editing(|waves: &mut Waves| waves.restart([variance * shift.exp(), knee, alpha]));

        Some((
            version.scale * (variance * shift.exp()).sqrt(),
            explorer.frame.fit(shape, Some(&candidate.values), Stop::at_once())?.log_evidence,
        ))
    };
    let reach = (20.0 / candidate.fitted.edf().sqrt()).min(7.0);
    let (values, log_evidence) = linspace(-0.55 * reach, reach, 29).filter_map(at).unzip();
    Some(Profile { name: "tau".to_owned(), chosen: version.scale * variance.sqrt(), values, log_evidence })
}
