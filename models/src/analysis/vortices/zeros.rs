//! Finds the cells around which the phase winds, and judges each by its own surroundings.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use num_complex::Complex64;
use super_hydro_kernels::{Axis, Grid, Threads};

use super::cores::{CORE, Core, Run, UNRESOLVED};
use super::samples::{EMPTY, EVERY_SIGN, Samples, WANTED, set_places};

/// Below this ratio of its axes, a core is a stretch of a dark soliton, where noise makes zeros.
pub(super) const FLATTEST_CORE: f64 = 0.04;
pub(super) const MOST_SAMPLES_ALONG_A_RAY: f64 = 6.0;
/// The mark of a node that has been tested for an unresolved phase.
const TESTED: u8 = 1 << 7;

/// The steps to the corners of a cell, anticlockwise.
const CORNERS: [[isize; 2]; 4] = [[0, 0], [1, 0], [1, 1], [0, 1]];
const SIDES: [[isize; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

/// A cell around which the phase winds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Zero {
    /// Its lower left node.
    pub cell: [usize; 2],
    pub charge: i32,
}

pub(super) struct Finder<'a, S> {
    samples: &'a S,
    grid: &'a Grid,
    bin: usize,
    pub size: [usize; 2],
    /// The length of a ray along each axis, in samples.
    reach: [f64; 2],
    fluid: f64,
    /// Of each node.
    pub marks: Vec<u8>,
}

impl<'a, S: Samples> Finder<'a, S> {
    pub fn new(
        samples: &'a S,
        grid: &'a Grid,
        bin: usize,
        reach: f64,
        fluid: f64,
        threads: &Threads,
    ) -> Self {
        let size = grid.binned(bin);
        let reach = Axis::XY
            .map(|axis| ray_length(reach / (grid.spacing(axis) * bin as f64), size[axis as usize]));
        let mut marks = vec![0; size[0] * size[1]];
        let floor = noise_floor(fluid, &reach);
        threads.each_part(&mut marks, |first, marks| {
            samples.part(first..first + marks.len()).mark(floor, fluid, marks)
        });
        Finder { samples, grid, bin, size, reach, fluid, marks }
    }

    /// The zeros in these `rows` that are not deep in emptiness.
    pub fn scan(&self, rows: Range<usize>) -> Vec<Zero> {
        let ny = self.size[1];
        let (mut zeros, mut edges, mut cells) = (Vec::new(), vec![0; ny + 1], vec![0; ny]);
        for ix in rows {
            let [near, far] = self.rows_beside(ix);
            for (edge, (left, right)) in edges.iter_mut().zip(near.iter().zip(far)) {
                *edge = left | right;
            }
            edges[ny] = edges[0];
            for (cell, (below, above)) in cells.iter_mut().zip(edges.iter().zip(&edges[1..])) {
                *cell = u8::from((below | above) & WANTED == WANTED);
            }
            zeros.extend(set_places(&cells).filter_map(|iy| self.zero_in([ix, iy])));
        }
        zeros
    }

    /// Marks the fluid next to `zeros` whose phase turns by a right angle or more from node to node.
    /// A freshly imprinted core is not yet empty, but is unresolved like this, and full of false zeros.
    pub fn mark_unresolved(&mut self, zeros: &[Zero]) {
        let mut pending: Vec<[usize; 2]> = Vec::new();
        for zero in zeros {
            pending.extend(CORNERS.map(|step| self.beside(zero.cell, step)));
            while let Some(node) = pending.pop() {
                let index = self.index(node);
                if self.marks[index] & (EMPTY | TESTED) != 0 {
                    continue;
                }
                self.marks[index] |= TESTED;
                let here = self.samples.value(index).conj();
                let is_unresolved = SIDES.iter().any(|&step| {
                    let next = self.index(self.beside(node, step));
                    self.marks[next] & EMPTY == 0 && (here * self.samples.value(next)).re <= 0.0
                });
                if is_unresolved {
                    self.marks[index] |= UNRESOLVED;
                    let around = SIDES.iter().chain(&[[1, 1], [1, -1], [-1, 1], [-1, -1]]);
                    pending.extend(around.map(|&step| self.beside(node, step)));
                }
            }
        }
    }

    /// Every zero in a cell that touches `core`. Their charges add up to the winding round it.
    pub fn zeros_of(&self, core: &Core) -> Vec<Zero> {
        let mut zeros = Vec::new();
        for Run { ix, along } in core.runs() {
            // A cell is counted from the first of its corners that is in the core.
            let is_own = |cell: &[usize; 2]| {
                let mut corners = CORNERS.into_iter().map(|step| self.beside(*cell, step));
                let first = corners.find(|&node| self.marks[self.index(node)] & CORE != 0);
                first.is_some_and(|[x, y]| x == *ix && along.contains(&y))
            };
            let [left, below] = self.beside([*ix, along.start], [-1, -1]);
            for x in [left, *ix] {
                let [near, far] = self.rows_beside(x);
                let mut signs = near[below] | far[below];
                for (y, above) in std::iter::once(below).chain(along.clone()).zip(along.start..) {
                    let above = if above == near.len() { 0 } else { above };
                    let before = std::mem::replace(&mut signs, near[above] | far[above]);
                    if (before | signs) & EVERY_SIGN == EVERY_SIGN && is_own(&[x, y]) {
                        zeros.extend(self.zero_in([x, y]));
                    }
                }
            }
        }
        zeros
    }

    /// Whether the zero is round, with fluid close on every side.
    pub fn stands_alone(&self, zero: &Zero) -> bool {
        !self.is_flat(self.values(zero.cell)) && self.is_surrounded(self.place(zero))
    }

    /// Where the zero is, in samples.
    pub fn place(&self, zero: &Zero) -> [f64; 2] {
        let [x, y] = bilinear_zero(self.values(zero.cell));
        [zero.cell[0] as f64 + x, zero.cell[1] as f64 + y]
    }

    /// The physical coordinates of a place.
    pub fn position(&self, place: [f64; 2]) -> [f64; 2] {
        Axis::XY.map(|axis| {
            let node = (place[axis as usize] + 0.5) * self.bin as f64 - 0.5;
            let length = self.grid.length(axis);
            (node * self.grid.spacing(axis)) % length - length / 2.0
        })
    }

    pub fn densest_node(&self) -> [usize; 2] {
        let densities = (0..self.marks.len()).map(|index| (index, self.samples.density(index)));
        let index = densities.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
        [index / self.size[1], index % self.size[1]]
    }

    /// The marks on either side of a row of cells.
    fn rows_beside(&self, ix: usize) -> [&[u8]; 2] {
        let [nx, ny] = self.size;
        [ix, (ix + 1) % nx].map(|row| &self.marks[row * ny..][..ny])
    }

    fn index(&self, [ix, iy]: [usize; 2]) -> usize {
        ix * self.size[1] + iy
    }

    /// The node at most one step away along each axis, across the seam if need be.
    fn beside(&self, node: [usize; 2], step: [isize; 2]) -> [usize; 2] {
        [0, 1].map(|axis| match node[axis].checked_add_signed(step[axis]) {
            None => self.size[axis] - 1,
            Some(next) if next == self.size[axis] => 0,
            Some(next) => next,
        })
    }

    fn corners(&self, cell: [usize; 2]) -> [usize; 4] {
        CORNERS.map(|step| self.index(self.beside(cell, step)))
    }

    fn values(&self, cell: [usize; 2]) -> [Complex64; 4] {
        let ([a, b, c, d], samples) = (self.corners(cell), self.samples);
        [samples.value(a), samples.value(b), samples.value(c), samples.value(d)]
    }

    fn zero_in(&self, cell: [usize; 2]) -> Option<Zero> {
        let charge = winding(self.values(cell));
        (charge != 0).then_some(Zero { cell, charge })
    }

    /// Whether the corners lie almost on one line through the origin.
    fn is_flat(&self, corners: [Complex64; 4]) -> bool {
        let aspect = (self.grid.dx / self.grid.dy).min(self.grid.dy / self.grid.dx);
        let along = corners.iter().map(|z| z * z).sum::<Complex64>().norm_sqr().sqrt();
        let total: f64 = corners.iter().map(Complex64::norm_sqr).sum();
        total - along < (FLATTEST_CORE * aspect).powi(2) * (total + along)
    }

    /// One ray may run along a soliton or through another core, but two neighbours may not.
    fn is_surrounded(&self, place: [f64; 2]) -> bool {
        const D: f64 = FRAC_1_SQRT_2;
        const AXES: [[f64; 2]; 4] = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];
        const DIAGONALS: [[f64; 2]; 4] = [[D, D], [-D, D], [-D, -D], [D, -D]];
        let meets = |direction| self.meets_fluid(place, direction);
        (0..4)
            .all(|ray| meets(AXES[ray]) || meets(DIAGONALS[ray]) && meets(DIAGONALS[(ray + 3) % 4]))
    }

    fn meets_fluid(&self, from: [f64; 2], direction: [f64; 2]) -> bool {
        let count = self.reach[0].max(self.reach[1]).ceil().min(MOST_SAMPLES_ALONG_A_RAY);
        (1..=count as usize).rev().any(|sample| {
            let [ix, iy] = [0, 1].map(|axis| {
                let along = direction[axis] * self.reach[axis] * sample as f64 / count;
                (from[axis] + along + self.size[axis] as f64 + 0.5) as usize % self.size[axis]
            });
            self.samples.density(ix * self.size[1] + iy) > self.fluid
        })
    }
}

/// A ray's length in samples, where it would be `wanted` and the box has `side`.
pub(super) fn ray_length(wanted: f64, side: usize) -> f64 {
    wanted.max(2.0).min(side as f64 / 4.0)
}

/// The density at the corners of the cell that holds a triple vortex, where rays have these lengths.
pub(super) fn noise_floor(fluid: f64, rays: &[f64]) -> f64 {
    fluid * (0.5 / rays.iter().copied().fold(0.0, f64::max)).powi(6).min(1e-3)
}

/// The turns of the phase round `corners`. A zero on a corner or a side counts as slightly displaced,
/// and in the same way for every square, so that exactly one of them holds it.
pub(super) fn winding(corners: [Complex64; 4]) -> i32 {
    (0..4).map(|side| crossing(corners[side], corners[(side + 1) % 4])).sum()
}

/// 1 if the straight path crosses the positive real axis upwards, and -1 if downwards.
fn crossing(from: Complex64, to: Complex64) -> i32 {
    let turn = from.re * to.im - from.im * to.re;
    match (from.im < 0.0, to.im < 0.0) {
        (true, false) if turn > 0.0 => 1,
        (false, true) if turn < 0.0 => -1,
        _ => 0,
    }
}

/// Where in the unit square the interpolation of anticlockwise `corners` is zero.
fn bilinear_zero([a, b, c, d]: [Complex64; 4]) -> [f64; 2] {
    let (along_x, along_y, twist) = (b - a, d - a, a - b + c - d);
    let cross = |p: Complex64, q: Complex64| p.re * q.im - p.im * q.re;
    let [mut x, mut y] = [0.5, 0.5];
    for _ in 0..6 {
        let value = a + along_x * x + along_y * y + twist * (x * y);
        let (slope_x, slope_y) = (along_x + twist * y, along_y + twist * x);
        let determinant = cross(slope_x, slope_y);
        if !determinant.is_normal() {
            break;
        }
        x = (x - cross(value, slope_y) / determinant).clamp(0.0, 1.0);
        y = (y - cross(slope_x, value) / determinant).clamp(0.0, 1.0);
    }
    [x, y]
}
