//! Describes a model's stages as they have been played, and as they will be.

use crate::compile::{Stage, after_ramps};
use crate::error::Result;
use crate::file::{Assignment, Settings, StageFormulas, Staged};
use crate::simulation::Simulation;
use crate::value::Value;

/// What one stage does, and when.
#[derive(Debug, Clone, PartialEq)]
pub struct Outline {
    /// `ground_state`, `time`, `time_of_flight`, or `change` if it only sets or imprints.
    pub kind: &'static str,
    pub start: f64,
    pub duration: f64,
    /// The parameters' new values.
    pub set: Vec<(String, Value)>,
    pub ramp: Vec<(String, Value)>,
    pub has_imprint: bool,
}

/// Each of the model's own stages, or none if others have taken their place.
pub fn timeline(simulation: &Simulation) -> Result<Vec<Outline>> {
    let (model, playing) = (simulation.model(), &simulation.playing);
    if playing.goals.is_some() || model.stages() == 0 {
        return Ok(Vec::new());
    }
    let settings = &simulation.compiled().settings;
    let mut stages = Stage::rehearse(&settings.staging(|all| *all = Staged::default()), 0, 0.0)?;
    let mut next = playing.present.map_or(simulation.time(), |present| present.times[1]);
    stages.truncate(playing.begun);
    stages.extend(Stage::rehearse(settings, playing.begun, next)?);
    let values = |assignments: &[Assignment], settings: &Settings| {
        let named = |index: usize| (model.parameters()[index].name.clone(), settings.at(index));
        assignments.iter().map(|one| named(one.parameter)).collect()
    };
    let outline = |(index, (stage, formulas)): (usize, (&Stage, &StageFormulas))| {
        let [start, end] = playing.times.get(index).copied().unwrap_or_else(|| {
            let start = next;
            next += stage.time.filter(|_| index >= playing.begun).unwrap_or(0.0);
            [start, next]
        });
        let kind = match (stage.ground_state, &stage.flight, stage.time) {
            (true, ..) => "ground_state",
            (_, Some(_), _) => "time_of_flight",
            (.., Some(_)) => "time",
            _ => "change",
        };
        Outline {
            kind,
            start,
            duration: end - start,
            set: values(&formulas.set, &stage.settings),
            ramp: values(&formulas.ramp, &after_ramps(&stage.settings)),
            has_imprint: !formulas.imprint.is_empty(),
        }
    };
    Ok(stages.iter().zip(&model.formulas().stages).enumerate().map(outline).collect())
}
