//! The hub: who is connected, what they have joined, and what each is sent.
//!
//! It has no socket and no clock. Each input comes with the time, in seconds, and leaves actions
//! to be taken and requests in the computation's queue.

mod client;
mod encode;
mod frames;
mod joins;
mod keep_alive;
mod kind;
mod lines;
mod link_estimator;
mod reports;
mod requests;
mod shared;
#[cfg(test)]
mod tests;
mod viewer;

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;
use super_hydro_client::wire::{self, MAIN, Message};

use self::client::ClientState;
pub use self::encode::Encoder;
pub use self::kind::FrameKind;
use self::shared::SharedSimulation;
use self::viewer::Clock;
use super::limits::Limits;
use super::messages::{ClientId, HubRequest, SimulationId};
use super::queue::Queue;

/// The simulation that is open from the start, and stays.
pub const MAIN_ID: SimulationId = 0;

const PING_PERIOD: f64 = 1.0;
/// The tick while nobody takes frames.
const IDLE_TICK: f64 = 0.05;

#[derive(Debug, Clone, PartialEq)]
pub enum HubAction {
    Send(ClientId, Bytes),
    Close(ClientId),
    Stop,
}

/// What is the same for the hub's whole life.
#[derive(Debug, Clone)]
pub struct HubSettings {
    pub limits: Limits,
    pub fps: f64,
    pub idle_seconds: f64,
    pub models: Vec<wire::Summary>,
    pub default_model: String,
}

/// What `/healthz` tells.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Health {
    pub backend: String,
    pub clients: usize,
    #[serde(rename = "snapshots")]
    pub observations: u64,
    pub frames_encoded: u64,
    pub frames_sent: u64,
    /// As of the last tick. `/healthz` needs no token, so it leaves them out.
    #[serde(skip)]
    pub simulations: Vec<wire::Listing>,
}

pub struct Hub {
    settings: HubSettings,
    queue: Arc<Queue>,
    clients: BTreeMap<ClientId, ClientState>,
    simulations: BTreeMap<SimulationId, SharedSimulation>,
    last_simulation: SimulationId,
    last_occupied: f64,
    health: Health,
    actions: Vec<HubAction>,
    now: f64,
}

impl Hub {
    /// The computation must open [`MAIN_ID`] by itself.
    pub fn new(settings: HubSettings, queue: Arc<Queue>) -> Hub {
        Hub {
            settings,
            queue,
            clients: BTreeMap::new(),
            simulations: BTreeMap::from([(
                MAIN_ID,
                SharedSimulation { name: MAIN.into(), ..SharedSimulation::default() },
            )]),
            last_simulation: MAIN_ID,
            last_occupied: 0.0,
            health: Health::default(),
            actions: Vec::new(),
            now: 0.0,
        }
    }

    pub fn take_actions(&mut self) -> Vec<HubAction> {
        std::mem::take(&mut self.actions)
    }

    pub fn health(&self) -> &Health {
        &self.health
    }

    /// When [`Hub::tick`] should next be called.
    pub fn next_tick(&self) -> f64 {
        if self.clients.values().any(|client| client.viewer.is_streaming()) {
            ((self.clock().tick() + 1) as f64 / self.settings.fps).min(self.now + PING_PERIOD)
        } else {
            ((self.now / IDLE_TICK + 1e-6).floor() + 1.0) * IDLE_TICK
        }
    }

    pub fn connect(&mut self, id: ClientId, now: f64) {
        self.now = now;
        let allowance = self.settings.limits.requests_per_second;
        self.clients.insert(id, ClientState { heard: now, allowance, ..ClientState::default() });
    }

    pub fn disconnect(&mut self, id: ClientId, now: f64) {
        self.now = now;
        self.leave(id);
        if self.clients.remove(&id).is_some_and(|client| client.role.is_some()) {
            self.health.clients -= 1;
            self.last_occupied = now;
            tracing::debug!("client {id} left");
        }
    }

    pub fn tick(&mut self, now: f64) {
        self.now = now;
        for id in self.clients.keys().copied().collect::<Vec<_>>() {
            self.keep_alive(id);
        }
        for id in self.simulations.keys().copied().collect::<Vec<_>>() {
            self.ask_for_frames(id);
        }
        let time_limit = self.settings.limits.unwatched_minutes * 60.0;
        self.simulations.retain(|&id, simulation| {
            let is_empty = simulation.state.clients == 0 && simulation.model.is_some();
            let is_stale =
                is_empty && simulation.name != MAIN && now - simulation.last_occupied > time_limit;
            if is_stale {
                tracing::info!(
                    "dropped the simulation {:?}, which nobody has joined",
                    simulation.name
                );
                self.queue.push(id, HubRequest::Close);
            }
            !is_stale
        });
        self.health.simulations = self.listings();
        if self.health.clients == 0 && now - self.last_occupied >= self.settings.idle_seconds {
            self.stop("idle", "The server has been idle, and is stopping.");
        }
    }

    /// Says goodbye to everybody.
    pub fn stop(&mut self, reason: &str, text: &str) {
        tracing::info!("{text}");
        let bye = Message::Bye { reason: reason.into(), text: text.into() }.encode();
        self.actions.extend(self.clients.keys().map(|&id| HubAction::Send(id, bye.clone())));
        self.actions.push(HubAction::Stop);
    }

    fn drop_client(&mut self, id: ClientId) {
        self.disconnect(id, self.now);
        self.actions.push(HubAction::Close(id));
    }

    /// Sends the state and the walls, unless the client has them already.
    fn send_state(&mut self, id: ClientId) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        let Some(simulation) =
            client.simulation.and_then(|simulation| self.simulations.get(&simulation))
        else {
            return;
        };
        if client.told.0 != simulation.revision {
            (client.told, client.shape_told) =
                ((simulation.revision, self.now), simulation.state.shape.clone());
            self.actions
                .push(HubAction::Send(id, Message::State(simulation.state.clone()).encode()));
        }
        if client.walls_told != simulation.walls.0 {
            (client.walls_told, client.told.1) = (simulation.walls.0, self.now);
            self.actions.push(HubAction::Send(id, simulation.walls.1.clone()));
        }
    }

    /// Sends a reply, after the state that shows its effect.
    fn reply(&mut self, id: ClientId, message: &Message) {
        self.send_state(id);
        self.actions.push(HubAction::Send(id, message.encode()));
    }

    fn broadcast(&mut self, simulation: SimulationId, bytes: &Bytes) {
        self.actions.extend(
            self.members(simulation).into_iter().map(|id| HubAction::Send(id, bytes.clone())),
        );
    }

    fn members(&self, simulation: SimulationId) -> Vec<ClientId> {
        let members =
            self.clients.iter().filter(|(_, client)| client.simulation == Some(simulation));
        members.map(|(id, _)| *id).collect()
    }

    fn listings(&self) -> Vec<wire::Listing> {
        self.simulations.values().filter_map(SharedSimulation::listing).collect()
    }

    fn clock(&self) -> Clock {
        Clock { now: self.now, fps: self.settings.fps }
    }
}
