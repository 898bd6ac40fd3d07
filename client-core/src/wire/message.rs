//! What a server sends. `docs/protocol.md` gives the meaning of each field.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Array, Axis, Finger, Frame, Projection, Role, Value, Values};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    Welcome(Welcome),
    Model(Model),
    State(State),
    Frame(Frame),
    Flow(Flow),
    Momentum(Momentum),
    Walls {
        walls: Vec<Wall>,
    },
    Diagnostics(Diagnostics),
    Field(Field),
    Modes(Modes),
    Recording(Recording),
    Simulations {
        id: Option<u64>,
        simulations: Vec<Listing>,
    },
    Notice(Notice),
    Ping {
        ping: u64,
    },
    Bye {
        reason: String,
        text: String,
    },
    Ok {
        id: Option<u64>,
    },
    Error {
        id: Option<u64>,
        code: Code,
        text: String,
    },
    /// A message that a later version added.
    #[serde(other)]
    Unknown,
}

impl Message {
    /// The `id` of the request that this answers.
    pub fn id(&self) -> Option<u64> {
        match self {
            Message::Welcome(Welcome { id, .. })
            | Message::Diagnostics(Diagnostics { id, .. })
            | Message::Field(Field { id, .. })
            | Message::Modes(Modes { id, .. })
            | Message::Recording(Recording { id, .. })
            | Message::Simulations { id, .. }
            | Message::Ok { id }
            | Message::Error { id, .. } => *id,
            _ => None,
        }
    }
}

/// The kind of a refusal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Malformed,
    Order,
    Token,
    Role,
    Limit,
    Input,
    Cancelled,
    Conflict,
    #[serde(other)]
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    pub id: Option<u64>,
    pub protocol: u32,
    pub version: String,
    pub backend: String,
    pub client: u64,
    pub role: Role,
    pub models: Vec<Summary>,
    pub default_model: String,
    pub invite: Option<BTreeMap<String, String>>,
    /// The size of the largest array that may be uploaded.
    pub field_mb: Option<usize>,
}

/// A model in the gallery.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub name: String,
    pub title: String,
    pub description: String,
    pub subject: Option<String>,
    pub dimensions: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub name: String,
    pub title: String,
    pub description: String,
    pub text: String,
    /// Whether a client sent the text, so that the server does not know it by name.
    #[serde(default)]
    pub from_text: bool,
    pub components: usize,
    #[serde(default)]
    pub reservoirs: Vec<String>,
    pub spin: Option<usize>,
    pub view: String,
    pub parameters: Vec<Parameter>,
    #[serde(default)]
    pub theory: Vec<Prediction>,
    /// The names of those that the model itself defines.
    #[serde(default)]
    pub observables: Vec<String>,
    /// The unit of each observable, and of `length`, `time`, `energy` and `density`, if it has units.
    #[serde(default)]
    pub units: BTreeMap<String, String>,
}

/// Something measured that a model has a formula for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub of: String,
    pub title: String,
    pub label: String,
    /// The formula that is not 0 where it holds.
    pub when: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub kind: String,
    pub default: Value,
    pub range: Option<[f64; 2]>,
    pub step: Option<f64>,
    pub log: bool,
    pub off: bool,
    pub label: String,
    pub help: String,
    pub main: bool,
    pub restarts: bool,
    pub unit: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub simulation: String,
    pub model: String,
    /// The sides and the lengths of the plane that pictures show.
    pub grid: [usize; 2],
    pub size: [f64; 2],
    /// The sides and the lengths of the grid, one for each dimension.
    #[serde(default)]
    pub shape: Vec<usize>,
    #[serde(default)]
    pub lengths: Vec<f64>,
    /// In 3D, the projection that suits the fluid.
    pub projection: Option<Projection>,
    pub dt: f64,
    pub values: Values,
    pub settings: Values,
    pub paused: bool,
    pub backend: String,
    pub precision: String,
    pub clients: usize,
    pub warnings: Vec<Warning>,
    pub model_error: Option<String>,
    /// Whether a client chose its model or its values, or it was saved.
    #[serde(default)]
    pub chosen: bool,
    /// The title of a saved simulation of this name, which `restore` would bring back.
    pub saved: Option<String>,
    /// The wavevector to add, to see the fluid in the frame of the picture.
    #[serde(default)]
    pub stream: [f64; 2],
    pub starting: Option<Starting>,
    /// How many stages have yet to end.
    #[serde(default)]
    pub stages_left: usize,
    #[serde(default)]
    pub stages: Vec<Stage>,
    /// The frequencies of those that `excite` can ring.
    pub modes: Option<Vec<[f64; 2]>>,
}

/// One of a model's stages, on the simulation's clock.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub kind: String,
    pub start: f64,
    pub duration: f64,
    pub set: Values,
    pub ramp: Values,
    pub imprint: bool,
}

/// A start that is being prepared, while the old fluid runs on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Starting {
    pub model: String,
    /// From 0 to 1.
    pub progress: f64,
    /// What is being found for the present fluid, if it is no new one.
    pub search: Option<String>,
}

/// A reason to doubt a simulation's numbers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub code: String,
    pub text: String,
    /// Whether the numbers are wrong, and not only in doubt.
    #[serde(default)]
    pub wrong: bool,
    /// The values that cure it, for `set`.
    pub cure: Option<Values>,
}

/// Something to tell people, with a `code` for programs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub code: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    pub time: f64,
    pub bin: usize,
    pub density: Array,
    pub velocity: Array,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Momentum {
    pub time: f64,
    pub power: Array,
    pub decades: f64,
    pub k_first: [f64; 2],
    pub k_step: [f64; 2],
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wall {
    pub points: Vec<[f64; 2]>,
    pub radius: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Diagnostics {
    pub id: Option<u64>,
    pub time: f64,
    pub step: u64,
    pub observables: BTreeMap<String, f64>,
    #[serde(default)]
    pub theory: BTreeMap<String, f64>,
    /// The first thing done to the fluid since its start, of which its theory knows nothing.
    pub disturbed: Option<String>,
    pub spectra: Option<Spectra>,
    pub fingers: Vec<Finger>,
    pub vortices: Option<Array>,
    pub vortex_components: Option<Array>,
    pub vortex_ids: Option<Vec<u64>>,
    pub vortex_lines: Option<Vec<Array>>,
    pub tracers: Option<Array>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spectra {
    pub k: Vec<f64>,
    pub compressible: Vec<f64>,
    pub incompressible: Vec<f64>,
    #[serde(default)]
    pub theory: BTreeMap<String, Vec<f64>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub id: Option<u64>,
    pub time: f64,
    pub step: u64,
    #[serde(with = "serde_bytes")]
    pub npy: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Modes {
    pub id: Option<u64>,
    /// The real and imaginary parts of each angular frequency.
    pub frequencies: Vec<[f64; 2]>,
    /// u and v of each, as `[mode, 2, …]`.
    #[serde(with = "serde_bytes")]
    pub npy: Vec<u8>,
    pub shapes: Option<Vec<ModeShape>>,
}

/// A picture of the change of density that a mode makes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModeShape {
    pub change: Array,
    pub density: Array,
    pub component: Option<usize>,
    pub axis: Option<Axis>,
    pub slice: Option<f64>,
}

/// What `super_hydro replay` reads, once `file` is saved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub id: Option<u64>,
    pub name: String,
    pub steps: u64,
    pub events: usize,
    #[serde(with = "serde_bytes")]
    pub file: Vec<u8>,
}

/// A simulation in the reply to `list`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub name: String,
    pub model: String,
    pub grid: [usize; 2],
    #[serde(default)]
    pub shape: Vec<usize>,
    pub clients: usize,
    pub paused: bool,
    pub steps_per_second: f64,
}

impl Listing {
    /// One for each dimension. An older server sends only `grid`.
    pub fn sides(&self) -> &[usize] {
        if self.shape.is_empty() { &self.grid } else { &self.shape }
    }
}
