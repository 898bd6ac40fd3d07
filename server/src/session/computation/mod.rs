//! The computation thread. It alone steps the simulations, and never waits for a client or a start.

mod deferral;
mod dispatch;
mod gpu_faults;
mod opening;
mod pending;
mod recovery;
mod starts;
mod task;
#[cfg(test)]
pub mod tests;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super_hydro_client::wire::Join;

use self::gpu_faults::GpuFaults;
use self::opening::Opening;
use self::starts::Starts;
use self::task::Task;
use super::error::{SimulationError, catch_panic};
use super::factory::{Setup, SimulationFactory};
use super::limits::Limits;
use super::messages::{HubRequest, Opener, Refusal, SimulationId};
use super::queue::Queue;
use super::reporter::{ReportSender, Reporter};
use super::save_folder::SaveFolder;
use super::simulation::LiveSimulation;

/// How long the thread sleeps while its simulations are ahead of the clock, and while all are still.
const PACING_SLEEP: Duration = Duration::from_millis(4);
const IDLE_SLEEP: Duration = Duration::from_millis(100);
/// How long it sleeps at most while a start is under way.
const START_POLL: Duration = Duration::from_millis(2);

type HubRequests = VecDeque<(SimulationId, HubRequest)>;

pub struct Computation {
    factory: SimulationFactory,
    simulations: BTreeMap<SimulationId, LiveSimulation>,
    starts: Starts,
    /// Those that have yet to be handled in this round.
    requests: HubRequests,
    reports: ReportSender,
    gpu_faults: GpuFaults,
}

impl Computation {
    pub fn new(
        setup: Setup,
        limits: Limits,
        saves: Option<SaveFolder>,
        reports: ReportSender,
    ) -> Computation {
        let (job, built, first_look) = Default::default();
        let factory = SimulationFactory {
            setup,
            limits,
            saves,
            others_memory: 0,
            simulations: 0,
            job,
            built,
            first_look,
        };
        let (simulations, starts, requests) = Default::default();
        Computation { factory, simulations, starts, requests, reports, gpu_faults: GpuFaults::None }
    }

    /// Opens the main simulation: as it was saved, or else with the default model. Gives the name of
    /// its back end.
    pub fn open_default(&mut self, id: SimulationId) -> Result<&'static str, Refusal> {
        let mut opening = Opening::new(Join::default(), Opener::Server);
        while let Err(error) = self.open(id, &mut opening) {
            // Nobody is there yet to be kept waiting.
            let job = self.factory.job.take().ok_or_else(|| error.refusal())?;
            self.factory.built.set(Some(job.run(&mut |_| true)));
        }
        self.note_need_to_save();
        Ok(self.simulations[&id].simulation.backend().name())
    }

    /// Works until the queue is closed, and then saves what people have changed.
    pub fn run(mut self, queue: &Queue) {
        let mut time_limit = Duration::ZERO;
        while let Some(requests) = queue.take(time_limit) {
            time_limit = self.round(requests);
        }
        self.starts.pending.clear();
        for live in self.simulations.values_mut() {
            live.save_if_changed(&self.factory);
        }
    }

    fn note_need_to_save(&self) {
        if self.simulations.values().any(|live| live.session.save.is_changed) {
            self.factory.saves.iter().for_each(SaveFolder::note_need);
        }
    }

    /// Handles the requests and runs a slice of each simulation. Gives how long it could now sleep.
    pub fn round(&mut self, requests: HubRequests) -> Duration {
        self.requests.extend(requests);
        self.dispatch_all();
        self.advance_starts();
        self.dispatch_all();
        for id in self.simulations.keys().copied().collect::<Vec<_>>() {
            self.run_or_recover(id, LiveSimulation::run_slice);
            for task in [Task::Reload, Task::Stage] {
                if !self.starts.pending.contains_key(&id) {
                    self.attempt(id, task);
                }
            }
        }
        let sleep = |live: &LiveSimulation| match live.session.is_running() {
            _ if live.is_busy() => Duration::ZERO,
            true => PACING_SLEEP,
            false => IDLE_SLEEP,
        };
        let longest = if self.starts.pending.is_empty() { IDLE_SLEEP } else { START_POLL };
        self.simulations.values().map(sleep).fold(longest, Duration::min)
    }

    /// Works on one simulation for nobody in particular, and deals with whatever goes wrong.
    fn run_or_recover(
        &mut self,
        id: SimulationId,
        work: impl FnOnce(&mut LiveSimulation, &SimulationFactory) -> Result<(), SimulationError>,
    ) {
        let outcome = self.with_simulation(id, work);
        self.recover_if_failed(id, outcome);
    }

    fn with_simulation(
        &mut self,
        id: SimulationId,
        work: impl FnOnce(&mut LiveSimulation, &SimulationFactory) -> Result<(), SimulationError>,
    ) -> Result<(), SimulationError> {
        self.count_memory_besides(id);
        let Some(live) = self.simulations.get_mut(&id) else { return Ok(()) };
        catch_panic(|| work(live, &self.factory))
    }

    fn recover_if_failed(&mut self, id: SimulationId, outcome: Result<(), SimulationError>) {
        match outcome {
            Ok(()) => {}
            // With nobody to refuse, it would only fail again in each round.
            Err(SimulationError::Refused(refusal)) => {
                self.recover(id, SimulationError::Broken(refusal.text))
            }
            Err(error) => self.recover(id, error),
        }
    }

    fn count_memory_besides(&mut self, id: SimulationId) {
        let others = self.simulations.iter().filter(|(other, _)| **other != id);
        let running = others.map(|(_, live)| self.factory.memory_of(&live.simulation));
        let starting = self.starts.pending.iter().filter(|(other, _)| **other != id);
        let memory = running.chain(starting.map(|(_, pending)| pending.memory)).sum();
        (self.factory.others_memory, self.factory.simulations) = (memory, self.simulations.len());
    }

    fn reporter(&self, id: SimulationId) -> Reporter {
        Reporter { id, reports: self.reports.clone() }
    }

    fn open(&mut self, id: SimulationId, opening: &mut Opening) -> Result<(), SimulationError> {
        self.count_memory_besides(id);
        let live = opening.open(&self.factory, self.reporter(id))?;
        self.simulations.insert(id, live);
        Ok(())
    }
}
