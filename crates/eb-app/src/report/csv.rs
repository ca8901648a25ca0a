//! The columns of reports as CSV.

use std::io::{Result, Write};

use super::{Column, NUMBERS_A_PIECE, Report, write_in_parallel};

/// Writes the columns; those of groups come one below the other, after a column `group`.
pub fn write_csv(output: &mut dyn Write, report: &Report) -> Result<()> {
    let reports: Vec<_> = match &report.groups {
        Some(groups) => groups.iter().map(|(name, report)| (Some(name.as_str()), report)).collect(),
        None => vec![(None, report)],
    };
    let Some((first_name, first)) = reports.first() else { return Ok(()) };
    let names = first_name
        .map(|_| "group")
        .into_iter()
        .chain(first.columns.iter().map(|column| column.name.as_str()));
    writeln!(output, "{}", names.collect::<Vec<_>>().join(","))?;
    let has_times = reports.iter().any(|(_, report)| report.columns.iter().any(Column::has_times));
    let write_rows = |output: &mut dyn Write, (name, report): (Option<&str>, &Report)| {
        let start = name.map_or(String::new(), |name| as_text(name) + ",");
        let rows = report.columns.first().map_or(0, |column| column.values.len());
        write_in_parallel(output, rows, NUMBERS_A_PIECE / 8, |text, row| {
            text.extend(start.as_bytes());
            for column in &report.columns {
                match column.values.get(row).copied().unwrap_or(f64::NAN) {
                    value if value.is_nan() => {}
                    day if column.dates => text.extend(eb_table::format_date(day, has_times).as_bytes()),
                    value => text.extend(zmij::Buffer::new().format(value).as_bytes()),
                }
                text.push(b',');
            }
            text.pop();
            text.push(b'\n');
        })
    };
    match &reports[..] {
        [only] => write_rows(output, *only),
        _ => write_in_parallel(output, reports.len(), 2, |text, at| {
            write_rows(text, reports[at]).expect("memory takes any write");
        }),
    }
}

/// A cell that a spreadsheet shows as it is, and does not run as a formula.
fn as_text(name: &str) -> String {
    let is_formula = name.starts_with(['=', '+', '-', '@']) && !name.parse().is_ok_and(f64::is_finite);
    let text = if is_formula { format!("'{name}") } else { name.to_owned() };
    if text.contains([',', ';', '\t', '"', '\n', '\r']) || text.starts_with('#') {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
