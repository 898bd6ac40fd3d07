//! What a client sends.

use serde::{Deserialize, Deserializer, Serialize};

use super::{Axis, Projection, Role, Values};

/// A command, with the `id` that its reply will carry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    #[serde(flatten)]
    pub command: Command,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
}

impl From<Command> for Request {
    fn from(command: Command) -> Request {
        Request { command, id: None }
    }
}

/// See the table of requests in `docs/protocol.md`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    Hello {
        protocol: u32,
        token: Option<String>,
        role: Option<Role>,
    },
    Join(Join),
    List,
    Watch(Watch),
    Ack {
        frame: u64,
    },
    Pong {
        ping: u64,
    },
    Measure(Measure),
    GetField,
    GetReservoir {
        name: String,
    },
    GetRecording,
    Touch {
        touch: u64,
        at: [f64; 2],
        z: Option<f64>,
        direction: Option<[f64; 3]>,
        strength: Option<f64>,
        input: Option<u64>,
    },
    Lift {
        touch: u64,
        input: Option<u64>,
    },
    Vortex {
        at: [f64; 2],
        charge: Option<i32>,
        partner: Option<[f64; 2]>,
    },
    VortexRing {
        at: [f64; 3],
        direction: [f64; 3],
        radius: Option<f64>,
    },
    VortexLine {
        points: Vec<[f64; 3]>,
        #[serde(default, deserialize_with = "nil_is_default")]
        closed: bool,
    },
    Soliton {
        at: [f64; 2],
        velocity: Option<f64>,
    },
    Wall {
        points: Vec<[f64; 2]>,
        radius: Option<f64>,
    },
    Erase {
        points: Vec<[f64; 2]>,
        radius: Option<f64>,
    },
    ClearWalls,
    Cool {
        at: [f64; 2],
        radius: Option<f64>,
    },
    Rewind {
        seconds: f64,
    },
    Set {
        values: Values,
    },
    Go,
    Pause,
    Step {
        steps: u64,
    },
    Stage {
        /// The keys of a `[[stage]]`, in TOML.
        text: String,
    },
    Play,
    Modes {
        count: usize,
        /// The most pixels along a side of each mode's picture.
        shapes: Option<usize>,
        /// True unless given.
        arrays: Option<bool>,
    },
    Excite {
        mode: usize,
        amplitude: Option<f64>,
        /// Whether it runs a paused simulation. True unless given.
        go: Option<bool>,
    },
    Reset {
        #[serde(default, deserialize_with = "nil_is_default")]
        defaults: bool,
    },
    ResetTracers,
    Load {
        model: Option<String>,
        text: Option<String>,
        #[serde(default, deserialize_with = "nil_is_default")]
        values: Values,
        #[serde(default, deserialize_with = "nil_is_default")]
        if_alone: bool,
    },
    Edit {
        text: String,
        /// The running text that it was begun from.
        replaces: Option<String>,
    },
    Restore,
    Cancel,
    SetField {
        #[serde(with = "serde_bytes")]
        npy: Vec<u8>,
    },
    SetReservoir {
        name: String,
        #[serde(with = "serde_bytes")]
        npy: Vec<u8>,
    },
    Quit {
        #[serde(default, deserialize_with = "nil_is_default")]
        if_alone: bool,
    },
}

impl Command {
    /// A touch of the usual strength, which in three dimensions is a beam along z.
    pub fn touch(touch: u64, at: [f64; 2], input: Option<u64>) -> Command {
        Command::Touch { touch, at, z: None, direction: None, strength: None, input }
    }

    /// The least role that may send it.
    pub fn role(&self) -> Role {
        use Command::*;
        match self {
            Hello { .. } | Join(_) | List | Watch(_) | Ack { .. } | Pong { .. } => Role::Watch,
            Measure(_) | GetField | GetReservoir { .. } | GetRecording => Role::Watch,
            Touch { .. } | Lift { .. } => Role::Stir,
            Vortex { .. } | Wall { .. } | Erase { .. } | ClearWalls | Cool { .. } => Role::Stir,
            VortexRing { .. } | VortexLine { .. } | Soliton { .. } => Role::Stir,
            Set { .. } | Go | Pause | Step { .. } | Reset { .. } | ResetTracers => Role::Control,
            Load { .. } | Edit { .. } | SetField { .. } | Rewind { .. } => Role::Control,
            Stage { .. } | Play | Modes { .. } | Excite { .. } => Role::Control,
            SetReservoir { .. } | Restore | Cancel | Quit { .. } => Role::Control,
        }
    }

    /// Whether it holds an array of the grid's size.
    pub fn is_upload(&self) -> bool {
        matches!(self, Command::SetField { .. } | Command::SetReservoir { .. })
    }
}

/// Which simulation to join, and what to start if it does not exist.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Join {
    pub simulation: Option<String>,
    pub model: Option<String>,
    /// The text of a model file, in place of `model`.
    pub text: Option<String>,
    #[serde(deserialize_with = "nil_is_default")]
    pub values: Values,
    /// Whether a saved simulation of that name comes before the model and the values.
    #[serde(deserialize_with = "nil_is_default")]
    pub resume: bool,
}

/// What a client wants streamed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    pub fps: Option<f64>,
    pub pixels: Option<[f64; 2]>,
    #[serde(deserialize_with = "nil_is_default")]
    pub components: Vec<usize>,
    #[serde(deserialize_with = "nil_is_default")]
    pub phase: bool,
    #[serde(deserialize_with = "nil_is_default")]
    pub vortices: bool,
    #[serde(deserialize_with = "nil_is_default")]
    pub tracers: bool,
    #[serde(deserialize_with = "nil_is_default")]
    pub flow: usize,
    #[serde(deserialize_with = "nil_is_default")]
    pub momentum: usize,
    #[serde(deserialize_with = "nil_is_default")]
    pub observables: bool,
    #[serde(deserialize_with = "nil_is_default")]
    pub spectra: bool,
    pub headroom: Option<u32>,
    #[serde(deserialize_with = "nil_is_default")]
    pub reservoirs: Vec<String>,
    #[serde(deserialize_with = "nil_is_default")]
    pub spin: bool,
    pub projection: Option<Projection>,
    pub axis: Option<Axis>,
    pub slice: Option<f64>,
    pub voxels: Option<usize>,
    #[serde(deserialize_with = "nil_is_default")]
    pub lines: bool,
    pub deflate: Option<bool>,
    pub adapt: Option<bool>,
    pub window: Option<usize>,
}

/// What one `diagnostics` reply should hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measure {
    /// True unless given.
    pub observables: Option<bool>,
    #[serde(deserialize_with = "nil_is_default")]
    pub spectra: bool,
    #[serde(deserialize_with = "nil_is_default")]
    pub vortices: bool,
    #[serde(deserialize_with = "nil_is_default")]
    pub vortex_lines: bool,
    #[serde(deserialize_with = "nil_is_default")]
    pub tracers: bool,
}

/// JavaScript's `undefined` and Python's `None` both arrive as nil.
fn nil_is_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
