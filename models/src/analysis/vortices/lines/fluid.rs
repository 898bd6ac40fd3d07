//! Tells a vortex core from a zero in empty space, by the fluid round it.

use std::f64::consts::FRAC_1_SQRT_2;

use num_complex::Complex64;
use super_hydro_kernels::{Axis, Grid, Node};

use super::cell::Cell;
use crate::analysis::vortices::samples::EMPTY;
use crate::analysis::vortices::zeros::{FLATTEST_CORE, MOST_SAMPLES_ALONG_A_RAY, ray_length};

/// How well a stretch of a zero line is enclosed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Enclosure {
    /// Fluid is close on every side, and the core is round.
    Whole,
    /// It is at the edge of the fluid, or its core is flat, as in a reconnection or a dark soliton.
    Partial,
    None,
}

/// One bit for each node, which is set where there is fluid.
pub(super) struct Fluid {
    grid: Grid,
    /// Each plane of constant x starts a new word.
    pub words: Vec<u64>,
    words_in_a_plane: usize,
    /// The length of a ray along each axis, in spacings.
    pub reach: [f64; 3],
}

impl Fluid {
    /// It has no planes yet. `reach` is how far from a core the fluid may be.
    pub fn new(grid: Grid, reach: f64) -> Fluid {
        let words_in_a_plane = (grid.ny * grid.nz).div_ceil(64);
        let reach = Axis::ALL.map(|axis| ray_length(reach / grid.spacing(axis), grid.side(axis)));
        Fluid { grid, words: Vec::new(), words_in_a_plane, reach }
    }

    /// Adds the `words` of a plane, from the marks of its nodes.
    pub fn push(words: &mut Vec<u64>, marks: &[u8]) {
        const LOW_BITS: u64 = 0x0101_0101_0101_0101;
        let word = |marks: &[u8; 64]| {
            marks.as_chunks().0.iter().enumerate().fold(0, |word, (byte, &eight)| {
                let is_fluid = !u64::from_le_bytes(eight) >> EMPTY.ilog2() & LOW_BITS;
                // The product gathers the low bit of each byte into the top byte.
                word | is_fluid.wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * byte)
            })
        };
        let (whole, rest) = marks.as_chunks();
        words.extend(whole.iter().map(word));
        if !rest.is_empty() {
            words.push(word(&std::array::from_fn(|at| *rest.get(at).unwrap_or(&EMPTY))));
        }
    }

    /// Whether any fluid is within reach of the cells above the plane `ix`.
    pub fn is_near_plane(&self, ix: usize) -> bool {
        let (reach, nx) = (self.reach[0].ceil() as usize, self.grid.nx);
        (ix + nx - reach..=ix + nx + reach + 1).any(|plane| {
            let words = &self.words[plane % nx * self.words_in_a_plane..][..self.words_in_a_plane];
            words.iter().any(|&word| word != 0)
        })
    }

    /// Sends eight rays from the middle of a cell, across the line through it.
    pub fn enclosure(&self, lowest: Node, cell: &Cell) -> Enclosure {
        const D: f64 = FRAC_1_SQRT_2;
        const RAYS: [[f64; 2]; 8] =
            [[1., 0.], [D, D], [0., 1.], [-D, D], [-1., 0.], [-D, -D], [0., -1.], [D, -D]];
        let slopes = cell.slopes();
        let gradient = Axis::ALL.map(|axis| slopes[axis as usize] / self.grid.spacing(axis));
        // With this phase taken out, the gradients of the two parts are the core's principal axes.
        let square = gradient.iter().map(|slope| slope * slope).sum::<Complex64>().conj();
        // Either of these lies along a root of it, and the one that is taken suffers no cancellation.
        let size = square.norm_sqr().sqrt();
        let root = if square.re < 0.0 { (square - size) * Complex64::I } else { square + size };
        let turn = if size == 0.0 { Complex64::ONE } else { root / root.norm_sqr().sqrt() };
        let gradient = gradient.map(|slope| slope * turn);
        let axes = [gradient.map(|slope| slope.re), gradient.map(|slope| slope.im)];
        let [steep, gentle] = axes.map(|axis| axis.iter().map(|x| x * x).sum::<f64>().sqrt());
        if gentle == 0.0 {
            return Enclosure::Partial;
        }
        let (mut met, mut missed) = (0_u8, 0);
        for (ray, [a, b]) in RAYS.into_iter().enumerate() {
            let direction = [0, 1, 2].map(|i| a * axes[0][i] / steep + b * axes[1][i] / gentle);
            let meets = self.meets(lowest, direction);
            (met, missed) = (met | u8::from(meets) << ray, missed + u8::from(!meets));
            if missed > 5 {
                return Enclosure::None;
            }
        }
        // One ray may run through another core, but two neighbours may not.
        let is_surrounded = met | met.rotate_left(1) == u8::MAX;
        let is_whole = is_surrounded && gentle >= FLATTEST_CORE * steep;
        if is_whole { Enclosure::Whole } else { Enclosure::Partial }
    }

    fn meets(&self, lowest: Node, direction: [f64; 3]) -> bool {
        let longest = self.reach.into_iter().fold(0.0, f64::max);
        let count = longest.ceil().min(MOST_SAMPLES_ALONG_A_RAY);
        let sides = self.grid.sides();
        (1..=count as usize).rev().any(|sample| {
            let [ix, iy, iz] = [0, 1, 2].map(|axis| {
                let along = direction[axis] * self.reach[axis] * sample as f64 / count;
                // Half a spacing leads to the middle of the cell, and half more rounds to a node.
                let node = ((lowest[axis] + sides[axis] + 1) as f64 + along) as u32;
                (node % sides[axis] as u32) as usize
            });
            let place = iy * self.grid.nz + iz;
            self.words[ix * self.words_in_a_plane + place / 64] >> (place % 64) & 1 == 1
        })
    }
}
