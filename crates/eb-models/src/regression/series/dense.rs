//! The Gaussian likelihood of the first terms on any design.

use eb_core::latent::Matrix;
use eb_core::numeric::normal::LN_2PI;
use eb_core::numeric::simd::dot;
use eb_core::prior::{Indices, Law, Prior};
use eb_core::search::Slope;
use eb_core::{Extent, Likelihood};
use faer::Mat;

use super::propagation;

/// The least σ, as a share of the spread of y: the sums hold no more digits than its square.
const LEAST_NOISE: f64 = 1e-5;
/// The search for σ stops when less evidence than this is left to gain.
const SETTLED: f64 = 1e-10;
const MOST_ROUNDS: usize = 40;
/// A term whose log signal-to-noise ratio is below this changes no result.
const UNSEEN: f64 = -23.0;
/// The fewest terms on which a search looks for its starts.
const ROUGH_TERMS: usize = 32;

/// The sums of the rows over some terms, with y measured from `level`.
pub(super) struct Dense {
    /// ΨᵀWΨ.
    pub gram: Matrix,
    /// ΨᵀWy.
    pub projections: Vec<f64>,
    /// yᵀWy.
    pub squares: f64,
    pub level: f64,
    pub count: f64,
    pub log_weights: f64,
    /// σ, if it is known.
    pub sigma: Option<f64>,
    pub visible: usize,
}

/// Independent Gaussian priors on the first coefficients.
pub(super) struct Sites {
    pub means: Vec<f64>,
    pub sds: Vec<f64>,
}

/// The posterior under [`Sites`]. With θ = mean + sd·β, the precision of β is A = LLᵀ.
pub(super) struct Solution {
    pub sites: Sites,
    pub sigma: f64,
    pub log_evidence: f64,
    /// The posterior mean of β.
    pub whitened: Vec<f64>,
    /// L⁻¹.
    pub inverse: Matrix,
    /// 1 − (A⁻¹)ⱼⱼ: how far the data determine each term.
    pub shares: Vec<f64>,
    /// The weighted sum of squared residuals.
    pub residual: f64,
}

impl Solution {
    pub fn mean(&self) -> Vec<f64> {
        let terms = self.whitened.iter().zip(&self.sites.sds).zip(&self.sites.means);
        terms.map(|((beta, sd), mean)| mean + sd * beta).collect()
    }

    pub fn edf(&self) -> f64 {
        self.shares.iter().sum()
    }
}

impl Dense {
    /// The standard deviation of y; for constant data, their size.
    fn spread(&self) -> f64 {
        let (sd, size) = ((self.squares / self.count).sqrt(), self.level.abs());
        if sd > 1e-13 * size {
            sd
        } else if size > 0.0 {
            size
        } else {
            1.0
        }
    }

    /// ΨᵀW(y − Ψθ) for every term, and the weighted sum of squared residuals.
    fn residuals(&self, theta: &[f64]) -> (Vec<f64>, f64) {
        let mut centred = theta.to_vec();
        centred[0] -= self.level;
        let score = |j: usize| self.projections[j] - dot(self.gram.column(j), &centred);
        let scores: Vec<f64> = (0..theta.len()).map(score).collect();
        let squares = self.squares - dot(&centred, &self.projections) - dot(&centred, &scores);
        (scores, squares.max(0.0))
    }

    pub fn solve(&self, sites: Sites, sigma: f64) -> Option<Solution> {
        let size = sites.sds.len();
        let scaled: Vec<f64> = sites.sds.iter().map(|sd| sd / sigma).collect();
        let entry = |j: usize, k: usize| f64::from(j == k) + scaled[j] * self.gram[(j, k)] * scaled[k];
        let root = Matrix::from_fn(size, size, entry).cholesky()?;
        let mut whitened = self.residuals(&sites.means).0;
        whitened.iter_mut().zip(&scaled).for_each(|(score, scaled)| *score *= scaled / sigma);
        root.solve_square(&mut whitened);
        let inverse = root.lower_inverse();
        let shares = (0..size).map(|j| 1.0 - dot(inverse.column(j), inverse.column(j))).collect();
        let mut solution =
            Solution { sites, sigma, log_evidence: 0.0, whitened, inverse, shares, residual: 0.0 };
        solution.residual = self.residuals(&solution.mean()).1;
        let misfit = solution.residual / (sigma * sigma) + dot(&solution.whitened, &solution.whitened);
        let volume =
            root.log_determinant_of_square() + self.count * (LN_2PI + 2.0 * sigma.ln()) - self.log_weights;
        solution.log_evidence = -0.5 * (misfit + volume);
        Some(solution)
    }

    /// The Gaussian prior with the variances of `prior`, over the terms that can matter.
    fn sites(&self, prior: &Prior, sigma: f64) -> Sites {
        let logs = prior.log_variances(&Indices::range(0..self.projections.len()));
        let least = UNSEEN + (sigma * sigma / self.gram[(0, 0)]).ln();
        let size = logs.iter().rposition(|&log| log > least).map_or(1, |last| last + 1);
        Sites { means: vec![0.0; size], sds: logs[..size].iter().map(|log| (0.5 * log).exp()).collect() }
    }

    /// The posterior at the σ that maximises the evidence: the root of σ² = RSS/(n − edf), by secants.
    fn with_best_noise(&self, prior: &Prior, start: f64) -> Option<Solution> {
        let lowest = (LEAST_NOISE * self.spread()).ln();
        let (mut log_sigma, mut before) = (start.ln().max(lowest), None);
        for round in 1.. {
            let solution = self.solve(self.sites(prior, log_sigma.exp()), log_sigma.exp())?;
            let freedom = (self.count - solution.edf()).max(1e-6);
            let step = (0.5 * (solution.residual / freedom).ln()).max(lowest) - log_sigma;
            if freedom * step * step < SETTLED || round == MOST_ROUNDS {
                return Some(solution);
            }
            let gain = before.map_or(1.0, |(place, other): (f64, f64)| (log_sigma - place) / (other - step));
            before = Some((log_sigma, step));
            log_sigma = (log_sigma + step * if gain > 0.0 { gain.clamp(0.5, 8.0) } else { 2.0 }).max(lowest);
        }
        None
    }

    pub fn posterior(&self, prior: &Prior) -> Option<Solution> {
        self.evidence(prior, None).map(|(_, solution)| solution)
    }
}

impl Likelihood for Dense {
    type State = Solution;

    fn extent(&self) -> Extent {
        let noise = self.sigma.unwrap_or(0.1 * self.spread()) / self.gram[(0, 0)].sqrt();
        let signal = self.level.abs().max(self.spread()).max(noise);
        Extent { terms: self.projections.len(), visible: self.visible, noise, signal }
    }

    fn rough(&self) -> Option<Self> {
        let terms = (self.visible * 5 / 4).max(ROUGH_TERMS);
        (2 * terms <= self.projections.len()).then(|| Self {
            gram: Matrix::from_fn(terms, terms, |j, k| self.gram[(j, k)]),
            projections: self.projections[..terms].to_vec(),
            ..*self
        })
    }

    fn evidence(&self, prior: &Prior, near: Option<&Solution>) -> Option<(f64, Solution)> {
        let solution = match (self.sigma, prior.as_sieve()) {
            (Some(sigma), Some(sieve)) if sieve.law != Law::Gaussian => {
                propagation::propagate(self, sieve, self.sites(prior, sigma), sigma)?
            }
            (Some(sigma), _) => self.solve(self.sites(prior, sigma), sigma)?,
            // A start near interpolation would be slow to leave.
            (None, _) => self.with_best_noise(
                prior,
                near.map_or(self.spread(), |near| near.sigma).max(0.01 * self.spread()),
            )?,
        };
        Some((solution.log_evidence, solution))
    }

    fn slope(&self, prior: &Prior, positions: &[usize], solution: &mut Solution) -> Option<Slope> {
        let indices = Indices::range(0..Some(solution.shares.len()).filter(|_| prior.is_gaussian())?);
        let slopes: Vec<Vec<f64>> =
            positions.iter().map(|&k| prior.log_variance_slopes(k, &indices)).collect();
        let pull =
            |slopes: &Vec<f64>| slopes.iter().zip(&solution.whitened).map(|(s, beta)| s * beta).collect();
        let pulls: Vec<Vec<f64>> = slopes.iter().map(pull).collect();
        let rise = |(slopes, pull): (&Vec<f64>, &Vec<f64>)| {
            0.5 * (dot(pull, &solution.whitened) - dot(slopes, &solution.shares))
        };
        // The average information, ½ pᵀ(I − A⁻¹)p.
        let solved: Vec<Vec<f64>> = pulls.iter().map(|pull| solution.inverse.apply(pull)).collect();
        let information =
            |j: usize, k: usize| 0.5 * (dot(&pulls[j], &pulls[k]) - dot(&solved[j], &solved[k]));
        let curvature = Mat::from_fn(positions.len(), positions.len(), information);
        Some(Slope { gradient: slopes.iter().zip(&pulls).map(rise).collect(), curvature })
    }

    /// Mallows's estimate of the squared error at the design points.
    fn risk_score(&self, prior: &Prior) -> Option<f64> {
        let risk = |found: Solution| 0.5 * found.residual / found.sigma.powi(2) + found.edf();
        Some(-self.posterior(prior).map_or(f64::INFINITY, risk))
    }

    fn moment(&self, prior: &Prior) -> Option<f64> {
        let sigma = self.sigma?;
        let solve = |prior: &Prior| self.solve(self.sites(prior, sigma), sigma);
        let moment = || match prior.as_sieve() {
            // By how much the next N + 2 terms explain more than twice what noise would.
            Some(sieve) => {
                let (shorter, longer) =
                    (solve(prior)?, solve(&prior.with_value(0, 2.0 * sieve.terms as f64 + 2.0))?);
                Some(
                    (shorter.residual - longer.residual) / (sigma * sigma)
                        - 2.0 * (longer.edf() - shorter.edf()),
                )
            }
            None => solve(prior).map(|found| dot(&found.whitened, &found.whitened) - found.edf()),
        };
        Some(moment().unwrap_or(f64::NEG_INFINITY))
    }
}
