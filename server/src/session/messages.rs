//! What the hub and the computation thread say to each other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super_hydro_client::wire::{self, Array, Code, Command, Join, Message};
use super_hydro_kernels::Image;
use super_hydro_models::Projection;

pub type ClientId = u64;
pub type SimulationId = u64;

/// Why a request changed nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    pub code: Code,
    pub text: String,
}

impl Refusal {
    pub fn new(code: Code, text: impl Into<String>) -> Refusal {
        Refusal { code, text: text.into() }
    }

    /// For a client that may not start a simulation.
    pub fn no_simulation(name: &str) -> Refusal {
        let text =
            format!("There is no simulation {name:?}, and only the control role can start one.");
        Refusal::new(Code::Role, text)
    }

    pub fn message(self, id: Option<u64>) -> Message {
        Message::Error { id, code: self.code, text: self.text }
    }
}

/// Who waits for the outcome of a command.
#[derive(Debug, Clone)]
pub struct Requester {
    pub client: ClientId,
    pub id: Option<u64>,
    /// Held by a costly request until it is answered, so that the hub can count them.
    pub _permit: Option<Arc<()>>,
}

/// Who opens a simulation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Opener {
    Server,
    Controller,
    /// A guest may only bring back one that was saved.
    Guest,
}

/// From the hub, about one simulation.
#[derive(Debug)]
pub enum HubRequest {
    Open(Join, Opener),
    Close,
    /// Whether anybody watches.
    Watched(bool),
    /// Lifts the client's fingers.
    LiftFingers(ClientId),
    /// Also forgets the client, and cancels what it waits for.
    Forget(ClientId),
    Command(Requester, Command),
    /// Asks for one observation, in place of any that is still owed.
    Observation(FrameRequest),
}

/// Which picture of the density and the phase.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PictureKey {
    pub projection: Projection,
    /// `None` for the total.
    pub component: Option<usize>,
    pub bin: usize,
    pub headroom: u32,
}

/// What else a picture can show.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    Reservoir(String),
    Spin,
}

/// Which picture of a quantity: its projection, the quantity and its bin.
pub type QuantityKey = (Projection, Quantity, usize);

/// A picture of a quantity. A vector's parts follow one another.
#[derive(Debug, Clone)]
pub struct QuantityImage {
    pub size: [usize; 3],
    pub levels: Vec<u8>,
    /// What 0 and 255 stand for.
    pub range: [f64; 2],
}

/// The fields of the vortices in a slice, which a frame and a measurement share.
#[derive(Debug, Clone, Default)]
pub struct Vortices {
    pub vortices: Option<Array>,
    /// Only where there are several components.
    pub vortex_components: Option<Array>,
    /// Only in two dimensions.
    pub vortex_ids: Option<Vec<u64>>,
}

/// A vortex line.
#[derive(Debug, Clone)]
pub struct Line {
    /// In fractions of the box. They run on past its faces.
    pub points: Vec<[f64; 3]>,
    /// Only where there are several.
    pub component: Option<usize>,
}

/// Which flow: its projection, and its longest side.
pub type FlowKey = (Projection, usize);

/// What an observation must hold.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FrameRequest {
    /// The observation waits until the simulation is newer than this version.
    pub after: u64,
    pub pictures: BTreeSet<PictureKey>,
    pub quantities: BTreeSet<QuantityKey>,
    pub vortices: BTreeSet<Projection>,
    pub lines: bool,
    pub tracers: BTreeSet<Projection>,
    pub flows: BTreeSet<FlowKey>,
    /// The longest side of each picture of momentum space. A busy simulation may leave them out.
    pub momenta: BTreeSet<usize>,
    pub observables: bool,
    pub spectra: bool,
}

/// A simulation at one instant.
#[derive(Debug, Default)]
pub struct Observation {
    /// Rises whenever the simulation changes.
    pub version: u64,
    /// All but the number, and what depends on the projection.
    pub frame: wire::Frame,
    /// One side for each dimension.
    pub shape: Vec<usize>,
    /// Those with no headroom.
    pub full_scales: BTreeMap<Projection, f64>,
    pub tracers: BTreeMap<Projection, Array>,
    pub pictures: BTreeMap<PictureKey, Image>,
    pub quantities: BTreeMap<QuantityKey, QuantityImage>,
    pub vortices: BTreeMap<Projection, Vortices>,
    pub lines: Option<Vec<Line>>,
    pub flows: BTreeMap<FlowKey, wire::Flow>,
    pub momenta: BTreeMap<usize, wire::Momentum>,
    pub diagnostics: Option<wire::Diagnostics>,
}

/// From the computation thread, about one simulation.
#[derive(Debug)]
pub enum Report {
    /// The hub fills in the state's `simulation` and `clients`.
    Described {
        model: Option<Box<wire::Model>>,
        state: Box<wire::State>,
    },
    /// It could not be opened, or not restarted.
    Gone(Refusal),
    Reply(ClientId, Box<Message>),
    Notice(wire::Notice),
    /// A notice that is also told to those who join, until a controller has heard it.
    JoinNotice(wire::Notice),
    /// For those who wait to join it, or for it to restart.
    Starting(wire::Notice),
    Rate(f64),
    Walls(Vec<wire::Wall>),
    Observation(Box<Observation>),
}
