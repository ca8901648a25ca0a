//! Wrong usage is refused by name, with exit status 2, before any input is read.

use super::*;

#[test]
fn options_that_do_not_apply_are_refused_by_name() {
    for (command, option) in [
        ("regress - --quantile 0.5", "--quantile"),
        ("regress - --blow-up 2", "--blow-up"),
        ("regress - --min 0", "--min"),
        ("regress - --gamma 1", "--gamma"),
        ("regress - --g laplace", "--g"),
        ("regress - --prior regularity --tau 1", "--tau"),
        ("regress - --se a --weights b", "--weights"),
        ("regress - --response count --noise robust", "--noise"),
        ("regress - --grid 5 --at points", "--grid"),
        ("regress - --at -", "--at"),
        ("regress - --json --out -", "--out"),
        ("regress - --draws 2 --derivative 1", "--draws"),
        ("density - --derivative 1", "--derivative"),
        ("density - --y 2", "--y"),
        ("density - --tau 1", "--tau"),
        ("density - --counts a --weights b", "--weights"),
        ("density - --quantile 50", "--quantile"),
        ("denoise -", "--sigma"),
        ("denoise - --n 1 --sigma 1", "--sigma"),
        ("denoise - --n 1 --grid 5", "--grid"),
        ("denoise - --n 1 --derivative 1", "--derivative"),
        ("denoise - --n 1 --by g", "--by"),
        ("denoise - --n 1 --alpha 1", "--alpha"),
        ("denoise - --n 1 --decay 1 --gain k", "--gain"),
        ("predict - --skip 1", "--skip"),
    ] {
        assert_refused(command, "", 2, option);
    }
}

#[test]
fn values_out_of_range_state_the_range() {
    for (options, rule) in [
        ("--level 95", "--level: must lie between 0 and 1"),
        ("--level NaN", "--level"),
        ("--grid 0", "--grid: must be from 1 to 20000000"),
        ("--grid 1e12", "--grid: must be from 1 to 20000000"),
        ("--derivative 9", "--derivative: must be from 0 to 3"),
        ("--period -1", "--period"),
        ("--threads 0", "--threads"),
        ("--plot fit.pdf", ".svg or .png"),
        ("--delimiter ab", "--delimiter"),
    ] {
        assert_refused(&format!("regress - {options}"), "", 2, rule);
    }
}

#[test]
fn with_several_columns_the_error_lists_them() {
    assert_refused(
        "regress -",
        "a,b,c\n1,2,3\n",
        2,
        "--x and --y; the columns are 1 \"a\", 2 \"b\", 3 \"c\"",
    );
}

#[test]
fn help_has_examples_and_only_the_command_s_own_options() {
    let help = ebayes("regress --help", "");
    assert_eq!(help.status, 0);
    assert!(
        help.output.contains("Examples:")
            && help.output.contains("--derivative")
            && !help.output.contains("--quantile")
    );
}
