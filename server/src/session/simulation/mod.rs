//! One live simulation, and the parts that it is made of.
//!
//! Each part has one job, and none knows the whole. `stepping`, `commands`, `editing`, `readings`
//! and `saving` call on them in the order in which clients must hear of things.

mod arrays;
mod commands;
mod disturbance;
mod editing;
mod file_watcher;
mod health;
mod history;
mod kept_modes;
mod modes;
mod observer;
mod pace;
mod quantities;
mod readings;
mod recorder;
mod saving;
mod source;
mod stages;
mod state;
mod stepping;
mod touches;
mod waiting;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super_hydro_client::wire::{self, Code};
use super_hydro_kernels::Axis;
use super_hydro_models::analysis::{HealthCheck, Origin};
use super_hydro_models::stages::timeline;
use super_hydro_models::{Projection, Simulation};

use self::health::HealthMonitor;
use self::kept_modes::KeptModes;
pub use self::observer::Observer;
use self::pace::Pace;
pub use self::state::SessionState;
use self::touches::Touches;
use super::background::FirstLook;
use super::convert;
use super::error::SimulationError;
use super::factory::{SimulationFactory, SimulationSpec};
use super::messages::{Refusal, Report};
use crate::recording::Cause;

pub struct LiveSimulation {
    pub simulation: Simulation,
    pub session: SessionState,
    touches: Touches,
    pace: Pace,
    health: HealthMonitor,
    observer: Observer,
    modes: KeptModes,
    /// Whether the next step waits for a stage's ground state, which is found in the background.
    awaits_ground_state: bool,
    /// When clients last heard of the state, with the stages that were left and the time step.
    described: (Instant, usize, f64),
}

impl LiveSimulation {
    /// Begins the first take, and describes the simulation to the hub.
    pub fn new(
        simulation: Simulation,
        session: SessionState,
        cause: Cause,
        factory: &SimulationFactory,
    ) -> LiveSimulation {
        let mut live = LiveSimulation::unstarted(simulation, session);
        live.begin_take(cause, factory);
        live.health.check_quietly(&mut live.simulation);
        live.describe(true);
        live
    }

    /// One whose log has yet to begin a take.
    fn unstarted(simulation: Simulation, session: SessionState) -> LiveSimulation {
        let now = Instant::now();
        LiveSimulation {
            simulation,
            session,
            touches: Touches::default(),
            pace: Pace::new(now),
            health: HealthMonitor::new(now),
            observer: Observer::new(now),
            modes: KeptModes::default(),
            awaits_ground_state: false,
            described: (now, 0, 0.0),
        }
    }

    /// Frees the simulation, whose state may be such that even that panics.
    pub fn into_session(self) -> SessionState {
        let LiveSimulation { simulation, mut session, .. } = self;
        let _ = catch_unwind(AssertUnwindSafe(|| drop(simulation)));
        session.recorder.clear_history();
        session
    }

    /// Swaps in a fresh simulation, which may be of another model.
    fn replace(&mut self, simulation: Simulation, cause: Cause, factory: &SimulationFactory) {
        self.swap(simulation);
        self.begin_take(cause, factory);
        self.describe(true);
    }

    fn swap(&mut self, simulation: Simulation) {
        self.simulation = simulation;
        self.touches = Touches::default();
        self.modes = KeptModes::default();
        self.session.failures = None;
    }

    /// Notes that the simulation has started again from time 0.
    fn begin_take(&mut self, cause: Cause, factory: &SimulationFactory) {
        self.session.recorder.begin(&self.simulation, cause);
        let mut look = factory.first_look.take();
        // Walls that outlast a restart are cut into the fluid after that look.
        if !self.simulation.walls().is_empty() {
            look = FirstLook::of(&mut self.simulation, Origin::Model);
        }
        self.observer.theory = look.theory;
        self.begin_epoch(look.check);
        self.health.adopt(look.warnings);
    }

    /// Notes that the fluid does not follow from the last frame.
    fn begin_epoch(&mut self, check: HealthCheck) {
        self.session.epoch += 1;
        self.session.version += 1;
        self.session
            .waiting
            .cancel_steps(&Refusal::new(Code::Cancelled, "The simulation restarted."));
        self.pace = Pace::new(Instant::now());
        self.observer.reset_tracers();
        self.observer.tracker.end_all();
        self.observer.quantities = Default::default();
        self.awaits_ground_state = false;
        self.health.restart(check);
        self.report_walls();
    }

    /// Tells the hub the state, and the model too if it has changed.
    pub fn describe(&mut self, with_model: bool) {
        let stages_left = super_hydro_models::stages::left(&self.simulation);
        self.described = (Instant::now(), stages_left, self.simulation.dt());
        let simulation = &self.simulation;
        let (model, grid) = (simulation.model(), simulation.grid());
        self.session.spec =
            SimulationSpec { model: model.clone(), settings: simulation.settings() };
        let state = wire::State {
            model: model.name().into(),
            grid: [grid.nx, grid.ny],
            size: Axis::XY.map(|axis| grid.length(axis)),
            shape: convert::shape(grid),
            lengths: grid.axes().iter().map(|&axis| grid.length(axis)).collect(),
            projection: (grid.dimensions == 3).then(|| {
                match observer::suited_projection(simulation) {
                    Projection::Column(_) => wire::Projection::Column,
                    _ => wire::Projection::Slice,
                }
            }),
            dt: simulation.dt(),
            values: convert::values(simulation.values()),
            settings: convert::values(simulation.settings()),
            paused: self.session.paused,
            backend: simulation.backend().name().into(),
            precision: simulation.precision().to_string(),
            warnings: self.health.warnings().to_vec(),
            model_error: self.session.source.error(),
            chosen: self.session.save.is_chosen,
            saved: self.session.save.other_title.clone(),
            stream: simulation.stream(),
            starting: self.session.starting.clone(),
            stages_left,
            // A stage that cannot be evaluated says why when it is due.
            stages: timeline(simulation)
                .unwrap_or_default()
                .into_iter()
                .map(convert::stage)
                .collect(),
            modes: self.modes.frequencies(simulation),
            ..wire::State::default()
        };
        let model =
            with_model.then(|| Box::new(convert::model(model, self.session.source.from_text)));
        self.session.reporter.report(Report::Described { model, state: Box::new(state) });
    }

    /// Tells the hub of the drawn walls, if they have changed.
    fn report_walls(&mut self) {
        if self.session.walls != self.simulation.walls() {
            self.session.walls = self.simulation.walls().into();
            self.session.reporter.report(Report::Walls(convert::walls(&self.session.walls)));
            if self.modes.are_kept() {
                self.describe(false);
            }
        }
    }

    /// Checks for warnings, and tells the hub if they have changed.
    fn check_health(&mut self) -> Result<(), SimulationError> {
        let met = self.session.waiting.warnings_met();
        if self.health.check(&mut self.simulation, self.session.version, met)? {
            self.describe(false);
        }
        Ok(())
    }
}
