//! The trials of three dimensions. The server steps on every core.

use std::net::SocketAddr;
use std::time::Duration;

use super_hydro_client::wire::{Command, Projection, Watch};

use crate::process::{Home, Listening, joined};
use crate::viewer::{Seen, view};
use crate::{Verdict, span, throttle};

fn serve(home: &Home, model: &str, side: usize, more: &str) -> Listening {
    let sides = format!("--set Nx={side} --set Ny={side} --set Nz={side}");
    home.listen(&format!("server --port 0 --precision f32 --model {model} {sides} {more}"))
}

async fn watch(address: SocketAddr) -> (String, Seen) {
    let mut client = joined(address, None).await;
    let watch = Watch { projection: Some(Projection::Volume), lines: true, ..Watch::default() };
    client.request(Command::Watch(watch)).await.unwrap();
    let (start, end) = span(3.0, 7.0);
    let seen = view(&mut client, start, end, false, true).await;
    let Seen { fps, width, line_points, steps_per_second, .. } = seen;
    let measured = format!(
        "{fps:.1} fps at {width}³ voxels, with {line_points} points of lines; {steps_per_second:.0} steps/s"
    );
    (measured, seen)
}

pub async fn ring(home: &Home) -> Verdict {
    let server = serve(home, "gpe.VortexRing", 64, "");
    let (measured, seen) = watch(server.address).await;
    (measured, seen.fps >= 30.0 && seen.width == 64 && seen.line_points > 0)
}

pub async fn slow_link(home: &Home, model: &str) -> Verdict {
    // This pace is one that two cores keep up with, on so large a grid.
    let server = serve(home, model, 128, "--set speed=4");
    let address = throttle::start(server.address, 20.0, Duration::from_millis(50)).await;
    let (measured, seen) = watch(address).await;
    (measured, seen.fps >= 20.0 && seen.width >= 48 && seen.line_points > 0)
}
