//! Steps a stage so that the clock lands exactly on each sample, and on its end.

use super::tolerance;
use crate::compile::{CompiledModel, after_ramps};
use crate::error::{Error, Result};
use crate::file::Staged;
use crate::simulation::{Landing, Present, Simulation, Stepping};
use crate::value::Value;

/// Times that differ by less than this share of an interval are the same.
pub(super) const SAME: f64 = 1e-9;
/// A parameter that cannot be a function of time is set anew after so many steps of a ramp.
const STEPS_PER_VALUE: u64 = 4;
/// The growth in one step of a flight, where dt is the grid's kinetic time. The error goes as its
/// square, so it goes as the root of dt.
const GROWTH: f64 = 0.1;

/// What one call of [`advance`](super::advance) did.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Progress {
    pub steps: u64,
    /// Whether it stopped at one of the stage's samples, or at its end.
    pub is_sample: bool,
}

/// How finely the stage under way is stepped.
pub fn stepping(simulation: &mut Simulation) -> Result<Stepping> {
    if let Some(stepping) = simulation.playing.stepping {
        return Ok(stepping);
    }
    let (compiled, now) = (simulation.compiled(), simulation.time());
    let end = simulation.playing.present.map_or(now, |present| present.times[1]);
    let step_of = |compiled: &CompiledModel, kinetic_time| {
        compiled
            .time_step_near(&[now.midpoint(end), end], kinetic_time)
            .map(|dt| (dt, kinetic_time))
    };
    let step_with = |change: fn(&mut Staged), at_end: bool| {
        let settings = compiled.settings.staging(change);
        let other =
            compiled.changed(&if at_end { after_ramps(&settings) } else { settings }, now)?;
        step_of(&other, other.kinetic_time()?)
    };
    let (mut dt, kinetic_time) = match simulation.is_in_flight() {
        true => step_with(|staged| staged.expansion = None, false)?,
        false => step_of(compiled, simulation.kinetic_time())?,
    };
    if !simulation.is_in_flight() && !compiled.settings.staged.ramps.is_empty() {
        dt = dt.min(step_with(|_| (), true)?.0);
    }
    let growth = GROWTH * (dt / kinetic_time).min(1.0).sqrt();
    let mut stepping = Stepping { dt, growth, divisions: 1, trial: None };
    if !simulation.is_in_flight() {
        stepping = tolerance::chosen(simulation, stepping)?;
    }
    Ok(*simulation.playing.stepping.insert(stepping))
}

/// As [`stepping`], after any review that is due.
fn reviewed_stepping(simulation: &mut Simulation) -> Result<Stepping> {
    let mut stepping = stepping(simulation)?;
    let review = stepping.trial.and_then(|trial| trial.review);
    if review.is_some_and(|review| review <= simulation.time() + stepping.dt) {
        stepping = tolerance::reviewed(simulation, stepping)?;
    }
    Ok(*simulation.playing.stepping.insert(stepping))
}

/// The next time to land on: a sample, a multiple of one of `periods`, or the end.
pub(super) fn next_landing(present: &Present, now: f64, periods: &[f64]) -> f64 {
    let [start, end] = present.times;
    let after = |origin: f64, period: f64| {
        let next = origin + (((now - origin) / period + SAME).floor() + 1.0) * period;
        if next > end - SAME * period.min(end - start) { end } else { next }
    };
    let own = present.sample.map_or(end, |sample| after(start, sample));
    let others = periods.iter().map(|&period| (after(0.0, period), period));
    others
        .fold(own, |first, (next, period)| if next < first - SAME * period { next } else { first })
}

/// Notes that the clock has come to a landing, which may end the stage. Gives whether it is a sample.
pub(super) fn land(simulation: &mut Simulation, present: &Present) -> Result<bool> {
    simulation.playing.landing = None;
    let (now, [start, end]) = (simulation.time(), present.times);
    if now < end {
        let count = present.sample.map(|sample| (now - start) / sample);
        return Ok(count.is_some_and(|count| (count - count.round()).abs() <= SAME));
    }
    simulation.playing.present = None;
    let settings = &simulation.compiled().settings;
    if !settings.staged.ramps.is_empty() {
        simulation.restage(&after_ramps(settings))?;
    }
    Ok(true)
}

/// The number of equal steps, of at most `dt`, that make up `duration`.
pub(super) fn steps_in(duration: f64, dt: f64) -> Result<u64> {
    let steps = (duration / dt * (1.0 - SAME)).ceil().max(1.0);
    if steps < 2f64.powi(50) {
        return Ok(steps as u64);
    }
    let duration = Value::Number(duration);
    Err(Error::Input(format!("a time of {duration} takes over 2^50 steps. Shorten the stage.")))
}

pub(super) fn advance(simulation: &mut Simulation, most: u64, periods: &[f64]) -> Result<Progress> {
    let is_coarse =
        |stepping: Stepping| stepping.trial.is_some_and(|trial| stepping.dt > trial.usual_dt);
    // A step that was chosen for a calm fluid cannot follow a hand.
    if simulation.playing.stepping.is_some_and(is_coarse) && !simulation.are_fingers_still() {
        (simulation.playing.stepping, simulation.playing.landing) = (None, None);
    }
    let Some(present) = simulation.playing.present else {
        fit_open_ended(simulation)?;
        simulation.advance(most)?;
        return Ok(Progress { steps: most, is_sample: false });
    };
    let before = simulation.playing.stepping;
    let landing = match simulation.playing.landing {
        Some(landing) => landing,
        None => fit(simulation, &present, periods)?,
    };
    // The caller counted `most` in steps of another length.
    let is_new =
        (simulation.playing.stepping).is_some_and(|now| Some(now) != before && now.trial.is_some());
    let steps = if is_new { 1 } else { most }.min(landing.step.saturating_sub(simulation.steps()));
    let end = simulation.steps() + steps;
    while simulation.steps() < end {
        let until = follow_ramps(simulation, landing.step)?.min(end);
        simulation.advance(until - simulation.steps())?;
    }
    if end < landing.step {
        return Ok(Progress { steps, is_sample: false });
    }
    simulation.check_finite()?;
    simulation.set_clock(end, landing.time, simulation.dt());
    Ok(Progress { steps, is_sample: land(simulation, &present)? })
}

/// Chooses the step of a simulation that has no stage left.
fn fit_open_ended(simulation: &mut Simulation) -> Result<()> {
    let settings = &simulation.compiled().settings;
    if settings.tolerance()?.is_none() {
        return settings.staged.dt.map_or(Ok(()), |_| simulation.fit_step(None, None));
    }
    // That of the last stage was stable only until its end.
    simulation.playing.stepping.take_if(|own| own.trial.is_none_or(|trial| !trial.is_open_ended));
    if simulation.playing.stepping.is_none() {
        let Stepping { dt, trial, .. } = stepping(simulation)?;
        simulation.fit_step(Some(dt), trial.map(|trial| trial.order))?;
    }
    Ok(())
}

/// Chooses the step that leads to the next landing.
fn fit(simulation: &mut Simulation, present: &Present, periods: &[f64]) -> Result<Landing> {
    let (now, first) = (simulation.time(), simulation.steps());
    let landing = if let Some(steps) = present.steps {
        if simulation.compiled().settings.tolerance()?.is_some() {
            let Stepping { dt, trial, .. } = stepping(simulation)?;
            simulation.fit_step(Some(dt), trial.map(|trial| trial.order))?;
        }
        Landing { step: first.saturating_add(steps), time: now + steps as f64 * simulation.dt() }
    } else {
        let (mut time, stepping) =
            (next_landing(present, now, periods), reviewed_stepping(simulation)?);
        let mut steps = steps_in(time - now, stepping.dt)?;
        let whole = (time - now) / steps as f64;
        if let Some(review) = stepping.trial.and_then(|trial| trial.review)
            && review < time - whole
        {
            steps = ((review - now) / whole).ceil() as u64;
            time = now + steps as f64 * whole;
        }
        steps *= stepping.divisions;
        let dt = (time - now) / steps as f64;
        // Equal intervals differ in their last bits, which is no reason to build new tables.
        let dt = if (dt / simulation.dt() - 1.0).abs() < SAME { simulation.dt() } else { dt };
        simulation.fit_step(Some(dt), stepping.trial.map(|trial| trial.order))?;
        Landing { step: first + steps, time }
    };
    Ok(*simulation.playing.landing.insert(landing))
}

/// Gives the ramps that are not continuous their values in the middle of the present few steps,
/// which are counted back from the step `last`. Gives the step at which those end.
fn follow_ramps(simulation: &mut Simulation, last: u64) -> Result<u64> {
    let settings = &simulation.compiled().settings;
    if settings.staged.ramps.iter().all(|ramp| ramp.is_continuous) {
        return Ok(last);
    }
    let (step, left) = (simulation.steps(), last - simulation.steps());
    let ahead = (left - 1) % STEPS_PER_VALUE + 1;
    if ahead == STEPS_PER_VALUE || simulation.is_at_mark() {
        let middle = simulation.time() + ahead as f64 * simulation.dt() / 2.0;
        simulation.restage(&settings.staging(|staged| set_ramps(staged, middle)))?;
    }
    Ok(step + ahead)
}

/// Gives the ramps that are not continuous their values at `time`.
pub(super) fn set_ramps(staged: &mut Staged, time: f64) {
    for ramp in staged.ramps.clone().into_iter().filter(|ramp| !ramp.is_continuous) {
        staged.set(&ramp.name, Value::Number(ramp.at(time)));
    }
}
