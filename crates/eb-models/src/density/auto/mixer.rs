//! Fits mixtures of bells.

use std::f64::consts::TAU;

use eb_core::latent::{Matrix, Observations};
use eb_core::numeric::ln_gamma;
use eb_core::numeric::simd::{self, dot};
use eb_core::search::{self, Objective, Range, Slope, Stop};

use super::arena::Arena;
use crate::density::bells::{Bell, Bells, EACH, FittedBells, SHARED};
use crate::density::bins::Blur;
use crate::density::counts::Counts;
use crate::density::support::Support;
use crate::shape::{Data, LEVEL_VARIANCE};

/// Minus the log prior odds of each further bell. Errors hide what spare bells do to the density, so there
/// they cost more.
const BELL_COST: f64 = 0.25;
const BLURRED_BELL_COST: f64 = 2.0;
/// The bells' widths are expected to fall as this power of their number.
const NARROWING: f64 = 0.8;
/// A mixture in the running.
#[derive(Clone)]
pub(super) struct Blend {
    pub fitted: FittedBells,
    /// The log density at the sites.
    pub values: Vec<f64>,
    pub score: f64,
}

/// A t law with two degrees of freedom, whose tails let the data overrule it.
#[derive(Clone, Copy)]
struct Belief {
    centre: f64,
    scale: f64,
}

impl Belief {
    /// The log density, its slope, and the curvature of the parabola that touches it from below.
    fn at(self, x: f64) -> [f64; 3] {
        let spread = 2.0 + ((x - self.centre) / self.scale).powi(2);
        let curvature = 3.0 / (spread * self.scale * self.scale);
        [-1.5 * spread.ln() - self.scale.ln(), curvature * (self.centre - x), curvature]
    }
}

/// The log posterior of a mixture's parameters.
#[derive(Clone, Copy)]
pub(super) struct Mixer<'a> {
    pub data: &'a Counts,
    support: &'a Support,
    blur: Blur,
    mean: f64,
    sd: f64,
}

/// A mixture at the sites.
pub(super) struct State {
    bells: Bells,
    values: Vec<f64>,
    shares: Matrix,
    beliefs: Vec<[f64; 3]>,
}

impl Objective for Mixer<'_> {
    type State = State;

    fn evaluate(&self, point: &[f64], _: Option<&State>) -> Option<(f64, State)> {
        let (bells, beliefs) =
            (Bells { parameters: point.to_vec(), periodic: self.support.periodic }, self.beliefs(point));
        let (values, shares) = bells.evaluate(self.data.positions());
        let value = self.data.log_likelihood(&values) + beliefs.iter().map(|[log, ..]| log).sum::<f64>();
        Some((value, State { bells, values, shares, beliefs }))
    }

    fn slope(&self, point: &[f64], state: &mut State) -> Slope {
        let (slopes, expansion) =
            (state.bells.jacobian(self.data.positions(), &state.shares), self.data.expand(&state.values));
        let (mut gradient, gram) =
            (slopes.apply_transposed(&expansion.score), expansion.root.apply(&slopes).gram());
        let mut curvature = faer::Mat::from_fn(point.len(), point.len(), |j, k| gram[(j.max(k), j.min(k))]);
        for (k, [_, slope, bend]) in state.beliefs.iter().enumerate() {
            gradient[k] += slope;
            curvature[(k, k)] += bend;
        }
        Slope { gradient, curvature }
    }
}

impl<'a> Mixer<'a> {
    pub fn new(arena: &'a Arena<'_>) -> Self {
        let (mean, sd) = arena.data.moments();
        Self { data: &arena.data, support: &arena.support, blur: arena.bins.blur, mean, sd }
    }

    /// The least width that the data can tell from zero, for a bell at `centre`.
    fn least_width(&self, centre: f64) -> f64 {
        let (t, scale) = (self.data.positions(), self.support.scale);
        let at = t.partition_point(|&site| site < centre);
        let (from, to) = (at.saturating_sub(2), (at + 1).min(t.len() - 1));
        let spacing = (t[to] - t[from]) / (to - from).max(1) as f64;
        let least = match self.blur {
            Blur::None => 0.6 * spacing,
            Blur::Rounding => spacing,
            Blur::Error(sd) => {
                // Errors give up detail only slowly as the sample grows.
                let (x, reach) = (scale.x(centre), 0.8 * sd * self.data.information().max(100.0).powf(-0.1));
                spacing.max(scale.t(x + reach) - scale.t(x - reach))
            }
        };
        least.clamp(1e-12, 1.0)
    }

    fn beliefs(&self, point: &[f64]) -> Vec<[f64; 3]> {
        let count = (point.len() / EACH) as f64;
        // The bells have like weights, lie within the sample, and are more likely normal than sharp.
        let each = [
            Belief { centre: 0.0, scale: 0.36 },
            Belief { centre: self.mean, scale: 0.84 * self.sd },
            Belief { centre: self.sd.ln() - NARROWING * count.ln(), scale: 0.42 },
        ];
        let level = [-0.5 * (TAU * LEVEL_VARIANCE).ln(), 0.0, 1.0 / LEVEL_VARIANCE];
        let sharpness = Belief { centre: -2.0, scale: 2.4 }.at(point[1]);
        let own = point[SHARED..].iter().zip(each.into_iter().cycle()).map(|(&x, belief)| belief.at(x));
        [level, sharpness].into_iter().chain(own).collect()
    }

    /// The data at no more sites than these bells need.
    fn coarsened(&self, bells: &Bells) -> Option<Counts> {
        let t = self.data.positions();
        let pace = self.data.information().powf(0.125);
        if self.support.periodic || (t.len() as f64) < 15.0 * pace * (1 + bells.count()) as f64 {
            return None;
        }
        let mut phase: Vec<f64> = t.iter().map(|t| 0.012_345 + 6.0 * pace * t).collect();
        for bell in bells.each() {
            phase
                .iter_mut()
                .zip(bells.distances(t, bell))
                .for_each(|(phase, z)| *phase += 4.0 * pace * z / (2.0 + z.abs()));
        }
        self.data.coarsened(&phase)
    }

    /// Climbs from these bells and this log k, unless the score cannot reach `needed`.
    pub fn fit(&self, bells: &[Bell], sharpness: f64, needed: f64) -> Option<Blend> {
        let (count, size) = (bells.len() as f64, self.data.information());
        let mut start = Bells { parameters: vec![0.0, sharpness], periodic: self.support.periodic };
        let mut ranges = vec![
            Range { lower: -20.0, upper: 20.0, stride: 0.5 },
            Range { lower: -20.0, upper: 6.0, stride: 1.0 },
        ];
        let typical = bells.iter().map(|bell| bell[0].ln()).sum::<f64>() / count;
        for &[weight, centre, width] in bells {
            let least = self.least_width(centre);
            start.parameters.extend([weight.ln() - typical, centre, width.max(least).ln()]);
            ranges.extend([
                Range { lower: -30.0, upper: 30.0, stride: 0.7 },
                Range { lower: -2.0, upper: 3.0, stride: 0.7 * width.max(least) },
                Range { lower: least.ln(), upper: 2.0, stride: 0.4 },
            ]);
        }
        let coarse = self.coarsened(&start);
        let mixer = Mixer { data: coarse.as_ref().unwrap_or(self.data), ..*self };
        let mut densities = start.evaluate(mixer.data.positions()).0;
        simd::exp_slice(&mut densities);
        start.parameters[0] = (size / dot(&densities, &mixer.data.points.weight)).ln();

        let cost = if matches!(self.blur, Blur::Error(_)) { BLURRED_BELL_COST } else { BELL_COST };
        // The factorial counts the orders of the bells, each of which is a maximum.
        let constant =
            self.data.offset() + ln_gamma(count + 1.0) + 0.5 * ranges.len() as f64 * TAU.ln() - cost * count;
        // The posterior's volume is unknown until the end, but each bell's centre and width take about this much.
        let hopeless_below = needed - constant + 0.5 * size.ln() + count * (size / count).ln().max(0.0);
        let stop = Stop { tolerance: 0.03, steps: 30, hopeless_below };
        let found = search::maximize(&mixer, &ranges, [start.parameters], stop)?;
        let cholesky =
            Matrix::from_fn(ranges.len(), ranges.len(), |j, k| found.slope.curvature[(j, k)]).cholesky()?;
        let (value, state) =
            if coarse.is_some() { self.evaluate(&found.point, None)? } else { (found.value, found.state) };
        let fitted = FittedBells { bells: state.bells, factor: cholesky.lower_inverse() };
        // Bells that the data do not place can swap within one maximum, so their orders count as one.
        let vague = ln_gamma(fitted.unplaced() as f64 + 1.0);
        let score = value + constant - vague - 0.5 * cholesky.log_determinant_of_square();
        tracing::debug!(score, "{count} bells");
        score.is_finite().then_some(Blend { fitted, values: state.values, score })
    }

    pub fn single(&self) -> Option<Blend> {
        self.fit(&[[1.0, self.mean, self.sd]], -2.0, f64::MIN)
    }
}
