//! A last row that sums up the others, though no label says so.

use crate::{Result, Table};

/// Among fewer rows, one is too often the sum of the others by chance.
const LEAST_ROWS: u64 = 6;
/// A total is more than this many times the largest of its terms, as the last of a doubling series is not.
const STANDS_OUT: f64 = 2.5;
/// The terms may have been rounded after they were summed.
const ROUNDING: f64 = 1e-3;

/// Whether the last row holds, in one of the first `columns`, the sum of all above it.
pub(crate) fn ends_in_total(table: &Table, columns: usize) -> Result<bool> {
    let Some(above) = table.rows().checked_sub(1).filter(|&above| above >= LEAST_ROWS) else {
        return Ok(false);
    };
    for (column, latest) in table.latest().iter().take(columns).enumerate() {
        let Some((&last, before)) = latest.split_last().filter(|_| !table.is_date(column)) else { continue };
        let is_small = |value: &f64| value.is_nan() || STANDS_OUT * value.abs() < last.abs();
        // The nearest rows rule out nearly every column, without a pass over all of it.
        if !last.is_normal() || !before.iter().rev().all(is_small) {
            continue;
        }
        let (mut sum, mut all_small) = (0.0, true);
        table.scan(|first, piece| -> Result<()> {
            let values = || piece[column].iter().take((above - first) as usize);
            sum += values().filter(|value| !value.is_nan()).sum::<f64>();
            all_small &= values().all(is_small);
            Ok(())
        })?;
        if all_small && (sum - last).abs() <= ROUNDING * last.abs() {
            return Ok(true);
        }
    }
    Ok(false)
}
