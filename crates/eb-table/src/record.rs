//! Splits text into records and fields.

use memchr::{memchr, memchr2, memchr2_iter};

/// The separator that stands for any run of spaces and tabs.
pub(crate) const BLANKS: u8 = b' ';
/// The separator of a table with one column: a line end, so it never splits a line.
pub(crate) const UNSPLIT: u8 = b'\n';

/// One field, without its padding and its enclosing quotes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'a> {
    pub text: &'a [u8],
    pub quoted: bool,
}

/// What a quote at the start of a field turns out to be.
pub(crate) enum Quote {
    /// It encloses the field, up to the quote at this position.
    ClosedAt(usize),
    /// It is part of the text, as the next quote does not end a field.
    Stray,
    /// The text ends before another quote.
    Open,
}

pub(crate) fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

pub(crate) fn is_padding(byte: u8, delimiter: u8) -> bool {
    byte == b' ' || (byte == b'\t' && delimiter != b'\t')
}

/// The number of line ends: LF, CRLF or a lone CR.
pub(crate) fn count_lines(bytes: &[u8]) -> u64 {
    let ends_line = |&at: &usize| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
    memchr2_iter(b'\n', b'\r', bytes).filter(ends_line).count() as u64
}

/// The first line, without its end.
pub(crate) fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())]
}

/// Whether a line starts with `#`, other than as a spreadsheet's error value such as `#N/A`.
pub(crate) fn is_comment(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    line.starts_with(b"#") && !crate::cell::starts_with_error_value(line)
}

/// Follows the quote at `start`.
pub(crate) fn follow_quote(bytes: &[u8], start: usize, delimiter: u8) -> Quote {
    let mut at = start + 1;
    loop {
        let Some(offset) = memchr(b'"', &bytes[at..]) else { return Quote::Open };
        let close = at + offset;
        if bytes.get(close + 1) == Some(&b'"') {
            at = close + 2;
            continue;
        }
        let mut after = Cursor { bytes, at: close + 1, delimiter, quoted_lines: 0 };
        return if after.end_field().is_some() { Quote::ClosedAt(close) } else { Quote::Stray };
    }
}

/// A position in text that holds whole records.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
    pub delimiter: u8,
    /// Line ends passed inside quotes.
    pub quoted_lines: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], delimiter: u8) -> Self {
        Self { bytes, at: 0, delimiter, quoted_lines: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    /// The next byte; the end of the text reads as a line end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.bytes.get(self.at).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    pub fn skip_padding(&mut self) {
        while is_padding(self.peek(), self.delimiter) {
            self.at += 1;
        }
    }

    /// Moves to the start of the next line.
    pub fn skip_line(&mut self) {
        self.at += first_line(self.rest()).len();
        self.end_field();
    }

    /// Passes the separator or line end that follows a field, and says whether the record ended. `None` if
    /// something else follows.
    #[inline(always)]
    pub fn end_field(&mut self) -> Option<bool> {
        let start = self.at;
        loop {
            match self.peek() {
                b'\n' => {
                    self.at = self.bytes.len().min(self.at + 1);
                    return Some(true);
                }
                b'\r' => {
                    self.at += 1 + usize::from(self.bytes.get(self.at + 1) == Some(&b'\n'));
                    return Some(true);
                }
                byte if is_padding(byte, self.delimiter) => self.at += 1,
                byte if byte == self.delimiter => {
                    self.at += 1;
                    return Some(false);
                }
                _ if self.delimiter != BLANKS || self.at == start => return None,
                b'#' if self.rest().starts_with(b"# ") => self.at += first_line(self.rest()).len(),
                _ => return Some(false),
            }
        }
    }

    /// The next field, and whether it is the record's last.
    #[inline]
    pub fn field(&mut self) -> (Field<'a>, bool) {
        self.skip_padding();
        let start = self.at;
        let field = if self.peek() == b'"'
            && let Quote::ClosedAt(close) = follow_quote(self.bytes, start, self.delimiter)
        {
            let text = &self.bytes[start + 1..close];
            self.quoted_lines += count_lines(text);
            self.at = close + 1;
            Field { text: text.trim_ascii(), quoted: true }
        } else {
            let other = if self.delimiter == BLANKS { b'\t' } else { self.delimiter };
            let ends = |&byte: &u8| byte == self.delimiter || byte == other || is_line_end(byte);
            self.at += self.rest().iter().position(ends).unwrap_or(self.rest().len());
            Field { text: self.bytes[start..self.at].trim_ascii_end(), quoted: false }
        };
        (field, self.end_field().unwrap_or(true))
    }

    /// The fields of the next record.
    pub fn record(&mut self) -> Vec<Field<'a>> {
        let mut fields = Vec::new();
        loop {
            let (field, last) = self.field();
            fields.push(field);
            if last {
                return fields;
            }
        }
    }
}

/// Whether a record holds nothing: it is blank, bare separators, or a rule such as `|---|---|`.
pub(crate) fn is_filler(fields: &[Field]) -> bool {
    let is_rule = |text: &[u8]| {
        let long_enough = text.len() >= if fields.len() == 1 { 4 } else { 3 };
        (long_enough && text.iter().all(|byte| b"-=_:+".contains(byte))) || text.starts_with(b"```")
    };
    // A lone `""` is how a one-column table writes a missing value.
    let missing_value = matches!(fields, [Field { quoted: true, .. }]);
    !missing_value && fields.iter().all(|field| field.text.is_empty() || is_rule(field.text))
}
