//! Finds the cells around which the phase winds, and keeps those that lie in the fluid.
//!
//! The density at a zero of ψ cannot tell a core from a ghost, since both are empty. A core is
//! told by the fluid that closes around it within a few healing lengths.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::sync::LazyLock;

use num_complex::Complex64;
use serde::Serialize;
use super_hydro_kernels::{Axis, Grid, Image, ImageRequest};

use super::landscape::finger_potential;
use super::{healing_length, per};
use crate::{Result, Simulation};

/// Fluid is where the density is above this fraction of the component's typical one.
const FLUID: f64 = 0.05;
/// A component thinner than this fraction of the other is noise.
const NOISE: f64 = 1e-8;
/// How far from a core the fluid may be, in healing lengths.
const REACH: f64 = 3.0;
/// Below this ratio of its axes, a core is a stretch of a dark soliton, where noise makes zeros.
const FLATTEST_CORE: f64 = 0.04;
const MOST_SAMPLES_ALONG_A_RAY: f64 = 6.0;
/// A live picture has at most this many pixels along a side.
const LONGEST_LIVE_SIDE: usize = 1024;

/// A quantised vortex.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Vortex {
    /// Physical coordinates, inside the box.
    pub x: f64,
    pub y: f64,
    /// 1 if anticlockwise, else -1. A multiple vortex is listed as several single ones.
    pub charge: i32,
    pub component: usize,
}

/// The vortices of `field`, which is [`Simulation::field`].
pub fn vortices(simulation: &Simulation, field: &[Complex64]) -> Vec<Vortex> {
    let planes: Vec<_> = field.chunks_exact(simulation.grid().points()).collect();
    find(simulation, &planes, 1)
}

/// As [`vortices`], from quantised pictures, so that the field stays on the device.
pub fn live_vortices(simulation: &mut Simulation) -> Result<Vec<Vortex>> {
    let grid = simulation.grid();
    let bin = grid.nx.max(grid.ny).div_ceil(LONGEST_LIVE_SIDE);
    let full_scale = (4.0 * simulation.density_scale()).max(f64::MIN_POSITIVE);
    let mut pictures = Vec::new();
    for component in 0..simulation.components() {
        let request = ImageRequest { bin, component: Some(component), full_scale };
        let image = simulation.solver().image(&request)?;
        pictures.push(Quantised { image, unit: full_scale / f64::from(u16::MAX) });
    }
    Ok(find(simulation, &pictures, bin))
}

/// One component's values, indexed `[ix, iy]`.
trait Samples {
    fn density(&self, index: usize) -> f64;
    fn value(&self, index: usize) -> Complex64;
    /// The density that a particle sees on average, `Σn² / Σn`.
    fn typical_density(&self) -> f64;
    /// Writes the [`marks`] of the row that starts at `first`.
    fn mark_row(&self, first: usize, floor: f64, row: &mut [u8]);
}

/// A cell can hold a vortex only if its corners have every mark between them.
const EVERY_MARK: u8 = 0b11111;

fn marks(is_left: bool, is_below: bool, is_occupied: bool) -> u8 {
    (1 + u8::from(is_left)) | (4 + 4 * u8::from(is_below)) | (16 * u8::from(is_occupied))
}

impl Samples for &[Complex64] {
    fn density(&self, index: usize) -> f64 {
        self[index].norm_sqr()
    }

    fn value(&self, index: usize) -> Complex64 {
        self[index]
    }

    fn typical_density(&self) -> f64 {
        let densities = self.iter().map(Complex64::norm_sqr);
        per(densities.clone().map(|n| n * n).sum(), densities.sum())
    }

    fn mark_row(&self, first: usize, floor: f64, row: &mut [u8]) {
        for (mark, psi) in row.iter_mut().zip(&self[first..]) {
            *mark = marks(psi.re <= 0.0, psi.im < 0.0, psi.norm_sqr() > floor);
        }
    }
}

struct Quantised {
    image: Image,
    /// The density of one level.
    unit: f64,
}

impl Samples for Quantised {
    fn density(&self, index: usize) -> f64 {
        f64::from(self.image.density[index]) * self.unit
    }

    fn value(&self, index: usize) -> Complex64 {
        // Half a level of phase turns the whole field, and keeps every value off the axes.
        static TURNS: LazyLock<[Complex64; 256]> = LazyLock::new(|| {
            std::array::from_fn(|level| Complex64::cis(TAU * (level as f64 + 0.5) / 256.0))
        });
        let amplitude = f64::from(self.image.density[index]).max(0.1).sqrt();
        TURNS[usize::from(self.image.phase[index])] * amplitude
    }

    fn typical_density(&self) -> f64 {
        let sums = |(first, second): (u64, u64), &level: &u16| {
            let level = u64::from(level);
            (first.wrapping_add(level), second.wrapping_add(level.wrapping_mul(level)))
        };
        let (first, second) = self.image.density.iter().fold((0, 0), sums);
        per(second as f64, first as f64) * self.unit
    }

    fn mark_row(&self, first: usize, floor: f64, row: &mut [u8]) {
        let floor = (floor / self.unit) as u16;
        let pixels = self.image.phase[first..].iter().zip(&self.image.density[first..]);
        for (mark, (&phase, &density)) in row.iter_mut().zip(pixels) {
            *mark = marks(phase.wrapping_sub(64) < 128, phase >= 128, density > floor);
        }
    }
}

fn find(simulation: &Simulation, planes: &[impl Samples], bin: usize) -> Vec<Vortex> {
    let (grid, drive) = (simulation.grid(), simulation.drive());
    let typical: Vec<f64> = planes.iter().map(Samples::typical_density).collect();
    let densest = typical.iter().copied().fold(0.0, f64::max);
    let mut found = Vec::new();
    for (component, plane) in planes.iter().enumerate() {
        let gn = drive.interaction[component][component] * typical[component];
        // The other component fills a core, and widens it.
        let reach = REACH * planes.len() as f64 * healing_length(simulation, gn);
        let fluid = (FLUID * typical[component]).max(NOISE * densest);
        let finder = Finder::new(plane, &grid, bin, reach, fluid);
        // Without interaction, the fluid has no sharp edge under a finger.
        let expelling = if gn > 0.0 { gn.max(simulation.physics().mu) } else { f64::INFINITY };
        finder.scan(|[x, y], charge| {
            if finger_potential(&drive, &grid, [x, y]) < expelling {
                found.push(Vortex { x, y, charge, component });
            }
        });
    }
    found
}

struct Finder<'a, S> {
    samples: &'a S,
    grid: &'a Grid,
    bin: usize,
    size: [usize; 2],
    /// The length of a ray along each axis, in samples.
    reach: [f64; 2],
    fluid: f64,
}

impl<'a, S: Samples> Finder<'a, S> {
    fn new(samples: &'a S, grid: &'a Grid, bin: usize, reach: f64, fluid: f64) -> Self {
        let size = grid.binned(bin);
        let reach = Axis::BOTH.map(|axis| {
            let samples = reach / (grid.spacing(axis) * bin as f64);
            samples.max(2.0).min(size[axis as usize] as f64 / 4.0)
        });
        Finder { samples, grid, bin, size, reach, fluid }
    }

    fn scan(&self, mut report: impl FnMut([f64; 2], i32)) {
        let [nx, ny] = self.size;
        // The density at the corners of the cell that holds a triple vortex.
        let floor = self.fluid * (0.5 / self.reach[0].max(self.reach[1])).powi(6).min(1e-3);
        let mark = |ix: usize, row: &mut [u8]| {
            self.samples.mark_row(ix % nx * ny, floor, &mut row[..ny]);
            row[ny] = row[0];
        };
        let (mut left, mut right, mut cells) = (vec![0; ny + 1], vec![0; ny + 1], vec![0; ny]);
        mark(0, &mut right);
        for ix in 0..nx {
            std::mem::swap(&mut left, &mut right);
            mark(ix + 1, &mut right);
            let edges = |from: usize| left[from..].iter().zip(&right[from..]).map(|(a, b)| a | b);
            for (cell, (below, above)) in cells.iter_mut().zip(edges(0).zip(edges(1))) {
                *cell = below | above;
            }
            if !cells.contains(&EVERY_MARK) {
                continue;
            }
            for iy in (0..ny).filter(|&iy| cells[iy] == EVERY_MARK) {
                if let Some((position, charge)) = self.vortex_in(ix, iy) {
                    report(position, charge);
                }
            }
        }
    }

    fn vortex_in(&self, ix: usize, iy: usize) -> Option<([f64; 2], i32)> {
        let [nx, ny] = self.size;
        let (right, above) = ((ix + 1) % nx, (iy + 1) % ny);
        let corners = [(ix, iy), (right, iy), (right, above), (ix, above)]
            .map(|(ix, iy)| self.samples.value(ix * ny + iy));
        let charge: i32 = (0..4).map(|side| crossing(corners[side], corners[(side + 1) % 4])).sum();
        if charge == 0 || self.is_flat(corners) {
            return None;
        }
        let [x, y] = bilinear_zero(corners);
        let place = [ix as f64 + x, iy as f64 + y];
        let position = Axis::BOTH.map(|axis| {
            let node = (place[axis as usize] + 0.5) * self.bin as f64 - 0.5;
            let length = self.grid.length(axis);
            (node * self.grid.spacing(axis)) % length - length / 2.0
        });
        self.is_surrounded(place).then_some((position, charge))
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
