//! The velocity that tracers follow.

use serde::Serialize;
use super_hydro_kernels::{Axis, Flow, Grid};

use crate::{Projection, Result, Simulation};

/// The floor under the density, as a fraction of its mean.
const DENSITY_FLOOR: f64 = 1e-5;

/// Samples over `bin` by `bin` nodes, indexed `[ix, iy]`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct VelocityField {
    /// The sides of the simulation's grid, along the two axes of the picture.
    pub nodes: [usize; 2],
    pub bin: usize,
    /// The number of samples along each axis.
    pub size: [usize; 2],
    pub density: Vec<f32>,
    /// Along those axes, in fractions of the box per unit of time.
    pub velocity: [Vec<f32>; 2],
}

/// The current over the density, both summed over components, in the frame of the picture. Neither
/// side has more than `longest_side` samples. A volume is taken as a column along z.
pub fn velocity_field(
    simulation: &mut Simulation,
    longest_side: usize,
    projection: Projection,
) -> Result<VelocityField> {
    let grid = simulation.grid();
    let normal = projection.axis().unwrap_or(Axis::Z);
    let axes = normal.across();
    let (nodes, bin) = (axes.map(|axis| grid.side(axis)), bin_for(&grid, axes, longest_side));
    let boxes = projection.boxes(&grid, bin).averaged_along(normal);
    let Flow { size, density, current: mut velocity } =
        simulation.solver().flow_along(axes, &boxes)?;
    let size = axes.map(|axis| size[axis as usize]);
    // Short sums do not wait for each other.
    let sums = density.chunks(16).map(|part| part.iter().map(|&n| f64::from(n)).sum::<f64>());
    let mean = sums.sum::<f64>() / density.len() as f64;
    let floor = ((DENSITY_FLOOR * mean) as f32).max(f32::MIN_POSITIVE);
    let rotation = simulation.physics().rotation;
    let boxes_per_length = axes.map(|axis| (1.0 / grid.length(axis)) as f32);
    // The frame's speed along `axis`, at each sample of the picture's `other` axis.
    let frame_speeds = |axis: Axis, other: Axis| -> Vec<f32> {
        let (arm, sign) = (axis.other(), [1.0, -1.0, 0.0][axis as usize]);
        let centre = |sample: usize| {
            let (start, bin) = (boxes.first[arm as usize], boxes.bin[arm as usize]);
            let first = start + if arm == other { sample * bin } else { 0 };
            let end = (first + bin).min(grid.side(arm));
            (grid.position(arm, first) + grid.position(arm, end - 1)) / 2.0
        };
        let samples = 0..boxes.size()[other as usize];
        samples.map(|sample| (sign * rotation * centre(sample)) as f32).collect()
    };
    let (across, upwards) = (frame_speeds(axes[0], axes[1]), frame_speeds(axes[1], axes[0]));
    let [along_x, along_y] = velocity.each_mut().map(|plane| plane.chunks_exact_mut(size[1]));
    let rows = along_x.zip(along_y).zip(density.chunks_exact(size[1])).zip(upwards);
    for (((vx, vy), density), upwards) in rows {
        for (((vx, vy), density), across) in vx.iter_mut().zip(vy).zip(density).zip(&across) {
            let inverse = 1.0 / density.max(floor);
            *vx = (*vx * inverse + across) * boxes_per_length[0];
            *vy = (*vy * inverse + upwards) * boxes_per_length[1];
        }
    }
    Ok(VelocityField { nodes, bin, size, density, velocity })
}

/// Prefers a bin that divides both sides, which keeps the samples evenly spaced across the seam.
fn bin_for(grid: &Grid, axes: [Axis; 2], longest_side: usize) -> usize {
    let [width, height] = axes.map(|axis| grid.side(axis));
    let least = width.max(height).div_ceil(longest_side.max(1));
    let divides = |&bin: &usize| {
        width.is_multiple_of(bin) && (grid.dimensions == 1 || height.is_multiple_of(bin))
    };
    (least..2 * least).find(divides).unwrap_or(least)
}
