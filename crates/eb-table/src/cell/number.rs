//! Numbers as people write them.

use crate::Decimal;

/// Longer than any number written with separators or signs of its own.
const LONGEST: usize = 64;
const CURRENCIES: [&str; 4] = ["$", "€", "£", "¥"];

/// The value of a cell, allowing thousands separators, currency and percent signs, accountants' negatives,
/// Fortran's exponents and truth values.
pub(crate) fn parse(cell: &[u8], mark: Decimal) -> Option<f64> {
    if mark == Decimal::Point
        && let Ok(value) = fast_float2::parse(cell)
    {
        return Some(value);
    }
    if !cell.iter().any(u8::is_ascii_digit) {
        return word(cell);
    }
    let (negative, digits) = match without_unit(cell) {
        [b'(', inner @ .., b')'] | [b'-', inner @ ..] | [inner @ .., b'-'] => (true, inner),
        [b'+', inner @ ..] | inner => (false, inner),
    };
    unsigned(without_unit(digits), mark).map(|value| if negative { -value } else { value })
}

/// Whether a cell is a number as a program writes it.
pub(crate) fn is_bare(cell: &[u8]) -> bool {
    cell.last().is_some_and(u8::is_ascii_digit) && fast_float2::parse::<f64, _>(cell).is_ok()
}

/// The number with a decimal comma at the start of `text`, and its length.
#[inline]
pub(crate) fn start_with_comma(text: &[u8]) -> Option<(f64, usize)> {
    const WINDOW: usize = 32;
    let swap = |byte| if byte == b',' || byte == b'.' { b',' + b'.' - byte } else { byte };
    // An exponent that the window cuts short leaves a letter behind, at which the field fails to end.
    fast_float2::parse_partial(text.first_chunk::<WINDOW>()?.map(swap))
        .ok()
        .filter(|&(_, length)| length < WINDOW)
}

fn word(cell: &[u8]) -> Option<f64> {
    let truths = [("true", 1.0), ("false", 0.0), ("yes", 1.0), ("no", 0.0), ("∞", f64::INFINITY)];
    let truth = truths.into_iter().find(|(word, _)| cell.eq_ignore_ascii_case(word.as_bytes()));
    truth.map(|(_, value)| value).or_else(|| fast_float2::parse(cell).ok())
}

fn without_unit(cell: &[u8]) -> &[u8] {
    if matches!(cell, [b'0'..=b'9' | b'-', .., b'0'..=b'9']) {
        return cell;
    }
    let strip = |sign: &&str| cell.strip_prefix(sign.as_bytes()).or(cell.strip_suffix(sign.as_bytes()));
    CURRENCIES.iter().find_map(strip).or(cell.strip_suffix(b"%")).unwrap_or(cell).trim_ascii()
}

fn unsigned(text: &[u8], mark: Decimal) -> Option<f64> {
    let (decimal, thousands) = match mark {
        Decimal::Point => (b'.', b','),
        Decimal::Comma => (b',', b'.'),
    };
    let separates = |byte: &u8| *byte == thousands || b" '".contains(byte);
    let whole_length = text.iter().take_while(|byte| byte.is_ascii_digit() || separates(byte)).count();
    let (whole, rest) = text.split_at(whole_length);
    if text.len() > LONGEST || (whole.iter().any(separates) && !is_grouped(whole, separates)) {
        return None;
    }
    let mut clean = [0; LONGEST];
    let mut length = 0;
    for &byte in whole.iter().filter(|byte| !separates(byte)).chain(rest) {
        clean[length] = match byte {
            _ if byte == decimal => b'.',
            b'd' | b'D' | b'e' | b'E' => b'e',
            b'+' | b'-' if length > 0 => byte,
            b'0'..=b'9' => byte,
            _ => return None,
        };
        length += 1;
    }
    fast_float2::parse(&clean[..length]).ok()
}

/// Whether digits are grouped in threes, or in twos before the last three as in India.
fn is_grouped(whole: &[u8], separates: impl Fn(&u8) -> bool) -> bool {
    let mut groups = whole.split(separates);
    let first = groups.next().is_some_and(|group| matches!(group, [b'1'..=b'9', ..] if group.len() <= 3));
    let last = groups.next_back().is_some_and(|group| group.len() == 3);
    let indian = whole.contains(&b',');
    first && last && groups.all(|group| group.len() == 3 || (indian && group.len() == 2))
}
