//! The law of one coordinate's squared distance from the truth, as weighted points.

use eb_core::numeric::{GaussLegendre, simd};
use eb_core::prior::Law;

/// The fall in log density beyond which no mass is left.
const DEPTH: f64 = 40.0;
/// Sixteen points follow exp(−s·u) to 1e-12 while s·u changes by less than this.
const PANEL_PHASE: f64 = 18.0;
/// Panels also end wherever g's penalty has changed by this much.
const PANEL_PENALTY: f64 = 8.0;
const MOST_LEVELS: usize = 64;

/// u = scale² (t − centre)² with t ~ g.
#[derive(Clone, Copy, Debug)]
pub(super) struct Coordinate {
    pub law: Law,
    pub centre: f64,
    pub scale: f64,
    /// The number of coordinates that this one stands for.
    pub count: f64,
}

/// Values of u with the logarithms of their probabilities.
pub(super) struct Points {
    pub squares: Vec<f64>,
    pub log_weights: Vec<f64>,
}

impl Coordinate {
    /// Points for the integral of exp(−su) over u ≤ `most`, with Re s ≥ `c` and |s| ≤ `fastest`.
    pub fn points(&self, most: f64, c: f64, fastest: f64) -> Points {
        let (power, centre) = (self.law.power(), self.centre.abs());
        let height = self.law.penalty(centre) + DEPTH;
        let support = centre + (2.0 * height).powf(1.0 / power);
        let reach = (most.min(height / c).sqrt() / self.scale).min(support);

        // The two sides of the centre are folded onto w = |t − centre|; g's kink is then at w = centre.
        let panels = (fastest * (self.scale * reach).powi(2) / PANEL_PHASE).ceil().clamp(1.0, 1e4);
        let mut ends: Vec<f64> = (0..=panels as usize).map(|k| reach * (k as f64 / panels).sqrt()).collect();
        let finest =
            if power.fract() == 0.0 { 1.0 } else { (1e-6 * reach.min(1.0)).powf(1.0 / (1.0 + power)) };
        let ladder =
            std::iter::successors(Some(finest), |t| Some(4.0 * t)).take_while(|&t| t < centre + reach);
        let lowest = (self.law.penalty((centre - reach).max(0.0)) / PANEL_PENALTY).floor();
        let levels = (0..MOST_LEVELS).map(|k| PANEL_PENALTY * (lowest + k as f64));
        let levels = [0.0, 0.1, 1.0, 3.0].into_iter().chain(levels).map(|level| level.powf(1.0 / power));
        let marks = ladder.chain(levels.take_while(|&t| t < centre + reach));
        ends.extend(marks.flat_map(|t| [(centre - t).abs(), centre + t]).filter(|&w| w < reach));
        ends.sort_by(f64::total_cmp);
        ends.dedup();

        let (mut distances, mut log_weights) =
            (Vec::with_capacity(16 * ends.len()), Vec::with_capacity(16 * ends.len()));
        for panel in ends.windows(2) {
            distances.extend(GaussLegendre::sixteen().on(panel[0], panel[1]).map(|(w, _)| w));
            log_weights.extend(GaussLegendre::sixteen().on(panel[0], panel[1]).map(|(_, weight)| weight));
        }
        let [near, far] = [-1.0, 1.0].map(|side| {
            let mut penalties: Vec<f64> = distances.iter().map(|w| centre + side * w).collect();
            self.law.penalties(&mut penalties);
            penalties
        });
        let (peak, points) = (self.law.log_peak(), log_weights.iter_mut().zip(near.iter().zip(&far)));
        simd::vectorized(
            #[inline(always)]
            move || {
                for (weight, (near, far)) in points {
                    *weight = peak - near + simd::ln(*weight * (1.0 + simd::exp(near - far)));
                }
            },
        );
        Points { squares: distances.into_iter().map(|w| (self.scale * w).powi(2)).collect(), log_weights }
    }
}

impl Points {
    /// The weights times exp(−cu), scaled to sum to one, and the logarithm of their sum before that.
    pub fn tilted(&self, c: f64) -> (Vec<f64>, f64) {
        let mut weights: Vec<f64> =
            self.log_weights.iter().zip(&self.squares).map(|(log, u)| log - c * u).collect();
        // Any value near the largest prevents overflow, and each panel's points are alike.
        let top = weights.iter().step_by(8).copied().fold(f64::MIN, f64::max);
        simd::apply(
            &mut weights,
            #[inline(always)]
            |log| simd::exp(log - top),
        );
        let sum = simd::sum(&weights);
        let gain = sum.recip();
        weights.iter_mut().for_each(|weight| *weight *= gain);
        (weights, top + sum.ln())
    }
}
