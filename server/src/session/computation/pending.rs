//! A start that is under way in the background, and the requests that wait behind it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super_hydro_client::wire::{Command, Starting};

use super::task::Task;
use crate::session::background::{Built, StartJob, StartThread};
use crate::session::messages::{ClientId, HubRequest, Requester};

/// A start that is younger than this is neither announced nor superseded. So a slider that is
/// dragged on a small grid still shows each result.
const BRIEF: Duration = Duration::from_millis(200);

pub enum StartStatus {
    Brief,
    Long,
    /// A start that was interrupted gives nothing.
    Done(Option<Box<Built>>),
}

pub struct PendingStart {
    pub task: Task,
    model: String,
    search: Option<&'static str>,
    pub memory: usize,
    /// It waits until the simulation's last worker has stopped, which bounds the memory.
    job: Option<StartJob>,
    pub worker: Option<StartThread>,
    since: Instant,
    pub held: VecDeque<HubRequest>,
    /// The progress that clients last heard of.
    told: Option<f64>,
}

impl PendingStart {
    pub fn new(task: Task, job: StartJob, held: VecDeque<HubRequest>) -> PendingStart {
        let (model, memory, since) = (job.model.clone(), job.memory, Instant::now());
        PendingStart {
            task,
            model,
            search: job.search,
            memory,
            job: Some(job),
            worker: None,
            since,
            held,
            told: None,
        }
    }

    /// Starts the job if it `may_start`, and collects its outcome once it is done.
    pub fn poll(&mut self, may_start: bool) -> StartStatus {
        if let Some(job) = self.job.take_if(|_| may_start) {
            match StartThread::start(job) {
                Ok(worker) => self.worker = Some(worker),
                Err(error) => return StartStatus::Done(Some(Box::new(Err(error)))),
            }
        } else if self.job.is_none() && self.worker.as_ref().is_none_or(StartThread::is_finished) {
            return StartStatus::Done(
                self.worker.take().and_then(StartThread::finish).map(Box::new),
            );
        } else if self.since.elapsed() >= BRIEF {
            return StartStatus::Long;
        }
        StartStatus::Brief
    }

    /// Drops the job, and gives up its worker.
    pub fn interrupt(&mut self) -> Option<StartThread> {
        self.job = None;
        self.worker.take()
    }

    /// The progress, if it has risen enough to report. Each report is a message to every client.
    pub fn new_progress(&mut self) -> Option<Starting> {
        let progress = self.worker.as_ref().map_or(0.0, StartThread::progress);
        if self.told.is_some_and(|last| progress < last + 0.02) {
            return None;
        }
        self.told = Some(progress);
        Some(Starting { model: self.model.clone(), progress, search: self.search.map(Into::into) })
    }

    /// Keeps `request` for later. A drag would soon fill the queue, so only its last move waits.
    pub fn hold(&mut self, request: HubRequest) {
        let is_touch =
            |held: &&mut HubRequest| matches!(held, HubRequest::Command(_, Command::Touch { .. }));
        let mut touches = self.held.iter_mut().rev().take_while(is_touch);
        match touches.find(|held| request.outdates(held)) {
            Some(earlier) => *earlier = request,
            None => self.held.push_back(request),
        }
    }

    /// Whether `request` must wait, so that a client's requests keep their order.
    pub fn holds(&self, request: &HubRequest) -> bool {
        use Command::*;
        let requesters = match &self.task {
            Task::Command(requesters, _) => &requesters[..],
            Task::Reload | Task::Stage => &[],
            Task::Open(_) | Task::Recover(_) => return true,
        };
        let held_of = |client: ClientId| {
            self.held.iter().filter_map(move |request| match request {
                HubRequest::Command(requester, command) if requester.client == client => {
                    Some(command)
                }
                _ => None,
            })
        };
        match request {
            // The fluid whose ground state is sought will take the place of the present one.
            HubRequest::Command(..) | HubRequest::LiftFingers(_) | HubRequest::Forget(_)
                if matches!(self.task, Task::Stage | Task::Command(_, Stage { .. })) =>
            {
                true
            }
            HubRequest::Command(Requester { client, id: None, .. }, Touch { .. })
            | HubRequest::Command(Requester { client, .. }, Lift { .. })
            | HubRequest::LiftFingers(client) => {
                held_of(*client).any(|held| matches!(held, Touch { .. }))
            }
            HubRequest::Forget(client) => held_of(*client).next().is_some(),
            HubRequest::Command(_, Set { .. } | Edit { .. } | Rewind { .. }) => true,
            HubRequest::Command(_, Load { .. } | Reset { .. } | Restore) => true,
            HubRequest::Command(_, Stage { .. } | Modes { .. }) => true,
            HubRequest::Command(Requester { client, .. }, _) => {
                requesters.iter().any(|requester| requester.client == *client)
                    || held_of(*client).next().is_some()
            }
            HubRequest::Open(..)
            | HubRequest::Close
            | HubRequest::Watched(_)
            | HubRequest::Observation(_) => false,
        }
    }

    /// The index among the held requests of one that makes this start pointless.
    pub fn superseded_by(&self) -> Option<usize> {
        use Command::*;
        let command = |index: usize| match self.held.get(index)? {
            HubRequest::Command(_, command) => Some(command),
            _ => None,
        };
        let own = match &self.task {
            Task::Command(_, own) => Some(own),
            Task::Reload | Task::Stage => None,
            Task::Open(_) | Task::Recover(_) => return None,
        };
        let past_sets = (0..).find(|&index| !matches!(command(index), Some(Set { .. })))?;
        match (own, command(0), command(past_sets)) {
            (_, _, Some(Load { .. } | Reset { defaults: true } | Restore)) => Some(past_sets),
            (Some(Set { .. }), Some(Set { .. }), _)
            | (Some(Edit { .. }) | None, Some(Edit { .. }), _)
            | (Some(Reset { defaults: false }), Some(Reset { .. }), _) => Some(0),
            _ => None,
        }
    }
}

#[cfg(test)]
impl PendingStart {
    /// As if it had been under way for long.
    pub fn age(&mut self) {
        self.since -= BRIEF;
    }
}
