//! The picture of a fit: the data, the curve with its bands, and the evidence.

mod density;
mod regression;
mod sequence;

use eb_core::Profile;
use eb_models::Curve;
use eb_plot::{Axis, Colour, Figure, Layer, Mark, Panel, Scale};

use crate::data::{Data, Labels, View};
use crate::options::{Kind, ReportOptions};
use crate::report::short;
use crate::{Fit, Fitted, Groups, Model, Result};

/// More curves than this hide each other, whatever their colours.
const MOST_CURVES: usize = 200;
/// Enough for a curve to look smooth across the panel, and the most that its pixels can show.
const POINTS: std::ops::RangeInclusive<usize> = 800..=4000;

/// A fall in the log evidence beyond this says nothing more, and would flatten the top.
const EVIDENCE_DEPTH: f64 = 30.0;

impl Fitted {
    /// The picture, over the points `at` as well as the data's range. It shows `data`, which must be those that
    /// were fitted, if they are given.
    pub fn figure(&self, data: Option<&Data>, options: &ReportOptions, at: Option<&[f64]>) -> Result<Figure> {
        options.check(self.kind(), at.is_some())?;
        let at = at.unwrap_or_default();
        let fit = match self {
            Self::One(fit) => fit,
            Self::Groups(groups) => return Ok(overlay(groups, data, options, at)?.into()),
        };
        let view = data.map(|data| View { store: data.store, masks: &fit.masks, progress: data.progress });
        let main = match &fit.model {
            Model::Regression(model) => regression::panel(fit, model, view.as_ref(), options, at)?,
            Model::Density(model) => density::panel(fit, model, view.as_ref(), options, at)?,
            Model::Sequence(model) => sequence::panel(fit, model, options)?,
        };
        Ok(Figure { panels: std::iter::once(main).chain(fit.profile().and_then(evidence)).collect() })
    }
}

/// The least and the greatest finite value.
fn extent<'a>(values: impl IntoIterator<Item = &'a f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &value| [low.min(value), high.max(value)])
}

fn widened([low, high]: [f64; 2], share: f64) -> [f64; 2] {
    [low - share * (high - low), high + share * (high - low)]
}

fn x_axis(labels: &Labels) -> Axis {
    Axis::new(&labels.x, if labels.dates { Scale::Date } else { Scale::Linear })
}

/// The curve over what there is to see of it, and over `at`.
fn trace(fit: &Fit, options: &ReportOptions, at: &[f64], points: usize) -> Result<Curve> {
    let range = fit.plot_range();
    let at = if fit.period.is_some() { &[] } else { at };
    fit.curve(&fit.grid(points, extent(range.iter().chain(at))), options.derivative.unwrap_or(0))
}

fn detailed_trace(fit: &Fit, options: &ReportOptions, at: &[f64]) -> Result<Curve> {
    trace(fit, options, at, (2 * fit.resolution()).clamp(*POINTS.start(), *POINTS.end()))
}

/// Both bands and the curve, from back to front.
fn curve_layers(curve: &Curve, options: &ReportOptions, name: &str) -> Result<[Layer; 3]> {
    let (interval, band) = (curve.interval(options.level())?, curve.band(options.level())?);
    let percent = options.percent();
    Ok([
        Layer::band(curve.x.clone(), band.lower, band.upper)
            .faded(0.16)
            .labelled(format!("{percent} simultaneous")),
        Layer::band(curve.x.clone(), interval.lower, interval.upper).faded(0.3).labelled("pointwise"),
        Layer::line(curve.x.clone(), curve.mean.clone()).labelled(name),
    ])
}

fn evidence(Profile { name, chosen, values, log_evidence }: Profile) -> Option<Panel> {
    let ([low, high], [worst, best]) = (extent(&values), extent(&log_evidence));
    let scale = if low > 0.0 && high > 8.0 * low { Scale::Log } else { Scale::Linear };
    let depth = (best - worst).min(EVIDENCE_DEPTH);
    let fall = Axis::linear("log evidence, from its maximum").within(-depth, 0.04 * depth);
    let panel = Panel::new(Axis::new(&name, scale), fall)
        .with(Layer::new(Mark::Rule { x: chosen }).labelled(format!("{name} = {}", short(chosen))))
        .with(Layer::line(values, log_evidence.iter().map(|value| value - best).collect()));
    (low < high).then_some(panel)
}

/// All groups on one panel: with their data and intervals if each can have a colour, and as bare curves if not.
fn overlay(groups: &Groups, data: Option<&Data>, options: &ReportOptions, at: &[f64]) -> Result<Panel> {
    let (kind, labels, count) = (groups.kind, &groups.labels, groups.fits.len());
    let is_regression = kind == Kind::Regression;
    let name =
        if is_regression { crate::fit::derivative_name(labels, options) } else { "density".to_owned() };
    let mut panel = Panel::new(x_axis(labels), Axis::linear(name));
    if count > Colour::SERIES {
        let shown = groups.fits.iter().step_by(count.div_ceil(MOST_CURVES));
        let label = if shown.len() < count {
            format!("{} of {count} groups", shown.len())
        } else {
            format!("{count} groups")
        };
        let opacity = (3.0 / (shown.len() as f64).sqrt()).min(0.7);
        for (_, fit) in shown {
            let curve = trace(fit, options, at, fit.resolution().min(*POINTS.start()))?;
            panel.layers.push(Layer::line(curve.x, curve.mean).faded(opacity));
        }
        panel.layers[0].label = Some(label);
        return Ok(panel);
    }
    let mut lines = Vec::new();
    for (index, (name, fit)) in groups.fits.iter().enumerate() {
        let colour = Colour::series(index);
        let curve = detailed_trace(fit, options, at)?;
        let [_, interval, line] = curve_layers(&curve, options, name)?;
        if let Some(data) = data.filter(|_| is_regression && options.derivative.unwrap_or(0) == 0) {
            let code = data.groups.unwrap_or_default().iter().position(|other| other == name);
            let store = crate::data::Store::Group(&data.store, code.map_or(f64::NAN, |code| code as f64));
            let view = View { store, masks: &fit.masks, progress: data.progress };
            let dots = regression::scatter(fit, &view, view.y_range()?)?.coloured(colour);
            let opacity = 0.6 * dots.opacity;
            panel.layers.push(dots.faded(opacity));
        }
        panel.layers.push(Layer { colour, opacity: 0.22, label: None, ..interval });
        lines.push(line.coloured(colour));
    }
    panel.layers.extend(lines);
    let key = Layer::band(Vec::new(), Vec::new(), Vec::new()).coloured(Colour::GREY);
    Ok(panel.with(key.labelled(format!("{} pointwise", options.percent()))))
}
