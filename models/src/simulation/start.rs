//! Brings a simulation to time 0, as work that can be done on any thread, watched and given up.

use super_hydro_kernels::{
    Backend, Grid, HostField, Precision, Selection, Selector, Solver, StepInputs, magnetising_gains,
};

use super::Simulation;
use super::clocked_solver::ClockedSolver;
use super::densities::Densities;
use super::equation::{Equation, usual_offsets};
use super::initial::Initial;
use super::playing::Playing;
use super::relax::{OnProgress, load_raw_start, relax};
use super::reservoirs::{check_state, first_reservoirs};
use super::saved::Saved;
use super::slabs::Slabs;
use crate::compile::CompiledModel;
use crate::error::{Error, Result};
use crate::file::{Model, Settings};
use crate::fingers::Fingers;
use crate::key_error::KeyError;
use crate::memory;
use crate::observables::magnetisation;
use crate::value::Value;

/// What a simulation needs beyond its model and its parameters.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Replaces the model's start.
    pub initial: Option<Initial>,
}

/// Where the state at time 0 comes from.
#[derive(Clone, Copy)]
pub(super) enum FirstState<'a> {
    OfModel,
    Given(&'a Initial),
    /// The solver is left empty, for this to be restored.
    Saved(&'a Saved),
}

impl<'a> FirstState<'a> {
    fn field(self) -> Option<&'a HostField> {
        if let FirstState::Given(initial) = self { Some(&initial.field) } else { None }
    }
}

/// All that it takes to bring a simulation to time 0.
pub struct Start {
    settings: Settings,
    selector: Selector,
    precision: Precision,
    /// The most bytes that count as available, whatever the machine has.
    memory_limit: Option<u64>,
}

impl Start {
    /// Later `values` win, and their names match in any case.
    pub fn new(
        model: &Model,
        values: &[(String, Value)],
        selector: &Selector,
        precision: Precision,
    ) -> Result<Start> {
        Ok(Start::of(Settings::new(model, values)?, selector.clone(), precision))
    }

    pub(super) fn of(settings: Settings, selector: Selector, precision: Precision) -> Start {
        Start { settings, selector, precision, memory_limit: None }
    }

    pub(crate) fn with_memory_limit(self, bytes: u64) -> Start {
        Start { memory_limit: Some(bytes), ..self }
    }

    pub fn model(&self) -> &Model {
        &self.settings.model
    }

    /// The nodes of all its components.
    pub fn nodes(&self) -> Result<usize> {
        Ok(self.settings.grid()?.points().saturating_mul(self.model().components()))
    }

    /// Computes on `grid`, while formulas and fingers see the grid of the settings. So the problem
    /// stays the same, even where it is written in terms of `dx` or `Lx`.
    pub fn run_on(mut self, grid: Grid, options: Options) -> Result<Simulation> {
        self.settings.staged.grid = Some(grid);
        self.run_from(options.initial.as_ref().map_or(FirstState::OfModel, FirstState::Given))
    }

    pub fn run(self) -> Result<Simulation> {
        self.run_from(FirstState::OfModel)
    }

    /// It fails with [`Error::Cancelled`] once `progress` returns false.
    pub fn run_with(self, progress: &mut OnProgress<'_>) -> Result<Simulation> {
        self.launch(FirstState::OfModel, progress)
    }

    pub(super) fn run_from(self, first: FirstState) -> Result<Simulation> {
        self.launch(first, &mut |_| true)
    }

    /// A start that fails on a GPU is made again on the CPU, unless the GPU was asked for.
    fn launch(&self, first: FirstState, progress: &mut OnProgress<'_>) -> Result<Simulation> {
        self.settings.check_line()?;
        let compiled = CompiledModel::new(&self.settings)?;
        let backend = self.select(&compiled, first)?.backend;
        if !(backend.is_gpu() && self.selector.may_fall_back()) {
            return self.launch_on(&backend, compiled, first, progress);
        }
        match self.launch_on(&backend, compiled, first, progress) {
            Err(Error::Backend(failure)) => {
                let cpu = self.selector.fall_back(failure)?.backend;
                self.launch_on(&cpu, CompiledModel::new(&self.settings)?, first, progress)
            }
            launched => launched,
        }
    }

    fn select(&self, compiled: &CompiledModel, first: FirstState) -> Result<Selection> {
        // The choice may time a step on this grid, which takes less memory than the host's tables.
        memory::check_start(compiled, self.precision, None, self.memory_limit, first.field())?;
        Ok(self.selector.select(&compiled.workload(self.precision))?)
    }

    fn launch_on(
        &self,
        backend: &Backend,
        compiled: CompiledModel,
        first: FirstState,
        progress: &mut OnProgress<'_>,
    ) -> Result<Simulation> {
        let compiled = compiled.built_by(backend.threads());
        let precision = self.precision;
        memory::check_start(&compiled, precision, Some(backend), self.memory_limit, first.field())?;
        let kinetic_time = compiled.kinetic_time()?;
        let dynamics = compiled.dynamics(kinetic_time, compiled.dispersion_tables()?)?;
        let mut solver = Solver::new(backend, compiled.grid, precision, dynamics)?;
        let terms = || compiled.terms(&usual_offsets(&compiled), 0.0);
        // A solver takes reservoirs only once it has their terms.
        if compiled.reservoirs() > 0 {
            solver.set_terms(&terms()?)?;
        }
        let densities = match first {
            FirstState::OfModel => load_own_start(&compiled, &mut solver, kinetic_time, progress)?,
            FirstState::Given(initial) => load_given(&compiled, &mut solver, initial)?,
            FirstState::Saved(saved) => saved.densities.clone(),
        };
        let terms = terms()?;
        solver.set_terms(&terms)?;
        let densities = densities.or_fed(&compiled, &terms);
        let equation = Equation::new(compiled, kinetic_time, densities);
        let compiled = &equation.compiled;
        let mut simulation = Simulation {
            clocked: ClockedSolver::new(backend, solver, compiled),
            fingers: Fingers::new(&compiled.settings, &compiled.own_grid(), equation.scales()),
            equation,
            selector: self.selector.clone(),
            revision: 0,
            playing: Playing::default(),
            ensemble: None,
            batch: None,
        };
        match first {
            FirstState::OfModel => simulation.finish_start()?,
            FirstState::Given(given) => {
                let has_bath = simulation.model().formulas().bath.is_some();
                simulation.clocked.clock.start_hash = has_bath.then(|| given.hash());
                simulation.solver().project()?;
            }
            FirstState::Saved(_) => {}
        }
        Ok(simulation)
    }
}

fn load_own_start(
    compiled: &CompiledModel,
    solver: &mut Solver,
    kinetic_time: f64,
    progress: &mut OnProgress<'_>,
) -> Result<Densities> {
    solver.load_reservoirs(&first_reservoirs(compiled, &[])?)?;
    load_raw_start(compiled, solver)?;
    let precision = solver.precision();
    let mut densities = Densities::of(solver, compiled, precision)?;
    if compiled.start.relax > 0.0 && densities.bulk > 0.0 {
        relax(compiled, solver, densities.scales(compiled), kinetic_time, progress)?;
        densities = Densities::of(solver, compiled, precision)?;
    }
    if let Some(magnetisation) = compiled.start.magnetisation {
        magnetise(compiled, solver, magnetisation)?;
        densities = Densities::of(solver, compiled, precision)?;
    }
    let mut imprint = compiled.imprint();
    if !imprint.is_empty() {
        solver.rewrite(|component, first_x, slab| imprint.apply(component, first_x, slab))?;
    }
    Ok(densities)
}

/// Moves atoms between the components of a spinor, each of which keeps its shape.
fn magnetise(compiled: &CompiledModel, solver: &mut Solver, wanted: f64) -> Result<()> {
    let moments = solver.moments(&StepInputs::default())?;
    let norms: Vec<f64> = moments.iter().map(|one| one.norm).collect();
    let gains = magnetising_gains(&norms, wanted);
    let reached = magnetisation(norms.iter().zip(&gains).map(|(norm, gain)| norm * gain));
    if !(reached - wanted).abs().le(&1e-9) {
        let problem =
            "the components that have atoms cannot give this. Put some atoms in the others.";
        return Err(compiled.locate(KeyError::new("start.magnetisation", problem)));
    }
    solver.rewrite(|component, _, slab| {
        slab.iter_mut().for_each(|value| *value *= gains[component].sqrt());
        Ok(())
    })
}

pub(super) fn load_given(
    compiled: &CompiledModel,
    solver: &mut Solver,
    given: &Initial,
) -> Result<Densities> {
    let mut field = &given.field;
    let densities = Densities::of(&mut field, compiled, solver.precision())?;
    let reservoirs = first_reservoirs(compiled, &given.reservoirs)?;
    if compiled.has_typed_interaction() || compiled.is_open() {
        check_state(compiled, &mut field, &reservoirs, 0.0)?;
    }
    solver.load_reservoirs(&reservoirs)?;
    field.copy_to(solver)?;
    Ok(densities)
}

impl Simulation {
    /// Starts `model`. Later `values` win, and their names match in any case.
    pub fn new(
        model: &Model,
        values: &[(String, Value)],
        selector: impl Into<Selector>,
        precision: Precision,
        options: Options,
    ) -> Result<Simulation> {
        let first = options.initial.as_ref().map_or(FirstState::OfModel, FirstState::Given);
        Start::new(model, values, &selector.into(), precision)?.run_from(first)
    }

    /// The back end on which [`Simulation::new`] would start, and why.
    pub fn selection(
        model: &Model,
        values: &[(String, Value)],
        selector: &Selector,
        precision: Precision,
    ) -> Result<Selection> {
        let start = Start::new(model, values, selector, precision)?;
        start.select(&CompiledModel::new(&start.settings)?, FirstState::OfModel)
    }
}
