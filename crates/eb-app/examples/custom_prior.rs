//! A prior of your own: one trait gives the fit, εₙ, Λ₀ and a simulation.
//!
//! Run it with `cargo run --release -p eb-app --example custom_prior`.

use eb_app::Progress;
use eb_app::simulate::Simulation;
use eb_core::prior::{Family, Hyper, Spectrum};
use eb_models::white_noise::Denoise;
use eb_theory::{Constants, Problem, Truth};

/// vᵢ = exp(−rate · √i), between the talk's polynomial and exponential priors.
#[derive(Debug)]
struct Stretched;

impl Spectrum for Stretched {
    fn name(&self) -> &str {
        "stretched"
    }

    fn hypers(&self) -> Vec<Hyper> {
        vec![Hyper::shape("rate", 0.01, 50.0)]
    }

    fn log_variance(&self, values: &[f64], index: f64) -> f64 {
        -values[0] * index.sqrt()
    }
}

fn main() -> eb_core::Result<()> {
    let family = Family::new(Stretched);

    let observed = [1.02, 0.33, 0.21, 0.09, 0.11, 0.04, 0.08, 0.01, 0.05, -0.02, 0.03, 0.0];
    let fit = Denoise::with_sigma(0.03).prior(family.clone()).fit(observed)?;
    println!("fit: {}, log evidence {:.2}", fit.prior(), fit.log_evidence());

    let problem = Problem::new(Truth::power(1.0)?);
    println!("its radius at n = 1e6: {:.4}", problem.radius(fit.prior(), 1e6)?);
    let sets = problem.sets(&family, 1e6, Constants::default())?;
    println!("best radius {:.4}, Λ0 = {:.2?}", sets.best_radius, sets.probable);

    let outcome = Simulation::new(family, problem, [1e4, 1e6]).run(Progress::SILENT)?;
    for batch in &outcome.batches {
        let share = batch.in_probable_set().map_or(f64::NAN, |share| share.value);
        println!("n = {:e}: the estimate is in Λ0 in {:.0}% of replicates", batch.n, 100.0 * share);
    }
    Ok(())
}
