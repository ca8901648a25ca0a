//! The options of the commands. An option that does not apply is refused by name.

mod model;
mod prior;
mod report;

pub(crate) use model::Settings;
pub use model::{CommonOptions, DenoiseOptions, DensityOptions, Estimator, Kind, RegressOptions};
pub use prior::PriorOptions;
pub(crate) use report::MOST_POINTS;
pub use report::ReportOptions;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, Result};

/// Fills an options struct from keywords, and names the one that is unknown or has the wrong type.
pub fn from_keywords<T: Default + Serialize + DeserializeOwned>(keywords: Map<String, Value>) -> Result<T> {
    let Ok(Value::Object(defaults)) = serde_json::to_value(T::default()) else { return Ok(T::default()) };
    let with = |keywords: &mut dyn Iterator<Item = (&String, &Value)>| {
        let mut all = defaults.clone();
        all.extend(
            keywords.filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.clone(), value.clone())),
        );
        serde_json::from_value::<T>(Value::Object(all))
    };
    if let Some(name) = keywords.keys().find(|name| !defaults.contains_key(*name)) {
        let known: Vec<_> = defaults.keys().map(String::as_str).collect();
        return Err(Error::setting(
            name,
            format!("is not an option here; the options are {}", known.join(", ")),
        ));
    }
    with(&mut keywords.iter()).map_err(|error| {
        let culprit = keywords.iter().find(|&keyword| with(&mut std::iter::once(keyword)).is_err());
        Error::setting(culprit.map_or("options", |(name, _)| name), error.to_string())
    })
}

/// Refuses the first of `options` that was given.
pub fn refuse_given(options: &[(&str, bool)], reason: &str) -> Result<()> {
    options.iter().find(|(_, given)| *given).map_or(Ok(()), |(name, _)| Err(Error::setting(name, reason)))
}
