//! Sieve priors on a sequence: running sums give every number of terms in one pass.

use super::blocks::HEAD;
use super::nodes::Nodes;
use super::{Diagonal, Tilted};
use crate::Method;
use crate::numeric::Shares;
use crate::prior::{Law, Sieve};

/// Past the last visible signal, a sieve this far behind the best is never overtaken by a longer one.
const HOPELESS: f64 = 50.0;

impl Diagonal<'_> {
    /// The evidence or risk score of one sieve.
    pub(super) fn sieve_score(&self, sieve: Sieve, method: Method) -> f64 {
        let terms = sieve.terms.min(self.extent.terms);
        self.sieve_scores(sieve, method, terms, false)[terms - 1]
    }

    /// The evidence or risk score with 1, 2, … terms, up to `most` unless it may `give_up` earlier.
    pub(super) fn sieve_scores(&self, sieve: Sieve, method: Method, most: usize, give_up: bool) -> Vec<f64> {
        // Each row costs one deviance inside the sieve and another outside it.
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        let (mut lead, mut reached) = (0.0_f64, 0);
        for (k, block) in self.blocks.iter().enumerate().take_while(|(_, block)| block.rows.start < most) {
            if give_up && block.rows.start >= self.extent.visible && lead > 2.0 * HOPELESS {
                break;
            }
            let nodes = self.exact(k);
            let mut costs = self.costs_inside(sieve, method, nodes, block.rows.start, most);
            let mut squares = nodes.squares.clone();
            if method == Method::Risk {
                for (j, weight) in self.risk_weights(nodes).into_iter().enumerate() {
                    squares[j] *= weight;
                    costs.get_mut(j).into_iter().for_each(|cost| *cost *= weight);
                }
            }
            lead =
                costs.iter().zip(&squares).fold(lead, |lead, (cost, square)| (lead + cost - square).max(0.0));
            inside.extend(costs);
            outside.extend(squares);
            reached = k + 1;
        }
        // Summing the two parts from opposite ends spares the score a cancellation.
        let beyond = self.blocks[reached..].iter().map(|block| block.squares).sum::<f64>();
        let (constant, mut rest) = if method == Method::Risk { (0.0, 0.0) } else { (self.constant, beyond) };
        for square in outside.iter_mut().rev() {
            rest += std::mem::replace(square, rest);
        }
        let mut spent = 0.0;
        let score = |(cost, rest): (f64, f64)| {
            spent += cost;
            constant - 0.5 * (spent + rest)
        };
        inside.into_iter().zip(outside).map(score).collect()
    }

    /// For the rows of `nodes` below `most`: −2 log of the marginal density of X/σ, less log 2π, or
    /// Stein's estimate of the squared error in units of the noise variance, plus 1.
    fn costs_inside(
        &self,
        sieve: Sieve,
        method: Method,
        nodes: &Nodes,
        first: usize,
        most: usize,
    ) -> Vec<f64> {
        let rows = 0..nodes.counts.len().min(most - first);
        if sieve.law == Law::Gaussian {
            let Shares { kept, lost, log_total } = Shares::new(&nodes.log_precisions, 2.0 * sieve.scale.ln());
            let cost = |j: usize| match method {
                Method::Risk => lost[j] * lost[j] * nodes.squares[j] + 2.0 * kept[j],
                _ => log_total[j] + lost[j] * nodes.squares[j],
            };
            return rows.map(cost).collect();
        }
        let cost = |j: usize| {
            let (z, sharpness) =
                (nodes.squares[j].sqrt(), sieve.scale * (0.5 * nodes.log_precisions[j]).exp());
            let posterior = Tilted::new(sieve.law, z, sharpness);
            match method {
                Method::Risk => {
                    posterior.residual().powi(2) + 2.0 * posterior.variance() * sharpness * sharpness
                }
                _ => -2.0 * posterior.log_mass(),
            }
        };
        rows.map(cost).collect()
    }

    /// For N = 1, 2, …: by how much the next N + 2 coordinates hold more signal than noise.
    pub(super) fn sieve_moments(&self) -> Vec<f64> {
        let last = self.extent.terms.min(4 * self.extent.visible + 2 * HEAD);
        let excess = |k| self.exact(k).squares.iter().zip(&self.exact(k).counts).map(|(x, n)| x - 2.0 * n);
        window_sums((0..self.blocks.len()).flat_map(excess).take(last).collect())
    }
}

/// For N = 1, 2, …, the sum of the N + 2 values after the first N.
fn window_sums(mut values: Vec<f64>) -> Vec<f64> {
    let length = values.len();
    values.push(0.0);
    (0..length).rev().for_each(|k| values[k] += values[k + 1]);
    (1..=length).map(|terms| values[terms] - values[length.min(2 * terms + 2)]).collect()
}
