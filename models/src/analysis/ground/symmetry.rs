//! The axes along which a cloud can move at no cost. The grid pins it there, but only faintly.

use num_complex::Complex64;
use super_hydro_kernels::{Axis, Grid, plan_ffts};

use crate::Simulation;
use crate::fourier::change_lines;

pub(super) fn free_axes(simulation: &Simulation) -> Vec<Axis> {
    let has_obstacles =
        simulation.step_inputs().active_fingers().count() > 0 || !simulation.walls().is_empty();
    let turns = simulation.physics().rotation != 0.0;
    let is_free = |&axis: &Axis| {
        simulation.compiled().is_uniform_along(axis)
            && (axis == Axis::Z || !(has_obstacles || turns))
    };
    simulation.grid().resolved_axes().filter(is_free).collect()
}

/// The index of the node that mirrors in the middle of the box make of this one, with the least
/// coordinate along each of `axes`.
pub(super) fn first_mirror_image(grid: &Grid, axes: &[Axis], index: usize) -> usize {
    let mut node = grid.node(index);
    for &axis in axes {
        let at = &mut node[axis as usize];
        *at = (*at).min(grid.side(axis) - *at);
    }
    grid.index(node)
}

/// The derivative of each component of `field`.
pub(super) fn slope(grid: &Grid, axis: Axis, mut field: Vec<Complex64>) -> Vec<Complex64> {
    let (side, wavenumbers) = (grid.side(axis), grid.wavenumbers(axis));
    let [forward, inverse] = plan_ffts(side);
    change_lines(grid, axis, &mut field, |lines| {
        forward.process(lines);
        for (mode, k) in lines.iter_mut().zip(wavenumbers.iter().cycle()) {
            *mode *= Complex64::I * (k / side as f64);
        }
        inverse.process(lines);
    });
    field
}
