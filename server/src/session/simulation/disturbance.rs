//! Says what has been done to a fluid that its model's theory knows nothing of.

use super_hydro_models::Model;

use crate::recording::{Action, Event};

/// The parameters that every model has and that leave its equation as it is.
pub const NEUTRAL_PARAMETERS: [&str; 9] = [
    "speed",
    "tracer_particles",
    "dt",
    "dt_t_scale",
    "order",
    "tolerance",
    "touch_V0_mu",
    "touch_r0",
    "touch_vmax_c",
];
pub const WALL: &str = "a drawn wall";

/// The first of `events` that disturbed the fluid, as a phrase.
pub fn first(events: &[Event], model: &Model) -> Option<String> {
    let label = |(name, _): &(String, _)| {
        let parameter = model.parameter(name).ok()?;
        (!NEUTRAL_PARAMETERS.contains(&&*parameter.name))
            .then(|| format!("a change of {}", parameter.label))
    };
    // A tap that no step saw is cancelled among the events of its own step.
    let is_cancelled = |from: usize, number: u64| {
        let mut same_step = events[from..].iter().take_while(|e| e.mark == events[from].mark);
        same_step.any(|e| matches!(e.action, Action::CancelTouch { touch } if touch == number))
    };
    let phrase = |(index, event): (usize, &Event)| match &event.action {
        Action::Touch { touch, .. } if !is_cancelled(index, *touch) => Some("a finger".into()),
        Action::Vortex { .. } => Some("a placed vortex".into()),
        Action::VortexRing { .. } => Some("a launched ring".into()),
        Action::VortexLine { .. } => Some("a drawn vortex line".into()),
        Action::Soliton { .. } => Some("a placed soliton".into()),
        Action::Wall { .. } => Some(WALL.into()),
        Action::Cool { .. } => Some("a cooled spot".into()),
        Action::Field { .. } | Action::Reservoir { .. } => Some("a loaded state".into()),
        Action::Set { values } => values.iter().find_map(label),
        Action::Stage { .. } => Some("a stage from a client".into()),
        Action::Edit { .. } => Some("an edit of the model".into()),
        _ => None,
    };
    events.iter().enumerate().find_map(phrase)
}
