//! A bound on the work of one search, counted in operations so that the result does not depend on the machine.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Shape;

/// The multiplications that a search may spend on moving bases, which take about three seconds.
const BUDGET: u64 = 30_000_000_000;
/// An evaluation below this is allowed whatever has been spent.
const CHEAP: u64 = 50_000_000;

/// The work done so far. Clones share it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Effort(Arc<AtomicU64>);

/// The work of one evaluation. A basis that does not move is built once, and so counts for nothing.
fn price(shape: &Shape, sites: usize) -> u64 {
    let columns = (shape.width() + shape.hyper_count()) as u64;
    if shape.is_rigid() { 0 } else { sites as u64 * columns * columns }
}

impl Effort {
    /// A separate count from here on, for work on another thread.
    pub fn branch(&self) -> Self {
        Self(Arc::new(AtomicU64::new(self.0.load(Relaxed))))
    }

    /// How many evaluations of `shape` are left.
    pub fn evaluations(&self, shape: &Shape, sites: usize) -> usize {
        match price(shape, sites) {
            ..CHEAP => usize::MAX,
            price => BUDGET.saturating_sub(self.0.load(Relaxed)).div_ceil(price) as usize,
        }
    }

    pub fn spend(&self, shape: &Shape, sites: usize, evaluations: usize) {
        self.0.fetch_add(price(shape, sites) * evaluations as u64, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shape::{Cycle, Trend};

    #[test]
    fn only_dear_shapes_run_out_and_a_branch_counts_apart() {
        let mut sharp = Cycle::new(20.0, 1.0);
        let plain = Shape::default().with(sharp.clone());
        sharp.set_harmonics(128);
        let (dear, rigid) = (Shape::default().with(sharp), Shape::default().with(Trend::Level));
        let effort = Effort::default();
        let (branch, allowed) = (effort.branch(), effort.evaluations(&dear, 10_000));

        effort.clone().spend(&dear, 10_000, allowed - 1);
        assert_eq!(effort.evaluations(&dear, 10_000), 1);
        effort.spend(&dear, 10_000, 1);
        let left = [&dear, &plain, &rigid].map(|shape| effort.evaluations(shape, 10_000));
        assert_eq!(left, [0, usize::MAX, usize::MAX]);
        assert_eq!(branch.evaluations(&dear, 10_000), allowed);
    }
}
