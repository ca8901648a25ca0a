//! The default: each cluster gets the average, by evidence, of the candidates that a search finds.

mod arena;
mod growth;
mod mixer;
mod search;

use eb_core::numeric::linspace;
use eb_core::prior::Description;
use eb_core::search::Stop;
use eb_core::{Error, Profile, Result};
use serde::{Deserialize, Serialize};

use super::Density;
use super::bins::{Bins, resolution};
use super::counts::Counts;

use super::member::{Form, Member};
use super::piece::{LEAST_CLUSTER, Piece};
use super::sample::{Clump, LEAST_VALUES, Sample, clusters, total};
use super::scale::{Quantiles, Scale};
use crate::shape::{Fitted, Frame, Waves};

/// The plain axis is tried only if the middle half of the sample takes this share of it.
const LEAST_BULK: f64 = 0.02;
/// A bent axis is tried if a normal law gains this many nats on it, and this many more for each observation.
const LEAST_GAIN: (f64, f64) = (1.0, 0.002);
/// Minus the log prior odds of a bent axis: a constant, and a multiple of the log of that gain, since the more
/// the bend matters, the more closely its two parameters have been fitted.
const BEND_COST: (f64, f64) = (1.75, 0.6);
/// Bins narrower than this share of the error's standard deviation would add only cost.
const FINEST_OF_ERROR: f64 = 0.4;

/// What the search of the largest cluster leaves for the report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Choice {
    /// The scores of the best run of mixtures, from one bell up.
    mixtures: Vec<f64>,
    /// Whether some cluster called for more waves than are allowed.
    cut_short: bool,
}

/// The pieces in ascending order. Values that belong to no cluster go to `strays`.
pub(super) fn fit(sample: &Sample, model: &Density, strays: &mut Vec<f64>) -> Result<(Vec<Piece>, Choice)> {
    let least_gap = if model.period.is_some() { f64::INFINITY } else { 20.0 * model.error_sd.unwrap_or(0.0) };
    let runs = clusters(&sample.clumps, least_gap);
    let (mut pieces, mut report, mut largest) = (Vec::new(), Choice::default(), 0.0);
    for (k, &run) in runs.iter().enumerate() {
        let (size, (ends, bounds)) = (total(run), model.extent(run));
        let is_stray = runs.len() > 1 && size < LEAST_CLUSTER;
        if is_stray {
            strays.extend(run.iter().map(Clump::middle));
        }
        if run.len() < LEAST_VALUES {
            let before = k.checked_sub(1).and_then(|k| runs[k].last()).map(|clump| ends[0] - clump.high);
            let gap = runs
                .get(k + 1)
                .map(|next| next[0].low - ends[1])
                .into_iter()
                .chain(before)
                .fold(f64::MAX, f64::min);
            let reach = if is_stray { gap / 2.0 } else { (ends[1] - ends[0]).max(1e-6 * gap) / 4.0 };
            pieces.push(Piece::bump(size / sample.size, run, reach, bounds));
            continue;
        }
        let (piece, choice) = fit_cluster(run, sample, model)?;
        report.cut_short |= choice.cut_short;
        if size > largest {
            (largest, report.mixtures) = (size, choice.mixtures);
        }
        pieces.push(piece);
    }
    Ok((pieces, report))
}

fn fit_cluster(clumps: &[Clump], sample: &Sample, model: &Density) -> Result<(Piece, Choice)> {
    let (size, (ends, bounds), periodic) = (total(clumps), model.extent(clumps), model.period.is_some());
    let (quantiles, range) = (Quantiles::new(clumps), ends[1] - ends[0]);

    let mut scales = Vec::new();
    if periodic || quantiles.spread() > LEAST_BULK * range {
        scales.push((Scale::plain(ends[0], ends[1]), 0.0));
    }
    if !periodic {
        let (bent, gain) = quantiles.normalising();
        if scales.is_empty() || gain > LEAST_GAIN.0 + LEAST_GAIN.1 * size {
            scales.push((bent, BEND_COST.0 + BEND_COST.1 * gain.max(0.0).ln_1p()));
        }
    }

    let count = resolution(size);
    let widest = if scales[0].0.is_bent() { f64::MAX } else { 2.0 * range / count };
    let narrowest = FINEST_OF_ERROR * model.error_sd.unwrap_or(0.0);
    let mut bins =
        Bins::new(clumps, ends, &scales[scales.len() - 1].0, count, [narrowest.min(range / 24.0), widest]);
    bins.blur = model.blur(sample, &bins);
    if sample.weighted && model.error_sd.is_none() {
        bins.weigh(clumps);
    }
    search::Search::new(&bins, bounds, periodic).run(&scales, size / sample.size).ok_or_else(|| {
        Error::data(format!("no density can be fitted to the values from {} to {}", ends[0], ends[1]))
    })
}

/// The heaviest member, as the values of its hyper-parameters.
pub(super) fn describe(piece: &Piece) -> Description {
    let values = match &piece.members[0].form {
        Form::Shape(fitted) => fitted.shape.first::<Waves>().map_or_else(Vec::new, |waves| {
            let [variance, knee, alpha] = waves.spectrum();
            vec![("tau", variance.sqrt()), ("alpha", alpha), ("knee", knee), ("terms", waves.terms() as f64)]
        }),
        Form::Bells(fitted) => vec![("components", fitted.bells.count() as f64)],
        _ => Vec::new(),
    };
    Description::new("auto", values)
}

impl Choice {
    pub fn warnings(&self) -> Option<String> {
        let warning = "the data have finer detail than the fit can follow, and are smoothed over it";
        self.cut_short.then(|| warning.to_owned())
    }

    /// Along the number of components if a mixture leads, and otherwise along the knee of the best waves.
    pub fn profile(&self, piece: &Piece) -> Option<Profile> {
        if let Form::Bells(fitted) = &piece.members[0].form {
            let values = (1..=self.mixtures.len()).map(|count| count as f64).collect();
            let chosen = fitted.bells.count() as f64;
            return Some(Profile {
                name: "components".to_owned(),
                chosen,
                values,
                log_evidence: self.mixtures.clone(),
            });
        }
        piece.members.iter().find_map(|member| match &member.form {
            Form::Shape(fitted) => along_knee(member, fitted, &piece.bins),
            _ => None,
        })
    }
}

fn along_knee(member: &Member, fitted: &Fitted, bins: &Bins) -> Option<Profile> {
    let [variance, chosen, alpha] = fitted.shape.first::<Waves>()?.spectrum();
    let data = Counts::new(bins, &member.support, arena::FINENESS);
    let frame = Frame::new(&data, member.support.axis());
    let start = fitted.mode(&frame.sites.t);
    let point = |shift: f64| {
        let knee = chosen * shift.exp();
        let shape = fitted.shape.clone().editing(|waves: &mut Waves| waves.restart([variance, knee, alpha]));
        Some((knee, frame.fit(shape, Some(&start), Stop { steps: 0, ..Stop::within(1.0) })?.log_evidence))
    };
    let (values, log_evidence) = linspace(-1.2, 1.2, 25).filter_map(point).unzip();
    Some(Profile { name: "knee".to_owned(), chosen, values, log_evidence })
}
