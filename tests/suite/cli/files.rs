//! Tables as people save them, and tables that cannot be fitted.

use super::*;

#[test]
fn messy_files_give_the_clean_result() {
    let expected = json("regress -", &clean());
    let german =
        table("Messung, Mai\r\n\r\nX;Y;\r\n(s);(V);\r", |_, x, y| format!("{x}; {y};\r").replace('.', ","));
    let prose =
        table("A study of 200 points\nin 2 columns\n\nData: x y", |_, x, y| format!("  {x:e}   {y:e}"));
    let indexed = table(",x,y", |index, x, y| format!("{index},{x},{y}"));
    let tabs = table("# remark\nnote\tx\ty", |index, x, y| format!("{}\t{x}\t{y}", ["", "a b"][index % 2]));
    for (command, text) in
        [("regress -", german), ("regress -", prose), ("regress -", indexed), ("regress - --x x --y 3", tabs)]
    {
        assert_eq!(json(command, &text), expected, "{}", &text[..40]);
    }
}

#[test]
fn one_column_is_y_at_one_two_three() {
    let numbered = table("x,y", |index, _, y| format!("{},{y}", index + 1));
    assert_eq!(json("regress -", &table("y", |_, _, y| y.to_string())), json("regress -", &numbered));
}

#[test]
fn a_faulty_first_value_of_one_column_is_not_passed_over_in_silence() {
    let warnings =
        |top: &str| json("density -", &table(top, |_, _, y| y.to_string()))["warnings"].to_string();
    assert!(warnings("minutes\nabout 31.46").contains("line 2 holds both words and numbers"));
    assert_eq!(warnings("Survey of 2024\nminutes"), "[]");
}

#[test]
fn missing_values_are_dropped_and_counted() {
    let text =
        table("x,y,unused", |_, x, y| format!("{x},{y},NA")) + "NaN,1,\n0.5,inf,\n\n0.5,,a\n0.5,***,\n";
    let fit = json("regress - --x x --y y", &text);
    assert_eq!((&fit["n"], &fit["dropped"]), (&200.into(), &4.into()));
    assert_close(&fit["mean"], &json("regress -", &clean())["mean"], 1e-6);
}

#[test]
fn a_repeated_sentinel_is_named_and_does_not_bend_the_curve() {
    let text = table("x,y", |index, x, y| format!("{x},{}", if index % 10 == 3 { -99.99 } else { y }));
    let (found, declared) = (json("regress -", &text), json("regress - --na -99.99", &text));
    assert_eq!((&found["mean"], &found["dropped"]), (&declared["mean"], &20.into()));
    assert!(found["warnings"][0].as_str().unwrap().starts_with("-99.99 in y"));
    assert_eq!(declared["warnings"], Value::Array(Vec::new()));
    assert_eq!(json("regress - --keep-sentinels", &text)["n"], 200);
}

#[test]
fn nines_among_their_like_are_values() {
    let text = table("x,y", |_, x, y| format!("{x},{}", (80.0 + 20.0 * y).round().min(99.0)));
    assert_eq!(json("regress -", &text)["dropped"], 0);
}

#[test]
fn rows_are_named_by_their_line() {
    let text = table("Title\n\nx,y,w", |index, x, y| {
        format!(
            "{x},{},1{}",
            if index == 50 { 1000.0 } else { y },
            if index == 9 { "\n# remark" } else { "" }
        )
    });
    assert_eq!(json("regress - --weights w", &text)["outliers"], serde_json::json!([55]));
    assert!(ebayes("regress - --weights w", &text).output.contains("1 outlier (line 55)"));
    assert_refused("regress - --weights w", &(text + "0.5,0,-1\n"), 1, "line 205");
}

#[test]
fn input_that_cannot_be_fitted_names_its_cause() {
    for (command, text, cause) in [
        ("regress -", String::new(), "empty"),
        ("regress -", "x,y\n".into(), "no data rows"),
        ("regress -", "x,y\n1,2\n".into(), "row"),
        ("regress -", table("x,y", |_, _, y| format!("3,{y}")), "x"),
        ("regress - --y z", clean(), "no column \"z\"; the columns are 1 \"x\", 2 \"y\""),
        (
            "regress -",
            clean().replacen("\n0,", "\nzero,", 1),
            "line 2: in column \"x\", \"zero\" is not a number",
        ),
        ("regress - --response count", "x,y\n1,2\n2,-1\n3,0\n4,1\n".into(), "line 3"),
        ("density - --min 0", "x\n1\n\n2\n-3\n4\n".into(), "line 5"),
        ("density - --counts n", "x,n\n1,2\n2,-1\n3,4\n".into(), "line 3"),
        ("regress no-such-file.csv", String::new(), "no-such-file.csv: "),
    ] {
        assert_refused(command, &text, 1, cause);
    }
}

#[test]
fn points_keep_their_order_and_must_be_whole() {
    let folder = Folder::new();
    let data = folder.write("data.csv", clean());
    let fit = json(&format!("regress {data} --at -"), "0.75\n0.25\n0.75\n");
    let mean = numbers(&fit["mean"]);
    assert_eq!(numbers(&fit["x"]), [0.75, 0.25, 0.75]);
    assert!(mean[0] < -0.8 && mean[1] > 0.8 && mean[0] == mean[2]);
    assert_refused(&format!("regress {data} --at -"), "0.5\nNA\n0.7\n", 1, "line 2");
    assert_refused(&format!("regress {data} --at -"), "a,b\n1,2\n", 1, "--at needs one column");
}
