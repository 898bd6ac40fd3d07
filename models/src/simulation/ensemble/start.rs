//! Gives a simulation its further trajectories.

use super_hydro_kernels::{BathInputs, Solver};

use crate::error::{Error, Result};
use crate::simulation::start::{Start, load_given};
use crate::simulation::trajectories::{Ensemble, MOST_IN_MEMORY, StatesWriter};
use crate::simulation::{Initial, Simulation};
use crate::value::Value;

/// The random fields of a start take a seed that grows by this much with each trajectory.
const SEED_STRIDE: f64 = (1u64 << 32) as f64;
const MOST_TRAJECTORIES: usize = 1 << 20;
const _: () = assert!(MOST_TRAJECTORIES <= BathInputs::MAX_TRAJECTORIES);

impl Simulation {
    /// Makes it `count` trajectories, before its first step. If it began from a `given` state, the
    /// trajectories take those in turn. Otherwise each has the model's start, with its own noise.
    pub fn make_ensemble(&mut self, count: usize, given: &[Initial]) -> Result<()> {
        if count == 1 {
            return Ok(());
        }
        if !(1..=MOST_TRAJECTORIES).contains(&count) || self.steps() > 0 || self.ensemble.is_some()
        {
            return Err(Error::Input(format!(
                "an ensemble has 1 to {MOST_TRAJECTORIES} trajectories, from its start. Ask for a \
                 number in that range."
            )));
        }
        let (settings, formulas) = (self.compiled().settings.clone(), self.compiled().formulas());
        let has_random_start = settings.is_random_in(formulas.of_start())?
            && !settings.is_random_in(formulas.of_equation())?;
        let starts_differ = match given.len() {
            0 => has_random_start || formulas.has_wigner_noise,
            several => several > 1,
        };
        // A stage may warm the bath.
        let is_warm = self
            .compiled()
            .scalars
            .bath
            .is_some_and(|bath| bath.is_noisy || !formulas.stages.is_empty());
        if !starts_differ && !is_warm {
            return Err(Error::Input(
                "every trajectory would be the same. Give the model a warm bath, start.wigner or \
                 a random start, which --initial replaces. To average over a random potential, \
                 sweep the seed."
                    .into(),
            ));
        }
        let stored =
            if self.has_small_grid() { count.next_multiple_of(Solver::GROUP) } else { count };
        let others = self.keeping_first(|this| {
            this.take_out_noise()?;
            let (quiet, mut writer) = (this.trajectory_state()?, StatesWriter::new(MOST_IN_MEMORY));
            for index in 1..stored {
                if given.is_empty() && has_random_start {
                    let seed = Value::Number(settings.number("seed") + SEED_STRIDE * index as f64);
                    let own = settings.with(&[("seed".into(), seed)])?;
                    let mut own = Start::of(own, this.backend().into(), this.precision()).run()?;
                    own.take_out_noise()?;
                    this.load_trajectory(index, &own.trajectory_state()?)?;
                } else {
                    this.load_trajectory(index, &quiet)?;
                }
                if given.is_empty() {
                    this.finish_start()?;
                } else if given.len() > 1 {
                    let state = &given[index % given.len()];
                    load_given(&this.equation.compiled, &mut this.clocked.solver, state)?;
                    this.solver().project()?;
                }
                writer.push(&this.trajectory_state()?)?;
            }
            writer.finish()
        })?;
        let are_alike = if given.is_empty() { !has_random_start } else { given.len() == 1 };
        self.ensemble = Some(Ensemble { count, others, is_finite: true, are_alike });
        Ok(())
    }
}
