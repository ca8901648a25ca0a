//! Small balls under a Gaussian prior, where the squared distance is a quadratic form.

use eb_core::numeric::{QuadraticForm, root_of_increasing};
use eb_core::prior::Prior;

use super::{RESOLUTION, imbalance};
use crate::Problem;
use crate::series::{Rest, Series, steepness};

/// Once log cv is below this, a coordinate adds only its mean square to the distance.
const LINEAR: f64 = -29.0;
/// The first reach is this far, in log c, past the expected saddle.
const HEADROOM: f64 = 4.0;

pub(crate) struct GaussianBall<'a> {
    problem: &'a Problem,
    prior: &'a Prior,
    /// The number of coordinates that vary.
    last: f64,
}

/// A form that stands for the whole sequence at every log c up to its reach.
pub(crate) struct Truncated {
    pub form: QuadraticForm,
    pub reach: f64,
    /// The share of the form's constant that comes from the truth.
    pub truth_beyond: f64,
}

impl<'a> GaussianBall<'a> {
    pub fn new(problem: &'a Problem, prior: &'a Prior) -> Self {
        Self { problem, prior, last: prior.as_sieve().map_or(f64::INFINITY, |sieve| sieve.terms as f64) }
    }

    /// The prior's log variance, continued smoothly past a sieve's end.
    fn own_log_variance(&self, index: f64) -> f64 {
        self.prior.log_variance(if self.last.is_finite() { 1.0 } else { index })
    }

    fn log_variance(&self, index: f64) -> f64 {
        self.own_log_variance(index) + 2.0 * self.problem.operator.log_gain(index)
    }

    /// What remains of Σ κᵢ²vᵢ.
    pub fn variance(&self, rest: Rest) -> f64 {
        let log_variance = |index| self.log_variance(index);
        match rest {
            _ if self.last.is_infinite() => rest.of(&log_variance),
            Rest::After(start) | Rest::From(start) if start < self.last => {
                let series = Series {
                    after: start.floor(),
                    last: self.last,
                    listed: 0.0,
                    steepness: &|t| steepness(&log_variance, t),
                };
                let (nodes, _) =
                    series.nodes(|index| log_variance(index) < log_variance(start + 1.0) + LINEAR);
                nodes.into_iter().map(|(index, weight)| weight * log_variance(index).exp()).sum()
            }
            _ => 0.0,
        }
    }

    pub fn floor(&self) -> f64 {
        self.prior.as_sieve().map_or(0.0, |sieve| self.problem.floor(sieve.terms))
    }

    fn truncated(&self, reach: f64) -> Truncated {
        let Problem { truth, operator, .. } = self.problem;
        let enough = |index| self.log_variance(index) + reach < LINEAR;
        let (nodes, rest) = self.problem.nodes(self.last, &|index| self.own_log_variance(index), enough);
        let mut form = QuadraticForm::default();
        for (index, weight) in nodes {
            let log_gain = 2.0 * operator.log_gain(index);
            let offset = (truth.log_square(index) + log_gain + weight.abs().ln()).exp().copysign(weight);
            form.push(weight, self.own_log_variance(index) + log_gain, offset);
        }
        let truth_beyond = (truth.rest(rest, *operator) - self.floor()).max(0.0);
        form.constant = truth_beyond + self.variance(rest);
        Truncated { form, reach, truth_beyond }
    }

    /// The root in log c of an increasing `excess`, near `guess`, with a form that is valid there. The root
    /// is the form's reach if it lies beyond every reach.
    pub fn solve(&self, guess: f64, excess: impl Fn(&Truncated, f64) -> f64) -> (Truncated, f64) {
        let (mut reach, mut stride) = (guess + HEADROOM, HEADROOM);
        loop {
            let truncated = self.truncated(reach.min(QuadraticForm::FURTHEST));
            let limits = -QuadraticForm::FURTHEST..=truncated.reach;
            let root =
                root_of_increasing(|log_c| excess(&truncated, log_c), reach - stride, 1.0, limits, 1e-9);
            if root < truncated.reach || root == QuadraticForm::FURTHEST {
                return (truncated, root);
            }
            stride *= 2.0;
            reach += stride;
        }
    }

    pub fn log_probability(&self, square: f64) -> f64 {
        let room = square - self.floor();
        if room <= 0.0 {
            return f64::NEG_INFINITY;
        }
        let (truncated, log_c) = self.solve(-room.ln(), |at, log_c| (room / at.form.saddle(log_c).x).ln());
        if log_c == truncated.reach { f64::NEG_INFINITY } else { truncated.form.cdf(log_c).log(room) }
    }

    /// The squared radius x with −log P = `price` · x.
    pub fn balance(&self, price: f64) -> f64 {
        let floor = self.floor();
        // Along the saddles both sides are explicit, so Laplace's approximation needs no inner search.
        let (truncated, log_c) = self.solve(price.ln(), |at, log_c| {
            let saddle = at.form.saddle(log_c);
            let excess = -imbalance(saddle.log_probability, price, floor + saddle.x);
            excess.max((RESOLUTION * floor / saddle.x).ln())
        });
        let room = truncated.form.saddle(log_c).x;
        // That approximation misses log P by less than 1, and so x by less than 1/c.
        let doubt = (-log_c).exp() / room;
        if doubt * room < 1e3 * RESOLUTION * (floor + room) {
            return floor + room;
        }
        let mut cdf = truncated.form.cdf(log_c);
        let excess = |shift: f64| imbalance(cdf.log(room * shift.exp()), price, floor + room * shift.exp());
        floor + room * root_of_increasing(excess, 0.0, 0.05 * doubt, -50.0..=50.0, 1e-13).exp()
    }
}
