//! The changes that stages make: of values, of the step, of the phase, and of the grid.

use num_complex::Complex64;
use super_hydro_kernels::{Dynamics, Grid, Solver};

use super::Simulation;
use super::chirp::Chirp;
use super::clock::Clock;
use super::densities::Densities;
use super::equation::usual_offsets;
use crate::compile::CompiledModel;
use crate::error::{Error, Result};
use crate::file::Settings;
use crate::formula::{Expression, Rows};
use crate::io::{pack_field, pack_real_field};
use crate::key_error::KeyError;

/// A simulation's state on another grid, which it has yet to take on.
pub(crate) struct Regridded {
    compiled: CompiledModel,
    kinetic_time: f64,
    pub solver: Solver,
}

impl Simulation {
    /// Runs on under `settings`, which have the same grid. It never restarts.
    pub(crate) fn restage(&mut self, settings: &Settings) -> Result<()> {
        let now = self.time();
        let new = self.compiled().changed(settings, now)?;
        let of_noise = |own: &CompiledModel| (own.seed(), own.scalars.bath.map(|bath| bath.cutoff));
        let has_new_modes =
            new.scalars.bath.is_some() && new.dispersions != self.compiled().dispersions;
        if of_noise(&new) == of_noise(self.compiled()) && !has_new_modes {
            return self.adopt(new, now, true);
        }
        // Wigner noise can be taken out only with the seed and the modes that it was drawn for.
        let has_noise = self.clocked.wigner.is_some();
        if has_noise {
            self.change_trajectories(Simulation::take_out_noise)?;
        }
        let adopted = self.adopt(new, now, true);
        self.change_trajectories(|own| {
            if has_noise { own.finish_start() } else { Ok(own.solver().project()?) }
        })?;
        adopted
    }

    /// `hbar` over the greatest kinetic energy on the grid.
    pub(crate) fn kinetic_time(&self) -> f64 {
        self.equation.kinetic_time
    }

    /// Takes steps of this `dt` and `order` or, with none, the model's own. The settings keep theirs.
    pub(crate) fn fit_step(&mut self, dt: Option<f64>, order: Option<u8>) -> Result<()> {
        let (now, compiled) = (self.time(), &mut self.equation.compiled);
        (compiled.settings.staged.dt, compiled.settings.staged.order) = (dt, order);
        let dt = compiled.time_step(self.equation.kinetic_time)?;
        let order = compiled.order()?;
        let dynamics = Dynamics { dt, order, ..self.clocked.solver.dynamics().clone() };
        self.leave_dynamics_for(&dynamics)?;
        self.clocked.set_dynamics(dynamics, &self.equation.compiled, now)
    }

    /// Puts the clock at exactly this step and time, after a step of `dt`.
    pub(crate) fn set_clock(&mut self, steps: u64, time: f64, dt: f64) {
        self.clocked.clock =
            Clock { steps, mark: (steps, time), dt, checked: steps, ..self.clocked.clock };
    }

    /// Whether no step has been taken since the clock was set, or its step changed.
    pub(crate) fn is_at_mark(&self) -> bool {
        self.clocked.clock.steps == self.clocked.clock.mark.0
    }

    /// Multiplies each component by `exp(i angle)`. An angle that is not finite changes nothing.
    pub(crate) fn imprint(
        &mut self,
        angles: &[(Expression, String)],
        locate: impl Fn(KeyError) -> Error,
    ) -> Result<()> {
        let (grid, now) = (self.grid(), self.time());
        let rows = angles.iter().map(|(angle, key)| Rows::in_space(angle, key, &grid, now));
        let mut all = rows.collect::<Result<Vec<_>, _>>().map_err(&locate)?;
        for rows in &mut all {
            (0..rows.count()).try_for_each(|row| rows.finite(row).map(drop)).map_err(&locate)?;
        }
        self.revision += 1;
        let mut turn = |this: &mut Simulation| {
            this.solver().rewrite(|component, first_x, slab| {
                let rows = &mut all[component];
                let places = rows.of_slab(first_x, slab.len());
                for (row, values) in places.zip(slab.chunks_mut(rows.width())) {
                    let pairs = values.iter_mut().zip(rows.row(row));
                    pairs.for_each(|(value, &angle)| *value *= Complex64::cis(angle));
                }
                Ok::<_, Error>(())
            })
        };
        self.change_trajectories(|own| {
            own.without_noise(&mut turn)?;
            Ok(own.solver().project()?)
        })
    }

    /// The field times `chirp`, node for node on the grid of `settings`, with the same norm.
    pub(crate) fn regridded(
        &mut self,
        settings: &Settings,
        chirp: Option<Chirp>,
    ) -> Result<Regridded> {
        let now = self.time();
        let compiled = self.compiled().changed(settings, now)?;
        let kinetic_time = compiled.kinetic_time()?;
        let dynamics = compiled.dynamics(kinetic_time, compiled.dispersion_tables()?)?;
        let mut solver = Solver::new(self.backend(), compiled.grid, self.precision(), dynamics)?;
        solver.set_terms(&self.equation.terms_of(&compiled, &usual_offsets(&compiled), now)?)?;
        let gain = (self.grid().cell_volume() / compiled.grid.cell_volume()).sqrt();
        solver.write(|component, first_x, slab| -> Result<()> {
            self.clocked.solver.read_slab(component, first_x, slab)?;
            slab.iter_mut().for_each(|value| *value *= gain);
            chirp.iter().for_each(|chirp| chirp.apply(component, first_x, slab));
            Ok(())
        })?;
        Ok(Regridded { compiled, kinetic_time, solver })
    }

    pub(crate) fn take_on(&mut self, next: Regridded) -> Result<()> {
        let Regridded { compiled, kinetic_time, solver } = next;
        let (now, dynamics) = (self.time(), solver.dynamics().clone());
        self.clocked.solver = solver;
        self.clocked.set_dynamics(dynamics, &compiled, now)?;
        self.equation.forget_terms();
        self.equation.adopt(compiled, kinetic_time);
        self.retune_fingers();
        self.revision += 1;
        Ok(())
    }

    /// Takes the scales of pictures and of the search for vortices from the present field.
    pub(crate) fn measure_densities(&mut self) -> Result<()> {
        let precision = self.precision();
        let densities =
            Densities::of(&mut self.clocked.solver, &self.equation.compiled, precision)?;
        self.equation.set_densities(densities);
        self.retune_fingers();
        Ok(())
    }

    /// Whether the potentials are off, and the grid follows the cloud.
    pub fn is_in_flight(&self) -> bool {
        self.compiled().settings.is_in_flight()
    }

    /// The grid as it was before any flight.
    pub fn unexpanded_grid(&self) -> Grid {
        self.compiled().settings.staged.grid.unwrap_or_else(|| self.compiled().own_grid())
    }

    /// The factor by which each axis has grown in flight.
    pub fn expansion(&self) -> [f64; 3] {
        self.compiled().settings.staged.expansion.unwrap_or([1.0; 3])
    }

    /// In flight, the phase that the solver's field lacks, times `sign`.
    pub(crate) fn chirp(&self, sign: f64) -> Option<Chirp> {
        let flight = self.compiled().settings.staged.flight.as_ref()?;
        let rates = flight.rates.map(|rate| sign * rate);
        Some(Chirp::new(&self.grid(), rates, &flight.masses, self.physics().hbar))
    }

    /// Shows `take` the whole of ψ, slab by slab. In flight it has the phase of the expansion, which
    /// [`Simulation::host_field`] lacks and which the grid may be too coarse to resolve.
    pub fn read_psi(&mut self, mut take: impl FnMut(&[Complex64])) -> Result<()> {
        let (chirp, mut turned) = (self.chirp(1.0), Vec::new());
        self.solver().read(|component, first_x, slab| {
            let Some(chirp) = &chirp else {
                take(slab);
                return Ok(());
            };
            slab.clone_into(&mut turned);
            chirp.apply(component, first_x, &mut turned);
            take(&turned);
            Ok(())
        })
    }

    /// Shows `take` the bytes of a reservoir, or else of ψ, piece by piece.
    pub fn read_packed(
        &mut self,
        reservoir: Option<usize>,
        mut take: impl FnMut(&[u8]),
    ) -> Result<()> {
        let precision = self.precision();
        match reservoir {
            None => self.read_psi(|slab| take(&pack_field(slab, precision))),
            Some(index) => self.reservoir(index).map(|own| take(&pack_real_field(&own, precision))),
        }
    }
}
