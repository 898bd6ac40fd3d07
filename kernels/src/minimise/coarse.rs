//! Brings a start near to the ground state on a grid of half as many nodes along each axis.
//!
//! That is done only where it cannot change the answer. One repulsive component with free dispersion
//! has just one positive stationary state, as in Lieb, Seiringer and Yngvason, Phys. Rev. A 61,
//! 043602 (2000), and a positive start descends to it.

use num_complex::Complex64;

use super::descent::{Descent, DescentState};
use super::options::DescentOptions;
use crate::backend::Backend;
use crate::device::Pass;
use crate::dynamics::{Dispersion, Dynamics};
use crate::error::{Error, Result};
use crate::grid::{Grid, signed_mode};
use crate::local::Arguments;
use crate::op::Op;
use crate::operators::Sequence;
use crate::program::Buffer;
use crate::solver::Solver;
use crate::term::{Profile, Term};
use crate::terms::Terms;

/// On a smaller grid, or with a shorter side, there is little to gain.
const LEAST_NODES: usize = 1 << 17;
const LEAST_SIDE: usize = 32;
/// Rounding may leave this share of a positive field's norm in negative or imaginary parts.
const STRAY: f64 = 1e-10;
/// At this residual the spectrum shows how well the coarse grid resolves the state.
const ROUGH: f64 = 1e-2;
/// The coarse grid's own error in the residual, against the amplitude near its cut-off.
const ERROR_PER_AMPLITUDE: f64 = 0.03;
const MOST_ITERATIONS: usize = 100;
/// Below this share of the peak density, a place counts as empty.
const EMPTY: f64 = 1e-4;

/// The search that a start is for.
#[derive(Clone, Copy)]
pub struct CoarseStart<'a> {
    pub backend: &'a Backend,
    /// Those that the solver has.
    pub terms: &'a Terms,
    pub options: &'a DescentOptions,
    pub tolerance: f64,
}

impl CoarseStart<'_> {
    /// Replaces the field of `solver` by one of lower energy and the same norm, or leaves it as it is.
    /// It uses the solver's kept fields. `watch` sees each coarse iteration beside `solver`, which
    /// still has the start, and by returning false stops at the best so far.
    pub fn improve(
        &self,
        solver: &mut Solver,
        watch: &mut dyn FnMut(&mut Solver, DescentState) -> bool,
    ) -> Result<()> {
        let Some(dynamics) = self.coarse_dynamics(solver) else { return Ok(()) };
        let grid = halved(solver.grid());
        let Some(start) = positive_start(solver, &grid)? else { return Ok(()) };
        let Term { tables, instructions } = &self.terms.components[0].potential;
        let tables = tables.iter().map(|table| at_even_nodes(table, solver.grid())).collect();
        let terms = Terms::of_potentials([Term { tables, instructions: instructions.clone() }]);
        let mut coarse = Solver::new(self.backend, grid, solver.precision(), dynamics)?;
        coarse.set_terms(&terms)?;
        coarse.load(&start)?;
        drop(start);
        let mut goes_on = true;
        let mut watch = |state| {
            goes_on = goes_on && watch(solver, state);
            goes_on
        };
        let coarser = CoarseStart { terms: &terms, ..*self };
        coarser.improve(&mut coarse, &mut |_, state| watch(state))?;
        let field = self.descend(Descent::new(coarse, *self.options)?, &mut watch)?;
        self.try_field(solver, &field, &grid)
    }

    /// There are none unless the problem suits. A GPU would wait longer for the host than it saves.
    fn coarse_dynamics(&self, solver: &Solver) -> Option<Dynamics> {
        let (grid, dynamics) = (solver.grid(), solver.dynamics());
        let [Dispersion::Separable { energy, velocity }] = &dynamics.dispersions[..] else {
            return None;
        };
        let halves = |side: usize| side >= LEAST_SIDE && side.is_multiple_of(2);
        let is_free = |line: &Vec<f64>| {
            let free = |mode| line[1] * (signed_mode(mode, line.len()) as f64).powi(2);
            let is_near = |mode: usize| (line[mode] - free(mode)).abs() <= 1e-9 * free(mode);
            halves(line.len()) && line[1] > 0.0 && (0..line.len()).all(is_near)
        };
        let repels = self.options.inputs.interaction[0][0] >= 0.0
            && self.terms.components[0].interaction.is_none()
            && dynamics.non_local.is_empty();
        let pays = grid.points() >= LEAST_NODES && grid.dimensions > 1 && !self.backend.is_gpu();
        let low_modes = |line: &Vec<f64>| {
            let (side, half) = (line.len(), line.len() / 2);
            let place = |mode| signed_mode(mode, half).rem_euclid(side as i64) as usize;
            (0..half).map(|mode| line[place(mode)]).collect()
        };
        (pays && repels && self.options.rotation == 0.0 && energy.iter().all(is_free)).then(|| {
            let [energy, velocity] =
                [energy, velocity].map(|lines| lines.iter().map(low_modes).collect());
            let dispersions = vec![Dispersion::Separable { energy, velocity }];
            Dynamics { dispersions, bath: None, ..dynamics.clone() }
        })
    }

    /// The coarse ground state, as well as its grid can give it.
    fn descend(
        &self,
        mut descent: Descent,
        watch: &mut dyn FnMut(DescentState) -> bool,
    ) -> Result<Vec<Complex64>> {
        let mut goal = None;
        for _ in 0..MOST_ITERATIONS {
            let state = descent.measure()?;
            if goal.is_none() && state.residual < ROUGH {
                let amplitude = descent.solver().power_near_cutoff()?.sqrt();
                goal = Some(f64::max(self.tolerance / 2.0, ERROR_PER_AMPLITUDE * amplitude));
            }
            let has_arrived = goal.is_some_and(|goal| state.residual <= goal);
            if has_arrived || !(state.residual.is_finite() && watch(state)) {
                break;
            }
            descent.step()?;
        }
        descent.solver().field()
    }

    /// Interpolates `field`, which is on the `coarse` grid, and keeps that if it is better and safe.
    fn try_field(&self, solver: &mut Solver, field: &[Complex64], coarse: &Grid) -> Result<()> {
        let (grid, before) = (*solver.grid(), solver.moments(&self.options.inputs)?[0]);
        solver.keep(0)?;
        solver.write(|_, first_x, slab| {
            slab.fill(Complex64::ZERO);
            each_even_node(&grid, coarse, first_x, slab.len(), |here, there| {
                slab[here] = field[there]
            });
            Ok::<_, Error>(())
        })?;
        solver.interpolate_odd_nodes(before.norm)?;
        let after = solver.moments(&self.options.inputs)?[0];
        let [old, new] = [before.linear_energy(), after.linear_energy()];
        let peak = field.iter().map(Complex64::norm_sqr).fold(0.0, f64::max);
        let level = (new + after.mean_field) / after.norm;
        let is_lower = new + after.interaction < old + before.interaction;
        if !is_lower || self.has_empty_well(solver, level, EMPTY * peak)? {
            solver.load_kept(0)?;
        }
        solver.drop_kept()
    }

    /// Whether the potential is below `level` anywhere that the density is below `empty`. The coarse
    /// grid may have missed a well there, which no fluid would then be left to find.
    fn has_empty_well(&self, solver: &mut Solver, level: f64, empty: f64) -> Result<bool> {
        let operators = &mut solver.operators;
        let program = operators.program(("empty wells", 0), |local| {
            let builder = local.builder;
            let below = |value, index| {
                builder.apply(Op::Less, &[value, builder.argument(Arguments::of_own(index))])
            };
            let density = builder.lines(1)[0].norm_sqr();
            builder.sum(below(local.plus_fingers(local.potential(0)), 0) * below(density, 1));
        })?;
        let sequence = Sequence::of(Pass::reading(Buffer::STATE), &program);
        Ok(operators.run_at(&sequence, &self.options.inputs, &[level, empty])?[0] > 0.0)
    }
}

fn halved(grid: &Grid) -> Grid {
    let each = grid.axes().iter().map(|&axis| (grid.side(axis) / 2, 2.0 * grid.spacing(axis)));
    let (sides, spacings): (Vec<_>, Vec<_>) = each.unzip();
    Grid::new(&sides, &spacings)
}

/// Calls `visit(index in a slab, index on the coarse grid)`, for a slab of so many `values`.
fn each_even_node(
    grid: &Grid,
    coarse: &Grid,
    first_x: usize,
    values: usize,
    mut visit: impl FnMut(usize, usize),
) {
    for ix in (first_x..first_x + values / (grid.ny * grid.nz)).filter(|ix| ix.is_multiple_of(2)) {
        for iy in 0..coarse.ny {
            let rows = (grid.index([ix - first_x, 2 * iy, 0]), coarse.index([ix / 2, iy, 0]));
            (0..coarse.nz).for_each(|iz| visit(rows.0 + 2 * iz, rows.1 + iz));
        }
    }
}

/// The field at the nodes of `coarse`, with its own norm, if it is positive.
fn positive_start(solver: &mut Solver, coarse: &Grid) -> Result<Option<Vec<Complex64>>> {
    let (grid, mut start) = (*solver.grid(), vec![Complex64::ZERO; coarse.points()]);
    let (mut norm, mut stray) = (0.0, 0.0);
    solver.read(|_, first_x, slab| {
        each_even_node(&grid, coarse, first_x, slab.len(), |here, there| start[there] = slab[here]);
        for value in slab {
            norm += value.norm_sqr();
            stray += Complex64::new(value.re.min(0.0), value.im).norm_sqr();
        }
        Ok::<_, Error>(())
    })?;
    let kept: f64 = start.iter().map(Complex64::norm_sqr).sum();
    let gain = (norm / kept * coarse.points() as f64 / grid.points() as f64).sqrt();
    start.iter_mut().for_each(|value| *value *= gain);
    Ok((stray <= STRAY * norm && gain.is_normal()).then_some(start))
}

fn at_even_nodes(table: &Profile, grid: &Grid) -> Profile {
    let even = |axis: usize| (0..if table.axes[axis] { grid.sides()[axis] } else { 1 }).step_by(2);
    let rows = even(0).flat_map(|ix| even(1).map(move |iy| [ix, iy]));
    let nodes = rows.flat_map(|[ix, iy]| even(2).map(move |iz| [ix, iy, iz]));
    Profile { axes: table.axes, values: nodes.map(|node| table.at(grid, node)).collect() }
}
