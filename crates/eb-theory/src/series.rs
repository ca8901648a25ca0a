//! Long and infinite sums of smooth terms, as short weighted sums.
//!
//! The first terms are kept. The rest become an integral, with Euler–Maclaurin corrections at its ends, on
//! Gauss–Legendre panels that widen with the index; the cost is the logarithm of the length.

use std::f64::consts::LN_10;

use eb_core::numeric::GaussLegendre;

/// The least number of terms kept as they are.
const HEAD: f64 = 32.0;
/// Euler–Maclaurin is exact to rounding once log terms change by less than this from one to the next.
const GENTLE: f64 = 0.08;
/// Sixteen points are exact to rounding on a panel over which log terms change by this much.
const PANEL_FALL: f64 = 5.0;
/// No index beyond this is visited.
const FURTHEST: f64 = 1e290;

/// D/24 − 17D³/5760 + 367D⁵/967680 − 27859D⁷/464486400 for the central difference D about M + ½, as weights
/// on M + 1, …, M + 4; those on M, …, M − 3 are their negatives.
const CORRECTION: [f64; 4] = {
    let (d1, d3, d5, d7) = (1.0 / 24.0, -17.0 / 5760.0, 367.0 / 967_680.0, -27_859.0 / 464_486_400.0);
    [d1 - 3.0 * d3 + 10.0 * d5 - 35.0 * d7, d3 - 5.0 * d5 + 21.0 * d7, d5 - 7.0 * d7, d7]
};

/// Where a weighted sum left off.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rest {
    Nothing,
    /// The terms after this index remain.
    After(f64),
    /// The integral from this point remains.
    From(f64),
}

/// A sum over the indices `after` + 1, …, `last`.
pub(crate) struct Series<'a> {
    pub after: f64,
    pub last: f64,
    /// Up to this index the terms need not be smooth.
    pub listed: f64,
    /// How fast the logarithms of the terms' ingredients change at a real index.
    pub steepness: &'a dyn Fn(f64) -> f64,
}

impl Series<'_> {
    /// Indices and weights that give the sum, up to the first index at which the caller has `enough`.
    pub fn nodes(&self, enough: impl Fn(f64) -> bool) -> (Vec<(f64, f64)>, Rest) {
        let mut head = (self.after + 4.0).max(HEAD);
        while head < self.last
            && (head < self.listed + 4.0 || (self.steepness)(head) > GENTLE)
            && !enough(head)
        {
            head += ((head - self.after) / 4.0).ceil();
        }
        let head = if head + HEAD >= self.last { self.last } else { head };
        let mut nodes: Vec<(f64, f64)> =
            (1..=(head - self.after) as u64).map(|k| (self.after + k as f64, 1.0)).collect();
        if head == self.last {
            return (nodes, Rest::Nothing);
        }
        if enough(head) {
            return (nodes, Rest::After(head));
        }
        nodes.extend(correction(head, 1.0));
        let (mut here, end) = (head + 0.5, self.last + 0.5);
        while here < end {
            if enough(here) || here > FURTHEST {
                return (nodes, Rest::From(here));
            }
            let next = panel_end(here, self.steepness).min(end);
            nodes.extend(GaussLegendre::sixteen().on(here, next));
            here = next;
        }
        nodes.extend(correction(self.last, -1.0));
        (nodes, Rest::Nothing)
    }
}

fn correction(index: f64, sign: f64) -> impl Iterator<Item = (f64, f64)> {
    let pair = move |(k, weight): (u8, f64)| {
        [(index + 1.0 + f64::from(k), sign * weight), (index - f64::from(k), -sign * weight)]
    };
    (0..).zip(CORRECTION).flat_map(pair)
}

fn panel_end(start: f64, steepness: &dyn Fn(f64) -> f64) -> f64 {
    let width = (2.0 * start).min(PANEL_FALL / steepness(start));
    (start + width.min(PANEL_FALL / steepness(start + width))).max(start * (1.0 + 1e-9))
}

/// |d log f/dt|, and 0 where f vanishes.
pub(crate) fn steepness(log_term: &dyn Fn(f64) -> f64, index: f64) -> f64 {
    let slope = (log_term(index) - log_term(1.01 * index)).abs() / (0.01 * index);
    if slope.is_finite() { slope } else { 0.0 }
}

impl Rest {
    /// What remains of the infinite sum of exp(`log_term`), a smooth decreasing function; ∞ if it diverges.
    pub fn of(self, log_term: &dyn Fn(f64) -> f64) -> f64 {
        let steepness = |index| steepness(log_term, index);
        match self {
            Self::Nothing => 0.0,
            Self::After(after) => {
                let least = log_term(after + 1.0) - 45.0;
                if least < -750.0 {
                    return 0.0;
                }
                let series = Series { after, last: f64::INFINITY, listed: 0.0, steepness: &steepness };
                let (nodes, rest) = series.nodes(|index| index.fract() == 0.5 || log_term(index) < least);
                let rest = if let Self::From(_) = rest { rest.of(log_term) } else { 0.0 };
                nodes.iter().map(|&(index, weight)| weight * log_term(index).exp()).sum::<f64>() + rest
            }
            Self::From(mut here) => {
                let mut sum = 0.0;
                loop {
                    // Once the terms follow one power law, the rest is known.
                    let power = |t: f64| (log_term(t) - log_term(10.0 * t)) / LN_10;
                    let (size, excess) = ((log_term(here) + here.ln()).exp(), power(here) - 1.0);
                    if size <= 1e-18 * sum {
                        return sum;
                    }
                    let falls = excess > 1e-9;
                    if (falls && (power(10.0 * here) - power(here)).abs() < 1e-11) || here > FURTHEST {
                        return if falls { sum + size / excess } else { f64::INFINITY };
                    }
                    let next = panel_end(here, &steepness);
                    sum += GaussLegendre::sixteen().integrate(here, next, |t| log_term(t).exp());
                    here = next;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn infinite_sums_match_closed_forms() {
        let close = |log_term: &dyn Fn(f64) -> f64, exact: f64| {
            (Rest::After(0.0).of(log_term) / exact - 1.0).abs() < 1e-13
        };
        assert!(close(&|t| -2.0 * t.ln(), PI * PI / 6.0));
        assert!([3.0, 0.09, 1e-7, 1e-30].iter().all(|rate: &f64| close(&|t| -rate * t, 1.0 / rate.exp_m1())));
        assert!(close(&|t| -(t * t + 1e4).ln(), PI / 200.0 - 0.5e-4));
        assert_eq!(Rest::After(0.0).of(&|t| -t.ln()), f64::INFINITY);
    }

    #[test]
    fn a_finite_sum_matches_its_terms() {
        let series = Series { after: 0.0, last: 5000.0, listed: 0.0, steepness: &|t| 1.0 / t };
        let short: f64 = series.nodes(|_| false).0.iter().map(|(t, weight)| weight / t.sqrt()).sum();
        let plain: f64 = (1..=5000).map(|i| 1.0 / f64::from(i).sqrt()).sum();
        assert!((short / plain - 1.0).abs() < 1e-13);
    }
}
