//! The talk's regression: f = Σ θⱼψⱼ on the cosine basis, under one of its priors, in Gaussian noise.
//!
//! On an even design a DCT turns the rows into a sequence in white noise. Any other design has a dense
//! Gaussian likelihood in the first terms. Both go through [`eb_core::select`].

mod basis;
mod dense;
mod even;
mod posterior;
mod propagation;
mod sums;
mod uneven;

use eb_core::numeric::linspace;
use eb_core::prior::{Family, Law, Prior};
use eb_core::{Error, Method, Profile, Result, Selection};

use self::basis::Basis;
use self::even::Even;
pub(super) use self::posterior::Series;
pub(crate) use self::sums::{CellMoments, Moments};
use self::uneven::Uneven;
use super::fit::{Estimate, Posterior};
use super::prediction::NoiseProfile;
use super::{Findings, Noise, Regression, Response, Weighting};
use crate::curve::{Mixture, Reach};
use crate::rows::{Rows, Surveyed};

/// Stated errors are scaled up only for this much more log evidence.
const SCATTER_MARGIN: f64 = 4.0;
/// A level this many prior standard deviations from zero shows that y is not on the prior's scale.
const IMPLAUSIBLE: f64 = 6.0;
/// Sizes whose squares and ratios the likelihoods can hold.
const SIZES: std::ops::RangeInclusive<f64> = 1e-80..=1e80;

/// A chosen prior, with the noise level that goes with it.
struct Choice {
    selection: Selection,
    sigma: f64,
    profile: Option<Profile>,
}

/// The rows, as a likelihood in the coefficients.
trait Design {
    /// Chooses a prior. Without a `sigma`, each prior's evidence is maximised over it.
    fn choose(
        &mut self,
        family: &Family,
        method: Method,
        sigma: Option<f64>,
        profiled: bool,
    ) -> Result<Choice>;

    /// The posterior, with its effective number of parameters.
    fn posterior(&self, choice: &Choice) -> Result<(Series, f64)>;

    /// The number of terms at which a limit cut the curve short, if one did.
    fn cut_short(&self, choice: &Choice, series: &Series) -> Option<usize>;
}

/// Refuses the settings that have no place in this model, or only here.
pub(super) fn check(settings: &Regression) -> Result<()> {
    let refuse = |name: &str, given: bool, reason: &str| {
        if given { Err(Error::setting(name, reason)) } else { Ok(()) }
    };
    let Some(family) = &settings.family else {
        let reason = "needs one of the named priors; the default averages over its own candidates";
        refuse("sigma", settings.sigma.is_some(), reason)?;
        return refuse("method", matches!(settings.method, Method::Moments | Method::Risk), reason);
    };
    let reason =
        format!("the {} prior goes with Gaussian noise of one size; use the default prior", family.name());
    refuse("response", settings.response != Response::Gaussian, &reason)?;
    refuse("noise", !matches!(settings.noise, Noise::Auto | Noise::Constant), &reason)?;
    let Some(sigma) = settings.sigma else { return Ok(()) };
    refuse("sigma", settings.weighting == Weighting::StandardErrors, "cannot be given together with --se")?;
    refuse("sigma", !SIZES.contains(&sigma), &format!("must be positive, from 1e-80 to 1e80, not {sigma:?}"))
}

pub(super) fn estimate(
    settings: &Regression,
    family: &Family,
    rows: &dyn Rows,
    survey: &Surveyed,
) -> Result<Estimate> {
    let size = survey.y.min.abs().max(survey.y.max.abs());
    if size > 0.0 && !SIZES.contains(&size) {
        return Err(Error::data(format!(
            "y reaches {size:e}, but this prior needs sizes from 1e-80 to 1e80; rescale it"
        )));
    }
    let even = if settings.period.is_none() { Even::of(rows, survey)? } else { None };
    let is_even = even.is_some();
    let mut design: Box<dyn Design> = match even {
        Some(even) => Box::new(even),
        None => Box::new(Uneven::new(settings, Basis::over(survey, settings.period), rows, survey)?),
    };
    let stated = (settings.weighting == Weighting::StandardErrors).then(|| sums::typical_weight(survey));
    let (choice, known) = choose(&mut *design, settings, family, stated)?;
    let (series, edf) = design.posterior(&choice)?;

    let mut warnings: Vec<String> = choice.selection.edges.iter().map(ToString::to_string).collect();
    warnings.extend(off_scale(&choice.selection.prior, survey));
    let limit = design.cut_short(&choice, &series);
    warnings.extend(limit.map(|terms| format!("the curve has detail beyond the limit of {terms} terms")));
    let freedom = if known { Reach::KNOWN_NOISE } else { (survey.used as f64 - edf).max(1.0) };
    let Choice { selection, sigma, profile } = choice;
    let extra_scatter = stated.filter(|_| !known).map(|stated| (sigma * sigma - stated * stated).sqrt());
    Ok(Estimate {
        reach: Reach { freedom, length: tube_length(&series, edf, is_even) },
        posterior: Posterior::Series(series),
        noise: NoiseProfile::constant(Response::Gaussian, sigma),
        prior: selection.prior.describe(),
        log_evidence: selection.log_evidence,
        sigma,
        edf,
        findings: Findings { extra_scatter, ..Findings::default() },
        warnings,
        profile,
    })
}

/// The choice, and whether its noise level was known.
///
/// An unknown level maximises the evidence jointly with a Gaussian prior. Other laws and methods then take
/// that level as it is.
fn choose(
    design: &mut dyn Design,
    settings: &Regression,
    family: &Family,
    stated: Option<f64>,
) -> Result<(Choice, bool)> {
    let (method, profiled) = (settings.method, settings.profiled);
    if settings.sigma.is_some() {
        return Ok((design.choose(family, method, settings.sigma, profiled)?, true));
    }
    let twin = gaussian_twin(family)?;
    let is_final = method == Method::Mmle && twin == *family;
    let joint = design.choose(&twin, Method::Mmle, None, profiled && is_final)?;
    if let Some(stated) = stated {
        let evidence_as_stated =
            design.choose(&twin, Method::Mmle, Some(stated), false)?.selection.log_evidence;
        if joint.sigma <= stated || joint.selection.log_evidence < evidence_as_stated + SCATTER_MARGIN {
            return Ok((design.choose(family, method, Some(stated), profiled)?, true));
        }
    }
    Ok((if is_final { joint } else { design.choose(family, method, Some(joint.sigma), profiled)? }, false))
}

/// The Gaussian family with the same variances.
fn gaussian_twin(family: &Family) -> Result<Family> {
    let Some(law) = family.law().filter(|&law| law != Law::Gaussian) else { return Ok(family.clone()) };
    let fixed = family.describe();
    let twin = Family::sieve(Law::Gaussian).estimate("tau")?;
    let twin =
        fixed.get("tau").map_or(Ok(twin.clone()), |tau| twin.fix("tau", tau * law.variance().sqrt()))?;
    fixed.get("terms").map_or(Ok(twin.clone()), |terms| twin.fix("terms", terms))
}

/// The talk's priors are centred on zero, and most have a fixed scale.
fn off_scale(prior: &Prior, survey: &Surveyed) -> Option<String> {
    let (level, sd) = (survey.y.sum / survey.used as f64, (0.5 * prior.log_variance(1.0)).exp());
    (level.abs() > (IMPLAUSIBLE * sd).max(0.1 * survey.y.width())).then(|| {
        format!("y averages {level:.3e}, but this prior expects about ±{sd:.1e}; standardise y, or use the default prior")
    })
}

fn tube_length(series: &Series, edf: f64, stationary: bool) -> f64 {
    // Sixteen points to a parameter resolve the process; where it is stationary a stretch stands for the whole.
    let needed = 64.0 + 16.0 * edf;
    let (points, share) =
        if stationary { (needed.min(256.0), (256.0 / needed).min(1.0)) } else { (needed.min(4096.0), 1.0) };
    let grid: Vec<f64> =
        linspace(0.5 - 0.5 * share, 0.5 + 0.5 * share, points as usize).map(|u| series.x(u)).collect();
    series.tube_length(&grid) / share
}
