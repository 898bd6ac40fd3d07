//! The command line, and the program's two output streams.

pub mod flags;
mod old_flags;
mod output;

use std::ffi::OsString;

use clap::{ArgAction, CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::config::Flags;
use crate::failure::Failure;
pub use output::{print, table};

/// A live superfluid lab: a Gross-Pitaevskii solver that you stir with your fingers.
#[derive(Debug, Parser)]
#[command(name = "super_hydro", version, args_override_self = true, propagate_version = true)]
#[command(
    after_help = "With no command, runs `local`. `super_hydro help COMMAND` lists its flags."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Log more; twice for everything
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 900)]
    verbose: u8,
}

/// What the user asked for.
pub struct Invocation {
    pub command: Command,
    pub flags: Flags,
}

/// Every command and flag.
pub fn definition() -> clap::Command {
    Cli::command().mut_subcommands(|command| command.arg(flags::config()))
}

/// Reads the command line and starts the log. Exits after `--help`, or on a usage error.
pub fn parse(words: Vec<OsString>) -> Result<Invocation, Failure> {
    let mut definition = definition();
    definition.build();
    let rewritten = old_flags::rewrite(words, &definition)?;
    let matches = definition.get_matches_from(rewritten.words);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    output::start_log(cli.verbose);
    for note in rewritten.notes {
        tracing::warn!("{note}");
    }
    let mut flags = Flags::default();
    for old in rewritten.values {
        flags.set_parameter(old.model.as_deref(), &old.name, &old.value, &old.flag);
    }
    if let Some((_, matches)) = matches.subcommand() {
        flags::read(matches, &mut flags)?;
    }
    Ok(Invocation { command: cli.command, flags })
}
