//! The data as a picture shows them: the rows if they are few, and how they fall on a grid.

use eb_models::rows::Columns;
use serde::{Deserialize, Serialize};

/// More dots than this merge into a blot, and make an SVG slow to open.
const MOST_POINTS: usize = 5000;

/// A grid of cells over a rectangle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Canvas {
    pub x: [f64; 2],
    pub y: [f64; 2],
    pub columns: usize,
    pub rows: usize,
    /// x is folded into one period from the grid's start.
    pub period: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Sketch {
    /// `None` once they are too many.
    pub points: Option<Vec<[f64; 2]>>,
    /// Counts, row by row from the bottom.
    pub cells: Vec<u64>,
}

impl Canvas {
    pub fn sketch(&self, columns: Columns) -> Sketch {
        let mut sketch = Sketch { points: Some(Vec::new()), cells: vec![0; self.columns * self.rows] };
        let cell = |value: f64, [low, high]: [f64; 2], count: usize| {
            let position = (value - low) * (count as f64 / (high - low));
            (low..=high).contains(&value).then_some((position as usize).min(count - 1))
        };
        for (row, &x) in columns.x.iter().enumerate() {
            let y = columns.y.map_or(self.y[0], |y| y[row]);
            let weight = columns.weight.map_or(1.0, |weight| weight[row]);
            if !(x.is_finite() && y.is_finite() && weight.is_finite()) || weight == 0.0 {
                continue;
            }
            let x = self.period.map_or(x, |period| self.x[0] + (x - self.x[0]).rem_euclid(period));
            if let (Some(across), Some(up)) = (cell(x, self.x, self.columns), cell(y, self.y, self.rows)) {
                sketch.cells[up * self.columns + across] += 1;
            }
            match &mut sketch.points {
                Some(points) if points.len() < MOST_POINTS => points.push([x, y]),
                many => *many = None,
            }
        }
        sketch
    }
}

impl Sketch {
    pub fn merge(mut self, other: Self) -> Self {
        self.cells.iter_mut().zip(other.cells).for_each(|(cell, more)| *cell += more);
        let points = self.points.zip(other.points).map(|(one, other)| [one, other].concat());
        Self { points: points.filter(|points| points.len() <= MOST_POINTS), cells: self.cells }
    }
}
