//! The distribution of standardised residuals, in bins that widen with the residual.

use serde::{Deserialize, Serialize};

/// Bins are even in the floating-point bits of |z| + this, sixteen to an octave.
const SHIFT: f64 = 0.25;
const DROPPED_BITS: u32 = 48;
const BINS_A_SIDE: usize = 16 * 20;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Bin {
    count: f64,
    sum: f64,
    expected_squares: f64,
}

/// Some rows whose residuals are alike.
#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    pub count: f64,
    /// The mean residual.
    pub z: f64,
    /// The mean of its square plus the posterior variance of the curve.
    pub square: f64,
}

/// From the most negative bin to the most positive; the outermost take all that lies beyond.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Histogram(Vec<Bin>);

impl Histogram {
    pub fn new() -> Self {
        Self(vec![Bin::default(); 2 * BINS_A_SIDE])
    }

    #[inline(always)]
    pub fn add(&mut self, z: f64, expected_square: f64) {
        let size = (((z.abs() + SHIFT).to_bits() - SHIFT.to_bits()) >> DROPPED_BITS)
            .min(BINS_A_SIDE as u64 - 1) as usize;
        // Negative residuals count down from the middle, without a branch on the sign.
        let bin = &mut self.0[BINS_A_SIDE.wrapping_add(size ^ (z.to_bits() as i64 >> 63) as usize)];
        bin.count += 1.0;
        bin.sum += z;
        bin.expected_squares += expected_square;
    }

    pub fn merge(&mut self, other: &Self) {
        for (bin, other) in self.0.iter_mut().zip(&other.0) {
            bin.count += other.count;
            bin.sum += other.sum;
            bin.expected_squares += other.expected_squares;
        }
    }

    /// The bins that hold rows, in ascending order.
    pub fn groups(&self) -> Vec<Group> {
        let group = |bin: &Bin| Group {
            count: bin.count,
            z: bin.sum / bin.count,
            square: bin.expected_squares / bin.count,
        };
        self.0.iter().filter(|bin| bin.count > 0.0).map(group).collect()
    }
}

/// The mean over the rows of a function of their group.
pub(super) fn mean(groups: &[Group], of: impl Fn(&Group) -> f64) -> f64 {
    groups.iter().map(|group| group.count * of(group)).sum::<f64>()
        / groups.iter().map(|group| group.count).sum::<f64>()
}

/// Each group's residual, and the share of the rows that lie below its middle.
pub(super) fn distribution(groups: &[Group]) -> (Vec<f64>, Vec<f64>) {
    let (total, mut below) = (groups.iter().map(|group| group.count).sum::<f64>(), 0.0);
    let knot = |group: &Group| {
        below += group.count;
        (group.z, (below - 0.5 * group.count) / total)
    };
    groups.iter().map(knot).unzip()
}
