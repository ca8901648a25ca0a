//! Warps of the waves, for curves that are smoother in some places than in others.

use eb_core::numeric::linspace;
use eb_core::numeric::simd::dot;
use eb_core::search::Stop;

use super::Explorer;
use super::features::feature_count;
use super::smooth::{wave_edf, waves};
use crate::shape::{Basis, Candidate, Data, Shape, Sites, Step, Warp, Waves};

/// Up to this many terms a warp is cheaper to fit than to rule out.
const ALWAYS_WARPED_TERMS: usize = 64;
/// A sharp warp starts with no more terms than this, since it lets few do the work of many.
const FIRST_WARPED_TERMS: usize = 128;
const MOST_WARPED_TERMS: usize = 384;
const MOST_WARP_TERMS: usize = 48;
/// The nats that a warp must gain for a more flexible one to be tried.
const PROMISING: f64 = 3.0;
/// A warp that trails with this many times the parameters of a curve with jumps will not catch up.
const MORE_COMPLEX: f64 = 2.0;
/// A first guess of the log pace of a warp, as a multiple of the log of the local energy.
const PACE_OF_ENERGY: f64 = 0.35;

/// Two guesses of a warp's log pace on even stretches of the axis, from waves that have none.
struct Paces {
    /// From the energy of the white noise that drives the waves: right for bursts and peaks.
    by_energy: Vec<f64>,
    /// From their local frequency: right for chirps.
    by_frequency: Vec<f64>,
    /// Whether the energy varies more than it would if the curve were equally smooth everywhere.
    is_uneven: bool,
}

fn even_sites(t: Vec<f64>, periodic: bool) -> Sites {
    Sites { linear: t.clone(), t, periodic }
}

impl Paces {
    fn new(plain: &Candidate) -> Option<Self> {
        let (waves, place) = plain.fitted.shape.all::<Waves>().next()?;
        let edf = wave_edf(plain);
        let stretches = ((edf / 5.0) as usize).clamp(4, 32);
        let length = (2 * waves.terms()).div_ceil(stretches);
        let t = (0..length * stretches + 2).map(|i| i as f64 / (length * stretches + 1) as f64).collect();
        let basis =
            Shape::default().with(waves.clone()).basis(&even_sites(t, plain.fitted.axis.is_periodic()));
        let energies = |values: &[f64]| {
            values.chunks_exact(length).take(stretches).map(|part| dot(part, part)).collect::<Vec<_>>()
        };
        let mean = |values: &[f64]| values.iter().sum::<f64>() / stretches as f64 + f64::MIN_POSITIVE;

        let coefficients = &plain.fitted.posterior.coefficients[place.columns];
        let white: Vec<f64> =
            coefficients.iter().zip(waves.variances().values).map(|(theta, s)| theta / s.sqrt()).collect();
        let driving = energies(&basis.apply(&white));
        let logs: Vec<f64> = driving.iter().map(|energy| (energy / mean(&driving) + 0.02).ln()).collect();
        let (gain, by_chance) = (-0.5 * edf * mean(&logs), 0.5 * stretches as f64);

        let differences =
            |values: &[f64]| values.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>();
        let slopes = differences(&basis.apply(coefficients));
        let (steep, bent) = (energies(&slopes), energies(&differences(&slopes)));
        let frequency = |(bent_here, steep_here): (&f64, &f64)| {
            0.5 * ((bent_here + 1e-3 * mean(&bent)) / (steep_here + 0.03 * mean(&steep))).ln()
        };
        Some(Self {
            by_frequency: bent.iter().zip(&steep).map(frequency).collect(),
            by_energy: logs.iter().map(|log| PACE_OF_ENERGY * log).collect(),
            is_uneven: gain > by_chance + 2.0 * by_chance.sqrt() + PROMISING,
        })
    }
}

impl<D: Data> Explorer<'_, D> {
    /// Tries warps of the waves of `plain`, and keeps those that matter.
    pub fn warp(&mut self, plain: &Candidate) {
        let Some(terms) = waves(plain).filter(|_| !plain.is_exact).map(Waves::terms) else { return };
        let mut promising = terms > 32;
        if terms <= ALWAYS_WARPED_TERMS {
            let gentle = Warp::gentle(self.frame.sites.periodic);
            let shape =
                plain.fitted.shape.clone().editing(|waves: &mut Waves| waves.set_warp(gentle.clone(), None));
            if let Some(gentle) = self.fit(shape, Some(plain), self.floor()) {
                let gentle = self.grow_warped(gentle, plain);
                promising |= gentle.score > plain.score + PROMISING;
                self.keep(&gentle);
            }
        }
        let paces = promising.then(|| Paces::new(plain)).flatten();
        if let Some(paces) = paces.filter(|paces| paces.is_uneven || terms <= ALWAYS_WARPED_TERMS)
            && let Some(sharp) = self.warp_sharply(plain, &paces)
        {
            let sharp = self.grow_warped(sharp, plain);
            self.keep(&sharp);
        }
    }

    /// Many terms on a warp are dear, so they go only to one that is in the running, or has helped `plain` and
    /// is not already far more complex than a leader made mostly of jumps.
    pub fn grow_warped(&self, warped: Candidate, plain: &Candidate) -> Candidate {
        let is_outdone = |leader: &Candidate| {
            let shape = &leader.fitted.shape;
            2 * shape.all::<Step>().count() > feature_count(shape)
                && warped.fitted.edf() > MORE_COMPLEX * leader.fitted.edf()
        };
        let is_promising = warped.score > self.floor() - PROMISING
            || warped.score > plain.score + PROMISING && !self.kept.iter().any(is_outdone);
        if is_promising { self.grow(warped, MOST_WARPED_TERMS) } else { warped }
    }

    /// Tries an envelope on the waves of `plain`. It gains a few nats at most where no warp does better.
    pub fn envelop(&mut self, plain: &Candidate) {
        if waves(plain).is_some_and(|waves| waves.terms() <= ALWAYS_WARPED_TERMS)
            && plain.score > self.floor() - PROMISING
            && let Some(enveloped) =
                self.fit(plain.fitted.shape.clone().editing(Waves::set_envelope), Some(plain), self.floor())
        {
            self.keep(&enveloped);
        }
    }

    /// Each round spends the warp's terms where the round before stretched the axis.
    fn warp_sharply(&self, plain: &Candidate, paces: &Paces) -> Option<Candidate> {
        let periodic = self.frame.sites.periodic;
        let mesh = |cells: usize| linspace(0.0, 1.0, cells.min(512) + 1).collect::<Vec<_>>();
        let mut terms = ((wave_edf(plain) / 2.0) as usize).clamp(12, MOST_WARP_TERMS / 2);
        let warp = Warp::sharp(mesh(4 * terms), terms, periodic);
        let starting_at = |pace: &[f64]| {
            self.trimmed(plain).editing(|waves: &mut Waves| {
                waves.set_warp(
                    warp.clone(),
                    Some(&|t| pace[((t * pace.len() as f64) as usize).min(pace.len() - 1)]),
                );
                waves.resize(waves.terms().min(FIRST_WARPED_TERMS));
            })
        };
        let mut start = starting_at(&paces.by_energy);
        if waves(plain)?.terms() > ALWAYS_WARPED_TERMS {
            let briefly = Stop { steps: 2, ..Stop::within(0.5) };
            let starts = [start, starting_at(&paces.by_frequency)]
                .map(|shape| self.frame.fit(shape, Some(&plain.values), briefly));
            start = starts.into_iter().flatten().max_by(|a, b| a.score.total_cmp(&b.score))?.fitted.shape;
        }

        let mut best = self.fit(start, Some(plain), self.floor() - PROMISING)?;
        let mut gain = best.score - plain.score;
        for round in 1..3 {
            if gain < 3.0 * PROMISING || best.score + gain < self.floor() {
                break;
            }
            terms = (2 * terms).min(MOST_WARP_TERMS);
            let mesh = even_sites(mesh((4 * terms) << round), periodic);
            let refine = |waves: &mut Waves| {
                let coordinate = mesh.t.iter().zip(waves.warped(&mesh)).map(|(t, w)| 0.5 * (t + w)).collect();
                waves.refine_warp(Warp::sharp(coordinate, terms, periodic));
            };
            let Some(next) = self.improve(&best, self.trimmed(&best).editing(refine)) else { break };
            (gain, best) = (next.score - best.score, next);
        }
        Some(best)
    }
}
