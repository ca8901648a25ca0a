//! Score tests of every jump and every box against a fit, allowing for what its own terms would absorb.

use eb_core::latent::Matrix;
use eb_core::numeric::simd::vectorized;

use super::ledger::{Ledger, running_sum};
use crate::shape::{Candidate, Data, Frame, interpolate};

/// A box wider than this share of the axis is no peak.
const WIDEST_BOX: f64 = 0.45;
/// A template with less than this share of its information left is taken as already in the fit.
const LEAST_LEFT: f64 = 1e-7;

/// A place where the data depart from the fit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lead {
    /// The box's ends on the axis; the same for a jump.
    pub from: f64,
    pub to: f64,
    pub height: f64,
    /// The squared z statistic, less what the best of so many places would reach by chance.
    pub strength: f64,
}

/// The leads of positive strength, strongest first.
pub(super) struct Leads {
    pub jumps: Vec<Lead>,
    pub boxes: Vec<Lead>,
}

/// The place of each cut: midway between two sites, or at the first or the last.
pub(super) fn cut_places(t: &[f64]) -> Vec<f64> {
    (0..=t.len()).map(|i| 0.5 * (t[i.saturating_sub(1)] + t[i.min(t.len() - 1)])).collect()
}

/// 2, 3, 4, 6, 8, 12, …
fn box_lengths() -> impl Iterator<Item = usize> {
    (1..30).flat_map(|power| [1 << power, 3 << (power - 1)])
}

/// For each cut, the running sums whose squared norm is the information that the fit absorbs.
fn absorbed_before(data: &impl Data, candidate: &Candidate) -> (Ledger, Vec<f64>, Matrix) {
    let (fitted, sites) = (&candidate.fitted, candidate.fitted.axis.sites(data.positions()));
    let basis = fitted.shape.basis(&sites);
    let values = basis.apply(&fitted.posterior.coefficients);
    let weighed = data.expand(&values).root.weigh(&basis).times_transposed(&fitted.posterior.factor);
    let mut before = Matrix::zeros(sites.len() + 1, weighed.columns());
    (0..weighed.columns())
        .for_each(|j| before.column_mut(j).copy_from_slice(&running_sum(weighed.column(j))));
    (Ledger::new(data, &values, fitted.posterior.noise_variance), cut_places(&sites.t), before)
}

/// The information absorbed of each box of this length.
fn absorbed_of_boxes(before: &Matrix, length: usize) -> Vec<f64> {
    let mut sums = vec![0.0; before.rows() - length];
    vectorized(
        #[inline(always)]
        || {
            for j in 0..before.columns() {
                let ends = before.column(j).iter().zip(&before.column(j)[length..]);
                sums.iter_mut().zip(ends).for_each(|(sum, (from, to))| *sum += (to - from) * (to - from));
            }
        },
    );
    sums
}

pub(super) fn scan<D: Data>(frame: &Frame<'_, D>, candidate: &Candidate, fine: &Ledger) -> Leads {
    // What the fit absorbs varies slowly with the place, so a few cells give it.
    let mut phase = candidate.fitted.shape.phase(&frame.sites);
    phase.iter_mut().zip(&frame.sites.t).for_each(|(phase, t)| *phase += 24.0 * t);
    let coarse = frame.data.coarsened(&phase);
    let (ledger, places, before) = absorbed_before(coarse.as_ref().unwrap_or(frame.data), candidate);
    let fine_places = cut_places(&frame.sites.t);

    let lead = |from: f64, to: f64, pull: f64, left: f64, places: f64| {
        let z_squared = pull * pull / (left * fine.noise_variance);
        // The cheap test spares most logarithms.
        let strength =
            if z_squared > 3.0 { z_squared - 2.0 * places.min(fine.sites() as f64).ln() } else { 0.0 };
        (strength > 0.0).then_some(Lead { from, to, height: pull / left, strength })
    };
    let mut boxes = Vec::new();
    for length in box_lengths().take_while(|&length| length < ledger.sites()) {
        for (from, absorbed) in
            absorbed_of_boxes(&before, length).into_iter().enumerate().step_by(length.div_ceil(8))
        {
            let (to, whole) = (from + length, ledger.information(from, from + length));
            let width = places[to] - places[from];
            if width < WIDEST_BOX && whole - absorbed > LEAST_LEFT * whole {
                boxes.extend(lead(
                    places[from],
                    places[to],
                    ledger.pull(from, to),
                    whole - absorbed,
                    1.0 / width,
                ));
            }
        }
    }
    for length in
        box_lengths().take_while(|&length| coarse.is_some() && length * ledger.sites() < 3 * fine.sites())
    {
        for from in (0..(fine.sites() + 1).saturating_sub(length)).step_by(length.div_ceil(3)) {
            let (to, places) = (from + length, &fine_places);
            let count = (fine.sites() / length) as f64;
            boxes.extend(lead(
                places[from],
                places[to],
                fine.pull(from, to),
                fine.information(from, to),
                count,
            ));
        }
    }

    // A jump is a box from the first cut; on a periodic axis, less a line, which the level does not absorb.
    let absorbed = before.row_products(&before, 0);
    let left: Vec<f64> = (0..places.len()).map(|to| ledger.information(0, to) - absorbed[to]).collect();
    let left = interpolate(&places, &left, &fine_places);
    let typical = left.iter().sum::<f64>() / left.len() as f64;
    let jump = |cut: usize| {
        let (place, left) = (fine_places[cut], left[cut].max(0.05 * typical));
        lead(place, place, -fine.pull(0, cut), left, 4.0 * (candidate.fitted.edf() + 1.0))
            .filter(|_| left > 0.0)
    };
    let jumps = (2..fine.sites().saturating_sub(1)).filter_map(jump).collect();
    Leads { jumps: strongest_first(jumps), boxes: strongest_first(boxes) }
}

fn strongest_first(mut leads: Vec<Lead>) -> Vec<Lead> {
    leads.sort_unstable_by(|a, b| b.strength.total_cmp(&a.strength));
    leads
}
