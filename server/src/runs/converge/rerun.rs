//! Does a run again with other steps or on another grid, and keeps only its last state.

use super_hydro_kernels::{Complex64, Grid, Precision};
use super_hydro_models::analysis::{observe, resampled};
use super_hydro_models::stages::{self, Goal, Stepping, Trial};
use super_hydro_models::{Error, Options, Simulation, Start};

use crate::failure::Failure;
use crate::runs::interrupt;
use crate::runs::series::{self, SeriesRow};
use crate::runs::spec::RunSpec;

/// About how many nodes are stepped between two looks for an interrupt.
const NODES_IN_A_BATCH: usize = 1 << 23;

/// How a rerun differs from the run.
#[derive(Clone, Copy)]
pub struct Variation<'a> {
    pub grid: Grid,
    /// Each step is cut into so many.
    pub divisions: u64,
    /// Those of the run, for each stage that takes time. With none it finds them itself.
    pub steppings: &'a [Stepping],
    /// The relative size of the noise that is added before the first step.
    pub noise: f64,
}

/// The last state of a run.
pub struct Outcome {
    pub row: SeriesRow,
    field: Vec<Complex64>,
    grid: Grid,
    pub steppings: Vec<Stepping>,
    /// The axes along which the fluid was clear of the edge, as its steps began.
    pub localised: [bool; 3],
}

impl Outcome {
    pub fn of(simulation: &mut Simulation, spec: &RunSpec) -> Result<Outcome, Failure> {
        let now = observe(simulation)?;
        Ok(Outcome {
            row: series::row_and_vortices(simulation, &now, spec.output.spectra)?.0,
            field: simulation.field()?,
            grid: simulation.grid(),
            steppings: Vec::new(),
            localised: stages::localised_axes(simulation)?,
        })
    }

    /// The relative distance between the densities, where `other` has the same box.
    pub fn distance(&self, other: &Outcome) -> Result<f64, Failure> {
        let theirs = resampled(other.field.clone(), &other.grid, &self.grid)?;
        let pairs = self.field.iter().zip(&theirs);
        let gap: f64 = pairs.map(|(own, other)| (own.norm_sqr() - other.norm_sqr()).powi(2)).sum();
        let size: f64 = self.field.iter().map(|value| value.norm_sqr().powi(2)).sum();
        Ok((gap / size.max(f64::MIN_POSITIVE)).sqrt())
    }
}

/// `run` is the run itself, at its end. `options` are those of its start. After an interrupt there
/// is no outcome.
pub fn rerun(
    (spec, run): (&RunSpec, &Simulation),
    mut options: Options,
    variation: Variation,
) -> Result<Option<Outcome>, Failure> {
    let Variation { grid, divisions, mut noise, .. } = variation;
    if let Some(initial) = options.initial.take() {
        options.initial = Some(initial.carried(&run.unexpanded_grid(), &grid)?.0);
    }
    let start = Start::new(&spec.model, &spec.values, run.selector(), spec.precision)?;
    let simulation = &mut start.run_on(grid, options)?;
    let timed = |goal| if let Goal::Steps(_) = goal { Goal::Time(run.time()) } else { goal };
    if let Some(goals) = spec.goals() {
        stages::replace(simulation, goals.into_iter().map(timed).collect());
    }
    let periods = spec.output.periods(&spec.model)?.into_iter().flatten();
    let periods: Vec<f64> = periods.filter(|_| spec.is_staged() && !counts_steps(spec)).collect();
    let (mut steppings, mut localised) = (Vec::new(), None);
    let batch = (NODES_IN_A_BATCH / grid.points()).max(1) as u64;
    while stages::left(simulation) > 0 {
        match stages::begin_next(simulation, &mut |_| !interrupt::is_requested()) {
            Err(Error::Cancelled) => return Ok(None),
            outcome => outcome?,
        };
        if !stages::is_under_way(simulation) {
            continue;
        }
        if localised.is_none() {
            localised = Some(stages::localised_axes(simulation)?);
        }
        add_noise(simulation, std::mem::take(&mut noise))?;
        let stepping = match variation.steppings.get(steppings.len()) {
            Some(given) => *given,
            None if counts_steps(spec) => {
                let own = stages::stepping(simulation)?;
                let order = run.dynamics().order.power();
                let trial = own.trial.map(|trial| Trial { order, review: None, ..trial });
                Stepping { dt: run.dt(), trial, ..own }
            }
            None => stages::stepping(simulation)?,
        };
        steppings.push(stepping);
        stages::set_stepping(simulation, Stepping { divisions, ..stepping });
        while stages::is_under_way(simulation) {
            if interrupt::is_requested() {
                return Ok(None);
            }
            stages::advance(simulation, batch, &periods)?;
            simulation.check_finite()?;
        }
    }
    let outcome = Outcome::of(simulation, spec)?;
    Ok(Some(Outcome { steppings, localised: localised.unwrap_or(outcome.localised), ..outcome }))
}

fn counts_steps(spec: &RunSpec) -> bool {
    spec.goals().is_some_and(|goals| matches!(goals.last(), Some(Goal::Steps(_))))
}

/// A size of noise that is well above rounding.
pub fn small_noise(precision: Precision) -> f64 {
    if precision == Precision::F32 { 1e-4 } else { 1e-6 }
}

/// Multiplies each value by `1 + size u`, with u a number of modulus 1 that follows no symmetry.
fn add_noise(simulation: &mut Simulation, size: f64) -> Result<(), Error> {
    if size == 0.0 {
        return Ok(());
    }
    let mut count = 0u64;
    simulation.solver().rewrite(|_, _, slab| {
        for value in slab {
            count += 1;
            let turns = f64::from(crc32fast::hash(&count.to_le_bytes())) / f64::from(u32::MAX);
            *value *= 1.0 + size * Complex64::cis(std::f64::consts::TAU * turns);
        }
        Ok(())
    })
}
