//! The part of the equation that may differ in every step.

use serde::{Deserialize, Serialize};

use crate::MAX_COMPONENTS;
use crate::finger::Finger;
use crate::grid::Grid;
use crate::term::Term;

/// What a step needs to know of a [`Bath`](crate::Bath). Checkpoints store it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct BathInputs {
    pub chemical_potential: f64,
    /// As an energy.
    pub temperature: f64,
    /// These three choose the noise. Further copies of a field take the next trajectories.
    pub seed: u64,
    pub trajectory: u32,
    pub step: u64,
}

impl BathInputs {
    /// The most trajectories that single precision can count.
    pub const MAX_TRAJECTORIES: usize = 1 << 23;

    /// A number of single precision, which differs in each of 2³⁰ successive `draws` of one seed.
    pub(crate) fn key(&self, draw: u64) -> f64 {
        // The mixing function of SplitMix64.
        let mut mixed = self.seed.wrapping_add(0x9E37_79B9_7F4A_7C15);
        for (bits, factor) in [(30, 0xBF58_476D_1CE4_E5B9), (27, 0x94D0_49BB_1331_11EB), (31, 1)] {
            mixed = (mixed ^ mixed >> bits).wrapping_mul(factor);
        }
        let bits = (mixed >> 32).wrapping_add((mixed | 1).wrapping_mul(draw)) as u32;
        f32::from_bits(0x1000_0000 + (bits & 0x3FFF_FFFF)).into()
    }
}

/// The numbers that may differ in every step, taken at the middle of that step.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StepInputs {
    /// `gab`.
    pub interaction: [[f64; MAX_COMPONENTS]; MAX_COMPONENTS],
    /// The values of [`Instruction::Input`](crate::Instruction::Input), shared by all terms.
    pub inputs: [f64; Term::MAX_INPUTS],
    /// The factor of [`Dynamics::driven_rotation`](crate::Dynamics::driven_rotation).
    pub rotation: f64,
    /// The factor of [`NonLocal::Dipolar`](crate::NonLocal::Dipolar).
    pub dipolar: f64,
    /// The factors of `|F|²/2` and of `|A|²/2` in the energy density, if the terms have a spin.
    pub spin: [f64; 2],
    pub bath: BathInputs,
    /// Those of zero height cost nothing.
    pub fingers: [Finger; StepInputs::MAX_FINGERS],
}

impl Default for StepInputs {
    fn default() -> Self {
        StepInputs {
            interaction: Default::default(),
            inputs: [0.0; Term::MAX_INPUTS],
            rotation: 0.0,
            dipolar: 0.0,
            spin: [0.0; 2],
            bath: BathInputs::default(),
            fingers: Default::default(),
        }
    }
}

impl StepInputs {
    pub const MAX_FINGERS: usize = 16;

    pub fn active_fingers(&self) -> impl Iterator<Item = &Finger> {
        self.fingers.iter().filter(|finger| finger.height != 0.0 && finger.radius > 0.0)
    }

    pub(crate) fn oblique_beams(&self) -> impl Iterator<Item = &Finger> {
        self.active_fingers().filter(|finger| finger.is_oblique())
    }

    /// The sum of the fingers' potentials at a physical `position`.
    pub fn finger_potential(&self, grid: &Grid, position: [f64; 3]) -> f64 {
        self.active_fingers().map(|finger| finger.potential(grid, position)).sum()
    }
}
