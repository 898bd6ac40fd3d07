//! Saves a simulation's state, and carries on from one.

use serde_bytes::ByteBuf;
use super_hydro_kernels::{HostField, Precision, SavedState, Selector, Solver};

use super::Simulation;
use super::initial::Initial;
use super::packed::{pack_reals, unpack_reals};
use super::playing::Playing;
use super::saved::Saved;
use super::start::{FirstState, Start};
use crate::compile::CompiledModel;
use crate::error::Result;
use crate::file::{Model, Staged};
use crate::memory;
use crate::tools::Walls;
use crate::value::Value;

impl Simulation {
    /// Copies the state out. It changes no bit of the run.
    pub fn save(&mut self) -> Result<Saved> {
        let (reservoirs, precision) = (self.finite_reservoirs()?, self.precision());
        let state = self.solver().save()?;
        Ok(self.saved_around(state, pack_reals(&reservoirs, precision)))
    }

    /// As [`Simulation::save`], but with the state of another solver, which has taken no step.
    pub(crate) fn saved_with(&self, solver: &mut Solver) -> Result<Saved> {
        let mut state = solver.save()?;
        if let (HostField::Double(values), Precision::F32) = (&state.values, self.precision()) {
            let mut rounded = HostField::with_capacity(Precision::F32, values.len())?;
            rounded.extend(values);
            state.values = rounded;
        }
        Ok(self.saved_around(state, pack_reals(&solver.reservoirs()?, self.precision())))
    }

    fn saved_around(&self, state: SavedState, reservoirs: Vec<ByteBuf>) -> Saved {
        Saved {
            settings: self.settings(),
            clock: self.clocked.clock,
            ramps: self.equation.compiled.ramps().into(),
            densities: self.equation.densities().clone(),
            fingers: self.fingers.state(),
            walls: self.walls().into(),
            state,
            reservoirs,
            stages: (self.compiled().settings.staged.clone(), self.playing.clone()),
            wigner: self.clocked.wigner,
            ensemble: self.ensemble.clone(),
        }
    }

    /// A simulation of `model` that carries on from `saved`. No start is built or relaxed.
    pub fn restored(
        model: &Model,
        saved: &Saved,
        selector: impl Into<Selector>,
    ) -> Result<Simulation> {
        let compiled = saved.compiled(model)?;
        saved.check_finite(&compiled)?;
        let mut simulation =
            Start::of(compiled.settings.clone(), selector.into(), saved.precision())
                .run_from(FirstState::Saved(saved))?;
        simulation.restore_in_place(compiled, saved)?;
        Ok(simulation)
    }

    /// As [`Simulation::restored`], but with `values` over the saved ones, in any precision. On another
    /// grid the state is interpolated.
    pub fn recast(
        model: &Model,
        saved: &Saved,
        values: &[(String, Value)],
        selector: impl Into<Selector>,
        precision: Precision,
    ) -> Result<Simulation> {
        let selector = selector.into();
        let mut before = Simulation::restored(model, saved, &selector)?;
        let old = before.compiled();
        let staged = Staged { dt: None, order: None, ..saved.stages.0.clone() };
        let settings = old.settings.with(values)?.staging(|own| *own = staged);
        let compiled = old.changed(&settings, saved.time())?;
        memory::check_simulation(&compiled, precision, None, None)?;
        let (grid, names) = (before.grid(), before.reservoir_names().into_iter().enumerate());
        let reservoirs = names.map(|(index, name)| Ok((name, before.reservoir(index)?)));
        let reservoirs = reservoirs.collect::<Result<_>>()?;
        let state = Initial { field: before.host_field()?, reservoirs };
        drop(before);
        let state = state.stretched(&grid, &compiled.grid)?;
        let mut simulation = Start::of(compiled.settings.clone(), selector, precision)
            .run_from(FirstState::Given(&state))?;
        simulation.clocked.clock = saved.clock;
        simulation.adopt(compiled, saved.time(), true)?;
        simulation.restore_obstacles(saved)?;
        simulation.playing = Playing { stepping: None, landing: None, ..saved.stages.1.clone() };
        Ok(simulation)
    }

    /// Goes back to `saved`, with the parameters and the fingers that it had, under the present
    /// model. On the same grid it rebuilds only the tables that differ.
    pub fn restore(&mut self, saved: &Saved) -> Result<()> {
        let compiled = saved.compiled(self.model())?;
        if compiled.grid == self.grid() && saved.precision() == self.precision() {
            return self.restore_in_place(compiled, saved);
        }
        let restored = Simulation::restored(self.model(), saved, &self.selector)?;
        *self = Simulation { revision: self.revision + 1, ..restored };
        Ok(())
    }

    fn restore_in_place(&mut self, compiled: CompiledModel, saved: &Saved) -> Result<()> {
        self.ensemble = None;
        self.adopt(compiled.built_by(self.backend().threads()), saved.time(), false)?;
        self.ensemble.clone_from(&saved.ensemble);
        self.solver().restore(&saved.state)?;
        self.solver().load_reservoirs(&unpack_reals(&saved.reservoirs, saved.precision()))?;
        (self.clocked.clock, self.clocked.wigner) = (saved.clock, saved.wigner);
        // They differ only if another release works out another step from the same values.
        if !self.is_in_flight() {
            self.clocked.clock.set_dt(self.clocked.solver.dynamics().dt);
        }
        self.playing.clone_from(&saved.stages.1);
        self.restore_obstacles(saved)
    }

    /// The walls and the fingers, with the densities that scale them.
    fn restore_obstacles(&mut self, saved: &Saved) -> Result<()> {
        let mu = self.physics().mu;
        self.equation.set_densities(saved.densities.clone());
        self.retune_fingers();
        self.fingers.set_state(&saved.fingers);
        if self.walls() != saved.walls || (!saved.walls.is_empty() && self.physics().mu != mu) {
            self.set_walls(Walls::of(&saved.walls, &self.equation.tool_grid())?)?;
        }
        Ok(())
    }
}
