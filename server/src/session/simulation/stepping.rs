//! A live simulation's slice of the computation thread's time.

use std::time::{Duration, Instant};

use super_hydro_models::stages::{self, Progress};

use super::LiveSimulation;
use super::health::STEPS_PER_CHECK;
use super::observer::PendingSnapshot;
use super::recorder::Context;
use crate::session::error::SimulationError;
use crate::session::factory::SimulationFactory;
use crate::session::messages::Report;

/// On a large grid, a slice that has taken this long leaves the rest of its work to the next.
const LONG_SLICE: Duration = Duration::from_millis(50);

impl LiveSimulation {
    /// Takes a batch of steps, then serves whatever clients wait for.
    pub fn run_slice(&mut self, factory: &SimulationFactory) -> Result<(), SimulationError> {
        if std::mem::take(&mut self.health.is_postponed) && !self.session.waiting.has_steps() {
            return self.check_health();
        }
        let began = Instant::now();
        let (simulation, session) = (&mut self.simulation, &mut self.session);
        let is_running = session.is_running() && !self.awaits_ground_state;
        let context = Context { edits: session.source.edits(), health: &self.health.check };
        session.recorder.trim_log(simulation, &factory.limits, &session.reporter)?;
        session.recorder.keep_moment(simulation, context, is_running, factory)?;
        if began.elapsed() > LONG_SLICE {
            return Ok(());
        }
        self.advance(None)?;
        self.session.waiting.confirm_tools(self.session.is_running());
        if self.pace.may_observe() {
            let start = Instant::now();
            let on_device = self.serve(factory)?;
            self.pace.observed(start.elapsed());
            if on_device.is_some() {
                self.advance(on_device)?;
            }
        }
        let is_due = self.health.is_due(self.session.version) && !self.session.waiting.has_steps();
        self.health.is_postponed = is_due && began.elapsed() > LONG_SLICE;
        if is_due && !self.health.is_postponed { self.check_health() } else { Ok(()) }
    }

    /// Whether it has more to do at once.
    pub fn is_busy(&self) -> bool {
        let waiting = &self.session.waiting;
        let has_steps = waiting.has_steps() || (self.session.is_running() && self.pace.is_behind());
        waiting.has_readings() || has_steps && !self.awaits_ground_state
    }

    /// Takes the steps that are due. A GPU runs them while `observation` is read back.
    fn advance(&mut self, observation: Option<PendingSnapshot>) -> Result<(), SimulationError> {
        let speed = self.simulation.speed();
        let requested = self.session.waiting.steps_left();
        let wanted = match (self.session.is_running(), requested) {
            (false, _) => 0.0,
            (true, None) if speed > 0.0 => speed / self.simulation.dt(),
            (true, _) => f64::INFINITY,
        };
        let until_check = STEPS_PER_CHECK - self.simulation.steps() % STEPS_PER_CHECK;
        let most = requested.map_or(u64::MAX, |left| left.min(until_check));
        let start = Instant::now();
        let is_playing = self.session.waiting.is_playing();
        let is_over = |live: &LiveSimulation| is_playing && stages::left(&live.simulation) == 0;
        let steps = if is_over(self) { 0 } else { self.pace.steps_due(start, wanted).min(most) };
        if steps > 0 {
            self.session.recorder.carry_on();
        }
        let Progress { steps, is_sample } = self.play(steps)?;
        observation.map(|observation| self.deliver(observation)).transpose()?;
        if steps > 0 {
            self.simulation.check_finite()?;
            self.session.recorder.log.reach(&self.simulation);
            self.pace.stepped(steps, start.elapsed());
            self.session.version += 1;
        }
        let is_last = requested == Some(steps) || is_playing && is_sample || is_over(self);
        self.describe_stage(steps, is_last || is_sample);
        if requested.is_some() && (is_last || steps == until_check) {
            self.check_health()?;
        }
        self.session.waiting.count_steps(steps, is_last);
        if let Some(rate) = self.pace.new_rate(Instant::now()) {
            self.session.reporter.report(Report::Rate(rate));
        }
        Ok(())
    }
}
