//! Shares the planes of a field among the host's threads, and holds only some of them at once.

use std::ops::Range;

use num_complex::Complex64;

use crate::{Result, Simulation};

/// A slab has so many planes for each thread, unless that is over this share of the field.
const PLANES_PER_THREAD: usize = 4;
const GREATEST_SHARE: usize = 8;

/// Some planes of constant x, and the one after them.
pub(super) struct Slab {
    first: usize,
    plane: usize,
    values: Vec<Complex64>,
}

impl Slab {
    pub fn new(simulation: &Simulation) -> Slab {
        let (grid, threads) = (simulation.grid(), simulation.backend().threads().count());
        let planes = (PLANES_PER_THREAD * threads).min(grid.nx.div_ceil(GREATEST_SHARE));
        let plane = grid.ny * grid.nz;
        Slab { first: 0, plane, values: vec![Complex64::ZERO; (planes + 1) * plane] }
    }

    pub fn plane(&self, ix: usize) -> &[Complex64] {
        &self.values[(ix - self.first) * self.plane..][..self.plane]
    }

    /// What `work` gives for all the planes of a component, in order.
    pub fn joined<T: Send>(
        &mut self,
        (simulation, component): (&mut Simulation, usize),
        work: impl Fn(Range<usize>, &Slab) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        let (nx, most, mut all) =
            (simulation.grid().nx, self.values.len() / self.plane - 1, Vec::new());
        for first in (0..nx).step_by(most) {
            let count = most.min(nx - first);
            let (own, next) = self.values.split_at_mut(count * self.plane);
            simulation.solver().read_slab(component, first, own)?;
            simulation.solver().read_slab(
                component,
                (first + count) % nx,
                &mut next[..self.plane],
            )?;
            self.first = first;
            let of_part = |part: Range<usize>| work(first + part.start..first + part.end, self);
            all.extend(simulation.backend().threads().joined(count, of_part));
        }
        Ok(all)
    }
}
