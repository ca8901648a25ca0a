//! The evidence of a sequence, its derivatives, and the other criteria for choosing a prior.

use std::borrow::Cow;

use faer::Mat;

use super::Diagonal;
use super::blocks::{self, HEAD, NODES};
use super::compressed::{CLEAR, in_order};
use super::nodes::Nodes;
use crate::numeric::simd::{dot, product, sum, vectorized};
use crate::numeric::{Share, root_of_increasing};
use crate::prior::Prior;
use crate::search::Slope;
use crate::{Extent, Likelihood, Method};

/// The range of the log of the factor on an unknown noise variance.
const NOISE_RANGE: std::ops::RangeInclusive<f64> = -14.0..=140.0;

/// `term(share, count, square)` at each node, given the log signal-to-noise ratios. Mark it `#[inline(always)]`.
#[inline(always)]
fn terms<const N: usize>(
    nodes: &Nodes,
    log_ratios: &[f64],
    term: impl Fn(Share, f64, f64) -> [f64; N],
) -> [Vec<f64>; N] {
    let length = log_ratios.len();
    let mut terms = [(); N].map(|()| log_ratios.to_vec());
    let (columns, counts, squares) = (
        terms.each_mut().map(|column| &mut column[..length]),
        &nodes.counts[..length],
        &nodes.squares[..length],
    );
    vectorized(
        #[inline(always)]
        move || {
            for j in 0..length {
                let values = term(Share::at(log_ratios[j]), counts[j], squares[j]);
                for k in 0..N {
                    columns[k][j] = values[k];
                }
            }
        },
    );
    terms
}

impl Diagonal<'_> {
    /// Adds up `sums` of the nodes and their log signal-to-noise ratios over the whole sequence, with the noise
    /// variance multiplied by `factor`.
    fn total<T: AsMut<[f64]> + Send>(
        &self,
        prior: &Prior,
        factor: f64,
        sums: impl Fn(&Nodes, &[f64]) -> T + Sync,
    ) -> T {
        let log_ratios = |nodes: &Nodes| {
            let mut logs = nodes.log_ratios(prior);
            if factor != 1.0 {
                let shift = factor.ln();
                logs.iter_mut().for_each(|log| *log -= shift);
            }
            logs
        };
        let at_nodes = log_ratios(&self.compressed);
        let is_rough = |&k: &usize| {
            let own = &at_nodes[self.blocks[k].nodes.clone()];
            own.is_empty() || own.chunks(NODES).any(blocks::is_rough)
        };
        let rough: Vec<usize> = (1..self.blocks.len()).filter(is_rough).collect();
        let mut gentle = Cow::Borrowed(&self.compressed);
        for nodes in rough.iter().map(|&k| self.blocks[k].nodes.clone()).filter(|nodes| !nodes.is_empty()) {
            gentle.to_mut().counts[nodes.clone()].fill(0.0);
            gentle.to_mut().squares[nodes].fill(0.0);
        }
        let mut total = sums(&gentle, &at_nodes);
        let rows = rough.iter().map(|&k| self.blocks[k].rows.len()).sum();
        let row_by_row = |k: usize| sums(self.exact(rough[k]), &log_ratios(self.exact(rough[k])));
        for mut part in in_order(0..rough.len(), rows, row_by_row) {
            total.as_mut().iter_mut().zip(part.as_mut()).for_each(|(total, part)| *total += *part);
        }
        total
    }

    /// The sums of [`terms`] over the whole sequence.
    #[inline(always)]
    fn sums<const N: usize>(
        &self,
        prior: &Prior,
        factor: f64,
        term: impl Fn(Share, f64, f64) -> [f64; N] + Sync + Copy,
    ) -> [f64; N] {
        self.total(prior, factor, |nodes, log_ratios| terms(nodes, log_ratios, term).map(|terms| sum(&terms)))
    }

    /// The factor on the noise variance at which the evidence is level.
    fn noise_factor(&self, prior: &Prior) -> f64 {
        let excess = |log_factor: f64| {
            let [squares, count] = self.sums(
                prior,
                log_factor.exp(),
                #[inline(always)]
                |Share { lost, .. }, count, square| [square * lost * lost, count * lost],
            );
            log_factor - (squares.max(f64::MIN_POSITIVE) / count.max(f64::MIN_POSITIVE)).ln()
        };
        root_of_increasing(excess, 0.0, 0.25, NOISE_RANGE, 1e-7).exp()
    }

    /// σ²/κ² for each node, in units of the well-measured coordinates' variance; 0 where nothing is seen.
    pub(super) fn risk_weights(&self, nodes: &Nodes) -> Vec<f64> {
        let unit = 2.0 * self.extent.noise.ln();
        let weight = |&log: &f64| if log.is_finite() { (-log - unit).min(300.0).exp() } else { 0.0 };
        nodes.log_precisions.iter().map(weight).collect()
    }
}

impl Likelihood for Diagonal<'_> {
    type State = f64;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn rough(&self) -> Option<Self> {
        Some(self.pooled())
    }

    fn evidence(&self, prior: &Prior, _near: Option<&f64>) -> Option<(f64, f64)> {
        if !prior.is_gaussian() {
            return Some((self.sieve_score(prior.as_sieve()?, Method::Mmle), 1.0));
        }
        let factor = if self.unknown_noise { self.noise_factor(prior) } else { 1.0 };
        let per_factor = factor.recip();
        let [deviance] = self.sums(
            prior,
            factor,
            #[inline(always)]
            move |share, count, square| [count * share.log_total + square * per_factor * share.lost],
        );
        let count = (self.extent.terms - self.data.missing) as f64;
        Some((self.constant - 0.5 * (deviance + count * factor.ln()), factor))
    }

    /// The curvature is the average of the observed and the expected information, which cannot be negative. With
    /// one hyper-parameter near its best it is the observed, which makes the last steps Newton's.
    fn slope(&self, prior: &Prior, positions: &[usize], &mut factor: &mut f64) -> Option<Slope> {
        let (size, per_factor) = (positions.len(), factor.recip());
        let sums = |nodes: &Nodes, log_ratios: &[f64]| {
            let [rise, observed, average] = terms(
                nodes,
                log_ratios,
                #[inline(always)]
                move |Share { kept, lost, .. }, count, square| {
                    let (expected, seen) = (0.5 * count * kept, 0.5 * square * per_factor * lost * kept);
                    [seen - expected, expected * lost + seen * (kept - lost), seen * kept]
                },
            );
            let slopes: Vec<Vec<f64>> =
                positions.iter().map(|&k| prior.log_variance_slopes(k, &nodes.indices)).collect();
            let mut sums = Vec::with_capacity(size + size * size + 1);
            sums.extend(slopes.iter().map(|slope| dot(slope, &rise)));
            for row in slopes.iter().map(|slope| product(slope, &average)) {
                sums.extend(slopes.iter().map(|slope| dot(slope, &row)));
            }
            if let [slope] = &slopes[..] {
                sums.push(dot(slope, &product(slope, &observed)));
            }
            sums
        };
        let mut sums = prior.is_gaussian().then(|| self.total(prior, factor, sums))?;
        let first = if size == 1 && sums[2] > 0.0 { 2 } else { size };
        let curvature = Mat::from_fn(size, size, |j, k| sums[first + size * j + k]);
        sums.truncate(size);
        Some(Slope { gradient: sums, curvature })
    }

    fn risk_score(&self, prior: &Prior) -> Option<f64> {
        if !prior.is_gaussian() {
            return Some(self.sieve_score(prior.as_sieve()?, Method::Risk));
        }
        let [risk] = self.total(prior, 1.0, |nodes, log_ratios| {
            // The two forms differ by a constant; each avoids the other's cancellation.
            let [mut weak, strong] = terms(
                nodes,
                log_ratios,
                #[inline(always)]
                |Share { kept, lost, .. }, count, square| {
                    [
                        -kept * (1.0 + lost) * square + 2.0 * kept * count,
                        lost * lost * square + 2.0 * kept * count,
                    ]
                },
            );
            let is_strong =
                |&j: &usize| nodes.indices.values()[j] <= HEAD as f64 && nodes.squares[j] > CLEAR * CLEAR;
            (0..weak.len()).filter(is_strong).for_each(|j| weak[j] = strong[j]);
            [dot(&weak, &self.risk_weights(nodes))]
        });
        Some(-0.5 * risk)
    }

    fn moment(&self, prior: &Prior) -> Option<f64> {
        let [moment] = self.sums(
            prior,
            1.0,
            #[inline(always)]
            |Share { kept, lost, .. }, count, square| [(square * lost - count) * kept],
        );
        Some(moment)
    }

    fn by_terms(&self, prior: &Prior, method: Method, most: usize) -> Option<Vec<f64>> {
        match method {
            _ if self.unknown_noise => None,
            Method::Moments => Some(self.sieve_moments()),
            _ => Some(self.sieve_scores(prior.as_sieve()?, method, most, true)),
        }
    }
}
