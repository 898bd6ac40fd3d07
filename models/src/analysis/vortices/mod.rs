//! Lists the zeros of ψ that lie in the fluid: points in a plane, and lines in a volume.
//!
//! A zero is a cell round which the phase winds, as in Foster, Blakie and Davis, Phys. Rev. A 81,
//! 023623 (2010). The rules that reject ghost vortices, outside the fluid, are this program's own.
//!
//! The density at a zero cannot tell a core from a ghost, since both are empty. A core that fluid
//! encloses gives its net charge, unless a wall or a finger made it. Any other zero counts if fluid
//! closes around it within a few healing lengths.

mod cores;
mod criteria;
mod lines;
mod samples;
mod tracks;
mod zeros;

use std::cell::LazyCell;
use std::ops::Range;

use num_complex::{Complex32, Complex64};
use serde::Serialize;
use super_hydro_kernels::{Axis, Grid, HostField, ImageRequest};

use self::cores::Core;
use self::criteria::Criteria;
pub use self::lines::{LinePictures, VortexLine, vortex_length, vortex_lines};
use self::samples::{Quantised, Samples, Slice};
pub use self::tracks::{Sighting, Tracker};
use self::zeros::{Finder, Zero};
use super::host_potential::HostPotential;
use crate::{Projection, Result, Simulation};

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

/// The vortices of `field`, which is [`Simulation::host_field`]. In three dimensions they are the
/// points at which lines pierce the plane z = 0. In one there are none.
pub fn vortices(simulation: &Simulation, field: &HostField) -> Vec<Vortex> {
    let grid = simulation.grid();
    let slice = |component: usize| {
        let first = component * grid.points() + grid.nz / 2;
        Slice { field, first, stride: grid.nz, count: grid.nx * grid.ny }
    };
    let planes = Vec::from_iter((0..simulation.components()).map(slice));
    find(simulation, &planes, (Axis::Z, grid.nz / 2), 1)
}

/// As [`vortices`], from quantised pictures, so that the field stays on the device.
pub fn live_vortices(simulation: &mut Simulation) -> Result<Vec<Vortex>> {
    vortices_in_slice(simulation, Axis::Z, simulation.grid().nz / 2)
}

/// As [`live_vortices`], in the plane of nodes with this `index` along `normal`. Each vortex's x and y
/// are along the two axes of that plane.
pub fn vortices_in_slice(
    simulation: &mut Simulation,
    normal: Axis,
    index: usize,
) -> Result<Vec<Vortex>> {
    let grid = simulation.grid();
    if grid.dimensions == 1 {
        return Ok(Vec::new());
    }
    let [width, height] = normal.across().map(|axis| grid.side(axis));
    let bin = width.max(height).div_ceil(LONGEST_LIVE_SIDE);
    let boxes = Projection::Slice(normal, index).boxes(&grid, bin);
    let full_scale = (4.0 * simulation.density_scale()).max(f64::MIN_POSITIVE);
    let mut pictures = Vec::new();
    for component in 0..simulation.components() {
        let request = ImageRequest { boxes, component: Some(component), full_scale };
        pictures.push(simulation.solver().image(&request)?);
    }
    let planes = Vec::from_iter(pictures.iter().map(|image| Quantised::new(image, full_scale)));
    Ok(find(simulation, &planes, (normal, index), bin))
}

fn find(
    simulation: &Simulation,
    planes: &[impl Samples],
    (normal, index): (Axis, usize),
    bin: usize,
) -> Vec<Vortex> {
    let (grid, step_inputs) = (simulation.grid(), simulation.step_inputs());
    if grid.dimensions == 1 {
        return Vec::new();
    }
    let axes = normal.across();
    let flat = Grid::new(&axes.map(|axis| grid.side(axis)), &axes.map(|axis| grid.spacing(axis)));
    let threads = &simulation.backend().threads().for_bytes(size_of::<Complex32>() * flat.points());
    let typical: Vec<f64> = planes.iter().map(|plane| plane.typical_density(threads)).collect();
    // A slice may miss the cloud, and hold only noise.
    let elsewhere = if grid.nz > 1 { simulation.density_scale() } else { 0.0 };
    let criteria = Criteria::of(simulation, &typical, elsewhere);
    // It is slow to build, and only a wide core with a charge needs it.
    let host_potential = LazyCell::new(|| HostPotential::of(simulation).ok());
    let mut found = Vec::new();
    for (component, plane) in planes.iter().enumerate() {
        let Criteria { fluid, reach, gn, expelling } = criteria[component];
        let mut finder = Finder::new(plane, &flat, bin, reach, fluid, threads);
        let loose = threads.joined(finder.size[0], |rows| finder.scan(rows));
        finder.mark_unresolved(&loose);

        let highest: f64 = step_inputs.active_fingers().map(|one| one.height.max(0.0)).sum();
        let may_expel = highest >= expelling;
        let is_under_finger = |place| {
            let position = in_space(axes, finder.position(place), grid.position(normal, index));
            step_inputs.finger_potential(&grid, position) >= expelling
        };
        let potential = |pixel: [usize; 2]| {
            let node = in_space(axes, pixel.map(|along| along * bin), index);
            host_potential.as_ref().map_or(0.0, |known| known.at(component, node))
        };
        let fluid_level = LazyCell::new(|| potential(finder.densest_node()) + gn.max(0.0));
        let is_walled = |core: &Core| core.nodes().any(|node| potential(node) > *fluid_level);

        let (mut kept, mut settled) = (Vec::new(), Vec::new());
        let cores = cores::enclosed(&finder.marks, finder.size, threads);
        let with_zeros = |core| {
            let zeros = finder.zeros_of(core);
            let mut places = core.nodes().map(|node| node.map(|at| at as f64));
            let is_void = zeros.is_empty() || may_expel && places.any(is_under_finger);
            (!is_void).then_some((core, zeros))
        };
        let found_in = |part: Range<usize>| cores[part].iter().filter_map(with_zeros).collect();
        for (core, zeros) in threads.joined(cores.len(), found_in) {
            let are_plain = |zeros: &[Zero]| zeros.iter().all(|zero| finder.stands_alone(zero));
            // Two plain zeros are no noise even if opposite: they are a pair about to annihilate.
            if zeros.len() <= 2 && are_plain(&zeros) {
                kept.extend(&zeros);
            } else {
                let net = net_of(&zeros, finder.size);
                if !are_plain(&net) && is_walled(core) {
                    continue;
                }
                kept.extend(net);
            }
            settled.extend(zeros.iter().map(|zero| zero.cell));
        }
        settled.sort_unstable();
        let counts = |zero: &&Zero| {
            settled.binary_search(&zero.cell).is_err()
                && finder.stands_alone(zero)
                && !(may_expel && is_under_finger(finder.place(zero)))
        };
        kept.extend(
            threads.joined(loose.len(), |part| loose[part].iter().filter(counts).collect()),
        );
        kept.sort_unstable_by_key(|zero: &Zero| zero.cell);
        let vortex = |zero: &Zero| {
            let [x, y] = finder.position(finder.place(zero));
            Vortex { x, y, charge: zero.charge, component }
        };
        found.extend(threads.joined(kept.len(), |part| kept[part].iter().map(vortex).collect()));
    }
    found
}

/// The coordinates of a point of a plane that has these `axes`, and lies at `level` along the third.
fn in_space<T: Copy>(axes: [Axis; 2], point: [T; 2], level: T) -> [T; 3] {
    Axis::ALL.map(|axis| axes.iter().position(|own| *own == axis).map_or(level, |at| point[at]))
}

/// As many of one core's `zeros` as make up its net charge: those nearest to their middle.
fn net_of(zeros: &[Zero], size: [usize; 2]) -> Vec<Zero> {
    let charge: i32 = zeros.iter().map(|zero| zero.charge).sum();
    let offset = |zero: &Zero| {
        let [x, y] = [0, 1].map(|axis| {
            let (apart, side) =
                (zero.cell[axis] as f64 - zeros[0].cell[axis] as f64, size[axis] as f64);
            apart - side * (apart / side).round()
        });
        Complex64::new(x, y)
    };
    let middle = zeros.iter().map(offset).sum::<Complex64>() / zeros.len() as f64;
    let distance = |zero: &Zero| (offset(zero) - middle).norm_sqr();
    let mut net: Vec<Zero> =
        zeros.iter().copied().filter(|zero| zero.charge * charge > 0).collect();
    net.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    net.truncate(charge.unsigned_abs() as usize);
    net
}
