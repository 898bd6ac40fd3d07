//! `super_hydro monitor`.

use crate::config::Settings;
use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Settings) -> Result<(), Failure> {
    Err(Failure::input("this build has no `monitor` yet."))
}
