//! Serves a live simulation's observations, measurements, field and recording.

use super_hydro_client::wire::{self, Message};

use super::LiveSimulation;
use super::arrays;
use super::observer::PendingSnapshot;
use super::waiting::Reading;
use crate::session::error::SimulationError;
use crate::session::factory::SimulationFactory;
use crate::session::messages::{FrameRequest, Report, Requester};

impl LiveSimulation {
    /// Serves what clients wait for, and returns an observation that has yet to leave the GPU.
    pub(super) fn serve(
        &mut self,
        factory: &SimulationFactory,
    ) -> Result<Option<PendingSnapshot>, SimulationError> {
        let request = self
            .session
            .frame_request
            .clone()
            .filter(|request| request.after < self.session.version);
        let mut observation = request.map(|request| self.observation(&request)).transpose()?;
        if let Some(ready) = observation.take_if(|observation| observation.is_here()) {
            self.deliver(ready)?;
        }
        if let Some((requester, reading)) = self.session.waiting.pop_reading() {
            let outcome = self.read(&requester, reading, factory);
            match outcome
                .inspect_err(|error| self.session.reporter.refuse(&requester, error.refusal()))
            {
                Ok(()) | Err(SimulationError::Refused(_)) => {}
                Err(worse) => return Err(worse),
            }
        }
        Ok(observation)
    }

    pub(super) fn deliver(&mut self, observation: PendingSnapshot) -> Result<(), SimulationError> {
        let observation = observation.fetch()?;
        self.session.frame_request = None;
        self.session.reporter.report(Report::Observation(Box::new(observation)));
        Ok(())
    }

    /// A still simulation answers at once, so that the answer is not of a later command's making.
    pub(super) fn read_soon(
        &mut self,
        requester: &Requester,
        reading: Reading,
        factory: &SimulationFactory,
    ) -> Result<(), SimulationError> {
        if !self.session.is_running() {
            return self.read(requester, reading, factory);
        }
        self.session.waiting.push_reading(requester, reading);
        Ok(())
    }

    fn read(
        &mut self,
        requester: &Requester,
        reading: Reading,
        factory: &SimulationFactory,
    ) -> Result<(), SimulationError> {
        let (id, simulation, session) = (requester.id, &mut self.simulation, &self.session);
        let reply = match reading {
            Reading::Measure(what) => {
                let measured = self.observer.measure(simulation, what, false)?;
                Message::Diagnostics(wire::Diagnostics { id, ..self.annotated(measured) })
            }
            Reading::Field => {
                Message::Field(wire::Field { id, ..arrays::field(simulation, &factory.limits)? })
            }
            Reading::Reservoir(name) => {
                let field = arrays::reservoir(simulation, &name, &factory.limits)?;
                Message::Field(wire::Field { id, ..field })
            }
            Reading::Recording => {
                let recording =
                    session.recorder.recording(simulation, &factory.limits, &session.reporter)?;
                Message::Recording(wire::Recording { id, ..recording })
            }
        };
        session.reporter.reply(requester, reply);
        Ok(())
    }

    fn observation(&mut self, request: &FrameRequest) -> Result<PendingSnapshot, SimulationError> {
        let session = &self.session;
        let mut pending =
            self.observer.observation(&mut self.simulation, request, session.is_running())?;
        let observation = &mut pending.observation;
        observation.version = session.version;
        observation.diagnostics =
            observation.diagnostics.take().map(|measured| self.annotated(measured));
        let frame = &mut observation.frame;
        frame.epoch = session.epoch;
        frame.steps_per_second = self.pace.rate();
        frame.fingers = self.touches.fingers(&self.simulation);
        frame.inputs = self.touches.inputs();
        frame.history = Some(session.recorder.history_length());
        frame.rewound = session.recorder.rewound();
        Ok(pending)
    }

    /// Adds what people are doing to the fluid, and have done.
    fn annotated(&self, measured: wire::Diagnostics) -> wire::Diagnostics {
        wire::Diagnostics {
            disturbed: self.session.recorder.disturbed(self.simulation.model()),
            fingers: self.touches.fingers(&self.simulation),
            ..measured
        }
    }
}
