//! Opens the input files, and finds the columns that the arguments name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use eb_app::data::{Labels, Roles};
use eb_app::{Error, Result};
use eb_table::{DateOrder, Decimal, Options, Reader, Table};

use crate::Console;
use crate::bar::Bar;

/// What a user may say about a file whose layout is ambiguous.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Reading (rarely needed)")]
pub(crate) struct Dialect {
    /// One more spelling of "missing", such as -99.99; may be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    na: Vec<String>,
    /// Pass over the first N lines
    #[arg(long, value_name = "N")]
    skip: Option<u64>,
    /// The separator: one character, "tab", or "space" for any run of blanks
    #[arg(long, value_name = "C", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark
    #[arg(long, value_name = "MARK", value_parser = PossibleValuesParser::new(["point", "comma"]).map(decimal))]
    decimal: Option<Decimal>,
    /// The order of day, month and year in dates such as 01/02/2024
    #[arg(long, value_name = "ORDER", value_parser = PossibleValuesParser::new(["dmy", "mdy", "ymd"]).map(date_order))]
    dates: Option<DateOrder>,
    /// Whether two words may stand for 0 and 1.
    #[arg(skip)]
    two_words: bool,
}

fn delimiter(text: &str) -> std::result::Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" | b"\t" => Ok(b'\t'),
        b"space" | b" " => Ok(b' '),
        &[mark] if mark.is_ascii_punctuation() && !b"\".+-#".contains(&mark) => Ok(mark),
        _ => Err("must be \"tab\", \"space\", or one punctuation mark that is no part of a number"),
    }
}

fn decimal(name: String) -> Decimal {
    if name == "comma" { Decimal::Comma } else { Decimal::Point }
}

fn date_order(name: String) -> DateOrder {
    match name.as_str() {
        "dmy" => DateOrder::DayFirst,
        "mdy" => DateOrder::MonthFirst,
        _ => DateOrder::YearFirst,
    }
}

impl Dialect {
    /// The same, for a table whose response may be two words.
    pub fn with_two_words(&self, two_words: bool) -> Self {
        Self { two_words, ..self.clone() }
    }

    /// What carries over from a user's table to their list of points.
    pub fn spelling(&self) -> Self {
        Self { decimal: self.decimal, dates: self.dates, ..Self::default() }
    }

    /// Refuses every option that was given, since there is no table to read.
    pub fn refuse(&self, reason: &str) -> Result<()> {
        let Self { na, skip, delimiter, decimal, dates, .. } = self;
        let given = [
            ("na", !na.is_empty()),
            ("skip", skip.is_some()),
            ("delimiter", delimiter.is_some()),
            ("decimal", decimal.is_some()),
            ("dates", dates.is_some()),
        ];
        eb_app::options::refuse_given(&given, reason)
    }
}

pub(crate) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// An error that starts with the name of the file.
pub(crate) fn in_file(path: &Path, error: impl std::fmt::Display) -> Error {
    let name = if is_standard(path) { "standard input".into() } else { path.to_string_lossy() };
    Error::data(format!("{name}: {error}"))
}

/// The file's bytes, and their number if it is known.
pub(crate) fn open<'a>(path: &Path, console: &'a mut Console) -> Result<(Box<dyn Read + Send + 'a>, u64)> {
    if is_standard(path) {
        return Ok((Box::new(&mut *console.input), 0));
    }
    let file = File::open(path).map_err(|error| in_file(path, error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    Ok((Box::new(file), size))
}

/// A table whose header has been read.
pub(crate) struct Input<'a> {
    path: &'a Path,
    reader: Reader<'a>,
    size: u64,
    bar: &'a Bar,
}

impl<'a> Input<'a> {
    pub fn open(path: &'a Path, dialect: &Dialect, console: &'a mut Console) -> Result<Self> {
        let options = Options {
            skip: dialect.skip.unwrap_or(0),
            delimiter: dialect.delimiter,
            missing: dialect.na.iter().map(|spelling| spelling.trim().to_owned()).collect(),
            decimal: dialect.decimal,
            date_order: dialect.dates,
            two_words: dialect.two_words,
            ..Options::default()
        };
        let bar = console.bar;
        let (bytes, size) = open(path, console)?;
        let reader = Reader::new(bytes, options).map_err(|error| in_file(path, error))?;
        Ok(Self { path, reader, size, bar })
    }

    /// The columns that were named. Of the `needed` roles, x and y, each that was not named takes one of the
    /// columns left over, if these leave no choice.
    pub fn choose(&self, keys: Roles<&String>, [needs_x, needs_y]: [bool; 2]) -> Result<Roles<usize>> {
        let found = keys.map(|key| self.reader.find(key));
        if let Some(error) = found.as_ref().into_array().into_iter().find_map(|column| column?.as_ref().err())
        {
            return Err(in_file(self.path, error));
        }
        let mut roles = found.map(|column| column.unwrap_or_default());
        let (lacks_x, lacks_y) = (needs_x && roles.x.is_none(), needs_y && roles.y.is_none());
        if !lacks_x && !lacks_y {
            return Ok(roles);
        }
        let mut spare = self.reader.columns();
        spare.retain(|&column| !roles.into_array().contains(&Some(column)));
        match (lacks_x, lacks_y, &spare[..]) {
            (true, true, &[x, y]) => (roles.x, roles.y) = (Some(x), Some(y)),
            (_, true, &[y]) => roles.y = Some(y),
            (true, false, &[x]) => roles.x = Some(x),
            (true, false, []) if needs_y => {}
            _ => {
                let which = if lacks_x && lacks_y { "the columns with --x and --y" } else { "a column" };
                let reason = format!("choose {which}; the columns are {}", self.reader.listing());
                return Err(Error::setting(if lacks_x { "x" } else { "y" }, reason));
            }
        }
        Ok(roles)
    }

    /// Reads the columns, and gives each role's position in the table.
    pub fn read(self, roles: Roles<usize>) -> Result<(Table, Roles<usize>, Labels)> {
        let name = |column: Option<usize>, default: &str| {
            column.and_then(|column| self.reader.name(column)).unwrap_or(default).to_owned()
        };
        let (x, y) = (name(roles.x, "x"), name(roles.y, "y"));
        let values: Vec<usize> = Roles { group: None, ..roles }.into_array().into_iter().flatten().collect();
        let progress = |bytes| {
            self.bar.update("reading", bytes, self.size);
            true
        };
        let table =
            self.reader.read(&values, roles.group, &progress).map_err(|error| in_file(self.path, error))?;
        let mut next = 0..;
        let positions = roles.map(|_| next.next().unwrap_or_default());
        if (usize::from(roles.x.is_some())..values.len()).any(|position| table.is_date(position)) {
            return Err(in_file(self.path, "only x may hold dates, but another chosen column does"));
        }
        let labels = Labels { x, y, dates: table.is_date(0) };
        Ok((table, positions, labels))
    }

    /// The only column, or the one called `name`, in which nothing may be missing; and whether it holds dates.
    pub fn list(self, option: &str, name: &str) -> Result<(Vec<f64>, bool)> {
        let path = self.path;
        let column = match self.reader.columns()[..] {
            [only] => only,
            _ => self.reader.find(name).map_err(|_| {
                let listing = self.reader.listing();
                in_file(
                    path,
                    format!("--{option} needs one column, or one called {name:?}, but there are {listing}"),
                )
            })?,
        };
        let (table, _, labels) = self.read(Roles { x: Some(column), ..Roles::default() })?;
        let columns =
            table.resident().ok_or_else(|| in_file(path, format!("too many values for --{option}")))?;
        match columns[0].iter().position(|value| !value.is_finite()) {
            Some(row) => Err(in_file(
                path,
                format!("line {}: the value is missing or infinite", table.line(row as u64)),
            )),
            None => Ok((columns[0].to_vec(), labels.dates)),
        }
    }
}
