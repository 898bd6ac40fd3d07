//! Carries the hub's requests to the computation thread.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super_hydro_client::wire::Command;

use super::messages::{HubRequest, Requester, SimulationId};

/// The most commands that wait for the computation thread.
const QUEUE_LENGTH: usize = 4096;

/// The bounded queue of requests. Neither side ever waits for capacity.
#[derive(Debug, Default)]
pub struct Queue {
    waiting: Mutex<QueueState>,
    arrived: Condvar,
}

#[derive(Debug, Default)]
struct QueueState {
    requests: VecDeque<(SimulationId, HubRequest)>,
    is_closed: bool,
}

impl Queue {
    /// Adds a request, or gives false. Only a command is ever refused, and never one that lifts a
    /// finger which the queue or the simulation holds.
    pub fn push(&self, simulation: SimulationId, request: HubRequest) -> bool {
        let requests = &mut self.lock().requests;
        let is_outdated = |(target, earlier): &(_, HubRequest)| {
            *target == simulation && request.outdates(earlier)
        };
        if let Some(index) = requests.iter().rposition(is_outdated) {
            requests.remove(index);
        }
        let capacity = match &request {
            HubRequest::Command(_, Command::Lift { .. }) => 2 * QUEUE_LENGTH,
            HubRequest::Command(..) => QUEUE_LENGTH,
            _ => usize::MAX,
        };
        let fits = requests.len() < capacity;
        if fits {
            requests.push_back((simulation, request));
            self.arrived.notify_one();
        }
        fits
    }

    /// Every waiting request, after at most `time_limit`. `None` once the queue is closed.
    pub fn take(&self, time_limit: Duration) -> Option<VecDeque<(SimulationId, HubRequest)>> {
        let is_idle = |waiting: &mut QueueState| waiting.requests.is_empty() && !waiting.is_closed;
        let woken = self.arrived.wait_timeout_while(self.lock(), time_limit, is_idle);
        let mut waiting = woken.unwrap_or_else(PoisonError::into_inner).0;
        (!waiting.is_closed).then(|| std::mem::take(&mut waiting.requests))
    }

    pub fn close(&self) {
        self.lock().is_closed = true;
        self.arrived.notify_one();
    }

    fn lock(&self) -> MutexGuard<'_, QueueState> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl HubRequest {
    pub(super) fn outdates(&self, earlier: &HubRequest) -> bool {
        match (self, earlier) {
            (HubRequest::Observation(_), HubRequest::Observation(_))
            | (HubRequest::Watched(_), HubRequest::Watched(_)) => true,
            (
                HubRequest::Command(requester, Command::Touch { touch, .. }),
                HubRequest::Command(
                    Requester { client, id: None, .. },
                    Command::Touch { touch: moved, .. },
                ),
            ) => requester.client == *client && touch == moved,
            _ => false,
        }
    }
}
