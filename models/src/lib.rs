//! Model files, formulas, simulations and diagnostics.
//!
//! A [`Catalog`] finds a [`Model`], which is a checked file with a table of [`Parameter`]s. A
//! [`Simulation`] compiles it, at given [`Value`]s, to the tables that a solver steps. [`analysis`]
//! measures the result.
//!
//! In a harmonic trap, a displaced cloud swings to the other side in half a period:
//!
//! ```
//! use super_hydro_kernels::{Backend, BackendChoice, Precision};
//! use super_hydro_models::analysis::observe;
//! use super_hydro_models::{Files, Model, Options, Simulation};
//!
//! let text = r#"
//! format = 1
//!
//! [grid]
//! Nx = 32
//! Ny = 32
//! dx = 0.4
//!
//! [equation]
//! g = "1"
//!
//! [[component]]
//! potential = "(x^2 + y^2)/2"
//! amplitude = "exp(-((x - 1)^2 + y^2)/2)"
//! "#;
//! let model = Model::from_text(text, "trap", Files::Forbidden)?;
//! let cpu = Backend::open(BackendChoice::Cpu, 1)?;
//! let mut simulation = Simulation::new(&model, &[], &cpu, Precision::F64, Options::default())?;
//!
//! let steps = simulation.fit_steps(std::f64::consts::PI)?;
//! simulation.advance(steps)?;
//! let x = observe(&mut simulation)?.centre[0];
//! assert!((x + 1.0).abs() < 1e-2);
//! # Ok::<(), super_hydro_models::Error>(())
//! ```
//!
//! # Conventions
//!
//! - A field is `[component, ix, iy, iz]`, with the last index fastest and y upwards. An axis that
//!   the grid lacks has one node. No whole copy is made in more than the solver's precision, unless
//!   the caller asks for one.
//! - Numbers are in the model's own units, and ħ = m = 1 unless its file says otherwise. Energies
//!   are per particle, and with `[units]` they are E/h in Hz.
//! - The box is periodic, and centred on the origin. Formulas and diagnostics use physical
//!   positions. Touches and tools use fractions of the box.
//! - Observing a simulation, or dividing its steps into other batches, changes no bit of its result.
//! - The text of an [`Error`] is a whole message for the user, with the cause and the fix.
//! - The crate opens no socket, and starts no thread of its own.

pub mod analysis;
mod builtin;
mod catalog;
mod compile;
mod error;
mod file;
mod fingers;
mod formula;
mod fourier;
pub mod io;
mod key_error;
mod load;
mod memory;
mod observables;
mod parameter;
mod simulation;
pub mod stages;
mod toml_text;
mod tools;
mod units;
pub mod validation;
mod value;

pub use catalog::Catalog;
pub use error::{Error, Result, did_you_mean};
pub use file::{Defaults, Files, Model, Prediction};
pub use fingers::{FingerView, Pose};
pub use memory::MemoryUse;
pub use parameter::{Kind, Parameter};
pub use simulation::{
    Change, Initial, Obstacles, OnProgress, Options, Physics, Projection, Saved, Simulation, Start,
};
pub use toml_text::parse_toml;
pub use tools::Wall;
pub use units::UnitName;
pub use value::{Value, significant};
