//! The posterior of one coordinate whose prior is not Gaussian.

use crate::numeric::normal::{self, LN_2PI};
use crate::numeric::{GaussLegendre, root, root_of_increasing};
use crate::prior::Law;

/// The fall in log density beyond which no mass is left.
const DEPTH: f64 = 36.0;
/// The most that the log density may change across one 16-point panel.
const PANEL_FALL: f64 = 14.0;
/// Panels grow by this factor away from the kink at 0, from a width of `FIRST_PANEL` local scales.
const GROWTH: f64 = 4.0;
const FIRST_PANEL: f64 = 1e-4;
const MOST_PANELS: usize = 200;

/// The law of t ~ g given one observation z ~ N(sharpness · t, 1), by quadrature to about 1e-8.
#[derive(Clone, Debug)]
pub struct Tilted {
    law: Law,
    z: f64,
    sharpness: f64,
    log_mass: f64,
    mean: f64,
    variance: f64,
    kurtosis: f64,
    /// z − sharpness · mean.
    residual: f64,
    /// The ends and probability of each panel, in order; none where the law is normal.
    panels: Vec<(f64, f64, f64)>,
}

impl Tilted {
    /// The posterior; with a sharpness of 0 it is g itself.
    pub fn new(law: Law, z: f64, sharpness: f64) -> Self {
        let mut this = Self {
            law,
            z,
            sharpness,
            log_mass: 0.0,
            mean: 0.0,
            variance: 0.0,
            kurtosis: 3.0,
            residual: 0.0,
            panels: vec![],
        };
        let (power, size) = (law.power(), z.abs() / sharpness);
        // The penalty's first two derivatives at the observation, in units of the noise.
        let pull = power * law.penalty(size) / z.abs();
        let bend = (power - 1.0) * pull / z.abs();
        if z.abs() > 12.0
            && pull < 0.25 * z.abs() * power.min(1.0).powi(2)
            && bend.abs() * (1.0 + pull).powi(3) < 1e-7
        {
            this.residual = (pull / (1.0 + bend)).copysign(z);
            this.mean = (z - this.residual) / sharpness;
            this.variance = 1.0 / (sharpness * sharpness * (1.0 + bend));
            this.log_mass =
                law.log_density(size) + 0.5 * (pull * this.residual.abs() + LN_2PI + this.variance.ln());
        } else {
            this.integrate();
        }
        this
    }

    fn log_density(&self, t: f64) -> f64 {
        -self.law.penalty(t) - 0.5 * (self.sharpness * t - self.z).powi(2)
    }

    /// The local maximum away from 0, or 0 if there is none.
    fn outer_mode(&self) -> f64 {
        let (power, sharpness, z) = (self.law.power(), self.sharpness, self.z.abs());
        let descent = |log_t: f64| {
            let t = log_t.exp();
            power * self.law.penalty(t) / t - sharpness * (z - sharpness * t)
        };
        let highest = (z / sharpness).ln();
        let inflection = (power * (1.0 - power) / (sharpness * sharpness)).ln() / (2.0 - power);
        let lowest = if power < 1.0 { inflection } else { highest.min(0.0) - 30.0 };
        if !(highest.is_finite() && lowest < highest && descent(lowest) < 0.0) {
            return 0.0;
        }
        root_of_increasing(descent, highest, 0.5, lowest..=highest, 1e-14).exp().copysign(self.z)
    }

    /// Panels from `from` towards `to`, until the density has fallen below `floor`.
    fn march(&self, from: f64, to: f64, first: f64, floor: f64) -> Vec<(f64, f64)> {
        let (mut panels, mut here, mut width) = (Vec::new(), from, first);
        while here != to && self.log_density(here) > floor && panels.len() < MOST_PANELS {
            let room = (to - here).abs();
            let limit =
                if to == 0.0 && room > FIRST_PANEL * first { room * (1.0 - 1.0 / GROWTH) } else { room };
            let ahead = |width: f64| if width == room { to } else { here + width.copysign(to - here) };
            width = width.min(limit);
            while (self.log_density(ahead(width)) - self.log_density(here)).abs() > PANEL_FALL {
                width *= 0.5;
            }
            let next = ahead(width);
            panels.push((here.min(next), here.max(next)));
            (here, width) = (next, (GROWTH * width).min((GROWTH - 1.0) * next.abs()));
        }
        panels
    }

    fn integrate(&mut self) {
        let (mode, onward) = (self.outer_mode(), f64::INFINITY.copysign(self.z));
        let top = self.log_density(0.0).max(self.log_density(mode));
        let (floor, scale) = (top - DEPTH, self.sharpness.max(1.0).recip());
        let at_kink = FIRST_PANEL * scale.min((self.sharpness * self.z).abs().recip());
        let mut ends = self.march(0.0, -onward, at_kink, floor);
        let mut gap = onward;
        if mode != 0.0 && self.log_density(mode) > floor {
            let inward = self.march(mode, 0.0, scale.min(mode.abs()), floor);
            gap = inward.last().map_or(mode, |&(a, b)| if mode > 0.0 { a } else { b });
            ends.extend(inward);
            ends.extend(self.march(mode, onward, scale.min(mode.abs()), floor));
        }
        ends.extend(self.march(0.0, gap, at_kink, floor));
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));

        let rule = GaussLegendre::sixteen();
        let weigh = |(t, weight): (f64, f64)| (t, weight * (self.log_density(t) - top).exp());
        let points: Vec<(f64, f64)> = ends.iter().flat_map(|&(a, b)| rule.on(a, b)).map(weigh).collect();
        let mass: f64 = points.iter().map(|point| point.1).sum();
        if !mass.is_normal() {
            // The observation lies so far out that rounding hides the width of the posterior.
            (self.log_mass, self.mean) = (top + self.law.log_peak(), mode);
            self.residual = self.z - self.sharpness * mode;
            return;
        }
        let moment =
            |centre: f64, k| points.iter().map(|(t, w)| w * (t - centre).powi(k)).sum::<f64>() / mass;
        self.log_mass = top + mass.ln() + self.law.log_peak();
        self.mean = mode + moment(mode, 1);
        self.variance = moment(self.mean, 2);
        self.kurtosis = moment(self.mean, 4) / self.variance.powi(2);
        self.residual = self.z - self.sharpness * self.mean;
        let shares = points.chunks(16).map(|panel| panel.iter().map(|point| point.1).sum::<f64>() / mass);
        self.panels = ends.into_iter().zip(shares).map(|((a, b), share)| (a, b, share)).collect();
    }

    /// log ∫ g(t) exp(−½(z − sharpness · t)²) dt.
    pub fn log_mass(&self) -> f64 {
        self.log_mass
    }

    /// The mean of t.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The variance of t.
    pub fn variance(&self) -> f64 {
        self.variance
    }

    pub(super) fn kurtosis(&self) -> f64 {
        self.kurtosis
    }

    pub(super) fn residual(&self) -> f64 {
        self.residual
    }

    fn mass_between(&self, lower: f64, upper: f64) -> f64 {
        let log_total = self.log_mass - self.law.log_peak();
        GaussLegendre::sixteen().integrate(lower, upper, |t| (self.log_density(t) - log_total).exp())
    }

    pub(super) fn cdf(&self, t: f64) -> f64 {
        if self.panels.is_empty() {
            return normal::cdf((t - self.mean) / self.variance.sqrt().max(f64::MIN_POSITIVE));
        }
        let begun = self.panels.iter().take_while(|panel| panel.0 < t);
        begun.map(|&(lower, upper, share)| if upper <= t { share } else { self.mass_between(lower, t) }).sum()
    }

    pub(super) fn quantile(&self, probability: f64) -> f64 {
        let mut left = probability;
        for &(lower, upper, share) in &self.panels {
            if left <= share {
                let excess = |t| self.mass_between(lower, t) - left;
                return root(excess, lower, upper, 1e-9 * (upper - lower)).unwrap_or(upper);
            }
            left -= share;
        }
        let normal = || self.mean + self.variance.sqrt() * normal::quantile(probability);
        self.panels.last().map_or_else(normal, |panel| panel.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::log_sum_exp;

    const OBSERVATIONS: [f64; 7] = [0.0, 0.7, -3.0, 11.0, -13.0, 80.0, 1e4];
    const SHARPNESS: [f64; 6] = [1e-3, 0.3, 1.0, 10.0, 1e3, 1e9];

    #[test]
    fn matches_the_closed_forms_for_laplace_and_gaussian_shapes() {
        for (z, s) in OBSERVATIONS.into_iter().flat_map(|z| SHARPNESS.map(|s| (z, s))) {
            let side = |z: f64| 0.5 / (s * s) - z / s + normal::log_cdf(z - 1.0 / s);
            let laplace = log_sum_exp(&[side(z), side(-z)]) + 0.5 * LN_2PI - (2.0 * s).ln();
            let found = Tilted::new(Law::Laplace, z, s).log_mass();
            assert!((found - laplace).abs() < 1e-8 * laplace.abs().max(1.0), "{z} {s}: {found} {laplace}");

            let (square, spread) = (Tilted::new(Law::ExpPower(2.0), z, s), 1.0 + 0.5 * s * s);
            let (mean, sd) = (0.5 * s * z / spread, (0.5 / spread).sqrt());
            let exact = -0.5 * (spread.ln() + z * z / spread);
            assert!((square.log_mass() - exact).abs() < 1e-8 * exact.abs().max(1.0), "{z} {s}");
            assert!(
                (square.mean() - mean).abs() < 1e-6 * sd
                    && (square.variance().sqrt() / sd - 1.0).abs() < 1e-6
            );
            assert!((square.cdf(square.quantile(0.9)) - 0.9).abs() < 1e-7);
            assert!((square.quantile(0.975) - mean - 1.959_964 * sd).abs() < 1e-5 * sd, "{z} {s}");
        }
    }

    #[test]
    fn matches_a_fine_sum_where_there_are_two_modes_or_steep_walls() {
        for (power, z, s) in
            [(0.25, 2.5, 4.0), (0.5, -3.0, 1.0), (0.5, 14.0, 30.0), (16.0, 3.0, 2.0), (1.5, 1.0, 0.5)]
        {
            let tilted = Tilted::new(Law::ExpPower(power), z, s);
            // t = u⁵ smooths the kink.
            let term = |u: f64| 5e-4 * u.powi(4) * tilted.log_density(u.powi(5)).exp();
            let sum: f64 = (-25_000..25_000).map(|k| term(f64::from(k) * 1e-4)).sum();
            assert!((tilted.log_mass() - sum.ln() - tilted.law.log_peak()).abs() < 1e-6, "{power} {z} {s}");
        }
    }
}
