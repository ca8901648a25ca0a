//! Parses the chosen columns of one block.

use std::collections::HashMap;

use crate::Decimal;
use crate::cell::format::Format;
use crate::cell::{self, Kind, number};
use crate::error::excerpt;
use crate::layout::Layout;
use crate::lines::LineMap;
use crate::record::{BLANKS, Cursor, Field, first_line, is_comment, is_filler};

/// What is done with one field of each row.
#[derive(Clone, PartialEq)]
pub(crate) enum Role {
    Ignore,
    Value(Format),
    Label,
}

/// The rows of one block. Lines count from 0 at its start.
#[derive(Default)]
pub(crate) struct Parsed {
    /// A label is stored as its position in `labels`.
    pub columns: Vec<Vec<f64>>,
    pub labels: Vec<String>,
    pub line_map: LineMap,
    pub lines: u64,
    /// The first comment that might instead be a row.
    pub doubtful_comment: Option<u64>,
}

/// A line of the block, and what is wrong with it.
pub(crate) type Fault = (u64, String);

pub(crate) struct Parser<'a> {
    pub layout: &'a Layout,
    /// For each column of the result, the field that it comes from.
    outputs: Vec<usize>,
    /// For each field.
    pub roles: Vec<Role>,
    /// A field of dates, to which the time of day in the next field is added.
    pub timed: Option<usize>,
    pub missing: &'a [String],
    missing_numbers: Vec<f64>,
}

#[derive(Default)]
struct Labels<'a> {
    codes: HashMap<&'a [u8], f64>,
    names: Vec<String>,
}

impl<'a> Labels<'a> {
    fn code(&mut self, cell: &'a [u8], missing: &[String]) -> Result<f64, String> {
        if let Some(&code) = self.codes.get(cell) {
            return Ok(code);
        }
        if cell::is_missing_label(cell, missing) {
            return Ok(f64::NAN);
        }
        if str::from_utf8(cell).is_err() {
            return Err(format!("the group name {} is not UTF-8; save the file as UTF-8", excerpt(cell)));
        }
        let code = self.names.len() as f64;
        self.codes.insert(cell, code);
        self.names.push(cell::name(cell));
        Ok(code)
    }
}

impl<'a> Parser<'a> {
    pub fn new(layout: &'a Layout, outputs: Vec<usize>, roles: Vec<Role>, missing: &'a [String]) -> Self {
        let as_number = |text: &String| {
            [Decimal::Point, Decimal::Comma].into_iter().find_map(|mark| number::parse(text.as_bytes(), mark))
        };
        Self {
            layout,
            outputs,
            roles,
            timed: None,
            missing,
            missing_numbers: missing.iter().filter_map(as_number).collect(),
        }
    }

    /// Parses `block` into `parsed`, whose columns' memory is used again.
    pub fn parse(&self, block: &[u8], parsed: &mut Parsed) -> Result<(), Fault> {
        let mut columns = std::mem::take(&mut parsed.columns);
        columns.resize(self.outputs.len(), Vec::new());
        columns.iter_mut().for_each(Vec::clear);
        *parsed = Parsed::default();
        let mut labels = Labels::default();
        let mut values = vec![f64::NAN; self.roles.len()];
        let mut cursor = Cursor::new(block, self.layout.delimiter);
        let (mut rows, mut records) = (0, 0);
        while !cursor.is_done() {
            let (start, quoted_lines) = (cursor.at, cursor.quoted_lines);
            let line = records + quoted_lines;
            records += 1;
            if self.regular_row(&mut cursor, &mut values, &mut labels).is_none() {
                (cursor.at, cursor.quoted_lines) = (start, quoted_lines);
                if is_comment(first_line(cursor.rest())) {
                    if self.layout.kinds[0] == Kind::Text && cursor.clone().record().len() == self.roles.len()
                    {
                        parsed.doubtful_comment.get_or_insert(line);
                    }
                    cursor.skip_line();
                    continue;
                }
                if !self
                    .other_record(&mut cursor, &mut values, &mut labels)
                    .map_err(|reason| (line, reason))?
                {
                    continue;
                }
            }
            if let Some(date) = self.timed {
                values[date] += values[date + 1] / 24.0;
            }
            for (column, &field) in columns.iter_mut().zip(&self.outputs) {
                column.push(values[field]);
            }
            parsed.line_map.push(rows, line);
            rows += 1;
        }
        for (column, &field) in columns.iter_mut().zip(&self.outputs) {
            if matches!(self.roles[field], Role::Value(Format::Number(_))) && !self.missing_numbers.is_empty()
            {
                column
                    .iter_mut()
                    .filter(|value| self.missing_numbers.contains(value))
                    .for_each(|value| *value = f64::NAN);
            }
        }
        (parsed.columns, parsed.labels, parsed.lines) =
            (columns, labels.names, records + cursor.quoted_lines);
        Ok(())
    }

    /// The fast path: a row of the usual width in which some chosen cell holds a value, and none a fault.
    #[inline(always)]
    fn regular_row<'b>(
        &self,
        cursor: &mut Cursor<'b>,
        values: &mut [f64],
        labels: &mut Labels<'b>,
    ) -> Option<()> {
        cursor.skip_padding();
        if cursor.peek() == b'#' {
            return None;
        }
        let (mut ended, mut has_value) = (false, false);
        for (role, value) in self.roles.iter().zip(values) {
            if ended {
                return None;
            }
            if let Role::Value(Format::Number(mark)) = role {
                let start = cursor.at;
                if let Some((number, last)) = bare_number(cursor, *mark) {
                    (*value, ended, has_value) = (number, last, true);
                    continue;
                }
                cursor.at = start;
            }
            let field;
            (field, ended) = cursor.field();
            match role {
                Role::Ignore => {}
                Role::Value(format) => {
                    *value = format.read(field.text, self.missing).ok()?;
                    has_value |= !value.is_nan();
                }
                Role::Label => *value = labels.code(field.text, self.missing).ok()?,
            }
        }
        (ended && has_value).then_some(())
    }

    /// Reads any other record, and says whether it is a row.
    #[cold]
    fn other_record<'b>(
        &self,
        cursor: &mut Cursor<'b>,
        values: &mut [f64],
        labels: &mut Labels<'b>,
    ) -> Result<bool, String> {
        let text = first_line(cursor.rest());
        let fields = cursor.record();
        if is_filler(&fields) || self.layout.header.is_repeated_by(&fields) {
            return Ok(false);
        }
        if let Some(hint) = self.width_fault(&fields) {
            let (found, expected) = (fields.len(), self.roles.len());
            return Err(format!(
                "the table has {expected} columns, but {} has {found}; {hint}",
                excerpt(text)
            ));
        }
        for (field, role) in self.roles.iter().enumerate() {
            let cell = fields.get(field).map_or(&[][..], |field| field.text);
            let value = match role {
                Role::Value(format) => format.read(cell, self.missing),
                Role::Label => labels.code(cell, self.missing),
                Role::Ignore => continue,
            };
            values[field] =
                value.map_err(|reason| format!("in {}, {reason}", self.layout.describe(field)))?;
        }
        Ok(true)
    }

    /// What to do about a record whose width leaves in doubt which cell is in which column.
    fn width_fault(&self, fields: &[Field]) -> Option<&'static str> {
        let (width, kinds) = (self.roles.len(), &self.layout.kinds);
        if self.layout.delimiter == BLANKS {
            // A remark at the end of a row may be absent, or have several words.
            let remark = kinds.iter().rposition(|&kind| kind == Kind::Value).map_or(0, |last| last + 1);
            let in_remark = remark < width
                && fields.len() >= remark
                && kinds[..remark].iter().all(|&kind| kind == Kind::Value)
                && self.roles[remark..].iter().all(|role| *role == Role::Ignore);
            return (fields.len() != width && !in_remark)
                .then_some("between blanks, write a missing value as NA and put text with spaces in quotes");
        }
        if fields.iter().skip(width).any(|field| !field.text.is_empty()) {
            return Some("put a value that holds the separator in quotes");
        }
        let is_lone_text =
            matches!(fields, [only] if width > 1 && Kind::of(only.text, self.missing) == Kind::Text);
        is_lone_text.then_some("start a remark with #, or pass --skip if the table starts further down")
    }
}

/// A field that holds a number and nothing else, perhaps in quotes; and whether it is the record's last.
#[inline(always)]
fn bare_number(cursor: &mut Cursor, mark: Option<Decimal>) -> Option<(f64, bool)> {
    cursor.skip_padding();
    let is_quoted = cursor.peek() == b'"';
    cursor.at += usize::from(is_quoted);
    let (number, length) = match mark {
        Some(Decimal::Comma) if cursor.delimiter == b',' && !is_quoted => return None,
        Some(Decimal::Comma) => number::start_with_comma(cursor.rest())?,
        _ => fast_float2::parse_partial(cursor.rest()).ok()?,
    };
    cursor.at += length;
    if is_quoted {
        (cursor.peek() == b'"').then(|| cursor.at += 1)?;
    }
    Some((number, cursor.end_field()?))
}
