//! Reports and figures as Python values.

use std::path::PathBuf;

use eb_app::Report;
use eb_app::file::{Destination, renderer};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::convert::{raise, respell};
use crate::work::detached;

/// The facts as JSON, the columns with whether they are dates, the groups, the summary, the warnings and the figure.
#[derive(IntoPyObject)]
pub struct Parts<'py>(
    String,
    Vec<(String, Bound<'py, PyArray1<f64>>, bool)>,
    Option<Vec<(String, Bound<'py, PyAny>)>>,
    String,
    Vec<String>,
    Option<Figure>,
);

impl<'py> Parts<'py> {
    pub fn of(
        py: Python<'py>,
        Report { facts, columns, groups, text, warnings, figure }: Report,
    ) -> PyResult<Self> {
        let columns =
            columns.into_iter().map(|column| (column.name, column.values.into_pyarray(py), column.dates));
        let group = |(name, report)| Ok((name, Self::of(py, report)?.into_pyobject(py)?.into_any()));
        Ok(Self(
            serde_json::Value::Object(facts).to_string(),
            columns.collect(),
            groups.map(|groups| groups.into_iter().map(group).collect::<PyResult<_>>()).transpose()?,
            text,
            warnings.iter().map(|warning| respell(warning)).collect(),
            figure.map(Figure),
        ))
    }
}

/// A picture.
#[pyclass(frozen, module = "ebayes._core")]
pub struct Figure(pub eb_plot::Figure);

#[pymethods]
impl Figure {
    fn json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(|error| raise(eb_app::Error::data(error.to_string())))
    }

    fn svg(&self) -> String {
        self.0.svg()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        detached(py, || {
            let picture = renderer(&path)?(&self.0);
            Destination::open(&path)?.write(|output| output.write_all(&picture))
        })
    }
}
