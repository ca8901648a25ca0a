//! The one error type of the numerical crates.

use serde::{Deserialize, Serialize};

/// Why a fit or a computation was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    /// A setting is out of range, or does not go with the others.
    #[error("{name}: {reason}")]
    Setting {
        /// The setting's name as an option, such as `alpha`.
        name: String,
        /// The rule that was broken, with the offending value.
        reason: String,
    },
    /// One row holds a value that the model cannot take.
    #[error("row {}: {reason}", row + 1)]
    Row {
        /// The row's position in the input, from 0.
        row: u64,
        /// The rule that was broken, with the offending value.
        reason: String,
    },
    /// The data as a whole cannot be fitted.
    #[error("{0}")]
    Data(String),
    /// The caller asked for the work to stop.
    #[error("interrupted")]
    Interrupted,
}

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An [`Error::Setting`].
    pub fn setting(name: &str, reason: impl Into<String>) -> Self {
        Self::Setting { name: name.to_owned(), reason: reason.into() }
    }

    /// An [`Error::Row`].
    pub fn row(row: u64, reason: impl Into<String>) -> Self {
        Self::Row { row, reason: reason.into() }
    }

    /// An [`Error::Data`].
    pub fn data(reason: impl Into<String>) -> Self {
        Self::Data(reason.into())
    }
}
