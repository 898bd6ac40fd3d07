//! Plays a model's stages: ground states, sudden changes, ramps, imprints, holds and flights.
//!
//! Runs, live simulations and replays all call [`advance`]. A stage begins only when a step is asked
//! for, so the end of the one before it can be observed. What happens depends on the count of steps
//! alone, and [`Saved`](crate::Saved) holds all of it.

mod begin;
mod flight;
mod hold;
mod timeline;
mod tolerance;

pub use begin::{Begun, Watch, begin_given, begin_next, is_flight, is_ground_state};
pub use flight::localised_axes;
pub use hold::{Progress, stepping};
pub use timeline::{Outline, timeline};

use crate::compile::{CompiledModel, Stage};
use crate::error::Result;
use crate::key_error::KeyError;
pub use crate::simulation::{Goal, Stepping, Trial};
use crate::simulation::{Playing, Simulation};

/// About how many steps a flight takes.
const STEPS_OF_A_FLIGHT: f64 = 120.0;

/// Plays `goals` in place of the model's stages.
pub fn replace(simulation: &mut Simulation, goals: Vec<Goal>) {
    simulation.playing = Playing { goals: Some(goals), ..Playing::default() };
}

/// How many stages have yet to end.
pub fn left(simulation: &Simulation) -> usize {
    let Playing { begun, goals, present, .. } = &simulation.playing;
    let all = goals.as_ref().map_or(simulation.model().stages(), Vec::len);
    all.saturating_sub(*begun) + usize::from(present.is_some())
}

/// Whether a stage has begun, and has steps to take.
pub fn is_under_way(simulation: &Simulation) -> bool {
    simulation.playing.present.is_some()
}

/// Whether the next stage is waiting to begin.
pub fn is_due(simulation: &Simulation) -> bool {
    left(simulation) > 0 && !is_under_way(simulation)
}

/// Whether the stage under way has a `sample` of its own.
pub fn is_sampled(simulation: &Simulation) -> bool {
    simulation.playing.present.is_some_and(|present| present.sample.is_some())
}

/// The step that a tolerance has chosen for the present stage or the last, with what its trial found.
pub fn trial(simulation: &Simulation) -> Option<(f64, Trial)> {
    simulation.playing.stepping.and_then(|stepping| Some((stepping.dt, stepping.trial?)))
}

/// Whether the stage under way lasts for a number of steps, and not for a time.
pub fn counts_steps(simulation: &Simulation) -> bool {
    simulation.playing.present.is_some_and(|present| present.steps.is_some())
}

/// Whether the next stage to begin is a ground state.
pub fn is_at_ground_state(simulation: &Simulation) -> bool {
    let Playing { begun, goals, present, .. } = &simulation.playing;
    let own = || simulation.model().formulas().stages.get(*begun).is_some_and(|s| s.ground_state);
    let given = |goals: &Vec<Goal>| goals.get(*begun) == Some(&Goal::GroundState);
    present.is_none() && goals.as_ref().map_or_else(own, given)
}

/// Checks the stages, and finds the ground states with which they open. A live simulation starts so.
pub fn open(simulation: &mut Simulation, watch: &mut Watch) -> Result<()> {
    rehearse(simulation)?;
    while is_at_ground_state(simulation) {
        begin_next(simulation, watch)?;
    }
    Ok(())
}

/// Fails now if a stage that has yet to begin could not. Gives about how many steps those take.
pub fn rehearse(simulation: &Simulation) -> Result<u64> {
    let (Playing { begun, goals, .. }, dt) = (&simulation.playing, simulation.dt());
    let mut steps = 0.0;
    for goal in goals.iter().flatten().skip(*begun) {
        match *goal {
            Goal::GroundState => simulation.compiled().check_ground_state()?,
            Goal::Time(time) => steps += time / dt,
            Goal::Steps(count) => steps += count as f64,
        }
    }
    let first = if goals.is_some() { usize::MAX } else { *begun };
    for stage in Stage::rehearse(&simulation.compiled().settings, first, simulation.time())? {
        let compiled = CompiledModel::new(&begin::playable(stage.settings)?)?;
        if stage.ground_state {
            compiled.check_ground_state()?;
        }
        steps += match stage.flight {
            Some(key) if simulation.trajectories() > 1 => {
                let problem = "each cloud in flight needs a grid of its own, so this does not \
                               combine with --trajectories. Sweep the seed instead.";
                return Err(compiled.locate(KeyError::new(key, problem)));
            }
            Some(key) => compiled.masses_in_flight(&key).map(|_| STEPS_OF_A_FLIGHT)?,
            None => stage.time.unwrap_or(0.0) / dt,
        };
    }
    Ok(steps.ceil() as u64)
}

/// Takes up to `most` steps, and begins any stage that is due first. It stops early at a sample, at
/// a stage's end, at each multiple of one of `periods`, and after each step of a flight. After the
/// last stage it runs on.
pub fn advance(simulation: &mut Simulation, most: u64, periods: &[f64]) -> Result<Progress> {
    if most == 0 {
        return Ok(Progress::default());
    }
    while is_due(simulation) {
        begin_next(simulation, &mut |_| true)?;
    }
    if simulation.is_in_flight() {
        flight::advance(simulation, periods)
    } else {
        hold::advance(simulation, most, periods)
    }
}

/// Replaces the [`stepping`]. Call it before the stage's first step.
pub fn set_stepping(simulation: &mut Simulation, stepping: Stepping) {
    simulation.playing.stepping = Some(stepping);
}
