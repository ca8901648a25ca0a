//! The likelihood of a log density: bins as Poisson counts, whose free level plays the normaliser.

use std::borrow::Cow;

use eb_core::latent::{Expansion, Matrix, Observations, Root};
use eb_core::numeric::simd::{self, dot};
use eb_core::numeric::{GaussLegendre, normal};

use super::bins::{Bins, Blur};
use super::support::Support;
use crate::points::Points;
use crate::shape::{Data, LEVEL_VARIANCE};

/// Errors beyond this many standard deviations are left out of the windows.
const ERROR_REACH: f64 = 6.0;

/// Counts whose means are weighted sums of the density over runs of sites.
#[derive(Clone, Debug)]
struct Windows {
    /// The first site and the weights of each.
    kernels: Vec<(usize, Vec<f64>)>,
    counts: Vec<f64>,
}

/// Bins as evidence on the logarithm f of the density of t. The likelihood is that of the sample in the units of x.
#[derive(Clone, Debug)]
pub(super) struct Counts {
    /// The sites, and the counts as if nothing blurred them.
    pub points: Points,
    windows: Option<Windows>,
}

impl Counts {
    /// `fineness` is the least number of sites over the data, where bins are wide.
    pub fn new(bins: &Bins, support: &Support, fineness: f64) -> Self {
        let ((edges, before), size) = (support.cells(bins), bins.size());
        let mut counts = vec![0.0; edges.len() - 1];
        counts[before..][..bins.counts.len()].copy_from_slice(&bins.counts);
        let (mut t, mut weight, mut y, mut cells) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut rules: [Option<GaussLegendre>; 33] = [const { None }; 33];
        for (k, (cell, count)) in edges.windows(2).zip(&mut counts).enumerate() {
            let (width, share) = (cell[1] - cell[0], *count / size);
            let precision = bins.precision(k.saturating_sub(before));
            *count *= precision;
            let wanted = (width * fineness).max(if share > 0.005 { 1.5 + 20.0 * share } else { 1.0 });
            let nodes = if bins.blur == Blur::Rounding { wanted.ceil().min(32.0) as usize } else { 1 };
            let first = t.len();
            if width > 0.0 {
                for (node, part) in
                    rules[nodes].get_or_insert_with(|| GaussLegendre::new(nodes)).on(cell[0], cell[1])
                {
                    t.push(node);
                    weight.push(size * part * precision);
                    y.push(share / width);
                }
            }
            cells.push(first..t.len());
        }

        let (mut exposures, observed): (Vec<f64>, Vec<f64>) = (0..bins.counts.len())
            .map(|k| {
                (
                    size * (bins.edges[k + 1] - bins.edges[k]) * bins.precision(k),
                    bins.counts[k] * bins.precision(k),
                )
            })
            .unzip();
        simd::ln_slice(&mut exposures);
        // Integrating the level out of the Poisson likelihood leaves the multinomial one.
        let mut offset =
            observed.iter().sum::<f64>() + 0.5 * (LEVEL_VARIANCE * size).ln() - dot(&observed, &exposures);
        let windows = match bins.blur {
            Blur::None => {
                let mut logs = weight.clone();
                simd::ln_slice(&mut logs);
                offset += cells
                    .iter()
                    .zip(&counts)
                    .map(|(sites, count)| count * logs[sites.clone()].iter().sum::<f64>())
                    .sum::<f64>();
                None
            }
            Blur::Rounding => Some(Windows {
                kernels: cells.into_iter().map(|sites| (sites.start, weight[sites].to_vec())).collect(),
                counts,
            }),
            Blur::Error(sd) => Some(Windows::of_errors(bins, support, &edges, sd)),
        };
        let mut points = Points::poisson(t, weight, y);
        points.offset = offset;
        Self { points, windows }
    }

    /// Poisson points that nothing blurs.
    pub fn sharp(points: Points) -> Self {
        Self { points, windows: None }
    }

    /// The sample's mean and standard deviation in t.
    pub fn moments(&self) -> (f64, f64) {
        let Points { x: t, weight, y, .. } = &self.points;
        let size = dot(weight, y);
        let average =
            |f: &dyn Fn(usize) -> f64| (0..t.len()).map(|i| weight[i] * y[i] * f(i)).sum::<f64>() / size;
        let mean = average(&|i| t[i]);
        (mean, average(&|i| (t[i] - mean).powi(2) + (weight[i] / size).powi(2) / 12.0).sqrt())
    }
}

impl Windows {
    /// Each bin, and all that lies beyond on each side, sees the cells between `edges` through a normal error.
    fn of_errors(bins: &Bins, support: &Support, edges: &[f64], sd: f64) -> Self {
        let mut cells: Vec<f64> = edges.to_vec();
        cells.dedup();
        let size = bins.size();
        let weight: Vec<f64> = cells.windows(2).map(|cell| size * (cell[1] - cell[0])).collect();
        cells.iter_mut().for_each(|t| *t = support.scale.x(*t));
        let period = support.bounds[1] - support.bounds[0];
        let turns = if support.periodic { (ERROR_REACH * sd / period).ceil() as i32 } else { 0 };
        // The integral of Φ, less its asymptote, which the overlap of cell and bin accounts for.
        let smoothing = |gap: f64| {
            let z = gap.abs() / sd;
            if z > ERROR_REACH + 2.0 { 0.0 } else { sd * (normal::pdf(z) - z * normal::cdf(-z)) }
        };
        let chances_below = |x: f64| -> Vec<f64> {
            let mut chances = vec![0.0; weight.len()];
            for x in (-turns..=turns).map(|turn| if turn == 0 { x } else { x + f64::from(turn) * period }) {
                let smoothings: Vec<f64> = cells.iter().map(|edge| smoothing(x - edge)).collect();
                for (j, chance) in chances.iter_mut().enumerate() {
                    let overlap = x.clamp(cells[j], cells[j + 1]) - cells[j];
                    *chance +=
                        (overlap + smoothings[j] - smoothings[j + 1]) / (cells[j + 1] - cells[j]).max(1e-300);
                }
            }
            chances
        };
        let (mut cuts, mut counts) = (bins.edges.clone(), bins.counts.clone());
        if !support.periodic {
            cuts = [&[f64::NEG_INFINITY], &cuts[..], &[f64::INFINITY]].concat();
            counts = [&[0.0], &counts[..], &[0.0]].concat();
        }
        let (mut below, least) = (chances_below(cuts[0]), normal::cdf(-ERROR_REACH));
        let kernel = |&cut: &f64| {
            let before = std::mem::replace(&mut below, chances_below(cut));
            let chances: Vec<f64> =
                below.iter().zip(before).map(|(now, before)| (now - before).max(0.0)).collect();
            let seen = |chance: &f64| *chance > least;
            let sites = chances.iter().position(seen).unwrap_or(0)
                ..chances.iter().rposition(seen).map_or(0, |j| j + 1);
            (sites.start, sites.map(|j| weight[j] * chances[j]).collect())
        };
        Self { kernels: cuts[1..].iter().map(kernel).collect(), counts }
    }

    fn means(&self, densities: &[f64]) -> Vec<f64> {
        self.kernels.iter().map(|(first, kernel)| dot(kernel, &densities[*first..]).max(1e-100)).collect()
    }
}

fn densities(values: &[f64]) -> Vec<f64> {
    let mut densities: Vec<f64> = values.iter().map(|f| f.clamp(-200.0, 200.0)).collect();
    simd::exp_slice(&mut densities);
    densities
}

impl Observations for Counts {
    fn log_likelihood(&self, values: &[f64]) -> f64 {
        let Some(windows) = &self.windows else { return self.points.log_likelihood(values) };
        let mut means = windows.means(&densities(values));
        let expected: f64 = means.iter().sum();
        simd::ln_slice(&mut means);
        dot(&windows.counts, &means) - expected
    }

    fn offset(&self) -> f64 {
        self.points.offset
    }

    /// With windows the information is Fisher's, and its skew is taken as that of each site's own share.
    fn expand(&self, values: &[f64]) -> Expansion<'_> {
        let Some(windows) = &self.windows else { return self.points.expand(values) };
        let densities = densities(values);
        let means = windows.means(&densities);
        let reading = |((first, kernel), mean): (&(usize, Vec<f64>), &f64)| {
            let gain = mean.sqrt().recip();
            (
                *first,
                kernel
                    .iter()
                    .zip(&densities[*first..])
                    .map(|(weight, density)| gain * weight * density)
                    .collect(),
            )
        };
        let root = Root::Windows {
            sites: values.len(),
            windows: windows.kernels.iter().zip(&means).map(reading).collect(),
        };
        let residuals = windows.counts.iter().zip(&means).map(|(count, mean)| (count - mean) / mean.sqrt());
        let score = root.apply_transposed(Matrix::from_column(residuals.collect())).into_values();
        let skew = self.points.weight.iter().zip(&densities).map(|(weight, density)| weight * density);
        let overlap = windows.kernels.windows(2).any(|pair| pair[0].0 + pair[0].1.len() > pair[1].0);
        Expansion { score, root: Cow::Owned(root), skew: (!overlap).then(|| skew.collect()) }
    }

    fn is_quadratic(&self) -> bool {
        false
    }
}

impl Data for Counts {
    fn positions(&self) -> &[f64] {
        &self.points.x
    }

    fn information(&self) -> f64 {
        self.points.information()
    }

    fn coarsened(&self, phase: &[f64]) -> Option<Self> {
        self.windows.is_none().then(|| self.points.coarsened(phase))?.map(Self::sharp)
    }
}
