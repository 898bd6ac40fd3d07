//! A client that decodes every frame and may stir, and what it measures.

use std::hint::black_box;
use std::time::Duration;

use super_hydro_client::Client;
use super_hydro_client::wire::{Command, Frame, Watch};
use tokio::time::{Instant, interval, sleep_until};

/// Not a divisor of the frame period, so that pointer events fall at every phase of it.
const POINTER_PERIOD: Duration = Duration::from_millis(11);

#[derive(Debug, Default)]
pub struct Seen {
    pub fps: f64,
    pub steps_per_second: f64,
    /// The width of the middle frame, by width.
    pub width: usize,
    /// From each pointer event to the end of decoding the first frame that reflects it.
    pub delays_ms: Vec<f64>,
    /// The most in any frame, if they are watched.
    #[allow(dead_code, reason = "the example timed_stir reads it")]
    pub vortices: usize,
    /// The fewest in any frame, if lines are watched.
    pub line_points: usize,
}

pub fn percentile(values: &[f64], fraction: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get((sorted.len() as f64 * fraction) as usize).copied().unwrap_or(f64::NAN)
}

pub async fn start_watching(client: &mut Client, fps: f64) {
    let watch = Watch { fps: Some(fps), phase: true, ..Watch::default() };
    client.request(Command::Watch(watch)).await.unwrap();
}

pub fn decode(frame: &Frame) {
    let picture = &frame.pictures[0];
    black_box((
        picture.density.to_f32().unwrap(),
        picture.phase.as_ref().map(|phase| phase.to_f32().unwrap()),
    ));
}

/// Watches until `end`, and measures from `start`.
pub async fn view(
    client: &mut Client,
    start: Instant,
    end: Instant,
    stirs: bool,
    decodes: bool,
) -> Seen {
    let id = client.welcome().client;
    let mut pointer = interval(POINTER_PERIOD);
    let (mut sent, mut shown) = (Vec::new(), 0);
    let (mut arrivals, mut widths, mut delays_ms) = (Vec::new(), Vec::new(), Vec::new());
    let (mut vortices, mut line_points) = (0, Vec::new());
    loop {
        tokio::select! {
            frame = client.frame() => {
                let frame = frame.unwrap();
                if decodes {
                    decode(&frame);
                }
                let now = Instant::now();
                let reflected = (frame.input_of(id).unwrap_or(0) as usize).clamp(shown, sent.len());
                if now >= start {
                    arrivals.push((now, frame.step));
                    line_points.extend(frame.lines.map(|lines| lines.points.shape[0]));
                    widths.push(frame.pictures[0].density.shape[0] as f64);
                    delays_ms.extend(sent[shown..reflected].iter().map(|at: &Instant| (now - *at).as_secs_f64() * 1e3));
                }
                shown = reflected;
                vortices = frame.vortices.map_or(vortices, |found| found.shape[0].max(vortices));
            }
            _ = pointer.tick(), if stirs => {
                sent.push(Instant::now());
                let (y, x) = (sent.len() as f64 * 0.02).sin_cos();
                let (at, input) = ([0.5 + 0.2 * x, 0.5 + 0.2 * y], Some(sent.len() as u64));
                client.send(Command::touch(0, at, input)).await.unwrap();
            }
            () = sleep_until(end) => break,
        }
    }
    let (Some(first), Some(last)) = (arrivals.first(), arrivals.last()) else {
        return Seen::default();
    };
    Seen {
        fps: arrivals.len() as f64 / (end - start).as_secs_f64(),
        steps_per_second: (last.1 - first.1) as f64 / (last.0 - first.0).as_secs_f64(),
        width: percentile(&widths, 0.5) as usize,
        delays_ms,
        vortices,
        line_points: line_points.into_iter().min().unwrap_or(0),
    }
}
