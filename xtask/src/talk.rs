//! The tables and figures of `docs/theory.md`.

use anyhow::{Context, Result};
use eb_app::keywords::from_keywords;
use eb_app::simulate::{Batch, Model, SimulateOptions, Simulation};
use eb_app::theory::SetsOptions;
use eb_app::{Progress, Report};
use eb_core::prior::{Family, Law, Prior};
use eb_theory::{Constants, Operator, Problem, Rates, Truth};
use serde_json::{Value, json};

use crate::Item;
use crate::markdown::{Table, estimate};

pub fn items() -> Result<Vec<Item>> {
    let table = |name, table: Table| Item { path: "theory.md", table: Some(name), text: table.text() };
    let figure = |path, report: Report| {
        report.figure.context("there is no figure").map(|figure| Item {
            path,
            table: None,
            text: figure.svg(),
        })
    };
    let keywords = |object: Value| object.as_object().cloned().unwrap_or_default();
    let sets: SetsOptions = from_keywords(keywords(json!({ "beta": 1, "n": 1e6 })))?;
    let simulate: SimulateOptions = from_keywords(keywords(json!({ "n": [1e2, 1e3, 1e4, 1e5, 1e6] })))?;
    let (theorems, lower_bounds) = theorems()?;
    Ok(vec![
        table("small-balls", small_balls()?),
        table("best-radius", best_radius()?),
        table("boundary", boundary()?),
        table("conditions", conditions()?),
        table("theorems", theorems),
        table("models", models()?),
        Item { path: "theory-open.md", table: Some("lower-bounds"), text: lower_bounds.text() },
        figure("figures/sets.svg", sets.run(Progress::SILENT)?)?,
        figure("figures/simulate.svg", simulate.run(Progress::SILENT)?)?,
    ])
}

pub fn power(beta: f64) -> Result<Problem> {
    Ok(Problem::new(Truth::power(beta)?))
}

/// The talk's four families, with their symbols.
fn families() -> [(&'static str, Family); 4] {
    let sieve = Family::sieve(Law::Gaussian);
    [("Π_α", Family::regularity()), ("Π_τ", Family::scale()), ("Π_N", sieve), ("Π_γ", Family::exponential())]
}

fn small_balls() -> Result<Table> {
    const RADIUS: f64 = 0.02;
    let mut table = Table::new("prior | φ(r) | −log Π(‖θ − θ₀‖ ≤ r) | φ(r/2) | εₙ at n = 10⁶");
    let sieves = [Law::Gaussian, Law::Laplace, Law::ExpPower(0.5)].map(|law| Prior::sieve(100, law));
    let others =
        [Prior::regularity(1.0), Prior::regularity(2.0), Prior::scale(10.0, 1.0), Prior::exponential(0.1)];
    let (problem, matern) = (power(1.0)?, Family::matern().at(&[1.0, 1.0, 3.0]));
    for prior in others.into_iter().chain([Ok(matern)]).chain(sieves) {
        let prior = prior?;
        let bound = |radius| {
            problem.concentration(&prior, radius).map_or(String::new(), |at| format!("{:.1}", at.total()))
        };
        let (exact, eps) = (-problem.small_ball(&prior, RADIUS)?, problem.radius(&prior, 1e6)?);
        table.row([
            prior.to_string(),
            bound(RADIUS),
            format!("{exact:.5}"),
            bound(0.5 * RADIUS),
            format!("{eps:.7}"),
        ]);
    }
    Ok(table)
}

fn best_radius() -> Result<Table> {
    let mut table = Table::new("prior | β | n = 10⁴ | 10⁸ | 10¹² | best λ at 10⁸ | slope | theory | rate");
    let smoothnesses: [&[f64]; 4] = [&[0.5, 1.0, 2.0], &[0.5, 1.5, 3.0], &[1.0], &[1.0]];
    for ((symbol, family), betas) in families().into_iter().zip(smoothnesses) {
        for &beta in betas {
            let (problem, rate) = (power(beta)?, Rates::of(&family, beta, Operator::Direct)?.sharp);
            let [small, middle, next, large] =
                [1e4, 1e8, 1e10, 1e12].map(|n| problem.sets(&family, n, Constants::default()));
            let (middle, next) = (middle?, next?);
            let fall = middle.best_radius / next.best_radius * rate.log_factor(1e10) / rate.log_factor(1e8);
            let radii = [small?.best_radius, middle.best_radius, large?.best_radius]
                .map(|radius| format!("{radius:.5e}"));
            let rest = [
                eb_app::report::short(middle.best),
                format!("{:.4}", fall.log10() / 2.0),
                format!("{:.4}", rate.power),
            ];
            table.row(
                [symbol.to_owned(), beta.to_string()]
                    .into_iter()
                    .chain(radii)
                    .chain(rest)
                    .chain([rate.to_string()]),
            );
        }
    }
    Ok(table)
}

fn boundary() -> Result<Table> {
    let rates = Rates::of(&Family::scale(), 1.5, Operator::Direct)?;
    let mut table = Table::new("εₙ,₀ divided by | n = 10⁴ | 10⁸ | 10¹² | 10²⁰ | 10³⁰");
    let radius = |n: f64| Ok((n, power(1.5)?.sets(&Family::scale(), n, Constants::default())?.best_radius));
    let radii: Vec<(f64, f64)> =
        [1e4, 1e8, 1e12, 1e20, 1e30].into_iter().map(radius).collect::<Result<_>>()?;
    for (name, rate) in [("sharp", rates.sharp), ("the talk's", rates.talk.context("this is the boundary")?)]
    {
        let ratios = radii.iter().map(|&(n, radius)| format!("{:.3}", radius / rate.at(n)));
        table.row([format!("{name}: {rate}")].into_iter().chain(ratios));
    }
    Ok(table)
}

fn conditions() -> Result<Table> {
    let (problem, family) = (power(1.0)?, Family::regularity());
    let sets = problem.sets(&family, 1e6, Constants::default())?;
    let mut table = Table::new("condition | status | what is computed | figures");
    for condition in problem.conditions(&family, 1e6, &sets, sets.best)? {
        let figures =
            condition.figures.iter().map(|&(name, value)| format!("{name} {}", eb_app::report::short(value)));
        table.row([
            format!("{}. {}", condition.number, condition.name),
            format!("{:?}", condition.status).to_lowercase(),
            condition.finding.to_owned(),
            figures.collect::<Vec<_>>().join("; "),
        ]);
    }
    Ok(table)
}

/// Both theorems, and the lower bounds, from the same replicates.
fn theorems() -> Result<(Table, Table)> {
    let mut theorems = Table::new("prior | β | in Λ₀: n = 10² | 10⁴ | 10⁶ | mass: n = 10² | 10⁴ | 10⁶");
    let mut lower_bounds = Table::new("prior | β | n = 10² | 10⁴ | 10⁶");
    for ((symbol, family), beta) in
        families().into_iter().flat_map(|family| [0.5, 1.0, 2.0].map(|beta| (family.clone(), beta)))
    {
        let simulation =
            Simulation { replicates: 500, ..Simulation::new(family, power(beta)?, [1e2, 1e4, 1e6]) };
        let batches = simulation.run(Progress::SILENT)?.batches;
        let label = [symbol.to_owned(), beta.to_string()];
        let shares = batches.iter().map(Batch::in_probable_set);
        let masses = batches.iter().map(|batch| batch.mean(|replicate| replicate.mass));
        theorems.row(label.clone().into_iter().chain(shares.chain(masses).map(|share| estimate(share, 3))));
        let range = |batch: &Batch| {
            let quantile =
                |p| batch.quantile(|replicate| batch.relative_distance(replicate), p).unwrap_or(f64::NAN);
            format!("{:.2} to {:.2}", quantile(0.01), quantile(0.99))
        };
        lower_bounds.row(label.into_iter().chain(batches.iter().map(range)));
    }
    Ok((theorems, lower_bounds))
}

fn models() -> Result<Table> {
    let mut table = Table::new(
        "model | prior | β | least share in Λ₀ | least mass | L₂ slope | Hellinger slope | theory",
    );
    let [regularity, scale, sieve, _] = families();
    let rows = [
        (Model::Regression, &regularity, 1.0),
        (Model::Regression, &regularity, 2.0),
        (Model::Density, &scale, 1.0),
        (Model::Density, &sieve, 1.0),
    ];
    for (model, (symbol, family), beta) in rows {
        let defaults = Simulation::new(family.clone(), power(beta)?, [1e3, 1e4, 1e5]);
        let outcome =
            Simulation { model, replicates: 60, random_signs: true, ..defaults }.run(Progress::SILENT)?;
        let rate = outcome.rates.context("a built-in family has rates")?.sharp;
        let least = |of: &dyn Fn(&Batch) -> Option<_>| {
            let all = outcome.batches.iter().filter_map(of);
            estimate(all.min_by(|a: &eb_app::simulate::Estimate, b| a.value.total_cmp(&b.value)), 3)
        };
        table.row([
            format!("{model:?}").to_lowercase(),
            (*symbol).to_owned(),
            beta.to_string(),
            least(&Batch::in_probable_set),
            least(&|batch| batch.mean(|replicate| replicate.mass)),
            estimate(outcome.slope(|replicate| Some(replicate.l2), rate.log_power), 3),
            estimate(outcome.slope(|replicate| replicate.hellinger, rate.log_power), 3),
            format!("{:.3}", rate.power),
        ]);
    }
    Ok(table)
}
