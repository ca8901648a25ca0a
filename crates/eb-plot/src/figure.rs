//! What a picture shows, as plain data.

use serde::{Deserialize, Serialize};

/// Panels side by side. The first is the main one, and the others are narrower.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// From left to right.
    pub panels: Vec<Panel>,
}

/// One pair of axes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// From back to front.
    pub layers: Vec<Layer>,
}

/// How values map to positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// Evenly.
    Linear,
    /// By their logarithm; values that are not positive are left out.
    Log,
    /// Evenly, as days since 1970-01-01.
    Date,
}

/// One axis of a panel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// What the axis measures.
    pub label: String,
    /// How values map to positions.
    pub scale: Scale,
    /// The ends of the axis; by default, a little more than the layers cover.
    pub range: Option<[f64; 2]>,
}

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Colour(pub u8, pub u8, pub u8);

/// Something drawn in one colour.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// The shape and its values.
    pub mark: Mark,
    /// Its colour.
    pub colour: Colour,
    /// From 0, invisible, to 1.
    pub opacity: f64,
    /// Its entry in the legend.
    pub label: Option<String>,
}

/// A shape in the units of the axes. Values that are not finite are left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the fields are coordinates, described with their variants")]
pub enum Mark {
    /// A curve through the points.
    Line { x: Vec<f64>, y: Vec<f64>, dashed: bool },
    /// The area between two curves.
    Band { x: Vec<f64>, lower: Vec<f64>, upper: Vec<f64> },
    /// Dots, which shrink as they grow many.
    Points { x: Vec<f64>, y: Vec<f64> },
    /// Vertical strokes.
    ErrorBars { x: Vec<f64>, lower: Vec<f64>, upper: Vec<f64> },
    /// A histogram, with one edge more than heights.
    Bars { edges: Vec<f64>, heights: Vec<f64> },
    /// Short strokes along the bottom.
    Rug { x: Vec<f64> },
    /// A grid over a rectangle, row by row from the bottom, each cell's opacity from 0 to 255.
    Image { x: [f64; 2], y: [f64; 2], columns: usize, shades: Vec<u8> },
    /// A shaded interval of x.
    Span { from: f64, to: f64 },
    /// A dashed vertical line.
    Rule { x: f64 },
}

impl Figure {
    /// The picture as an SVG document, in which text stays text.
    pub fn svg(&self) -> String {
        crate::svg::render(&crate::layout::arrange(self))
    }

    /// The picture as a PNG file.
    pub fn png(&self) -> Vec<u8> {
        crate::png::render(&crate::layout::arrange(self))
    }
}

impl From<Panel> for Figure {
    fn from(panel: Panel) -> Self {
        Self { panels: vec![panel] }
    }
}

impl Panel {
    /// An empty panel.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, layers: Vec::new() }
    }

    /// Adds a layer in front.
    pub fn with(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
    }
}

impl Axis {
    /// An axis that covers its layers.
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale, range: None }
    }

    /// An even axis.
    pub fn linear(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Linear)
    }

    /// A logarithmic axis.
    pub fn log(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Log)
    }

    /// Fixes the ends; what lies beyond them is cut off.
    pub fn within(self, low: f64, high: f64) -> Self {
        Self { range: Some([low, high]), ..self }
    }
}

impl Colour {
    /// For data and guides, which stay behind the results.
    pub const GREY: Self = Self(85, 85, 85);
    /// The number of distinct colours that [`Colour::series`] gives.
    pub const SERIES: usize = 10;

    /// The colour of a series: Okabe and Ito's, which the colour-blind can tell apart, and four more.
    pub fn series(index: usize) -> Self {
        let palette: [u32; Self::SERIES] = [
            0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x332288, 0x882255, 0x999933,
            0x000000,
        ];
        let [_, red, green, blue] = palette[index % Self::SERIES].to_be_bytes();
        Self(red, green, blue)
    }
}

impl Layer {
    /// A mark in its usual colour and opacity: grey for data and guides, the first series' colour for results.
    pub fn new(mark: Mark) -> Self {
        let (colour, opacity) = match &mark {
            Mark::Line { .. } | Mark::ErrorBars { .. } => (Colour::series(0), 1.0),
            Mark::Band { .. } => (Colour::series(0), 0.25),
            Mark::Span { .. } => (Colour::series(0), 0.15),
            Mark::Points { x, .. } => (Colour::GREY, (3.0 / (x.len() as f64).powf(0.3)).clamp(0.25, 1.0)),
            Mark::Bars { .. } => (Colour::GREY, 0.22),
            Mark::Rug { .. } => (Colour::GREY, 0.5),
            Mark::Image { .. } | Mark::Rule { .. } => (Colour::GREY, 1.0),
        };
        Self { mark, colour, opacity, label: None }
    }

    /// A solid curve.
    pub fn line(x: Vec<f64>, y: Vec<f64>) -> Self {
        Self::new(Mark::Line { x, y, dashed: false })
    }

    /// A dashed curve.
    pub fn dashed(x: Vec<f64>, y: Vec<f64>) -> Self {
        Self::new(Mark::Line { x, y, dashed: true })
    }

    /// The area between two curves.
    pub fn band(x: Vec<f64>, lower: Vec<f64>, upper: Vec<f64>) -> Self {
        Self::new(Mark::Band { x, lower, upper })
    }

    /// Dots.
    pub fn points(x: Vec<f64>, y: Vec<f64>) -> Self {
        Self::new(Mark::Points { x, y })
    }

    /// Sets the colour.
    pub fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    /// Sets the opacity.
    pub fn faded(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }

    /// Gives the layer an entry in the legend.
    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }
}
