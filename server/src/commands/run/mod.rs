//! `super_hydro run`: one headless run, written to a folder.

mod folder;
mod interrupt;
mod plan;
mod record;
mod series;
mod stepping;
mod summary;

use std::io::Write;
use std::num::NonZeroU64;
use std::path::PathBuf;

use super_hydro_kernels::Grid;
use super_hydro_models::{Model, Options, Simulation, Value, io};

use crate::cli;
use crate::config::Settings;
use crate::failure::Failure;
use folder::Folder;
use plan::Plan;
use series::Series;
use summary::Summary;

#[derive(Debug, clap::Args)]
#[command(after_help = "MODEL may also be an earlier run's run.toml, which repeats that run.")]
pub struct Args {
    /// Take this many steps; 0 writes the initial state
    #[arg(long, value_name = "N", group = "goal", value_parser = count, allow_negative_numbers = true)]
    steps: Option<u64>,

    /// Run for this long, in ceil(T/dt) equal steps
    #[arg(long, value_name = "T", group = "goal", value_parser = span, allow_negative_numbers = true)]
    time: Option<f64>,

    /// Minimise the energy from the start, at fixed norm
    #[arg(long, group = "goal")]
    ground_state: bool,

    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Start from this field, exactly as given
    #[arg(long, value_name = "FILE.npy")]
    initial: Option<PathBuf>,

    /// Write a row of observables.csv each N steps [default: as often as is cheap]
    #[arg(long, value_name = "N")]
    sample_every: Option<NonZeroU64>,

    /// Add the compressible and incompressible kinetic energies to each row, which is slower
    #[arg(long)]
    spectra: bool,

    /// Replace the run that DIR holds
    #[arg(long)]
    force: bool,
}

fn count(text: &str) -> Result<u64, &'static str> {
    let is_exact = |number: &f64| number.fract() == 0.0 && (0.0..=9e15).contains(number);
    let number = text.parse().ok().filter(is_exact);
    number.map(|number| number as u64).ok_or("use a whole number, 0 or more, such as 1000 or 1e6")
}

fn span(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or("use a number, 0 or more, such as 2.5")
}

pub fn run(args: Args, settings: &Settings) -> Result<(), Failure> {
    let plan = Plan::new(&args, settings)?;
    let shape = shape(plan.model.components(), plan.model.grid(&plan.values)?);
    let backend = settings.backend()?;
    let mut folder = Folder::claim(&args.out, args.force)?;
    let initial = plan.initial.as_ref().map(|path| io::read_npy(path, &shape)).transpose()?;
    if let (Some(path), Some(field)) = (&plan.initial, &initial) {
        Simulation::check_density(field, plan.model.components(), plan.precision)
            .map_err(|problem| Failure::input(format!("{}: {problem}", path.display())))?;
    }
    let options = Options { initial };
    let mut simulation =
        Simulation::new(&plan.model, &plan.values, &backend, plan.precision, options)?;
    record::write(&plan, &simulation, &mut folder)?;

    interrupt::watch()?;
    let mut series = Series::new(&folder, plan.spectra)?;
    let outcome = stepping::reach(&plan, &mut simulation, &mut series)
        .map_err(|failure| folder.mention_series(failure))?;

    let field = simulation.field()?;
    folder.draft(folder::FIELD, |file| io::write_npy(file, &shape, &field, plan.precision))?;
    let summary = Summary::new(&mut simulation, &field, &outcome, series.warnings())?;
    folder.draft(folder::SUMMARY, |file| writeln!(file, "{:#}", serde_json::json!(summary)))?;
    folder.commit()?;

    cli::print(format!("{}\nwrote {}", summary.headline(), args.out.display()))?;
    if outcome.completed {
        return Ok(());
    }
    Err(Failure::other(format!(
        "interrupted before the end. The state so far is in {}, which --initial can start from.",
        args.out.join(folder::FIELD).display()
    )))
}

/// The model and the values of the run that MODEL records, with `--set` applied, if it records one.
pub fn recorded(settings: &Settings) -> Result<Option<(Model, Values)>, Failure> {
    let Some(Plan { model, mut values, .. }) = Plan::recorded(settings)? else { return Ok(None) };
    values.extend(settings.flag_values(&model)?);
    Ok(Some((model, values)))
}

type Values = Vec<(String, Value)>;

/// The shape of a field in a `.npy` file.
fn shape(components: usize, grid: Grid) -> Vec<usize> {
    match components {
        1 => vec![grid.nx, grid.ny],
        _ => vec![components, grid.nx, grid.ny],
    }
}
