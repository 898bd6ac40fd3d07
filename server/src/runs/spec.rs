//! What to run: everything that decides the result.

use std::collections::BTreeSet;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use super_hydro_kernels::{BackendChoice, Precision, Selector};
use super_hydro_models::stages::Goal;
use super_hydro_models::{Model, Value};

use super::drawing::{self, LineOfSight};
use super::files;
use crate::config::Settings;
use crate::failure::Failure;

/// Where a run ends. `run.toml` stores the variants by name.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopCondition {
    Steps(u64),
    Time(f64),
    GroundState,
    /// At the end of the model's stages.
    Stages,
}

/// A run, as its record stores it.
pub struct RunSpec {
    pub model: Model,
    /// Where the model's relative paths start.
    pub files: PathBuf,
    /// Later ones win.
    pub values: Vec<(String, Value)>,
    pub precision: Precision,
    /// Where the run that this one resumes or repeats was computed.
    pub earlier_backend: Option<BackendChoice>,
    pub stop: StopCondition,
    /// Whether the ground state comes before the steps or the time.
    pub minimises_first: bool,
    /// How many Bogoliubov modes of the ground state to find.
    pub modes: Option<NonZeroU32>,
    pub trajectories: Option<NonZeroU32>,
    /// Whether to estimate the errors.
    pub converge: bool,
    /// An array, or the folder of another run.
    pub initial: Option<PathBuf>,
    pub output: OutputSpec,
}

impl RunSpec {
    /// What to play in place of the model's stages, unless those are the run.
    pub fn goals(&self) -> Option<Vec<Goal>> {
        let last = match self.stop {
            StopCondition::Steps(steps) => Goal::Steps(steps),
            StopCondition::Time(time) => Goal::Time(time),
            StopCondition::GroundState => Goal::GroundState,
            StopCondition::Stages => return None,
        };
        Some(self.minimises_first.then_some(Goal::GroundState).into_iter().chain([last]).collect())
    }

    /// Whether it is played as stages: it has several parts, must land on given times, or has a tolerance.
    pub fn is_staged(&self) -> bool {
        let counts_time = self.output.every_time.or(self.output.sample_every_time).is_some();
        let is_prepared = || self.minimises_first || self.model.has_tolerance(&self.values);
        match self.stop {
            StopCondition::Stages => true,
            StopCondition::Time(_) => counts_time || is_prepared(),
            // A stage's search keeps no checkpoint of its own, which could hold only one trajectory.
            StopCondition::GroundState => self.trajectory_count() > 1,
            StopCondition::Steps(_) => is_prepared(),
        }
    }

    pub fn trajectory_count(&self) -> usize {
        self.trajectories.map_or(1, |count| count.get() as usize)
    }

    /// The names of the `.npy` files that it writes beside the field.
    pub fn arrays(&self) -> Vec<&str> {
        self.model.reservoirs().into_iter().chain(self.modes.map(|_| files::MODES)).collect()
    }

    pub fn check_ensemble(&self) -> Result<(), Failure> {
        let flags = [("--converge", self.converge), ("--modes", self.modes.is_some())];
        match flags.into_iter().find(|(_, is_given)| *is_given && self.trajectory_count() > 1) {
            Some((flag, _)) => Err(Failure::input(format!(
                "{flag} takes one trajectory, so it does not combine with --trajectories. Leave out one."
            ))),
            None => Ok(()),
        }
    }

    /// A run keeps the back end that it had, where that works, unless a flag names another.
    pub fn selector(&self, settings: &Settings) -> Result<Selector, Failure> {
        use BackendChoice::{Cpu, Cuda, PreferCuda};
        settings.selector_for(match (settings.backend_choice()?, self.earlier_backend) {
            (named @ (Cpu | Cuda), _) if settings.is_from_flag("compute.backend") => named,
            (Cuda, Some(Cuda)) => Cuda,
            (_, Some(Cuda)) => PreferCuda,
            (_, Some(earlier)) => earlier,
            (configured, None) => configured,
        })
    }
}

/// What to store, and which checks may fail.
#[derive(Debug, Clone, Default)]
pub struct OutputSpec {
    pub every: Option<NonZeroU64>,
    pub sample_every: Option<NonZeroU64>,
    /// The twins of those two, which count time.
    pub every_time: Option<Value>,
    pub sample_every_time: Option<Value>,
    /// Whether the grid may grow, although the model has no flight of its own.
    pub may_expand: bool,
    pub spectra: bool,
    /// A relative path starts at the run's folder, so that the folder can be moved.
    pub picture: Option<PathBuf>,
    /// The axis along which the picture looks, as a camera would.
    pub camera: Option<LineOfSight>,
    pub movie: Option<PathBuf>,
    pub allowed: Vec<String>,
}

impl OutputSpec {
    pub fn has_snapshots(&self) -> bool {
        self.every.is_some() || self.every_time.is_some()
    }

    /// The times between snapshots and between rows, in the unit of `model`.
    pub fn periods(&self, model: &Model) -> Result<[Option<f64>; 2], Failure> {
        let period = |flag: &str, time: Option<Value>| {
            let period = time.map(|time| model.duration(time)).transpose();
            period.map_err(|problem| Failure::input(format!("{flag}: {problem}")))
        };
        Ok([
            period("--every-time", self.every_time)?,
            period("--sample-every-time", self.sample_every_time)?,
        ])
    }

    /// Fails if it asks for what `model` cannot give.
    pub fn check_for(&self, model: &Model) -> Result<(), Failure> {
        self.periods(model)?;
        if model.dimensions() < 3 && self.camera.is_some_and(|axis| axis != LineOfSight::Z) {
            let problem = "--camera: only a model of three dimensions can be seen from the side. \
                           Leave out the axis.";
            return Err(Failure::input(problem));
        }
        Ok(())
    }

    /// The codes that this allows and those of `others`, each once.
    pub fn allowed_with(&self, others: &[String]) -> Vec<String> {
        let codes: BTreeSet<_> = others.iter().chain(&self.allowed).cloned().collect();
        codes.into_iter().collect()
    }

    /// Fails now if a drawing could not be written at the end, or would replace a file unasked.
    pub fn check_drawings(&self, folder: &Path, may_replace: bool) -> Result<(), Failure> {
        type PathCheck = fn(&Path) -> Result<(), String>;
        let drawings: [(_, _, PathCheck); 2] = [
            ("--picture", &self.picture, drawing::check_picture),
            ("--movie", &self.movie, drawing::check_movie),
        ];
        for (flag, path, check) in drawings {
            let Some(path) = path.as_ref().map(|path| folder.join(path)) else { continue };
            let refuse = |problem| Failure::input(format!("{flag} {}: {problem}", path.display()));
            check(&path).map_err(refuse)?;
            if path.is_dir() || path.exists() && !may_replace {
                return Err(refuse("it exists. Name another file, or add --force.".into()));
            }
            tempfile::tempfile_in(path.parent().unwrap_or(folder)).map_err(|error| {
                refuse(format!(
                    "cannot write there: {error}. Name a folder that exists, and is yours."
                ))
            })?;
        }
        if self.picture.is_some() && self.picture == self.movie {
            return Err(Failure::input("--picture and --movie name the same file. Change one."));
        }
        Ok(())
    }
}
