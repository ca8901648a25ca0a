//! Parsed columns, in memory up to a budget and in a temporary file beyond it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use crate::lines::LineMap;
use crate::{Error, Result};

/// The budget holds this many segments of the temporary file, so reading one back adds little to it.
const SEGMENTS_IN_BUDGET: usize = 16;

/// From this many rows on, a column takes its whole share of the budget at once.
const LARGE_ROWS: usize = 1 << 15;

/// The chosen columns of a table. A missing value is NaN, and a date is days since 1970-01-01.
#[derive(Debug, Default)]
pub struct Table {
    /// The first rows.
    head: Vec<Vec<f64>>,
    head_rows: usize,
    /// The middle rows, in segments that hold one column after another.
    file: Option<Mutex<File>>,
    segments: u64,
    segment_rows: usize,
    /// The last rows, up to a segment.
    tail: Vec<Vec<f64>>,
    rows: u64,
    pub(crate) line_map: LineMap,
    pub(crate) dates: Vec<bool>,
    pub(crate) groups: Vec<String>,
    pub(crate) notes: Vec<String>,
}

impl Table {
    pub(crate) fn new(columns: usize, memory: usize) -> Self {
        let head_rows = (memory / size_of::<f64>() / columns).max(SEGMENTS_IN_BUDGET);
        let empty = vec![Vec::new(); columns];
        let segment_rows = head_rows / SEGMENTS_IN_BUDGET;
        Self { head: empty.clone(), tail: empty, head_rows, segment_rows, ..Self::default() }
    }

    pub(crate) fn append(&mut self, columns: &[Vec<f64>]) -> Result<()> {
        let (mut from, rows) = (0, columns[0].len());
        while from < rows {
            // Only once more rows come, so that the last is always in memory.
            if self.tail[0].len() == self.segment_rows {
                self.spill().map_err(Error::Spill)?;
            }
            let (part, capacity) = match self.head[0].len() < self.head_rows {
                true => (&mut self.head, self.head_rows),
                false => (&mut self.tail, self.segment_rows),
            };
            // Untouched pages cost nothing, while growing by steps would copy a large column, and briefly hold it twice.
            if part[0].len() >= LARGE_ROWS {
                part.iter_mut().for_each(|column| _ = column.try_reserve_exact(capacity - column.len()));
            }
            let to = rows.min(from + capacity - part[0].len());
            part.iter_mut().zip(columns).for_each(|(all, new)| all.extend_from_slice(&new[from..to]));
            from = to;
        }
        self.rows += rows as u64;
        Ok(())
    }

    fn spill(&mut self) -> std::io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(Mutex::new(tempfile::tempfile()?)),
        };
        for column in &mut self.tail {
            file.get_mut().unwrap_or_else(PoisonError::into_inner).write_all(bytemuck::cast_slice(column))?;
            column.clear();
        }
        self.segments += 1;
        Ok(())
    }

    /// Some of the last rows, by column.
    pub(crate) fn latest(&self) -> &[Vec<f64>] {
        if self.tail[0].is_empty() { &self.head } else { &self.tail }
    }

    pub(crate) fn drop_last_row(&mut self) {
        let part = if self.tail[0].is_empty() { &mut self.head } else { &mut self.tail };
        part.iter_mut().for_each(|column| _ = column.pop());
        self.rows -= 1;
    }

    /// The number of rows, with those that have missing values.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The line of the input, from 1, on which a row starts.
    pub fn line(&self, row: u64) -> u64 {
        self.line_map.line(row)
    }

    /// Whether the column at this position among those chosen holds dates.
    pub fn is_date(&self, column: usize) -> bool {
        self.dates.get(column).is_some_and(|&date| date)
    }

    /// The labels in order of appearance. The last column holds each row's position in this list.
    pub fn groups(&self) -> &[String] {
        &self.groups
    }

    /// What a user should know about how the text was read.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The whole columns, if they fit the memory budget.
    pub fn resident(&self) -> Option<Vec<&[f64]>> {
        (self.head[0].len() as u64 == self.rows).then(|| slices(&self.head))
    }

    /// Visits all rows in order, a piece at a time: the position of its first row, and its columns.
    pub fn scan<E: From<Error>>(
        &self,
        mut visit: impl FnMut(u64, &[&[f64]]) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        visit(0, &slices(&self.head))?;
        let mut row = self.head[0].len() as u64;
        if let Some(file) = &self.file {
            let mut segment = vec![0.0; self.segment_rows * self.head.len()];
            for index in 0..self.segments {
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut segment);
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                let found = file.seek(SeekFrom::Start(index * bytes.len() as u64));
                found.and_then(|_| file.read_exact(bytes)).map_err(Error::Spill)?;
                drop(file);
                visit(row, &segment.chunks(self.segment_rows).collect::<Vec<_>>())?;
                row += self.segment_rows as u64;
            }
        }
        if row < self.rows { visit(row, &slices(&self.tail)) } else { Ok(()) }
    }
}

fn slices(columns: &[Vec<f64>]) -> Vec<&[f64]> {
    columns.iter().map(Vec::as_slice).collect()
}
