//! A live simulation's past: the moments that it can be rewound to, and the log of its events.

use std::time::Instant;

use super_hydro_client::wire::{self, Code};
use super_hydro_models::analysis::HealthCheck;
use super_hydro_models::{Change, Error, Model, Saved, Simulation};

use super::arrays::state_bytes;
use super::disturbance::{self, WALL};
use super::history::History;
use super::source::edited_defaults;
use crate::recording::{Action, Cause, Log};
use crate::session::error::SimulationError;
use crate::session::factory::SimulationFactory;
use crate::session::limits::Limits;
use crate::session::reporter::Reporter;

/// What a moment holds besides its field, at most: mostly walls.
const MOMENT_EXTRAS: usize = 128 << 10;

struct Moment {
    saved: Saved,
    model: Model,
    /// How often the model had been edited.
    edits: u64,
    /// How many events of the log had happened.
    events: usize,
    health: HealthCheck,
}

/// What a moment keeps that the simulation itself does not know.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub edits: u64,
    pub health: &'a HealthCheck,
}

#[derive(Default)]
pub struct Recorder {
    pub log: Log,
    history: History<Moment>,
    /// What had disturbed the fluid before the present take began.
    disturbed_before: Option<String>,
}

impl Recorder {
    /// Begins a take, with a simulation that has just started.
    pub fn begin(&mut self, simulation: &Simulation, cause: Cause) {
        self.log.begin(simulation, cause);
        self.clear_history();
        self.disturbed_before = (!simulation.walls().is_empty()).then(|| WALL.into());
    }

    /// Begins a take from the present state, which `disturbed` may have led to.
    pub fn begin_from_state(
        &mut self,
        simulation: &mut Simulation,
        cause: Cause,
        disturbed: Option<String>,
    ) -> Result<(), SimulationError> {
        self.log.begin_from_state(simulation, cause)?;
        // The new take cannot tell how earlier moments came about.
        self.clear_history();
        self.disturbed_before = disturbed;
        Ok(())
    }

    pub fn clear_history(&mut self) {
        self.history = History::default();
    }

    /// Does just what a replay will do. `Set` and `Edit` may restart, and do not come this way.
    pub fn apply(&mut self, simulation: &mut Simulation, action: Action) -> Result<(), Error> {
        action.apply(simulation, |_| unreachable!("an edit does not come this way"))?;
        self.log.note(simulation, action);
        Ok(())
    }

    /// The first thing done to the fluid since its start, of which its theory knows nothing.
    pub fn disturbed(&self, model: &Model) -> Option<String> {
        self.disturbed_before.clone().or_else(|| disturbance::first(self.log.events(), model))
    }

    /// How many seconds back it can go.
    pub fn history_length(&self) -> f64 {
        self.history.length()
    }

    /// How many seconds back the moment on show is.
    pub fn rewound(&self) -> Option<f64> {
        self.history.rewound()
    }

    /// Keeps the log within its memory.
    pub fn trim_log(
        &mut self,
        simulation: &mut Simulation,
        limits: &Limits,
        reporter: &Reporter,
    ) -> Result<(), SimulationError> {
        let limit = limits.recording_mb;
        if self.log.is_full(limit << 20) {
            let disturbed = self.disturbed(simulation.model());
            self.begin_from_state(simulation, Cause::FullLog, disturbed)?;
            let text = format!(
                "The recording has reached {limit} MB (limits.recording_mb), and goes on in a new \
                 take. Save it soon, since the oldest takes make way for new ones."
            );
            reporter.notify("recording_full", text);
        }
        // There must be room for a full take and others.
        self.log.trim(2 * (limit << 20));
        Ok(())
    }

    /// Keeps a moment if one is due. `edits` counts those of the model so far.
    pub fn keep_moment(
        &mut self,
        simulation: &mut Simulation,
        context: Context,
        is_running: bool,
        factory: &SimulationFactory,
    ) -> Result<(), SimulationError> {
        let (start, capacity) = (Instant::now(), moment_capacity(simulation, factory));
        if self.history.tick(start, is_running, capacity) {
            let moment = self.moment(simulation, context)?;
            self.history.keep(moment, start.elapsed(), capacity);
        }
        Ok(())
    }

    /// Goes back to a kept moment. The model stays as it now is. Gives its checks, if there was one.
    pub fn rewind(
        &mut self,
        simulation: &mut Simulation,
        context: Context,
        seconds: f64,
        factory: &SimulationFactory,
    ) -> Result<Option<HealthCheck>, SimulationError> {
        if seconds < 0.0 {
            return Err(SimulationError::refused(Code::Input, "Rewind by 0 seconds or more."));
        }
        if self.history.rewound().is_none() {
            if moment_capacity(simulation, factory) < 2 {
                let limit = factory.limits.rewind_mb;
                let text =
                    format!("This grid's past does not fit in {limit} MB (limits.rewind_mb).");
                return Err(SimulationError::refused(Code::Limit, text));
            }
            let present = self.moment(simulation, context)?;
            self.history.hold(present);
        }
        let Some((index, moment)) = self.history.nearest(seconds) else { return Ok(None) };
        let (mut edit, health) = (None, moment.health.memory());
        if moment.edits == context.edits {
            simulation.restore(&moment.saved)?;
        } else {
            let unset = edited_defaults(&moment.model, simulation.model());
            *simulation = edited(moment, simulation, &unset)?;
            edit = Some(Action::Edit { model: self.log.model().clone(), unset });
        }
        self.log.rewind(moment.events, simulation);
        edit.into_iter().for_each(|edit| self.log.note(simulation, edit));
        self.history.show(index);
        Ok(Some(health))
    }

    /// Gives up the future that a rewind left behind, if there is one.
    pub fn carry_on(&mut self) {
        self.history.carry_on();
        self.log.carry_on();
    }

    /// Carries on from the moment on show, which has just been changed. Scrubbing would undo that.
    pub fn end_rewind(&mut self, reporter: &Reporter) {
        if self.history.rewound().is_some_and(|seconds| seconds > 0.0) {
            let text = "The simulation carries on from this moment, and the later ones are gone.";
            reporter.notify("carried_on", text.into());
        }
        self.carry_on();
    }

    pub fn recording(
        &self,
        simulation: &mut Simulation,
        limits: &Limits,
        reporter: &Reporter,
    ) -> Result<wire::Recording, SimulationError> {
        let mut recording = self.log.recording(simulation)?;
        let mut file = recording.encode();
        if file.len() > limits.field_bytes() && !recording.files.is_empty() {
            recording.files.clear();
            file = recording.encode();
            let text = "The model's data files are too large for a recording (limits.field_mb). \
                        To replay it, put them beside it.";
            reporter.notify("data_left_out", text.into());
        }
        if file.len() > limits.field_bytes() {
            let (size, limit) = (file.len() >> 20, limits.field_mb);
            let text =
                format!("The recording is {size} MB, and the limit is {limit} (limits.field_mb).");
            return Err(SimulationError::refused(Code::Limit, text));
        }
        let (name, (steps, events)) = (recording.file_name(), recording.extent());
        Ok(wire::Recording { id: None, name, steps, events, file })
    }

    fn moment(
        &self,
        simulation: &mut Simulation,
        context: Context,
    ) -> Result<Moment, SimulationError> {
        Ok(Moment {
            saved: simulation.save()?,
            model: simulation.model().clone(),
            edits: context.edits,
            events: self.log.events().len(),
            health: context.health.memory(),
        })
    }
}

fn moment_capacity(simulation: &Simulation, factory: &SimulationFactory) -> usize {
    factory.rewind_bytes() / (state_bytes(simulation) + MOMENT_EXTRAS)
}

/// The simulation of an earlier moment, with the model of the `present` one swapped in.
fn edited(
    moment: &Moment,
    present: &Simulation,
    unset: &[String],
) -> Result<Simulation, SimulationError> {
    let mut simulation = Simulation::restored(&moment.model, &moment.saved, present.selector())?;
    let why = match simulation.edit_model(present.model(), unset) {
        Ok(Change::Restarted) => "It would start otherwise.".into(),
        Ok(_) => return Ok(simulation),
        Err(error) if error.is_bad_input() => error.to_string(),
        Err(error) => return Err(SimulationError::from(error).without_restart()),
    };
    let text = format!("The edited model cannot go back to the values of that moment. {why}");
    Err(SimulationError::refused(Code::Input, text))
}
