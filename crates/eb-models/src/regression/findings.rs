//! What a regression found, as plain values.

use serde::{Deserialize, Serialize};

use super::pass::Precision;
use super::prediction::NoiseProfile;
use super::search::Entry;
use crate::shape::{Basis, Cycle, Fitted, Peaks, Step, Trend, Waves};

/// In a fit without noise, a term must show in the curve by this share of its standard deviation to be reported.
const VISIBLE: f64 = 1e-3;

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

impl Findings {
    pub(super) fn of(entry @ Entry { version, candidate }: &Entry, profile: &NoiseProfile) -> Self {
        let (Fitted { shape, axis, posterior, .. }, noise) = (&candidate.fitted, &version.noise);
        let scales = || profile.scale.iter().copied();
        let mut outliers = noise.outliers.clone();
        outliers.sort_unstable();
        // Without noise, terms are also used to patch the smallest errors of the others.
        let is_sure = !candidate.is_exact;
        let cycles = shape
            .all::<Cycle>()
            .filter(|(_, at)| {
                is_sure || posterior.coefficients[at.columns.clone()].iter().any(|c| c.abs() > VISIBLE)
            })
            .map(|(cycle, _)| (axis.range().1 - axis.range().0) / cycle.cycles());
        let jumps = shape.all::<Step>().map(|(step, _)| axis.x_at(step.place()));
        let peaks = shape
            .all::<Peaks>()
            .flat_map(|(peaks, _)| (0..peaks.width()).map(|k| peaks.peak(k)))
            // One that is cut off by an end is only a steep rise.
            .filter(|&(centre, width)| axis.is_periodic() || (centre - 0.5).abs() + 0.5 * width < 0.5)
            .map(|(centre, width)| [-0.25, 0.0, 0.25].map(|side| axis.x_at(centre + side * width)));
        Self {
            straight: shape.width() == shape.all::<Trend>().count() && axis.is_linear(),
            warped: shape
                .first::<Waves>()
                .is_some_and(|waves| waves.warp().is_some() || waves.is_enveloped()),
            log_axis: axis.is_bent(),
            cycles: cycles.collect(),
            jumps: jumps.filter(|&x| is_sure || jumps_at(entry, x)).collect(),
            peaks: peaks
                .filter(|three| is_sure || turns(&candidate.fitted, three))
                .map(|[_, x, _]| x)
                .collect(),
            varying: noise
                .level
                .as_ref()
                .map(|_| (scales().fold(f64::MAX, f64::min), scales().fold(0.0, f64::max))),
            tail_freedom: noise.tails.freedom(),
            skewed: noise.is_skewed(),
            rho: noise.serial.map(|serial| serial.rho),
            extra_scatter: extra_scatter(entry),
            dispersion: Some(noise.dispersion).filter(|&dispersion| dispersion > 1.0),
            outlier_count: noise.outlier_count,
            outliers,
        }
    }
}

/// Whether the curve changes far more between the two sites around `x` than between those beside them.
fn jumps_at(Entry { version, candidate }: &Entry, x: f64) -> bool {
    let cut = version.points.x.partition_point(|&site| site <= x);
    let Some(&[a, b, c, d]) = candidate.values.get(cut.wrapping_sub(2)..cut + 2) else { return false };
    (c - b - (b - a).midpoint(d - c)).abs() > VISIBLE.max((b - a).abs()).max((d - c).abs())
}

/// Whether the curve is highest or lowest at the middle one of three points.
fn turns(fitted: &Fitted, three: &[f64; 3]) -> bool {
    let values = fitted.mean(three);
    (values[1] - values[0]) * (values[1] - values[2]) > 0.0
}

fn extra_scatter(Entry { version, candidate }: &Entry) -> Option<f64> {
    let Precision::Error { typical, extra } = version.noise.precision else { return None };
    let (variance, least) = match version.noise.is_plain() {
        true => ((version.scale / typical).powi(2) * candidate.fitted.posterior.noise_variance - 1.0, 0.1),
        false => (extra, 0.0),
    };
    (variance > least).then(|| typical * variance.sqrt())
}
