//! The first pass: counts the rows, checks their values and finds each column's range.

use eb_core::numeric::simd::range_and_sum;
use eb_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{Columns, Reduction};

/// Rows are checked a block at a time, and one by one only in a block that has something amiss.
const BLOCK: usize = 2048;

/// The values that a column may hold.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Allowed {
    /// From the first to the second, both included.
    Between(f64, f64),
    /// One of two.
    Either(f64, f64),
    /// Whole numbers from zero.
    Whole,
}

/// A condition on a column. The error reads "`subject` is VALUE, but `demand`".
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rule {
    allowed: Allowed,
    subject: String,
    demand: String,
}

impl Rule {
    pub fn new(allowed: Allowed, subject: &str, demand: impl Into<String>) -> Self {
        Self { allowed, subject: subject.to_owned(), demand: demand.into() }
    }

    pub fn not_negative(subject: &str) -> Self {
        Self::new(Allowed::Between(0.0, f64::MAX), subject, "it cannot be negative")
    }

    fn allows(&self, value: f64) -> bool {
        match self.allowed {
            Allowed::Between(least, most) => (least..=most).contains(&value),
            Allowed::Either(first, second) => value == first || value == second,
            Allowed::Whole => value >= 0.0 && (value as u64 as f64 == value || value.fract() == 0.0),
        }
    }

    fn allows_all(&self, values: &[f64], extent: &Extent) -> bool {
        match self.allowed {
            Allowed::Between(..) => self.allows(extent.min) && self.allows(extent.max),
            _ => values.iter().all(|&value| self.allows(value)),
        }
    }
}

/// The rules for x, y and the weight.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    pub x: Option<Rule>,
    pub y: Option<Rule>,
    pub weight: Option<Rule>,
}

/// A column's range and sum.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub min: f64,
    pub max: f64,
    pub sum: f64,
}

impl Default for Extent {
    fn default() -> Self {
        Self { min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0 }
    }
}

impl Extent {
    pub fn width(&self) -> f64 {
        self.max - self.min
    }

    fn merge(&mut self, other: Self) {
        *self =
            Self { min: self.min.min(other.min), max: self.max.max(other.max), sum: self.sum + other.sum };
    }

    fn add(&mut self, value: f64) {
        self.merge(Self { min: value, max: value, sum: value });
    }

    /// The sum is finite only if every value is.
    fn of(values: &[f64]) -> Self {
        let ([min, max], sum) = range_and_sum(values);
        Self { min, max, sum }
    }
}

/// What the first pass found. The extents are over the rows used; that of an absent column is empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Surveyed {
    pub used: u64,
    /// Rows with a missing or infinite value.
    pub dropped: u64,
    /// Rows whose weight is zero.
    pub weightless: u64,
    pub x: Extent,
    pub y: Extent,
    pub weight: Extent,
}

impl Surveyed {
    fn extents(&mut self) -> [&mut Extent; 3] {
        [&mut self.x, &mut self.y, &mut self.weight]
    }
}

impl Survey {
    fn with_rules<'a>(
        &'a self,
        columns: Columns<'a>,
    ) -> impl Iterator<Item = (usize, &'a [f64], Option<&'a Rule>)> {
        let all = [(Some(columns.x), &self.x), (columns.y, &self.y), (columns.weight, &self.weight)];
        all.into_iter().enumerate().filter_map(|(k, (values, rule))| Some((k, values?, rule.as_ref())))
    }

    fn clean_block(&self, block: Columns<'_>) -> Option<Surveyed> {
        let mut found = Surveyed { used: block.x.len() as u64, ..Surveyed::default() };
        for (k, values, rule) in self.with_rules(block) {
            let extent = Extent::of(values);
            if !extent.sum.is_finite() || rule.is_some_and(|rule| !rule.allows_all(values, &extent)) {
                return None;
            }
            *found.extents()[k] = extent;
        }
        (found.weight.min > 0.0).then_some(found)
    }

    fn row_by_row(&self, block: Columns<'_>, first_row: u64) -> Result<Surveyed> {
        let mut found = Surveyed::default();
        let columns: Vec<_> = self.with_rules(block).collect();
        for i in 0..block.x.len() {
            if columns.iter().any(|(_, values, _)| !values[i].is_finite()) {
                found.dropped += 1;
            } else if block.weight.is_some_and(|w| w[i] == 0.0)
                && self.weight.as_ref().is_none_or(|r| r.allows(0.0))
            {
                found.weightless += 1;
            } else {
                found.used += 1;
                for &(k, values, rule) in &columns {
                    if let Some(Rule { subject, demand, .. }) = rule.filter(|rule| !rule.allows(values[i])) {
                        return Err(Error::row(
                            first_row + i as u64,
                            format!("{subject} is {}, but {demand}", values[i]),
                        ));
                    }
                    found.extents()[k].add(values[i]);
                }
            }
        }
        Ok(found)
    }
}

impl Reduction for Survey {
    type Sums = Surveyed;

    fn summarize(&self, columns: Columns<'_>, first_row: u64) -> Result<Surveyed> {
        let mut found = Surveyed::default();
        for start in (0..columns.x.len()).step_by(BLOCK) {
            let block = columns.slice(start..columns.x.len().min(start + BLOCK));
            let part = self
                .clean_block(block)
                .map_or_else(|| self.row_by_row(block, first_row + start as u64), Ok)?;
            Self::merge(&mut found, part);
        }
        Ok(found)
    }

    fn merge(sums: &mut Surveyed, mut other: Surveyed) {
        sums.used += other.used;
        sums.dropped += other.dropped;
        sums.weightless += other.weightless;
        sums.extents().into_iter().zip(other.extents()).for_each(|(extent, other)| extent.merge(*other));
    }
}
