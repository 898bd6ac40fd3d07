//! What the hub knows of one simulation.

use std::sync::Arc;

use bytes::Bytes;
use super_hydro_client::wire::{Listing, Model, State};

use crate::session::messages::{ClientId, FrameRequest};

/// A simulation, as its clients see it.
#[derive(Debug, Default)]
pub struct SharedSimulation {
    pub name: String,
    /// Whose `join` is opening it.
    pub opener: Option<ClientId>,
    /// Its message, encoded and as it is. `None` until it has opened.
    pub model: Option<(Bytes, Arc<Model>)>,
    pub state: State,
    pub revision: u64,
    /// How often the drawn walls have changed, and their message.
    pub walls: (u64, Bytes),
    /// A notice that no controller has heard yet.
    pub join_notice: Option<Bytes>,
    pub steps_per_second: f64,
    pub is_watched: bool,
    pub last_occupied: f64,
    /// What the computation has been asked for and still owes.
    pub asked: Option<FrameRequest>,
}

impl SharedSimulation {
    /// `None` until it has opened.
    pub fn listing(&self) -> Option<Listing> {
        self.model.is_some().then(|| Listing {
            name: self.name.clone(),
            model: self.state.model.clone(),
            grid: self.state.grid,
            shape: self.state.shape.clone(),
            clients: self.state.clients,
            paused: self.state.paused,
            steps_per_second: self.steps_per_second,
        })
    }
}
