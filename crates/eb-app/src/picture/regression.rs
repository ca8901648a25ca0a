//! The picture of a regression.

use eb_models::RegressionFit;
use eb_models::regression::Response;
use eb_plot::{Axis, Colour, Layer, Mark, Panel};

use super::{curve_layers, detailed_trace, extent, widened, x_axis};
use crate::data::{Canvas, View};
use crate::options::ReportOptions;
use crate::{Fit, Result};

/// Cells across and up the image of many rows: about two pixels each, or six if the rows are too few to fill them.
const FINE_CELLS: [usize; 2] = [300, 170];
const COARSE_CELLS: [usize; 2] = [130, 75];
const ROWS_FOR_FINE_CELLS: u64 = 200_000;

pub(super) fn panel(
    fit: &Fit,
    model: &RegressionFit,
    view: Option<&View>,
    options: &ReportOptions,
    at: &[f64],
) -> Result<Panel> {
    let curve = detailed_trace(fit, options, at)?;
    let mut panel =
        Panel::new(x_axis(&fit.labels), Axis::linear(crate::fit::derivative_name(&fit.labels, options)));
    if options.derivative.is_some_and(|order| order > 0) {
        let zero = Layer::dashed(extent(&curve.x).to_vec(), vec![0.0; 2]).coloured(Colour::GREY);
        panel.layers.extend(std::iter::once(zero).chain(curve_layers(&curve, options, "fit")?));
        return Ok(panel);
    }
    let (prediction, band) =
        (model.prediction_interval(&curve, options.level())?, curve.band(options.level())?);
    let mut shown = extent(prediction.lower.iter().chain(&prediction.upper));
    if let Some(view) = view {
        // A wild value must not flatten the curve, nor a wide band in a gap the data.
        let ([least, most], [floor, ceiling]) = (view.y_range()?, widened(shown, 0.6));
        let data = [least.max(floor), most.min(ceiling)];
        let [floor, ceiling] = widened(data, if at.is_empty() { 0.25 } else { 2.0 });
        let [low, high] = extent(band.lower.iter().chain(&band.upper).chain(&shown));
        shown = extent([low.max(floor), high.min(ceiling)].iter().chain(&data).chain(&curve.mean));
        let dots = scatter(fit, view, data)?;
        panel.layers.extend(beyond(&dots, data, shown));
        panel.layers.insert(0, dots.labelled("data"));
    }
    let [low, high] = widened(shown, 0.04);
    panel.y = panel.y.within(low, high);
    panel.layers.extend(curve_layers(&curve, options, "fit")?);
    if model.response() != Response::Binary {
        panel.layers.push(Layer::dashed(curve.x.clone(), prediction.lower).faded(0.6));
        panel.layers.push(Layer::dashed(curve.x, prediction.upper).faded(0.6).labelled("prediction"));
    }
    Ok(panel)
}

/// The rows as dots or, if they are many, as an image of those within `y`.
pub(super) fn scatter(fit: &Fit, view: &View, y: [f64; 2]) -> Result<Layer> {
    let [columns, rows] = if fit.basics().used >= ROWS_FOR_FINE_CELLS { FINE_CELLS } else { COARSE_CELLS };
    let x = fit.range();
    let sketch = view.sketch(Canvas { x, y, columns, rows, period: fit.period })?;
    if let Some(points) = sketch.points {
        let (x, y) = points.into_iter().map(|[x, y]| (x, y)).unzip();
        return Ok(Layer::points(x, y));
    }
    // The square root keeps single rows visible beside the crowd, and the darkest cell stays lighter than the curve.
    let most = sketch.cells.iter().copied().max().unwrap_or(1) as f64;
    let shade =
        |&count: &u64| if count == 0 { 0 } else { (22.0 + 150.0 * (count as f64 / most).sqrt()) as u8 };
    Ok(Layer::new(Mark::Image { x, y, columns, shades: sketch.cells.iter().map(shade).collect() }))
}

/// Marks the dots that lie outside `data` at the edge of what is `shown`.
fn beyond(dots: &Layer, data: [f64; 2], [low, high]: [f64; 2]) -> Option<Layer> {
    let Mark::Points { x, y } = &dots.mark else { return None };
    let outside = x.iter().zip(y).filter(|(_, y)| !(data[0].min(low)..=data[1].max(high)).contains(y));
    let [low, high] = widened([low, high], 0.025);
    let (x, y): (Vec<_>, Vec<_>) = outside.map(|(&x, &y)| (x, y.max(low).min(high))).unzip();
    (!x.is_empty()).then(|| Layer::points(x, y).coloured(Colour::series(1)).labelled("off scale"))
}
