//! Finds the longest time step that resolves a function of time.
//!
//! A pulse, or one swing of an oscillation, is a peak with a width. A narrow one could hide between
//! any samples, so they crowd round each time at which a part of the formula changes sign. A lone
//! edge, as in a quench, is no peak and asks for nothing. The piece that an edge cuts from a longer
//! swing asks for no more than that swing would with sharp edges.

use std::sync::Mutex;

use super_hydro_kernels::{Op, Threads};

use crate::formula::{Expression, Node, Uses};

/// The steps across the half-height width of a smooth peak, which keep its area to 0.3%.
const STEPS_IF_SMOOTH: f64 = 12.0;
/// Across a peak with sharp edges, whose area may be wrong by one step's worth.
const STEPS_IF_SHARP: f64 = 80.0;
/// The least angle, in radians, by which a peak must turn the field to matter.
const LEAST_ANGLE: f64 = 1e-3;
/// The time for which a weak oscillation is taken to add up, in kinetic times.
const BUILD_UP: f64 = 100.0;
/// The shortest time that is searched, the reach of a search for peaks, and the latest change of
/// sign, as powers of two of the kinetic time.
const FINEST: i32 = -24;
const WINDOW: i32 = 9;
const HORIZON: i32 = 26;
/// Against the greatest value nearby, a smaller wiggle is taken for rounding.
const ROUNDING: f64 = 1e-10;
/// A peak is a piece of a swing that falls this many times as far, if its slower slope is at most
/// so many times as steep as that swing's.
const SWING_FALL: f64 = 1.5;
const SWING_STEEPNESS: f64 = 3.0;
/// A function has settled once it stays this near to its last value, against its greatest.
const SETTLED: f64 = 0.01;

pub(super) struct StepSearch<'a> {
    pub hbar: f64,
    /// `hbar` over the greatest kinetic energy on the grid.
    pub kinetic_time: f64,
    /// Further times to look round.
    pub times: &'a [f64],
    threads: &'a Threads,
    /// The changes of sign of each expression that has been searched.
    changes: Mutex<Vec<(Expression, Vec<f64>)>>,
}

/// What the values of a function are.
#[derive(Clone, Copy)]
pub(super) enum Quantity {
    Energy,
    /// Anything else. Its greatest value counts as the greatest kinetic energy.
    Other,
}

impl<'a> StepSearch<'a> {
    pub fn new(
        hbar: f64,
        kinetic_time: f64,
        times: &'a [f64],
        threads: &'a Threads,
    ) -> StepSearch<'a> {
        StepSearch { hbar, kinetic_time, times, threads, changes: Mutex::default() }
    }

    /// The longest step for an expression of time alone and for each wave in it, or infinity.
    pub fn longest_step(&self, expression: &Expression, quantity: Quantity) -> f64 {
        let is_wave = |&node: &usize| {
            matches!(expression.nodes[node], Node::Apply(Op::Sin | Op::Cos, _))
                && expression.uses[node] == Uses::TIME
        };
        let waves = (0..expression.nodes.len()).filter(is_wave);
        let waves = Vec::from_iter(waves.map(|node| expression.part(node)));
        let all = waves.iter().map(|wave| (wave, Quantity::Other)).chain([(expression, quantity)]);
        let centres = self.threads.map(all, |_, (own, quantity)| {
            Vec::from_iter(self.centres(own).into_iter().map(|centre| (own, quantity, centre)))
        });
        let steps = self.threads.map(centres.concat(), |_, (own, quantity, centre)| {
            let mut registers = Vec::new();
            self.for_peaks_near(centre, &mut |time| own.at(time, &mut registers), quantity)
        });
        steps.into_iter().fold(f64::INFINITY, f64::min)
    }

    /// When an expression of time alone may be at an extreme: just after the start and each change
    /// of sign, between those and beyond them, and once it has settled.
    pub fn extreme_times(&self, expression: &Expression) -> Vec<f64> {
        let samples: Vec<f64> = self.log_spaced(HORIZON, 1).collect();
        let mut changes = [vec![samples[0]], self.sign_changes(expression)].concat();
        changes.sort_by(f64::total_cmp);
        let mut times: Vec<f64> = changes.windows(2).map(|two| two[0].midpoint(two[1])).collect();
        times.extend(changes.last().map(|last| 2.0 * last));
        times.extend(changes);
        let mut registers = Vec::new();
        let values: Vec<f64> =
            samples.iter().map(|&time| expression.at(time, &mut registers)).collect();
        let greatest = values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
        let last = values[values.len() - 1];
        let moving = values.iter().rposition(|value| (value - last).abs() > SETTLED * greatest);
        // What grows without end seems settled at the last sample alone.
        times.extend(moving.filter(|index| index + 4 < values.len()).map(|at| samples[at + 1]));
        times
    }

    /// The times round which peaks are sought.
    fn centres(&self, expression: &Expression) -> Vec<f64> {
        let mut times = [self.sign_changes(expression), self.times.into(), vec![0.0]].concat();
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    /// Times from the finest to `2^last` kinetic times, with `per_octave` in each doubling.
    fn log_spaced(&self, last: i32, per_octave: i32) -> impl DoubleEndedIterator<Item = f64> {
        (FINEST * per_octave..=last * per_octave)
            .map(move |index| self.kinetic_time * (f64::from(index) / f64::from(per_octave)).exp2())
    }

    /// When each node first changes sign, and when two things that are compared first cross.
    fn sign_changes(&self, expression: &Expression) -> Vec<f64> {
        let known = || self.changes.lock().expect("no search has panicked");
        if let Some((_, changes)) = known().iter().find(|(own, _)| own == expression) {
            return changes.clone();
        }
        // Each node has two tests: of its sign, and of the order of its operands.
        let test = |values: &[f64], index: usize| match (expression.nodes[index / 2], index % 2) {
            (Node::Apply(..), 0) => values[index / 2] < 0.0,
            (Node::Apply(Op::Add | Op::Mul | Op::Div | Op::Pow, _), _) => false,
            (Node::Apply(_, [a, b, _]), _) => values[a] < values[b],
            _ => false,
        };
        let (mut values, mut between) = (Vec::new(), Vec::new());
        let mut log_spaced = self.log_spaced(HORIZON, 4);
        let mut before = log_spaced.next().unwrap_or_default();
        expression.at(before, &mut values);
        let mut waiting: Vec<_> =
            (0..2 * values.len()).map(|index| (index, test(&values, index))).collect();
        let mut changes = Vec::new();
        for time in log_spaced {
            expression.at(time, &mut values);
            waiting.retain(|&(index, first)| {
                let has_changed = test(&values, index) != first;
                if has_changed {
                    changes.push(boundary(time, before, |time| {
                        expression.at(time, &mut between);
                        test(&between, index) != first
                    }));
                }
                !has_changed
            });
            before = time;
        }
        known().push((expression.clone(), changes.clone()));
        changes
    }

    /// The step for the two peaks nearest to `centre`. The samples may be too sparse for others.
    fn for_peaks_near(
        &self,
        centre: f64,
        value: &mut dyn FnMut(f64) -> f64,
        quantity: Quantity,
    ) -> f64 {
        let before = self.log_spaced(WINDOW, 8).rev().map(|offset| centre - offset);
        let after = self.log_spaced(WINDOW, 8).map(|offset| centre + offset);
        let times: Vec<f64> = before.chain(after).filter(|&time| time > 0.0).collect();
        let values: Vec<f64> = times.iter().map(|&time| value(time)).collect();
        let greatest = values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
        let rate = match quantity {
            Quantity::Energy => self.hbar.recip(),
            Quantity::Other => (greatest * self.kinetic_time).recip(),
        };
        let turns = turning_points(&values, ROUNDING * greatest);
        let repeats = turns.len() > 4;
        let matters = |fall: f64, shape: &Shape| {
            let build_up = if repeats { BUILD_UP * self.kinetic_time } else { 0.0 };
            fall.abs() * rate * shape.width.max(build_up) > LEAST_ANGLE
        };
        let mut slope = |top: usize, foot: usize, fall: f64| {
            [0.25, 0.5, 0.75].map(|share| {
                let is_above = |time| (value(time) - values[top]) / fall < share;
                (boundary(times[top], times[foot], is_above) - times[top]).abs()
            })
        };
        let mut longest = f64::INFINITY;
        // What is on at first and soon goes off is a pulse too, unless it only begins a swing.
        if let (0.0, &[top, foot, ..]) = (centre, &turns[..]) {
            let fall = values[foot] - values[top];
            let shape = Shape::of([slope(top, foot, fall); 2]);
            let goes_off = values[foot].abs() < values[top].abs() && (!repeats || shape.is_sharp());
            if goes_off && matters(fall, &shape) {
                longest = shape.longest_step();
            }
        }
        let mut peaks: Vec<usize> = (1..turns.len() - 1).collect();
        let distance = |peak: &usize| (times[turns[*peak]] - centre).abs();
        peaks.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        for peak in peaks.into_iter().take(2) {
            let [left, top, right] = [peak - 1, peak, peak + 1].map(|turn| turns[turn]);
            let [rise, drop] = [left, right].map(|foot| values[foot] - values[top]);
            let fall = if rise.abs() < drop.abs() { rise } else { drop };
            let slopes = [left, right].map(|foot| slope(top, foot, fall));
            let shape = Shape::of(slopes);
            if !matters(fall, &shape) {
                continue;
            }
            let mut step = shape.longest_step();
            // The first peak may seem narrow only because its rise began before the samples did.
            if left == 0 && rise.abs() < 0.9 * drop.abs() {
                let [up, down] = [left, right].map(|foot| slope(top, foot, drop));
                let wider = [[up, down], [down, down]].map(|both| Shape::of(both).longest_step());
                step = wider.into_iter().fold(step, f64::max);
            }
            // A drive that is switched on or off in mid swing leaves a piece of any width.
            let steepness = fall.abs() / slopes[0][1].max(slopes[1][1]);
            let earlier = (peak.saturating_sub(3)..peak).map(|turn| [turn + 1, turn]);
            let later = (peak..(peak + 3).min(turns.len() - 1)).map(|turn| [turn, turn + 1]);
            for [near, far] in earlier.chain(later).map(|ends| ends.map(|turn| turns[turn])) {
                let swing = values[far] - values[near];
                if swing.abs() > SWING_FALL * fall.abs() {
                    let [_, half_width, _] = slope(near, far, swing);
                    if steepness * half_width <= SWING_STEEPNESS * swing.abs() {
                        step = step.max(2.0 * half_width / STEPS_IF_SHARP);
                    }
                }
            }
            longest = longest.min(step);
        }
        longest
    }
}

/// The times that a peak takes.
struct Shape {
    /// At half its height.
    width: f64,
    /// For the middle half of its steeper slope.
    edge: f64,
}

impl Shape {
    /// Each slope is how long after the top it has fallen by one, two and three quarters.
    fn of([first, second]: [[f64; 3]; 2]) -> Shape {
        Shape {
            width: first[1] + second[1],
            edge: (first[2] - first[0]).min(second[2] - second[0]),
        }
    }

    fn is_sharp(&self) -> bool {
        self.edge < self.width / STEPS_IF_SHARP
    }

    fn longest_step(&self) -> f64 {
        (self.width / STEPS_IF_SMOOTH).min((self.width / STEPS_IF_SHARP).max(self.edge / 2.0))
    }
}

/// Where `holds` ends, on the way from `inside` to `outside`.
fn boundary(mut inside: f64, mut outside: f64, mut holds: impl FnMut(f64) -> bool) -> f64 {
    for _ in 0..52 {
        let middle = (inside + outside) / 2.0;
        *(if holds(middle) { &mut inside } else { &mut outside }) = middle;
    }
    inside
}

/// The places of the alternating highs and lows, the ends included, that differ by over `least`.
fn turning_points(values: &[f64], least: f64) -> Vec<usize> {
    let (mut turns, mut direction) = (vec![0], 0.0);
    for (index, value) in values.iter().enumerate() {
        let last = turns.len() - 1;
        let change = value - values[turns[last]];
        if change * direction > 0.0 {
            turns[last] = index;
        } else if change.abs() > least {
            turns.push(index);
            direction = change.signum();
        }
    }
    turns
}
