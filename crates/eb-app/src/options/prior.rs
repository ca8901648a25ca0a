//! The options that choose a family of priors.

use eb_core::prior::{Family, Law};
use serde::{Deserialize, Serialize};

use super::refuse_given;
use crate::Result;

/// A family, and those of its hyper-parameters that are fixed.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Prior")]
pub struct PriorOptions {
    /// The family of priors
    #[arg(long, value_name = "FAMILY", value_parser = ["auto", "regularity", "scale", "sieve", "exponential", "matern"])]
    pub prior: Option<String>,
    /// Fix the smoothness (regularity, scale, matern)
    #[arg(long, value_name = "A")]
    pub alpha: Option<f64>,
    /// Fix the amplitude (scale, sieve, matern)
    #[arg(long, value_name = "T")]
    pub tau: Option<f64>,
    /// Fix the rate of decay (exponential)
    #[arg(long, value_name = "G")]
    pub gamma: Option<f64>,
    /// Fix the index at which the variances start to fall (matern)
    #[arg(long, value_name = "K")]
    pub knee: Option<f64>,
    /// Add this squared to the variance of the first coefficient, the level (matern)
    #[arg(long, value_name = "L")]
    pub offset: Option<f64>,
    /// Fix the number of terms (sieve)
    #[arg(long, value_name = "N")]
    pub terms: Option<f64>,
    /// The sieve's coordinate law: gaussian, laplace or exp-power:P
    #[arg(long, value_name = "LAW")]
    pub g: Option<String>,
}

impl PriorOptions {
    pub(super) fn hypers(&self) -> [(&'static str, Option<f64>); 6] {
        [
            ("alpha", self.alpha),
            ("tau", self.tau),
            ("gamma", self.gamma),
            ("knee", self.knee),
            ("offset", self.offset),
            ("terms", self.terms),
        ]
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.prior.as_deref().filter(|&name| name != "auto")
    }

    /// The family that was named, or `None` for `auto`, which fixes nothing.
    pub fn family(&self) -> Result<Option<Family>> {
        let hypers = self.hypers();
        let Some(name) = self.name() else {
            let reason = "needs a family to belong to; name one with --prior";
            refuse_given(&hypers.map(|(name, value)| (name, value.is_some())), reason)?;
            return refuse_given(&[("g", self.g.is_some())], reason).map(|()| None);
        };
        let family = Family::named(name, self.g.as_deref().map(str::parse::<Law>).transpose()?)?;
        let mut given = hypers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        given.try_fold(family, |family, (name, value)| family.fix(name, value)).map(Some)
    }
}
