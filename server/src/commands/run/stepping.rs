//! Takes a simulation to its goal, with a progress bar, until done or interrupted.

use std::num::NonZeroU64;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use super_hydro_models::Simulation;
use super_hydro_models::analysis::{self, GROUND_STATE_TOLERANCE, GroundState, Search};

use super::interrupt;
use super::plan::{Goal, Plan};
use super::series::Series;
use crate::failure::Failure;

/// A batch grows until it takes this long, which bounds the wait after Ctrl-C.
const BATCH_TIME: Duration = Duration::from_millis(250);

pub struct Outcome {
    /// False after an interrupt.
    pub completed: bool,
    /// Spent stepping or minimising, and not observing.
    pub busy: Duration,
    pub ground_state: Option<GroundState>,
}

pub fn reach(
    plan: &Plan,
    simulation: &mut Simulation,
    series: &mut Series,
) -> Result<Outcome, Failure> {
    let steps = match plan.goal {
        Goal::Steps(steps) => steps,
        Goal::Time(duration) => simulation.fit_steps(duration)?,
        Goal::GroundState => return minimise(simulation, series),
    };
    let points = simulation.grid().points() as u64;
    let interval = plan.sample_every.map_or_else(|| cheap_interval(steps, points), NonZeroU64::get);
    evolve(simulation, series, steps, interval)
}

/// The steps between samples that keep sampling to a few percent of the run, or to a blink.
fn cheap_interval(steps: u64, points: u64) -> u64 {
    const STEPS_PER_SAMPLE: u64 = 250;
    const POINTS_IN_A_BLINK: u64 = 1 << 20;
    const MOST_SAMPLES: u64 = 1000;
    let samples = (steps / STEPS_PER_SAMPLE).max((POINTS_IN_A_BLINK / points).min(100));
    steps.div_ceil(samples.clamp(1, MOST_SAMPLES)).max(1)
}

fn evolve(
    simulation: &mut Simulation,
    series: &mut Series,
    steps: u64,
    interval: u64,
) -> Result<Outcome, Failure> {
    let bar =
        progress(ProgressBar::new(steps), "{wide_bar} {human_pos}/{human_len} steps, {eta} left");
    let (mut done, mut batch, mut busy) = (0, 1, Duration::ZERO);
    series.sample(simulation, &bar)?;
    while done < steps {
        let length = batch.min(interval - done % interval).min(steps - done);
        let start = Instant::now();
        simulation.advance(length)?;
        simulation.check_finite()?;
        let elapsed = start.elapsed();
        busy += elapsed;
        done += length;
        if length == batch && elapsed < BATCH_TIME {
            batch *= 2;
        }
        bar.set_position(done);
        let is_interrupted = interrupt::is_requested();
        if done % interval == 0 || done == steps || is_interrupted {
            series.sample(simulation, &bar)?;
        }
        if is_interrupted {
            break;
        }
    }
    Ok(Outcome { completed: done == steps, busy, ground_state: None })
}

fn minimise(simulation: &mut Simulation, series: &mut Series) -> Result<Outcome, Failure> {
    let bar = progress(ProgressBar::no_length(), "{spinner} iteration {pos}: {msg}");
    let start = Instant::now();
    let found =
        analysis::ground_state(simulation, GROUND_STATE_TOLERANCE, &mut |search: &Search| {
            bar.set_position(search.iterations as u64);
            bar.set_message(format!(
                "energy {:.9}, residual {:.1e}",
                search.energy, search.residual
            ));
            !interrupt::is_requested()
        })?;
    let busy = start.elapsed();
    series.sample(simulation, &bar)?;
    Ok(Outcome { completed: found.converged, busy, ground_state: Some(found) })
}

/// It draws only on a terminal, and clears itself however the run ends.
fn progress(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is a constant");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

#[cfg(test)]
mod tests {
    use super::cheap_interval;

    #[test]
    fn large_grids_are_sampled_rarely_and_long_runs_have_bounded_rows() {
        assert_eq!(cheap_interval(100, 2048 * 2048), 100);
        assert_eq!(cheap_interval(10_000, 512 * 512), 250);
        assert_eq!(cheap_interval(10_000_000, 64 * 64), 10_000);
        assert_eq!(cheap_interval(20, 64 * 64), 1);
        assert_eq!(cheap_interval(0, 1), 1);
    }
}
