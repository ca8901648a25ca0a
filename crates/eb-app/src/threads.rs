//! Runs work on a chosen number of threads.

use crate::{Error, Result};

const MOST_THREADS: usize = 1024;

/// Runs `work` on this many threads, or on one a core.
pub fn with_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let Some(threads) = threads else { return work() };
    if !(1..=MOST_THREADS).contains(&threads) {
        return Err(Error::setting("threads", format!("must be from 1 to {MOST_THREADS}, not {threads}")));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| Error::setting("threads", error.to_string()))?.install(work)
}
