//! What the leading candidate says: its noise, its prior, its warnings and its evidence profile.

use eb_core::Profile;
use eb_core::numeric::linspace;
use eb_core::prior::Description;
use eb_core::search::Stop;

use super::Response;
use super::comb::MOST_CYCLES;
use super::histogram::{Group, distribution, mean};
use super::noise::Tails;
use super::pass::Precision;
use super::prediction::NoiseProfile;
use super::sample::{Sample, Site};
use super::search::{Entry, MOST_TERMS, Search};
use crate::shape::Waves;

/// The points at which a varying noise level is kept.
const NOISE_KNOTS: usize = 128;

/// The noise of a new observation, and its typical standard deviation.
pub(super) fn noise_profile(sample: &Sample<'_>, best: &Entry) -> (NoiseProfile, f64) {
    let (noise, widening) = (&best.version.noise, best.allowance_for_trend());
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
        let stated = |block: &[Site]| {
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

pub(super) fn describe(Entry { version, candidate }: &Entry) -> Description {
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

pub(super) fn warnings(
    sample: &Sample<'_>,
    search: &Search<'_>,
    Entry { version, candidate }: &Entry,
) -> Vec<String> {
    let mut warnings = Vec::new();
    if candidate.fitted.shape.first::<Waves>().is_some_and(|waves| waves.terms() >= MOST_TERMS)
        && search.explorer(version, &candidate.fitted.axis).wanted_terms(candidate).is_some()
    {
        warnings.push(format!(
            "the curve has detail finer than {MOST_TERMS} terms can follow, which the band counts as doubt; fit a shorter stretch to see it"
        ));
    }
    if sample.effort.evaluations(&candidate.fitted.shape, version.points.x.len()) == 0 {
        warnings.push(
            "the curve has more sharp detail than the search could follow to the end; if it repeats, give its --period, or else fit a shorter stretch".to_owned(),
        );
    }
    if sample.has_fast_cycle {
        warnings.push(format!(
            "a cycle repeats more than the limit of {MOST_CYCLES} times, and is counted as noise; to see it, give its --period or fit a shorter stretch"
        ));
    }
    warnings
}

/// The evidence against τ for the best candidate that has waves, with all else held.
pub(super) fn evidence_profile(search: &Search<'_>, entries: &[Entry]) -> Option<Profile> {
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
