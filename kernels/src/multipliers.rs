//! Builds the Fourier-space tables that a solver keeps on its device.

use std::f64::consts::PI;

use num_complex::Complex64;

use crate::backend::Precision;
use crate::device::{Multiplier, Table};
use crate::equation::{Dispersion, Dynamics};
use crate::grid::{Axis, Grid};

/// `table` along `axis` for a separable dispersion, one multiplier for each component.
pub(crate) fn along(
    table: Table,
    axis: Axis,
    grid: &Grid,
    dynamics: &Dynamics,
    precision: Precision,
) -> Vec<Multiplier> {
    let line = |dispersion: &Dispersion| {
        let factor = |mode| match (table, dispersion) {
            (Table::Momentum, _) => grid.wavenumber(axis, mode).into(),
            (Table::NearCutOff, _) => {
                let of_nyquist = grid.wavenumber(axis, mode).abs() * grid.spacing(axis) / PI;
                f64::from(of_nyquist > 0.8).into()
            }
            (Table::VelocityX | Table::VelocityY, Dispersion::Separable { velocity, .. }) => {
                velocity[axis as usize][mode].into()
            }
            (_, Dispersion::Separable { energy, .. }) => {
                of_energy(table, energy[axis as usize][mode], dynamics, precision)
            }
            (_, Dispersion::Plane { .. }) => unreachable!("the solver uses planes for these"),
        };
        Multiplier::Line {
            factors: (0..grid.side(axis)).map(factor).collect(),
            shear: shear(table, axis, dynamics),
        }
    };
    dynamics.dispersions.iter().map(line).collect()
}

/// `table` over both axes, without rotation, one multiplier for each component.
pub(crate) fn planes(
    table: Table,
    grid: &Grid,
    dynamics: &Dynamics,
    precision: Precision,
) -> Vec<Multiplier> {
    let plane = |dispersion: &Dispersion| {
        let factor = |index: usize| {
            let (ix, iy) = (index / grid.ny, index % grid.ny);
            match table {
                Table::VelocityX => dispersion.velocity(grid, Axis::X, ix, iy).into(),
                Table::VelocityY => dispersion.velocity(grid, Axis::Y, ix, iy).into(),
                _ => of_energy(table, dispersion.energy(grid, ix, iy), dynamics, precision),
            }
        };
        Multiplier::Plane((0..grid.points()).map(factor).collect())
    };
    dynamics.dispersions.iter().map(plane).collect()
}

/// Half a step of the rotation alone, along `axis`.
pub(crate) fn half_turn(axis: Axis, grid: &Grid, dynamics: &Dynamics) -> Vec<Multiplier> {
    let multiplier = Multiplier::Line {
        factors: vec![Complex64::ONE; grid.side(axis)],
        shear: shear(Table::HalfStep, axis, dynamics),
    };
    vec![multiplier; dynamics.dispersions.len()]
}

/// The fraction of a time step that `table` advances.
fn fraction(table: Table) -> f64 {
    match table {
        Table::FullStep => 1.0,
        Table::HalfStep | Table::HalfTurn => 0.5,
        Table::HalfStepBack => -0.5,
        Table::Momentum
        | Table::NearCutOff
        | Table::Energy
        | Table::VelocityX
        | Table::VelocityY => 0.0,
    }
}

fn shear(table: Table, axis: Axis, dynamics: &Dynamics) -> Complex64 {
    let sign = match axis {
        Axis::X => -1.0,
        Axis::Y => 1.0,
    };
    dynamics.swirl * (sign * fraction(table) * dynamics.dt)
}

fn of_energy(table: Table, energy: f64, dynamics: &Dynamics, precision: Precision) -> Complex64 {
    if table == Table::Energy {
        return energy.into();
    }
    let factor = (dynamics.rate * (energy * dynamics.dt * fraction(table))).exp();
    // A mode that one step damps below the rounding error holds only noise, which stepping back
    // would amplify. Its true value is smaller than that noise would become.
    let lost = table == Table::HalfStepBack && factor.norm_sqr() * precision.epsilon() > 1.0;
    if lost { Complex64::ZERO } else { factor }
}
