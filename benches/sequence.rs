//! Benchmarks: denoising, from the data to the posterior mean.

use divan::Bencher;
use eb_core::Method;
use eb_core::numeric::random;
use eb_core::prior::{Family, Law};
use eb_models::white_noise::Denoise;

const LENGTHS: [usize; 3] = [1_000, 100_000, 1_000_000];

fn sample(length: usize) -> Vec<f64> {
    let (mut stream, sigma) = (random::stream(1, 0), (length as f64).sqrt().recip());
    let value = |i: f64| i.sin() * i.powf(-1.3) + sigma * random::normal(&mut stream);
    (1..=length).map(|i| i as f64).map(value).collect()
}

fn fit_and_mean(bencher: Bencher, length: usize, model: impl Fn(Denoise) -> Denoise) {
    let (values, model) = (sample(length), model(Denoise::with_n(length as f64)));
    bencher.bench_local(|| model.fit(values.as_slice()).map(|fit| fit.mean()));
}

#[divan::bench(args = LENGTHS, max_time = 0.3)]
fn default(bencher: Bencher, length: usize) {
    fit_and_mean(bencher, length, |model| model);
}

#[divan::bench(args = LENGTHS, max_time = 0.3)]
fn default_hierarchical(bencher: Bencher, length: usize) {
    fit_and_mean(bencher, length, |model| model.method(Method::Hierarchical));
}

#[divan::bench(args = LENGTHS, max_time = 0.3)]
fn regularity(bencher: Bencher, length: usize) {
    fit_and_mean(bencher, length, |model| model.prior(Family::regularity()));
}

#[divan::bench(args = LENGTHS, max_time = 0.3)]
fn regularity_hierarchical(bencher: Bencher, length: usize) {
    fit_and_mean(bencher, length, |model| model.prior(Family::regularity()).method(Method::Hierarchical));
}

#[divan::bench(args = LENGTHS, max_time = 0.3)]
fn exponential(bencher: Bencher, length: usize) {
    fit_and_mean(bencher, length, |model| model.prior(Family::exponential()));
}

#[divan::bench(args = LENGTHS, max_time = 0.3)]
fn laplace_sieve(bencher: Bencher, length: usize) {
    fit_and_mean(bencher, length, |model| model.prior(Family::sieve(Law::Laplace)));
}

#[divan::bench(args = LENGTHS, max_time = 0.3)]
fn unequal_errors(bencher: Bencher, length: usize) {
    fit_and_mean(bencher, length, |_| Denoise::with_errors(vec![(length as f64).sqrt().recip(); length]));
}

#[divan::bench(args = [Method::Mmle, Method::Hierarchical], max_time = 0.3)]
fn intervals_and_radius(bencher: Bencher, method: Method) {
    let fit = Denoise::with_n(1e5).prior(Family::regularity()).method(method).fit(sample(100_000));
    bencher.bench_local(|| fit.as_ref().map(|fit| (fit.interval(0.95), fit.radius(0.95, 1.0))));
}

fn main() {
    divan::main();
}
