//! The sums that stand for all rows of a cell in which the curve is nearly a line.

use serde::{Deserialize, Serialize};

/// Weighted sums of a place d, on the scale of the cell's width, and of a value y.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LineSums {
    pub w: f64,
    wd: f64,
    wdd: f64,
    wddd: f64,
    wy: f64,
    wdy: f64,
    pub wyy: f64,
}

/// A weighted point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub d: f64,
    pub w: f64,
    pub y: f64,
}

impl LineSums {
    #[inline(always)]
    pub fn add(&mut self, d: f64, w: f64, y: f64) {
        let (wd, wy) = (w * d, w * y);
        self.merge(&Self { w, wd, wdd: wd * d, wddd: wd * d * d, wy, wdy: wd * y, wyy: wy * y });
    }

    #[inline(always)]
    pub fn merge(&mut self, other: &Self) {
        self.w += other.w;
        self.wd += other.wd;
        self.wdd += other.wdd;
        self.wddd += other.wddd;
        self.wy += other.wy;
        self.wdy += other.wdy;
        self.wyy += other.wyy;
    }

    /// The mean place and the mean value.
    pub fn mean(&self) -> (f64, f64) {
        (self.wd / self.w, self.wy / self.w)
    }

    /// The two-point Gauss rule of the places, with y on the least-squares line, and the sum of squares about
    /// that line. Rows at a single place give one node.
    ///
    /// Against any line the nodes have the rows' sum of squares, and a parabola adds no bias at them.
    pub fn nodes(&self) -> (Node, Option<Node>, f64) {
        let per_weight = 1.0 / self.w;
        let (d, y) = (self.wd * per_weight, self.wy * per_weight);
        let (variance, squares) = (self.wdd * per_weight - d * d, self.wyy - self.wy * y);
        if variance < 1e-9 {
            return (Node { d, w: self.w, y }, None, squares.max(0.0));
        }
        let half_skew = 0.5 * (self.wddd * per_weight - d * (3.0 * variance + d * d)) / variance;
        let reach = (half_skew * half_skew + variance).sqrt();
        let slope = (self.wdy * per_weight - d * y) / variance;
        let node = |z: f64| Node { d: d + z, w: self.w * (1.0 - z.abs() / (2.0 * reach)), y: y + slope * z };
        let left_over = (squares - self.w * slope * slope * variance).max(0.0);
        (node(half_skew - reach), Some(node(half_skew + reach)), left_over)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_keep_the_sum_of_squares_about_any_line() {
        let rows = [(0.0, 1.0, 0.3), (0.1, 2.0, -0.4), (0.15, 0.5, 0.9), (1.0, 0.2, 2.0)];
        let mut sums = LineSums::default();
        rows.iter().for_each(|&(d, w, y)| sums.add(d, w, y));
        let (left, right, within) = sums.nodes();
        let square = |(d, w, y): (f64, f64, f64)| w * (y - 0.7 + 1.9 * d).powi(2);
        let at_nodes: f64 = [left, right.unwrap()].iter().map(|node| square((node.d, node.w, node.y))).sum();
        assert!((at_nodes + within - rows.into_iter().map(square).sum::<f64>()).abs() < 1e-12);
        assert!(left.d > 0.0 && right.unwrap().d < 1.0);
    }
}
