use std::borrow::Cow;
use std::f64::consts::{PI, TAU};

use super::evidence::Evidence;
use super::*;
use crate::numeric::simd::dot;
use crate::search::{Objective, Stop};

const SITES: usize = 24;

fn site(i: usize) -> f64 {
    (i as f64 + 0.5) / SITES as f64
}

/// Cosines of u = t + η₁ t(1 − t) with variances e^η₀/j², and a sine whose frequency is η₂.
#[derive(Clone)]
struct Toy([f64; 3], usize);

impl Toy {
    fn angle(&self, i: usize) -> f64 {
        PI * (site(i) + self.0[1] * site(i) * (1.0 - site(i)))
    }
}

impl Design for Toy {
    fn hypers(&self) -> Vec<Hyper> {
        self.0.iter().map(|&value| Hyper::normal(0.0, 10.0).starting_at(value)).collect()
    }

    fn with_values(&self, values: &[f64]) -> Self {
        Self([values[0], values[1], values[2]], self.1)
    }

    fn variances(&self) -> Variances {
        let values = (0..=self.1).map(|j| self.0[0].exp() / ((j + 1) * (j + 1)) as f64).collect();
        Variances { values, log_slopes: Matrix::from_fn(self.1 + 1, 3, |_, k| f64::from(k == 0)) }
    }

    fn basis(&self) -> Matrix {
        let entry =
            |i, j| if j < self.1 { (j as f64 * self.angle(i)).cos() } else { (self.0[2] * site(i)).sin() };
        Matrix::from_fn(SITES, self.1 + 1, entry)
    }

    fn is_rigid(&self) -> bool {
        false
    }

    fn motions(&self) -> Vec<Motion> {
        let slopes = Matrix::from_fn(SITES, self.1, |i, j| -(j as f64) * (j as f64 * self.angle(i)).sin());
        let rates = Some(Matrix::from_fn(SITES, 1, |i, _| PI * site(i) * (1.0 - site(i))));
        let sine = Matrix::from_fn(SITES, 1, |i, _| site(i) * (self.0[2] * site(i)).cos());
        vec![
            Motion { first_column: 0, slopes, first_hyper: 1, rates },
            Motion { first_column: self.1, slopes: sine, first_hyper: 2, rates: None },
        ]
    }
}

struct Gaussian(Root);

impl Gaussian {
    fn residuals(values: &[f64]) -> Matrix {
        Matrix::from_fn(SITES, 1, |i, _| (5.0 * site(i)).sin() + 0.3 * ((i * i) as f64).cos() - values[i])
    }
}

impl Observations for Gaussian {
    fn log_likelihood(&self, values: &[f64]) -> f64 {
        let white = self.0.apply(&Self::residuals(values)).into_values();
        -0.5 * dot(&white, &white)
    }

    fn offset(&self) -> f64 {
        0.0
    }

    fn expand(&self, values: &[f64]) -> Expansion<'_> {
        Expansion {
            score: self.0.weigh(&Self::residuals(values)).into_values(),
            root: Cow::Borrowed(&self.0),
            skew: None,
        }
    }

    fn is_quadratic(&self) -> bool {
        true
    }

    fn scale(&self) -> Scale {
        Scale { rows: SITES as f64, least: 1e-9, most: 1e9 }
    }
}

struct Counts;

fn count(i: usize) -> f64 {
    (3 + i * 7 % 5 + i / 4) as f64
}

impl Observations for Counts {
    fn log_likelihood(&self, values: &[f64]) -> f64 {
        values.iter().enumerate().map(|(i, f)| count(i) * f - f.exp()).sum()
    }

    fn offset(&self) -> f64 {
        0.0
    }

    fn expand(&self, values: &[f64]) -> Expansion<'_> {
        let means: Vec<f64> = values.iter().map(|f| f.exp()).collect();
        let score = means.iter().enumerate().map(|(i, mean)| count(i) - mean).collect();
        let root = Cow::Owned(Root::Diagonal(means.iter().map(|mean| mean.sqrt()).collect()));
        Expansion { score, root, skew: Some(means) }
    }

    fn is_quadratic(&self) -> bool {
        false
    }
}

fn roots() -> [Root; 3] {
    let diagonal: Vec<f64> = (0..SITES).map(|i| 1.0 + site(i)).collect();
    let windows = (0..SITES).map(|i| (i, [1.0, 0.5, 0.2][..3.min(SITES - i)].to_vec())).collect();
    [
        Root::Diagonal(diagonal.clone()),
        Root::Bidiagonal { diagonal, below: vec![-0.6; SITES] },
        Root::Windows { sites: SITES, windows },
    ]
}

const POINT: [f64; 3] = [0.7, 0.3, 9.0];
const FLAT: [f64; SITES] = [0.0; SITES];

fn assert_gradient(observations: &impl Observations, tolerance: f64) {
    let design = Toy(POINT, 6);
    let evidence = Evidence::new(&design, observations, &FLAT);
    let (_, mut state) = evidence.evaluate(&POINT, None).unwrap();
    let gradient = evidence.slope(&POINT, &mut state).gradient;
    for k in 0..3 {
        let at = |step: f64| {
            let mut point = POINT;
            point[k] += step;
            evidence.evaluate(&point, Some(&state)).unwrap().0
        };
        let difference = (at(1e-3) - at(-1e-3)) / 2e-3;
        assert!((gradient[k] - difference).abs() < tolerance, "{k}: {} against {difference}", gradient[k]);
    }
}

#[test]
fn gradients_match_differences() {
    roots().into_iter().for_each(|root| assert_gradient(&Gaussian(root), 1e-3));
    assert_gradient(&Counts, 3e-2);
}

#[test]
fn gaussian_evidence_matches_the_marginal_covariance() {
    for root in roots() {
        let design = Toy(POINT, 6);
        let white = root.apply(&design.basis());
        let mut covariance = white.clone().scale_columns(&design.variances().values).times_transposed(&white);
        (0..SITES).for_each(|i| covariance[(i, i)] += 1.0);
        let cholesky = covariance.cholesky().unwrap();
        let squares = cholesky.solve_square(&mut root.apply(&Gaussian::residuals(&FLAT)).into_values());
        let n = SITES as f64;
        let dense = -0.5 * (n * (squares / n).ln() + n + cholesky.log_determinant_of_square());
        let found = fit(&design, &Gaussian(root), &FLAT, Stop::at_once()).unwrap();
        assert!((found.log_evidence - dense).abs() < 1e-10);
    }
}

#[test]
fn laplace_evidence_matches_quadrature() {
    let design = Toy(POINT, 1);
    let found = fit(&design, &Counts, &FLAT, Stop::at_once()).unwrap();
    let (basis, variances, step) = (design.basis(), design.variances().values, 0.01);
    let mut integral = 0.0;
    for (a, b) in (-80..=80).flat_map(|a| (-80..=80).map(move |b| (f64::from(a), f64::from(b)))) {
        let theta = [found.posterior.coefficients[0] + a * step, found.posterior.coefficients[1] + b * step];
        let log_prior: f64 =
            (0..2).map(|j| -0.5 * (theta[j].powi(2) / variances[j] + (TAU * variances[j]).ln())).sum();
        integral += (Counts.log_likelihood(&basis.apply(&theta)) + log_prior - found.log_evidence).exp()
            * step
            * step;
    }
    assert!(integral.ln().abs() < 0.01, "{integral}");
}

#[test]
fn links_sum_the_information_across_each_cut() {
    for root in roots() {
        let information = root.weigh(&Matrix::from_fn(SITES, SITES, |i, j| f64::from(i == j)));
        for (cut, link) in root.links().into_iter().enumerate() {
            let across: f64 =
                (0..cut).flat_map(|i| (cut..SITES).map(move |j| (i, j))).map(|at| information[at]).sum();
            assert!((link - across).abs() < 1e-12);
        }
    }
}
