//! The map from the user's x to the unit interval on which shapes live.

use eb_core::numeric::simd;
use serde::{Deserialize, Serialize};

/// Points at which a shape is evaluated. The data lie in [0, 1] on both scales.
#[derive(Clone, Debug)]
pub(crate) struct Sites {
    /// x, shifted and scaled: the scale of lines and cycles.
    pub linear: Vec<f64>,
    /// x on the [`Axis`]: the scale of everything else.
    pub t: Vec<f64>,
    /// Whether 0 and 1 are the same place.
    pub periodic: bool,
}

impl Sites {
    pub fn len(&self) -> usize {
        self.t.len()
    }

    /// t − `centre`, by the shorter way round if the axis is periodic.
    pub fn offsets(&self, centre: f64) -> Vec<f64> {
        let mut offsets: Vec<f64> = self.t.iter().map(|t| t - centre).collect();
        if self.periodic {
            offsets.iter_mut().for_each(|offset| *offset -= offset.round());
        }
        offsets
    }
}

/// How far `t` lies outside [0, 1], negative on the left.
pub(super) fn beyond(t: f64) -> f64 {
    t - t.clamp(0.0, 1.0)
}

/// A rising map of x: piecewise linear, to narrow wide gaps, and then perhaps logarithmic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Axis {
    /// Pairs of x and its image, from (min, 0) to (max, 1).
    knots: Vec<(f64, f64)>,
    /// c in log(1 + ct)/log(1 + c); 0 for none.
    bend: f64,
    periodic: bool,
}

impl Axis {
    /// Extrapolation has long been flat this many ranges out; the cap keeps squares finite.
    const FARTHEST: f64 = 1e30;

    pub fn linear(min: f64, max: f64) -> Self {
        Self::through(vec![(min, 0.0), (max, 1.0)])
    }

    /// One period. The caller folds x into it.
    pub fn periodic(start: f64, period: f64) -> Self {
        Self { periodic: true, ..Self::linear(start, start + period) }
    }

    pub fn through(knots: Vec<(f64, f64)>) -> Self {
        Self { knots, bend: 0.0, periodic: false }
    }

    /// This axis bent by the logarithm that takes `centre`, in (0, 1), to ½.
    pub fn centring(&self, centre: f64) -> Self {
        Self { bend: (1.0 - 2.0 * centre) / (centre * centre), ..self.clone() }
    }

    pub fn is_periodic(&self) -> bool {
        self.periodic
    }

    pub fn is_bent(&self) -> bool {
        self.bend != 0.0
    }

    pub fn is_linear(&self) -> bool {
        self.knots.len() == 2 && !self.is_bent()
    }

    pub fn is_whole(&self) -> bool {
        self.knots.len() >= 2
    }

    /// The x that go to 0 and 1.
    pub fn range(&self) -> (f64, f64) {
        (self.knots[0].0, self.knots[self.knots.len() - 1].0)
    }

    pub fn sites(&self, x: &[f64]) -> Sites {
        let (min, max) = self.range();
        let bounded = |t: f64| t.clamp(-Self::FARTHEST, Self::FARTHEST);
        let linear: Vec<f64> = x.iter().map(|x| bounded((x - min) / (max - min))).collect();
        let through_knots = |&x: &f64| bounded(along(&self.knots, x, |(x, t)| (x, t)));
        let mut t =
            if self.knots.len() == 2 { linear.clone() } else { x.iter().map(through_knots).collect() };
        if self.is_bent() {
            let (bend, whole) = (self.bend, self.bend.ln_1p());
            simd::apply(
                &mut t,
                #[inline(always)]
                |t| {
                    let inside = bend * t.clamp(0.0, 1.0);
                    (simd::ln_1p(inside) + bend * beyond(t) / (1.0 + inside)) / whole
                },
            );
        }
        Sites { linear, t, periodic: self.periodic }
    }

    /// The x at `t`, in [0, 1].
    pub fn x_at(&self, t: f64) -> f64 {
        let unbent = if self.is_bent() { (t * self.bend.ln_1p()).exp_m1() / self.bend } else { t };
        along(&self.knots, unbent, |(x, t)| (t, x))
    }

    /// dt/dx.
    pub fn slope(&self, x: f64) -> f64 {
        let t = self.sites(&[x]).t[0].clamp(1e-3, 1.0 - 1e-3);
        2e-3 / (self.x_at(t + 1e-3) - self.x_at(t - 1e-3))
    }
}

/// Linear interpolation through knots, each read as (from, to), continued beyond the ends.
fn along(knots: &[(f64, f64)], from: f64, read: impl Fn((f64, f64)) -> (f64, f64)) -> f64 {
    let k = knots.partition_point(|&knot| read(knot).0 <= from).clamp(1, knots.len() - 1);
    let (left, right) = (read(knots[k - 1]), read(knots[k]));
    left.1 + (from - left.0) / (right.0 - left.0) * (right.1 - left.1)
}
