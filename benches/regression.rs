//! The default regression, with a band at 200 points, by size, kind of curve and kind of noise.

use divan::Bencher;
use eb_core::numeric::{linspace, random};
use eb_models::Regression;
use eb_models::regression::Response;

fn main() {
    divan::main();
}

fn wave_and_bump(x: f64) -> f64 {
    (11.0 * x).sin() + (-((x - 0.55) / 0.05).powi(2)).exp()
}

/// Times a fit to `n` random x, with y made from x and a normal draw. Small samples come in order.
fn time(bencher: Bencher, model: &Regression, n: usize, mut y_of: impl FnMut(f64, f64) -> f64) {
    let mut stream = random::stream(1, 0);
    let mut x: Vec<f64> = (0..n).map(|_| random::uniform(&mut stream)).collect();
    if n <= 10_000 {
        x.sort_by(f64::total_cmp);
    }
    let y: Vec<f64> = x.iter().map(|&x| y_of(x, random::normal(&mut stream))).collect();
    let grid: Vec<f64> = linspace(0.0, 1.0, 200).collect();
    bencher.bench_local(|| model.fit(&x, &y)?.curve(&grid)?.band(0.95));
}

#[divan::bench(args = [50, 1_000, 100_000, 1_000_000, 10_000_000], max_time = 2)]
fn smooth(bencher: Bencher, n: usize) {
    time(bencher, &Regression::new(), n, |x, z| wave_and_bump(x) + 0.3 * z);
}

#[divan::bench(args = ["chirp", "jumps", "peaks", "cycle", "random walk"], max_time = 1)]
fn rough(bencher: Bencher, kind: &str) {
    let (mut level, mut stream) = (0.0, random::stream(2, 0));
    time(bencher, &Regression::new(), 2000, |x, z| {
        level += 0.05 * random::normal(&mut stream);
        0.2 * z
            + match kind {
                "chirp" => (6.0 / (x + 0.06)).sin(),
                "jumps" => (7.0 * x * x).floor() % 3.0,
                "peaks" => {
                    [0.2, 0.45, 0.5, 0.8].iter().map(|c| 3.0 / (1.0 + ((x - c) / 0.005).powi(2))).sum()
                }
                "cycle" => x * x + (400.0 * x).sin(),
                _ => level,
            }
    });
}

#[divan::bench(consts = [1_000, 1_000_000], args = ["varying", "heavy", "skewed"], max_time = 1)]
fn noise<const N: usize>(bencher: Bencher, kind: &str) {
    time(bencher, &Regression::new(), N, |x, z| {
        wave_and_bump(x)
            + match kind {
                "varying" => (0.1 + 0.5 * x) * z,
                "heavy" => 0.2 * z.sinh(),
                _ => 0.2 * z.exp(),
            }
    });
}

#[divan::bench(max_time = 1)]
fn correlated(bencher: Bencher) {
    let mut last = 0.0;
    time(bencher, &Regression::new(), 1000, |x, z| {
        last = 0.7 * last + 0.2 * z;
        wave_and_bump(x) + last
    });
}

#[divan::bench(consts = [1_000, 1_000_000], args = [Response::Count, Response::Binary], max_time = 1)]
fn response<const N: usize>(bencher: Bencher, response: Response) {
    time(bencher, &Regression::new().response(response), N, |x, z| match response {
        Response::Binary => f64::from(wave_and_bump(x) > z),
        _ => (2.0 + 0.5 * (wave_and_bump(x) + z)).powi(2).floor(),
    });
}
