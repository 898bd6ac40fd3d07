//! Follows the zero lines of ψ through a three-dimensional fluid.
//!
//! The field is read some planes of constant x at a time, and only one bit is kept for each node. A
//! live view reads quantised pictures instead, so that the field stays on its device.

mod cell;
mod fluid;
mod join;
mod scan;
mod slab;

use super_hydro_kernels::{Axis, Boxes, Grid, Image, ImageRequest};

pub use self::join::VortexLine;
use self::scan::Scan;
use self::slab::Slab;
use super::criteria::Criteria;
use super::samples::{self, Quantised, Samples};
use crate::{Result, Simulation};

/// The pictures of a larger grid are binned.
const MOST_LIVE_VOXELS: usize = 1 << 22;

/// The vortex lines of every component. There are none in one or two dimensions.
pub fn vortex_lines(simulation: &mut Simulation) -> Result<Vec<VortexLine>> {
    let (grid, step_inputs) = (simulation.grid(), simulation.step_inputs());
    if grid.dimensions < 3 {
        return Ok(Vec::new());
    }
    let (mut slab, mut typical) = (Slab::new(simulation), Vec::new());
    for component in 0..simulation.components() {
        let sums = slab.joined((simulation, component), |planes, slab| {
            planes.map(|ix| slab.plane(ix).density_sums()).collect()
        })?;
        typical.push(samples::typical_density(&sums));
    }
    let mut lines = Vec::new();
    for (component, criteria) in Criteria::of(simulation, &typical, 0.0).into_iter().enumerate() {
        let mut scan = Scan::new(grid, &step_inputs, criteria);
        scan.set_fluid(slab.joined((simulation, component), |planes, slab| {
            scan.fluid_in(planes, |ix| slab.plane(ix))
        })?);
        let segments = slab.joined((simulation, component), |planes, slab| {
            scan.segments(planes, |ix| slab.plane(ix))
        })?;
        lines.extend(join::lines(&grid, &segments, component));
    }
    Ok(lines)
}

/// The total length of [`vortex_lines`].
pub fn vortex_length(simulation: &mut Simulation) -> Result<f64> {
    Ok(vortex_lines(simulation)?.iter().fold(0.0, |sum, line| sum + line.length))
}

/// A volume of each component, in which a live view finds the lines. It may show them too.
pub struct LinePictures(pub Vec<(ImageRequest, Image)>);

impl LinePictures {
    /// There are none in one or two dimensions.
    pub fn take(simulation: &mut Simulation) -> Result<LinePictures> {
        let (grid, components) = (simulation.grid(), simulation.components());
        let mut sizes = (1..).map(|bin| Boxes::volume(&grid, bin));
        let fits = |boxes: &Boxes| boxes.size().iter().product::<usize>() <= MOST_LIVE_VOXELS;
        let Some(boxes) = sizes.find(fits).filter(|_| grid.dimensions == 3) else {
            return Ok(LinePictures(Vec::new()));
        };
        let full_scale = (2.0 * simulation.density_scale()).max(f64::MIN_POSITIVE);
        let picture = |index| {
            let component = Some(index).filter(|_| components > 1);
            let request = ImageRequest { boxes, component, full_scale };
            Ok((request, simulation.solver().image(&request)?))
        };
        (0..components).map(picture).collect::<Result<_>>().map(LinePictures)
    }

    /// As [`vortex_lines`].
    pub fn lines(&self, simulation: &Simulation) -> Vec<VortexLine> {
        let Some((ImageRequest { boxes, full_scale, .. }, first)) = self.0.first() else {
            return Vec::new();
        };
        let (own, step_inputs) = (simulation.grid(), simulation.step_inputs());
        let spacings = Axis::ALL.map(|axis| own.length(axis) / first.size[axis as usize] as f64);
        let grid = Grid::new(&first.size, &spacings);
        let plane = |component: usize, ix: usize| {
            let nodes = grid.ny * grid.nz;
            Quantised::new(&self.0[component].1, *full_scale).part(ix * nodes..(ix + 1) * nodes)
        };
        let threads = simulation.backend().threads();
        let typical =
            |(_, image): &(_, Image)| Quantised::new(image, *full_scale).typical_density(threads);
        let (typical, mut lines) = (Vec::from_iter(self.0.iter().map(typical)), Vec::new());
        for (component, own) in Criteria::of(simulation, &typical, 0.0).into_iter().enumerate() {
            let mut scan = Scan::new(grid, &step_inputs, own);
            let read = |ix: usize| plane(component, ix % grid.nx);
            scan.set_fluid(threads.joined(grid.nx, |planes| scan.fluid_in(planes, read)));
            let found = threads.joined(grid.nx, |planes| scan.segments(planes, read));
            lines.extend(join::lines(&grid, &found, component));
        }
        // A voxel lies at the middle of its nodes.
        let shift = Axis::ALL.map(|axis| own.spacing(axis) * (boxes.bin[0] - 1) as f64 / 2.0);
        for point in lines.iter_mut().flat_map(|line| &mut line.points) {
            *point = [0, 1, 2].map(|axis| point[axis] + shift[axis]);
        }
        lines
    }
}
