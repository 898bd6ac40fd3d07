//! Decides how many steps a simulation takes now, and whether there is time to look at it.

use std::time::{Duration, Instant};

/// How long one batch of steps should hold up commands, in seconds.
const SLICE: f64 = 0.003;
/// The most lateness that is made up for, in seconds. Any more is forgiven.
const CATCH_UP: f64 = 0.1;
/// The share of the time that observing may take from a simulation that is short of time.
const OBSERVING_SHARE: f64 = 0.3;
/// The most observing time that can be saved up, in seconds.
const OBSERVING_BURST: f64 = 0.05;
const RATE_PERIOD: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub struct Pace {
    last: Instant,
    /// Steps that the clock calls for.
    owed: f64,
    /// Those that it can owe and still make up for.
    slack: f64,
    /// The steps that fit in a slice.
    batch: f64,
    /// Seconds that observing may still take.
    allowance: f64,
    counted: (Instant, u64),
    rate: f64,
}

impl Pace {
    pub fn new(now: Instant) -> Pace {
        let allowance = OBSERVING_BURST;
        Pace {
            last: now,
            owed: 0.0,
            slack: 0.0,
            batch: 1.0,
            allowance,
            counted: (now, 0),
            rate: 0.0,
        }
    }

    /// The steps to take now, to keep to `wanted` steps a second. That may be 0 or infinity.
    pub fn steps_due(&mut self, now: Instant, wanted: f64) -> u64 {
        let elapsed = now.duration_since(std::mem::replace(&mut self.last, now)).as_secs_f64();
        self.allowance = (self.allowance + elapsed * OBSERVING_SHARE).min(OBSERVING_BURST);
        self.owed = if wanted.is_finite() {
            (self.owed + elapsed * wanted).min(CATCH_UP * wanted + 1.0)
        } else {
            f64::INFINITY
        };
        self.slack = if wanted.is_finite() { CATCH_UP / 2.0 * wanted } else { 0.0 };
        if wanted == 0.0 {
            self.owed = 0.0;
        }
        self.owed.min(self.batch) as u64
    }

    pub fn stepped(&mut self, steps: u64, took: Duration) {
        self.owed -= steps as f64;
        self.counted.1 += steps;
        // It grows by doubling, so that one quick batch cannot lead to a very long one.
        let fit = SLICE * steps as f64 / took.as_secs_f64().max(1e-7);
        self.batch = fit.clamp(1.0, 2.0 * self.batch.max(steps as f64));
    }

    /// Whether more steps are due at once.
    pub fn is_behind(&self) -> bool {
        self.owed >= 1.0
    }

    fn is_short_of_time(&self) -> bool {
        self.owed >= 1.0 + self.slack
    }

    pub fn may_observe(&self) -> bool {
        !self.is_short_of_time() || self.allowance > 0.0
    }

    pub fn observed(&mut self, took: Duration) {
        if self.is_short_of_time() {
            // One long stall, as when the machine sleeps, must not stop the pictures for longer.
            self.allowance -= took.as_secs_f64().min(1.0);
        }
    }

    /// Steps a second, as last measured.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// Measures the rate again if it is time to, and gives it if it has changed.
    pub fn new_rate(&mut self, now: Instant) -> Option<f64> {
        let (since, steps) = self.counted;
        if now - since < RATE_PERIOD {
            return None;
        }
        self.counted = (now, 0);
        let old = std::mem::replace(&mut self.rate, steps as f64 / (now - since).as_secs_f64());
        (old != self.rate).then_some(self.rate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs for ten seconds of made-up time, and gives the steps and the longest batch in seconds.
    fn run(wanted: f64, step_seconds: f64, idle: Duration) -> (u64, f64) {
        let start = Instant::now();
        let (mut now, mut pace, mut total, mut longest) = (start, Pace::new(start), 0, 0f64);
        while now - start < Duration::from_secs(10) {
            let steps = pace.steps_due(now, wanted);
            let took = Duration::from_secs_f64(steps as f64 * step_seconds);
            if steps > 0 {
                pace.stepped(steps, took);
            }
            (total, longest) = (total + steps, longest.max(took.as_secs_f64()));
            now += took + if pace.is_behind() { Duration::ZERO } else { idle };
        }
        (total, longest)
    }

    #[test]
    fn the_pace_does_not_depend_on_how_often_it_is_asked() {
        for idle_ms in [1, 4, 33] {
            let (steps, _) = run(500.0, 1e-4, Duration::from_millis(idle_ms));
            assert!((4980..=5000).contains(&steps), "{steps} steps at {idle_ms} ms");
        }
    }

    #[test]
    fn full_speed_fills_the_time_with_short_slices() {
        let (steps, longest) = run(f64::INFINITY, 1e-5, Duration::from_millis(4));
        assert!(steps > 999_000 && longest <= SLICE * 1.01, "{steps} steps, {longest} s");
    }

    #[test]
    fn a_long_stall_is_not_made_up_for() {
        let start = Instant::now();
        let mut pace = Pace::new(start);
        pace.steps_due(start + Duration::from_secs(3600), 100.0);
        assert_eq!(pace.owed, 11.0);
    }

    #[test]
    fn observing_may_take_all_the_time_that_the_steps_leave() {
        let start = Instant::now();
        let (mut now, mut pace, mut steps, mut looks) = (start, Pace::new(start), 0, 0);
        let [step, look] = [3, 20].map(Duration::from_millis);
        while now - start < Duration::from_secs(10) {
            let due = pace.steps_due(now, 100.0);
            pace.stepped(due, step * due as u32);
            (now, steps) = (now + step * due as u32, steps + due);
            if pace.may_observe() {
                pace.observed(look);
                (now, looks) = (now + look, looks + 1);
            }
        }
        assert!(steps > 980 && looks > 340, "{steps} steps, {looks} looks");
    }

    #[test]
    fn observing_takes_only_its_share_from_a_busy_simulation() {
        let start = Instant::now();
        let (mut now, mut pace, mut observing) = (start, Pace::new(start), Duration::ZERO);
        let cost = Duration::from_millis(20);
        while now - start < Duration::from_secs(100) {
            pace.steps_due(now, f64::INFINITY);
            now += Duration::from_millis(3);
            if pace.may_observe() {
                pace.observed(cost);
                (now, observing) = (now + cost, observing + cost);
            }
        }
        assert!((observing.as_secs_f64() / 100.0 - OBSERVING_SHARE).abs() < 0.01);
    }
}
