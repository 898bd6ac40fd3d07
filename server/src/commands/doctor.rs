//! `super_hydro doctor`: which back end would run and why; on a GPU, every kernel against the CPU.

use super_hydro_kernels::agreement::{self, Check, Depth};
use super_hydro_kernels::{Backend, BackendChoice};

use crate::cli;
use crate::config::Settings;
use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Check every kernel, but leave out the large grids
    #[arg(long)]
    quick: bool,
}

pub fn run(args: Args, settings: &Settings) -> Result<(), Failure> {
    let choice = settings.backend_choice()?;
    let backend = Backend::open(choice, settings.get("compute.threads")?)?;
    let why = match (backend.fallback_reason(), choice) {
        (Some(reason), _) => reason.to_owned(),
        (None, BackendChoice::Auto) => "CUDA works here".to_owned(),
        (None, _) => format!("compute.backend is set by {}", settings.origin("compute.backend")),
    };
    let rows = [
        ["super_hydro", env!("CARGO_PKG_VERSION")],
        ["back end", backend.name()],
        ["hardware", &backend.description()],
        ["why", &why],
    ]
    .map(|row| row.map(String::from));
    cli::print(cli::table(rows))?;
    if backend.name() == "cpu" {
        return cli::print("\nNo GPU is in use. `super_hydro validate` checks the CPU's physics.");
    }
    compare(&backend, if args.quick { Depth::Quick } else { Depth::Full })
}

fn compare(backend: &Backend, depth: Depth) -> Result<(), Failure> {
    cli::print("\nEach kernel against the CPU:")?;
    let mut printed = Ok(());
    let checks = agreement::run(backend, depth, |check: &Check| {
        let verdict = if check.passed() { "ok" } else { "FAILED" };
        let Check { name, error, tolerance } = check;
        printed = cli::print(format!("{verdict:6} {error:8.1e} (limit {tolerance:7.1e})  {name}"));
    })?;
    printed?;
    match checks.iter().filter(|check| !check.passed()).count() {
        0 => cli::print(format!("All {} checks agree with the CPU.", checks.len())),
        failed => Err(Failure::other(format!(
            "{failed} of {} checks disagree with the CPU. Use --backend cpu, and report this output.",
            checks.len()
        ))),
    }
}
