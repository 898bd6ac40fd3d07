//! Model files, formulas, simulations and diagnostics.

pub mod analysis;
pub mod io;
pub mod validation;
