//! What a command found, and its views.

mod csv;
mod json;
mod words;

use eb_core::prior::Description;
use eb_plot::Figure;
use serde::Serialize;
use serde_json::{Map, Value};

pub use self::csv::write_csv;
pub use self::json::write_json;
pub use self::words::{aligned, counted, short};
pub(crate) use self::words::{listed, precise};

/// The result of a command.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The keys of the JSON object, other than the columns and the warnings.
    pub facts: Map<String, Value>,
    /// Of equal length: the CSV table, and arrays in the JSON object.
    pub columns: Vec<Column>,
    /// The reports of groups that were fitted apart, by name.
    pub groups: Option<Vec<(String, Report)>>,
    /// The readable summary.
    pub text: String,
    /// What a user should know before trusting the result.
    pub warnings: Vec<String>,
    /// The picture, if the command has one.
    pub figure: Option<Figure>,
}

/// A named column of results.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its key in JSON and its header in CSV.
    pub name: String,
    /// A value that is not finite is written as `null` in JSON.
    pub values: Vec<f64>,
    /// Whether the values are days since 1970-01-01, to be written as dates.
    pub dates: bool,
}

impl Report {
    /// Adds a fact.
    pub fn fact(mut self, name: &str, value: impl Serialize) -> Self {
        self.facts.insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Adds the fact `prior`: the family, and its hyper-parameters by option name.
    pub fn prior(self, prior: &Description) -> Self {
        let mut object = Map::from_iter([("family".to_owned(), prior.family.clone().into())]);
        object.extend(prior.g.map(|law| ("g".to_owned(), law.to_string().into())));
        for (name, value) in &prior.values {
            object
                .insert(name.clone(), if name == "terms" { (*value as u64).into() } else { (*value).into() });
        }
        self.fact("prior", object)
    }

    /// Adds a column of numbers.
    pub fn column(mut self, name: &str, values: Vec<f64>) -> Self {
        self.columns.push(Column { name: name.to_owned(), values, dates: false });
        self
    }

    /// Adds a line to the summary: a topic, and what there is to say about it.
    pub fn line(mut self, topic: &str, text: impl std::fmt::Display) -> Self {
        self.text += &format!("{topic:<13} {text}\n");
        self
    }

    /// The column called `name`, or an empty one.
    pub fn values(&self, name: &str) -> &[f64] {
        self.columns.iter().find(|column| column.name == name).map_or(&[], |column| &column.values)
    }
}

impl Column {
    /// Whether the column holds dates of which some have a time of day.
    fn has_times(&self) -> bool {
        self.dates && self.values.iter().any(|day| day.fract() != 0.0)
    }
}

/// Writes `count` items in order, formatting a batch of them on all threads while memory stays small.
fn write_in_parallel(
    output: &mut dyn std::io::Write,
    count: usize,
    per_piece: usize,
    format: impl Fn(&mut Vec<u8>, usize) + Sync,
) -> std::io::Result<()> {
    use rayon::prelude::*;
    const PIECES_A_BATCH: usize = 64;
    let piece = |piece: usize| {
        let mut text = Vec::new();
        (piece * per_piece..count.min((piece + 1) * per_piece)).for_each(|item| format(&mut text, item));
        text
    };
    let pieces = count.div_ceil(per_piece);
    if pieces == 1 {
        return output.write_all(&piece(0));
    }
    (0..pieces).step_by(PIECES_A_BATCH).try_for_each(|first| {
        let batch: Vec<_> = (first..pieces.min(first + PIECES_A_BATCH)).into_par_iter().map(piece).collect();
        batch.iter().try_for_each(|text| output.write_all(text))
    })
}

/// Numbers that one thread formats at a time: about 100 kB of text.
const NUMBERS_A_PIECE: usize = 4096;
