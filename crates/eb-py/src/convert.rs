//! Options, errors and messages between Rust and Python.

use eb_app::Error;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

pyo3::import_exception!(ebayes._errors, DataError);
pyo3::import_exception!(ebayes._errors, UsageError);

/// An options struct from a JSON object of keywords.
pub fn options<T: Default + Serialize + DeserializeOwned>(keywords: &str) -> PyResult<T> {
    let keywords = serde_json::from_str(keywords).map_err(|error| UsageError::new_err(error.to_string()))?;
    eb_app::options::from_keywords(keywords).map_err(raise)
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
