//! The way to the top of a landscape: a scan, and climbs from its peaks.

use faer::Mat;

use super::landscape::{FALL, Landscape};
use crate::Likelihood;
use crate::numeric::linspace;
use crate::prior::{Hyper, Prior, Role};
use crate::search::{self, Objective, Range, Stop};

/// The spacing of a scan over one coordinate; distinct maxima of the evidence lie further apart.
const SCAN_STEP: f64 = 0.35;
/// The most points in such a scan.
const LONGEST_SCAN: usize = 64;
/// The points along a shape when there are several coordinates; the data place the other kinds well.
const GRID_SIDE: usize = 11;
/// How many of the scan's peaks are climbed.
const CLIMBS: usize = 3;
/// A bound that scores within this of the maximum cannot be told from it.
const PLATEAU: f64 = 1e-7;
/// Several climbs stop at this rise, and only the highest goes on.
const ROUGH_TOLERANCE: f64 = 1e-5;

/// The highest point of a landscape.
pub(super) struct Summit {
    pub prior: Prior,
    pub point: Vec<f64>,
    /// The score of `prior`, if a climb ended on it.
    pub height: Option<f64>,
    pub curvature: Mat<f64>,
    /// The tops of all the climbs.
    pub peaks: Vec<Vec<f64>>,
}

impl<L: Likelihood> Landscape<'_, L> {
    /// The coordinates that a scan visits along each free hyper-parameter.
    pub fn axes(&self) -> Vec<Vec<f64>> {
        let axis = |(hyper, Range { lower, upper, .. }): (&Hyper, Range)| {
            if self.hypers.len() == 1 {
                let count = ((upper - lower) / SCAN_STEP).ceil() as usize + 1;
                return linspace(lower, upper, count.min(LONGEST_SCAN)).collect();
            }
            let (first, last, count) = match hyper.role {
                Role::Amplitude => (self.extent.signal.ln() - 1.5, self.extent.signal.ln(), 2),
                Role::Position => (-0.5, (2.0 * self.extent.visible.max(4) as f64).ln(), 4),
                Role::Shape | Role::Rate | Role::Terms => (lower + SCAN_STEP, upper - SCAN_STEP, GRID_SIDE),
            };
            linspace(first, last, count).map(|x| x.clamp(lower, upper)).collect()
        };
        self.hypers.iter().zip(self.ranges()).map(axis).collect()
    }

    /// The best few points of the scan that are as high as their neighbours, best first.
    fn scan(&self) -> Vec<Vec<f64>> {
        let axes = self.axes();
        let strides: Vec<usize> = (0..axes.len()).map(|k| axes[..k].iter().map(Vec::len).product()).collect();
        let place = |cell: usize, k: usize| cell / strides[k] % axes[k].len();
        let point = |cell: usize| (0..axes.len()).map(|k| axes[k][place(cell, k)]).collect::<Vec<f64>>();
        let mut near = None;
        let score = |cell| {
            let (score, state) = self.evaluate(&point(cell), near.as_ref())?;
            near = Some(state);
            Some(score)
        };
        let cells = 0..axes.iter().map(Vec::len).product();
        let scores: Vec<f64> = cells.clone().map(score).map(|s| s.unwrap_or(f64::NEG_INFINITY)).collect();
        let is_peak = |&cell: &usize| {
            (0..axes.len()).all(|k| {
                (place(cell, k) == 0 || scores[cell] > scores[cell - strides[k]])
                    && (place(cell, k) + 1 == axes[k].len() || scores[cell] >= scores[cell + strides[k]])
            })
        };
        let mut peaks: Vec<usize> = cells.filter(is_peak).collect();
        peaks.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        // Along a single fine axis, the parabola through a peak and its neighbours saves the climb a step or two.
        let start = |cell: usize| match (&axes[..], scores.get(cell.wrapping_sub(1)..cell + 2)) {
            ([axis], Some(&[before, top, after])) if before.is_finite() && after.is_finite() => {
                vec![axis[cell] + 0.5 * (axis[1] - axis[0]) * (after - before) / (2.0 * top - before - after)]
            }
            _ => point(cell),
        };
        peaks.into_iter().take(CLIMBS).map(start).collect()
    }

    /// Scans, climbs from the scan's peaks, and keeps the highest.
    pub fn climb(&self) -> Option<Summit> {
        let ranges = self.ranges();
        let mut summit = Summit {
            prior: self.origin.clone(),
            point: vec![],
            height: None,
            curvature: Mat::new(),
            peaks: vec![],
        };
        let rough = self.origin.as_sieve().is_none().then(|| self.likelihood.rough()).flatten();
        let starts = match rough {
            _ if ranges.is_empty() => vec![],
            Some(rough) => self.under(&rough).scan(),
            None => self.scan(),
        };
        let (mut height, is_final) = (f64::NEG_INFINITY, starts.len() == 1);
        let mut climb = |start: Vec<f64>, tolerance: f64| {
            let stop = Stop { hopeless_below: height - FALL, ..Stop::within(tolerance) };
            let top = search::maximize(self, &ranges, [start], stop)?;
            if top.value >= height {
                (height, summit.point, summit.curvature) =
                    (top.value, top.point.clone(), top.slope.curvature);
            }
            Some((top.value, top.point))
        };
        let finest = self.likelihood.tolerance();
        let tolerance = if is_final { finest } else { ROUGH_TOLERANCE.max(finest) };
        let tops: Vec<(f64, Vec<f64>)> =
            starts.into_iter().filter_map(|start| climb(start, tolerance)).collect();
        if let Some((_, highest)) =
            tops.iter().max_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| tolerance > finest)
        {
            climb(highest.clone(), finest);
        }
        summit.peaks = tops.into_iter().map(|(_, point)| point).collect();
        if summit.point.len() < ranges.len() {
            return None;
        }
        summit.height = Some(height).filter(|height| height.is_finite());
        // A climb halts on a plateau short of the bound, which would hide that it is one.
        for (k, range) in ranges.iter().enumerate() {
            let is_flat = summit.curvature[(k, k)] < 1.0;
            let moved = |bound| [&summit.point[..k], &[bound], &summit.point[k + 1..]].concat();
            let ties =
                |point: &Vec<f64>| self.evaluate(point, None).is_some_and(|at| at.0 > height - PLATEAU);
            if is_flat && let Some(point) = [range.lower, range.upper].map(moved).into_iter().find(ties) {
                (summit.point, summit.height) = (point, None);
            }
        }
        summit.prior = self.prior(&summit.point);
        if self.free_terms {
            let scores = self.by_terms(&summit.prior);
            let best = (0..scores.len()).rev().max_by(|&a, &b| scores[a].total_cmp(&scores[b]))?;
            (summit.prior, summit.height) = (summit.prior.with_value(0, best as f64 + 1.0), None);
        }
        Some(summit)
    }
}
