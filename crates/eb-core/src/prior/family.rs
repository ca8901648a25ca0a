//! A set of priors whose hyper-parameters are each fixed or free.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::spectra::{Exponential, Matern, OffsetMatern, Regularity, Scale};
use super::{Description, Hyper, Law, Prior, Role, Spectrum};
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Gaussian(Arc<dyn Spectrum>),
    Sieve(Law),
}

impl Shape {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Gaussian(spectrum) => spectrum.name(),
            Self::Sieve(_) => "sieve",
        }
    }

    pub(super) fn hypers(&self) -> Vec<Hyper> {
        match self {
            Self::Gaussian(spectrum) => spectrum.hypers(),
            Self::Sieve(_) => vec![
                Hyper { role: Role::Terms, ..Hyper::position("terms", 1.0) },
                Hyper::amplitude("tau").fixed_at(1.0),
            ],
        }
    }
}

/// The priors {Π_λ} among which the data choose.
///
/// ```
/// use eb_core::prior::Family;
///
/// let family = Family::scale().fix("alpha", 2.0)?;
/// assert_eq!(family.free(), [0]);
/// assert_eq!(family.at(&[3.0]).to_string(), "scale, tau = 3, alpha = 2");
/// # Ok::<(), eb_core::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Family {
    shape: Shape,
    hypers: Vec<Hyper>,
}

impl Family {
    /// The names that [`Family::named`] knows.
    pub const NAMES: [&str; 5] = ["regularity", "scale", "sieve", "exponential", "matern"];

    /// A Gaussian family of your own.
    pub fn new(spectrum: impl Spectrum) -> Self {
        Self::of(Shape::Gaussian(Arc::new(spectrum)))
    }

    fn of(shape: Shape) -> Self {
        Self { hypers: shape.hypers(), shape }
    }

    /// Π_α: variances i^(−1−2α), with `alpha` free.
    pub fn regularity() -> Self {
        Self::new(Regularity)
    }

    /// Π_τ: variances τ² i^(−1−2α), with `tau` free and `alpha` fixed at 1.
    pub fn scale() -> Self {
        Self::new(Scale)
    }

    /// Π_γ: variances e^(−γi), with `gamma` free.
    pub fn exponential() -> Self {
        Self::new(Exponential)
    }

    /// Matérn: variances τ² ((k² + i²)/(k² + 1))^(−α−½), with `tau`, `alpha` and the `knee` k free.
    ///
    /// Fixing an `offset` adds its square to the first variance, for a sequence that starts with a large level.
    pub fn matern() -> Self {
        Self::new(Matern)
    }

    /// Π_N: the first N coordinates follow `law`, with N (`terms`) free and the scale `tau` fixed at 1.
    pub fn sieve(law: Law) -> Self {
        Self::of(Shape::Sieve(law))
    }

    /// The built-in family called `name`. Only the sieve takes a coordinate law, Gaussian if none is given.
    pub fn named(name: &str, law: Option<Law>) -> Result<Self> {
        let family = match name {
            "sieve" => return Ok(Self::sieve(law.unwrap_or_default().checked()?)),
            "regularity" => Self::regularity(),
            "scale" => Self::scale(),
            "exponential" => Self::exponential(),
            "matern" => Self::matern(),
            _ => {
                let known = Self::NAMES.join(", ");
                return Err(Error::setting("prior", format!("must be one of {known}, not {name:?}")));
            }
        };
        match law {
            Some(_) => Err(Error::setting("g", format!("belongs to the sieve prior, not to {name}"))),
            None => Ok(family),
        }
    }

    /// Fixes the hyper-parameter called `name`.
    pub fn fix(mut self, name: &str, value: f64) -> Result<Self> {
        if name == OffsetMatern::OFFSET.name
            && self.name() == Matern.name()
            && self.hypers.len() == Matern.hypers().len()
        {
            self.shape = Shape::Gaussian(Arc::new(OffsetMatern));
            self.hypers.push(OffsetMatern::OFFSET);
        }
        let hyper = self.hyper_mut(name)?;
        hyper.check(value)?;
        hyper.fixed = Some(value);
        Ok(self)
    }

    /// Leaves the hyper-parameter called `name` to the data.
    pub fn estimate(mut self, name: &str) -> Result<Self> {
        self.hyper_mut(name)?.fixed = None;
        Ok(self)
    }

    fn hyper_mut(&mut self, name: &str) -> Result<&mut Hyper> {
        let Some(position) = self.hypers.iter().position(|hyper| hyper.name == name) else {
            let own = self.hypers.iter().map(|hyper| hyper.name).collect::<Vec<_>>().join(", ");
            let reason = format!("does not apply to the {} prior, which takes {own}", self.name());
            return Err(Error::setting(name, reason));
        };
        Ok(&mut self.hypers[position])
    }

    /// The family's name.
    pub fn name(&self) -> &str {
        self.shape.name()
    }

    /// The coordinate law, if this is a family of sieves.
    pub fn law(&self) -> Option<Law> {
        match self.shape {
            Shape::Sieve(law) => Some(law),
            Shape::Gaussian(_) => None,
        }
    }

    /// Every hyper-parameter, fixed or free.
    pub fn hypers(&self) -> &[Hyper] {
        &self.hypers
    }

    /// The positions in [`Family::hypers`] of those that are free.
    pub fn free(&self) -> Vec<usize> {
        (0..self.hypers.len()).filter(|&k| self.hypers[k].fixed.is_none()).collect()
    }

    /// Refuses a coordinate law that is out of range.
    pub fn check(&self) -> Result<()> {
        self.law().map_or(Ok(()), |law| law.checked().map(drop))
    }

    /// The member whose free hyper-parameters take these values, in order; any left over take 1.
    pub fn at(&self, free: &[f64]) -> Prior {
        let mut free = free.iter().copied();
        let values = self.hypers.iter().map(|hyper| hyper.fixed.or_else(|| free.next()).unwrap_or(1.0));
        Prior { shape: self.shape.clone(), values: values.collect() }
    }

    /// The only member, once every hyper-parameter is fixed.
    pub fn prior(&self) -> Result<Prior> {
        self.check()?;
        match self.hypers.iter().find(|hyper| hyper.fixed.is_none()) {
            Some(hyper) => {
                Err(Error::setting(hyper.name, format!("the {} prior needs a value", self.name())))
            }
            None => Ok(self.at(&[])),
        }
    }

    /// The family's name and its fixed hyper-parameters.
    pub fn describe(&self) -> Description {
        let fixed = self.hypers.iter().filter_map(|hyper| Some((hyper.name, hyper.fixed?)));
        Description { g: self.law(), ..Description::new(self.name(), fixed) }
    }
}

impl PartialEq for Family {
    fn eq(&self, other: &Self) -> bool {
        self.describe() == other.describe()
    }
}

impl From<Prior> for Family {
    fn from(prior: Prior) -> Self {
        let hypers = prior.shape.hypers().into_iter().zip(prior.values);
        Self { shape: prior.shape, hypers: hypers.map(|(hyper, value)| hyper.fixed_at(value)).collect() }
    }
}

/// The built-in family with the described values fixed, and the others at their defaults.
impl TryFrom<Description> for Family {
    type Error = Error;

    fn try_from(description: Description) -> Result<Self> {
        let family = Self::named(&description.family, description.g)?;
        description.values.iter().try_fold(family, |family, (name, value)| family.fix(name, *value))
    }
}

/// A family as it is saved: whatever has no value is free.
#[derive(Serialize, Deserialize)]
struct Stored(Description);

impl From<Family> for Stored {
    fn from(family: Family) -> Self {
        Self(family.describe())
    }
}

impl TryFrom<Stored> for Family {
    type Error = Error;

    fn try_from(Stored(description): Stored) -> Result<Self> {
        let mut family = Self::try_from(description.clone())?;
        family.hypers.iter_mut().for_each(|hyper| hyper.fixed = description.get(hyper.name));
        Ok(family)
    }
}
