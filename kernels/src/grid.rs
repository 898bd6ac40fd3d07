//! The periodic grid and its coordinates.

use std::f64::consts::TAU;

/// One of the two directions of the grid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Axis {
    X = 0,
    Y = 1,
}

impl Axis {
    pub const BOTH: [Axis; 2] = [Axis::X, Axis::Y];

    pub fn other(self) -> Axis {
        match self {
            Axis::X => Axis::Y,
            Axis::Y => Axis::X,
        }
    }
}

/// A periodic grid whose node `i` lies at `i dx - Lx/2`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Grid {
    pub nx: usize,
    pub ny: usize,
    pub dx: f64,
    pub dy: f64,
}

impl Grid {
    pub fn points(&self) -> usize {
        self.nx * self.ny
    }

    pub fn cell_area(&self) -> f64 {
        self.dx * self.dy
    }

    /// The number of nodes along `axis`.
    pub fn side(&self, axis: Axis) -> usize {
        [self.nx, self.ny][axis as usize]
    }

    pub fn spacing(&self, axis: Axis) -> f64 {
        [self.dx, self.dy][axis as usize]
    }

    /// The period along `axis`.
    pub fn length(&self, axis: Axis) -> f64 {
        self.side(axis) as f64 * self.spacing(axis)
    }

    pub fn position(&self, axis: Axis, index: usize) -> f64 {
        index as f64 * self.spacing(axis) - self.length(axis) / 2.0
    }

    /// The wavenumber of Fourier mode `index`. The Nyquist mode is negative.
    pub fn wavenumber(&self, axis: Axis, index: usize) -> f64 {
        let side = self.side(axis);
        let folded = if 2 * index < side { index as f64 } else { index as f64 - side as f64 };
        TAU * folded / self.length(axis)
    }

    pub fn positions(&self, axis: Axis) -> Vec<f64> {
        (0..self.side(axis)).map(|index| self.position(axis, index)).collect()
    }

    pub fn wavenumbers(&self, axis: Axis) -> Vec<f64> {
        (0..self.side(axis)).map(|index| self.wavenumber(axis, index)).collect()
    }

    /// The size of a picture in which each pixel covers `bin` by `bin` nodes.
    pub fn binned(&self, bin: usize) -> [usize; 2] {
        [self.nx.div_ceil(bin), self.ny.div_ceil(bin)]
    }
}
