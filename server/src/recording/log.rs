//! Logs a live simulation, in bounded memory.

use std::collections::VecDeque;

use super_hydro_models::{Result, Simulation};

use super::{Action, Cause, Event, Mark, Recording, Start, Take, fingerprint};

/// The most takes that are kept besides the present one.
const EARLIER_TAKES: usize = 15;

#[derive(Debug, Default)]
pub struct Log {
    /// Each with its bytes.
    earlier: VecDeque<(Take, usize)>,
    present: Option<Take>,
    /// The bytes of the present take's events.
    bytes: usize,
    /// While a rewind is on show: how many of the present events are from before it, and the later
    /// ones, which scrubbing may bring back.
    undone: Option<(usize, Vec<Event>)>,
}

impl Log {
    /// Begins a take, with a simulation that has just started.
    pub fn begin(&mut self, simulation: &Simulation, cause: Cause) {
        let start = Start::Model { values: simulation.settings(), props: simulation.props() };
        if let Some(last) = self.present.take().filter(|last| last.steps() > 0) {
            let state = if let Start::State(saved) = &last.start { saved.bytes() } else { 0 };
            let bytes = self.bytes + state + last.model.text.len();
            self.earlier.push_back((last, bytes));
        }
        self.open(simulation, cause, start);
    }

    /// Forgets everything, and goes on from the simulation's present state.
    pub fn begin_from_state(&mut self, simulation: &mut Simulation) -> Result<()> {
        let start = Start::State(Box::new(simulation.save()?));
        self.earlier.clear();
        self.open(simulation, Cause::FullLog, start);
        Ok(())
    }

    fn open(&mut self, simulation: &Simulation, cause: Cause, start: Start) {
        (self.bytes, self.undone) = (0, None);
        self.present = Some(Take {
            cause,
            backend: simulation.backend().name().into(),
            precision: simulation.precision().to_string(),
            model: simulation.model().into(),
            start,
            events: Vec::new(),
            end: Mark::of(simulation),
            fingerprint: None,
        });
    }

    /// Logs what has just been done.
    pub fn note(&mut self, simulation: &Simulation, action: Action) {
        let Some(take) = &mut self.present else { return };
        let event = Event { mark: Mark::of(simulation), action };
        self.bytes += bytes_of(&event);
        take.end = event.mark;
        take.events.push(event);
    }

    /// Notes the steps that have been taken.
    pub fn reach(&mut self, simulation: &Simulation) {
        self.present.iter_mut().for_each(|take| take.end = Mark::of(simulation));
    }

    /// How many events the present take has.
    pub fn events(&self) -> usize {
        self.present.as_ref().map_or(0, |take| take.events.len())
    }

    /// Goes back to when there were so many `events`, where `simulation` now stands. What was
    /// logged since the last such call is dropped.
    pub fn rewind(&mut self, events: usize, simulation: &Simulation) {
        let Some(take) = &mut self.present else { return };
        if let Some((kept, mut later)) = self.undone.take() {
            take.events.truncate(kept);
            take.events.append(&mut later);
        }
        self.undone = Some((events, take.events.split_off(events)));
        self.bytes = take.events.iter().map(bytes_of).sum();
        take.end = Mark::of(simulation);
    }

    pub fn carry_on(&mut self) {
        self.undone = None;
    }

    /// Drops the oldest takes until it holds at most `most` bytes. Gives false if the present take
    /// alone has more.
    pub fn trim(&mut self, most: usize) -> bool {
        let earlier = |log: &Log| log.earlier.iter().map(|(_, bytes)| bytes).sum::<usize>();
        while !self.earlier.is_empty()
            && (self.earlier.len() > EARLIER_TAKES || self.bytes + earlier(self) > most)
        {
            self.earlier.pop_front();
        }
        self.bytes <= most
    }

    /// All that it holds, up to the simulation's present step.
    pub fn recording(&self, simulation: &mut Simulation) -> Result<Recording> {
        let fingerprint = Some(fingerprint(simulation)?);
        let present = self.present.clone().map(|take| Take { fingerprint, ..take });
        let takes = self.earlier.iter().map(|(take, _)| take.clone()).chain(present).collect();
        Ok(Recording { version: env!("CARGO_PKG_VERSION").into(), takes })
    }
}

fn bytes_of(event: &Event) -> usize {
    size_of::<Event>() + event.action.bytes()
}
