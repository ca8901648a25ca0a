//! Tables in Markdown, and their place in a page.

use anyhow::{Context, Result};
use eb_app::simulate::Estimate;

/// A table that grows a row at a time.
pub struct Table(String);

impl Table {
    /// `header` holds the columns' titles, separated by ` | `.
    pub fn new(header: &str) -> Self {
        Self(format!("| {header} |\n{}|\n", "|---".repeat(header.split(" | ").count())))
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.0 += &format!("| {} |\n", cells.into_iter().collect::<Vec<_>>().join(" | "));
    }

    pub fn text(self) -> String {
        self.0
    }
}

/// An estimate and its Monte Carlo error, to a fixed number of decimals.
pub fn estimate(estimate: Option<Estimate>, decimals: usize) -> String {
    estimate.map_or_else(String::new, |Estimate { value, error }| {
        format!("{value:.decimals$} ± {error:.decimals$}")
    })
}

/// `page`, with `table` between `<!-- table: name -->` and the next `<!-- end -->`.
pub fn replace(page: &str, name: &str, table: &str) -> Result<String> {
    let (opening, closing) = (format!("<!-- table: {name} -->\n"), "<!-- end -->");
    let (before, rest) =
        page.split_once(&opening).with_context(|| format!("there is no marker for table {name}"))?;
    let (_, after) = rest.split_once(closing).with_context(|| format!("table {name} has no {closing}"))?;
    Ok(format!("{before}{opening}{table}{closing}{after}"))
}
