//! Units, offsets, order, weights, threads and partitions change nothing.

use eb_models::rows::{Pass, Rows, Summary};

use super::*;

/// The mean and the band's upper limit, brought back from other units.
fn outline(fit: &RegressionFit, x_of: impl Fn(f64) -> f64, y_back: impl Fn(f64) -> f64) -> Vec<f64> {
    let curve = fit.curve(&even(41).into_iter().map(x_of).collect::<Vec<_>>()).unwrap();
    curve.mean.iter().chain(&curve.band(0.95).unwrap().upper).map(|&y| y_back(y)).collect()
}

fn plain_outline(fit: &RegressionFit) -> Vec<f64> {
    outline(fit, |x| x, |y| y)
}

/// A jump, a noise level that grows, and heavy tails: every kind of pass.
fn awkward(n: usize) -> (Vec<f64>, Vec<f64>) {
    let x = scattered(n, 2);
    let noise = |x: f64, stream: &mut Stream| {
        (0.1 + 0.4 * x) * random::normal(stream) / random::uniform(stream).powf(0.3)
    };
    let y = observe(&x, |x| sine(x) + f64::from(x > 0.61), 2, noise);
    (x, y)
}

#[test]
fn units_and_offsets() {
    for (x, y) in [usual(), awkward(600), awkward(20_000)] {
        let reference = plain_outline(&fit(&x, &y));
        let changes = [
            (1e-9, 0.0, 1e9, 0.0),
            (1e9, 0.0, -1e-9, 0.0),
            (1e3, 2_460_000.0, 1.0, 1e9),
            (3e16, 1.7e18, 1.0, 0.0),
        ];
        for (x_unit, x_offset, y_unit, y_offset) in changes {
            let x_of = |x: f64| x * x_unit + x_offset;
            let moved_x: Vec<f64> = x.iter().map(|&x| x_of(x)).collect();
            let moved_y: Vec<f64> = y.iter().map(|y| y * y_unit + y_offset).collect();
            let found = outline(&fit(&moved_x, &moved_y), x_of, |y| (y - y_offset) / y_unit);
            let compared = if y_unit > 0.0 { 82 } else { 41 };
            assert!(
                greatest_gap(&found[..compared], &reference) < 1e-4,
                "{} rows, {x_unit} {y_unit}",
                x.len()
            );
        }
    }
}

#[test]
fn the_order_of_rows_and_of_points() {
    let (mut x, mut y) = usual();
    let reference = fit(&x, &y);
    x.reverse();
    y.reverse();
    assert!(greatest_gap(&plain_outline(&fit(&x, &y)), &plain_outline(&reference)) < 1e-9);
    let (forth, back) = (reference.predict(&[0.1, 0.7]).unwrap(), reference.predict(&[0.7, 0.1]).unwrap());
    assert_eq!([forth[1], forth[0]], back[..]);
}

#[test]
fn weights_are_relative_and_zero_means_absent() {
    let (x, mut y) = usual();
    let mut weights: Vec<f64> = scattered(200, 3).iter().map(|u| 0.5 + u).collect();
    let with = |y: &[f64], weights: &[f64]| Regression::new().fit_rows(&weighted(&x, y, weights));
    let thousandfold: Vec<f64> = weights.iter().map(|w| 1e3 * w).collect();
    assert!(
        greatest_gap(
            &plain_outline(&with(&y, &weights).unwrap()),
            &plain_outline(&with(&y, &thousandfold).unwrap())
        ) < 1e-8
    );

    (y[50], weights[50]) = (1e3, 0.0);
    let weightless = with(&y, &weights).unwrap();
    y[50] = f64::NAN;
    let missing = with(&y, &weights).unwrap();
    assert_eq!(plain_outline(&weightless), plain_outline(&missing));
    assert_eq!((weightless.used(), weightless.weightless(), missing.dropped()), (199, 1, 1));

    weights[7] = -1.0;
    assert_eq!(
        with(&y, &weights).unwrap_err().to_string(),
        "row 8: the weight is -1, but it cannot be negative"
    );
}

#[test]
fn the_number_of_threads_changes_no_digit() {
    let (x, y) = awkward(140_000);
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| plain_outline(&fit(&x, &y)))
    };
    assert_eq!(on(1), on(3));
}

/// Rows in pieces, whose summaries merge from the last to the first.
struct Pieces<'a>(&'a [f64], &'a [f64], Vec<usize>);

impl Rows for Pieces<'_> {
    fn reduce(&self, pass: &Pass) -> eb_models::Result<Summary> {
        let piece = |cut: &[usize]| {
            pass.summarize(
                Columns { x: &self.0[cut[0]..cut[1]], y: Some(&self.1[cut[0]..cut[1]]), weight: None },
                cut[0] as u64,
            )
        };
        self.2.windows(2).rev().map(piece).reduce(|a, b| a?.merge(b?)).unwrap()
    }
}

#[test]
fn merged_summaries_equal_one_pass() {
    for n in [500, 30_000] {
        let (x, y) = awkward(n);
        let whole = fit(&x, &y);
        let mut order: Vec<usize> = (0..n).collect();
        order.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
        let [x, y] = [x, y].map(|column| order.iter().map(|&i| column[i]).collect::<Vec<_>>());
        let merged =
            Regression::new().fit_rows(&Pieces(&x, &y, vec![0, 0, 1, n / 3, n / 3, n - 7, n])).unwrap();
        assert!(greatest_gap(&plain_outline(&merged), &plain_outline(&whole)) < 1e-7);
        assert_eq!(merged.findings().outlier_count, whole.findings().outlier_count);
    }
}

#[test]
fn reported_hyper_parameters_can_be_passed_back() {
    let (x, y) = usual();
    let chosen = fit(&x, &y);
    let fixed = chosen
        .prior()
        .values
        .iter()
        .fold(Regression::new(), |model, (name, value)| model.fix(name, *value).unwrap());
    let again = fixed.fit(&x, &y).unwrap();
    for (name, value) in &chosen.prior().values {
        assert!((again.prior().get(name).unwrap() / value - 1.0).abs() < 1e-9, "{name}");
    }
    let curve = chosen.curve(&even(41)).unwrap();
    assert_eq!(share_inside(&curve.interval(0.6).unwrap(), again.predict(&even(41)).unwrap()), 1.0);
}
