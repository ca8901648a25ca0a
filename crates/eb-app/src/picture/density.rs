//! The picture of a density.

use eb_models::DensityFit;
use eb_plot::{Axis, Colour, Layer, Mark, Panel};

use super::{curve_layers, detailed_trace, extent, widened, x_axis};
use crate::data::{Canvas, View};
use crate::options::ReportOptions;
use crate::{Fit, Result};

/// A rug of more values than this is a solid bar.
const MOST_IN_RUG: u64 = 1000;
/// Atoms beyond this many are drawn, but not each named in the legend.
const NAMED_ATOMS: usize = 3;

pub(super) fn panel(
    fit: &Fit,
    model: &DensityFit,
    view: Option<&View>,
    options: &ReportOptions,
    at: &[f64],
) -> Result<Panel> {
    let curve = detailed_trace(fit, options, at)?;
    let (edges, heights) = model.histogram();
    let band = curve.band(options.level())?;
    // At a pole the curve has no top, so the first and last few points do not set the scale.
    let inner = 3..curve.x.len() - 3;
    let [_, peak] = extent(curve.mean[inner.clone()].iter().chain(&heights));
    let top = extent(&band.upper[inner])[1].max(peak).min(1.8 * peak);
    let atoms: Vec<_> = model.atoms().iter().map(|atom| atom.value).collect();
    let [left, right] = widened(extent(curve.x.iter().chain(&atoms)), 0.02);
    let mut panel =
        Panel::new(x_axis(&fit.labels).within(left, right), Axis::linear("density").within(0.0, 1.05 * top))
            .with(Layer::new(Mark::Bars { edges, heights }).labelled("data"));
    if let Some(view) = view.filter(|_| model.n() <= MOST_IN_RUG) {
        let sketch =
            view.sketch(Canvas { x: fit.range(), y: [0.0, 1.0], columns: 1, rows: 1, period: fit.period })?;
        panel
            .layers
            .push(Layer::new(Mark::Rug { x: sketch.points.into_iter().flatten().map(|[x, _]| x).collect() }));
    }
    panel.layers.extend(curve_layers(&curve, options, "fit")?);
    for (index, atom) in model.atoms().iter().enumerate() {
        let label = format!("atom at {}: {:.3}", fit.labels.show(atom.value, right - left), atom.share);
        let rule = Layer::new(Mark::Rule { x: atom.value }).coloured(Colour::series(1));
        panel.layers.push(Layer { label: (index < NAMED_ATOMS).then_some(label), ..rule });
    }
    Ok(panel)
}
