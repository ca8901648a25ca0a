//! `theory truth`.

use eb_theory::Truth;
use serde::{Deserialize, Serialize};

use super::{TrueSequence, describe_truth};
use crate::report::short;
use crate::{Error, Progress, Report, Result};

/// The classes that a truth belongs to, and whether its tail is polished
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct TruthOptions {
    /// The truth.
    #[command(flatten)]
    #[serde(flatten)]
    pub sequence: TrueSequence,
    /// The smoothness of the classes [default: the truth's B, or 1]
    #[arg(long, value_name = "S")]
    pub smoothness: Option<f64>,
    /// The polished-tail blocks run from N to RHO times N [default: 2]
    #[arg(long, value_name = "RHO")]
    pub rho: Option<f64>,
    /// The first N of those blocks [default: 1]
    #[arg(long, value_name = "N")]
    pub start: Option<usize>,
}

impl TruthOptions {
    /// Measures the truth.
    pub fn run(&self, _: Progress) -> Result<Report> {
        let truth = self
            .sequence
            .given()?
            .ok_or_else(|| Error::setting("beta", "is required, unless --truth is given"))?;
        let (smoothness, rho) = (self.smoothness.or(truth.beta()).unwrap_or(1.0), self.rho.unwrap_or(2.0));
        Truth::power(smoothness).map_err(|_| {
            Error::setting("smoothness", format!("must be from 0.001 to 50, not {smoothness:?}"))
        })?;
        let (start, norm) = (self.start.unwrap_or(1), truth.squares_after(0).sqrt());
        let (hyperrectangle, sobolev) = (truth.hyperrectangle(smoothness), truth.sobolev(smoothness));
        let tail = truth.polished_tail(rho, start)?;
        let membership = |least: f64| {
            let size = if least.is_finite() { format!("M ≥ {}", short(least)) } else { "no M".to_owned() };
            format!("belongs at smoothness {} for {size}", short(smoothness))
        };
        let polish = match tail.worst.filter(|_| tail.constant.is_infinite()) {
            Some(gap) => format!(
                "no: coordinates {gap} to {} are zero and later ones are not, so credible balls can fail to cover",
                (rho * gap as f64).floor()
            ),
            None => {
                format!("yes, with L0 = {} for ρ = {} from N0 = {start}", short(tail.constant), short(rho))
            }
        };
        Ok(Report::default()
            .fact("norm", norm)
            .fact("smoothness", smoothness)
            .fact("hyperrectangle", hyperrectangle)
            .fact("sobolev", sobolev)
            .fact("polished", tail.constant.is_finite())
            .fact("polished_tail", tail)
            .line("truth", format!("{}; ‖θ0‖ = {}", describe_truth(&truth), short(norm)))
            .line("Θ_β(M)", membership(hyperrectangle))
            .line("Sobolev ball", membership(sobolev))
            .line("polished tail", polish))
    }
}
