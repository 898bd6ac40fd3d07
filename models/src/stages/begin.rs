//! What happens as a stage begins: its new values, its imprint, and its ground state.

use super::flight;
use crate::analysis::{self, GROUND_STATE_TOLERANCE, GroundState, Search};
use crate::compile::{CompiledModel, Stage, after_ramps};
use crate::error::{Error, Result};
use crate::file::{Model, Settings};
use crate::simulation::{Goal, Playing, Present, Simulation};
use crate::toml_text::parse_toml;
use crate::value::Value;

/// Sees each iteration of a search for a ground state, and gives it up by returning false.
pub type Watch<'a> = dyn FnMut(&mut Search) -> bool + 'a;

/// What the beginning of a stage did to the field.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Begun {
    pub ground_state: Option<GroundState>,
    /// Whether it gave the field a new phase, by an imprint or by leaving the expanding frame.
    pub has_new_phase: bool,
}

/// Begins the next stage, of which there must be one. A failure changes nothing.
pub fn begin_next(simulation: &mut Simulation, watch: &mut Watch) -> Result<Begun> {
    let (model, index) = (simulation.model().clone(), simulation.playing.begun);
    let goal = simulation.playing.goals.as_ref().and_then(|goals| goals.get(index).copied());
    let settings = simulation.compiled().settings.clone();
    let stage = match goal {
        None => evaluate(simulation, &model, index, &settings)?,
        Some(goal) => Stage {
            settings,
            imprint: Vec::new(),
            ground_state: goal == Goal::GroundState,
            time: if let Goal::Time(time) = goal { Some(time) } else { None },
            flight: None,
            sample: None,
        },
    };
    let begun = begin(simulation, &model, stage, watch)?;
    if let Some(Goal::Steps(steps @ 1..)) = goal {
        let times = [simulation.time(); 2];
        simulation.playing.present = Some(Present { times, sample: None, steps: Some(steps) });
    }
    let now = simulation.time();
    let playing = &mut simulation.playing;
    // An older checkpoint has no times.
    playing.times.resize(index, [0.0; 2]);
    playing.times.push(playing.present.map_or([now; 2], |present| present.times));
    playing.begun += 1;
    Ok(begun)
}

/// Begins the stage whose keys are in `text`, in place of all that are left. A ramp under way stops
/// where it is. A failure changes nothing.
pub fn begin_given(simulation: &mut Simulation, text: &str, watch: &mut Watch) -> Result<Begun> {
    let (source, now) = (simulation.model().with_stage(text)?, simulation.time());
    let settings = simulation.compiled().settings.staging(|staged| {
        for ramp in std::mem::take(&mut staged.ramps) {
            staged.set(&ramp.name, Value::Number(ramp.at(now)));
        }
    });
    let stage = evaluate(simulation, &source, 0, &settings)?;
    let begun = begin(simulation, &source, stage, watch)?;
    simulation.playing.goals = Some(Vec::new());
    Ok(begun)
}

/// Whether the stage whose keys are in `text` asks for a ground state.
pub fn is_ground_state(text: &str) -> bool {
    let stage = parse_toml(text, "").unwrap_or_default();
    stage.get("ground_state").and_then(toml::Value::as_bool) == Some(true)
}

/// Whether it asks for a time of flight.
pub fn is_flight(text: &str) -> bool {
    parse_toml(text, "").is_ok_and(|stage| stage.contains_key("time_of_flight"))
}

fn evaluate(now: &Simulation, source: &Model, index: usize, settings: &Settings) -> Result<Stage> {
    Stage::new(source, index, settings, now.compiled().ramps(), now.time())
}

/// These settings, if the model compiles at both ends of their ramps. A term can have too many
/// operations as a function of time, and then the ramps are set every few steps instead.
pub(super) fn playable(mut settings: Settings) -> Result<Settings> {
    if !settings.staged.ramps.is_empty() {
        CompiledModel::new(&after_ramps(&settings))?;
        if CompiledModel::new(&settings).is_err() {
            settings.staged.ramps.iter_mut().for_each(|ramp| ramp.is_continuous = false);
        }
    }
    Ok(settings)
}

fn begin(
    simulation: &mut Simulation,
    source: &Model,
    stage: Stage,
    watch: &mut Watch,
) -> Result<Begun> {
    let takes_time = stage.time.is_some_and(|time| time > 0.0);
    let can_fail_midway = stage.ground_state || !stage.imprint.is_empty();
    let before = can_fail_midway.then(|| simulation.save()).transpose()?;
    let begun = match (change(simulation, source, &stage, watch), before) {
        (Err(error), Some(before)) => return simulation.restore(&before).and(Err(error)),
        (outcome, _) => outcome?,
    };
    let times = [simulation.time(), simulation.time() + stage.time.unwrap_or(0.0)];
    let present = (takes_time && times[1] > times[0]).then_some(Present {
        times,
        sample: stage.sample,
        steps: None,
    });
    let earlier = std::mem::take(&mut simulation.playing);
    simulation.playing = Playing { present, stepping: None, landing: None, ..earlier };
    Ok(begun)
}

fn change(
    simulation: &mut Simulation,
    source: &Model,
    stage: &Stage,
    watch: &mut Watch,
) -> Result<Begun> {
    let mut settings = playable(stage.settings.clone())?;
    // A step that was chosen for the last stage may be unstable in this one.
    if settings.staged.order.is_some() {
        settings.staged.release_step();
    }
    let is_caught = simulation.is_in_flight() && stage.time.is_some() && stage.flight.is_none();
    if let Some(key) = stage.flight.as_ref().filter(|_| !simulation.is_in_flight()) {
        flight::release(simulation, &settings, key)?;
    } else if stage.ground_state && settings.staged.expansion.is_some() {
        flight::return_to_own_grid(simulation, &settings)?;
    } else if is_caught {
        flight::catch(simulation, &settings)?;
    } else if settings.staged != simulation.compiled().settings.staged {
        simulation.restage(&settings)?;
    }
    if !stage.imprint.is_empty() {
        simulation.imprint(&stage.imprint, |key_error| source.locate(key_error))?;
    }
    let search = || analysis::ground_state(simulation, GROUND_STATE_TOLERANCE, watch);
    let ground_state = stage.ground_state.then(search).transpose()?;
    if ground_state.is_some_and(|found| !found.converged) {
        return Err(Error::Cancelled);
    }
    Ok(Begun { ground_state, has_new_phase: is_caught || !stage.imprint.is_empty() })
}
