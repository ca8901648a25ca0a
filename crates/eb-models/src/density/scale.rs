//! The axis on which a density is modelled: x itself, or an asinh of it that tames skew and heavy tails.

use std::f64::consts::PI;

use eb_core::numeric::simd::{self, dot};
use serde::{Deserialize, Serialize};

use super::sample::{Clump, total};

/// The order statistics that stand for the sample when an axis is chosen.
const ORDER_STATISTICS: usize = 64;
/// The rounds of the pattern search that polishes the best axis of the grid.
const POLISH: usize = 8;

/// The rising map t = (g((x − `centre`)/`unit`) − `start`)·`gain`, where g is asinh or the identity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scale {
    centre: f64,
    unit: f64,
    bent: bool,
    start: f64,
    gain: f64,
}

/// asinh, in a form that vectorises.
#[inline(always)]
fn asinh(z: f64) -> f64 {
    let size = z.abs().min(1e150);
    simd::ln_1p(size + size * size / (1.0 + (1.0 + size * size).sqrt())).copysign(z)
}

impl Scale {
    /// Takes `low` to 0 and `high` to 1.
    pub fn plain(low: f64, high: f64) -> Self {
        Self { centre: low, unit: high - low, bent: false, start: 0.0, gain: 1.0 }
    }

    fn bent(centre: f64, unit: f64, [low, high]: [f64; 2]) -> Self {
        let [start, end] = [low, high].map(|x| asinh((x - centre) / unit));
        Self { centre, unit, bent: true, start, gain: 1.0 / (end - start) }
    }

    pub fn is_bent(&self) -> bool {
        self.bent
    }

    /// t at each x. Infinite x stay infinite on a plain scale, and go very far on a bent one.
    pub fn all(&self, x: &[f64]) -> Vec<f64> {
        let mut t: Vec<f64> = x.iter().map(|x| (x - self.centre) / self.unit).collect();
        if self.bent {
            simd::apply(
                &mut t,
                #[inline(always)]
                |z| (asinh(z) - self.start) * self.gain,
            );
        }
        t
    }

    pub fn t(&self, x: f64) -> f64 {
        self.all(&[x])[0]
    }

    pub fn x(&self, t: f64) -> f64 {
        self.centre + self.unit * if self.bent { (self.start + t / self.gain).sinh() } else { t }
    }

    /// log dt/dx at each x.
    pub fn log_slopes(&self, x: &[f64]) -> Vec<f64> {
        let level = (self.gain / self.unit).ln();
        if !self.bent {
            return vec![level; x.len()];
        }
        let mut slopes = x.to_vec();
        simd::apply(
            &mut slopes,
            #[inline(always)]
            |x| level - 0.5 * simd::ln_1p(((x - self.centre) / self.unit).abs().min(1e150).powi(2)),
        );
        slopes
    }
}

/// A sample's quantile function.
pub(super) struct Quantiles<'a> {
    clumps: &'a [Clump],
    /// The count up to and including each clump.
    running: Vec<f64>,
}

impl<'a> Quantiles<'a> {
    pub fn new(clumps: &'a [Clump]) -> Self {
        let mut sum = 0.0;
        let running = clumps.iter().map(|clump| {
            sum += clump.count;
            sum
        });
        Self { clumps, running: running.collect() }
    }

    pub fn at(&self, p: f64) -> f64 {
        // The nudge keeps round shares off the steps, where rounding errors would choose the side.
        let count = p * (1.0 - 1e-7) * self.running[self.running.len() - 1];
        let k = self.running.partition_point(|&running| running < count).min(self.clumps.len() - 1);
        let clump = &self.clumps[k];
        clump.high - (clump.high - clump.low) * ((self.running[k] - count) / clump.count).min(1.0)
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.clumps[0].low, self.clumps[self.clumps.len() - 1].high]
    }

    /// The interquartile range, or the whole range where ties make that zero.
    pub fn spread(&self) -> f64 {
        Some(self.at(0.75) - self.at(0.25))
            .filter(|&spread| spread > 0.0)
            .unwrap_or(self.ends()[1] - self.ends()[0])
    }

    /// The asinh scale on which the sample is most nearly normal (Johnson's S_U family), and how much it adds
    /// to a normal's log likelihood.
    pub fn normalising(&self) -> (Scale, f64) {
        let (size, ends, spread) = (total(self.clumps), self.ends(), self.spread());
        let cut = |k: usize| 0.5 - 0.5 * (PI * k as f64 / ORDER_STATISTICS as f64).cos();
        let (points, weights): (Vec<f64>, Vec<f64>) = (0..ORDER_STATISTICS)
            .map(|k| (self.at(0.5 * (cut(k) + cut(k + 1))), cut(k + 1) - cut(k)))
            .unzip();
        let fit = |scale: Scale| {
            let mut t = scale.all(&points);
            let mean = dot(&t, &weights);
            t.iter_mut().for_each(|t| *t = (*t - mean).powi(2));
            dot(&scale.log_slopes(&points), &weights) - 0.5 * (dot(&t, &weights) + 1e-300).ln()
        };

        // A bend tighter than the spacing at the dense end would make a spike of the first few values.
        let few = (4.0 / size).clamp(0.002, 0.25);
        let tightest =
            (self.at(few) - ends[0]).min(ends[1] - self.at(1.0 - few)).clamp(1e-12 * spread, spread / 16.0);
        let cell = self.clumps.iter().map(|clump| clump.high - clump.low).fold(f64::INFINITY, f64::min);
        let tried = |centre: f64, unit: f64| {
            let centre = centre.clamp(ends[0] - 4.0 * spread, ends[1] + 4.0 * spread);
            let scale = Scale::bent(centre, unit.min(8.0 * spread).max(tightest).max(cell), ends);
            (scale, fit(scale))
        };
        let better =
            |best: (Scale, f64), next: (Scale, f64)| if next.1 > best.1 + 1e-9 { next } else { best };
        let inside = [0.1, 0.3, 0.5, 0.7, 0.9]
            .into_iter()
            .flat_map(|p| [0.12, 0.5, 2.0].map(|unit| (self.at(p), unit)));
        let outside = [0.0, 0.1, 0.5, 2.0].into_iter().flat_map(|beyond| {
            [ends[0] - beyond * spread, ends[1] + beyond * spread].map(|centre| (centre, 0.5 * beyond))
        });
        let grid = inside.chain(outside).map(|(centre, unit)| tried(centre, unit * spread));
        let (mut best, mut stride) = (grid.fold(tried(ends[0], spread), better), 0.7_f64);
        for _ in 0..POLISH {
            let Scale { centre, unit, .. } = best.0;
            let shift = stride * (unit + (centre - centre.clamp(ends[0], ends[1])).abs());
            let moves = [(shift, 0.0), (-shift, 0.0), (0.0, stride), (0.0, -stride)];
            let next = moves
                .map(|(by, widen)| tried(centre + by, unit * widen.exp()))
                .into_iter()
                .fold(best, better);
            stride *= if next.1 > best.1 { 1.0 } else { 0.4 };
            best = next;
        }
        (best.0, size * (best.1 - fit(Scale::plain(ends[0], ends[1]))))
    }
}
