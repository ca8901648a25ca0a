//! The ways in which a density may end, and a quick local test of which are worth fitting.

use eb_core::numeric::simd;
use serde::{Deserialize, Serialize};

use super::bins::{Bins, Blur};

/// The exponents g tried for a distribution function that starts as distanceᵍ: poles, and smooth falls. A cliff
/// has 1, and a tail that fades away is much like a high power.
const POLES: [f64; 3] = [0.25, 0.5, 0.75];
const FALLS: [f64; 4] = [1.4, 2.0, 3.0, 4.5];
const FADING: f64 = 7.0;
/// The numbers of observations that may have been expected between the edge and the nearest one.
const UNSEEN: [f64; 3] = [0.3, 1.0, 2.5];
/// An unknown edge is equally likely anywhere within this share of the range beyond the data.
const EDGE_REACH: f64 = 1.0 / 6.0;

/// Minus the log prior odds of a cliff that no bound announces. A false one costs more than a missed one.
const CLIFF_COST: f64 = 4.5;
/// The same for a power of the distance, from an unknown edge and from a given bound.
const POWER_COST: f64 = 3.8;
const BOUND_POWER_COST: f64 = 1.0;
/// An edge is fitted if it explains the bins near the end to within this many nats of the best exponent, and its
/// odds there are no worse than this.
const SLACK: f64 = 4.0;
const LEAST_ODDS: f64 = -10.0;
/// A bound within this many spacings of the data is where they end.
const AT_THE_BOUND: f64 = 5.0;

/// How a density ends on one side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum End {
    /// It fades away, unless a bound cuts it off.
    Open,
    /// It drops to zero here.
    Cliff(f64),
    /// It is a power of the distance from here: a pole, or a smooth fall to zero.
    Power(f64),
}

/// An end, with minus its log prior probability, the doubt about its place included.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ending {
    pub end: End,
    pub cost: f64,
    /// The log odds, against the most likely ending, by the bins near the end alone.
    pub odds: f64,
}

impl Ending {
    pub const OPEN: Self = Self { end: End::Open, cost: 0.0, odds: 0.0 };
}

/// The bins near one end of a sample.
struct Margin {
    /// The distances of their edges from the end.
    distances: Vec<f64>,
    counts: Vec<f64>,
}

impl Margin {
    fn new(bins: &Bins, side: usize) -> Self {
        let (last, wanted) = (bins.counts.len(), 3.0 * bins.size().sqrt());
        let mut margin = Self { distances: vec![0.0], counts: Vec::new() };
        let mut seen = 0.0;
        for k in 0..last {
            let (bin, edge) = if side == 0 { (k, k + 1) } else { (last - 1 - k, last - 1 - k) };
            margin.distances.push((bins.edges[edge] - bins.ends()[side]).abs());
            margin.counts.push(bins.counts[bin]);
            seen += bins.counts[bin];
            if seen >= wanted.min(0.4 * bins.size()) && k >= 3 {
                break;
            }
        }
        margin
    }

    /// The distance from the end out to an edge that leaves `unseen` observations expected between them.
    fn gap(&self, exponent: f64, unseen: f64) -> f64 {
        let share = (unseen / (unseen + self.counts.iter().sum::<f64>())).powf(1.0 / exponent);
        self.distances[self.counts.len()] * share / (1.0 - share)
    }

    /// The gap, no wider than `room`, that best goes with one of these exponents, and its log likelihood.
    /// Wider gaps have the more prior mass.
    fn best_gap(&self, exponents: &[f64], room: f64) -> (f64, f64) {
        let tried = exponents.iter().flat_map(|&exponent| {
            UNSEEN
                .map(|unseen| self.gap(exponent, unseen).min(room))
                .map(|gap| (gap, self.log_likelihood(exponent, gap)))
        });
        let spacing = self.gap(1.0, 1.0);
        let merit = |(gap, fit): (f64, f64)| fit + gap.max(spacing).ln();
        tried
            .reduce(|best, next| if merit(next) > merit(best) + 1e-9 { next } else { best })
            .unwrap_or_default()
    }

    /// The log likelihood of the counts, if the distribution function is this power from `gap` outside the end.
    fn log_likelihood(&self, exponent: f64, gap: f64) -> f64 {
        let (whole, mut below) = (self.distances[self.counts.len()] + gap, self.distances.clone());
        simd::apply(
            &mut below,
            #[inline(always)]
            |distance| simd::exp(exponent * simd::ln(((distance + gap) / whole).max(1e-300))),
        );
        let mut shares: Vec<f64> = below.windows(2).map(|pair| (pair[1] - pair[0]).max(1e-300)).collect();
        simd::ln_slice(&mut shares);
        simd::dot(&shares, &self.counts)
    }

    /// The share of the first cell of rounding that the density fills, judged by the next two.
    fn filled(&self) -> f64 {
        let density = |k: usize| (self.counts[k] + 0.5) / (self.distances[k + 1] - self.distances[k]);
        if self.counts.len() < 3 {
            return 1.0;
        }
        let expected = density(1) * (density(1) / density(2)).clamp(1.0, 4.0).powf(0.75);
        (density(0) / expected).clamp(0.05, 1.0)
    }
}

/// The endings worth fitting on one side (0 is the lower), the most likely first.
pub(super) fn endings(bins: &Bins, side: usize, bound: f64) -> Vec<Ending> {
    let open = Ending::OPEN;
    if matches!(bins.blur, Blur::Error(_)) {
        return vec![open];
    }
    let (margin, end) = (Margin::new(bins, side), bins.ends()[side]);
    let outwards = |distance: f64| end + if side == 0 { -distance } else { distance };
    let (room, reach) = ((bound - end).abs(), EDGE_REACH * (bins.ends()[1] - bins.ends()[0]));
    // How well the first bin places an edge.
    let first = margin.counts[0].max(1.0);
    let grain = margin.distances[1] / if bins.blur == Blur::Rounding { 0.3 * first.sqrt() } else { first };
    let placing = |doubt: f64| (reach / doubt.max(grain)).max(1.0).ln();
    let spacing = margin.gap(1.0, 1.0);
    let is_bounded = room <= AT_THE_BOUND * spacing;

    let inside = if bins.blur == Blur::Rounding && room > 0.0 {
        (1.0 - margin.filled()) * margin.distances[1]
    } else {
        0.0
    };
    let flat = margin.log_likelihood(1.0, -inside) - 1.0;
    let faded = margin.log_likelihood(FADING, margin.gap(FADING, 1.0).min(room));
    let [pole, fall] = [&POLES[..], &FALLS].map(|exponents| margin.best_gap(exponents, room));
    let best = flat.max(faded).max(pole.1).max(fall.1);
    // Counts are so large in coarse bins that a slope alone would rule an edge out.
    let least = best - SLACK - 0.01 * margin.counts.iter().sum::<f64>();

    // An edge also gains from the empty stretch beyond it, which these bins do not show.
    let mut found = vec![Ending { odds: if is_bounded { faded.max(flat + 1.0) } else { faded }, ..open }];
    let mut offer = |end: End, cost: f64, fit: f64| {
        if found.iter().all(|known| known.end != end) {
            found.push(Ending { end, cost, odds: fit - cost });
        }
    };
    if !is_bounded && flat > least {
        // A true cliff wins by ever more as the sample grows, so more proof can be asked at no loss.
        let proof = (bins.size() / 100.0).ln().clamp(0.0, 3.0);
        offer(
            End::Cliff(outwards(-inside)),
            CLIFF_COST + proof + placing(spacing),
            flat.max(best - 2.0) + 4.0,
        );
    }
    // A false pole does harm, so it must beat the cliff.
    for ((gap, fit), needed) in [(pole, least.max(flat)), (fall, least.max(faded + 0.5))] {
        let gap = gap.max(grain.min(spacing));
        if fit > needed && room <= 3.0 * gap.max(spacing) {
            offer(End::Power(bound), BOUND_POWER_COST, fit);
        } else if fit > needed {
            offer(End::Power(outwards(gap)), POWER_COST + placing(2.0 * gap), fit + 2.0);
        }
    }
    found.sort_by(|a, b| b.odds.total_cmp(&a.odds));
    let top = found[0].odds;
    found.iter_mut().for_each(|ending| ending.odds -= top);
    found.retain(|ending| ending.odds > LEAST_ODDS);
    found
}
