//! A picture of the fluid, with all that describes the same instant.

use serde::{Deserialize, Serialize};

use super::{Array, Axis, Projection};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub frame: u64,
    pub epoch: u64,
    pub time: f64,
    pub step: u64,
    pub steps_per_second: f64,
    pub grid: [usize; 2],
    /// Only a fluid of three dimensions has one.
    pub projection: Option<Projection>,
    pub axis: Option<Axis>,
    pub slice: Option<f64>,
    pub full_scale: f64,
    pub pictures: Vec<Picture>,
    pub reservoirs: Option<Vec<ReservoirPicture>>,
    pub spin: Option<Array>,
    pub lines: Option<Lines>,
    pub fingers: Vec<Finger>,
    /// `[client, input]`.
    pub inputs: Vec<[u64; 2]>,
    pub history: Option<f64>,
    pub rewound: Option<f64>,
    pub vortices: Option<Array>,
    pub vortex_components: Option<Array>,
    pub vortex_ids: Option<Vec<u64>>,
    pub tracers: Option<Array>,
}

impl Frame {
    /// The last `input` of `client` that the frame reflects.
    pub fn input_of(&self, client: u64) -> Option<u64> {
        self.inputs.iter().find(|[sender, _]| *sender == client).map(|[_, input]| *input)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub component: Option<usize>,
    pub bin: usize,
    pub density: Array,
    pub phase: Option<Array>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Finger {
    pub client: Option<u64>,
    pub touch: Option<u64>,
    pub at: [f64; 2],
    pub target: [f64; 2],
    /// Only a ball or a beam has these.
    pub z: Option<f64>,
    pub target_z: Option<f64>,
    pub direction: Option<[f64; 3]>,
    pub radius: f64,
    pub height: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReservoirPicture {
    pub name: String,
    /// What 0 and 255 stand for.
    pub range: [f64; 2],
    pub values: Array,
}

/// Vortex lines, in pieces that stay within the box.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    pub points: Array,
    /// The number of points in each piece.
    pub counts: Vec<usize>,
    pub components: Option<Vec<usize>>,
}
