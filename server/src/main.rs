//! The `super_hydro` binary.

mod cli;
mod commands;
mod config;
mod failure;
mod live;
mod recording;
mod resources;

use std::process::ExitCode;

use crate::failure::Failure;

fn main() -> ExitCode {
    run().map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Failure> {
    let invocation = cli::parse(std::env::args_os().collect())?;
    invocation.command.run(&invocation.flags)
}
