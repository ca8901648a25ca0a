//! The density of one cluster of a sample: an average of members.

use eb_core::numeric::linspace;
use serde::{Deserialize, Serialize};

use super::bins::Bins;
use super::ends::End;
use super::member::{Form, Member};
use super::sample::{Clump, total};
use super::scale::Scale;
use super::support::Support;
use crate::curve::{Gaussian, Mixture};

pub(super) const LEAST_CLUSTER: f64 = 9.5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Piece {
    /// Its share of the whole sample.
    pub share: f64,
    pub bins: Bins,
    /// The heaviest first.
    pub members: Vec<Member>,
    pub log_evidence: f64,
}

impl Piece {
    pub fn new(share: f64, bins: Bins, mut members: Vec<Member>, log_evidence: f64) -> Self {
        let weight: f64 = members.iter().map(|member| member.weight).sum();
        let doubt: f64 = members.iter().map(|member| member.doubt).sum();
        members.iter_mut().for_each(|member| {
            (member.weight, member.doubt) = (member.weight / weight, member.doubt / doubt)
        });
        members.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Self { share, bins, members, log_evidence }
    }

    /// A bump that reaches this far to each side of clumps that are too few for a shape.
    pub fn bump(share: f64, clumps: &[Clump], reach: f64, bounds: [f64; 2]) -> Self {
        let (low, high, count) =
            (clumps[0].low - reach, clumps[clumps.len() - 1].high + reach, total(clumps));
        let support =
            Support { scale: Scale::plain(low, high), ends: [End::Open; 2], bounds, periodic: false };
        let edges = linspace(low.max(bounds[0]), high.min(bounds[1]), 2).collect();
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
            && self.members.iter().all(Member::is_whole)
    }

    /// The weighted sum of what `of` gives for each member, at `count` points.
    pub fn average(&self, count: usize, of: impl Fn(&Member) -> Vec<f64>) -> Vec<f64> {
        let mut sums = vec![0.0; count];
        for member in self.members.iter().filter(|member| member.weight > 0.0) {
            sums.iter_mut().zip(of(member)).for_each(|(sum, part)| *sum += member.weight * part);
        }
        sums
    }

    /// The posterior of the density's square root.
    pub fn root(&self) -> Root<'_> {
        Root { members: &self.members, centrings: self.members.iter().map(Member::centring).collect() }
    }
}

/// The square root of a piece's density, as a mixture of Gaussian processes.
pub(super) struct Root<'a> {
    members: &'a [Member],
    centrings: Vec<Vec<f64>>,
}

impl Mixture for Root<'_> {
    fn weights(&self) -> Vec<f64> {
        self.members.iter().map(|member| member.doubt).collect()
    }

    fn component(&self, k: usize, at: &[f64]) -> Gaussian {
        self.members[k].root_at(at, &self.centrings[k])
    }
}
