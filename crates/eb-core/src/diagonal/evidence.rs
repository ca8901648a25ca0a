//! The evidence of a sequence, its derivatives, and the other criteria for choosing a prior.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use faer::Mat;
use rayon::prelude::*;

use super::blocks::{self, HEAD, NODES, Weights};
use super::{Sequence, smooth_log_precision};
use crate::numeric::normal::LN_2PI;
use crate::numeric::simd::{dot, product};
use crate::numeric::{Shares, root_of_increasing};
use crate::prior::{Indices, Prior};
use crate::search::Slope;
use crate::{Extent, Likelihood, Method};

/// Below this many rows, threads cost more than they save.
pub(super) const THREADED: usize = 1 << 15;
/// A block shows signal when its squares exceed noise by this many standard deviations.
const CLEAR: f64 = 5.0;
/// The range of the log of the factor on an unknown noise variance.
const NOISE_RANGE: std::ops::RangeInclusive<f64> = -14.0..=140.0;

/// Weighted positions along the sequence: rows themselves, or the nodes that stand for blocks of them.
#[derive(Clone, Debug, Default)]
pub(super) struct Nodes {
    pub indices: Indices,
    /// log κ²/σ².
    pub log_precisions: Vec<f64>,
    /// The weights for 1.
    pub counts: Vec<f64>,
    /// The weights for (X/σ)².
    pub squares: Vec<f64>,
}

impl Nodes {
    fn exact(data: &Sequence, rows: Range<usize>) -> Self {
        let indices = Indices::range(rows.clone());
        let square =
            |row| if data.seen(row) { (data.values[row] / data.floored_error(row)).powi(2) } else { 0.0 };
        Self {
            log_precisions: data.log_precisions(rows.clone(), &indices),
            counts: rows.clone().map(|row| f64::from(data.seen(row))).collect(),
            squares: rows.map(square).collect(),
            indices,
        }
    }

    fn log_ratios(&self, prior: &Prior) -> Vec<f64> {
        super::log_ratios(prior, &self.indices, &self.log_precisions)
    }
}

#[derive(Debug)]
pub(super) struct Block {
    pub rows: Range<usize>,
    /// Σ (X/σ)².
    pub squares: f64,
    /// Its place among the compressed nodes; empty if it has none.
    nodes: Range<usize>,
    exact: OnceLock<Nodes>,
}

/// The [`Likelihood`] of a [`Sequence`]. Its state is the factor by which the noise variance was multiplied.
#[derive(Debug)]
pub struct Diagonal<'a> {
    pub(super) data: &'a Sequence,
    /// The head, then the blocks.
    pub(super) blocks: Vec<Block>,
    /// The head's rows, then the blocks' nodes.
    compressed: Nodes,
    /// −½ Σ log 2πσᵢ².
    pub(super) constant: f64,
    pub(super) extent: Extent,
    unknown_noise: bool,
}

impl<'a> Diagonal<'a> {
    pub(super) fn new(data: &'a Sequence) -> Self {
        let terms = data.values.len();
        let block = |rows| Block { rows, squares: 0.0, nodes: 0..0, exact: OnceLock::new() };
        let log_errors = match data.smooth() {
            Some((sigma, _)) => (terms - data.missing) as f64 * sigma.ln(),
            None => (0..terms).filter(|&row| data.seen(row)).map(|row| data.floored_error(row).ln()).sum(),
        };
        let mut this = Self {
            data,
            blocks: blocks::split(terms).into_iter().map(block).collect(),
            compressed: Nodes::default(),
            constant: -0.5 * LN_2PI * (terms - data.missing) as f64 - log_errors,
            extent: Extent { terms, visible: 0, noise: 1.0, signal: 0.0 },
            unknown_noise: false,
        };
        let sizes = this.compress();
        this.extent = this.measure(&sizes);
        this
    }

    /// The log precisions and weights at the nodes of block `k`, in layers; none if it is kept row by row.
    fn layers(&self, k: usize) -> Vec<([f64; NODES], Weights)> {
        let rows = self.blocks[k].rows.clone();
        if let Some((sigma, power)) = self.data.smooth() {
            let logs = blocks::nodes(&rows).map(|index| smooth_log_precision(sigma.ln(), power, index.ln()));
            return vec![(logs, blocks::weights(&self.data.values[rows], sigma))];
        }
        let Nodes { log_precisions, counts, squares, .. } = self.exact(k);
        let layers = blocks::layers(log_precisions, counts, squares).unwrap_or_default();
        layers.into_iter().map(|(log, weights)| ([log; NODES], weights)).collect()
    }

    /// Builds the nodes, and returns each block's count and sum of squares.
    fn compress(&mut self) -> Vec<(f64, f64)> {
        let size = |counts: &[f64], squares: &[f64]| (counts.iter().sum(), squares.iter().sum());
        let mut nodes = self.exact(0).clone();
        let (mut positions, mut sizes) =
            (nodes.indices.values().to_vec(), vec![size(&nodes.counts, &nodes.squares)]);
        for (k, layers) in (1..).zip(in_order(1..self.blocks.len(), self.extent.terms, |k| self.layers(k))) {
            let start = positions.len();
            for (log_precisions, [counts, squares]) in layers {
                positions.extend(blocks::nodes(&self.blocks[k].rows));
                nodes.log_precisions.extend(log_precisions);
                nodes.counts.extend(counts);
                nodes.squares.extend(squares);
            }
            self.blocks[k].nodes = start..positions.len();
            let (own, start) = if start == positions.len() { (self.exact(k), 0) } else { (&nodes, start) };
            sizes.push(size(&own.counts[start..], &own.squares[start..]));
        }
        self.blocks.iter_mut().zip(&sizes).for_each(|(block, size)| block.squares = size.1);
        self.compressed = Nodes { indices: Indices::new(positions), ..nodes };
        sizes
    }

    fn measure(&self, sizes: &[(f64, f64)]) -> Extent {
        let data = self.data;
        let stands_out = |count: f64, squares: f64| squares > count + CLEAR * (2.0 * count).sqrt() + CLEAR;
        let last_block = sizes.iter().rposition(|&(count, squares)| stands_out(count, squares));
        let visible = match last_block {
            Some(k) if k > 0 => self.blocks[k].rows.end,
            _ => self
                .exact(0)
                .squares
                .iter()
                .rposition(|&square| stands_out(1.0, square))
                .map_or(1, |row| row + 1),
        };
        // The first rows that carry any information set the scales.
        let informative = (0..self.extent.terms).filter(|&row| data.seen(row) && data.gain(row) != 0.0);
        let (mut noise, mut signal) = (f64::INFINITY, 0.0_f64);
        for row in informative.take(HEAD.max(visible.min(THREADED))) {
            let (size, error, gain) = (data.values[row].abs(), data.error(row), data.gain(row).abs());
            noise = noise.min(if error > 0.0 { error.max(data.floor) / gain } else { f64::INFINITY });
            signal = signal.max(if size >= CLEAR * error { size / gain } else { 0.0 });
        }
        let noise = [noise, 1e-3 * signal, 1.0].into_iter().find(|x| x.is_normal()).unwrap_or(1.0);
        Extent { terms: self.extent.terms, visible, noise, signal: signal.max(noise) }
    }

    /// Treats the noise level as known only up to a factor, which each Gaussian prior's evidence maximises.
    pub fn with_unknown_noise(self) -> Self {
        Self { unknown_noise: true, ..self }
    }

    /// Tells a search to expect coefficients of this size, where the largest is no guide to the others.
    pub fn expecting(self, signal: f64) -> Self {
        Self { extent: Extent { signal: signal.max(self.extent.noise), ..self.extent }, ..self }
    }

    /// The rows of block `k`, built on first use.
    pub(super) fn exact(&self, k: usize) -> &Nodes {
        self.blocks[k].exact.get_or_init(|| Nodes::exact(self.data, self.blocks[k].rows.clone()))
    }

    /// Adds up `sums` over the whole sequence, with the noise variance multiplied by `factor`.
    fn total(
        &self,
        prior: &Prior,
        factor: f64,
        sums: impl Fn(&Nodes, &Shares) -> Vec<f64> + Sync,
    ) -> Vec<f64> {
        let shift = -factor.ln();
        let log_ratios = self.compressed.log_ratios(prior);
        let is_rough = |&k: &usize| {
            let own = &log_ratios[self.blocks[k].nodes.clone()];
            own.is_empty() || own.chunks(NODES).any(blocks::is_rough)
        };
        let rough: Vec<usize> = (1..self.blocks.len()).filter(is_rough).collect();
        let mut gentle = Cow::Borrowed(&self.compressed);
        for nodes in rough.iter().map(|&k| self.blocks[k].nodes.clone()).filter(|nodes| !nodes.is_empty()) {
            gentle.to_mut().counts[nodes.clone()].fill(0.0);
            gentle.to_mut().squares[nodes].fill(0.0);
        }
        let mut parts = vec![sums(&gentle, &Shares::new(&log_ratios, shift))];
        let rows = rough.iter().map(|&k| self.blocks[k].rows.len()).sum();
        parts.extend(in_order(0..rough.len(), rows, |k| {
            let nodes = self.exact(rough[k]);
            sums(nodes, &Shares::new(&nodes.log_ratios(prior), shift))
        }));
        let add = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        parts.into_iter().reduce(add).unwrap_or_default()
    }

    /// The factor on the noise variance at which the evidence is level.
    fn noise_factor(&self, prior: &Prior) -> f64 {
        let excess = |log_factor: f64| {
            let sums = self.total(prior, log_factor.exp(), |nodes, shares| {
                let residuals = product(&nodes.squares, &shares.lost);
                vec![dot(&residuals, &shares.lost), dot(&nodes.counts, &shares.lost)]
            });
            log_factor - (sums[0].max(f64::MIN_POSITIVE) / sums[1].max(f64::MIN_POSITIVE)).ln()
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

    fn evidence(&self, prior: &Prior, _near: Option<&f64>) -> Option<(f64, f64)> {
        if !prior.is_gaussian() {
            return Some((self.sieve_score(prior.as_sieve()?, Method::Mmle), 1.0));
        }
        let factor = if self.unknown_noise { self.noise_factor(prior) } else { 1.0 };
        let deviance = self.total(prior, factor, |nodes, shares| {
            vec![dot(&nodes.counts, &shares.log_total) + dot(&nodes.squares, &shares.lost) / factor]
        });
        let count = (self.extent.terms - self.data.missing) as f64;
        Some((self.constant - 0.5 * (deviance[0] + count * factor.ln()), factor))
    }

    fn slope(&self, prior: &Prior, positions: &[usize], &mut factor: &mut f64) -> Option<Slope> {
        let size = positions.len();
        let sums = prior.is_gaussian().then(|| {
            self.total(prior, factor, |nodes, shares| {
                let surprise = product(&product(&nodes.squares, &shares.lost), &shares.kept);
                let rise = surprise.iter().zip(product(&nodes.counts, &shares.kept));
                let rise: Vec<f64> = rise.map(|(seen, expected)| 0.5 * (seen / factor - expected)).collect();
                // The average of the observed and expected information, which cannot be negative.
                let information = product(&surprise, &shares.kept);
                let slopes: Vec<Vec<f64>> =
                    positions.iter().map(|&k| prior.log_variance_slopes(k, &nodes.indices)).collect();
                let mut sums: Vec<f64> = slopes.iter().map(|slope| dot(slope, &rise)).collect();
                for row in slopes.iter().map(|slope| product(slope, &information)) {
                    sums.extend(slopes.iter().map(|slope| 0.5 * dot(slope, &row) / factor));
                }
                sums
            })
        })?;
        let curvature = Mat::from_fn(size, size, |j, k| sums[size * (j + 1) + k]);
        Some(Slope { gradient: sums[..size].to_vec(), curvature })
    }

    fn risk_score(&self, prior: &Prior) -> Option<f64> {
        if !prior.is_gaussian() {
            return Some(self.sieve_score(prior.as_sieve()?, Method::Risk));
        }
        let risk = self.total(prior, 1.0, |nodes, shares| {
            let term = |j: usize| {
                // The two forms differ by a constant; each avoids the other's cancellation.
                let strong = nodes.indices.values()[j] <= HEAD as f64 && nodes.squares[j] > CLEAR * CLEAR;
                let (kept, lost) = (shares.kept[j], shares.lost[j]);
                let misfit = if strong { lost * lost } else { -kept * (1.0 + lost) };
                misfit * nodes.squares[j] + 2.0 * kept * nodes.counts[j]
            };
            vec![dot(&(0..nodes.counts.len()).map(term).collect::<Vec<f64>>(), &self.risk_weights(nodes))]
        });
        Some(-0.5 * risk[0])
    }

    fn moment(&self, prior: &Prior) -> Option<f64> {
        let moment = self.total(prior, 1.0, |nodes, shares| {
            vec![dot(&product(&nodes.squares, &shares.lost), &shares.kept) - dot(&nodes.counts, &shares.kept)]
        });
        Some(moment[0])
    }

    fn by_terms(&self, prior: &Prior, method: Method, most: usize) -> Option<Vec<f64>> {
        match method {
            _ if self.unknown_noise => None,
            Method::Moments => Some(self.sieve_moments()),
            _ => Some(self.sieve_scores(prior.as_sieve()?, method, most, true)),
        }
    }
}

/// Maps `tasks` in order, on threads if they cover enough `rows`.
pub(super) fn in_order<T: Send>(
    tasks: Range<usize>,
    rows: usize,
    work: impl Fn(usize) -> T + Sync + Send,
) -> Vec<T> {
    if rows < THREADED { tasks.map(work).collect() } else { tasks.into_par_iter().map(work).collect() }
}
