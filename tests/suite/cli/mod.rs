//! The command, as its users run it.

mod dates;
mod files;
mod groups;
mod outputs;
mod saved;
mod usage;

use std::path::PathBuf;

use eb_core::numeric::random;
use serde_json::Value;

/// What a run left behind.
struct Run {
    status: u8,
    output: String,
    errors: String,
}

/// Runs the words of `command` with `input` on standard input.
fn ebayes(command: &str, input: &str) -> Run {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let arguments = std::iter::once("ebayes").chain(command.split_whitespace());
    let status = eb_cli::run(arguments, &mut input.as_bytes(), &mut output, &mut errors);
    Run { status, output: String::from_utf8(output).unwrap(), errors: String::from_utf8(errors).unwrap() }
}

/// The JSON of a run that must succeed.
#[track_caller]
fn json(command: &str, input: &str) -> Value {
    let run = ebayes(&format!("{command} --json"), input);
    assert_eq!(run.status, 0, "{command}: {}", run.errors);
    serde_json::from_str(&run.output).unwrap()
}

#[track_caller]
fn assert_refused(command: &str, input: &str, status: u8, cause: &str) {
    let run = ebayes(command, input);
    assert!(
        run.status == status && run.errors.contains(cause),
        "{command}: status {}, {}",
        run.status,
        run.errors
    );
    assert_eq!(run.output, "", "{command}");
}

#[track_caller]
fn numbers(array: &Value) -> Vec<f64> {
    array.as_array().unwrap().iter().map(|value| value.as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_close(found: &Value, expected: &Value, tolerance: f64) {
    let (found, expected) = (numbers(found), numbers(expected));
    let gap = found.iter().zip(&expected).map(|(one, other)| (one - other).abs()).fold(0.0, f64::max);
    assert!(found.len() == expected.len() && gap <= tolerance, "apart by {gap}");
}

/// 200 even x in [0, 1], and sin 2πx with noise of sd 0.3.
fn wave() -> Vec<(f64, f64)> {
    let mut stream = random::stream(1, 0);
    let point = |x: f64| (x, (std::f64::consts::TAU * x).sin() + 0.3 * random::normal(&mut stream));
    (0..200).map(|i| f64::from(i) / 199.0).map(point).collect()
}

/// A header, and the wave's points as `row` writes them from their index, x and y.
fn table(header: &str, row: impl Fn(usize, f64, f64) -> String) -> String {
    let rows = wave().into_iter().enumerate().map(|(index, (x, y))| row(index, x, y) + "\n");
    format!("{header}\n{}", rows.collect::<String>())
}

fn clean() -> String {
    table("x,y", |_, x, y| format!("{x},{y}"))
}

fn example(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../examples/{name}.csv", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A temporary folder.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        PathBuf::from(self.0.path()).join(name).display().to_string()
    }

    /// Writes a file, and returns its path.
    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }
}
