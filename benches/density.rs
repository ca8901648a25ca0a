//! Benchmarks: densities, from the sample to the estimate and its intervals at 200 points.

use divan::Bencher;
use eb_core::Method;
use eb_core::numeric::linspace;
use eb_core::numeric::random::{self, Stream};
use eb_core::prior::{Family, Law};
use eb_models::Density;

const SIZES: [usize; 4] = [1_000, 100_000, 1_000_000, 10_000_000];
const SMALLER: [usize; 2] = [1_000, 100_000];

/// A narrow normal mode beside a wide one.
fn two_modes(stream: &mut Stream) -> f64 {
    let (centre, sd) = if random::uniform(stream) < 0.3 { (0.7, 0.04) } else { (0.4, 0.12) };
    centre + sd * random::normal(stream)
}

fn fit_and_interval(bencher: Bencher, size: usize, model: &Density, draw: impl Fn(&mut Stream) -> f64) {
    let mut stream = random::stream(1, 0);
    let sample: Vec<f64> = (0..size).map(|_| draw(&mut stream)).collect();
    let grid: Vec<f64> = linspace(0.0, 1.0, 200).collect();
    bencher.bench_local(|| model.fit(&sample).and_then(|fit| fit.curve(&grid)?.interval(0.95)).unwrap());
}

#[divan::bench(args = SIZES, max_time = 0.3)]
fn default(bencher: Bencher, size: usize) {
    fit_and_interval(bencher, size, &Density::new(), two_modes);
}

#[divan::bench(args = SIZES, max_time = 0.3)]
fn default_on_gamma(bencher: Bencher, size: usize) {
    fit_and_interval(bencher, size, &Density::new(), |stream| {
        -(random::uniform(stream) * random::uniform(stream)).ln()
    });
}

#[divan::bench(args = SIZES, max_time = 0.3)]
fn default_on_cauchy(bencher: Bencher, size: usize) {
    fit_and_interval(bencher, size, &Density::new(), |stream| {
        random::normal(stream) / random::normal(stream)
    });
}

#[divan::bench(args = SMALLER, max_time = 0.3)]
fn default_on_rounded(bencher: Bencher, size: usize) {
    fit_and_interval(bencher, size, &Density::new(), |stream| (50.0 * two_modes(stream)).round() / 50.0);
}

#[divan::bench(args = SMALLER, max_time = 0.3)]
fn deconvolution(bencher: Bencher, size: usize) {
    let blurred = |stream: &mut Stream| two_modes(stream) + 0.03 * random::normal(stream);
    fit_and_interval(bencher, size, &Density::new().error_sd(0.03), blurred);
}

#[divan::bench(args = SMALLER, max_time = 0.3)]
fn scale(bencher: Bencher, size: usize) {
    fit_and_interval(bencher, size, &Density::new().prior(Family::scale()), two_modes);
}

#[divan::bench(args = SMALLER, max_time = 0.3)]
fn scale_hierarchical(bencher: Bencher, size: usize) {
    fit_and_interval(
        bencher,
        size,
        &Density::new().prior(Family::scale()).method(Method::Hierarchical),
        two_modes,
    );
}

#[divan::bench(args = SMALLER, max_time = 0.3)]
fn gaussian_sieve(bencher: Bencher, size: usize) {
    fit_and_interval(bencher, size, &Density::new().prior(Family::sieve(Law::Gaussian)), two_modes);
}

#[divan::bench(args = SMALLER, max_time = 0.3)]
fn laplace_sieve(bencher: Bencher, size: usize) {
    fit_and_interval(bencher, size, &Density::new().prior(Family::sieve(Law::Laplace)), two_modes);
}

fn main() {
    divan::main();
}
