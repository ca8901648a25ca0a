//! Where a candidate lives: its axis and its two ends.

use serde::{Deserialize, Serialize};

use super::bins::Bins;
use super::ends::End;
use super::scale::Scale;
use super::table::{Table, Tail};
use crate::shape::Axis;

/// An open end is modelled this share of the range beyond the data, and further in a small sample.
const PADDING: f64 = 0.2;
/// The slowest fall of an open tail, in the logarithm over the range of the data.
const SLOWEST_FALL: f64 = 6.0;
/// A table has at least this many knots over the data, so that it looks smooth.
const LEAST_KNOTS: f64 = 96.0;

/// `x`, moved by whole periods into the one from `start` to `end`.
pub(super) fn fold(x: f64, [start, end]: [f64; 2]) -> f64 {
    if (start..=end).contains(&x) { x } else { start + (x - start).rem_euclid(end - start) }
}

/// An axis t on which the data span [0, 1], and how the density ends on each side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Support {
    pub scale: Scale,
    pub ends: [End; 2],
    /// The x beyond which the density is zero. On a circle, they are one period apart.
    pub bounds: [f64; 2],
    pub periodic: bool,
}

impl Support {
    pub fn axis(&self) -> Axis {
        if self.periodic { Axis::periodic(0.0, 1.0) } else { Axis::linear(0.0, 1.0) }
    }

    /// `x`, moved by whole periods to lie between the bounds.
    pub fn fold(&self, x: f64) -> f64 {
        if self.periodic { fold(x, self.bounds) } else { x }
    }

    /// The t as far as which the density is modelled, for a sample of `size`.
    fn limits(&self, size: f64) -> [f64; 2] {
        let padding = PADDING.max(1.5 / size.sqrt());
        let limit = |side: usize, open: f64| match self.ends[side] {
            End::Open => open,
            End::Cliff(x) | End::Power(x) => self.scale.t(x),
        };
        let bounds = self.scale.all(&self.bounds);
        [limit(0, -padding).max(bounds[0]), limit(1, 1.0 + padding).min(bounds[1])]
    }

    /// Whether it leaves room for `bins`.
    pub fn holds(&self, bins: &Bins) -> bool {
        let [low, high] = self.limits(bins.size());
        low <= high
    }

    /// The edges in t of `bins` and of the empty cells beyond them, and the number of those that come first.
    /// Bins that pass a limit are cut off at it.
    pub fn cells(&self, bins: &Bins) -> (Vec<f64>, usize) {
        let limits = self.limits(bins.size());
        let inner: Vec<f64> =
            self.scale.all(&bins.edges).into_iter().map(|t| t.clamp(limits[0], limits[1])).collect();
        let last = inner.len() - 1;
        let mut edges = self.padding(0, inner[0], inner[1] - inner[0], limits[0]);
        let before = edges.len();
        edges.reverse();
        edges.extend(&inner);
        edges.extend(self.padding(1, inner[last], inner[last] - inner[last - 1], limits[1]));
        (edges, before)
    }

    /// Edges that lead from the data's end to a limit, by steps that grow from `width`.
    fn padding(&self, side: usize, from: f64, width: f64, limit: f64) -> Vec<f64> {
        let reach = (limit - from).abs();
        if reach < 1e-13 {
            return Vec::new();
        }
        let (mut shares, mut share, mut step) = (Vec::new(), 0.0, (width / reach).max(0.01));
        while share + 1.5 * step < 1.0 {
            share += step;
            shares.push(share);
            step = (1.5 * step).min(0.125).max(step);
        }
        if matches!(self.ends[side], End::Power(_)) {
            shares.extend([0.5, 0.75, 0.9].map(|part| share + part * (1.0 - share)));
        }
        shares.into_iter().map(|share| from + share * (limit - from)).chain([limit]).collect()
    }

    /// Tabulates a density of t from its logarithm, which is about normalised.
    pub fn table(&self, bins: &Bins, log_density: impl FnOnce(&[f64]) -> Vec<f64>) -> Table {
        let edges = self.cells(bins).0;
        let mut knots = vec![edges[0]];
        for cell in edges.windows(2) {
            let parts = ((cell[1] - cell[0]) * LEAST_KNOTS).clamp(2.0, LEAST_KNOTS).round();
            knots.extend((1..parts as usize).map(|k| cell[0] + (cell[1] - cell[0]) * (k as f64 / parts)));
            knots.push(cell[1]);
        }
        let last = knots.len() - 1;
        for (side, end, next) in [(0, knots[0], knots[1]), (1, knots[last], knots[last - 1])] {
            if matches!(self.ends[side], End::Power(_)) {
                knots.extend((1..8).map(|k| end + (next - end) * 0.5_f64.powi(k)));
            }
        }
        knots.sort_by(f64::total_cmp);
        knots.dedup();
        knots.shrink_to_fit();

        let (logs, last, size) = (log_density(&knots), knots.len() - 1, bins.size());
        let bounds = self.scale.all(&self.bounds);
        let tail = |side: usize, end: usize, next: usize| {
            let slope = (logs[next] - logs[end]) / (knots[next] - knots[end]).abs();
            // Beyond an edge, this is the posterior of the edge's place.
            let rate = (size * logs[end].exp()).max(slope).clamp(SLOWEST_FALL, 1e15);
            Tail { rate, room: (bounds[side] - knots[end]).abs() }
        };
        let tails = [tail(0, 0, 1), tail(1, last, last - 1)];
        Table::new(knots, logs, tails)
    }
}
