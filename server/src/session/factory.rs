//! Makes simulations, within the server's limits.

use std::cell::Cell;

use super_hydro_client::wire::{Code, Values};
use super_hydro_kernels::{Precision, Selector};
use super_hydro_models::analysis::Origin;
use super_hydro_models::{Catalog, Files, MemoryUse, Model, OnProgress, Simulation, Start, stages};

use super::background::{Built, FirstLook, StartJob};
use super::convert::{self, ParameterValues};
use super::error::SimulationError;
use super::limits::Limits;
use super::save_file::ModelChoices;
use super::save_folder::SaveFolder;
use crate::box_values;

/// Names a client's text in errors.
const ORIGIN: &str = "model";

/// The values that config and flags give a model.
pub type Configured = Box<dyn Fn(&Model) -> Result<ParameterValues, String> + Send>;

/// What a server computes, and on what.
pub struct Setup {
    pub selector: Selector,
    pub precision: Precision,
    pub catalog: Catalog,
    /// The default model, which need not be in the catalog.
    pub model: Model,
    pub configured: Configured,
    pub choices: ModelChoices,
}

impl Setup {
    /// The models that clients may name.
    pub fn models(&self) -> impl Iterator<Item = &Model> {
        let others = self.catalog.models().iter();
        let is_listed = others.clone().any(|model| model.name() == self.model.name());
        let own = |model| if Model::name(model) == self.model.name() { &self.model } else { model };
        (!is_listed).then_some(&self.model).into_iter().chain(others.map(own))
    }
}

/// What it takes to start a simulation again.
#[derive(Debug, Clone)]
pub struct SimulationSpec {
    pub model: Model,
    pub settings: ParameterValues,
}

pub struct SimulationFactory {
    pub setup: Setup,
    pub limits: Limits,
    pub saves: Option<SaveFolder>,
    /// The estimated bytes of the simulations but the one at hand.
    pub others_memory: usize,
    /// How many simulations share the memory for rewinding.
    pub simulations: usize,
    /// What the work at hand needs before it can be done.
    pub job: Cell<Option<StartJob>>,
    /// The outcome of that job, while the work is tried again.
    pub built: Cell<Option<Built>>,
    /// That of the simulation which was last handed out.
    pub first_look: Cell<FirstLook>,
}

impl SimulationFactory {
    /// The model that a client names, or sends as text.
    pub fn choose(&self, name: Option<&str>, text: Option<&str>) -> Result<Model, SimulationError> {
        match (name, text) {
            (name, None) => self.model(name),
            (None, Some(text)) => Ok(Model::from_text(text, ORIGIN, Files::Forbidden)?),
            _ => Err(SimulationError::refused(Code::Input, "Give a model or a text, not both.")),
        }
    }

    /// The model of that name, as its file now stands, or the default one. It never opens a path
    /// that a client gave.
    fn model(&self, name: Option<&str>) -> Result<Model, SimulationError> {
        let default = &self.setup.model;
        let model = match name {
            Some(name) if !name.eq_ignore_ascii_case(default.name()) => {
                self.setup.catalog.get(name)?
            }
            _ => default.clone(),
        };
        Ok(model.path().and_then(|path| Model::from_file(path).ok()).unwrap_or(model))
    }

    /// The model at its configured values, with a client's `values` over them.
    pub fn spec(&self, model: Model, values: &Values) -> Result<SimulationSpec, SimulationError> {
        let configured = (self.setup.configured)(&model);
        let mut settings =
            configured.map_err(|text| SimulationError::refused(Code::Input, text))?;
        let given = convert::settings(values)?;
        box_values::check(&model, &given)?;
        settings.extend(given);
        Ok(SimulationSpec { model, settings })
    }

    pub fn build(&self, spec: &SimulationSpec) -> Result<Simulation, SimulationError> {
        let Setup { selector, precision, .. } = &self.setup;
        self.start(Start::new(&spec.model, &spec.settings, selector, *precision)?)
    }

    pub fn start(&self, start: Start) -> Result<Simulation, SimulationError> {
        let (model, memory) = (start.model().name().into(), self.estimate(start.nodes()?));
        let work = Box::new(|progress: &mut OnProgress<'_>| {
            let mut simulation = start.run_with(progress)?;
            stages::open(&mut simulation, &mut |search| progress(search.progress()))?;
            Ok(simulation)
        });
        self.defer(StartJob { model, memory, search: None, origin: Origin::Model, work })
    }

    /// Leaves `job` to be done in the background, and gives its outcome when asked again after that.
    /// So a caller must change nothing before it calls this.
    pub fn defer(&self, job: StartJob) -> Result<Simulation, SimulationError> {
        let (simulation, look) = self.built.take().unwrap_or_else(|| {
            self.job.set(Some(job));
            Err(SimulationError::Deferred)
        })?;
        self.first_look.set(look);
        Ok(simulation)
    }

    /// Refuses a spec whose grid is past a limit, unless it needs no more than the `present` one.
    pub fn admit(
        &self,
        spec: &SimulationSpec,
        present: Option<&Simulation>,
    ) -> Result<(), SimulationError> {
        let grid = spec.model.grid(&spec.settings)?;
        let points = grid.sides().into_iter().fold(1, usize::saturating_mul);
        let memory = self.estimate(points.saturating_mul(fields(&spec.model)));
        let Limits { grid_points, memory_mb, .. } = self.limits;
        let problem = if present.is_some_and(|present| memory <= self.memory_of(present)) {
            return Ok(());
        } else if points > grid_points {
            format!("has over {grid_points} points (limits.grid_points)")
        } else if memory.saturating_add(self.others_memory) >> 20 >= memory_mb {
            format!("would take the simulations past {memory_mb} MB (limits.memory_mb)")
        } else {
            return Ok(());
        };
        let sides = grid.to_string().replace('×', "by");
        let text = format!("A {sides} grid {problem}. Choose a smaller one.");
        Err(SimulationError::refused(Code::Limit, text))
    }

    /// The bytes in which one simulation may keep its past.
    pub fn rewind_bytes(&self) -> usize {
        self.limits.rewind_mb.saturating_mul(1 << 20) / self.simulations.max(1)
    }

    pub fn memory_of(&self, simulation: &Simulation) -> usize {
        self.estimate(simulation.grid().points() * fields(simulation.model()))
    }

    /// The bytes of a simulation whose field has so many values: its nodes times its [`fields`].
    pub fn estimate(&self, values: usize) -> usize {
        MemoryUse::Live { components: 1, precision: self.setup.precision }.bytes(values)
    }
}

/// How many arrays of the grid's size a model's state has.
pub fn fields(model: &Model) -> usize {
    model.components() + model.reservoirs().len()
}
