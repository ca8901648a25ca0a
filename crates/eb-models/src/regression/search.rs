//! The default: alternates between the curve's shape and the noise, and keeps every candidate that matters.

use std::sync::Arc;

use eb_core::latent::{Hyper, Observations};
use eb_core::{Error, Result};

use super::noise::{Assessment, Serial, Tails, is_plainly_normal, without_wild_rows};
use super::sample::Sample;
use super::shapes::{CHEAP_TERMS, is_exact, try_shapes};
use super::version::{Nodes, Version};
use super::{Noise, Response};
use crate::explore::{BEHIND, Explorer};
use crate::points::Points;
use crate::shape::{Axis, Candidate, Frame, Peaks, Shape, Spectrum, Step, Trend, Waves};

const FIRST_TERMS: usize = 16;
pub(super) const MOST_TERMS: usize = 1024;
/// The most rounds of estimating the noise about one shape; each takes up to three passes.
const NOISE_ROUNDS: usize = 8;
/// The most times that the shape is sought again under new noise.
const SHAPE_ROUNDS: usize = 2;

/// A candidate with the version of the data that it was fitted to.
#[derive(Clone)]
pub(super) struct Entry {
    pub version: Arc<Version>,
    pub candidate: Candidate,
}

impl Entry {
    /// The factor by which the profiled σ falls short, as it makes no allowance for the trend, whose prior is flat.
    pub fn allowance_for_trend(&self) -> f64 {
        let (rows, flat) =
            (self.version.points.scale().rows, self.candidate.fitted.shape.all::<Trend>().count() as f64);
        (rows / (rows - flat).max(1.0)).sqrt()
    }
}

pub(super) struct Search<'a> {
    sample: &'a Sample<'a>,
    entries: Vec<Entry>,
}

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

    fn may_be(&self, noise: Noise) -> bool {
        let settings = self.sample.settings;
        settings.response == Response::Gaussian && [Noise::Auto, noise].contains(&settings.noise)
    }

    /// Estimates the noise about `first` or the best shape, and seeks the shape again under it, until they agree.
    fn alternate(&mut self, mut first: Option<Entry>) -> Result<()> {
        for round in 0..=SHAPE_ROUNDS {
            let entry = first.take().map_or_else(|| self.best().cloned(), Ok)?;

            if self.sample.settings.response != Response::Gaussian
                || is_exact(&entry.candidate)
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

    /// The candidates that have weight, best first.
    pub fn entries(&self) -> Vec<Entry> {
        let floor = self.bar() - BEHIND;
        let mut entries: Vec<Entry> =
            self.entries.iter().filter(|entry| entry.candidate.score > floor).cloned().collect();
        entries.sort_by(|a, b| b.candidate.score.total_cmp(&a.candidate.score));
        entries
    }

    fn best(&self) -> Result<&Entry> {
        let best = self.entries.iter().max_by(|a, b| a.candidate.score.total_cmp(&b.candidate.score));
        best.ok_or_else(unfit)
    }

    fn bar(&self) -> f64 {
        self.best().map_or(f64::MIN, |best| best.candidate.score)
    }

    pub fn explorer<'v>(&self, version: &'v Version, axis: &Axis) -> Explorer<'v, Points> {
        let level = Shape::default().with(Trend::Level);
        let trend = match () {
            () if axis.is_periodic() => level,
            () if axis.is_linear() => level.with(Trend::DampedLine),
            () => level.with(Trend::DampedLine).with(Trend::AxisLine),
        };
        let fixed = &self.sample.settings.fixed;
        let given =
            |value: Option<f64>, otherwise| value.map_or(otherwise, |value: f64| Hyper::fixed(value.ln()));
        let spectrum = Spectrum {
            log_variance: given(fixed.tau.map(|tau| (tau / version.scale).powi(2)), Hyper::normal(1.0, 3.0)),
            log_knee: given(fixed.knee, Hyper::normal(2.0_f64.ln(), 1.0).starting_at(5.0_f64.ln())),
            log_smoothness: given(
                fixed.alpha,
                Hyper::normal(15.0_f64.ln(), 1.3).starting_at(5.0_f64.ln()).within(-3.0, 6.0),
            ),
        };
        let sites = version.points.x.len();
        let suspect_sites = match version.noise.tails {
            Tails::Normal => 1 + usize::from(version.noise.level.is_some()),
            _ => 3,
        };
        let terms = fixed
            .terms
            .map_or((FIRST_TERMS, (sites / 2).clamp(FIRST_TERMS, MOST_TERMS)), |terms| (terms, terms));
        Explorer {
            frame: Frame::new(&version.points, axis.clone()),
            trend,
            spectrum,
            terms,
            suspect_sites,
            bar: self.bar(),
            kept: Vec::new(),
        }
    }

    fn explore(&mut self, version: &Arc<Version>) {
        version.mark_explored();
        for axis in self.sample.axes.iter().rev() {
            let mut explorer = self.explorer(version, axis);
            let is_known = |entry: &mut Entry| {
                Arc::ptr_eq(&entry.version, version) && entry.candidate.fitted.axis == *axis
            };
            let known: Vec<Entry> = self.entries.extract_if(.., is_known).collect();
            try_shapes(&mut explorer);
            // A shape that was carried over from other noise stays unless it was found again.
            for Entry { candidate, .. } in known {
                let kinds = |candidate: &Candidate| {
                    candidate.fitted.shape.to_string().replace(|c: char| c.is_ascii_digit(), "")
                };
                if !explorer
                    .kept
                    .iter()
                    .any(|kept| kinds(kept) == kinds(&candidate) && kept.score > candidate.score - 1.0)
                {
                    explorer.keep(&candidate);
                }
            }
            self.entries.extend(
                explorer.kept.into_iter().map(|candidate| Entry { version: version.clone(), candidate }),
            );
        }
    }

    /// Estimates the noise afresh from a smooth curve where the shape of `entry` may be hiding some of it.
    ///
    /// Outliers can mask correlation, which rough waves have then taken in; and a peak fitted to a noisy stretch
    /// makes that stretch look quiet.
    fn reconsider(&mut self, entry: Entry) -> Result<Entry> {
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
        let candidate = explorer.fit(explorer.with_waves(explorer.trend.clone()), None, f64::MIN)?;
        Some(Entry { version: version.clone(), candidate })
    }

    /// A smooth curve under correlated noise, by estimating the two in turn.
    fn correlate(&self, plain: &Arc<Version>) -> Result<Option<Entry>> {
        let Some(mut entry) = self.smooth(plain).filter(|smooth| !is_exact(&smooth.candidate)) else {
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

    /// Estimates the noise and refits the shape of `entry` in turn. Returns the result, unless the noise is plain.
    fn revise_noise(&mut self, mut entry: Entry) -> Result<Option<Entry>> {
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
    fn carry(&self, entry: &Entry, version: &Arc<Version>) -> Option<Entry> {
        let mut explorer = self.explorer(version, &entry.candidate.fitted.axis);
        explorer.bar = f64::MIN;
        // Wild rows can hide the whole curve, and then the old shape is no guide.
        let was_hidden = version.scale < 0.5 * entry.version.scale;
        let candidate = if was_hidden {
            explorer
                .grow(explorer.fit(explorer.with_waves(explorer.trend.clone()), None, f64::MIN)?, CHEAP_TERMS)
        } else {
            let spectrum = explorer.spectrum;
            let shape =
                entry.candidate.fitted.shape.clone().editing(|waves: &mut Waves| waves.adopt(spectrum));
            explorer.settle(shape, None, f64::MIN)?
        };
        Some(Entry { version: version.clone(), candidate })
    }
}

fn unfit() -> Error {
    Error::data("no curve could be fitted: the weights or the values span too many orders of magnitude")
}

fn looks_correlated(sample: &Sample<'_>, plain: &Version) -> bool {
    let nodes = Nodes::about(&plain.points, &vec![0.0; plain.points.x.len()]);
    sample.settings.noise == Noise::Correlated || Serial::may_show(&nodes, sample.count())
}
