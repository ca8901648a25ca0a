//! A mixture of a few normal laws on the axis, which says of some samples in a few numbers what waves say in many.

use std::f64::consts::{PI, TAU};

use eb_core::latent::{Matrix, Observations};
use eb_core::numeric::ln_gamma;
use eb_core::numeric::simd::{self, dot, vectorized};
use eb_core::search::{self, Objective, Range, Slope, Stop};
use serde::{Deserialize, Serialize};

use super::bins::Blur;
use super::counts::{Counts, LEVEL_VARIANCE};
use super::knob;
use crate::curve::Gaussian;
use crate::shape::Data;

/// The parameters of a component: its log odds, its centre and its log width.
const EACH: usize = 3;

/// The log density of a mixture, with a normal posterior of its parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Normals {
    /// The level, then the components'.
    parameters: Vec<f64>,
    /// F, where FᵀF is their covariance.
    factor: Matrix,
    /// On a circle the components are von Mises laws.
    periodic: bool,
}

/// A mixture in the running.
#[derive(Clone)]
pub(super) struct Blend {
    pub normals: Normals,
    pub values: Vec<f64>,
    pub score: f64,
}

/// The log density at `t`, and each component's share of it there.
fn evaluate(parameters: &[f64], periodic: bool, t: &[f64]) -> (Vec<f64>, Matrix) {
    let parts = parameters[1..].as_chunks::<EACH>().0;
    let odds: f64 = parts.iter().map(|part| part[0].exp()).sum();
    let (mut shares, mut top, mut sums) =
        (Matrix::zeros(t.len(), parts.len()), vec![f64::MIN; t.len()], vec![0.0; t.len()]);
    vectorized(
        #[inline(always)]
        || {
            for (k, &[log_odds, centre, log_width]) in parts.iter().enumerate() {
                let (height, gain) = (log_odds - log_width, (-log_width).exp());
                for ((log, top), t) in shares.column_mut(k).iter_mut().zip(&mut top).zip(t) {
                    let offset = if periodic { (PI * (t - centre)).sin() / PI } else { t - centre };
                    *log = height - 0.5 * (gain * offset).powi(2);
                    *top = if *log > *top { *log } else { *top };
                }
            }
            for k in 0..parts.len() {
                for ((share, top), sum) in shares.column_mut(k).iter_mut().zip(&top).zip(&mut sums) {
                    // The floor keeps products out of the slow subnormal range.
                    *share = simd::exp((*share - top).max(-60.0));
                    *sum += *share;
                }
            }
            let level = parameters[0] - odds.ln() - 0.5 * TAU.ln();
            for (top, sum) in top.iter_mut().zip(&mut sums) {
                *top += level + simd::ln(*sum);
                *sum = 1.0 / *sum;
            }
        },
    );
    (top, shares.scale_rows(&sums))
}

/// The derivatives of the log density at `t` in the parameters.
fn jacobian(parameters: &[f64], periodic: bool, t: &[f64], shares: &Matrix) -> Matrix {
    let parts = parameters[1..].as_chunks::<EACH>().0;
    let odds: f64 = parts.iter().map(|part| part[0].exp()).sum();
    let mut slopes = Matrix::zeros(t.len(), parameters.len());
    slopes.column_mut(0).fill(1.0);
    for (k, &[log_odds, centre, log_width]) in parts.iter().enumerate() {
        let (by_odds, rest) = slopes.block_mut(1 + EACH * k..1 + EACH * (k + 1)).split_at_mut(t.len());
        let (by_centre, by_width) = rest.split_at_mut(t.len());
        let (weight, precision) = (log_odds.exp() / odds, (-2.0 * log_width).exp());
        let outputs = by_odds.iter_mut().zip(by_centre).zip(by_width);
        for (((by_odds, by_centre), by_width), (t, share)) in outputs.zip(t.iter().zip(shares.column(k))) {
            let (sine, cosine) =
                if periodic { (PI * (t - centre)).sin_cos() } else { (PI * (t - centre), 1.0) };
            let pull = precision * sine * (1.0 / PI);
            (*by_odds, *by_centre, *by_width) =
                (share - weight, share * pull * cosine, share * (pull * sine * (1.0 / PI) - 1.0));
        }
    }
    slopes
}

impl Normals {
    pub fn count(&self) -> usize {
        self.parameters.len() / EACH
    }

    pub fn is_whole(&self) -> bool {
        let size = self.parameters.len();
        size > EACH
            && size % EACH == 1
            && self.factor.is_whole()
            && [self.factor.rows(), self.factor.columns()] == [size; 2]
    }

    pub fn log_density(&self, t: &[f64]) -> Vec<f64> {
        evaluate(&self.parameters, self.periodic, t).0
    }

    /// The posterior of the log density, to first order in the parameters.
    pub fn at(&self, t: &[f64]) -> Gaussian {
        let (mean, shares) = evaluate(&self.parameters, self.periodic, t);
        let factor = jacobian(&self.parameters, self.periodic, t, &shares).times_transposed(&self.factor);
        Gaussian { mean, factor, extra: vec![0.0; t.len()] }
    }

    /// Each component's weight, centre and width.
    fn components(&self) -> Vec<[f64; EACH]> {
        let parts = self.parameters[1..].as_chunks::<EACH>().0;
        let odds: f64 = parts.iter().map(|part| part[0].exp()).sum();
        parts
            .iter()
            .map(|&[log_odds, centre, log_width]| [log_odds.exp() / odds, centre, log_width.exp()])
            .collect()
    }
}

/// A logistic law, whose tails let the data overrule it.
#[derive(Clone, Copy)]
struct Belief {
    centre: f64,
    scale: f64,
}

impl Belief {
    /// The log density, its slope, and the curvature of the parabola that touches it from below.
    fn at(self, x: f64) -> [f64; 3] {
        let z = ((x - self.centre) / self.scale).abs().max(1e-6);
        let fall = (-z).exp();
        let curvature = (1.0 - fall) / (1.0 + fall) / (z * self.scale * self.scale);
        [-z - (self.scale * (1.0 + fall).powi(2)).ln(), curvature * (self.centre - x), curvature]
    }
}

/// Fits mixtures to one version of the data.
pub(super) struct Mixer<'a> {
    data: &'a Counts,
    periodic: bool,
    mean: f64,
    sd: f64,
    /// Whether the bins hide any component narrower than they are.
    blurred: bool,
}

impl Objective for Mixer<'_> {
    type State = (Vec<f64>, Matrix);

    fn evaluate(&self, point: &[f64], _: Option<&Self::State>) -> Option<(f64, Self::State)> {
        let state = evaluate(point, self.periodic, self.data.positions());
        let log_prior: f64 = self.beliefs(point).map(|[log, ..]| log).sum();
        Some((self.data.log_likelihood(&state.0) + log_prior, state))
    }

    fn slope(&self, point: &[f64], (values, shares): &mut Self::State) -> Slope {
        let (slopes, expansion) =
            (jacobian(point, self.periodic, self.data.positions(), shares), self.data.expand(values));
        let (mut gradient, gram) =
            (slopes.apply_transposed(&expansion.score), expansion.root.apply(&slopes).gram());
        let mut curvature = faer::Mat::from_fn(point.len(), point.len(), |j, k| gram[(j.max(k), j.min(k))]);
        for (k, [_, slope, bend]) in self.beliefs(point).enumerate() {
            gradient[k] += slope;
            curvature[(k, k)] += bend;
        }
        Slope { gradient, curvature }
    }
}

impl<'a> Mixer<'a> {
    pub fn new(data: &'a Counts, periodic: bool, blur: Blur) -> Self {
        let (mean, sd) = data.moments();
        Self { data, periodic, mean, sd, blurred: blur != Blur::None }
    }

    fn beliefs<'p>(&self, point: &'p [f64]) -> impl Iterator<Item = [f64; 3]> + use<'p> {
        let count = (point.len() / EACH) as f64;
        let each = [
            Belief { centre: 0.0, scale: knob("NA", 0.5) },
            Belief { centre: self.mean, scale: knob("NM", 0.7) * self.sd },
            Belief { centre: self.sd.ln() - knob("NK", 0.8) * count.ln(), scale: knob("NS", 0.35) },
        ];
        let level = [-0.5 * (TAU * LEVEL_VARIANCE).ln(), 0.0, 1.0 / LEVEL_VARIANCE];
        [level]
            .into_iter()
            .chain(point[1..].iter().zip(each.into_iter().cycle()).map(|(&x, belief)| belief.at(x)))
    }

    /// The distance between the sites near `t`.
    fn spacing(&self, t: f64) -> f64 {
        let sites = self.data.positions();
        let at = sites.partition_point(|&site| site < t);
        let (from, to) = (at.saturating_sub(2), (at + 1).min(sites.len() - 1));
        (sites[to] - sites[from]) / (to - from).max(1) as f64
    }

    /// Climbs from these weights, centres and widths, unless the score cannot reach `needed`.
    fn fit(&self, components: &[[f64; EACH]], needed: f64) -> Option<Blend> {
        let count = components.len() as f64;
        let (mut start, mut ranges) = (vec![0.0], vec![Range { lower: -10.0, upper: 10.0, stride: 0.5 }]);
        let typical = components.iter().map(|part| part[0].ln()).sum::<f64>() / count;
        for &[weight, centre, width] in components {
            let least = (if self.blurred { 1.0 } else { 0.6 } * self.spacing(centre)).clamp(1e-12, 1.0);
            start.extend([weight.ln() - typical, centre, width.ln()]);
            ranges.extend([
                Range { lower: -30.0, upper: 30.0, stride: 0.7 },
                Range { lower: -2.0, upper: 3.0, stride: 0.7 * width.max(least) },
                Range { lower: least.ln(), upper: 2.0, stride: 0.4 },
            ]);
        }
        let constant = self.data.offset() + ln_gamma(count + 1.0) + 0.5 * start.len() as f64 * TAU.ln()
            - knob("NC", 0.5) * count;
        // The volume of the posterior is unknown until the end, but the level alone takes this much.
        let hopeless_below = needed - constant + 0.5 * self.data.information().ln();
        let stop = Stop { tolerance: knob("NT", 0.02), steps: 40, hopeless_below };
        let found = search::maximize(self, &ranges, [start], stop)?;
        let size = found.point.len();
        let cholesky = Matrix::from_fn(size, size, |j, k| found.slope.curvature[(j, k)]).cholesky()?;
        let score = found.value + constant - 0.5 * cholesky.log_determinant_of_square();
        tracing::debug!(score, "{count} normals");
        let normals =
            Normals { parameters: found.point, factor: cholesky.lower_inverse(), periodic: self.periodic };
        score.is_finite().then_some(Blend { normals, values: found.state.0, score })
    }

    pub fn single(&self) -> Option<Blend> {
        self.fit(&[[1.0, self.mean, self.sd]], f64::MIN)
    }

    /// The better of two ways to add a component: at the greatest excess of counts, or by splitting one in two.
    pub fn grow(&self, parent: &Blend) -> Option<Blend> {
        let (components, expansion) = (parent.normals.components(), self.data.expand(&parent.values));
        let needed = parent.score - 3.0;
        let added = self
            .excess(parent, &expansion.score)
            .and_then(|new| self.fit(&[&components[..], &[new]].concat(), needed));
        if added.as_ref().is_some_and(|added| added.score > parent.score + knob("NSKIP", 3.0)) {
            return added;
        }
        let split = self.fit(&self.split(parent, components, &expansion.score), needed);
        [added, split].into_iter().flatten().max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// The component that would fill the run of sites whose counts most exceed the fit.
    fn excess(&self, parent: &Blend, residuals: &[f64]) -> Option<[f64; EACH]> {
        let (t, weights, size) = (self.data.positions(), &self.data.points.weight, self.data.information());
        let mut densities = parent.values.clone();
        simd::exp_slice(&mut densities);
        let mut running = vec![[0.0; 3]];
        for i in 0..t.len() {
            let [surplus, expected, width] = running[i];
            running.push([
                surplus + residuals[i],
                expected + weights[i] * densities[i],
                width + weights[i] / size,
            ]);
        }
        let (mut best, mut strongest) = (None, 0.0);
        for length in (1..).map(|power| 1 << power).take_while(|&length| 2 * length < t.len()) {
            let chance = 2.0 * knob("NCH", 0.5) * (t.len() as f64 / length as f64).ln();
            for from in (0..=t.len() - length).step_by(length.div_ceil(4)) {
                let [surplus, expected, width] =
                    [0, 1, 2].map(|k| running[from + length][k] - running[from][k]);
                let strength = surplus * surplus / (expected + surplus / 3.0 + 1e-9) - chance;
                if surplus > 0.0 && strength > strongest {
                    let centre = 0.5 * (t[from] + t[from + length - 1]);
                    (best, strongest) =
                        (Some([(1.5 * surplus / size).min(1.0), centre, 0.4 * width]), strength);
                }
            }
        }
        best
    }

    /// The components, with the one whose residuals show most skew or kurtosis split in two.
    fn split(&self, parent: &Blend, mut components: Vec<[f64; EACH]>, residuals: &[f64]) -> Vec<[f64; EACH]> {
        let t = self.data.positions();
        let shares = evaluate(&parent.normals.parameters, self.periodic, t).1.scale_rows(residuals);
        let misfit = |k: usize| {
            let [weight, centre, width] = components[k];
            let moment = |hermite: fn(f64) -> f64| {
                let values: Vec<f64> =
                    t.iter().map(|t| hermite(((t - centre) / width).clamp(-3.5, 3.5))).collect();
                dot(&values, shares.column(k)) / weight.sqrt()
            };
            (
                k,
                moment(|z| z * (z * z - 3.0) / 6_f64.sqrt()),
                moment(|z| (z * z * (z * z - 6.0) + 3.0) / 24_f64.sqrt()),
            )
        };
        let worst =
            (0..components.len()).map(misfit).max_by(|a, b| a.1.hypot(a.2).total_cmp(&b.1.hypot(b.2)));
        let (k, skew, kurtosis) = worst.unwrap_or_default();
        let [weight, centre, width] = components[k];
        // The two have about the mean and the variance of the one.
        let halves = if kurtosis > skew.abs() {
            [(0.6, 0.0, 0.65), (0.4, 0.0, 1.35)]
        } else if -kurtosis > skew.abs() {
            [(0.5, -0.75, 0.65), (0.5, 0.75, 0.65)]
        } else {
            [(0.55, -0.45, 0.65), (0.45, 0.55, 1.05)]
        };
        let [first, second] = halves.map(|(share, shift, narrowing)| {
            [share * weight, centre + shift * skew.signum() * width, narrowing * width]
        });
        components[k] = first;
        components.push(second);
        components
    }
}
