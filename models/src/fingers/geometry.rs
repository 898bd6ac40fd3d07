//! Where an obstacle is, and the scales of the box and the fluid that it is fitted to.

use serde::{Deserialize, Serialize};
use super_hydro_kernels::{Axis, Grid};

use crate::error::{Error, Result};
use crate::tools::unit_vector;

/// What makes a touch in three dimensions a ball or a beam. Checkpoints and recordings store it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// A fraction of the box.
    pub z: f64,
    /// A beam's, in physical space. A ball has none.
    pub direction: Option<[f64; 3]>,
}

impl Pose {
    /// The same pose within the box, with a unit direction.
    pub(crate) fn checked(self) -> Result<Pose> {
        if !self.z.is_finite() {
            return Err(Error::Input("a touch needs a finite z.".into()));
        }
        let direction = self.direction.map(unit_vector).transpose()?;
        Ok(Pose { z: self.z.clamp(0.0, 1.0), direction })
    }
}

/// One obstacle, as it should be drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FingerView {
    /// The touch's id, or `None` for the finger that parameters steer.
    pub touch: Option<u64>,
    /// The obstacle, in fractions of the box with y upwards.
    pub position: [f64; 2],
    /// The pointer that pulls it.
    pub target: [f64; 2],
    /// The pointer's pose and the obstacle's z, unless it is a beam along z.
    pub pose: Option<(Pose, f64)>,
    /// A physical length.
    pub radius: f64,
    /// In units of mu, with its fade. A negative one attracts.
    pub height: f64,
}

/// The scales of the fluid that the obstacles are fitted to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FluidScales {
    pub hbar: f64,
    pub mass: f64,
    pub mu: f64,
    /// The speed limit of the spring.
    pub sound_speed: f64,
}

/// The size of the box, which turns fractions of it into physical coordinates and back.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lengths {
    pub xy: [f64; 2],
    /// Along z, in three dimensions.
    pub depth: Option<f64>,
}

impl Lengths {
    pub(super) fn of(grid: &Grid) -> Lengths {
        let depth = (grid.dimensions == 3).then(|| grid.length(Axis::Z));
        Lengths { xy: Axis::XY.map(|axis| grid.length(axis)), depth }
    }

    pub(super) fn physical(self, fractions: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.xy[axis] * (fractions[axis] - 0.5))
    }

    pub(super) fn fractions(self, physical: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| physical[axis] / self.xy[axis] + 0.5)
    }
}
