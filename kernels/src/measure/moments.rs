//! The norm, the shape and the energies. They take one pass along each axis, and one more.

use crate::device::{Pass, Spectral};
use crate::error::Result;
use crate::grid::Axis;
use crate::inputs::StepInputs;
use crate::operators::{AxisTable, Operators, Sequence};
use crate::program::Buffer;

/// So many components are summed in one pass in position space.
const AT_ONCE: usize = 4;

/// Integrals over the box for one component. None is divided by the norm, and those of an axis
/// that the grid lacks are 0.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Moments {
    /// `∫ n`.
    pub norm: f64,
    /// `∫ n x`, and likewise for y and z.
    pub position: [f64; 3],
    /// `∫ n x²`, and likewise.
    pub position_squared: [f64; 3],
    /// `∫ conj(ψ) k ψ`: the momentum in units of ħ.
    pub momentum: [f64; 3],
    /// `∫ conj(ψ) (x ky − y kx) ψ`: the angular momentum in units of ħ.
    pub angular_momentum: f64,
    /// The part of the norm in modes beyond 80% of the Nyquist wavenumber, along each axis.
    pub near_cutoff: [f64; 3],
    pub kinetic: f64,
    pub potential: f64,
    pub fingers: f64,
    /// `∫ na (½ Σb gab nb + ½ Φ + ∫₀¹ Fa(s n) ds)` and its share of the spin's, which is in the energy.
    pub interaction: f64,
    /// The mean of the terms that give that, which takes its place in the chemical potential.
    pub mean_field: f64,
    /// `Re ∫ conj(ψa) (C ψ)a`.
    pub coupling: f64,
    /// `∫ Γa na`: the rate at which atoms are lost.
    pub loss: f64,
}

impl Moments {
    /// The energy of the terms that are linear in ψ, bar rotation.
    pub fn linear_energy(&self) -> f64 {
        self.kinetic + self.potential + self.fingers + self.coupling
    }
}

pub(crate) fn moments(
    operators: &mut Operators,
    view: Buffer,
    inputs: &StepInputs,
) -> Result<Vec<Moments>> {
    let mut all = vec![Moments::default(); operators.components()];
    add_local(operators, view, inputs, &mut all)?;
    add_spectral(operators, view, &mut all)?;
    if !operators.dynamics().is_separable() {
        add_full_kinetic(operators, view, &mut all)?;
    }
    for (moments, energy) in all.iter_mut().zip(typed_energies(operators, view, inputs)?) {
        moments.interaction += energy * operators.grid.cell_volume();
    }
    Ok(all)
}

/// The share of the norm near the cut-off, on the axis that has most.
pub(crate) fn power_near_cutoff(operators: &mut Operators, view: Buffer) -> Result<f64> {
    let norm = operators.sums_of(view)?.iter().sum::<f64>() * operators.grid.cell_volume();
    let mut all = vec![Moments::default(); operators.components()];
    add_spectral(operators, view, &mut all)?;
    let along = |axis: usize| all.iter().map(|moments| moments.near_cutoff[axis]).sum::<f64>();
    Ok(if norm == 0.0 { 0.0 } else { along(0).max(along(1)).max(along(2)) / norm })
}

/// The grid sum of each component's part of F's energy density.
pub(crate) fn typed_energies(
    operators: &mut Operators,
    view: Buffer,
    inputs: &StepInputs,
) -> Result<Vec<f64>> {
    let mut energies = vec![0.0; operators.components()];
    let Some(passes) = operators.terms().quadrature.as_ref().map(|rule| rule.0.clone()) else {
        return Ok(energies);
    };
    let program = operators.program(("typed energy", 0), |local| {
        let medium = local.medium(&local.builder.lines(local.components()));
        (0..local.components()).for_each(|a| local.builder.sum(local.typed_energy(a, &medium)));
    })?;
    let sequence = Sequence::of(Pass::reading(view), &program);
    for nodes in passes {
        for (energy, sum) in energies.iter_mut().zip(operators.run_at(&sequence, inputs, &nodes)?) {
            *energy += sum * operators.units.energy;
        }
    }
    Ok(energies)
}

fn add_local(
    operators: &mut Operators,
    view: Buffer,
    inputs: &StepInputs,
    all: &mut [Moments],
) -> Result<()> {
    let (positions, mut sequence) =
        (operators.axis_tables(AxisTable::Position)?, Sequence::default());
    operators.push_non_local_of(&mut sequence, view)?;
    for first in (0..all.len()).step_by(AT_ONCE) {
        let program = operators.program(("local moments", first), |local| {
            let builder = local.builder;
            let psi = builder.lines(local.components());
            let (medium, fingers) = (local.medium(&psi), local.plus_fingers(builder.constant(0.0)));
            let spin = local.spin_term(&psi);
            for a in (first..psi.len()).take(AT_ONCE) {
                let n = medium.densities[a];
                builder.sum(n);
                builder.sum(n * local.two_body(a, &medium) + psi[a].dot(spin[a]));
                let typed = local.typed_interaction(a, &medium);
                for factor in [local.potential(a), fingers, typed, local.loss(a, &medium)] {
                    builder.sum(n * factor);
                }
                builder.sum(psi[a].dot(local.coupled(a, &psi)));
                for x in positions.iter().map(|&table| builder.table(table)) {
                    builder.sum(n * x);
                    builder.sum(n * x * x);
                }
            }
        })?;
        sequence.push_with(Pass::reading(view), &program);
    }
    let sums = operators.run_at(&sequence, inputs, &[])?;
    let (cell, length) = (operators.grid.cell_volume(), operators.length_unit());
    let (energy, frequency) = (cell * operators.units.energy, cell / operators.units.time);
    for (moments, sums) in all.iter_mut().zip(sums.chunks_exact(7 + 2 * positions.len())) {
        let (&[norm, contact, potential, fingers, typed, loss, coupling], shape) =
            sums.split_first_chunk().expect("seven sums come first");
        (moments.norm, moments.loss) = (norm * cell, loss * frequency);
        (moments.potential, moments.fingers) = (potential * energy, fingers * energy);
        (moments.interaction, moments.coupling) = (contact * energy / 2.0, coupling * energy);
        moments.mean_field = (contact + typed) * energy;
        for (axis, sums) in shape.chunks_exact(2).enumerate() {
            moments.position[axis] = sums[0] * cell * length;
            moments.position_squared[axis] = sums[1] * cell * length * length;
        }
    }
    Ok(())
}

/// What is a sum over the modes of one axis. That includes the kinetic energy if it separates.
fn add_spectral(operators: &mut Operators, view: Buffer, all: &mut [Moments]) -> Result<()> {
    let (grid, mut sequence) = (operators.grid, Sequence::default());
    let positions = operators.axis_tables(AxisTable::Position)?;
    let wavenumbers = operators.axis_tables(AxisTable::Wavenumber)?;
    let cutoffs = operators.axis_tables(AxisTable::NearCutOff)?;
    let is_separable = operators.dynamics().is_separable();
    let kinetic = is_separable.then(|| operators.kinetic_tables()).transpose()?;
    for (index, &axis) in grid.axes().iter().enumerate() {
        let program = operators.program(("spectral moments", index), |local| {
            let builder = local.builder;
            let table =
                |table: Option<_>| table.map_or(builder.constant(0.0), |id| builder.table(id));
            let arm = positions.get(axis.other() as usize).filter(|_| axis != Axis::Z).copied();
            // The amplitudes are scaled first, or a dense fluid's squares could overflow.
            let per_side = builder.parameter((grid.side(axis) as f64).recip());
            for (a, modes) in builder.lines(local.components()).into_iter().enumerate() {
                let power = (modes * per_side).norm_sqr();
                let momentum = power * builder.table(wavenumbers[index]);
                builder.sum(momentum);
                builder.sum(momentum * table(arm));
                builder.sum(power * builder.table(cutoffs[index]));
                builder.sum(power * table(kinetic.as_ref().map(|tables| tables[a][index])));
            }
        })?;
        sequence.push_with(Pass::reading(view).along(axis, Spectral::Forward), &program);
    }
    let sums = operators.run(&sequence, &[])?;
    let (wavenumber, length) = (operators.multipliers().wavenumber_unit(), operators.length_unit());
    for (&axis, sums) in grid.axes().iter().zip(sums.chunks_exact(4 * all.len())) {
        let weight = grid.cell_volume() * grid.side(axis) as f64;
        let sign = if axis == Axis::X { -1.0 } else { 1.0 };
        for (moments, &[momentum, turning, near_cutoff, kinetic]) in
            all.iter_mut().zip(sums.as_chunks().0)
        {
            moments.momentum[axis as usize] = momentum * weight * wavenumber;
            moments.angular_momentum += sign * turning * weight * wavenumber * length;
            moments.near_cutoff[axis as usize] = near_cutoff * weight;
            moments.kinetic += kinetic * weight * operators.units.energy;
        }
    }
    Ok(())
}

fn add_full_kinetic(operators: &mut Operators, view: Buffer, all: &mut [Moments]) -> Result<()> {
    let (tables, points) = (operators.kinetic_tables()?, operators.grid.points() as f64);
    let program = operators.program(("full kinetic energy", 0), |local| {
        let builder = local.builder;
        for (modes, tables) in builder.lines(tables.len()).into_iter().zip(&tables) {
            let energy = builder.total(tables.iter().map(|&table| builder.table(table)));
            builder.sum((modes * builder.parameter(points.recip())).norm_sqr() * energy);
        }
    })?;
    operators.allocate(Buffer::WORK)?;
    let mut sequence = Sequence::default();
    operators.push_forward(&mut sequence, view, Buffer::WORK);
    let last = Pass { to: None, ..sequence.pop() };
    sequence.push_with(last, &program);
    let weight = points * operators.grid.cell_volume() * operators.units.energy;
    for (moments, sum) in all.iter_mut().zip(operators.run(&sequence, &[])?) {
        moments.kinetic = sum * weight;
    }
    Ok(())
}
