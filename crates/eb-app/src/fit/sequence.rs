//! What is reported of a denoised sequence.

use eb_models::white_noise::DenoiseFit;

use super::{Basics, Model};
use crate::options::ReportOptions;
use crate::report::{listed, short};
use crate::{Report, Result};

pub(super) fn basics(model: &DenoiseFit) -> Basics {
    Basics {
        used: model.used() as u64,
        dropped: model.dropped() as u64,
        weightless: 0,
        prior: model.prior().describe(),
        log_evidence: model.log_evidence(),
    }
}

/// A warning that names the missing coordinates, since each shifts the meaning of all that follow.
pub(super) fn gaps(model: &Model) -> Option<String> {
    let Model::Sequence(model) = model else { return None };
    let data = Some(model.data()).filter(|data| data.missing() > 0)?;
    let unseen: Vec<_> = (0..data.values().len()).filter(|&row| !data.values()[row].is_finite()).collect();
    let coordinates = listed(unseen.iter().map(|row| (row + 1).to_string()));
    Some(format!(
        "values that are missing, or lack a finite error, keep their place and get the prior: coordinate {coordinates}"
    ))
}

pub(super) fn report(model: &DenoiseFit, options: &ReportOptions, report: Report) -> Result<Report> {
    let (lower, upper) = model.interval(options.level())?;
    let report = report.fact("radius", model.radius(options.level(), options.blow_up.unwrap_or(1.0))?);
    Ok(report
        .column("mean", model.mean())
        .column("sd", model.sd())
        .column("lower", lower)
        .column("upper", upper))
}

/// `table` is the sequence's own report.
pub(super) fn describe(table: &Report, options: &ReportOptions, text: Report) -> Report {
    let radius = table.facts.get("radius").and_then(serde_json::Value::as_f64).unwrap_or(f64::NAN);
    let widened = options.blow_up.map_or(String::new(), |factor| format!(", times {factor}"));
    text.line("credible ball", format!("radius {} ({}{widened})", short(radius), options.percent()))
}
