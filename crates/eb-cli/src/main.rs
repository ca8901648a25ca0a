//! The `ebayes` command.

fn main() -> std::process::ExitCode {
    eb_cli::main(std::env::args_os()).into()
}
