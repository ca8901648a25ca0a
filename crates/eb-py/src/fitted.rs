//! A fit, and what Python may ask of it.

use std::path::PathBuf;

use eb_app::data::{Data, Store};
use eb_app::file::Destination;
use eb_app::options::{Estimator, Kind};
use eb_app::{Error, Fit, Model, Result};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{raise, report_options, respell};
use crate::report::{Figure, Parts};
use crate::rows::Rows;
use crate::work::detached;

type Points<'py> = PyReadonlyArray1<'py, f64>;
type Array<'py> = Bound<'py, PyArray1<f64>>;

/// One fit, or one for each group; and the estimator, if a picture is worth fitting again for.
#[pyclass(frozen, module = "ebayes._core")]
pub struct Fitted(eb_app::Fitted, Option<Estimator>);

impl From<eb_app::Fitted> for Fitted {
    fn from(fitted: eb_app::Fitted) -> Self {
        Self(fitted, None)
    }
}

fn not_offered(what: &str, fit: &Fit) -> Error {
    Error::setting(what, format!("does not apply to {}", fit.kind()))
}

fn slice<'a>(points: &'a Option<Points>) -> PyResult<Option<&'a [f64]>> {
    Ok(points.as_ref().map(|points| points.as_slice()).transpose()?)
}

impl Fitted {
    pub fn fit(estimator: Estimator, data: &Data) -> Result<Self> {
        let is_local = matches!(data.store, Store::Memory(_));
        let lacks_profile = estimator.kind() == Kind::Regression && data.groups.is_none();
        Ok(Self(estimator.fit(data)?, (is_local && lacks_profile).then_some(estimator)))
    }

    /// The same fit with the evidence profile, which a fit does not pay for until it is drawn. `None` if the arrays have
    /// changed since.
    fn for_picture(&self, data: &Data) -> Option<eb_app::Fitted> {
        let again = self.1.clone()?.for_picture().fit(data).ok()?;
        let (eb_app::Fitted::One(old), eb_app::Fitted::One(new)) = (&self.0, &again) else { return None };
        (old.facts().facts == new.facts().facts).then_some(again)
    }

    /// Calls `work` on the only fit, without the GIL.
    fn with_fit<T: Send>(&self, py: Python, work: impl FnOnce(&Fit) -> Result<T> + Send) -> PyResult<T> {
        detached(py, || match &self.0 {
            eb_app::Fitted::One(fit) => work(fit),
            eb_app::Fitted::Groups(_) => Err(Error::setting("by", "choose one of the groups first")),
        })
    }

    fn fits(&self) -> &[(String, Fit)] {
        if let eb_app::Fitted::Groups(groups) = &self.0 { &groups.fits } else { &[] }
    }
}

#[pymethods]
impl Fitted {
    #[getter]
    fn kind(&self) -> &'static str {
        match (&self.0, self.0.kind()) {
            (eb_app::Fitted::Groups(_), _) => "groups",
            (_, Kind::Regression) => "regress",
            (_, Kind::Density) => "density",
            (_, Kind::Sequence) => "denoise",
        }
    }

    #[getter]
    fn dates(&self) -> bool {
        self.0.labels().dates
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings().iter().map(|warning| respell(warning)).collect()
    }

    fn failures(&self) -> Vec<(String, String)> {
        self.0.failures().iter().map(|(name, reason)| (name.clone(), respell(reason))).collect()
    }

    fn groups(&self) -> Vec<&str> {
        self.fits().iter().map(|(name, _)| name.as_str()).collect()
    }

    fn group(&self, position: usize) -> Option<Self> {
        self.fits().get(position).map(|(_, fit)| eb_app::Fitted::One(Box::new(fit.clone())).into())
    }

    fn facts(&self, py: Python) -> PyResult<String> {
        self.with_fit(py, |fit| Ok(serde_json::Value::Object(fit.facts().facts).to_string()))
    }

    fn check(&self, options: &Bound<PyDict>, at: Option<Points>) -> PyResult<()> {
        report_options(options)?.check(self.0.kind(), at.is_some()).map_err(raise)
    }

    fn report<'py>(
        &self,
        py: Python<'py>,
        options: &Bound<PyDict>,
        at: Option<Points>,
    ) -> PyResult<Parts<'py>> {
        let (options, at) = (report_options(options)?, slice(&at)?);
        Parts::of(py, detached(py, || self.0.report(&options, at))?)
    }

    fn summary(&self, py: Python, options: &Bound<PyDict>) -> PyResult<String> {
        let options = report_options(options)?.without_grid();
        detached(py, || self.0.summary(&options, None))
    }

    fn figure(
        &self,
        py: Python,
        rows: Option<Rows>,
        options: &Bound<PyDict>,
        at: Option<Points>,
    ) -> PyResult<Figure> {
        let (options, at) = (report_options(options)?, slice(&at)?);
        let figure = match rows {
            Some(rows) => rows.with_data(py, None, |data| {
                self.for_picture(data).as_ref().unwrap_or(&self.0).figure(Some(data), &options, at)
            }),
            None => detached(py, || self.0.figure(None, &options, at)),
        };
        figure.map(Figure)
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        what: &str,
        at: Points,
        derivative: usize,
    ) -> PyResult<Array<'py>> {
        let at = at.as_slice()?;
        let values = self.with_fit(py, |fit| match (&fit.model, what) {
            (Model::Sequence(model), "mean") => Ok(model.mean()),
            (Model::Sequence(model), "sd") => Ok(model.sd()),
            (Model::Regression(model), "mean") if derivative == 0 => model.predict(at),
            (Model::Density(model), "mean") => model.pdf(at),
            (Model::Density(model), "logpdf") => model.logpdf(at),
            (Model::Density(model), "cdf") => model.cdf(at),
            (Model::Density(model), "quantile") => model.quantile(at),
            (_, "mean") => Ok(fit.curve(at, derivative)?.mean),
            (_, "sd") => Ok(fit.curve(at, derivative)?.sd),
            _ => Err(not_offered(what, fit)),
        })?;
        Ok(values.into_pyarray(py))
    }

    fn limits<'py>(
        &self,
        py: Python<'py>,
        at: Points,
        level: f64,
        kind: &str,
        derivative: usize,
    ) -> PyResult<(Array<'py>, Array<'py>)> {
        let at = at.as_slice()?;
        let (lower, upper) = self.with_fit(py, |fit| {
            let band = match (&fit.model, kind) {
                (Model::Sequence(model), "pointwise") => return model.interval(level),
                (Model::Sequence(model), "simultaneous") => return model.band(level),
                (Model::Regression(model), "prediction") => {
                    model.prediction_interval(&model.curve(at)?, level)
                }
                (_, "pointwise") => fit.curve(at, derivative)?.interval(level),
                (_, "simultaneous") => fit.curve(at, derivative)?.band(level),
                _ => Err(not_offered(kind, fit)),
            }?;
            Ok((band.lower, band.upper))
        })?;
        Ok((lower.into_pyarray(py), upper.into_pyarray(py)))
    }

    /// One draw after another.
    fn draws<'py>(&self, py: Python<'py>, at: Points, count: usize, seed: u64) -> PyResult<Array<'py>> {
        let at = at.as_slice()?;
        Ok(self.with_fit(py, |fit| Ok(fit.draws(at, count, seed)?.concat()))?.into_pyarray(py))
    }

    fn sample<'py>(&self, py: Python<'py>, count: usize, seed: u64) -> PyResult<Array<'py>> {
        let sample = self.with_fit(py, |fit| match &fit.model {
            Model::Density(model) => model.sample(count, seed),
            _ => Err(not_offered("sample", fit)),
        })?;
        Ok(sample.into_pyarray(py))
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.0.to_bytes().map_err(raise)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        detached(py, || {
            let bytes = self.0.to_bytes()?;
            Destination::open(&path)?.write(|output| output.write_all(&bytes))
        })
    }
}
