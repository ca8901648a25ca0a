//! A partition of the x axis, in which a row's cell is found in about constant time.

use serde::{Deserialize, Serialize};

/// Cells that cover the whole line: the first and the last take whatever lies beyond the edges.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cells {
    /// Ascending; cell k runs from `edges[k]` up to `edges[k + 1]`.
    edges: Vec<f64>,
    /// The range is cut into even slots, this many to a unit of x.
    slots_per_unit: f64,
    last_slot: usize,
    /// For each slot, the number of inner edges in earlier slots. Empty where the slots are the cells.
    edges_before: Vec<u32>,
}

impl Cells {
    /// `count` cells of equal width.
    pub fn even(min: f64, max: f64, count: usize) -> Self {
        let edges = (0..=count).map(|k| min + (max - min) * (k as f64 / count as f64)).collect();
        Self {
            edges,
            slots_per_unit: count as f64 / (max - min),
            last_slot: count - 1,
            edges_before: Vec::new(),
        }
    }

    /// The cells between two or more ascending edges.
    pub fn between(edges: Vec<f64>) -> Self {
        let (count, slots) = (edges.len() - 1, 4 * (edges.len() - 1));
        let slots_per_unit = slots as f64 / (edges[count] - edges[0]);
        let mut cells =
            Self { edges, slots_per_unit, last_slot: slots - 1, edges_before: vec![0; slots + 1] };
        for k in 1..count {
            let slot = cells.slot(cells.edges[k]);
            cells.edges_before[slot + 1] += 1;
        }
        (1..=slots).for_each(|slot| cells.edges_before[slot] += cells.edges_before[slot - 1]);
        cells
    }

    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn edges(&self) -> &[f64] {
        &self.edges
    }

    #[inline(always)]
    fn slot(&self, x: f64) -> usize {
        (((x - self.edges[0]) * self.slots_per_unit) as u32 as usize).min(self.last_slot)
    }

    /// The cell that holds `x`.
    #[inline(always)]
    pub fn locate(&self, x: f64) -> usize {
        let slot = self.slot(x);
        if self.edges_before.is_empty() {
            return slot;
        }
        let (first, last) = (self.edges_before[slot] as usize, self.edges_before[slot + 1] as usize);
        if last - first <= 1 {
            // Without a branch, which the processor could not predict.
            return first + ((last - first) & usize::from(self.edges[first + 1] <= x));
        }
        first + self.edges[first + 1..=last].partition_point(|&edge| edge <= x)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Cells;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn locating_agrees_with_a_plain_search(powers in prop::collection::vec(-9.0..3.0_f64, 2..40), x in -1.0..2.0_f64) {
            let edges: Vec<f64> = powers.iter().scan(0.0, |edge, power| { *edge += power.exp(); Some(*edge) }).collect();
            let cells = Cells::between(edges.clone());
            for x in edges.iter().copied().chain([x]) {
                prop_assert_eq!(cells.locate(x), edges[1..edges.len() - 1].iter().filter(|&&edge| edge <= x).count());
            }
        }
    }
}
