//! A field, or a quantised picture of one, as the search for vortices reads it.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use num_complex::Complex64;
use super_hydro_kernels::{HostField, Image, Threads};

use crate::observables::per;

/// One component's values in a plane, in the order of an array.
pub(super) trait Samples: Sync + Sized {
    fn count(&self) -> usize;
    fn part(&self, places: Range<usize>) -> Self;
    fn density(&self, index: usize) -> f64;
    fn value(&self, index: usize) -> Complex64;
    /// `Σn` and `Σn²`.
    fn density_sums(&self) -> [f64; 2];
    /// Writes the [`marks`] of every node.
    fn mark(&self, floor: f64, fluid: f64, plane: &mut [u8]);

    /// The density that a particle sees on average, `Σn² / Σn`.
    fn typical_density(&self, threads: &Threads) -> f64 {
        // The parts do not depend on the threads, so neither does the rounding.
        const PART: usize = 1 << 15;
        let starts = (0..self.count()).step_by(PART);
        let part = |start: usize| self.part(start..self.count().min(start + PART));
        typical_density(&threads.map(starts, |_, start| part(start).density_sums()))
    }
}

/// [`Samples::typical_density`], from the sums of each part.
pub(super) fn typical_density(sums: &[[f64; 2]]) -> f64 {
    let [first, second] = [0, 1].map(|power| sums.iter().map(|own| own[power]).sum());
    per(second, first)
}

/// A cell can hold a zero only if its corners have all these marks between them.
pub(super) const EVERY_SIGN: u8 = 0b1111;
/// Above the floor of noise.
const OCCUPIED: u8 = 1 << 4;
/// Too thin to be fluid.
pub(super) const EMPTY: u8 = 1 << 5;
/// The marks of a cell that is worth a look.
pub(super) const WANTED: u8 = EVERY_SIGN | OCCUPIED;

/// The places of the `flags` that are not 0. Nearly all are, so it skips them in runs.
pub(super) fn set_places(flags: &[u8]) -> impl Iterator<Item = usize> {
    const RUN: usize = 16;
    let (runs, rest) = flags.as_chunks::<RUN>();
    let busy = runs.iter().enumerate().filter(|(_, run)| **run != [0; RUN]);
    let places = busy.flat_map(|(run, _)| run * RUN..(run + 1) * RUN);
    places.chain(flags.len() - rest.len()..flags.len()).filter(|&place| flags[place] != 0)
}

fn marks(is_left: bool, is_below: bool, is_occupied: bool, is_empty: bool) -> u8 {
    let signs = (1 + u8::from(is_left)) | (4 + 4 * u8::from(is_below));
    signs | (OCCUPIED * u8::from(is_occupied)) | (EMPTY * u8::from(is_empty))
}

/// Writes the marks of `values`.
fn mark(values: impl Iterator<Item = Complex64>, floor: f64, fluid: f64, plane: &mut [u8]) {
    for (mark, psi) in plane.iter_mut().zip(values) {
        let density = psi.norm_sqr();
        *mark = marks(psi.re <= 0.0, psi.im < 0.0, density > floor, density <= fluid);
    }
}

fn density_sums(values: impl Iterator<Item = Complex64>) -> [f64; 2] {
    values
        .map(|psi| psi.norm_sqr())
        .fold([0.0; 2], |[first, second], n| [first + n, second + n * n])
}

/// One component of a field, at one z.
pub(super) struct Slice<'a> {
    pub field: &'a HostField,
    pub first: usize,
    pub stride: usize,
    pub count: usize,
}

impl Slice<'_> {
    fn values(&self) -> impl Iterator<Item = Complex64> {
        (0..self.count).map(|index| self.value(index))
    }
}

impl Samples for Slice<'_> {
    fn count(&self) -> usize {
        self.count
    }

    fn part(&self, places: Range<usize>) -> Self {
        Slice { first: self.first + places.start * self.stride, count: places.len(), ..*self }
    }

    fn density(&self, index: usize) -> f64 {
        self.value(index).norm_sqr()
    }

    fn value(&self, index: usize) -> Complex64 {
        self.field.get(self.first + index * self.stride)
    }

    fn density_sums(&self) -> [f64; 2] {
        density_sums(self.values())
    }

    fn mark(&self, floor: f64, fluid: f64, plane: &mut [u8]) {
        mark(self.values(), floor, fluid, plane);
    }
}

impl Samples for &[Complex64] {
    fn count(&self) -> usize {
        self.len()
    }

    fn part(&self, places: Range<usize>) -> Self {
        &self[places]
    }

    fn density(&self, index: usize) -> f64 {
        self[index].norm_sqr()
    }

    fn value(&self, index: usize) -> Complex64 {
        self[index]
    }

    fn density_sums(&self) -> [f64; 2] {
        density_sums(self.iter().copied())
    }

    fn mark(&self, floor: f64, fluid: f64, plane: &mut [u8]) {
        mark(self.iter().copied(), floor, fluid, plane);
    }
}

pub(super) struct Quantised<'a> {
    density: &'a [u16],
    phase: &'a [u8],
    /// The density of one level.
    unit: f64,
}

impl<'a> Quantised<'a> {
    pub fn new(image: &'a Image, full_scale: f64) -> Self {
        let unit = full_scale / f64::from(u16::MAX);
        Quantised { density: &image.density, phase: &image.phase, unit }
    }
}

impl Samples for Quantised<'_> {
    fn count(&self) -> usize {
        self.density.len()
    }

    fn part(&self, places: Range<usize>) -> Self {
        Quantised { density: &self.density[places.clone()], phase: &self.phase[places], ..*self }
    }

    fn density(&self, index: usize) -> f64 {
        f64::from(self.density[index]) * self.unit
    }

    #[inline(always)]
    fn value(&self, index: usize) -> Complex64 {
        // Half a level of phase turns the whole field, and keeps every value off the axes.
        static TURNS: LazyLock<[Complex64; 256]> = LazyLock::new(|| {
            std::array::from_fn(|level| Complex64::cis(TAU * (level as f64 + 0.5) / 256.0))
        });
        let amplitude = f64::from(self.density[index]).max(0.1).sqrt();
        TURNS[usize::from(self.phase[index])] * amplitude
    }

    fn density_sums(&self) -> [f64; 2] {
        // Sums of 32 bits are vectorised well, and hold the halves of so many squares.
        let of_chunk = |levels: &[u16]| {
            levels.iter().fold([0_u32; 3], |[first, high, low], &level| {
                let square = u32::from(level).wrapping_mul(level.into());
                let add = |sum: u32, part: u16| sum.wrapping_add(part.into());
                [add(first, level), add(high, (square >> 16) as u16), add(low, square as u16)]
            })
        };
        let (mut first, mut second) = (0, 0);
        for [own, high, low] in self.density.chunks(1 << 16).map(|one| of_chunk(one).map(u64::from))
        {
            (first, second) = (first + own, second + (high << 16) + low);
        }
        [first as f64 * self.unit, second as f64 * self.unit * self.unit]
    }

    fn mark(&self, floor: f64, fluid: f64, plane: &mut [u8]) {
        let [floor, fluid] = [floor, fluid].map(|density| (density / self.unit) as u16);
        let pixels = self.phase.iter().zip(self.density);
        for (mark, (&phase, &density)) in plane.iter_mut().zip(pixels) {
            *mark = marks(
                phase.wrapping_sub(64) < 128,
                phase >= 128,
                density > floor,
                density <= fluid,
            );
        }
    }
}
