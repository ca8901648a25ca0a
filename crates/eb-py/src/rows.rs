//! The rows of a fit: numpy arrays, borrowed without a copy, or partitions on a cluster.

use std::sync::Mutex;

use eb_app::data::{Cluster, Data, Job, Labels, Partial, Piece, Store};
use eb_app::{Error, Progress, Result};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::convert::raise;
use crate::work;

type Column<'py> = Option<PyReadonlyArray1<'py, f64>>;

/// x, y, weight, gain and group, of equal length.
#[derive(FromPyObject)]
pub struct Arrays<'py>(Column<'py>, Column<'py>, Column<'py>, Column<'py>, Column<'py>);

impl Arrays<'_> {
    fn piece(&self) -> PyResult<Piece<'_>> {
        let [x, y, weight, gain, group] = [&self.0, &self.1, &self.2, &self.3, &self.4]
            .map(|column| column.as_ref().map(|array| array.as_slice()).transpose());
        Ok(Piece { x: x?, y: y?, weight: weight?, gain: gain?, group: group? })
    }
}

/// Arrays or a callable that runs a job on a cluster; the names of the groups; and the labels.
#[derive(FromPyObject)]
pub struct Rows<'py>(Bound<'py, PyAny>, Option<Vec<String>>, (String, String, bool));

impl Rows<'_> {
    pub fn has_gains(&self) -> bool {
        self.0.get_item(3).is_ok_and(|gains| !gains.is_none())
    }

    /// Calls `work` on the rows, without the GIL.
    pub fn with_data<T: Send>(
        &self,
        py: Python,
        threads: Option<i64>,
        work: impl FnOnce(&Data) -> Result<T> + Send,
    ) -> PyResult<T> {
        let Self(source, groups, (x, y, dates)) = self;
        let labels = Labels { x: x.clone(), y: y.clone(), dates: *dates };
        let on = |store: Store, progress: Progress| {
            work(&Data { store, labels, groups: groups.as_deref(), progress })
        };
        if source.is_callable() {
            let cluster = Remote { run: source.clone().unbind(), failure: Mutex::new(None) };
            let outcome = work::run(py, threads, false, |progress| on(Store::Cluster(&cluster), progress));
            return cluster.failure.into_inner().ok().flatten().map_or(outcome, Err);
        }
        let arrays: Arrays = source.extract()?;
        let piece = arrays.piece()?;
        let is_long =
            groups.is_some() || piece.x.or(piece.y).is_some_and(|column| column.len() > work::BRIEF);
        work::run(py, threads, is_long, |progress| on(Store::Memory(piece), progress))
    }
}

struct Remote {
    run: Py<PyAny>,
    /// The exception that stopped the cluster, to be raised as it is.
    failure: Mutex<Option<PyErr>>,
}

impl Cluster for Remote {
    fn run(&self, job: &Job) -> Result<Partial> {
        let job = encode(job)?;
        let call =
            |py: Python| Ok(self.run.call1(py, (PyBytes::new(py, &job),))?.extract::<PyBackedBytes>(py)?);
        let answer = Python::attach(call).map_err(|error: PyErr| {
            if let Ok(mut failure) = self.failure.lock() {
                failure.get_or_insert(error);
            }
            Error::Interrupted
        })?;
        decode::<Result<Partial>>(&answer)?
    }
}

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(&(VERSION, value)).map_err(|error| Error::data(error.to_string()))
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let body = postcard::take_from_bytes::<&str>(bytes).ok().filter(|(version, _)| *version == VERSION);
    let value = body.and_then(|(_, body)| postcard::from_bytes(body).ok());
    value.ok_or_else(|| Error::data("the client and the workers must have the same version of ebayes"))
}

/// Runs a job on one partition. An error in its rows travels as the result, so that the first one is reported.
#[pyfunction]
pub fn run_job(py: Python, job: &[u8], arrays: Arrays, first_row: u64) -> PyResult<Vec<u8>> {
    let (job, piece): (Job, _) = (decode(job).map_err(raise)?, arrays.piece()?);
    work::detached(py, || encode(&job.run(piece, first_row)))
}

/// Merges the results of consecutive partitions.
#[pyfunction]
pub fn merge(py: Python, parts: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    work::detached(py, || {
        let parts = parts.iter().map(|part| decode::<Result<Partial>>(part)?);
        let merged = parts.reduce(|earlier, later| earlier?.merge(later?));
        encode(&merged.unwrap_or_else(|| Err(Error::data("there are no partitions"))))
    })
}
