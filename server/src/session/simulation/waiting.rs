//! The requests that a simulation has accepted, and has yet to answer.

use std::collections::VecDeque;
use std::time::Instant;

use super_hydro_client::wire::{Code, Measure, Warning};

use crate::session::error::SimulationError;
use crate::session::messages::{ClientId, Refusal, Requester};
use crate::session::reporter::Reporter;

/// The most `step` requests that wait.
const STEP_REQUESTS: usize = 256;

/// A request whose answer costs time, and so waits while the simulation is short of it.
#[derive(Debug, Clone)]
pub enum Reading {
    Measure(Measure),
    Field,
    Reservoir(String),
    Recording,
}

struct StepRequest {
    requester: Requester,
    /// The steps still to take. A `play` request has no number.
    left: Option<u64>,
    /// Its reply keeps these, even if they pass.
    met: Vec<Warning>,
}

pub struct Waiting {
    reporter: Reporter,
    steps: VecDeque<StepRequest>,
    readings: VecDeque<(Requester, Reading)>,
    /// Each use of a tool, with the time at which to confirm it.
    tools: Vec<(Instant, Requester)>,
}

impl Waiting {
    pub fn new(reporter: Reporter) -> Waiting {
        Waiting { reporter, steps: VecDeque::new(), readings: VecDeque::new(), tools: Vec::new() }
    }

    pub fn push_steps(
        &mut self,
        requester: &Requester,
        steps: Option<u64>,
    ) -> Result<(), SimulationError> {
        if self.steps.len() >= STEP_REQUESTS {
            let text =
                format!("{STEP_REQUESTS} step requests are waiting. Wait for their replies.");
            return Err(SimulationError::refused(Code::Limit, text));
        }
        self.steps.push_back(StepRequest {
            requester: requester.clone(),
            left: steps,
            met: Vec::new(),
        });
        Ok(())
    }

    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    /// The steps that the first `step` request still needs.
    pub fn steps_left(&self) -> Option<u64> {
        self.steps.front().map(|first| first.left.unwrap_or(u64::MAX))
    }

    /// The warnings that the first `step` request has met.
    pub fn warnings_met(&mut self) -> Option<&mut Vec<Warning>> {
        self.steps.front_mut().map(|first| &mut first.met)
    }

    /// Whether the first request is to play to the next sample.
    pub fn is_playing(&self) -> bool {
        self.steps.front().is_some_and(|first| first.left.is_none())
    }

    /// Counts steps towards the first request, and confirms it if they are its last.
    pub fn count_steps(&mut self, steps: u64, are_last: bool) {
        let Some(first) = self.steps.front_mut() else { return };
        first.left = first.left.map(|left| left - steps);
        if are_last {
            self.reporter.confirm(&first.requester);
            self.steps.pop_front();
        }
    }

    pub fn cancel_steps(&mut self, refusal: &Refusal) {
        for StepRequest { requester, .. } in std::mem::take(&mut self.steps) {
            self.reporter.refuse(&requester, refusal.clone());
        }
    }

    pub fn push_reading(&mut self, requester: &Requester, reading: Reading) {
        self.readings.push_back((requester.clone(), reading));
    }

    pub fn has_readings(&self) -> bool {
        !self.readings.is_empty()
    }

    pub fn pop_reading(&mut self) -> Option<(Requester, Reading)> {
        self.readings.pop_front()
    }

    /// A tool works at once. Its reply waits as long again as it has taken since `start`, and a drag
    /// waits for that reply, so the fluid keeps half of the time with any grid and any number of clients.
    pub fn push_tool(&mut self, requester: &Requester, start: Instant) {
        let free = self.tools.last().map_or(start, |(until, _)| start.max(*until));
        self.tools.push((free + 2 * start.elapsed(), requester.clone()));
    }

    /// Confirms the tools whose time has come, or all of them if the simulation is still.
    pub fn confirm_tools(&mut self, is_running: bool) {
        let now = Instant::now();
        for (_, requester) in self.tools.extract_if(.., |(until, _)| *until <= now || !is_running) {
            self.reporter.confirm(&requester);
        }
    }

    /// Cancels the steps and the readings of a client that has left.
    pub fn cancel_client(&mut self, client: ClientId) {
        let steps = self.steps.iter().map(|request| &request.requester);
        for requester in steps.chain(self.readings.iter().map(|(requester, _)| requester)) {
            if requester.client == client {
                let refusal = Refusal::new(Code::Cancelled, "You left the simulation.");
                self.reporter.refuse(requester, refusal);
            }
        }
        self.steps.retain(|request| request.requester.client != client);
        self.readings.retain(|(requester, _)| requester.client != client);
    }
}
