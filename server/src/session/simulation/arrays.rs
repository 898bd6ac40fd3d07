//! ψ, the reservoirs and the modes as `.npy` files, within the limit on their size.

use super_hydro_client::wire::{self, Code};
use super_hydro_models::analysis::Mode;
use super_hydro_models::{Simulation, io};

use crate::recording::reservoir_index;
use crate::session::error::SimulationError;
use crate::session::limits::Limits;

pub fn field(simulation: &mut Simulation, limits: &Limits) -> Result<wire::Field, SimulationError> {
    array(simulation, None, limits)
}

pub fn reservoir(
    simulation: &mut Simulation,
    name: &str,
    limits: &Limits,
) -> Result<wire::Field, SimulationError> {
    array(simulation, Some(reservoir_index(simulation, name)?), limits)
}

fn array(
    simulation: &mut Simulation,
    reservoir: Option<usize>,
    limits: &Limits,
) -> Result<wire::Field, SimulationError> {
    let (components, parts) = reservoir.map_or((simulation.components(), 2), |_| (1, 1));
    let bytes = parts * components * real_bytes(simulation);
    check_size(bytes, limits)?;
    let shape = io::field_shape(components, simulation.grid());
    let mut npy = io::npy_header(&shape, simulation.precision(), reservoir.is_none());
    npy.reserve_exact(bytes);
    simulation.read_packed(reservoir, |piece| npy.extend_from_slice(piece))?;
    Ok(wire::Field { id: None, time: simulation.time(), step: simulation.steps(), npy })
}

/// Fails if so many modes could not be sent.
pub fn check_modes(
    simulation: &Simulation,
    count: usize,
    limits: &Limits,
) -> Result<(), SimulationError> {
    check_size((4 * simulation.components() * real_bytes(simulation)).saturating_mul(count), limits)
}

/// u and v of each mode, as `[mode, 2, …]`.
pub fn modes(simulation: &Simulation, modes: Vec<Mode>) -> Vec<u8> {
    let shape = [vec![modes.len(), 2], simulation.field_shape()].concat();
    let mut npy = io::npy_header(&shape, simulation.precision(), true);
    for part in modes.into_iter().flat_map(|mode| [mode.u, mode.v]) {
        npy.extend(io::pack_field(&part, simulation.precision()));
    }
    npy
}

/// The size of ψ and the reservoirs together.
pub fn state_bytes(simulation: &Simulation) -> usize {
    (2 * simulation.components() + simulation.reservoir_names().len()) * real_bytes(simulation)
}

/// The size of one real number at each node.
fn real_bytes(simulation: &Simulation) -> usize {
    simulation.precision().bytes() * simulation.grid().points()
}

fn check_size(bytes: usize, limits: &Limits) -> Result<(), SimulationError> {
    if bytes <= limits.field_bytes() {
        return Ok(());
    }
    let (size, limit) = (bytes.div_ceil(1 << 20), limits.field_mb);
    let text = format!(
        "The field is {size} MB, and the limit is {limit} (limits.field_mb). Raise that on the \
         server, or use a headless run."
    );
    Err(SimulationError::refused(Code::Limit, text))
}
