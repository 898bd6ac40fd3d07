//! Points in the box, and the smooth step that gives a tool its edge.

use super_hydro_kernels::{Axis, Grid};

pub(super) type Point = [f64; 2];
pub(super) type Place = [f64; 3];

/// The box's sides, in units of the shorter one. A line has no height.
pub(super) fn sides(grid: &Grid) -> Point {
    if grid.dimensions == 1 {
        return [1.0, 0.0];
    }
    let lengths = Axis::XY.map(|axis| grid.length(axis));
    lengths.map(|length| length / lengths[0].min(lengths[1]))
}

/// Where the nodes lie along an axis.
pub(super) fn fractions(grid: &Grid, axis: Axis) -> impl Iterator<Item = f64> + use<> {
    let side = grid.side(axis);
    (0..side).map(move |index| index as f64 / side as f64)
}

/// Rises smoothly from 0 at 0 to 1 at 1.
pub(super) fn ease(u: f64) -> f64 {
    let u = u.clamp(0.0, 1.0);
    u * u * (3.0 - 2.0 * u)
}

pub(super) fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1]]
}

pub(super) fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

pub(super) fn scaled(fractions: Point, sides: Point) -> Point {
    [fractions[0] * sides[0], fractions[1] * sides[1]]
}
