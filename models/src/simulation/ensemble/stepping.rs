//! Steps the trajectories: many at once on a small grid, and otherwise in turns.

use std::mem::swap;
use std::sync::Arc;

use super_hydro_kernels::{CopyState, Friction, Precision, Solver};

use crate::error::Result;
use crate::simulation::Simulation;
use crate::simulation::clocked_solver::holds_norm;
use crate::simulation::trajectories::{Batch, Ensemble, MOST_IN_MEMORY, StatesWriter};

/// A batch cannot hold each trajectory's norm. So in single precision it is restored this often.
const STEPS_PER_RESCALING: u64 = 512;

impl Simulation {
    /// The most nodes of a grid that is stepped in batches, and the most nodes of a batch.
    fn batch_limits(&self) -> [usize; 2] {
        if self.backend().is_gpu() { [1 << 16, 1 << 23] } else { [1 << 12, 1 << 17] }
    }

    pub(super) fn has_small_grid(&self) -> bool {
        self.grid().dimensions < 3 && self.grid().points() <= self.batch_limits()[0]
    }

    /// Cooling, friction and loss in single precision need each trajectory's own norm in each step.
    fn steps_in_batches(&self, stored: usize) -> bool {
        let (compiled, dynamics) = (self.compiled(), self.dynamics());
        let is_held = holds_norm(compiled, self.precision());
        self.has_small_grid()
            && stored.is_multiple_of(Solver::GROUP)
            && !(is_held && (compiled.scalars.cooling != 0.0 || compiled.is_open()))
            && dynamics.friction == Friction::default()
            && dynamics.non_local.is_empty()
    }

    pub(in crate::simulation) fn advance_ensemble(&mut self, steps: u64) -> Result<()> {
        let end = self.steps().saturating_add(steps);
        while let Some(ensemble) = self.ensemble.clone().filter(|_| self.steps() < end) {
            let in_batches = self.steps_in_batches(ensemble.others.len() + 1);
            let rescales = in_batches
                && self.precision() == Precision::F32
                && holds_norm(self.compiled(), Precision::F32);
            let next = (self.steps() + 1).next_multiple_of(STEPS_PER_RESCALING);
            let steps = if rescales { end.min(next) } else { end } - self.steps();
            self.ensemble = Some(self.stepped(ensemble, steps, in_batches)?);
            if rescales && self.steps() == next {
                self.change_trajectories(|this| Ok(this.solver().complete_step()?))?;
            }
        }
        Ok(())
    }

    fn stepped(
        &mut self,
        mut ensemble: Ensemble,
        steps: u64,
        in_batches: bool,
    ) -> Result<Ensemble> {
        let stored = ensemble.others.len() + 1;
        let mut batch = in_batches.then(|| self.batch_for(stored)).transpose()?;
        let size = batch.as_ref().map_or(1, |batch| batch.solver.copies());
        let (clock, fingers) = (self.clocked.clock, self.fingers.clone());
        let (mut first, mut writer) = (self.trajectory_state()?, StatesWriter::new(MOST_IN_MEMORY));
        for start in (0..stored).step_by(size) {
            // Whole groups beyond the last trajectory repeat it.
            let state = |index: usize| match index.min(stored - 1) {
                0 => Ok(first.clone()),
                index => ensemble.others.get(index - 1),
            };
            let mut copies = (start..start + size).map(state).collect::<Result<Vec<_>>>()?;
            (self.clocked.clock, self.fingers) = (clock, fingers.clone());
            ensemble.is_finite &= self.step_copies(start, &mut copies, steps, batch.as_mut())?;
            for (index, copy) in (start..stored).zip(copies) {
                if index == 0 { first = copy } else { writer.push(&copy)? }
            }
        }
        self.load_trajectory(0, &first)?;
        self.batch = batch;
        Ok(Ensemble { others: writer.finish()?, are_alike: false, ..ensemble })
    }

    /// Steps the trajectories from `start` on, and tells whether they are still finite.
    fn step_copies(
        &mut self,
        start: usize,
        copies: &mut [CopyState],
        steps: u64,
        batch: Option<&mut Batch>,
    ) -> Result<bool> {
        let Some(Batch { solver, .. }) = batch else {
            self.load_trajectory(start, &copies[0])?;
            self.clocked.advance(steps, &self.equation.compiled, &mut self.fingers)?;
            copies[0] = self.trajectory_state()?;
            return Ok(self.solver().is_finite()?);
        };
        solver.load_copies(copies)?;
        self.clocked.trajectory = start as u32;
        swap(solver, &mut self.clocked.solver);
        let stepped = self.clocked.advance(steps, &self.equation.compiled, &mut self.fingers);
        swap(solver, &mut self.clocked.solver);
        stepped?;
        solver.store_copies(copies)?;
        Ok(solver.is_finite()?)
    }

    /// The one that was last used, if it still has the present equation.
    fn batch_for(&mut self, stored: usize) -> Result<Batch> {
        let most = (self.batch_limits()[1] / self.grid().points()).max(Solver::GROUP);
        let copies = stored.div_ceil(stored.div_ceil(most)).next_multiple_of(Solver::GROUP);
        let (terms, last) = (self.shared_terms()?, self.batch.take());
        let is_current = |last: &Batch| {
            (last.solver.copies(), last.solver.dynamics()) == (copies, self.dynamics())
                && Arc::ptr_eq(&last.terms, &terms)
        };
        if let Some(last) = last.filter(is_current) {
            return Ok(last);
        }
        let (shape, dynamics) = ((self.grid(), copies), self.dynamics().clone());
        let mut solver = Solver::of_copies(self.backend(), shape, self.precision(), dynamics)?;
        solver.set_terms(&terms)?;
        Ok(Batch { solver, terms })
    }
}
