//! Reading tables: a million rows in each of the common spellings, and the fixed cost of a small file.

use divan::Bencher;
use divan::counter::BytesCount;
use eb_table::{Options, Reader, format_date};

fn main() {
    divan::main();
}

fn text(spelling: &str, rows: u32) -> String {
    let row = |row: u32| {
        let (x, y) = (f64::from(row).sin().abs(), f64::from(row).cos());
        match spelling {
            "decimal commas" => format!("{x:.8};{y:.8}\n").replace('.', ","),
            "blanks" => format!("{x:14.8} {y:14.8}\n"),
            "quoted" => format!("\"{x:.8}\",\"{y:.8}\"\n"),
            "times" => format!("{},{y:.8}\n", format_date(19_000.0 + f64::from(row) / 1440.0, true)),
            "ten columns" => format!("{x:.8},{y:.8},north,1.25,\"a, b\",17,,2024-01-31,0.5,NA\n"),
            _ => format!("{x:.8},{y:.8}\n"),
        }
    };
    (1..=rows).map(row).collect()
}

fn read(bencher: Bencher, text: &str) {
    let read = || Reader::new(text.as_bytes(), Options::default())?.read(&[0, 1], None, &|_| true);
    bencher.counter(BytesCount::of_str(text)).bench(|| read().unwrap());
}

#[divan::bench(args = ["plain", "decimal commas", "blanks", "quoted", "times", "ten columns"], sample_count = 10)]
fn million_rows(bencher: Bencher, spelling: &str) {
    read(bencher, &text(spelling, 1_000_000));
}

#[divan::bench]
fn thousand_rows(bencher: Bencher) {
    read(bencher, &text("plain", 1000));
}
