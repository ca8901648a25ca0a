//! Work on many points, a chunk at a time.

use rayon::prelude::*;

/// The results of `work` on each `size` points, end to end. One chunk does not wake the threads.
pub(crate) fn in_chunks<T: Send + Clone>(
    at: &[f64],
    size: usize,
    work: impl Fn(&[f64]) -> Vec<T> + Sync + Send,
) -> Vec<T> {
    match at.len() {
        0 => Vec::new(),
        length if length <= size => work(at),
        _ => at.par_chunks(size).map(work).collect::<Vec<_>>().concat(),
    }
}
