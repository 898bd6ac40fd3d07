//! The Gaussian obstacles that people move: beams and balls.

use std::f64::consts::{FRAC_PI_2, LOG2_E, SQRT_2};

use crate::grid::{Axis, Grid};

/// A Gaussian obstacle, `height · exp(-r² / (2 radius²))`, felt by every component.
///
/// `r` is the distance from a ball's centre or from a beam's line, along the axes that the grid has.
/// A ball and a beam along an axis are periodic. An oblique beam cannot be, so it crosses the box
/// once and fades out towards the faces.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Finger {
    /// Physical coordinates.
    pub centre: [f64; 3],
    /// A unit vector along a beam, or zero for a ball. It is oblique only in three dimensions.
    pub direction: [f64; 3],
    pub radius: f64,
    pub height: f64,
}

impl Finger {
    /// The Gaussian is `2^(FALLOFF (r / radius)²)`. Both back ends evaluate it as that power of two.
    pub(crate) const FALLOFF: f64 = -LOG2_E / 2.0;
    pub const ALONG_Z: [f64; 3] = [0.0, 0.0, 1.0];

    /// A beam along z, which is a disk in two dimensions.
    pub fn along_z([x, y]: [f64; 2], radius: f64, height: f64) -> Finger {
        Finger { centre: [x, y, 0.0], direction: Finger::ALONG_Z, radius, height }
    }

    pub(crate) fn is_oblique(&self) -> bool {
        self.direction.iter().filter(|&&part| part != 0.0).count() > 1
    }

    /// The axes along which it varies, unless it is oblique.
    pub(crate) fn narrow_axes(&self, grid: &Grid) -> impl Iterator<Item = Axis> {
        grid.axes().iter().copied().filter(|&axis| self.direction[axis as usize] == 0.0)
    }

    /// For an oblique beam, two functions `a x + b y + c z + d` whose squares add up to
    /// `r² / (2 radius²)`.
    pub(crate) fn distances(&self) -> [[f64; 4]; 2] {
        let [x, y, z] = self.direction;
        let level = x.hypot(y);
        [[-y / level, x / level, 0.0], [-z * x / level, -z * y / level, level]].map(|normal| {
            let [a, b, c] = normal.map(|part| part / (SQRT_2 * self.radius));
            [a, b, c, -(a * self.centre[0] + b * self.centre[1] + c * self.centre[2])]
        })
    }

    /// The factor by which oblique beams fade towards the two faces across `axis`.
    pub(crate) fn fade(grid: &Grid, axis: Axis, position: f64) -> f64 {
        let length = grid.length(axis);
        let width = (length / 16.0).max(4.0 * grid.spacing(axis)).min(length / 4.0);
        let depth = length / 2.0 - grid.minimum_image(axis, position).abs();
        (FRAC_PI_2 * (depth / width).min(1.0)).sin().powi(2)
    }

    /// Its potential at a physical `position`.
    pub fn potential(&self, grid: &Grid, position: [f64; 3]) -> f64 {
        if self.is_oblique() {
            let [x, y, z] = Axis::ALL.map(|axis| grid.minimum_image(axis, position[axis as usize]));
            let squares = self.distances().map(|[a, b, c, d]| (a * x + b * y + c * z + d).powi(2));
            let fades = Axis::ALL.map(|axis| Finger::fade(grid, axis, position[axis as usize]));
            return self.height * (-squares[0] - squares[1]).exp() * fades.iter().product::<f64>();
        }
        let square = |axis: Axis| {
            let offset = position[axis as usize] - self.centre[axis as usize];
            (grid.minimum_image(axis, offset) / self.radius).powi(2)
        };
        self.height * (Finger::FALLOFF * self.narrow_axes(grid).map(square).sum::<f64>()).exp2()
    }
}
