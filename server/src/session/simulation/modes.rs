//! Finds a live simulation's Bogoliubov modes, on a copy in the background, and sets one ringing.

use std::sync::PoisonError;

use super_hydro_client::wire::{self, Code, Message};
use super_hydro_kernels::ModeSearch;
use super_hydro_models::analysis::{self, Mode, Ringing};
use super_hydro_models::{Result, Simulation, io};

use super::LiveSimulation;
use super::arrays;
use super::kept_modes::{Equation, Found};
use crate::recording::Action;
use crate::session::convert;
use crate::session::error::SimulationError;
use crate::session::factory::SimulationFactory;
use crate::session::messages::Requester;

const LARGEST_SHAPE: usize = 256;
const USUAL_AMPLITUDE: f64 = 0.1;

/// What to keep of the `modes` of the present state, and the reply that tells of them.
fn found(
    simulation: &mut Simulation,
    modes: Vec<Mode>,
    shapes: Option<usize>,
    has_arrays: bool,
) -> Result<(Found, wire::Modes)> {
    let (grid, components, state) =
        (simulation.grid(), simulation.components(), simulation.field()?);
    let shapes = shapes.map(|side| {
        let shape =
            |mode: &Mode| convert::mode_shape(mode.shape(&grid, &state, side), grid, components);
        modes.iter().map(shape).collect()
    });
    let frequencies =
        Vec::from_iter(modes.iter().map(|mode| [mode.frequency.re, mode.frequency.im]));
    let ringing = Ringing::new(state, &modes);
    let npy = if has_arrays { arrays::modes(simulation, modes) } else { Vec::new() };
    let reply = wire::Modes { id: None, frequencies: frequencies.clone(), npy, shapes };
    Ok((Found { equation: Equation::of(simulation), frequencies, ringing }, reply))
}

impl LiveSimulation {
    pub(super) fn find_modes(
        &mut self,
        requester: &Requester,
        count: usize,
        (shapes, has_arrays): (Option<usize>, bool),
        factory: &SimulationFactory,
    ) -> Result<(), SimulationError> {
        if shapes.is_some_and(|side| !(1..=LARGEST_SHAPE).contains(&side)) {
            let text = format!("In modes, shapes must be from 1 to {LARGEST_SHAPE} pixels.");
            return Err(SimulationError::refused(Code::Input, text));
        }
        analysis::check_modes(&self.simulation, count)?;
        if has_arrays {
            arrays::check_modes(&self.simulation, count, &factory.limits)?;
        }
        let arriving = self.modes.arriving.clone();
        self.work_on_copy("modes", factory, move |copy, progress| {
            let mut watch = |search: &ModeSearch| progress(search.progress(count));
            let modes = analysis::modes(copy, count, &mut watch)?;
            let result = found(copy, modes, shapes, has_arrays)?;
            *arriving.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
            Ok(())
        })?;
        let arrived = self.modes.arriving.lock().unwrap_or_else(PoisonError::into_inner).take();
        let (found, reply) = arrived.ok_or_else(|| {
            SimulationError::refused(Code::Cancelled, "The simulation restarted.")
        })?;
        self.modes.last = Some(found);
        self.describe(false);
        let reply = Message::Modes(wire::Modes { id: requester.id, ..reply });
        self.session.reporter.reply(requester, reply);
        Ok(())
    }

    /// What loads the stationary state with a mode added. A replay then need not find the modes.
    pub(super) fn excitation(
        &self,
        mode: usize,
        amplitude: Option<f64>,
    ) -> Result<Action, SimulationError> {
        let refuse = |text: &str| SimulationError::refused(Code::Input, text);
        let (simulation, amplitude) = (&self.simulation, amplitude.unwrap_or(USUAL_AMPLITUDE));
        if amplitude.abs() > 1.0 {
            return Err(refuse("A mode's amplitude is from -1 to 1."));
        }
        let found = self.modes.of(simulation).ok_or_else(|| {
            refuse("No modes are known for this model at these values. Find the modes first.")
        })?;
        let field = found.ringing.excited(mode, amplitude).ok_or_else(|| {
            let count = found.frequencies.len();
            refuse(&format!("There is no mode {mode}: {count} were found, and they count from 0."))
        })?;
        let npy = io::encode_npy(&simulation.field_shape(), &field, simulation.precision());
        Ok(Action::Field { grid: convert::shape(simulation.grid()), npy })
    }
}
