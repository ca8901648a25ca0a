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

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/suite/cli/fixtures");

/// The first numbers of the estimate and its lower limit that the saved fit at `path` predicts.
fn predictions(path: &str) -> Value {
    let report = json(&format!("predict {path}"), "");
    let fit = report["groups"].as_object().and_then(|groups| groups.values().next()).unwrap_or(&report);
    ["mean", "lower"].iter().flat_map(|key| numbers(&fit[key]).into_iter().step_by(40).take(5)).collect()
}

#[test]
fn fits_saved_in_format_1_still_predict_the_same() {
    for index in 0..fits().len() {
        let path = format!("{FIXTURES}/format-1-{index}");
        let expected = serde_json::from_slice(&std::fs::read(format!("{path}.json")).unwrap()).unwrap();
        assert_close(&predictions(&format!("{path}.fit")), &expected, 1e-8);
    }
}

#[test]
#[ignore = "run once, when a new format is introduced; the files of a released format never change"]
fn write_the_fixtures_of_this_format() {
    for (index, (command, text)) in fits().into_iter().enumerate() {
        let bytes = saved(command, &text);
        let path = format!("{FIXTURES}/format-{}-{index}", bytes[CHECKSUM - 2]);
        std::fs::write(format!("{path}.fit"), bytes).unwrap();
        std::fs::write(format!("{path}.json"), predictions(&format!("{path}.fit")).to_string() + "\n")
            .unwrap();
    }
}
