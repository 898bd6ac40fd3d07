//! Model files, formulas and simulations, through the crate's public interface.

mod builtins;
mod changes;
mod docs;
mod files;
mod fingers;
mod formulas;
mod order;
mod parameters;
mod reference;
mod saved;
mod stepping;
mod support;
mod theory;
mod tools;
