//! `theory sets`.

use eb_core::prior::Family;
use eb_plot::{Axis, Colour, Layer, Mark, Panel};
use eb_theory::{Problem, Sets};
use serde::{Deserialize, Serialize};

use super::{ConstantOptions, OperatorOptions, TrueSequence, describe, family, required};
use crate::options::PriorOptions;
use crate::report::short;
use crate::{Progress, Report, Result};

const CURVE_POINTS: usize = 48;

/// Lambda_0, the hyper-parameters on which the marginal likelihood settles, and the best radius eps_n0
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct SetsOptions {
    /// The sample size: the noise has variance 1/N
    #[arg(long, value_name = "N", required = true)]
    pub n: Option<f64>,
    /// The truth; zero if none is given.
    #[command(flatten)]
    #[serde(flatten)]
    pub sequence: TrueSequence,
    /// An inverse problem.
    #[command(flatten)]
    #[serde(flatten)]
    pub operator: OperatorOptions,
    /// K, mₙ and Mₙ.
    #[command(flatten)]
    #[serde(flatten)]
    pub constants: ConstantOptions,
    /// The family. If its own hyper-parameter is given too, that value is placed in the sets.
    #[command(flatten)]
    #[serde(flatten)]
    pub prior: PriorOptions,
}

/// A family's sets, and the value of λ that the user asked about.
pub(super) struct Found {
    pub problem: Problem,
    pub family: Family,
    pub n: f64,
    pub sets: Sets,
    pub given: Option<f64>,
}

impl SetsOptions {
    pub(super) fn find(&self) -> Result<Found> {
        let problem = self.sequence.problem(&self.operator, self.constants.k)?;
        let (mut family, mut given) = (family(&self.prior, "regularity")?, None);
        if family.free().is_empty() {
            let own = family.hypers()[0];
            (family, given) = (family.estimate(own.name)?, own.fixed);
        }
        let n = required("n", self.n)?;
        let sets = problem.sets(&family, n, self.constants.constants())?;
        Ok(Found { problem, family, n, sets, given })
    }

    /// Computes the sets, and εₙ(λ) around Λ₀.
    pub fn run(&self, _: Progress) -> Result<Report> {
        let found = self.find()?;
        let Found { problem, family, n, sets, given } = &found;
        let mut report = found.summary();
        if let Some(value) = *given {
            let (eps, inside) = (problem.radius(&family.at(&[value]), *n)?, sets.contains(value));
            let place = if inside { "in" } else { "outside" };
            let text = format!("{} = {} has ε_n = {}, {place} Λ0", sets.name, short(value), short(eps));
            report = report.fact("given_eps", eps).fact("given_in_lambda_0", inside).line("given", text);
        }
        let mut curve = problem.radii(family, *n, window(sets, *given), CURVE_POINTS)?;
        curve.push((sets.best, problem.radius(&family.at(&[sets.best]), *n)?));
        curve.sort_by(|a, b| a.0.total_cmp(&b.0));
        curve.dedup_by(|a, b| a.0 == b.0);
        let (values, radii): (Vec<f64>, Vec<f64>) = curve.into_iter().unzip();
        report.figure = Some(panel(sets, *given, &values, &radii).into());
        Ok(report.column(sets.name, values).column("eps", radii))
    }
}

impl Found {
    pub fn summary(&self) -> Report {
        let Self { problem, family, n, sets, .. } = self;
        let union = |intervals: &[[f64; 2]]| {
            let parts: Vec<String> =
                intervals.iter().map(|&[a, b]| format!("[{}, {}]", short(a), short(b))).collect();
            if parts.is_empty() {
                "empty".to_owned()
            } else {
                format!("{} in {}", sets.name, parts.join(" ∪ "))
            }
        };
        let mut report = Report::default()
            .prior(&family.describe())
            .fact("n", n)
            .fact("k", problem.k())
            .fact("hyper_parameter", sets.name)
            .fact("range", sets.range)
            .fact("floor", sets.floor)
            .fact("slack", sets.slack)
            .fact("eps_0", sets.best_radius)
            .fact("best", sets.best)
            .fact("lambda_n", &sets.considered)
            .fact("lambda_0", &sets.probable)
            .line("prior", format!("{}; searched {}", family.describe(), union(&[sets.range])))
            .line("truth", describe(problem))
            .line(
                "constants",
                format!(
                    "n = {}, K = {}, m_n = {}, M_n = {}",
                    short(*n),
                    short(problem.k()),
                    short(sets.floor),
                    short(sets.slack)
                ),
            )
            .line(
                "best radius",
                format!("ε_n,0 = {} at {} = {}", short(sets.best_radius), sets.name, short(sets.best)),
            )
            .line("Λn", format!("{} (ε_n ≥ m_n)", union(&sets.considered)))
            .line("Λ0", format!("{} (ε_n ≤ M_n ε_n,0)", union(&sets.probable)));
        if sets.considered.is_empty() {
            report
                .warnings
                .push("ε_n is below m_n everywhere, so Λn is empty and ε_n,0 is taken as m_n".to_owned());
        }
        report
    }
}

/// Λ₀ with a margin on each side, as far as the range allows.
fn window(sets: &Sets, given: Option<f64>) -> [f64; 2] {
    let ends = || sets.probable.iter().flatten().copied().chain([sets.best]).chain(given);
    let (lower, upper) = (ends().fold(f64::INFINITY, f64::min), ends().fold(0.0, f64::max));
    let margin = (upper / lower).max(3.0);
    [(lower / margin).max(sets.range[0]), (upper * margin).min(sets.range[1])]
}

fn panel(sets: &Sets, given: Option<f64>, values: &[f64], radii: &[f64]) -> Panel {
    let ends = [values[0], values[values.len() - 1]];
    let mut panel = Panel::new(Axis::log(sets.name).within(ends[0], ends[1]), Axis::log("radius εn"));
    for (k, &[from, to]) in sets.probable.iter().enumerate() {
        let span = Layer::new(Mark::Span { from, to });
        panel = panel.with(if k == 0 { span.labelled("Λ0") } else { span });
    }
    let level = |height: f64, colour| Layer::dashed(ends.to_vec(), vec![height; 2]).coloured(colour);
    panel = panel.with(level(sets.slack * sets.best_radius, Colour::series(1)).labelled("Mn εn,0"));
    if sets.floor > 0.3 * sets.best_radius {
        panel = panel.with(level(sets.floor, Colour::GREY).labelled("mn"));
    }
    panel
        .layers
        .extend(given.map(|x| Layer::new(Mark::Rule { x }).coloured(Colour::series(2)).labelled("given")));
    let best = Layer::points(vec![sets.best], vec![sets.best_radius]).coloured(Colour::series(1));
    panel.with(Layer::line(values.to_vec(), radii.to_vec()).labelled("εn")).with(best.labelled("εn,0"))
}
