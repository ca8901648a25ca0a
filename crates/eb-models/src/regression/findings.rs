//! What a regression found, as plain values.

use serde::{Deserialize, Serialize};

/// What the leading candidate says of the curve and the noise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// Whether a straight line (on the scale of the link) is all that the data show.
    pub straight: bool,
    /// Whether the curve is smoother in some places than in others.
    pub warped: bool,
    /// Whether the curve is smooth on a logarithmic axis.
    pub log_axis: bool,
    /// The period of each cycle, in units of x.
    pub cycles: Vec<f64>,
    /// The x of each jump.
    pub jumps: Vec<f64>,
    /// The x of each peak or dip that is narrower than the rest of the curve.
    pub peaks: Vec<f64>,
    /// The least and the greatest standard deviation of noise that varies.
    pub varying: Option<(f64, f64)>,
    /// The degrees of freedom of noise with Student t tails.
    pub tail_freedom: Option<f64>,
    /// Whether the noise is lopsided.
    pub skewed: bool,
    /// The correlation ρ of neighbouring rows.
    pub rho: Option<f64>,
    /// The standard deviation that was added to the stated standard errors.
    pub extra_scatter: Option<f64>,
    /// The variance of counts over their mean, where that is more than 1.
    pub dispersion: Option<f64>,
    /// The number of outliers.
    pub outlier_count: u64,
    /// The rows, from 0 and ascending, of the farthest hundred of them.
    pub outliers: Vec<u64>,
}
