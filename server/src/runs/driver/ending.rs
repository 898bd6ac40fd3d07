//! The part of the driver that ends a run, whether it is complete, interrupted or wrong.

use super_hydro_models::{Simulation, analysis, significant};

use super::Driver;
use crate::failure::Failure;
use crate::runs::converge::Errors;
use crate::runs::files;
use crate::runs::summary::Summary;

impl Driver {
    pub(super) fn has_ended(&self) -> bool {
        self.steps_left() == 0 && self.outcome.has_converged() && !self.checks.have_failed()
    }

    /// Keeps what `estimate` gives for the summary, if the run has ended. It gives nothing after an
    /// interrupt.
    pub fn estimate_errors(
        &mut self,
        estimate: impl FnOnce() -> Result<Option<Errors>, Failure>,
    ) -> Result<(), Failure> {
        if self.has_ended() {
            self.progress.clear();
            self.outcome.errors = Some(self.or_abort(|_| estimate())?);
        }
        Ok(())
    }

    /// Writes every file for the state reached, and prints the result. It fails if that state is
    /// not the end, or a check has found it wrong.
    pub fn finish(mut self, simulation: &mut Simulation) -> Result<(), Failure> {
        let lacks_errors = self.outcome.errors.as_ref().is_some_and(Option::is_none);
        let lacks_modes = self.outcome.modes.as_ref().is_some_and(Result::is_err);
        self.outcome.completed = self.has_ended() && !lacks_errors && !lacks_modes;
        let summary = self.or_abort(|driver| driver.draft_results(simulation))?;
        self.progress.clear();
        self.writers.publish(simulation, &summary, &self.outcome)?;
        if self.outcome.completed { Ok(()) } else { Err(self.why_unfinished()) }
    }

    fn draft_results(&mut self, simulation: &mut Simulation) -> Result<Summary, Failure> {
        // A search that has converged has stored all that it has.
        if !self.outcome.completed && !self.outcome.ground_state.is_some_and(|one| one.converged) {
            self.writers.make_room()?;
            let state = self.state(simulation)?;
            self.writers.write_checkpoint(state)?;
            // This row follows the checkpoint, so a resumed run drops it.
            let is_search = self.outcome.ground_state.is_some();
            let was_due = self.staging.is_none() && self.intervals.due(self.done, simulation).row;
            if is_search || !(was_due || self.last_row == Some(self.done)) {
                let now = analysis::observe(simulation)?;
                self.writers.write_row(simulation, &now)?;
            }
        }
        self.writers.draft_results(simulation, &self.outcome, self.checks.warnings())
    }

    fn why_unfinished(&self) -> Failure {
        let advice = |text| if self.writers.is_resumable() { text } else { "" };
        if let Some(failures) = self.checks.failures() {
            return Failure::other(format!(
                "the numbers are wrong.\n{failures}\nThe files are kept in {}.{}",
                self.writers.path().display(),
                advice(" With --allow, --resume carries the run on.")
            ));
        }
        if let Some(Err(Some(why))) = &self.outcome.modes {
            let folder = self.writers.path().display();
            return Failure::other(format!("{why}\nThe ground state is kept in {folder}."));
        }
        Failure::other(format!(
            "interrupted before the end. The state so far is in {}, which --initial can start \
             from.{}",
            self.writers.path().join(files::FIELD).display(),
            advice(" To carry on to the end, use --resume with the same --out.")
        ))
    }

    /// A typed term may blow up by its own physics, and what led up to that is a result. So the
    /// files take their own names, with the last state that is known to be finite.
    pub(super) fn stop_after_blow_up(
        &mut self,
        simulation: &mut Simulation,
        cause: &Failure,
    ) -> Failure {
        self.progress.clear();
        self.checks.note_blow_up(cause.to_string());
        let mut message = cause.to_string();
        let restored = self.last_finite.take().filter(|saved| simulation.restore(saved).is_ok());
        let kept = if restored.is_some() {
            let time = significant(simulation.time(), 7);
            message += &format!("\nThe state that is kept is that of t = {time}.");
            let summary =
                self.writers.draft_results(simulation, &self.outcome, self.checks.warnings());
            summary.and_then(|summary| self.writers.publish(simulation, &summary, &self.outcome))
        } else {
            self.writers.commit_in_mid_run()
        };
        if let Err(failure) = kept {
            message = format!("{cause}\n{failure}");
        }
        self.writers.abort(Failure::other(message))
    }
}
