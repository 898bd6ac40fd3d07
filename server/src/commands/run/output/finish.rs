//! The end of a run: its last state, its summary and its drawings.

use std::io::Write;

use super_hydro_models::{Simulation, io};

use super::super::drawing::{self, Frame};
use super::super::folder;
use super::super::store::Job;
use super::super::summary::Summary;
use super::Output;
use crate::cli;
use crate::failure::Failure;

impl Output {
    /// Writes every file for the state reached, and prints the result. It fails if that state is
    /// not the end.
    pub fn finish(mut self, simulation: &mut Simulation) -> Result<(), Failure> {
        let has_converged = self.outcome.ground_state.is_none_or(|found| found.converged);
        self.outcome.completed = self.steps_left() == 0 && has_converged;
        let summary = self.guarded(|output| output.draft_results(simulation))?;
        self.bar.finish_and_clear();
        // A drawing that fails must not cost the results.
        let home = self.folder.path().to_owned();
        let picture = self.wanted.picture.as_ref().map_or(Ok(()), |path| {
            drawing::write_picture(&Frame::of(simulation)?, &home.join(path))
        });
        self.sampling = None;
        self.folder.establish()?;
        cli::print(format!("{}\nwrote {}", summary.headline(), home.display()))?;
        let movie = self.wanted.movie.as_ref().filter(|_| has_converged).map_or(Ok(()), |path| {
            drawing::write_movie(&home.join(folder::FRAMES), &home.join(path))
        });
        if movie.is_ok() && (self.outcome.completed || self.record.is_none()) {
            self.folder.remove_scaffolding(self.wanted.every.is_some())?;
        }
        picture.and(movie)?;
        if self.outcome.completed { Ok(()) } else { Err(self.interrupted()) }
    }

    fn draft_results(&mut self, simulation: &mut Simulation) -> Result<Summary, Failure> {
        if !self.outcome.completed {
            let state = self.state(simulation)?;
            self.writer().send(Job::Fields(None, state))?;
            // This row follows the checkpoint, so a resumed run drops it.
            let is_search = self.outcome.ground_state.is_some();
            if is_search || !self.schedule.is_due(self.schedule.rows, self.done) {
                self.store_row(simulation)?;
            }
        }
        self.writer().finish()?;
        let shape = io::field_shape(simulation.components(), simulation.grid());
        let (field, precision) = (simulation.field()?, simulation.precision());
        self.folder.draft(folder::FIELD, |file| io::write_npy(file, &shape, &field, precision))?;
        let summary = Summary::new(simulation, &field, &self.outcome, &self.doubts.warnings)?;
        let text = format!("{:#}\n", serde_json::json!(summary));
        self.folder.draft(folder::SUMMARY, |file| file.write_all(text.as_bytes()))?;
        Ok(summary)
    }

    fn interrupted(&self) -> Failure {
        let resume = match self.record {
            Some(_) => " To carry on to the end, use --resume with the same --out.",
            None => "",
        };
        Failure::other(format!(
            "interrupted before the end. The state so far is in {}, which --initial can start \
             from.{resume}",
            self.folder.path().join(folder::FIELD).display()
        ))
    }
}
