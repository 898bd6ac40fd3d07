//! The finger that the `finger_` parameters steer: a Gaussian that follows a pointer on a spring.

use serde::{Deserialize, Serialize};
use super_hydro_kernels::Grid;

use super::geometry::{FingerView, FluidScales, Lengths};
use crate::file::Settings;
use crate::value::Value;

/// Positions and velocities are physical.
#[derive(Debug, Clone)]
pub(crate) struct Spring {
    centre: [f64; 2],
    velocity: [f64; 2],
    pointer: [f64; 2],
    is_circling: bool,
    stiffness: f64,
    damping: f64,
    top_speed: f64,
    radius: f64,
    height: f64,
    lengths: Lengths,
}

/// The part of a spring that steps change.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Motion {
    centre: [f64; 2],
    velocity: [f64; 2],
    pointer: [f64; 2],
}

fn circle(time: f64) -> [f64; 2] {
    [3.0 * (time / 5.0).cos(), 3.0 * (time / 5.0).sin()]
}

fn pointer(settings: &Settings, lengths: Lengths) -> [f64; 2] {
    match settings.value("test_finger") {
        Value::Bool(true) => circle(0.0),
        _ => lengths.physical(["finger_x", "finger_y"].map(|name| settings.number(name))),
    }
}

impl Spring {
    /// Where the finger is at time 0.
    pub fn start(settings: &Settings, grid: &Grid) -> [f64; 2] {
        let grid = &settings.squared(grid);
        match settings.value("finger_Vxy") {
            Value::Point(fractions) => Lengths::of(grid).physical(fractions),
            _ => pointer(settings, Lengths::of(grid)),
        }
    }

    pub(super) fn new(settings: &Settings, grid: &Grid, scales: FluidScales) -> Spring {
        let lengths = Lengths::of(grid);
        Spring {
            centre: Spring::start(settings, grid),
            velocity: [0.0; 2],
            pointer: pointer(settings, lengths),
            is_circling: settings.value("test_finger") == Value::Bool(true),
            stiffness: settings.number("finger_k_m"),
            damping: settings.number("finger_damp"),
            top_speed: scales.sound_speed,
            radius: settings.number("finger_r0"),
            height: settings.number("finger_V0_mu"),
            lengths,
        }
    }

    pub(super) fn continue_from(&mut self, earlier: &Spring) {
        (self.centre, self.velocity) = (earlier.centre, earlier.velocity);
    }

    pub(super) fn motion(&self) -> Motion {
        Motion { centre: self.centre, velocity: self.velocity, pointer: self.pointer }
    }

    pub(super) fn set_motion(&mut self, motion: Motion) {
        Motion { centre: self.centre, velocity: self.velocity, pointer: self.pointer } = motion;
    }

    /// Puts the finger at rest at a physical position.
    pub fn place(&mut self, centre: [f64; 2]) {
        (self.centre, self.velocity) = (centre, [0.0; 2]);
    }

    /// In fractions of the box.
    pub fn position(&self) -> [f64; 2] {
        self.lengths.fractions(self.centre)
    }

    pub(super) fn step(&mut self, time: f64, dt: f64) {
        if self.is_circling {
            self.pointer = circle(time);
        }
        for axis in 0..2 {
            self.centre[axis] += dt * self.velocity[axis];
            let stretch = self.centre[axis] - self.pointer[axis];
            self.velocity[axis] -=
                dt * (self.stiffness * stretch + self.damping * self.velocity[axis]);
            let length = self.lengths.xy[axis];
            if self.centre[axis].abs() > length / 2.0 {
                self.centre[axis] =
                    (self.centre[axis] + length / 2.0).rem_euclid(length) - length / 2.0;
            }
        }
        let speed = self.velocity[0].hypot(self.velocity[1]);
        if speed > self.top_speed {
            self.velocity = self.velocity.map(|part| part * self.top_speed / speed);
        }
    }

    pub(super) fn is_still(&self) -> bool {
        const SETTLED: f64 = 1e-9;
        let rests = |axis: usize| {
            let stretch = (self.centre[axis] - self.pointer[axis]).abs();
            self.velocity[axis].abs() <= SETTLED * self.top_speed
                && (self.stiffness == 0.0 || stretch <= SETTLED * self.lengths.xy[axis])
        };
        self.height == 0.0 || (!self.is_circling && rests(0) && rests(1))
    }

    pub(super) fn view(&self) -> Option<FingerView> {
        (self.height != 0.0).then(|| FingerView {
            touch: None,
            position: self.position(),
            target: self.lengths.fractions(self.pointer),
            pose: None,
            radius: self.radius,
            height: self.height,
        })
    }
}
