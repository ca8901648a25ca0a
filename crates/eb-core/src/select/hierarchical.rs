//! Hierarchical Bayes: the hyper-posterior on a lattice that spreads from its peaks.

use std::collections::{BTreeSet, VecDeque};

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};

use super::Weighted;
use super::climb::Summit;
use super::landscape::Landscape;
use crate::Likelihood;
use crate::numeric::log_sum_exp;
use crate::search::Objective;

/// The lattice's spacing in posterior standard deviations, and the fall in log density at which it ends.
/// For a Gaussian shape the error is 1e-6 with one hyper-parameter, and 3e-3 with three.
const ALONE: (f64, f64) = (0.8, 13.0);
const SEVERAL: (f64, f64) = (1.6, 6.0);
/// Added to the curvature, so that the lattice resolves a plateau's shoulder.
const LEAST_CURVATURE: f64 = 2.0;
/// A lattice that outgrows this starts again, coarser.
const MOST_NODES: usize = 600;
/// Each component costs a model one posterior, so larger mixtures are thinned.
const MOST_COMPONENTS: usize = 48;
const NEGLIGIBLE_WEIGHT: f64 = 1e-7;

/// The log evidence under the hyper-prior, and the mixture.
pub(super) fn integrate<L: Likelihood>(
    landscape: &Landscape<L>,
    summit: &Summit,
) -> Option<(f64, Vec<Weighted>)> {
    let size = summit.point.len();
    let (spacing, depth) = if size == 1 { ALONE } else { SEVERAL };
    let nodes = if size == 0 {
        vec![(vec![], 0.0)]
    } else {
        let precision = &summit.curvature + LEAST_CURVATURE * Mat::<f64>::identity(size, size);
        let spread = precision.llt(Side::Lower).ok()?.inverse().llt(Side::Lower).ok()?.L().to_owned();
        let lattice = |attempt| Lattice::new(landscape, summit, spacing * 1.5_f64.powi(attempt) * &spread);
        (0..20).find_map(|attempt| lattice(attempt).explore(landscape, summit, depth))?
    };

    // Each entry is a node, a sieve's number of terms if that is free, and the log mass.
    let mut masses: Vec<(usize, Option<usize>, f64)> = Vec::new();
    for (node, (point, log_mass)) in nodes.iter().enumerate() {
        if landscape.free_terms {
            let scores = landscape.by_terms(&landscape.prior(point));
            let shift = if size == 0 { 0.0 } else { log_mass - log_sum_exp(&scores) };
            masses.extend(scores.iter().enumerate().map(|(k, score)| (node, Some(k + 1), score + shift)));
        } else {
            masses.push((node, None, *log_mass));
        }
    }
    let log_masses: Vec<f64> = masses.iter().map(|mass| mass.2).collect();
    let total = Some(log_sum_exp(&log_masses)).filter(|total| total.is_finite())?;
    let component = |(entry, weight): (usize, f64)| {
        let (node, terms, _) = masses[entry];
        let prior = landscape.prior(&nodes[node].0);
        Weighted {
            weight,
            prior: terms.map_or_else(|| prior.clone(), |terms| prior.with_value(0, terms as f64)),
        }
    };
    Some((
        total,
        thin(log_masses.iter().map(|mass| (mass - total).exp())).into_iter().map(component).collect(),
    ))
}

/// The positions worth keeping, with weights that sum to one. Too many are resampled systematically.
fn thin(weights: impl Iterator<Item = f64>) -> Vec<(usize, f64)> {
    let mut kept: Vec<(usize, f64)> = weights.enumerate().collect();
    let top = kept.iter().map(|entry| entry.1).fold(0.0, f64::max);
    kept.retain(|entry| entry.1 > NEGLIGIBLE_WEIGHT * top);
    if kept.len() > MOST_COMPONENTS {
        let mut reached = 0.5_f64;
        for (_, weight) in &mut kept {
            let before = reached.floor();
            reached += *weight * MOST_COMPONENTS as f64;
            *weight = reached.floor() - before;
        }
        kept.retain(|entry| entry.1 > 0.0);
    }
    let total: f64 = kept.iter().map(|entry| entry.1).sum();
    kept.into_iter().map(|(position, weight)| (position, weight / total)).collect()
}

/// The points origin + basis · k, for whole k; the basis is lower triangular.
struct Lattice {
    origin: Vec<f64>,
    basis: Mat<f64>,
}

impl Lattice {
    fn new<L: Likelihood>(landscape: &Landscape<L>, summit: &Summit, mut basis: Mat<f64>) -> Self {
        // Cells tile the first range exactly, which keeps the rule accurate when mass lies at a bound.
        let (range, mut origin) = (landscape.ranges()[0], summit.point.clone());
        let cells = ((range.upper - range.lower) / basis[(0, 0)]).ceil();
        let step = (range.upper - range.lower) / cells;
        basis[(0, 0)] = step;
        origin[0] = range.lower + step * (((origin[0] - range.lower) / step).floor().min(cells - 1.0) + 0.5);
        Self { origin, basis }
    }

    fn point(&self, cell: &[i64]) -> Vec<f64> {
        let along = |j: usize| (0..=j).map(|k| self.basis[(j, k)] * cell[k] as f64).sum::<f64>();
        (0..cell.len()).map(|j| self.origin[j] + along(j)).collect()
    }

    fn nearest(&self, point: &[f64]) -> Vec<i64> {
        let mut cell = vec![0; point.len()];
        for j in 0..point.len() {
            cell[j] = ((point[j] - self.point(&cell)[j]) / self.basis[(j, j)]).round() as i64;
        }
        cell
    }

    /// The nodes within `depth` of the top and their neighbours, with log masses; `None` if too many.
    fn explore<L: Likelihood>(
        &self,
        landscape: &Landscape<L>,
        summit: &Summit,
        depth: f64,
    ) -> Option<Vec<(Vec<f64>, f64)>> {
        let (size, ranges) = (self.origin.len(), landscape.ranges());
        let log_volume: f64 = (0..size).map(|k| self.basis[(k, k)].ln()).sum();
        let mut queue = VecDeque::from([vec![0; size]]);
        queue.extend(summit.peaks.iter().map(|peak| self.nearest(peak)));
        let (mut seen, mut nodes) = (BTreeSet::new(), Vec::new());
        let (mut top, mut near) = (f64::NEG_INFINITY, None);
        while let Some(cell) = queue.pop_front() {
            let point = self.point(&cell);
            let inside = point.iter().zip(&ranges).all(|(x, range)| (range.lower..=range.upper).contains(x));
            if !inside || !seen.insert(cell.clone()) {
                continue;
            }
            let Some((score, state)) = landscape.evaluate(&point, near.as_ref()) else { continue };
            if score > top {
                (top, near) = (score, Some(state));
            }
            if score > top - depth {
                let moved = |k: usize, by: i64| [&cell[..k], &[cell[k] + by], &cell[k + 1..]].concat();
                queue.extend((0..size).flat_map(|k| [moved(k, -1), moved(k, 1)]));
            }
            nodes.push((cell, point, score + log_volume));
            if nodes.len() > MOST_NODES {
                return None;
            }
        }
        nodes.sort_by(|a, b| a.0.cmp(&b.0));
        Some(nodes.into_iter().map(|(_, point, log_mass)| (point, log_mass)).collect())
    }
}
