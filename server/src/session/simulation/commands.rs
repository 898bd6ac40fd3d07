//! What each command does to a simulation.

use std::time::Instant;

use super_hydro_client::wire::{Code, Command, Values};
use super_hydro_models::analysis::{HealthCheck, Origin};
use super_hydro_models::{Error, Pose};

use super::LiveSimulation;
use super::recorder::Context;
use super::waiting::Reading;
use crate::recording::{Action, Cause};
use crate::session::convert;
use crate::session::error::SimulationError;
use crate::session::factory::SimulationFactory;
use crate::session::messages::{ClientId, Refusal, Requester};

/// The tools' usual radii, as fractions of the box's shorter side.
const WALL_RADIUS: f64 = 0.015;
const ERASER_RADIUS: f64 = 0.04;
const COOLING_RADIUS: f64 = 0.12;
const RING_RADIUS: f64 = 0.15;

impl LiveSimulation {
    /// Carries out a command. On success it has been answered, or will be.
    pub fn execute(
        &mut self,
        requester: &Requester,
        command: Command,
        factory: &SimulationFactory,
    ) -> Result<(), SimulationError> {
        use Command::*;
        let chooses = matches!(command, Set { .. } | Load { .. } | Edit { .. });
        // Looking at a fluid, moving it through time and starting it again are no one's work.
        let changes = !matches!(
            command,
            Measure(_)
                | GetField
                | GetReservoir { .. }
                | GetRecording
                | Lift { .. }
                | Go
                | Pause
                | Step { .. }
                | Play
                | Modes { .. }
                | Rewind { .. }
                | Reset { .. }
                | ResetTracers
                | Cancel
                | Load { if_alone: true, .. }
        );
        // The state that the command describes must show it.
        let was_chosen = self.session.save.is_chosen;
        self.session.save.is_chosen |= chooses;
        self.carry_out(requester, command, factory)
            .inspect_err(|_| self.session.save.is_chosen = was_chosen)?;
        self.session.save.is_changed |= changes;
        Ok(())
    }

    fn carry_out(
        &mut self,
        requester: &Requester,
        command: Command,
        factory: &SimulationFactory,
    ) -> Result<(), SimulationError> {
        let client = requester.client;
        let may_warn = matches!(
            command,
            Command::Set { .. }
                | Command::Reset { .. }
                | Command::Load { .. }
                | Command::Edit { .. }
                | Command::Stage { .. }
                | Command::Rewind { .. }
                | Command::Excite { .. }
                | Command::SetField { .. }
                | Command::SetReservoir { .. }
        );
        match command {
            Command::Measure(measure) => {
                return self.read_soon(requester, Reading::Measure(measure), factory);
            }
            Command::GetField => return self.read_soon(requester, Reading::Field, factory),
            Command::GetReservoir { name } => {
                return self.read_soon(requester, Reading::Reservoir(name), factory);
            }
            Command::GetRecording => return self.read_soon(requester, Reading::Recording, factory),
            Command::Step { steps } => return self.step(requester, Some(steps)),
            Command::Modes { count, shapes, arrays } => {
                return self.find_modes(
                    requester,
                    count,
                    (shapes, arrays.unwrap_or(true)),
                    factory,
                );
            }
            Command::Excite { mode, amplitude, go } => {
                let action = self.excitation(mode, amplitude)?;
                self.session.paused &= go == Some(false);
                self.upload(action)?;
            }
            Command::Play => return self.step(requester, None),
            Command::Stage { text } => self.begin_stage(text, factory)?,
            Command::Touch { touch, at, z, direction, strength, input } => {
                let number = self.touches.number_for(client, touch);
                let pose = z.or(direction.map(|_| 0.5)).map(|z| Pose { z, direction });
                let strength = strength.unwrap_or(1.0);
                // Its numbers have been checked, which leaves too many fingers.
                self.apply(Action::Touch { touch: number, at, pose, strength })
                    .map_err(|error| SimulationError::refused(Code::Limit, error.to_string()))?;
                self.touches.press(number, client, touch);
                self.touches.note_input(client, input);
            }
            Command::Lift { touch, input } => {
                self.lift(client, Some(touch))?;
                self.touches.note_input(client, input);
            }
            Command::Vortex { at, charge, partner } => {
                let charge = charge.unwrap_or(1);
                return self.use_tool(requester, Action::Vortex { at, charge, partner });
            }
            Command::VortexRing { at, direction, radius } => {
                let radius = radius.unwrap_or(RING_RADIUS);
                return self.use_tool(requester, Action::VortexRing { at, direction, radius });
            }
            Command::VortexLine { points, closed } => {
                return self.use_tool(requester, Action::VortexLine { points, closed });
            }
            Command::Soliton { at: [x, _], velocity } => {
                let velocity = velocity.unwrap_or(0.0);
                return self.use_tool(requester, Action::Soliton { x, velocity });
            }
            Command::Wall { points, radius } => {
                let radius = radius.unwrap_or(WALL_RADIUS);
                return self.use_tool(requester, Action::Wall { points, radius });
            }
            Command::Erase { points, radius } => {
                let radius = radius.unwrap_or(ERASER_RADIUS);
                return self.use_tool(requester, Action::Erase { points, radius, wraps: true });
            }
            Command::ClearWalls => return self.use_tool(requester, Action::ClearWalls),
            Command::Cool { at, radius } => {
                let radius = radius.unwrap_or(COOLING_RADIUS);
                return self.use_tool(requester, Action::Cool { at, radius });
            }
            Command::Rewind { seconds } => self.rewind(seconds, factory)?,
            Command::Set { values } => self.set(&values, factory)?,
            Command::Go | Command::Pause => {
                self.session.paused = command == Command::Pause;
                self.session
                    .waiting
                    .cancel_steps(&Refusal::new(Code::Cancelled, "Go or Pause came first."));
                self.describe(false);
            }
            Command::Reset { defaults: false } => {
                self.simulation.reset_with(|start| factory.start(start))?;
                self.begin_take(Cause::Reset, factory);
                self.describe(false);
            }
            Command::Reset { defaults: true } => {
                let model = self.simulation.model().clone();
                self.replace(self.build(model, &Values::new(), factory)?, Cause::Reset, factory);
            }
            Command::ResetTracers => self.observer.reset_tracers(),
            Command::Load { model, text, values, if_alone } => {
                let model = factory.choose(model.as_deref(), text.as_deref())?;
                let simulation = self.build(model, &values, factory)?;
                if if_alone {
                    self.set_work_aside(factory);
                }
                self.load(simulation, text.is_some(), factory);
            }
            Command::Edit { text, replaces } => {
                self.edit_text(&text, replaces.as_deref(), factory)?;
            }
            // Nothing is starting, or it would not have come this far.
            Command::Cancel => {}
            Command::Restore => self.restore(factory)?,
            Command::SetField { npy } => {
                self.upload(Action::Field { grid: convert::shape(self.simulation.grid()), npy })?;
            }
            Command::SetReservoir { name, npy } => {
                let grid = convert::shape(self.simulation.grid());
                self.upload(Action::Reservoir { name, grid, npy })?;
            }
            Command::Hello { .. }
            | Command::Join(_)
            | Command::List
            | Command::Watch(_)
            | Command::Ack { .. }
            | Command::Pong { .. }
            | Command::Quit { .. } => {
                return Err(SimulationError::refused(
                    Code::Failed,
                    "That is not for a simulation.",
                ));
            }
        }
        self.session.version += 1;
        if may_warn {
            self.check_health()?;
        }
        self.session.reporter.confirm(requester);
        Ok(())
    }

    /// Lifts one finger of a client, or all of them.
    pub fn lift(&mut self, client: ClientId, touch: Option<u64>) -> Result<(), SimulationError> {
        for touch in self.touches.lift(&self.simulation, client, touch) {
            // Only steps make a finger fade, so taps on a paused fluid would pile up.
            let is_paused = self.session.paused && !self.session.waiting.has_steps();
            self.apply(if is_paused {
                Action::CancelTouch { touch }
            } else {
                Action::Lift { touch }
            })?;
        }
        self.session.version += 1;
        Ok(())
    }

    pub fn forget(&mut self, client: ClientId) -> Result<(), SimulationError> {
        self.touches.forget_input(client);
        self.session.waiting.cancel_client(client);
        self.lift(client, None)
    }

    /// With no number of `steps`, it goes to the stage's next sample.
    fn step(&mut self, requester: &Requester, steps: Option<u64>) -> Result<(), SimulationError> {
        self.session.waiting.push_steps(requester, steps)?;
        if !std::mem::replace(&mut self.session.paused, true) {
            self.describe(false);
        }
        Ok(())
    }

    fn use_tool(&mut self, requester: &Requester, tool: Action) -> Result<(), SimulationError> {
        let start = Instant::now();
        self.apply(tool)?;
        self.end_rewind();
        self.session.version += 1;
        self.report_walls();
        self.session.waiting.push_tool(requester, start);
        self.session.waiting.confirm_tools(self.session.is_running());
        Ok(())
    }

    fn upload(&mut self, action: Action) -> Result<(), Error> {
        self.apply(action)?;
        self.end_rewind();
        self.begin_epoch(HealthCheck::new(Origin::Given));
        self.describe(false);
        Ok(())
    }

    fn rewind(&mut self, seconds: f64, factory: &SimulationFactory) -> Result<(), SimulationError> {
        let context = Context { edits: self.session.source.edits(), health: &self.health.check };
        let recorder = &mut self.session.recorder;
        if let Some(check) = recorder.rewind(&mut self.simulation, context, seconds, factory)? {
            self.touches.lift_all();
            self.apply(Action::LiftAll)?;
            self.session.paused = true;
            self.begin_epoch(check);
            self.describe(false);
        }
        Ok(())
    }

    fn apply(&mut self, action: Action) -> Result<(), Error> {
        self.session.recorder.apply(&mut self.simulation, action)
    }

    pub(super) fn end_rewind(&mut self) {
        self.session.recorder.end_rewind(&self.session.reporter);
    }
}
