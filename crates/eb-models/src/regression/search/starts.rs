//! Where the search starts. A flexible curve can take outliers or correlated noise for signal and then never let
//! them go, so the rounds also begin from cleaned rows or from a smooth curve where there are signs of either.

use std::sync::Arc;

use eb_core::Result;

use super::{Entry, Search, unfit};
use crate::explore::BEHIND;
use crate::regression::Noise;
use crate::regression::noise::{Assessment, Serial, without_wild_rows};
use crate::regression::sample::Sample;
use crate::regression::version::{Nodes, Version};
use crate::shape::{Peaks, Step};

impl<'a> Search<'a> {
    pub fn run(sample: &'a Sample<'a>) -> Result<Self> {
        if let Some(search) = Self::from_cleaned_rows(sample, false)? {
            return Ok(search);
        }
        let search = Self::from_plain_rows(sample)?;
        // A flexible shape may have bent to outliers before they were known, and would then keep them as signal.
        let Entry { version, candidate } = search.best()?;
        let is_suspect = version.noise.tails.tames() && candidate.fitted.shape.has_sharp_parts();
        let rival = is_suspect.then(|| Self::from_cleaned_rows(sample, true)).transpose()?.flatten();
        Ok(rival.filter(|rival| rival.bar() > search.bar()).unwrap_or(search))
    }

    fn from_cleaned_rows(sample: &'a Sample<'a>, forced: bool) -> Result<Option<Self>> {
        let mut search = Self { sample, entries: Vec::new() };
        let cleaned = search.may_be(Noise::Robust).then(|| without_wild_rows(sample, forced)).transpose()?;
        let Some(cleaned) = cleaned.flatten() else { return Ok(None) };
        search.explore(&Arc::new(cleaned));
        if !search.entries.is_empty() {
            search.alternate(None)?;
        }
        Ok(search.best().is_ok_and(|best| !best.version.noise.is_provisional).then_some(search))
    }

    fn from_plain_rows(sample: &'a Sample<'a>) -> Result<Self> {
        let mut search = Self { sample, entries: Vec::new() };
        let plain = Arc::new(Version::plain(sample).ok_or_else(unfit)?);
        // Rough waves would take correlated noise for signal, slowly, so it is looked for first.
        let correlated = if search.may_be(Noise::Correlated) && looks_correlated(sample, &plain) {
            search.correlate(&plain)?
        } else {
            None
        };
        search.entries.extend(correlated.clone());
        search.explore(&plain);
        if search.entries.iter().any(|entry| entry.candidate.is_exact) {
            search.entries.retain(|entry| entry.candidate.is_exact);
            return Ok(search);
        }
        let best = search.best()?.candidate.clone();
        if let Some(rival) = correlated.filter(|rival| rival.candidate.score < best.score)
            && rival.candidate.score > best.score - 4.0 * BEHIND
            && 2.0 * rival.candidate.fitted.edf() < best.fitted.edf()
        {
            search.alternate(Some(rival))?;
        }
        search.alternate(None)?;
        search.best()?;
        Ok(search)
    }

    /// Estimates the noise afresh from a smooth curve where the shape of `entry` may be hiding some of it.
    ///
    /// Outliers can mask correlation, which rough waves have then taken in; and a peak fitted to a noisy stretch
    /// makes that stretch look quiet.
    pub(super) fn reconsider(&mut self, entry: Entry) -> Result<Entry> {
        let (noise, shape) = (&entry.version.noise, &entry.candidate.fitted.shape);
        let may_hide_level =
            noise.level.is_some() && (shape.first::<Peaks>().is_some() || shape.first::<Step>().is_some());
        let may_hide_serial = noise.serial.is_none()
            && self.may_be(Noise::Correlated)
            && looks_correlated(self.sample, &entry.version);
        let Some(smooth) = (may_hide_level || may_hide_serial).then(|| self.smooth(&entry.version)).flatten()
        else {
            return Ok(entry);
        };
        if !may_hide_level && 2.0 * smooth.candidate.fitted.edf() > entry.candidate.fitted.edf() {
            return Ok(entry);
        }
        let kept = self.entries.clone();
        if let Some(rival) = self.revise_noise(smooth)? {
            // New correlation comes with no search of shapes yet, and so gets more slack.
            let slack =
                if may_hide_serial && rival.version.noise.serial.is_some() { 4.0 * BEHIND } else { BEHIND };
            if rival.candidate.score > entry.candidate.score - slack {
                return Ok(rival);
            }
        }
        self.entries = kept;
        Ok(entry)
    }

    /// The fewest waves, on the last axis.
    fn smooth(&self, version: &Arc<Version>) -> Option<Entry> {
        let explorer = self.explorer(version, self.sample.axes.last()?);
        let candidate = explorer.smooth()?;
        Some(Entry { version: version.clone(), candidate })
    }

    /// A smooth curve under correlated noise, by estimating the two in turn.
    fn correlate(&self, plain: &Arc<Version>) -> Result<Option<Entry>> {
        let Some(mut entry) = self.smooth(plain).filter(|smooth| !smooth.candidate.is_exact) else {
            return Ok(None);
        };
        for _ in 0..3 {
            let version =
                Assessment::new(self.sample, &entry.version, &entry.candidate)?.revise_correlation();
            let Some(mut next) = version.and_then(|version| self.carry(&entry, &Arc::new(version))) else {
                return Ok(None);
            };
            next.candidate =
                self.explorer(&next.version, &next.candidate.fitted.axis).add_cycles(next.candidate);
            let gain = next.candidate.score - entry.candidate.score;
            entry = next;
            if gain < 1.0 {
                break;
            }
        }
        Ok(Some(entry))
    }
}

fn looks_correlated(sample: &Sample<'_>, plain: &Version) -> bool {
    let nodes = Nodes::about(&plain.points, &vec![0.0; plain.points.x.len()]);
    sample.settings.noise == Noise::Correlated || Serial::may_show(&nodes, sample.count())
}
