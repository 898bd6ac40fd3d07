//! Builds a simulation on a thread of its own, so that no other simulation waits for it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use super_hydro_models::analysis::{self, HealthCheck, Origin, Theory, Warning};
use super_hydro_models::{OnProgress, Simulation};

use super::error::{SimulationError, catch_panic};

pub type Built = Result<(Simulation, FirstLook), SimulationError>;
type Build = Box<dyn FnOnce(&mut OnProgress<'_>) -> super_hydro_models::Result<Simulation> + Send>;

/// What is measured of a new simulation before anyone sees it. On a large grid that is slow too.
#[derive(Default)]
pub struct FirstLook {
    pub theory: Theory,
    pub check: HealthCheck,
    /// `None` if the check has yet to be made.
    pub warnings: Option<Vec<Warning>>,
}

impl FirstLook {
    /// What fails here fails the first step too, where that is dealt with.
    pub fn of(simulation: &mut Simulation, origin: Origin) -> FirstLook {
        let mut check = HealthCheck::new(origin);
        let warnings = analysis::observe(simulation).and_then(|now| check.check(simulation, &now));
        let theory = Theory::at_start(simulation).unwrap_or_default();
        FirstLook { theory, check, warnings: warnings.ok() }
    }
}

/// The slow part of a request.
pub struct StartJob {
    pub model: String,
    /// The bytes that the simulation is expected to take.
    pub memory: usize,
    /// What it finds for the present fluid, if it makes no new one.
    pub search: Option<&'static str>,
    pub origin: Origin,
    pub work: Build,
}

impl fmt::Debug for StartJob {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a start of {}", self.model)
    }
}

impl StartJob {
    pub fn run(self, progress: &mut OnProgress<'_>) -> Built {
        catch_panic(|| {
            let mut simulation = (self.work)(progress)?;
            let is_wanted = progress(0.95);
            let look = is_wanted.then(|| FirstLook::of(&mut simulation, self.origin));
            Ok((simulation, look.unwrap_or_default()))
        })
        .map_err(SimulationError::without_restart)
    }
}

#[derive(Default)]
struct SharedProgress {
    percent: AtomicU8,
    is_cancelled: AtomicBool,
}

/// A job under way. It stops soon after it is cancelled or dropped.
pub struct StartThread {
    shared: Arc<SharedProgress>,
    thread: Option<JoinHandle<Option<Built>>>,
}

impl StartThread {
    pub fn start(job: StartJob) -> Result<StartThread, SimulationError> {
        let shared = Arc::<SharedProgress>::default();
        let for_thread = shared.clone();
        let work = move || {
            let built = job.run(&mut |share| {
                for_thread.percent.store((100.0 * share) as u8, Relaxed);
                !for_thread.is_cancelled.load(Relaxed)
            });
            Some(built).filter(|_| !for_thread.is_cancelled.load(Relaxed))
        };
        let thread = thread::Builder::new().name("start".into()).spawn(work).map_err(|error| {
            SimulationError::Broken(format!("The server cannot start a thread: {error}."))
                .without_restart()
        })?;
        Ok(StartThread { shared, thread: Some(thread) })
    }

    pub fn progress(&self) -> f64 {
        f64::from(self.shared.percent.load(Relaxed)) / 100.0
    }

    pub fn cancel(&self) {
        self.shared.is_cancelled.store(true, Relaxed);
    }

    pub fn is_finished(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Waits for the end. A job that was cancelled gives nothing.
    pub fn finish(mut self) -> Option<Built> {
        self.thread.take()?.join().ok()?
    }
}

impl Drop for StartThread {
    fn drop(&mut self) {
        self.cancel();
    }
}
