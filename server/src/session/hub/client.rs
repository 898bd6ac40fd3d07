//! What the hub knows of one client.

use std::collections::VecDeque;
use std::sync::Arc;

use super_hydro_client::wire::{Request, Role};

use super::viewer::Viewer;
use crate::session::messages::SimulationId;

#[derive(Debug, Default)]
pub struct ClientState {
    /// `None` until its hello.
    pub role: Option<Role>,
    pub simulation: Option<SimulationId>,
    /// A `join` that waits for its simulation to open, and the requests that have come since.
    pub joining: Option<(SimulationId, Request)>,
    pub deferred: VecDeque<Request>,
    pub viewer: Viewer,
    pub heard: f64,
    pub may_be_touching: bool,
    /// The last ping's number and time, and whether it has been answered.
    pub ping: (u64, f64, bool),
    /// Requests that it may still send at once.
    pub allowance: f64,
    /// Shared with each of its costly requests under way.
    pub permits: Arc<()>,
    /// The revision of the state that it was last sent, and when.
    pub told: (u64, f64),
    pub shape_told: Vec<usize>,
    /// The revision of the walls that it was last sent.
    pub walls_told: u64,
}
