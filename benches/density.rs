//! Benchmarks: density.

fn main() {
    divan::main();
}
