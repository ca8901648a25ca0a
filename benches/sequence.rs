//! Benchmarks: sequence.

fn main() {
    divan::main();
}
