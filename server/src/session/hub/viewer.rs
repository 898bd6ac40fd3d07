//! Decides what one client is sent, and when.

use bytes::Bytes;
use super_hydro_client::wire::{Code, Model, State, Watch};

use super::encode::Encoder;
use super::kind::FrameKind;
use super::link_estimator::LinkEstimator;
use crate::session::messages::{FrameRequest, Refusal};

const DEFAULT_WINDOW: usize = 8;
const LARGEST_WINDOW: usize = 64;
/// The longest side of a flow, and of a picture of momentum space.
const LARGEST_FLOW: usize = 512;
const MOST_VOXELS: usize = 256;
const MOST_HEADROOM: u32 = 64;
/// A flow is twelve bytes a cell, so on a slow link it is this much coarser than the picture.
const FLOW_COARSENING: usize = 8;

/// What is sent at a rate of its own. All but the first come with some frames only.
#[derive(Debug, Clone, Copy)]
enum Feed {
    Frame,
    Flow,
    Observables,
    Spectra,
    Momentum,
}
const FEEDS: usize = Feed::Momentum as usize + 1;
const FLOW_RATE: f64 = 30.0;
/// The rate of flows while the link is too slow for full pictures.
const CONGESTED_FLOW_RATE: f64 = 10.0;
const OBSERVABLES_RATE: f64 = 5.0;
const SPECTRA_RATE: f64 = 1.0;
const MOMENTUM_RATE: f64 = 15.0;
const CONGESTED_MOMENTUM_RATE: f64 = 4.0;
/// A frame is asked for early by the time that the last one took to make, up to so many seconds. The
/// link then carries one while the next is made.
const LONGEST_PREPARATION: f64 = 0.03;

/// What a client is about to be sent.
#[derive(Debug, Clone)]
struct DueFrame {
    kind: FrameKind,
    plain_bytes: usize,
    flow: Option<usize>,
    momentum: Option<usize>,
    observables: bool,
    spectra: bool,
    /// The count of each [`Feed`] when it was wanted.
    periods: [u64; FEEDS],
}

#[derive(Debug, Default)]
pub struct Viewer {
    pub link: LinkEstimator,
    watch: Option<Watch>,
    /// The version of the simulation in the last frame sent.
    seen: u64,
    want: Option<DueFrame>,
    wanted_at: f64,
    /// The count of each [`Feed`] when it was last served.
    periods: [Option<u64>; FEEDS],
}

impl Viewer {
    pub fn watch(&mut self, watch: Watch) -> Result<(), Refusal> {
        let problem = if watch.fps.is_some_and(|fps| fps < 0.0) {
            "fps must be 0 or more".to_string()
        } else if watch.pixels.is_some_and(|pixels| pixels.iter().any(|side| *side < 1.0)) {
            "pixels must be at least [1, 1]".to_string()
        } else if watch.window.is_some_and(|window| !(1..=LARGEST_WINDOW).contains(&window)) {
            format!("window must be from 1 to {LARGEST_WINDOW}")
        } else if watch.flow.max(watch.momentum) > LARGEST_FLOW {
            format!("flow and momentum must be at most {LARGEST_FLOW}")
        } else if watch.voxels.is_some_and(|voxels| !(1..=MOST_VOXELS).contains(&voxels)) {
            format!("voxels must be from 1 to {MOST_VOXELS}")
        } else if watch.headroom.is_some_and(|factor| !(1..=MOST_HEADROOM).contains(&factor)) {
            format!("headroom must be from 1 to {MOST_HEADROOM}")
        } else if watch.slice.is_some_and(|fraction| !(0.0..=1.0).contains(&fraction)) {
            "slice must be from 0 to 1".to_string()
        } else {
            self.watch = Some(watch);
            self.start_again();
            return Ok(());
        };
        Err(Refusal::new(Code::Input, format!("In watch, {problem}.")))
    }

    /// Makes the next frame due even if the simulation is still.
    pub fn start_again(&mut self) {
        (self.seen, self.want, self.periods) = (0, None, [None; FEEDS]);
    }

    /// Whether it has said that nobody is looking.
    pub fn is_hidden(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.fps == Some(0.0))
    }

    pub fn is_streaming(&self) -> bool {
        self.watch.is_some() && !self.is_hidden()
    }

    /// Adds to `request` what this client is due, if anything.
    pub fn add_to(
        &mut self,
        request: &mut Option<FrameRequest>,
        state: &State,
        model: &Model,
        clock: Clock,
    ) {
        if self.want.is_none() {
            self.wanted_at = clock.now;
        }
        self.want = self.due(state, model, clock);
        let Some(want) = &self.want else { return };
        let request =
            request.get_or_insert(FrameRequest { after: self.seen, ..FrameRequest::default() });
        request.after = request.after.min(self.seen);
        want.kind.add_to(request);
        request.flows.extend(want.flow.map(|side| (want.kind.projection, side)));
        request.momenta.extend(want.momentum);
        request.observables |= want.observables;
        request.spectra |= want.spectra;
    }

    fn due(&self, state: &State, model: &Model, clock: Clock) -> Option<DueFrame> {
        let watch = self.watch.as_ref().filter(|_| !self.is_hidden())?;
        let fps = watch.fps.map_or(clock.fps, |fps| fps.min(clock.fps));
        let (flow_rate, momentum_rate) = match self.link.is_congested() {
            true => (CONGESTED_FLOW_RATE, CONGESTED_MOMENTUM_RATE),
            false => (FLOW_RATE, MOMENTUM_RATE),
        };
        // Every client counts from the same origin, so those with one rate share their frames.
        let rates = [fps, flow_rate, OBSERVABLES_RATE, SPECTRA_RATE, momentum_rate];
        let periods = rates.map(|rate| ((clock.tick() as f64 + 0.5) * rate / clock.fps) as u64);
        let is_new = |feed: Feed| self.periods[feed as usize] != Some(periods[feed as usize]);
        let window = watch.window.unwrap_or(DEFAULT_WINDOW);
        if !is_new(Feed::Frame) || !self.link.has_capacity(clock.now, fps, window) {
            return None;
        }
        let mut kind = FrameKind::of(watch, state, model);
        let demand = kind.demand(watch, state, fps);
        if watch.adapt != Some(false) {
            kind.quality = self.link.quality(&demand, state.paused);
        }
        let (quality, side) = (kind.quality, demand.side(kind.quality.bin));
        let most_flow = if quality.bin > demand.bin { side / FLOW_COARSENING } else { usize::MAX };
        let most_momentum = if quality.bin > demand.bin { side.max(1) } else { usize::MAX };
        // The last frame before a pause is the one that stays, so it has everything.
        let is_due = |feed| state.paused || is_new(feed);
        let has_flow = watch.flow > 0 && !demand.is_volume;
        Some(DueFrame {
            kind,
            plain_bytes: demand.plain_bytes(quality),
            flow: (has_flow && is_due(Feed::Flow)).then(|| watch.flow.min(most_flow).max(1)),
            momentum: (watch.momentum > 0 && is_due(Feed::Momentum))
                .then(|| watch.momentum.min(most_momentum)),
            observables: watch.observables && is_due(Feed::Observables),
            spectra: watch.spectra && is_due(Feed::Spectra),
            periods,
        })
    }

    /// The messages for this client from an observation, the frame last. There may be none.
    pub fn take(
        &mut self,
        encoder: &mut Encoder,
        version: u64,
        number: u64,
        clock: Clock,
    ) -> Vec<Bytes> {
        let want = self.want.as_ref().filter(|_| version > self.seen);
        let Some((want, frame)) = want.and_then(|want| Some((want, encoder.frame(&want.kind)?)))
        else {
            return Vec::new();
        };
        let flow = want.flow.and_then(|side| encoder.flow((want.kind.projection, side)));
        let momentum = want.momentum.and_then(|side| encoder.momentum(side));
        let wants_diagnostics = want.observables || want.spectra;
        let diagnostics = wants_diagnostics.then(|| encoder.diagnostics(want.spectra)).flatten();
        let served = [
            true,
            flow.is_some(),
            diagnostics.is_some(),
            diagnostics.is_some() && want.spectra,
            momentum.is_some(),
        ];
        for feed in (0..served.len()).filter(|&feed| served[feed]) {
            self.periods[feed] = Some(want.periods[feed]);
        }
        self.link.note_quality(
            want.kind.quality,
            want.plain_bytes,
            frame.of_pictures,
            frame.bytes.len(),
        );
        let messages: Vec<Bytes> =
            [flow, momentum, diagnostics, Some(frame.bytes)].into_iter().flatten().collect();
        self.link.note_sent(
            number,
            messages.iter().map(Bytes::len).sum(),
            clock.now,
            1.0 / clock.fps + (clock.now - self.wanted_at).min(LONGEST_PREPARATION),
        );
        (self.seen, self.want) = (version, None);
        messages
    }
}

/// The present time, and the rate at which the hub ticks.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    pub now: f64,
    pub fps: f64,
}

impl Clock {
    pub fn tick(self) -> u64 {
        (self.now * self.fps + 1e-6) as u64
    }
}
