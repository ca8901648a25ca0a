//! Moments, draws and the tube length of a mixture of Gaussian processes.

use eb_core::latent::Matrix;
use eb_core::numeric::random;

use super::{Moments, in_chunks};

/// Points are taken this many at a time, so that memory grows only with the output.
const CHUNK: usize = 512;

/// A Gaussian process at some points: `mean` + `factor`·z + independent terms of variance `extra`.
#[derive(Clone, Debug)]
pub(crate) struct Gaussian {
    pub mean: Vec<f64>,
    /// A row for each point. The columns must mean the same at any points.
    pub factor: Matrix,
    pub extra: Vec<f64>,
}

impl Gaussian {
    pub fn variances(&self) -> Vec<f64> {
        let mut variances = self.factor.row_products(&self.factor, 0);
        variances.iter_mut().zip(&self.extra).for_each(|(variance, extra)| *variance += extra);
        variances
    }
}

/// A posterior that is a weighted mixture of Gaussian processes.
pub(crate) trait Mixture: Sync {
    /// The components' weights, which sum to one.
    fn weights(&self) -> Vec<f64>;

    /// Component `k` at some points.
    fn component(&self, k: usize, at: &[f64]) -> Gaussian;

    /// Its mean alone.
    fn component_mean(&self, k: usize, at: &[f64]) -> Vec<f64> {
        self.component(k, at).mean
    }

    /// The mixture's mean.
    fn mean(&self, at: &[f64]) -> Vec<f64> {
        let weights = self.weights();
        let chunk = |at: &[f64]| {
            let mut mean = vec![0.0; at.len()];
            for (k, weight) in weights.iter().enumerate() {
                mean.iter_mut()
                    .zip(self.component_mean(k, at))
                    .for_each(|(mean, part)| *mean += weight * part);
            }
            mean
        };
        in_chunks(at, CHUNK, chunk)
    }

    /// The mean and standard deviation, the spread between components included.
    fn moments(&self, at: &[f64]) -> Moments {
        let weights = self.weights();
        let chunk = |at: &[f64]| {
            let (mut centre, mut squares, mut seen) = (vec![0.0; at.len()], vec![0.0; at.len()], 0.0);
            for (k, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
                let part = self.component(k, at);
                seen += weight;
                for (i, variance) in part.variances().into_iter().enumerate() {
                    let gap = part.mean[i] - centre[i];
                    centre[i] += gap * (weight / seen);
                    squares[i] += weight * (variance + gap * (part.mean[i] - centre[i]));
                }
            }
            centre.into_iter().zip(squares.into_iter().map(f64::sqrt)).collect::<Vec<_>>()
        };
        let (centre, spread) = in_chunks(at, CHUNK, chunk).into_iter().unzip();
        Moments { centre, spread }
    }

    /// The mean length of the components' standardised paths along `grid`, which must resolve them.
    fn tube_length(&self, grid: &[f64]) -> f64 {
        let weights = self.weights();
        let (mut length, mut seen) = (0.0, 0.0);
        // The band's reach depends on the logarithm of the length, so light components cannot matter.
        for (k, weight) in
            weights.iter().enumerate().filter(|(_, weight)| **weight * weights.len() as f64 > 0.5)
        {
            seen += weight;
            for start in (0..grid.len().saturating_sub(1)).step_by(CHUNK) {
                length +=
                    weight * path_length(self.component(k, &grid[start..grid.len().min(start + CHUNK + 1)]));
            }
        }
        length / seen
    }

    /// `count` curves drawn from the mixture.
    fn draws(&self, at: &[f64], count: usize, seed: u64) -> Vec<Vec<f64>> {
        let weights = self.weights();
        let mut streams: Vec<_> = (0..count).map(|draw| random::stream(seed, draw as u64)).collect();
        let picks: Vec<usize> =
            streams.iter_mut().map(|stream| random::pick(stream, weights.iter().copied())).collect();
        let mut curves = vec![Vec::with_capacity(at.len()); count];
        for k in (0..weights.len()).filter(|k| picks.contains(k)) {
            let own: Vec<usize> = (0..count).filter(|&draw| picks[draw] == k).collect();
            let mut normals = None;
            for at in at.chunks(CHUNK) {
                let part = self.component(k, at);
                let fresh = || {
                    Matrix::from_fn(part.factor.columns(), own.len(), |_, j| {
                        random::normal(&mut streams[own[j]])
                    })
                };
                let deviations = part.factor.times(normals.get_or_insert_with(fresh));
                for (j, &draw) in own.iter().enumerate() {
                    let mut rest = |i: usize| part.extra[i].sqrt() * random::normal(&mut streams[draw]);
                    curves[draw].extend((0..at.len()).map(|i| part.mean[i] + deviations[(i, j)] + rest(i)));
                }
            }
        }
        curves
    }
}

fn path_length(part: Gaussian) -> f64 {
    let scales: Vec<f64> = part.variances().iter().map(|v| 1.0 / v.max(f64::MIN_POSITIVE).sqrt()).collect();
    let shares: Vec<f64> =
        part.extra.iter().zip(&scales).map(|(extra, scale)| extra * scale * scale).collect();
    let unit = part.factor.scale_rows(&scales);
    let mut squares: Vec<f64> = shares.windows(2).map(|pair| pair[0] + pair[1]).collect();
    for j in 0..unit.columns() {
        let steps = unit.column(j)[1..].iter().zip(unit.column(j));
        squares.iter_mut().zip(steps).for_each(|(square, (next, last))| *square += (next - last).powi(2));
    }
    squares.iter().map(|square| 2.0 * (0.5 * square.sqrt()).min(1.0).asin()).sum()
}

#[cfg(test)]
mod tests {
    use eb_core::numeric::linspace;

    use super::*;
    use crate::curve::{Curve, Link, Reach};

    /// Two stationary processes of frequency 20 and unit variance, about the levels 0 and `self.0`.
    struct Pair(f64);

    impl Mixture for Pair {
        fn weights(&self) -> Vec<f64> {
            vec![0.75, 0.25]
        }

        fn component(&self, k: usize, at: &[f64]) -> Gaussian {
            let factor = Matrix::from_fn(at.len(), 8, |i, j| {
                let angle = [8.0, 16.0, 16.0, 32.0][j / 2] * at[i];
                0.5 * if j % 2 == 0 { angle.cos() } else { angle.sin() }
            });
            Gaussian { mean: vec![k as f64 * self.0; at.len()], factor, extra: vec![0.0; at.len()] }
        }
    }

    #[test]
    fn moments_include_the_spread_between_components() {
        let moments = Pair(4.0).moments(&[0.3]);
        assert!((moments.centre[0] - 1.0).abs() < 1e-12 && (moments.spread[0] - 2.0).abs() < 1e-12);
    }

    #[test]
    fn the_band_holds_its_share_of_draws() {
        let grid: Vec<f64> = linspace(0.0, 0.39, 600).collect();
        let length = Pair(0.0).tube_length(&grid);
        assert!((length - 20.0 * 0.39).abs() < 1e-3);
        let reach = Reach { freedom: Reach::KNOWN_NOISE, length };
        let band = Curve::new(&grid, Pair(0.0).moments(&grid), Link::Identity, reach).band(0.9).unwrap();
        let inside = Pair(0.0)
            .draws(&grid, 2000, 1)
            .iter()
            .filter(|f| f.iter().all(|y| y.abs() < band.upper[0]))
            .count();
        assert!((1780..1880).contains(&inside), "{inside}");
    }
}
