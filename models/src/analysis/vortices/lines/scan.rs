//! Finds the stretches of zero line in each cell of one component, a plane of constant x at a time.

use std::ops::Range;

use super_hydro_kernels::{Axis, Grid, Node, StepInputs};

use super::cell::Cell;
use super::fluid::{Enclosure, Fluid};
use super::join::Segment;
use crate::analysis::vortices::criteria::Criteria;
use crate::analysis::vortices::samples::{Samples, WANTED, set_places};
use crate::analysis::vortices::zeros::noise_floor;

pub(super) struct Scan<'a> {
    grid: Grid,
    step_inputs: &'a StepInputs,
    criteria: Criteria,
    fluid: Fluid,
    /// The density of noise.
    floor: f64,
}

struct Plane<S> {
    ix: usize,
    values: S,
    /// Those of each square's four corners together, at its lowest node.
    marks: Vec<u8>,
}

impl<'a> Scan<'a> {
    /// It knows of no fluid yet.
    pub fn new(grid: Grid, step_inputs: &'a StepInputs, criteria: Criteria) -> Self {
        let fluid = Fluid::new(grid, criteria.reach);
        let floor = noise_floor(criteria.fluid, &fluid.reach);
        Scan { grid, step_inputs, criteria, fluid, floor }
    }

    /// Where the fluid is in these `planes`, for [`Scan::set_fluid`]. `read` gives a plane.
    pub fn fluid_in<S: Samples>(
        &self,
        planes: Range<usize>,
        read: impl Fn(usize) -> S,
    ) -> Vec<u64> {
        let (mut words, mut marks) = (Vec::new(), vec![0; self.grid.ny * self.grid.nz]);
        for ix in planes {
            read(ix).mark(self.floor, self.criteria.fluid, &mut marks);
            Fluid::push(&mut words, &marks);
        }
        words
    }

    /// That of every plane, in order.
    pub fn set_fluid(&mut self, words: Vec<u64>) {
        self.fluid.words = words;
    }

    /// The segments in or near the fluid that lie above these `planes`, in the order of their cells.
    /// It reads the plane after them too, which may have the index `nx`.
    pub fn segments<S: Samples>(
        &self,
        planes: Range<usize>,
        read: impl Fn(usize) -> S,
    ) -> Vec<Segment> {
        let Grid { ny, nz, .. } = self.grid;
        let mut marks = vec![0; ny * nz];
        let mut plane = |ix: usize| {
            let values = read(ix);
            values.mark(self.floor, self.criteria.fluid, &mut marks);
            Plane { ix, values, marks: of_squares(&marks, nz) }
        };
        let (mut last, mut segments) = (None::<Plane<S>>, Vec::new());
        for ix in planes.filter(|&ix| self.fluid.is_near_plane(ix)) {
            let lower = last.take().filter(|last| last.ix == ix).unwrap_or_else(|| plane(ix));
            let upper = last.insert(plane(ix + 1));
            self.add_layer([&lower, upper], &mut segments);
        }
        segments
    }

    /// Adds the segments between two neighbouring planes.
    fn add_layer<S: Samples>(&self, planes: [&Plane<S>; 2], segments: &mut Vec<Segment>) {
        let Grid { ny, nz, .. } = self.grid;
        let pairs = planes[0].marks.iter().zip(&planes[1].marks);
        let likely: Vec<u8> = pairs.map(|(a, b)| u8::from((a | b) & WANTED == WANTED)).collect();
        for place in set_places(&likely) {
            let (iy, iz) = (place / nz, place % nz);
            let (rows, heights) = ([iy * nz, (iy + 1) % ny * nz], [iz, (iz + 1) % nz]);
            let value = |corner: usize| {
                planes[corner & 1].values.value(rows[corner >> 1 & 1] + heights[corner >> 2])
            };
            self.add_cell([planes[0].ix, iy, iz], &Cell(std::array::from_fn(value)), segments);
        }
    }

    fn add_cell(&self, lowest: Node, cell: &Cell, segments: &mut Vec<Segment>) {
        if !cell.is_pierced() {
            return;
        }
        let enclosure = self.fluid.enclosure(lowest, cell);
        if enclosure == Enclosure::None {
            return;
        }
        for [entry, exit] in cell.passages() {
            let position = Axis::ALL.map(|axis| {
                let offset = entry.offset()[axis as usize] * self.grid.spacing(axis);
                self.grid.position(axis, lowest[axis as usize]) + offset
            });
            let finger = self.step_inputs.finger_potential(&self.grid, position);
            let is_enclosed = enclosure == Enclosure::Whole && finger < self.criteria.expelling;
            segments.push(Segment { cell: self.grid.index(lowest), entry, exit, is_enclosed });
        }
    }
}

/// Joins the `marks` of each square's corners, in a periodic plane whose rows have `nz` nodes.
fn of_squares(marks: &[u8], nz: usize) -> Vec<u8> {
    let joined = |a: &[u8], b: &[u8], into: &mut Vec<u8>| {
        into.extend(a.iter().zip(b).map(|(a, b)| a | b));
    };
    let (mut edges, mut squares) = (Vec::with_capacity(marks.len() + 1), Vec::new());
    joined(marks, &marks[nz..], &mut edges);
    joined(&marks[marks.len() - nz..], marks, &mut edges);
    edges.push(0);
    joined(&edges, &edges[1..], &mut squares);
    for (row, edges) in squares.chunks_exact_mut(nz).zip(edges.chunks_exact(nz)) {
        row[nz - 1] = edges[nz - 1] | edges[0];
    }
    squares
}
