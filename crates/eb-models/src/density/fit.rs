//! A fitted density: what it says of itself.

use eb_core::prior::Description;
use eb_core::{Error, Profile, Result};
use serde::{Deserialize, Serialize};

use super::findings::Findings;
use super::piece::Piece;
use super::sample::Atom;
use super::{auto, series};

/// The share of each cluster that a plot may leave out on each side, where its tails are long.
const OFF_THE_PLOT: f64 = 0.005;

/// How the prior was chosen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Choice {
    Auto(auto::Choice),
    Series(series::Choice),
}

/// The posterior of a density, from [`Density::fit`](super::Density::fit).
///
/// Point masses are kept apart as [`atoms`](Self::atoms): the density integrates to 1 less their shares, and the
/// distribution function has a step at each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DensityFit {
    /// The rows used, dropped, and of weight zero.
    pub(super) rows: [u64; 3],
    pub(super) size: f64,
    pub(super) range: (f64, f64),
    pub(super) periodic: bool,
    pub(super) atoms: Vec<Atom>,
    /// The largest first.
    pub(super) pieces: Vec<Piece>,
    pub(super) choice: Choice,
    pub(super) findings: Findings,
    pub(super) warnings: Vec<String>,
}

impl DensityFit {
    /// The number of rows used.
    pub fn n(&self) -> u64 {
        self.rows[0]
    }

    /// The number of rows left out for a missing or infinite value.
    pub fn dropped(&self) -> u64 {
        self.rows[1]
    }

    /// The number of rows left out for a weight or count of zero.
    pub fn weightless(&self) -> u64 {
        self.rows[2]
    }

    /// The number of observations: the rows, the sum of their counts, or the effective number (Σw)²/Σw²; fewer
    /// where rows are copies of each other.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// The least and the greatest value; with a period, the ends of one period.
    pub fn range(&self) -> (f64, f64) {
        self.range
    }

    /// The point masses, in ascending order.
    pub fn atoms(&self) -> &[Atom] {
        &self.atoms
    }

    /// What the fit found, beside the curve.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// What a user should know before trusting the fit.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The prior that was chosen; for the default, that of the heaviest candidate.
    pub fn prior(&self) -> Description {
        match &self.choice {
            Choice::Auto(_) => auto::describe(&self.pieces[0]),
            Choice::Series(choice) => choice.selection.prior.describe(),
        }
    }

    /// The log marginal likelihood, as a density in the units of the sample.
    pub fn log_evidence(&self) -> f64 {
        let of_share = |share: f64| self.size * share * share.ln();
        let pieces: f64 = self.pieces.iter().map(|piece| piece.log_evidence + of_share(piece.share)).sum();
        pieces + self.atoms.iter().map(|atom| of_share(atom.share)).sum::<f64>()
    }

    /// The log evidence along the main hyper-parameter, if one was chosen.
    pub fn profile(&self) -> Option<Profile> {
        match &self.choice {
            Choice::Auto(choice) => choice.profile(&self.pieces[0]),
            Choice::Series(choice) => choice.profile(&self.pieces[0]),
        }
    }

    /// Refuses a fit whose parts do not agree, as after loading a damaged one.
    pub fn check(&self) -> Result<()> {
        let chosen = match &self.choice {
            Choice::Auto(_) => true,
            Choice::Series(choice) => choice.is_whole(),
        };
        let whole = chosen
            && self.range.0 < self.range.1
            && !self.pieces.is_empty()
            && self.pieces.iter().all(Piece::is_whole);
        if whole { Ok(()) } else { Err(Error::data("the saved density is damaged")) }
    }

    /// The stretch that a plot should show: the data and the visible tails, without wild values or endless tails.
    pub fn plot_range(&self) -> (f64, f64) {
        if self.periodic {
            return self.range;
        }
        let shown = |piece: &Piece| {
            let (member, [low, high]) = (&piece.members[0], piece.bins.ends());
            let [outer_low, inner_low, inner_high, outer_high] =
                [OFF_THE_PLOT, 0.1, 0.9, 1.0 - OFF_THE_PLOT].map(|p| member.quantile(p));
            let (bulk, [least, most]) = (inner_high - inner_low, member.support.bounds);
            let low = low.min(outer_low).max(outer_low - 0.5 * bulk).max(inner_low - 2.5 * bulk);
            let high = high.max(outer_high).min(outer_high + 0.5 * bulk).min(inner_high + 2.5 * bulk);
            ((low - 0.04 * (high - low)).max(least), (high + 0.04 * (high - low)).min(most))
        };
        let clusters = self.pieces.iter().enumerate().filter(|(k, piece)| *k == 0 || !piece.is_stray());
        let widest = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.max(b.1));
        let (low, high) = clusters.map(|(_, piece)| shown(piece)).fold((f64::MAX, f64::MIN), widest);
        let near = self
            .atoms
            .iter()
            .map(|atom| atom.value)
            .filter(|x| (2.0 * low - high..=2.0 * high - low).contains(x));
        // Values that differ only in their last digits can leave nothing between the two.
        Some(near.map(|x| (x, x)).fold((low, high), widest))
            .filter(|(low, high)| low < high)
            .unwrap_or(self.range)
    }

    /// A histogram over [`Self::plot_range`], on the scale of the density: the edges, and a height between each two.
    pub fn histogram(&self) -> (Vec<f64>, Vec<f64>) {
        let (mut start, end) = self.plot_range();
        let mut width = (end - start) / (3.5 * self.size.cbrt()).clamp(8.0, 120.0).round();
        let (main, period) = (&self.pieces[0].bins, self.range.1 - self.range.0);
        if let Some(step) = self.findings.rounding {
            // Whole cells, or the bars would alternate in height.
            let boundary = main.edges[main.counts.len() / 2];
            width = step * (width / step).round().max(1.0);
            start = boundary + step * ((start - boundary) / step).floor();
        }
        let bars = ((end - start) / width - 1e-9).ceil().clamp(1.0, 1000.0) as usize;
        let [least, most] =
            if self.periodic { [start, end] } else { self.pieces[0].members[0].support.bounds };
        let inside = |x: f64| {
            if least <= main.ends()[0] && main.ends()[1] <= most || self.periodic {
                x.max(least).min(most)
            } else {
                x
            }
        };
        let edges: Vec<f64> = (0..=bars).map(|k| inside(start + width * k as f64)).collect();
        let below = |x: f64| {
            let turns = if self.periodic { ((x - main.ends()[0]) / period).floor() } else { 0.0 };
            self.pieces
                .iter()
                .map(|piece| turns * piece.share + piece.bins.below(x - turns * period) / self.size)
                .sum::<f64>()
        };
        let heights = edges
            .windows(2)
            .map(|bar| (below(bar[1]) - below(bar[0])) / (bar[1] - bar[0]).max(1e-300))
            .collect();
        (edges, heights)
    }
}
