//! The `ebayes` command.

fn main() -> std::process::ExitCode {
    // Once glibc has freed a large block it stops handing the heap back, page by page, between matrices.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    eb_cli::main(std::env::args_os()).into()
}
