//! `summary.json`: the run, and the diagnostics of its last state.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value, json};
use super_hydro_kernels::Grid;
use super_hydro_models::analysis::{self, GroundState, Observables, Spectra};
use super_hydro_models::{Simulation, significant, stages};

use super::checks::StoredWarning;
use super::converge::Errors;
use super::means;
use super::series::total_length;
use super::stored_state::SUMMARY_FORMAT;
use crate::failure::Failure;

/// How far a run has come.
#[derive(Default)]
pub struct RunStatus {
    /// False after an interrupt, or a check that failed.
    pub completed: bool,
    /// Spent stepping or minimising, and not observing.
    pub busy: Duration,
    pub ground_state: Option<GroundState>,
    /// The last that a stage found, where the run is more than a search.
    pub stage_ground_state: Option<GroundState>,
    /// Once `--converge` has begun. There are none if it was interrupted.
    pub errors: Option<Option<Errors>>,
    /// Once `--modes` has begun: the frequencies, or what went wrong unless that was an interrupt.
    pub modes: Option<Result<Vec<[f64; 2]>, Option<String>>>,
}

impl RunStatus {
    /// False only for a search for the ground state that stopped short.
    pub fn has_converged(&self) -> bool {
        self.ground_state.is_none_or(|found| found.converged)
    }
}

#[derive(Serialize)]
pub struct Summary {
    format: i64,
    super_hydro: &'static str,
    model: String,
    backend: &'static str,
    /// The hardware that did the work.
    device: String,
    precision: String,
    #[serde(flatten, serialize_with = "as_keys")]
    grid: Grid,
    /// Each has a file beside `psi.npy`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reservoirs: Vec<String>,
    dt: f64,
    order: u8,
    /// That which chose the last stage's order and step, if any did.
    #[serde(skip_serializing_if = "Option::is_none")]
    tolerance: Option<f64>,
    steps: u64,
    step_seconds: f64,
    completed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    ground_state: Option<GroundState>,
    /// The real and the imaginary part of each angular frequency.
    #[serde(skip_serializing_if = "Option::is_none")]
    modes: Option<Vec<[f64; 2]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trajectories: Option<usize>,
    /// Of an ensemble. They replace the first trajectory's numbers.
    #[serde(skip)]
    means: Map<String, Value>,
    #[serde(flatten)]
    errors: Option<Errors>,
    warnings: Vec<StoredWarning>,
    /// The unit of each number, by its name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    units: BTreeMap<String, String>,
    #[serde(flatten)]
    observables: Observables,
    /// Each is `[x, y, charge]`.
    vortices: Vec<(f64, f64, i32)>,
    /// The component that each vortex is in.
    vortex_components: Vec<usize>,
    #[serde(flatten)]
    lines: Option<Lines>,
    spectra: Spectra,
}

/// The vortices of a fluid of three dimensions.
#[derive(Serialize)]
struct Lines {
    vortex_length: f64,
    vortex_lines: Vec<Vec<[f64; 3]>>,
    vortex_line_components: Vec<usize>,
    /// Whether each line joins up with itself, perhaps across the edge of the box.
    vortex_lines_closed: Vec<bool>,
}

impl Lines {
    fn of(simulation: &mut Simulation) -> Result<Lines, Failure> {
        let lines = analysis::vortex_lines(simulation)?;
        Ok(Lines {
            vortex_length: total_length(&lines),
            vortex_line_components: lines.iter().map(|line| line.component).collect(),
            vortex_lines_closed: lines.iter().map(|line| line.is_closed).collect(),
            vortex_lines: lines.into_iter().map(|line| line.points).collect(),
        })
    }
}

/// `dimensions`, and the side and the spacing of each axis under their parameters' names.
pub fn grid_keys(grid: &Grid) -> Map<String, Value> {
    let sides = grid.axes().iter().map(|&a| (format!("N{}", a.name()), json!(grid.side(a))));
    let spacings = grid.axes().iter().map(|&a| (format!("d{}", a.name()), json!(grid.spacing(a))));
    let dimensions = ("dimensions".into(), json!(grid.dimensions));
    [dimensions].into_iter().chain(sides).chain(spacings).collect()
}

fn as_keys<S: serde::Serializer>(grid: &Grid, serializer: S) -> Result<S::Ok, S::Error> {
    grid_keys(grid).serialize(serializer)
}

/// The numbers of the summary that an ensemble gives means of.
fn measurements(trajectory: &mut Simulation) -> Result<Value, Failure> {
    let mut table = json!(analysis::observe(trajectory)?);
    table["spectra"] = json!(analysis::spectra(trajectory)?);
    if trajectory.grid().dimensions == 3 {
        table["vortex_length"] = total_length(&analysis::vortex_lines(trajectory)?).into();
    }
    Ok(table)
}

impl Summary {
    pub fn new(
        simulation: &mut Simulation,
        outcome: &RunStatus,
        warnings: &[StoredWarning],
    ) -> Result<Summary, Failure> {
        let grid = simulation.grid();
        let vortices = match grid.dimensions {
            2 => {
                let field = simulation.host_field()?;
                analysis::vortices(simulation, &field)
            }
            _ => Vec::new(),
        };
        let trajectories = Some(simulation.trajectories()).filter(|count| *count > 1);
        let means = trajectories.map(|_| means::of_tables(simulation, measurements)).transpose()?;
        Ok(Summary {
            // A reader of format 1 takes every field for one plane of each component.
            format: if grid.dimensions == 2 && trajectories.is_none() { 1 } else { SUMMARY_FORMAT },
            super_hydro: env!("CARGO_PKG_VERSION"),
            model: simulation.model().name().into(),
            backend: simulation.backend().name(),
            device: simulation.backend().description(),
            precision: simulation.precision().to_string(),
            grid,
            reservoirs: simulation.reservoir_names(),
            dt: simulation.dt(),
            order: simulation.dynamics().order.power(),
            tolerance: stages::trial(simulation).map(|(_, trial)| trial.tolerance),
            steps: simulation.steps(),
            step_seconds: outcome.busy.as_secs_f64(),
            completed: outcome.completed,
            ground_state: outcome.ground_state.or(outcome.stage_ground_state),
            modes: outcome.modes.clone().and_then(Result::ok),
            trajectories,
            means: means.unwrap_or_default(),
            errors: outcome.errors.clone().flatten(),
            warnings: warnings.to_vec(),
            units: simulation.model().units().clone(),
            observables: analysis::observe(simulation)?,
            vortices: vortices.iter().map(|vortex| (vortex.x, vortex.y, vortex.charge)).collect(),
            vortex_components: vortices.iter().map(|vortex| vortex.component).collect(),
            lines: (grid.dimensions == 3).then(|| Lines::of(simulation)).transpose()?,
            spectra: analysis::spectra(simulation)?,
        })
    }

    pub fn to_json(&self) -> Value {
        let mut json = json!(self);
        self.means.iter().for_each(|(name, mean)| json[name] = mean.clone());
        json
    }

    /// A few lines for the terminal.
    pub fn headline(&self) -> String {
        let unit = |name| self.units.get(name).map(|unit| format!(" {unit}")).unwrap_or_default();
        let work = match self.ground_state.filter(|_| self.steps == 0) {
            Some(found) => {
                format!("{} iterations to residual {:.1e}", found.iterations, found.residual)
            }
            None => {
                let time = significant(self.observables.time, 7) + &unit("time");
                let chosen = self.tolerance.map(|_| {
                    format!(
                        " of order {} and dt = {}",
                        self.order,
                        significant(self.dt, 3) + &unit("time")
                    )
                });
                format!("{} steps{} to t = {time}", self.steps, chosen.unwrap_or_default())
            }
        };
        let Summary { model, grid, precision, device, step_seconds, .. } = self;
        let Observables { norm, energy, chemical_potential, .. } = self.observables;
        let norm = significant(norm, 7);
        let [energy, chemical_potential] =
            [energy, chemical_potential].map(|e| significant(e, 10) + &unit("energy"));
        let vortices = match &self.lines {
            Some(Lines { vortex_lines, vortex_length, .. }) => format!(
                ", vortex lines {} of length {}",
                vortex_lines.len(),
                significant(*vortex_length, 5) + &unit("length")
            ),
            None if grid.dimensions == 2 => format!(", vortices {}", self.vortices.len()),
            None => String::new(),
        };
        let sides = grid.to_string().replace('×', "x");
        let first =
            format!("{model}, {sides}, {precision} on {device}: {work} in {step_seconds:.3} s");
        let numbers = match self.trajectories {
            None => format!(
                "norm {norm}, energy {energy}, chemical potential {chemical_potential}{vortices}"
            ),
            Some(count) => {
                let [norm, energy, fraction] =
                    ["norm", "energy", "condensate_fraction"].map(|name| self.mean(name));
                format!(
                    "means of {count} trajectories: norm {norm}, energy {energy}{}, condensate fraction {fraction}",
                    unit("energy")
                )
            }
        };
        let modes = self.modes.iter().map(|modes| {
            let each: Vec<_> = modes.iter().map(frequency).collect();
            format!("angular frequencies of the modes: {}{}", each.join(", "), unit("modes"))
        });
        let errors = self.errors.iter().map(|errors| errors.report.to_string());
        [first, numbers].into_iter().chain(modes).chain(errors).collect::<Vec<_>>().join("\n")
    }

    fn mean(&self, name: &str) -> String {
        let of = |name: &str| self.means.get(name).and_then(Value::as_f64).unwrap_or(f64::NAN);
        format!("{} +/- {}", significant(of(name), 6), significant(of(&format!("{name}_error")), 2))
    }
}

fn frequency(&[real, imaginary]: &[f64; 2]) -> String {
    match imaginary {
        0.0 => significant(real, 7),
        _ => format!("{} + {}i (unstable)", significant(real, 7), significant(imaginary, 7)),
    }
}
