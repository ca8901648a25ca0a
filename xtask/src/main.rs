//! `cargo xtask tables [--check]`: regenerates the manual's tables and figures from the code.

mod compare;
mod denoise;
mod markdown;
mod open;
mod readme;
mod talk;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// Something generated: a table in a page, or a whole file.
pub(crate) struct Item {
    /// The file, under `docs/`.
    path: &'static str,
    /// The name in the table's marker; `None` for a whole file.
    table: Option<&'static str>,
    text: String,
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let check = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["tables"] => false,
        ["tables", "--check"] => true,
        _ => bail!("usage: cargo xtask tables [--check]"),
    };
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let mut stale = Vec::new();
    for Item { path, table, text } in
        talk::items()?.into_iter().chain(open::items()?).chain([denoise::item()?, readme::item()?])
    {
        let file = docs.join(path);
        let (old, new) = match table {
            Some(name) => {
                let page = fs::read_to_string(&file).with_context(|| format!("reading docs/{path}"))?;
                let new = markdown::replace(&page, name, &text).with_context(|| format!("in docs/{path}"))?;
                (page, new)
            }
            None => (fs::read_to_string(&file).unwrap_or_default(), text),
        };
        let Some(difference) = compare::first_difference(&old, &new) else { continue };
        let name =
            table.map_or_else(|| format!("docs/{path}"), |table| format!("docs/{path}, table {table}"));
        if check {
            stale.push(format!("{name}\n{difference}"));
        } else {
            fs::write(&file, new).with_context(|| format!("writing docs/{path}"))?;
            println!("rewrote {name}");
        }
    }
    if !stale.is_empty() {
        bail!("stale; run `cargo xtask tables`:\n{}", stale.join("\n"));
    }
    println!("every table and figure is current");
    Ok(())
}
