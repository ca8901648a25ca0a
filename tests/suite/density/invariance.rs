//! A fit depends on the sample alone: not on its units, order, layout or partition, nor on threads.

use eb_models::rows::{Pass, Rows, Summary};

use super::*;

fn samples() -> [Vec<f64>; 5] {
    let rounded = |stream: &mut Stream| (4.0 * two_modes(stream)).round() / 4.0;
    [
        sample(100, 1, two_modes),
        sample(1000, 2, exponential),
        sample(1000, 3, rounded),
        sample(1000, 4, cauchy),
        sample(70_000, 5, cauchy),
    ]
}

/// The estimate and the upper edge of its band, times `unit`.
fn picture(fit: &DensityFit, at: &[f64], unit: f64) -> Vec<f64> {
    let curve = fit.curve(at).unwrap();
    curve.band(0.95).unwrap().upper.iter().chain(&curve.mean).map(|value| unit * value).collect()
}

#[test]
fn units_and_offsets_change_nothing() {
    let at = grid(-3.01, 3.0);
    for x in samples() {
        let wanted = picture(&fit(&x), &at, 1.0);
        for (unit, offset) in [(1e-9, 0.0), (1e9, 0.0), (1.0, 2_460_000.0), (8.64e13, 1.7e18)] {
            let moved = |values: &[f64]| values.iter().map(|x| unit * x + offset).collect::<Vec<_>>();
            let gap = largest_gap(&picture(&fit(&moved(&x)), &moved(&at), unit), &wanted);
            assert!(gap < 1e-4, "{gap} for {} values times {unit} plus {offset}", x.len());
        }
    }
}

/// Rows in uneven parts, one of them empty, that are merged from the last.
struct Parts<'a>(&'a [f64]);

impl Rows for Parts<'_> {
    fn reduce(&self, pass: &Pass) -> Result<Summary> {
        let cuts = [0, 7, 7, self.0.len() / 3, self.0.len()];
        let part = |cut: &[usize]| {
            pass.summarize(Columns { x: &self.0[cut[0]..cut[1]], y: None, weight: None }, cut[0] as u64)
        };
        cuts.windows(2).rev().map(part).reduce(|a, b| a?.merge(b?)).unwrap()
    }
}

#[test]
fn order_partition_and_threads_change_no_digit() {
    let at = grid(-3.0, 3.0);
    for mut x in samples() {
        let wanted = picture(&fit(&x), &at, 1.0);
        x.sort_by(|a, b| b.total_cmp(a));
        assert_eq!(picture(&Density::new().fit_rows(&Parts(&x)).unwrap(), &at, 1.0), wanted);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        assert_eq!(pool.install(|| picture(&fit(&x), &at, 1.0)), wanted);
    }
}

#[test]
fn counts_are_repeated_rows() {
    for count in [500, 50_000] {
        let mut x = sample(count, 6, |stream| (5.0 * two_modes(stream)).round());
        x.sort_by(f64::total_cmp);
        let (values, counts): (Vec<f64>, Vec<f64>) =
            x.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as f64)).unzip();
        let (counted, at) =
            (weighted(&Density::new().counts(), &values, &counts).unwrap(), grid(-15.0, 15.0));
        assert_eq!((counted.n(), counted.size()), (values.len() as u64, count as f64));
        assert!(largest_gap(&picture(&counted, &at, 1.0), &picture(&fit(&x), &at, 1.0)) < 1e-9);
    }
}

#[test]
fn weights_are_relative_and_zero_is_absence() {
    let (x, at) = (sample(2000, 7, |stream| 2.0 * random::normal(stream)), grid(-4.0, 4.0));
    let weights: Vec<f64> = x.iter().map(|&x| normal::pdf(x) / normal::pdf(0.5 * x)).collect();
    let fit = weighted(&Density::new(), &x, &weights).unwrap();
    assert!(squared_error(&fit, &at, normal::pdf) < 1e-3 && fit.size() < 1500.0);

    let scaled: Vec<f64> = weights.iter().map(|weight| 1e200 * weight).chain([0.0]).collect();
    let other = weighted(&Density::new(), &[&x[..], &[1e9]].concat(), &scaled).unwrap();
    assert_eq!((other.n(), other.weightless()), (2000, 1));
    assert!(largest_gap(&picture(&other, &at, 1.0), &picture(&fit, &at, 1.0)) < 1e-6);
}

#[test]
fn missing_values_are_dropped_and_counted() {
    for x in samples() {
        let holed = fit(&[&[f64::NAN, f64::INFINITY], &x[..], &[f64::NEG_INFINITY]].concat());
        assert_eq!((holed.n(), holed.dropped(), pdf(&holed, 0.5)), (x.len() as u64, 3, pdf(&fit(&x), 0.5)));
    }
}
