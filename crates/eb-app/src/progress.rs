//! Tells a front end how far long work has come, and lets it stop the work.

use crate::{Error, Result};

type Listener<'a> = dyn Fn(&str, u64, u64) -> bool + Sync + 'a;

/// A listener that any thread may call.
#[derive(Clone, Copy)]
pub struct Progress<'a>(&'a Listener<'a>);

impl<'a> Progress<'a> {
    /// No one listens.
    pub const SILENT: Self = Self(&|_, _, _| true);

    /// `listener` hears the task, the units done and their total (0 if unknown). It returns false to stop.
    pub fn new(listener: &'a Listener<'a>) -> Self {
        Self(listener)
    }

    /// Reports progress; the error is [`Error::Interrupted`].
    pub fn update(self, task: &str, done: u64, total: u64) -> Result<()> {
        if (self.0)(task, done, total) { Ok(()) } else { Err(Error::Interrupted) }
    }
}
