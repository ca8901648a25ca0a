//! The default: alternates between the curve's shape and the noise, and keeps every candidate that matters.

use std::sync::Arc;

use eb_core::latent::Hyper;
use eb_core::{Error, Result};

use super::noise::{Assessment, NoiseModel, Serial};
use super::sample::Sample;
use super::version::{Nodes, Version};
use super::{Noise, Response};
use crate::explore::{BEHIND, Explorer};
use crate::points::{LEAST_VARIANCE, Points};
use crate::shape::{Axis, Candidate, Frame, Shape, Spectrum, Trend, Waves};

const FIRST_TERMS: usize = 16;
/// Waves grow this far before cheaper explanations are tried.
const CHEAP_TERMS: usize = 64;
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

pub(super) struct Search<'a> {
    sample: &'a Sample<'a>,
    entries: Vec<Entry>,
    /// What the audit found where the noise stayed plain: perhaps skew, which changes only prediction intervals.
    pub plain_noise: Option<NoiseModel>,
}

impl<'a> Search<'a> {
    pub fn run(sample: &'a Sample<'a>) -> Result<Self> {
        let mut search = Self { sample, entries: Vec::new(), plain_noise: None };
        let plain = Arc::new(Version::plain(sample));
        let asked = sample.settings.noise;
        let has_noise_model = sample.settings.response == Response::Gaussian;

        // Rough waves would take correlated noise for signal, slowly, so it is looked for first.
        if has_noise_model && [Noise::Auto, Noise::Correlated].contains(&asked) && looks_correlated(sample) {
            let explorer = search.explorer(&plain, &sample.axes[sample.axes.len() - 1]);
            if let Some(candidate) = explorer.fit(explorer.with_waves(explorer.trend.clone()), None, f64::MIN)
            {
                let candidate = explorer.add_cycles(candidate);
                search.revise_noise(Entry { version: plain.clone(), candidate })?;
            }
        }
        search.explore(&plain);
        for round in 0..=SHAPE_ROUNDS {
            let best = search.best()?.clone();
            if !has_noise_model
                || best.candidate.fitted.posterior.noise_variance < 1e3 * LEAST_VARIANCE
                    && asked == Noise::Auto
            {
                break;
            }
            let Some(revised) = search.revise_noise(best)? else { break };
            if round == SHAPE_ROUNDS || revised.candidate.score < search.bar() - 2.0 * BEHIND {
                break;
            }
            search.explore(&revised.version);
            if search.bar() < revised.candidate.score + 1.0 {
                break;
            }
        }
        search.best()?;
        Ok(search)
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
        best.ok_or_else(|| {
            Error::data(
                "no curve could be fitted: the weights or the values span too many orders of magnitude",
            )
        })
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
            log_variance: given(fixed.tau.map(|tau| (tau / version.scale).powi(2)), Hyper::normal(0.0, 3.0)),
            log_knee: given(fixed.knee, Hyper::normal(2.0_f64.ln(), 1.25).starting_at(5.0_f64.ln())),
            log_smoothness: given(fixed.alpha, Hyper::normal(5.0_f64.ln(), 1.0).within(-3.0, 6.0)),
        };
        let sites = version.points.x.len();
        let terms = fixed
            .terms
            .map_or((FIRST_TERMS, (sites / 2).clamp(FIRST_TERMS, MOST_TERMS)), |terms| (terms, terms));
        Explorer {
            frame: Frame::new(&version.points, axis.clone()),
            trend,
            spectrum,
            terms,
            bar: self.bar(),
            kept: Vec::new(),
        }
    }

    fn explore(&mut self, version: &Arc<Version>) {
        for axis in self.sample.axes.iter().rev() {
            let mut explorer = self.explorer(version, axis);
            let is_known =
                |entry: &Entry| Arc::ptr_eq(&entry.version, version) && entry.candidate.fitted.axis == *axis;
            let known: Vec<Entry> = self.entries.extract_if(.., |entry| is_known(entry)).collect();
            explore(&mut explorer);
            // A shape that was carried over from other noise stays unless it was found again.
            for entry in known {
                let name = entry.candidate.fitted.shape.to_string();
                let same = |kept: &Candidate| {
                    kept.fitted.shape.to_string() == name && kept.score > entry.candidate.score - 1.0
                };
                if !explorer.kept.iter().any(same) {
                    explorer.keep(&entry.candidate);
                }
            }
            let found =
                explorer.kept.into_iter().map(|candidate| Entry { version: version.clone(), candidate });
            self.entries.extend(found);
        }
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
        for round in 0..NOISE_ROUNDS {
            let (noise, version) =
                Assessment::new(self.sample, &entry.version, &entry.candidate)?.revise(&entry.candidate)?;
            tracing::debug!(round, kind = ?noise.kind(), tails = ?noise.tails, serial = ?noise.serial, "noise");
            let Some(version) = version.map(Arc::new) else {
                self.plain_noise = Some(noise);
                return Ok(None);
            };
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

        // The new version takes the place of older ones of its kind, and of all others if that kind was asked for.
        let is_auto = self.sample.settings.noise == Noise::Auto;
        self.entries.retain(|old| is_auto && old.version.noise.kind() != entry.version.noise.kind());
        self.entries.push(entry.clone());
        for leader in leaders
            .iter()
            .filter(|leader| !leader.version.noise.is_plain() && leader.candidate.score != first_score)
        {
            if leader.candidate.score > first_score - BEHIND {
                self.entries.extend(self.carry(leader, &entry.version));
            }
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

fn looks_correlated(sample: &Sample<'_>) -> bool {
    let nodes = Nodes::new(sample, &sample.guides, &sample.sums, 1.0 / sample.guides[0].per_scale);
    Serial::find(&nodes, sample.count(), sample.settings.noise == Noise::Correlated).is_some()
}

fn better(a: Candidate, b: Option<Candidate>) -> Candidate {
    b.filter(|b| b.score > a.score).unwrap_or(a)
}

/// Tries the shapes that one version of the data calls for on one axis, cheapest first.
fn explore(explorer: &mut Explorer<'_, Points>) -> Option<()> {
    let axis = &explorer.frame.axis;
    let straight = explorer.trend.clone().editing(|trend: &mut Trend| {
        if *trend == Trend::DampedLine && axis.is_linear() {
            *trend = Trend::Line;
        }
    });
    let line = explorer.fit(straight, None, f64::MIN)?;
    explorer.keep(&line);
    let fresh = explorer.with_waves(explorer.trend.clone());
    let smooth = explorer.fit(fresh.clone(), Some(&line), f64::MIN)?;

    let first_cycle =
        explorer.with_next_cycle(&fresh, &smooth).or_else(|| explorer.with_next_cycle(&fresh, &line));
    let cyclic = first_cycle
        .and_then(|shape| explorer.fit(shape, Some(&smooth), f64::MIN))
        .map(|first| explorer.add_cycles(first));
    explorer.bar = explorer.bar.max(better(smooth.clone(), cyclic.clone()).score);
    let plain = explorer.grow(smooth.clone(), CHEAP_TERMS);
    explorer.bar = explorer.bar.max(plain.score);

    let start = better(smooth, cyclic.clone());
    let stepped = (plain.fitted.edf() > 16.0 && cyclic.is_none())
        .then(|| explorer.add_clear_jumps(&start, &plain))
        .flatten();
    let featured = explorer.pursue(stepped.as_ref().unwrap_or(&start), usize::MAX).or(stepped);
    for candidate in [featured, cyclic].into_iter().flatten() {
        let candidate = explorer.add_cycles(explorer.grow(candidate, MOST_TERMS));
        explorer.keep(&candidate);
        if let Some(bare) = explorer.drop_waves(&candidate) {
            explorer.keep(&bare);
        }
    }

    let plain = explorer.grow(plain, MOST_TERMS);
    explorer.keep(&plain);
    explorer.warp(&plain);
    Some(())
}
