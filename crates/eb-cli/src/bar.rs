//! The progress bar, which appears only on a terminal and only once work has proved long.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const DELAY: Duration = Duration::from_millis(400);

pub(crate) struct Bar {
    appears: Option<Instant>,
    shown: Mutex<Option<ProgressBar>>,
}

impl Bar {
    pub fn new(is_terminal: bool) -> Self {
        Self { appears: is_terminal.then(|| Instant::now() + DELAY), shown: Mutex::new(None) }
    }

    /// A `total` of 0 is unknown.
    pub fn update(&self, task: &str, done: u64, total: u64) {
        if self.appears.is_none_or(|appears| Instant::now() < appears) {
            return;
        }
        let Ok(mut shown) = self.shown.try_lock() else { return };
        if let Some(finished) = shown.take_if(|bar| bar.message() != task) {
            finished.finish_and_clear();
        }
        let start = || {
            let template = if total == 0 {
                "{msg} {spinner} {elapsed}"
            } else {
                "{msg} [{bar:30}] {percent}%, {eta} left"
            };
            let style =
                ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar =
                ProgressBar::new(total).with_style(style.progress_chars("=> ")).with_message(task.to_owned());
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        };
        shown.get_or_insert_with(start).set_position(done);
    }

    /// For work that reports its progress; Ctrl-C needs no help to stop a process.
    pub fn listener(&self) -> impl Fn(&str, u64, u64) -> bool + Sync {
        |task, done, total| {
            self.update(task, done, total);
            true
        }
    }

    pub fn clear(&self) {
        if let Some(bar) = self.shown.lock().ok().and_then(|mut shown| shown.take()) {
            bar.finish_and_clear();
        }
    }
}
