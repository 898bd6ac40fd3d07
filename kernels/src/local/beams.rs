//! The potential of oblique beams, which a device's Gaussians cannot be.

use super::arguments::Arguments;
use crate::inputs::StepInputs;
use crate::op::Op;
use crate::program::{Builder, TableId, Value};

/// Beyond this exponent a beam is far below rounding, and subnormal numbers would be slow.
const FAINTEST: f64 = -40.0;

/// The beams that programs have room for, and the tables that they read.
pub(crate) struct Beams {
    pub slots: usize,
    /// Along each axis, in units of `length`.
    pub positions: Vec<TableId>,
    pub length: f64,
    pub fades: Vec<TableId>,
}

impl Beams {
    /// Every slot costs time at each node, and each number of slots is one more program to compile.
    pub fn slots_for(inputs: &StepInputs) -> usize {
        match inputs.oblique_beams().count() {
            few @ 0..=1 => few,
            2..=4 => 4,
            _ => StepInputs::MAX_FINGERS,
        }
    }

    /// In units of `energy`.
    pub(super) fn potential<'a>(&self, builder: &'a Builder, energy: f64) -> Value<'a> {
        let beam = |slot: usize| {
            let number = |index: usize| builder.argument(Arguments::of_beam(slot, index));
            let [u, v] = [0, 4].map(|first| {
                self.positions.iter().enumerate().fold(number(first + 3), |sum, (axis, &table)| {
                    let slope = number(first + axis) * builder.parameter(self.length);
                    sum + slope * builder.table(table)
                })
            });
            let height = number(Arguments::BEAM_HEIGHT) * builder.parameter(energy.recip());
            height * (-(u * u + v * v)).max(builder.constant(FAINTEST)).map(Op::Exp)
        };
        let sum = builder.total((0..self.slots).map(beam));
        self.fades.iter().fold(sum, |product, &fade| product * builder.table(fade))
    }
}
