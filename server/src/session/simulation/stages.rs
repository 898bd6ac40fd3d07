//! Plays a live simulation's stages: the model's own, and those that clients send.

use std::time::Duration;

use super_hydro_client::wire::Code;
use super_hydro_models::analysis::{HealthCheck, Origin};
use super_hydro_models::stages::{self, Begun, Progress};
use super_hydro_models::{Error, OnProgress, Simulation};

use super::LiveSimulation;
use crate::recording::Action;
use crate::session::background::StartJob;
use crate::session::error::SimulationError;
use crate::session::factory::SimulationFactory;
use crate::session::messages::Refusal;

/// How often clients hear of a ramp's values and of a growing grid.
const DESCRIPTION_PERIOD: Duration = Duration::from_millis(250);
const GROUND_STATE: &str = "ground_state";

impl LiveSimulation {
    /// Pauses, and begins a client's stage in place of those that are left.
    pub(super) fn begin_stage(
        &mut self,
        text: String,
        factory: &SimulationFactory,
    ) -> Result<(), SimulationError> {
        self.session.waiting.cancel_steps(&Refusal::new(Code::Cancelled, "A stage came first."));
        if !std::mem::replace(&mut self.session.paused, true) {
            self.describe(false);
        }
        if stages::is_ground_state(&text) {
            let text = text.clone();
            self.simulation = self.work_on_copy(GROUND_STATE, factory, move |copy, progress| {
                stages::begin_given(copy, &text, &mut |search| progress(search.progress()))
                    .map(drop)
            })?;
            self.health.restart(HealthCheck::new(Origin::GroundState));
        } else {
            let begun = stages::begin_given(&mut self.simulation, &text, &mut |_| true)?;
            self.note_stage(begun);
        }
        self.session.recorder.log.note(&self.simulation, Action::Stage { text });
        self.end_rewind();
        self.describe(false);
        Ok(())
    }

    /// Begins the model's next stage, if steps wait for its ground state.
    pub fn find_due_ground_state(
        &mut self,
        factory: &SimulationFactory,
    ) -> Result<(), SimulationError> {
        if !self.awaits_ground_state || !stages::is_at_ground_state(&self.simulation) {
            self.awaits_ground_state = false;
            return Ok(());
        }
        let found = self.work_on_copy(GROUND_STATE, factory, |copy, progress| {
            stages::begin_next(copy, &mut |search| progress(search.progress())).map(drop)
        });
        if let Err(SimulationError::Refused(refusal)) = found {
            self.stop_stages(&refusal);
            return Ok(());
        }
        (self.simulation, self.awaits_ground_state) = (found?, false);
        self.health.restart(HealthCheck::new(Origin::GroundState));
        self.note_next_stage();
        Ok(())
    }

    /// Pauses at a stage that cannot begin, and says why.
    pub fn stop_stages(&mut self, refusal: &Refusal) {
        if !self.session.waiting.has_steps() && refusal.code != Code::Cancelled {
            self.session.reporter.notify("stage_refused", refusal.text.clone());
        }
        self.session.waiting.cancel_steps(refusal);
        (self.session.paused, self.awaits_ground_state) = (true, false);
        self.describe(false);
    }

    /// A search can take minutes, so it is made on a copy in the background. The copy is given when
    /// the request is tried again after that.
    pub(super) fn work_on_copy(
        &mut self,
        search: &'static str,
        factory: &SimulationFactory,
        work: impl FnOnce(&mut Simulation, &mut OnProgress<'_>) -> Result<(), Error> + Send + 'static,
    ) -> Result<Simulation, SimulationError> {
        let (saved, selector) = (self.simulation.save()?, self.simulation.selector().clone());
        let model = self.simulation.model().clone();
        let copy = factory.defer(StartJob {
            model: model.name().into(),
            memory: factory.memory_of(&self.simulation),
            search: Some(search),
            origin: Origin::GroundState,
            work: Box::new(move |progress: &mut OnProgress<'_>| {
                let mut copy = Simulation::restored(&model, &saved, selector)?;
                drop(saved);
                work(&mut copy, progress).map(|()| copy)
            }),
        });
        factory.first_look.take();
        copy.map_err(SimulationError::without_restart)
    }

    /// Takes up to `most` steps. A stage that cannot be played pauses the simulation, and says why.
    pub(super) fn play(&mut self, most: u64) -> Result<Progress, SimulationError> {
        let outcome = self.begin_due_stages(most).and_then(|()| {
            let is_over = self.session.waiting.is_playing() && stages::left(&self.simulation) == 0;
            let most = if is_over || self.awaits_ground_state { 0 } else { most };
            Ok(stages::advance(&mut self.simulation, most, &[])?)
        });
        if let Err(SimulationError::Refused(refusal)) = &outcome {
            self.stop_stages(refusal);
        }
        outcome
    }

    /// A stage begins only once a step is asked for.
    fn begin_due_stages(&mut self, steps: u64) -> Result<(), SimulationError> {
        while steps > 0 && stages::is_due(&self.simulation) {
            if stages::is_at_ground_state(&self.simulation) {
                self.awaits_ground_state = true;
                break;
            }
            let begun = stages::begin_next(&mut self.simulation, &mut |_| true)?;
            self.note_stage(begun);
            self.note_next_stage();
        }
        Ok(())
    }

    fn note_next_stage(&mut self) {
        self.session.recorder.log.note(&self.simulation, Action::NextStage);
        self.session.version += 1;
        self.describe(false);
    }

    fn note_stage(&mut self, begun: Begun) {
        if begun.has_new_phase {
            self.health.restart(HealthCheck::new(Origin::Given));
        }
    }

    /// Tells clients what some `steps` of a stage have changed: now and again, or `at_once`.
    pub(super) fn describe_stage(&mut self, steps: u64, at_once: bool) {
        let (when, stages_left, dt) = self.described;
        let is_due = at_once || when.elapsed() > DESCRIPTION_PERIOD;
        let is_changing = stages::left(&self.simulation) > 0 || self.simulation.is_in_flight();
        let has_changed =
            (stages_left, dt) != (stages::left(&self.simulation), self.simulation.dt());
        if steps > 0 && (is_due && is_changing || has_changed && !is_changing) {
            self.describe(false);
        }
    }
}
