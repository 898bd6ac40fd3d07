//! The obstacles that people move: one that parameters steer, and one for each touch.
//!
//! All of them move in simulated time, one step at a time, so that a run repeats exactly.

mod geometry;
mod spring;
mod touches;

use serde::{Deserialize, Serialize};
use super_hydro_kernels::{Axis, Finger, Grid, StepInputs};

pub(crate) use geometry::FluidScales;
use geometry::Lengths;
pub use geometry::{FingerView, Pose};
use spring::Motion;
pub(crate) use spring::Spring;
use touches::{Touch, Touches};

use crate::error::Result;
use crate::file::Settings;

#[derive(Debug, Clone)]
pub(crate) struct Fingers {
    pub spring: Spring,
    touches: Touches,
    lengths: Lengths,
    mu: f64,
    /// In one dimension, the y of the solver's row. Every obstacle is centred on it.
    line: Option<f64>,
}

/// Where the obstacles are and how they move. The rest of [`Fingers`] follows from the settings.
/// Checkpoints store it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FingerState {
    spring: Motion,
    /// Each with its slot, which orders the sum of their potentials.
    touches: Vec<(usize, Touch)>,
}

impl Fingers {
    /// The spring's finger at rest at its start, and no touch.
    pub fn new(settings: &Settings, grid: &Grid, scales: FluidScales) -> Fingers {
        let line = settings.is_line().then(|| grid.position(Axis::Y, 0));
        let grid = &settings.squared(grid);
        Fingers {
            spring: Spring::new(settings, grid, scales),
            touches: Touches::new(settings, grid, scales),
            lengths: Lengths::of(grid),
            mu: if settings.is_in_flight() { 0.0 } else { scales.mu },
            line,
        }
    }

    /// Takes new settings. Every obstacle stays where it is.
    pub fn retune(&mut self, settings: &Settings, grid: &Grid, scales: FluidScales) {
        let mut tuned = Fingers::new(settings, grid, scales);
        tuned.spring.continue_from(&self.spring);
        tuned.touches.continue_from(&self.touches);
        *self = tuned;
    }

    /// Puts down afresh the touches that are down in `earlier`.
    pub fn keep_touches_of(&mut self, earlier: &Fingers) {
        self.touches.press_as(&earlier.touches);
    }

    pub fn cancel(&mut self, id: u64) {
        self.touches.cancel(id);
    }

    pub fn state(&self) -> FingerState {
        FingerState { spring: self.spring.motion(), touches: self.touches.taken_slots() }
    }

    pub fn set_state(&mut self, state: &FingerState) {
        self.spring.set_motion(state.spring);
        self.touches.fill_slots(&state.touches);
    }

    pub fn touch(
        &mut self,
        id: u64,
        position: [f64; 2],
        pose: Option<Pose>,
        strength: f64,
    ) -> Result<()> {
        self.touches.press(id, position, pose, strength)
    }

    /// Lifts one touch, or all of them.
    pub fn lift(&mut self, id: Option<u64>) {
        self.touches.lift(id);
    }

    /// Moves every obstacle through the step whose middle is at `time`.
    pub fn step(&mut self, time: f64, dt: f64) {
        self.spring.step(time, dt);
        self.touches.step(dt);
    }

    pub fn are_still(&self) -> bool {
        self.spring.is_still() && self.touches.are_still()
    }

    pub fn views(&self) -> impl Iterator<Item = FingerView> {
        self.spring.view().into_iter().chain(self.touches.views())
    }

    pub fn add_to(&self, step_inputs: &mut StepInputs) {
        for (finger, view) in step_inputs.fingers.iter_mut().zip(self.views()) {
            let [x, y] = self.lengths.physical(view.position);
            *finger =
                Finger::along_z([x, self.line.unwrap_or(y)], view.radius, view.height * self.mu);
            if let Some(((pose, z), depth)) = view.pose.zip(self.lengths.depth) {
                finger.centre[2] = depth * (z - 0.5);
                finger.direction = pose.direction.unwrap_or_default();
            }
        }
    }
}
