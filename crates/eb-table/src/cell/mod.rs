//! The meaning of one cell: a number, a date, a missing value or text.

pub(crate) mod date;
pub(crate) mod format;
pub(crate) mod number;

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::{DateOrder, Decimal};

/// Spellings of a missing value that no one uses as the name of a group.
const MISSING_LABELS: [&str; 8] = ["", "na", "n/a", "nan", "null", "<na>", "#n/a", "\\n"];
/// Further spellings of a missing number or date.
const MISSING_VALUES: [&str; 11] =
    ["n.a.", "n.a", "n.d.", "nd", "nat", "none", "nil", "missing", "-nan", "\u{2013}", "\u{2014}"];
const ERROR_VALUES: [&str; 10] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!", "#ERROR!"];

/// What a cell looks like before its column's format is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Value,
    Missing,
    Text,
}

impl Kind {
    pub fn of(cell: &[u8], missing: &[String]) -> Self {
        if missing.is_empty() && number::is_bare(cell) {
            return Self::Value;
        }
        let cell = &*plain(cell);
        if is_missing(cell, missing) {
            return Self::Missing;
        }
        let is_number = |mark| number::parse(cell, mark).is_some();
        let is_date = |order| date::parse(cell, Some(order)).is_some();
        let is_value = [Decimal::Point, Decimal::Comma].into_iter().any(is_number)
            || [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter().any(is_date)
            || date::hours(cell).is_some();
        if is_value { Self::Value } else { Self::Text }
    }
}

fn is_among(cell: &[u8], spellings: &[&str]) -> bool {
    spellings.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling.as_bytes()))
}

pub(crate) fn starts_with_error_value(text: &[u8]) -> bool {
    ERROR_VALUES.iter().any(|value| text.starts_with(value.as_bytes()))
}

pub(crate) fn is_missing_label(cell: &[u8], declared: &[String]) -> bool {
    is_among(cell, &MISSING_LABELS) || declared.iter().any(|spelling| spelling.as_bytes() == cell)
}

pub(crate) fn is_missing(cell: &[u8], declared: &[String]) -> bool {
    if declared.is_empty() && cell.last().is_some_and(u8::is_ascii_digit) {
        return false;
    }
    is_missing_label(cell, declared)
        || is_among(cell, &MISSING_VALUES)
        || is_among(cell, &ERROR_VALUES)
        || b"*-.?".iter().any(|mark| cell.iter().all(|byte| byte == mark))
}

/// The cell with full-width digits, no-break spaces and typographic signs replaced by their plain forms.
pub(crate) fn plain(cell: &[u8]) -> Cow<'_, [u8]> {
    if cell.is_ascii() {
        return Cow::Borrowed(cell);
    }
    let simplify = |letter: char| match letter {
        '\u{2212}' | '\u{2013}' => Some('-'),
        '\u{2019}' => Some('\''),
        '\u{feff}' | '\u{200b}' => None,
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(letter as u32 - 0xff01 + u32::from(b'!')),
        _ if letter.is_whitespace() => Some(' '),
        _ => Some(letter),
    };
    let text: String = String::from_utf8_lossy(cell).chars().filter_map(simplify).collect();
    Cow::Owned(text.trim().as_bytes().to_vec())
}

/// A cell as the name of a column or a group, with accents composed so that names that look equal are equal.
pub(crate) fn name(cell: &[u8]) -> String {
    let text = String::from_utf8_lossy(cell).replace("\"\"", "\"");
    text.trim_matches(|letter: char| letter.is_whitespace() || letter.is_control()).nfc().collect()
}

/// A name without its letter case, spaces and punctuation.
pub(crate) fn loose(name: &str) -> String {
    name.nfkc().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
