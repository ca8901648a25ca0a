//! Waves: how many terms they need.

use super::ledger::Ledger;
use super::{Explorer, Periodogram};
use crate::shape::{Candidate, Data, Shape, Waves};

/// More terms are wanted when the data fix this share of each of the fastest eighth.
const STILL_LEARNING: f64 = 0.15;
/// Past this many terms, growth that gains less than `SLIGHT` nats is the last.
const DEAR_TERMS: usize = 128;
const SLIGHT: f64 = 2.0;
/// More terms cannot lose this many nats unless the search has failed.
const FAILED: f64 = 50.0;
/// Waves with this few effective parameters grow whatever [`Data::least_gain`] is.
const FREE_PARAMETERS: f64 = 24.0;

pub(super) fn waves(candidate: &Candidate) -> Option<&Waves> {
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

    /// The trend and the fewest waves, fitted from scratch.
    pub fn smooth(&self) -> Option<Candidate> {
        self.fit(self.with_waves(self.trend.clone()), None, f64::MIN)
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
        // Where the noise is inexact, the excess may well be noise, and a long leap is dear.
        let leap = if self.frame.data.least_gain() > 0.0 && terms >= DEAR_TERMS { 2 } else { 8 };
        match periodogram.excess(terms * 3 / 4, usize::MAX) {
            Some((reach, nats)) => Some(((reach * 5 / 4).clamp(terms * 3 / 2, leap * terms).max(32), nats)),
            None => (learning > STILL_LEARNING)
                .then_some(((terms * 3 / 2).max(32), learning * terms as f64 / 2.0)),
        }
    }

    /// Grows the waves without limit, unless the spectrum of the residuals shows that they cannot take the lead.
    pub fn grow_if_promising(&self, candidate: Candidate) -> Candidate {
        let candidate = self.grow(candidate, DEAR_TERMS);
        if candidate.is_exact || waves(&candidate).is_none_or(|waves| waves.terms() < DEAR_TERMS) {
            return candidate;
        }
        if candidate.score >= self.bar || self.promise(&candidate) > self.bar {
            self.grow(candidate, usize::MAX)
        } else {
            candidate
        }
    }

    /// About the best score that more terms could give `candidate`.
    pub fn promise(&self, candidate: &Candidate) -> f64 {
        let Some(waves) = waves(candidate) else { return candidate.score };
        let periodogram = Periodogram::new(&self.ledger(candidate), &waves.warped(&self.frame.sites));
        candidate.score + periodogram.potential(waves.terms())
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
            let resized = |afresh: bool| {
                let resize = |waves: &mut Waves| {
                    waves.resize(wanted);
                    if afresh {
                        waves.restart([waves.spectrum()[0].min(1.0), wanted as f64 / 2.0, 1.5]);
                    }
                };
                self.fit(candidate.fitted.shape.clone().editing(resize), Some(&candidate), f64::MIN)
            };
            // Where what is missing is far from what was found, the evidence has a second maximum.
            let is_far = unused || wanted > 3 * terms;
            // Waves that were far too few have an absurd size, from which more of them may not recover.
            let grown = resized(is_far).filter(|grown| is_far || grown.score > candidate.score - FAILED);
            let Some(grown) = grown.or_else(|| (!is_far).then(|| resized(true)).flatten()) else { break };
            let gain = grown.score - candidate.score;
            let price =
                self.frame.data.least_gain() * (wave_edf(&grown) - wave_edf(&candidate).max(FREE_PARAMETERS));
            if gain < -SLIGHT || price > gain.max(0.0) || gain < 0.5 && wave_edf(&grown) < terms as f64 / 2.0
            {
                break;
            }
            if gain < SLIGHT && wanted > DEAR_TERMS {
                return grown;
            }
            (last_gain, candidate) = (gain + 1.0, grown);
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
}
