//! The pass that keeps every usable row, for data no larger than a summary of them would be.

use eb_core::Result;
use serde::{Deserialize, Serialize};

use super::{Columns, Pass, Reduction, Rows, Summary};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Collect;

/// The usable rows. Without their columns, y is 0 and the weight 1.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Collected {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub weight: Vec<f64>,
    /// Each row's index in the input.
    pub row: Vec<u64>,
}

impl Collected {
    /// In order of x, then y and weight, so that the order of the input is forgotten.
    pub fn sorted(self) -> Self {
        let mut order: Vec<(f64, usize)> = self.x.iter().copied().zip(0..).collect();
        order.sort_unstable_by(|&(a, i), &(b, j)| {
            let by_rest = || self.y[i].total_cmp(&self.y[j]).then(self.weight[i].total_cmp(&self.weight[j]));
            a.total_cmp(&b).then_with(by_rest)
        });
        let pick = |column: &[f64]| order.iter().map(|&(_, i)| column[i]).collect();
        let row = order.iter().map(|&(_, i)| self.row[i]).collect();
        Self { x: pick(&self.x), y: pick(&self.y), weight: pick(&self.weight), row }
    }
}

/// Later passes can run on the collected rows; they then name a row by its place here.
impl Rows for Collected {
    fn reduce(&self, pass: &Pass) -> Result<Summary> {
        pass.summarize(Columns { x: &self.x, y: Some(&self.y), weight: Some(&self.weight) }, 0)
    }
}

impl Reduction for Collect {
    type Sums = Collected;

    fn summarize(&self, columns: Columns<'_>, first_row: u64) -> Result<Collected> {
        let mut rows = Collected::default();
        columns.for_each_usable(|i, x, y, weight| {
            rows.x.push(x);
            rows.y.push(y);
            rows.weight.push(weight);
            rows.row.push(first_row + i as u64);
        });
        Ok(rows)
    }

    fn merge(rows: &mut Collected, other: Collected) {
        rows.x.extend(other.x);
        rows.y.extend(other.y);
        rows.weight.extend(other.weight);
        rows.row.extend(other.row);
    }
}
