//! What a fit found, beside the curve.

use serde::{Deserialize, Serialize};

use super::ends::End;
use super::member::{Form, Member};
use super::piece::Piece;
use crate::shape::Power;

/// An edge or a pole is reported once it has this much of the posterior.
const SURE: f64 = 0.9;
/// A power of the distance below this is a pole, and one further above zero is a smooth fall.
const POLE: f64 = -0.15;

/// What a fit found, beside the curve. Pairs hold the lower end, then the upper.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Findings {
    /// The step to which the values were rounded.
    pub rounding: Option<f64>,
    /// Where the density drops abruptly to zero, though no bound was given.
    pub edges: [Option<f64>; 2],
    /// Where it grows without limit.
    pub poles: [Option<f64>; 2],
    /// The number of clusters that lie so far apart that each was fitted alone.
    pub clusters: usize,
    /// Values far from all others, which do not shape the density of the rest.
    pub strays: Vec<f64>,
}

/// The place of a member's edge on one side, and the power of the distance with which the density leaves it.
fn edge(member: &Member, side: usize) -> Option<(f64, f64)> {
    match (member.support.ends[side], &member.form) {
        (End::Cliff(x), Form::Shape(_) | Form::Bells(_)) => Some((x, 0.0)),
        (End::Power(x), Form::Shape(fitted)) => {
            let (_, place) =
                fitted.shape.all::<Power>().find(|(power, _)| usize::from(power.edge > 0.5) == side)?;
            Some((x, fitted.posterior.coefficients[place.columns.start]))
        }
        _ => None,
    }
}

impl Findings {
    /// From the pieces in ascending order.
    pub(super) fn new(pieces: &[Piece], rounding: Option<f64>, strays: Vec<f64>) -> Self {
        let clusters: Vec<&Piece> =
            pieces.iter().filter(|piece| pieces.len() == 1 || !piece.is_stray()).collect();
        let found = |side: usize, powers: std::ops::Range<f64>| {
            let members = &[clusters.first(), clusters.last()][side]?.members;
            let fitting = || {
                members.iter().filter_map(|m| {
                    Some((m.weight, edge(m, side).filter(|edge| powers.contains(&edge.1))?.0))
                })
            };
            fitting()
                .next()
                .filter(|_| fitting().map(|(weight, _)| weight).sum::<f64>() > SURE)
                .map(|(_, x)| x)
        };
        let is_bound = |x: &f64| pieces[0].members[0].support.bounds.contains(x);
        let edges = [0, 1].map(|side| found(side, POLE..-POLE).filter(|x| !is_bound(x)));
        Self {
            rounding,
            edges,
            poles: [0, 1].map(|side| found(side, f64::MIN..POLE)),
            clusters: clusters.len(),
            strays,
        }
    }
}
