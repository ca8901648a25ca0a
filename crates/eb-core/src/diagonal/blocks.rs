//! Block compression: a smooth function over a block of the sequence is known from a few nodes.
//!
//! Each term of the evidence is f(i) + Xᵢ² h(i) with f and h smooth. Interpolating both at a block's nodes
//! turns the block into two weights a node. Where the noise differs from row to row, the terms are smooth in
//! the log precision too, and are interpolated in both.

use std::array;
use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::ops::Range;
use std::sync::LazyLock;

use pulp::{Arch, Simd, WithSimd};

use crate::numeric::simd::vectorized;

/// The coordinates that are always kept as they are.
pub(super) const HEAD: usize = 128;
/// The nodes of a block: Chebyshev's extrema, which include both ends.
pub(super) const NODES: usize = 8;
/// A block is this share of the coordinates before it.
const GROWTH: usize = 8;
/// Interpolation is good to 1e-9 while the log signal-to-noise ratio changes by less than this in a block.
const GENTLE: f64 = 1.0;
/// Below this log signal-to-noise ratio a coordinate adds nothing.
const NEGLIGIBLE: f64 = -25.0;

/// The head, then the blocks, of a sequence of `length` coordinates.
pub(super) fn split(length: usize) -> Vec<Range<usize>> {
    let next = |rows: &Range<usize>| {
        let end = rows.end + rows.end / GROWTH;
        (rows.end < length).then_some(rows.end..if end + NODES > length { length } else { end })
    };
    let head = 0..if HEAD + NODES > length { length } else { HEAD };
    std::iter::successors(Some(head), next).collect()
}

/// Whether a block must be taken row by row, given the log signal-to-noise ratios along its nodes.
pub(super) fn is_rough(log_ratios: &[f64]) -> bool {
    let (first, last) = (log_ratios[0], log_ratios[NODES - 1]);
    let (change, top) = ((first - last).abs() / GENTLE, first.max(last));
    // The error grows as the change to the power of the number of nodes, and falls with the ratio itself.
    change > 1.0 && top > NEGLIGIBLE && top + NODES as f64 * change.ln() > 0.0
}

/// The nodes on [−1, 1].
static UNIT: LazyLock<[f64; NODES]> =
    LazyLock::new(|| array::from_fn(|j| -(PI * j as f64 / (NODES - 1) as f64).cos()));

/// The positions i of a block's nodes.
pub(super) fn nodes(rows: &Range<usize>) -> [f64; NODES] {
    UNIT.map(|t| rows.start as f64 + 1.0 + 0.5 * (t + 1.0) * (rows.len() - 1) as f64)
}

/// The coefficients, by power of t in [−1, 1], of each node's Lagrange polynomial.
static LAGRANGE: LazyLock<[[f64; NODES]; NODES]> = LazyLock::new(|| {
    let nodes = *UNIT;
    let one = array::from_fn(|k| f64::from(k == 0));
    array::from_fn(|j| {
        (0..NODES).filter(|&other| other != j).fold(one, |p: [f64; NODES], other| {
            let below = |k: usize| if k == 0 { 0.0 } else { p[k - 1] };
            array::from_fn(|k| (below(k) - nodes[other] * p[k]) / (nodes[j] - nodes[other]))
        })
    })
});

/// The coefficients, by power of t, of the polynomial with these values at the nodes.
pub(super) fn interpolant(values: &[f64]) -> [f64; NODES] {
    array::from_fn(|k| LAGRANGE.iter().zip(values).map(|(basis, value)| basis[k] * value).sum())
}

/// The nodes' weights for 1 and for (X/σ)².
pub(super) type Weights = [[f64; NODES]; 2];

/// For 1 and for (X/σ)², the sums by power of the place across a band and of the place along the block.
type BandSums = [[[f64; NODES]; NODES]; 2];

/// The nodes' weights, from the sums of the powers of t.
fn at_nodes(sums: [f64; NODES]) -> [f64; NODES] {
    LAGRANGE.map(|basis| basis.iter().zip(sums).map(|(a, b)| a * b).sum())
}

/// The weights of the finite values of a block.
pub(super) fn weights(values: &[f64], sigma: f64) -> Weights {
    Arch::new().dispatch(PowerSums { values, sigma }).map(at_nodes)
}

/// For a block whose rows differ in precision: log precisions, each with its weights. `None` if those would
/// be no shorter than the rows.
pub(super) fn layers(log_precisions: &[f64], counts: &[f64], squares: &[f64]) -> Option<Vec<(f64, Weights)>> {
    // Rows fall into bands of log precision, one unit wide; what is not seen at all lands in the lowest.
    const UNSEEN: f64 = -1e4;
    let (most, step) = (counts.len() / (2 * NODES * NODES), 2.0 / (counts.len() - 1) as f64);
    let mut bands: BTreeMap<i32, BandSums> = BTreeMap::new();
    let powers = |t: f64| {
        let mut powers = [1.0; NODES];
        (1..NODES).for_each(|k| powers[k] = powers[k - 1] * t);
        powers
    };
    vectorized(
        #[inline(always)]
        || {
            for (row, log) in log_precisions.iter().map(|log| log.max(UNSEEN)).enumerate() {
                let (along, across) =
                    (powers(row as f64 * step - 1.0), powers(2.0 * (log - log.floor()) - 1.0));
                let sums = bands.entry(log.floor() as i32).or_default();
                for (sums, weight) in sums.iter_mut().zip([counts[row], squares[row]]) {
                    for (sums, across) in sums.iter_mut().zip(across) {
                        *sums = array::from_fn(|k| along[k].mul_add(weight * across, sums[k]));
                    }
                }
                if bands.len() > most {
                    break;
                }
            }
        },
    );
    let band = |(&floor, sums): (&i32, &BandSums)| {
        let along = sums.map(|sums| sums.map(at_nodes));
        let both = along.map(|along| array::from_fn::<_, NODES, _>(|k| at_nodes(along.map(|sums| sums[k]))));
        let log = move |j: usize| {
            if f64::from(floor) > UNSEEN {
                f64::from(floor) + 0.5 * (UNIT[j] + 1.0)
            } else {
                f64::NEG_INFINITY
            }
        };
        (0..NODES).map(move |j| (log(j), both.map(|both| both.map(|weights| weights[j]))))
    };
    (bands.len() <= most).then(|| bands.iter().flat_map(band).collect())
}

/// Σ tᵏ and Σ tᵏ (value/sigma)², with t running from −1 to 1 along the values.
struct PowerSums<'a> {
    values: &'a [f64],
    sigma: f64,
}

impl WithSimd for PowerSums<'_> {
    type Output = Weights;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        const WIDEST: usize = 16;
        let (whole, rest) = S::as_simd_f64s(self.values);
        let mut padded = [f64::NAN; WIDEST];
        padded[..rest.len()].copy_from_slice(rest);
        let lanes: [f64; WIDEST] = array::from_fn(|lane| lane as f64);
        let mut row = S::as_simd_f64s(&lanes).0[0];
        let (zero, one) = (simd.splat_f64s(0.0), simd.splat_f64s(1.0));
        let (stride, scale) = (simd.splat_f64s(S::F64_LANES as f64), simd.splat_f64s(1.0 / self.sigma));
        let step = simd.splat_f64s(2.0 / (self.values.len() - 1) as f64);
        let (mut counts, mut squares) = ([zero; NODES], [zero; NODES]);
        for &value in whole.iter().chain(&S::as_simd_f64s(&padded).0[..1]) {
            let z = simd.mul_f64s(value, scale);
            let square = simd.mul_f64s(z, z);
            let seen = simd.less_than_f64s(square, simd.splat_f64s(f64::INFINITY));
            let (square, mut power) =
                (simd.select_f64s(seen, square, zero), simd.select_f64s(seen, one, zero));
            let t = simd.sub_f64s(simd.mul_f64s(row, step), one);
            for k in 0..NODES {
                counts[k] = simd.add_f64s(counts[k], power);
                squares[k] = simd.mul_add_f64s(power, square, squares[k]);
                power = simd.mul_f64s(power, t);
            }
            row = simd.add_f64s(row, stride);
        }
        let mut sums = [[0.0; NODES]; 2];
        for k in 0..NODES {
            (sums[0][k], sums[1][k]) = (simd.reduce_sum_f64s(counts[k]), simd.reduce_sum_f64s(squares[k]));
        }
        sums
    }
}
