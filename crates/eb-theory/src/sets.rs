//! The sets Λₙ and Λ₀ of hyper-parameters, and the best radius εₙ,₀.

use eb_core::numeric::{linspace, minimum, root};
use eb_core::prior::{Family, Hyper, Role};
use eb_core::{Error, Result};
use rayon::prelude::*;
use serde::Serialize;

use crate::{Problem, within};

/// The points of the first scan, over the whole range.
const SCAN: usize = 32;
/// The least α of the theory; nearer to 0 the variances barely have a sum.
const LEAST_SHAPE: f64 = 1e-3;

/// The constants that the talk leaves open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Constants {
    /// mₙ, the fastest rate considered. The default is √(log n / n).
    pub floor: Option<f64>,
    /// Mₙ. The default, 1.3 + 2/(√n εₙ,₀), is a calibration for finite n and does not tend to ∞.
    pub slack: Option<f64>,
}

/// Where the maximiser of the marginal likelihood falls, along a family's one free hyper-parameter λ.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sets {
    /// The name of λ.
    pub name: &'static str,
    /// The range that was searched.
    pub range: [f64; 2],
    /// mₙ.
    pub floor: f64,
    /// Mₙ.
    pub slack: f64,
    /// εₙ,₀, the least εₙ over Λₙ; mₙ if Λₙ is empty.
    pub best_radius: f64,
    /// A λ that attains it.
    pub best: f64,
    /// Λₙ = {εₙ(λ) ≥ mₙ}, as closed intervals.
    pub considered: Vec<[f64; 2]>,
    /// Λ₀ = {εₙ(λ) ≤ Mₙ εₙ,₀} ∪ Λₙᶜ, as closed intervals.
    pub probable: Vec<[f64; 2]>,
}

impl Sets {
    /// Whether λ = `value` is in Λ₀. Beyond the range, it counts as the nearer end.
    pub fn contains(&self, value: f64) -> bool {
        let value = value.clamp(self.range[0], self.range[1]);
        self.probable.iter().any(|&[lower, upper]| (lower..=upper).contains(&value))
    }
}

/// εₙ as a function of λ.
struct Landscape<'a> {
    problem: &'a Problem,
    family: &'a Family,
    n: f64,
    whole: bool,
}

impl Problem {
    /// Λₙ, εₙ,₀ and Λ₀ for a family with one free hyper-parameter.
    pub fn sets(&self, family: &Family, n: f64, constants: Constants) -> Result<Sets> {
        let hyper = only_free(family)?;
        within("n", n, 2.0, 1e100)?;
        let floor =
            constants.floor.map_or(Ok((n.ln() / n).sqrt()), |floor| within("floor", floor, 0.0, 1e6))?;
        let slack = constants.slack.map(|slack| within("slack", slack, 1.0, 1e6)).transpose()?;
        let landscape = Landscape { problem: self, family, n, whole: hyper.role == Role::Terms };
        let range = self.range(family, hyper, n);
        let mut points = self.radii(family, n, range, SCAN)?;

        // Every dip is refined, because a set may lie wholly between two points of the scan.
        let neighbours = |k: usize| (points[k.saturating_sub(1)], points[(k + 1).min(points.len() - 1)]);
        let is_dip = |&k: &usize| {
            let (before, after) = neighbours(k);
            points[k].1 <= before.1.min(after.1) && points[k].1 < (1.0 - 1e-9) * before.1.max(after.1)
        };
        let dips: Vec<usize> = (0..points.len()).filter(is_dip).collect();
        let refine = |&k: &usize| landscape.least(neighbours(k).0.0, neighbours(k).1.0);
        let refined: Vec<(f64, f64)> = dips.par_iter().flat_map_iter(refine).collect();
        points.extend(refined);
        points.sort_by(|a, b| a.0.total_cmp(&b.0));

        let considered = landscape.intervals(&points, floor, true);
        let ends = considered.iter().flatten().map(|&end| (end, landscape.radius(end).max(floor)));
        let candidates = points.iter().copied().filter(|point| point.1 >= floor).chain(ends);
        let (best, best_radius) = candidates.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((range[0], floor));
        let slack = slack.unwrap_or(1.3 + 2.0 / (n.sqrt() * best_radius));
        // Λₙᶜ adds nothing to the union, since there εₙ < mₙ ≤ εₙ,₀.
        let probable = landscape.intervals(&points, slack * best_radius, false);
        Ok(Sets { name: hyper.name, range, floor, slack, best_radius, best, considered, probable })
    }

    /// (λ, εₙ(λ)) at up to `count` points, even in log λ over `range`.
    pub fn radii(&self, family: &Family, n: f64, range: [f64; 2], count: usize) -> Result<Vec<(f64, f64)>> {
        let whole = only_free(family)?.role == Role::Terms;
        let inner =
            linspace(range[0].ln(), range[1].ln(), count).map(f64::exp).take(count.saturating_sub(1)).skip(1);
        let values = [range[0]].into_iter().chain(inner).chain([range[1]]);
        let mut values: Vec<f64> = values.map(|value| if whole { value.round() } else { value }).collect();
        values.dedup();
        let radii: Vec<Result<f64>> =
            values.par_iter().map(|&value| self.radius(&family.at(&[value]), n)).collect();
        values.into_iter().zip(radii).map(|(value, radius)| Ok((value, radius?))).collect()
    }

    /// From a prior that sees no signal at all to one that lets in the noise of n coordinates.
    fn range(&self, family: &Family, hyper: Hyper, n: f64) -> [f64; 2] {
        let length = n.max(self.truth.listed_length() as f64).max(100.0);
        match hyper.role {
            Role::Shape => [if hyper.lower > 0.0 { hyper.lower } else { LEAST_SHAPE }, hyper.upper],
            Role::Rate => [0.01 / length, hyper.upper],
            Role::Position => [hyper.lower, length],
            Role::Terms => [1.0, length.min(1e15).floor()],
            Role::Amplitude => {
                let sd = |index| (0.5 * family.at(&[1.0]).log_variance(index)).exp();
                let size = 100.0 * self.truth.squares_after(0).sqrt().max(1.0);
                let last = if family.law().is_some() { 1.0 } else { length };
                [1e-4 / (n.sqrt() * sd(1.0)), (size / sd(last)).min(1e100)]
            }
        }
    }
}

pub(crate) fn only_free(family: &Family) -> Result<Hyper> {
    family.check()?;
    match family.free()[..] {
        [position] => Ok(family.hypers()[position]),
        ref free => {
            let names: Vec<&str> = free.iter().map(|&k| family.hypers()[k].name).collect();
            let state =
                if free.is_empty() { "none is".to_owned() } else { format!("{} are", names.join(", ")) };
            Err(Error::setting(
                "prior",
                format!("the sets need exactly one free hyper-parameter, and {state} free"),
            ))
        }
    }
}

impl Landscape<'_> {
    /// Between points of a scan that succeeded, a failure can only be a radius too large to matter.
    fn radius(&self, value: f64) -> f64 {
        self.problem.radius(&self.family.at(&[value]), self.n).unwrap_or(f64::INFINITY)
    }

    /// Points between `lower` and `upper` among which εₙ has a local minimum.
    fn least(&self, mut lower: f64, mut upper: f64) -> Vec<(f64, f64)> {
        if !self.whole {
            let found = minimum(|x| self.radius(x.exp()).ln(), lower.ln(), upper.ln(), 1e-5);
            return found.map(|(x, log_radius)| (x.exp(), log_radius.exp())).into_iter().collect();
        }
        // Bisection on the sign of the difference; far out, a step of 1 would be lost in rounding.
        let step = (1e-5 * lower).ceil();
        while upper - lower > 2.0 * step {
            let middle = (lower * upper).sqrt().floor().max(lower + 1.0);
            let (here, next) = rayon::join(|| self.radius(middle), || self.radius(middle + step));
            if next < here { lower = middle } else { upper = middle }
        }
        linspace(lower, upper, 3).map(f64::round).map(|value| (value, self.radius(value))).collect()
    }

    /// The intervals on which εₙ is at least `level` (if `above`) or at most that.
    fn intervals(&self, points: &[(f64, f64)], level: f64, above: bool) -> Vec<[f64; 2]> {
        let inside = |radius: f64| if above { radius >= level } else { radius <= level };
        let end = |pair: &[(f64, f64)]| {
            let (mut inner, mut outer) =
                if inside(pair[0].1) { (pair[0].0, pair[1].0) } else { (pair[1].0, pair[0].0) };
            if !self.whole {
                let excess = |x: f64| (self.radius(x.exp()) / level).ln();
                return root(excess, inner.ln(), outer.ln(), 1e-8).map_or(inner, f64::exp);
            }
            while (inner - outer).abs() > (1e-8 * inner).max(1.0) {
                let middle = (0.5 * (inner + outer)).floor();
                if inside(self.radius(middle)) { inner = middle } else { outer = middle }
            }
            inner
        };
        let crossings = points.par_windows(2).filter(|pair| inside(pair[0].1) != inside(pair[1].1)).map(end);
        let bound = |point: Option<&(f64, f64)>| point.filter(|point| inside(point.1)).map(|point| point.0);
        let mut ends: Vec<f64> = bound(points.first()).into_iter().collect();
        ends.par_extend(crossings);
        ends.extend(bound(points.last()));
        ends.as_chunks().0.to_vec()
    }
}
