//! After a fit: each jump moves to its best gap, and terms that do nothing are dropped.

use eb_core::numeric::simd::dot;

use super::Explorer;
use super::features::feature_count;
use super::ledger::Ledger;
use crate::shape::{Basis, Candidate, Cycle, Data, Kind, Peaks, Place, Ramp, Shape, Step};

const MOST_REFITS: usize = 4;
/// A jump is too large for a quadratic expansion of the likelihood, so other likelihoods are evaluated at each gap,
/// this many to a side.
const EXACT_REACH: usize = 32;
/// A term whose coefficients have squared z statistics below this cannot repay its cost.
const IDLE: f64 = 9.0;
/// The squared z statistic that a peak needs without its best sites, which could be outliers.
const SUPPORTED: f64 = 12.0;

/// `shape` without the terms of kind `K` that are idle at their place in `original`.
fn without<K: Kind>(shape: Shape, original: &Shape, mut is_idle: impl FnMut(&K, Place) -> bool) -> Shape {
    let mut idle = original.all::<K>().map(|(term, place)| is_idle(term, place));
    shape.retain(|_: &mut K| idle.next() == Some(false))
}

impl<D: Data> Explorer<'_, D> {
    /// Fits `shape`, then moves jumps and drops idle terms, until neither changes anything.
    ///
    /// `None` also if a score was `needed` and nothing is left of the features.
    pub fn settle(&self, shape: Shape, parent: Option<&Candidate>, needed: f64) -> Option<Candidate> {
        let mut candidate = self.fit(shape, parent, needed)?;
        for _ in 0..MOST_REFITS {
            if feature_count(&candidate.fitted.shape) == 0 {
                break;
            }
            let ledger = self.keen_ledger(&candidate);
            let moved = self.place_steps(&mut candidate, &ledger);
            let pruned = self.without_idle(&candidate, &ledger);
            let outline = |shape: &Shape| (shape.width(), shape.all::<Step>().count());
            if !moved && outline(&pruned) == outline(&candidate.fitted.shape) {
                break;
            }
            if feature_count(&pruned) == 0 && needed > f64::MIN {
                return None;
            }
            if !self.frame.affords(&pruned) {
                break;
            }
            candidate = self.fit(pruned, Some(&candidate), needed)?;
        }
        Some(candidate)
    }

    /// Missing features inflate σ² and so hide each other; tests therefore use the rough σ² if it is far less.
    pub(super) fn keen_ledger(&self, candidate: &Candidate) -> Ledger {
        let mut ledger = self.ledger(candidate);
        ledger.noise_variance = ledger.noise_variance.min(3.0 * self.frame.data.unit());
        ledger
    }

    /// The number of sites before `place`, short of none and of all.
    fn cut_at(&self, place: f64) -> usize {
        let t = &self.frame.sites.t;
        t.partition_point(|&site| site <= place).clamp(1, t.len() - 1)
    }

    /// Gives each jump the posterior of its place, all else held. Says whether one moved to another gap.
    fn place_steps(&self, candidate: &mut Candidate, ledger: &Ledger) -> bool {
        let (t, data, fitted, values) =
            (&self.frame.sites.t, self.frame.data, &mut candidate.fitted, &candidate.values);
        let steps: Vec<_> = fitted
            .shape
            .all::<Step>()
            .map(|(step, at)| (self.cut_at(step.place()), at.columns.start))
            .collect();
        let (mut moved, mut each, cost_before) = (false, steps.iter(), fitted.shape.cost());
        fitted.shape = fitted.shape.clone().editing(|step: &mut Step| {
            let Some(&(cut, column)) = each.next() else { return };
            let reach = (2 + t.len() / 16).min(if data.is_quadratic() { usize::MAX } else { EXACT_REACH });
            let (mut first, mut last) = (cut.saturating_sub(reach).max(1), (cut + reach).min(t.len() - 1));
            for &(other, _) in steps.iter().filter(|step| step.0 != cut) {
                let halfway = (other + cut) / 2;
                (first, last) =
                    if other < cut { (first.max(halfway + 1), last) } else { (first, last.min(halfway)) };
            }
            let height = fitted.posterior.coefficients[column];
            let fit = |to: usize| {
                let (from, to, height) = if to < cut { (to, cut, height) } else { (cut, to, -height) };
                if data.is_quadratic() {
                    return ledger.gain(from, to, height);
                }
                let mut moved = values.clone();
                moved[from..to].iter_mut().for_each(|value| *value += height);
                data.log_likelihood(&moved)
            };
            *step = Step::among(&t[first - 1..=last], &(first..=last).map(fit).collect::<Vec<_>>());
            moved |= self.cut_at(step.place()) != cut;
        });
        candidate.score += cost_before - fitted.shape.cost();
        moved
    }

    /// Whether the sites under a peak of this height still show it without those that show it most.
    fn is_supported(&self, profile: &[f64], height: f64, ledger: &Ledger) -> bool {
        let site = |(i, value): (usize, &f64)| {
            let information = value * value * ledger.information(i, i + 1);
            (value * ledger.score[i] / height + information, information)
        };
        let mut sites: Vec<(f64, f64)> =
            profile.iter().enumerate().filter(|(_, value)| **value > 1e-3).map(site).collect();
        if sites.len() <= self.suspect_sites {
            return false;
        }
        sites.select_nth_unstable_by(self.suspect_sites, |a, b| b.0.total_cmp(&a.0));
        let (pull, information) =
            sites[self.suspect_sites..].iter().fold((0.0, 0.0), |sum, site| (sum.0 + site.0, sum.1 + site.1));
        pull > 0.5 * information && (height * pull).powi(2) > SUPPORTED * information * ledger.noise_variance
    }

    fn without_idle(&self, candidate: &Candidate, ledger: &Ledger) -> Shape {
        let (shape, posterior, sites) =
            (&candidate.fitted.shape, &candidate.fitted.posterior, self.frame.sites.len());
        let z_squared = |j: usize| {
            let spread = posterior.factor.column(j);
            posterior.coefficients[j].powi(2) / (ledger.noise_variance * dot(spread, spread))
        };
        let first_peak = shape.all::<Peaks>().next().map_or(0, |(_, place)| place.columns.start);
        let pruned = shape.clone().retain(|peaks: &mut Peaks| {
            let mut profiles = vec![0.0; sites * peaks.width()];
            peaks.fill(&self.frame.sites, &mut profiles);
            for (k, profile) in profiles.chunks(sites).enumerate().rev() {
                if z_squared(first_peak + k) < IDLE
                    || !self.is_supported(profile, posterior.coefficients[first_peak + k], ledger)
                {
                    peaks.remove(k);
                }
            }
            peaks.width() > 0
        });

        // A level that holds for only a few sites could be outliers.
        let ends = if self.frame.sites.periodic { Vec::new() } else { vec![0, sites] };
        let cuts: Vec<usize> =
            shape.all::<Step>().map(|(step, _)| self.cut_at(step.place())).chain(ends).collect();
        let is_cramped = |place: f64, itself: usize| {
            let cut = self.cut_at(place);
            cuts.iter().filter(|other| other.abs_diff(cut) <= self.suspect_sites).count() > itself
        };
        // A ramp that no sites lie on is a jump, and its doubt must be a jump's.
        let is_jump = |(centre, width): (f64, f64)| {
            self.cut_at(centre + 3.0 * width) - self.cut_at(centre - 3.0 * width) < 3
        };
        let is_idle = |place: Place, least: f64| place.columns.map(z_squared).sum::<f64>() < least;
        let pruned =
            without(pruned, shape, |step: &Step, at| is_idle(at, IDLE) || is_cramped(step.place(), 1));
        let mut jumps = Vec::new();
        let pruned = without(pruned, shape, |ramp: &Ramp, at| {
            let is_needed = !is_idle(at, IDLE) && !is_cramped(ramp.place().0, 0);
            jumps.extend((is_needed && is_jump(ramp.place())).then_some(ramp.place().0));
            !is_needed || is_jump(ramp.place())
        });
        let pruned = self.with_steps(&pruned, jumps);
        without(pruned, shape, |_: &Cycle, at| is_idle(at, 2.0 * IDLE))
    }
}
