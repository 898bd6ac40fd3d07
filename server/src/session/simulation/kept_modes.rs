//! The modes that were last found, and whether they still hold.

use std::sync::{Arc, Mutex};

use super_hydro_client::wire;
use super_hydro_kernels::Grid;
use super_hydro_models::analysis::Ringing;
use super_hydro_models::{Simulation, Wall};

use super::disturbance::NEUTRAL_PARAMETERS;
use crate::session::convert::ParameterValues;

/// All that a stationary state and its modes depend on.
#[derive(PartialEq)]
pub(super) struct Equation {
    text: String,
    grid: Grid,
    values: ParameterValues,
    walls: Vec<Wall>,
}

impl Equation {
    pub(super) fn of(simulation: &Simulation) -> Equation {
        let mut values = simulation.values();
        values
            .retain(|(name, _)| name != "cooling" && !NEUTRAL_PARAMETERS.contains(&name.as_str()));
        let (text, walls) = (simulation.model().text().into(), simulation.walls().into());
        Equation { text, grid: simulation.grid(), values, walls }
    }
}

pub(super) struct Found {
    pub equation: Equation,
    pub frequencies: Vec<[f64; 2]>,
    pub ringing: Ringing,
}

#[derive(Default)]
pub struct KeptModes {
    pub(super) last: Option<Found>,
    /// Where the background leaves its result, until the request is tried again.
    pub(super) arriving: Arc<Mutex<Option<(Found, wire::Modes)>>>,
}

impl KeptModes {
    pub fn are_kept(&self) -> bool {
        self.last.is_some()
    }

    pub fn frequencies(&self, simulation: &Simulation) -> Option<Vec<[f64; 2]>> {
        self.of(simulation).map(|found| found.frequencies.clone())
    }

    pub(super) fn of(&self, simulation: &Simulation) -> Option<&Found> {
        self.last.as_ref().filter(|found| found.equation == Equation::of(simulation))
    }
}
