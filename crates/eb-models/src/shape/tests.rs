use eb_core::latent::{Design, Hyper};
use eb_core::numeric::linspace;

use super::sum::Placed;
use super::trig::Angles;
use super::*;

#[test]
fn recurrences_match_the_standard_library() {
    let half_turns: Vec<f64> = linspace(-3.0, 7.3, 50).collect();
    let mut table = vec![0.0; 2 * 50 * 300];
    Angles::new(half_turns.clone()).both(&mut table);
    for (j, (i, x)) in (0..300).flat_map(|j| half_turns.iter().enumerate().map(move |pair| (j, pair))) {
        let (sine, cosine) = (std::f64::consts::PI * x * (j + 1) as f64).sin_cos();
        assert!(
            (table[j * 50 + i] - cosine).abs() < 1e-10 && (table[(300 + j) * 50 + i] - sine).abs() < 1e-10
        );
    }
}

fn every_term(periodic: bool) -> Shape {
    let free = Hyper::normal(0.7, 1.0);
    let mut waves =
        Waves::new(8, periodic, Spectrum { log_variance: free, log_knee: free, log_smoothness: free });
    waves.set_warp(Warp::gentle(periodic), Some(&|t| (4.0 * t).sin()));
    let mut enveloped = waves.clone();
    enveloped.set_envelope();
    let mut peaks = Peaks::new(2.0);
    peaks.push(0.31, 0.05, 0.001);
    peaks.push(0.93, 0.1, 0.001);
    let mut cycle = Cycle::new(3.2, 0.5);
    cycle.set_harmonics(2);
    Shape::default()
        .with(Trend::Level)
        .with(waves)
        .with(enveloped)
        .with(peaks)
        .with(cycle)
        .with(Ramp::new(0.6, 0.04, 0.001))
}

#[test]
fn each_term_knows_its_derivatives() {
    for axis in [Axis::linear(0.0, 1.0), Axis::periodic(0.0, 1.0)] {
        let sites = axis.sites(&linspace(0.0, 1.0, 40).collect::<Vec<_>>());
        let design = Placed { shape: every_term(axis.is_periodic()), sites: &sites, unit: 0.5, ceiling: 3.0 };
        let (motions, log_slopes) = (design.motions(), design.variances().log_slopes);
        for k in 0..design.hypers().len() {
            let moved = |step: f64| {
                let values =
                    design.hypers().into_iter().enumerate().map(|(l, h)| h.value + step * f64::from(l == k));
                design.with_values(&values.collect::<Vec<_>>())
            };
            let (up, down) = (moved(1e-6), moved(-1e-6));
            let (above, below) = (up.basis(), down.basis());
            for j in 0..design.shape.width() {
                let slope = (up.variances().values[j] / down.variances().values[j]).ln() / 2e-6;
                assert!((slope - log_slopes[(j, k)]).abs() < 1e-6, "variance {j} in {k}");
                for i in 0..sites.len() {
                    let part = |motion: &Motion| {
                        let (j, k) =
                            (j.checked_sub(motion.first_column)?, k.checked_sub(motion.first_hyper)?);
                        let rates =
                            motion.rates.clone().unwrap_or_else(|| Matrix::from_column(vec![1.0; 40]));
                        (j < motion.slopes.columns() && k < rates.columns())
                            .then(|| motion.slopes[(i, j)] * rates[(i, k)])
                    };
                    let slope: f64 = motions.iter().filter_map(part).sum();
                    assert!(
                        (slope - (above[(i, j)] - below[(i, j)]) / 2e-6).abs() < 1e-5,
                        "function {j} in {k}"
                    );
                }
            }
        }
    }
}

#[test]
fn an_axis_inverts() {
    let axis = Axis::through(vec![(2.0, 0.0), (3.0, 0.8), (50.0, 1.0)]).centring(0.1);
    let x = [2.0, 2.125, 2.9, 20.0, 50.0];
    let t = axis.sites(&x).t;
    assert!((t[1] - 0.5).abs() < 1e-12 && t.iter().zip(x).all(|(&t, x)| (axis.x_at(t) - x).abs() < 1e-9));
}
