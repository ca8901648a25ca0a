//! Turns a layer's values into shapes.

use crate::scene::{Ink, Point, Rectangle, Shape};
use crate::{Axis, Layer, Mark, Panel, Scale};

/// Room left beyond the data, as a share of their range.
const MARGIN: f64 = 0.035;
/// Positions are held within this many panel widths, where rasterisers stay exact.
const FARTHEST: f64 = 50.0;
/// Ticks on a shorter axis would underflow.
const NARROWEST: f64 = 1e-300;
const LINE_WIDTH: f64 = 1.7;

fn stretch(scale: Scale, value: f64) -> f64 {
    if scale == Scale::Log { value.log10() } else { value }
}

/// The values of a mark that each axis must cover.
fn extents(mark: &Mark) -> [Vec<&[f64]>; 2] {
    use std::slice::from_ref;
    match mark {
        Mark::Line { x, y, .. } | Mark::Points { x, y } => [vec![x], vec![y]],
        Mark::Band { x, lower, upper } | Mark::ErrorBars { x, lower, upper } => [vec![x], vec![lower, upper]],
        Mark::Bars { edges, heights } => [vec![edges], vec![heights, &[0.0]]],
        Mark::Rug { x } => [vec![x], vec![]],
        Mark::Image { x, y, .. } => [vec![x], vec![y]],
        Mark::Span { from, to } => [vec![from_ref(from), from_ref(to)], vec![]],
        Mark::Rule { x } => [vec![from_ref(x)], vec![]],
    }
}

/// The ends of the x axis and the y axis, finite and apart.
pub(crate) fn ranges(panel: &Panel) -> [[f64; 2]; 2] {
    let range = |axis: &Axis, side: usize| {
        let stretch = |value: &f64| stretch(axis.scale, *value);
        let is_usable =
            |ends: &[f64; 2]| ends[1] - ends[0] >= NARROWEST && ends.iter().map(stretch).all(f64::is_finite);
        axis.range.filter(is_usable).unwrap_or_else(|| {
            let values = panel.layers.iter().flat_map(|layer| extents(&layer.mark)[side].concat());
            let finite = values.map(|value| stretch(&value)).filter(|value| value.is_finite());
            let ends = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            let (low, high) = ends.unwrap_or((0.0, 1.0));
            let is_flat = high - low <= NARROWEST.max(1e-14 * high.abs());
            let margin = match is_flat {
                true if high.abs() < 10.0 * NARROWEST || axis.scale != Scale::Linear => 1.0,
                true => 0.1 * high.abs(),
                false => MARGIN * high - MARGIN * low,
            };
            let ends = [low - margin, high + margin]
                .map(|end| if axis.scale == Scale::Log { 10_f64.powf(end) } else { end });
            Some(ends.map(|end| end.clamp(f64::MIN, f64::MAX))).filter(is_usable).unwrap_or([1.0, 10.0])
        })
    };
    [range(&panel.x, 0), range(&panel.y, 1)]
}

/// The map from values to pixels.
pub(crate) struct Frame {
    pub area: Rectangle,
    pub scales: [Scale; 2],
    pub ranges: [[f64; 2]; 2],
}

impl Frame {
    fn share(&self, side: usize, value: f64) -> f64 {
        // Halved, so that a range as wide as the doubles does not overflow.
        let [low, high, value] = [self.ranges[side][0], self.ranges[side][1], value]
            .map(|value| stretch(self.scales[side], value) / 2.0);
        ((value - low) / (high - low)).clamp(-FARTHEST, FARTHEST)
    }

    pub fn x(&self, value: f64) -> f64 {
        self.area.left + self.share(0, value) * self.area.width()
    }

    pub fn y(&self, value: f64) -> f64 {
        self.area.bottom - self.share(1, value) * self.area.height()
    }

    fn points(&self, x: &[f64], y: &[f64]) -> Vec<Point> {
        let finite = x.iter().zip(y).filter(|(x, y)| x.is_finite() && y.is_finite());
        finite
            .map(|(&x, &y)| [self.x(x), self.y(y)])
            .filter(|point| !point[0].is_nan() && !point[1].is_nan())
            .collect()
    }

    pub fn draw(&self, layer: &Layer) -> Option<(Shape, Ink)> {
        let Rectangle { top, bottom, .. } = self.area;
        let strokes = |paths: Vec<Vec<Point>>, width, dashed| {
            let paths =
                paths.into_iter().filter(|path| path.as_flattened().iter().all(|value| value.is_finite()));
            Shape::Stroke { paths: paths.collect(), width, dashed }
        };
        let upright = |x: f64, from: f64, to: f64| vec![[self.x(x), from], [self.x(x), to]];
        let shape = match &layer.mark {
            Mark::Line { x, y, dashed } => {
                strokes(vec![self.points(x, y)], if *dashed { 1.1 } else { LINE_WIDTH }, *dashed)
            }
            Mark::Band { x, lower, upper } => Shape::Fill(
                self.points(x, lower).into_iter().chain(self.points(x, upper).into_iter().rev()).collect(),
            ),
            Mark::Points { x, y } => Shape::Dots {
                centres: self.points(x, y),
                radius: (5.0 / (x.len() as f64).powf(0.17)).clamp(1.1, 3.0),
            },
            Mark::ErrorBars { x, lower, upper } => {
                let bars = x.iter().zip(lower).zip(upper);
                let bars =
                    bars.map(|((&x, &lower), &upper)| upright(x, self.y(lower).min(bottom), self.y(upper)));
                strokes(bars.collect(), 1.1, false)
            }
            Mark::Bars { edges, heights } => {
                let x: Vec<_> = edges.iter().take(heights.len() + 1).flat_map(|&edge| [edge, edge]).collect();
                let steps = heights.iter().flat_map(|&height| [height, height]);
                Shape::Fill(self.points(&x, &[0.0].into_iter().chain(steps).chain([0.0]).collect::<Vec<_>>()))
            }
            Mark::Rug { x } => {
                strokes(x.iter().map(|&x| upright(x, bottom, bottom - 8.0)).collect(), 0.7, false)
            }
            Mark::Image { x, y, columns, shades } => {
                let area = Rectangle {
                    left: self.x(x[0]),
                    right: self.x(x[1]),
                    top: self.y(y[1]),
                    bottom: self.y(y[0]),
                };
                Shape::Image { area, pixels: crate::png::shaded(shades, *columns, layer.colour)? }
            }
            Mark::Span { from, to } => {
                let (left, right) = (self.x(*from), self.x(*to));
                // An interval too narrow to see still gets a pixel.
                let area = Rectangle { left, right: right.max(left + 1.0), top, bottom };
                Shape::Fill(Some(area).filter(|_| !left.is_nan())?.corners())
            }
            Mark::Rule { x } => strokes(vec![upright(*x, bottom, top)], 1.0, true),
        };
        Some((shape, Ink { colour: layer.colour, opacity: layer.opacity }))
    }
}

/// A sample of a layer for the legend, drawn in `area`.
pub(crate) fn swatch(layer: &Layer, area: Rectangle) -> (Shape, Ink) {
    let [x, y] = [area.left.midpoint(area.right), area.top.midpoint(area.bottom)];
    let stroke =
        |path: [Point; 2], width, dashed| Shape::Stroke { paths: vec![path.to_vec()], width, dashed };
    let shape = match layer.mark {
        Mark::Line { dashed, .. } => {
            stroke([[area.left, y], [area.right, y]], if dashed { 1.1 } else { LINE_WIDTH }, dashed)
        }
        Mark::Points { .. } => Shape::Dots { centres: vec![[x, y]], radius: 2.5 },
        Mark::Rule { .. } => stroke([[x, area.top - 2.0], [x, area.bottom + 2.0]], 1.0, true),
        Mark::ErrorBars { .. } | Mark::Rug { .. } => stroke([[x, area.top], [x, area.bottom]], 1.1, false),
        _ => Shape::Fill(area.corners()),
    };
    let opacity = if matches!(layer.mark, Mark::Image { .. }) { 0.5 } else { layer.opacity };
    (shape, Ink { colour: layer.colour, opacity })
}
