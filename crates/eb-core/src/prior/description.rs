//! A prior as plain data.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Law;

/// A family's name and hyper-parameters, spelt as the options that would fix them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// The family's name, such as `regularity`.
    pub family: String,
    /// The coordinate law of a sieve.
    pub g: Option<Law>,
    /// Each hyper-parameter's name and value.
    pub values: Vec<(String, f64)>,
}

impl Description {
    /// A description with no coordinate law.
    pub fn new<'a>(family: &str, values: impl IntoIterator<Item = (&'a str, f64)>) -> Self {
        let values = values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self { family: family.to_owned(), g: None, values }
    }

    /// The hyper-parameter called `name`.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.values.iter().find(|(known, _)| known == name).map(|&(_, value)| value)
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.family)?;
        if let Some(law) = self.g {
            write!(f, ", g = {law}")?;
        }
        self.values.iter().try_for_each(|(name, value)| write!(f, ", {name} = {}", Short(*value)))
    }
}

/// A number shown to four significant digits, or in full if it is a modest whole number.
pub struct Short(pub f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded: f64 = format!("{:.3e}", self.0).parse().unwrap_or(self.0);
        match self.0.abs() {
            size if size < 1e9 && size.fract() == 0.0 => write!(f, "{}", self.0),
            1e-4..1e6 => write!(f, "{rounded}"),
            _ => write!(f, "{rounded:e}"),
        }
    }
}
