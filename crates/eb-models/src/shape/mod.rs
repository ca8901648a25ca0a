//! The forms that a curve can take: sums of terms, each a few basis functions with a prior.
//!
//! A [`Shape`] is a plain value. A [`Frame`] fits any shape to any [`Data`], and the resulting
//! [`Candidate`]s are averaged by their evidence. A new kind of term is one file and one line in `terms!`.

mod axis;
mod candidate;
mod cycle;
mod effort;
mod envelope;
mod parabola;
mod peaks;
mod power;
mod ramp;
mod step;
mod sum;
#[cfg(test)]
mod tests;
mod trend;
mod trig;
mod warp;
mod waves;

pub(crate) use axis::{Axis, Sites};
pub(crate) use candidate::{Candidate, Data, Fitted, Frame, interpolate};
pub(crate) use cycle::Cycle;
use eb_core::latent::{Hyper, Matrix, Motion, Variances};
pub(crate) use effort::Effort;
pub(crate) use parabola::Parabola;
pub(crate) use peaks::Peaks;
pub(crate) use power::Power;
pub(crate) use ramp::Ramp;
use serde::{Deserialize, Serialize};
pub(crate) use step::Step;
pub(crate) use sum::{Place, Shape};
pub(crate) use trend::{LEVEL_VARIANCE, Trend};
pub(crate) use trig::{Angles, orthonormal};
pub(crate) use warp::Warp;
pub(crate) use waves::{Spectrum, Waves};

/// Basis functions with independent normal coefficients. Indices are the term's own, from 0.
pub(crate) trait Basis {
    /// The number of basis functions.
    fn width(&self) -> usize;

    /// Writes their values at the sites, one function after another.
    fn fill(&self, sites: &Sites, out: &mut [f64]);

    /// The coefficients' prior variances.
    fn variances(&self) -> Variances;

    fn hypers(&self) -> &[Hyper] {
        &[]
    }

    fn hypers_mut(&mut self) -> &mut [Hyper] {
        &mut []
    }

    /// Whether the functions stay put as the hyper-parameters change.
    fn is_rigid(&self) -> bool {
        true
    }

    /// How they move otherwise.
    fn motions(&self, _sites: &Sites) -> Vec<Motion> {
        Vec::new()
    }

    /// Adds a rising function that gains 1 over each stretch on which this term is close to a line.
    fn add_phase(&self, _sites: &Sites, _phase: &mut [f64]) {}

    /// The highest angular frequency that matters, per unit of the axis.
    fn frequency(&self) -> f64 {
        0.0
    }

    /// Minus the log prior probability of the choices in this term that are not hyper-parameters.
    fn cost(&self) -> f64 {
        0.0
    }

    /// Further independent sources of doubt, as standard deviations at the sites: where the term is
    /// extrapolated, for instance. `gain` turns prior variances into posterior units.
    fn doubts(&self, _sites: &Sites, _coefficients: &[f64], _gain: f64) -> Vec<Vec<f64>> {
        Vec::new()
    }
}

/// Variances that depend on none of a term's `hypers` hyper-parameters.
pub(crate) fn fixed_variances(values: Vec<f64>, hypers: usize) -> Variances {
    Variances { log_slopes: Matrix::zeros(values.len(), hypers), values }
}

/// The motion of one function with one hyper-parameter.
pub(crate) fn simple_motion(column: usize, hyper: usize, slope: Vec<f64>) -> Motion {
    Motion { first_column: column, slopes: Matrix::from_column(slope), first_hyper: hyper, rates: None }
}

/// A position on the axis, equally likely anywhere: this normal density is 1 at its mean.
fn position_hyper(at: f64, stride: f64) -> Hyper {
    Hyper::normal(at, 0.4).within(0.0, 1.0).striding(stride)
}

macro_rules! terms {
    ($($name:ident($kind:ty),)*) => {
        /// One summand of a [`Shape`]. Saved fits store the variant's position, so add new ones at the end.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub(crate) enum Term { $($name($kind),)* }

        impl Term {
            pub fn basis(&self) -> &dyn Basis {
                match self { $(Self::$name(term) => term,)* }
            }

            fn basis_mut(&mut self) -> &mut dyn Basis {
                match self { $(Self::$name(term) => term,)* }
            }
        }

        $(impl Kind for $kind {
            fn into_term(self) -> Term {
                Term::$name(self)
            }

            fn of(term: &Term) -> Option<&Self> {
                if let Term::$name(term) = term { Some(term) } else { None }
            }

            fn of_mut(term: &mut Term) -> Option<&mut Self> {
                if let Term::$name(term) = term { Some(term) } else { None }
            }
        })*
    };
}

/// A type that is one variant of [`Term`].
pub(crate) trait Kind: Sized + 'static {
    fn into_term(self) -> Term;
    fn of(term: &Term) -> Option<&Self>;
    fn of_mut(term: &mut Term) -> Option<&mut Self>;
}

terms! {
    Trend(Trend),
    Waves(Waves),
    Cycle(Cycle),
    Peaks(Peaks),
    Ramp(Ramp),
    Step(Step),
    Parabola(Parabola),
    Power(Power),
}
