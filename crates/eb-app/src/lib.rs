//! The options, reports and pictures that the `ebayes` command and the Python package share.
//!
//! Each command has one options struct, which clap fills from arguments and serde from Python's keywords. Its
//! result is a [`Report`], of which JSON, CSV and the readable summary are views. Nothing here prints or exits.

pub mod data;
pub mod file;
mod fit;
pub mod keywords;
pub mod options;
mod picture;
mod progress;
pub mod report;
mod saved;
pub mod simulate;
pub mod theory;
mod threads;

pub use eb_core::{Error, Result};
pub use fit::{Fit, Fitted, Groups, Model, Request};
pub use progress::Progress;
pub use report::{Column, Report};
pub use threads::with_threads;
