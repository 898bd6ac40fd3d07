//! The kinds of work that may need a simulation to be started first.

use std::time::Duration;

use super_hydro_client::wire::{Code, Command};

use super::opening::Opening;
use crate::session::messages::{Refusal, Requester};
use crate::session::simulation::SessionState;

/// A failure this soon after the last one has the same cause.
const REPEAT_WINDOW: Duration = Duration::from_secs(5);

pub enum Task {
    Open(Opening),
    /// Values that were set one after another are merged, and each requester hears the outcome.
    Command(Vec<Requester>, Command),
    /// The model's file has been saved.
    Reload,
    /// The model's next stage is a ground state.
    Stage,
    Recover(Box<Recovery>),
}

/// A simulation that has failed, and is being started again.
pub struct Recovery {
    pub session: SessionState,
    pub why: String,
    /// How many failures came just before this one.
    pub repeats: u32,
    pub at_defaults: bool,
}

impl Recovery {
    /// It restarts as it was. One that fails again at once gets its default values, then is paused.
    pub fn new(mut session: SessionState, why: &str) -> Box<Recovery> {
        session.waiting.cancel_steps(&Refusal::new(Code::Failed, why));
        let repeats = match session.failures {
            Some((last, count)) if last.elapsed() < REPEAT_WINDOW && !session.paused => count + 1,
            _ => 0,
        };
        session.paused |= repeats > 1;
        Box::new(Recovery { session, why: why.into(), repeats, at_defaults: repeats > 0 })
    }
}
