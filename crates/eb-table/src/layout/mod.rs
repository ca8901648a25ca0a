//! Finds the table in the head of the input: its separator, its first row and its header.

mod body;
pub(crate) mod footer;
mod header;

use crate::cell::Kind;
use crate::error::excerpt;
use crate::record::{BLANKS, Cursor, Field, UNSPLIT, first_line, is_comment, is_filler};
use crate::{Error, Options, Result};
use body::Body;
pub(crate) use header::Header;

/// In order of preference, where the text leaves a choice.
const DELIMITERS: [u8; 6] = [b'\t', b';', b'|', b',', BLANKS, UNSPLIT];
/// Records with a value that are examined: enough to outnumber those in a long preamble.
const SAMPLE_ROWS: usize = 200;
/// A separator stays in the running if it explains this share of the rows that the best one explains.
const CONTENDER_SHARE: f64 = 0.8;

/// More control characters than this at the very top are no accident: the input is not text.
const STRAY_CONTROLS: usize = 16;

/// Where the rows are, and what their columns hold.
#[derive(Debug)]
pub(crate) struct Layout {
    pub delimiter: u8,
    /// What most cells of each column are; `Missing` only if all are.
    pub kinds: Vec<Kind>,
    pub header: Header,
    /// Whether a line numbers the columns, in place of names.
    pub is_numbered: bool,
    /// The first row's cell in each column.
    pub first_cells: Vec<Vec<u8>>,
    /// The first row's offset in the head, and its line.
    pub start: usize,
    pub line: u64,
    pub notes: Vec<String>,
}

/// A record of the head that is neither blank nor a comment.
struct Record<'a> {
    offset: usize,
    line: u64,
    fields: Vec<Field<'a>>,
    kinds: Vec<Kind>,
}

impl Record<'_> {
    fn count(&self, kind: Kind) -> usize {
        self.kinds.iter().filter(|&&other| other == kind).count()
    }

    /// The number of fields up to the last that holds something.
    fn filled_width(&self) -> usize {
        self.fields.iter().rposition(|field| !field.text.is_empty()).map_or(0, |last| last + 1)
    }
}

/// The first records. If they are a full sample, `reach` shrinks to their end, so that the other separators are
/// judged on the same text.
fn sample<'a>(head: &'a [u8], reach: &mut usize, delimiter: u8, options: &Options) -> Vec<Record<'a>> {
    let mut cursor = Cursor::new(head, delimiter);
    let mut records = Vec::new();
    let (mut lines, mut with_values) = (options.skip, 0);
    // A wrong separator finds no values, and must not read on for ever.
    while cursor.at < *reach && with_values < SAMPLE_ROWS && records.len() < 10 * SAMPLE_ROWS {
        lines += 1;
        if is_comment(first_line(cursor.rest())) {
            cursor.skip_line();
            continue;
        }
        let (offset, line) = (cursor.at, lines + cursor.quoted_lines);
        let fields = cursor.record();
        if !is_filler(&fields) {
            let kinds: Vec<_> = fields.iter().map(|field| Kind::of(field.text, &options.missing)).collect();
            with_values += usize::from(kinds.contains(&Kind::Value));
            records.push(Record { offset, line, fields, kinds });
        }
    }
    if with_values == SAMPLE_ROWS {
        *reach = cursor.at;
    }
    records
}

/// The separator that a first line such as `sep=;` declares to spreadsheets.
fn declared_delimiter(head: &[u8]) -> Option<u8> {
    match first_line(head) {
        [b's', b'e', b'p', b'=', delimiter] | [b'"', b's', b'e', b'p', b'=', delimiter, b'"'] => {
            Some(*delimiter).filter(|delimiter| DELIMITERS.contains(delimiter))
        }
        _ => None,
    }
}

impl Layout {
    /// `head` holds whole lines, and starts after the lines to skip.
    pub fn find(head: &[u8], options: &Options) -> Result<Self> {
        if head.iter().take(512).filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count()
            > STRAY_CONTROLS
        {
            return Err(Error::Table(
                "this is not UTF-8 text; export a workbook as CSV, and unpack a compressed file first".into(),
            ));
        }
        let given = options.delimiter.or(declared_delimiter(head));
        let delimiters = match given {
            Some(delimiter) => vec![delimiter],
            None => DELIMITERS.into_iter().filter(|&delimiter| may_split(head, delimiter)).collect(),
        };
        let mut reach = head.len();
        let mut bodies: Vec<Body> = delimiters
            .into_iter()
            .filter_map(|delimiter| Body::find(sample(head, &mut reach, delimiter, options), delimiter))
            .filter(|body| given.is_some() || body.kinds.len() > 1 || body.delimiter == UNSPLIT)
            .collect();
        let most = bodies.iter().map(|body| body.regular_rows).max().unwrap_or(0);
        bodies.retain(|body| body.regular_rows as f64 >= CONTENDER_SHARE * most as f64);
        let could_be_pairs = bodies.iter().any(|body| body.delimiter == b',');
        if bodies.iter().any(|body| body.delimiter == UNSPLIT) {
            bodies.retain(|body| !body.splits_fractions());
        }
        let merit = |body: &Body| (body.has_header(), body.value_share);
        let best =
            bodies.into_iter().reduce(|best, next| if merit(&next) > merit(&best) { next } else { best });
        let mut body = best.ok_or_else(|| no_table(head, options))?;

        let mut notes = Vec::new();
        if body.delimiter == UNSPLIT && could_be_pairs {
            notes.push(
                "the commas are read as part of the numbers; for two columns, pass --delimiter ,".into(),
            );
        }
        let is_numbered = body.skip_column_numbers(&mut notes);
        let first = &body.records[body.first];
        let header = Header::find(&body, &head[..first.offset], &mut notes)?;
        let mut kinds = body.kinds.clone();
        kinds.resize(header.width(), Kind::Missing);
        let mut first_cells: Vec<_> = first.fields.iter().map(|field| field.text.to_vec()).collect();
        first_cells.resize(header.width(), Vec::new());
        Ok(Self {
            delimiter: body.delimiter,
            kinds,
            header,
            is_numbered,
            first_cells,
            start: first.offset,
            line: first.line,
            notes,
        })
    }

    /// A column as a message names it.
    pub fn describe(&self, column: usize) -> String {
        match self.header.names[column].as_str() {
            "" => format!("column {}", column + 1),
            name => format!("column {}", excerpt(name.as_bytes())),
        }
    }
}

fn may_split(head: &[u8], delimiter: u8) -> bool {
    delimiter == UNSPLIT
        || memchr::memchr2(delimiter, if delimiter == BLANKS { b'\t' } else { delimiter }, head).is_some()
}

fn no_table(head: &[u8], options: &Options) -> Error {
    let reason = if head.trim_ascii().is_empty() && options.skip > 0 {
        format!("nothing is left after skipping {} lines", options.skip)
    } else if head.trim_ascii().is_empty() {
        "the input is empty".into()
    } else {
        "no data rows found: no line near the top holds numbers or dates; if the table starts far down or has \
         an unusual separator, pass --skip or --delimiter"
            .into()
    };
    Error::Table(reason)
}
