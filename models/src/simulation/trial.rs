//! Measures the error of a time step, on copies of the field.

use super_hydro_kernels::{Bath, Dynamics, Order, Precision, Solver};

use super::Simulation;
use super::clock::Clock;
use super::clocked_solver::ClockedSolver;
use super::slabs::slab_start;
use crate::error::Result;
use crate::memory;

impl Simulation {
    /// How far so many `steps` of `dt` end from twice as many of half that, against the size of ψ.
    pub(crate) fn change_on_halving(&mut self, order: Order, dt: f64, steps: u64) -> Result<f64> {
        memory::check_simulation(self.compiled(), Precision::F64, Some(self.backend()), None)?;
        let (grid, coarse) = (self.grid(), self.stepped_copy(order, dt, steps)?.field()?);
        let (mut gap, mut size) = (0.0, 0.0);
        self.stepped_copy(order, dt / 2.0, 2 * steps)?.read(|component, first_x, slab| {
            let others = &coarse[slab_start(&grid, [component, first_x])..];
            for (own, other) in slab.iter().zip(others) {
                (gap, size) = (gap + (own - other).norm_sqr(), size + own.norm_sqr());
            }
            Ok::<_, crate::Error>(())
        })?;
        // A field that has blown up is wholly wrong, and an empty one is right.
        Ok(if gap == 0.0 { 0.0 } else { (gap / size).sqrt().min(1.0) })
    }

    /// It is in double precision and has no noise, so that only the splitting is in error.
    fn stepped_copy(&mut self, order: Order, dt: f64, steps: u64) -> Result<Solver> {
        let bath = self.dynamics().bath.map(|bath| Bath { is_noisy: false, ..bath });
        let dynamics = Dynamics { order, dt, bath, ..self.dynamics().clone() };
        let terms = self.shared_terms()?;
        let solver = self.clocked.copy(Precision::F64, dynamics, &terms)?;
        let mut copy = ClockedSolver::new(self.backend(), solver, self.compiled());
        copy.clock = Clock { mark: (0, self.time()), ..copy.clock };
        copy.advance(steps, self.compiled(), &mut self.fingers.clone())?;
        Ok(copy.solver)
    }

    /// Whether every obstacle stands still, and neither rises nor fades.
    pub(crate) fn are_fingers_still(&self) -> bool {
        self.fingers.are_still()
    }
}
