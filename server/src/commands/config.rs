//! `super_hydro config`: every setting, its value and where it came from.

use crate::cli;
use crate::config::Settings;
use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args, settings: &Settings) -> Result<(), Failure> {
    let rows = settings
        .entries()?
        .into_iter()
        .map(|entry| [entry.key, format!("= {}", entry.value), format!("# {}", entry.origin)]);
    cli::print(cli::table(rows))
}
