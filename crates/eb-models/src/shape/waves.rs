//! The smooth part of a curve: cosines on a padded, perhaps warped axis, with a Matérn spectrum.

use std::f64::consts::PI;

use eb_core::latent::{Hyper, Matrix, Motion, Posterior, Variances};
use eb_core::numeric::simd;
use serde::{Deserialize, Serialize};

use super::axis::beyond;
use super::trig::Angles;
use super::{Basis, Sites, Warp, envelope};

/// The further cosines that pay for padding the two ends, which removes the cosines' boundary bias.
const PADDING: usize = 16;
/// The share of the padding that extrapolation uses; at its far end the cosines reflect.
const USABLE_PADDING: f64 = 0.6;
/// Cells to a term, when the data are merged into cells for a fit.
const CELLS_PER_TERM: f64 = 1.25;

/// The hyper-parameters of s(ω) = 2.5 (τ²/κ)(1 + ω²/2ακ²)^(−α−½), in which τ² is about the curve's variance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spectrum {
    /// log τ².
    pub log_variance: Hyper,
    /// log κ.
    pub log_knee: Hyper,
    /// log α.
    pub log_smoothness: Hyper,
}

/// Σ θ_j cos πju with u = ½ + ℓ(W(t) − ½); on a periodic axis, cosines and sines of 2πjW(t).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Waves {
    /// J: the fastest wave has this many half cycles over the data.
    terms: usize,
    periodic: bool,
    /// The spectrum's three, then those of the warp or of the envelope; there is at most one of the two.
    hypers: Vec<Hyper>,
    warp: Option<Warp>,
    enveloped: bool,
}

impl Waves {
    pub fn new(terms: usize, periodic: bool, spectrum: Spectrum) -> Self {
        let hypers = vec![spectrum.log_variance, spectrum.log_knee, spectrum.log_smoothness];
        Self { terms, periodic, hypers, warp: None, enveloped: false }
    }

    pub fn terms(&self) -> usize {
        self.terms
    }

    pub fn resize(&mut self, terms: usize) {
        self.terms = terms.next_multiple_of(2);
    }

    /// τ², κ and α.
    pub fn spectrum(&self) -> [f64; 3] {
        [0, 1, 2].map(|k| self.hypers[k].value.exp())
    }

    /// Starts the next search from these τ², κ and α.
    pub fn restart(&mut self, spectrum: [f64; 3]) {
        self.hypers.iter_mut().zip(spectrum).for_each(|(hyper, value)| hyper.value = value.ln());
    }

    /// Takes another hyper-prior, and keeps the present values where it allows.
    pub fn adopt(&mut self, spectrum: Spectrum) {
        for (hyper, new) in
            self.hypers.iter_mut().zip([spectrum.log_variance, spectrum.log_knee, spectrum.log_smoothness])
        {
            *hyper = new.starting_at(hyper.value);
        }
    }

    pub fn warp(&self) -> Option<&Warp> {
        self.warp.as_ref()
    }

    pub fn is_whole(&self) -> bool {
        self.terms > 0
            && self.warp.as_ref().is_none_or(Warp::is_whole)
            && self.hypers.len()
                == 3 + self.warp.as_ref().map_or(2 * usize::from(self.enveloped), Warp::terms)
    }

    /// Sets the warp, to start from the identity or from the log W′ given.
    pub fn set_warp(&mut self, warp: Warp, log_pace: Option<&dyn Fn(f64) -> f64>) {
        self.hypers.truncate(3);
        self.hypers.extend(warp.hypers(log_pace));
        (self.warp, self.enveloped) = (Some(warp), false);
    }

    /// Lets the size of the waves vary smoothly, in place of any warp.
    pub fn set_envelope(&mut self) {
        self.hypers.truncate(3);
        self.hypers.extend(envelope::hypers());
        (self.warp, self.enveloped) = (None, true);
    }

    pub fn is_enveloped(&self) -> bool {
        self.enveloped
    }

    /// Changes to a warp with other terms, starting as near as it can to the present one.
    pub fn refine_warp(&mut self, finer: Warp) {
        let Some(warp) = &self.warp else { return self.set_warp(finer, None) };
        let (pace, scale) = (warp.pace(&self.hypers[3..]), warp.scale(&self.hypers[3..]));
        let log_pace = |t: f64| pace[(t * (pace.len() - 1) as f64).round() as usize].ln();
        self.set_warp(finer.clone(), Some(&log_pace));
        finer.rescale(&mut self.hypers[3..], scale);
    }

    /// See [`Warp::retune`]. `first_hyper` is this term's place in the posterior.
    pub fn retune(&mut self, posterior: &Posterior, first_hyper: usize) -> f64 {
        let variances: Vec<f64> =
            (3..self.hypers.len()).map(|k| posterior.hyper_variance(first_hyper + k)).collect();
        self.warp.as_ref().map_or(0.0, |warp| warp.retune(&mut self.hypers[3..], &variances))
    }

    /// W at the sites.
    pub fn warped(&self, sites: &Sites) -> Vec<f64> {
        self.warp.as_ref().map_or_else(|| sites.t.clone(), |warp| warp.values(&self.hypers[3..], sites))
    }

    /// ℓ.
    fn span(&self) -> f64 {
        if self.periodic { 1.0 } else { self.terms as f64 / (self.terms + PADDING) as f64 }
    }

    /// The half cycles over the data of basis function `j`.
    pub fn half_cycles(&self, j: usize) -> f64 {
        if self.periodic { 2.0 * (j % (self.terms / 2) + 1) as f64 } else { self.span() * (j + 1) as f64 }
    }

    /// How much of a distance beyond the data is followed.
    fn followed(&self, beyond: f64) -> f64 {
        let most = USABLE_PADDING * 0.5 * PADDING as f64 / self.terms as f64;
        if beyond == 0.0 { 0.0 } else { most * (beyond / most).tanh() }
    }

    fn angles(&self, mut warped: Vec<f64>) -> Angles {
        let span = self.span();
        for w in &mut warped {
            *w = if self.periodic {
                2.0 * *w
            } else {
                0.5 + span * (w.clamp(0.0, 1.0) + self.followed(beyond(*w)) - 0.5)
            };
        }
        Angles::new(warped)
    }

    /// The variances at these numbers of half cycles, and ω²/2ακ² with the logarithm of one more than it.
    fn matern(&self, half_cycles: impl Iterator<Item = f64>) -> [Vec<f64>; 3] {
        let [variance, knee, alpha] = self.spectrum();
        let ratios: Vec<f64> = half_cycles.map(|j| (PI * j / knee).powi(2) / (2.0 * alpha)).collect();
        let mut logs = ratios.clone();
        simd::apply(&mut logs, simd::ln_1p);
        let level = (2.5 * self.span() * variance / knee).ln();
        // The floor keeps products of small variances out of the slow subnormal range.
        let mut values: Vec<f64> = logs.iter().map(|log| (level - (alpha + 0.5) * log).max(-90.0)).collect();
        simd::exp_slice(&mut values);
        [values, ratios, logs]
    }

    /// The prior variance, at a point, of the waves too fast to be in the basis.
    pub fn variance_left_out(&self) -> f64 {
        const STEP: f64 = 0.125;
        let faster = (0..24).map(|k| self.terms as f64 * (STEP * (f64::from(k) + 0.5)).exp());
        let [variances, ..] = self.matern(faster.clone());
        0.5 * STEP / self.span() * faster.zip(variances).map(|(j, s)| j * s).sum::<f64>()
    }
}

impl Basis for Waves {
    fn width(&self) -> usize {
        if self.periodic { self.terms } else { self.terms + PADDING }
    }

    fn fill(&self, sites: &Sites, out: &mut [f64]) {
        let angles = self.angles(self.warped(sites));
        if self.periodic {
            angles.both(out)
        } else {
            angles.cosines(out)
        }
        if self.enveloped {
            envelope::apply(&self.hypers[3..], sites, out);
        }
    }

    fn variances(&self) -> Variances {
        let [values, ratios, logs] = self.matern((0..self.width()).map(|j| self.half_cycles(j)));
        let (alpha, mut log_slopes) = (self.spectrum()[2], Matrix::zeros(values.len(), self.hypers.len()));
        for (j, (ratio, log)) in ratios.iter().zip(logs).enumerate() {
            let bend = (alpha + 0.5) * ratio / (1.0 + ratio);
            (log_slopes[(j, 0)], log_slopes[(j, 1)], log_slopes[(j, 2)]) =
                (1.0, 2.0 * bend - 1.0, bend - alpha * log);
        }
        Variances { values, log_slopes }
    }

    fn hypers(&self) -> &[Hyper] {
        &self.hypers
    }

    fn hypers_mut(&mut self) -> &mut [Hyper] {
        &mut self.hypers
    }

    fn is_rigid(&self) -> bool {
        self.warp.is_none() && !self.enveloped
    }

    fn motions(&self, sites: &Sites) -> Vec<Motion> {
        if self.enveloped {
            let mut slopes = Matrix::zeros(sites.len(), self.width());
            self.fill(sites, slopes.block_mut(0..self.width()));
            return vec![Motion {
                first_column: 0,
                slopes,
                first_hyper: 3,
                rates: Some(envelope::rates(sites)),
            }];
        }
        let Some(warp) = &self.warp else { return Vec::new() };
        let (warped, mut rates) = warp.with_rates(&self.hypers[3..], sites);
        if !self.periodic && warped.iter().any(|&w| beyond(w).abs() > 1e-9) {
            let slope = |&w: &f64| (self.followed(beyond(w) + 1e-6) - self.followed(beyond(w))) / 1e-6;
            rates = rates.scale_rows(&warped.iter().map(slope).collect::<Vec<_>>());
        }
        let (angles, mut slopes) = (self.angles(warped), Matrix::zeros(sites.len(), self.width()));
        let out = slopes.block_mut(0..self.width());
        if self.periodic {
            angles.slopes_of_both(2.0 * PI, out)
        } else {
            angles.slopes_of_cosines(PI * self.span(), out)
        }
        vec![Motion { first_column: 0, slopes, first_hyper: 3, rates: Some(rates) }]
    }

    fn add_phase(&self, sites: &Sites, phase: &mut [f64]) {
        let cells = CELLS_PER_TERM * self.terms as f64;
        phase.iter_mut().zip(self.warped(sites)).for_each(|(phase, w)| *phase += cells * w);
    }

    fn frequency(&self) -> f64 {
        let fastest = |warp: &Warp| warp.pace(&self.hypers[3..]).into_iter().fold(1.0, f64::max);
        PI * self.terms as f64 * self.warp.as_ref().map_or(1.0, fastest)
    }

    /// Past the padding, the doubt rises to the prior's.
    fn doubts(&self, sites: &Sites, _: &[f64], gain: f64) -> Vec<Vec<f64>> {
        if self.periodic || sites.t.iter().all(|&t| beyond(t) == 0.0) {
            return vec![vec![0.0; sites.len()]];
        }
        let [variance, knee, _] = self.spectrum();
        let doubt = |w: f64| {
            let unfollowed = (beyond(w) - self.followed(beyond(w))).abs();
            (-gain * variance * (-knee * unfollowed).exp_m1()).sqrt()
        };
        vec![self.warped(sites).into_iter().map(doubt).collect()]
    }
}
