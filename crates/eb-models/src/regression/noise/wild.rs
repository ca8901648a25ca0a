//! Wild rows, found without any fit. One of them would set the scale of everything, and a flexible curve would
//! sooner bend to it than see the rest.

use eb_core::Result;

use super::{NoiseModel, Tails};
use crate::regression::pass::{Audit, Guide, Taming};
use crate::regression::sample::Sample;
use crate::regression::version::{Nodes, Version};
use crate::scatter::quantile;

/// A cell is wild if it lies this many standard deviations from the median of the cells around it,
const FAR: f64 = 30.0;
/// and this many times further than one of its neighbours, as the top of a real peak does not. A peak's flank may,
/// but it lies between its neighbours; and where a neighbour is the median, that stands on a pedestal.
const ALONE: f64 = 25.0;
/// Rows this many standard deviations from the median are then set aside.
const SET_ASIDE: f64 = 5.0;
const WINDOW: usize = 7;
/// A curve may be this many times as steep in its last few cells as in those before.
const STEEPENING: f64 = 4.0;

/// The median of the window about each value. Near an end, where the window is lopsided, a value stands for itself
/// as far as it continues the trend of the medians.
fn running_medians(values: &[f64]) -> Vec<f64> {
    let inner: Vec<f64> = values.windows(WINDOW).map(|window| quantile(window.to_vec(), 0.5)).collect();
    let (half, last) = (WINDOW / 2, inner.len() - 1);
    let continuing = |value: f64, steps: usize, [outer, further_in]: [usize; 2]| {
        let reach =
            inner[outer] + STEEPENING * steps as f64 * (inner[outer] - inner[further_in]) / half as f64;
        value.max(inner[outer].min(reach)).min(inner[outer].max(reach))
    };
    let about = |(i, &value): (usize, &f64)| match i.checked_sub(half) {
        None => continuing(value, half - i, [0, half.min(last)]),
        Some(k) if k > last => continuing(value, k - last, [last, last.saturating_sub(half)]),
        Some(k) => inner[k],
    };
    values.iter().enumerate().map(about).collect()
}

/// A provisional version of the data without the rows far from a running median, if any is wild or it is `forced`.
pub(in crate::regression) fn without_wild_rows(sample: &Sample<'_>, forced: bool) -> Result<Option<Version>> {
    let cells: Vec<usize> = (0..sample.guides.len()).filter(|&k| sample.sums.cells[k].count > 0.0).collect();
    if cells.len() < WINDOW {
        return Ok(None);
    }
    let means: Vec<f64> = cells.iter().map(|&k| sample.sums.cells[k].line.mean().1).collect();
    let root_weight = |i: usize| sample.sums.cells[cells[i]].line.w.sqrt();
    let steps: Vec<f64> = (1..means.len())
        .map(|i| (means[i] - means[i - 1]).abs() * root_weight(i).min(root_weight(i - 1)))
        .collect();
    // The upper quartile of the difference of two normal values is 1.63 standard deviations.
    let (longest, sd) = (steps.iter().copied().fold(0.0, f64::max), quantile(steps, 0.75) / 1.63);
    if sd == 0.0 || !forced && longest < 0.5 * FAR * sd {
        return Ok(None);
    }

    let medians = running_medians(&means);
    let distance = |i: usize| Some((means.get(i)? - medians[i]).abs());
    let is_wild = |i: usize| {
        let (own, neighbour) =
            (distance(i)?, distance(i.wrapping_sub(1)).into_iter().chain(distance(i + 1)).reduce(f64::min)?);
        let is_flank =
            i > 0 && means.get(i + 1).is_some_and(|next| (means[i - 1] < means[i]) == (means[i] < *next));
        let side = (means[i] - medians[i]).signum();
        let window = &means[i.saturating_sub(WINDOW / 2).min(means.len() - WINDOW)..][..WINDOW];
        let pedestal = || quantile(window.iter().map(|mean| side * (medians[i] - mean)).collect(), 0.8);
        Some(own * root_weight(i) > FAR * sd && !is_flank && own > ALONE * neighbour.max(0.5 * pedestal()))
    };
    if !forced && !(0..means.len()).any(|i| is_wild(i) == Some(true)) {
        return Ok(None);
    }

    let first = sample.guides[0];
    let mut noise = NoiseModel::constant(sample.precision);
    (noise.tails, noise.unit) = (Tails::Skewed { limit: SET_ASIDE * SET_ASIDE }, sd / first.per_scale);
    noise.is_provisional = true;
    let mut guides = sample.guides.clone();
    for (&k, median) in cells.iter().zip(medians) {
        guides[k] =
            Guide { value: first.value + median / first.per_scale, per_scale: 1.0 / noise.unit, ..guides[k] };
    }
    let audit = Audit {
        tails: noise.tails,
        taming: Taming::Shrink(1.0),
        outlier_limit: f64::MAX,
        extremes: [0.0; 2],
    };
    let sums = sample.pass(guides.clone(), sample.precision, Some(audit))?;
    Ok(Nodes::new(sample, &guides, &sums, noise.unit).into_gaussian(sample.count(), 0.0, noise))
}
