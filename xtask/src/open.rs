//! The tables of `docs/theory-open.md`. Unless one says otherwise, the prior is Π_α and β = 1.

use anyhow::{Context, Result};
use eb_app::Progress;
use eb_app::simulate::{Batch, Outcome, Replicate, Simulation};
use eb_core::Method;
use eb_core::prior::Family;
use eb_theory::{Operator, Problem, Rate, Truth};

use crate::Item;
use crate::markdown::{Table, estimate};
use crate::talk::power;

const SIZES: [f64; 3] = [1e4, 1e6, 1e8];

pub fn items() -> Result<Vec<Item>> {
    let table = |name, table: Table| Item { path: "theory-open.md", table: Some(name), text: table.text() };
    let by_method = Method::ALL.map(|method| run(Simulation { method, ..standard(power(1.0)?, &SIZES) }));
    let by_method: Vec<Outcome> = by_method.into_iter().collect::<Result<_>>()?;
    let (inverse, blurred) = inverse()?;
    Ok(vec![
        table("methods", methods(&by_method)),
        table("inverse", inverse),
        table("metrics", metrics(&by_method[0])?),
        table("coverage", coverage(&by_method, &blurred)),
        table("gap", gap()?),
    ])
}

fn standard(problem: Problem, sizes: &[f64]) -> Simulation {
    Simulation::new(Family::regularity(), problem, sizes)
}

fn run(simulation: Simulation) -> Result<Outcome> {
    Ok(simulation.run(Progress::SILENT)?)
}

fn l2(replicate: &Replicate) -> Option<f64> {
    Some(replicate.l2)
}

fn errors(outcome: &Outcome) -> impl Iterator<Item = String> {
    outcome.batches.iter().map(|batch| estimate(batch.rms(l2), 6))
}

fn methods(by_method: &[Outcome]) -> Table {
    let mut table = Table::new("method | error at n = 10⁴ | 10⁶ | 10⁸ | slope (theory 0.333)");
    for (method, outcome) in Method::ALL.iter().zip(by_method) {
        table.row(
            [method.to_string()]
                .into_iter()
                .chain(errors(outcome))
                .chain([estimate(outcome.slope(l2, 0.0), 4)]),
        );
    }
    table
}

/// The table, and the outcomes of the mildly ill-posed problems.
fn inverse() -> Result<(Table, Vec<Outcome>)> {
    let mut table =
        Table::new("κᵢ | error at n = 10⁶ | 10⁹ | 10¹² | slope without the log factor | theory | rate");
    let mut outcomes = Vec::new();
    for (name, operator) in
        [("1/i", Operator::Decay(1.0)), ("1/i²", Operator::Decay(2.0)), ("e^(−i/2)", Operator::Damping(0.5))]
    {
        let outcome = run(standard(power(1.0)?.through(operator)?, &[1e6, 1e9, 1e12]))?;
        let rate = outcome.rates.context("a built-in family has rates")?.sharp;
        let theory =
            [estimate(outcome.slope(l2, rate.log_power), 4), format!("{:.4}", rate.power), rate.to_string()];
        table.row([name.to_owned()].into_iter().chain(errors(&outcome)).chain(theory));
        outcomes.push(outcome);
    }
    outcomes.truncate(2);
    Ok((table, outcomes))
}

fn metrics(aligned: &Outcome) -> Result<Table> {
    let mixed = run(Simulation { random_signs: true, ..standard(power(1.0)?, &SIZES) })?;
    let mut table = Table::new("error | signs | slope | without the log factor | expected | rate");
    for (signs, outcome) in [("equal", aligned), ("random", &mixed)] {
        let mut row = |name: &str, measure: fn(&Replicate) -> Option<f64>, rate: Rate| {
            let slopes =
                [0.0, rate.log_power].map(|log_power| estimate(outcome.slope(measure, log_power), 3));
            let theory = [format!("{:.3}", rate.power), rate.to_string()];
            table.row([name, signs].map(String::from).into_iter().chain(slopes).chain(theory));
        };
        row("L₂", l2, Rate::polynomial(1.0 / 3.0));
        row("at t = 0.3", |replicate| Some(replicate.pointwise), Rate::polynomial(1.0 / 3.0));
        row("sup norm", |replicate| replicate.sup, Rate::sup_norm(1.0, signs == "equal"));
    }
    Ok(table)
}

fn coverages(batch: &Batch) -> [String; 3] {
    [1.0, 1.5, 2.0].map(|blow_up| estimate(batch.coverage(blow_up), 3))
}

fn coverage(by_method: &[Outcome], blurred: &[Outcome]) -> Table {
    let mut table = Table::new("ball | n | L = 1 | L = 1.5 | L = 2");
    let names = ["empirical", "hierarchical", "empirical, κᵢ = 1/i", "empirical, κᵢ = 1/i²"];
    for (name, outcome) in names.into_iter().zip(by_method[..2].iter().chain(blurred)) {
        for batch in &outcome.batches {
            table.row([name.to_owned(), format!("{:e}", batch.n)].into_iter().chain(coverages(batch)));
        }
    }
    table
}

fn gap() -> Result<Table> {
    let value = |i: i32| if i <= 2 || i > 100 { f64::from(i).powf(-1.5) } else { 0.0 };
    let problem = Problem::new(Truth::listed(&(1..=200).map(value).collect::<Vec<_>>())?);
    let mut table = Table::new("method | n | median error / radius | L = 1 | L = 1.5 | L = 2");
    for method in [Method::Mmle, Method::Hierarchical] {
        for batch in run(Simulation { method, ..standard(problem.clone(), &[1e5, 1e6, 1e7, 1e8]) })?.batches {
            let ratio = batch
                .quantile(|replicate| Some(replicate.l2 / replicate.ball?), 0.5)
                .context("there are balls")?;
            table.row(
                [method.to_string(), format!("{:e}", batch.n), format!("{ratio:.2}")]
                    .into_iter()
                    .chain(coverages(&batch)),
            );
        }
    }
    Ok(table)
}
