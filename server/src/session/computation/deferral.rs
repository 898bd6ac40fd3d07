//! Sets work aside while its simulation starts in the background, and takes it up again.
//!
//! The old fluid runs on meanwhile. When the start is ready, the same work is tried again, and
//! finds it in the factory. Whatever could change that work's outcome is held back until then.

use std::collections::VecDeque;

use super_hydro_client::wire::{Code, Command, Notice, Starting};

use super::Computation;
use super::pending::{PendingStart, StartStatus};
use super::task::Task;
use crate::session::background::Built;
use crate::session::messages::{HubRequest, Refusal, Report, SimulationId};

const MOST_HELD: usize = 1024;

impl Computation {
    /// Sets `task` aside until the job that it has left in the factory is done.
    pub(super) fn defer(&mut self, id: SimulationId, task: Task) {
        let job = self.factory.job.take().expect("work is deferred only for a job");
        // Only a recovery comes while another start is under way. That one follows it.
        let mut held = VecDeque::new();
        if let Some(older) = self.take_pending(id) {
            if let Task::Command(requesters, command) = older.task {
                held.extend(
                    requesters
                        .into_iter()
                        .map(|requester| HubRequest::Command(requester, command.clone())),
                );
            }
            held.extend(older.held);
        }
        self.starts.pending.insert(id, PendingStart::new(task, job, held));
    }

    /// Gives `request` back, unless a start holds it or it is about that start.
    pub(super) fn intercept(
        &mut self,
        id: SimulationId,
        request: HubRequest,
    ) -> Option<HubRequest> {
        let Some(pending) = self.starts.pending.get_mut(&id) else { return Some(request) };
        let can_cancel = matches!(pending.task, Task::Command(..) | Task::Reload | Task::Stage);
        match request {
            HubRequest::Close => drop(self.take_pending(id)),
            HubRequest::Command(_, Command::Cancel) if can_cancel => {
                let mut pending = self.take_pending(id)?;
                // The rest of a slider's drag would only start it again.
                let is_set = |request: &&HubRequest| {
                    matches!(request, HubRequest::Command(_, Command::Set { .. }))
                };
                let sets = pending.held.iter().take_while(is_set).count();
                let sets = if pending.superseded_by().is_some() { sets } else { 0 };
                self.refuse_held(id, pending.held.drain(..sets), "It was cancelled.");
                self.give_up(id, pending.task, "It was cancelled.");
                self.release(id, pending.held);
            }
            _ if !pending.holds(&request) => {}
            HubRequest::Command(requester, _) if pending.held.len() >= MOST_HELD => {
                let text = "Too many requests wait behind a start. Wait for their replies.";
                self.reporter(id).refuse(&requester, Refusal::new(Code::Limit, text));
                return None;
            }
            _ => {
                pending.hold(request);
                return None;
            }
        }
        Some(request)
    }

    /// Starts the jobs that can start, reports progress, and finishes the work whose job is done.
    pub(super) fn advance_starts(&mut self) {
        self.starts.forget_stopped();
        for id in self.starts.pending.keys().copied().collect::<Vec<_>>() {
            match self.starts.poll(id) {
                Some(StartStatus::Done(built)) => self.finish(id, built.map(|built| *built)),
                Some(StartStatus::Long) => {
                    while self.supersede(id) {}
                    self.report_progress(id);
                }
                Some(StartStatus::Brief) | None => {}
            }
        }
    }

    fn finish(&mut self, id: SimulationId, built: Option<Built>) {
        let Some(PendingStart { task, held, .. }) = self.take_pending(id) else { return };
        self.factory.built.set(built);
        self.attempt(id, task);
        self.factory.built.take();
        self.note_need_to_save();
        self.release(id, held);
    }

    /// Lets a newer request take a start's place, if there is one. It is true if there was.
    fn supersede(&mut self, id: SimulationId) -> bool {
        const NEWER: &str = "A newer request took its place.";
        let Some(index) = self.starts.pending.get(&id).and_then(PendingStart::superseded_by) else {
            return false;
        };
        let Some(mut older) = self.starts.pending.remove(&id) else { return false };
        let Some(HubRequest::Command(requester, mut command)) = older.held.remove(index) else {
            return false;
        };
        let mut is_merged = false;
        if let (Task::Command(_, Command::Set { values: first }), Command::Set { values }) =
            (&older.task, &mut command)
        {
            *values = first.clone().into_iter().chain(std::mem::take(values)).collect();
            is_merged = true;
        }
        if !self.command(id, vec![requester], command) && !self.starts.pending.contains_key(&id) {
            // A request that is refused changes nothing.
            self.starts.pending.insert(id, older);
            return true;
        }
        self.starts.stop(id, older.worker.take());
        self.refuse_held(id, older.held.drain(..index), NEWER);
        match (older.task, self.starts.pending.get_mut(&id).map(|newer| &mut newer.task)) {
            (Task::Command(requesters, _), Some(Task::Command(newer, _))) if is_merged => {
                newer.splice(..0, requesters);
            }
            (Task::Command(requesters, _), None) if is_merged => {
                requesters.iter().for_each(|requester| self.reporter(id).confirm(requester));
            }
            (task, _) => self.give_up(id, task, NEWER),
        }
        match self.starts.pending.get_mut(&id) {
            Some(newer) => newer.held.extend(older.held),
            None => {
                self.show_progress(id, None);
                self.release(id, older.held);
            }
        }
        true
    }

    fn report_progress(&mut self, id: SimulationId) {
        let Some(starting) = self.starts.pending.get_mut(&id).and_then(PendingStart::new_progress)
        else {
            return;
        };
        if self.simulations.contains_key(&id) {
            return self.show_progress(id, Some(starting));
        }
        let text = format!("{} is starting: {:.0}%.", starting.model, 100.0 * starting.progress);
        self.reporter(id).report(Report::Starting(Notice { code: "starting".into(), text }));
    }

    fn show_progress(&mut self, id: SimulationId, starting: Option<Starting>) {
        if let Some(live) =
            self.simulations.get_mut(&id).filter(|live| live.session.starting != starting)
        {
            live.session.starting = starting;
            live.describe(false);
        }
    }

    fn take_pending(&mut self, id: SimulationId) -> Option<PendingStart> {
        let mut pending = self.starts.pending.remove(&id)?;
        self.starts.stop(id, pending.worker.take());
        self.show_progress(id, None);
        Some(pending)
    }

    fn give_up(&mut self, id: SimulationId, task: Task, why: &str) {
        match (task, self.simulations.get_mut(&id)) {
            (Task::Command(requesters, _), _) => {
                let refusal = Refusal::new(Code::Cancelled, why);
                requesters
                    .iter()
                    .for_each(|requester| self.reporter(id).refuse(requester, refusal.clone()));
            }
            (Task::Reload, Some(live)) => live.session.source.unapplied = None,
            (Task::Stage, Some(live)) => live.stop_stages(&Refusal::new(Code::Cancelled, why)),
            _ => {}
        }
    }

    fn refuse_held(&self, id: SimulationId, requests: impl Iterator<Item = HubRequest>, why: &str) {
        for request in requests {
            if let HubRequest::Command(requester, _) = request {
                self.reporter(id).refuse(&requester, Refusal::new(Code::Cancelled, why));
            }
        }
    }

    /// Puts requests that were held back at the head of the queue.
    fn release(&mut self, id: SimulationId, held: VecDeque<HubRequest>) {
        held.into_iter().rev().for_each(|request| self.requests.push_front((id, request)));
    }
}
