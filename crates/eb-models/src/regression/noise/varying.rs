//! A noise level that varies along x: a second curve, fitted to the squared residuals.

use std::borrow::Cow;

use eb_core::latent::{Expansion, Hyper, Observations, Root};
use eb_core::numeric::simd::{self, dot};

use crate::explore::Explorer;
use crate::shape::{Axis, Data, Fitted, Frame, Shape, Spectrum, Trend};

const MOST_BLOCKS: f64 = 128.0;
const LEAST_BLOCK_ROWS: f64 = 2.0;
/// The nats by which varying noise must beat constant noise.
const COST: f64 = 1.0;
/// No block's variance is taken to be below this share of the mean.
const FLOOR: f64 = 1e-6;

/// Mean squares y of blocks of rows, each gamma with mean eᶠ and shape `weight`.
pub(super) struct Squares {
    x: Vec<f64>,
    weight: Vec<f64>,
    y: Vec<f64>,
    root: Root,
}

impl Observations for Squares {
    fn log_likelihood(&self, values: &[f64]) -> f64 {
        let terms: Vec<f64> = self.ratios(values).iter().zip(values).map(|(ratio, f)| -f - ratio).collect();
        dot(&self.weight, &terms)
    }

    fn offset(&self) -> f64 {
        0.0
    }

    fn expand(&self, values: &[f64]) -> Expansion<'_> {
        let score =
            self.ratios(values).iter().zip(&self.weight).map(|(ratio, w)| w * (ratio - 1.0)).collect();
        Expansion { score, root: Cow::Borrowed(&self.root), skew: None }
    }

    fn is_quadratic(&self) -> bool {
        false
    }
}

impl Data for Squares {
    fn positions(&self) -> &[f64] {
        &self.x
    }

    fn information(&self) -> f64 {
        self.weight.iter().sum()
    }
}

impl Squares {
    /// From each cell's x, rows and sum of squares. `shape` is one over the squared relative spread of a square.
    pub fn new(cells: impl Iterator<Item = (f64, f64, f64)>, rows: f64, shape: f64) -> Self {
        let size = (rows / MOST_BLOCKS).max(LEAST_BLOCK_ROWS);
        let mut blocks: Vec<[f64; 4]> = Vec::new();
        for (x, count, squares) in cells {
            match blocks.last_mut().filter(|[_, rows, ..]| *rows < size) {
                Some([first, rows, shifts, sum]) => {
                    (*rows, *shifts, *sum) = (*rows + count, *shifts + count * (x - *first), *sum + squares)
                }
                None => blocks.push([x, count, 0.0, squares]),
            }
        }
        let mean = blocks.iter().map(|block| block[3]).sum::<f64>() / rows;
        let weight: Vec<f64> = blocks.iter().map(|block| shape * block[1]).collect();
        Self {
            x: blocks.iter().map(|[first, rows, shifts, _]| first + shifts / rows).collect(),
            y: blocks.iter().map(|[_, rows, _, sum]| (sum / (rows * mean)).max(FLOOR)).collect(),
            root: Root::Diagonal(weight.iter().map(|w| w.sqrt()).collect()),
            weight,
        }
    }

    fn ratios(&self, values: &[f64]) -> Vec<f64> {
        let mut ratios: Vec<f64> = values.iter().map(|f| -f).collect();
        simd::exp_slice(&mut ratios);
        ratios.iter_mut().zip(&self.y).for_each(|(ratio, y)| *ratio *= y);
        ratios
    }

    /// Whether halves, quarters, … of the blocks differ by more than chance: a cheap test before any fit.
    pub fn may_vary(&self) -> bool {
        [2, 3, 5, 8, 16, 32].into_iter().any(|parts: usize| {
            let size = self.y.len().div_ceil(parts);
            let part = |(y, weight): (&[f64], &[f64])| {
                let total: f64 = weight.iter().sum();
                -total * (dot(y, weight) / total).ln()
            };
            let gain: f64 = self.y.chunks(size).zip(self.weight.chunks(size)).map(part).sum();
            let freedom = (parts - 1) as f64;
            gain > 0.5 * freedom + 2.0 * freedom.sqrt() + 1.0
        })
    }

    /// The curve of the log variance and the nats that its flexibility costs, if it gains more or is `forced`.
    pub fn fit(&self, axis: &Axis, forced: bool) -> Option<(Fitted, f64)> {
        let level = Shape::default().with(Trend::Level);
        let trend = if axis.is_periodic() { level.clone() } else { level.clone().with(Trend::AxisLine) };
        let spectrum = Spectrum {
            log_variance: Hyper::normal(0.0, 2.0),
            log_knee: Hyper::normal(1.2, 1.0),
            log_smoothness: Hyper::normal(1.6, 0.8),
        };
        let frame = Frame::new(self, axis.clone());
        let explorer = Explorer {
            frame,
            trend: trend.clone(),
            spectrum,
            terms: (12, 64),
            suspect_sites: 1,
            cycles: false,
            bar: f64::MIN,
            kept: Vec::new(),
        };
        let constant = explorer.fit(level, None, f64::MIN)?;
        let smooth = explorer.grow(explorer.smooth()?, 64);
        let rivals = [explorer.fit(trend, None, f64::MIN), explorer.add_clear_jumps(&constant, &smooth)];
        let best = rivals
            .into_iter()
            .flatten()
            .fold(smooth, |best, rival| if rival.score > best.score { rival } else { best });
        let occam = |values: &[f64], score: f64| self.log_likelihood(values) - score;
        let cost = occam(&best.values, best.score) - occam(&constant.values, constant.score) + COST;
        (forced || best.score > constant.score + COST).then_some((best.fitted, cost))
    }
}
