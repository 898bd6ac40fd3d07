//! Minimises the energy at fixed norm. No time step is involved, so none biases the result.

mod collapse;
mod lattice;
mod minimiser;
mod modes;
mod ringing;
mod seeds;
mod symmetry;

use serde::{Deserialize, Serialize};
use super_hydro_kernels::{CoarseStart, Descent, DescentOptions, DescentState, Precision, Solver};

use self::collapse::Attraction;
pub use self::minimiser::Search;
use self::minimiser::{Minimiser, NEARLY};
pub use self::modes::{Mode, check_modes, modes};
pub use self::ringing::{ModeShape, Ringing};
use self::seeds::roughen;
use super::host_potential::HostPotential;
use super::vortices;
use crate::analysis::scales::rounded;
use crate::key_error::KeyError;
use crate::{Error, Result, Simulation, memory, significant};

/// The residual that `run --ground-state` reaches. The energy's error is of the order of its square.
pub const GROUND_STATE_TOLERANCE: f64 = 1e-8;

/// A finished minimisation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct GroundState {
    /// With any that were taken on coarser grids.
    pub iterations: usize,
    /// `|Hψ - μψ| / |ψ|`, relative to the larger of `|μ - min V|` and the kinetic energy.
    pub residual: f64,
    /// False only if it was stopped early.
    pub converged: bool,
}

/// Replaces the field by the minimum of the energy below it, in double precision on its back end.
///
/// Components that couplings or spin link keep their total norm, and others each their own. Under
/// rotation, a start without vortices is also tried with several rings of them, and the lowest is kept. `watch` sees
/// each iteration, and by returning false stops at the best so far. An error leaves the field as it was.
pub fn ground_state(
    simulation: &mut Simulation,
    tolerance: f64,
    watch: &mut dyn FnMut(&mut Search) -> bool,
) -> Result<GroundState> {
    let mut is_stopped = false;
    let mut watch = |search: &mut Search| {
        is_stopped = is_stopped || !watch(search);
        !is_stopped
    };
    simulation.change_quiet_trajectories(|quiet| minimise(quiet, tolerance, &mut watch))
}

fn minimise(
    simulation: &mut Simulation,
    tolerance: f64,
    watch: &mut dyn FnMut(&mut Search) -> bool,
) -> Result<GroundState> {
    let (physics, compiled) = (simulation.physics(), simulation.compiled());
    compiled.check_ground_state()?;
    memory::check_ground_state(compiled, simulation.backend(), physics.rotation != 0.0)?;
    let bounds = HostPotential::of(simulation)?.bounds(physics.mass);
    if let Some(why) = bounds.too_fast(physics.rotation) {
        return Err(Error::Input(format!("There is no ground state. {why}")));
    }
    let needs_vortices = physics.rotation != 0.0 && {
        let field = simulation.host_field()?;
        vortices(simulation, &field).is_empty()
    };
    let attraction = Attraction::of(simulation);
    // A symmetric start can be a saddle of these. Elsewhere its symmetry is kept, so that a central
    // vortex or a dark soliton can be had.
    let may_be_saddle =
        physics.rotation != 0.0 || simulation.components() > 1 || attraction.is_present;
    // A droplet that is nudged from the middle would creep over the grid for thousands of iterations.
    let mirrors =
        if simulation.components() == 1 { symmetry::free_axes(simulation) } else { Vec::new() };
    let has_spin = simulation.compiled().local.has_spin;
    let options = descent_options(simulation, bounds.lowest);
    let (mut solver, terms) =
        (simulation.copy_of_solver(Precision::F64)?, simulation.shared_terms()?);
    let coarse =
        CoarseStart { backend: simulation.backend(), terms: &terms, options: &options, tolerance };
    let mut iterations = 0;
    coarse.improve(&mut solver, &mut |solver, state| {
        let goes_on =
            watch(&mut Search::new(simulation, solver, iterations, state).on_a_coarser_grid());
        iterations += usize::from(goes_on);
        goes_on
    })?;
    let descent = Descent::new(solver, options)?;
    let mut minimiser =
        Minimiser { simulation, descent, attraction, watch, iterations, is_stopped: false };
    if may_be_saddle {
        roughen(minimiser.descent.solver(), has_spin, &mirrors)?;
    }
    if needs_vortices {
        lattice::search(&mut minimiser)?;
    }
    let DescentState { residual, energy, .. } = minimiser.converge(tolerance)?;
    let Minimiser { iterations, mut descent, is_stopped, .. } = minimiser;
    if residual > NEARLY * tolerance && !is_stopped {
        return Err(Error::Other(format!(
            "The ground state did not converge: after {iterations} iterations the energy is \
             {} and the residual {}, above {tolerance:e}. Start nearer to it, or use a finer \
             grid and lower walls.",
            significant(energy + physics.offset, 10),
            rounded(residual),
        )));
    }
    check_cutoff(simulation, descent.solver())?;
    simulation.load_from(descent.solver())?;
    Ok(GroundState { iterations, residual, converged: !is_stopped })
}

/// The search ignores a bath's cut-off, so that must leave its result nearly whole.
fn check_cutoff(simulation: &Simulation, solver: &mut Solver) -> Result<()> {
    const GREATEST_LOSS: f64 = 1e-5;
    if solver.dynamics().bath.is_none() {
        return Ok(());
    }
    let norm = |solver: &mut Solver| -> Result<f64> {
        Ok(solver.moments(&simulation.step_inputs())?.iter().map(|one| one.norm).sum())
    };
    let before = norm(solver)?;
    solver.project()?;
    let lost = 1.0 - norm(solver)? / before;
    if lost > GREATEST_LOSS {
        let problem =
            format!("{}% of the ground state lies above this. Raise it.", rounded(100.0 * lost));
        return Err(simulation.compiled().locate(KeyError::new("equation.bath.cutoff", problem)));
    }
    Ok(())
}

/// Those of the equation at the present instant.
fn descent_options(simulation: &Simulation, lowest_potential: f64) -> DescentOptions {
    let (physics, inputs) = (simulation.physics(), simulation.step_inputs());
    let well = inputs.active_fingers().map(|finger| finger.height).fold(0.0, f64::min);
    DescentOptions {
        inputs,
        rotation: physics.hbar * physics.rotation,
        lowest_potential: lowest_potential + well,
        energy_floor: simulation.compiled().box_energy(),
        magnetisation: simulation.compiled().start.magnetisation,
    }
}
