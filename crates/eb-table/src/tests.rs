//! Tables as people save them, against the values that they hold.

use proptest::prelude::*;

use crate::{DateOrder, Decimal, Options, Reader, Result, Table, format_date};

fn read_with(text: &[u8], keys: &[&str], by: Option<&str>, options: Options) -> Result<Table> {
    let reader = Reader::new(text, options)?;
    let columns = keys.iter().map(|key| reader.find(key)).collect::<Result<Vec<_>>>()?;
    let label = by.map(|key| reader.find(key)).transpose()?;
    reader.read(&columns, label, &|_| true)
}

fn read(text: &str, keys: &[&str]) -> Result<Table> {
    read_with(text.as_bytes(), keys, None, Options::default())
}

/// The columns, with a missing value as `None` so that they compare.
fn values(table: &Table) -> Vec<Vec<Option<f64>>> {
    let mut all: Vec<Vec<_>> = Vec::new();
    let visit = |row: u64, columns: &[&[f64]]| -> Result<()> {
        all.resize(columns.len(), Vec::new());
        assert_eq!(row, all[0].len() as u64);
        for (all, piece) in all.iter_mut().zip(columns) {
            all.extend(piece.iter().map(|&value| Some(value).filter(|value| !value.is_nan())));
        }
        Ok(())
    };
    table.scan(visit).unwrap();
    all
}

fn refusal(text: &str, keys: &[&str]) -> String {
    read(text, keys).expect_err(text).to_string()
}

#[test]
fn layouts_give_the_same_values() {
    let expected = [[1.0, 2.0, 3.0].map(Some), [1.5, -2.25, 1234.5].map(Some)];
    for text in [
        "x,y\n1,1.5\n2,-2.25\n3,1234.5\n",
        "\u{feff}X , Y \r\n1, 1.5\r\n\r\n2, -2.25\r\n3, 1234.5",
        "x,y\r1,1.5\r2,-2.25\r3,1234.5\r",
        "x;y;\n1;1,5;\n2;-2,25;\n3;1.234,5;\n;;\n",
        "sep=;\nx;y\n1;1,5\n2;2,25-\n3;1\u{a0}234,5\n",
        "x\ty\tnote\n1\t1.5\t\n2\t\u{2212}2.25\ta b\n3\t1'234.5\t\n",
        "\"x\",\"y\"\n\"1\",\"$1.50\"\n\"2\",\"(2.25)\"\n\"3\",\"1,234.5\"\n",
        "Results, final\n\nx y\n 1   1,5\n 2  -2,25\n 3 1234,5\n",
        "Title,\nExported,2024-01-31\n,\nx,y\n(s),(m)\n1,1.5\n2,-2.25\n3,1234.5\nTotal,1233.75\nSource: us\n",
        "Inputs,\nx,y\n1,1.5\n# a remark\n2,-2.25\nx,y\n3,1234.5\n",
        "# x y\n1 0.15D1\n2 -2.25 # low\n3 1.2345e3\n",
        "A study of 3 things\n  3 Observations\n b1 = 2.5 3.5\n\nData: y x\n1.5 1\n-2.25 2\n1234.5 3\n",
        "```\n| x | y |\n|---|---|\n| 1 | 1.5 |\n| 2 | -2.25 |\n| 3 | 1234.5 |\n```\n",
        "\"x\" \"y\"\n\"1\" 1 1.5\n\"2\" 2 -2.25\n\"3\" 3 1234.5\n",
        "x,note,y (m)\n1,\"two\nlines, \"\"quoted\"\"\",1.5\n2,5\" nail,-2.25\n\u{ff13},\"stray,1234.5\n",
        "x,y,note\n-,-,\n1,1.5\n2,-2.25\n3,1234.5,high\n",
    ] {
        let table = read(text, &["x", "y"]).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(values(&table), expected, "{text:?}");
    }
}

#[test]
fn utf16_is_read_by_its_mark() {
    let bytes: Vec<u8> = "\u{feff}Größe\ty\n1\t2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(values(&read_with(&bytes, &["größe"], None, Options::default()).unwrap()), [[Some(1.0)]]);
}

#[test]
fn one_column_keeps_its_decimal_commas() {
    for text in ["weight\n1,5\n2,05\n", "1,5\n2,05\n"] {
        assert_eq!(values(&read(text, &["1"]).unwrap()), [[Some(1.5), Some(2.05)]]);
    }
    assert_eq!(values(&read("1,5\n2,6\n", &["2"]).unwrap()), [[Some(5.0), Some(6.0)]]);
}

#[test]
fn missing_values_are_rows_and_blank_lines_are_not() {
    let options = Options { missing: vec!["-99.99".into(), "lost".into()], ..Options::default() };
    let text = b"x,y\nNA,NA\n#N/A,1\n\n3,***\n4,-99.990\n,\n5,lost\n6,\n7,8\n";
    let table = read_with(text, &["x", "y"], None, options).unwrap();
    assert_eq!(values(&table)[1], [None, Some(1.0), None, None, None, None, Some(8.0)]);
    assert_eq!((0..7).map(|row| table.line(row)).collect::<Vec<_>>(), [2, 3, 5, 6, 8, 9, 10]);
}

#[test]
fn date_spellings_agree() {
    for cell in [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "31 Jan 2024",
        "31-JAN-24",
        "\"Wednesday, January 31st, 2024\"",
        "2024-01-31T02:00:00.000+02:00",
        "1/31/2024 12:00 AM",
    ] {
        let table = read(&format!("t,y\n{cell},1\n"), &["t"]).unwrap();
        assert!(table.is_date(0));
        assert_eq!(values(&table), [[Some(19753.0)]], "{cell}");
    }
    let time = values(&read("2014-08-25T17:16:54.2Z\n", &["1"]).unwrap())[0][0].unwrap();
    assert_eq!(format_date(time, true), "2014-08-25T17:16:54.2");
}

#[test]
fn months_and_quarters_start_on_their_first_day() {
    for cell in ["2024-04", "04/2024", "April 2024", "Apr-24", "2024Q2", "2024-Q2"] {
        assert_eq!(values(&read(&format!("t,y\n{cell},1\n"), &["t"]).unwrap()), [[Some(19814.0)]], "{cell}");
    }
}

#[test]
fn a_time_of_day_joins_the_date_before_it() {
    for text in
        ["2024-01-31 06:00 1\n2024-01-31 18:00 2\n", "Date;Time;y\n31.01.2024;6:00;1\n31.01.2024;18:00;2\n"]
    {
        assert_eq!(Reader::new(text.as_bytes(), Options::default()).unwrap().columns(), [0, 2]);
        assert_eq!(values(&read(text, &["1"]).unwrap()), [[Some(19753.25), Some(19753.75)]]);
    }
    assert_eq!(values(&read("Date,Sleep,y\n2024-01-31,7:30,1\n", &["1"]).unwrap()), [[Some(19753.0)]]);
}

#[test]
fn export_details_are_not_the_header() {
    for text in ["Station,Bonn\nHeight,60\n\nx,y\n1,2\n2,3\n3,4\n", "Station:,Bonn\nx,y\n1,2\n"] {
        assert_eq!(Reader::new(text.as_bytes(), Options::default()).unwrap().listing(), "1 \"x\", 2 \"y\"");
    }
}

#[test]
fn two_words_are_zero_and_one_on_request() {
    let read = |text: &str| {
        read_with(text.as_bytes(), &["y"], None, Options { two_words: true, ..Options::default() })
    };
    let text = "x,y\n1,dead\n2,alive\n3,NA\n4,Dead\n5,alive\n";
    assert_eq!(values(&read(text).unwrap()), [[Some(1.0), Some(0.0), None, Some(1.0), Some(0.0)]]);
    assert!(read(&format!("{text}6,ill\n")).unwrap_err().to_string().starts_with("line 7"));
}

#[test]
fn what_is_ambiguous_or_faulty_is_named() {
    for (text, expected) in [
        ("x,y\n01/02/2024,1\n01/03/2024,2\n", "--dates"),
        ("x;y\n1;1,234\n2;2,345\n", "--decimal"),
        ("x;y\n1;1,5\n2;2,5\n3;2.5\n", "line 4: in column \"y\", \"2.5\" has another decimal mark"),
        ("x,y\n1,about 5\n2,3\n3,4\n", "line 2: in column \"y\", \"about 5\" is not a number"),
        ("x,y\n1,2\n2,3\n3,4 kg\n", "line 4"),
        ("x,y\n1,2\nrestarted\n2,3\n3,4\n", "line 3"),
        ("x,y\n1,2\n2,1,234\n3,4\n", "line 3: the table has 2 columns, but \"2,1,234\" has 3"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", "the header on line 1 has 2"),
        ("x y z\n1 2 3\n1 3\n2 3 4\n", "line 3"),
        ("x,y\n2024-02-28,1\n2024-02-30,2\n2024-03-01,2\n", "line 3"),
        ("x,y,y\n1,2,3\n", "several columns"),
        ("a,b\n1,2\n", "no column \"x\"; the columns are 1 \"a\", 2 \"b\""),
        ("x,y\n", "no data rows"),
        ("x,y\n1,2\n2,3\n3;4\n", "line 4"),
        (&"PK\u{3}\u{4}\0\0".repeat(9), "not UTF-8 text"),
        ("", "empty"),
    ] {
        let message = refusal(text, &["x", "y"]);
        assert!(message.contains(expected), "{text:?}: {message}");
    }
}

#[test]
fn options_settle_an_ambiguity() {
    let options = Options {
        skip: 2,
        delimiter: Some(b':'),
        decimal: Some(Decimal::Comma),
        date_order: Some(DateOrder::MonthFirst),
        ..Options::default()
    };
    let table = read_with(b"1:2\n3:4\n01/02/1970:1,234\n", &["1", "2"], None, options).unwrap();
    assert_eq!(values(&table), [[Some(1.0)], [Some(1.234)]]);
    assert_eq!(table.line(0), 3);
}

#[test]
fn a_total_is_left_out_even_if_its_label_is_not_read() {
    let table = read("name,y\na,1\nb,2\nTotal,3\n", &["y"]).unwrap();
    assert_eq!(table.rows(), 2);
    assert!(table.notes()[0].contains("line 4"));
}

#[test]
fn a_total_without_a_label_is_left_out() {
    let rows: String = (1..=40).map(|i| format!("{i},{}\n", f64::from(i % 7) - 2.5)).collect();
    for (last, memory) in [("820,20", 1 << 20), ("820,20", 256), (",20.01", 1 << 20)] {
        let options = Options { memory, ..Options::default() };
        let table = read_with(format!("x,y\n{rows}{last}\n").as_bytes(), &["x", "y"], None, options).unwrap();
        assert_eq!(values(&table), values(&read(&rows, &["1", "2"]).unwrap()));
        assert!(table.notes()[0].starts_with("line 42 holds the sum"));
    }
    for text in [format!("{rows}900,1\n"), "1\n1\n2\n4\n8\n16\n32\n64\n".into()] {
        assert_eq!(read(&text, &["1"]).unwrap().rows(), text.lines().count() as u64);
    }
}

#[test]
fn the_column_numbers_of_pandas_are_no_row() {
    let indexed = ",0,1\n0,0.5,2.0\n1,0.25,1.5\n2,0.75,3.0\n";
    assert_eq!(Reader::new(indexed.as_bytes(), Options::default()).unwrap().columns(), [1, 2]);
    for (text, rows, note) in [
        (indexed, 3, None),
        ("0,1\n0.5,2.0\n0.25,1.5\n0.75,3.0\n", 3, Some("columns' numbers, which pandas")),
        ("0,1\n0.1,1.1\n0.2,1.2\n0.3,1.3\n", 4, Some("pass --skip 1")),
        ("0,1\n1,2\n2,4\n3,8\n", 4, None),
    ] {
        let table = read(text, &["2"]).unwrap();
        assert_eq!((table.rows(), table.notes().len()), (rows, usize::from(note.is_some())), "{text}");
        assert!(note.is_none_or(|note| table.notes()[0].contains(note)), "{text}");
    }
}

#[test]
fn groups_are_numbered_in_order_of_appearance() {
    let text = "g,y\ne\u{301},1\nb,2\n\u{e9} ,3\n,4\nB,5\n";
    let table = read_with(text.as_bytes(), &["y"], Some("g"), Options::default()).unwrap();
    assert_eq!(table.groups(), ["\u{e9}", "b", "B"]);
    assert_eq!(values(&table)[1], [Some(0.0), Some(1.0), Some(0.0), None, Some(2.0)]);
    assert!(table.notes()[0].contains("letter case"));
}

#[test]
fn a_large_table_matches_the_csv_crate_in_memory_and_spilled() {
    let mut text = String::from("t,note,y,g\r\n");
    for row in 0..60_000_u64 {
        let note =
            ["plain", "\"a, b\"", "\"two\r\nlines\"", "\"\"\"\n\"\"\"", ""][(row * row % 7 % 5) as usize];
        let time = 1_700_000_000_000_000_000 + row * 1_000_003;
        text += &format!("{time},{note},{},g{}\r\n", (row as f64).sin(), row / 9000);
    }
    let records: Vec<_> =
        csv::Reader::from_reader(text.as_bytes()).into_records().map(|record| record.unwrap()).collect();
    let column = |at: usize| {
        records.iter().map(|record| record[at].trim_start_matches('g').parse().ok()).collect::<Vec<_>>()
    };
    for memory in [1 << 30, 100_000] {
        let table =
            read_with(text.as_bytes(), &["t", "y"], Some("g"), Options { memory, ..Options::default() })
                .unwrap();
        assert_eq!(table.resident().is_some(), memory > 100_000);
        assert_eq!(values(&table), [column(0), column(2), column(3)]);
        let last_line = text.matches('\n').count() - records[59_999][1].matches('\n').count();
        assert_eq!(table.line(59_999), last_line as u64);
    }
    let lines = text.matches('\n').count();
    let message = refusal(&(text + "1,,oops,g\n2,,3,g\n"), &["y"]);
    assert!(message.starts_with(&format!("line {}:", lines + 1)), "{message}");
}

#[test]
fn an_endless_line_is_refused() {
    let error = Reader::new(std::io::repeat(b'1'), Options::default()).err().unwrap();
    assert!(error.to_string().contains("limit of 16 MB"));
}

const FRAGMENTS: [&str; 28] = [
    "1",
    "23",
    "0",
    "1234",
    ".",
    ",",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n",
    "\r",
    "\"",
    "#",
    "-",
    "/",
    ":",
    "e",
    "x",
    "NA",
    "2024-01-31",
    "Jan",
    "Total",
    "\u{2212}",
    "(",
    "|",
    "1,2\n",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_or_refused(pieces in prop::collection::vec(prop::sample::select(&FRAGMENTS[..]), 0..60), noise in prop::collection::vec(any::<u8>(), 0..3), skip in 0..2_u64) {
        let text = [pieces.concat().as_bytes(), &noise].concat();
        for by in [None, Some("2")] {
            if let Ok(table) = read_with(&text, &["1"], by, Options { skip, ..Options::default() }) {
                prop_assert_eq!(values(&table)[0].len() as u64, table.rows());
                prop_assert!((1..table.rows()).all(|row| table.line(row) > table.line(row - 1)));
            }
        }
    }

    #[test]
    fn written_numbers_come_back_exactly(
        rows in prop::collection::vec((prop::num::f64::NORMAL, -1e6..1e6_f64), 1..20),
        delimiter in prop::sample::select(&[",", ";", "\t", "  ", "|"][..]),
        end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        top in prop::sample::select(&["", "x\u{1}y\n", "A title\n\nx\u{1}y\n", "# remark\n"][..]),
        commas: bool,
    ) {
        let mut text = top.replace('\u{1}', delimiter).replace('\n', end);
        for (x, y) in &rows {
            let row = format!("{x:e}{delimiter}{y}{end}");
            text += &if commas && delimiter != "," { row.replace('.', ",") } else { row };
        }
        let expected: (Vec<_>, Vec<_>) = rows.iter().map(|&(x, y)| (Some(x), Some(y))).unzip();
        prop_assert_eq!(values(&read(&text, &["1", "2"]).unwrap()), [expected.0, expected.1]);
    }
}
