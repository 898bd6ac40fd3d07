//! A model file, read and checked. Nothing here builds a table or takes a step.

mod contact;
mod data;
mod defaults;
mod dimensions;
mod formulas;
mod grid;
mod interactions;
mod model;
mod observables;
mod parameters;
mod section;
mod settings;
mod staged;
mod stages;
mod terms;
mod theory;
mod units;
mod usage;

pub use data::Files;
pub use defaults::Defaults;
pub(crate) use formulas::Formulas;
pub(crate) use interactions::NEEDS_A_PLANE;
pub use model::Model;
pub(crate) use settings::Settings;
pub(crate) use staged::{Flight, ParameterRamp, Staged};
pub(crate) use stages::{Assignment, StageFormulas};
pub use theory::Prediction;
