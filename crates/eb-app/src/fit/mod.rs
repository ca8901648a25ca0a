//! Fitted models, with what a report needs to speak of them in the user's terms.

mod density;
mod groups;
mod regression;
mod run;
mod sequence;
mod summary;
mod views;

use eb_core::Profile;
use eb_core::prior::Description;
use eb_models::white_noise::DenoiseFit;
use eb_models::{Band, Curve, DensityFit, RegressionFit};
use serde::{Deserialize, Serialize};

pub use self::groups::Groups;
pub(crate) use self::regression::derivative_name;
pub use self::views::Request;
use crate::data::{Labels, Masks};
use crate::options::{Kind, ReportOptions};
use crate::{Error, Report, Result};

const DEFAULT_GRID: usize = 200;

/// The result of fitting some data, as it is saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Fitted {
    /// All rows together.
    One(Box<Fit>),
    /// Each group apart.
    Groups(Groups),
}

/// One of the three models, fitted.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants are those of `Kind`")]
pub enum Model {
    Regression(Box<RegressionFit>),
    Density(Box<DensityFit>),
    Sequence(Box<DenoiseFit>),
}

/// One fit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fit {
    /// The model, which evaluates the curve.
    pub model: Model,
    /// The names of the axes.
    pub labels: Labels,
    pub(crate) period: Option<f64>,
    pub(crate) masks: Masks,
    /// The outliers' lines in the file if `has_lines`, and otherwise their indices.
    outliers: Vec<u64>,
    has_lines: bool,
    /// Warnings about the data, as opposed to the model.
    notes: Vec<String>,
}

/// What every model says about itself.
pub(crate) struct Basics {
    pub used: u64,
    pub dropped: u64,
    pub weightless: u64,
    pub prior: Description,
    pub log_evidence: f64,
}

impl Fitted {
    /// Which model was fitted.
    pub fn kind(&self) -> Kind {
        match self {
            Self::One(fit) => fit.kind(),
            Self::Groups(groups) => groups.kind,
        }
    }

    /// The names of the axes.
    pub fn labels(&self) -> &Labels {
        match self {
            Self::One(fit) => &fit.labels,
            Self::Groups(groups) => &groups.labels,
        }
    }

    /// The groups that could not be fitted, each with the reason.
    pub fn failures(&self) -> &[(String, String)] {
        if let Self::Groups(groups) = self { &groups.failures } else { &[] }
    }

    /// What a user should know before trusting the result.
    pub fn warnings(&self) -> Vec<String> {
        match self {
            Self::One(fit) => fit.warnings(),
            Self::Groups(groups) => groups.warnings(),
        }
    }

    /// Checks that a fit from outside is one that this program could have made.
    pub(crate) fn check(&self) -> Result<()> {
        let check = |fit: &Fit| match &fit.model {
            _ if fit.kind() != self.kind() => Err(Error::data("the groups hold different models")),
            Model::Regression(model) => model.check(),
            Model::Density(model) => model.check(),
            Model::Sequence(model) => model.check(),
        };
        match self {
            Self::One(fit) => check(fit),
            Self::Groups(groups) => groups.fits.iter().try_for_each(|(_, fit)| check(fit)),
        }
    }
}

impl Fit {
    /// Which model this is.
    pub fn kind(&self) -> Kind {
        match self.model {
            Model::Regression(_) => Kind::Regression,
            Model::Density(_) => Kind::Density,
            Model::Sequence(_) => Kind::Sequence,
        }
    }

    pub(crate) fn basics(&self) -> Basics {
        match &self.model {
            Model::Regression(model) => regression::basics(model),
            Model::Density(model) => density::basics(model),
            Model::Sequence(model) => sequence::basics(model),
        }
    }

    /// What a user should know before trusting the fit.
    pub fn warnings(&self) -> Vec<String> {
        [self.notes.clone(), self.model_warnings()].concat()
    }

    fn model_warnings(&self) -> Vec<String> {
        match &self.model {
            Model::Regression(model) => model.warnings().to_vec(),
            Model::Density(model) => model.warnings().to_vec(),
            Model::Sequence(model) => model.warnings(),
        }
    }

    pub(crate) fn profile(&self) -> Option<Profile> {
        match &self.model {
            Model::Regression(model) => model.profile().cloned(),
            Model::Density(model) => model.profile(),
            Model::Sequence(model) => model.profile(),
        }
    }

    /// The range of the data, or one period.
    pub(crate) fn range(&self) -> [f64; 2] {
        match &self.model {
            Model::Regression(model) => model.range().into(),
            Model::Density(model) => model.range().into(),
            Model::Sequence(model) => [1.0, model.data().values().len() as f64],
        }
    }

    /// What there is to see: a density's tails are in it, and its wild values are not.
    pub(crate) fn plot_range(&self) -> [f64; 2] {
        if let Model::Density(model) = &self.model { model.plot_range().into() } else { self.range() }
    }

    /// The range of the data without wild values.
    fn bulk(&self) -> [f64; 2] {
        let ([low, high], [left, right]) = (self.range(), self.plot_range());
        [low.max(left), high.min(right)]
    }

    /// A number of points that shows every feature of the curve.
    pub(crate) fn resolution(&self) -> usize {
        const POINTS_A_DEGREE: f64 = 5.0;
        const POINTS_A_CYCLE: f64 = 12.0;
        let Model::Regression(model) = &self.model else { return DEFAULT_GRID };
        let [low, high] = self.range();
        let cycles = model.findings().cycles.iter().map(|period| (high - low) / period).fold(0.0, f64::max);
        ((POINTS_A_DEGREE * model.edf()).max(POINTS_A_CYCLE * cycles) as usize)
            .min(100_000)
            .next_multiple_of(100)
            .max(DEFAULT_GRID)
    }

    /// Even points over the range. Dates are rounded to the second, unless they lie closer than a minute.
    pub(crate) fn grid(&self, count: usize, [low, high]: [f64; 2]) -> Vec<f64> {
        const SECONDS_A_DAY: f64 = 86_400.0;
        if count == 1 {
            return vec![low.midpoint(high)];
        }
        let rounds = self.labels.dates && (high - low) * SECONDS_A_DAY > 60.0 * count as f64;
        let tidy = |x: f64| if rounds { (x * SECONDS_A_DAY).round() / SECONDS_A_DAY } else { x };
        eb_core::numeric::linspace(low, high, count).map(tidy).collect()
    }

    /// The curve or its derivative, or the density.
    pub fn curve(&self, at: &[f64], derivative: usize) -> Result<Curve> {
        match &self.model {
            Model::Regression(model) if derivative > 0 => model.derivative(at, derivative),
            Model::Regression(model) => model.curve(at),
            Model::Density(model) => model.curve(at),
            Model::Sequence(_) => Err(Error::setting("at", "does not apply to a denoised sequence")),
        }
    }

    /// Curves drawn from the posterior, at the points `at`; a sequence has its own.
    pub fn draws(&self, at: &[f64], count: usize, seed: u64) -> Result<Vec<Vec<f64>>> {
        match &self.model {
            Model::Regression(model) => model.draws(at, count, seed),
            Model::Density(model) => model.draws(at, count, seed),
            Model::Sequence(model) => model.draws(count, seed),
        }
    }

    /// The facts that need no curve.
    pub fn facts(&self) -> Report {
        let Basics { used, dropped, prior, log_evidence, .. } = self.basics();
        let report = Report { warnings: self.warnings(), ..Report::default() };
        let report =
            report.fact("n", used).fact("dropped", dropped).prior(&prior).fact("log_evidence", log_evidence);
        match &self.model {
            Model::Regression(model) => regression::facts(self, model, report),
            Model::Density(model) => density::facts(self, model, report),
            Model::Sequence(_) => report,
        }
    }

    pub(crate) fn report(&self, options: &ReportOptions, at: Option<&[f64]>) -> Result<Report> {
        let report = self.facts().fact("level", options.level());
        let curve = || {
            let grid = || match options.grid {
                Some(count) => self.grid(count, self.range()),
                None => self.grid(self.resolution(), self.bulk()),
            };
            self.curve(&at.map_or_else(grid, <[f64]>::to_vec), options.derivative.unwrap_or(0))
        };
        let mut report = match &self.model {
            Model::Regression(model) => regression::report(self, model, curve()?, options, report)?,
            Model::Density(model) => density::report(self, model, curve()?, options, report)?,
            Model::Sequence(model) => sequence::report(model, options, report)?,
        };
        if let Some(count) = options.draws {
            for (index, draw) in
                self.draws(report.values("x"), count, options.seed.unwrap_or(0))?.into_iter().enumerate()
            {
                report = report.column(&format!("draw_{}", index + 1), draw);
            }
        }
        match report.columns.iter().find(|column| column.values.iter().any(|value| value.is_nan())) {
            Some(column) => Err(Error::data(format!(
                "the fit overflows in {:?}; rescale the data or the points",
                column.name
            ))),
            None => Ok(report),
        }
    }

    /// Adds the columns that every curve has.
    fn tabulate(&self, curve: Curve, level: f64, mut report: Report) -> Result<Report> {
        let (interval, band) = (curve.interval(level)?, curve.band(level)?);
        report.columns.push(crate::Column { name: "x".into(), values: curve.x, dates: self.labels.dates });
        Ok(with_band(
            with_band(report.column("mean", curve.mean).column("sd", curve.sd), "", interval),
            "band_",
            band,
        ))
    }

    /// A value of x as JSON has it.
    fn x_value(&self, x: f64) -> serde_json::Value {
        if self.labels.dates { eb_table::format_date(x, x.fract() != 0.0).into() } else { x.into() }
    }

    /// A value of x as the summary has it.
    fn show(&self, x: f64) -> String {
        let [low, high] = self.range();
        self.labels.show(x, high - low)
    }
}

fn with_band(report: Report, prefix: &str, Band { lower, upper }: Band) -> Report {
    report.column(&format!("{prefix}lower"), lower).column(&format!("{prefix}upper"), upper)
}
