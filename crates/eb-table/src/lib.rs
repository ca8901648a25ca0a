//! Reads numeric columns from text tables as people save them.
//!
//! A [`Reader`] finds the layout from the head of the input: the separator, the titles and comments above the
//! table, the header, and how each column spells its numbers or dates. It then parses the chosen columns on
//! all threads into a [`Table`], which moves to a temporary file what does not fit its memory budget. What is
//! ambiguous is an error that names the cause.
//!
//! ```
//! use eb_table::{Options, Reader};
//!
//! let text = "Rainfall in Bonn\n\nDay;Rain\n31.01.2024;1,5\n01.02.2024;n/a\n";
//! let reader = Reader::new(text.as_bytes(), Options::default())?;
//! let columns = [reader.find("day")?, reader.find("rain")?];
//! let table = reader.read(&columns, None, &|_bytes| true)?;
//! let values = table.resident().expect("two rows fit in memory");
//! assert_eq!(eb_table::format_date(values[0][0], false), "2024-01-31");
//! assert!(values[1][0] == 1.5 && values[1][1].is_nan());
//! assert_eq!(table.line(1), 5);
//! # Ok::<(), eb_table::Error>(())
//! ```

mod blocks;
mod cell;
mod error;
mod layout;
mod lines;
mod options;
mod parse;
mod pipeline;
mod reader;
mod record;
mod table;
#[cfg(test)]
mod tests;
mod totals;

pub use cell::date::{format_date, parse_date};
pub use error::{Error, Result};
pub use options::{DateOrder, Decimal, Options};
pub use reader::Reader;
pub use table::Table;
