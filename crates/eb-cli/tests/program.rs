//! What only the real process shows: pipes, devices and the exit status.

use std::io::{Read, Write};
use std::process::{Command, Output, Stdio};

fn denoise(output: Stdio, options: &[&str]) -> std::process::Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ebayes"));
    command.args(["denoise", "-", "--sigma", "0.01", "--prior", "regularity"]).args(options);
    let mut child = command.stdin(Stdio::piped()).stdout(output).stderr(Stdio::piped()).spawn().unwrap();
    let values: String =
        (1..=20_000).map(|i| format!("{}\n", 1.0 / f64::from(i) + 0.01 * f64::from(i).sin())).collect();
    child.stdin.take().unwrap().write_all(values.as_bytes()).unwrap();
    child
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut child = denoise(Stdio::piped(), &["--json"]);
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let Output { status, stderr, .. } = child.wait_with_output().unwrap();
    assert_eq!((status.code(), String::from_utf8(stderr).unwrap()), (Some(0), String::new()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let Output { status, stderr, .. } = denoise(full.into(), &[]).wait_with_output().unwrap();
    assert_eq!(status.code(), Some(1));
    assert!(String::from_utf8(stderr).unwrap().contains("No space left"));
}
