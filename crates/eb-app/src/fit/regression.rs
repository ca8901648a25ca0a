//! What is reported of a regression.

use eb_models::regression::Response;
use eb_models::{Curve, RegressionFit};

use super::{Basics, Fit, with_band};
use crate::data::Labels;
use crate::options::ReportOptions;
use crate::report::{counted, listed, short};
use crate::{Report, Result};

pub(super) fn basics(model: &RegressionFit) -> Basics {
    Basics {
        used: model.used(),
        dropped: model.dropped(),
        weightless: model.weightless(),
        prior: model.prior().clone(),
        log_evidence: model.log_evidence(),
    }
}

pub(super) fn facts(fit: &Fit, model: &RegressionFit, report: Report) -> Report {
    let findings = model.findings();
    let places = |all: &[f64]| all.iter().map(|&x| fit.x_value(x)).collect::<Vec<_>>();
    report
        .fact("sigma", model.sigma())
        .fact("edf", model.edf())
        .fact("noise", noise(fit, model))
        .fact("rho", findings.rho)
        .fact("extra_scatter", findings.extra_scatter)
        .fact("dispersion", findings.dispersion)
        .fact("outlier_count", findings.outlier_count)
        .fact("outliers", &fit.outliers)
        .fact("cycles", &findings.cycles)
        .fact("jumps", places(&findings.jumps))
        .fact("peaks", places(&findings.peaks))
}

pub(super) fn report(
    fit: &Fit,
    model: &RegressionFit,
    curve: Curve,
    options: &ReportOptions,
    report: Report,
) -> Result<Report> {
    if let Some(order @ 1..) = options.derivative {
        let report = report.fact("derivative", order).fact("unit", derivative_name(&fit.labels, options));
        return fit.tabulate(curve, options.level(), report);
    }
    let prediction = model.prediction_interval(&curve, options.level())?;
    Ok(with_band(fit.tabulate(curve, options.level(), report)?, "predict_", prediction))
}

/// The name of what is reported: y, or its derivative with the unit.
pub(crate) fn derivative_name(Labels { x, y, dates }: &Labels, options: &ReportOptions) -> String {
    let power = match options.derivative {
        None | Some(0) => return y.clone(),
        Some(1) => "",
        Some(2) => "²",
        Some(_) => "³",
    };
    if *dates { format!("{y} per day{power}") } else { format!("d{power}({y})/d({x}){power}") }
}

/// What was found in the curve, in a line.
pub(super) fn shape(fit: &Fit, model: &RegressionFit) -> String {
    let findings = model.findings();
    let kind = match findings {
        _ if findings.straight => "a straight trend",
        _ if findings.warped => "smoother in some places than in others",
        _ => "smooth",
    };
    let axis = if findings.log_axis { ", on a logarithmic axis" } else { "" };
    let mut found = vec![format!("{kind}{axis}, {:.1} effective parameters", model.edf())];
    let unit = if fit.labels.dates { " days" } else { "" };
    found.extend(fit.period.map(|period| format!("period {period}{unit}")));
    let mut name = |[one, many]: [&str; 2], mut values: Vec<String>| {
        // Several terms may make up one feature.
        values.dedup();
        let noun = if values.len() == 1 { one } else { many };
        found.extend((!values.is_empty()).then(|| format!("{noun} {}", listed(values.into_iter()))));
    };
    name(["a cycle of", "cycles of"], findings.cycles.iter().map(|&period| short(period) + unit).collect());
    name(["a jump at", "jumps at"], findings.jumps.iter().map(|&x| fit.show(x)).collect());
    name(
        ["a narrow peak or dip at", "narrow peaks or dips at"],
        findings.peaks.iter().map(|&x| fit.show(x)).collect(),
    );
    found.join("; ")
}

/// What was found in the noise, in a line.
pub(super) fn noise(fit: &Fit, model: &RegressionFit) -> String {
    let findings = model.findings();
    let mut found = vec![match (model.response(), findings.varying, findings.dispersion) {
        (Response::Binary, ..) => "binary; the curve is the probability of the greater value".to_owned(),
        (Response::Count, _, None) => "Poisson counts".to_owned(),
        (Response::Count, _, Some(ratio)) => {
            format!("counts, with {} times Poisson's variance", short(ratio))
        }
        (_, Some((least, most)), _) => format!("varying, sd from {} to {}", short(least), short(most)),
        _ => format!("sd {}", short(model.sigma())),
    }];
    found.extend(
        findings.extra_scatter.map(|sd| format!("scatter of sd {} beyond the stated errors", short(sd))),
    );
    found.extend(findings.rho.map(|rho| format!("correlated, ρ = {rho:.2}")));
    found.extend(findings.tail_freedom.map(|freedom| format!("heavy tails (Student t, ν = {freedom:.1})")));
    found.extend(findings.skewed.then(|| "skewed".to_owned()));
    if findings.outlier_count > 0 {
        let place = [["index", "indices"], ["line", "lines"]][usize::from(fit.has_lines)]
            [usize::from(findings.outlier_count > 1)];
        let named = (0..findings.outlier_count as usize)
            .map(|at| fit.outliers.get(at).map_or(String::new(), u64::to_string));
        found.push(format!("{} ({place} {})", counted(findings.outlier_count, "outlier"), listed(named)));
    }
    found.join("; ")
}
