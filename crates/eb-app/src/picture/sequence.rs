//! The picture of a denoised sequence.

use eb_models::white_noise::DenoiseFit;
use eb_plot::{Axis, Layer, Mark, Panel, Scale};

use super::{extent, widened};
use crate::options::ReportOptions;
use crate::{Fit, Result};

/// A longer sequence gets a logarithmic axis, since its signal lies in the first coordinates.
const LONGEST_LINEAR: usize = 60;
/// Coordinates that are drawn lie at least this share of their index apart.
const LEAST_SPACING: f64 = 0.003;

pub(super) fn panel(fit: &Fit, model: &DenoiseFit, options: &ReportOptions) -> Result<Panel> {
    let (data, mean) = (model.data(), model.mean());
    let (lower, upper) = model.interval(options.level())?;
    let next = |&row: &usize| Some(row + 1 + (LEAST_SPACING * row as f64) as usize);
    let rows: Vec<usize> = std::iter::successors(Some(0), next).take_while(|&row| row < mean.len()).collect();
    let pick = |values: &[f64]| rows.iter().map(|&row| values[row]).collect::<Vec<_>>();
    let x: Vec<f64> = rows.iter().map(|&row| row as f64 + 1.0).collect();
    let observed: Vec<f64> = rows.iter().map(|&row| data.values()[row] / data.gain(row)).collect();

    // Dividing by small gains blows up the noise, which must not set the scale.
    let fitted = extent(lower.iter().chain(&upper));
    let ([least, most], [floor, ceiling]) = (extent(&observed), widened(fitted, 0.5));
    let [low, high] = widened(extent([least.max(floor), most.min(ceiling)].iter().chain(&fitted)), 0.04);
    let scale = if mean.len() > LONGEST_LINEAR { Scale::Log } else { Scale::Linear };
    let is_inverse = rows.iter().any(|&row| data.gain(row) != 1.0);
    let name = format!(
        "{}{}",
        if is_inverse { "data / gain" } else { "data" },
        if rows.len() < mean.len() { " (thinned)" } else { "" }
    );
    let intervals = Mark::ErrorBars { x: x.clone(), lower: pick(&lower), upper: pick(&upper) };
    Ok(Panel::new(Axis::new("coordinate", scale), Axis::linear(&fit.labels.y).within(low, high))
        .with(Layer::points(x.clone(), observed).labelled(name))
        .with(Layer::new(intervals).faded(0.6).labelled(format!("{} interval", options.percent())))
        .with(
            Layer::points(x, pick(&mean))
                .coloured(eb_plot::Colour::series(0))
                .faded(1.0)
                .labelled("posterior mean"),
        ))
}
