//! Times several pieces of work in turns, so that a busy moment slows them alike.

use std::time::Instant;

use crate::failure::Failure;

/// A turn is long enough for the clock and the caches, and short enough that some are undisturbed.
const TURN_SECONDS: f64 = 0.02;
const LEAST_TURNS: usize = 3;

/// Does its work this many times, and returns when it is finished.
pub type Work<'a> = Box<dyn FnMut(u64) -> Result<(), Failure> + 'a>;

pub struct Timing {
    pub case: String,
    pub seconds: f64,
}

/// Each entrant's best time for one piece of work, after about `seconds` of turns for each.
pub fn race(mut entrants: Vec<(String, Work<'_>)>, seconds: f64) -> Result<Vec<Timing>, Failure> {
    let time = |work: &mut Work<'_>, count: u64| {
        let start = Instant::now();
        work(count).map(|()| start.elapsed().as_secs_f64() / count as f64)
    };
    let mut counts = Vec::new();
    for (_, work) in &mut entrants {
        work(1)?;
        // An even count, since steps alternate between the axes.
        let pairs = TURN_SECONDS.min(seconds) / time(work, 1)?.max(1e-7) / 2.0;
        counts.push(2 * pairs.max(1.0) as u64);
    }
    let mut best = vec![f64::INFINITY; entrants.len()];
    let (start, allowed) = (Instant::now(), seconds * entrants.len() as f64);
    let mut turns = 0;
    while turns < LEAST_TURNS || start.elapsed().as_secs_f64() < allowed {
        turns += 1;
        for (((_, work), &count), best) in entrants.iter_mut().zip(&counts).zip(&mut best) {
            *best = best.min(time(work, count)?);
        }
    }
    Ok(entrants
        .into_iter()
        .zip(best)
        .map(|((case, _), seconds)| Timing { case, seconds })
        .collect())
}
