//! Runs Rust work without the GIL, while Ctrl-C is still heard.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use eb_app::{Progress, Result, with_threads};
use pyo3::prelude::*;

use crate::convert::raise;

/// Work on fewer values than this ends before anyone could interrupt it, so it is spared a thread of its own.
pub const BRIEF: usize = 1_000_000;
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// To be called in a forked child.
#[pyfunction]
pub fn note_fork() {
    IS_FORKED.store(true, Relaxed);
}

/// A forked child inherits the shared pool without its threads, and would wait for them for ever.
fn thread_count(asked: Option<i64>) -> Option<usize> {
    let is_forked = IS_FORKED.load(Relaxed);
    let for_child = || is_forked.then(|| std::thread::available_parallelism().map_or(1, usize::from));
    asked.map(|count| usize::try_from(count).unwrap_or(0)).or_else(for_child)
}

/// Runs work that cannot be stopped half way.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    run(py, None, false, |_| work())
}

/// Runs `work`; if it `is_long`, on another thread, while this one looks out for signals.
pub fn run<T: Send>(
    py: Python,
    threads: Option<i64>,
    is_long: bool,
    work: impl FnOnce(Progress) -> Result<T> + Send,
) -> PyResult<T> {
    let threads = thread_count(threads);
    if !is_long {
        return py.detach(|| with_threads(threads, || work(Progress::SILENT))).map_err(raise);
    }
    let stopped = AtomicBool::new(false);
    let signal = Mutex::new(None);
    let outcome = py.detach(|| {
        std::thread::scope(|scope| {
            let (running, finished) = channel::<()>();
            let worker = scope.spawn(|| {
                let _running = running;
                with_threads(threads, || work(Progress::new(&|_, _, _| !stopped.load(Relaxed))))
            });
            while !stopped.load(Relaxed)
                && finished.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout)
            {
                if let (Err(error), Ok(mut signal)) = (Python::attach(|py| py.check_signals()), signal.lock())
                {
                    *signal = Some(error);
                    stopped.store(true, Relaxed);
                }
            }
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    });
    signal.into_inner().ok().flatten().map_or_else(|| outcome.map_err(raise), Err)
}
