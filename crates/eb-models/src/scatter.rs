//! Measures of noise that need no fitted curve.

/// The median of a squared standard normal value.
const MEDIAN_SQUARE: f64 = 0.455;

/// The value that has this share of the others below it. There must be at least one.
pub(crate) fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let rank = (share * values.len() as f64) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The variance of normal values from the median of their squares, which peaks and jumps do not move.
pub(crate) fn robust_variance(squares: Vec<f64>) -> f64 {
    quantile(squares, 0.5) / MEDIAN_SQUARE
}

/// The square of the highest divided difference of ascending points (x, y, variance of y), over its variance. No
/// polynomial of a lower degree changes it.
pub(crate) fn roughness(points: &[[f64; 3]]) -> f64 {
    let span = points[points.len() - 1][0] - points[0][0];
    let (mut difference, mut variance) = (0.0, 0.0);
    for (i, &[x, y, doubt]) in points.iter().enumerate() {
        let others = points.iter().enumerate().filter(|&(j, _)| j != i);
        let factor: f64 = others.map(|(_, other)| span / (x - other[0])).product();
        (difference, variance) = (difference + factor * y, variance + factor * factor * doubt);
    }
    difference * difference / variance
}
