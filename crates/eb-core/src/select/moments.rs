//! The method of moments.

use super::landscape::Landscape;
use crate::numeric::root;
use crate::prior::Prior;
use crate::{Error, Likelihood, Result};

/// The prior at the first root of the moment equation, or at the edge where there is no root.
pub(super) fn solve<L: Likelihood>(landscape: &Landscape<L>) -> Result<Prior> {
    match (landscape.hypers.len(), landscape.free_terms) {
        (0, true) => {
            let prior = landscape.prior(&[]);
            let moments = landscape.by_terms(&prior);
            let terms = moments.iter().position(|&moment| moment <= 0.0).map_or(moments.len(), |k| k + 1);
            Ok(prior.with_value(0, terms as f64))
        }
        (1, false) => {
            let moment = |x: f64| landscape.likelihood.moment(&landscape.prior(&[x])).unwrap_or(f64::NAN);
            let mut axis = landscape.axes().remove(0);
            if landscape.widens(&landscape.prior(&axis[..1]), 0) {
                axis.reverse();
            }
            let found = match axis.iter().position(|&x| moment(x) >= 0.0) {
                Some(0) => axis[0],
                Some(k) => root(moment, axis[k - 1], axis[k], 1e-10).unwrap_or(axis[k]),
                None => axis[axis.len() - 1],
            };
            Ok(landscape.prior(&[found]))
        }
        _ => Err(Error::setting(
            "method",
            "moments solves one equation, so it needs a prior with one free hyper-parameter, such as regularity",
        )),
    }
}
