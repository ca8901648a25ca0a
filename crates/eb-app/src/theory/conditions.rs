//! `theory conditions`.

use eb_theory::{Condition, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::SetsOptions;
use crate::report::short;
use crate::{Progress, Report, Result};

/// The ten conditions of the two theorems, each as an identity, a computed bound or a statement
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct ConditionsOptions {
    /// The sets that the conditions refer to. They are taken at the given λ, or else at the best.
    #[command(flatten)]
    #[serde(flatten)]
    pub sets: SetsOptions,
}

impl ConditionsOptions {
    /// Computes what can be computed of each condition.
    pub fn run(&self, _: Progress) -> Result<Report> {
        let found = self.sets.find()?;
        let value = found.given.unwrap_or(found.sets.best);
        let conditions = found.problem.conditions(&found.family, found.n, &found.sets, value)?;
        let mut report = found
            .summary()
            .fact("at", value)
            .fact("conditions", conditions.iter().map(object).collect::<Vec<_>>())
            .line(
                "conditions",
                format!("at {} = {}, with w = M_n, E = n ε_n,0² and ζ = 1/2", found.sets.name, short(value)),
            );
        report.text += "\n";
        report.text.extend(conditions.iter().map(paragraph));
        report.text += "\nTheorem 1 needs 1 to 8, and Theorem 2 all ten. They are asymptotic, so no single n settles them.\n";
        Ok(report)
    }
}

fn object(Condition { number, name, status, finding, figures }: &Condition) -> Value {
    let figures: Map<String, Value> =
        figures.iter().map(|&(name, value)| (name.to_owned(), value.into())).collect();
    json!({ "number": number, "name": name, "status": status, "finding": finding, "figures": figures })
}

fn paragraph(Condition { number, name, status, finding, figures }: &Condition) -> String {
    let status = match status {
        Status::Exact => "exact",
        Status::Bound => "bound",
        Status::Stated => "stated",
    };
    let figures: Vec<String> =
        figures.iter().map(|(name, value)| format!("{name} {}", short(*value))).collect();
    let first = format!("{number:>2}  {name:<23} {status:<7} {}", figures.join(";  "));
    format!("{}\n      {finding}\n", first.trim_end())
}
