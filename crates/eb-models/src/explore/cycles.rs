//! Cycles: lines in the periodogram of what a fit leaves.

use super::{Explorer, Periodogram};
use crate::shape::{Candidate, Cycle, Data, Shape};

const MOST_CYCLES: usize = 8;
/// A line is taken for a harmonic up to this order, or up to twice the order that the cycle has reached.
const FIRST_HARMONICS: usize = 32;
const MOST_HARMONICS: usize = 128;
/// Among fewer cycles than this, two lines too often share a root by chance.
const LEAST_ROOT: f64 = 8.0;
/// With fewer half cycles than this over the data, a wave is no evidence of a cycle.
const LEAST_HALF_CYCLES: usize = 5;

impl<D: Data> Explorer<'_, D> {
    /// `shape` with the strongest cycle that `fit` leaves unexplained, as a harmonic of one that it has or anew.
    /// The cycle must promise `least_power` nats.
    pub fn with_next_cycle(&self, shape: &Shape, fit: &Candidate, least_power: f64) -> Option<Shape> {
        if !self.cycles || self.frame.sites.periodic || fit.is_exact {
            return None;
        }
        let ledger = self.ledger(fit);
        let (half_cycles, power) =
            Periodogram::new(&ledger, &self.frame.sites.linear).line(LEAST_HALF_CYCLES)?;
        if power < least_power {
            return None;
        }
        let cycles = 0.5 * half_cycles;

        let order_in = |known: &Cycle| {
            let order = (cycles / known.cycles()).round();
            let is_near = (cycles - order * known.cycles()).abs() < 0.35;
            let is_plausible = order as usize <= FIRST_HARMONICS.max(2 * known.harmonics());
            (is_near && is_plausible && order as usize > known.harmonics()).then_some(order as usize)
        };
        // What a sharp edge leaves beyond the last harmonic is no cycle of its own.
        if shape
            .all::<Cycle>()
            .any(|(known, _)| known.harmonics() == MOST_HARMONICS && order_in(known).is_some())
        {
            return None;
        }
        let mut absorbed = false;
        let extended = shape.clone().editing(|known: &mut Cycle| {
            if let Some(order) = order_in(known).filter(|_| !absorbed) {
                let resolved = (0.45 * ledger.sites() as f64 / known.cycles()) as usize;
                let most = if order > FIRST_HARMONICS { MOST_HARMONICS } else { FIRST_HARMONICS };
                known.set_harmonics((2 * order).min(resolved).max(order).min(most));
                absorbed = true;
            }
        });
        // The strongest line may itself have been a harmonic, of a cycle that also explains this one.
        let extended = extended.editing(|known: &mut Cycle| {
            let shares_a_root = |divisor: &f64| {
                let root = known.cycles() / divisor;
                let order = (cycles / root).round();
                root > LEAST_ROOT && (1.0..=12.0).contains(&order) && (cycles - order * root).abs() < 0.15
            };
            if let Some(divisor) = [2.0, 3.0, 4.0, 5.0].into_iter().find(shares_a_root).filter(|_| !absorbed)
            {
                let root = known.cycles() / divisor;
                known.divide(divisor, (cycles / root).round() as usize, FIRST_HARMONICS);
                absorbed = true;
            }
        });
        let variance = 2.0 * power * ledger.noise_variance / ledger.information(0, ledger.sites());
        let room = shape.all::<Cycle>().count() < MOST_CYCLES;
        if absorbed { Some(extended) } else { room.then(|| extended.with(Cycle::new(cycles, variance))) }
    }

    /// Adds cycles to `candidate` while they raise its score.
    pub fn add_cycles(&self, mut candidate: Candidate) -> Candidate {
        while let Some(shape) = self.with_next_cycle(&candidate.fitted.shape, &candidate, 0.0)
            && let Some(better) = self.improve(&candidate, shape)
        {
            candidate = better;
        }
        candidate
    }
}
