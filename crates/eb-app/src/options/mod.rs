//! The options of the commands. An option that does not apply is refused by name.

mod estimator;
mod model;
mod prior;
mod report;

pub use estimator::Estimator;
pub(crate) use estimator::Settings;
pub use model::{CommonOptions, DenoiseOptions, DensityOptions, Kind, RegressOptions};
pub use prior::PriorOptions;
pub(crate) use report::MOST_POINTS;
pub use report::ReportOptions;

use crate::{Error, Result};

/// Refuses the first of `options` that was given.
pub fn refuse_given(options: &[(&str, bool)], reason: &str) -> Result<()> {
    options.iter().find(|(_, given)| *given).map_or(Ok(()), |(name, _)| Err(Error::setting(name, reason)))
}
