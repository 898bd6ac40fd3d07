//! Chooses the order and the time step that meet a tolerance, from short trials.
//!
//! A trial takes a small share of the stage at two steps, and scales their difference up to the
//! whole stage. Nothing here reads a clock, so the choice repeats.

use super_hydro_kernels::{Friction, Order, Precision};

use crate::analysis::longest_stable_step;
use crate::compile::two_digits;
use crate::error::Result;
use crate::key_error::KeyError;
use crate::simulation::{Simulation, Stepping, Trial};
use crate::value::significant;

/// The tolerance of a file's stages, where nothing sets their step.
const USUAL: f64 = 1e-6;
/// Rounding is above this in single precision.
const LEAST_IN_SINGLE: f64 = 1e-5;
/// How many times slower than the usual step a tolerance may make a run: if it is asked for, and if not.
const MOST_COST: f64 = 1e4;
const USUAL_MOST_COST: f64 = 4.0;
/// The share of a stage that a trial takes, and the bounds on its steps.
const TRIED_SHARE: f64 = 1.0 / 96.0;
const LEAST_TRIED_STEPS: f64 = 2.0;
const MOST_TRIED_STEPS: f64 = 1000.0;
/// The steps of a coarse trial, as a share of those of the stage.
const COARSE_SHARE: f64 = 1.0 / 16.0;
/// Much of a short trial's error swings back and forth. This share of it adds up over the stage.
const LASTING_SHARE: f64 = 0.5;
/// Second order gains a factor 2 at best, and suffers most when the state grows harder. So it takes
/// the place of fourth order only if it meets this share of the tolerance.
const SHARE_FOR_SECOND: f64 = 0.01;
const MOST_ROUNDS: usize = 4;
/// The step is tried again after this share of the stage, but not within so many steps.
const REVIEWED_SHARE: f64 = 0.125;
const STEPS_BEFORE_REVIEW: f64 = 32.0;
/// A review leaves a step alone that needs to shrink only to this share.
const NEAR_ENOUGH: f64 = 0.8;
/// A simulation with no end meets the tolerance over so many steps.
const OPEN_ENDED_STEPS: f64 = 1000.0;
/// No step is tried that is longer than this, in units of the grid's kinetic time.
const LONGEST_STEP: f64 = 50.0;

/// What the error is to stay within.
#[derive(Clone, Copy)]
struct Target {
    tolerance: f64,
    is_asked_for: bool,
    span: Span,
}

#[derive(Clone, Copy)]
enum Span {
    Time(f64),
    Steps(f64),
}

#[derive(Clone, Copy)]
struct Candidate {
    order: Order,
    dt: f64,
    error: f64,
}

impl Candidate {
    fn cost(&self) -> f64 {
        self.order.substeps().len() as f64 / self.dt
    }
}

impl Target {
    fn of(simulation: &Simulation) -> Result<Option<Target>> {
        let (settings, playing) = (&simulation.compiled().settings, &simulation.playing);
        let is_single = simulation.precision() == Precision::F32;
        let is_own_stage = playing.goals.is_none() && playing.present.is_some();
        let (tolerance, is_asked_for) = match settings.tolerance()? {
            Some(given) => (if is_single { given.max(LEAST_IN_SINGLE) } else { given }, true),
            None if is_own_stage && !is_single && settings.leaves_step_open() => (USUAL, false),
            None => return Ok(None),
        };
        let span = playing.present.map_or(Span::Steps(OPEN_ENDED_STEPS), |present| {
            let time = Span::Time(present.times[1] - present.times[0]);
            present.steps.map_or(time, |steps| Span::Steps(steps as f64))
        });
        Ok(Some(Target { tolerance, is_asked_for, span }))
    }

    fn steps(&self, dt: f64) -> f64 {
        match self.span {
            Span::Time(time) => time / dt,
            Span::Steps(steps) => steps,
        }
    }

    /// The longest step from `least` to `most` that meets it, or else `least`.
    fn search(
        &self,
        simulation: &mut Simulation,
        order: Order,
        [least, most]: [f64; 2],
    ) -> Result<Candidate> {
        let mut found = Candidate { order, dt: most, error: 0.0 };
        for _ in 0..MOST_ROUNDS {
            let tried = found.dt;
            let steps = (TRIED_SHARE * self.steps(tried)).min(MOST_TRIED_STEPS);
            found = self.after_trial(simulation, (order, tried, steps), least)?;
            // The power of dt holds only roughly, so a much shorter step is tried itself.
            if found.dt > tried / 2.0 || found.dt <= least {
                break;
            }
        }
        Ok(found)
    }

    /// Some errors grow faster than the time does. Where `found` is far below the longest step, a
    /// coarse trial is cheap enough to follow much of the stage, and so to see them.
    fn confirmed(
        &self,
        simulation: &mut Simulation,
        found: Candidate,
        [least, most]: [f64; 2],
    ) -> Result<Candidate> {
        let coarse = most.min(found.dt / COARSE_SHARE);
        if matches!(self.span, Span::Steps(_)) || coarse < 2.0 * found.dt {
            return Ok(found);
        }
        let steps = COARSE_SHARE * self.steps(found.dt);
        let other = self.after_trial(simulation, (found.order, coarse, steps), least)?;
        Ok(if other.dt < found.dt { other } else { found })
    }

    /// The step that a trial of about so many `steps` of `dt` asks for, from `least` to `dt`.
    fn after_trial(
        &self,
        simulation: &mut Simulation,
        (order, dt, steps): (Order, f64, f64),
        least: f64,
    ) -> Result<Candidate> {
        let power = if is_of_first_order(simulation) { 1.0 } else { f64::from(order.power()) };
        let steps = steps.round().max(LEAST_TRIED_STEPS);
        let change = simulation.change_on_halving(order, dt, steps as u64)?;
        let repeats = (LASTING_SHARE * self.steps(dt) / steps).max(1.0);
        let error = change / (1.0 - power.exp2().recip()) * repeats;
        let wanted = dt * (self.tolerance / error).powf(power.recip());
        let chosen = two_digits(wanted.min(dt)).max(least).min(dt);
        Ok(Candidate { order, dt: chosen, error: error * (chosen / dt).powf(power) })
    }

    /// The cheapest order and step, where the model's own step is `usual`.
    fn choose(&self, simulation: &mut Simulation, usual: f64) -> Result<Candidate> {
        let mut best: Option<Candidate> = None;
        for order in orders(simulation) {
            let most = self.longest(simulation, order, usual)?;
            let least =
                best.map_or(self.shortest(order, usual).min(most), |best| best.cost().recip());
            if least > most {
                break;
            }
            let share = if best.is_some() { SHARE_FOR_SECOND } else { 1.0 };
            let target = Target { tolerance: share * self.tolerance, ..*self };
            let mut found = target.search(simulation, order, [least, most])?;
            if found.dt > least {
                found = target.confirmed(simulation, found, [least, most])?;
            }
            if best.is_none_or(|best| found.dt > least || found.error < best.error) {
                best = Some(found);
            }
        }
        let best = best.expect("the first order is always tried");
        let is_shortest = best.dt <= self.shortest(best.order, usual);
        if self.is_asked_for && is_shortest && best.error > 2.0 * self.tolerance {
            let problem = format!(
                "this would take over {MOST_COST} times as long as the usual step. Raise it to {} \
                 or more, or set dt.",
                significant(two_digits(2.0 * best.error), 2),
            );
            return Err(simulation.compiled().locate(KeyError::new("tolerance", problem)));
        }
        Ok(best)
    }

    fn shortest(&self, order: Order, usual: f64) -> f64 {
        usual * order.substeps().len() as f64
            / if self.is_asked_for { MOST_COST } else { USUAL_MOST_COST }
    }

    /// A trial cannot see an instability that is slow, nor a wall or a pulse that comes later.
    fn longest(&self, simulation: &mut Simulation, order: Order, usual: f64) -> Result<f64> {
        let (now, kinetic_time) = (simulation.time(), simulation.kinetic_time());
        let present = simulation.playing.present;
        let end = present.map(|present| match self.span {
            Span::Time(_) => present.times[1],
            Span::Steps(steps) => now + steps * LONGEST_STEP * kinetic_time,
        });
        let times = end.map_or(Vec::new(), |end| vec![now.midpoint(end), end]);
        let finger =
            simulation.step_inputs().fingers.iter().map(|one| one.height).fold(0.0, f64::max);
        let limits = [
            LONGEST_STEP * kinetic_time,
            longest_stable_step(simulation, order, end.unwrap_or(f64::INFINITY))?,
            simulation.compiled().longest_step_near(&times, kinetic_time, finger, order)?,
            present.and_then(|present| present.sample).unwrap_or(f64::INFINITY),
            if let Span::Time(time) = self.span { time } else { f64::INFINITY },
            if has_unseen_errors(simulation) { usual } else { f64::INFINITY },
        ];
        Ok(limits.into_iter().fold(f64::INFINITY, f64::min))
    }
}

fn is_of_first_order(simulation: &Simulation) -> bool {
    simulation.physics().cooling != 0.0
        || simulation.dynamics().friction != Friction::default()
        || !simulation.are_fingers_still()
}

/// Whether there is noise, a hand, or a ramp that goes in jumps. A trial has none of them.
fn has_unseen_errors(simulation: &Simulation) -> bool {
    let compiled = simulation.compiled();
    let has_jumps = compiled.settings.staged.ramps.iter().any(|ramp| !ramp.is_continuous);
    compiled.has_noise() || has_jumps || !simulation.are_fingers_still()
}

/// Those that may be chosen, the highest first.
fn orders(simulation: &Simulation) -> Vec<Order> {
    let compiled = simulation.compiled();
    match compiled.fourth_order() {
        Ok(fourth) if compiled.settings.number("order") == 4.0 => vec![fourth],
        Ok(fourth) if !compiled.settings.is_set("order") && !has_unseen_errors(simulation) => {
            vec![fourth, Order::Second]
        }
        _ => vec![Order::Second],
    }
}

/// `usual`, or what a tolerance makes of it.
pub(super) fn chosen(simulation: &mut Simulation, usual: Stepping) -> Result<Stepping> {
    let Some(target) = Target::of(simulation)? else { return Ok(usual) };
    let found = target.choose(simulation, usual.dt)?;
    let trial = Trial {
        tolerance: target.tolerance,
        order: found.order.power(),
        error: found.error,
        usual_dt: usual.dt,
        review: next_review(simulation, &target, found.dt),
        is_open_ended: simulation.playing.present.is_none(),
    };
    report(simulation, found.dt, &trial);
    Ok(Stepping { dt: found.dt, trial: Some(trial), ..usual })
}

/// Tries the step again in the present state, and shortens it or raises the order if that has grown
/// harder.
pub(super) fn reviewed(simulation: &mut Simulation, stepping: Stepping) -> Result<Stepping> {
    let (Some(target), Some(mut trial)) = (Target::of(simulation)?, stepping.trial) else {
        return Ok(Stepping { trial: None, ..stepping });
    };
    let order = simulation.compiled().order_of(trial.order);
    let most = target.longest(simulation, order, trial.usual_dt)?.min(stepping.dt);
    let found = target.search(
        simulation,
        order,
        [most.min(target.shortest(order, trial.usual_dt)), most],
    )?;
    let dt = if found.dt > NEAR_ENOUGH * most { most } else { found.dt };
    if dt < most && orders(simulation)[0] != order {
        return chosen(simulation, Stepping { dt: trial.usual_dt, ..stepping });
    }
    (trial.error, trial.review) =
        (trial.error.max(found.error), next_review(simulation, &target, dt));
    if dt < NEAR_ENOUGH * stepping.dt {
        report(simulation, dt, &trial);
    }
    Ok(Stepping { dt, trial: Some(trial), ..stepping })
}

fn next_review(simulation: &Simulation, target: &Target, dt: f64) -> Option<f64> {
    let (Span::Time(time), Some(present)) = (target.span, simulation.playing.present) else {
        return None;
    };
    let wait = (REVIEWED_SHARE * time).max(STEPS_BEFORE_REVIEW * dt);
    Some(simulation.time() + wait).filter(|review| review + wait / 2.0 < present.times[1])
}

fn report(simulation: &Simulation, dt: f64, Trial { tolerance, order, error, .. }: &Trial) {
    let [now, dt] = [simulation.time(), dt].map(|time| significant(time, 3));
    let shortfall = match *error > 2.0 * tolerance {
        true => format!("; the error will be nearer to {error:.0e}, unless you set tolerance"),
        false => String::new(),
    };
    tracing::info!(
        "from t = {now}, tolerance {tolerance:e} takes order {order} and dt = {dt}{shortfall}"
    );
}
