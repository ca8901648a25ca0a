//! The theory of empirical Bayes posteriors after Rousseau and Szabó, computed at finite n.
//!
//! The central quantity is the radius εₙ(λ) that solves Π_λ(‖θ − θ₀‖ ≤ Kε) = exp(−nε²). The marginal
//! likelihood's maximiser falls where εₙ is near its least value, and the posterior contracts at that value.
//!
//! ```
//! use eb_theory::{Constants, Family, Prior, Problem, Truth};
//!
//! let truth = Truth::power(1.0)?;
//! let eps = eb_theory::radius(&Prior::regularity(1.0)?, &truth, 1e4)?;
//! assert!((eps - 0.057_925_84).abs() < 1e-8);
//!
//! let sets = Problem::new(truth).sets(&Family::regularity(), 1e8, Constants::default())?;
//! assert!(sets.contains(1.0) && !sets.contains(2.0));
//! # Ok::<(), eb_theory::Error>(())
//! ```

mod ball;
mod concentration;
mod conditions;
mod problem;
mod rate;
mod series;
mod sets;
mod truth;

pub use concentration::Concentration;
pub use conditions::{Condition, Status};
pub use eb_core::prior::{Family, Hyper, Law, Prior, Spectrum};
pub use eb_core::{Error, Result};
pub use problem::{Operator, Problem};
pub use rate::{Rate, Rates, Source};
pub use sets::{Constants, Sets};
pub use truth::{PolishedTail, Truth};

/// log Π(‖θ − θ₀‖₂ ≤ `radius`); see [`Problem::small_ball`].
pub fn small_ball(prior: &Prior, truth: &Truth, radius: f64) -> Result<f64> {
    Problem::new(truth.clone()).small_ball(prior, radius)
}

/// εₙ(λ) with K = 1; see [`Problem::radius`].
pub fn radius(prior: &Prior, truth: &Truth, n: f64) -> Result<f64> {
    Problem::new(truth.clone()).radius(prior, n)
}

/// `value`, or an error that states the allowed range.
fn within(name: &str, value: f64, least: f64, most: f64) -> Result<f64> {
    if (least..=most).contains(&value) {
        return Ok(value);
    }
    let spell = |x: f64| if x == 0.0 || (1e-3..1e4).contains(&x) { x.to_string() } else { format!("{x:e}") };
    let reason = format!("must be from {} to {}, not {value:?}", spell(least), spell(most));
    Err(Error::setting(name, reason))
}
