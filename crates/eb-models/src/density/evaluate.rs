//! A fitted density at chosen points: values, probabilities, quantiles, draws and bands.

use eb_core::numeric::{log_sum_exp, random, simd};
use eb_core::{Error, Result};
use rayon::prelude::*;

use super::DensityFit;
use super::member::Member;

use super::support::fold;
use crate::Curve;
use crate::curve::{Link, Moments, Reach, check_points, in_chunks};

/// Points are taken this many at a time, each lot on one thread.
const CHUNK: usize = 2048;
/// The most numbers that one call may draw.
const MOST_DRAWN: usize = 1 << 28;

/// Maps the floats to integers in the same order, and back.
fn ordered(bits: i64) -> i64 {
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}

fn check_drawn(count: usize, each: usize) -> Result<()> {
    if count.saturating_mul(each) <= MOST_DRAWN {
        return Ok(());
    }
    Err(Error::setting(
        "count",
        format!("asks for {count} draws of {each}, above the limit of {MOST_DRAWN} numbers"),
    ))
}

impl DensityFit {
    /// Each member with its share of the whole.
    fn members(&self) -> impl Iterator<Item = (f64, &Member)> {
        self.pieces
            .iter()
            .flat_map(|piece| piece.members.iter().map(|member| (piece.share * member.weight, member)))
    }

    fn sum(&self, at: &[f64], of: impl Fn(&Member, &[f64]) -> Vec<f64>) -> Vec<f64> {
        let mut sums = vec![0.0; at.len()];
        for (share, member) in self.members() {
            sums.iter_mut().zip(of(member, at)).for_each(|(sum, part)| *sum += share * part);
        }
        sums
    }

    /// The density at each point.
    pub fn pdf(&self, at: &[f64]) -> Result<Vec<f64>> {
        check_points(at)?;
        let pdf = |member: &Member, at: &[f64]| {
            let mut values = member.log_pdf(at);
            simd::exp_slice(&mut values);
            values
        };
        Ok(in_chunks(at, CHUNK, |at| self.sum(at, pdf)))
    }

    /// The logarithm of the density: finite however far out, and −∞ only beyond a given bound.
    pub fn logpdf(&self, at: &[f64]) -> Result<Vec<f64>> {
        check_points(at)?;
        Ok(in_chunks(at, CHUNK, |at| {
            let parts: Vec<(f64, Vec<f64>)> =
                self.members().map(|(share, member)| (share.ln(), member.log_pdf(at))).collect();
            let one = |i: usize| {
                log_sum_exp(&parts.iter().map(|(share, logs)| share + logs[i]).collect::<Vec<_>>())
            };
            (0..at.len()).map(one).collect()
        }))
    }

    /// `x`, moved by whole periods into the range.
    fn fold(&self, x: f64) -> f64 {
        if self.periodic { fold(x, self.range.into()) } else { x }
    }

    fn probabilities(&self, at: &[f64]) -> Vec<f64> {
        let at: Vec<f64> = at.iter().map(|&x| self.fold(x)).collect();
        let before = if self.periodic { self.sum(&[self.range.0], Member::cdf)[0] } else { 0.0 };
        let steps =
            |x: f64| self.atoms.iter().take_while(|atom| atom.value <= x).map(|atom| atom.share).sum::<f64>();
        self.sum(&at, Member::cdf)
            .into_iter()
            .zip(at)
            .map(|(p, x)| (p - before + steps(x)).clamp(0.0, 1.0))
            .collect()
    }

    /// The probability of a value up to and including each point; with a period, from the start of the range.
    pub fn cdf(&self, at: &[f64]) -> Result<Vec<f64>> {
        check_points(at)?;
        Ok(in_chunks(at, CHUNK, |at| self.probabilities(at)))
    }

    /// For each probability, the least x at which the distribution function reaches it. Without a bound, 0 and 1
    /// give infinities.
    pub fn quantile(&self, probabilities: &[f64]) -> Result<Vec<f64>> {
        if let Some(p) = probabilities.iter().find(|p| !(0.0..=1.0).contains(*p)) {
            return Err(Error::setting("quantile", format!("must lie between 0 and 1, not {p}")));
        }
        let limits = if self.periodic { self.range.into() } else { self.pieces[0].members[0].support.bounds };
        let value = |rank: i64| f64::from_bits(ordered(rank) as u64);
        Ok(in_chunks(probabilities, CHUNK, |wanted| {
            // Halving the floats between two limits takes 64 steps at any scale, and lands on an atom exactly.
            let [least, most] = limits.map(|x| ordered(x.to_bits() as i64));
            let mut brackets = vec![(least, most); wanted.len()];
            let middle = |&(low, high): &(i64, i64)| ((i128::from(low) + i128::from(high)) >> 1) as i64;
            for _ in 0..64 {
                let reached = self.probabilities(
                    &brackets.iter().map(|bracket| value(middle(bracket))).collect::<Vec<_>>(),
                );
                for ((bracket, reached), &p) in brackets.iter_mut().zip(reached).zip(wanted) {
                    let middle = middle(bracket);
                    *bracket = if reached >= p && p < 1.0 {
                        (bracket.0, middle)
                    } else {
                        ((middle + 1).min(bracket.1), bracket.1)
                    };
                }
            }
            brackets.into_iter().map(|bracket| value(bracket.1) + 0.0).collect()
        }))
    }

    /// `count` new observations from the estimate, atoms included.
    pub fn sample(&self, count: usize, seed: u64) -> Result<Vec<f64>> {
        check_drawn(count, 1)?;
        let members: Vec<(f64, &Member)> = self.members().collect();
        let shares =
            || members.iter().map(|(share, _)| *share).chain(self.atoms.iter().map(|atom| atom.share));
        let mut sample = vec![0.0; count];
        sample.par_chunks_mut(CHUNK).enumerate().for_each(|(task, chunk)| {
            let mut stream = random::stream(seed, task as u64);
            for x in chunk {
                let k = random::pick(&mut stream, shares());
                *x = match members.get(k) {
                    Some((_, member)) => {
                        self.fold(member.quantile(random::uniform(&mut stream).clamp(1e-16, 1.0 - 1e-16)))
                    }
                    None => self.atoms[k - members.len()].value,
                };
            }
        });
        Ok(sample)
    }

    /// `count` densities from the posterior, each at the points `at`.
    pub fn draws(&self, at: &[f64], count: usize, seed: u64) -> Result<Vec<Vec<f64>>> {
        check_points(at)?;
        check_drawn(count, at.len() + 1024)?;
        let mut curves = vec![vec![0.0; at.len()]; count];
        for (k, piece) in self.pieces.iter().enumerate() {
            // Each draw is also taken on a grid, on which it is normalised.
            let (grid, probabilities) = piece.members[0].grid();
            let widths: Vec<f64> = piece.members[0]
                .log_pdf(&grid)
                .iter()
                .zip(probabilities)
                .map(|(log, p)| p / log.exp().max(1e-300))
                .collect();
            let draws = piece.draws(&[&grid, at].concat(), count, seed.wrapping_add((k as u64) << 48));
            for (curve, draw) in curves.iter_mut().zip(draws) {
                let gain = piece.share / simd::dot(&widths, &draw[..grid.len()]).max(1e-3);
                curve
                    .iter_mut()
                    .zip(&draw[grid.len()..])
                    .for_each(|(value, density)| *value += gain * density);
            }
        }
        Ok(curves)
    }

    /// The density at `at`, with its pointwise intervals and simultaneous band.
    pub fn curve(&self, at: &[f64]) -> Result<Curve> {
        let centre: Vec<f64> = self.pdf(at)?.into_iter().map(f64::sqrt).collect();
        let (mut variances, mut length) = ([vec![0.0; at.len()], vec![0.0; at.len()]], 0.0);
        for piece in &self.pieces {
            // Its share is binomial.
            let (logs, gain) =
                (piece.members[0].log_pdf(at), (1.0 - piece.share).max(0.0) / (4.0 * self.size));
            for (sums, own) in variances.iter_mut().zip(piece.variances(at)) {
                for ((sum, own), log) in sums.iter_mut().zip(own).zip(&logs) {
                    *sum += piece.share * own + gain * log.exp();
                }
            }
            length += piece.tube_length();
        }
        let [spread, band_spread] = variances.map(|variances| variances.into_iter().map(f64::sqrt).collect());
        let reach = Reach { freedom: Reach::KNOWN_NOISE, length };
        Ok(Curve::new(at, Moments { centre, spread }, Link::SquareRoot, reach).with_band_spread(band_spread))
    }
}
