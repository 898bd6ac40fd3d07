//! The phase of closed vortex lines in a periodic box: the flow of least energy that winds round them.
//!
//! The phase jumps by a turn on each link that crosses a surface which the lines bound. Those jumps
//! are the source of a Poisson equation on the lattice, whose solution is periodic.

use std::f64::consts::{PI, TAU};

use num_complex::Complex64;
use super_hydro_kernels::{Axis, Grid, plan_ffts};

use super::geometry::Place;
use crate::fourier::change_lines;

/// The lowest node of a cell. It may lie beyond the box.
pub(super) type Cell = [i64; 3];

/// The cell that holds a `place`, which is in spacings from the first node.
pub(super) fn cell_of(place: Place) -> Cell {
    place.map(|part| part.floor() as i64)
}

pub(super) fn index_of(grid: &Grid, node: Cell) -> usize {
    grid.index([0, 1, 2].map(|axis| node[axis].rem_euclid(grid.sides()[axis] as i64) as usize))
}

pub(super) struct Winding {
    grid: Grid,
    /// The surface hangs from the lines along z as far as this cell, and then runs along y to it.
    anchor: Cell,
    /// The divergence of the jumps, in turns.
    source: Vec<Complex64>,
    /// The sum of the jumps along each axis.
    jumps: [i64; 3],
}

impl Winding {
    pub fn new(grid: Grid, anchor: Cell) -> Winding {
        Winding { grid, anchor, source: vec![Complex64::ZERO; grid.points()], jumps: [0; 3] }
    }

    /// Adds a stretch of line with this `charge`, which goes along x, y and z in turn. All the
    /// stretches together must close without the help of the box's periods.
    pub fn add(&mut self, mut from: Cell, to: Cell, charge: i64) {
        for axis in 0..3 {
            while from[axis] != to[axis] {
                let step = (to[axis] - from[axis]).signum();
                // The lowest node of the face that it crosses.
                let mut face = from;
                face[axis] += step.max(0);
                from[axis] += step;
                if axis == 0 {
                    self.add_strip(face, 1, 2, charge * step);
                    self.add_strip([face[0], face[1], self.anchor[2]], 2, 1, -charge * step);
                } else if axis == 1 {
                    self.add_strip(face, 0, 2, -charge * step);
                }
            }
        }
    }

    /// Adds a jump to the links along the axis `link` that lie between `node` and the anchor, along
    /// the axis `along`.
    fn add_strip(&mut self, mut node: Cell, link: usize, along: usize, jump: i64) {
        let (from, to) = (self.anchor[along], node[along]);
        let jump = jump * (to - from).signum();
        let strength = jump as f64 / self.grid.spacing(Axis::ALL[link]).powi(2);
        for place in from.min(to) + 1..=from.max(to) {
            node[along] = place;
            let mut next = node;
            next[link] += 1;
            self.source[index_of(&self.grid, node)].re += strength;
            self.source[index_of(&self.grid, next)].re -= strength;
            self.jumps[link] += jump;
        }
    }

    /// `exp(i phase)` at each node. Of the flows round the box that it may have, it has the least.
    pub fn phases(self) -> Vec<Complex64> {
        let Winding { grid, mut source, jumps, .. } = self;
        let (sides, points) = (grid.sides(), grid.points() as f64);
        transform(&grid, &mut source, 0);
        let laplacian = Axis::ALL.map(|axis| {
            let sine = |mode| (PI * mode as f64 / grid.side(axis) as f64).sin();
            let modes = 0..grid.side(axis);
            Vec::from_iter(modes.map(|mode| (2.0 * sine(mode) / grid.spacing(axis)).powi(2)))
        });
        for (value, [ix, iy, iz]) in source.iter_mut().zip(grid.nodes()) {
            let square = laplacian[0][ix] + laplacian[1][iy] + laplacian[2][iz];
            *value *= if square > 0.0 { 1.0 / (square * points) } else { 0.0 };
        }
        transform(&grid, &mut source, 1);
        let slopes = [0, 1, 2].map(|axis| {
            let side = sides[axis] as f64;
            (jumps[axis] as f64 * side / points).round() / side
        });
        for (value, node) in source.iter_mut().zip(grid.nodes()) {
            let flow: f64 = node.iter().zip(slopes).map(|(&at, slope)| at as f64 * slope).sum();
            *value = Complex64::cis(TAU * (value.re - flow));
        }
        source
    }
}

/// The forward transform, 0, or the inverse, 1, along every axis.
fn transform(grid: &Grid, values: &mut [Complex64], direction: usize) {
    for axis in Axis::ALL {
        let fft = &plan_ffts(grid.side(axis))[direction];
        let mut scratch = vec![Complex64::ZERO; fft.get_inplace_scratch_len()];
        change_lines(grid, axis, values, |lines| fft.process_with_scratch(lines, &mut scratch));
    }
}
