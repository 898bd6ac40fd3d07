//! `--converge`: estimates each observable's error from the time step, the spacing and the box.
//!
//! Each cause is changed alone. The other grids take the run's own steps where they can, so that
//! the error of those cancels.

mod report;
mod rerun;

use super_hydro_kernels::{Axis, Grid};
use super_hydro_models::{Options, Simulation};

pub use self::report::Errors;
use self::report::{Cause, Estimate, Findings};
use self::rerun::{Outcome, Variation, rerun, small_noise};
use super::spec::RunSpec;
use crate::failure::Failure;

/// The longest step that is taken on the finer grid, against that grid's kinetic time. Near π the
/// splitting is unstable.
const LONGEST_STEP: f64 = 1.5;
/// Reruns that end further than this from the run may have parted by chaos.
const PARTED: f64 = 0.02;
/// Without chaos, a disturbance grows only as a power of the time.
const CHAOTIC_GROWTH: f64 = 1000.0;

/// The errors of the run that has come to `simulation`. There are none after an interrupt.
pub fn estimate(
    spec: &RunSpec,
    simulation: &mut Simulation,
    options: impl Fn() -> Result<Options, Failure>,
) -> Result<Option<Errors>, Failure> {
    let run = Outcome::of(simulation, spec)?;
    let (simulation, grid) = (&*simulation, simulation.unexpanded_grid());
    let again = |what: &str, variation| {
        tracing::info!("--converge: running again with {what}");
        rerun((spec, simulation), options()?, variation)
    };
    let same = Variation { grid, divisions: 1, steppings: &[], noise: 0.0 };
    let halved;
    let halved = if simulation.steps() == 0 {
        &run
    } else {
        let Some(outcome) = again("half the time step", Variation { divisions: 2, ..same })? else {
            return Ok(None);
        };
        halved = outcome;
        &halved
    };
    let same = Variation { steppings: &halved.steppings, ..same };
    let order = i32::from(simulation.dynamics().order.power());
    // The share of the step's error that goes when each step is cut into so many.
    let removed = |divisions: u64| 1.0 - (divisions as f64).powi(-order);
    let values =
        |outcome: &Outcome| outcome.row.iter().map(|(_, value)| *value).collect::<Vec<_>>();
    let own = values(&run);
    let of_step: Vec<f64> =
        own.iter().zip(values(halved)).map(|(own, other)| (own - other) / removed(2)).collect();
    let compare = |outcome: &Outcome, divisions: u64, share: f64| -> Vec<f64> {
        let each = own.iter().zip(&of_step).zip(values(outcome));
        each.map(|((own, step), other)| (own - step * removed(divisions) - other) / share).collect()
    };

    // In three dimensions a factor of 2 would take eight times the memory.
    let factor = if grid.resolved_axes().count() == 3 { 1.5 } else { 2.0 };
    let finer = with_more_nodes(&grid, [true; 3], factor, true);
    let longest = halved.steppings.iter().map(|stepping| stepping.dt).fold(0.0, f64::max);
    let divisions =
        (longest / kinetic_time(simulation, &finer) / LONGEST_STEP).ceil().max(1.0) as u64;
    let mut apart = [Some(run.distance(halved)?), None];
    let shares = [removed(2), 1.0 - factor.powi(-2)];
    let dx = match again("a finer grid", Variation { grid: finer, divisions, ..same }) {
        Ok(None) => return Ok(None),
        Ok(Some(outcome)) => {
            // The run with half the step is the nearer, where the finer grid had shorter steps.
            apart[1] = Some(if divisions == 1 { &run } else { halved }.distance(&outcome)?);
            // An error that falls faster than dx², or only as dx, is then within a factor of 2.
            Ok(compare(&outcome, divisions, shares[1]))
        }
        Err(failure) => Err(format!("the finer grid could not be run: {failure}")),
    };

    let larger = with_more_nodes(&grid, halved.localised, factor, false);
    let is_drawn = !spec.model.files().is_empty() || spec.model.is_random(&spec.values)?;
    let of_box = if larger == grid {
        Ok(vec![0.0; own.len()])
    } else if is_drawn {
        Err("pictures, arrays and random fields belong to their own box".into())
    } else {
        match again("a larger box", Variation { grid: larger, ..same }) {
            Ok(None) => return Ok(None),
            Ok(Some(outcome)) => Ok(compare(&outcome, 1, 1.0)),
            Err(failure) => Err(format!("the larger box could not be run: {failure}")),
        }
    };

    let mut growth = None;
    if apart.iter().flatten().any(|distance| *distance > PARTED) && simulation.steps() > 0 {
        let noise = small_noise(spec.precision);
        let Some(twin) = again("a little noise", Variation { noise, ..same })? else {
            return Ok(None);
        };
        growth = Some(run.distance(&twin)? / noise).filter(|growth| *growth > CHAOTIC_GROWTH);
    }
    let cure = |wanted: &Grid| spec.model.settings_for(&spec.values, wanted).unwrap_or_default();
    let trials = halved.steppings.iter().filter_map(|stepping| stepping.trial);
    let tolerance = trials.map(|trial| trial.tolerance).reduce(f64::min);
    let shorter = match (tolerance, simulation.value("dt")?.number()) {
        (Some(tolerance), _) => ("tolerance".into(), (tolerance / 10.0).into()),
        (None, Some(dt)) => ("dt".into(), (dt / 2.0).into()),
        (None, None) => {
            let scale = simulation.value("dt_t_scale")?.number().unwrap_or(0.0);
            ("dt_t_scale".into(), (scale / 2.0).into())
        }
    };
    let findings = Findings {
        estimates: [
            Estimate { cause: Cause::Dt, errors: Ok(of_step.clone()), cure: vec![shorter] },
            Estimate { cause: Cause::Dx, errors: dx, cure: cure(&finer) },
            Estimate { cause: Cause::Box, errors: of_box, cure: cure(&larger) },
        ],
        // Flights end on different grids, whose densities cannot be compared node by node.
        density: [0, 1]
            .map(|cause| Some(apart[cause]? / shares[cause]).filter(|_| simulation.grid() == grid)),
        fills_box: larger == grid,
        is_random: spec.model.is_random(&spec.values)?,
        chaotic_growth: growth,
    };
    Ok(Some(Errors::new(&run.row, &findings, simulation.model())))
}

/// `grid` with about `factor` times the nodes along the `chosen` axes: in the same box, or else with
/// the same spacing. Each gains an even number, so that a larger box keeps the old nodes.
fn with_more_nodes(grid: &Grid, chosen: [bool; 3], factor: f64, keeps_box: bool) -> Grid {
    let side = |&axis: &Axis| match grid.side(axis) {
        old if old == 1 || !chosen[axis as usize] => old,
        old => old + 2 * (old as f64 * (factor - 1.0) / 2.0).ceil() as usize,
    };
    let spacing = |axis: &Axis| match keeps_box {
        true => grid.spacing(*axis) / (side(axis) as f64 / grid.side(*axis) as f64),
        false => grid.spacing(*axis),
    };
    let axes = grid.axes().iter();
    Grid::new(&axes.clone().map(side).collect::<Vec<_>>(), &axes.map(spacing).collect::<Vec<_>>())
}

/// `hbar` over the greatest kinetic energy of a free particle on `grid`.
fn kinetic_time(simulation: &Simulation, grid: &Grid) -> f64 {
    let squares =
        grid.resolved_axes().map(|axis| (std::f64::consts::PI / grid.spacing(axis)).powi(2));
    let physics = simulation.physics();
    2.0 * physics.mass / (physics.hbar * squares.sum::<f64>())
}
