//! The real binary, run as a user runs it.

mod bad_input;
mod checks;
mod commands;
mod config;
mod converge;
mod defaults;
mod dimensions;
mod drawings;
mod ensembles;
mod initial;
#[cfg(unix)]
mod losses;
mod memory_limits;
mod original;
mod resume;
mod run;
mod run_folder;
mod sandbox;
mod snapshots;
mod stages;
mod terminal;
mod tolerance;
mod tracks;
mod units;
mod validate;
