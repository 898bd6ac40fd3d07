//! The fluid in momentum space, and on other grids.

use std::cell::Cell;
use std::f64::consts::TAU;

use num_complex::Complex64;
use super_hydro_kernels::{Axis, Grid};

use super::fourier::Fourier;

/// `|ψ(k)|²`, summed over components and over the modes of each pixel.
#[derive(Debug, Clone, PartialEq)]
pub struct Momentum {
    pub size: [usize; 2],
    /// Each pixel's share of the norm, as `[ix, iy]`. The pixel at half the size holds k = 0.
    pub shares: Vec<f64>,
    /// The wavenumbers at the middle of the first pixel, and from one pixel to the next.
    pub first: [f64; 2],
    pub step: [f64; 2],
}

/// A picture for each of `longest_sides`, from one transform of `field`, which is
/// [`Simulation::field`](crate::Simulation::field).
pub fn momenta(grid: &Grid, mut field: Vec<Complex64>, longest_sides: &[usize]) -> Vec<Momentum> {
    transform(grid, &mut field);
    let total = field.iter().map(Complex64::norm_sqr).sum::<f64>().max(f64::MIN_POSITIVE);
    let picture = |&longest_side: &usize| {
        let bins = Axis::BOTH.map(|axis| grid.side(axis).div_ceil(longest_side.max(1)));
        let size = Axis::BOTH.map(|axis| grid.side(axis).div_ceil(bins[axis as usize]));
        let [columns, rows] = Axis::BOTH.map(|axis| {
            let (bin, pixels) = (bins[axis as usize] as i64, size[axis as usize] as i64);
            let pixel =
                |mode: i64| ((mode + bin / 2).div_euclid(bin) + pixels / 2).clamp(0, pixels - 1);
            modes(grid.side(axis)).map(|mode| pixel(mode) as usize).collect::<Vec<_>>()
        });
        let mut shares = vec![0.0; size[0] * size[1]];
        for (line, column) in field.chunks_exact(grid.ny).zip(columns.iter().cycle()) {
            for (mode, row) in line.iter().zip(&rows) {
                shares[column * size[1] + row] += mode.norm_sqr() / total;
            }
        }
        let step = Axis::BOTH.map(|axis| bins[axis as usize] as f64 * TAU / grid.length(axis));
        // An even number of modes cannot lie evenly about k = 0.
        let lag = bins.map(|bin| if bin % 2 == 0 { 0.5 / bin as f64 } else { 0.0 });
        let first = [0, 1].map(|axis| -((size[axis] / 2) as f64 + lag[axis]) * step[axis]);
        Momentum { size, shares, first, step }
    };
    longest_sides.iter().map(picture).collect()
}

/// `field`, which lies on the grid `from`, by Fourier interpolation on the grid `to`. Its modes keep
/// their numbers, and those that `to` lacks are lost.
pub fn resampled(mut field: Vec<Complex64>, from: &Grid, to: &Grid) -> Vec<Complex64> {
    if (from.nx, from.ny) == (to.nx, to.ny) {
        return field;
    }
    transform(from, &mut field);
    let [columns, rows] = Axis::BOTH.map(|axis| {
        let side = to.side(axis) as i64;
        let place =
            |mode: i64| (-side..side).contains(&(2 * mode)).then(|| mode.rem_euclid(side) as usize);
        modes(from.side(axis)).map(place).collect::<Vec<_>>()
    });
    let mut spread = vec![Complex64::ZERO; field.len() / from.points() * to.points()];
    for (old, new) in field.chunks_exact(from.points()).zip(spread.chunks_exact_mut(to.points())) {
        for (line, column) in old.chunks_exact(from.ny).zip(&columns) {
            for (mode, row) in line.iter().zip(&rows) {
                if let (Some(column), Some(row)) = (column, row) {
                    new[column * to.ny + row] = mode.conj() / from.points() as f64;
                }
            }
        }
    }
    // The inverse transform is the forward one between two conjugations.
    transform(to, &mut spread);
    spread.iter_mut().for_each(|value| *value = value.conj());
    spread
}

/// The number of each mode, in the order of a transform.
fn modes(side: usize) -> impl Iterator<Item = i64> {
    (0..side).map(move |index| index as i64 - if 2 * index < side { 0 } else { side as i64 })
}

fn transform(grid: &Grid, field: &mut [Complex64]) {
    let mut fourier = Fourier::new(grid);
    for plane in field.chunks_exact_mut(grid.points()) {
        let cells = Cell::from_mut(plane).as_slice_of_cells();
        for axis in Axis::BOTH {
            fourier.forward(axis, |node| cells[node].get(), |node, value| cells[node].set(value));
        }
    }
}
