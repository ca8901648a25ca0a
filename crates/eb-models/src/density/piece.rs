//! The density of one cluster of a sample: an average of members.

use eb_core::numeric::random;
use serde::{Deserialize, Serialize};

use super::bins::Bins;
use super::ends::End;

use super::member::{Form, Member};
use super::sample::{Clump, total};
use super::scale::Scale;
use super::support::Support;
use crate::curve::{Gaussian, Mixture, Moments};

/// A run of fewer observations, far from the rest, is a few wild values.
pub(super) const LEAST_CLUSTER: f64 = 9.5;
/// At this size, pointwise intervals go half way to the guard's. Larger samples miss fewer features.
const HALF_GUARDED: f64 = 60.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Piece {
    /// Its share of the whole sample.
    pub share: f64,
    pub bins: Bins,
    /// The heaviest first.
    pub members: Vec<Member>,
    /// Waves rougher than the evidence asks for, whose posterior allows for features too faint to be found.
    pub guard: Option<Member>,
    pub log_evidence: f64,
}

impl Piece {
    pub fn new(share: f64, bins: Bins, mut members: Vec<Member>, log_evidence: f64) -> Self {
        let weight: f64 = members.iter().map(|member| member.weight).sum();
        members.iter_mut().for_each(|member| member.weight /= weight);
        members.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Self { share, bins, members, guard: None, log_evidence }
    }

    /// A bump that reaches this far to each side of clumps that are too few for a shape.
    pub fn bump(share: f64, clumps: &[Clump], reach: f64, bounds: [f64; 2]) -> Self {
        let (low, high, count) =
            (clumps[0].low - reach, clumps[clumps.len() - 1].high + reach, total(clumps));
        let support =
            Support { scale: Scale::plain(low, high), ends: [End::Open; 2], bounds, periodic: false };
        let edges = vec![low.max(bounds[0]), high.min(bounds[1])];
        let bins = Bins { edges, counts: vec![count], ..Bins::default() };
        let member = Member::new(1.0, support, Form::Bump, &bins);
        let log_evidence = count * member.log_pdf(&[clumps[0].middle()])[0];
        Self::new(share, bins, vec![member], log_evidence)
    }

    /// Whether it has too few observations to count as a cluster.
    pub fn is_stray(&self) -> bool {
        self.bins.size() < LEAST_CLUSTER
    }

    pub fn is_whole(&self) -> bool {
        self.share > 0.0
            && self.bins.is_whole()
            && !self.members.is_empty()
            && self.members.iter().chain(&self.guard).all(Member::is_whole)
            && self.members.iter().all(|member| member.support.holds(&self.bins))
    }

    /// The variance of the density's square root at `at`: for pointwise intervals, and for a simultaneous band.
    pub fn variances(&self, at: &[f64]) -> [Vec<f64>; 2] {
        let Moments { centre, spread } = Root::new(&self.members).moments(at);
        let own: Vec<f64> = spread.iter().map(|spread| spread * spread).collect();
        let Some(guard) = &self.guard else { return [own.clone(), own] };
        let rough = Root::new(std::slice::from_ref(guard)).moments(at);
        let share = 1.0 / (1.0 + (self.bins.size() / HALF_GUARDED).powf(0.8));
        let both = |i: usize| {
            // Where the guard is further off than its own doubt allows, it is the one that is wrong.
            let variance = rough.spread[i].powi(2);
            let wide = own[i].max(variance + (rough.centre[i] - centre[i]).powi(2).min(2.0 * variance));
            (own[i] + share * (wide - own[i]), wide)
        };
        <(Vec<f64>, Vec<f64>)>::from_iter((0..at.len()).map(both)).into()
    }

    /// `count` densities from the posterior, which integrate to 1 only roughly.
    pub fn draws(&self, at: &[f64], count: usize, seed: u64) -> Vec<Vec<f64>> {
        let mut stream = random::stream(seed, u64::MAX);
        let picks: Vec<usize> = (0..count)
            .map(|_| random::pick(&mut stream, self.members.iter().map(|member| member.weight)))
            .collect();
        let mut draws = vec![Vec::new(); count];
        for (k, member) in self.members.chunks(1).enumerate().filter(|(k, _)| picks.contains(k)) {
            let (root, own) = (Root::new(member), || (0..count).filter(|&draw| picks[draw] == k));
            let (centre, roots) =
                (root.mean(at), root.draws(at, own().count(), seed.wrapping_add((k as u64 + 1) << 32)));
            for (draw, roots) in own().zip(roots) {
                draws[draw] =
                    roots.into_iter().zip(&centre).map(|(root, &centre)| as_density(root, centre)).collect();
            }
        }
        draws
    }

    /// The length of the standardised posterior's path, which sets the reach of a simultaneous band.
    pub fn tube_length(&self) -> f64 {
        let member = self.guard.as_ref().unwrap_or(&self.members[0]);
        Root::new(std::slice::from_ref(member)).tube_length(&member.grid().0)
    }
}

/// The density for a normal deviation of its square root from `centre`. The deviation acts on the logarithm, so
/// the density stays positive; but a large rise does not, since empty bins rule out what that would give.
fn as_density(root: f64, centre: f64) -> f64 {
    const LARGE: f64 = 0.5;
    let rise = (root - centre) / centre.max(f64::MIN_POSITIVE);
    (centre * rise.min(LARGE).exp() * (1.0 + (rise - LARGE).max(0.0))).powi(2)
}

/// The square root of a density, as a mixture of Gaussian processes.
struct Root<'a> {
    members: &'a [Member],
    centrings: Vec<Vec<f64>>,
}

impl<'a> Root<'a> {
    fn new(members: &'a [Member]) -> Self {
        Self { members, centrings: members.iter().map(Member::centring).collect() }
    }
}

impl Mixture for Root<'_> {
    fn weights(&self) -> Vec<f64> {
        self.members.iter().map(|member| member.weight).collect()
    }

    fn component(&self, k: usize, at: &[f64]) -> Gaussian {
        self.members[k].root_at(at, &self.centrings[k])
    }
}
