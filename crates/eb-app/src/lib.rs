//! The options, reports and pictures that the `ebayes` command and the Python package share.
//!
//! Each command has one options struct, which clap fills from arguments and serde from Python's keywords. Its
//! result is a [`Report`], of which JSON, CSV and the readable summary are views. Nothing here prints or exits.
//!
//! ```
//! use eb_app::Progress;
//! use eb_app::data::{Data, Labels, Roles, Store};
//! use eb_app::options::{RegressOptions, ReportOptions};
//!
//! let (x, y) = ([1.0, 2.0, 3.0, 4.0, 5.0], [2.1, 3.9, 6.2, 7.9, 10.1]);
//! let store = Store::Memory(Roles { x: Some(&x), y: Some(&y), ..Roles::default() });
//! let data = Data { store, labels: Labels::default(), groups: None, progress: Progress::SILENT };
//! let fitted = RegressOptions::default().estimator(None)?.fit(&data)?;
//! let report = fitted.report(&ReportOptions::default(), Some(&[3.0]))?;
//! assert!((report.values("mean")[0] - 6.0).abs() < 0.2);
//! # Ok::<(), eb_app::Error>(())
//! ```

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
