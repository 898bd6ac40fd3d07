//! Model files, formulas and simulations, through the crate's public interface.

mod reference;
mod support;
