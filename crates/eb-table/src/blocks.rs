//! Cuts the input into blocks of whole records, which threads can parse apart.

use std::io::Read;

use memchr::{memchr, memrchr2};

use crate::record::{BLANKS, Cursor, Quote, follow_quote, is_line_end, is_padding};
use crate::{Error, Result};

/// Small enough to stay in a core's cache between reading and parsing.
const BLOCK_BYTES: usize = 1 << 18;
/// The text in which the layout and the columns' formats are found.
const HEAD_BYTES: usize = 1 << 20;
/// Held back from each block, so that a footer lies wholly in the last.
const FOOTER_BYTES: usize = 1 << 13;
/// The stated limit on a line.
const LONGEST_RECORD: usize = 16 << 20;

pub(crate) struct Blocks<'a> {
    input: Box<dyn Read + Send + 'a>,
    /// Text that has been read, and from `taken` on, not yet handed out.
    pending: Vec<u8>,
    taken: usize,
    exhausted: bool,
}

fn too_long() -> Error {
    let limit = LONGEST_RECORD >> 20;
    Error::Table(format!("a line is longer than the limit of {limit} MB, or a quote is never closed"))
}

impl<'a> Blocks<'a> {
    pub fn new(input: impl Read + Send + 'a) -> Self {
        let decoded =
            encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        Self { input: Box::new(decoded), pending: Vec::new(), taken: 0, exhausted: false }
    }

    /// Reads until `buffer` holds `length` bytes or the input ends. What `buffer` holds beyond `filled` is
    /// overwritten: reusing it saves clearing it.
    fn fill(&mut self, buffer: &mut Vec<u8>, mut filled: usize, length: usize) -> Result<()> {
        while filled < length && !self.exhausted {
            if buffer.len() <= filled {
                buffer.resize(length.min(2 * filled + (1 << 14)), 0);
            }
            let end = buffer.len().min(length);
            match self.input.read(&mut buffer[filled..end]) {
                Ok(count) => (filled, self.exhausted) = (filled + count, count == 0),
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        buffer.truncate(filled);
        Ok(())
    }

    /// Drops `skip` lines, and reads the head.
    pub fn load_head(&mut self, mut skip: u64) -> Result<()> {
        loop {
            let mut head = self.pending.split_off(std::mem::take(&mut self.taken));
            let filled = head.len();
            if filled > LONGEST_RECORD {
                return Err(too_long());
            }
            self.fill(&mut head, filled, HEAD_BYTES.max(2 * filled))?;
            self.pending = head;
            let mut cursor = Cursor::new(self.head(), BLANKS);
            let had_skipped = skip == 0;
            while skip > 0 && !cursor.is_done() {
                cursor.skip_line();
                skip -= 1;
            }
            let is_ready = had_skipped && !cursor.is_done();
            self.taken = cursor.at;
            if is_ready || self.exhausted {
                return Ok(());
            }
        }
    }

    /// The whole lines that have been read and not handed out.
    pub fn head(&self) -> &[u8] {
        let text = &self.pending[self.taken..];
        if self.exhausted { text } else { &text[..after_last_line(text, text.len().saturating_sub(1))] }
    }

    pub fn advance(&mut self, bytes: usize) {
        self.taken += bytes;
    }

    /// Whether what is left is too short to be worth more than one thread.
    pub fn is_short(&self) -> bool {
        self.exhausted && self.pending.len() - self.taken <= BLOCK_BYTES
    }

    /// Puts the next block in `block`, and says whether it is the last.
    pub fn next(&mut self, block: &mut Vec<u8>, delimiter: u8) -> Result<bool> {
        let mut length = BLOCK_BYTES;
        loop {
            let waiting = &self.pending[self.taken..];
            let filled = waiting.len().min(length);
            let is_all = filled == waiting.len();
            block.resize(block.len().max(filled), 0);
            block[..filled].copy_from_slice(&waiting[..filled]);
            self.fill(block, filled, length)?;
            if is_all && self.exhausted {
                return Ok(true);
            }
            let cut = last_record_end(block, block.len() - FOOTER_BYTES, delimiter);
            if is_all {
                self.pending.clear();
                self.pending.extend_from_slice(&block[cut..]);
                self.taken = 0;
            } else {
                self.taken += cut;
            }
            if cut > 0 {
                block.truncate(cut);
                return Ok(false);
            }
            if length > LONGEST_RECORD {
                return Err(too_long());
            }
            length *= 2;
        }
    }
}

/// The position after the last line end that starts before `limit`.
fn after_last_line(text: &[u8], limit: usize) -> usize {
    memrchr2(b'\n', b'\r', &text[..limit])
        .map_or(0, |at| at + 1 + usize::from(text[at..].starts_with(b"\r\n")))
}

/// The position after the last line end before `limit` that lies outside quotes.
fn last_record_end(text: &[u8], limit: usize, delimiter: u8) -> usize {
    let (mut from, mut cut) = (0, 0);
    loop {
        let quote = memchr(b'"', &text[from..limit]).map_or(limit, |offset| from + offset);
        if memrchr2(b'\n', b'\r', &text[from..quote]).is_some() {
            cut = after_last_line(text, quote);
        }
        if quote == limit {
            return cut;
        }
        let before =
            text[..quote].iter().rev().find(|&&byte| delimiter == BLANKS || !is_padding(byte, delimiter));
        let opens_field =
            before.is_none_or(|&byte| byte == delimiter || is_line_end(byte) || is_padding(byte, delimiter));
        from = match opens_field.then(|| follow_quote(text, quote, delimiter)) {
            Some(Quote::ClosedAt(close)) if close < limit => close + 1,
            Some(Quote::ClosedAt(_) | Quote::Open) => return cut,
            Some(Quote::Stray) | None => quote + 1,
        };
    }
}
