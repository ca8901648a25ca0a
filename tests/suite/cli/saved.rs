//! Saved fits.

use super::*;

/// The bytes before the checksum, and before the body.
const CHECKSUM: usize = 12;
const BODY: usize = 16;

fn saved(command: &str, text: &str) -> Vec<u8> {
    let folder = Folder::new();
    json(&format!("{command} --save {}", folder.path("fit")), text);
    folder.read("fit")
}

fn fits() -> Vec<(&'static str, String)> {
    vec![
        ("regress -", example("curve")),
        ("regress - --by station", example("weather")),
        ("density -", example("waits")),
        ("denoise - --sigma 0.01", example("coefficients")),
    ]
}

#[test]
fn a_loaded_fit_predicts_the_same_digits() {
    let folder = Folder::new();
    for (command, text) in fits() {
        let fit = json(&format!("{command} --level 0.9 --draws 1 --save {}", folder.path("fit")), &text);
        assert!(
            json(&format!("predict {} --level 0.9 --draws 1", folder.path("fit")), "") == fit,
            "{command}"
        );
    }
    assert_refused(&format!("predict {} --grid 5", folder.path("fit")), "", 2, "--grid");
}

#[test]
fn other_files_get_a_clear_error() {
    let (folder, good) = (Folder::new(), saved("regress -", &clean()));
    let changed = |at: usize| {
        let mut bytes = good.clone();
        bytes[at] ^= 2;
        bytes
    };
    for (bytes, cause) in [
        (clean().into_bytes(), "not a fit"),
        (Vec::new(), "not a fit"),
        (good[..5].to_vec(), "truncated"),
        (good[..good.len() - 1].to_vec(), "truncated"),
        (changed(good.len() / 2), "damaged"),
        (changed(CHECKSUM - 2), "newer ebayes, in format 3"),
    ] {
        assert_refused(&format!("predict {}", folder.write("fit", bytes)), "", 1, cause);
    }
}

/// The checksum stops accidents, so these changes come with a right one.
#[test]
fn a_changed_body_never_panics() {
    let (folder, mut stream) = (Folder::new(), random::stream(2, 0));
    let mut below = |limit: usize| (random::uniform(&mut stream) * limit as f64) as usize;
    for (command, text) in fits() {
        let good = saved(command, &text);
        for round in 0..150 {
            let mut bytes = good.clone();
            // Most of a body is coefficients; its structure lies near the ends.
            let near_end = below(300.min(good.len() - BODY));
            let at = [BODY + near_end, good.len() - 1 - near_end, BODY + below(good.len() - BODY)][round % 3];
            bytes[at] = below(256) as u8;
            let checksum = crc32fast::hash(&bytes[BODY..]).to_le_bytes();
            bytes[CHECKSUM..BODY].copy_from_slice(&checksum);
            let run = ebayes(&format!("predict {}", folder.write("fit", bytes)), "");
            assert_eq!(
                run.status == 0,
                run.errors.lines().all(|line| !line.starts_with("error: ")),
                "{command}, byte {at}"
            );
        }
    }
}
