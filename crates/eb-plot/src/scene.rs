//! A figure laid out in pixels, with y downwards: all that the two formats need to know.

use crate::Colour;

pub(crate) type Point = [f64; 2];

#[derive(Clone, Copy)]
pub(crate) struct Rectangle {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rectangle {
    pub fn corners(self) -> Vec<Point> {
        vec![
            [self.left, self.top],
            [self.right, self.top],
            [self.right, self.bottom],
            [self.left, self.bottom],
        ]
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Ink {
    pub colour: Colour,
    pub opacity: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

/// The lengths of a dash and of the gap after it.
pub(crate) const DASHES: [f32; 2] = [5.0, 3.5];

pub(crate) struct Text {
    pub text: String,
    /// A point on the baseline.
    pub at: Point,
    pub size: f64,
    pub anchor: Anchor,
    /// Whether it reads upwards.
    pub upright: bool,
}

pub(crate) enum Shape {
    Stroke {
        paths: Vec<Vec<Point>>,
        width: f64,
        dashed: bool,
    },
    Fill(Vec<Point>),
    Dots {
        centres: Vec<Point>,
        radius: f64,
    },
    /// A picture of one pixel a cell, stretched over an area.
    Image {
        area: Rectangle,
        pixels: tiny_skia::Pixmap,
    },
    Text(Text),
}

/// Shapes from back to front, cut off outside `clip`.
pub(crate) struct Group {
    pub clip: Option<Rectangle>,
    pub shapes: Vec<(Shape, Ink)>,
}

pub(crate) struct Scene {
    pub width: f64,
    pub height: f64,
    pub groups: Vec<Group>,
}
