//! How far a simulation has come in its stages. [`stages`](crate::stages) moves it on.
//!
//! Checkpoints store these types by the names of their fields.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Playing {
    /// How many stages have begun.
    pub begun: usize,
    /// When each of those began, and when it was to end.
    pub times: Vec<[f64; 2]>,
    /// They take the place of the model's stages.
    pub goals: Option<Vec<Goal>>,
    pub present: Option<Present>,
    /// It is chosen anew for each stage, and after a change from outside.
    pub stepping: Option<Stepping>,
    /// The next time to land on, once the step has been fitted to it.
    pub landing: Option<Landing>,
}

/// A stage that a command line can ask for.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    GroundState,
    Time(f64),
    Steps(u64),
}

/// The stage under way.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Present {
    pub times: [f64; 2],
    pub sample: Option<f64>,
    /// The number of its steps, where that is given in place of a time.
    pub steps: Option<u64>,
}

/// How finely a stage is stepped.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stepping {
    /// The longest step. In flight it is that of the grid before it grew.
    pub dt: f64,
    /// The most that the grid may grow in one step of a flight.
    pub growth: f64,
    /// Each step is then cut into so many.
    pub divisions: u64,
    #[serde(default)]
    pub trial: Option<Trial>,
}

/// What the trial for a tolerance found, besides the step.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub tolerance: f64,
    pub order: u8,
    /// The estimate of the relative error in ψ, over the whole stage.
    pub error: f64,
    /// The step that the stage would have had without it.
    pub usual_dt: f64,
    /// When the step is to be tried again.
    pub review: Option<f64>,
    /// Whether it holds for ever, and not only for a stage.
    pub is_open_ended: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Landing {
    pub step: u64,
    pub time: f64,
}
