//! The summary, JSON, CSV and pictures.

use super::*;

/// Every number in `text` to three significant digits, so that another processor writes the same.
fn rounded(text: &str) -> String {
    let word = |word: &str| {
        let number = word.trim_end_matches([',', ';', ')']);
        let value = number.parse::<f64>().ok().filter(|_| number.contains('.'));
        value.map_or(word.to_owned(), |value| {
            format!("{}{}", format!("{value:.2e}").parse::<f64>().unwrap(), &word[number.len()..])
        })
    };
    text.lines().map(|line| line.split_whitespace().map(word).collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn a_denoised_sequence_has_its_closed_form_and_its_summary() {
    let command = "denoise - --sigma 0.5 --prior regularity --alpha 0.5";
    let shrunk = [(2.0, 1.0), (-1.0, 0.25), (0.5, 1.0 / 9.0)]
        .map(|(value, variance)| value * variance / (variance + 0.25));
    assert_close(&json(command, "2\n-1\n0.5\n")["mean"], &shrunk.to_vec().into(), 1e-12);
    insta::assert_snapshot!(rounded(&ebayes(command, "2\n-1\n0.5\n").output));
}

#[test]
fn json_has_the_documented_keys() {
    let regress = "x mean sd lower upper band_lower band_upper predict_lower predict_upper sigma edf";
    for (command, text, keys) in [
        ("regress -", clean(), regress),
        ("density -", example("waits"), "x mean cdf lower upper band_lower band_upper atoms"),
        ("denoise - --sigma 0.01", example("coefficients"), "mean sd lower upper radius"),
    ] {
        let fit = json(command, &text);
        for key in keys.split(' ').chain(["n", "dropped", "prior", "log_evidence", "warnings"]) {
            assert!(!fit[key].is_null(), "{command}: {key}");
        }
    }
}

#[test]
fn the_table_holds_the_digits_of_the_json() {
    let folder = Folder::new();
    let fit = json(&format!("regress - --grid 10000 --level 0.8 --out {}", folder.path("out.csv")), &clean());
    let table = String::from_utf8(folder.read("out.csv")).unwrap();
    for (position, name) in table.lines().next().unwrap().split(',').enumerate() {
        let column = table.lines().skip(1).map(|row| row.split(',').nth(position).unwrap().parse().unwrap());
        assert_eq!(column.collect::<Vec<f64>>(), numbers(&fit[name]), "{name}");
    }
}

#[test]
fn chosen_hyper_parameters_can_be_passed_back() {
    let (command, text) = ("denoise - --sigma 0.01", example("coefficients"));
    let fit = json(command, &text);
    let option = |(name, value): (&String, &Value)| {
        format!(" --{} {}", name.replace("family", "prior"), value.to_string().replace('"', ""))
    };
    let options: String = fit["prior"].as_object().unwrap().iter().map(option).collect();
    assert_close(&json(&format!("{command}{options}"), &text)["mean"], &fit["mean"], 1e-12);
}

#[test]
fn pictures_show_the_data_the_bands_and_the_evidence() {
    let folder = Folder::new();
    json(&format!("regress - --plot {}", folder.path("fit.SVG")), &clean());
    let svg = String::from_utf8(folder.read("fit.SVG")).unwrap();
    assert!(
        svg.matches("<circle").count() > 200
            && svg.contains("95% simultaneous")
            && svg.contains("log evidence")
    );

    let many: String =
        (0..40).map(|copy| clean().replace("x,y\n", if copy == 0 { "x,y\n" } else { "" })).collect();
    json(&format!("regress - --plot {}", folder.path("many.svg")), &many);
    let svg = String::from_utf8(folder.read("many.svg")).unwrap();
    assert!(svg.contains("<image") && !svg.contains("<circle"));

    json(&format!("denoise - --sigma 0.01 --plot {}", folder.path("fit.png")), &example("coefficients"));
    assert!(folder.read("fit.png").starts_with(b"\x89PNG"));
}

#[test]
fn the_input_is_never_overwritten() {
    let folder = Folder::new();
    let data = folder.write("data.csv", clean());
    for option in ["--out", "--save"] {
        assert_refused(
            &format!("regress {data} {option} {}", folder.path("./data.csv")),
            "",
            2,
            "never overwritten",
        );
    }
    assert_refused(&format!("regress - --at {data} --out {data}"), &clean(), 2, "never overwritten");
    assert_refused(
        &format!("regress {data} --out {0} --save {0}", folder.path("both")),
        "",
        2,
        "another output",
    );
    assert_eq!(folder.read("data.csv"), clean().as_bytes());
}

#[test]
fn a_failure_leaves_existing_files_whole() {
    let folder = Folder::new();
    let old = folder.write("old.csv", "old");
    assert_refused(&format!("regress - --out {old}"), "x,y\n1,2\n", 1, "error");
    assert_refused(
        &format!("regress - --out {old} --plot {}", folder.path("none/fit.svg")),
        &clean(),
        1,
        "cannot write",
    );
    assert_eq!(folder.read("old.csv"), b"old");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}
