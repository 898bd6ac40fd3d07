//! Hands each request from the hub to its simulation.

use super_hydro_client::wire::{Code, Command};

use super::opening::Opening;
use super::task::Task;
use super::{Computation, HubRequests};
use crate::session::error::SimulationError;
use crate::session::messages::{HubRequest, Refusal, Report, Requester, SimulationId};
use crate::session::simulation::LiveSimulation;

impl Computation {
    pub(super) fn dispatch_all(&mut self) {
        while let Some((id, request)) = self.requests.pop_front() {
            if let Some(request) = self.intercept(id, request)
                && !self.skip_if_outdated(id, &request, &self.requests)
            {
                self.dispatch(id, request);
                self.note_need_to_save();
            }
        }
    }

    fn dispatch(&mut self, id: SimulationId, request: HubRequest) {
        match (request, self.simulations.get_mut(&id)) {
            (HubRequest::Open(join, by), _) => {
                _ = self.attempt(id, Task::Open(Opening::new(join, by)))
            }
            (HubRequest::Command(requester, _), None) => {
                let refusal = Refusal::new(Code::Order, "That simulation has ended. Join again.");
                self.reporter(id).refuse(&requester, refusal);
            }
            (_, None) => {}
            (HubRequest::Close, Some(live)) => {
                live.save_if_changed(&self.factory);
                self.simulations.remove(&id);
            }
            (HubRequest::Watched(watched), Some(live)) => live.session.watched = watched,
            (HubRequest::Observation(request), Some(live)) => {
                live.session.frame_request = Some(request)
            }
            (HubRequest::LiftFingers(client), _) => {
                self.run_or_recover(id, |live, _| live.lift(client, None))
            }
            (HubRequest::Forget(client), _) => {
                self.run_or_recover(id, |live, _| live.forget(client))
            }
            (HubRequest::Command(requester, command), _) => {
                _ = self.attempt(id, Task::Command(vec![requester], command))
            }
        }
    }

    /// A slider sends values faster than tables can be rebuilt, so only its last one is applied.
    fn skip_if_outdated(
        &self,
        id: SimulationId,
        request: &HubRequest,
        later: &HubRequests,
    ) -> bool {
        let (HubRequest::Command(requester, command), Some(live)) =
            (request, self.simulations.get(&id))
        else {
            return false;
        };
        let mut commands = later.iter().filter_map(|(target, request)| match request {
            HubRequest::Command(_, Command::Touch { .. } | Command::Lift { .. }) => None,
            HubRequest::Command(_, command) if *target == id => Some(command),
            _ => None,
        });
        let is_outdated = match command {
            Command::Set { values } => {
                matches!(commands.next(), Some(Command::Set { values: next })
                if next.keys().eq(values.keys()) && live.accepts(values) && live.accepts(next))
            }
            Command::Rewind { seconds } if live.session.recorder.rewound().is_some() => {
                matches!(commands.next(), Some(Command::Rewind { seconds: next }) if seconds.min(*next) >= 0.0)
            }
            _ => false,
        };
        if is_outdated {
            live.session.reporter.confirm(requester);
        }
        is_outdated
    }

    /// Does `task`, or sets it aside. It is false if the task was refused.
    pub(super) fn attempt(&mut self, id: SimulationId, task: Task) -> bool {
        match task {
            Task::Open(mut opening) => match self.open(id, &mut opening) {
                Ok(()) => {}
                Err(SimulationError::Deferred) => self.defer(id, Task::Open(opening)),
                Err(error) => {
                    self.reporter(id).report(Report::Gone(error.refusal()));
                    self.recover(id, error);
                    return false;
                }
            },
            Task::Command(requesters, command) => return self.command(id, requesters, command),
            Task::Reload | Task::Stage => {
                let work = match task {
                    Task::Reload => LiveSimulation::check_file,
                    _ => LiveSimulation::find_due_ground_state,
                };
                match self.with_simulation(id, work) {
                    Err(SimulationError::Deferred) => self.defer(id, task),
                    outcome => self.recover_if_failed(id, outcome),
                }
            }
            Task::Recover(recovery) => self.restart(recovery),
        }
        true
    }

    pub(super) fn command(
        &mut self,
        id: SimulationId,
        requesters: Vec<Requester>,
        command: Command,
    ) -> bool {
        let Some((last, earlier)) = requesters.split_last() else { return true };
        // A field may be large, and never restarts.
        let again = (!command.is_upload()).then(|| command.clone());
        match (
            self.with_simulation(id, |live, factory| live.execute(last, command, factory)),
            again,
        ) {
            (Ok(()), _) => {
                earlier.iter().for_each(|requester| self.reporter(id).confirm(requester))
            }
            (Err(SimulationError::Deferred), Some(again)) => {
                self.defer(id, Task::Command(requesters, again))
            }
            (Err(error), _) => {
                requesters
                    .iter()
                    .for_each(|requester| self.reporter(id).refuse(requester, error.refusal()));
                self.recover(id, error);
                return false;
            }
        }
        true
    }
}
