//! Reads `[observables]`: the numbers that a model asks to have measured.

use super::section::Section;
use crate::formula::{Builder, Formula, Shape, Uses, is_name};
use crate::key_error::KeyError;
use crate::observables::series_names;

const MOST_OBSERVABLES: usize = 64;
/// The other keys of `summary.json`, columns of a run or a sweep, and arrays of a run's dataset.
const TAKEN: &str = "\
    format super_hydro model backend device precision dimensions Nx Ny Nz dx dy dz dt order tolerance \
    steps step sample_step step_seconds completed ground_state warnings reservoirs components component \
    momentum centre width vortices vortex_components vortex_length vortex_lines \
    vortex_line_components vortex_lines_closed spectra wavenumber compressible incompressible \
    compressible_energy incompressible_energy quantum_pressure_energy units length density files \
    errors convergence expansion_x expansion_y expansion_z modes trajectories trajectory stage \
    stages psi t x y z charge iterations residual condensate_fraction converged status error run";

#[derive(Debug)]
pub(crate) struct Observable {
    pub name: String,
    pub formula: Formula,
}

pub(super) fn read(
    file: &Section,
    shape: Shape,
    reservoirs: &[&str],
    builder: &mut Builder,
) -> Result<Vec<Observable>, KeyError> {
    let section = file.section("observables")?;
    if section.names().count() > MOST_OBSERVABLES {
        let problem = format!("a model has {MOST_OBSERVABLES} of these at most. Remove some.");
        return Err(file.key_error("observables", problem));
    }
    let (series, others) = series_names(shape);
    let mut taken: Vec<&str> = series.iter().map(String::as_str).chain(others).collect();
    taken.extend(TAKEN.split(' ').chain(reservoirs.iter().copied()));
    let mut observables = Vec::new();
    for name in section.names() {
        if !is_name(name) || name.starts_with('_') || name.len() > 64 {
            let problem = "this is not a name. Start with a letter, and go on with letters, digits \
                           or _, up to 64 in all.";
            return Err(section.key_error(name, problem));
        }
        // An average over trajectories has a column NAME_error beside each NAME.
        let is_an_error = name
            .strip_suffix("_error")
            .is_some_and(|of| taken.contains(&of) || section.get(of).is_some());
        if taken.contains(&name) || is_an_error {
            let problem =
                format!("a run already has an output called {name}. Choose another name.");
            return Err(section.key_error(name, problem));
        }
        let text = section.formula(name)?.unwrap_or_default();
        let formula = builder.formula(&section.key(name), &text, Uses::TIME.and(Uses::MEASURED))?;
        observables.push(Observable { name: name.into(), formula });
    }
    Ok(observables)
}
