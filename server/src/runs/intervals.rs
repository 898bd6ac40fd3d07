//! At which steps a run is checked and stored. That depends on the step alone, so a resumed
//! run agrees.

use std::num::NonZeroU64;

use super_hydro_models::{Simulation, stages};

use super::spec::OutputSpec;

const USUAL_FRAMES: u64 = 100;
const MOST_FRAMES: u64 = 500;
/// The most steps between two checks. A cloud can cross the box in a few times as many.
const RAREST_CHECK: u64 = 500;

/// The most steps of a flight between two rows, checks or frames. Each of them is long.
const RAREST_IN_FLIGHT: u64 = 4;

/// What is to be done at one step.
#[derive(Debug, Clone, Copy, Default)]
pub struct Due {
    pub row: bool,
    pub check: bool,
    pub snapshot: bool,
    pub frame: bool,
}

/// The steps between two of each thing. The first and the last step have one of each too.
#[derive(Debug, Clone, Copy, Default)]
pub struct OutputIntervals {
    pub total: u64,
    /// Whether the run will end when it ends, as stages do, and not at `total`.
    pub is_estimate: bool,
    /// The times between snapshots and between rows, where those are given.
    pub periods: [Option<f64>; 2],
    /// Whether no flag asks for the rows, so that a stage's own samples take their place.
    has_usual_rows: bool,
    pub rows: Option<u64>,
    /// What is stored has no bearing on these, and so none on the verdict.
    pub checks: Option<u64>,
    pub snapshots: Option<u64>,
    pub frames: Option<u64>,
}

impl OutputIntervals {
    pub fn new(output: &OutputSpec, total: u64, points: u64) -> OutputIntervals {
        let snapshots = output.every.map(NonZeroU64::get);
        let frames = match snapshots {
            Some(every) => every * total.div_ceil(every).div_ceil(MOST_FRAMES).max(1),
            None => total.div_ceil(USUAL_FRAMES).max(1),
        };
        let cheap = cheap_interval(total, points);
        OutputIntervals {
            total,
            is_estimate: false,
            periods: [None; 2],
            has_usual_rows: output.sample_every.is_none(),
            rows: (output.sample_every.map(NonZeroU64::get))
                .or(output.sample_every_time.is_none().then_some(cheap)),
            checks: Some(cheap.min(RAREST_CHECK)),
            snapshots,
            frames: output.movie.as_ref().map(|_| frames),
        }
    }

    /// What the start and the end have.
    pub fn all(&self) -> Due {
        let snapshot = self.snapshots.is_some() || self.periods[0].is_some();
        Due { row: true, check: true, snapshot, frame: self.frames.is_some() }
    }

    /// What is due now that `simulation` has just taken the run's step with this number.
    pub fn due(&self, step: u64, simulation: &Simulation) -> Due {
        if step == 0 || step == self.total && !self.is_estimate {
            return self.all();
        }
        let (now, dt) = (simulation.time(), simulation.dt());
        let [row, check, snapshot, frame] =
            self.steps(simulation).map(|interval| interval.is_some_and(|n| step.is_multiple_of(n)));
        let [snapshot_by_time, row_by_time] = self.periods.map(|period| {
            period.is_some_and(|period| count(now, dt, period) > count(now - dt, dt, period))
        });
        Due { row: row || row_by_time, check, snapshot: snapshot || snapshot_by_time, frame }
    }

    /// How many steps can follow `step` before anything but the end is due.
    pub fn free_steps(&self, step: u64, simulation: &Simulation) -> u64 {
        let (now, dt) = (simulation.time(), simulation.dt());
        let by_steps = self.steps(simulation).into_iter().flatten().map(|n| n - step % n);
        let by_time = self.periods.into_iter().flatten().map(|period| {
            let next = (count(now, dt, period) + 1.0) * period;
            (((next - now) / dt - 2.0 * EARLY).ceil() as u64).max(1)
        });
        by_steps.chain(by_time).min().unwrap_or(u64::MAX)
    }

    /// The steps between rows, checks, snapshots and frames, in the present stage.
    fn steps(&self, simulation: &Simulation) -> [Option<u64>; 4] {
        let most = if simulation.is_in_flight() { RAREST_IN_FLIGHT } else { u64::MAX };
        // The usual intervals were counted in usual steps, and a tolerance may choose others.
        let trial = stages::trial(simulation).filter(|_| !stages::counts_steps(simulation));
        let scale = trial.map_or(1.0, |(dt, trial)| trial.usual_dt / dt);
        let often = |interval: Option<u64>| {
            interval.map(|interval| ((interval as f64 * scale).round() as u64).clamp(1, most))
        };
        let rows = match self.has_usual_rows {
            true => often(self.rows).filter(|_| !stages::is_sampled(simulation)),
            false => self.rows,
        };
        let frames = if self.snapshots.is_some() { self.frames } else { often(self.frames) };
        [rows, often(self.checks), self.snapshots, frames]
    }
}

/// A step that ends this share of itself before a time has reached it.
const EARLY: f64 = 1e-3;

/// How many whole periods have passed by `time`.
fn count(time: f64, dt: f64, period: f64) -> f64 {
    ((time + EARLY * dt) / period).floor()
}

/// The steps between samples that keep sampling to a few percent of the run, or to a negligible
/// time.
fn cheap_interval(steps: u64, points: u64) -> u64 {
    const STEPS_PER_SAMPLE: u64 = 250;
    const NEGLIGIBLE_POINTS: u64 = 1 << 20;
    const MOST_SAMPLES: u64 = 1000;
    let samples = (steps / STEPS_PER_SAMPLE).max((NEGLIGIBLE_POINTS / points).min(100));
    steps.div_ceil(samples.clamp(1, MOST_SAMPLES)).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_grids_are_sampled_rarely_and_long_runs_have_bounded_rows() {
        assert_eq!(cheap_interval(100, 2048 * 2048), 100);
        assert_eq!(cheap_interval(10_000, 512 * 512), 250);
        assert_eq!(cheap_interval(10_000_000, 64 * 64), 10_000);
        assert_eq!(cheap_interval(20, 64 * 64), 1);
        assert_eq!(cheap_interval(0, 1), 1);
    }

    #[test]
    fn a_movie_shows_the_snapshots_unless_they_are_too_many() {
        let frames = |every, total| {
            let (every, movie) = (NonZeroU64::new(every), Some("a.gif".into()));
            OutputIntervals::new(&OutputSpec { every, movie, ..OutputSpec::default() }, total, 1)
                .frames
        };
        assert_eq!(frames(10, 5000), Some(10));
        assert_eq!(frames(10, 5001), Some(20));
        assert_eq!(frames(0, 5000), Some(50));
        assert_eq!(frames(0, 0), Some(1));
    }
}
