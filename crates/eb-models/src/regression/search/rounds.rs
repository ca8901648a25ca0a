//! Rounds of estimating the noise about a shape, and the shape under that noise.

use std::sync::Arc;

use eb_core::Result;
use eb_core::search::Stop;

use super::shapes::CHEAP_TERMS;
use super::{Entry, Search};
use crate::explore::BEHIND;
use crate::regression::noise::{Assessment, is_plainly_normal};
use crate::regression::version::Version;
use crate::regression::{Noise, Response};
use crate::shape::Waves;

/// The most rounds of estimating the noise about one shape; each takes up to three passes.
const NOISE_ROUNDS: usize = 8;
/// The most times that the shape is sought again under new noise.
const SHAPE_ROUNDS: usize = 2;

impl Search<'_> {
    /// Estimates the noise about `first` or the best shape, and seeks the shape again under it, until they agree.
    pub(super) fn alternate(&mut self, mut first: Option<Entry>) -> Result<()> {
        for round in 0..=SHAPE_ROUNDS {
            let entry = first.take().map_or_else(|| self.best().cloned(), Ok)?;

            if self.sample.settings.response != Response::Gaussian
                || entry.candidate.is_exact
                || is_plainly_normal(self.sample, &entry.version, &entry.candidate)
            {
                break;
            }
            let Some(revised) = self.revise_noise(entry.clone())? else { break };
            let revised = self.reconsider(revised)?;
            let is_alike = entry.version.is_explored()
                && !entry.version.noise.is_provisional
                && (revised.candidate.score - entry.candidate.score).abs() < 2.0 * BEHIND;
            if is_alike {
                revised.version.mark_explored();
            }
            if round == SHAPE_ROUNDS || is_alike || revised.candidate.score < self.bar() - 4.0 * BEHIND {
                break;
            }
            self.explore(&revised.version);
            if self.bar() < revised.candidate.score + 1.0 || self.best()?.version.noise.is_plain() {
                break;
            }
        }
        Ok(())
    }

    /// Estimates the noise and refits the shape of `entry` in turn. Returns the result, unless the noise is plain.
    pub(super) fn revise_noise(&mut self, mut entry: Entry) -> Result<Option<Entry>> {
        let leaders: Vec<Entry> = self
            .entries
            .iter()
            .filter(|other| Arc::ptr_eq(&other.version, &entry.version))
            .cloned()
            .collect();
        let (first_score, mut last_good) = (entry.candidate.score, None);
        for _ in 0..NOISE_ROUNDS {
            let version =
                Assessment::new(self.sample, &entry.version, &entry.candidate)?.revise(&entry.candidate)?;

            let Some(version) = version.map(Arc::new) else { return Ok(None) };
            tracing::debug!(kind = ?version.noise.kind(), tails = ?version.noise.tails.freedom(), serial = ?version.noise.serial, "noise");
            let Some(next) = self.carry(&entry, &version) else { break };
            let is_steady =
                version.noise.kind() == entry.version.noise.kind() && !entry.version.noise.is_provisional;
            let change = (next.candidate.score - entry.candidate.score).abs();
            entry = next;
            if !version.noise.is_provisional {
                last_good = Some(entry.clone());
                if is_steady && change < 1.0 + 1e-4 * self.sample.count()
                    || entry.candidate.score + 3.0 * change < self.bar() - 2.0 * BEHIND
                {
                    break;
                }
            }
        }
        let Some(entry) = last_good else { return Ok(None) };

        // The new version takes the place of older ones of its kind, and of all others if that kind was asked for,
        // or is skewed, since its evidence is a normal one and would lose to peaks fitted to the long tail.
        let is_auto = self.sample.settings.noise == Noise::Auto && !entry.version.noise.is_skewed();
        self.entries.retain(|old| {
            is_auto
                && !old.version.noise.is_provisional
                && old.version.noise.kind() != entry.version.noise.kind()
        });
        self.entries.push(entry.clone());
        let is_rival = |leader: &&Entry| {
            leader.candidate.score != first_score && leader.candidate.score > first_score - BEHIND
        };
        if (entry.candidate.score - first_score).abs() < 2.0 * BEHIND
            || leaders.iter().any(|leader| !leader.version.noise.is_plain())
        {
            let carried: Vec<Entry> = leaders
                .iter()
                .filter(is_rival)
                .filter_map(|leader| self.carry(leader, &entry.version))
                .collect();
            self.entries.extend(carried);
        }
        Ok(Some(entry))
    }

    /// The shape of `entry` fitted to another version of the data.
    pub(super) fn carry(&self, entry: &Entry, version: &Arc<Version>) -> Option<Entry> {
        let mut explorer = self.explorer(version, &entry.candidate.fitted.axis);
        explorer.bar = f64::MIN;
        // Wild rows can hide the whole curve, and then the old shape is no guide.
        let was_hidden = version.scale < 0.5 * entry.version.scale;
        let candidate = if was_hidden {
            explorer.grow(explorer.smooth()?, CHEAP_TERMS)
        } else {
            let spectrum = explorer.spectrum;
            let shape =
                entry.candidate.fitted.shape.clone().editing(|waves: &mut Waves| waves.adopt(spectrum));
            match explorer.frame.affords(&shape) {
                true => explorer.settle(shape, None, f64::MIN)?,
                false => explorer.frame.fit(shape, None, Stop::at_once())?,
            }
        };
        Some(Entry { version: version.clone(), candidate })
    }
}
