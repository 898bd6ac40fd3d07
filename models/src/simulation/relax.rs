//! Relaxes a start in imaginary time, in the fluid's own frame, with the finger and the clock frozen.
//!
//! This is the normalised gradient flow of Bao and Du, SIAM J. Sci. Comput. 25, 1674 (2004).
//!
//! The step is its own, so that the start is the same for every `dt`. Merged steps are tried first.
//! They fail where fluid starts in a wall or lies against a high one, and single steps take over.

use num_complex::Complex64;
use super_hydro_kernels::{
    Dispersion, Dynamics, HostField, Moments, NonLocal, Solver, StepInputs, Term, TermArguments,
};

use super::clocked_solver::BATCH;
use super::densities::check_peak;
use super::equation::usual_offsets;
use super::slabs::slab_start;
use crate::compile::CompiledModel;
use crate::error::{Error, Result};
use crate::fingers::{Fingers, FluidScales};
use crate::key_error::KeyError;

/// The longest step of imaginary time, in units of hbar/mu.
const RELAXING_STEP: f64 = 0.05;
/// A slice of steps covers about this many nodes, so that others can share the threads.
const SLICE_NODES: usize = 1 << 21;
const MOST_RELAXING_STEPS: f64 = 1e6;
/// How many times the chemical potential is measured while the start relaxes in merged steps.
const ROUNDS: u64 = 3;
/// The greatest share of the norm that a merged step may gain or lose, in each round. The later
/// rounds make up for a rough first one.
const FALSE_DENSITY: [f64; ROUNDS as usize] = [0.3, 0.1, 0.1];
/// The share of the energy that may be due to fluid which a step has spilt into the walls.
const SPILL: f64 = 1e-3;
/// The last steps halve, this many at each length, until the energy falls by less than this share.
const STEPS_OF_A_LENGTH: u64 = 8;
const SETTLED: f64 = 1e-5;

/// Hears the share of the work that is done, from 0 to 1. It returns false to give the work up.
pub type OnProgress<'a> = dyn FnMut(f64) -> bool + 'a;

/// Gives `solver` the start as its formulas give it.
pub(super) fn load_raw_start(compiled: &CompiledModel, solver: &mut Solver) -> Result<()> {
    let (mut start, mut peak) = (compiled.raw_start()?, 0.0);
    solver.write(|component, first_x, slab| -> Result<()> {
        start.fill(component, first_x, slab)?;
        peak = slab.iter().map(Complex64::norm_sqr).fold(peak, f64::max);
        Ok(())
    })?;
    // Single precision may already have lost it.
    check_peak(peak, solver.precision(), compiled.may_start_empty())
}

/// Steps of imaginary time in a frame that turns at `rotation`.
pub(super) fn imaginary_time(
    dt: f64,
    hbar: f64,
    rotation: f64,
    (dispersions, non_local): (Vec<Dispersion>, Vec<NonLocal>),
) -> Dynamics {
    let real_time = Dynamics::real_time(dt, hbar, dispersions);
    Dynamics { rate: (-1.0 / hbar).into(), rotation: rotation.into(), non_local, ..real_time }
}

/// Relaxes the field in `solver`, which keeps its dynamics but not its terms.
pub(super) fn relax(
    compiled: &CompiledModel,
    solver: &mut Solver,
    scales: FluidScales,
    kinetic_time: f64,
    progress: &mut OnProgress<'_>,
) -> Result<()> {
    let dt = kinetic_time.min(RELAXING_STEP * scales.hbar / scales.mu.abs());
    let steps = (compiled.start.relax / dt).ceil().max(compiled.settings.number("cooling_steps"));
    check_steps(compiled, steps)?;
    let mut step_inputs = compiled.time_functions.at(0.0, &mut Vec::new());
    Fingers::new(&compiled.settings, &compiled.grid, scales).add_to(&mut step_inputs);
    let real_time = solver.dynamics().clone();
    let of_modes = (compiled.resting_dispersion_tables()?, real_time.non_local.clone());
    solver.hold_norm(true);
    solver.set_dynamics(imaginary_time(dt, scales.hbar, compiled.rotation_at(0.0), of_modes))?;
    let mut taken = 0;
    let mut report = |more: u64| {
        taken += more;
        // A start that must begin again has more steps than were planned.
        progress(0.05 + 0.9 * (taken as f64 / steps).min(1.0))
    };
    let phases = held_phases(compiled, solver)?;
    let mut relaxing = Relaxing { compiled, solver, step_inputs, phases, report: &mut report };
    if !(relaxing.take_fixed_steps(steps as u64)? && relaxing.is_clear_of_walls()?) {
        relaxing.start_again(dt, steps * dt)?;
        relaxing.settle_against_walls()?;
        if !relaxing.solver.is_finite()? {
            let problem = "the start blew up. Weaken what attracts it, or set relax = 0.";
            return Err(relax_error(compiled, problem));
        }
        let epsilon = relaxing.solver.precision().epsilon();
        relaxing.empty_walls_above(scales.hbar / kinetic_time / epsilon)?;
    }
    Ok(solver.set_dynamics(real_time)?)
}

/// The present field, if the start holds its phase.
fn held_phases(compiled: &CompiledModel, solver: &mut Solver) -> Result<Option<HostField>> {
    Ok(compiled.start.holds_phase.then(|| solver.host_field()).transpose()?)
}

fn relax_error(compiled: &CompiledModel, problem: &str) -> Error {
    compiled.locate(KeyError::new("start.relax", problem))
}

fn check_steps(compiled: &CompiledModel, steps: f64) -> Result<()> {
    if steps > MOST_RELAXING_STEPS {
        let problem = format!(
            "relaxing would take {steps:.1e} steps, and {MOST_RELAXING_STEPS} is the most. \
             Shorten it, or choose a larger dx."
        );
        return Err(relax_error(compiled, &problem));
    }
    Ok(())
}

struct Relaxing<'a> {
    compiled: &'a CompiledModel,
    solver: &'a mut Solver,
    step_inputs: StepInputs,
    /// A field with the phase to hold, wherever it is not zero.
    phases: Option<HostField>,
    /// Hears of each slice of steps, and says whether to go on.
    report: &'a mut dyn FnMut(u64) -> bool,
}

/// Energies per particle.
struct Energies {
    /// Of the potentials and the fingers.
    potential: f64,
    mean_field: f64,
    /// What changes are measured against. It leaves out the potential, whose zero is arbitrary.
    scale: f64,
}

impl Relaxing<'_> {
    /// The quick way. It is false if the interaction saw a false density.
    ///
    /// Merged steps restore the norm a step late. So the potentials are measured from the chemical
    /// potential, where a step loses no norm.
    fn take_fixed_steps(&mut self, steps: u64) -> Result<bool> {
        if self.phases.is_some() {
            self.set_offsets(&usual_offsets(self.compiled))?;
            return self.take_single_steps(self.solver.dynamics().dt, steps).map(|()| true);
        }
        let slice = (SLICE_NODES / self.compiled.grid.points()).clamp(1, BATCH);
        let loss_per_energy = 2.0 * self.solver.dynamics().dt / self.compiled.scalars.hbar;
        let mut offsets = vec![0.0; self.compiled.components()];
        self.set_offsets(&offsets)?;
        let mut excess = self.excess_potentials()?;
        for round in 0..ROUNDS {
            offsets.iter_mut().zip(&excess).for_each(|(offset, excess)| *offset += excess);
            self.set_offsets(&offsets)?;
            let mut left = (steps * (round + 1) / ROUNDS - steps * round / ROUNDS) as usize;
            while left > 0 {
                self.advance(left.min(slice))?;
                left = left.saturating_sub(slice);
            }
            excess = self.excess_potentials()?;
            let greatest = FALSE_DENSITY[round as usize] / loss_per_energy;
            if !excess.iter().all(|excess| excess.abs() < greatest) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A step ends by spreading the fluid, into any wall too, and a shorter one spreads less. This
    /// tries one, and takes it back.
    fn is_clear_of_walls(&mut self) -> Result<bool> {
        // This lowers the peak of memory.
        self.phases = None;
        self.solver.keep(0)?;
        let (before, dt) = (self.energies()?, self.solver.dynamics().dt);
        self.take_single_steps(dt / 2.0, 1)?;
        let spill = before.potential - self.energies()?.potential;
        self.solver.load_kept(0)?;
        self.solver.drop_kept()?;
        Ok(spill < SPILL * before.scale && dt < 4.0 * self.longest_step(&before))
    }

    /// Relaxes for `duration` in single steps, which shorten as the fluid gathers.
    fn start_again(&mut self, longest: f64, duration: f64) -> Result<()> {
        load_raw_start(self.compiled, self.solver)?;
        self.phases = held_phases(self.compiled, self.solver)?;
        self.set_offsets(&self.lowest_potentials()?)?;
        let (mut left, mut taken) = (duration, 0.0f64);
        while left > 0.0 {
            let energies = self.energies()?;
            let dt = longest.min(self.longest_step(&energies));
            let needed = (left / dt).ceil();
            check_steps(self.compiled, taken + needed)?;
            let steps = needed.min(taken.clamp(1.0, BATCH as f64));
            self.take_single_steps(dt, steps as u64)?;
            (left, taken) = (left - steps * dt, taken + steps);
        }
        Ok(())
    }

    /// Halves the step until it resolves the walls, however high they are.
    fn settle_against_walls(&mut self) -> Result<()> {
        let mut before = self.energies()?;
        loop {
            self.take_single_steps(self.solver.dynamics().dt / 2.0, STEPS_OF_A_LENGTH)?;
            let after = self.energies()?;
            let is_falling = before.potential - after.potential > SETTLED * after.scale;
            if !is_falling {
                return Ok(());
            }
            before = after;
        }
    }

    /// In a wall this high the true field is below the transforms' rounding. That is all that is
    /// left there, and the wall's height would make an energy of it.
    fn empty_walls_above(&mut self, height: f64) -> Result<()> {
        let (grid, terms) =
            (self.compiled.grid, self.compiled.terms(&self.lowest_potentials()?, 0.0)?);
        let arguments = TermArguments { inputs: &self.step_inputs.inputs, ..Default::default() };
        let mut registers = Vec::new();
        self.solver.rewrite(|component, first_x, slab| {
            let potential = &terms.components[component].potential;
            for (index, value) in (grid.index([first_x, 0, 0])..).zip(slab) {
                if potential.at(&grid, grid.node(index), &arguments, &mut registers) > height {
                    *value = Complex64::ZERO;
                }
            }
            Ok(())
        })
    }

    /// Each starts from the exact norm, and from the held phase if there is one.
    fn take_single_steps(&mut self, dt: f64, steps: u64) -> Result<()> {
        self.solver.set_dynamics(Dynamics { dt, ..self.solver.dynamics().clone() })?;
        for _ in 0..steps {
            self.advance(1)?;
            let Some(phases) = &self.phases else {
                self.solver.complete_step()?;
                continue;
            };
            let grid = self.compiled.grid;
            self.solver.rewrite(|component, first_x, slab| -> Result<()> {
                for (index, value) in (slab_start(&grid, [component, first_x])..).zip(slab) {
                    let held = phases.get(index);
                    if held.norm_sqr() >= f64::MIN_POSITIVE {
                        *value = held / held.norm_sqr().sqrt() * value.norm_sqr().sqrt();
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn set_offsets(&mut self, offsets: &[f64]) -> Result<()> {
        Ok(self.solver.set_terms(&self.compiled.terms(offsets, 0.0)?)?)
    }

    fn excess_potentials(&mut self) -> Result<Vec<f64>> {
        let rotation = self.compiled.rotation_at(0.0);
        excess_potentials(self.compiled, self.solver, &self.step_inputs, rotation)
    }

    fn advance(&mut self, steps: usize) -> Result<()> {
        self.solver.advance(&vec![self.step_inputs; steps])?;
        if (self.report)(steps as u64) { Ok(()) } else { Err(Error::Cancelled) }
    }

    fn longest_step(&self, energies: &Energies) -> f64 {
        let repels = energies.mean_field > 0.0;
        let step = RELAXING_STEP * self.compiled.scalars.hbar / energies.mean_field;
        if repels { step } else { f64::INFINITY }
    }

    fn energies(&mut self) -> Result<Energies> {
        let moments = self.solver.moments(&self.step_inputs)?;
        let sum = |of: fn(&Moments) -> f64| moments.iter().map(of).sum::<f64>();
        let norm = sum(|one| one.norm);
        Ok(Energies {
            potential: sum(|one| one.potential + one.fingers) / norm,
            mean_field: sum(|one| one.mean_field) / norm,
            scale: sum(|one| one.kinetic.abs() + one.interaction.abs()) / norm
                + self.compiled.box_energy(),
        })
    }

    /// Measured from these, no potential makes the field grow.
    fn lowest_potentials(&self) -> Result<Vec<f64>> {
        let (grid, step_inputs) = (self.compiled.grid, &self.step_inputs);
        let well: f64 = step_inputs.active_fingers().map(|finger| finger.height.min(0.0)).sum();
        let arguments = TermArguments { inputs: &step_inputs.inputs, ..Default::default() };
        let lowest = |term: &Term| {
            let mut registers = Vec::new();
            let values = grid.nodes().map(|node| term.at(&grid, node, &arguments, &mut registers));
            well + values.fold(f64::INFINITY, f64::min)
        };
        let (terms, groups) = (self.compiled.terms(&[], 0.0)?, self.compiled.groups().0);
        let each: Vec<f64> = terms.components.iter().map(|one| lowest(&one.potential)).collect();
        let of_group = |a: usize| {
            let linked = each.iter().zip(groups).filter(|(_, group)| *group == groups[a]);
            linked.map(|(lowest, _)| *lowest).fold(f64::INFINITY, f64::min)
        };
        Ok((0..each.len()).map(of_group).collect())
    }
}

/// The chemical potential of each component's group, measured from the offsets now in the solver. It is
/// NaN if the whole field has been lost.
pub(super) fn excess_potentials(
    compiled: &CompiledModel,
    solver: &mut Solver,
    step_inputs: &StepInputs,
    rotation: f64,
) -> Result<Vec<f64>> {
    let (moments, groups) = (solver.moments(step_inputs)?, compiled.groups());
    let energy = |one: &Moments| {
        one.linear_energy() + one.mean_field
            - rotation * compiled.scalars.hbar * one.angular_momentum
    };
    let (energies, norms): (Vec<f64>, Vec<f64>) =
        moments.iter().map(|one| (energy(one), one.norm)).unzip();
    let has_fluid = norms.iter().sum::<f64>() > 0.0;
    let of_component = |a: usize| match groups.total(a, &norms) {
        0.0 if has_fluid => 0.0,
        norm => groups.total(a, &energies) / norm,
    };
    Ok((0..moments.len()).map(of_component).collect())
}
