//! Benchmarks: regression.

fn main() {
    divan::main();
}
