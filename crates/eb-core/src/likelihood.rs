//! What a model must supply for its hyper-parameters to be chosen.

use crate::prior::Prior;
use crate::search::Slope;
use crate::select::Method;

/// Data, as a function of the coefficients θ. [`select`](crate::select()) needs only the first two methods.
pub trait Likelihood {
    /// What an evaluation leaves behind, such as the posterior's mode.
    type State;

    /// The sizes that set the range of a search.
    fn extent(&self) -> Extent;

    /// The log marginal likelihood log ∫ exp ℓ(θ) Π(dθ), or `None` where it cannot be computed. `near` is
    /// the state at a similar prior, from which an inner iteration may start.
    fn evidence(&self, prior: &Prior, near: Option<&Self::State>) -> Option<(f64, Self::State)>;

    /// A cheaper likelihood of about the same shape under Gaussian priors, on which a search looks for its starts.
    fn rough(&self) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// A rise in the evidence that is too small to pursue. By default it moves the posterior mean by well under a
    /// thousandth of the noise; an evidence that is itself approximate cannot show so little.
    fn tolerance(&self) -> f64 {
        1e-9
    }

    /// The derivatives of the evidence by the coordinates of the hyper-parameters at `positions`; see
    /// [`Prior::log_variance_slopes`]. With `None`, the search takes differences.
    fn slope(&self, _prior: &Prior, _positions: &[usize], _state: &mut Self::State) -> Option<Slope> {
        None
    }

    /// Minus half an unbiased estimate of the posterior mean's squared error, in units of the noise
    /// variance and up to a constant. Only a Gaussian likelihood has one.
    fn risk_score(&self, _prior: &Prior) -> Option<f64> {
        None
    }

    /// The moment equation's left side, which is negative while the prior is too diffuse. Only a Gaussian
    /// likelihood has one.
    fn moment(&self, _prior: &Prior) -> Option<f64> {
        None
    }

    /// In one pass, the evidence, risk score or moment (as `method` needs) of the sieves like `prior` with
    /// 1, 2, … terms. It may stop at `most` terms, or where no longer sieve can compete. With `None`, the
    /// search evaluates one sieve after another.
    fn by_terms(&self, _prior: &Prior, _method: Method, _most: usize) -> Option<Vec<f64>> {
        None
    }
}

/// The sizes of a data set, in terms of the coefficients.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// The number of coefficients that the likelihood depends on.
    pub terms: usize,
    /// The last coefficient known to show signal; a scan over sieves goes at least this far.
    pub visible: usize,
    /// The standard error of a well-measured coefficient.
    pub noise: f64,
    /// The size of the largest coefficients.
    pub signal: f64,
}
