//! Local features: peaks, jumps and ramps are added where the scan points, and dropped when they do nothing.

use eb_core::numeric::simd::dot;

use super::Explorer;
use super::ledger::Ledger;
use super::scan::{Lead, Leads, scan};
use super::smooth::wave_edf;
use crate::shape::{Basis, Candidate, Data, Kind, Peaks, Ramp, Shape, Step, Waves};

const MOST_FEATURES: usize = 64;
const MOST_ROUNDS: usize = 12;
/// A lead of this strength is rarely noise.
const CLEAR: f64 = 9.0;
/// A wide lead is tried from this strength: rough waves hide most of a peak that smoother ones would show.
const WORTH_A_TRY: f64 = 1.0;
/// A feature whose height has a squared z statistic below this cannot repay its cost.
const IDLE: f64 = 9.0;
/// The squared z statistic that a peak needs without its best site; otherwise it is an outlier.
const SUPPORTED: f64 = 12.0;
/// A peak's width over that of the box that matches it best.
const WIDTH_OF_BOX: f64 = 0.5;

fn feature_count(shape: &Shape) -> usize {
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

    fn with_steps(&self, shape: &Shape, leads: &[Lead]) -> Shape {
        let step = |lead: &Lead| {
            let half = 0.5 * self.spacing(lead.from);
            Step::among(&[lead.from - half, lead.from + half], &[0.0])
        };
        leads.iter().map(step).fold(shape.clone(), Shape::with)
    }

    /// Fits `shape`, then moves each jump to its best gap and drops idle features, until neither changes.
    pub fn settle(&self, shape: Shape, parent: Option<&Candidate>, needed: f64) -> Option<Candidate> {
        let mut candidate = self.fit(shape, parent, needed)?;
        for _ in 0..4 {
            if feature_count(&candidate.fitted.shape) == 0 {
                break;
            }
            let ledger = self.ledger(&candidate);
            let moved = self.place_steps(&mut candidate, &ledger);
            let pruned = self.without_idle(&candidate, &ledger);
            if !moved && feature_count(&pruned) == feature_count(&candidate.fitted.shape) {
                return Some(candidate);
            }
            if parent.is_some_and(|parent| {
                !moved && feature_count(&parent.fitted.shape) + feature_count(&pruned) == 0
            }) {
                return None;
            }
            candidate = self.fit(pruned, Some(&candidate), needed)?;
        }
        Some(candidate)
    }

    /// Gives each jump the posterior of its place, all else held. Says whether one moved to another gap.
    fn place_steps(&self, candidate: &mut Candidate, ledger: &Ledger) -> bool {
        let (t, fitted) = (&self.frame.sites.t, &mut candidate.fitted);
        let cut_at = |place: f64| t.partition_point(|&site| site <= place).clamp(1, t.len() - 1);
        let steps: Vec<_> =
            fitted.shape.all::<Step>().map(|(step, at)| (cut_at(step.place()), at.columns.start)).collect();
        let (mut moved, mut each, cost_before) = (false, steps.iter(), fitted.shape.cost());
        fitted.shape = fitted.shape.clone().editing(|step: &mut Step| {
            let Some(&(cut, column)) = each.next() else { return };
            let others = || steps.iter().map(|&(other, _)| other);
            let reach = 2 + t.len() / 16;
            let first = others()
                .filter(|&other| other < cut)
                .map(|other| (other + cut) / 2 + 1)
                .fold(cut.saturating_sub(reach).max(1), usize::max);
            let last = others()
                .filter(|&other| other > cut)
                .map(|other| (other + cut) / 2)
                .fold((cut + reach).min(t.len() - 1), usize::min);
            let height = fitted.posterior.coefficients[column];
            let fit = |to: usize| {
                if to < cut { ledger.gain(to, cut, height) } else { ledger.gain(cut, to, -height) }
            };
            *step = Step::among(&t[first - 1..=last], &(first..=last).map(fit).collect::<Vec<_>>());
            moved |= cut_at(step.place()) != cut;
        });
        candidate.score += cost_before - fitted.shape.cost();
        moved
    }

    fn without_idle(&self, candidate: &Candidate, ledger: &Ledger) -> Shape {
        let (shape, posterior) = (&candidate.fitted.shape, &candidate.fitted.posterior);
        let z_squared = |j: usize| {
            posterior.coefficients[j].powi(2)
                / (posterior.noise_variance * dot(posterior.factor.column(j), posterior.factor.column(j)))
        };
        fn prune<K: Kind>(shape: Shape, original: &Shape, is_idle: impl Fn(usize) -> bool) -> Shape {
            let mut idle = original.all::<K>().map(|(_, place)| is_idle(place.columns.start));
            shape.retain(|_: &mut K| idle.next() == Some(false))
        }
        let first_peak = shape.all::<Peaks>().next().map_or(0, |(_, place)| place.columns.start);
        let pruned = shape.clone().retain(|peaks: &mut Peaks| {
            let sites = self.frame.sites.len();
            let mut profiles = vec![0.0; sites * peaks.width()];
            peaks.fill(&self.frame.sites, &mut profiles);
            for (k, profile) in profiles.chunks(sites).enumerate().rev() {
                let support =
                    profile.iter().enumerate().map(|(i, value)| value * value * ledger.information(i, i + 1));
                let (sum, top) = support.fold((0.0, 0.0), |(sum, top), part| (sum + part, part.max(top)));
                let scale = posterior.coefficients[first_peak + k].powi(2) / posterior.noise_variance;
                if z_squared(first_peak + k) < IDLE
                    || scale * (sum - top) < SUPPORTED
                    || sum - top < 1e-3 * top
                {
                    peaks.remove(k);
                }
            }
            peaks.width() > 0
        });
        let is_idle = |j: usize| z_squared(j) < IDLE;
        prune::<Ramp>(prune::<Step>(pruned, shape, is_idle), shape, is_idle)
    }

    fn leads(&self, candidate: &Candidate) -> Leads {
        scan(&self.frame, candidate, &self.ledger(candidate))
    }

    /// `smooth` with the jumps that even the many terms of `plain` could not follow.
    pub fn add_clear_jumps(&self, smooth: &Candidate, plain: &Candidate) -> Option<Candidate> {
        let Leads { jumps, boxes } = self.leads(plain);
        jumps.first().filter(|jump| {
            jump.strength > CLEAR && boxes.first().is_none_or(|top| top.strength < 2.0 * jump.strength)
        })?;
        let jumps = distinct(&jumps, MOST_FEATURES, 2.0 / (plain.fitted.edf() + 1.0));
        self.settle(self.with_steps(&smooth.fitted.shape, &jumps), Some(smooth), f64::MIN)
            .filter(|stepped| stepped.score > smooth.score)
    }

    /// The best of the ways to add up to `batch` features to `parent`, if it is an improvement.
    fn add_features(&self, parent: &Candidate, batch: usize) -> Option<Candidate> {
        let Leads { jumps, boxes } = self.leads(parent);
        let (shape, is_first) = (&parent.fitted.shape, feature_count(&parent.fitted.shape) == 0);
        let is_worth = |lead: &Lead| {
            lead.strength > CLEAR || is_first && lead.strength > WORTH_A_TRY && lead.to - lead.from > 0.03
        };
        let boxes: Vec<Lead> = boxes.into_iter().filter(is_worth).collect();
        let [of_boxes, of_jumps] =
            [&boxes, &jumps].map(|leads| leads.first().map_or(0.0, |lead| lead.strength));

        let mut shapes = Vec::new();
        if of_boxes > 0.5 * of_jumps {
            shapes.push(self.with_peaks(shape, &distinct(&boxes, batch, 0.0)));
        }
        if of_jumps > CLEAR.max(0.7 * of_boxes) {
            shapes.push(self.with_steps(shape, &distinct(&jumps, batch, 2.0 / (wave_edf(parent) + 4.0))));
        }
        if of_jumps > WORTH_A_TRY.max(0.7 * of_boxes)
            && (is_first || of_jumps > CLEAR)
            && !self.frame.sites.periodic
        {
            let (place, least) = (jumps[0].from, 0.3 * self.spacing(jumps[0].from));
            shapes.push(shape.clone().with(Ramp::new(
                place,
                (0.15 / (parent.fitted.edf() + 2.0)).max(least),
                least,
            )));
        }
        let mut best: Option<Candidate> = None;
        for shape in shapes {
            let needed = best.as_ref().unwrap_or(parent).score;
            best = self.settle(shape, Some(parent), needed).filter(|child| child.score > needed).or(best);
        }
        best
    }

    /// Adds features to `start`, in growing batches, while that pays and can still reach the leaders.
    ///
    /// The steps on the way are kept; the last is returned, unless nothing was added.
    pub fn pursue(&mut self, start: &Candidate, most_rounds: usize) -> Option<Candidate> {
        let mut last: Option<Candidate> = None;
        for _ in 0..most_rounds.min(MOST_ROUNDS) {
            let parent = last.as_ref().unwrap_or(start);
            let count = feature_count(&parent.fitted.shape);
            let room = MOST_FEATURES.min(self.frame.sites.len() / 8).saturating_sub(count);
            let Some(child) = (room > 0).then(|| self.add_features(parent, (count + 3).min(room))).flatten()
            else {
                break;
            };
            let (gain, child) = (child.score - parent.score, self.add_cycles(child));
            if let Some(parent) = last.replace(child) {
                self.keep(&parent);
            }
            if last.as_ref().is_some_and(|child| child.score + 3.0 * gain < self.floor()) {
                break;
            }
        }
        last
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
