//! Estimates the noise from the residuals of one fit.

use eb_core::Result;

use super::varying::Squares;
use super::{NoiseModel, Serial, Tails, scatter};
use crate::regression::Noise;
use crate::regression::histogram::{Group, mean};
use crate::regression::pass::{Audit, CellSums, Guide, Precision, ResidualSums, Taming};
use crate::regression::sample::Sample;
use crate::regression::version::{Nodes, Version};
use crate::shape::{Candidate, Fitted, interpolate};

/// A fit's curve and posterior variance at the sample's sites, in the user's units.
struct Guess {
    values: Vec<f64>,
    variances: Vec<f64>,
}

impl Guess {
    fn new(sample: &Sample<'_>, version: &Version, fit: &Candidate) -> Self {
        let values =
            if version.points.x == sample.x { fit.values.clone() } else { fit.fitted.mode(&sample.x) };
        let stride = (sample.x.len() / (24 + 3 * fit.fitted.edf() as usize)).max(1);
        let some: Vec<f64> = sample.x.iter().copied().step_by(stride).collect();
        let variances = interpolate(&some, &fit.fitted.variances(&some), &sample.x);
        Self {
            values: values.iter().map(|f| version.centre + version.scale * f).collect(),
            variances: variances.iter().map(|v| v * version.scale * version.scale).collect(),
        }
    }

    fn guides(&self, sample: &Sample<'_>, noise: &NoiseModel) -> Vec<Guide> {
        let (mut guides, levels) = (sample.guides.clone(), noise.levels(&sample.x));
        for (i, site) in sample.sites.iter().enumerate().rev() {
            let next = sample.sites.get(i + 1).filter(|next| next.cell == site.cell);
            let slope = next.map_or(0.0, |next| (self.values[i + 1] - self.values[i]) / (next.d - site.d));
            let per_scale = 1.0 / (noise.unit * levels[i]);
            let (value, variance) =
                (self.values[i] - slope * site.d, self.variances[i] * per_scale * per_scale);
            guides[site.cell] = Guide { value, slope, per_scale, variance, ..guides[site.cell] };
        }
        guides
    }
}

/// Whether the passes already made show the noise about `fit` to be constant, normal and independent, so that a
/// large sample needs no audit.
pub(in crate::regression) fn is_plainly_normal(
    sample: &Sample<'_>,
    version: &Version,
    fit: &Candidate,
) -> bool {
    let is_eligible = version.noise.is_plain()
        && sample.settings.noise == Noise::Auto
        && !matches!(sample.precision, Precision::Error { .. });
    let Some(residuals) = sample.within_cells.as_ref().filter(|_| is_eligible) else { return false };
    let cell = |(k, sums): (usize, &CellSums)| {
        (sums.count > 2.0).then(|| (sample.position(k, 0.5), sums.count - 2.0, sums.line.nodes().2))
    };
    !Tails::may_differ(residuals, 1.0)
        && !Squares::new(
            sample.sums.cells.iter().enumerate().filter_map(cell),
            version.points.within().1,
            0.5,
        )
        .may_vary()
        && Serial::find(&Nodes::about(&version.points, &fit.values), sample.count(), false).is_none()
}

/// One round of estimating the noise about one fit.
pub(in crate::regression) struct Assessment<'a> {
    sample: &'a Sample<'a>,
    guess: Guess,
    noise: NoiseModel,
    guides: Vec<Guide>,
    sums: ResidualSums,
    nodes: Nodes,
    /// The nats that the noise's own parameters cost.
    cost: f64,
}

impl<'a> Assessment<'a> {
    /// Audits the residuals of `fit` under the noise that it assumed.
    pub fn new(sample: &'a Sample<'a>, version: &Version, fit: &Candidate) -> Result<Self> {
        let mut noise = version.noise.clone();
        if !noise.tails.tames() {
            noise.unit = version.scale * fit.fitted.posterior.noise_variance.sqrt();
        }
        let (guides, sums, nodes) = Default::default();
        let mut assessment =
            Self { sample, guess: Guess::new(sample, version, fit), noise, guides, sums, nodes, cost: 0.0 };
        assessment.audit(Taming::Reweight)?;
        Ok(assessment)
    }

    fn audit(&mut self, taming: Taming) -> Result<()> {
        let (noise, y) = (&mut self.noise, self.sample.survey.y);
        let outlier_limit = noise.tails.outlier_limit(&noise.residuals);
        let audit = Audit { tails: noise.tails, taming, outlier_limit, extremes: [y.min, y.max] };
        self.guides = self.guess.guides(self.sample, noise);
        self.sums = self.sample.pass(self.guides.clone(), noise.precision, Some(audit))?;
        self.nodes = Nodes::new(self.sample, &self.guides, &self.sums, noise.unit);
        noise.residuals = self.sums.histogram.groups();
        noise.outliers = self.sums.outliers.iter().map(|&(_, row)| row).collect();
        noise.outlier_count = self.sums.outlier_count;
        Ok(())
    }

    /// `None` if this kind of noise is ruled out, and otherwise whether it was asked for.
    fn forced(&self, kind: Noise) -> Option<bool> {
        let asked = self.sample.settings.noise;
        [Noise::Auto, kind].contains(&asked).then_some(asked == kind)
    }

    fn serial(&self) -> Option<Serial> {
        Serial::find(&self.nodes, self.sample.count(), self.forced(Noise::Correlated)?)
    }

    /// Updates the added scatter, and says whether there is or was any.
    fn update_scatter(&mut self) -> bool {
        let Precision::Error { typical, extra: before } = self.noise.precision else { return false };
        // A level that varies has taken over the job of the added scatter.
        let extra = if self.noise.level.is_some() { before } else { self.sums.by_error.extra_variance() };
        self.noise.precision = Precision::Error { typical, extra };
        self.cost += if extra > 0.0 { scatter::COST } else { 0.0 };
        if extra != before {
            self.noise.unit = typical * (1.0 + extra).sqrt();
        }
        extra != before
    }

    /// Updates the curve of the level, and says whether there is or was one.
    fn update_level(&mut self, axis_of: &Fitted, independent: f64) -> bool {
        let Some(forced) = self.forced(Noise::Varying) else { return false };
        let (sample, noise) = (self.sample, &self.noise);
        let trusted = |group: &Group| noise.tails.weight(group.square) * group.square;
        let spread =
            mean(&noise.residuals, |g| trusted(g).powi(2)) / mean(&noise.residuals, trusted).powi(2) - 1.0;
        let cell = |(k, guide): (usize, &Guide)| {
            let sums = Some(&self.sums.cells[k]).filter(|sums| sums.count > 0.0)?;
            let level = 1.0 / (guide.per_scale * noise.unit);
            Some((sample.position(k, sums.line.mean().0), sums.count, self.sums.squares[k] * level * level))
        };
        let squares = Squares::new(
            self.guides.iter().enumerate().filter_map(cell),
            sample.count(),
            independent / spread.max(2.0),
        );
        let found = (forced || noise.level.is_some() || squares.may_vary())
            .then(|| squares.fit(&axis_of.axis, forced))
            .flatten();
        let changed = found.is_some() || noise.level.is_some();
        self.cost += found.as_ref().map_or(0.0, |(_, cost)| *cost);
        self.noise.level = found.map(|(level, _)| level);
        changed
    }

    /// The rows as points under the noise that these residuals show, or `None` if that is plain noise.
    pub fn revise(mut self, fit: &Candidate) -> Result<Option<Version>> {
        // Each estimate needs residuals that are standardised by the ones before it.
        if self.update_scatter() {
            self.audit(Taming::Reweight)?;
        }
        let was_tamed = self.noise.tails.tames();
        let serial = self.serial().or(self.noise.serial);
        let independent = serial.map_or(1.0, |serial| serial.independent_share());
        if self.update_level(&fit.fitted, independent) {
            self.audit(Taming::Reweight)?;
        }
        if let Some(forced) = self.forced(Noise::Robust) {
            let heaped = self.sums.at_extremes[0].max(self.sums.at_extremes[1]);
            self.noise.tails =
                Tails::find(&self.noise.residuals, heaped / self.sample.count(), independent, forced);
        }

        let (tails, residuals) = (self.noise.tails, &self.noise.residuals);
        // A Newton step is safe only once the curve runs through the bulk of the rows.
        let trust = mean(residuals, |group| tails.weight(group.square));
        let drift = mean(residuals, |group| tails.weight(group.square) * group.z) / trust;
        let bulk = mean(residuals, |group| tails.weight(group.square) * group.square) / trust;
        self.noise.is_provisional = tails.tames() && (!was_tamed || drift * drift > 0.1 * bulk || bulk < 0.1);
        let gain = 1.0 / tails.mean_slope(residuals);
        if self.noise.is_provisional {
            let unit = self.noise.unit * bulk.sqrt();
            self.noise.tails = tails.in_units_of(bulk);
            self.noise.unit = unit;
            self.audit(Taming::Reweight)?;
        } else if tails.tames() || was_tamed {
            self.audit(Taming::Shrink(gain))?;
            self.cost -= tails.correction(&self.noise.residuals, gain);
        }

        Ok(self.revise_correlation())
    }

    /// The same, with all but the correlation left as it was.
    pub fn revise_correlation(mut self) -> Option<Version> {
        // While wild rows still hide the curve, it would pass for correlation.
        self.noise.serial = self.serial().filter(|_| !self.noise.is_provisional);

        if self.noise.is_plain() {
            return None;
        }
        let least_sd = match self.noise.precision {
            Precision::Error { typical, extra } if self.noise.kind()[..2] == [false; 2] => {
                typical * (1.0 + extra).sqrt()
            }
            _ => 0.0,
        };
        let mut version = self.nodes.into_gaussian(self.sample.count(), least_sd, self.noise.clone())?;
        version.points.offset -= self.cost;
        if let Some(serial) = self.noise.serial {
            version.points = serial.apply(&version.points);
        }
        Some(version)
    }
}
