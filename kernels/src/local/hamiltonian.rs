//! Each term of the equation at one node, as a value of a program, in the device's units.

use std::cell::RefCell;
use std::collections::HashMap;

use super::arguments::{Arguments, Scalar};
use super::beams::Beams;
use super::loaded::{LoadedIntegrands, LoadedPhase, LoadedPolar, LoadedTerm, LoadedTerms};
use super::non_local::LoadedKernel;
use super::quadrature::NODES;
use crate::op::Op;
use crate::precision::Precision;
use crate::program::{Buffer, Builder, ComplexValue, Value};
use crate::term::{Instruction, Term};

/// What a term may read of the fluid.
#[derive(Clone, Default)]
pub(crate) struct Medium<'a> {
    pub densities: Vec<Value<'a>>,
    pub reservoirs: Vec<Value<'a>>,
    /// Φ, unless it is left out.
    pub non_local: Option<Value<'a>>,
}

pub(crate) struct LocalHamiltonian<'a> {
    pub builder: &'a Builder,
    pub(super) terms: &'a LoadedTerms,
    kernels: &'a [LoadedKernel],
    /// Their potential, while there are any.
    beams: Option<Value<'a>>,
    /// By the address of the instruction, so that a term's second use shares what has not changed.
    constants: RefCell<HashMap<*const Instruction, Value<'a>>>,
}

impl<'a> LocalHamiltonian<'a> {
    pub fn new(
        builder: &'a Builder,
        terms: &'a LoadedTerms,
        kernels: &'a [LoadedKernel],
        beams: Option<&Beams>,
    ) -> Self {
        let beams = beams.map(|beams| beams.potential(builder, terms.units.energy));
        LocalHamiltonian { builder, terms, kernels, beams, constants: RefCell::default() }
    }

    pub fn components(&self) -> usize {
        self.terms.components.len()
    }

    /// The densities of `psi`, the present reservoirs, and the Φ that was last worked out.
    pub fn medium(&self, psi: &[ComplexValue<'a>]) -> Medium<'a> {
        let reservoirs = self.builder.channels(Buffer::RESERVOIRS, self.terms.reservoirs());
        Medium {
            densities: psi.iter().map(|psi| psi.norm_sqr()).collect(),
            reservoirs: reservoirs.into_iter().map(|reservoir| reservoir.re).collect(),
            non_local: Some(self.non_local()),
        }
    }

    /// The Φ that [`Operators::push_non_local`](crate::operators::Operators::push_non_local) left.
    pub fn non_local(&self) -> Value<'a> {
        self.builder.total(self.kernels.iter().map(|kernel| kernel.result(self.builder)))
    }

    /// The total density of the field in `buffer`.
    pub fn density_in(&self, buffer: Buffer) -> Value<'a> {
        let psi = self.builder.channels(buffer, self.components());
        self.builder.total(psi.into_iter().map(ComplexValue::norm_sqr))
    }

    /// A number of the step that is an energy, or an energy over a density, in the device's unit.
    pub fn energy_argument(&self, scalar: Scalar) -> Value<'a> {
        let per_unit = self.builder.parameter(self.terms.units.energy.recip());
        self.builder.argument(Arguments::of_scalar(scalar)) * per_unit
    }

    /// Sums each integrand over the grid.
    pub fn sum_each(&self, integrands: &LoadedIntegrands) {
        let medium = self.medium(&self.builder.lines(self.components()));
        integrands.0.iter().for_each(|term| self.builder.sum(self.evaluate(term, &medium)));
    }

    /// V, without the fingers.
    pub fn potential(&self, a: usize) -> Value<'a> {
        self.evaluate(&self.terms.components[a].potential, &Medium::default())
    }

    pub fn plus_fingers(&self, base: Value<'a>) -> Value<'a> {
        self.beams.map_or(base, |beams| base + beams).plus_gaussians()
    }

    /// `base + Fa + Φ + Σb gab nb`. Its own density comes last, where a back end can fuse it.
    pub fn plus_mean_field(&self, base: Value<'a>, a: usize, medium: &Medium<'a>) -> Value<'a> {
        self.plus_two_body(base + self.typed_interaction(a, medium), a, medium)
    }

    /// `Fa + Φ + Σb gab nb`.
    pub fn mean_field(&self, a: usize, medium: &Medium<'a>) -> Value<'a> {
        self.plus_mean_field(self.builder.constant(0.0), a, medium)
    }

    /// `Φ + Σb gab nb`, whose energy is half of its mean.
    pub fn two_body(&self, a: usize, medium: &Medium<'a>) -> Value<'a> {
        self.plus_two_body(self.builder.constant(0.0), a, medium)
    }

    fn plus_two_body(&self, base: Value<'a>, a: usize, medium: &Medium<'a>) -> Value<'a> {
        let per_unit = self.builder.parameter(self.terms.units.energy.recip());
        let g = |b| self.builder.argument(Arguments::of_interaction(a, b)) * per_unit;
        let order = (0..self.components()).filter(|&b| b != a).chain([a]);
        let base = medium.non_local.map_or(base, |potential| base + potential);
        order.fold(base, |sum, b| sum + g(b) * medium.densities[b])
    }

    pub fn typed_interaction(&self, a: usize, medium: &Medium<'a>) -> Value<'a> {
        self.or_zero(&self.terms.components[a].interaction, medium)
    }

    /// Γ.
    pub fn loss(&self, a: usize, medium: &Medium<'a>) -> Value<'a> {
        self.or_zero(&self.terms.components[a].loss, medium)
    }

    /// Component `a`'s part of F's energy density, at the nodes of one pass of the quadrature, which
    /// are the program's own arguments.
    pub fn typed_energy(&self, a: usize, medium: &Medium<'a>) -> Value<'a> {
        let own = |index| self.builder.argument(Arguments::of_own(index));
        let at_node = |node| {
            let densities = medium.densities.iter().map(|&density| density * own(node)).collect();
            self.typed_interaction(a, &Medium { densities, ..medium.clone() }) * own(NODES + node)
        };
        self.builder.total((0..NODES).map(at_node)) * medium.densities[a]
    }

    /// `(C ψ)a`.
    pub fn coupled(&self, a: usize, psi: &[ComplexValue<'a>]) -> ComplexValue<'a> {
        let mut sum = self.builder.constant(0.0).as_complex();
        for (between, polar) in self.terms.couplings.iter().filter(|(pair, _)| pair.contains(&a)) {
            let (amplitude, phase) = self.polar(polar);
            let (phase, b) = if between[0] == a { (phase, 1) } else { (phase.conj(), 0) };
            sum = sum + phase * amplitude * psi[between[b]];
        }
        sum
    }

    /// `(V + fingers + C) ψ`, for component `a`.
    pub fn linear(&self, a: usize, psi: &[ComplexValue<'a>]) -> ComplexValue<'a> {
        psi[a] * self.plus_fingers(self.potential(a)) + self.coupled(a, psi)
    }

    /// All of `H ψ` that is not linear in ψ, for each component.
    pub fn nonlinear(
        &self,
        psi: &[ComplexValue<'a>],
        medium: &Medium<'a>,
    ) -> Vec<ComplexValue<'a>> {
        let each = psi.iter().zip(self.spin_term(psi)).enumerate();
        each.map(|(a, (&psi, spin))| psi * self.mean_field(a, medium) + spin).collect()
    }

    /// The amplitude, and `exp(i phase)`.
    pub(super) fn polar(&self, polar: &LoadedPolar) -> (Value<'a>, ComplexValue<'a>) {
        let phase = match &polar.phase {
            LoadedPhase::Angle(angle) => self.evaluate(angle, &Medium::default()).cis(),
            LoadedPhase::Tabulated(tables) => self.builder.complex_table(*tables),
        };
        (self.evaluate(&polar.amplitude, &Medium::default()), phase)
    }

    fn or_zero(&self, term: &Option<LoadedTerm>, medium: &Medium<'a>) -> Value<'a> {
        term.as_ref().map_or(self.builder.constant(0.0), |term| self.evaluate(term, medium))
    }

    pub(super) fn evaluate(&self, term: &LoadedTerm, medium: &Medium<'a>) -> Value<'a> {
        let table = |index: usize| self.builder.table(term.tables[index]);
        let registers = self.registers(&term.instructions, &table, medium);
        registers[registers.len() - 1]
    }

    /// Every register of a term that reads nothing of the fluid. `table` gives each of its tables.
    pub fn registers_of(&self, term: &Term, table: &dyn Fn(usize) -> Value<'a>) -> Vec<Value<'a>> {
        self.registers(&term.instructions, table, &Medium::default())
    }

    fn registers(
        &self,
        instructions: &[Instruction],
        table: &dyn Fn(usize) -> Value<'a>,
        medium: &Medium<'a>,
    ) -> Vec<Value<'a>> {
        let builder = self.builder;
        let floor = self.density_floor(instructions);
        let mut registers: Vec<Value> = Vec::new();
        for instruction in instructions {
            registers.push(match *instruction {
                Instruction::Constant(value) => {
                    let mut constants = self.constants.borrow_mut();
                    *constants.entry(instruction).or_insert_with(|| builder.parameter(value))
                }
                Instruction::Table(index) => table(index.into()),
                Instruction::Input(index) => builder.argument(Arguments::of_input(index.into())),
                Instruction::Density(a) => medium.densities[usize::from(a)] + floor,
                Instruction::TotalDensity => builder.total(medium.densities.clone()) + floor,
                Instruction::Reservoir(index) => medium.reservoirs[usize::from(index)],
                Instruction::Apply(op, operands) => {
                    let values = operands.map(|register| registers[usize::from(register)]);
                    match (op, instructions[usize::from(operands[1])]) {
                        (Op::Pow, Instruction::Constant(exponent)) => values[0].power(exponent),
                        _ => builder.apply(op, &values),
                    }
                }
            });
        }
        registers
    }

    /// `n log n` and `n1/n` have limits where there is no fluid, which an exact 0 would miss.
    fn density_floor(&self, instructions: &[Instruction]) -> f64 {
        let is_singular = |instruction: &Instruction| match *instruction {
            Instruction::Apply(Op::Pow, [_, exponent, _]) => {
                !matches!(instructions[usize::from(exponent)], Instruction::Constant(0.0..))
            }
            Instruction::Apply(Op::Div, [_, divisor, _]) => {
                !matches!(instructions[usize::from(divisor)], Instruction::Constant(_))
            }
            Instruction::Apply(op, _) => matches!(op, Op::Log | Op::Log10),
            _ => false,
        };
        match (instructions.iter().any(is_singular), self.terms.precision) {
            (false, _) => 0.0,
            (true, Precision::F32) => 1e-36,
            (true, Precision::F64) => 1e-200,
        }
    }
}
