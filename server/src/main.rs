//! The `super_hydro` binary.

mod cli;
mod commands;
mod config;
mod failure;
mod live;

use std::process::ExitCode;

use crate::config::Settings;
use crate::failure::Failure;

fn main() -> ExitCode {
    run().map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Failure> {
    let invocation = cli::parse(std::env::args_os().collect())?;
    let settings = Settings::load(&invocation.flags)?;
    invocation.command.run(&settings)
}
