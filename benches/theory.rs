//! Benchmarks: theory.

fn main() {
    divan::main();
}
