//! Waves: how many terms they need, and whether a warp helps.

use eb_core::numeric::linspace;

use super::ledger::Ledger;
use super::{Explorer, Periodogram};
use crate::shape::{Candidate, Data, Shape, Sites, Warp, Waves};

/// More terms are wanted when the data fix this share of each of the fastest eighth.
const STILL_LEARNING: f64 = 0.15;
/// Beyond this many terms a warp costs more time than it is likely to repay.
const MOST_WARPED_TERMS: usize = 256;
const MOST_WARP_TERMS: usize = 48;
/// The nats that a warp must gain for a more flexible one to be tried.
const PROMISING: f64 = 3.0;

fn waves(candidate: &Candidate) -> Option<&Waves> {
    candidate.fitted.shape.first()
}

/// The share that the data fix of each wave, with its number of half cycles.
fn learnt(candidate: &Candidate) -> impl Iterator<Item = (f64, f64)> {
    candidate.fitted.shape.all::<Waves>().flat_map(|(waves, place)| {
        let shares = candidate.fitted.posterior.learnt[place.columns].iter();
        shares.enumerate().map(|(j, share)| (waves.half_cycles(j), *share))
    })
}

/// The effective number of parameters in the waves.
pub(super) fn wave_edf(candidate: &Candidate) -> f64 {
    learnt(candidate).map(|(_, share)| share).sum()
}

impl<D: Data> Explorer<'_, D> {
    /// `shape` with the fewest waves, not yet fitted.
    pub fn with_waves(&self, shape: Shape) -> Shape {
        shape.with(Waves::new(self.terms.0, self.frame.sites.periodic, self.spectrum))
    }

    pub(super) fn ledger(&self, candidate: &Candidate) -> Ledger {
        Ledger::new(self.frame.data, &candidate.values, candidate.fitted.posterior.noise_variance)
    }

    /// The number of terms that the waves need, if it is more than they have, and about how many nats that may gain.
    pub fn wanted_terms(&self, candidate: &Candidate) -> Option<(usize, f64)> {
        let waves = waves(candidate)?;
        let terms = waves.terms();
        let fastest: Vec<f64> =
            learnt(candidate).filter(|(j, _)| *j > 0.875 * terms as f64).map(|(_, share)| share).collect();
        let learning = fastest.iter().sum::<f64>() / fastest.len() as f64;
        let periodogram = Periodogram::new(&self.ledger(candidate), &waves.warped(&self.frame.sites));
        match periodogram.excess(terms * 3 / 4, 2 * self.terms.1) {
            Some((reach, nats)) => Some(((reach * 5 / 4).max(terms * 3 / 2), nats)),
            None => (learning > STILL_LEARNING).then_some((terms * 3 / 2, learning * terms as f64 / 2.0)),
        }
    }

    /// Adds terms to the waves, up to `most`, while they are wanted and the candidate can still matter.
    pub fn grow(&self, mut candidate: Candidate, most: usize) -> Candidate {
        let most = most.min(self.terms.1) / 2 * 2;
        let mut last_gain = f64::INFINITY;
        while let Some(terms) = waves(&candidate).map(Waves::terms).filter(|&terms| terms < most)
            && let Some((wanted, nats)) = self.wanted_terms(&candidate)
            && candidate.score + 3.0 * last_gain.min(nats + 0.2 * terms as f64) > self.floor()
        {
            let (wanted, unused) = (wanted.min(most), wave_edf(&candidate) < terms as f64 / 3.0);
            let resize = |waves: &mut Waves| {
                waves.resize(wanted);
                if unused || wanted > 3 * terms {
                    // What is missing is far from what was found, so the evidence has a second maximum.
                    waves.restart([waves.spectrum()[0].min(1.0), wanted as f64 / 2.0, 1.5]);
                }
            };
            let Some(grown) =
                self.fit(candidate.fitted.shape.clone().editing(resize), Some(&candidate), f64::MIN)
            else {
                break;
            };
            if grown.score < candidate.score - 2.0 {
                break;
            }
            (last_gain, candidate) = (grown.score - candidate.score + 1.0, grown);
        }
        candidate
    }

    /// The candidate's shape with no more terms than its waves use.
    pub(super) fn trimmed(&self, candidate: &Candidate) -> Shape {
        let trim = |waves: &mut Waves| {
            let used =
                learnt(candidate).filter(|(_, share)| *share > 0.05).map(|(j, _)| j).fold(0.0, f64::max);
            waves.resize(((1.2 * used) as usize).clamp(self.terms.0, waves.terms().max(self.terms.0)));
        };
        candidate.fitted.shape.clone().editing(trim)
    }

    /// Tries warps of the waves of `plain`, and keeps those that matter.
    pub fn warp(&mut self, plain: &Candidate) {
        let Some(terms) = waves(plain).map(Waves::terms) else { return };
        let periodic = self.frame.sites.periodic;
        let mut promising = terms > 32;
        if terms <= 96 {
            let shape = plain
                .fitted
                .shape
                .clone()
                .editing(|waves: &mut Waves| waves.set_warp(Warp::gentle(periodic), None));
            if let Some(gentle) = self.fit(shape, Some(plain), self.floor()) {
                let gentle = self.grow(gentle, MOST_WARPED_TERMS);
                promising |= gentle.score > plain.score + PROMISING;
                self.keep(&gentle);
            }
        }
        if promising {
            self.warp_sharply(plain);
        }
    }

    /// Each round spends the warp's terms where the round before stretched the axis.
    fn warp_sharply(&mut self, plain: &Candidate) {
        let periodic = self.frame.sites.periodic;
        let (mut last, mut best) = (plain.clone(), None::<Candidate>);
        let mut terms = ((wave_edf(plain) / 2.0) as usize).clamp(12, MOST_WARP_TERMS / 2);
        for round in 0..3 {
            let mesh: Vec<f64> = linspace(0.0, 1.0, (4 * terms << round).min(512) + 1).collect();
            let sites = Sites { linear: mesh.clone(), t: mesh.clone(), periodic };
            let refine = |waves: &mut Waves| {
                let coordinate = mesh.iter().zip(waves.warped(&sites)).map(|(t, w)| 0.5 * (t + w)).collect();
                waves.refine_warp(Warp::sharp(coordinate, terms, periodic));
                waves.resize(waves.terms().min(MOST_WARPED_TERMS));
            };
            let Some(next) =
                self.fit(self.trimmed(&last).editing(refine), Some(&last), self.floor() - PROMISING)
            else {
                break;
            };
            let gain = next.score - last.score;
            if best.as_ref().is_none_or(|best| next.score > best.score) {
                best = Some(next.clone());
            }
            if gain < 3.0 * PROMISING || next.score + gain < self.floor() {
                break;
            }
            (last, terms) = (next, (2 * terms).min(MOST_WARP_TERMS));
        }
        if let Some(best) = best {
            let best = self.grow(best, 2 * MOST_WARPED_TERMS);
            self.keep(&best);
        }
    }
}
