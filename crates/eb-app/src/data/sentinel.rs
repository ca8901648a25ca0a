//! Values such as −99.99 that stand for "missing" without saying so.

use eb_core::numeric::simd::range_and_sum;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::job::Task;
use super::{Masks, View};
use crate::Result;
use crate::report::counted;

/// A negative sentinel lies this many widths of the other values below them. A positive one must lie further
/// out, since 99 and 99.99 are also common scores and prices.
const NEGATIVE_GAP: f64 = 0.5;
const POSITIVE_GAP: f64 = 3.0;
/// The fill values of climate models, integer formats and netCDF.
const FILL_VALUES: [f64; 11] = [
    1e20,
    -1e20,
    1e30,
    -1e30,
    -32_768.0,
    -32_767.0,
    32_767.0,
    65_535.0,
    -2_147_483_648.0,
    2_147_483_647.0,
    9.96921e36,
];
const ROWS_A_TASK: usize = 1 << 17;

/// A column's least and greatest finite values, and how often each occurs if it looks like a sentinel.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Extremes {
    pub values: [f64; 2],
    counts: [u64; 2],
}

impl Extremes {
    const NONE: Self = Self { values: [f64::INFINITY, f64::NEG_INFINITY], counts: [0; 2] };

    pub fn of(column: &[f64]) -> Self {
        if column.len() > ROWS_A_TASK {
            return column.par_chunks(ROWS_A_TASK).map(Self::of).reduce(|| Self::NONE, Self::merge);
        }
        let mut values = range_and_sum(column).0;
        if !column.is_empty() && values.iter().any(|value| value.is_infinite()) {
            values =
                range_and_sum(&column.iter().copied().filter(|value| value.is_finite()).collect::<Vec<_>>())
                    .0;
        }
        let count = |end: f64| {
            if looks_like_sentinel(end) { column.iter().filter(|&&value| value == end).count() } else { 0 }
        };
        Self { values, counts: values.map(|end| count(end) as u64) }
    }

    pub fn merge(self, other: Self) -> Self {
        let values = [self.values[0].min(other.values[0]), self.values[1].max(other.values[1])];
        let count = |end: usize| {
            [self, other]
                .iter()
                .filter(|part| part.values[end] == values[end])
                .map(|part| part.counts[end])
                .sum()
        };
        Self { values, counts: [0, 1].map(count) }
    }
}

/// Nothing but nines, or a known fill value; also after rounding to single precision.
fn looks_like_sentinel(value: f64) -> bool {
    if !(value <= -9.0 || value >= 99.0) || value.is_infinite() {
        return false;
    }
    let size = value.abs();
    let written = if size < 1e7 && f64::from(size as f32) == size {
        (size as f32).to_string()
    } else {
        size.to_string()
    };
    written.bytes().all(|digit| b"9.".contains(&digit))
        || FILL_VALUES.iter().any(|&fill| fill as f32 == value as f32)
}

pub(super) fn find(view: &View, names: [&str; 3]) -> Result<(Masks, Vec<String>)> {
    let extremes = view.run(Task::Extremes)?.into_extremes()?;
    let repeated = |column: &Extremes| {
        (0..2).filter(|&end| column.counts[end] > 1).map(|end| column.values[end]).collect()
    };
    let mut masks: Masks = extremes.each_ref().map(repeated);
    let mut warnings = Vec::new();
    if masks.iter().all(Vec::is_empty) {
        return Ok((masks, warnings));
    }
    let others = View { masks: &masks, ..*view }.run(Task::Extremes)?.into_extremes()?;
    for (column, mask) in masks.iter_mut().enumerate() {
        let [least, most] = others[column].values;
        mask.retain(|&value| match value {
            _ if most <= least => false,
            -10.0..0.0 => least >= 0.0,
            ..0.0 => least >= 0.0 || least - value > NEGATIVE_GAP * (most - least),
            _ => value - most > POSITIVE_GAP * (most - least),
        });
        for &value in mask.iter() {
            let rows = counted(extremes[column].counts[usize::from(value > most)], "row");
            let value = if value.abs() < 1e15 { value.to_string() } else { format!("{value:e}") };
            warnings.push(format!(
                "{value} in {}, far from all other values, is taken to mean \"missing\" ({rows}); if it is a real \
                 value, pass --keep-sentinels",
                names[column]
            ));
        }
    }
    Ok((masks, warnings))
}

#[cfg(test)]
mod tests {
    use super::looks_like_sentinel;

    #[test]
    fn sentinels_are_told_from_round_numbers() {
        let sentinels = [
            -9.0,
            -99.0,
            -99.99,
            -999.9,
            999.0,
            9999.0,
            -32_768.0,
            1e20,
            -1e30,
            f64::from(-99.99_f32),
            99_999_999.0,
        ];
        assert_eq!(sentinels.map(looks_like_sentinel), [true; 11]);
        assert_eq!(
            [9.0, -90.0, 900.0, 990.0, 99_000.0, 100.0, -98.99, 1e19, 0.0].map(looks_like_sentinel),
            [false; 9]
        );
    }
}
