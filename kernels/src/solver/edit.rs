//! Changes the field on the device, for tools that must not wait for it to cross to the host.

use super::Solver;
use crate::device::{Norms, Pass};
use crate::error::{Result, require};
use crate::operators::{Factor, Sequence, per_component};
use crate::program::{Buffer, ComplexValue, Place};
use crate::term::Term;

/// A field that [`Solver::combine`] reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Present,
    /// What [`Solver::keep`] left in slot 0 or 1.
    Kept(usize),
}

/// A function of position, the same for every component. Its term reads only tables and constants.
#[derive(Debug, Clone, PartialEq)]
pub enum Weight {
    Real(Term),
    /// The term's last two registers are the real and imaginary parts.
    Complex(Term),
}

impl Weight {
    fn term(&self) -> &Term {
        let (Weight::Real(term) | Weight::Complex(term)) = self;
        term
    }
}

impl Solver {
    /// Copies the present field into `slot` 0 or 1, on the device.
    pub fn keep(&mut self, slot: usize) -> Result<()> {
        require(slot < self.kept.len(), || "a solver keeps two fields at most".into())?;
        self.operators.allocate(Buffer::KEPT[slot])?;
        self.stepper.write_whole_step(&mut self.operators, Buffer::KEPT[slot])?;
        self.kept[slot] = true;
        Ok(())
    }

    /// Frees the kept fields.
    pub fn drop_kept(&mut self) -> Result<()> {
        self.kept = [false; 2];
        Buffer::KEPT.into_iter().try_for_each(|buffer| self.operators.device().allocate(buffer, 0))
    }

    /// Replaces the field by a kept one, exactly.
    pub fn load_kept(&mut self, slot: usize) -> Result<()> {
        let mut sequence = Sequence::default();
        sequence.push(Pass::copying(self.buffer_of(Operand::Kept(slot))?, Buffer::STATE));
        self.operators.run(&sequence, &[])?;
        self.stepper.start(&mut self.operators)
    }

    /// Replaces the field by the sum of `parts`, scaled to the norms of the first one's field.
    /// Components that couplings link share a norm.
    pub fn combine(&mut self, parts: &[(Operand, Weight)]) -> Result<()> {
        require(!parts.is_empty(), || "a combination needs a field".into())?;
        let mut buffers = Vec::new();
        for (operand, weight) in parts {
            weight.term().check(self.grid(), [0, 0])?;
            let is_whole =
                matches!(weight, Weight::Real(_)) || weight.term().instructions.len() > 1;
            require(is_whole, || "a complex weight needs two registers".into())?;
            buffers.push(self.buffer_of(*operand)?);
        }
        self.complete_step()?;
        let combined = self.write_combination(parts, &buffers);
        self.operators.end_call().and(combined)
    }

    /// Fills in a field of one component that is 0 but at its even nodes, and gives it this `norm`.
    pub(crate) fn interpolate_odd_nodes(&mut self, norm: f64) -> Result<()> {
        self.complete_step()?;
        let (operators, mut sequence) = (&mut self.operators, Sequence::default());
        for &axis in operators.grid.axes() {
            let filter = operators.filter(Factor::Interpolation, axis)?;
            sequence.push(Pass::in_place(Buffer::STATE).along(axis, filter));
        }
        sequence.end_with(Buffer::STATE, &operators.norm_program()?);
        let sums = per_component(&operators.run(&sequence, &[])?);
        let targets = per_component(&[norm / operators.grid.cell_volume()]);
        self.stepper.rescale(operators, Buffer::STATE, &Norms { targets, sums })?;
        self.stepper.start(operators)
    }

    fn write_combination(&mut self, parts: &[(Operand, Weight)], buffers: &[Buffer]) -> Result<()> {
        let operators = &mut self.operators;
        let mut tables = Vec::new();
        for (_, weight) in parts {
            let each = weight.term().tables.iter().map(|table| operators.single_use_table(table));
            tables.push(each.collect::<Result<Vec<_>>>()?);
        }
        let program = operators.single_use_program(|local| {
            let (builder, components) = (local.builder, local.components());
            let mut sums = vec![builder.constant(0.0).as_complex(); components];
            for (((_, weight), tables), &buffer) in parts.iter().zip(&tables).zip(buffers) {
                let all = local.registers_of(weight.term(), &|index| builder.table(tables[index]));
                let weight = match (weight, &all[..]) {
                    (Weight::Complex(_), &[.., re, im]) => ComplexValue { re, im },
                    _ => all[all.len() - 1].as_complex(),
                };
                let psi = match buffer {
                    Buffer::STATE => builder.lines(components),
                    _ => builder.channels(buffer, components),
                };
                sums.iter_mut().zip(psi).for_each(|(sum, psi)| *sum = *sum + psi * weight);
            }
            for (component, sum) in sums.into_iter().enumerate() {
                builder.store(Place::Line(component), sum);
                builder.sum(sum.norm_sqr());
            }
        })?;
        let targets = operators.sums_of(buffers[0])?;
        let sums = operators.run(&Sequence::of(Pass::in_place(Buffer::STATE), &program), &[])?;
        let norms = Norms { targets, sums: per_component(&sums) };
        self.stepper.rescale(operators, Buffer::STATE, &norms)?;
        self.stepper.start(operators)
    }

    fn buffer_of(&self, operand: Operand) -> Result<Buffer> {
        let Operand::Kept(slot) = operand else { return Ok(Buffer::STATE) };
        require(self.kept.get(slot) == Some(&true), || format!("slot {slot} holds no field"))?;
        Ok(Buffer::KEPT[slot])
    }
}
