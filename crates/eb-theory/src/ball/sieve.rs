//! Small balls under a sieve whose coordinate law is not Gaussian.
//!
//! The Laplace transform of the squared distance is a product of one-dimensional integrals. It grows to the
//! left, so it is inverted along a vertical line, under a taper that is lengthened until the sum settles.

use std::f64::consts::{PI, SQRT_2};

use eb_core::numeric::normal::{self, LN_2PI};
use eb_core::numeric::{root_of_increasing, simd};
use eb_core::prior::Sieve;
use num_complex::Complex64;

use super::coordinate::{Coordinate, Points};
use super::{RESOLUTION, imbalance};
use crate::Problem;

/// A coordinate's square is cut off at this multiple of x, which leaves P(Q ≤ x) as it is.
const CUT: f64 = 1.5;
/// The least cx. A line further right than the saddle costs three digits and needs far fewer terms.
const LEAST_TILT: f64 = 12.0;
/// The taper's first and last lengths, and the change in log P at which it has settled.
const SHORTEST: usize = 24;
const LONGEST: usize = 3072;
const SETTLED: f64 = 1e-9;
/// A coordinate whose log scale is this far below the first one's adds nothing to any distance.
const VANISHED: f64 = -150.0;

pub(crate) struct SieveBall {
    coordinates: Vec<Coordinate>,
    terms: f64,
    floor: f64,
}

/// The tilt by exp(−cQ) that centres Q near x.
#[derive(Clone, Copy)]
struct Tilt {
    c: f64,
    /// The standard deviation of Q under the tilt, with the term 1/c from the pole at 0.
    spread: f64,
    /// Laplace's approximation to log P.
    log_probability: f64,
}

/// The transform along a vertical line, which serves every x near the one that it was built for.
struct Line {
    x: f64,
    tilt: Tilt,
    step: f64,
    /// log E exp(−cQ).
    log_mass: f64,
    /// log E exp(−sQ) − `log_mass` at s = c + ik · step.
    logs: Vec<Complex64>,
    /// The length of the taper; `None` if the terms vanish without one.
    taper: Option<usize>,
}

impl SieveBall {
    pub fn new(problem: &Problem, sieve: Sieve) -> Self {
        let log_gain = |index| problem.operator.log_gain(index);
        let (nodes, _) = problem.nodes(sieve.terms as f64, &|_| 0.0, |index| log_gain(index) < VANISHED);
        let coordinate = |(index, count): (f64, f64)| Coordinate {
            law: sieve.law,
            centre: problem.truth.value(index) / sieve.scale,
            scale: sieve.scale * log_gain(index).max(VANISHED).exp(),
            count,
        };
        let coordinates = nodes.into_iter().map(coordinate).collect();
        Self { coordinates, terms: sieve.terms as f64, floor: problem.floor(sieve.terms) }
    }

    pub fn log_probability(&self, square: f64) -> f64 {
        let room = square - self.floor;
        if room > 0.0 { self.log_cdf(room, &mut None) } else { f64::NEG_INFINITY }
    }

    /// The squared radius x with −log P = `price` · x.
    pub fn balance(&self, price: f64) -> f64 {
        let excess = |log_p: f64, log_room: f64| imbalance(log_p, price, self.floor + log_room.exp());
        let limits = (RESOLUTION * self.floor).max(1e-250).ln()..=250.0;
        let rough = |log_room: f64| excess(self.tilt(log_room.exp()).log_probability, log_room);
        let start = root_of_increasing(
            rough,
            (self.terms / price).ln(),
            2.0,
            limits.clone(),
            1e-3 / self.terms.sqrt(),
        );
        if start == *limits.start() {
            return self.floor + start.exp();
        }
        let mut line = None;
        let exact = |log_room: f64| excess(self.log_cdf(log_room.exp(), &mut line), log_room);
        self.floor + root_of_increasing(exact, start, 0.02 / self.terms.sqrt(), limits, 1e-12).exp()
    }

    fn points(&self, x: f64, c: f64, fastest: f64) -> impl Iterator<Item = (f64, Points)> {
        self.coordinates
            .iter()
            .map(move |coordinate| (coordinate.count, coordinate.points(CUT * x, c, fastest)))
    }

    /// log E exp(−cQ), and the mean and variance of cQ under the tilt.
    fn cumulants(points: &[(f64, Points)], c: f64) -> [f64; 3] {
        points.iter().fold([0.0; 3], |sums, (count, points)| {
            let (mut weights, log_mass) = points.tilted(c);
            let mean = c * simd::dot(&weights, &points.squares);
            weights.iter_mut().zip(&points.squares).for_each(|(w, u)| *w *= (c * u - mean).powi(2));
            let variance = simd::sum(&weights);
            [sums[0] + count * log_mass, sums[1] + count * mean, sums[2] + count * variance]
        })
    }

    fn tilt(&self, x: f64) -> Tilt {
        // In a small ball g is flat, and this is the saddle.
        let mut c = (0.5 * self.terms + 1.0) / x;
        for attempt in 0.. {
            // One set of points serves a range of tilts; the search moves on if the saddle lies outside it.
            let (least, most) = (c / 1.5, c * 1.5);
            let points: Vec<(f64, Points)> = self.points(x, least, most).collect();
            let excess =
                |log_c: f64| (log_c.exp() * x / (1.0 + Self::cumulants(&points, log_c.exp())[1])).ln();
            let log_c =
                root_of_increasing(excess, c.ln(), 0.05, -x.ln()..=c.ln() + 10.0, 1e-3 / self.terms.sqrt());
            c = log_c.exp();
            if (least..=most).contains(&c) || attempt == 30 {
                let [log_mass, _, variance] = Self::cumulants(&points, c);
                let log_probability = log_mass + c * x - 0.5 * ((1.0 + variance).ln() + LN_2PI);
                return Tilt { c, spread: (1.0 + variance).sqrt() / c, log_probability };
            }
        }
        unreachable!("the last attempt returns")
    }

    /// log P(Q ≤ x), from `line` if that serves.
    fn log_cdf(&self, x: f64, line: &mut Option<Line>) -> f64 {
        if let [only] = self.coordinates[..] {
            return only.points(x, 0.0, 0.0).tilted(0.0).1.min(0.0);
        }
        if let Some(line) = line.as_ref().filter(|line| (x - line.x).abs() < (0.1 * x).min(line.tilt.spread))
        {
            return line.log_cdf(x, line.taper);
        }
        let mut tilt = self.tilt(x);
        // Beyond this size Laplace's approximation is within 1e-12 of log P, and rounding would swamp more.
        if tilt.c * tilt.spread > 1e3 {
            return tilt.log_probability;
        }
        if tilt.c * x < LEAST_TILT {
            (tilt.c, tilt.spread) = (LEAST_TILT / x, tilt.spread * (tilt.c * x / LEAST_TILT));
        }
        let mut length = SHORTEST;
        loop {
            let built = self.line(x, tilt, length);
            let value = built.log_cdf(x, built.taper);
            let change = (value - built.log_cdf(x, Some(3 * length / 4))).abs();
            if built.taper.is_none() || length == LONGEST || change < SETTLED * value.abs().max(1.0) {
                *line = Some(built);
                return value;
            }
            length *= 2;
        }
    }

    fn line(&self, x: f64, tilt: Tilt, length: usize) -> Line {
        // The period 2π/step is so long that the images of x on either side are below 1e-12.
        let step = 2.0 * PI / (30.0 / tilt.c + 9.0 * tilt.spread);
        let (mut logs, mut log_mass) = (vec![Complex64::ZERO; length], 0.0);
        for (count, points) in self.points(x, tilt.c, tilt.c.hypot(step * length as f64)) {
            let (mut real, own_log_mass) = points.tilted(tilt.c);
            log_mass += count * own_log_mass;
            let (sines, cosines): (Vec<f64>, Vec<f64>) =
                points.squares.iter().map(|u| (-step * u).sin_cos()).unzip();
            let mut imaginary = vec![0.0; real.len()];
            let (mut before, mut angle) = (Complex64::ONE, 0.0);
            for log in &mut logs[1..] {
                let turns = real.iter_mut().zip(&mut imaginary).zip(&sines).zip(&cosines);
                simd::vectorized(
                    #[inline(always)]
                    move || {
                        for (((re, im), sin), cos) in turns {
                            (*re, *im) = (*re * cos - *im * sin, *re * sin + *im * cos);
                        }
                    },
                );
                // Counts need not be whole, so the angle must be followed without jumps.
                let value = Complex64::new(simd::sum(&real), simd::sum(&imaginary));
                (before, angle) = (value, angle + (value * before.conj()).arg());
                *log += count * Complex64::new(0.5 * value.norm_sqr().ln(), angle);
            }
        }
        let vanished = logs[length - 6..].iter().all(|log| log.re < -28.0);
        Line { x, tilt, step, log_mass, logs, taper: (!vanished).then_some(length) }
    }
}

impl Line {
    fn log_cdf(&self, x: f64, taper: Option<usize>) -> f64 {
        let term = |(k, log): (usize, &Complex64)| {
            let share =
                taper.map_or(1.0, |length| normal::cdf(10.0 * SQRT_2 * (0.5 - k as f64 / length as f64)));
            let s = Complex64::new(self.tilt.c, self.step * k as f64);
            ((log + Complex64::I * s.im * x).exp() / s).re * if k == 0 { 0.5 } else { share }
        };
        let sum: f64 = self.logs.iter().enumerate().map(term).sum();
        (self.log_mass + self.tilt.c * x + (sum.max(0.0) * self.step / PI).ln()).min(0.0)
    }
}
