//! `observables.csv`, and the trust warnings that are checked with each of its rows.

use std::fs::File;
use std::path::PathBuf;

use indicatif::ProgressBar;
use super_hydro_models::Simulation;
use super_hydro_models::analysis::{self, Trust, Warning};

use super::folder::{Folder, cannot_write};
use crate::failure::Failure;

pub struct Series {
    writer: csv::Writer<File>,
    path: PathBuf,
    with_spectra: bool,
    has_header: bool,
    trust: Trust,
    logged: Vec<&'static str>,
}

impl Series {
    pub fn new(folder: &Folder, with_spectra: bool) -> Result<Series, Failure> {
        let (file, path) = folder.series()?;
        let (writer, trust) = (csv::Writer::from_writer(file), Trust::default());
        Ok(Series { writer, path, with_spectra, has_header: false, trust, logged: Vec::new() })
    }

    /// Writes a row and logs each new warning above `bar`. Fails if the run has blown up.
    pub fn sample(
        &mut self,
        simulation: &mut Simulation,
        bar: &ProgressBar,
    ) -> Result<(), Failure> {
        let observables = analysis::observe(simulation)?;
        let mut columns = observables.columns();
        columns.insert(1, ("step".into(), simulation.steps() as f64));
        columns.push(("vortices".into(), analysis::live_vortices(simulation)?.len() as f64));
        if self.with_spectra {
            let field = simulation.field()?;
            let spectra = analysis::spectra(simulation, &field);
            columns.extend([
                ("incompressible_energy".into(), spectra.incompressible_energy),
                ("compressible_energy".into(), spectra.compressible_energy),
                ("quantum_pressure_energy".into(), spectra.quantum_pressure_energy),
            ]);
        }
        self.write(&columns).map_err(|error| cannot_write(&self.path, error))?;
        for warning in self.trust.check(simulation, &observables)? {
            if !self.logged.contains(&warning.code) {
                self.logged.push(warning.code);
                bar.suspend(|| tracing::warn!("{}", warning.message));
            }
        }
        Ok(())
    }

    /// Each kind of warning that the run has met.
    pub fn warnings(&self) -> &[Warning] {
        self.trust.seen()
    }

    fn write(&mut self, columns: &[(String, f64)]) -> csv::Result<()> {
        if !std::mem::replace(&mut self.has_header, true) {
            self.writer.write_record(columns.iter().map(|(name, _)| name))?;
        }
        self.writer.write_record(columns.iter().map(|(_, value)| shortest(*value)))?;
        Ok(self.writer.flush()?)
    }
}

/// Text that reads back as the same number: counts without a point, and tiny values with an exponent.
fn shortest(value: f64) -> String {
    let text = format!("{value:?}");
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}
