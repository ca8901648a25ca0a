//! A density whose logarithm is linear between knots and beyond them, so that it integrates and inverts exactly.

use serde::{Deserialize, Serialize};

/// Far enough for any tail to have vanished, and near enough for its logarithm to be finite.
const FARTHEST: f64 = 1e290;

/// How a density goes on beyond one end of its knots.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Tail {
    /// The rate at which its logarithm falls.
    pub rate: f64,
    /// The distance to a bound, beyond which it is zero.
    pub room: f64,
}

impl Tail {
    /// The integral from `distance` outwards, for a density of 1 at the last knot.
    fn beyond(&self, distance: f64) -> f64 {
        if distance >= self.room {
            return 0.0;
        }
        -(-self.rate * distance).exp() * (-self.rate * (self.room - distance)).exp_m1() / self.rate
    }

    /// The inverse of [`Self::beyond`].
    fn distance(&self, mass: f64) -> f64 {
        (-(mass * self.rate + (-self.rate * self.room).exp()).ln() / self.rate).clamp(0.0, self.room)
    }
}

/// A probability density.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Table {
    knots: Vec<f64>,
    logs: Vec<f64>,
    tails: [Tail; 2],
    /// The distribution function at the knots.
    below: Vec<f64>,
}

/// (eᶻ − 1)/z.
fn relative_growth(z: f64) -> f64 {
    if z.abs() < 1e-8 { 1.0 } else { z.exp_m1() / z }
}

/// The integral over a `width` on which the logarithm goes from `from` to `to`.
fn integral(from: f64, to: f64, width: f64) -> f64 {
    width * from.max(to).exp() * relative_growth(-(to - from).abs())
}

impl Table {
    /// From two or more ascending knots, and the logarithm at each up to a constant.
    pub fn new(knots: Vec<f64>, mut logs: Vec<f64>, tails: [Tail; 2]) -> Self {
        let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        logs.iter_mut().for_each(|log| *log -= top);
        let mut below = vec![logs[0].exp() * tails[0].beyond(0.0)];
        for k in 1..knots.len() {
            below.push(below[k - 1] + integral(logs[k - 1], logs[k], knots[k] - knots[k - 1]));
        }
        let mass = below[below.len() - 1] + logs[logs.len() - 1].exp() * tails[1].beyond(0.0);
        logs.iter_mut().for_each(|log| *log -= mass.ln());
        below.iter_mut().for_each(|below| *below /= mass);
        below.shrink_to_fit();
        Self { knots, logs, tails, below }
    }

    pub fn is_whole(&self) -> bool {
        self.knots.len() >= 2
            && [self.logs.len(), self.below.len()] == [self.knots.len(); 2]
            && self.knots.is_sorted()
            && self.below.is_sorted()
            && self.knots.iter().chain(&self.logs).all(|value| value.is_finite())
            && self.tails.iter().all(|tail| tail.rate > 0.0 && tail.room >= 0.0)
    }

    pub fn knots(&self) -> &[f64] {
        &self.knots
    }

    /// The nearest point between the outer knots.
    pub fn nearest(&self, t: f64) -> f64 {
        t.clamp(self.knots[0], self.knots[self.knots.len() - 1])
    }

    /// The interval between knots that holds `t`, or the nearest.
    fn interval(&self, t: f64) -> usize {
        self.knots.partition_point(|&knot| knot <= t).clamp(1, self.knots.len() - 1) - 1
    }

    fn inside(&self, k: usize, t: f64) -> f64 {
        let share = (t - self.knots[k]) / (self.knots[k + 1] - self.knots[k]);
        self.logs[k] + share * (self.logs[k + 1] - self.logs[k])
    }

    /// How far the logarithm has fallen at `t` in a tail; 0 between the knots.
    pub fn fall(&self, t: f64) -> f64 {
        let beyond = t - self.nearest(t);
        (self.tails[usize::from(beyond > 0.0)].rate * beyond.abs()).min(FARTHEST)
    }

    /// The logarithm, as if no bound cut the tails off.
    pub fn log_pdf(&self, t: f64) -> f64 {
        let nearest = self.nearest(t);
        self.inside(self.interval(nearest), nearest) - self.fall(t)
    }

    pub fn cdf(&self, t: f64) -> f64 {
        let (beyond, k) = (t - self.nearest(t), self.interval(t));
        if beyond < 0.0 {
            self.logs[0].exp() * self.tails[0].beyond(-beyond)
        } else if beyond > 0.0 {
            1.0 - self.logs[k + 1].exp() * self.tails[1].beyond(beyond)
        } else {
            self.below[k] + integral(self.logs[k], self.inside(k, t), t - self.knots[k])
        }
    }

    pub fn quantile(&self, p: f64) -> f64 {
        let (k, last) = (self.below.partition_point(|&below| below <= p), self.knots.len() - 1);
        let into_tail =
            |side: usize, mass: f64, log: f64| self.tails[side].distance(mass / log.exp().max(1e-300));
        if k == 0 {
            return self.knots[0] - into_tail(0, p, self.logs[0]);
        } else if k > last {
            return self.knots[last] + into_tail(1, 1.0 - p, self.logs[last]);
        }
        let share = (p - self.below[k - 1]) / (self.below[k] - self.below[k - 1]);
        let rise = (self.logs[k] - self.logs[k - 1]).min(700.0);
        let along = if rise.abs() < 1e-8 { share } else { (share * rise.exp_m1()).ln_1p() / rise };
        self.knots[k - 1] + along.clamp(0.0, 1.0) * (self.knots[k] - self.knots[k - 1])
    }
}

#[cfg(test)]
mod tests {
    use eb_core::numeric::GaussLegendre;

    use super::*;

    #[test]
    fn the_cdf_integrates_the_density_and_the_quantile_inverts_it() {
        let tails = [Tail { rate: 2.0, room: 1.0 }, Tail { rate: 0.7, room: f64::INFINITY }];
        let table = Table::new(vec![0.0, 1.0, 1.5, 3.0], vec![4.0, 6.0, 6.0, 3.0], tails);
        let mut sum = 0.0;
        for k in -4..200 {
            let (from, to) = (0.25 * f64::from(k), 0.25 * f64::from(k + 1));
            sum += GaussLegendre::sixteen().integrate(from, to, |t| table.log_pdf(t).exp());
            assert!((table.cdf(to) - sum).abs() < 1e-12);
            assert!(to > 12.0 || (table.quantile(sum) - to).abs() < 1e-8);
        }
        assert!((sum - 1.0).abs() < 1e-12);
    }
}
