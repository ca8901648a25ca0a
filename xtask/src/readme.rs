//! The README's picture, drawn by its own command.

use std::{fs, io};

use anyhow::{Result, ensure};

use crate::Item;

pub fn item() -> Result<Item> {
    let folder = tempfile::tempdir()?;
    let picture = folder.path().join("curve.svg");
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/curve.csv");
    let arguments = ["ebayes", "regress", data, "--plot", &picture.to_string_lossy()].map(str::to_owned);
    let status = eb_cli::run(arguments, &mut io::empty(), &mut io::sink(), &mut io::stderr());
    ensure!(status == 0, "the README's command failed");
    Ok(Item { path: "figures/curve.svg", table: None, text: fs::read_to_string(picture)? })
}
