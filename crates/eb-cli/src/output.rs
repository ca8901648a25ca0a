//! Sends a report where the arguments ask.

use std::path::{Path, PathBuf};

use eb_app::file::{Destination, Renderer, renderer};
use eb_app::report::{write_csv, write_json};
use eb_app::{Error, Report, Result};

use crate::Console;
use crate::input::is_standard;

/// Warnings beyond this many are in the JSON only.
const SHOWN_WARNINGS: usize = 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Outputs {
    /// Print one JSON object in place of the summary
    #[arg(long)]
    pub json: bool,
    /// Write the results as a table (-: standard output)
    #[arg(long, value_name = "FILE.csv")]
    pub out: Option<PathBuf>,
    /// Draw the picture
    #[arg(long, value_name = "FILE.svg|.png")]
    pub plot: Option<PathBuf>,
}

/// Outputs that have been checked, and whose files can be written.
pub(crate) struct Sinks<'a> {
    outputs: &'a Outputs,
    table: Option<Destination>,
    picture: Option<(Destination, Renderer)>,
    pub fit: Option<Destination>,
}

/// A name for a file that is the same by any route to it, whether or not it exists yet.
fn identity(path: &Path) -> PathBuf {
    let path = if is_standard(path) { Path::new("/dev/stdin") } else { path };
    let in_folder =
        || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

impl Outputs {
    pub fn prints_table(&self) -> bool {
        self.out.as_deref().is_some_and(is_standard)
    }

    pub fn open(&self, save: Option<&Path>, inputs: &[&Path]) -> Result<Sinks<'_>> {
        if self.json && self.prints_table() {
            return Err(Error::setting("out", "standard output is taken by --json; give a file"));
        }
        if save.is_some_and(is_standard) {
            return Err(Error::setting("save", "needs the name of a file"));
        }
        let table = self.out.as_deref().filter(|_| !self.prints_table());
        let files = [("out", table), ("plot", self.plot.as_deref()), ("save", save)];
        let mut taken = Vec::new();
        for (option, path) in files.into_iter().filter_map(|(option, path)| Some((option, path?))) {
            let (file, shown) = (identity(path), path.display());
            if file.is_file() && inputs.iter().any(|input| identity(input) == file) {
                return Err(Error::setting(option, format!("{shown} is an input, and is never overwritten")));
            }
            if taken.contains(&file) {
                return Err(Error::setting(option, format!("{shown} is already the name of another output")));
            }
            taken.push(file);
        }
        let render = self.plot.as_deref().map(renderer).transpose()?;
        let [table, picture, fit] = files.map(|(_, path)| path.map(Destination::open).transpose());
        Ok(Sinks { outputs: self, table: table?, picture: picture?.zip(render), fit: fit? })
    }
}

impl Sinks<'_> {
    pub fn deliver(self, report: &Report, console: &mut Console) -> Result<()> {
        if self.outputs.out.is_some() && report.columns.is_empty() && report.groups.is_none() {
            return Err(Error::setting("out", "this command has no table"));
        }
        if let Some((file, render)) = self.picture {
            let figure =
                report.figure.as_ref().ok_or(Error::setting("plot", "this command has no picture"))?;
            file.write(|output| output.write_all(&render(figure)))?;
        }
        if let Some(file) = self.table {
            file.write(|output| write_csv(output, report))?;
        }
        console.print(|output| match self.outputs {
            Outputs { json: true, .. } => write_json(output, report).and_then(|()| writeln!(output)),
            outputs if outputs.prints_table() => write_csv(output, report),
            _ => output.write_all(report.text.as_bytes()),
        })?;
        for warning in report.warnings.iter().take(SHOWN_WARNINGS) {
            console.tell(&format!("warning: {warning}"));
        }
        if let Some(more @ 1..) = report.warnings.len().checked_sub(SHOWN_WARNINGS) {
            console.tell(&format!("warning: and {more} more, which --json lists"));
        }
        Ok(())
    }
}
