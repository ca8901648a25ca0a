//! Round values along an axis, and their labels.

use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, tz::Offset};

use crate::Scale;

const SECONDS_A_DAY: f64 = 86_400.0;
/// Labels with more digits than this are written as an offset and a difference.
const MOST_DIGITS: i32 = 8;

#[derive(Default)]
pub(crate) struct Ticks {
    /// An empty label marks a minor tick.
    pub marks: Vec<(f64, String)>,
    /// What the labels leave out, to follow the axis' own label.
    pub remark: String,
}

/// At most about `most` labelled ticks from `low` to `high`, which differ.
pub(crate) fn ticks(scale: Scale, [low, high]: [f64; 2], most: usize) -> Ticks {
    let most = most.max(3) as f64;
    match scale {
        Scale::Log if high / low >= 8.0 => logarithmic(low, high, most),
        Scale::Date => dates(low, high, most).unwrap_or_else(|| linear(low, high, most)),
        _ => linear(low, high, most),
    }
}

/// The least of 1, 2 or 5 times a power of ten that is no less than `least`.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|factor| factor * power)
        .find(|&step| step >= least)
        .unwrap_or(10.0 * power)
}

fn multiples(low: f64, high: f64, step: f64) -> impl Iterator<Item = f64> {
    let first = (low / step - 1e-9).ceil();
    (0..100)
        .map(move |index| (first + f64::from(index)) * step)
        .take_while(move |&value| value - high <= 1e-9 * step)
}

fn exponent(value: f64) -> i32 {
    (value.log10() + 1e-9).floor() as i32
}

fn linear(low: f64, high: f64, most: f64) -> Ticks {
    let step = round_step(high / most - low / most);
    let largest = low.abs().max(high.abs());
    if exponent(largest) - exponent(step) >= MOST_DIGITS {
        let origin = (low / step).ceil() * step;
        let mut ticks = linear(low - origin, high - origin, most);
        ticks.marks.iter_mut().for_each(|mark| mark.0 += origin);
        let digits = (exponent(largest) - exponent(step)) as usize;
        let written = format!("{origin:.digits$e}").parse::<f64>().unwrap_or(origin);
        ticks.remark =
            format!(" {} {:e}{}", if origin > 0.0 { '−' } else { '+' }, written.abs(), ticks.remark);
        return ticks;
    }
    let power = Some(exponent(largest)).filter(|power| !(-3..=6).contains(power)).unwrap_or(0);
    let decimals = (power - exponent(step)).max(0) as usize;
    let label = |value: f64| format!("{:.decimals$}", value / 10_f64.powi(power) + 0.0).replace('-', "−");
    let remark = if power == 0 { String::new() } else { format!("  (×{})", power_of_ten(power)) };
    Ticks { marks: multiples(low, high, step).map(|value| (value, label(value))).collect(), remark }
}

fn power_of_ten(power: i32) -> String {
    let raise =
        |digit: char| digit.to_digit(10).and_then(|at| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(at as usize)).unwrap_or('⁻');
    "10".chars().chain(power.to_string().chars().map(raise)).collect()
}

fn logarithmic(low: f64, high: f64, most: f64) -> Ticks {
    let decades = high.log10() - low.log10();
    let stride = (decades / most).ceil().max(1.0) as i32;
    let labelled: &[i32] = match decades {
        _ if 3.0 * decades <= most => &[1, 2, 5],
        ..2.0 => &[1, 3],
        _ => &[1],
    };
    let is_plain = low >= 1e-4 && high < 1e5;
    let mut marks = Vec::new();
    for power in (exponent(low)..=exponent(high)).filter(|power| power % stride == 0) {
        for factor in 1..=if decades <= 6.0 { 9 } else { 1 } {
            let value = f64::from(factor) * 10_f64.powi(power);
            let label = match factor {
                _ if !labelled.contains(&factor) => String::new(),
                _ if is_plain => format!("{value:.*}", (-power).max(0) as usize),
                1 => power_of_ten(power),
                _ => format!("{factor}×{}", power_of_ten(power)),
            };
            marks.push((value, label));
        }
    }
    marks.retain(|(value, _)| (low * (1.0 - 1e-9)..=high * (1.0 + 1e-9)).contains(value));
    Ticks { marks, remark: String::new() }
}

fn civil(seconds: f64) -> Option<DateTime> {
    Some(Offset::UTC.to_datetime(Timestamp::from_second(seconds.round() as i64).ok()?))
}

fn dates(low: f64, high: f64, most: f64) -> Option<Ticks> {
    const DAY: f64 = SECONDS_A_DAY;
    const STEPS: [f64; 18] = [
        1.0,
        2.0,
        5.0,
        15.0,
        30.0,
        60.0,
        120.0,
        300.0,
        900.0,
        1800.0,
        3600.0,
        10_800.0,
        21_600.0,
        DAY / 2.0,
        DAY,
        2.0 * DAY,
        7.0 * DAY,
        14.0 * DAY,
    ];
    let (start, end) = (civil(low * DAY)?, civil(high * DAY)?);
    let least = (high - low) * DAY / most;
    if let Some(step) = STEPS.into_iter().find(|&step| step >= least) {
        let label = |time: DateTime| {
            let is_midnight = time.time() == jiff::civil::Time::MIN;
            time.strftime(if is_midnight {
                "%-d %b"
            } else if step < 60.0 {
                "%H:%M:%S"
            } else {
                "%H:%M"
            })
            .to_string()
        };
        let marks =
            multiples(low * DAY, high * DAY, step).filter_map(|at| Some((at / DAY, label(civil(at)?))));
        let pattern = if start.date() == end.date() { "%-d %b %Y" } else { "%Y" };
        let [first, last] = [start, end].map(|time| time.strftime(pattern).to_string());
        let remark = if first == last { format!("  ({first})") } else { format!("  ({first}–{last})") };
        return Some(Ticks { marks: marks.collect(), remark });
    }
    let months = least / DAY / 30.44;
    let step = [1.0, 2.0, 3.0, 6.0, 12.0]
        .into_iter()
        .find(|&step| step >= months)
        .unwrap_or(12.0 * round_step(months / 12.0));
    let month_number = |time: DateTime| 12.0 * f64::from(time.year()) + f64::from(time.month() - 1);
    let marks = multiples(month_number(start), month_number(end), step).filter_map(|month| {
        let date = Date::new((month / 12.0).floor() as i16, month.rem_euclid(12.0) as i8 + 1, 1).ok()?;
        let days = date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs_f64() / DAY;
        (days >= low).then(|| (days, date.strftime(if step >= 12.0 { "%Y" } else { "%b %Y" }).to_string()))
    });
    Some(Ticks { marks: marks.collect(), remark: String::new() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: Scale, range: [f64; 2]) -> String {
        let ticks = ticks(scale, range, 5);
        let labels: Vec<_> =
            ticks.marks.into_iter().map(|mark| mark.1).filter(|label| !label.is_empty()).collect();
        labels.join(" | ") + &ticks.remark
    }

    #[test]
    fn labels_are_round_and_distinct() {
        assert_eq!(labels(Scale::Linear, [-0.25, 0.61]), "−0.2 | 0.0 | 0.2 | 0.4 | 0.6");
        assert_eq!(labels(Scale::Linear, [0.0, 2.1e-9]), "0.0 | 0.5 | 1.0 | 1.5 | 2.0  (×10⁻⁹)");
        assert_eq!(labels(Scale::Linear, [1e9, 1e9 + 3.0]), "0 | 1 | 2 | 3 − 1e9");
        assert_eq!(labels(Scale::Log, [50.0, 2e8]), "10² | 10⁴ | 10⁶ | 10⁸");
        assert_eq!(
            labels(Scale::Date, [19_700.0, 20_100.0]),
            "Jan 2024 | Apr 2024 | Jul 2024 | Oct 2024 | Jan 2025"
        );
        assert_eq!(labels(Scale::Date, [19_753.2, 19_753.6]), "06:00 | 09:00 | 12:00  (31 Jan 2024)");
    }
}
