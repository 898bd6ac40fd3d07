//! A device with one equation on it. Each table and program is built at its first use.

mod axis_table;
mod dipolar;
mod ids;
mod integrands;
mod multipliers;
mod non_local;
mod sequence;
mod store;
mod tables;
mod transfer;
mod transforms;

use std::sync::Arc;

pub(crate) use self::axis_table::AxisTable;
pub(crate) use self::multipliers::Factor;
use self::multipliers::Multipliers;
pub(crate) use self::sequence::{LoadedProgram, Sequence};
use self::store::{Key, Lifetime, Store};
use crate::MAX_COMPONENTS;
use crate::device::{Device, Pass, Uniforms};
use crate::dynamics::Dynamics;
use crate::error::Result;
use crate::grid::{Axis, Grid};
use crate::inputs::StepInputs;
use crate::local::{
    Arguments, Beams, LoadedIntegrands, LoadedKernel, LoadedTerms, LocalHamiltonian,
};
use crate::precision::Precision;
use crate::program::{Buffer, Builder, Place, TableId};
use crate::term::{Profile, Term};
use crate::terms::Terms;
use crate::units::Units;

/// Beyond this many nodes, the scratch fields are freed after each use.
const SMALL_GRID: usize = 1 << 22;

pub(crate) struct Operators {
    store: Store,
    pub grid: Grid,
    /// The device's grid. Copies of the field lie along one more axis.
    pub stored: Grid,
    pub precision: Precision,
    pub units: Units,
    dynamics: Dynamics,
    terms: LoadedTerms,
    kernels: Vec<LoadedKernel>,
    /// The oblique beams that programs have room for.
    beam_slots: usize,
    /// The last that were integrated.
    integrands: Option<(Arc<[Term]>, LoadedIntegrands)>,
}

impl Operators {
    /// It has no terms, and an empty state.
    pub fn new(
        mut device: Box<dyn Device>,
        [grid, stored]: [Grid; 2],
        precision: Precision,
        dynamics: Dynamics,
    ) -> Result<Operators> {
        let (units, components) =
            (Units::suiting(&grid, &dynamics, precision), dynamics.dispersions.len());
        device.allocate(Buffer::STATE, components)?;
        let mut store = Store::new(
            device,
            Axis::ALL
                .get(grid.dimensions)
                .map(|&axis| (axis, stored.side(axis)))
                .filter(|_| stored != grid),
        );
        let terms = load(&Terms::none(components), &grid, (units, precision), &mut store)?;
        let kernels = Vec::new();
        let mut operators = Operators {
            store,
            grid,
            stored,
            precision,
            units,
            dynamics,
            terms,
            kernels,
            beam_slots: 0,
            integrands: None,
        };
        operators.load_kernels()?;
        Ok(operators)
    }

    pub fn device(&mut self) -> &mut dyn Device {
        &mut *self.store.device
    }

    pub fn dynamics(&self) -> &Dynamics {
        &self.dynamics
    }

    pub fn terms(&self) -> &LoadedTerms {
        &self.terms
    }

    pub fn components(&self) -> usize {
        self.dynamics.dispersions.len()
    }

    pub fn multipliers(&self) -> Multipliers<'_> {
        let Operators { grid, dynamics, units, precision, .. } = self;
        Multipliers { grid, dynamics, units: *units, precision: *precision }
    }

    /// No sequence that was made before may run after this.
    pub fn set_dynamics(&mut self, dynamics: Dynamics) -> Result<()> {
        // No table holds the friction or the rotation.
        let Dynamics { dt, rate, dispersions, order, .. } = &self.dynamics;
        let keeps_tables = (*dt, *rate, *order) == (dynamics.dt, dynamics.rate, dynamics.order)
            && *dispersions == dynamics.dispersions;
        let keeps_kernels = self.dynamics.non_local == dynamics.non_local;
        self.dynamics = dynamics;
        if !keeps_kernels {
            self.store.end(Lifetime::Kernels)?;
            self.load_kernels()?;
        }
        if keeps_tables { self.store.forget_programs() } else { self.store.end(Lifetime::Dynamics) }
    }

    /// Frees the old tables first, which lowers the peak of memory. So a failure leaves no terms.
    /// No sequence that was made before may run after this.
    pub fn set_terms(&mut self, terms: &Terms) -> Result<()> {
        let (none, units) = (Terms::none(self.components()), (self.units, self.precision));
        self.terms = load(&none, &self.grid, units, &mut self.store)?;
        self.store.end(Lifetime::Terms)?;
        if !terms.reservoirs.is_empty() {
            self.device().allocate(Buffer::RESERVOIRS, terms.reservoirs.len())?;
        }
        self.terms = load(terms, &self.grid, units, &mut self.store)?;
        Ok(())
    }

    pub fn beam_slots(&self) -> usize {
        self.beam_slots
    }

    /// No sequence that was made before may run after this.
    pub fn set_beam_slots(&mut self, slots: usize) -> Result<()> {
        self.beam_slots = slots;
        self.store.forget_programs()
    }

    fn beams(&mut self) -> Result<Beams> {
        Ok(Beams {
            slots: self.beam_slots,
            positions: self.axis_tables(AxisTable::Position)?,
            length: self.length_unit(),
            fades: self.axis_tables(AxisTable::Fade)?,
        })
    }

    /// The program that `write` gives, which is kept until the dynamics or the terms change.
    pub fn program(
        &mut self,
        key: Key,
        write: impl for<'a> FnOnce(&'a LocalHamiltonian<'a>),
    ) -> Result<LoadedProgram> {
        match self.store.program(key) {
            Some(program) => Ok(program),
            None => self.add_program(Some(key), write),
        }
    }

    pub fn has_program(&self, key: Key) -> bool {
        self.store.program(key).is_some()
    }

    /// A program that lasts until [`Operators::end_call`].
    pub fn single_use_program(
        &mut self,
        write: impl for<'a> FnOnce(&'a LocalHamiltonian<'a>),
    ) -> Result<LoadedProgram> {
        self.add_program(None, write)
    }

    /// A table that lasts until [`Operators::end_call`].
    pub fn single_use_table(&mut self, profile: &Profile) -> Result<TableId> {
        self.store.add_table(profile, Lifetime::Call, None)
    }

    fn add_program(
        &mut self,
        key: Option<Key>,
        write: impl for<'a> FnOnce(&'a LocalHamiltonian<'a>),
    ) -> Result<LoadedProgram> {
        let (builder, beams) = (Builder::default(), (self.beam_slots > 0).then(|| self.beams()));
        let beams = beams.transpose()?;
        write(&LocalHamiltonian::new(&builder, &self.terms, &self.kernels, beams.as_ref()));
        self.store.add_program(builder, key)
    }

    /// Frees what one call of the solver needed.
    pub fn end_call(&mut self) -> Result<()> {
        self.free_scratch_beyond(SMALL_GRID)?;
        self.store.end(Lifetime::Call)
    }

    /// Frees the scratch fields, if the grid has more than so many nodes.
    fn free_scratch_beyond(&mut self, nodes: usize) -> Result<()> {
        let (scratch, is_large) =
            ([Buffer::WORK, Buffer::SPARE, Buffer::FLOW], self.grid.points() > nodes);
        let mut scratch = scratch.into_iter().filter(|_| is_large);
        scratch.try_for_each(|buffer| self.device().allocate(buffer, 0))
    }

    /// Gives `buffer` one channel for each component.
    pub fn allocate(&mut self, buffer: Buffer) -> Result<()> {
        let components = self.components();
        self.device().allocate(buffer, components)
    }

    pub fn fill(
        &self,
        sequence: &Sequence,
        arguments: Arguments,
        registers: &mut Vec<f64>,
        uniforms: &mut Uniforms,
    ) {
        sequence.fill(arguments, (&self.grid, self.units.energy), registers, uniforms);
    }

    /// Runs `sequence` at the instant of `inputs`, and gives its sums.
    pub fn run_at(
        &mut self,
        sequence: &Sequence,
        inputs: &StepInputs,
        own: &[f64],
    ) -> Result<Vec<f64>> {
        let mut uniforms = Uniforms::default();
        self.fill(sequence, Arguments { inputs, own }, &mut Vec::new(), &mut uniforms);
        self.device().run(&sequence.passes, &uniforms)
    }

    /// Runs a sequence that does not depend on time.
    pub fn run(&mut self, sequence: &Sequence, own: &[f64]) -> Result<Vec<f64>> {
        self.run_at(sequence, &StepInputs::default(), own)
    }

    /// The program that adds up `|ψa|²` for each component.
    pub fn norm_program(&mut self) -> Result<LoadedProgram> {
        self.program(("norms", 0), |local| {
            let lines = local.builder.lines(local.components());
            lines.into_iter().for_each(|psi| local.builder.sum(psi.norm_sqr()));
        })
    }

    /// `Σ|ψa|²` for each component.
    pub fn sums_of(&mut self, buffer: Buffer) -> Result<[f64; MAX_COMPONENTS]> {
        let sequence = Sequence::of(Pass::reading(buffer), &self.norm_program()?);
        Ok(per_component(&self.run(&sequence, &[])?))
    }

    /// Multiplies each component by its gain.
    pub fn scale(&mut self, buffer: Buffer, gains: &[f64]) -> Result<()> {
        let program = self.program(("scale", 0), |local| {
            let builder = local.builder;
            for (a, psi) in builder.lines(local.components()).into_iter().enumerate() {
                builder.store(Place::Line(a), psi * builder.argument(Arguments::of_own(a)));
            }
        })?;
        self.run(&Sequence::of(Pass::in_place(buffer), &program), gains).map(drop)
    }
}

fn load(
    terms: &Terms,
    grid: &Grid,
    units: (Units, Precision),
    store: &mut Store,
) -> Result<LoadedTerms> {
    LoadedTerms::new(terms, grid, units, &mut |table| store.add_table(table, Lifetime::Terms, None))
}

/// `values`, and then zeros.
pub(crate) fn per_component(values: &[f64]) -> [f64; MAX_COMPONENTS] {
    std::array::from_fn(|index| values.get(index).copied().unwrap_or(0.0))
}
