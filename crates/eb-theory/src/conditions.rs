//! The talk's ten conditions in the white-noise model, as far as a finite n can show them.
//!
//! They are asymptotic, with free constants, so no computation verifies them. Here wₙ = Mₙ, E = nε²ₙ,₀,
//! ε = εₙ(λ), and the tests have ζ = ½.

use std::f64::consts::PI;

use eb_core::Result;
use eb_core::numeric::{linspace, normal};
use eb_core::prior::{Family, Indices, Prior, Role};
use serde::Serialize;

use crate::series::Rest;
use crate::sets::only_free;
use crate::{Problem, Sets};

const ZETA: f64 = 0.5;
/// The exponent of the likelihood-ratio test's two errors.
const C1: f64 = (1.0 - ZETA) * (1.0 - ZETA) / 8.0;

/// How much of a condition is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// An identity, at every n.
    Exact,
    /// An inequality whose sides are computed at this n.
    Bound,
    /// An asymptotic statement; the figures only illustrate it.
    Stated,
}

/// One condition of the two theorems.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Condition {
    /// Its place in the talk. Theorem 1 needs the first eight, and Theorem 2 all ten.
    pub number: usize,
    /// Its name.
    pub name: &'static str,
    /// How much of it is computed.
    pub status: Status,
    /// What is computed, and what is left as stated.
    pub finding: &'static str,
    /// The computed quantities, by name.
    pub figures: Vec<(&'static str, f64)>,
}

type Finding = (Status, &'static str, Vec<(&'static str, f64)>);

/// The quantities that the conditions share.
struct Sizes {
    n: f64,
    /// ε.
    radius: f64,
    /// E.
    exponent: f64,
    /// wₙ²E.
    budget: f64,
    /// uₙ, on the scale of log λ; `None` where λ is a whole number.
    step: Option<f64>,
    /// log Nₙ for Λ₀ᶜ, and for Λ₀.
    log_covers: (f64, f64),
}

impl Problem {
    /// The ten conditions at λ = `value`, given the family's `sets` at this `n`.
    pub fn conditions(&self, family: &Family, n: f64, sets: &Sets, value: f64) -> Result<Vec<Condition>> {
        let prior = family.at(&[value]);
        let sizes = self.sizes(family, n, sets, self.radius(&prior, n)?)?;
        let Sizes { radius, exponent, budget, log_covers: (log_outside, log_inside), .. } = sizes;
        let (sieve, entropy) = self.sieve_and_entropy(&prior, &sizes)?;
        let spread = n.sqrt() * radius;
        let margin = 0.5 * spread * spread - normal::quantile((-log_inside).exp().min(0.5)) * spread;
        let findings: [(&str, Finding); 10] = [
            (
                "hyper-entropy",
                (
                    Status::Stated,
                    "N balls cover the complement of Λ0 in the range searched; that log N = o(w²E) is stated",
                    vec![("log N", log_outside), ("w²E", budget), ("ratio", log_outside / budget)],
                ),
            ),
            (
                "transformation",
                match sizes.step {
                    Some(step) => (
                        Status::Exact,
                        "scaling θi by √(vi(λ')/vi(λ)) carries one prior to the other",
                        vec![("u", step)],
                    ),
                    None => {
                        (Status::Exact, "λ is a whole number, so with u < 1 the map is the identity", vec![])
                    }
                },
            ),
            ("boundedness", boundedness(&sizes)),
            ("sieve", sieve),
            (
                "tests",
                (
                    Status::Bound,
                    "both errors of the linear test at distance ε; under Q instead of P it is stated",
                    vec![
                        ("log error", normal::log_cdf(-0.5 * (1.0 - ZETA) * spread)),
                        ("-c1 n ε²", -C1 * spread * spread),
                        ("c1", C1),
                    ],
                ),
            ),
            ("testing metric", (Status::Exact, "the testing distance is the ℓ2 distance", vec![("C", 1.0)])),
            ("entropy", entropy),
            (
                "metric exchange",
                (
                    Status::Exact,
                    "at distance ε the Kullback-Leibler divergence is nε²/2, and its variance nε²",
                    vec![("M2", 1.0), ("divergence", 0.5 * spread * spread)],
                ),
            ),
            (
                "likelihood ratio",
                (
                    Status::Stated,
                    "for one λ' at distance ε, this K5 makes the probability 1/N; the infimum over λ' is stated",
                    vec![("K5", margin / exponent), ("log N", log_inside)],
                ),
            ),
            (
                "stronger hyper-entropy",
                (
                    Status::Stated,
                    "N = E^(k/2) at this k, and every Gaussian moment is finite; the o(.) is stated",
                    vec![
                        ("k", if exponent > 1.0 { 2.0 * log_inside / exponent.ln() } else { f64::INFINITY }),
                        ("E", exponent),
                    ],
                ),
            ),
        ];
        let numbered = (1..).zip(findings);
        Ok(numbered
            .map(|(number, (name, (status, finding, figures)))| Condition {
                number,
                name,
                status,
                finding,
                figures,
            })
            .collect())
    }

    fn sizes(&self, family: &Family, n: f64, sets: &Sets, radius: f64) -> Result<Sizes> {
        let [lower, upper] = sets.range;
        let exponent = n * sets.best_radius * sets.best_radius;
        let step = (only_free(family)?.role != Role::Terms).then(|| {
            // With |d log v/d log λ| ≤ S on n coordinates, λ' moves θ along a curve of length at most
            // 2(exp(Su/2) − 1)‖θ‖; u makes that 1/√n.
            let indices = Indices::new(linspace(0.0, n.ln(), 64).map(f64::exp).collect());
            let slopes = |log_value: f64| {
                family.at(&[log_value.exp()]).log_variance_slopes(family.free()[0], &indices)
            };
            let steepest =
                linspace(lower.ln(), upper.ln(), 64).flat_map(slopes).map(f64::abs).fold(0.0, f64::max);
            let norm = self.truth.rest(Rest::After(0.0), self.operator).sqrt() + radius;
            2.0 / steepest * (0.5 / (n.sqrt() * norm)).ln_1p()
        });
        let balls =
            |[from, to]: [f64; 2]| step.map_or(to - from + 1.0, |step| (to / from).ln() / (2.0 * step));
        let inside: f64 = sets.probable.iter().copied().map(balls).sum();
        let log_count = |count: f64| count.ceil().max(1.0).ln();
        let log_covers = (log_count(balls(sets.range) - inside), log_count(inside));
        Ok(Sizes { n, radius, exponent, budget: sets.slack * sets.slack * exponent, step, log_covers })
    }

    /// Conditions 4 and 7, which share the set Θₙ.
    fn sieve_and_entropy(&self, prior: &Prior, sizes: &Sizes) -> Result<(Finding, Finding)> {
        let (sieve, log_cover, least) = if let Some(sieve) = prior.as_sieve() {
            let finding = (Status::Exact, "the N-dimensional space holds all of the prior", vec![]);
            (finding, sieve.terms as f64 * (1.0 + 4.0 / ZETA).ln(), 1.0)
        } else {
            let small_ball = self.concentration(prior, sizes.radius)?.small_ball;
            let depth = small_ball.max(sizes.budget);
            let finding = (
                Status::Bound,
                "by Borell's inequality, outside R·(RKHS ball) + ε·(ℓ2 ball); the weighting by Q is stated",
                vec![
                    ("log prior mass at most", -depth),
                    ("-w²E", -sizes.budget),
                    ("R", (8.0 * depth).sqrt()),
                ],
            );
            (finding, 4.0 * depth + small_ball, 3.0 / ZETA)
        };
        let unit = 0.5 * C1 * sizes.n * sizes.radius * sizes.radius;
        let factor = (log_cover / unit).sqrt().max(least);
        let figures =
            vec![("log cover at most", log_cover), ("c1 n (Cε)²/2", unit * factor * factor), ("C", factor)];
        Ok((sieve, (Status::Bound, "the covering bound holds from u = Cε on, for this least C", figures)))
    }
}

fn boundedness(sizes: &Sizes) -> Finding {
    if sizes.step.is_none() {
        return (Status::Exact, "Q is a probability measure", vec![("c", 0.0)]);
    }
    let (log_mass, exponent) = ((2.0 * PI).sqrt().recip().ln_1p(), sizes.n * sizes.radius * sizes.radius);
    (
        Status::Bound,
        "the mass of Q on the first n coordinates, which needs c < 1; on all of them it is stated unless λ is a scale",
        vec![("log mass at most", log_mass), ("n ε²", exponent), ("c", log_mass / exponent)],
    )
}
