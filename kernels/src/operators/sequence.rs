//! Passes that run together, and how their uniforms are found.

use std::sync::Arc;

use num_complex::Complex64;

use crate::device::{Call, Gaussian, Pass, ProgramId, Uniforms};
use crate::finger::Finger;
use crate::grid::Grid;
use crate::inputs::StepInputs;
use crate::local::Arguments;
use crate::program::{Buffer, UniformCode};

/// A program that is on the device, and its part for the host.
#[derive(Clone)]
pub(crate) struct LoadedProgram {
    pub(super) id: ProgramId,
    pub(super) uniform_code: Arc<UniformCode>,
}

enum UniformSource {
    Code(Arc<UniformCode>),
    /// `fixed + driven Ω`.
    Shear {
        fixed: Complex64,
        driven: Complex64,
    },
}

#[derive(Default)]
pub(crate) struct Sequence {
    pub passes: Vec<Pass>,
    sources: Vec<UniformSource>,
    /// How many numbers the sources give, and the most registers that one needs.
    numbers: usize,
    registers: usize,
}

impl Sequence {
    pub fn of(pass: Pass, program: &LoadedProgram) -> Sequence {
        let mut sequence = Sequence::default();
        sequence.push_with(pass, program);
        sequence
    }

    pub fn push(&mut self, pass: Pass) {
        self.passes.push(pass);
    }

    pub fn push_with(&mut self, pass: Pass, program: &LoadedProgram) {
        let code = &program.uniform_code;
        let call = Some(Call { program: program.id, first_uniform: self.numbers });
        self.numbers += code.outputs();
        self.registers = self.registers.max(code.registers());
        self.sources.push(UniformSource::Code(code.clone()));
        self.passes.push(Pass { call, ..pass });
    }

    /// Runs `program` on `buffer`, within the last pass if that writes it and has no program.
    pub fn end_with(&mut self, buffer: Buffer, program: &LoadedProgram) {
        let last = self.passes.pop_if(|pass| pass.to == Some(buffer) && pass.call.is_none());
        self.push_with(last.unwrap_or(Pass::in_place(buffer)), program);
    }

    /// Takes back the last pass, which has no program, so that it can be given one.
    pub fn pop(&mut self) -> Pass {
        self.passes.pop().filter(|pass| pass.call.is_none()).expect("a pass with no program")
    }

    /// The index of a new pair of uniforms.
    pub(super) fn shear(&mut self, fixed: Complex64, driven: Complex64) -> usize {
        self.sources.push(UniformSource::Shear { fixed, driven });
        self.numbers += 2;
        self.numbers - 2
    }

    /// Makes room, so that [`Sequence::fill`] allocates nothing.
    pub fn reserve(&self, registers: &mut Vec<f64>, uniforms: &mut Uniforms) {
        registers.reserve(self.registers.saturating_sub(registers.len()));
        uniforms.numbers.reserve(self.numbers.saturating_sub(uniforms.numbers.len()));
        uniforms.gaussians.reserve(StepInputs::MAX_FINGERS - uniforms.gaussians.len());
    }

    pub(super) fn fill(
        &self,
        arguments: Arguments,
        (grid, energy_unit): (&Grid, f64),
        registers: &mut Vec<f64>,
        Uniforms { numbers, gaussians }: &mut Uniforms,
    ) {
        numbers.clear();
        for source in &self.sources {
            match source {
                UniformSource::Code(code) => {
                    code.evaluate(|index| arguments.get(index), registers, numbers)
                }
                UniformSource::Shear { fixed, driven } => {
                    let shear = fixed + driven * arguments.inputs.rotation;
                    numbers.extend([shear.re, shear.im]);
                }
            }
        }
        gaussians.clear();
        let fingers = arguments.inputs.active_fingers().filter(|finger| !finger.is_oblique());
        gaussians.extend(fingers.map(|finger| gaussian(finger, grid, energy_unit)));
    }
}

fn gaussian(finger: &Finger, grid: &Grid, energy_unit: f64) -> Gaussian {
    let mut gaussian = Gaussian { height: finger.height / energy_unit, ..Gaussian::default() };
    for axis in finger.narrow_axes(grid) {
        let centre = finger.centre[axis as usize];
        let (side, spacing) = (grid.side(axis) as f64, grid.spacing(axis));
        gaussian.centre[axis as usize] = (centre / spacing + side / 2.0).rem_euclid(side);
        gaussian.falloff[axis as usize] = Finger::FALLOFF * (spacing / finger.radius).powi(2);
    }
    gaussian
}
