//! The commands. Each has its own clap `Args`, and a `run(args, &settings)`.

mod config;

use clap::Subcommand;

use crate::cli::flags;
use crate::config::Settings;
use crate::failure::Failure;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show every setting, its value and where it came from
    #[command(args = flags::all())]
    Config(config::Args),
}

impl Command {
    pub fn run(self, settings: &Settings) -> Result<(), Failure> {
        match self {
            Command::Config(args) => config::run(args, settings),
        }
    }
}
