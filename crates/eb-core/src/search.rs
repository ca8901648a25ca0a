//! The maximiser that every model uses: scan, then polish.
//!
//! The evidence can have several local maxima, so [`maximize`] first scans a set of starting points. It
//! then climbs from the best by Levenberg–Marquardt steps inside a box.

use faer::Mat;

use crate::numeric::Matrix;
use crate::numeric::simd::dot;

/// A function to maximise, whose derivatives reuse the work done for its value.
pub trait Objective {
    /// What an evaluation leaves behind.
    type State;

    /// The value at `point`, or `None` where it cannot be computed. `near` is the best state so far, from
    /// which an inner iteration may start.
    fn evaluate(&self, point: &[f64], near: Option<&Self::State>) -> Option<(f64, Self::State)>;

    /// The derivatives at an evaluated point.
    fn slope(&self, point: &[f64], state: &mut Self::State) -> Slope;
}

/// First and second derivatives of an [`Objective`].
#[derive(Clone, Debug)]
pub struct Slope {
    /// The gradient.
    pub gradient: Vec<f64>,
    /// A positive semi-definite stand-in for minus the Hessian, such as the Fisher information.
    pub curvature: Mat<f64>,
}

/// The range of one coordinate of the search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The least value allowed.
    pub lower: f64,
    /// The greatest value allowed. Equal to `lower`, it fixes the coordinate.
    pub upper: f64,
    /// A move over which the objective is roughly quadratic; no step is longer than twice this.
    pub stride: f64,
}

/// When the polish stops.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    /// A rise in the objective that is too small to pursue.
    pub tolerance: f64,
    /// The most steps to take.
    pub steps: usize,
    /// Give up once this value is plainly out of reach.
    pub hopeless_below: f64,
}

impl Stop {
    /// Takes no step: the best start is only evaluated.
    pub fn at_once() -> Self {
        Self { steps: 0, ..Self::within(f64::INFINITY) }
    }

    /// Stops when less than `tolerance` is left to gain.
    pub fn within(tolerance: f64) -> Self {
        Self { tolerance, steps: 100, hopeless_below: f64::NEG_INFINITY }
    }
}

/// The result of a search.
#[derive(Clone, Debug)]
pub struct Maximum<S> {
    /// Where the maximum is.
    pub point: Vec<f64>,
    /// The objective there.
    pub value: f64,
    /// The state of the evaluation there, after [`Objective::slope`].
    pub state: S,
    /// The derivatives there.
    pub slope: Slope,
    /// Whether the polish ended of itself, before its steps ran out.
    pub settled: bool,
    /// How often the objective was evaluated.
    pub evaluations: usize,
}

const RETRIES: usize = 8;

/// Scans `starts`, and polishes the best. `None` if a range is empty, or the objective has a value at no start.
pub fn maximize<O: Objective>(
    objective: &O,
    ranges: &[Range],
    starts: impl IntoIterator<Item = Vec<f64>>,
    stop: Stop,
) -> Option<Maximum<O::State>> {
    if !ranges.iter().all(|range| range.lower <= range.upper) {
        return None;
    }
    let mut evaluations = 0;
    let mut evaluate = |mut point: Vec<f64>, near: Option<&O::State>| {
        evaluations += 1;
        point.iter_mut().zip(ranges).for_each(|(x, range)| *x = x.clamp(range.lower, range.upper));
        let (value, state) = objective.evaluate(&point, near).filter(|(value, _)| value.is_finite())?;
        Some((point, value, state))
    };

    let mut best: Option<(Vec<f64>, f64, O::State)> = None;
    for start in starts {
        let trial = evaluate(start, best.as_ref().map(|(_, _, state)| state));
        if trial.as_ref().is_some_and(|trial| best.as_ref().is_none_or(|best| trial.1 > best.1)) {
            best = trial;
        }
    }
    let (mut point, mut value, mut state) = best?;
    let mut slope = objective.slope(&point, &mut state);

    let (mut damping, mut last_gain) = (0.2, f64::INFINITY);
    let mut settled = false;
    'climb: for _ in 0..stop.steps {
        settled = true;
        let model = LocalModel::new(&point, &slope, ranges);
        let left = model.step(1e-9).map_or(f64::INFINITY, |step| model.gain(&step));
        if left < stop.tolerance || value + 4.0 * left.max(last_gain) < stop.hopeless_below {
            break;
        }
        for _ in 0..RETRIES {
            if let Some(step) = model.step(damping)
                && let Some(trial) = evaluate(model.after(&step), Some(&state))
                && trial.1 > value
            {
                last_gain = trial.1 - value;
                let agreement = last_gain / model.gain(&step);
                damping *= if agreement > 0.6 {
                    0.2
                } else if agreement < 0.25 {
                    2.0
                } else {
                    1.0
                };
                (point, value, state) = trial;
                slope = objective.slope(&point, &mut state);
                if last_gain < stop.tolerance {
                    break 'climb;
                }
                settled = false;
                continue 'climb;
            }
            damping = 5.0 * damping + 0.5;
        }
        break;
    }

    Some(Maximum { point, value, state, slope, settled, evaluations })
}

/// The quadratic model about a point, in units of strides, over the coordinates that can move.
struct LocalModel<'a> {
    point: &'a [f64],
    ranges: &'a [Range],
    free: Vec<usize>,
    gradient: Vec<f64>,
    curvature: Matrix,
}

impl<'a> LocalModel<'a> {
    fn new(point: &'a [f64], slope: &Slope, ranges: &'a [Range]) -> Self {
        let can_move = |&i: &usize| {
            if slope.gradient[i] > 0.0 { point[i] < ranges[i].upper } else { point[i] > ranges[i].lower }
        };
        let free: Vec<usize> = (0..point.len()).filter(can_move).collect();
        let stride = |k: usize| ranges[free[k]].stride;
        let gradient = (0..free.len()).map(|k| slope.gradient[free[k]] * stride(k)).collect();
        let curvature = Matrix::from_fn(free.len(), free.len(), |j, k| {
            slope.curvature[(free[j], free[k])] * stride(j) * stride(k)
        });
        Self { point, ranges, free, gradient, curvature }
    }

    fn step(&self, damping: f64) -> Option<Vec<f64>> {
        let mut damped = self.curvature.clone();
        // The share that is proportional lets a failed step shrink however sharp the maximum is.
        (0..self.free.len())
            .for_each(|k| damped[(k, k)] += damping * (1.0 + 0.002 * damping * damped[(k, k)]));
        let mut step = self.gradient.clone();
        damped.cholesky()?.solve_square(&mut step);
        let excess = step.iter().fold(1.0_f64, |excess, step| excess.max(0.5 * step.abs()));
        step.iter_mut().for_each(|step| *step /= excess);
        step.iter().all(|step| step.is_finite()).then_some(step)
    }

    fn gain(&self, step: &[f64]) -> f64 {
        let along = |k: usize| step[k] * (self.gradient[k] - 0.5 * dot(self.curvature.column(k), step));
        (0..step.len()).map(along).sum()
    }

    fn after(&self, step: &[f64]) -> Vec<f64> {
        let mut point = self.point.to_vec();
        self.free.iter().zip(step).for_each(|(&i, step)| point[i] += step * self.ranges[i].stride);
        point
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two hills of unequal height along x, and a parabola in y that peaks at 3.
    struct Hills;

    impl Objective for Hills {
        type State = ();

        fn evaluate(&self, p: &[f64], _: Option<&()>) -> Option<(f64, ())> {
            Some((-(p[0] * p[0] - 1.0).powi(2) + 0.3 * p[0] - (p[1] - 3.0).powi(2), ()))
        }

        fn slope(&self, p: &[f64], (): &mut ()) -> Slope {
            let gradient = vec![-4.0 * p[0] * (p[0] * p[0] - 1.0) + 0.3, -2.0 * (p[1] - 3.0)];
            Slope { gradient, curvature: faer::mat![[8.0 * p[0] * p[0], 0.0], [0.0, 2.0]] }
        }
    }

    #[test]
    fn finds_the_higher_hill_within_the_bounds() {
        let ranges =
            [Range { lower: -2.0, upper: 2.0, stride: 1.0 }, Range { lower: 0.0, upper: 2.0, stride: 1.0 }];
        let starts = (0..9).map(|i| vec![-2.0 + 0.5 * f64::from(i), 0.0]);
        let found = maximize(&Hills, &ranges, starts, Stop::within(1e-14)).unwrap();
        let x = found.point[0];
        assert!(x > 0.0 && (4.0 * x * (x * x - 1.0) - 0.3).abs() < 1e-6);
        assert_eq!(found.point[1], 2.0);
    }
}
