//! Carries tracers along with a simulation's fluid.

use super_hydro_client::tracers::{Flow, Tracers};
use super_hydro_models::analysis::{self, VelocityField};
use super_hydro_models::{Error, Projection, Result, Simulation};

/// The most samples of the velocity along a side.
const FIELD_SIDE: usize = 256;
/// Moving a tracer costs about as much as stepping so many bytes of a field.
const BYTES_PER_TRACER: usize = 256;

/// Brings `count` tracers to the present time.
pub fn carry_tracers(
    tracers: &mut Tracers,
    count: usize,
    simulation: &mut Simulation,
    projection: Projection,
) -> Result<()> {
    let VelocityField { nodes, bin, density, velocity: [x, y], .. } =
        analysis::velocity_field(simulation, FIELD_SIDE, projection)?;
    let flow = Flow { nodes, bin, density: &density, velocity: [&x, &y] };
    let threads = simulation.backend().threads().for_bytes(count * BYTES_PER_TRACER);
    let followed = tracers.follow(&flow, count, simulation.time(), &|all, work| {
        threads.each_part(all, |_, part| work(part))
    });
    followed.map_err(|error| Error::Other(error.to_string()))
}
