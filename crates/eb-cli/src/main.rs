//! The `ebayes` command.

fn main() -> std::process::ExitCode {
    // A small fit takes about as long as these two save.
    // Once glibc has freed a large block it stops handing the heap back, page by page, between matrices.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    // With this thread in the pool, one fewer is started and none is waited for. Any other pool would also do.
    let _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    eb_cli::main(std::env::args_os()).into()
}
