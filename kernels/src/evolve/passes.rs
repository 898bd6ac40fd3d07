//! Writes the passes of each schedule. Nothing here runs them.

use num_complex::Complex64;

use super::bath::{self, Part};
use super::friction;
use super::schedule::{Schedule, axes_of};
use crate::device::{Pass, Spectral};
use crate::error::Result;
use crate::grid::Axis;
use crate::local::{LocalHamiltonian, LocalStep, SpinTurn};
use crate::operators::{Factor, LoadedProgram, Operators, Sequence};
use crate::order::Order;
use crate::program::Buffer;

/// After how many steps the passes repeat.
pub(super) fn period(operators: &Operators) -> usize {
    let alternates = Schedule::of(operators.dynamics()) == Schedule::Alternating;
    if alternates || spin_turn(operators, 0) != SpinTurn::HalfOnEachSide { 2 } else { 1 }
}

fn spin_turn(operators: &Operators, number: usize) -> SpinTurn {
    let dynamics = operators.dynamics();
    let alternates = dynamics.order == Order::Second && !dynamics.is_imaginary_time();
    match operators.terms().has_spin && alternates {
        true => [SpinTurn::Before, SpinTurn::After][number % 2],
        false => SpinTurn::HalfOnEachSide,
    }
}

/// The substep with this `number`, counted round the schedule's period. If it `enters`, it starts
/// from a whole step, though the schedule is merged.
pub(super) fn substep(operators: &mut Operators, number: usize, enters: bool) -> Result<Sequence> {
    let (grid, dynamics) = (operators.grid, operators.dynamics());
    let (schedule, order) = (Schedule::of(dynamics), dynamics.order);
    let outermost = Factor::kinetic(order.outermost());
    let [before, after] = [number, number + 1].map(|next| Factor::kinetic(order.between(next)));
    let before = if enters { outermost } else { before };
    let half = Factor::kinetic(order.substeps()[order.first_like(number)] / 2.0);
    let step = StepSettings::of(operators, number);
    let local = step.program(operators)?;
    let mut writer = Writer { operators, sequence: Sequence::default(), from: Buffer::STATE };
    match schedule {
        Schedule::Alternating => {
            if enters {
                writer.filters(
                    axes_of(&grid, number + 1).iter().rev(),
                    outermost,
                    Buffer::STATE,
                )?;
            }
            writer.nested(axes_of(&grid, number), [before, after], &local)?;
        }
        Schedule::Transformed => {
            writer.across_x(before, Buffer::STATE, enters)?;
            let inverse = writer.sequence.pop();
            writer.sequence.push_with(inverse.then(Spectral::Forward), &local);
        }
        Schedule::Sequential => {
            writer.kinetic(
                before,
                if enters { Part::FirstHalf } else { Part::Between },
                Buffer::STATE,
            )?;
            step.push_non_local(writer.operators, &mut writer.sequence)?;
            writer.sequence.end_with(Buffer::STATE, &local);
        }
        Schedule::Symmetric => writer.nested(grid.axes(), [half; 2], &local)?,
        Schedule::Unmerged => {
            let duration = half.duration(writer.operators.dynamics());
            writer.rotation(duration, [Axis::X, Axis::Y], Buffer::STATE)?;
            writer.half_kinetic(half)?;
            friction::push_position(writer.operators, &mut writer.sequence)?;
            step.push_non_local(writer.operators, &mut writer.sequence)?;
            writer.sequence.push_with(Pass::in_place(Buffer::STATE), &local);
            writer.half_kinetic(half)?;
            writer.rotation(duration, [Axis::Y, Axis::X], Buffer::STATE)?;
        }
    }
    Ok(writer.sequence)
}

/// Brings a merged schedule's field from mid-step to a whole step, in `to`. It has `taken` substeps.
pub(super) fn leave(operators: &mut Operators, taken: u64, to: Buffer) -> Result<Sequence> {
    let (grid, schedule) = (operators.grid, Schedule::of(operators.dynamics()));
    let share = operators.dynamics().order.outermost();
    let [on, back] = [share, -share].map(Factor::kinetic);
    let mut writer = Writer { operators, sequence: Sequence::default(), from: Buffer::STATE };
    if schedule == Schedule::Alternating {
        // The last substep went a whole step along its own axes, and none along the others.
        let next = (taken % 2) as usize;
        writer.filters(axes_of(&grid, next + 1), back, to)?;
        writer.filters(axes_of(&grid, next), on, to)?;
    } else if schedule == Schedule::Sequential {
        writer.kinetic(on, Part::LastHalf, to)?;
    } else {
        writer.across_x(on, to, false)?;
    }
    Ok(writer.sequence)
}

/// All of a [`LocalStep`] but its Hamiltonian.
#[derive(Clone, Copy)]
struct StepSettings {
    /// The first substep of this length.
    substep: usize,
    exponent: Complex64,
    dt: f64,
    friction: f64,
    is_open: bool,
    has_bath: bool,
    spin: SpinTurn,
}

impl StepSettings {
    fn of(operators: &Operators, number: usize) -> StepSettings {
        let dynamics = operators.dynamics();
        let substep = dynamics.order.first_like(number);
        let dt = dynamics.order.substeps()[substep] * dynamics.dt;
        StepSettings {
            substep,
            exponent: dynamics.rate * dt,
            dt,
            friction: dynamics.friction.position,
            is_open: operators.terms().is_open && !dynamics.is_imaginary_time(),
            has_bath: dynamics.bath.is_some(),
            spin: spin_turn(operators, number),
        }
    }

    fn with<'a>(self, hamiltonian: &'a LocalHamiltonian<'a>) -> LocalStep<'a> {
        let StepSettings { exponent, dt, is_open, has_bath, spin, .. } = self;
        LocalStep { hamiltonian, exponent, dt, is_open, has_bath, spin }
    }

    fn program(self, operators: &mut Operators) -> Result<LoadedProgram> {
        operators.program(("local step", 3 * self.substep + self.spin as usize), |local| {
            let (step, psi) = (self.with(local), local.builder.lines(local.components()));
            step.write(friction::in_position(&step, self.friction, psi));
        })
    }

    fn push_non_local(self, operators: &mut Operators, sequence: &mut Sequence) -> Result<()> {
        operators.push_non_local(sequence, ("density in mid-step", self.substep), |local| {
            self.with(local)
                .middle_density(&local.builder.channels(Buffer::STATE, local.components()))
        })
    }
}

struct Writer<'a> {
    operators: &'a mut Operators,
    sequence: Sequence,
    /// Where the field is.
    from: Buffer,
}

impl Writer<'_> {
    fn rotating(&mut self, factor: Factor, axis: Axis) -> Result<Spectral> {
        let duration = factor.duration(self.operators.dynamics());
        self.operators.rotating_filter(&mut self.sequence, (factor, axis), duration)
    }

    fn push(&mut self, axis: Axis, spectral: Spectral, to: Buffer) {
        self.sequence.push(Pass::copying(self.from, to).along(axis, spectral));
        self.from = to;
    }

    fn filters<'a>(
        &mut self,
        axes: impl IntoIterator<Item = &'a Axis>,
        factor: Factor,
        to: Buffer,
    ) -> Result<()> {
        for &axis in axes {
            let filter = self.rotating(factor, axis)?;
            self.push(axis, filter, to);
        }
        Ok(())
    }

    /// A filter along each of `axes`, the local step, and a filter along each in reverse.
    fn nested(
        &mut self,
        axes: &[Axis],
        [before, after]: [Factor; 2],
        local: &LoadedProgram,
    ) -> Result<()> {
        let pass = Pass::in_place(Buffer::STATE);
        let Some((&inner, outer)) = axes.split_last() else {
            self.sequence.push_with(pass, local);
            return Ok(());
        };
        self.filters(outer, before, Buffer::STATE)?;
        let pass =
            pass.along(inner, self.rotating(before, inner)?).then(self.rotating(after, inner)?);
        self.sequence.push_with(pass, local);
        self.filters(outer.iter().rev(), after, Buffer::STATE)
    }

    /// A filter over the whole grid. Unless it `enters`, the field is transformed along x already.
    fn across_x(&mut self, factor: Factor, to: Buffer, enters: bool) -> Result<()> {
        self.operators.push_full_filter(&mut self.sequence, factor, [Buffer::STATE, to])?;
        if !enters {
            self.sequence.passes.remove(0);
            self.sequence.passes[0].from = Buffer::STATE;
        }
        Ok(())
    }

    /// Rotates the frame for `duration`, if it rotates at all.
    fn rotation(&mut self, duration: f64, axes: [Axis; 2], to: Buffer) -> Result<()> {
        let rotates = self.operators.dynamics().rotates();
        for axis in axes.into_iter().filter(|_| rotates) {
            let unity = (Factor::Unity, axis);
            let shear = self.operators.rotating_filter(&mut self.sequence, unity, duration)?;
            self.push(axis, shear, to);
        }
        Ok(())
    }

    /// A kinetic step between two halves of the rotation. The last half step ends with its projector.
    fn kinetic(&mut self, factor: Factor, part: Part, to: Buffer) -> Result<()> {
        let dynamics = self.operators.dynamics();
        let (duration, is_last) = (factor.duration(dynamics), part == Part::LastHalf);
        let has_bath = dynamics.bath.is_some_and(|bath| bath.acts_on_modes());
        self.rotation(if is_last { duration } else { duration / 2.0 }, [Axis::X, Axis::Y], to)?;
        if has_bath {
            bath::push_kinetic(self.operators, &mut self.sequence, part, [self.from, to])?;
            self.from = to;
        } else {
            self.plain_kinetic(factor, to)?;
        }
        if is_last { Ok(()) } else { self.rotation(duration / 2.0, [Axis::Y, Axis::X], to) }
    }

    fn plain_kinetic(&mut self, factor: Factor, to: Buffer) -> Result<()> {
        if !self.operators.dynamics().is_separable() {
            let from = std::mem::replace(&mut self.from, to);
            return self.operators.push_full_filter(&mut self.sequence, factor, [from, to]);
        }
        for &axis in self.operators.grid.axes() {
            let filter = self.operators.filter(factor, axis)?;
            self.push(axis, filter, to);
        }
        Ok(())
    }

    /// Half of a kinetic step with no rotation, and with the friction that acts in Fourier space.
    fn half_kinetic(&mut self, half: Factor) -> Result<()> {
        if self.operators.dynamics().friction.momentum != 0.0 {
            return friction::push_half_kinetic(self.operators, &mut self.sequence);
        }
        self.plain_kinetic(half, Buffer::STATE)
    }
}
