//! What stages have changed. It lies over the settings, so a restart finds those as they were given.
//!
//! Checkpoints store these types by the names of their fields.

use serde::{Deserialize, Serialize};
use super_hydro_kernels::Grid;

use crate::value::Value;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Staged {
    pub values: Vec<(String, Value)>,
    pub ramps: Vec<ParameterRamp>,
    /// The time step that lands on the next sample.
    pub dt: Option<f64>,
    /// The order that a tolerance has chosen with it.
    pub order: Option<u8>,
    /// The factor by which each axis has grown in flight.
    pub expansion: Option<[f64; 3]>,
    pub flight: Option<Flight>,
    /// Takes the place of the settings' grid, which formulas still see. Only `--converge` has one.
    #[serde(skip)]
    pub grid: Option<Grid>,
}

/// A parameter that goes linearly from one value to another, between two times.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ParameterRamp {
    pub name: String,
    pub values: [f64; 2],
    pub times: [f64; 2],
    /// Whether the terms take it as a function of time. Otherwise it is set every few steps.
    pub is_continuous: bool,
}

/// The expanding frame. The solver holds ψ without the phase `Σ m rate x² / 2 hbar`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Flight {
    /// For each axis, the frame's velocity over the position.
    pub rates: [f64; 3],
    /// False for an axis along which the fluid fills the box.
    pub is_free: [bool; 3],
    /// One for each component.
    pub masses: Vec<f64>,
    /// The duration of the last step.
    pub step: f64,
}

impl ParameterRamp {
    pub fn at(&self, time: f64) -> f64 {
        let ([from, to], [start, end]) = (self.values, self.times);
        from + (to - from) * ((time - start) / (end - start)).clamp(0.0, 1.0)
    }
}

impl Staged {
    pub fn value(&self, name: &str) -> Option<Value> {
        self.values.iter().find(|(own, _)| own == name).map(|(_, value)| *value)
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.values.retain(|(own, _)| own != name);
        self.values.push((name.into(), value));
    }

    /// Goes back to the model's own step.
    pub fn release_step(&mut self) {
        (self.dt, self.order) = (None, None);
    }

    /// Gives the parameter called `name` back to the settings.
    pub fn release(&mut self, name: &str) {
        self.values.retain(|(own, _)| own != name);
        self.ramps.retain(|ramp| ramp.name != name);
    }

    /// The grid that is computed on, where the settings give `own`.
    pub fn grid(&self, own: Grid) -> Grid {
        let (grid, [x, y, z]) = (self.grid.unwrap_or(own), self.expansion.unwrap_or([1.0; 3]));
        Grid { dx: grid.dx * x, dy: grid.dy * y, dz: grid.dz * z, ..grid }
    }
}
