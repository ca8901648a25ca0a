//! Dates and large offsets in x.

use super::*;

/// The wave at one point a day from 1 January 2024, which is day 19723.
fn daily(date: impl Fn(i32, usize, usize) -> String) -> String {
    let days = [31, 29, 31, 30, 31, 30, 31]
        .into_iter()
        .zip(1..)
        .flat_map(|(days, month)| (1..=days).map(move |day| (month, day)));
    let days: Vec<_> = days.collect();
    table("when,y", |index, _, y| format!("{},{y}", date(2024, days[index].0, days[index].1)))
}

fn iso() -> String {
    daily(|year, month, day| format!("{year}-{month:02}-{day:02}"))
}

#[test]
fn dates_fit_as_days_and_come_back_as_dates() {
    let fit = json("regress - --grid 200", &iso());
    let days = json("regress - --grid 200", &table("x,y", |index, _, y| format!("{},{y}", 19_723 + index)));
    assert_close(&fit["mean"], &days["mean"], 1e-9);
    assert_eq!((&fit["x"][0], &fit["x"][199]), (&"2024-01-01".into(), &"2024-07-18".into()));
    assert_eq!(json("regress - --grid 3", &iso())["x"][1], "2024-04-09T12:00:00");
    assert!(ebayes("regress - --grid 2 --out -", &iso()).output.contains("\n2024-07-18,"));
}

#[test]
fn other_spellings_give_the_same_fit() {
    let expected = json("regress -", &iso());
    assert_eq!(json("regress -", &daily(|year, month, day| format!("{day}/{month}/{year}"))), expected);
    assert_eq!(json("regress -", &daily(|year, month, day| format!("{month}/{day}/{year} 00:00"))), expected);
}

#[test]
fn an_ambiguous_order_is_asked_for() {
    let text: String = (1..=12).map(|month| format!("01/{month:02}/2024,{}\n", month % 5)).collect();
    assert_refused("regress -", &text, 1, "--dates");
    assert_eq!(json("regress - --dates dmy --grid 2", &text)["x"][1], "2024-12-01");
}

#[test]
fn a_derivative_is_per_day_and_says_so() {
    let folder = Folder::new();
    let command = format!("regress - --derivative 1 --at {}", folder.write("at", "2024-04-09\n"));
    let fit = json(&command, &iso());
    assert_eq!(fit["unit"], "y per day");
    assert!((numbers(&fit["mean"])[0] * 199.0 / std::f64::consts::TAU + 1.0).abs() < 0.25);
    assert_refused(&format!("regress - --at {}", folder.write("at", "5\n")), &iso(), 1, "x holds dates");
}

#[test]
fn epoch_nanoseconds_survive() {
    let text = table("x,y", |index, _, y| {
        format!("{},{y}", 1_700_000_000_000_000_000 + 1_000_000_000 * index as u64)
    });
    let fit = json("regress -", &text);
    assert_eq!(fit["x"][0], 1.7e18);
    assert_close(&fit["mean"], &json("regress -", &clean())["mean"], 1e-4);
}

#[test]
fn a_density_of_dates_takes_and_gives_dates() {
    let fit = json("density - --x when --min 2023-12-31 --quantile 0.5", &iso());
    assert!(fit["quantiles"]["0.5"].as_str().unwrap().starts_with("2024-04-"), "{}", fit["quantiles"]);
    assert_refused("density - --x when --min 2024-01-02", &iso(), 1, "line 2");
}
