//! Wild rows, found without any fit. One of them would set the scale of everything, and a flexible curve would
//! sooner bend to it than see the rest.

use eb_core::Result;

use super::{NoiseModel, Tails};
use crate::regression::pass::{Audit, Guide, Taming};
use crate::regression::sample::Sample;
use crate::regression::version::{Nodes, Version};

/// A cell is wild if it lies this many standard deviations from the median of the cells around it,
const FAR: f64 = 30.0;
/// and this many times further than one of its neighbours, as the top of a real peak does not.
const ALONE: f64 = 25.0;
/// Rows this many standard deviations from the median are then set aside.
const SET_ASIDE: f64 = 5.0;
const WINDOW: usize = 7;

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let rank = (share * values.len() as f64) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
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

    let around = |i: usize| {
        quantile(means[i.saturating_sub(WINDOW / 2).min(means.len() - WINDOW)..][..WINDOW].to_vec(), 0.5)
    };
    let medians: Vec<f64> = (0..means.len()).map(around).collect();
    let distance = |i: usize| Some((means.get(i)? - medians[i]).abs());
    let is_wild = |i: usize| {
        let (own, neighbour) =
            (distance(i)?, distance(i.wrapping_sub(1)).into_iter().chain(distance(i + 1)).reduce(f64::min)?);
        Some(own * root_weight(i) > FAR * sd && own > ALONE * neighbour)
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
