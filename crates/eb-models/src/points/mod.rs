//! Weighted points, the form in which rows reach the engine, under each of their likelihoods.

mod line;

use std::borrow::Cow;
use std::f64::consts::TAU;

use eb_core::latent::{Expansion, Matrix, Observations, Root, Scale};
use eb_core::numeric::simd::{self, dot};
pub(crate) use line::{LineSums, Node};

use crate::shape::Data;

/// Merging points into cells must remove at least this share of them to be worth it.
const LEAST_SAVING: f64 = 0.25;
/// The share of a cell over which a curve may be extended as a line.
const STRAIGHT_PHASE: f64 = 0.5;
/// The least σ², in units of the variance of y: what is left of data without noise.
pub(crate) const LEAST_VARIANCE: f64 = 1e-13;

/// How y depends on the curve f.
#[derive(Clone, Debug)]
enum Law {
    /// y = f + noise. `within` is the sum of squares that no curve can explain, and `unit` a rough σ².
    Gaussian { root: Root, within: f64, scale: Scale, unit: f64 },
    /// weight·y is Poisson with mean weight·eᶠ.
    Poisson,
    /// weight·y is binomial, with log odds f.
    Binomial,
}

/// Values y with weights, at ascending x.
#[derive(Clone, Debug)]
pub(crate) struct Points {
    pub x: Vec<f64>,
    pub weight: Vec<f64>,
    pub y: Vec<f64>,
    /// What turns the likelihood of these points into that of the rows.
    pub offset: f64,
    law: Law,
}

impl Points {
    /// Independent Gaussian noise of variance σ²/weight, where σ² is about `unit`.
    pub fn gaussian(
        x: Vec<f64>,
        weight: Vec<f64>,
        y: Vec<f64>,
        within: f64,
        scale: Scale,
        unit: f64,
    ) -> Self {
        let root = Root::Diagonal(weight.iter().map(|w| w.sqrt()).collect());
        Self {
            x,
            weight,
            y,
            offset: -0.5 * scale.rows * TAU.ln(),
            law: Law::Gaussian { root, within, scale, unit },
        }
    }

    /// Rates y, each over an exposure `weight`. The log likelihood is Σ weight·(yf − eᶠ).
    pub fn poisson(x: Vec<f64>, weight: Vec<f64>, y: Vec<f64>) -> Self {
        Self { x, weight, y, offset: 0.0, law: Law::Poisson }
    }

    /// Shares y, each of `weight` trials.
    pub fn binomial(x: Vec<f64>, weight: Vec<f64>, y: Vec<f64>) -> Self {
        Self { x, weight, y, offset: 0.0, law: Law::Binomial }
    }

    /// The sum of squares that lies within the points, and its degrees of freedom.
    pub fn within(&self) -> (f64, f64) {
        let Law::Gaussian { within, scale, .. } = &self.law else { return (0.0, 0.0) };
        (*within, (scale.rows - self.x.len() as f64).max(0.0))
    }

    /// These Gaussian points with noise that has correlation `links[i]` between points i − 1 and i, as a Markov
    /// chain. With `apart`, the variation within the points has a variance of its own and says nothing of σ².
    pub fn correlated(&self, links: &[f64], apart: bool) -> Self {
        let mut points = self.clone();
        let Law::Gaussian { root, within, scale, unit } = &mut points.law else { return points };
        let gains: Vec<f64> = links.iter().map(|link| 1.0 / (1.0 - link * link).sqrt()).collect();
        let diagonal = self.weight.iter().zip(&gains).map(|(w, gain)| w.sqrt() * gain).collect();
        let below = (0..links.len())
            .map(|i| -links[i] * gains[i] * self.weight[i.saturating_sub(1)].sqrt())
            .collect();
        *root = Root::Bidiagonal { diagonal, below };
        points.offset += gains.iter().map(|gain| gain.ln()).sum::<f64>();
        let typical = links.iter().sum::<f64>() / links.len() as f64;
        *unit /= 1.0 - typical;
        if apart {
            points.offset += Scale { rows: self.within().1, ..*scale }.profile(-0.5 * *within).1;
            (*within, scale.rows) = (0.0, self.x.len() as f64);
        }
        points
    }

    fn residuals(&self, values: &[f64]) -> Matrix {
        Matrix::from_column(self.y.iter().zip(values).map(|(y, f)| y - f).collect())
    }

    /// Each reading of a Markov chain as x, weight and y of one point, where the line through its two sites leads.
    ///
    /// `None` unless `phase` shows the curve to be straight that far.
    fn whitened(&self, diagonal: &[f64], below: &[f64], phase: &[f64]) -> Option<[Vec<f64>; 3]> {
        let [mut x, mut weight, mut y] = [self.x.clone(), self.weight.clone(), self.y.clone()];
        for i in 1..x.len() {
            let root = diagonal[i] + below[i];
            let lead = -below[i] / root;
            if root <= 0.0 || lead > 0.0 && (1.0 + lead) * (phase[i] - phase[i - 1]) > STRAIGHT_PHASE {
                return None;
            }
            x[i] += lead * (self.x[i] - self.x[i - 1]);
            y[i] += lead * (self.y[i] - self.y[i - 1]);
            weight[i] = root * root;
        }
        Some([x, weight, y])
    }

    /// Tilts a cell's two nodes back, about their mean, until both are values that y can take.
    fn keep_in_range(&self, mut nodes: [Node; 2]) -> [Node; 2] {
        let most = match self.law {
            Law::Gaussian { .. } => return nodes,
            Law::Poisson => f64::INFINITY,
            Law::Binomial => 1.0,
        };
        for (this, other) in [(0, 1), (1, 0)] {
            let excess = nodes[this].y - nodes[this].y.clamp(0.0, most);
            nodes[this].y -= excess;
            nodes[other].y += excess * nodes[this].w / nodes[other].w;
        }
        nodes
    }
}

impl Observations for Points {
    fn log_likelihood(&self, values: &[f64]) -> f64 {
        let mut cumulants = values.to_vec();
        match &self.law {
            Law::Gaussian { root, within, .. } => {
                let white = root.apply(&self.residuals(values)).into_values();
                return -0.5 * (dot(&white, &white) + within);
            }
            Law::Poisson => simd::exp_slice(&mut cumulants),
            Law::Binomial => simd::apply(
                &mut cumulants,
                #[inline(always)]
                |f| f.max(0.0) + simd::ln_1p(simd::exp(-f.abs())),
            ),
        }
        cumulants.iter_mut().zip(self.y.iter().zip(values)).for_each(|(term, (y, f))| *term = y * f - *term);
        dot(&self.weight, &cumulants)
    }

    fn offset(&self) -> f64 {
        self.offset
    }

    fn expand(&self, values: &[f64]) -> Expansion<'_> {
        if let Law::Gaussian { root, .. } = &self.law {
            let score = root.weigh(&self.residuals(values)).into_values();
            return Expansion { score, root: Cow::Borrowed(root), skew: None };
        }
        let mut odds: Vec<f64> = values.iter().map(|f| f.clamp(-200.0, 200.0)).collect();
        simd::exp_slice(&mut odds);
        let (mut score, mut root, mut skew) = (odds.clone(), odds.clone(), odds.clone());
        for (i, odds) in odds.into_iter().enumerate() {
            // Poisson is the limit in which failure is certain.
            let failure = if matches!(self.law, Law::Binomial) { 1.0 / (1.0 + odds) } else { 1.0 };
            let information = self.weight[i] * odds * failure * failure;
            score[i] = self.weight[i] * (self.y[i] - odds * failure);
            (root[i], skew[i]) = (information.sqrt(), information * (2.0 * failure - 1.0));
        }
        Expansion { score, root: Cow::Owned(Root::Diagonal(root)), skew: Some(skew) }
    }

    fn is_quadratic(&self) -> bool {
        matches!(self.law, Law::Gaussian { .. })
    }

    fn scale(&self) -> Scale {
        if let Law::Gaussian { scale, .. } = self.law { scale } else { Scale::KNOWN }
    }
}

impl Data for Points {
    fn positions(&self) -> &[f64] {
        &self.x
    }

    fn information(&self) -> f64 {
        if matches!(self.law, Law::Poisson) { dot(&self.weight, &self.y) } else { self.weight.iter().sum() }
    }

    fn unit(&self) -> f64 {
        if let Law::Gaussian { unit, .. } = self.law { unit } else { 1.0 }
    }

    fn least_gain(&self) -> f64 {
        // Real noise is never quite a first-order chain, and fast waves would take in the difference.
        if matches!(self.law, Law::Gaussian { root: Root::Bidiagonal { .. }, .. }) { 0.5 } else { 0.0 }
    }

    fn coarsened(&self, phase: &[f64]) -> Option<Self> {
        let cell = |phase: f64| (phase + 1e3) as u32;
        let starts = (1..phase.len()).filter(|&i| cell(phase[i]) != cell(phase[i - 1]));
        let cuts: Vec<usize> = [0].into_iter().chain(starts).chain([phase.len()]).collect();
        let count: usize = cuts.windows(2).map(|cut| (cut[1] - cut[0]).min(2)).sum();
        if count as f64 > (1.0 - LEAST_SAVING) * phase.len() as f64 {
            return None;
        }
        let whitened = match &self.law {
            Law::Gaussian { root: Root::Bidiagonal { diagonal, below }, .. } => {
                Some(self.whitened(diagonal, below, phase)?)
            }
            _ => None,
        };
        let [fine_x, fine_weight, fine_y] =
            whitened.as_ref().map_or([&self.x, &self.weight, &self.y], |all| all.each_ref());

        let [mut x, mut weight, mut y] = [(); 3].map(|()| Vec::with_capacity(count));
        let mut lost = 0.0;
        for cut in cuts.windows(2) {
            let (origin, level, width) =
                (fine_x[cut[0]], fine_y[cut[0]], self.x[cut[1] - 1] - self.x[cut[0]]);
            let (mut sums, per_width) = (LineSums::default(), if width > 0.0 { 1.0 / width } else { 0.0 });
            (cut[0]..cut[1])
                .for_each(|i| sums.add((fine_x[i] - origin) * per_width, fine_weight[i], fine_y[i] - level));
            let (left, right, within) = sums.nodes();
            let lift = |node: Node| Node { y: node.y + level, ..node };
            let pair = right.map(|right| self.keep_in_range([lift(left), lift(right)]));
            for node in pair.as_ref().map_or(&[lift(left)][..], |pair| pair) {
                x.push(origin + node.d * width);
                weight.push(node.w);
                y.push(node.y);
            }
            lost += within;
        }
        let coarse = match self.law {
            Law::Gaussian { within, scale, unit, .. } => {
                Self::gaussian(x, weight, y, within + lost, scale, unit)
            }
            _ => Self { x, weight, y, offset: 0.0, law: self.law.clone() },
        };
        Some(Self { offset: self.offset, ..coarse })
    }
}
