//! Places the panels, with their axes and legends.

use crate::marks::{Frame, ranges, swatch};
use crate::scene::{Anchor, Group, Ink, Point, Rectangle, Scene, Shape, Text};
use crate::ticks::{Ticks, ticks};
use crate::{Axis, Colour, Figure, Layer, Panel, Scale, font};

const MAIN_WIDTH: f64 = 720.0;
const SIDE_WIDTH: f64 = 280.0;
const AREA_HEIGHT: f64 = 360.0;
const BELOW_AREA: f64 = 54.0;
const RIGHT_MARGIN: f64 = 20.0;
const LABEL_SIZE: f64 = 13.5;
const SMALL_SIZE: f64 = 12.0;
const LEGEND_ROW: f64 = 19.0;
/// Entries beyond this many rows are left out, so that a legend never crowds out the picture.
const LEGEND_ROWS: usize = 6;
const SWATCH_WIDTH: f64 = 20.0;
const TICK_LENGTH: f64 = 4.5;
const BLACK: Ink = Ink { colour: Colour(34, 34, 34), opacity: 1.0 };
const FAINT: Ink = Ink { colour: Colour(235, 235, 235), opacity: 1.0 };

/// A panel whose place across the page is known.
struct Column<'a> {
    panel: &'a Panel,
    ranges: [[f64; 2]; 2],
    y_ticks: Ticks,
    outer_left: f64,
    left: f64,
    right: f64,
    legend: Vec<Entry<'a>>,
}

struct Entry<'a> {
    layer: &'a Layer,
    text: String,
    left: f64,
    row: usize,
}

pub(crate) fn arrange(figure: &Figure) -> Scene {
    let mut width = 0.0;
    let mut columns = Vec::new();
    for panel in &figure.panels {
        let outer_left = width;
        width += if columns.is_empty() { MAIN_WIDTH } else { SIDE_WIDTH };
        columns.push(Column::new(panel, outer_left, width - RIGHT_MARGIN));
    }
    let rows = columns.iter().filter_map(|column| column.legend.last()).map(|entry| entry.row + 1).max();
    let top = 16.0 + LEGEND_ROW * rows.unwrap_or(0) as f64;
    let groups = columns.iter().flat_map(|column| column.draw(top)).collect();
    Scene { width: width.max(MAIN_WIDTH), height: top + AREA_HEIGHT + BELOW_AREA, groups }
}

fn text(text: &str, at: Point, size: f64, anchor: Anchor) -> (Shape, Ink) {
    (Shape::Text(Text { text: text.to_owned(), at, size, anchor, upright: false }), BLACK)
}

fn axis_label(axis: &Axis, ticks: &Ticks, room: f64, at: Point, upright: bool) -> (Shape, Ink) {
    let name = font::fitted(&axis.label, LABEL_SIZE, room - font::width(&ticks.remark, LABEL_SIZE));
    (
        Shape::Text(Text {
            text: name + &ticks.remark,
            at,
            size: LABEL_SIZE,
            anchor: Anchor::Middle,
            upright,
        }),
        BLACK,
    )
}

fn widest(ticks: &Ticks) -> f64 {
    ticks.marks.iter().map(|(_, label)| font::width(label, SMALL_SIZE)).fold(0.0, f64::max)
}

impl<'a> Column<'a> {
    fn new(panel: &'a Panel, outer_left: f64, right: f64) -> Self {
        let ranges = ranges(panel);
        let y_ticks = ticks(panel.y.scale, ranges[1], 8);
        let left = (outer_left + 40.0 + widest(&y_ticks)).round() + 0.5;
        let mut legend = Vec::new();
        let (mut x, mut row) = (left, 0);
        for (layer, label) in panel.layers.iter().filter_map(|layer| Some((layer, layer.label.as_ref()?))) {
            let text = font::fitted(label, SMALL_SIZE, right - left - SWATCH_WIDTH);
            let width = SWATCH_WIDTH + 6.0 + font::width(&text, SMALL_SIZE);
            if x > left && x + width > right {
                (x, row) = (left, row + 1);
            }
            legend.extend((row < LEGEND_ROWS).then_some(Entry { layer, text, left: x, row }));
            x += width + 16.0;
        }
        Self { panel, ranges, y_ticks, outer_left, left, right, legend }
    }

    /// As many ticks as leave room between their labels.
    fn x_ticks(&self) -> Ticks {
        let width = self.right - self.left;
        let spacing = if self.panel.x.scale == Scale::Log { 45.0 } else { 60.0 };
        let with = |most| ticks(self.panel.x.scale, self.ranges[0], most);
        let has_room = |ticks: &Ticks| {
            let labels = ticks.marks.iter().filter(|(_, label)| !label.is_empty()).count();
            labels as f64 * (widest(ticks) + 14.0) <= width
        };
        (4..=((width / spacing) as usize).max(5)).rev().map(with).find(has_room).unwrap_or_else(|| with(3))
    }

    fn draw(&self, top: f64) -> [Group; 3] {
        let (left, right, top) = (self.left, self.right, top + 0.5);
        let bottom = top + AREA_HEIGHT;
        let area = Rectangle { left, top, right, bottom };
        let frame = Frame { area, scales: [self.panel.x.scale, self.panel.y.scale], ranges: self.ranges };
        let x_ticks = self.x_ticks();
        let length = |label: &str| if label.is_empty() { TICK_LENGTH / 2.0 } else { TICK_LENGTH };

        let mut grid = Vec::new();
        let mut rules = vec![vec![[left, top], [left, bottom], [right, bottom]]];
        let mut front = Vec::new();
        for (value, label) in &x_ticks.marks {
            let x = frame.x(*value);
            rules.push(vec![[x, bottom], [x, bottom + length(label)]]);
            if !label.is_empty() {
                grid.push(vec![[x, top], [x, bottom]]);
                let middle = x.min(right + RIGHT_MARGIN - 2.0 - font::width(label, SMALL_SIZE) / 2.0);
                front.push(text(label, [middle, bottom + 19.0], SMALL_SIZE, Anchor::Middle));
            }
        }
        for (value, label) in &self.y_ticks.marks {
            let y = frame.y(*value);
            rules.push(vec![[left, y], [left - length(label), y]]);
            if !label.is_empty() {
                grid.push(vec![[left, y], [right, y]]);
                front.push(text(label, [left - 8.0, y + 4.2], SMALL_SIZE, Anchor::End));
            }
        }
        front.push((Shape::Stroke { paths: rules, width: 0.9, dashed: false }, BLACK));
        front.push(axis_label(
            &self.panel.x,
            &x_ticks,
            area.width() + 30.0,
            [left.midpoint(right), bottom + 42.0],
            false,
        ));
        front.push(axis_label(
            &self.panel.y,
            &self.y_ticks,
            AREA_HEIGHT,
            [self.outer_left + 21.0, top.midpoint(bottom)],
            true,
        ));
        for Entry { layer, text: label, left, row } in &self.legend {
            let middle = 16.0 + LEGEND_ROW * *row as f64;
            front.push(swatch(
                layer,
                Rectangle {
                    left: *left,
                    right: left + SWATCH_WIDTH,
                    top: middle - 5.0,
                    bottom: middle + 5.0,
                },
            ));
            front.push(text(label, [left + SWATCH_WIDTH + 6.0, middle + 4.2], SMALL_SIZE, Anchor::Start));
        }
        [
            Group {
                clip: None,
                shapes: vec![(Shape::Stroke { paths: grid, width: 0.8, dashed: false }, FAINT)],
            },
            Group {
                clip: Some(area),
                shapes: self.panel.layers.iter().filter_map(|layer| frame.draw(layer)).collect(),
            },
            Group { clip: None, shapes: front },
        ]
    }
}
