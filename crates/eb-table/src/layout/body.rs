//! The rows that one separator finds in the head.

use std::collections::BTreeMap;

use super::Record;
use crate::Decimal;
use crate::cell::{Kind, number};
use crate::record::{BLANKS, Field};

/// Lines above the rows that may belong to the header: group names, names and units.
const HEADER_LINES: usize = 3;

pub(super) struct Body<'a> {
    pub delimiter: u8,
    pub records: Vec<Record<'a>>,
    /// The position of the first row among the records.
    pub first: usize,
    pub kinds: Vec<Kind>,
    /// How many records have the usual width and a value.
    pub regular_rows: usize,
    /// The share of their filled cells that are values.
    pub value_share: f64,
}

impl<'a> Body<'a> {
    pub fn find(records: Vec<Record<'a>>, delimiter: u8) -> Option<Self> {
        let with_values = || records.iter().filter(|record| record.count(Kind::Value) > 0);
        // Prose holds a number here and there; a row is mostly numbers, so it weighs more.
        let mut votes = BTreeMap::new();
        for record in with_values() {
            let values = record.count(Kind::Value) as f64;
            *votes.entry(record.kinds.len()).or_insert(0.0) +=
                values / (values + record.count(Kind::Text) as f64);
        }
        let (width, _) = votes.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let regular: Vec<_> = with_values().filter(|record| record.kinds.len() == width).collect();
        let count =
            |column: usize, kind| regular.iter().filter(|record| record.kinds[column] == kind).count();
        let counts: Vec<_> =
            (0..width).map(|column| (count(column, Kind::Value), count(column, Kind::Text))).collect();
        let kinds = counts.iter().map(|&(values, texts)| match (values, texts) {
            (0, 0) => Kind::Missing,
            _ if values >= texts => Kind::Value,
            _ => Kind::Text,
        });
        let (values, texts) = counts.iter().fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1));
        let mut body = Self {
            delimiter,
            first: 0,
            kinds: kinds.collect(),
            regular_rows: regular.len(),
            value_share: values as f64 / (values + texts) as f64,
            records,
        };
        body.first = body.first_row()?;
        Some(body)
    }

    /// How many of the columns of values hold this kind of cell in `record`.
    pub fn in_value_columns(&self, record: &Record, kind: Kind) -> usize {
        record
            .kinds
            .iter()
            .zip(&self.kinds)
            .filter(|&(&cell, &column)| column == Kind::Value && cell == kind)
            .count()
    }

    fn is_row(&self, record: &Record) -> bool {
        record.kinds.len() == self.kinds.len()
            && self.in_value_columns(record, Kind::Value) > 0
            && self.in_value_columns(record, Kind::Text) == 0
    }

    /// Whether `record` has one field for each column, give or take empty ones at the end.
    pub fn spans(&self, record: &Record) -> bool {
        let filled = self.kinds.iter().rposition(|&kind| kind != Kind::Missing).map_or(0, |last| last + 1);
        record.kinds.len() >= filled && (self.delimiter != BLANKS || record.kinds.len() == self.kinds.len())
    }

    fn is_heading(&self, record: &Record) -> bool {
        self.spans(record) && self.in_value_columns(record, Kind::Value) == 0 && record.count(Kind::Text) > 0
    }

    fn first_row(&self) -> Option<usize> {
        let row_from = |from: usize| (from..self.records.len()).find(|&at| self.is_row(&self.records[at]));
        let mut first = row_from(0)?;
        // Export details such as `Station,12` look like rows of a table whose first column is text.
        if self.kinds[0] == Kind::Text && !self.records[..first].iter().any(|above| self.names_all(above)) {
            let details = self.records[first..].iter().take_while(|record| record.count(Kind::Value) <= 1);
            let header = details.take(self.regular_rows / 2 + 1).position(|record| self.names_all(record));
            first = header.and_then(|header| row_from(first + header)).unwrap_or(first);
        }
        // Faulty or incomplete rows above it are rows too: they must be reported, not passed over.
        while first > 0 && self.is_faulty_row(first - 1) {
            first -= 1;
        }
        // Dashes just below the names say that the columns have no unit.
        let is_dash = |field: &Field| matches!(field.text, b"" | b"-");
        if first > 0 && self.kinds.len() > 1 && self.records[first].fields.iter().all(is_dash) {
            first += 1;
        }
        Some(first)
    }

    fn is_faulty_row(&self, at: usize) -> bool {
        let record = &self.records[at];
        let has_values = self.in_value_columns(record, Kind::Value) > 0;
        let under_header = || self.records[..at].iter().any(|above| self.names_all(above));
        if self.in_value_columns(record, Kind::Text) > 0 {
            let mut nearby = self.records[at.saturating_sub(HEADER_LINES)..at].iter();
            has_values && self.spans(record) && nearby.any(|above| self.names_all(above))
        } else {
            record.count(Kind::Text) == 0 || ((has_values || self.spans(record)) && under_header())
        }
    }

    /// Whether `record` has a name above every column that holds something.
    fn names_all(&self, record: &Record) -> bool {
        let named = |(&cell, &column): (&Kind, &Kind)| cell == Kind::Text || column == Kind::Missing;
        self.is_heading(record) && record.kinds.iter().zip(&self.kinds).all(named)
    }

    /// The records just above the rows that may hold their names, from the top down.
    pub fn headings(&self) -> &[Record<'a>] {
        let above = &self.records[..self.first];
        // A gap above a line parts it from the titles and export details further up.
        let belongs = |&at: &usize| {
            self.spans(&above[at]) && above.get(at + 1).is_none_or(|below| below.line <= above[at].line + 1)
        };
        let count = (0..above.len()).rev().take(HEADER_LINES).take_while(belongs).count();
        &above[above.len() - count..]
    }

    pub fn has_header(&self) -> bool {
        self.headings()
            .iter()
            .any(|record| self.is_heading(record) && record.filled_width() <= self.kinds.len())
    }

    /// Passes over a first row that numbers the columns from 0, as pandas does where they have no names, and
    /// says whether it did. What may as well be data gets a note.
    pub fn skip_column_numbers(&mut self, notes: &mut Vec<String>) -> bool {
        let [first, rest @ ..] = &self.records[self.first..] else { return false };
        let has_index = first.fields.len() > 1 && first.fields[0].text.is_empty();
        let numbers = first.fields.iter().skip(usize::from(has_index)).zip(0..);
        let counts = |(field, number): (&Field, u32)| field.text == number.to_string().as_bytes();
        if rest.len() < 3 || self.has_header() || !numbers.clone().all(counts) {
            return false;
        }
        let firsts = || rest.iter().map(|record| &record.fields[0]);
        let value = |field: &Field| number::parse(field.text, Decimal::Point).unwrap_or(f64::NAN);
        let rises = [0.0].into_iter().chain(firsts().map(value)).is_sorted_by(|a, b| a < b);
        let is_whole = |field: &Field| !field.text.is_empty() && field.text.iter().all(u8::is_ascii_digit);
        // pandas writes every double with a point, even a whole one.
        let all_doubles = !rest.iter().flat_map(|record| &record.fields).any(is_whole);
        let is_header = if has_index { firsts().zip(0..).all(counts) } else { all_doubles && !rises };
        let line = first.line;
        if is_header && !has_index {
            notes.push(format!("line {line} is read as the columns' numbers, which pandas writes; if it is a row, add a header"));
        } else if !is_header && (all_doubles || !rises && first.fields.len() > 1) {
            notes.push(format!(
                "line {line} is read as a row; if it holds the columns' numbers, pass --skip {line}"
            ));
        }
        if is_header {
            self.records.remove(self.first);
        }
        is_header
    }

    /// Whether commas have cut one column of numbers such as `1,05` in two, with no header to say otherwise.
    pub fn splits_fractions(&self) -> bool {
        let leading_zero = |record: &Record| matches!(&record.fields[..], [_, second] if matches!(second.text, [b'0', b'0'..=b'9', ..]));
        self.delimiter == b',' && !self.has_header() && self.records[self.first..].iter().any(leading_zero)
    }
}
