//! A sum of terms, and its view as a design for the evidence.

use std::fmt;
use std::ops::Range;

use eb_core::latent::{Cosines, Design, Hyper, Matrix, Motion, Variances};
use serde::{Deserialize, Serialize};

use super::{Basis, Kind, Sites, Step, Term, Trend, Warp, Waves};

/// A sum of terms.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Shape {
    terms: Vec<Term>,
}

/// Where a term's coefficients and hyper-parameters lie among those of its shape.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub columns: Range<usize>,
    pub first_hyper: usize,
}

impl Shape {
    pub fn with(mut self, term: impl Kind) -> Self {
        self.terms.push(term.into_term());
        self
    }

    /// Keeps the terms of kind `K` that pass `keep`, which may change them, and all others.
    pub fn retain<K: Kind>(mut self, mut keep: impl FnMut(&mut K) -> bool) -> Self {
        self.terms.retain_mut(|term| K::of_mut(term).is_none_or(&mut keep));
        self
    }

    /// The same shape with each term of kind `K` changed.
    pub fn editing<K: Kind>(self, mut edit: impl FnMut(&mut K)) -> Self {
        self.retain(|term| {
            edit(term);
            true
        })
    }

    pub fn placed(&self) -> impl Iterator<Item = (&Term, Place)> {
        self.terms.iter().scan((0, 0), |(column, hyper), term| {
            let place = Place { columns: *column..*column + term.basis().width(), first_hyper: *hyper };
            (*column, *hyper) = (place.columns.end, *hyper + term.basis().hypers().len());
            Some((term, place))
        })
    }

    /// The terms of kind `K`.
    pub fn all<K: Kind>(&self) -> impl Iterator<Item = (&K, Place)> {
        self.placed().filter_map(|(term, place)| Some((K::of(term)?, place)))
    }

    pub fn first<K: Kind>(&self) -> Option<&K> {
        self.terms.iter().find_map(K::of)
    }

    pub fn width(&self) -> usize {
        self.terms.iter().map(|term| term.basis().width()).sum()
    }

    /// Whether there is a jump, a cycle or more than one local feature.
    pub fn has_features(&self) -> bool {
        let smooth_width = self.all::<Trend>().count() + self.first::<Waves>().map_or(0, Waves::width);
        self.width() > smooth_width + 1 || self.first::<Step>().is_some()
    }

    /// The same, or whether there is a sharp warp.
    pub fn has_sharp_parts(&self) -> bool {
        self.has_features() || self.first::<Waves>().and_then(Waves::warp).is_some_and(Warp::is_sharp)
    }

    /// Whether the two have terms of the same kinds, whatever their sizes and their trends.
    pub fn is_like(&self, other: &Self) -> bool {
        self.kinds().eq(other.kinds())
    }

    fn kinds(&self) -> impl Iterator<Item = impl PartialEq + use<>> {
        let variation = |waves: &Waves| (waves.warp().is_some(), waves.is_enveloped());
        let others = self.terms.iter().filter(|term| Trend::of(term).is_none());
        others.map(move |term| (std::mem::discriminant(term), Waves::of(term).map(variation)))
    }

    pub fn hyper_count(&self) -> usize {
        self.terms.iter().map(|term| term.basis().hypers().len()).sum()
    }

    /// Whether the basis is the same for all values of the hyper-parameters.
    pub fn is_rigid(&self) -> bool {
        self.terms.iter().all(|term| term.basis().is_rigid())
    }

    pub fn cost(&self) -> f64 {
        self.terms.iter().map(|term| term.basis().cost()).sum()
    }

    pub fn frequency(&self) -> f64 {
        self.terms.iter().map(|term| term.basis().frequency()).fold(10.0, f64::max)
    }

    /// Whether each term holds what its methods index, as it must after loading.
    pub fn is_whole(&self) -> bool {
        self.terms.iter().all(|term| match term {
            Term::Waves(waves) => waves.is_whole(),
            Term::Peaks(peaks) => peaks.is_whole(),
            Term::Step(step) => step.is_whole(),
            Term::Cycle(cycle) => (1..1 << 16).contains(&cycle.harmonics()),
            _ => true,
        })
    }

    pub fn basis(&self, sites: &Sites) -> Matrix {
        let mut basis = Matrix::zeros(sites.len(), self.width());
        self.placed().for_each(|(term, place)| term.basis().fill(sites, basis.block_mut(place.columns)));
        basis
    }

    pub fn motions(&self, sites: &Sites) -> Vec<Motion> {
        let mut motions = Vec::new();
        for (term, place) in self.placed() {
            motions.extend(term.basis().motions(sites).into_iter().map(|motion| Motion {
                first_column: place.columns.start + motion.first_column,
                first_hyper: place.first_hyper + motion.first_hyper,
                ..motion
            }));
        }
        motions
    }

    /// A rising function that gains 1 over each stretch on which every term is close to a line.
    pub fn phase(&self, sites: &Sites) -> Vec<f64> {
        // Starting off a whole number keeps even designs from lying on the cuts, where rounding would decide.
        let mut phase = vec![0.012_345_678_9; sites.len()];
        self.terms.iter().for_each(|term| term.basis().add_phase(sites, &mut phase));
        phase
    }
}

/// The terms other than the trend, in a few words.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("trend")?;
        for term in &self.terms {
            match term {
                Term::Waves(waves) => {
                    write!(
                        f,
                        " + {} waves{}",
                        waves.terms(),
                        if waves.is_enveloped() { " in an envelope" } else { "" }
                    )?;
                    waves.warp().map_or(Ok(()), |warp| write!(f, " on a warp of {} terms", warp.terms()))?;
                }
                Term::Cycle(cycle) => {
                    write!(f, " + {:.2} cycles of {} harmonics", cycle.cycles(), cycle.harmonics())?
                }
                Term::Peaks(peaks) => write!(f, " + {} peaks", peaks.width())?,
                Term::Ramp(_) => f.write_str(" + ramp")?,
                Term::Step(_) => f.write_str(" + jump")?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// A shape at given sites.
#[derive(Clone)]
pub(super) struct Placed<'a> {
    pub shape: Shape,
    pub sites: &'a Sites,
    /// The guess of σ² that turns the terms' variances into multiples of σ².
    pub unit: f64,
    /// The variances approach this and no more, so that data without noise leave the precision positive definite.
    pub ceiling: f64,
}

impl Design for Placed<'_> {
    fn hypers(&self) -> Vec<Hyper> {
        self.shape.terms.iter().flat_map(|term| term.basis().hypers()).copied().collect()
    }

    fn with_values(&self, values: &[f64]) -> Self {
        let mut moved = self.clone();
        let hypers = moved.shape.terms.iter_mut().flat_map(|term| term.basis_mut().hypers_mut());
        hypers.zip(values).for_each(|(hyper, value)| hyper.value = *value);
        moved
    }

    fn variances(&self) -> Variances {
        let mut values = Vec::with_capacity(self.shape.width());
        let mut log_slopes = Matrix::zeros(self.shape.width(), self.shape.hyper_count());
        for (term, place) in self.shape.placed() {
            let own = term.basis().variances();
            values.extend(own.values.iter().map(|variance| variance / self.unit));
            for k in 0..own.log_slopes.columns() {
                log_slopes.column_mut(place.first_hyper + k)[place.columns.clone()]
                    .copy_from_slice(own.log_slopes.column(k));
            }
        }
        let shares: Vec<f64> = values.iter().map(|variance| 1.0 / (1.0 + variance / self.ceiling)).collect();
        values.iter_mut().zip(&shares).for_each(|(variance, share)| *variance *= share);
        Variances { values, log_slopes: log_slopes.scale_rows(&shares) }
    }

    fn basis(&self) -> Matrix {
        self.shape.basis(self.sites)
    }

    fn is_rigid(&self) -> bool {
        self.shape.is_rigid()
    }

    fn cosines(&self) -> Option<Cosines> {
        let (_, place) =
            self.shape.all::<Waves>().find(|(waves, _)| !waves.is_enveloped() && !self.sites.periodic)?;
        Some(Cosines { columns: place.columns, amplitude: 1.0 })
    }

    fn motions(&self) -> Vec<Motion> {
        self.shape.motions(self.sites)
    }
}
