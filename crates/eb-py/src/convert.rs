//! Options, errors and messages between Rust and Python.

use eb_app::Error;
use eb_app::keywords::{Keywords, from_keywords};
use eb_app::options::ReportOptions;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use serde_json::Value;

pyo3::import_exception!(ebayes._errors, DataError);
pyo3::import_exception!(ebayes._errors, UsageError);

/// The options that were given. `_arrays.plain` converts each value that is not a word, a truth value or a double.
pub fn keywords(options: &Bound<'_, PyDict>) -> PyResult<Keywords> {
    let given = options.iter().filter(|(_, value)| !value.is_none());
    given.map(|(name, value)| Ok((name.extract()?, as_json(&name, &value)?))).collect()
}

fn as_json(name: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<Value> {
    if let Ok(word) = value.cast::<PyString>() {
        Ok(word.to_cow()?.into())
    } else if let Ok(truth) = value.cast::<PyBool>() {
        Ok(truth.is_true().into())
    } else if let Some(whole) = value.cast::<PyInt>().ok().and_then(|whole| whole.extract::<i64>().ok()) {
        Ok(whole.into())
    } else if let Some(number) = value.cast::<PyFloat>().ok().map(|n| n.value()).filter(|n| n.is_finite()) {
        // A count may be written 1e5.
        Ok(if number == number as i64 as f64 { (number as i64).into() } else { number.into() })
    } else if let Ok(items) = value.cast::<PyList>() {
        items.iter().map(|item| as_json(name, &item)).collect()
    } else {
        as_json(name, &value.py().import("ebayes._arrays")?.call_method1("plain", (name, value))?)
    }
}

/// What to report of a fit.
pub fn report_options(options: &Bound<'_, PyDict>) -> PyResult<ReportOptions> {
    from_keywords(keywords(options)?).map_err(raise)
}

/// The exception for an error.
pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Setting { name, reason } => UsageError::new_err(respell(&format!("--{name}: {reason}"))),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        error => DataError::new_err(respell(&error.to_string())),
    }
}

/// A message with each option, such as `--error-sd`, spelt as its keyword.
pub fn respell(message: &str) -> String {
    let word = |word: &str| match word.split_once("--") {
        Some((before @ ("" | "("), name))
            if name.starts_with(|letter: char| letter.is_ascii_alphabetic()) =>
        {
            before.to_owned() + &name.replace('-', "_")
        }
        _ => word.to_owned(),
    };
    message.split(' ').map(word).collect::<Vec<_>>().join(" ")
}
