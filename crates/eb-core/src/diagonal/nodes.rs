//! Weighted positions that stand for the rows of a sequence.

use std::ops::Range;

use super::Sequence;
use crate::numeric::simd::sum;
use crate::prior::{Indices, Prior};

/// Pools are this many to a factor of e in the index.
const POOLS_A_LOG: f64 = 5.0;
/// The vector kernels take this many values at a time, and any left over singly.
const LANES: usize = 16;

/// Weighted positions along the sequence: rows themselves, or the nodes that stand for blocks of them.
#[derive(Clone, Debug, Default)]
pub(super) struct Nodes {
    pub indices: Indices,
    /// log κ²/σ².
    pub log_precisions: Vec<f64>,
    /// The weights for 1.
    pub counts: Vec<f64>,
    /// The weights for (X/σ)².
    pub squares: Vec<f64>,
}

impl Nodes {
    pub fn exact(data: &Sequence, rows: Range<usize>) -> Self {
        let indices = Indices::range(rows.clone());
        let square =
            |row| if data.seen(row) { (data.values[row] / data.floored_error(row)).powi(2) } else { 0.0 };
        Self {
            log_precisions: data.log_precisions(rows.clone(), &indices),
            counts: rows.clone().map(|row| f64::from(data.seen(row))).collect(),
            squares: rows.map(square).collect(),
            indices,
        }
    }

    pub fn log_ratios(&self, prior: &Prior) -> Vec<f64> {
        super::log_ratios(prior, &self.indices, &self.log_precisions)
    }

    /// The sums of the weights for 1 and for (X/σ)², from node `start` on.
    pub fn sums(&self, start: usize) -> (f64, f64) {
        (sum(&self.counts[start..]), sum(&self.squares[start..]))
    }

    pub fn pools(&self) -> impl Iterator<Item = Pool> {
        (0..self.counts.len()).map(|j| Pool {
            log_index: self.indices.logs()[j],
            log_precision: self.log_precisions[j],
            count: self.counts[j],
            squares: self.squares[j],
        })
    }

    /// One node for the `pools`, in ascending order, that are alike in index and, `by_precision`, in that too.
    pub fn pooled(pools: impl Iterator<Item = Pool>, by_precision: bool) -> Self {
        let band = |pool: &Pool| if by_precision { pool.log_precision as i32 } else { 0 };
        let (mut sums, mut open, mut end) = (Vec::<(i32, Pool)>::with_capacity(4 * LANES), 0, 0.0);
        let mut pools = pools.filter(|pool| pool.count > 0.0).peekable();
        while let Some(first) = pools.next() {
            if first.log_index >= end {
                (open, end) = (sums.len(), first.log_index + POOLS_A_LOG.recip());
            }
            let own = band(&first);
            let at =
                sums[open..].iter().position(|(other, _)| *other == own).map_or(sums.len(), |at| open + at);
            sums.resize(sums.len().max(at + 1), (own, Pool::default()));
            let mut sum = sums[at].1.plus(first);
            while let Some(next) = pools.next_if(|next| next.log_index < end && band(next) == own) {
                sum = sum.plus(next);
            }
            sums[at].1 = sum;
        }
        let column = |of: fn(&Pool) -> f64, padding: f64| -> Vec<f64> {
            let all = sums.iter().map(|(_, pool)| of(pool)).chain(std::iter::repeat(padding));
            all.take(sums.len().next_multiple_of(LANES)).collect()
        };
        Self {
            indices: Indices::new(column(|pool| (pool.log_index / pool.count).exp(), 1.0)),
            log_precisions: column(|pool| pool.log_precision / pool.count, f64::NEG_INFINITY),
            counts: column(|pool| pool.count, 0.0),
            squares: column(|pool| pool.squares, 0.0),
        }
    }
}

/// Some rows, taken as if they were all at one place.
#[derive(Clone, Copy, Default)]
pub(super) struct Pool {
    pub log_index: f64,
    pub log_precision: f64,
    pub count: f64,
    pub squares: f64,
}

impl Pool {
    /// Adds `other` to a running total, whose two logarithms are weighted by the counts.
    fn plus(self, other: Self) -> Self {
        Self {
            log_index: self.log_index + other.count * other.log_index,
            log_precision: self.log_precision + other.count * other.log_precision,
            count: self.count + other.count,
            squares: self.squares + other.squares,
        }
    }
}
