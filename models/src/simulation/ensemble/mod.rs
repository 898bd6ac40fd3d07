//! Many trajectories of one simulation, each with its own noise.
//!
//! The solver holds trajectory 0, and the others wait as saved states. They share the equation, the
//! clock and the fingers. No bit of a trajectory depends on how many there are.

mod start;
mod stepping;

use super_hydro_kernels::{CopyState, Dynamics};

use super::Simulation;
use super::trajectories::{Ensemble, MOST_IN_MEMORY, States, StatesWriter};
use crate::error::{Error, Result};

impl Simulation {
    /// How many trajectories it has. All that reads the field reads the first.
    pub fn trajectories(&self) -> usize {
        self.ensemble.as_ref().map_or(1, |ensemble| ensemble.count)
    }

    /// Shows `read` each trajectory with its index, as a simulation of its own that it must not change.
    pub fn read_trajectories<E: From<Error>>(
        &mut self,
        mut read: impl FnMut(usize, &mut Simulation) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(ensemble) = self.ensemble.take() else { return read(0, self) };
        let mut read_all = || {
            read(0, self)?;
            self.keeping_first(|this| {
                (1..ensemble.count).try_for_each(|index| {
                    this.load_trajectory(index, &ensemble.others.get(index - 1)?)?;
                    read(index, this)
                })
            })
        };
        let done = read_all();
        self.ensemble = Some(ensemble);
        done
    }

    /// Applies `change` to the field of each trajectory, and last to the first, whose result it gives.
    pub(crate) fn change_trajectories<T>(
        &mut self,
        mut change: impl FnMut(&mut Simulation) -> Result<T>,
    ) -> Result<T> {
        let Some(ensemble) = self.ensemble.take() else { return change(self) };
        let changed = self.changed_others(&ensemble.others, |this| change(this).map(drop));
        match changed.and_then(|others| Ok((others, change(self)?))) {
            Ok((others, result)) => {
                self.ensemble = Some(Ensemble { others, ..ensemble });
                Ok(result)
            }
            Err(error) => {
                self.ensemble = Some(ensemble);
                Err(error)
            }
        }
    }

    /// As [`Simulation::change_trajectories`], without their Wigner noise. If nothing else sets them
    /// apart, the change is made once.
    pub(crate) fn change_quiet_trajectories<T>(
        &mut self,
        mut change: impl FnMut(&mut Simulation) -> Result<T>,
    ) -> Result<T> {
        if !self.ensemble.as_ref().is_some_and(|ensemble| ensemble.are_alike) {
            return self.change_trajectories(|own| own.without_noise(&mut change));
        }
        let (before, ensemble) = (self.trajectory_state()?, self.ensemble.take());
        let first: Result<_> =
            self.without_noise(|quiet| Ok((change(quiet)?, quiet.trajectory_state()?)));
        self.ensemble = ensemble;
        let (result, state) = first?;
        self.load_trajectory(0, &before)?;
        let copy = |own: &mut Simulation| own.load_trajectory(own.clocked.trajectory as _, &state);
        self.change_trajectories(|own| own.without_noise(copy)).map(|()| result)
    }

    /// A state in mid-step has a meaning only under its own dynamics.
    pub(super) fn leave_dynamics_for(&mut self, next: &Dynamics) -> Result<()> {
        if self.ensemble.is_none() || next == self.dynamics() {
            return Ok(());
        }
        self.change_trajectories(|this| Ok(this.solver().complete_step()?))
    }

    fn changed_others(
        &mut self,
        others: &States,
        mut change: impl FnMut(&mut Simulation) -> Result<()>,
    ) -> Result<States> {
        self.keeping_first(|this| {
            let (mut writer, wigner) = (StatesWriter::new(MOST_IN_MEMORY), this.clocked.wigner);
            for index in 0..others.len() {
                this.load_trajectory(index + 1, &others.get(index)?)?;
                this.clocked.wigner = wigner;
                change(this)?;
                writer.push(&this.trajectory_state()?)?;
            }
            writer.finish()
        })
    }

    /// Puts the first trajectory back into the solver after `work`, with all that goes with it.
    fn keeping_first<T, E: From<Error>>(
        &mut self,
        work: impl FnOnce(&mut Simulation) -> Result<T, E>,
    ) -> Result<T, E> {
        let (first, wigner) = (self.trajectory_state()?, self.clocked.wigner);
        let (revision, densities) = (self.revision, self.equation.densities().clone());
        let done = work(self);
        self.load_trajectory(0, &first)?;
        if densities != *self.equation.densities() {
            self.equation.set_densities(densities);
            self.retune_fingers();
        }
        (self.clocked.wigner, self.revision) = (wigner, revision);
        done
    }

    fn trajectory_state(&mut self) -> Result<CopyState> {
        Ok(CopyState { state: self.solver().save()?, reservoirs: self.solver().reservoirs()? })
    }

    fn load_trajectory(&mut self, index: usize, copy: &CopyState) -> Result<()> {
        self.clocked.trajectory = index as u32;
        self.solver().restore(&copy.state)?;
        Ok(self.solver().load_reservoirs(&copy.reservoirs)?)
    }
}
