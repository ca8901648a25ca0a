//! Choosing the hyper-parameters, for every model.

mod climb;
mod hierarchical;
mod landscape;
mod moments;
mod profile;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use self::landscape::Landscape;
pub use self::profile::Profile;
use crate::prior::{Family, Prior, Short};
use crate::{Error, Likelihood, Result};

/// How the hyper-parameters are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Maximum marginal likelihood.
    #[default]
    Mmle,
    /// A hyper-prior, integrated by quadrature; the posterior is a mixture.
    Hierarchical,
    /// The first root of a moment equation, coming from the most diffuse prior.
    Moments,
    /// The least unbiased estimate of the squared error.
    Risk,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 4] = [Self::Mmle, Self::Hierarchical, Self::Moments, Self::Risk];

    /// The name, as the option spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mmle => "mmle",
            Self::Hierarchical => "hierarchical",
            Self::Moments => "moments",
            Self::Risk => "risk",
        }
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|method| method.name() == text).ok_or_else(|| {
            Error::setting("method", format!("must be mmle, hierarchical, moments or risk, not {text:?}"))
        })
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One prior of a mixture, with its posterior probability.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weighted {
    /// The probability.
    pub weight: f64,
    /// The prior.
    pub prior: Prior,
}

/// A hyper-parameter that ended on a bound of its range. The fit is valid; its `Display` is the warning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// The hyper-parameter's name.
    pub name: String,
    /// The bound.
    pub value: f64,
    /// Whether the prior is at its tightest there, and not at its most diffuse.
    pub tight: bool,
}

impl fmt::Display for Edge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let meaning = if self.tight {
            "the data show little or no signal beyond what the tightest prior allows"
        } else {
            "the signal is rougher or larger than this family of priors expects"
        };
        write!(f, "{} = {} is at the edge of its range: {meaning}", self.name, Short(self.value))
    }
}

/// What [`select`] chose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// The family that was searched.
    pub family: Family,
    /// How the choice was made.
    pub method: Method,
    /// The chosen prior; for hierarchical Bayes, the mode of the hyper-posterior.
    pub prior: Prior,
    /// The log evidence of that prior; for hierarchical Bayes, integrated over the hyper-prior.
    pub log_evidence: f64,
    /// The priors whose posteriors are to be mixed: the chosen one alone, except for hierarchical Bayes.
    pub components: Vec<Weighted>,
    /// The hyper-parameters that ended on a bound.
    pub edges: Vec<Edge>,
}

/// Chooses a prior from `family` for the data in `likelihood`.
///
/// ```
/// use eb_core::diagonal::{Gain, Noise, Sequence};
/// use eb_core::prior::Family;
/// use eb_core::{Method, select};
///
/// let values = (1..=200).map(|i| f64::from(i).powf(-1.5)).collect();
/// let data = Sequence::new(values, Noise::Equal(1e-6), Gain::Decay(0.0))?;
/// let chosen = select(&data.likelihood(), &Family::regularity(), Method::Mmle)?;
/// assert!((chosen.prior.values()[0] - 1.0).abs() < 1e-3);
/// # Ok::<(), eb_core::Error>(())
/// ```
pub fn select<L: Likelihood>(likelihood: &L, family: &Family, method: Method) -> Result<Selection> {
    family.check()?;
    if method != Method::Mmle && family.free().is_empty() {
        return Err(Error::setting("method", "every hyper-parameter is given, so none is left to choose"));
    }
    let landscape = Landscape::new(likelihood, family, method);
    landscape.check_method()?;
    let failed = || {
        let name = family.name();
        Error::data(format!("the evidence cannot be computed for any {name} prior; rescale the data"))
    };
    let alone = |prior: Prior, known: Option<f64>| {
        let evidence = known.or_else(|| likelihood.evidence(&prior, None).map(|(value, _)| value));
        let components = vec![Weighted { weight: 1.0, prior: prior.clone() }];
        Some((prior, (evidence.filter(|value| value.is_finite())?, components)))
    };
    let chosen = match method {
        Method::Moments => alone(moments::solve(&landscape)?, None),
        Method::Risk => landscape.climb().and_then(|summit| alone(summit.prior, None)),
        Method::Mmle => landscape.climb().and_then(|summit| alone(summit.prior, summit.height)),
        Method::Hierarchical => landscape.climb().and_then(|summit| {
            let mixture = hierarchical::integrate(&landscape, &summit)?;
            Some((summit.prior, mixture))
        }),
    };
    let (prior, (log_evidence, components)) = chosen.ok_or_else(failed)?;
    let edges = landscape.edges(&prior);
    Ok(Selection { family: family.clone(), method, prior, log_evidence, components, edges })
}
