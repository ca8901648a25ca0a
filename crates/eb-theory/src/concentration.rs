//! The concentration function of a Gaussian prior, which brackets the small-ball exponent.

use eb_core::prior::Prior;
use eb_core::{Error, Result};
use serde::Serialize;

use crate::ball::GaussianBall;
use crate::{Problem, Truth};

/// The two terms of φ(r). They satisfy φ(r) ≤ −log Π(‖θ − θ₀‖ ≤ r) ≤ φ(r/2).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Concentration {
    /// The centred small-ball exponent, −log Π(‖θ‖ ≤ r).
    pub small_ball: f64,
    /// The least ½‖h‖² in the prior's reproducing-kernel Hilbert space with ‖h − θ₀‖ ≤ r; ∞ if there is no such h.
    pub rkhs: f64,
}

impl Concentration {
    /// φ(r).
    pub fn total(self) -> f64 {
        self.small_ball + self.rkhs
    }
}

impl Problem {
    /// The concentration function of a Gaussian prior at `radius`.
    pub fn concentration(&self, prior: &Prior, radius: f64) -> Result<Concentration> {
        if !prior.is_gaussian() {
            return Err(Error::setting("g", "the concentration function needs a Gaussian prior"));
        }
        let small_ball = 0.0 - Self { truth: Truth::zero(), ..self.clone() }.small_ball(prior, radius)?;
        let ball = GaussianBall::new(self, prior);
        let room = radius * radius - ball.floor();
        if room <= 0.0 {
            return Ok(Concentration { small_ball, rkhs: f64::INFINITY });
        }
        let (found, log_c) =
            ball.solve(-room.ln(), |at, log_c| (room / (at.form.nearest(log_c).0 + at.truth_beyond)).ln());
        let rkhs = if log_c == found.reach { f64::INFINITY } else { found.form.nearest(log_c).1 };
        Ok(Concentration { small_ball, rkhs })
    }
}
