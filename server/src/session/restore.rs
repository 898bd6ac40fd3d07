//! Finds a saved simulation, and builds it again.

use std::path::Path;

use super_hydro_client::wire::Code;
use super_hydro_models::analysis::Origin;
use super_hydro_models::{OnProgress, Simulation};

use super::background::StartJob;
use super::error::{SimulationError, catch_panic};
use super::factory::{SimulationFactory, SimulationSpec, fields};
use super::save_file::{FORMAT, Save};

/// A save, with the simulation that has been built from it.
pub struct Restored {
    pub simulation: Simulation,
    pub save: Save,
}

impl SimulationFactory {
    /// The save of that name, if there is one.
    pub fn find_save(&self, name: &str) -> Result<Option<Save>, SimulationError> {
        let Some(saves) = &self.saves else { return Ok(None) };
        let bytes = saves.read(name).map_err(|error| format!("cannot be read: {error}."));
        let save = bytes.and_then(|bytes| bytes.map(|bytes| FORMAT.decode(&bytes)).transpose());
        let refuse = |problem| SimulationError::refused(Code::Input, format!("Its file {problem}"));
        Ok(save.map_err(refuse)?.map(|(_, save)| save))
    }

    /// Builds what was saved, within the limits, to take the place of `present`.
    pub fn restore(
        &self,
        save: Save,
        present: Option<&Simulation>,
    ) -> Result<Restored, SimulationError> {
        let simulation = catch_panic(|| {
            let model = save.model.model(&save.files, Path::new(""))?;
            self.admit(
                &SimulationSpec { model: model.clone(), settings: save.state.settings().into() },
                present,
            )?;
            let (selector, precision) = (self.setup.selector.clone(), self.setup.precision);
            let nodes = model.grid(save.state.settings())?.points() * fields(&model);
            let (name, state) = (model.name().into(), save.state.clone());
            let work = Box::new(move |_: &mut OnProgress<'_>| {
                if state.precision() == precision {
                    Simulation::restored(&model, &state, selector)
                } else {
                    Simulation::recast(&model, &state, &[], selector, precision)
                }
            });
            let mut simulation = self.defer(StartJob {
                search: None,
                model: name,
                memory: self.estimate(nodes),
                origin: Origin::Given,
                work,
            })?;
            simulation.lift_all();
            simulation.check_finite()?;
            Ok(simulation)
        });
        Ok(Restored { simulation: simulation.map_err(SimulationError::without_restart)?, save })
    }

    /// Sets aside a save that failed to load, and says so. One that is only past a limit stays.
    pub fn give_up_save(&self, name: &str, error: &SimulationError) -> String {
        let refusal = error.refusal();
        let saves = self.saves.as_ref().filter(|_| refusal.code != Code::Limit);
        let fate = match saves.map(|saves| saves.set_aside(name)) {
            Some(Ok(path)) => {
                tracing::warn!("the save of {name:?} is now {}", path.display());
                "has been set aside"
            }
            _ => "is still kept",
        };
        format!("The saved simulation could not be brought back, and {fate}. {}", refusal.text)
    }
}

impl Restored {
    pub fn notice(&self) -> String {
        let title = &self.save.title;
        format!("\"{title}\" is back as it was left. Reset starts it again.")
    }
}
