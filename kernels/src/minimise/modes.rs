//! The Bogoliubov modes of least |ω|, by a block method with no matrix of the grid's size.
//!
//! Each iteration solves the problem within a basis of the present modes, those of the iteration
//! before, and their preconditioned residuals. This is Knyazev's locally optimal block method. The
//! block starts at random, so it finds every member of a degenerate set.

use faer::Mat;
use num_complex::Complex64;

use super::basis::{Basis, Mode, real_vectors};
use super::block::{Block, scattered};
use super::descent::Descent;
use super::hessian::Hessian;
use super::ritz::{self, Ritz};
use crate::backend::Backend;
use crate::error::{Result, require};

const MOST_ITERATIONS: usize = 500;
/// The residual that is accepted, relative to |ω|. The error of ω is of the order of its square.
const TOLERANCE: f64 = 2e-5;
/// A curvature below this share of the energy floor is that of a symmetry.
const FLAT: f64 = 1e-4;
/// A change whose curvature is above this share of the scale of energy is no symmetry after all.
const STRONGEST_PINNING: f64 = 3e-4;

#[derive(Debug, Clone, PartialEq)]
pub struct Modes {
    /// From the least |ω| up. There are none unless the search converged.
    pub modes: Vec<Mode>,
    pub search: ModeSearch,
}

/// Where a search for modes stands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ModeSearch {
    pub iterations: usize,
    /// How many of the modes that were asked for have converged.
    pub found: usize,
    /// The greatest residual among them, relative to |ω|.
    pub residual: f64,
    /// How many pairs of zero modes were left out.
    pub zero_modes: usize,
}

impl ModeSearch {
    /// From 0 to 1, as the residual falls through its decades or the `count` modes converge.
    pub fn progress(&self, count: usize) -> f64 {
        (self.residual.ln() / TOLERANCE.ln()).max(self.found as f64 / count as f64).min(1.0)
    }
}

impl Descent {
    /// The host keeps about this many fields in double precision, while it seeks `count` modes.
    pub fn fields_for_modes(count: usize) -> usize {
        16 * (block_size(count) + 2)
    }

    /// The `count` modes of least |ω| round the present field, which must be stationary. `symmetries` are
    /// changes of it that would cost nothing but for the grid. `watch` sees each iteration, and by
    /// returning false stops the search.
    pub fn modes(
        &mut self,
        backend: &Backend,
        count: usize,
        symmetries: Vec<Vec<Complex64>>,
        watch: &mut dyn FnMut(&ModeSearch) -> bool,
    ) -> Result<Modes> {
        let (state, arguments) = (self.measure()?, self.arguments()?);
        let (cell, components) = (self.solver().grid().cell_volume(), self.solver().components());
        let length = components * self.solver().grid().points();
        require((1..=length / 2).contains(&count), || {
            format!("this grid holds 1 to {} modes that mean anything", length / 2)
        })?;
        let scale = arguments[0];
        let flat = (FLAT * self.options.energy_floor).max(100.0 * state.residual * state.scale);
        let (mut flat, threads) = ((flat / scale).max(1e-8), backend.threads());
        let mut hessian = Hessian::new(self.passes(), arguments)?;
        for change in symmetries {
            let pinning = curvature(&mut hessian, &change)?.abs() / scale;
            flat = if pinning < STRONGEST_PINNING { flat.max(4.0 * pinning) } else { flat };
        }
        let mut basis = Basis::new(threads, length, scale);
        let mut fresh = Block::zeros(threads, length, 2 * (block_size(count) + 1));
        for column in 0..fresh.columns() {
            let mut start = scattered(column, length);
            (0..2).try_for_each(|_| precondition(&mut hessian, &mut start))?;
            fresh.set_column(column, &start);
        }
        let mut earlier: Vec<Vec<f64>> = Vec::new();
        for iterations in 1.. {
            basis.extend(fresh, &mut hessian)?;
            let mut solution = ritz::solve(basis.hessian.as_ref(), basis.turn.as_ref(), flat)?;
            solution.modes.truncate(taken(&solution.modes, block_size(count)));
            let leading = basis.restart(&mut solution, earlier);
            let (mut residuals, sizes) = basis.residuals(&solution, leading);
            let wanted = taken(&solution.modes, count);
            let error = |index: usize| match &solution.modes[index] {
                Ritz { is_zero_mode: true, .. } => sizes[index] / 50.0,
                Ritz { frequency, .. } => sizes[index] / frequency.norm().max(1e-3),
            };
            let settled = (0..wanted).filter(|&index| error(index) < TOLERANCE);
            let search = ModeSearch {
                iterations,
                found: settled
                    .map(|index| solution.modes[index].listed())
                    .sum::<usize>()
                    .min(count),
                residual: (0..wanted).map(error).fold(0.0, f64::max),
                zero_modes: solution.modes.iter().filter(|mode| mode.is_zero_mode).count(),
            };
            if search.found == count && search.residual < TOLERANCE {
                let modes = basis.listed(&solution.modes[..wanted], cell).take(count).collect();
                return Ok(Modes { modes, search });
            }
            if !watch(&search) || iterations == MOST_ITERATIONS {
                return Ok(Modes { modes: Vec::new(), search });
            }
            let is_active = |&column: &usize| match solution.modes.get(column / 2) {
                Some(mode) if mode.is_zero_mode => sizes[column / 2] > 1e-6,
                Some(_) => error(column / 2) > TOLERANCE / 2.0,
                None => sizes[column - solution.modes.len()] > TOLERANCE,
            };
            let active: Vec<usize> = (0..residuals.columns()).filter(is_active).collect();
            residuals.update(|_, all| {
                Mat::from_fn(all.nrows(), active.len(), |i, j| all[(i, active[j])])
            });
            for column in 0..active.len() {
                let mut residual = residuals.column(column);
                precondition(&mut hessian, &mut residual)?;
                residuals.set_column(column, &residual);
            }
            let parts = real_vectors(&solution);
            (fresh, earlier) = (residuals, active.iter().map(|&at| parts[at].clone()).collect());
        }
        unreachable!("the iterations are bounded")
    }
}

/// A few more modes than are wanted speed up the last of those.
fn block_size(count: usize) -> usize {
    count + 3 + count / 8
}

/// How many of `modes` it takes to list `count`, with the partner of the last if that grows.
fn taken(modes: &[Ritz], count: usize) -> usize {
    let (mut listed, mut taken) = (0, 0);
    while let Some(mode) = modes.get(taken) {
        let is_partner =
            taken > 0 && mode.frequency.im < 0.0 && modes[taken - 1].frequency.im > 0.0;
        if listed >= count && !is_partner {
            break;
        }
        (listed, taken) = (listed + mode.listed(), taken + 1);
    }
    taken
}

fn curvature(hessian: &mut Hessian, change: &[Complex64]) -> Result<f64> {
    let mut image = change.to_vec();
    hessian.apply(&mut image)?;
    let product =
        |with: &[Complex64]| change.iter().zip(with).map(|(a, b)| (a.conj() * b).re).sum::<f64>();
    Ok(product(&image) / product(change))
}

/// The result has unit length, unless it is 0.
fn precondition(hessian: &mut Hessian, field: &mut [Complex64]) -> Result<()> {
    hessian.precondition(field)?;
    let length = field.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
    field.iter_mut().for_each(|value| *value /= length);
    Ok(())
}
