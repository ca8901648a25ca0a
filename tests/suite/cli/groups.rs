//! `--by`.

use super::*;

fn two_groups(first: &str, second: &str) -> String {
    table("g,x,y", |_, x, y| format!("{first},{x},{y}\n{second},{x},{}", -y))
}

#[test]
fn each_group_is_fitted_as_if_alone() {
    let fits = json("regress - --by g", &(two_groups("a", "b") + ",0.5,1\n"));
    assert_eq!(fits["groups"]["a"], json("regress -", &clean()));
    assert_eq!(fits["groups"]["b"], json("regress -", &table("x,y", |_, x, y| format!("{x},{}", -y))));
    assert_eq!((&fits["n"], &fits["dropped"]), (&400.into(), &1.into()));
}

#[test]
fn a_bad_group_is_named_and_the_others_are_fitted() {
    let text = two_groups("a", "b") + "tiny,1,1\nflat,2,1\nflat,2,2\nflat,2,3\nflat,2,4\n";
    let run = ebayes("regress - --by g --json", &text);
    let fits: Value = serde_json::from_str(&run.output).unwrap();
    assert_eq!(run.status, 1);
    assert_eq!(fits["groups"].as_object().unwrap().keys().collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(fits["failed"].as_object().unwrap().keys().collect::<Vec<_>>(), ["tiny", "flat"]);
    assert!(run.errors.contains("group \"tiny\": ") && run.errors.contains("2 of 4 groups"));
}

#[test]
fn a_fault_in_a_group_names_its_line_in_the_file() {
    let text =
        table("g,x,y,w", |index, x, y| format!("{},{x},{y},{}", index % 2, if index == 41 { -1 } else { 1 }));
    assert!(ebayes("regress - --by g --weights w", &text).errors.contains("group \"1\": line 43"));
}

#[test]
fn names_stay_text() {
    let folder = Folder::new();
    let command = format!("regress - --by g --grid 2 --out - --plot {}", folder.path("fit.svg"));
    let run = ebayes(&command, &two_groups("=1+1", "\"<b>a, \"\"b\"\"</b>\""));
    assert!(run.output.contains("\n'=1+1,0.0,") && run.output.contains("\n\"<b>a, \"\"b\"\"</b>\",0.0,"));
    let svg = String::from_utf8(folder.read("fit.svg")).unwrap();
    assert!(svg.contains("&lt;b&gt;a, \"b\"&lt;/b&gt;") && !svg.contains("<b>"));
}

#[test]
fn threads_change_no_digit() {
    let text = table("g,x,y", |index, x, y| format!("{},{x},{y}", index % 5));
    let on = |threads| {
        ebayes(&format!("regress - --by g --draws 2 --seed 7 --json --threads {threads}"), &text).output
    };
    assert!(on(1).contains("draw_2") && on(1) == on(3));
}

#[test]
fn each_group_has_its_own_density() {
    let fits = json("density - --x y --by g --quantile 0.5", &two_groups("a", "b"));
    assert_eq!(fits["groups"]["a"], json("density - --x y --quantile 0.5", &clean()));
}
