//! Threads take turns to read a block, parse their blocks at once, and add them to the table in order.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::blocks::Blocks;
use crate::error::excerpt;
use crate::layout::footer;
use crate::parse::{Fault, Parsed, Parser, Role};
use crate::record::first_line;
use crate::totals::ends_in_total;
use crate::{Error, Result, Table, cell};

/// The stated limit on the number of groups.
const MOST_GROUPS: usize = 1_000_000;
/// Reading is serial, so more threads than this only wait for it.
const MOST_THREADS: usize = 16;

struct Block {
    rows: Parsed,
    bytes: u64,
    fault: Option<Fault>,
    /// The first line of the footer that follows the rows.
    footer: Option<String>,
}

/// The table so far, and the blocks that wait for an earlier one.
struct Assembly {
    table: Table,
    codes: HashMap<String, f64>,
    waiting: BTreeMap<u64, Result<Block>>,
    spare: Vec<Parsed>,
    next: u64,
    line: u64,
    bytes: u64,
    doubtful_comment: Option<u64>,
    failure: Option<Error>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn run(
    blocks: Blocks,
    parser: &Parser,
    table: Table,
    progress: &(dyn Fn(u64) -> bool + Sync),
) -> Result<Table> {
    let is_short = blocks.is_short();
    let has_labels = parser.roles.contains(&Role::Label);
    let source = Mutex::new((blocks, 0));
    let finished = AtomicBool::new(false);
    let assembly = Mutex::new(Assembly::new(table, parser.layout.line));
    let work = || {
        let (mut text, mut rows) = (Vec::new(), Parsed::default());
        loop {
            let mut source = lock(&source);
            if finished.load(Relaxed) {
                return;
            }
            let (is_last, index) = (source.0.next(&mut text, parser.layout.delimiter), source.1);
            source.1 += 1;
            finished.fetch_or(!matches!(is_last, Ok(false)), Relaxed);
            drop(source);

            let block = is_last.map(|is_last| parse(&text, is_last, parser, rows));
            let mut assembly = lock(&assembly);
            assembly.accept(index, block, has_labels, progress);
            finished.fetch_or(assembly.failure.is_some(), Relaxed);
            rows = assembly.spare.pop().unwrap_or_default();
        }
    };
    if is_short {
        work();
    } else {
        rayon::scope(|scope| {
            (0..rayon::current_num_threads().min(MOST_THREADS)).for_each(|_| scope.spawn(|_| work()))
        });
    }
    assembly.into_inner().unwrap_or_else(PoisonError::into_inner).finish()
}

fn parse(text: &[u8], is_last: bool, parser: &Parser, mut rows: Parsed) -> Block {
    let footer = is_last.then(|| footer::find(text, parser.layout, parser.missing)).flatten();
    let fault = parser.parse(&text[..footer.unwrap_or(text.len())], &mut rows).err();
    Block { rows, bytes: text.len() as u64, fault, footer: footer.map(|at| excerpt(first_line(&text[at..]))) }
}

impl Assembly {
    fn new(table: Table, line: u64) -> Self {
        let (codes, waiting, spare) = Default::default();
        Self { table, codes, waiting, spare, next: 0, line, bytes: 0, doubtful_comment: None, failure: None }
    }

    fn accept(&mut self, index: u64, block: Result<Block>, has_labels: bool, progress: &dyn Fn(u64) -> bool) {
        self.waiting.insert(index, block);
        while self.failure.is_none()
            && let Some(block) = self.waiting.remove(&self.next)
        {
            self.next += 1;
            self.failure = match block {
                Ok(block) => self.append(block, has_labels).err(),
                Err(Error::Table(reason)) => Some(Error::Line { line: self.line, reason }),
                Err(error) => Some(error),
            };
            if !progress(self.bytes) {
                self.failure.get_or_insert(Error::Interrupted);
            }
        }
    }

    fn append(&mut self, Block { mut rows, bytes, fault, footer }: Block, has_labels: bool) -> Result<()> {
        if let Some((line, reason)) = fault {
            return Err(Error::Line { line: self.line + line, reason });
        }
        if let Some(column) = rows.columns.last_mut().filter(|_| has_labels) {
            let codes: Vec<f64> = rows.labels.drain(..).map(|label| self.code(label)).collect();
            column.iter_mut().filter(|code| !code.is_nan()).for_each(|code| *code = codes[*code as usize]);
            if self.codes.len() > MOST_GROUPS {
                return Err(Error::Table(format!("there are more groups than the limit of {MOST_GROUPS}")));
            }
        }
        self.table.line_map.append(&rows.line_map, self.table.rows(), self.line);
        self.table.append(&rows.columns)?;
        self.doubtful_comment = self.doubtful_comment.or(rows.doubtful_comment.map(|line| self.line + line));
        self.line += rows.lines;
        self.bytes += bytes;
        if let Some(text) = footer {
            self.table
                .notes
                .push(format!("the text from line {} on is left out as a footer: {text}", self.line));
        }
        self.spare.push(rows);
        Ok(())
    }

    fn code(&mut self, label: String) -> f64 {
        *self.codes.entry(label).or_insert_with_key(|label| {
            self.table.groups.push(label.clone());
            (self.table.groups.len() - 1) as f64
        })
    }

    fn finish(mut self) -> Result<Table> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        if ends_in_total(&self.table, self.table.dates.len())? {
            let line = self.table.line(self.table.rows() - 1);
            self.table
                .notes
                .push(format!("line {line} holds the sum of the rows above it, and is left out as a total"));
            self.table.drop_last_row();
        }
        if let Some(line) = self.doubtful_comment {
            self.table.notes.push(format!(
                "line {line} starts with # and is read as a comment; if it is a row, quote its first cell"
            ));
        }
        self.table.notes.extend(similar_groups(&self.table.groups));
        Ok(self.table)
    }
}

/// A note on two groups that may be one group typed in two ways.
fn similar_groups(groups: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    let mut words = groups
        .iter()
        .filter(|name| !name.contains(|letter: char| letter.is_ascii_digit() || "+-<>".contains(letter)));
    words.find_map(|name| {
        let [one, other] = [seen.insert(cell::loose(name), name)?, name].map(|name| excerpt(name.as_bytes()));
        Some(format!(
            "the groups {one} and {other} differ only in letter case or punctuation, and are kept apart"
        ))
    })
}
