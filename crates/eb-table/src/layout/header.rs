//! The names of the columns.

use std::collections::BTreeSet;

use super::Record;
use super::body::Body;
use crate::cell::{self, Kind};
use crate::error::excerpt;
use crate::record::{BLANKS, Cursor, Field, is_comment, is_line_end};
use crate::{Error, Result};

/// The lines that name the columns.
#[derive(Debug)]
pub(crate) struct Header {
    /// One name a column, empty where there is none.
    pub names: Vec<String>,
    /// Other lines that might hold the names, such as the units or a comment. A lookup tries them last.
    aliases: Vec<Vec<String>>,
}

fn names_in(fields: &[Field]) -> Vec<String> {
    fields.iter().map(|field| cell::name(field.text)).collect()
}

impl Header {
    /// `preamble` is the text above the first row.
    pub(super) fn find(body: &Body, preamble: &[u8], notes: &mut Vec<String>) -> Result<Self> {
        let width = body.kinds.len();
        let mut headings: Vec<&Record> = body.headings().iter().collect();
        let mut aliases = Vec::new();
        let mut names = if let Some(best) = best_heading(&headings, width) {
            let record = headings.remove(best);
            // In a single column, a faulty first row looks like a name below a title.
            let may_be_row = width == 1 && best > 0 && record.fields[0].text.iter().any(u8::is_ascii_digit);
            if may_be_row || body.in_value_columns(record, Kind::Value) > 0 {
                notes.push(format!(
                    "line {} holds both words and numbers, and is read as the header",
                    record.line
                ));
            }
            aliases.extend(headings.iter().map(|record| names_in(&record.fields)));
            let trimmed = record.filled_width().max(width).min(record.fields.len());
            names_in(&record.fields[..trimmed])
        } else if let Some(names) = offset_names(body)? {
            names
        } else {
            let (names, certain) = commented_names(preamble, body.delimiter, width).unwrap_or_default();
            aliases.push(names.clone());
            if certain { names } else { Vec::new() }
        };
        names.resize(names.len().max(width), String::new());
        Ok(Self { names, aliases })
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// Whether a record further down repeats the header, as when files are joined.
    pub fn is_repeated_by(&self, fields: &[Field]) -> bool {
        let plain =
            |field: &Field| cell::name(field.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(field.text));
        let repeats = |line: &Vec<String>| {
            line.len() == fields.len() && line.iter().zip(fields).all(|(name, field)| *name == plain(field))
        };
        repeats(&self.names) || self.aliases.iter().any(repeats)
    }

    /// The columns called `name`, by the strictest comparison that finds any.
    pub fn matches(&self, name: &str, loosely: bool) -> Vec<usize> {
        let without_unit = |name: &str| cell::loose(name.split(['(', '[']).next().unwrap_or(name));
        let spellings: [&dyn Fn(&str) -> String; 4] =
            [&|name| cell::name(name.as_bytes()), &str::to_lowercase, &cell::loose, &without_unit];
        let lines = || std::iter::once(&self.names).chain(&self.aliases);
        for (strictness, spell) in
            spellings.iter().enumerate().take(if loosely { spellings.len() } else { 1 })
        {
            // A unit that the user typed must match, so it is only ever dropped from the header.
            let wanted = spellings[strictness.min(2)](name);
            for line in lines().filter(|_| !wanted.is_empty()) {
                let found: Vec<_> =
                    (0..line.len().min(self.width())).filter(|&at| spell(&line[at]) == wanted).collect();
                if !found.is_empty() {
                    return found;
                }
            }
        }
        Vec::new()
    }
}

/// The line with the most distinct names: titles and group names leave gaps or repeat, units are bracketed.
fn best_heading(headings: &[&Record], width: usize) -> Option<usize> {
    let distinct = |record: &Record| {
        let is_name = |text: &&[u8]| {
            !matches!(text, [] | [b'(' | b'[', ..] | [b's', b'e', b'p', b'=', ..] | [.., b':'])
        };
        record.fields.iter().map(|field| field.text).filter(is_name).collect::<BTreeSet<_>>().len()
    };
    // Above one column, the upper line is more likely a title; above several, the lower is more likely units.
    let rank = |at: usize| if width == 1 { at } else { headings.len() - at };
    let is_padded_title = |at: usize| width > 2 && headings[at].filled_width() == 1;
    (0..headings.len())
        .filter(|&at| !is_padded_title(at))
        .max_by_key(|&at| (distinct(headings[at]), headings[at].count(Kind::Value) == 0, rank(at)))
}

/// Names on a line with one field too many (`Data: y x`) or too few (R's row names). Any other line of names
/// that does not fit the rows is an error.
fn offset_names(body: &Body) -> Result<Option<Vec<String>>> {
    let Some(above) = body.records[..body.first].last() else { return Ok(None) };
    let (first, width) = (&body.records[body.first], body.kinds.len());
    let (mut names, count) = (names_in(&above.fields), above.fields.len());
    if count == width + 1 && (names[0].ends_with(':') || !names[0].chars().any(char::is_alphanumeric)) {
        return Ok(Some(names.split_off(1)));
    }
    if count + 1 == width && above.fields[0].quoted && first.fields[0].quoted {
        names.insert(0, String::new());
        return Ok(Some(names));
    }
    if body.delimiter != BLANKS && above.filled_width() > 1 && above.count(Kind::Value) == 0 {
        let reason = format!(
            "the row has {width} fields, but the header on line {} has {count}, starting with {}; quote numbers \
             that hold the separator, or pass --skip if that line is a title",
            above.line,
            excerpt(above.fields[0].text)
        );
        return Err(Error::Line { line: first.line, reason });
    }
    Ok(None)
}

/// The fields of a comment just above the rows, and whether they are surely names and not a sentence.
fn commented_names(preamble: &[u8], delimiter: u8, width: usize) -> Option<(Vec<String>, bool)> {
    let mut lines = preamble.rsplit(|&byte| is_line_end(byte)).filter(|line| !line.trim_ascii().is_empty());
    let comment = lines.next().filter(|line| is_comment(line))?;
    let fields = Cursor::new(&comment.trim_ascii_start()[1..], delimiter).record();
    (fields.len() == width).then(|| (names_in(&fields), delimiter != BLANKS || lines.next().is_none()))
}
