//! Local features: peaks, jumps and ramps are added where the scan points.

use eb_core::search::Stop;

use super::Explorer;
use super::scan::{Lead, Leads, scan};
use super::smooth::wave_edf;
use crate::shape::{Basis, Candidate, Data, Peaks, Ramp, Shape, Step, Waves};

const MOST_FEATURES: usize = 64;
const MOST_ROUNDS: usize = 12;
/// Features that gain this many nats each are pursued from far behind: the last ones gain the most.
const RICH: f64 = 10.0;
/// A lead of this strength is rarely noise.
const CLEAR: f64 = 9.0;
/// A lead against stiff waves is tried from this strength.
const WORTH_A_TRY: f64 = 4.0;
/// κ for each effective parameter that leaves waves about a third of those parameters.
const STIFF_KNEE: f64 = 0.22;
/// The power p from which a peak's profile is nearly a box.
const FLAT_TOPPED: f64 = 3.0;
/// A ramp narrower than this many spacings may be a jump.
const STEEP: f64 = 4.0;
const MOST_SQUARED: usize = 8;
/// A peak's width over that of the box that matches it best.
const WIDTH_OF_BOX: f64 = 0.5;

pub(super) fn feature_count(shape: &Shape) -> usize {
    shape.first::<Peaks>().map_or(0, Peaks::width) + shape.all::<Step>().count() + shape.all::<Ramp>().count()
}

/// The strongest `most` leads that lie `apart` and are not far weaker than the first.
fn distinct(leads: &[Lead], most: usize, apart: f64) -> Vec<Lead> {
    let mut chosen: Vec<Lead> = Vec::new();
    for lead in leads {
        if chosen.len() == most
            || chosen.first().is_some_and(|first| lead.strength < CLEAR.max(0.15 * first.strength))
        {
            break;
        }
        let margin = |other: &Lead| apart + 0.5 * (other.to - other.from).min(lead.to - lead.from);
        if chosen
            .iter()
            .all(|other| lead.from > other.to + margin(other) || lead.to < other.from - margin(other))
        {
            chosen.push(*lead);
        }
    }
    chosen
}

impl<D: Data> Explorer<'_, D> {
    /// The mean distance between the sites near `t`.
    fn spacing(&self, t: f64) -> f64 {
        let sites = &self.frame.sites.t;
        let at = sites.partition_point(|&site| site < t);
        let (from, to) = (at.saturating_sub(4), (at + 3).min(sites.len() - 1));
        ((sites[to] - sites[from]) / (to - from).max(1) as f64).max(1e-12)
    }

    fn with_peaks(&self, shape: &Shape, leads: &[Lead]) -> Shape {
        let fresh = || shape.clone().with(Peaks::new(leads[0].height));
        let shape = if shape.first::<Peaks>().is_some() { shape.clone() } else { fresh() };
        shape.editing(|peaks: &mut Peaks| {
            for lead in leads {
                let centre = 0.5 * (lead.from + lead.to);
                peaks.push(centre, WIDTH_OF_BOX * (lead.to - lead.from), 0.3 * self.spacing(centre));
            }
        })
    }

    pub(super) fn with_steps(&self, shape: &Shape, places: impl IntoIterator<Item = f64>) -> Shape {
        let step = |place: f64| {
            let half = 0.5 * self.spacing(place);
            Step::among(&[place - half, place + half], &[0.0])
        };
        places.into_iter().map(step).fold(shape.clone(), Shape::with)
    }

    fn with_ramp(&self, parent: &Candidate, lead: &Lead) -> Shape {
        let least = 0.3 * self.spacing(lead.from);
        parent.fitted.shape.clone().with(Ramp::new(
            lead.from,
            (0.15 / (parent.fitted.edf() + 2.0)).max(least),
            least,
        ))
    }

    /// `smooth` with one wide feature in place of its faster waves, which follow such a feature well enough to hide it.
    pub fn trade_waves_for_feature(&self, smooth: &Candidate) -> Option<Candidate> {
        let edf = wave_edf(smooth);
        let stiffen = |waves: &mut Waves| {
            waves.restart([waves.spectrum()[0].min(1.0), STIFF_KNEE * edf.min(16.0), 10.0])
        };
        let stiff = self.frame.fit(
            smooth.fitted.shape.clone().editing(stiffen),
            Some(&smooth.values),
            Stop::at_once(),
        )?;
        let Leads { jumps, boxes } = self.leads(&stiff);
        let [of_boxes, of_jumps] =
            [&boxes, &jumps].map(|leads| leads.first().map_or(0.0, |lead| lead.strength));
        let peak = (of_boxes > WORTH_A_TRY.max(0.7 * of_jumps))
            .then(|| self.with_peaks(&stiff.fitted.shape, &boxes[..1]));
        let has_ramp = of_jumps > WORTH_A_TRY.max(0.5 * of_boxes) && !self.frame.sites.periodic;
        let shapes = peak.into_iter().chain(has_ramp.then(|| self.with_ramp(&stiff, &jumps[0])));
        let fits = shapes.filter_map(|shape| self.settle(shape, Some(smooth), self.floor()));
        fits.max_by(|a, b| a.score.total_cmp(&b.score))
    }

    fn leads(&self, candidate: &Candidate) -> Leads {
        scan(&self.frame, candidate, &self.keen_ledger(candidate))
    }

    /// Whether the residuals of `candidate` clearly show a peak or a jump.
    pub fn has_leads(&self, candidate: &Candidate) -> bool {
        let Leads { jumps, boxes } = self.leads(candidate);
        [jumps, boxes].iter().any(|leads| leads.first().is_some_and(|lead| lead.strength > CLEAR))
    }

    /// `smooth` with the jumps that even the many terms of `plain` could not follow.
    pub fn add_clear_jumps(&self, smooth: &Candidate, plain: &Candidate) -> Option<Candidate> {
        let Leads { jumps, boxes } = self.leads(plain);
        jumps.first().filter(|jump| {
            jump.strength > CLEAR && boxes.first().is_none_or(|top| top.strength < 2.0 * jump.strength)
        })?;
        let jumps = distinct(&jumps, MOST_FEATURES, 2.0 / (plain.fitted.edf() + 1.0));
        self.settle(
            self.with_steps(&smooth.fitted.shape, jumps.iter().map(|jump| jump.from)),
            Some(smooth),
            f64::MIN,
        )
        .filter(|stepped| stepped.score > smooth.score)
    }

    /// The best of the ways to add up to `batch` features to `parent`, if it is an improvement.
    fn add_features(&self, parent: &Candidate, batch: usize) -> Option<Candidate> {
        let Leads { jumps, boxes } = self.leads(parent);
        let shape = &parent.fitted.shape;
        let boxes: Vec<Lead> = boxes.into_iter().filter(|lead| lead.strength > CLEAR).collect();
        let [of_boxes, of_jumps] =
            [&boxes, &jumps].map(|leads| leads.first().map_or(0.0, |lead| lead.strength));

        let mut shapes = Vec::new();
        if of_boxes > 0.5 * of_jumps {
            shapes.push(self.with_peaks(shape, &distinct(&boxes, batch, 0.0)));
        }
        if of_jumps > CLEAR.max(0.7 * of_boxes) {
            shapes.push(self.with_steps(
                shape,
                distinct(&jumps, batch, 2.0 / (wave_edf(parent) + 4.0)).iter().map(|jump| jump.from),
            ));
        }
        if of_jumps > CLEAR.max(0.7 * of_boxes) && !self.frame.sites.periodic {
            shapes.push(self.with_ramp(parent, &jumps[0]));
        }
        let mut best: Option<Candidate> = None;
        for shape in shapes {
            let needed = best.as_ref().unwrap_or(parent).score;
            best =
                self.settle(shape, Some(parent), needed).filter(|child| child.score > needed + 0.5).or(best);
        }
        best
    }

    /// Adds features to `start`, in growing batches, while that pays and can still reach the leaders.
    ///
    /// The steps on the way are kept; the last is returned, unless nothing was added.
    pub fn pursue(&mut self, start: &Candidate, most_rounds: usize) -> Option<Candidate> {
        let mut last: Option<Candidate> = None;
        for _ in (0..most_rounds.min(MOST_ROUNDS)).take_while(|_| !start.is_exact) {
            let parent = last.as_ref().unwrap_or(start);
            let count = feature_count(&parent.fitted.shape);
            let room = MOST_FEATURES.min(self.frame.sites.len() / 8).saturating_sub(count);
            let Some(child) = (room > 0).then(|| self.add_features(parent, (count + 3).min(room))).flatten()
            else {
                break;
            };
            let (gain, child) = (child.score - parent.score, self.add_cycles(child));
            if count > 0 {
                self.keep(parent);
            }
            last = Some(child);
            let is_hopeless = |child: &Candidate| {
                let added = feature_count(&child.fitted.shape).saturating_sub(count).max(1);
                let each = gain / added as f64;
                let may_come =
                    if each > RICH { each * MOST_FEATURES.saturating_sub(count) as f64 } else { gain };
                child.score + 2.0 * may_come + gain < self.floor()
            };
            if last.as_ref().is_some_and(|last| last.is_exact || is_hopeless(last)) {
                break;
            }
        }
        last
    }

    /// Turns the ramps that span few sites into jumps. Returns the better of the two forms and keeps the other.
    pub fn square_ramps(&mut self, candidate: Candidate) -> Candidate {
        let mut places = Vec::new();
        let shape = candidate.fitted.shape.clone().retain(|ramp: &mut Ramp| {
            let (centre, width) = ramp.place();
            let is_steep = width < STEEP * self.spacing(centre);
            places.extend(is_steep.then_some(centre));
            !is_steep
        });
        let squared = (!places.is_empty())
            .then(|| self.settle(self.with_steps(&shape, places), Some(&candidate), f64::MIN));
        let Some(squared) = squared.flatten() else { return candidate };
        let (better, other) =
            if squared.score > candidate.score { (squared, candidate) } else { (candidate, squared) };
        self.keep(&other);
        better
    }

    /// Turns each peak into two jumps where that fits better, as it may beside other jumps or if peaks are flat-topped.
    pub fn square_peaks(&self, mut candidate: Candidate) -> Candidate {
        let Some(peaks) = candidate.fitted.shape.first::<Peaks>().cloned() else { return candidate };
        if candidate.fitted.shape.first::<Step>().is_none() && peaks.profile().0 < FLAT_TOPPED {
            return candidate;
        }
        let places: Vec<_> = (0..peaks.width().min(MOST_SQUARED)).map(|k| peaks.peak(k)).collect();
        for (centre, width) in places {
            let shape = candidate.fitted.shape.clone().retain(|peaks: &mut Peaks| {
                if let Some(k) = (0..peaks.width()).find(|&k| (peaks.peak(k).0 - centre).abs() < 0.5 * width)
                {
                    peaks.remove(k);
                }
                peaks.width() > 0
            });

            let squared = self.settle(
                self.with_steps(&shape, [centre - width, centre + width]),
                Some(&candidate),
                f64::MIN,
            );
            candidate = squared.filter(|squared| squared.score > candidate.score).unwrap_or(candidate);
        }
        candidate
    }

    /// `candidate` without its waves, if they do little.
    pub fn drop_waves(&self, candidate: &Candidate) -> Option<Candidate> {
        let bare = candidate.fitted.shape.clone().retain(|_: &mut Waves| false);
        let has_waves = candidate.fitted.shape.first::<Waves>().is_some();
        (has_waves && wave_edf(candidate) < 4.0)
            .then(|| self.settle(bare, Some(candidate), self.floor()))
            .flatten()
    }
}
