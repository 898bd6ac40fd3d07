//! A model at given values: its numbers, and the expressions from which its tables are built.
//!
//! A compiled model is small and quick to make. It keeps nothing of the grid's size, but for the tables
//! of the model's own observables.

mod dispersion;
mod drive_step;
mod dynamics;
mod folding;
mod guess;
mod histories;
mod initial;
mod local;
mod measures;
mod non_local;
mod point;
mod scalars;
mod stage;
mod start_field;
mod state;
mod term;
mod time_functions;
mod time_step;
pub(crate) mod wall_step;
mod workload;

use std::sync::{Mutex, OnceLock};

use num_complex::Complex64;
use super_hydro_kernels::{Axis, Grid, Groups, Terms, Threads};

pub(crate) use initial::InitialState;
pub(crate) use measures::Circle;
pub(crate) use scalars::Scalars;
pub(crate) use stage::{Stage, after_ramps};
pub(crate) use time_functions::TimeFunctions;
pub(crate) use time_step::two_digits;

use crate::error::{Error, Result};
use crate::file::{Formulas, Settings};
use crate::fingers::Spring;
use crate::formula::{Expression, Folded, Formula, Ramp, Uses};
use crate::key_error::KeyError;
use initial::Survey;
use local::Local;
use measures::Measures;
use non_local::NonLocalTerms;

pub(crate) struct CompiledModel {
    pub settings: Settings,
    pub grid: Grid,
    pub scalars: Scalars,
    /// One for each component.
    pub dispersions: Vec<Expression>,
    pub local: Local,
    pub non_local: NonLocalTerms,
    pub time_functions: TimeFunctions,
    pub start: InitialState,
    /// Those that build its tables.
    threads: Threads,
    folded: Folded,
    /// The same with each continuous ramp as a function of time, while a stage has any.
    ramped: Option<Folded>,
    /// The longest step that resolves the drive, once it has been asked for.
    drive_step: OnceLock<f64>,
    /// The same for the walls, if the usual step is too long for them.
    wall_step: OnceLock<Option<f64>>,
    /// The potentials' tables that the search for walls has built, until the terms take them.
    searched_planes: Mutex<Vec<Option<Vec<f64>>>>,
    /// These are found when they are first needed.
    measures: OnceLock<Result<Measures, KeyError>>,
    amplitudes: OnceLock<Result<Vec<Expression>, KeyError>>,
    survey: OnceLock<Result<Survey, KeyError>>,
}

impl CompiledModel {
    /// The compiled model at time 0.
    pub fn new(settings: &Settings) -> Result<CompiledModel> {
        CompiledModel::with_ramps(settings, &[], 0.0)
    }

    /// The compiled model that takes over from this one at time `now`.
    pub fn changed(&self, settings: &Settings, now: f64) -> Result<CompiledModel> {
        let mut next =
            CompiledModel::with_ramps(settings, &self.folded.ramps, now)?.built_by(&self.threads);
        let scales = |compiled: &CompiledModel| {
            (compiled.grid, compiled.scalars.hbar, compiled.scalars.mass)
        };
        let has_same_start =
            (&self.start, self.grid, self.is_fed()) == (&next.start, next.grid, next.is_fed());
        if has_same_start && !self.start.is_guessed() {
            next.survey = self.survey.clone();
        }
        if (&self.local, &self.time_functions, &self.dispersions, scales(self))
            == (&next.local, &next.time_functions, &next.dispersions, scales(&next))
        {
            (next.drive_step, next.wall_step) = (self.drive_step.clone(), self.wall_step.clone());
        }
        Ok(next)
    }

    /// The same, where these `threads` build its tables. A new one has only its caller's.
    pub fn built_by(self, threads: &Threads) -> CompiledModel {
        CompiledModel { threads: threads.clone(), ..self }
    }

    /// How far each `integral` has come.
    pub fn ramps(&self) -> &[Ramp] {
        &self.folded.ramps
    }

    /// The compiled model whose integrals go on from `ramps` at time `now`.
    pub fn with_ramps(settings: &Settings, ramps: &[Ramp], now: f64) -> Result<CompiledModel> {
        let grid = settings.grid()?;
        let formulas = settings.model.formulas();
        let inputs = settings.inputs(&grid, Spring::start(settings, &grid));
        let (grid, linear) = (settings.staged.grid(grid), &settings.staged.ramps);
        let folded = folding::fold(settings, &inputs, &[], (ramps, now));
        let ramped =
            (!linear.is_empty()).then(|| folding::fold(settings, &inputs, linear, (ramps, now)));
        let build = || {
            let in_time = ramped.as_ref().unwrap_or(&folded);
            let local = Local::new(formulas, in_time, &grid)?;
            let mut scalars = Scalars::new(formulas, &folded, settings, local.has_source())?;
            if !settings.is_line() && in_time.expression(&formulas.rotation).constant().is_none() {
                (scalars.rotation, scalars.is_rotation_driven) = (0.0, true);
            }
            if !settings.is_in_flight() {
                scalars.add_bath(formulas, in_time)?;
            }
            let non_local = NonLocalTerms::new(formulas, in_time, settings.is_line())?;
            let time_functions = TimeFunctions::new(
                formulas,
                in_time,
                scalars.is_rotation_driven,
                local.inputs.clone(),
            );
            time_functions.check(now)?;
            Ok((scalars, local, non_local, time_functions, InitialState::new(formulas, &folded)?))
        };
        let (scalars, local, non_local, time_functions, start) =
            build().map_err(|key_error| settings.model.locate(key_error))?;
        let dispersions = formulas.components.iter().map(|one| folded.expression(&one.dispersion));
        let dispersions = dispersions.collect();
        let settings = settings.clone();
        let drive_step = OnceLock::new();
        let compiled = CompiledModel {
            settings,
            grid,
            scalars,
            dispersions,
            local,
            non_local,
            time_functions,
            start,
            threads: Threads::default(),
            folded,
            ramped,
            drive_step,
            wall_step: OnceLock::new(),
            searched_planes: Mutex::default(),
            amplitudes: OnceLock::new(),
            survey: OnceLock::new(),
            measures: OnceLock::new(),
        };
        measures::circles(compiled.formulas(), &compiled.folded, &grid)
            .map_err(|key_error| compiled.locate(key_error))?;
        Ok(compiled)
    }

    pub fn formulas(&self) -> &Formulas {
        self.settings.model.formulas()
    }

    /// One of the model's formulas, at this compiled model's values.
    pub fn expression(&self, formula: &Formula) -> Expression {
        self.ramped.as_ref().unwrap_or(&self.folded).expression(formula)
    }

    /// They are built at the first call, and checked at its time, `now`.
    pub fn measures(&self, now: f64) -> Result<&Measures> {
        let built = self.measures.get_or_init(|| {
            let circles = measures::circles(self.formulas(), &self.folded, &self.grid)?;
            let in_time = self.ramped.as_ref().unwrap_or(&self.folded);
            Measures::new(self.formulas(), in_time, &self.grid, circles, now, &self.threads)
        });
        built.as_ref().map_err(|key_error| self.locate(key_error.clone()))
    }

    /// The grid that formulas and fingers see, which does not grow in flight.
    pub fn own_grid(&self) -> Grid {
        self.settings.grid().unwrap_or(self.grid)
    }

    pub fn components(&self) -> usize {
        self.dispersions.len()
    }

    pub fn reservoirs(&self) -> usize {
        self.local.rates.len()
    }

    /// Which components share a norm.
    pub fn groups(&self) -> Groups {
        self.local.groups()
    }

    /// Whether atoms are lost or fed, or there is a reservoir.
    pub fn is_open(&self) -> bool {
        self.local.first_open().is_some() || self.scalars.bath_rate > 0.0
    }

    /// Whether a source or a bath can fill an empty field.
    pub fn is_fed(&self) -> bool {
        self.has_source() || self.scalars.bath_rate > 0.0
    }

    pub fn may_start_empty(&self) -> bool {
        self.is_fed() || self.start.has_wigner_noise
    }

    /// Whether it has a warm bath or a Wigner start.
    pub fn has_noise(&self) -> bool {
        self.scalars.bath.is_some_and(|bath| bath.is_noisy) || self.start.has_wigner_noise
    }

    /// It chooses the noise of the bath and of a Wigner start.
    pub fn seed(&self) -> u64 {
        self.settings.number("seed") as i64 as u64
    }

    pub fn has_source(&self) -> bool {
        self.local.has_source()
    }

    /// Whether no local term varies along `axis`.
    pub fn is_uniform_along(&self, axis: Axis) -> bool {
        self.local.all().all(|one| !one.expression.depends_on(Uses::along(axis)))
    }

    /// Whether any component has an F.
    pub fn has_typed_interaction(&self) -> bool {
        self.local.interactions.iter().any(Option::is_some)
    }

    /// Ω at `time`, whether or not it is driven.
    pub fn rotation_at(&self, time: f64) -> f64 {
        self.scalars.rotation + self.time_functions.at(time, &mut Vec::new()).rotation
    }

    /// The value of one of the model's definitions, if it is constant.
    pub fn defined(&self, name: &str) -> Option<f64> {
        self.folded.named(&self.formulas().graph, name)
    }

    /// The expression of each of the model's predictions that holds, given what was measured at the start.
    pub fn predictions(&self, start: &[f64], now: f64) -> Vec<Option<Expression>> {
        let Formulas { graph, theory, .. } = self.formulas();
        if theory.is_empty() {
            return Vec::new();
        }
        let grid = self.own_grid();
        let mut inputs = self.settings.inputs(&grid, Spring::start(&self.settings, &grid));
        inputs.extend(start);
        let folded = Folded::new(graph, &inputs, self.ramps(), now, self.settings.is_line());
        let holds = |when| folded.value(when).abs() > 0.0;
        theory.iter().map(|one| holds(&one.when).then(|| folded.expression(&one.formula))).collect()
    }

    /// The terms, with each potential less its offset, if it has one. They are checked at time `now`.
    pub fn terms(&self, offsets: &[f64], now: f64) -> Result<Terms> {
        let built = self.searched_planes.lock().map(|mut planes| std::mem::take(&mut *planes));
        let terms =
            self.local.terms(&self.grid, offsets, now, built.unwrap_or_default(), &self.threads);
        terms.and_then(|terms| self.check_at_start(now).map(|()| terms)).map_err(|f| self.locate(f))
    }

    /// Fails if a formula is not finite at `time`.
    pub fn check_at(&self, time: f64) -> Result<()> {
        self.time_functions.check(time).map_err(|key_error| self.locate(key_error))?;
        self.terms(&[], time).map(drop)
    }

    /// Builds each table in turn, to find what is wrong with it.
    pub fn check_tables(&self) -> Result<()> {
        self.dynamics(self.kinetic_time()?, self.dispersion_tables()?)?;
        self.terms(&[], 0.0)?;
        self.measures(0.0)?;
        let (mut start, mut imprint) = (self.raw_start()?, self.imprint());
        let mut plane = vec![Complex64::ZERO; self.grid.ny * self.grid.nz];
        for component in 0..self.components() {
            for ix in 0..self.grid.nx {
                start.fill(component, ix, &mut plane)?;
                imprint.apply(component, ix, &mut plane)?;
            }
        }
        let mut plane = vec![0.0; plane.len()];
        for reservoir in 0..self.reservoirs() {
            (0..self.grid.nx).try_for_each(|ix| start.fill_reservoir(reservoir, ix, &mut plane))?;
        }
        Ok(())
    }

    pub fn locate(&self, key_error: KeyError) -> Error {
        self.settings.model.locate(key_error)
    }
}
