//! Changes a live simulation's values or its model.

use super_hydro_client::wire::{Code, Values};
use super_hydro_models::{Change, Model, Simulation};

use super::LiveSimulation;
use super::source::edited_defaults;
use crate::box_values;
use crate::recording::{Action, Cause};
use crate::session::convert;
use crate::session::error::SimulationError;
use crate::session::factory::{SimulationFactory, SimulationSpec};

impl LiveSimulation {
    /// Whether the model has each of these parameters, and takes its value.
    pub fn accepts(&self, values: &Values) -> bool {
        let model = self.simulation.model();
        let accept = |(name, value): &(String, _)| model.parameter(name)?.accept(*value);
        convert::settings(values).is_ok_and(|all| all.iter().all(|one| accept(one).is_ok()))
    }

    fn edit(&mut self, model: &Model, factory: &SimulationFactory) -> Result<(), SimulationError> {
        let unset = edited_defaults(self.simulation.model(), model);
        let mut settings = self.simulation.settings();
        settings.retain(|(name, value)| {
            !unset.contains(name) && model.parameter(name).is_ok_and(|p| p.accept(*value).is_ok())
        });
        factory
            .admit(&SimulationSpec { model: model.clone(), settings }, Some(&self.simulation))?;
        let change = self.simulation.edit_model_with(model, &unset, |start| factory.start(start));
        let change = change.map_err(SimulationError::without_restart)?;
        self.session.source.edit(model);
        self.session.recorder.log.adopt(model);
        let model = self.session.recorder.log.model().clone();
        match change {
            Change::Restarted => self.begin_take(Cause::Edit, factory),
            _ => self.session.recorder.log.note(&self.simulation, Action::Edit { model, unset }),
        }
        self.session.version += 1;
        self.describe(true);
        Ok(())
    }

    pub(super) fn set(
        &mut self,
        values: &Values,
        factory: &SimulationFactory,
    ) -> Result<(), SimulationError> {
        let values = convert::settings(values)?;
        let mut spec = self.session.spec.clone();
        box_values::check(&spec.model, &values)?;
        spec.settings.extend(values.iter().cloned());
        factory.admit(&spec, Some(&self.simulation))?;
        let change = self.simulation.set_many_with(&values, |start| factory.start(start));
        match change.map_err(SimulationError::without_restart)? {
            Change::Restarted => self.begin_take(Cause::Set, factory),
            _ => self.session.recorder.log.note(&self.simulation, Action::Set { values }),
        }
        self.session.recorder.end_rewind(&self.session.reporter);
        self.describe(false);
        Ok(())
    }

    /// A simulation that could take this one's place.
    pub(super) fn build(
        &self,
        model: Model,
        values: &Values,
        factory: &SimulationFactory,
    ) -> Result<Simulation, SimulationError> {
        let spec = factory.spec(model, values)?;
        factory.admit(&spec, Some(&self.simulation))?;
        factory.build(&spec)
    }

    /// Swaps in a simulation of another model.
    pub(super) fn load(
        &mut self,
        simulation: Simulation,
        from_text: bool,
        factory: &SimulationFactory,
    ) {
        self.session.recorder.log.adopt(simulation.model());
        self.session.source.load(simulation.model(), from_text);
        self.replace(simulation, Cause::Load, factory);
    }

    /// Applies a client's text, unless the model is no longer the one that it `replaces`.
    pub(super) fn edit_text(
        &mut self,
        text: &str,
        replaces: Option<&str>,
        factory: &SimulationFactory,
    ) -> Result<(), SimulationError> {
        let running = self.simulation.model().text();
        if replaces.is_some_and(|base| base != running) && text != running {
            let text = "The model has changed since this edit was begun.";
            return Err(SimulationError::refused(Code::Conflict, text));
        }
        self.edit(&factory.choose(None, Some(text))?, factory)
    }

    /// Picks up a saved model file.
    pub fn check_file(&mut self, factory: &SimulationFactory) -> Result<(), SimulationError> {
        let Some(saved) = self.session.source.take_saved() else { return Ok(()) };
        let reloaded = saved.map_err(SimulationError::from).and_then(|model| {
            self.edit(&model, factory).inspect_err(|error| {
                let is_deferred = matches!(error, SimulationError::Deferred);
                self.session.source.unapplied = is_deferred.then(|| model.clone());
            })?;
            if let Some(path) = model.path() {
                tracing::info!("reloaded {}", path.display());
            }
            self.session.reporter.notify("reloaded", format!("{} was reloaded.", model.name()));
            Ok(())
        });
        let model_error = match reloaded {
            Ok(()) => {
                self.check_health()?;
                None
            }
            Err(SimulationError::Refused(refusal)) => Some(refusal.text),
            Err(worse) => return Err(worse),
        };
        if self.session.source.set_error(model_error) {
            self.describe(false);
        }
        Ok(())
    }
}
