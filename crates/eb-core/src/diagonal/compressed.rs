//! A sequence compressed for its likelihood: the head row by row, and later blocks by their nodes.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::blocks::{self, HEAD, NODES, Weights};
use super::nodes::{Nodes, Pool};
use super::{Sequence, smooth_log_precision};
use crate::Extent;
use crate::numeric::normal::LN_2PI;
use crate::prior::Indices;

/// Below this many rows, threads cost more than they save.
pub(super) const THREADED: usize = 1 << 15;
/// A block shows signal when its squares exceed noise by this many standard deviations.
pub(super) const CLEAR: f64 = 5.0;

#[derive(Debug)]
pub(super) struct Block {
    pub rows: Range<usize>,
    /// The number of rows that are seen, and their Σ (X/σ)².
    count: f64,
    pub squares: f64,
    /// Its place among the compressed nodes; empty if it has none.
    pub nodes: Range<usize>,
    exact: OnceLock<Nodes>,
}

/// The [`Likelihood`](crate::Likelihood) of a [`Sequence`]. Its state is the factor by which the noise variance was multiplied.
#[derive(Debug)]
pub struct Diagonal<'a> {
    pub(super) data: &'a Sequence,
    /// The head, then the blocks.
    pub(super) blocks: Vec<Block>,
    /// The head's rows, then the blocks' nodes.
    pub(super) compressed: Nodes,
    /// −½ Σ log 2πσᵢ².
    pub(super) constant: f64,
    pub(super) extent: Extent,
    pub(super) unknown_noise: bool,
}

impl<'a> Diagonal<'a> {
    pub(super) fn new(data: &'a Sequence) -> Self {
        let terms = data.values.len();
        let block = |rows| Block { rows, count: 0.0, squares: 0.0, nodes: 0..0, exact: OnceLock::new() };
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
        this.compress();
        this.extent = this.measure();
        this
    }

    /// The log precisions and weights at the nodes of block `k`, in layers; none if it is kept row by row.
    fn layers(&self, k: usize) -> Vec<([f64; NODES], Weights)> {
        let rows = self.blocks[k].rows.clone();
        if let Some((sigma, power)) = self.data.smooth() {
            let log = |index: f64| if power == 0.0 { 0.0 } else { index.ln() };
            let (log_sigma, nodes) = (sigma.ln(), blocks::nodes(&rows));
            let logs = nodes.map(|index| smooth_log_precision(log_sigma, power, log(index)));
            return vec![(logs, blocks::weights(&self.data.values[rows], sigma))];
        }
        let Nodes { log_precisions, counts, squares, .. } = self.exact(k);
        let layers = blocks::layers(log_precisions, counts, squares).unwrap_or_default();
        layers.into_iter().map(|(log, weights)| ([log; NODES], weights)).collect()
    }

    /// Builds the nodes, and sums up each block.
    fn compress(&mut self) {
        let layers = in_order(1..self.blocks.len(), self.extent.terms, |k| self.layers(k));
        let (head, more) = (self.exact(0), NODES * layers.iter().map(Vec::len).sum::<usize>());
        let with_room = |values: &[f64]| {
            let mut all = Vec::with_capacity(values.len() + more);
            all.extend(values);
            all
        };
        let mut positions = with_room(head.indices.values());
        let mut nodes = Nodes {
            indices: Indices::default(),
            log_precisions: with_room(&head.log_precisions),
            counts: with_room(&head.counts),
            squares: with_room(&head.squares),
        };
        (self.blocks[0].count, self.blocks[0].squares) = nodes.sums(0);
        for (k, layers) in (1..).zip(layers) {
            let start = positions.len();
            for (log_precisions, [counts, squares]) in layers {
                positions.extend(blocks::nodes(&self.blocks[k].rows));
                nodes.log_precisions.extend(log_precisions);
                nodes.counts.extend(counts);
                nodes.squares.extend(squares);
            }
            let sums = if start == positions.len() { self.exact(k).sums(0) } else { nodes.sums(start) };
            let block = &mut self.blocks[k];
            (block.nodes, (block.count, block.squares)) = (start..positions.len(), sums);
        }
        self.compressed = Nodes { indices: Indices::new(positions), ..nodes };
    }

    fn measure(&self) -> Extent {
        let data = self.data;
        let stands_out = |count: f64, squares: f64| squares > count + CLEAR * (2.0 * count).sqrt() + CLEAR;
        let last_block = self.blocks.iter().rposition(|block| stands_out(block.count, block.squares));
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
            let error_seen = error.max(data.floor);
            if error > 0.0 && error_seen < noise * gain {
                noise = error_seen / gain;
            }
            if size >= CLEAR * error && size > signal * gain {
                signal = size / gain;
            }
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

    /// The same with neighbouring rows pooled, at a fraction of the cost. It knows Gaussian priors only.
    pub(super) fn pooled(&self) -> Self {
        let compressed = match self.data.smooth() {
            Some((_, power)) => {
                let whole = |block: &Block| {
                    let logs = &self.compressed.indices.logs()[block.nodes.clone()];
                    let log_index = logs[0].midpoint(logs[NODES - 1]);
                    let log_precision = self.compressed.log_precisions[block.nodes.start]
                        - 2.0 * power * (log_index - logs[0]);
                    Pool { log_index, log_precision, count: block.count, squares: block.squares }
                };
                Nodes::pooled(self.exact(0).pools().chain(self.blocks[1..].iter().map(whole)), false)
            }
            None => Nodes::pooled((0..self.blocks.len()).flat_map(|k| self.exact(k).pools()), true),
        };
        Self { blocks: Vec::new(), compressed, ..*self }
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
