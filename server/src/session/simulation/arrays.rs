//! ψ, the reservoirs and the modes as `.npy` files, within the limit on their size.

use super_hydro_client::wire::{self, Code};
use super_hydro_models::analysis::Mode;
use super_hydro_models::{Error, Simulation, io};

use crate::recording::reservoir_index;
use crate::session::error::SimulationError;
use crate::session::limits::Limits;

/// More bytes than the header of a file takes.
const HEADER: usize = 256;

pub fn field(simulation: &mut Simulation, limits: &Limits) -> Result<wire::Field, SimulationError> {
    let mut npy = room_for(2 * simulation.components() * real_bytes(simulation), limits)?;
    let written = io::write_field(&mut npy, &simulation.field_shape(), &simulation.psi()?);
    message(simulation, written.map(|()| npy))
}

pub fn reservoir(
    simulation: &mut Simulation,
    name: &str,
    limits: &Limits,
) -> Result<wire::Field, SimulationError> {
    let index = reservoir_index(simulation, name)?;
    let mut npy = room_for(real_bytes(simulation), limits)?;
    let (shape, values) = (io::field_shape(1, simulation.grid()), simulation.reservoir(index)?);
    let written = io::write_real_npy(&mut npy, &shape, &values, simulation.precision());
    message(simulation, written.map(|()| npy))
}

/// Fails if so many modes could not be sent.
pub fn check_modes(
    simulation: &Simulation,
    count: usize,
    limits: &Limits,
) -> Result<(), SimulationError> {
    room_for((4 * simulation.components() * real_bytes(simulation)).saturating_mul(count), limits)
        .map(drop)
}

/// u and v of each mode, as `[mode, 2, …]`.
pub fn modes(simulation: &Simulation, modes: Vec<Mode>) -> Result<Vec<u8>, Error> {
    let (shape, mut npy) = ([vec![modes.len(), 2], simulation.field_shape()].concat(), Vec::new());
    let values: Vec<_> = modes.into_iter().flat_map(|mode| [mode.u, mode.v]).flatten().collect();
    let written = io::write_npy(&mut npy, &shape, &values, simulation.precision());
    written.map(|()| npy).map_err(|error| Error::Other(error.to_string()))
}

/// The size of ψ and the reservoirs together.
pub fn state_bytes(simulation: &Simulation) -> usize {
    (2 * simulation.components() + simulation.reservoir_names().len()) * real_bytes(simulation)
}

/// The size of one real number at each node.
fn real_bytes(simulation: &Simulation) -> usize {
    simulation.precision().bytes() * simulation.grid().points()
}

fn room_for(bytes: usize, limits: &Limits) -> Result<Vec<u8>, SimulationError> {
    if bytes <= limits.field_bytes() {
        return Ok(Vec::with_capacity(bytes + HEADER));
    }
    let (size, limit) = (bytes.div_ceil(1 << 20), limits.field_mb);
    let text = format!(
        "The field is {size} MB, and the limit is {limit} (limits.field_mb). Raise that on the \
         server, or use a headless run."
    );
    Err(SimulationError::refused(Code::Limit, text))
}

fn message(
    simulation: &Simulation,
    npy: std::io::Result<Vec<u8>>,
) -> Result<wire::Field, SimulationError> {
    let npy = npy.map_err(|error| Error::Other(error.to_string()))?;
    Ok(wire::Field { id: None, time: simulation.time(), step: simulation.steps(), npy })
}
