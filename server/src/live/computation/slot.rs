//! One live simulation: its turn on the computation thread.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super_hydro_client::tracers::Tracers;
use super_hydro_client::wire::{self, Code, Measure, Message};
use super_hydro_kernels::Axis;
use super_hydro_models::Simulation;
use super_hydro_models::analysis::Trust;
use tokio::sync::mpsc::UnboundedSender;

use super::convert;
use super::hands::Hands;
use super::observe::Taken;
use super::pace::Pace;
use super::source::Source;
use super::workshop::{Recipe, Trouble, Workshop};
use crate::live::orders::{Asker, Refusal, Report, SimulationId, Wish};

/// How often a running simulation is checked for warnings, at most.
const TRUST_PERIOD: Duration = Duration::from_secs(1);
/// That check takes one part in this many of the time, at most.
const TRUST_RARITY: u32 = 50;

pub type Reports = UnboundedSender<(SimulationId, Report)>;

/// A request whose answer costs time, and so waits while the simulation is short of it.
#[derive(Debug, Clone, Copy)]
pub enum Reading {
    Measure(Measure),
    Field,
}

/// What outlasts a restart.
pub struct Seat {
    pub id: SimulationId,
    pub reports: Reports,
    /// As last described: a simulation that has panicked cannot be asked.
    pub recipe: Recipe,
    /// The model's file, which is still watched after an `edit`.
    pub source: Option<Source>,
    /// Whether the model is a text that a client sent.
    pub from_text: bool,
    pub paused: bool,
    pub watched: bool,
    pub version: u64,
    pub epoch: u64,
    pub wish: Option<Wish>,
    /// Each `step` request, with the steps still to take.
    pub stepping: VecDeque<(Asker, u64)>,
    pub readings: VecDeque<(Asker, Reading)>,
    pub model_error: Option<String>,
    /// The last failure, and how many have come in quick succession.
    pub failures: Option<(Instant, u32)>,
}

impl Seat {
    pub fn new(id: SimulationId, reports: Reports, recipe: Recipe) -> Seat {
        Seat {
            id,
            reports,
            source: Source::of(&recipe.model),
            from_text: false,
            recipe,
            paused: false,
            watched: false,
            version: 0,
            epoch: 0,
            wish: None,
            stepping: VecDeque::new(),
            readings: VecDeque::new(),
            model_error: None,
            failures: None,
        }
    }

    pub fn report(&self, report: Report) {
        // The hub has gone only when the process is ending.
        let _ = self.reports.send((self.id, report));
    }

    pub fn notify(&self, code: &str, text: String) {
        self.report(Report::Notice(wire::Notice { code: code.into(), text }));
    }

    pub fn reply(&self, asker: &Asker, message: Message) {
        self.report(Report::Reply(asker.client, Box::new(message)));
    }

    pub fn confirm(&self, asker: &Asker) {
        if asker.id.is_some() {
            self.reply(asker, Message::Ok { id: asker.id });
        }
    }

    pub fn refuse(&self, asker: &Asker, refusal: Refusal) {
        self.reply(asker, refusal.message(asker.id));
    }

    pub fn cancel_steps(&mut self, refusal: &Refusal) {
        for (asker, _) in std::mem::take(&mut self.stepping) {
            self.refuse(&asker, refusal.clone());
        }
    }
}

pub struct Slot {
    pub simulation: Simulation,
    pub seat: Seat,
    pub hands: Hands,
    pub pace: Pace,
    pub tracers: Tracers,
    pub trust: Trust,
    warnings: Vec<wire::Notice>,
    /// When the next check for warnings is due, and the version at the last.
    trusted: (Instant, u64),
}

impl Slot {
    /// Seats a simulation, and describes it.
    pub fn new(simulation: Simulation, seat: Seat) -> Slot {
        let now = Instant::now();
        let mut slot = Slot {
            simulation,
            seat,
            hands: Hands::default(),
            pace: Pace::new(now),
            tracers: Tracers::new(0),
            trust: Trust::default(),
            warnings: Vec::new(),
            trusted: (now, 0),
        };
        slot.begin_epoch();
        slot.describe(true);
        slot
    }

    /// Swaps in a fresh simulation, which may be of another model.
    pub fn replace(&mut self, simulation: Simulation) {
        self.simulation = simulation;
        (self.hands, self.trust) = (Hands::default(), Trust::default());
        self.seat.failures = None;
        self.begin_epoch();
        self.describe(true);
    }

    /// Notes that the fluid has started again.
    pub fn begin_epoch(&mut self) {
        self.seat.epoch += 1;
        self.seat.version += 1;
        self.seat.cancel_steps(&Refusal::new(Code::Cancelled, "The simulation restarted."));
        self.pace = Pace::new(Instant::now());
        self.tracers.clear();
        self.warnings.clear();
    }

    /// Tells the hub the state, and the model too if it has changed.
    pub fn describe(&mut self, with_model: bool) {
        let simulation = &self.simulation;
        let (model, grid) = (simulation.model(), simulation.grid());
        self.seat.recipe = Recipe { model: model.clone(), settings: simulation.settings() };
        let state = wire::State {
            model: model.name().into(),
            grid: [grid.nx, grid.ny],
            size: Axis::BOTH.map(|axis| grid.length(axis)),
            dt: simulation.dt(),
            values: convert::values(simulation.values()),
            settings: convert::values(simulation.settings()),
            paused: self.seat.paused,
            backend: simulation.backend().name().into(),
            precision: simulation.precision().to_string(),
            warnings: self.warnings.clone(),
            model_error: self.seat.model_error.clone(),
            ..wire::State::default()
        };
        let model = with_model.then(|| Box::new(convert::model(model, self.seat.from_text)));
        self.seat.report(Report::Described { model, state: Box::new(state) });
    }

    /// Whether it follows the clock, or has steps to take.
    pub fn is_running(&self) -> bool {
        (self.seat.watched && !self.seat.paused) || !self.seat.stepping.is_empty()
    }

    /// One slice of steps, then whatever clients wait for.
    pub fn turn(&mut self, workshop: &Workshop) -> Result<(), Trouble> {
        self.advance(None)?;
        if self.pace.may_observe() {
            let start = Instant::now();
            let on_device = self.serve()?;
            self.pace.observed(start.elapsed());
            if on_device.is_some() {
                self.advance(on_device)?;
            }
        }
        self.check_trust()?;
        self.check_file(workshop)
    }

    /// Takes the steps that are due. A GPU runs them while `taken` is read back.
    fn advance(&mut self, taken: Option<Taken>) -> Result<(), Trouble> {
        let speed = self.simulation.speed();
        let requested = self.seat.stepping.front().map(|(_, left)| *left);
        let wanted = match (self.is_running(), requested) {
            (false, _) => 0.0,
            (true, None) if speed > 0.0 => speed / self.simulation.dt(),
            (true, _) => f64::INFINITY,
        };
        let start = Instant::now();
        let steps = self.pace.steps_due(start, wanted).min(requested.unwrap_or(u64::MAX));
        self.simulation.advance(steps)?;
        taken.map(|taken| self.deliver(taken)).transpose()?;
        if steps > 0 {
            self.simulation.check_finite()?;
            self.pace.stepped(steps, start.elapsed());
            self.seat.version += 1;
        }
        if let Some((asker, left)) = self.seat.stepping.pop_front() {
            match left - steps {
                0 => self.seat.confirm(&asker),
                left => self.seat.stepping.push_front((asker, left)),
            }
        }
        if let Some(rate) = self.pace.new_rate(Instant::now()) {
            self.seat.report(Report::Rate(rate));
        }
        Ok(())
    }

    /// Serves what clients wait for, and returns a snapshot that has yet to leave the GPU.
    fn serve(&mut self) -> Result<Option<Taken>, Trouble> {
        let wish = self.seat.wish.clone().filter(|wish| wish.after < self.seat.version);
        let mut taken = wish.map(|wish| self.snapshot(&wish)).transpose()?;
        taken.take_if(|taken| taken.is_here()).map(|taken| self.deliver(taken)).transpose()?;
        if let Some((asker, reading)) = self.seat.readings.pop_front() {
            self.read(&asker, reading)
                .inspect_err(|trouble| self.seat.refuse(&asker, trouble.refusal()))?;
        }
        Ok(taken)
    }

    fn deliver(&mut self, taken: Taken) -> Result<(), Trouble> {
        let snapshot = taken.fetch()?;
        self.seat.wish = None;
        self.seat.report(Report::Snapshot(Box::new(snapshot)));
        Ok(())
    }

    pub fn read(&mut self, asker: &Asker, reading: Reading) -> Result<(), Trouble> {
        let id = asker.id;
        let reply = match reading {
            Reading::Measure(what) => {
                Message::Diagnostics(wire::Diagnostics { id, ..self.measure(what)? })
            }
            Reading::Field => Message::Field(wire::Field { id, ..self.field()? }),
        };
        self.seat.reply(asker, reply);
        Ok(())
    }

    fn check_trust(&mut self) -> Result<(), Trouble> {
        let start = Instant::now();
        if start < self.trusted.0 || self.trusted.1 == self.seat.version {
            return Ok(());
        }
        let warnings = self.warnings()?;
        let rest = (start.elapsed() * TRUST_RARITY).clamp(TRUST_PERIOD, 30 * TRUST_PERIOD);
        self.trusted = (start + rest, self.seat.version);
        if warnings != self.warnings {
            self.warnings = warnings;
            self.describe(false);
        }
        Ok(())
    }

    /// Picks up a saved model file.
    fn check_file(&mut self, workshop: &Workshop) -> Result<(), Trouble> {
        let Some(saved) = self.seat.source.as_mut().and_then(Source::saved) else { return Ok(()) };
        let reloaded = saved.map_err(Trouble::from).and_then(|model| {
            self.edit(&model, workshop)?;
            if let Some(path) = model.path() {
                tracing::info!("reloaded {}", path.display());
            }
            self.seat.notify("reloaded", format!("{} was reloaded.", model.name()));
            Ok(())
        });
        let model_error = match reloaded {
            Ok(()) => None,
            Err(Trouble::Refused(refusal)) => Some(refusal.text),
            Err(worse) => return Err(worse),
        };
        if model_error != self.seat.model_error {
            if let Some(error) = &model_error {
                tracing::warn!("the old model runs on: {error}");
            }
            self.seat.model_error = model_error;
            self.describe(false);
        }
        Ok(())
    }
}
