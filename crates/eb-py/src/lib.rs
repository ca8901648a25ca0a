//! The compiled core of the Python package. It holds no statistics: it borrows arrays, releases the GIL and
//! calls `eb-app`. The public API is the Python code beside it.

mod convert;
mod fitted;
mod report;
mod rows;
mod work;

use std::ffi::OsString;
use std::path::PathBuf;

use eb_app::Progress;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{keywords, raise};
use crate::fitted::Fitted;
use crate::report::Parts;
use crate::rows::Rows;

/// The system's allocator hands each large result back to the kernel, and faulting it in again costs more than a fit.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Fits the model of `command`. `weights` is the keyword by which the column of weights was given.
#[pyfunction]
fn fit(
    command: &str,
    rows: Rows,
    weights: Option<&str>,
    options: &Bound<'_, PyDict>,
    threads: Option<i64>,
) -> PyResult<Fitted> {
    let estimator =
        eb_app::keywords::estimator(command, keywords(options)?, weights, rows.has_gains()).map_err(raise)?;
    rows.with_data(options.py(), threads, |data| Fitted::fit(estimator, data))
}

/// Runs `simulate`, or a command of `theory`.
#[pyfunction]
fn compute<'py>(command: &str, options: &Bound<'py, PyDict>, threads: Option<i64>) -> PyResult<Parts<'py>> {
    let (py, keywords) = (options.py(), keywords(options)?);
    let run = |progress: Progress| eb_app::keywords::compute(command, keywords, progress);
    Parts::of(py, work::run(py, threads, command == "simulate", run)?)
}

/// Reads a saved fit.
#[pyfunction]
fn load(path: PathBuf) -> PyResult<Fitted> {
    let in_file =
        |reason: &dyn std::fmt::Display| raise(eb_app::Error::data(format!("{}: {reason}", path.display())));
    let file = std::fs::File::open(&path).map_err(|error| in_file(&error))?;
    eb_app::Fitted::read(file).map(Fitted::from).map_err(|error| in_file(&error))
}

/// Reads a pickled fit.
#[pyfunction]
fn from_bytes(saved: &[u8]) -> PyResult<Fitted> {
    eb_app::Fitted::read(saved).map(Fitted::from).map_err(raise)
}

/// Runs the command, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| eb_cli::main(arguments))
}

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        compute, fit,
        fitted::Fitted,
        from_bytes, load, main,
        report::Figure,
        rows::{merge, run_job},
        work::note_fork,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
