//! Numbers and tables for people to read.

/// A number to four significant digits; one with more before the point keeps them all.
pub fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    match value.abs() {
        0.0 => "0".to_owned(),
        1e-4..1e3 => rounded.to_string(),
        1e3..1e9 => format!("{value:.0}"),
        _ => format!("{rounded:e}"),
    }
}

/// Like [`short`], with as many more digits as tell apart values a thousandth of `span` apart.
pub(crate) fn precise(value: f64, span: f64) -> String {
    let more = (value.abs() / span).log10().floor();
    if !(more >= 1.0 && more.is_finite()) {
        return short(value);
    }
    let rounded: f64 = format!("{value:.*e}", 3 + more.min(13.0) as usize).parse().unwrap_or(value);
    if (1e-4..1e16).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

/// The first few items, and how many more there are.
pub(crate) fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let more = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}

/// `1 row`, `12,000 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if count == 1 { "" } else { "s" })
}

/// Rows of cells as lines of text, each column as wide as its widest cell. Columns of numbers align right.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let cells = |column: usize| rows.iter().filter_map(move |row| row.get(column));
    let shape = |column: usize| {
        let width = cells(column).map(|cell| cell.chars().count()).max().unwrap_or(0);
        (width, cells(column).skip(1).all(|cell| cell.parse::<f64>().is_ok() || cell.is_empty()))
    };
    let shapes: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(shape).collect();
    let line = |row: &Vec<String>| {
        let pad = |(cell, &(width, right)): (&String, _)| {
            if right { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
        };
        row.iter().zip(&shapes).map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
