//! A simulation's table, slopes and picture.

use eb_plot::{Axis, Colour, Layer, Mark, Panel};
use eb_theory::{Operator, Rate};
use serde_json::{Map, json};

use super::{Batch, Estimate, Model, Outcome, Replicate, Simulation};
use crate::Report;
use crate::report::{aligned, counted, short};
use crate::theory::describe;

type Measure = fn(&Replicate) -> Option<f64>;

/// Each error's key, its name in the summary, and its measurement.
const ERRORS: [(&str, &str, Measure); 4] = [
    ("l2", "L2", |replicate| Some(replicate.l2)),
    ("hellinger", "Hellinger", |replicate| replicate.hellinger),
    ("sup", "sup norm", |replicate| replicate.sup),
    ("pointwise", "at 0.3", |replicate| Some(replicate.pointwise)),
];

impl std::fmt::Display for Estimate {
    /// The value, to the second digit of its error.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { value, error } = *self;
        match (1.0 - error.log10().floor()).max(0.0) {
            decimals if decimals > 10.0 || error < 1e-4 * value.abs() => f.write_str(&short(value)),
            decimals => write!(f, "{value:.0$} ± {error:.0$}", decimals as usize),
        }
    }
}

/// A report that grows by one quantity at a time: a row of the summary, and columns of the table.
struct Table<'a> {
    report: Report,
    rows: Vec<Vec<String>>,
    batches: &'a [Batch],
}

impl Table<'_> {
    fn exact(&mut self, key: &str, label: &str, of: impl Fn(&Batch) -> Option<f64>) {
        let Some(values) = self.batches.iter().map(of).collect::<Option<Vec<f64>>>() else { return };
        self.rows
            .push([label.to_owned()].into_iter().chain(values.iter().map(|&value| short(value))).collect());
        self.report = std::mem::take(&mut self.report).column(key, values);
    }

    fn estimated(&mut self, key: &str, label: &str, of: impl Fn(&Batch) -> Option<Estimate>) {
        let Some(estimates) = self.batches.iter().map(of).collect::<Option<Vec<Estimate>>>() else { return };
        self.rows
            .push([label.to_owned()].into_iter().chain(estimates.iter().map(Estimate::to_string)).collect());
        let (values, errors) = estimates.iter().map(|estimate| (estimate.value, estimate.error)).unzip();
        self.report =
            std::mem::take(&mut self.report).column(key, values).column(&format!("{key}_se"), errors);
    }
}

pub(super) fn report(simulation: &Simulation, outcome: &Outcome, blow_up: f64) -> Report {
    let Simulation { model, family, method, problem, replicates, seed, .. } = simulation;
    let signs = if simulation.random_signs { ", with random signs" } else { "" };
    let report = Report::default()
        .fact("model", model)
        .prior(&family.describe())
        .fact("method", method)
        .fact("replicates", replicates)
        .fact("seed", seed)
        .fact("rate", outcome.rates.map(|rates| rates.sharp))
        .line("model", format!("{model:?}").to_lowercase())
        .line("truth", describe(problem) + signs)
        .line("prior", format!("{}; chosen by {method}", family.describe()))
        .line(
            "runs",
            format!(
                "{} at each n, seed {seed}; ± is the Monte Carlo error",
                counted(*replicates as u64, "replicate")
            ),
        );
    let mut table = Table { report, rows: Vec::new(), batches: &outcome.batches };
    fill(&mut table, simulation, blow_up);
    let mut report = table.report;
    report.text += &format!("\n{}", aligned(&table.rows));
    if *model == Model::Sequence {
        report = report.fact("level", simulation.level).fact("blow_up", blow_up);
    }
    report.warnings.extend(outcome.batches.iter().rev().find_map(narrow_slack));
    report.figure = Some(panel(simulation, outcome).into());
    with_slopes(report, simulation, outcome)
}

/// Explains a low mass, which is no failure of Theorem 2.
fn narrow_slack(batch: &Batch) -> Option<String> {
    batch.mean(|replicate| replicate.mass).filter(|mass| mass.value < 0.9)?;
    let (distance, slack) =
        (batch.mean(|one| batch.relative_distance(one))?.value, batch.sets.as_ref()?.slack);
    Some(format!(
        "at n = {} the posterior lies {} times ε_n,0 from the truth, and M_n is only {}; Theorem 2 needs M_n to grow, which --slack sets",
        short(batch.n),
        short(distance),
        short(slack)
    ))
}

fn fill(table: &mut Table, simulation: &Simulation, blow_up: f64) {
    let name =
        simulation.family.free().first().map_or("", |&position| simulation.family.hypers()[position].name);
    table.exact("n", "n", |batch| Some(batch.n));
    table.exact("eps_0", "best radius ε_n,0", |batch| Some(batch.sets.as_ref()?.best_radius));
    table.exact("slack", "M_n", |batch| Some(batch.sets.as_ref()?.slack));
    table.exact("best", &format!("best {name}"), |batch| Some(batch.sets.as_ref()?.best));
    table.exact("chosen", &format!("median chosen {name}"), |batch| {
        batch.quantile(|replicate| replicate.chosen, 0.5)
    });
    table.estimated("in_lambda_0", "share chosen in Λ0 (Theorem 1)", Batch::in_probable_set);
    table.estimated("mass", "mass within M_n ε_n,0 (Theorem 2)", |batch| {
        batch.mean(|replicate| replicate.mass)
    });
    table.estimated("distance", "posterior distance / ε_n,0", |batch| {
        batch.mean(|one| batch.relative_distance(one))
    });
    for (key, label, probability) in
        [("distance_low", "  its 1% quantile", 0.01), ("distance_high", "  its 99% quantile", 0.99)]
    {
        table.exact(key, label, |batch| batch.quantile(|one| batch.relative_distance(one), probability));
    }
    for (key, label, measure) in ERRORS {
        table.estimated(key, &format!("RMS error, {label}"), |batch| batch.rms(measure));
    }
    let label = format!("coverage of the {}% ball", short(100.0 * simulation.level));
    table.estimated("coverage", &label, |batch| batch.coverage(1.0));
    table.estimated("coverage_blown_up", &format!("  with its radius times {}", short(blow_up)), |batch| {
        batch.coverage(blow_up)
    });
}

/// The rate that the theory gives for the error called `key`.
fn rate(key: &str, simulation: &Simulation, outcome: &Outcome) -> Option<Rate> {
    let (rates, beta) = (outcome.rates?, simulation.problem.truth().beta()?);
    let tuned = rates.sharp == rates.minimax && simulation.problem.operator() == Operator::Direct;
    match key {
        "sup" => tuned.then(|| Rate::sup_norm(beta, !simulation.random_signs)),
        "pointwise" => tuned.then_some(rates.sharp),
        _ => Some(rates.sharp),
    }
}

fn with_slopes(mut report: Report, simulation: &Simulation, outcome: &Outcome) -> Report {
    let mut rows =
        vec![["error", "slope in log n", "without log factor", "theory", "rate"].map(String::from).to_vec()];
    let mut slopes = Map::new();
    for (key, label, measure) in ERRORS {
        let Some(raw) = outcome.slope(measure, 0.0) else { continue };
        let rate = rate(key, simulation, outcome);
        let adjusted = rate.and_then(|rate| outcome.slope(measure, rate.log_power));
        slopes.insert(key.to_owned(), json!({ "slope": raw, "without_log_factor": adjusted, "rate": rate }));
        let theory =
            rate.zip(adjusted).map(|(rate, slope)| [slope.to_string(), short(rate.power), rate.to_string()]);
        rows.push(
            [label.to_owned(), raw.to_string()].into_iter().chain(theory.into_iter().flatten()).collect(),
        );
    }
    if rows.len() > 1 {
        report.text += &format!("\n{}", aligned(&rows));
    }
    report.fact("slopes", slopes)
}

fn panel(simulation: &Simulation, outcome: &Outcome) -> Panel {
    let mut batches: Vec<&Batch> = outcome.batches.iter().collect();
    batches.sort_by(|a, b| a.n.total_cmp(&b.n));
    let sizes: Vec<f64> = batches.iter().map(|batch| batch.n).collect();
    let mut panel = Panel::new(Axis::log("n"), Axis::log("root mean square error"));
    for (series, (key, label, measure)) in
        ERRORS.into_iter().enumerate().filter(|(_, error)| error.0 != "pointwise")
    {
        let Some(errors) = batches.iter().map(|batch| batch.rms(measure)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let at = |shift: f64| errors.iter().map(|rms| rms.value + shift * rms.error).collect::<Vec<f64>>();
        let bars = Layer::new(Mark::ErrorBars { x: sizes.clone(), lower: at(-2.0), upper: at(2.0) });
        let mut layers = vec![bars, Layer::points(sizes.clone(), at(0.0)).faded(1.0).labelled(label)];
        // A rate has no constant, so its line is drawn through the last point.
        layers.push(match rate(key, simulation, outcome) {
            Some(rate) => {
                let constant = errors[errors.len() - 1].value / rate.at(sizes[sizes.len() - 1]);
                let heights = sizes.iter().map(|&n| constant * rate.at(n)).collect();
                Layer::dashed(sizes.clone(), heights).labelled(rate.to_string())
            }
            None => Layer::line(sizes.clone(), at(0.0)),
        });
        panel.layers.extend(layers.into_iter().map(|layer| layer.coloured(Colour::series(series))));
    }
    let radii: Option<Vec<f64>> =
        batches.iter().map(|batch| Some(batch.sets.as_ref()?.best_radius)).collect();
    let radii = radii.filter(|_| simulation.problem.operator() == Operator::Direct);
    panel.layers.extend(radii.map(|radii| Layer::line(sizes, radii).coloured(Colour::GREY).labelled("εn,0")));
    panel
}
