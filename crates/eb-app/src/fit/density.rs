//! What is reported of a density.

use eb_models::{Curve, DensityFit};
use serde_json::json;

use super::{Basics, Fit};
use crate::options::ReportOptions;
use crate::report::{counted, listed, short};
use crate::{Report, Result};

/// The quantiles that the summary shows unless others are asked for.
const USUAL_QUANTILES: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];

pub(super) fn basics(model: &DensityFit) -> Basics {
    Basics {
        used: model.n(),
        dropped: model.dropped(),
        weightless: model.weightless(),
        prior: model.prior(),
        log_evidence: model.log_evidence(),
    }
}

pub(super) fn facts(fit: &Fit, model: &DensityFit, report: Report) -> Report {
    let atoms =
        model.atoms().iter().map(|atom| json!({"value": fit.x_value(atom.value), "share": atom.share}));
    report.fact("atoms", atoms.collect::<Vec<_>>()).fact("rounding", model.findings().rounding)
}

pub(super) fn report(
    fit: &Fit,
    model: &DensityFit,
    curve: Curve,
    options: &ReportOptions,
    mut report: Report,
) -> Result<Report> {
    if !options.quantile.is_empty() {
        let pairs = options.quantile.iter().zip(model.quantile(&options.quantile)?);
        let quantiles: serde_json::Map<_, _> =
            pairs.map(|(share, x)| (share.to_string(), fit.x_value(x))).collect();
        report = report.fact("quantiles", quantiles);
    }
    let cdf = model.cdf(&curve.x)?;
    Ok(fit.tabulate(curve, options.level(), report)?.column("cdf", cdf))
}

/// What was found, in a line; empty if there is nothing to say.
pub(super) fn found(fit: &Fit, model: &DensityFit) -> String {
    let findings = model.findings();
    let mut found = Vec::new();
    if !model.atoms().is_empty() {
        let atoms = model
            .atoms()
            .iter()
            .map(|atom| format!("{} ({}%)", fit.show(atom.value), short(100.0 * atom.share)));
        found.push(format!("{} at {}", counted(atoms.len() as u64, "atom"), listed(atoms)));
    }
    found.extend(findings.rounding.map(|step| format!("values rounded to {}", short(step))));
    found.extend(findings.edges.iter().flatten().map(|&edge| format!("a sharp edge at {}", fit.show(edge))));
    found.extend(findings.poles.iter().flatten().map(|&pole| format!("a pole at {}", fit.show(pole))));
    found.extend((findings.clusters > 1).then(|| format!("{} clusters far apart", findings.clusters)));
    if !findings.strays.is_empty() {
        let strays = findings.strays.iter().map(|&stray| fit.show(stray));
        found.push(format!("{} ({})", counted(strays.len() as u64, "stray value"), listed(strays)));
    }
    found.join("; ")
}

/// The shares that were asked for, or the usual ones, each with its quantile.
pub(super) fn quantiles(
    fit: &Fit,
    model: &DensityFit,
    options: &ReportOptions,
) -> Result<Vec<(String, String)>> {
    let shares = if options.quantile.is_empty() { &USUAL_QUANTILES[..] } else { &options.quantile };
    let quartiles = model.quantile(&[0.25, 0.75])?;
    let show = |(share, x): (&f64, f64)| {
        (format!("{}%", (share * 1e10).round() / 1e8), fit.labels.show(x, quartiles[1] - quartiles[0]))
    };
    Ok(shares.iter().zip(model.quantile(shares)?).map(show).collect())
}
