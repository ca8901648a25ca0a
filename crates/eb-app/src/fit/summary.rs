//! The readable summary of a fit.

use rayon::prelude::*;

use super::{Basics, Fit, Groups, Model, density, regression, sequence};
use crate::data::Labels;
use crate::options::{Kind, ReportOptions};
use crate::report::{aligned, counted, precise, short};
use crate::{Report, Result};

/// Rows of the table when the user has not chosen the points.
const USUAL_ROWS: usize = 9;
const SHOWN_GROUPS: usize = 50;

/// A user's text without the characters that would move a terminal's cursor.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn title(kind: Kind, Labels { x, y, .. }: &Labels) -> String {
    printable(&match kind {
        Kind::Regression => format!("Regression of {y} on {x}"),
        Kind::Density => format!("Density of {x}"),
        Kind::Sequence => format!("Denoised sequence {y}"),
    })
}

fn rows(used: u64, dropped: u64, weightless: u64) -> String {
    let mut text = format!("{} used", counted(used, "row"));
    for (count, why) in [(dropped, "dropped for a missing or infinite value"), (weightless, "with no weight")]
    {
        text.extend((count > 0).then(|| format!(", {count} {why}")));
    }
    text
}

pub(super) fn of_fit(fit: &Fit, options: &ReportOptions, at: Option<&[f64]>) -> Result<String> {
    let Basics { used, dropped, weightless, prior, log_evidence } = fit.basics();
    let table = tabulate(fit, options, at)?;
    let text = Report::default().line("data", rows(used, dropped, weightless));
    let text = match &fit.model {
        Model::Regression(model) => {
            text.line("curve", regression::shape(fit, model)).line("noise", regression::noise(fit, model))
        }
        Model::Density(model) => {
            let found = density::found(fit, model);
            let quantiles = density::quantiles(fit, model, options)?
                .into_iter()
                .map(|(share, x)| format!("{share}: {x}"));
            let text = if found.is_empty() { text } else { text.line("found", found) };
            text.line("quantiles", quantiles.collect::<Vec<_>>().join("   "))
        }
        Model::Sequence(_) => sequence::describe(&table, options, text),
    };
    let text = text.line("prior", prior).line("log evidence", format!("{log_evidence:.2}")).text;
    Ok(format!("{}\n{text}\n{}", title(fit.kind(), &fit.labels), listing(fit, &table, options)))
}

fn tabulate(fit: &Fit, options: &ReportOptions, at: Option<&[f64]>) -> Result<Report> {
    let usual = fit.grid(USUAL_ROWS, fit.bulk());
    fit.report(options, at.or(options.grid.is_none().then_some(&usual)))
}

/// The estimate and its interval at each point of `table`; of a sequence, at the first few.
fn listing(fit: &Fit, table: &Report, options: &ReportOptions) -> String {
    let estimate = match (fit.kind(), options.derivative) {
        (Kind::Density, _) => "density".to_owned(),
        (_, Some(1..)) => regression::derivative_name(&fit.labels, options),
        _ => fit.labels.y.clone(),
    };
    let first = if fit.kind() == Kind::Sequence { "i" } else { &fit.labels.x };
    let percent = options.percent();
    let draws = table.columns.iter().filter(|column| column.name.starts_with("draw_"));
    let header =
        [printable(first), printable(&estimate), format!("lower {percent}"), format!("upper {percent}")];
    let mut rows = vec![header.into_iter().chain(draws.clone().map(|draw| draw.name.clone())).collect()];
    let [x, mean, lower, upper] = ["x", "mean", "lower", "upper"].map(|name| table.values(name));
    let step = x.windows(2).map(|pair| (pair[1] - pair[0]).abs()).filter(|&step| step > 0.0).reduce(f64::min);
    let [low, high] = fit.range();
    let span = step.map_or(high - low, |step| (high - low).min(30.0 * step));
    let shown = if x.is_empty() { mean.len().min(USUAL_ROWS) } else { x.len() };
    for row in 0..shown {
        let place = x.get(row).map_or((row + 1).to_string(), |&x| fit.labels.show(x, span));
        let values =
            [mean[row], lower[row], upper[row]].into_iter().chain(draws.clone().map(|draw| draw.values[row]));
        let cells =
            values.map(|value| precise(value, 100.0 * (upper[row] - lower[row]).max(1e-11 * value.abs())));
        rows.push(std::iter::once(place).chain(cells).collect());
    }
    let more =
        if shown < mean.len() { format!("... and {} more\n", mean.len() - shown) } else { String::new() };
    aligned(&rows) + &more
}

/// The summary of groups: a line for each of the first few and, if points were asked for, a listing of each.
#[derive(Default)]
pub(super) struct GroupSummary {
    count: usize,
    lines: Vec<Vec<String>>,
    listings: String,
}

impl GroupSummary {
    pub fn add(&mut self, fits: &[(String, Fit)], options: &ReportOptions, at: Option<&[f64]>) -> Result<()> {
        for (name, fit) in fits.iter().take(SHOWN_GROUPS.saturating_sub(self.count)) {
            let (header, cells) = line_of_group(name, fit, options)?.into_iter().unzip();
            self.lines.extend(self.lines.is_empty().then_some(header));
            self.lines.push(cells);
        }
        self.count += fits.len();
        if at.is_some() || options.grid.is_some() || options.draws.is_some() || options.derivative.is_some() {
            let of = |(name, fit): &(String, Fit)| {
                Ok(format!("\n{}\n{}", printable(name), listing(fit, &tabulate(fit, options, at)?, options)))
            };
            self.listings += &fits.par_iter().map(of).collect::<Result<String>>()?;
        }
        Ok(())
    }

    pub fn finish(self, groups: &Groups, used: u64, dropped: u64) -> String {
        let (title, count) = (title(groups.kind, &groups.labels), counted(self.count as u64, "group"));
        let data = Report::default().line("data", rows(used, dropped, 0)).text;
        let mut text = format!("{title}, in {count}\n{data}\n{}", aligned(&self.lines));
        if let Some(more @ 1..) = self.count.checked_sub(SHOWN_GROUPS) {
            text += &format!("... and {more} more, which --json and --out list\n");
        }
        text + &self.listings
    }
}

/// Each cell with its heading.
fn line_of_group(name: &str, fit: &Fit, options: &ReportOptions) -> Result<Vec<(String, String)>> {
    let mut cells =
        vec![("group".to_owned(), printable(name)), ("rows".into(), fit.basics().used.to_string())];
    match &fit.model {
        Model::Regression(model) => cells.extend([
            ("curve".into(), regression::shape(fit, model)),
            ("noise".into(), regression::noise(fit, model)),
        ]),
        Model::Density(model) => {
            cells.extend(density::quantiles(fit, model, options)?);
            cells.push(("found".into(), density::found(fit, model)));
        }
        Model::Sequence(model) => cells.push(("log evidence".into(), short(model.log_evidence()))),
    }
    Ok(cells)
}
