//! Makes a simulation's frames as the live server does, with no hub and no client. `bench` times it.

use std::time::Instant;

use bytes::Bytes;
use super_hydro_client::wire::{Projection, State, Watch};
use super_hydro_models::{Result, Simulation};

use super::convert;
use super::hub::{Encoder, FrameKind};
use super::messages::FrameRequest;
use super::simulation::Observer;

pub struct FrameMaker {
    observer: Observer,
    kind: FrameKind,
    request: FrameRequest,
}

impl FrameMaker {
    /// For a client on a fast link.
    pub fn new(simulation: &Simulation, watch: &Watch) -> FrameMaker {
        let (shape, projection) = (convert::shape(simulation.grid()), Some(Projection::Slice));
        let state = State { shape, projection, ..State::default() };
        let kind = FrameKind::of(watch, &state, &convert::model(simulation.model(), false));
        let mut request = FrameRequest::default();
        kind.add_to(&mut request);
        FrameMaker { observer: Observer::new(Instant::now()), kind, request }
    }

    /// The message of the present step.
    pub fn frame(&mut self, simulation: &mut Simulation) -> Result<Option<Bytes>> {
        let observation = self.observer.observation(simulation, &self.request, true)?.fetch()?;
        Ok(Encoder::new(&observation, 0).frame(&self.kind).map(|frame| frame.bytes))
    }
}
