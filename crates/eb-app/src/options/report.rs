//! The options that say what to report of a fit.

use serde::{Deserialize, Serialize};

use super::{Kind, refuse_given};
use crate::{Error, Result};

/// The stated limit on the points of a curve, and on those of all groups and draws together.
pub(crate) const MOST_POINTS: usize = 20_000_000;
const MOST_DRAWS: usize = 10_000;
const MOST_DERIVATIVE: usize = 3;

/// What to report of a fit. None of it changes the fit.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Report")]
pub struct ReportOptions {
    /// The credible level of intervals and bands [default: 0.95]
    #[arg(long, value_name = "P")]
    pub level: Option<f64>,
    /// Report the curve at N even points over the data's range [default: 200, more for a detailed curve]
    #[arg(long, value_name = "N", value_parser = whole)]
    pub grid: Option<usize>,
    /// Report the K-th derivative; with dates, per day
    #[arg(long, value_name = "K")]
    pub derivative: Option<usize>,
    /// Report the values below which these shares of the density lie
    #[arg(long, value_name = "P[,P...]", value_delimiter = ',')]
    pub quantile: Vec<f64>,
    /// Multiply the credible ball's radius by L [default: 1]
    #[arg(long, value_name = "L")]
    pub blow_up: Option<f64>,
    /// Add N curves drawn from the posterior to the table
    #[arg(long, value_name = "N", value_parser = whole)]
    pub draws: Option<usize>,
    /// The seed of the draws; the fit itself is not random [default: 0]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
}

/// Reads a count, also as `1e5`.
fn whole(text: &str) -> std::result::Result<usize, &'static str> {
    let count = text.parse().ok().filter(|count: &f64| *count >= 0.0 && count.fract() == 0.0);
    count.map(|count| count as usize).ok_or("must be a positive whole number")
}

impl Kind {
    /// Whether a fit of this kind has a use for the option called `name`, if it is one that shapes a report.
    pub fn reports(self, name: &str) -> bool {
        match name {
            "grid" | "at" => self != Self::Sequence,
            "derivative" => self == Self::Regression,
            "quantile" => self == Self::Density,
            "blow_up" => self == Self::Sequence,
            _ => true,
        }
    }
}

impl ReportOptions {
    /// The credible level.
    pub fn level(&self) -> f64 {
        self.level.unwrap_or(0.95)
    }

    pub(crate) fn percent(&self) -> String {
        format!("{}%", (self.level() * 1e8).round() / 1e6)
    }

    /// The same options, with the points left to their default.
    pub fn without_grid(&self) -> Self {
        Self { grid: None, ..self.clone() }
    }

    /// Refuses what is out of range, or does not apply to this kind of fit.
    pub fn check(&self, kind: Kind, has_points: bool) -> Result<()> {
        let given = [
            ("grid", self.grid.is_some()),
            ("at", has_points),
            ("derivative", self.derivative.is_some()),
            ("quantile", !self.quantile.is_empty()),
            ("blow_up", self.blow_up.is_some()),
        ];
        refuse_given(
            &given.map(|(name, given)| (name, given && !kind.reports(name))),
            &format!("does not apply to {kind}"),
        )?;
        refuse_given(&[("grid", self.grid.is_some() && has_points)], "give either --grid or --at")?;
        let counts = [
            ("grid", self.grid, 1, MOST_POINTS),
            ("draws", self.draws, 1, MOST_DRAWS),
            ("derivative", self.derivative, 0, MOST_DERIVATIVE),
        ];
        for (name, count, least, most) in counts {
            if let Some(count) = count.filter(|count| !(least..=most).contains(count)) {
                return Err(Error::setting(name, format!("must be from {least} to {most}, not {count}")));
            }
        }
        let is_derivative = self.derivative.is_some_and(|order| order > 0);
        refuse_given(&[("draws", self.draws.is_some() && is_derivative)], "does not go with --derivative")?;
        if !(self.level() > 0.0 && self.level() < 1.0) {
            return Err(Error::setting(
                "level",
                format!("must lie between 0 and 1, such as 0.95, not {}", self.level()),
            ));
        }
        match self.quantile.iter().find(|share| !(0.0..=1.0).contains(*share)) {
            Some(share) => Err(Error::setting("quantile", format!("must lie between 0 and 1, not {share}"))),
            None => Ok(()),
        }
    }
}
