//! Runs the passes of the schedule, and keeps track of where in a step the field stands.

use super::passes;
use super::schedule::Schedule;
use crate::MAX_COMPONENTS;
use crate::device::{Holding, Norms, Pass, Uniforms};
use crate::error::Result;
use crate::inputs::{BathInputs, StepInputs};
use crate::local::Arguments;
use crate::operators::{Operators, Sequence, per_component};
use crate::program::Buffer;

/// The most substeps that go to the device at once.
const BATCH: usize = 256;

/// Substeps that repeat, in the two forms that the host and the device need.
struct Cycle {
    sequences: Vec<Sequence>,
    passes: Vec<Vec<Pass>>,
}

impl Cycle {
    fn of(sequences: Vec<Sequence>) -> Cycle {
        Cycle { passes: sequences.iter().map(|one| one.passes.clone()).collect(), sequences }
    }
}

#[derive(Default)]
pub(crate) struct Stepper {
    is_held: bool,
    /// Substeps since the field was loaded. Its parity gives the axes of the next one.
    pub(super) taken: u64,
    pub(super) mid_step: bool,
    /// Those of the last substep, which the view needs in order to finish it.
    pub(super) rotation: f64,
    pub(super) bath: BathInputs,
    /// The sum of the targets when they were last set.
    total: f64,
    view_is_current: bool,
    /// What the view must still be multiplied by, to have its exact norm.
    view_gains: Option<[f64; MAX_COMPONENTS]>,
    cycle: Option<Cycle>,
    uniforms: Vec<Uniforms>,
    registers: Vec<f64>,
}

impl Stepper {
    /// Starts again from the whole step in the state, whose norms become the targets.
    pub fn start(&mut self, operators: &mut Operators) -> Result<()> {
        (self.taken, self.mid_step) = (0, false);
        let sums = operators.sums_of(Buffer::STATE)?;
        self.set_norms(operators, &Norms { targets: sums, sums })
    }

    pub(super) fn set_norms(&mut self, operators: &mut Operators, norms: &Norms) -> Result<()> {
        (self.total, self.view_is_current) = (norms.targets.iter().sum(), false);
        operators.device().set_norms(norms)
    }

    pub fn hold(&mut self, is_held: bool) {
        self.view_is_current &= is_held == self.is_held;
        self.is_held = is_held;
    }

    /// It must come with each change of the dynamics or the terms.
    pub fn forget_cycle(&mut self) {
        (self.cycle, self.view_is_current) = (None, false);
    }

    pub fn is_in_mid_step(&self) -> bool {
        self.mid_step
    }

    fn holding(&self, operators: &Operators) -> Holding {
        let (components, groups) = (operators.components(), operators.terms().groups);
        Holding { is_held: self.is_held, components, groups }
    }

    /// Takes a substep for each entry of `batch`, which must hold whole steps.
    pub fn advance(&mut self, operators: &mut Operators, mut batch: &[StepInputs]) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        let dynamics = operators.dynamics();
        let (schedule, substeps) = (Schedule::of(dynamics), dynamics.order.substeps().len());
        // A step has an odd number of substeps, so this one starts a step and has the right parity.
        let period = passes::period(operators);
        let mut first = (self.taken % period as u64) as usize * substeps;
        // A table that does not fit in memory must fail before the state has changed.
        let cycle = match self.cycle.take() {
            Some(cycle) => cycle,
            None => self.new_cycle(operators, period * substeps)?,
        };
        self.view_is_current = false;
        if schedule.is_merged() && !self.mid_step {
            let entering = Cycle::of(vec![passes::substep(operators, first, true)?]);
            self.run(operators, &entering, 0, &batch[..1])?;
            (self.mid_step, first, batch) = (true, (first + 1) % cycle.passes.len(), &batch[1..]);
        }
        let whole_cycles = BATCH - BATCH % cycle.passes.len();
        batch.chunks(whole_cycles).try_for_each(|part| self.run(operators, &cycle, first, part))?;
        self.cycle = Some(cycle);
        Ok(())
    }

    fn new_cycle(&mut self, operators: &mut Operators, length: usize) -> Result<Cycle> {
        let sequences = (0..length).map(|number| passes::substep(operators, number, false));
        let cycle = Cycle::of(sequences.collect::<Result<_>>()?);
        self.uniforms.resize_with(BATCH, Uniforms::default);
        for uniforms in &mut self.uniforms {
            cycle.sequences.iter().for_each(|one| one.reserve(&mut self.registers, uniforms));
        }
        self.run(operators, &cycle, 0, &[])?;
        Ok(cycle)
    }

    fn run(
        &mut self,
        operators: &mut Operators,
        cycle: &Cycle,
        first: usize,
        batch: &[StepInputs],
    ) -> Result<()> {
        // Friction needs `1/√Σ|Fψ|²`, which Parseval's theorem gives, since it keeps the norm.
        let spectral_sum = self.total * operators.grid.points() as f64;
        let own = &[if spectral_sum > 0.0 { spectral_sum.sqrt().recip() } else { 0.0 }];
        // Such a kinetic step lies halfway between the instants of two sets of inputs.
        let is_between_steps =
            self.mid_step && Schedule::of(operators.dynamics()) == Schedule::Sequential;
        let sequences = cycle.sequences.iter().cycle().skip(first);
        for ((inputs, uniforms), sequence) in batch.iter().zip(&mut self.uniforms).zip(sequences) {
            let centred;
            let mut given = inputs;
            if is_between_steps && inputs.rotation != self.rotation {
                centred =
                    StepInputs { rotation: (inputs.rotation + self.rotation) / 2.0, ..*inputs };
                given = &centred;
            }
            operators.fill(
                sequence,
                Arguments { inputs: given, own },
                &mut self.registers,
                uniforms,
            );
            (self.rotation, self.bath) = (inputs.rotation, inputs.bath);
        }
        let holding = self.holding(operators);
        operators.device().step(&cycle.passes, first, &holding, &self.uniforms[..batch.len()])?;
        self.taken += batch.len() as u64;
        Ok(())
    }

    /// Finishes the step under way in place.
    pub fn complete_step(&mut self, operators: &mut Operators) -> Result<()> {
        self.write_whole_step(operators, Buffer::STATE)?;
        self.mid_step = false;
        let sums = operators.sums_of(Buffer::STATE)?;
        let targets = operators.device().norms()?.targets;
        operators.device().set_norms(&Norms { targets, sums })
    }

    /// The buffer that holds the field at the present whole step, with its norm exact.
    pub fn view(&mut self, operators: &mut Operators) -> Result<Buffer> {
        let view = self.unscaled_view(operators)?;
        if let Some(gains) = self.view_gains.filter(|_| view == Buffer::VIEW) {
            operators.scale(view, &gains)?;
            self.view_gains = None;
        }
        Ok(view)
    }

    /// As [`Stepper::view`], but it may leave one gain to the caller, which saves a pass.
    pub fn view_and_gain(&mut self, operators: &mut Operators) -> Result<(Buffer, f64)> {
        let (view, components) = (self.unscaled_view(operators)?, operators.components());
        match self.view_gains.filter(|_| view == Buffer::VIEW) {
            Some(gains) if gains[..components].iter().all(|&gain| gain == gains[0]) => {
                Ok((view, gains[0]))
            }
            _ => Ok((self.view(operators)?, 1.0)),
        }
    }

    fn unscaled_view(&mut self, operators: &mut Operators) -> Result<Buffer> {
        if self.taken == 0 {
            return Ok(Buffer::STATE);
        }
        if !self.view_is_current {
            operators.allocate(Buffer::VIEW)?;
            self.view_gains = self.write_unscaled(operators, Buffer::VIEW)?;
            self.view_is_current = true;
        }
        Ok(Buffer::VIEW)
    }

    /// Writes the state, brought to a whole step and to its exact norm, into `to`.
    pub fn write_whole_step(&self, operators: &mut Operators, to: Buffer) -> Result<()> {
        self.write_unscaled(operators, to)?.map_or(Ok(()), |gains| operators.scale(to, &gains))
    }

    /// Gives the gains that the norm needs, if it is held.
    fn write_unscaled(
        &self,
        operators: &mut Operators,
        to: Buffer,
    ) -> Result<Option<[f64; MAX_COMPONENTS]>> {
        let mut sequence = Sequence::default();
        if self.mid_step {
            sequence = passes::leave(operators, self.taken, to)?;
        } else {
            sequence.push(Pass::copying(Buffer::STATE, to));
        }
        if self.is_held {
            sequence.end_with(to, &operators.norm_program()?);
        }
        let inputs =
            StepInputs { rotation: self.rotation, bath: self.bath, ..StepInputs::default() };
        let sums = per_component(&operators.run_at(&sequence, &inputs, &[])?);
        if !self.is_held {
            return Ok(None);
        }
        let targets = operators.device().norms()?.targets;
        Ok(Some(Norms { targets, sums }.gains(&self.holding(operators))))
    }

    /// Takes a field with these sums to these targets.
    pub fn rescale(&self, operators: &mut Operators, buffer: Buffer, norms: &Norms) -> Result<()> {
        let gains: [f64; MAX_COMPONENTS] =
            norms.gains(&Holding { is_held: true, ..self.holding(operators) });
        operators.scale(buffer, &gains)
    }
}
