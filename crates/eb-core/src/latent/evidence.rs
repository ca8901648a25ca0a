//! The log marginal likelihood, its derivatives in the hyper-parameters, and its maximum.

use std::f64::consts::SQRT_2;
use std::sync::Arc;

use super::mode::{Mode, Problem};
use super::{Design, Hyper, Matrix, Observations, Posterior, Variances};
use crate::numeric::simd::dot;
use crate::search::{self, Objective, Slope, Stop};

/// A design at its best hyper-parameters.
#[derive(Clone, Debug)]
pub struct Fit<D> {
    /// The design, with the hyper-parameters that were found.
    pub design: D,
    /// The posterior there.
    pub posterior: Posterior,
    /// The mode of f at the sites.
    pub values: Vec<f64>,
    /// [`Observations::log_likelihood`] there.
    pub log_likelihood: f64,
    /// The log marginal likelihood at these hyper-parameters.
    pub log_evidence: f64,
    /// What integrating over the hyper-prior adds to `log_evidence`, by Laplace's method.
    pub occam: f64,
    /// Whether the search ended of itself, before its steps ran out.
    pub settled: bool,
    /// How often the search evaluated the evidence.
    pub evaluations: usize,
    penalty: f64,
    log_determinant: f64,
}

impl<D> Fit<D> {
    /// Recomputes the evidence and σ² from a finer version of the data that were fitted, given f at its sites.
    pub fn rescore(&mut self, observations: &impl Observations, values: Vec<f64>) {
        self.log_likelihood = observations.log_likelihood(&values);
        let (variance, value) = observations.scale().profile(self.log_likelihood - self.penalty);
        self.log_evidence = observations.offset() + value - 0.5 * self.log_determinant;
        self.posterior.noise_variance = variance;
        self.values = values;
    }
}

/// Maximises the evidence times the hyper-prior, from the design's present values and the guess `start` of f.
///
/// `None` if the evidence cannot be computed there.
pub fn fit<D: Design>(
    design: &D,
    observations: &impl Observations,
    start: &[f64],
    stop: Stop,
) -> Option<Fit<D>> {
    let evidence = Evidence::new(design, observations, start);
    let ranges: Vec<_> = evidence.hypers.iter().map(Hyper::range).collect();
    let found =
        search::maximize(&evidence, &ranges, [evidence.hypers.iter().map(|h| h.value).collect()], stop)?;

    let (count, curvature) = (ranges.len(), &found.slope.curvature);
    let whole = Matrix::from_fn(count, count, |j, k| curvature[(j, k)]).cholesky();
    let diagonal = |j: usize| curvature[(j, j)].max(evidence.hypers[j].sd.powi(-2)).sqrt();
    let cholesky =
        whole.unwrap_or_else(|| Matrix::from_fn(count, count, |j, k| if j == k { diagonal(j) } else { 0.0 }));
    let log_sds: f64 = evidence.hypers.iter().map(|hyper| hyper.sd.ln()).sum();

    let State { design, mode, log_evidence, posterior, .. } = found.state;
    Some(Fit {
        design,
        posterior: Posterior { hyper_factor: cholesky.lower_inverse(), ..posterior },
        log_evidence,
        occam: found.value - log_evidence - log_sds - 0.5 * cholesky.log_determinant_of_square(),
        settled: found.settled,
        evaluations: found.evaluations,
        penalty: 0.5 * dot(&mode.standardised, &mode.standardised),
        log_determinant: mode.cholesky.log_determinant_of_square(),
        log_likelihood: mode.log_likelihood,
        values: mode.values,
    })
}

pub(super) struct Evidence<'a, D, O> {
    design: &'a D,
    observations: &'a O,
    start: &'a [f64],
    hypers: Vec<Hyper>,
}

pub(super) struct State<D> {
    design: D,
    basis: Arc<Matrix>,
    variances: Variances,
    sds: Vec<f64>,
    mode: Mode,
    pub log_evidence: f64,
    posterior: Posterior,
}

impl<'a, D: Design, O: Observations> Evidence<'a, D, O> {
    pub fn new(design: &'a D, observations: &'a O, start: &'a [f64]) -> Self {
        Self { design, observations, start, hypers: design.hypers() }
    }
}

impl<D: Design, O: Observations> Objective for Evidence<'_, D, O> {
    type State = State<D>;

    fn evaluate(&self, point: &[f64], near: Option<&State<D>>) -> Option<(f64, State<D>)> {
        let design = self.design.with_values(point);
        let same_basis = near.filter(|_| design.is_rigid());
        let basis = same_basis.map_or_else(|| Arc::new(design.basis()), |near| near.basis.clone());
        let gram = same_basis.filter(|_| self.observations.is_quadratic()).map(|near| near.mode.gram.clone());
        let variances = design.variances();
        let sds: Vec<f64> = variances.values.iter().map(|s| s.sqrt()).collect();
        let problem =
            Problem { observations: self.observations, basis: &basis, sds: &sds, cosines: design.cosines() };
        let mode = problem.solve(near.map_or(self.start, |near| &near.mode.values), gram)?;

        let penalised = mode.log_likelihood - 0.5 * dot(&mode.standardised, &mode.standardised);
        let (noise_variance, value) = self.observations.scale().profile(penalised);
        let log_evidence =
            self.observations.offset() + value - 0.5 * mode.cholesky.log_determinant_of_square();
        let log_prior: f64 =
            self.hypers.iter().zip(point).map(|(h, x)| -0.5 * ((x - h.mean) / h.sd).powi(2)).sum();
        let posterior = Posterior { noise_variance, ..Posterior::default() };
        Some((
            log_evidence + log_prior,
            State { design, basis, variances, sds, mode, log_evidence, posterior },
        ))
    }

    /// The curvature is the average information ½VᵀK⁻¹V/σ², where σ²K is the marginal covariance of the data,
    /// a is the score, and V has the columns (∂K/∂η_k)a.
    fn slope(&self, point: &[f64], state: &mut State<D>) -> Slope {
        let State { design, basis, variances, sds, mode, posterior, .. } = state;
        let (count, noise_variance) = (point.len(), posterior.noise_variance);
        let inverse = mode.cholesky.lower_inverse();
        let learnt: Vec<f64> =
            (0..sds.len()).map(|j| 1.0 - dot(&inverse.column(j)[j..], &inverse.column(j)[j..])).collect();
        let factor = inverse.scale_columns(sds);
        let coefficients: Vec<f64> = mode.standardised.iter().zip(&*sds).map(|(b, sd)| b * sd).collect();
        let expansion = self.observations.expand(&mode.values);

        let excess =
            mode.standardised.iter().zip(&learnt).map(|(b, learnt)| 0.5 * (b * b / noise_variance - learnt));
        let mut gradient = variances.log_slopes.apply_transposed(&excess.collect::<Vec<_>>());
        let mut direct = variances.log_slopes.clone().scale_rows(&coefficients);

        let motions = design.motions();
        let mut sharpening = vec![1.0; count];
        let first = motions.iter().map(|motion| motion.first_column).min().unwrap_or(0);
        let end =
            motions.iter().map(|motion| motion.first_column + motion.slopes.columns()).max().unwrap_or(0);
        let covariance =
            expansion.root.weigh(&basis.times(&factor.transposed_times(&factor.block(first..end))));
        for motion in &motions {
            let width = motion.slopes.columns();
            let mut pull = motion.slopes.apply(&coefficients[motion.first_column..][..width]);
            let drag = motion.slopes.row_products(&covariance, motion.first_column - first);
            for ((pull, score), drag) in pull.iter_mut().zip(&expansion.score).zip(drag) {
                *pull = *pull * score / noise_variance - drag;
            }
            let Some(rates) = &motion.rates else {
                gradient[motion.first_hyper] += pull.iter().sum::<f64>();
                // At its optimum, half of the average information on such a parameter has vanished.
                sharpening[motion.first_hyper] = SQRT_2;
                continue;
            };
            let pushed = motion.slopes.transposed_times(&rates.clone().scale_rows(&expansion.score));
            for k in 0..rates.columns() {
                gradient[motion.first_hyper + k] += dot(&pull, rates.column(k));
                let shifts = pushed.column(k).iter().zip(&variances.values[motion.first_column..]);
                let column = &mut direct.column_mut(motion.first_hyper + k)[motion.first_column..];
                column.iter_mut().zip(shifts).for_each(|(out, (pushed, s))| *out += pushed * s);
            }
        }

        let mut moves = basis.times(&direct);
        motions.iter().for_each(|motion| motion.add_moves(&coefficients, &mut moves));
        let weighed = expansion.root.weigh(&moves);
        let absorbed = factor.times(&basis.transposed_times(&weighed));
        let taken_back = factor.transposed_times(&absorbed);
        if let Some(skew) = expansion.skew.as_ref().filter(|_| count > 0) {
            // The information, and so the determinant, changes as the mode moves.
            let spread = basis.times_transposed(&factor);
            let site_variances = spread.row_products(&spread, 0);
            let pull: Vec<f64> = skew.iter().zip(site_variances).map(|(skew, v)| -0.5 * skew * v).collect();
            let (forth, back) =
                (moves.apply_transposed(&pull), taken_back.apply_transposed(&basis.apply_transposed(&pull)));
            (0..count).for_each(|k| gradient[k] += forth[k] - back[k]);
        }

        let (whole, explained) = (moves.transposed_times(&weighed), absorbed.transposed_times(&absorbed));
        let (scale, along) = (self.observations.scale(), moves.apply_transposed(&expansion.score));
        let profiled = scale.least < noise_variance && noise_variance < scale.most;
        let per_square = if profiled { 1.0 / (scale.rows * noise_variance) } else { 0.0 };
        let mut curvature = faer::Mat::from_fn(count, count, |j, k| {
            let information = whole[(j, k)] - explained[(j, k)] - along[j] * along[k] * per_square;
            0.5 * information * sharpening[j] * sharpening[k] / noise_variance
        });
        for (k, hyper) in self.hypers.iter().enumerate() {
            gradient[k] -= (point[k] - hyper.mean) / hyper.sd.powi(2);
            curvature[(k, k)] = curvature[(k, k)].max(0.0) + hyper.sd.powi(-2);
            direct.column_mut(k).iter_mut().zip(taken_back.column(k)).for_each(|(out, back)| *out -= back);
        }

        *posterior = Posterior {
            coefficients,
            noise_variance,
            factor,
            learnt,
            sensitivity: direct,
            hyper_factor: Matrix::default(),
        };
        Slope { gradient, curvature }
    }
}
