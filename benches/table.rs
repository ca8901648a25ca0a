//! Benchmarks: table.

fn main() {
    divan::main();
}
