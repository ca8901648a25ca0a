//! Notes and totals below the rows.

use super::Layout;
use crate::cell::{self, Kind};
use crate::record::{Cursor, Field, is_comment, is_filler, is_line_end};

/// More lines of text than this are not a footer, but a fault to report.
const MOST_LINES: usize = 50;
const SUMMARIES: [&str; 14] = [
    "total",
    "totals",
    "grandtotal",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "mean",
    "average",
    "avg",
    "median",
    "stdev",
    "count",
    "overall",
];

/// Where the footer starts in the last block of the input, if it has one.
pub(crate) fn find(block: &[u8], layout: &Layout, missing: &[String]) -> Option<usize> {
    let (mut end, mut found, mut lines) = (block.len(), None, 0);
    while end > 0 && lines < MOST_LINES {
        let start = block[..end].iter().rposition(|&byte| is_line_end(byte)).map_or(0, |at| at + 1);
        let line = &block[start..end];
        let fields = Cursor::new(line, layout.delimiter).record();
        if !is_filler(&fields) && !is_comment(line) {
            let ends_quoted_field = memchr::memchr_iter(b'"', line).count() % 2 == 1;
            if ends_quoted_field
                || !(is_prose(&fields, layout, missing) || is_summary(&fields, &block[..start]))
            {
                break;
            }
            (found, lines) = (Some(start), lines + 1);
        }
        end = start.saturating_sub(1);
    }
    found
}

fn is_prose(fields: &[Field], layout: &Layout, missing: &[String]) -> bool {
    let kinds: Vec<_> = fields.iter().map(|field| Kind::of(field.text, missing)).collect();
    let holds =
        |kind| kinds.iter().zip(&layout.kinds).any(|(&cell, &column)| column == Kind::Value && cell == kind);
    let filled = fields.iter().filter(|field| !field.text.is_empty()).count();
    let opens_with_words = kinds[0] == Kind::Text && fields.len() != layout.kinds.len();
    let lone_text = kinds[0] == Kind::Text && filled == 1 && fields.len() == 1;
    // Digits without a word are a faulty row.
    let has_words =
        fields.iter().flat_map(|field| field.text).any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
    let has_digits = fields.iter().flat_map(|field| field.text).any(u8::is_ascii_digit);
    (has_words || !has_digits)
        && (lone_text || (holds(Kind::Text) && (!holds(Kind::Value) || opens_with_words)))
}

/// A row labelled as a total, unless that label is an ordinary value of the rows above.
fn is_summary(fields: &[Field], above: &[u8]) -> bool {
    fields.iter().any(|field| {
        SUMMARIES.contains(&cell::loose(&cell::name(field.text)).as_str())
            && memchr::memmem::find(above, field.text).is_none()
    })
}
