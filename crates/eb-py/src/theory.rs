//! The commands that compute, and fit no data: `theory` and `simulate`.

use eb_app::simulate::SimulateOptions;
use eb_app::theory::{
    ConditionsOptions, RadiusOptions, RateOptions, SetsOptions, SmallBallOptions, TruthOptions,
};
use eb_app::{Error, Progress, Report, Result};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::convert::{options, raise};
use crate::report::Parts;
use crate::work;

struct Call<'a, 'py> {
    py: Python<'py>,
    keywords: &'a str,
    threads: Option<i64>,
    is_long: bool,
}

impl<'py> Call<'_, 'py> {
    fn of<T: Default + Serialize + DeserializeOwned + Sync>(
        self,
        run: fn(&T, Progress) -> Result<Report>,
    ) -> PyResult<Parts<'py>> {
        let options = options(self.keywords)?;
        Parts::of(
            self.py,
            work::run(self.py, self.threads, self.is_long, |progress| run(&options, progress))?,
        )
    }
}

/// Runs `simulate`, or a command of `theory`.
#[pyfunction]
pub fn compute<'py>(
    py: Python<'py>,
    command: &str,
    keywords: &str,
    threads: Option<i64>,
) -> PyResult<Parts<'py>> {
    let call = Call { py, keywords, threads, is_long: command == "simulate" };
    match command {
        "small-ball" => call.of(SmallBallOptions::run),
        "radius" => call.of(RadiusOptions::run),
        "sets" => call.of(SetsOptions::run),
        "rate" => call.of(RateOptions::run),
        "conditions" => call.of(ConditionsOptions::run),
        "truth" => call.of(TruthOptions::run),
        "simulate" => call.of(SimulateOptions::run),
        _ => Err(raise(Error::setting(
            "command",
            format!("must be small-ball, radius, sets, rate, conditions or truth, not {command:?}"),
        ))),
    }
}
