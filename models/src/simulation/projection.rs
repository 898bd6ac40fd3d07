//! The ways to show a fluid as a picture.

use super_hydro_kernels::{Axis, Boxes, Grid};

/// In one and two dimensions, a slice and a column along z are both the whole fluid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Projection {
    /// The plane of nodes with this index along the axis.
    Slice(Axis, usize),
    /// The mean along the axis.
    Column(Axis),
    Volume,
}

impl Projection {
    /// The plane z = 0, or the nearest one below it.
    pub fn middle(grid: &Grid) -> Projection {
        Projection::Slice(Axis::Z, grid.nz / 2)
    }

    /// Whether `grid` has what it shows.
    pub fn fits(self, grid: &Grid) -> bool {
        let has_axis = |axis| axis == Axis::Z || grid.dimensions == 3;
        match self {
            Projection::Slice(axis, index) => has_axis(axis) && index < grid.side(axis),
            Projection::Column(axis) => has_axis(axis),
            Projection::Volume => grid.dimensions == 3,
        }
    }

    /// The axis along which a plane is seen.
    pub fn axis(self) -> Option<Axis> {
        match self {
            Projection::Slice(axis, _) | Projection::Column(axis) => Some(axis),
            Projection::Volume => None,
        }
    }

    /// The axes of its pictures.
    pub fn axes(self) -> Vec<Axis> {
        self.axis().map_or(Axis::ALL.into(), |axis| axis.across().into())
    }

    /// Pixels of `bin` nodes along each of its axes.
    pub fn boxes(self, grid: &Grid, bin: usize) -> Boxes {
        let volume = Boxes::volume(grid, bin);
        match self {
            Projection::Slice(axis, index) => volume.sliced(axis, index),
            Projection::Column(axis) => volume.averaged_along(axis),
            Projection::Volume => volume,
        }
    }

    /// What turns a pixel's mean into the integral that a column stands for.
    pub fn depth(self, grid: &Grid) -> f64 {
        if let Projection::Column(axis) = self { grid.length(axis) } else { 1.0 }
    }
}
