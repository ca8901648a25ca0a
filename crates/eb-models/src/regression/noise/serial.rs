//! Noise that is correlated along x.
//!
//! It is read from the sites, which are in order however the rows were. Where a site stands for many rows,
//! correlation shows as more variance between sites than within them.

use eb_core::numeric::simd::dot;
use serde::{Deserialize, Serialize};

use crate::points::Points;
use crate::regression::version::Nodes;

/// The standard errors by which a sign of correlation must exceed zero.
const SIGNIFICANT: f64 = 2.5;
/// Under independence, the variance of the ratio of the scatters at lags 2 and 1, times the number of sites.
const RATIO_VARIANCE: f64 = 4.67;
const WORTH_A_TRY: f64 = 1.7;
const LEAST_SITES: usize = 12;
const MOST_CORRELATION: f64 = 0.995;
/// Across a gap of more than this many mean spacings the correlation fades.
const ORDINARY_GAP: f64 = 4.0;
/// The prior log odds of strongly correlated noise against a rough curve: the two are hard to tell apart,
/// and only the second mistake makes the band too narrow.
const FAVOUR: f64 = 5.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::regression) struct Serial {
    /// The correlation of neighbouring sites.
    pub link: f64,
    /// Whether the variance between sites is free of that within them.
    apart: bool,
    /// The correlation of neighbouring rows under which a first-order autoregression would be as informative.
    pub rho: f64,
}

/// The signs of correlation in some residuals, each in standard errors.
struct Signs {
    /// From second differences, which see the noise alone even where the curve has taken in too much or too little.
    in_differences: f64,
    /// From the variance between sites against that within them; `None` where sites are mostly single rows.
    in_variances: Option<f64>,
    squares: f64,
    products: f64,
}

impl Signs {
    fn of(nodes: &Nodes, rows: f64) -> Option<Self> {
        let z: Vec<f64> = nodes.residual.iter().zip(&nodes.weight).map(|(r, w)| r * w.sqrt()).collect();
        let (sites, spare, squares) = (z.len() as f64, rows - z.len() as f64, dot(&z, &z));
        if z.len() < LEAST_SITES || squares == 0.0 {
            return None;
        }
        let [near, far] = [1, 2]
            .map(|lag| nodes.scatters(&nodes.residual, lag).iter().sum::<f64>() / (z.len() - 2 * lag) as f64);
        let in_variances = (spare > (0.1 * rows).max(20.0) && nodes.within > 0.0).then(|| {
            let kurtosis = (z.iter().map(|z| (z * z / squares).powi(2)).sum::<f64>() * sites).max(3.0);
            (near * spare / nodes.within - 1.0) / (1.3 * kurtosis / sites + kurtosis / spare).sqrt()
        });
        Some(Self {
            in_differences: (far / near - 1.0) * (sites / RATIO_VARIANCE).sqrt(),
            in_variances,
            squares,
            products: dot(&z, &z[1..]),
        })
    }

    fn exceed(&self, threshold: f64) -> bool {
        self.in_differences > threshold || self.in_variances.is_some_and(|sign| sign > threshold)
    }
}

impl Serial {
    /// Whether values that still hold the curve may have correlated noise.
    pub fn may_show(nodes: &Nodes, rows: f64) -> bool {
        // With many sites, only a correlation of about a tenth needs finding before the curve.
        let threshold = WORTH_A_TRY.max(0.06 * (nodes.x.len() as f64).sqrt());
        Signs::of(nodes, rows).is_some_and(|signs| signs.exceed(threshold))
    }

    /// The correlation of the residuals at `nodes`, if they show any or it is `forced`.
    pub fn find(nodes: &Nodes, rows: f64, forced: bool) -> Option<Self> {
        let signs = Signs::of(nodes, rows)?;
        let (Signs { squares, products, .. }, sites) = (&signs, nodes.x.len() as f64);
        if !(forced || signs.exceed(SIGNIFICANT + 0.5) || products / squares * sites.sqrt() > SIGNIFICANT) {
            return None;
        }
        let apart = signs.in_variances.is_some();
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
        points.offset += FAVOUR * (2.0 * self.rho).min(1.0)
            - 1.0
            - 0.25 * (sites as f64).ln() * if self.apart { 2.0 } else { 1.0 };
        points
    }
}
