//! The values of a model's parameters: those that were set, and defaults for the rest.

use super_hydro_kernels::Grid;

use super::parameters::{LENGTHS, SPACINGS, TOLERANCE, alternative, enables_finger};
use super::{Defaults, Formulas, Model, Staged};
use crate::error::Result;
use crate::formula::Folded;
use crate::key_error::KeyError;
use crate::value::Value;

/// The finger's height in units of mu, once another of its parameters brings it in.
const FINGER_HEIGHT: f64 = 5.0;

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub model: Model,
    /// One for each parameter.
    given: Vec<Option<Value>>,
    /// What the grid's formulas come to, by the index of their parameter.
    derived: Vec<(usize, Value)>,
    pub staged: Staged,
}

impl Settings {
    pub fn new(model: &Model, values: &[(String, Value)]) -> Result<Settings> {
        let given = vec![None; model.parameters().len()];
        Settings { model: model.clone(), given, derived: Vec::new(), staged: Staged::default() }
            .with(values)
    }

    fn of(model: &Model, given: Vec<Option<Value>>) -> Settings {
        let mut settings = Settings {
            model: model.clone(),
            given,
            derived: Vec::new(),
            staged: Staged::default(),
        };
        let Formulas { graph, grid, follow_nx, .. } = model.formulas();
        if !grid.is_empty() {
            let inputs = (0..settings.given.len()).map(|index| settings.at(index).in_formulas());
            let folded = Folded::new(graph, &inputs.collect::<Vec<_>>(), &[], 0.0, false);
            let value = |(index, formula): &(_, _)| (*index, Value::Number(folded.value(formula)));
            settings.derived = grid.iter().map(value).collect();
        }
        let width = settings.value("Nx");
        settings.derived.splice(..0, follow_nx.iter().map(|&index| (index, width)));
        settings
    }

    /// These settings and then `values`, each of them checked. A spacing takes the place of an
    /// earlier length, and a length that of an earlier spacing. So do `dt` and `tolerance`.
    pub fn with(&self, values: &[(String, Value)]) -> Result<Settings> {
        let (mut given, mut staged) = (self.given.clone(), self.staged.clone());
        for (name, value) in values {
            let index = self.model.index_of(name)?;
            let parameter = &self.model.parameters()[index];
            let value = parameter.accept(*value)?;
            // x has no other axis to follow, so auto goes back to what the file gives.
            let is_unset = value == Value::Auto && ["dx", "Lx"].contains(&parameter.name.as_str());
            staged.release(&parameter.name);
            given[index] = (!is_unset).then_some(value);
            if let Some(other) = self.alternative_to(index).filter(|_| value != Value::Auto) {
                given[other] = None;
            }
            if ["dt", TOLERANCE].contains(&parameter.name.as_str())
                && value != Value::Auto
                && let Some(tolerance) = self.model.tolerance_index()
            {
                given[if index == tolerance { self.model.index_of("dt")? } else { tolerance }] =
                    None;
            }
        }
        Ok(Settings { staged, ..Settings::of(&self.model, given) })
    }

    /// These settings, with a `change` of what the stages have laid over them.
    pub fn staging(&self, change: impl FnOnce(&mut Staged)) -> Settings {
        let mut settings = self.clone();
        change(&mut settings.staged);
        settings
    }

    pub fn is_in_flight(&self) -> bool {
        self.staged.flight.is_some()
    }

    /// As [`Settings::at`], with each ramp as it stands at `time`.
    pub fn at_time(&self, index: usize, time: f64) -> Value {
        let name = &self.model.parameters()[index].name;
        let ramp = self.staged.ramps.iter().find(|ramp| ramp.name == *name);
        ramp.map_or_else(|| self.at(index), |ramp| Value::Number(ramp.at(time)))
    }

    /// The index of the length for a spacing, and of the spacing for a length.
    fn alternative_to(&self, index: usize) -> Option<usize> {
        let name = alternative(&self.model.parameters()[index].name, self.model.dimensions())?;
        self.model.index_of(name).ok()
    }

    /// Those of these settings that another model accepts.
    pub fn moved_to(&self, model: &Model) -> Settings {
        let given = self.given();
        let kept = model.parameters().iter().map(|parameter| {
            let (_, value) = given.iter().find(|(name, _)| *name == parameter.name)?;
            parameter.accept(*value).ok()
        });
        Settings::of(model, kept.collect())
    }

    /// The values that were set.
    pub fn given(&self) -> Vec<(String, Value)> {
        let pairs = self.model.parameters().iter().zip(&self.given);
        pairs.filter_map(|(parameter, value)| Some((parameter.name.clone(), (*value)?))).collect()
    }

    pub fn at(&self, index: usize) -> Value {
        let parameters = self.model.parameters();
        let is_enabled = || {
            let mut pairs = parameters.iter().zip(&self.given);
            pairs.any(|(one, value)| value.is_some_and(|value| enables_finger(&one.name, value)))
                || self.staged.values.iter().any(|(name, value)| enables_finger(name, *value))
        };
        let parameter = &parameters[index];
        let derived = || self.derived.iter().find(|(own, _)| *own == index).map(|found| found.1);
        if self.alternative_to(index).and_then(|other| self.given[other]?.number()).is_some() {
            return Value::Auto;
        }
        match self.staged.value(&parameter.name).or(self.given[index]).or_else(derived) {
            Some(value) => value,
            None if parameter.name == "finger_V0_mu"
                && self.model.finger_is_optional()
                && is_enabled() =>
            {
                Value::Number(FINGER_HEIGHT)
            }
            None => parameter.default,
        }
    }

    /// The value of a parameter that every model has.
    pub fn value(&self, name: &str) -> Value {
        self.at(self.model.index_of(name).expect("every model has the common parameters"))
    }

    /// As [`Settings::value`], for one that is never "auto".
    pub fn number(&self, name: &str) -> f64 {
        self.value(name).in_formulas()
    }

    /// Whether a user or a stage has given the parameter with this index a value.
    fn is_given(&self, index: usize) -> bool {
        self.staged.value(&self.model.parameters()[index].name).or(self.given[index]).is_some()
    }

    /// Whether anyone has, the file included. Every model has the parameter called `name`.
    pub fn is_set(&self, name: &str) -> bool {
        let is_set = |index| self.is_given(index) || self.model.has_own_default(index);
        self.model.index_of(name).is_ok_and(is_set) && self.value(name) != Value::Auto
    }

    /// The relative error that is to choose the step. The file's own yields to a step that is given.
    pub fn tolerance(&self) -> Result<Option<f64>> {
        let Some(index) = self.model.tolerance_index() else { return Ok(None) };
        let has_step = self.is_set("dt") || self.is_given(self.model.index_of("dt_t_scale")?);
        match self.at(index).number().filter(|_| self.is_given(index) || !has_step) {
            Some(value) if !(value > 0.0 && value <= 0.1) => {
                let problem = "this is the relative error that chooses the time step. Give a \
                               number above 0 and up to 0.1, such as 1e-6.";
                Err(self.model.locate(KeyError::new("parameters.tolerance", problem)))
            }
            tolerance => Ok(tolerance),
        }
    }

    /// Whether nothing sets the time step.
    pub fn leaves_step_open(&self) -> bool {
        self.model.defaults() == Defaults::Current
            && !self.is_set("dt")
            && !self.is_set("dt_t_scale")
    }

    /// Whether a parameter that restarts the simulation has another value in `next`.
    pub fn restarts_for(&self, next: &Settings) -> bool {
        let mut parameters = self.model.parameters().iter().enumerate();
        parameters.any(|(index, one)| one.restarts && self.at(index) != next.at(index))
    }

    /// The numbers that the model's graph is folded with, for a finger that starts at `finger`.
    pub fn inputs(&self, grid: &Grid, finger: [f64; 2]) -> Vec<f64> {
        let parameters = self.model.parameters().iter().enumerate();
        let own = parameters.map(|(index, parameter)| {
            let axis_among = |names: [&str; 3]| {
                grid.axes().iter().find(|&&axis| names[axis as usize] == parameter.name)
            };
            match (axis_among(SPACINGS), axis_among(LENGTHS)) {
                (Some(&axis), _) => grid.spacing(axis),
                (_, Some(&axis)) => grid.length(axis),
                _ => self.at(index).in_formulas(),
            }
        });
        own.chain(if self.is_line() { [finger[0], 0.0] } else { finger }).collect()
    }
}
