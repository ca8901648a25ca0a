//! Simulations, and the reports of the theory commands.

use eb_app::simulate::{Model, Simulation};

use eb_app::{Progress, Report, Result};
use eb_core::prior::{Hyper, Spectrum};
use serde_json::{Value, json};

use super::*;

fn run(command: &str, keywords: Value) -> Result<Report> {
    eb_app::keywords::compute(command, keywords.as_object().unwrap().clone(), Progress::SILENT)
}

#[test]
fn a_fixed_prior_has_the_error_that_its_formula_gives() {
    // With every hyper-parameter fixed, the risk is Σ (1 − a)²θ² + a²/n in both Gaussian models.
    let (n, prior) = (500.0, Prior::regularity(1.5).unwrap());
    let term = |i: f64| {
        let kept = 1.0 / (1.0 + 1.0 / (n * prior.log_variance(i).exp()));
        (1.0 - kept).powi(2) / i.powi(3) + kept * kept / n
    };
    let exact = (1..100_000).map(f64::from).map(term).sum::<f64>().sqrt();
    for model in [Model::Sequence, Model::Regression] {
        let simulation = Simulation { model, ..Simulation::new(prior.clone().into(), power(1.0), [n]) };
        let error =
            simulation.run(Progress::SILENT).unwrap().batches[0].rms(|replicate| Some(replicate.l2)).unwrap();
        assert!(
            (error.value - exact).abs() < 3.0 * error.error && error.error < 0.02 * exact,
            "{model:?}: {error}"
        );
    }
}

#[test]
fn every_model_contracts_at_the_rate_on_any_number_of_threads() {
    for model in [Model::Sequence, Model::Regression, Model::Density] {
        let simulation = Simulation {
            model,
            replicates: 12,
            ..Simulation::new(Family::scale(), power(1.0), [300.0, 3e4])
        };
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| simulation.run(Progress::SILENT).unwrap())
        };
        let outcome = on(1);
        let slope = outcome.slope(|replicate| replicate.hellinger.or(Some(replicate.l2)), 0.0).unwrap();
        assert!((slope.value - 1.0 / 3.0).abs() < 0.05 && outcome == on(3), "{model:?}: {slope}");
    }
}

/// Π_α, written from outside.
#[derive(Debug)]
struct Own;

impl Spectrum for Own {
    fn name(&self) -> &str {
        "own"
    }

    fn hypers(&self) -> Vec<Hyper> {
        vec![Hyper::shape("power", 1.01, 30.0)]
    }

    fn log_variance(&self, values: &[f64], index: f64) -> f64 {
        -values[0] * index.ln()
    }
}

#[test]
fn a_family_from_outside_gives_what_the_built_in_one_gives() {
    let batch = |family| {
        let simulation = Simulation { replicates: 10, ..Simulation::new(family, power(1.0), [1e5]) };
        simulation.run(Progress::SILENT).unwrap().batches.remove(0)
    };
    let (own, built_in) = (batch(Family::new(Own)), batch(Family::regularity()));
    let [own_set, set] = [&own, &built_in].map(|batch| batch.sets.as_ref().unwrap().probable[0]);
    assert!(own_set.iter().zip(set).all(|(&power, alpha)| relative(power, 1.0 + 2.0 * alpha) < 1e-6));
    assert!(own.replicates.iter().zip(&built_in.replicates).all(|(a, b)| relative(a.l2, b.l2) < 1e-4));
}

#[test]
fn the_summaries_stay_the_same() {
    let reports = [
        run("small-ball", json!({ "alpha": 1, "beta": 1, "radius": 0.1 })),
        run("radius", json!({ "prior": "sieve", "terms": 30, "beta": 1, "n": 1e5 })),
        run("sets", json!({ "prior": "scale", "tau": 5, "beta": 1, "n": 1e6 })),
        run("rate", json!({ "prior": "scale", "beta": 1.5, "n": 1e6 })),
        run("rate", json!({ "beta": 1, "decay": 2 })),
        run("truth", json!({ "truth": [1, 0.5, 0, 0, 0, 0, 0.1] })),
        run("conditions", json!({ "prior": "sieve", "beta": 1, "n": 1e4 })),
        run("simulate", json!({ "n": [1e3, 1e5], "replicates": 20 })),
    ];
    insta::assert_snapshot!(reports.map(|report| report.unwrap().text).join("\n"));
}

#[test]
fn options_that_do_not_apply_are_refused_by_name() {
    let cases = [
        ("radius", json!({ "n": 10 }), "alpha"),
        ("radius", json!({ "n": -1, "alpha": 1 }), "n"),
        ("radius", json!({ "n": 10, "alpha": 1, "gamma": 1 }), "gamma"),
        ("radius", json!({ "n": 10, "alpha": 1, "beta": 1, "truth": [1] }), "truth"),
        ("small-ball", json!({ "radius": 1, "prior": "auto" }), "prior"),
        ("sets", json!({ "n": 10, "decay": 1, "damping": 1 }), "damping"),
        ("rate", json!({ "beta": 1, "model": "density", "decay": 1 }), "decay"),
        ("simulate", json!({ "n": [100], "model": "density", "method": "risk" }), "method"),
        ("simulate", json!({ "n": [100], "model": "regression", "blow_up": 2 }), "blow-up"),
        ("simulate", json!({ "n": [100], "model": "density", "beta": 0.5 }), "beta"),
        ("simulate", json!({ "n": [100], "prior": "matern", "slack": 2 }), "slack"),
        ("simulate", json!({ "n": [1e25] }), "n"),
        ("simulate", json!({ "n": [100], "replicates": 1 }), "replicates"),
    ];
    for (command, keywords, name) in cases {
        let message = run(command, keywords).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{name}: ")), "{command}: {message}");
    }
}
