//! Dates as people write them, read as days since 1970-01-01 (UTC where an offset is given).

use jiff::civil::{Date, date};
use jiff::{SignedDuration, Timestamp};

use crate::DateOrder;

const EPOCH: Date = date(1970, 1, 1);
const SECONDS_A_DAY: f64 = 86_400.0;
/// Two-digit years from this one on lie in the 1900s, as POSIX has it.
const CENTURY_PIVOT: u32 = 69;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// A date and time as days since 1970-01-01, written in ISO 8601: with the time of day, to the microsecond, if
/// `with_time`. A value beyond the calendar is written as the number it is.
pub fn format_date(days: f64, with_time: bool) -> String {
    let microseconds = (days * SECONDS_A_DAY * 1e6).round();
    match Timestamp::from_microsecond(microseconds as i64) {
        Ok(instant) if days.is_finite() => {
            let civil = jiff::tz::Offset::UTC.to_datetime(instant);
            if with_time { civil.to_string() } else { civil.date().to_string() }
        }
        _ => days.to_string(),
    }
}

/// The days since 1970-01-01 of a date whose spelling leaves no doubt, such as `2024-01-31 12:00`.
pub fn parse_date(text: &str) -> Option<f64> {
    parse(text.trim().as_bytes(), None)
}

#[derive(Clone, Copy)]
enum Part {
    /// A value and its number of digits.
    Digits(u32, usize),
    Month(u32),
}

struct Scanner<'a>(&'a [u8]);

impl<'a> Scanner<'a> {
    fn take(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| wanted(byte)).count());
        self.0 = rest;
        taken
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.0.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        self.0 = &self.0[if found { word.len() } else { 0 }..];
        found
    }

    fn digits(&mut self, most: usize) -> Option<(u32, usize)> {
        let digits = self.take(u8::is_ascii_digit);
        let value = || digits.iter().fold(0, |value, digit| 10 * value + u32::from(digit - b'0'));
        (1..=most).contains(&digits.len()).then(|| (value(), digits.len()))
    }

    /// The position of a name, or of its first three letters or more, in `names`.
    fn name(&mut self, names: &[&str]) -> Option<u32> {
        let length = self.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let prefixes = names.iter().map(|name| name.get(..length).filter(|_| length >= 3));
        prefixes.zip(0..).find_map(|(prefix, index)| self.eat(prefix?).then_some(index))
    }

    fn part(&mut self) -> Option<Part> {
        if !self.0.first()?.is_ascii_digit() {
            return self.name(&MONTHS).map(|index| Part::Month(index + 1));
        }
        let (value, length) = self.digits(4)?;
        if self.0.first().is_some_and(u8::is_ascii_lowercase) {
            let _ordinal = ["st", "nd", "rd", "th"].iter().any(|suffix| self.eat(suffix));
        }
        Some(Part::Digits(value, length))
    }

    fn separator(&mut self) -> Option<u8> {
        self.take(|byte| b"-/., ".contains(byte)).first().copied()
    }

    /// Seconds in `h:mm`, `h:mm:ss` or `h:mm:ss.fff`, with AM or PM.
    fn clock(&mut self) -> Option<f64> {
        let (mut hour, _) = self.digits(2)?;
        self.eat(":").then_some(())?;
        let (minute, _) = self.digits(2).filter(|&(minute, length)| minute < 60 && length == 2)?;
        let mut seconds = 0.0;
        if self.eat(":") {
            seconds = f64::from(self.digits(2).filter(|&(second, _)| second <= 60)?.0);
            if self.eat(".") || self.eat(",") {
                let fraction = self.take(u8::is_ascii_digit).iter().rev();
                seconds += fraction.fold(0.0, |rest, digit| (rest + f64::from(digit - b'0')) / 10.0);
            }
        }
        self.take(|byte| *byte == b' ');
        let afternoon = self.eat("pm");
        if afternoon || self.eat("am") {
            (1..=12).contains(&hour).then_some(())?;
            hour = hour % 12 + if afternoon { 12 } else { 0 };
        }
        Some(f64::from(3600 * hour + 60 * minute) + seconds).filter(|&total| total <= SECONDS_A_DAY)
    }

    /// Seconds ahead of UTC.
    fn offset(&mut self) -> Option<f64> {
        self.take(|byte| *byte == b' ');
        let _utc = self.eat("z") || self.eat("utc") || self.eat("gmt");
        if self.0.is_empty() {
            return Some(0.0);
        }
        let sign = if self.eat("-") { -1.0 } else { self.eat("+").then_some(1.0)? };
        let (hours, minutes) = match self.digits(4)? {
            (both, 4) => (both / 100, both % 100),
            (hours, _) if self.eat(":") => (hours, self.digits(2)?.0),
            (hours, _) => (hours, 0),
        };
        (hours < 24 && minutes < 60 && self.0.is_empty())
            .then(|| sign * f64::from(3600 * hours + 60 * minutes))
    }
}

/// Reads a date with an optional time. `order` is needed only where the text leaves it open.
pub(crate) fn parse(cell: &[u8], order: Option<DateOrder>) -> Option<f64> {
    let mut text = Scanner(cell);
    if text.name(&WEEKDAYS).is_some() {
        text.separator()?;
    }
    let first = text.part()?;
    if let (Part::Digits(year, 4), [b'Q' | b'q', quarter] | [b'-' | b' ', b'Q' | b'q', quarter]) =
        (first, text.0)
    {
        return days(year, 3 * u32::from(quarter.checked_sub(b'1')?) + 1, 1);
    }
    let separator = text.separator()?;
    let second = text.part()?;
    if text.0.is_empty() {
        return month_start(first, second, separator);
    }
    let next_separator = text.separator()?;
    let parts = [first, second, text.part()?];
    let in_digits = parts.iter().all(|part| matches!(part, Part::Digits(..)));
    if in_digits && (separator != next_separator || b", ".contains(&separator)) {
        return None;
    }
    let day = day_of(parts, order)?;
    if text.0.is_empty() {
        return Some(day);
    }
    (!text.take(|byte| b"Tt ,_".contains(byte)).is_empty()).then_some(())?;
    Some(day + (text.clock()? - text.offset()?) / SECONDS_A_DAY)
}

fn day_of(parts: [Part; 3], order: Option<DateOrder>) -> Option<f64> {
    use Part::{Digits, Month};
    let (year, month, day) = match (parts, order) {
        ([year @ Digits(_, 4), Digits(month, _) | Month(month), Digits(day, ..=2)], _)
        | (
            [year @ Digits(_, 2), Digits(month, _) | Month(month), Digits(day, ..=2)],
            Some(DateOrder::YearFirst),
        )
        | ([Digits(day, ..=2), Month(month), year] | [Month(month), Digits(day, ..=2), year], _)
        | ([Digits(day, ..=2), Digits(month, _), year], Some(DateOrder::DayFirst))
        | ([Digits(month, _), Digits(day, ..=2), year], Some(DateOrder::MonthFirst)) => (year, month, day),
        _ => return None,
    };
    days(full_year(year)?, month, day)
}

fn full_year(year: Part) -> Option<u32> {
    match year {
        Part::Digits(year, 4) => Some(year),
        Part::Digits(year, 2) => Some(year + if year < CENTURY_PIVOT { 2000 } else { 1900 }),
        _ => None,
    }
}

/// `2024-01`, `01/2024`, `Jan 2024`, or `Jan-24` as spreadsheets write it.
fn month_start(first: Part, second: Part, separator: u8) -> Option<f64> {
    use Part::{Digits, Month};
    match (first, second) {
        (Month(month), Digits(year, 4)) | (Digits(year, 4), Month(month)) => days(year, month, 1),
        (Month(month), year) if separator == b'-' => days(full_year(year)?, month, 1),
        (Digits(year, 4), Digits(month, _)) | (Digits(month, _), Digits(year, 4)) => {
            days(year, month, 1).filter(|_| b"-/".contains(&separator))
        }
        _ => None,
    }
}

fn days(year: u32, month: u32, day: u32) -> Option<f64> {
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some((date.duration_since(EPOCH).as_secs() / SignedDuration::from_hours(24).as_secs()) as f64)
}

/// Reads `20240131`, in the centuries where eight digits are likely a date.
pub(crate) fn compact(cell: &[u8]) -> Option<f64> {
    let (value, _) = Scanner(cell).digits(8).filter(|&(_, length)| length == 8 && cell.len() == 8)?;
    days(value / 10_000, value / 100 % 100, value % 100).filter(|_| (1700..2300).contains(&(value / 10_000)))
}

/// Reads a time of day as hours.
pub(crate) fn hours(cell: &[u8]) -> Option<f64> {
    let mut text = Scanner(cell);
    text.clock().filter(|_| text.0.is_empty()).map(|seconds| seconds / 3600.0)
}

/// Whether a date's year has two digits only, which leaves its century open.
pub(crate) fn has_short_year(cell: &[u8]) -> bool {
    let before_time = cell.split(|&byte| byte == b':').next().unwrap_or(cell);
    !before_time.split(|byte| !byte.is_ascii_digit()).any(|digits| digits.len() == 4)
}
