//! Steps or minimises a simulation until it is done or interrupted, and decides when to check it
//! and what to store.

mod ending;
mod modes;
mod staged;

use std::time::{Duration, Instant};

use super_hydro_kernels::Backend;
use super_hydro_models::analysis::{self, GROUND_STATE_TOLERANCE, Origin, Search, Warning};
use super_hydro_models::stages::Progress;
use super_hydro_models::{Saved, Simulation};

use super::checks::Checks;
use super::interrupt;
use super::intervals::{Due, OutputIntervals};
use super::progress_bar::ProgressBar;
use super::store::{Checkpoint, RunState};
use super::summary::RunStatus;
use super::writers::Writers;
use crate::failure::Failure;

/// A batch grows until it takes this long, which bounds the wait after Ctrl-C.
const BATCH_TIME: Duration = Duration::from_millis(250);
/// Each batch of an ensemble loads and stores every trajectory, which so many steps make up for.
const LEAST_ENSEMBLE_BATCH: u64 = 32;
/// The most bytes of a field of which a spare copy is held.
const SPARE_BYTES: usize = 16 << 20;

/// Why stages are played, which decides where that ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Staging {
    /// It ends with the last stage.
    Run,
    /// It ends after the recorded steps.
    ExactReplay,
    /// It has other steps than the recording, and ends at the recorded time.
    VariedReplay,
}

/// Call [`Driver::begin`] or [`Driver::prepare`], then [`Driver::advance`] or [`Driver::minimise`],
/// and then [`Driver::finish`].
pub struct Driver {
    writers: Writers,
    checks: Checks,
    progress: ProgressBar,
    intervals: OutputIntervals,
    /// The steps of this run. A replay that starts from a saved state has fewer than its simulation.
    done: u64,
    batch: u64,
    checkpoint_period: Duration,
    last_checkpoint: Instant,
    outcome: RunStatus,
    /// The state at the last check, to write if a typed term blows up.
    last_finite: Option<Saved>,
    staging: Option<Staging>,
    /// The step of the last row.
    last_row: Option<u64>,
}

impl Driver {
    pub fn new(writers: Writers, checkpoint_period: Duration) -> Driver {
        Driver {
            checks: Checks::allowing(writers.spec().allowed.clone()),
            writers,
            progress: ProgressBar::hidden(),
            intervals: OutputIntervals::default(),
            done: 0,
            batch: 1,
            checkpoint_period,
            last_checkpoint: Instant::now(),
            outcome: RunStatus::default(),
            last_finite: None,
            staging: None,
            last_row: None,
        }
    }

    /// Tells the checks where the field comes from, before the run begins.
    pub fn set_origin(&mut self, origin: Origin) {
        self.checks.set_origin(origin);
    }

    pub fn warn(&mut self, warning: Warning) {
        self.checks.note(warning, &self.progress);
    }

    pub fn record_backend(&mut self, backend: &Backend) -> Result<(), Failure> {
        self.writers.record_backend(backend.name())
    }

    /// Stores the start of a run of `total` steps, unless its checks refuse it.
    pub fn begin(&mut self, simulation: &mut Simulation, total: u64) -> Result<(), Failure> {
        let now = analysis::observe(simulation)?;
        self.checks.check(simulation, &now, total > 0, &self.progress)?;
        if let Some(failures) = self.checks.failures().filter(|_| total > 0 && self.must_stop()) {
            return Err(Failure::input(format!("the numbers would be wrong.\n{failures}")));
        }
        self.prepare(simulation, total, None)?;
        self.or_abort(|driver| driver.store_start(simulation))
    }

    /// Opens the stores: empty, or as they were at `checkpoint`.
    pub fn prepare(
        &mut self,
        simulation: &Simulation,
        total: u64,
        checkpoint: Option<Checkpoint>,
    ) -> Result<(), Failure> {
        interrupt::wait_for_saving();
        let stored = checkpoint.map(|Checkpoint { state, stored }| {
            self.done = state.done;
            (self.outcome.busy, self.outcome.stage_ground_state) = (state.busy, state.ground_state);
            self.checks.resume(state.warnings, state.baseline);
            stored
        });
        self.writers.open(simulation, stored.unwrap_or_default())?;
        let points = (simulation.grid().points() * simulation.trajectories()) as u64;
        if simulation.trajectories() > 1 {
            self.batch = LEAST_ENSEMBLE_BATCH;
        }
        self.intervals = OutputIntervals::new(self.writers.spec(), total, points);
        self.intervals.periods = self.writers.spec().periods(simulation.model())?;
        self.intervals.is_estimate = self.staging.is_some_and(|how| how != Staging::ExactReplay);
        self.progress = ProgressBar::of_steps(self.done, total);
        Ok(())
    }

    pub fn steps_left(&self) -> u64 {
        if self.intervals.is_estimate {
            u64::MAX
        } else {
            self.intervals.total.saturating_sub(self.done)
        }
    }

    /// Takes `steps` steps. It is false if an interrupt or a check cut them short.
    pub fn advance(&mut self, simulation: &mut Simulation, steps: u64) -> Result<bool, Failure> {
        let end = self.done.saturating_add(steps);
        while self.done < end && self.steps_left() > 0 && !self.is_stopped() {
            match self.take_batch(simulation, end - self.done) {
                Ok(()) => {}
                Err(failure) if simulation.has_typed_terms() && self.writers.is_writing() => {
                    return Err(self.stop_after_blow_up(simulation, &failure));
                }
                Err(failure) => return Err(self.writers.abort(failure)),
            }
        }
        Ok(self.done == end)
    }

    fn is_stopped(&self) -> bool {
        interrupt::is_requested() || self.must_stop()
    }

    fn take_batch(&mut self, simulation: &mut Simulation, most: u64) -> Result<(), Failure> {
        if self.is_between_stages(simulation) {
            return self.begin_stage(simulation);
        }
        let start = Instant::now();
        let most = self.batch.min(self.intervals.free_steps(self.done, simulation)).min(most);
        let Progress { steps: length, is_sample } = self.step(simulation, most)?;
        simulation.check_finite()?;
        let elapsed = start.elapsed();
        self.outcome.busy += elapsed;
        self.done += length;
        if length == self.batch && elapsed < BATCH_TIME {
            self.batch *= 2;
        }
        self.progress.show_step(self.done);
        self.writers.check()?;
        let due = self.due_after_steps(simulation, is_sample);
        self.store(simulation, due)?;
        if self.steps_left() > 0 && self.is_checkpoint_due() {
            self.writers.make_room()?;
            self.store_checkpoint(simulation.save()?)?;
        }
        Ok(())
    }

    /// Searches for the ground state, until it converges or is interrupted.
    pub fn minimise(&mut self, simulation: &mut Simulation) -> Result<(), Failure> {
        self.progress = ProgressBar::of_minimiser();
        self.set_origin(Origin::GroundState);
        let (start, busy) = (Instant::now(), self.outcome.busy);
        let mut stored = Ok(());
        let mut report = |search: &mut Search| {
            self.progress.show_iteration(search);
            if self.is_checkpoint_due() {
                self.outcome.busy = busy + start.elapsed();
                stored = self.or_abort(|driver| {
                    driver.writers.make_room()?;
                    driver.store_checkpoint(search.saved()?)
                });
            }
            stored.is_ok() && !interrupt::is_requested()
        };
        let tolerance = simulation.tolerance()?.unwrap_or(GROUND_STATE_TOLERANCE);
        let found = analysis::ground_state(simulation, tolerance, &mut report)?;
        stored?;
        self.outcome.busy = busy + start.elapsed();
        self.outcome.ground_state = Some(found);
        if found.converged {
            self.or_abort(|driver| driver.store_start(simulation))?;
        }
        Ok(())
    }

    fn store_start(&mut self, simulation: &mut Simulation) -> Result<(), Failure> {
        // The start has been checked already.
        let check = self.outcome.ground_state.is_some();
        self.store(simulation, Due { check, ..self.intervals.all() })
    }

    fn store(&mut self, simulation: &mut Simulation, due: Due) -> Result<(), Failure> {
        let (step, is_search) = (self.done, self.outcome.ground_state.is_some());
        let Due { row: has_row, check: is_checked, .. } = due;
        if has_row || is_checked {
            // Measuring takes a scratch field, which a large run can afford only in place of a copy.
            if !is_small(simulation) {
                self.writers.make_room()?;
            }
            let now = analysis::observe(simulation)?;
            if has_row {
                self.writers.write_row(simulation, &now)?;
                self.last_row = Some(step);
            }
            if is_checked {
                let takes_steps = step > 0 || !is_search && self.steps_left() > 0;
                self.checks.check(simulation, &now, takes_steps, &self.progress)?;
            }
        }
        if (is_checked || step == 0)
            && !is_search
            && simulation.has_typed_terms()
            && is_small(simulation)
        {
            self.last_finite = Some(simulation.save()?);
        }
        if due.frame {
            self.writers.write_frame(simulation)?;
        }
        if due.snapshot {
            self.writers.make_room()?;
            // A search that resumed from its result would store that twice.
            let state = if is_search { None } else { self.state(simulation)? };
            self.writers.write_snapshot(simulation, state)?;
        }
        Ok(())
    }

    /// A replay cannot be resumed, so it plays to its end whatever the checks find.
    fn must_stop(&self) -> bool {
        self.writers.is_resumable() && self.checks.have_failed()
    }

    /// By the clock or by a signal. Those that go with snapshots are due by the step.
    fn is_checkpoint_due(&self) -> bool {
        let is_due = interrupt::take_checkpoint_request()
            || self.last_checkpoint.elapsed() >= self.checkpoint_period;
        is_due && self.writers.is_resumable()
    }

    /// Stores a checkpoint that `--resume` will find, which makes this the folder's run.
    fn store_checkpoint(&mut self, saved: Saved) -> Result<(), Failure> {
        self.writers.commit_in_mid_run()?;
        let state = self.state_with(saved);
        self.writers.write_checkpoint(state)
    }

    /// What a checkpoint needs from this thread, if the run keeps any.
    fn state(&mut self, simulation: &mut Simulation) -> Result<Option<Box<RunState>>, Failure> {
        if !self.writers.is_resumable() {
            return Ok(None);
        }
        Ok(self.state_with(simulation.save()?))
    }

    fn state_with(&mut self, simulation: Saved) -> Option<Box<RunState>> {
        self.last_checkpoint = Instant::now();
        Some(Box::new(RunState {
            record: self.writers.record()?.to_owned(),
            done: self.done,
            total: self.intervals.total,
            busy: self.outcome.busy,
            ground_state: self.outcome.stage_ground_state,
            warnings: self.checks.warnings().to_vec(),
            baseline: self.checks.baseline(),
            simulation,
        }))
    }

    /// Does `work`, and stops the writers if it fails.
    fn or_abort<T>(
        &mut self,
        work: impl FnOnce(&mut Driver) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        work(self).map_err(|failure| self.writers.abort(failure))
    }
}

/// Whether there is memory for a spare copy of the field.
fn is_small(simulation: &Simulation) -> bool {
    let values = simulation.components() * simulation.grid().points();
    2 * simulation.precision().bytes() * values <= SPARE_BYTES
}
