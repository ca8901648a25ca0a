//! The `ebayes` command: its arguments, its files and its exit status.
//!
//! ```
//! let mut table = "y\n2.1\n-0.9\n0.5\n0.1\n".as_bytes();
//! let (mut output, mut errors) = (Vec::new(), Vec::new());
//! let status = eb_cli::run(["ebayes", "denoise", "-", "--sigma", "0.1", "--json"], &mut table, &mut output, &mut errors);
//! assert_eq!(status, 0);
//! assert!(output.starts_with(br#"{"n":4,"#));
//! ```

mod arguments;
mod bar;
mod commands;
mod input;
mod output;
mod theory;

use std::ffi::OsString;
use std::io::{IsTerminal, Read, Write};

use clap::Parser;
use eb_app::Error;

use crate::arguments::Arguments;
use crate::bar::Bar;

const DONE: u8 = 0;
/// The data cannot be read or fitted, or a result cannot be written.
const FAILED: u8 = 1;
const WRONG_USAGE: u8 = 2;

/// The standard streams, and the progress bar that shares standard error.
struct Console<'a> {
    input: &'a mut (dyn Read + Send),
    output: &'a mut (dyn Write + Send),
    errors: &'a mut (dyn Write + Send),
    bar: &'a Bar,
}

/// Runs the command on the process's own streams, and returns its exit status. The first argument is the
/// program's name.
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let (mut input, mut output, mut errors) = (std::io::stdin(), std::io::stdout(), std::io::stderr());
    let bar = Bar::new(errors.is_terminal());
    let console = Console { input: &mut input, output: &mut output, errors: &mut errors, bar: &bar };
    execute(arguments.into_iter().map(Into::into).collect(), console)
}

/// Like [`main`], on other streams and without a progress bar.
pub fn run(
    arguments: impl IntoIterator<Item = impl Into<OsString>>,
    input: &mut (dyn Read + Send),
    output: &mut (dyn Write + Send),
    errors: &mut (dyn Write + Send),
) -> u8 {
    execute(
        arguments.into_iter().map(Into::into).collect(),
        Console { input, output, errors, bar: &Bar::new(false) },
    )
}

fn execute(arguments: Vec<OsString>, mut console: Console) -> u8 {
    let outcome = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => {
            eb_app::with_threads(arguments.threads, || commands::run(&arguments.command, &mut console))
        }
        Err(error) if error.use_stderr() => {
            console.tell(error.to_string().trim_end());
            return WRONG_USAGE;
        }
        Err(help) => console.print(|output| write!(output, "{help}")),
    };
    let (status, message) = match outcome {
        Ok(()) => return DONE,
        Err(Error::Setting { name, reason }) => {
            (WRONG_USAGE, format!("--{}: {reason}", name.replace('_', "-")))
        }
        Err(error) => (FAILED, error.to_string()),
    };
    console.tell(&format!("error: {message}"));
    status
}

impl Console<'_> {
    /// Writes to standard output. A reader that has seen enough and closed the pipe is no error.
    fn print(&mut self, content: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> eb_app::Result<()> {
        self.bar.clear();
        let mut buffered = std::io::BufWriter::with_capacity(1 << 16, &mut self.output);
        match content(&mut buffered).and_then(|()| buffered.flush()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                Err(Error::data(format!("cannot write to standard output: {error}")))
            }
            _ => Ok(()),
        }
    }

    fn tell(&mut self, message: &str) {
        self.bar.clear();
        // If standard error fails, there is nowhere left to say so.
        let _ = self.errors.write_all(format!("{message}\n").as_bytes());
    }
}
