//! Changes a running simulation, with the least work. A change that is refused changes nothing.

use num_complex::Complex64;
use super_hydro_kernels::{Groups, Terms};

use super::Simulation;
use super::densities::Densities;
use super::equation::Update;
use super::reservoirs::check_state;
use super::slabs::Slabs;
use super::start::Start;
use crate::compile::CompiledModel;
use crate::error::{Error, Result};
use crate::file::{Model, Settings, Staged};
use crate::fingers::Spring;
use crate::memory;
use crate::tools::Walls;
use crate::value::Value;

/// What a change did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// Every value was already so.
    None,
    /// The fluid runs on.
    Updated,
    /// The time is 0 again, and the grid may differ.
    Restarted,
}

impl Simulation {
    /// Sets `dt` so that `duration` is ceil(duration/dt) equal steps, and returns that count.
    pub fn fit_steps(&mut self, duration: f64) -> Result<u64> {
        // A chirp needs a shorter step at its end than at its start.
        let times = [0.5, 1.0].map(|share| self.time() + share * duration);
        let dt = self.equation.compiled.time_step_near(&times, self.equation.kinetic_time)?;
        // A quotient that only rounding lifts above a whole number is that number.
        let steps = (duration / dt * (1.0 - 4.0 * f64::EPSILON)).ceil();
        if !(duration >= 0.0 && steps < 2f64.powi(53)) {
            return Err(Error::Input(format!(
                "cannot run for a time of {}. It must be 0 or more, and under 2^53 steps.",
                Value::Number(duration)
            )));
        }
        if steps > 0.0 {
            self.set("dt", Value::Number(duration / steps))?;
        }
        Ok(steps as u64)
    }

    /// Sets the parameter called `name`, in any case.
    pub fn set(&mut self, name: &str, value: Value) -> Result<Change> {
        self.set_many(&[(name.into(), value)])
    }

    /// Sets all of `values`, or none of them.
    pub fn set_many(&mut self, values: &[(String, Value)]) -> Result<Change> {
        self.set_many_with(values, Start::run)
    }

    /// As [`Simulation::set_many`], where `run` makes the start if there must be one.
    pub fn set_many_with<E: From<Error>>(
        &mut self,
        values: &[(String, Value)],
        run: impl FnOnce(Start) -> Result<Simulation, E>,
    ) -> Result<Change, E> {
        let old = &self.equation.compiled.settings;
        let new = old.with(values)?;
        if old.restarts_for(&new) {
            return self.restart(new, true, run);
        }
        let places_finger = values.iter().any(|(_, value)| matches!(value, Value::Point(_)));
        let is_same = |index| old.at(index) == new.at(index);
        if !places_finger && (0..self.model().parameters().len()).all(is_same) {
            self.equation.compiled.settings = new;
            return Ok(Change::None);
        }
        self.update(&new)?;
        if places_finger {
            self.fingers.spring.place(Spring::start(&new, &self.compiled().own_grid()));
        }
        Ok(Change::Updated)
    }

    /// Goes back to the model's own start, at the present values and with no drawn walls. Touches
    /// that are down stay down.
    pub fn reset(&mut self) -> Result<()> {
        self.reset_with(Start::run)
    }

    /// As [`Simulation::reset`], where `run` makes the start.
    pub fn reset_with<E: From<Error>>(
        &mut self,
        run: impl FnOnce(Start) -> Result<Simulation, E>,
    ) -> Result<(), E> {
        self.restart(self.equation.compiled.settings.clone(), false, run).map(drop)
    }

    /// Swaps in an edited model, with those of the settings that it takes. The parameters named in
    /// `unset` take its defaults. The fluid runs on unless the grid, the start or the reservoirs differ. After an
    /// error the old model runs on.
    pub fn edit_model(&mut self, model: &Model, unset: &[String]) -> Result<Change> {
        self.edit_model_with(model, unset, Start::run)
    }

    /// As [`Simulation::edit_model`], where `run` makes the start if there must be one.
    pub fn edit_model_with<E: From<Error>>(
        &mut self,
        model: &Model,
        unset: &[String],
        run: impl FnOnce(Start) -> Result<Simulation, E>,
    ) -> Result<Change, E> {
        let mut kept = self.equation.compiled.settings.moved_to(model).given();
        kept.retain(|(name, _)| !unset.contains(name));
        let settings = Settings::new(model, &kept)?;
        let is_staged = self.compiled().settings.staged != Staged::default();
        if is_staged || self.model().stages() + model.stages() > 0 {
            return self.restart(settings, true, run);
        }
        let (old, new) =
            (CompiledModel::new(&self.equation.compiled.settings)?, CompiledModel::new(&settings)?);
        let has_same_reservoirs = self.model().reservoirs() == model.reservoirs();
        if (old.grid, old.start) != (new.grid, new.start) || !has_same_reservoirs {
            return self.restart(settings, true, run);
        }
        self.update(&settings)?;
        Ok(Change::Updated)
    }

    /// Replaces the field, as `[component, ix, iy, iz]`. Its norm is the one kept. The clock runs on.
    pub fn load(&mut self, mut field: &[Complex64]) -> Result<()> {
        self.load_from(&mut field)?;
        let Some(chirp) = self.chirp(-1.0) else { return Ok(()) };
        self.solver().rewrite(|component, first_x, slab| {
            chirp.apply(component, first_x, slab);
            Ok(())
        })
    }

    pub(crate) fn load_from(&mut self, field: &mut impl Slabs) -> Result<()> {
        let densities = Densities::of(field, &self.equation.compiled, self.precision())?;
        field.copy_to(self.solver())?;
        self.solver().project()?;
        self.clocked.wigner = None;
        // The obstacles keep the heights that the start gave them.
        if densities.bulk > 0.0 {
            let peak = self.equation.densities().peak.clone();
            self.equation.set_densities(Densities { peak, ..densities });
        }
        self.retune_fingers();
        self.revision += 1;
        Ok(())
    }

    fn restart<E: From<Error>>(
        &mut self,
        settings: Settings,
        keeps_walls: bool,
        run: impl FnOnce(Start) -> Result<Simulation, E>,
    ) -> Result<Change, E> {
        let settings = settings.staging(|staged| *staged = Staged::default());
        let mut next = run(Start::of(settings, self.selector.clone(), self.precision()))?;
        next.fingers.keep_touches_of(&self.fingers);
        if keeps_walls {
            next.build_walls(Walls::of(self.walls(), &next.equation.tool_grid())?)?;
        }
        next.revision = self.revision + 1;
        *self = next;
        Ok(Change::Restarted)
    }

    fn update(&mut self, settings: &Settings) -> Result<()> {
        self.restage(&settings.staging(Staged::release_step))?;
        (self.playing.stepping, self.playing.landing) = (None, None);
        Ok(())
    }

    /// Runs on under `new`, which has the same grid. Its terms are checked at the time `now`, and
    /// in the present state if it `keeps_state`.
    pub(super) fn adopt(&mut self, new: CompiledModel, now: f64, keeps_state: bool) -> Result<()> {
        let precision = self.precision();
        memory::check_change(&self.equation.compiled, &new, precision, self.backend())?;
        let Update { kinetic_time, dynamics, terms, keeps_solver } =
            self.equation.update_for(&new, now, &self.clocked.solver)?;
        if let Some(terms) = terms {
            if keeps_state && (new.has_typed_interaction() || new.is_open()) {
                self.check_terms(&new, &terms, now)?;
            }
            // From here on only the device can fail.
            self.leave_dynamics_for(&dynamics)?;
            self.equation.forget_terms();
            if !keeps_solver {
                self.clocked.solver = self.clocked.copy(precision, dynamics.clone(), &terms)?;
            } else {
                if splits(self.groups(), new.groups()) {
                    // Each component keeps the norm that it has come to.
                    self.change_trajectories(|this| Ok(this.solver().restart()?))?;
                }
                self.solver().set_terms(&terms)?;
            }
        } else {
            self.leave_dynamics_for(&dynamics)?;
        }
        self.clocked.set_dynamics(dynamics, &new, now)?;
        self.equation.adopt(new, kinetic_time);
        self.retune_fingers();
        self.revision += 1;
        Ok(())
    }

    /// Fails if an F or a loss among `terms` is not finite in the present state.
    fn check_terms(&mut self, new: &CompiledModel, terms: &Terms, now: f64) -> Result<()> {
        let present = self.shared_terms()?;
        let (solver, step_inputs) = (self.solver(), new.time_functions.at(now, &mut Vec::new()));
        solver.set_terms(terms)?;
        let moments = solver.moments(&step_inputs);
        solver.set_terms(&present)?;
        if moments?
            .iter()
            .all(|one| (one.mean_field + one.loss).is_finite() || !one.norm.is_finite())
        {
            return Ok(());
        }
        let reservoirs = solver.reservoirs()?;
        check_state(new, solver, &reservoirs, now)
    }

    pub(super) fn retune_fingers(&mut self) {
        let scales = self.equation.scales();
        let compiled = &self.equation.compiled;
        self.fingers.retune(&compiled.settings, &compiled.own_grid(), scales);
    }
}

/// Whether two components that shared a norm no longer do.
fn splits(old: Groups, new: Groups) -> bool {
    old.0.iter().zip(new.0).any(|(&first, own)| new.0[usize::from(first)] != own)
}
