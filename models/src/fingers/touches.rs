//! The obstacles under people's fingers. Each rises where it is put down, glides after its
//! pointer without overshooting, and sinks when it is lifted.

use serde::{Deserialize, Serialize};
use super_hydro_kernels::{Grid, StepInputs};

use super::geometry::{FingerView, FluidScales, Lengths, Pose};
use crate::error::{Error, Result};
use crate::file::Settings;

/// One of the solver's fingers is the spring's.
const MOST_TOUCHES: usize = StepInputs::MAX_FINGERS - 1;
/// In seconds of a live run: the time to rise or sink, and the time by which an obstacle lags.
const FADE_SECONDS: f64 = 0.06;
const LAG_SECONDS: f64 = 0.015;
/// The usual speed limit, which is that of a quick hand.
const BOXES_A_SECOND: f64 = 2.0;
/// The pace that is assumed for a run at full speed, in units of hbar/mu a second.
const USUAL_PACE: f64 = 60.0;
const GREATEST_STRENGTH: f64 = 100.0;

/// Positions are fractions of the box.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Touch {
    id: u64,
    position: [f64; 2],
    target: [f64; 2],
    /// The pointer's pose and the obstacle's z.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pose: Option<(Pose, f64)>,
    strength: f64,
    /// From 0, absent, to 1, at full height.
    presence: f64,
    is_down: bool,
    /// It rises fully even if it is lifted at once, so that a tap makes a splash.
    has_risen: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Touches {
    slots: [Option<Touch>; MOST_TOUCHES],
    height: f64,
    radius: f64,
    top_speed: f64,
    /// Simulated time per second.
    pace: f64,
    lengths: Lengths,
}

impl Touches {
    pub fn new(settings: &Settings, grid: &Grid, scales: FluidScales) -> Touches {
        let lengths = Lengths::of(grid);
        let mu = if scales.mu == 0.0 { 1.0 } else { scales.mu.abs() };
        let healing_length = scales.hbar / (2.0 * scales.mass * mu).sqrt();
        let short_side = lengths.xy[0].min(lengths.xy[1]);
        // Wide enough to shed vortices and to be seen, and small in the box.
        let fitting = (3.0 * healing_length).clamp(short_side / 40.0, short_side / 16.0);
        // A faster run than the model's own must not make a touch slower in the fluid's time.
        let own_speed = settings.model.parameter("speed").ok().and_then(|one| one.default.number());
        let speeds = own_speed.into_iter().chain([settings.number("speed")]);
        let pace = speeds.filter(|speed| *speed > 0.0).reduce(f64::min);
        let pace = pace.unwrap_or(USUAL_PACE * scales.hbar / mu);
        let limit = settings.value("touch_vmax_c").number().map(|c| c * (mu / scales.mass).sqrt());
        Touches {
            slots: [None; MOST_TOUCHES],
            height: settings.number("touch_V0_mu"),
            radius: settings
                .value("touch_r0")
                .number()
                .unwrap_or(fitting.max(grid.dx.max(grid.dy))),
            top_speed: limit.unwrap_or(BOXES_A_SECOND * lengths.xy[0].max(lengths.xy[1]) / pace),
            pace,
            lengths,
        }
    }

    pub fn continue_from(&mut self, earlier: &Touches) {
        self.slots = earlier.slots;
    }

    pub fn taken_slots(&self) -> Vec<(usize, Touch)> {
        self.slots.iter().enumerate().filter_map(|(index, slot)| Some((index, (*slot)?))).collect()
    }

    pub fn fill_slots(&mut self, taken: &[(usize, Touch)]) {
        let touch_in = |index| taken.iter().find(|(slot, _)| *slot == index).map(|found| found.1);
        self.slots = std::array::from_fn(touch_in);
    }

    pub fn press_as(&mut self, earlier: &Touches) {
        let afresh = |Touch { id, target, pose, strength, .. }| {
            Touch::new(id, target, pose.map(|(pose, _)| pose), strength)
        };
        self.slots = earlier.slots.map(|slot| slot.filter(|touch| touch.is_down).map(afresh));
    }

    pub fn press(
        &mut self,
        id: u64,
        position: [f64; 2],
        pose: Option<Pose>,
        strength: f64,
    ) -> Result<()> {
        if !(position.iter().all(|part| part.is_finite()) && strength.abs() <= GREATEST_STRENGTH) {
            return Err(Error::Input(format!(
                "a touch needs a finite position, and a strength within ±{GREATEST_STRENGTH}."
            )));
        }
        let target = position.map(|fraction| fraction.clamp(0.0, 1.0));
        if let Some(touch) = self.slots.iter_mut().flatten().find(|t| t.id == id && t.is_down) {
            (touch.target, touch.strength) = (target, strength);
            touch.pose = pose.map(|pose| (pose, touch.pose.map_or(pose.z, |(_, z)| z)));
            return Ok(());
        }
        let presence = |slot: &Option<Touch>| slot.map_or(-1.0, |touch| touch.presence);
        let spare = self.slots.iter_mut().filter(|slot| !slot.is_some_and(|touch| touch.is_down));
        let faintest =
            spare.min_by(|a, b| presence(a).total_cmp(&presence(b))).ok_or_else(|| {
                Error::Input(format!("{MOST_TOUCHES} touches are down already. Lift one first."))
            })?;
        *faintest = Some(Touch::new(id, target, pose, strength));
        Ok(())
    }

    pub fn lift(&mut self, id: Option<u64>) {
        for touch in self.slots.iter_mut().flatten() {
            touch.is_down &= id.is_some_and(|id| id != touch.id);
        }
    }

    pub fn cancel(&mut self, id: u64) {
        for slot in &mut self.slots {
            slot.take_if(|touch| touch.id == id && touch.presence == 0.0);
        }
    }

    pub fn step(&mut self, dt: f64) {
        for slot in &mut self.slots {
            let Some(touch) = slot else { continue };
            let gap = [0, 1].map(|axis| touch.target[axis] - touch.position[axis]);
            let distance = (gap[0] * self.lengths.xy[0]).hypot(gap[1] * self.lengths.xy[1]);
            let rise = touch.pose.map_or(0.0, |(pose, z)| pose.z - z);
            let distance = distance.hypot(rise * self.lengths.depth.unwrap_or(0.0));
            if distance < 1e-6 * self.radius {
                touch.position = touch.target;
                touch.pose.iter_mut().for_each(|(pose, z)| *z = pose.z);
            } else {
                let share =
                    (dt / (self.pace * LAG_SECONDS)).min(dt * self.top_speed / distance).min(1.0);
                touch.position = [0, 1].map(|axis| touch.position[axis] + share * gap[axis]);
                touch.pose.iter_mut().for_each(|(_, z)| *z += share * rise);
            }
            let fade = dt / (self.pace * FADE_SECONDS);
            if touch.is_down || !touch.has_risen {
                touch.presence = (touch.presence + fade).min(1.0);
                touch.has_risen = touch.presence == 1.0;
            } else if touch.presence > fade {
                touch.presence -= fade;
            } else {
                *slot = None;
            }
        }
    }

    pub fn are_still(&self) -> bool {
        let has_arrived =
            |t: &Touch| t.position == t.target && t.pose.is_none_or(|(pose, z)| z == pose.z);
        let rests = |t: &Touch| t.is_down && t.has_risen && has_arrived(t);
        self.slots.iter().flatten().all(rests)
    }

    pub fn views(&self) -> impl Iterator<Item = FingerView> {
        self.slots.iter().flatten().map(|touch| {
            let eased = touch.presence.powi(2) * (3.0 - 2.0 * touch.presence);
            FingerView {
                touch: Some(touch.id),
                position: touch.position,
                target: touch.target,
                pose: touch.pose,
                radius: self.radius,
                height: self.height * touch.strength * eased,
            }
        })
    }
}

impl Touch {
    fn new(id: u64, target: [f64; 2], pose: Option<Pose>, strength: f64) -> Touch {
        Touch {
            id,
            position: target,
            target,
            pose: pose.map(|pose| (pose, pose.z)),
            strength,
            presence: 0.0,
            is_down: true,
            has_risen: false,
        }
    }
}
