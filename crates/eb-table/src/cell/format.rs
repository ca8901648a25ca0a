//! How a column spells its values, fixed once from the head of the table.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{date, is_missing, number, plain};
use crate::error::excerpt;
use crate::{DateOrder, Decimal, Options};

/// Fewer valid dates in a row than this could be eight-digit numbers by chance.
const COMPACT_DATES: usize = 5;

/// The spelling of one column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Format {
    /// With no mark, the head held only whole numbers, and each cell must speak for itself.
    Number(Option<Decimal>),
    Date(Option<DateOrder>),
    CompactDate,
    Clock,
    /// Two words, for 0 and 1.
    Words([Vec<u8>; 2]),
}

/// A format, and what a user should be told about the choice.
pub(crate) type Choice = (Format, Option<String>);

impl Format {
    /// The value of a cell, NaN if it is missing, or why it has none.
    pub fn read(&self, cell: &[u8], missing: &[String]) -> Result<f64, String> {
        if missing.iter().any(|spelling| spelling.as_bytes() == cell) {
            return Ok(f64::NAN);
        }
        let text = &*plain(cell);
        let value = match *self {
            Self::Number(Some(mark)) => number::parse(text, mark),
            Self::Number(None) => match Marks::of(text) {
                Marks::Either if text.contains(&b',') => return Err(either_mark(cell)),
                _ => number::parse(text, Decimal::Point).or_else(|| number::parse(text, Decimal::Comma)),
            },
            Self::Date(order) => date::parse(text, order),
            Self::CompactDate => date::compact(text),
            Self::Clock => date::hours(text),
            Self::Words(ref words) => {
                words.iter().position(|word| word.eq_ignore_ascii_case(text)).map(|at| at as f64)
            }
        };
        value.or_else(|| is_missing(text, missing).then_some(f64::NAN)).ok_or_else(|| self.refusal(cell))
    }

    fn refusal(&self, cell: &[u8]) -> String {
        let shown = excerpt(cell);
        let other_mark = matches!(Marks::of(cell), Marks::Only(_));
        match self {
            Self::Number(_) if other_mark => {
                format!("{shown} has another decimal mark than the rest of its column")
            }
            Self::Number(_) => {
                format!("{shown} is not a number; if it stands for a missing value, pass --na")
            }
            Self::Date(_) => format!("{shown} is not a valid date in the spelling of the rest of its column"),
            Self::CompactDate => {
                format!("{shown} is not a date like those above it; to read numbers, pass --decimal point")
            }
            Self::Clock => format!("{shown} is not a time of day like those above it"),
            Self::Words([zero, one]) => format!("{shown} is neither {} nor {}", excerpt(zero), excerpt(one)),
        }
    }

    /// The two commonest words of `cells`, in alphabetical order.
    pub fn two_words(cells: &[Vec<u8>]) -> Option<Choice> {
        let mut counts = BTreeMap::new();
        for cell in cells {
            counts.entry(cell.to_ascii_lowercase()).or_insert((0, cell)).0 += 1;
        }
        let mut words: Vec<_> = counts.into_values().collect();
        words.sort_by_key(|&(count, _)| Reverse(count));
        let mut words = words.first_chunk::<2>()?.map(|(_, word)| word.clone());
        words.sort_by_key(|word| word.to_ascii_lowercase());
        let note = format!("{} is read as 0 and {} as 1", excerpt(&words[0]), excerpt(&words[1]));
        Some((Self::Words(words), Some(note)))
    }

    pub fn is_date(&self) -> bool {
        matches!(self, Self::Date(_) | Self::CompactDate)
    }

    /// The format of `cells`, none of them missing. `elsewhere` is the mark that other columns show. An
    /// ambiguity comes back with the position of a cell that shows it.
    pub fn choose(
        cells: &[Vec<u8>],
        elsewhere: Option<Decimal>,
        delimiter: u8,
        options: &Options,
    ) -> Result<Choice, (usize, String)> {
        let mostly =
            |test: &dyn Fn(&[u8]) -> bool| 2 * cells.iter().filter(|cell| test(cell)).count() > cells.len();
        let orders = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
        if mostly(&|cell| orders.iter().any(|&order| date::parse(cell, Some(order)).is_some())) {
            let order = options.date_order.map_or_else(|| date_order(cells), |order| Ok(Some(order)))?;
            let note = date::has_short_year(&cells[0]).then(|| {
                let first = date::parse(&cells[0], order).map(|days| date::format_date(days, false));
                format!(
                    "two-digit years are read as 1969 to 2068: {} is {}",
                    excerpt(&cells[0]),
                    first.unwrap_or_default()
                )
            });
            return Ok((Self::Date(order), note));
        }
        if mostly(&|cell| date::hours(cell).is_some()) {
            return Ok((
                Self::Clock,
                Some(format!("times such as {} are read as hours", excerpt(&cells[0]))),
            ));
        }
        if let Some(mark) = options.decimal {
            return Ok((Self::Number(Some(mark)), None));
        }
        if cells.len() >= COMPACT_DATES && cells.iter().all(|cell| date::compact(cell).is_some()) {
            let note = format!(
                "values such as {} are read as dates (--decimal point keeps them numbers)",
                excerpt(&cells[0])
            );
            return Ok((Self::CompactDate, Some(note)));
        }
        if let Some(mark) = shown_mark(cells.iter().map(Vec::as_slice)) {
            return Ok((Self::Number(Some(mark)), None));
        }
        let Some(open) = cells.iter().position(|cell| Marks::of(cell) == Marks::Either) else {
            return Ok((Self::Number(elsewhere.filter(|&mark| mark == Decimal::Comma)), None));
        };
        let cell = &cells[open];
        let has_comma = cell.contains(&b',');
        let mark = match elsewhere {
            Some(mark) => mark,
            None if has_comma && delimiter != b',' => return Err((open, either_mark(cell))),
            None => Decimal::Point,
        };
        let as_thousands = has_comma == (mark == Decimal::Point);
        let doubtful = as_thousands || (delimiter == b';' && elsewhere.is_none());
        let note = number::parse(cell, mark).filter(|_| doubtful).map(|value| {
            let other = if mark == Decimal::Point { "comma" } else { "point" };
            format!("{} is read as {value}; if that is wrong, pass --decimal {other}", excerpt(cell))
        });
        Ok((Self::Number(Some(mark)), note))
    }
}

/// What one cell says about the decimal mark.
#[derive(Clone, Copy, PartialEq)]
enum Marks {
    Only(Decimal),
    /// `1,234` or `1.234`: two readings with different values.
    Either,
    Nothing,
}

impl Marks {
    fn of(cell: &[u8]) -> Self {
        match (number::parse(cell, Decimal::Point), number::parse(cell, Decimal::Comma)) {
            (Some(_), None) => Self::Only(Decimal::Point),
            (None, Some(_)) => Self::Only(Decimal::Comma),
            (Some(one), Some(other)) if one.total_cmp(&other).is_ne() => Self::Either,
            _ => Self::Nothing,
        }
    }
}

/// The decimal mark of most cells that can be read in one way only.
pub(crate) fn shown_mark<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Option<Decimal> {
    let (mut points, mut commas) = (0, 0);
    for cell in cells {
        match Marks::of(cell) {
            Marks::Only(Decimal::Point) => points += 1,
            Marks::Only(Decimal::Comma) => commas += 1,
            _ => {}
        }
    }
    (points + commas > 0).then_some(if commas > points { Decimal::Comma } else { Decimal::Point })
}

fn either_mark(cell: &[u8]) -> String {
    format!(
        "the comma in {} may mark decimals or thousands; pass --decimal comma or --decimal point",
        excerpt(cell)
    )
}

/// The one order that reads the most cells, or none if no cell needs one.
fn date_order(cells: &[Vec<u8>]) -> Result<Option<DateOrder>, (usize, String)> {
    let reads = |cell: &[u8], order| date::parse(cell, Some(order)).is_some();
    let orders = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
    let needs_order =
        |cell: &Vec<u8>| date::parse(cell, None).is_none() && orders.iter().any(|&order| reads(cell, order));
    let Some(open) = cells.iter().position(needs_order) else { return Ok(None) };
    let [day_first, month_first, mut year_first] =
        orders.map(|order| cells.iter().filter(|cell| reads(cell, order)).count());
    // By convention, a short year leads only with hyphens, and a month never leads with points.
    if !cells[open].contains(&b'-') && year_first <= day_first.max(month_first) {
        year_first = 0;
    }
    let dotted = cells[open].iter().find(|byte| !byte.is_ascii_digit()) == Some(&b'.');
    let counts = [day_first, if dotted && month_first == day_first { 0 } else { month_first }, year_first];
    let most = counts.into_iter().max().unwrap_or(0);
    let mut best = orders.into_iter().zip(counts).filter(|&(_, count)| count == most);
    match (best.next(), best.next()) {
        (Some((order, _)), None) => Ok(Some(order)),
        _ => {
            let shown = excerpt(&cells[open]);
            Err((
                open,
                format!(
                    "the order of day and month in dates such as {shown} is ambiguous; pass --dates dmy, mdy or ymd"
                ),
            ))
        }
    }
}
