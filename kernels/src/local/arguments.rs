//! The numbers that a program is given each time that it runs, and the index of each.

use crate::MAX_COMPONENTS;
use crate::inputs::StepInputs;
use crate::term::Term;

const FIRST_INTERACTION: usize = Term::MAX_INPUTS;
const FIRST_SCALAR: usize = FIRST_INTERACTION + MAX_COMPONENTS * MAX_COMPONENTS;
const FIRST_KEY: usize = FIRST_SCALAR + Scalar::Trajectory as usize + 1;
/// A step draws noise for each component, and so does the half step that shows its result.
const KEYS: usize = 2 * MAX_COMPONENTS;
const FIRST_BEAM: usize = FIRST_KEY + KEYS;
const OF_A_BEAM: usize = Arguments::BEAM_HEIGHT + 1;
const FIRST_OWN: usize = FIRST_BEAM + OF_A_BEAM * StepInputs::MAX_FINGERS;

#[derive(Clone, Copy)]
pub(crate) enum Scalar {
    Dipolar,
    Spin,
    Singlet,
    ChemicalPotential,
    Temperature,
    Trajectory,
}

#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub inputs: &'a StepInputs,
    /// Those whose meaning is the program's own.
    pub own: &'a [f64],
}

impl Arguments<'_> {
    /// An oblique beam's height follows the coefficients of its two distances.
    pub const BEAM_HEIGHT: usize = 8;

    pub fn of_input(index: usize) -> usize {
        index
    }

    pub fn of_interaction(a: usize, b: usize) -> usize {
        FIRST_INTERACTION + a * MAX_COMPONENTS + b
    }

    pub fn of_scalar(scalar: Scalar) -> usize {
        FIRST_SCALAR + scalar as usize
    }

    pub fn of_noise_key(component: usize, is_leaving: bool) -> usize {
        FIRST_KEY + 2 * component + usize::from(is_leaving)
    }

    pub fn of_beam(slot: usize, index: usize) -> usize {
        FIRST_BEAM + OF_A_BEAM * slot + index
    }

    pub fn of_own(index: usize) -> usize {
        FIRST_OWN + index
    }

    pub fn get(&self, index: usize) -> f64 {
        match index {
            ..FIRST_INTERACTION => self.inputs.inputs[index],
            FIRST_INTERACTION..FIRST_SCALAR => {
                self.inputs.interaction.as_flattened()[index - FIRST_INTERACTION]
            }
            FIRST_SCALAR..FIRST_KEY => {
                let StepInputs { dipolar, spin: [c, singlet], bath, .. } = *self.inputs;
                let trajectory = bath.trajectory.into();
                let all =
                    [dipolar, c, singlet, bath.chemical_potential, bath.temperature, trajectory];
                all[index - FIRST_SCALAR]
            }
            FIRST_KEY..FIRST_BEAM => {
                // The draws of one component are far from those of any other.
                let (bath, stream) = (&self.inputs.bath, (index - FIRST_KEY) as u64);
                bath.key(bath.step.wrapping_add(stream << 25))
            }
            FIRST_BEAM..FIRST_OWN => {
                let beam = self.inputs.oblique_beams().nth((index - FIRST_BEAM) / OF_A_BEAM);
                beam.map_or(0.0, |beam| match (index - FIRST_BEAM) % OF_A_BEAM {
                    Arguments::BEAM_HEIGHT => beam.height,
                    index => beam.distances().as_flattened()[index],
                })
            }
            FIRST_OWN.. => self.own[index - FIRST_OWN],
        }
    }
}
