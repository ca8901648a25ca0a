//! From rows to a sample of bounded size, with its rounding, copies, atoms and gaps found.

mod atoms;
mod copies;
mod gaps;
mod rounding;
mod tally;

pub use atoms::Atom;
use eb_core::{Error, Result};
pub(super) use gaps::clusters;
use rounding::Lattice;
use tally::Reading;
pub(crate) use tally::{Clump, Tally, total};

use super::Density;
use crate::rows::{Allowed, Reduction, Rows, Rule, Survey, Surveyed};

/// Two values give a place and a scale, and leave nothing to judge a shape by.
pub(super) const LEAST_VALUES: usize = 3;
/// Within these limits on the range, neither a density nor its square overflows.
const RANGES: std::ops::RangeInclusive<f64> = 1e-150..=1e150;
/// With more observations, rounding errors in the log likelihood would outweigh the evidence.
const MOST_OBSERVATIONS: f64 = 1e12;

/// A sample, ready to be fitted.
pub(super) struct Sample {
    pub surveyed: Surveyed,
    /// Ascending, without the atoms. The counts are in observations, and rounded values fill their cells.
    pub clumps: Vec<Clump>,
    pub atoms: Vec<Atom>,
    /// The number of observations, atoms included.
    pub size: f64,
    /// The rows that count as one observation, where they are copies.
    copies: Option<f64>,
    /// Whether the rows have relative weights that differ.
    pub weighted: bool,
    /// Whether the clumps are cells of rounding.
    pub rounded: bool,
    /// The width of those cells, if they have one.
    pub step: Option<f64>,
}

impl Sample {
    pub fn read(rows: &dyn Rows, model: &Density) -> Result<Self> {
        let surveyed = survey(model).run(rows)?;
        check(&surveyed)?;
        let weighted = surveyed.weight.max > 0.0 && !model.counts;
        let reading = Reading::new(model.period, weighted.then_some(surveyed.weight.max));
        let mut values = tally::clumps(rows, &surveyed, reading)?;
        // Relative weights become worth as many observations as they have effective rows.
        let gain = total(&values) / values.iter().map(|clump| clump.squares).sum::<f64>();
        values.iter_mut().for_each(|c| (c.count, c.squares) = (gain * c.count, gain * gain * c.squares));
        let mut size = total(&values);
        if size > MOST_OBSERVATIONS {
            return Err(Error::data(format!(
                "the counts add up to {size:e}, above the limit of {MOST_OBSERVATIONS:e}"
            )));
        }

        let lattice = Lattice::of(&values);
        let step = lattice.map(|lattice| lattice.step);
        let mut clumps =
            lattice.map_or_else(|| values.clone(), |lattice| lattice.snap(&values, model.period));
        let copies = model.is_default().then(|| copies::rows_to_an_observation(&clumps, step)).flatten();
        if let Some(copies) = copies {
            clumps.iter_mut().for_each(|clump| *clump = clump.times(copies.recip()));
            size /= copies;
        }
        let atoms = if model.finds_atoms() { atoms::split_off(&mut clumps, step) } else { Vec::new() };
        if clumps.len() < LEAST_VALUES {
            return Err(too_few_values(clumps.len(), atoms.len()));
        }
        let as_written = |atom: &Clump| {
            let from = |x: f64| values.partition_point(|value| value.high < x);
            let reach = 0.5 * step.unwrap_or(0.0);
            let cell = &values[from(atom.low - reach)..values.len().min(from(atom.low + reach) + 1)];
            let inside = cell.iter().filter(|value| value.low <= atom.low + reach);
            let commonest = inside.max_by(|a, b| a.count.total_cmp(&b.count)).unwrap_or(atom);
            Atom { value: commonest.low + 0.0, share: atom.count / size }
        };
        let atoms = atoms.iter().map(as_written).collect();

        let rounded = lattice.map(|lattice| lattice.widen(&mut clumps)).is_some()
            || copies.is_none() && rounding::widen_irregular(&mut clumps);
        let [least, most] = model.bounds_on_values();
        clumps
            .iter_mut()
            .for_each(|c| (c.low, c.high) = (c.low.clamp(least, most), c.high.clamp(least, most)));
        let weighted = weighted && surveyed.weight.min < surveyed.weight.max;
        Ok(Self { surveyed, clumps, atoms, size, copies, weighted, rounded, step })
    }

    pub fn warning(&self) -> Option<String> {
        let (copies, size) = (self.copies?, self.size);
        Some(format!(
            "the values repeat or bunch as copies do, about {copies:.1} rows to an observation, and count as {size:.0} independent ones"
        ))
    }
}

fn survey(model: &Density) -> Survey {
    let demand = match model.bounds_on_values() {
        [least, most] if least.is_finite() && most.is_finite() => {
            format!("--min and --max allow only {least} to {most}")
        }
        [least, _] if least.is_finite() => format!("--min is {least}"),
        [_, most] => format!("--max is {most}"),
    };
    let [least, most] = model.bounds_on_values();
    let weight = if model.counts {
        Rule::new(Allowed::Whole, "the count", "it must be a whole number and cannot be negative")
    } else {
        Rule::not_negative("the weight")
    };
    Survey {
        x: Some(Rule::new(Allowed::Between(least, most), "the value", demand)),
        y: None,
        weight: Some(weight),
    }
}

fn check(surveyed: &Surveyed) -> Result<()> {
    let Surveyed { used, x, .. } = surveyed;
    let reason = if *used == 0 {
        format!("there are no usable rows, and a density needs at least {LEAST_VALUES} different values")
    } else if x.min == x.max {
        format!("every value is {}, and a density needs at least {LEAST_VALUES} different values", x.min)
    } else if !RANGES.contains(&x.width()) {
        let (least, most) = (RANGES.start(), RANGES.end());
        format!(
            "the values run from {:e} to {:e}; rescale them to a range between {least:e} and {most:e}",
            x.min, x.max
        )
    } else {
        return Ok(());
    };
    Err(Error::data(reason))
}

fn too_few_values(values: usize, atoms: usize) -> Error {
    let beside = if atoms == 0 { String::new() } else { format!(" beside its point masses ({atoms})") };
    Error::data(format!(
        "a density needs at least {LEAST_VALUES} different values, but the sample has {values}{beside}"
    ))
}
