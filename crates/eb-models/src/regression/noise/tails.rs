//! Heavy tails, outliers and skew, from the histogram of residuals.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::heavy::Heavy;
use crate::regression::histogram::{Group, distribution, mean};
use crate::shape::interpolate;

/// The nats that each further parameter of the law must gain.
const PARAMETER_COST: f64 = 1.5;
/// Degrees of freedom that stand for the normal law.
const NORMAL: f64 = 300.0;
/// Degrees of freedom, and whether outliers are mixed in.
const LAWS: [(f64, bool); 9] = [
    (1.0, false),
    (2.0, false),
    (3.0, false),
    (4.0, false),
    (6.0, false),
    (10.0, false),
    (3.0, true),
    (6.0, true),
    (NORMAL, true),
];
/// A value this many times further out than the next is no part of a skewed law.
const GAP: f64 = 5.0;
/// The share of rows beyond such a gap that can be trimmed from a skewed law.
const FEW: f64 = 0.02;
/// This many octile distances from the median is beyond the reach of a light tail.
const FAR: f64 = 3.2;
/// A share of rows at the least or the greatest y that shows y to be bounded, as rainfall is by 0.
const HEAP: f64 = 0.2;

/// The law of the standardised residuals.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::regression) enum Tails {
    Normal,
    Heavy(Heavy),
    /// Any lopsided law. A robust fit would miss its mean, so every row counts fully, up to this squared size.
    Skewed {
        limit: f64,
    },
}

/// The log likelihood of the best normal law, for a row.
fn normal_fit(variance: f64) -> f64 {
    -0.5 * ((TAU * variance).ln() + 1.0)
}

/// The octiles and the median.
fn octiles(groups: &[Group]) -> [f64; 3] {
    let (z, shares) = distribution(groups);
    let found = interpolate(&shares, &z, &[0.125, 0.5, 0.875]);
    [found[0], found[1], found[2]]
}

impl Tails {
    /// Whether the moments or the extremes of these residuals hint at any law but the normal.
    pub fn may_differ(groups: &[Group], independent: f64) -> bool {
        let (rows, variance) =
            (groups.iter().map(|group| group.count).sum::<f64>(), mean(groups, |group| group.square));
        let kurtosis = mean(groups, |group| (group.square / variance).powi(2)) - 3.0;
        let skewness = mean(groups, |group| group.z.powi(3)) / variance.powf(1.5);
        let farthest = groups.iter().map(|group| group.square / variance).fold(0.0, f64::max);
        skewness.abs() > (3.5 * (6.0 / (rows * independent)).sqrt()).max(0.1)
            || kurtosis > (1.5 * (24.0 / (rows * independent)).sqrt()).max(0.1)
            || farthest > 2.0 * rows.ln() + 12.0
    }

    /// The best law for these residuals, of which the share `heaped` lie at one extreme of y, and the share
    /// `independent` count as independent. `forced` rules out the normal law.
    pub fn find(groups: &[Group], heaped: f64, independent: f64, forced: bool) -> Self {
        if !(forced || Self::may_differ(groups, independent)) {
            return Self::Normal;
        }
        let (rows, variance) =
            (groups.iter().map(|group| group.count).sum::<f64>(), mean(groups, |group| group.square));
        let effective = rows * independent;
        let mut sizes: Vec<Group> = groups.iter().map(|group| Group { z: group.square, ..*group }).collect();
        sizes.sort_by(|a, b| a.z.total_cmp(&b.z));
        let typical_square = (octiles(&sizes)[1] / 0.5).max(1e-300);
        let score = |law: Heavy| {
            (effective * mean(groups, |group| law.log_density(group.square)) - Self::Heavy(law).cost(), law)
        };
        let laws = LAWS.into_iter().map(|law| score(Heavy::fit(groups, law, typical_square)));
        let Some((score, law)) = laws.max_by(|a, b| a.0.total_cmp(&b.0)) else { return Self::Normal };
        let is_heavy = forced || score > effective * normal_fit(variance);

        let inliers: Vec<Group> =
            groups.iter().map(|g| Group { count: g.count * law.inlying(g.square), ..*g }).collect();
        let [low, middle, high] = octiles(if is_heavy { &inliers } else { groups });
        let lean = (low + high - 2.0 * middle) / (high - low);
        // Outliers on the short side too speak against skew, which then needs plainer proof.
        let (short, long) =
            if lean > 0.0 { (low - middle, high - middle) } else { (high - middle, low - middle) };
        let far_share = |side: f64| mean(groups, |group| f64::from((group.z - middle) / side > FAR));
        let is_one_sided = far_share(short) <= 0.2 * far_share(short.copysign(long));
        let leans = lean.abs() > (if is_one_sided { 2.6 } else { 4.5 } / effective.sqrt()).max(0.03);
        let is_bounded = heaped > HEAP.max(4.0 / rows) && rows * (1.0 - heaped) > 3.0;
        // Many rows beyond a wide gap are a second population, and not the long tail of the first.
        let mut distances: Vec<f64> = groups.iter().map(|group| (group.z - middle).abs()).collect();
        distances.sort_by(f64::total_cmp);
        let beyond = |distance: f64| mean(groups, |group| f64::from((group.z - middle).abs() >= distance));
        let is_split = distances.windows(2).any(|pair| {
            pair[1] > GAP * pair[0] && (FEW..0.3).contains(&beyond(pair[1])) && beyond(pair[1]) * rows > 2.5
        });
        if leans && !is_split || is_bounded || !is_heavy {
            let gap = |k: &usize| sizes[*k].z > GAP * GAP * sizes[k - 1].z;
            let few =
                |k: &usize| sizes[*k..].iter().map(|group| group.count).sum::<f64>() <= (FEW * rows).max(2.0);
            let first_wild = (1..sizes.len()).rev().take_while(few).filter(gap).last();
            let limit = first_wild.map_or(f64::MAX, |k| sizes[k].z / GAP);
            return if leans || is_bounded { Self::Skewed { limit } } else { Self::Normal };
        }
        Self::Heavy(law)
    }

    /// The weight ψ(z)/z of a row with this expected squared residual, scaled to be about 1 in the bulk.
    #[inline(always)]
    pub fn weight(&self, square: f64) -> f64 {
        match self {
            Self::Normal => 1.0,
            Self::Skewed { limit } => {
                if square < *limit {
                    1.0
                } else {
                    1e-9 / (square * square)
                }
            }
            Self::Heavy(law) => {
                let (inlying, [bulk, outlier]) = (law.inlying(square), law.precisions(square));
                law.variance * (inlying * bulk + (1.0 - inlying) * outlier)
            }
        }
    }

    /// The same law for residuals whose squares are divided by `variance`.
    pub fn in_units_of(self, variance: f64) -> Self {
        match self {
            Self::Heavy(law) => Self::Heavy(Heavy::new(
                law.freedom,
                law.variance / variance,
                law.outlier_share,
                law.outlier_variance / variance,
            )),
            Self::Skewed { limit } if self.tames() => Self::Skewed { limit: limit / variance },
            _ => self,
        }
    }

    /// Whether any row gets less than full weight.
    pub fn tames(&self) -> bool {
        !matches!(self, Self::Normal | Self::Skewed { limit: f64::MAX })
    }

    /// The mean of ψ′.
    pub fn mean_slope(&self, groups: &[Group]) -> f64 {
        let weights = mean(groups, |group| self.weight(group.square));
        if !matches!(self, Self::Heavy(_)) {
            return weights;
        }
        let change =
            |g: &Group| (self.weight(1.01 * g.square) - self.weight(0.99 * g.square)) / (0.01 * g.square);
        (weights + mean(groups, |group| group.z * group.z * change(group))).max(0.2 * weights)
    }

    /// The size beyond which a residual is an outlier: where normal noise like the bulk would never reach.
    pub fn outlier_limit(&self, groups: &[Group]) -> f64 {
        match self {
            Self::Normal => f64::MAX,
            Self::Skewed { limit } => limit.sqrt(),
            Self::Heavy(law) => {
                let ([low, _, high], rows) =
                    (octiles(groups), groups.iter().map(|group| group.count).sum::<f64>());
                ((high - low) / 2.3).max(law.variance.sqrt()) * (2.0 * (20.0 * rows).ln()).sqrt()
            }
        }
    }

    fn cost(&self) -> f64 {
        match self {
            Self::Heavy(law) if law.outlier_share > 0.0 => {
                PARAMETER_COST * if law.freedom < NORMAL { 3.0 } else { 2.0 }
            }
            Self::Heavy(_) => PARAMETER_COST,
            _ => 0.0,
        }
    }

    /// What turns the normal log likelihood of the residuals shrunk with `gain` into this law's of the real ones.
    pub fn correction(&self, groups: &[Group], gain: f64) -> f64 {
        let rows: f64 = groups.iter().map(|group| group.count).sum();
        let shrunk = mean(groups, |g| g.z * g.z * ((gain * self.weight(g.square)).powi(2) - 1.0) + g.square);
        let log_density = |group: &Group| match self {
            Self::Heavy(law) => law.log_density(group.square),
            Self::Skewed { limit } if group.square > *limit => {
                -(rows * group.square.sqrt()).ln() - PARAMETER_COST
            }
            _ => normal_fit(shrunk),
        };
        rows * (mean(groups, log_density) - normal_fit(shrunk)) - self.cost()
    }

    /// The degrees of freedom of a Student t bulk, if it is heavier than normal.
    pub fn freedom(&self) -> Option<f64> {
        if let Self::Heavy(law) = self { Some(law.freedom).filter(|&freedom| freedom < NORMAL) } else { None }
    }
}
