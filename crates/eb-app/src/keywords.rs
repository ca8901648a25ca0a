//! Commands and options by name, for a front end that takes keywords.
//!
//! ```
//! use eb_app::{Progress, keywords};
//!
//! let options = serde_json::from_str(r#"{"alpha": 1, "beta": 1, "n": 1e4}"#)?;
//! let report = keywords::compute("radius", options, Progress::SILENT)?;
//! assert!((report.facts["eps"].as_f64().unwrap() - 0.0579).abs() < 1e-4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::data::Weights;
use crate::options::{DenoiseOptions, DensityOptions, Estimator, RegressOptions};
use crate::simulate::SimulateOptions;
use crate::theory::{
    ConditionsOptions, RadiusOptions, RateOptions, SetsOptions, SmallBallOptions, TruthOptions,
};
use crate::{Error, Progress, Report, Result};

/// Options by the names of their fields.
pub type Keywords = Map<String, Value>;

thread_local! {
    /// The field names of each options struct. Finding them takes a twentieth of the time of a small fit.
    static NAMES: RefCell<BTreeMap<TypeId, Rc<[String]>>> = RefCell::default();
}

fn names<T: Default + Serialize + 'static>() -> Rc<[String]> {
    let find = || match serde_json::to_value(T::default()) {
        Ok(Value::Object(fields)) => fields.into_iter().map(|(name, _)| name).collect(),
        _ => Rc::default(),
    };
    NAMES.with_borrow_mut(|names| names.entry(TypeId::of::<T>()).or_insert_with(find).clone())
}

/// Fills an options struct from keywords, and names the one that is unknown or has the wrong type.
pub fn from_keywords<T: Default + Serialize + DeserializeOwned + 'static>(
    mut keywords: Keywords,
) -> Result<T> {
    let names = names::<T>();
    if let Some(name) = keywords.keys().find(|name| !names.contains(name)) {
        return Err(Error::setting(
            name,
            format!("is not an option here; the options are {}", names.join(", ")),
        ));
    }
    keywords.retain(|_, value| !value.is_null());
    T::deserialize(&keywords).map_err(|error| {
        let is_wrong = |(name, value): &(&String, &Value)| T::deserialize(json!({ *name: value })).is_err();
        Error::setting(keywords.iter().find(is_wrong).map_or("options", |(name, _)| name), error.to_string())
    })
}

/// The estimator of `regress`, `density` or `denoise`. `weights` is the keyword by which the column of weights
/// was given, if there is one.
pub fn estimator(
    command: &str,
    keywords: Keywords,
    weights: Option<&str>,
    has_gains: bool,
) -> Result<Estimator> {
    let weights = weights.map(|keyword| match keyword {
        "se" => Weights::StandardErrors,
        "counts" => Weights::Counts,
        _ => Weights::Relative,
    });
    match command {
        "regress" => from_keywords::<RegressOptions>(keywords)?.estimator(weights),
        "density" => from_keywords::<DensityOptions>(keywords)?.estimator(weights),
        "denoise" => from_keywords::<DenoiseOptions>(keywords)?.estimator(weights.is_some(), has_gains),
        _ => Err(Error::setting("command", format!("must be regress, density or denoise, not {command:?}"))),
    }
}

/// Runs `simulate`, or a command of `theory`.
pub fn compute(command: &str, keywords: Keywords, progress: Progress) -> Result<Report> {
    match command {
        "small-ball" => from_keywords::<SmallBallOptions>(keywords)?.run(progress),
        "radius" => from_keywords::<RadiusOptions>(keywords)?.run(progress),
        "sets" => from_keywords::<SetsOptions>(keywords)?.run(progress),
        "rate" => from_keywords::<RateOptions>(keywords)?.run(progress),
        "conditions" => from_keywords::<ConditionsOptions>(keywords)?.run(progress),
        "truth" => from_keywords::<TruthOptions>(keywords)?.run(progress),
        "simulate" => from_keywords::<SimulateOptions>(keywords)?.run(progress),
        _ => Err(Error::setting(
            "command",
            format!("must be small-ball, radius, sets, rate, conditions or truth, not {command:?}"),
        )),
    }
}
