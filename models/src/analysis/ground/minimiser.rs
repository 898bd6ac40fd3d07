//! Runs a descent to a tolerance, and reports each iteration.

use super_hydro_kernels::{Descent, DescentState, Solver};

use super::collapse::Attraction;
use crate::{Error, Result, Saved, Simulation};

const MOST_ITERATIONS: usize = 30_000;
/// A lattice can creep round in its box for ever, for a billionth of its energy. So a residual within
/// this factor of the tolerance is accepted, if these further iterations do not reach it.
pub(super) const NEARLY: f64 = 100.0;
const LAST_ITERATIONS: usize = 4000;

/// A minimisation under way.
pub struct Search<'a> {
    pub iterations: usize,
    pub residual: f64,
    pub energy: f64,
    /// Whether it is still on a coarser grid.
    is_coarse: bool,
    simulation: &'a Simulation,
    solver: &'a mut Solver,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        simulation: &'a Simulation,
        solver: &'a mut Solver,
        iterations: usize,
        state: DescentState,
    ) -> Self {
        let energy = state.energy + simulation.physics().offset;
        Search {
            iterations,
            residual: state.residual,
            energy,
            is_coarse: false,
            simulation,
            solver,
        }
    }

    pub(super) fn on_a_coarser_grid(self) -> Self {
        Search { is_coarse: true, ..self }
    }

    /// From 0 to 1, as the residual falls through its decades.
    pub fn progress(&self) -> f64 {
        if self.is_coarse { 0.0 } else { (-self.residual.log10() / 8.0).clamp(0.0, 1.0) }
    }

    /// The simulation's state with the field that the search has reached, to carry on from. While
    /// it is on a coarser grid, that is still the start.
    pub fn saved(&mut self) -> Result<Saved> {
        self.simulation.saved_with(self.solver)
    }
}

pub(super) struct Minimiser<'a> {
    pub simulation: &'a Simulation,
    pub descent: Descent,
    pub attraction: Attraction,
    pub watch: &'a mut dyn FnMut(&mut Search) -> bool,
    pub iterations: usize,
    pub is_stopped: bool,
}

impl Minimiser<'_> {
    pub(super) fn converge(&mut self, tolerance: f64) -> Result<DescentState> {
        let rough = self.descend(NEARLY * tolerance, MOST_ITERATIONS)?;
        if rough.residual > NEARLY * tolerance {
            return Ok(rough);
        }
        self.go_on(tolerance, LAST_ITERATIONS)?;
        self.go_on(NEARLY * tolerance, MOST_ITERATIONS)
    }

    pub(super) fn descend(
        &mut self,
        tolerance: f64,
        most_iterations: usize,
    ) -> Result<DescentState> {
        self.descent.restart();
        self.go_on(tolerance, most_iterations)
    }

    pub(super) fn go_on(&mut self, tolerance: f64, most_iterations: usize) -> Result<DescentState> {
        let last = self.iterations + most_iterations;
        loop {
            let state = self.measure()?;
            if state.residual <= tolerance || self.iterations == last || self.is_stopped {
                return Ok(state);
            }
            let mut search =
                Search::new(self.simulation, self.descent.solver(), self.iterations, state);
            if !(self.watch)(&mut search) {
                self.is_stopped = true;
                return Ok(state);
            }
            self.descent.step()?;
            self.iterations += 1;
        }
    }

    fn measure(&mut self) -> Result<DescentState> {
        let state = self.descent.measure()?;
        if !(state.residual.is_finite() && state.energy.is_finite()) {
            let or_typed = match self.simulation.compiled().has_typed_interaction() {
                true => " Check too that component.interaction is finite at every density.",
                false => "",
            };
            return Err(Error::Other(format!(
                "The energy overflowed in the search for a ground state. Lower the potential, the \
                 interaction or the norm.{or_typed}"
            )));
        }
        self.attraction.check(self.simulation, self.descent.solver(), &state)?;
        Ok(state)
    }
}
