//! The `super_hydro` program: its command line, headless runs, the live server and monitoring.
//!
//! [`main`] takes the words of a command line. This takes ten steps of a plane wave, and reads the
//! summary of the run:
//!
//! ```
//! use std::ffi::OsString;
//! use std::fs;
//! use std::process::ExitCode;
//!
//! let folder = tempfile::tempdir()?;
//! let (model, out) = (folder.path().join("wave.toml"), folder.path().join("out"));
//! let text = "
//!     format = 1
//!     grid = { Nx = 16, Ny = 8, dx = 0.5 }
//!     [[component]]
//!     amplitude = 1
//!     phase = '2*pi*x/Lx'";
//! fs::write(&model, text)?;
//!
//! let line = "super_hydro run --backend cpu --steps 10 --out";
//! let mut words: Vec<OsString> = line.split(' ').map(OsString::from).collect();
//! words.extend([&out, &model].map(OsString::from));
//! assert_eq!(super_hydro::main(words), ExitCode::SUCCESS);
//!
//! let summary: serde_json::Value = serde_json::from_slice(&fs::read(out.join("summary.json"))?)?;
//! assert_eq!(summary["steps"], 10);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To step a simulation from Rust, use the crate `super_hydro_models` instead.
//!
//! # Conventions
//!
//! - Each command has one file in `cli/commands`, which turns its flags into calls. No other module
//!   imports `cli`, and no imports run in a circle.
//! - A setting reaches the code through `config::Settings`, whether it came from a file, a variable
//!   or a flag.
//! - An error is a `Failure`, whose text names the cause and the fix. Bad input gives the exit
//!   status 2, and any other failure gives 1.
//! - Results go to stdout and the log goes to stderr. Text that may be a user's passes through
//!   `terminal`, so that it cannot control the terminal.
//! - Serde stores fields and variants by name, so a name in a stored type is part of a file format.
//! - This crate never knows how a step is computed.

// `terminal::print` and the log keep users' text from controlling the terminal.
#![cfg_attr(not(test), deny(clippy::print_stdout, clippy::print_stderr))]

mod benchmark;
mod box_values;
mod cli;
mod config;
mod describe;
mod failure;
mod heap;
mod kiosk;
mod monitor;
mod net;
mod original;
mod private_folder;
mod recording;
mod runs;
mod server_record;
mod session;
#[cfg(unix)]
mod signals;
mod terminal;
mod token_file;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

/// Carries out a command line, which starts with the program's name, and gives the exit status.
///
/// Call it once in a process. It installs the log and signal handlers, and it ends the process after
/// `--help`, a usage error or a second Ctrl-C.
pub fn main(words: Vec<OsString>) -> ExitCode {
    heap::suit_address_space();
    cli::run(words).map_or_else(|failure| terminal::report(&failure), |()| ExitCode::SUCCESS)
}
