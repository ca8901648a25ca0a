//! Seeded random numbers that do not depend on the number of threads.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// The generator behind every draw.
pub type Stream = rand_chacha::ChaCha8Rng;

/// The stream of task number `task` under `seed`. Streams are independent of each other.
pub fn stream(seed: u64, task: u64) -> Stream {
    let mut stream = Stream::seed_from_u64(seed);
    stream.set_stream(task);
    stream
}

/// One standard normal draw.
pub fn normal(stream: &mut Stream) -> f64 {
    stream.sample(StandardNormal)
}

/// One uniform draw from the open interval (0, 1).
pub fn uniform(stream: &mut Stream) -> f64 {
    stream.sample(rand_distr::Open01)
}

/// A position drawn with the probabilities `weights`, which sum to one.
pub fn pick(stream: &mut Stream, weights: impl IntoIterator<Item = f64>) -> usize {
    let (mut left, mut last) = (uniform(stream), 0);
    for (position, weight) in weights.into_iter().enumerate() {
        (left, last) = (left - weight, position);
        if left <= 0.0 {
            break;
        }
    }
    last
}
