//! Noise that is correlated along x.
//!
//! It is read from the sites, which are in order however the rows were. Where a site stands for many rows,
//! correlation shows as more variance between sites than within them.

use serde::{Deserialize, Serialize};

use crate::points::Points;
use crate::regression::version::Nodes;

/// The standard errors by which a sign of correlation must exceed zero.
const SIGNIFICANT: f64 = 2.5;
const MOST_CORRELATION: f64 = 0.995;
/// Across a gap of more than this many mean spacings the correlation fades.
const ORDINARY_GAP: f64 = 4.0;
/// The prior log odds of correlated noise, once it shows, against a rough curve: the two are hard to tell apart,
/// and only the second mistake makes the band too narrow.
const FAVOUR: f64 = 4.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::regression) struct Serial {
    /// The correlation of neighbouring sites.
    pub link: f64,
    /// Whether the variance between sites is free of that within them.
    apart: bool,
    /// The correlation of neighbouring rows under which a first-order autoregression would be as informative.
    pub rho: f64,
}

impl Serial {
    /// The correlation of the residuals at `nodes`, if they show any or it is `forced`.
    pub fn find(nodes: &Nodes, rows: f64, forced: bool) -> Option<Self> {
        let z: Vec<f64> = nodes.residual.iter().zip(&nodes.weight).map(|(r, w)| r * w.sqrt()).collect();
        let (sites, spare) = (z.len() as f64, rows - z.len() as f64);
        let lagged = |lag: usize, of: fn(f64, f64) -> f64| {
            z.iter().zip(&z[lag.min(z.len())..]).map(|(a, b)| of(*a, *b)).sum::<f64>()
        };
        let (squares, products) = (lagged(0, |a, b| a * b), lagged(1, |a, b| a * b));
        let [near, far] = [1, 2].map(|lag| lagged(lag, |a, b| (a - b) * (a - b)) / (sites - lag as f64));
        if z.len() < 12 || squares == 0.0 {
            return None;
        }
        // Differences see the noise alone, even where the curve has taken in too much of it, or too little signal.
        let by_differences = far / near - 1.0;
        let apart = spare > (0.1 * rows).max(20.0) && nodes.within > 0.0;
        let inflation = if apart { 0.5 * near / (nodes.within / spare) } else { 1.0 };
        let kurtosis = (sites * lagged(0, |a, b| (a * b).powi(2)) / (squares * squares)).max(3.0);
        let is_inflated =
            apart && inflation - 1.0 > (SIGNIFICANT + 0.5) * (kurtosis / sites + kurtosis / spare).sqrt();
        if !(forced
            || is_inflated
            || by_differences.min(0.3 + products / squares) * sites.sqrt() > SIGNIFICANT)
        {
            return None;
        }

        let doubt: f64 = nodes.variance.iter().zip(&nodes.weight).map(|(v, w)| v * w).sum();
        let link =
            ((products + doubt) / (squares + doubt)).clamp(0.0, MOST_CORRELATION.min(1.0 - 4.0 / sites));
        let long_run = (1.0 + link) / (1.0 - link)
            * if apart { (squares + doubt) / sites * rows / (nodes.within + squares + doubt) } else { 1.0 };
        // Half a standard error more, because too little correlation costs more than too much.
        let link = (link + 0.5 * ((1.0 - link * link) / sites).sqrt()).min(MOST_CORRELATION);
        Some(Self { link, apart, rho: ((long_run - 1.0) / (long_run + 1.0)).max(0.0) })
    }

    /// The share of rows that count as independent when the spread of the noise is estimated.
    pub fn independent_share(&self) -> f64 {
        (1.0 - self.rho * self.rho) / (1.0 + self.rho * self.rho)
    }

    pub fn apply(&self, points: &Points) -> Points {
        let (x, sites) = (&points.x, points.x.len());
        let ordinary = ORDINARY_GAP * (x[sites * 3 / 4] - x[sites / 4]) / (sites / 2) as f64;
        let link = |pair: &[f64]| {
            if pair[1] - pair[0] > ordinary {
                self.link.powf((pair[1] - pair[0]) / ordinary)
            } else {
                self.link
            }
        };
        let mut points = points
            .correlated(&[0.0].into_iter().chain(x.windows(2).map(link)).collect::<Vec<_>>(), self.apart);
        points.offset += FAVOUR - 0.25 * (sites as f64).ln() * if self.apart { 2.0 } else { 1.0 };
        points
    }
}
