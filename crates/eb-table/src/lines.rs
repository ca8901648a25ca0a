//! The line on which each row stands.

/// From `row` on, each row lies `step` lines below the one before.
#[derive(Clone, Copy, Debug)]
struct Run {
    row: u64,
    line: u64,
    step: u64,
}

impl Run {
    fn line_of(&self, row: u64) -> u64 {
        self.line + (row - self.row) * self.step
    }
}

/// A map from rows to lines, whose size grows only with the irregularities of the text.
#[derive(Debug, Default)]
pub(crate) struct LineMap(Vec<Run>);

impl LineMap {
    /// Records the line of the next row.
    #[inline]
    pub fn push(&mut self, row: u64, line: u64) {
        match self.0.last_mut() {
            Some(run) if run.line_of(row) == line => {}
            Some(run) if run.row + 1 == row => run.step = line - run.line,
            _ => self.0.push(Run { row, line, step: 1 }),
        }
    }

    /// Adds the map of a later block, which counts from these offsets.
    pub fn append(&mut self, block: &Self, rows: u64, lines: u64) {
        self.0.extend(block.0.iter().map(|run| Run { row: run.row + rows, line: run.line + lines, ..*run }));
    }

    pub fn line(&self, row: u64) -> u64 {
        let after = self.0.partition_point(|run| run.row <= row);
        after.checked_sub(1).map_or(0, |run| self.0[run].line_of(row))
    }
}
