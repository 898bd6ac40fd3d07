//! Model files, formulas, simulations and diagnostics.

pub mod analysis;
mod error;
pub mod io;
pub mod validation;

pub use error::{Error, Result, did_you_mean};
