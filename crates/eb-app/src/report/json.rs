//! A report as JSON.

use std::io::{Result, Write};

use super::{NUMBERS_A_PIECE, Report, write_in_parallel};

/// Writes one object: the groups, the facts, the warnings and then the columns.
pub fn write_json(output: &mut dyn Write, report: &Report) -> Result<()> {
    output.write_all(b"{")?;
    report.groups.iter().try_for_each(|groups| write_groups(output, groups))?;
    for (name, value) in &report.facts {
        write!(output, "\"{name}\":{value},")?;
    }
    output.write_all(b"\"warnings\":")?;
    serde_json::to_writer(&mut *output, &report.warnings)?;
    for column in &report.columns {
        write!(output, ",\"{}\":[", column.name)?;
        let has_times = column.has_times();
        write_in_parallel(output, column.values.len(), NUMBERS_A_PIECE, |text, at| {
            text.extend((at > 0).then_some(b','));
            match column.values[at] {
                value if !value.is_finite() => text.extend(b"null"),
                day if column.dates => {
                    text.extend(format!("\"{}\"", eb_table::format_date(day, has_times)).as_bytes())
                }
                value => text.extend(zmij::Buffer::new().format_finite(value).as_bytes()),
            }
        })?;
        output.write_all(b"]")?;
    }
    output.write_all(b"}")
}

fn write_groups(output: &mut dyn Write, groups: &[(String, Report)]) -> Result<()> {
    output.write_all(b"\"groups\":{")?;
    write_in_parallel(output, groups.len(), 2, |text, at| {
        let (name, report) = &groups[at];
        text.extend(
            format!("{}{}:", if at > 0 { "," } else { "" }, serde_json::Value::from(name.as_str()))
                .as_bytes(),
        );
        write_json(text, report).expect("memory takes any write");
    })?;
    output.write_all(b"},")
}
