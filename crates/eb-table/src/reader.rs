//! Opens a table, finds its columns and reads them.

use std::io::Read;

use crate::blocks::Blocks;
use crate::cell::format::{Choice, Format, shown_mark};
use crate::cell::{self, Kind, date};
use crate::error::excerpt;
use crate::layout::Layout;
use crate::parse::{Parser, Role};
use crate::record::{Cursor, first_line, is_comment};
use crate::{DateOrder, Error, Options, Result, Table, pipeline};

/// The rows from which a column's format is chosen, unless they leave it open.
const FORMAT_ROWS: usize = 100;
/// The columns that a message lists.
const LISTED_COLUMNS: usize = 40;

/// A table whose layout is known and whose rows are still to be read. Columns count from 0.
pub struct Reader<'a> {
    blocks: Blocks<'a>,
    layout: Layout,
    options: Options,
}

impl<'a> Reader<'a> {
    /// Reads the head of `input`, which is UTF-8, or UTF-16 with a byte-order mark.
    pub fn new(input: impl Read + Send + 'a, options: Options) -> Result<Self> {
        let mut blocks = Blocks::new(input);
        blocks.load_head(options.skip)?;
        let layout = Layout::find(blocks.head(), &options)?;
        blocks.advance(layout.start);
        Ok(Self { blocks, layout, options })
    }

    /// A column's name in the header.
    pub fn name(&self, column: usize) -> Option<&str> {
        self.layout.header.names.get(column).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// The columns that hold something. That leaves out the empty one after a closing separator, the
    /// unnamed row numbers that R and pandas write first, and times of day that belong to the dates before them.
    pub fn columns(&self) -> Vec<usize> {
        let Layout { kinds, header, .. } = &self.layout;
        let has_names = self.layout.is_numbered || header.names.iter().any(|name| !name.is_empty());
        let is_index = |column: usize| column == 0 && has_names && self.counts_rows();
        let is_void = |column: usize| {
            self.name(column).is_none() && (kinds[column] == Kind::Missing || is_index(column))
        };
        let is_part_of_date = |column: usize| kinds.len() > 2 && self.is_time_of_day(column);
        (0..kinds.len()).filter(|&column| !is_void(column) && !is_part_of_date(column)).collect()
    }

    /// Whether a column holds the time of day for the dates in the one before it.
    fn is_time_of_day(&self, column: usize) -> bool {
        let is_named_so = |name: &str| {
            ["time", "zeit", "uhrzeit", "hour", "heure", "hora"]
                .iter()
                .any(|word| cell::loose(name).starts_with(word))
        };
        let first = &self.layout.first_cells;
        let is_day = |cell: &[u8]| {
            !cell.contains(&b':')
                && [DateOrder::DayFirst, DateOrder::MonthFirst]
                    .iter()
                    .any(|&order| date::parse(cell, Some(order)).is_some())
        };
        column > 0
            && self.layout.kinds.get(column) == Some(&Kind::Value)
            && self.name(column).is_none_or(is_named_so)
            && date::hours(&first[column]).is_some()
            && is_day(&first[column - 1])
    }

    fn counts_rows(&self) -> bool {
        let cells = self.cells(0, FORMAT_ROWS).1;
        let counts_from =
            |start: usize| cells.iter().zip(start..).all(|(cell, row)| *cell == row.to_string().as_bytes());
        counts_from(0) || counts_from(1)
    }

    /// The columns, as a message lists them.
    pub fn listing(&self) -> String {
        let columns = self.columns();
        let entry = |&column: &usize| match self.name(column) {
            Some(name) => format!("{} {}", column + 1, excerpt(name.as_bytes())),
            None => (column + 1).to_string(),
        };
        let listed: Vec<_> = columns.iter().take(LISTED_COLUMNS).map(entry).collect();
        listed.join(", ") + if columns.len() > LISTED_COLUMNS { ", ..." } else { "" }
    }

    /// The column with this name, or at this position counted from 1. If no name is equal to `key`, letter
    /// case, spaces, punctuation and a unit in brackets are ignored.
    pub fn find(&self, key: &str) -> Result<usize> {
        let Layout { kinds, header, .. } = &self.layout;
        let position =
            key.trim().parse::<usize>().ok().filter(|position| (1..=kinds.len()).contains(position));
        let mut found = header.matches(key, position.is_none());
        if found.len() > 1 && found.iter().any(|&column| kinds[column] == Kind::Value) {
            found.retain(|&column| kinds[column] == Kind::Value);
        }
        let key = excerpt(key.as_bytes());
        match (&found[..], position) {
            (&[column], _) => Ok(column),
            (_, Some(position)) => Ok(position - 1),
            ([], _) => {
                Err(Error::Table(format!("there is no column {key}; the columns are {}", self.listing())))
            }
            _ => Err(Error::Table(format!(
                "several columns are called {key}; give a position: {}",
                self.listing()
            ))),
        }
    }

    /// The lines and the cells of a column that are not missing, in the head's first `rows` records.
    fn cells(&self, column: usize, rows: usize) -> (Vec<u64>, Vec<Vec<u8>>) {
        let mut cursor = Cursor::new(self.blocks.head(), self.layout.delimiter);
        let (mut lines, mut cells) = (Vec::new(), Vec::new());
        for record in (0..).take(rows) {
            if cursor.is_done() {
                break;
            } else if is_comment(first_line(cursor.rest())) {
                cursor.skip_line();
                continue;
            }
            let line = self.layout.line + record + cursor.quoted_lines;
            let cell = cursor.record().get(column).map(|field| cell::plain(field.text));
            if let Some(cell) = cell.filter(|cell| !cell::is_missing(cell, &self.options.missing)) {
                lines.push(line);
                cells.push(cell.into_owned());
            }
        }
        (lines, cells)
    }

    fn format(&self, column: usize) -> Result<Choice> {
        let mut cursor = Cursor::new(self.blocks.head(), self.layout.delimiter);
        let fields: Vec<_> =
            (0..FORMAT_ROWS).flat_map(|_| cursor.record().into_iter().zip(&self.layout.kinds)).collect();
        let elsewhere =
            shown_mark(fields.iter().filter(|(_, kind)| **kind == Kind::Value).map(|(field, _)| field.text));
        let choose = |rows| {
            let (lines, cells) = self.cells(column, rows);
            let choice = match self.options.two_words && self.layout.kinds[column] == Kind::Text {
                true => Format::two_words(&cells)
                    .ok_or((0, "the head of the table holds only one word".to_owned())),
                false => Format::choose(&cells, elsewhere, self.layout.delimiter, &self.options),
            };
            let place = self.layout.describe(column);
            let refuse = |(at, reason): (usize, String)| Error::Line {
                line: lines.get(at).copied().unwrap_or(self.layout.line),
                reason: format!("in {place}, {reason}"),
            };
            choice
                .map(|(format, note)| ((format, note.map(|note| format!("in {place}, {note}"))), cells.len()))
                .map_err(refuse)
        };
        match choose(FORMAT_ROWS) {
            Ok((sure @ (_, None), 1..)) => Ok(sure),
            _ => choose(usize::MAX).map(|(choice, _)| choice),
        }
    }

    /// Reads `columns` as numbers or dates, and then `label` as the names of groups. `progress` hears how many
    /// bytes of text are done, and stops the reading by returning false.
    pub fn read(
        self,
        columns: &[usize],
        label: Option<usize>,
        progress: &(dyn Fn(u64) -> bool + Sync),
    ) -> Result<Table> {
        let width = self.layout.kinds.len();
        if columns.is_empty() || columns.iter().chain(&label).any(|&column| column >= width) {
            return Err(Error::Table(format!("choose among the columns {}", self.listing())));
        }
        if let Some(label) = label.filter(|label| columns.contains(label)) {
            return Err(Error::Table(format!(
                "{} cannot both be fitted and name the groups",
                self.layout.describe(label)
            )));
        }
        let mut table = Table::new(columns.len() + usize::from(label.is_some()), self.options.memory);
        table.notes.clone_from(&self.layout.notes);
        let mut roles = vec![Role::Ignore; width];
        for &column in columns {
            let (format, note) = self.format(column)?;
            table.notes.extend(note);
            table.dates.push(format.is_date());
            roles[column] = Role::Value(format);
        }
        label.into_iter().for_each(|column| roles[column] = Role::Label);
        let timed = columns
            .iter()
            .copied()
            .find(|&column| self.is_time_of_day(column + 1) && roles[column + 1] == Role::Ignore);
        if let Some(date) = timed {
            roles[date + 1] = Role::Value(Format::Clock);
            let [dates, times] = [date, date + 1].map(|column| self.layout.describe(column));
            table.notes.push(format!("the times in {times} are added to the dates in {dates}"));
        }
        let outputs = columns.iter().copied().chain(label).collect();
        let mut parser = Parser::new(&self.layout, outputs, roles, &self.options.missing);
        parser.timed = timed;
        pipeline::run(self.blocks, &parser, table, progress)
    }
}
