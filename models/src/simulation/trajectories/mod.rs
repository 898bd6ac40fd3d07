//! The trajectories of an ensemble that the solver does not hold.

mod states;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use super_hydro_kernels::{Solver, Terms};

pub(crate) use self::states::{MOST_IN_MEMORY, cannot_store};
pub(super) use self::states::{States, StatesWriter};

/// Checkpoints store it by the names of its fields.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Ensemble {
    pub count: usize,
    /// Those after the first. A small grid has a few spare ones, which fill the last group of a batch.
    pub others: States,
    pub is_finite: bool,
    /// Whether they differ by nothing yet but their Wigner noise.
    #[serde(default)]
    pub are_alike: bool,
}

impl Ensemble {
    pub fn is_whole(&self) -> bool {
        (1..=self.others.len() + 1).contains(&self.count)
    }
}

/// A solver for many trajectories, with the terms that it has.
pub(super) struct Batch {
    pub solver: Solver,
    pub terms: Arc<Terms>,
}
