//! Decides where each loop writes: straight into the field where it may, and otherwise into a
//! scratch register that is used again once it is dead.

use super::select::{Loop, select};
use super::{LOOPS_IN_A_SWEEP, SWEEPS_IN_AN_EXPONENTIAL};
use crate::program::{Place, Program, Register, Statement, TableId};

/// Where the values of a register go.
#[derive(Debug, Clone, Copy)]
pub(super) enum Destination {
    Scratch(usize),
    /// An index of [`VectorProgram::places`], and the real or imaginary part.
    Place(usize, usize),
}

/// A register that has one value at every node.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    Constant(f64),
    Uniform(usize),
    Gain(usize),
}

#[derive(Debug, Clone, Copy)]
pub(in crate::cpu) struct PlaceUse {
    pub place: Place,
    pub is_loaded: bool,
    pub is_stored: bool,
}

pub(super) struct Operation {
    pub work: Loop,
    pub results: Vec<(Register, Destination)>,
}

/// A [`Program`], ready to run.
pub(in crate::cpu) struct VectorProgram {
    pub places: Vec<PlaceUse>,
    pub tables: Vec<(Register, TableId)>,
    pub sums: usize,
    /// About the time that it takes for a pack, in stages of a transform.
    pub sweeps: usize,
    pub(super) scalars: Vec<(Register, Scalar)>,
    /// Each register that is one part of a place.
    pub(super) loads: Vec<(Register, usize, usize)>,
    pub(super) operations: Vec<Operation>,
    pub(super) registers: usize,
    pub(super) scratch: usize,
}

impl VectorProgram {
    pub fn new(program: &Program) -> VectorProgram {
        let mut new = VectorProgram {
            places: Vec::new(),
            tables: Vec::new(),
            sums: program.sums.len(),
            sweeps: 0,
            scalars: Vec::new(),
            loads: Vec::new(),
            operations: Vec::new(),
            registers: program.code.len(),
            scratch: 0,
        };
        for (register, statement) in program.code.iter().enumerate() {
            match *statement {
                Statement::Constant(value) => new.scalars.push((register, Scalar::Constant(value))),
                Statement::Uniform(index) => new.scalars.push((register, Scalar::Uniform(index))),
                Statement::Gain(index) => new.scalars.push((register, Scalar::Gain(index))),
                Statement::Table(table) => new.tables.push((register, table)),
                Statement::Load(place, part) => {
                    let index = new.index_of(place);
                    new.places[index].is_loaded = true;
                    new.loads.push((register, index, part));
                }
                _ => {}
            }
        }
        let (mut loops, mut stores) = (select(program), Vec::new());
        for &(place, parts) in &program.stores {
            let index = new.index_of(place);
            new.places[index].is_stored = true;
            for (part, mut register) in parts.into_iter().enumerate() {
                // These may lie in the field, where another store could overwrite them.
                if let Statement::Load(..) | Statement::AddGaussians(_) = program.code[register] {
                    loops.push((new.registers, Loop::Copy(register)));
                    (register, new.registers) = (new.registers, new.registers + 1);
                }
                stores.push((register, index, part));
            }
        }
        let exponentials = loops.iter().filter(|one| matches!(one.1, Loop::Exponential(_))).count();
        new.sweeps = (loops.len() - exponentials) / LOOPS_IN_A_SWEEP
            + exponentials * SWEEPS_IN_AN_EXPONENTIAL;
        new.allocate(loops, stores);
        new
    }

    fn index_of(&mut self, place: Place) -> usize {
        self.places.iter().position(|known| known.place == place).unwrap_or_else(|| {
            self.places.push(PlaceUse { place, is_loaded: false, is_stored: false });
            self.places.len() - 1
        })
    }

    fn allocate(
        &mut self,
        loops: Vec<(Register, Loop)>,
        mut stores: Vec<(Register, usize, usize)>,
    ) {
        let last_uses = last_uses(&loops, &stores, self.registers);
        let (mut free, mut live) = (Vec::new(), Vec::new());
        for (position, (result, work)) in loops.into_iter().enumerate() {
            let mut results = Vec::new();
            for register in work.results(result) {
                let is_dead = |place, part| {
                    let mut loads =
                        self.loads.iter().filter(|load| (load.1, load.2) == (place, part));
                    loads.all(|load| last_uses[load.0] <= position)
                };
                let direct = |&(own, place, part): &_| own == register && is_dead(place, part);
                let destination = if let Some(store) = stores.iter().position(direct) {
                    let (_, place, part) = stores.remove(store);
                    Destination::Place(place, part)
                } else {
                    let scratch = free.pop().unwrap_or(self.scratch);
                    self.scratch = self.scratch.max(scratch + 1);
                    live.push((register, scratch));
                    Destination::Scratch(scratch)
                };
                results.push((register, destination));
            }
            // Only now, since a loop would overwrite an operand that has one value for all packs.
            let dead = live.extract_if(.., |(register, _)| last_uses[*register] <= position);
            free.extend(dead.map(|(_, scratch)| scratch));
            self.operations.push(Operation { work, results });
        }
        for (register, place, part) in stores {
            let results = vec![(self.registers, Destination::Place(place, part))];
            self.operations.push(Operation { work: Loop::Copy(register), results });
        }
        self.registers += 1;
    }
}

/// The position of the last loop that needs each register.
fn last_uses(
    loops: &[(Register, Loop)],
    stores: &[(Register, usize, usize)],
    registers: usize,
) -> Vec<usize> {
    let mut last = vec![0; registers];
    stores.iter().for_each(|&(register, ..)| last[register] = usize::MAX);
    for (position, &(result, work)) in loops.iter().enumerate().rev() {
        // Where no Gaussian is near, the result is its base.
        let until =
            if let Loop::AddGaussians(_) = work { last[result].max(position) } else { position };
        work.operands().into_iter().for_each(|operand| last[operand] = last[operand].max(until));
    }
    last
}
