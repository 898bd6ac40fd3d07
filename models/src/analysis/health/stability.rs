//! The time steps at which the splitting goes unstable, and the local step goes wrong.

use std::f64::consts::PI;

use super_hydro_kernels::{Dispersion, Grid, Node, Order};

use super::local::LocalTerms;
use super::probe::by_axis;
use crate::simulation::observe;
use crate::{Result, Simulation};

/// Splitting goes unstable where a mode turns by π in one step.
const FASTEST_TURN: f64 = 0.92 * PI;
/// [`Order::Fourth`] drives the modes that turn by up to so many times π only weakly.
const WEAK_RESONANCES: u8 = 3;
/// Such modes are all but empty, and do no harm until they have grown by e to this power.
const HARMLESS_GROWTH: f64 = 4.0;
/// A step that is chosen keeps to this share of its limit, since the density may rise.
const MARGIN: f64 = 0.85;
/// With this product of a rate and the time step, the midpoint rule misses a decay by 1%.
const LARGEST_RATE_STEP: f64 = 0.35;

/// How near the time step is to its limits.
pub(super) struct StepLimits {
    pub dt: f64,
    /// The step in which the fastest mode turns by one radian. Infinite without interaction, where
    /// modes do not feed each other.
    pub radian: f64,
    /// The fastest rate of a loss, a gain or a reservoir that depends on the fluid.
    pub rate: f64,
    order: Order,
    /// The rate at which a pair of modes would grow in full resonance, and the time that it has had.
    growth_rate: f64,
    time: f64,
}

impl StepLimits {
    pub fn of(simulation: &Simulation, local: &LocalTerms) -> StepLimits {
        let grid = simulation.grid();
        let dispersions = simulation.dynamics().dispersions.iter();
        let kinetic = dispersions.map(|each| highest_pair_energy(each, &grid)).fold(0.0, f64::max);
        let gn = local.stiffness;
        let energy = if gn == 0.0 { 0.0 } else { kinetic + 2.0 * gn.abs() };
        let hbar = simulation.physics().hbar;
        StepLimits {
            dt: simulation.dt(),
            radian: hbar / energy,
            rate: local.fastest_rate,
            order: simulation.dynamics().order,
            growth_rate: gn.abs() / hbar,
            time: simulation.time(),
        }
    }

    /// The step that comes near to the first resonance that matters.
    fn longest(&self) -> f64 {
        let growth = |turns| self.order.resonance(turns) * self.growth_rate * self.time;
        let is_passed =
            |&turns: &u8| self.order == Order::Fourth && growth(turns) < HARMLESS_GROWTH;
        let passed = (1..=WEAK_RESONANCES).take_while(is_passed).count();
        (passed + 1) as f64 * FASTEST_TURN * self.radian
    }

    pub fn is_unstable(&self) -> bool {
        self.dt > self.longest()
    }

    pub fn misses_rate(&self) -> bool {
        self.rate * self.dt > LARGEST_RATE_STEP
    }

    /// A step that follows the rate closely, and leaves it room to grow.
    pub fn for_rate(&self) -> f64 {
        0.1 / self.rate
    }

    /// A step that is well clear of the resonance.
    pub fn safe(&self) -> f64 {
        2.0 * self.radian
    }
}

/// A step of this `order` that stays well within its limit until the time `end`.
pub(crate) fn longest_stable_step(
    simulation: &mut Simulation,
    order: Order,
    end: f64,
) -> Result<f64> {
    let now = observe(simulation)?;
    let local = LocalTerms::of(simulation, &now)?;
    Ok(MARGIN
        * StepLimits { order, time: 2.0 * end, ..StepLimits::of(simulation, &local) }.longest())
}

/// The instability makes pairs of opposite modes, so a flow, which is odd in k, drops out.
fn highest_pair_energy(dispersion: &Dispersion, grid: &Grid) -> f64 {
    let (sides, rest) = (grid.sides(), dispersion.energy(grid, [0; 3]));
    let pair = |mode: Node| {
        let opposite = [0, 1, 2].map(|axis| (sides[axis] - mode[axis]) % sides[axis]);
        ((dispersion.energy(grid, mode) + dispersion.energy(grid, opposite)) / 2.0 - rest).abs()
    };
    let along = |&axis| {
        (0..grid.side(axis)).map(|index| pair(by_axis(axis, index, [0; 2]))).fold(0.0, f64::max)
    };
    match dispersion {
        Dispersion::Separable { .. } => grid.axes().iter().map(along).sum(),
        Dispersion::Full { .. } => grid.nodes().map(pair).fold(0.0, f64::max),
    }
}
