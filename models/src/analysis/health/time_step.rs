//! Whether the time step is short enough.

use std::f64::consts::PI;

use super_hydro_kernels::Precision;

use super::stability::StepLimits;
use super::{Warning, cure};
use crate::analysis::host_potential::{HostPotential, PotentialBounds};
use crate::analysis::scales::rounded;
use crate::compile::wall_step::{SAFE_TURN, parts_of};
use crate::{Error, Result, Simulation};

/// A wall that turns the phase by 2π in one step is no wall.
const HIGHEST_WALL: f64 = 1.5 * PI;
/// The densities in such a wall, against the start's, at which the fluid has reached it, and at
/// which it has passed in.
const LEAKS: [f64; 2] = [1e-5, 1e-3];
/// The change of energy, against the sum of its terms' sizes, that counts as a drift.
const DRIFT: f64 = 0.01;

pub(super) fn unstable(step: &StepLimits) -> Option<Warning> {
    step.is_unstable().then(|| {
        let problem = format!(
            "The time step, {}, is near or past {}, where the shortest waves grow without bound.",
            rounded(step.dt),
            rounded(PI * step.radian),
        );
        Warning::new("unstable_dt", problem, cure::time_step(step.radian), "")
    })
}

pub(super) fn fast_rate(step: &StepLimits) -> Option<Warning> {
    step.misses_rate().then(|| {
        let problem = format!(
            "The time step, {}, is too long for the loss, the gain or a reservoir: they change the \
             fluid at a rate of {}, and a step must be short against the inverse of that.",
            rounded(step.dt),
            rounded(step.rate),
        );
        Warning::new("fast_rate", problem, cure::time_step(step.for_rate()), "")
    })
}

pub(super) fn blew_up(simulation: &Simulation, step: &StepLimits, wall: Option<HighWall>) -> Error {
    let symptom = match wall {
        Some(_) if !step.is_unstable() => "the fluid has passed into a wall",
        _ => "its energy has run away",
    };
    let for_wall = wall.map(|wall| wall.safe_step(simulation));
    let limits =
        [step.radian, step.for_rate()].into_iter().chain(for_wall).filter(|&limit| limit > 0.0);
    let smaller = limits.fold(step.dt / 2.0, f64::min);
    Error::BlewUp(format!(
        "The run blew up by t = {}: {symptom}. The time step, {}, is too long; try a smaller \
         dt, such as --set dt={}.",
        rounded(simulation.time()),
        rounded(step.dt),
        rounded(smaller),
    ))
}

pub(super) fn energy_drift(simulation: &Simulation, change: f64) -> Option<Warning> {
    (change.abs() > DRIFT).then(|| {
        let problem = format!(
            "The energy has drifted by {}%, though nothing cools or stirs the fluid.",
            rounded(100.0 * change),
        );
        // The error goes as dt², and may not have reached its height yet.
        let cure = cure::time_step(simulation.dt() * (DRIFT / change.abs()).sqrt() / 4.0);
        let is_single = simulation.precision() == Precision::F32;
        let advice = if is_single { "use f64 if the run is a long one" } else { "" };
        Warning::new("energy_drift", problem, cure, advice)
    })
}

/// A finger, or a wall that the fluid has reached, that is too high for the time step.
#[derive(Clone, Copy)]
pub(super) struct HighWall {
    height: f64,
    is_breached: bool,
}

impl HighWall {
    pub fn find(simulation: &mut Simulation, bounds: &PotentialBounds) -> Result<Option<HighWall>> {
        let part = simulation.dt() / parts_of(simulation.dynamics().order);
        let limit = HIGHEST_WALL * simulation.physics().hbar / part;
        let finger =
            simulation.step_inputs().fingers.iter().map(|one| one.height).fold(0.0, f64::max);
        let wall = bounds.highest - bounds.lowest;
        let leak = if wall > limit { leak(simulation, bounds.lowest + limit)? } else { 0.0 };
        let height = if leak > LEAKS[0] { finger.max(wall) } else { finger };
        let is_breached = finger > limit || leak > LEAKS[1];
        Ok((height > limit).then_some(HighWall { height, is_breached }))
    }

    fn safe_step(&self, simulation: &Simulation) -> f64 {
        SAFE_TURN * simulation.physics().hbar / self.height
    }

    /// A little fluid in a high wall is enough to spoil the energy.
    pub fn warning(&self, simulation: &Simulation, has_drifted: bool) -> Warning {
        let problem = format!(
            "A wall or a finger of height {} turns the phase by {} radians in each step, and near \
             2 pi it lets the fluid through.",
            rounded(self.height),
            rounded(simulation.dt() * self.height / simulation.physics().hbar),
        );
        let cure = cure::time_step(self.safe_step(simulation));
        Warning::new("transparent_wall", problem, cure, "lower the wall")
            .wrong_if(self.is_breached || has_drifted)
    }
}

/// The greatest density where the potential is above `level`, against the start's.
fn leak(simulation: &mut Simulation, level: f64) -> Result<f64> {
    let (grid, host_potential) = (simulation.grid(), HostPotential::of(simulation)?);
    let (mut greatest, mut nodes) = (0.0, host_potential.nodes().peekable());
    simulation.solver().read(|component, first_x, slab| -> Result<()> {
        if first_x == 0 {
            nodes = host_potential.nodes().peekable();
        }
        let first = grid.index([first_x, 0, 0]);
        while let Some(node) = nodes.next_if(|&node| grid.index(node) < first + slab.len()) {
            let density = slab[grid.index(node) - first].norm_sqr();
            if density > greatest && host_potential.at(component, node) > level {
                greatest = density;
            }
        }
        Ok(())
    })?;
    Ok(greatest / simulation.density_scale().max(f64::MIN_POSITIVE))
}
