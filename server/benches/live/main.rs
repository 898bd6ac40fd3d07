//! The trials of `docs/remote.md`, against the real binary on loopback.
//!
//! `cargo bench -p super_hydro --bench live [-- WORD]` runs them all, or those whose name has WORD.

#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../../tests/live/process.rs"]
mod process;
mod throttle;
mod viewer;
mod volumes;

use std::process::ExitCode;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, join_all};
use super_hydro_client::wire::{Command, Join, Message, Value};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep, timeout};

use self::process::{Home, Listening, joined};
use self::viewer::{Seen, percentile, start_watching, view};

/// What was measured, and whether it meets the target.
type Verdict = (String, bool);

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let word = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let home = Home::new();
    let trials: [(_, _, LocalBoxFuture<Verdict>); _] = [
        ("Full speed at 512², watched", "80% of the headless rate", Box::pin(full_speed(&home))),
        ("Loopback, 256²", "60 fps, 35 ms", Box::pin(link(&home, 256, None, 59.0, 35.0))),
        (
            "20 Mbit/s, 50 ms, 512²",
            "30 fps, 150 ms",
            Box::pin(link(&home, 512, Some((20.0, 50)), 30.0, 150.0)),
        ),
        (
            "2 Mbit/s, 150 ms, 512²",
            "10 fps, no growth",
            Box::pin(link(&home, 512, Some((2.0, 150)), 10.0, f64::INFINITY)),
        ),
        ("3D: a ring on 64³", "30 fps, with lines", Box::pin(volumes::ring(&home))),
        (
            "3D: a ring on 128³, 20 Mbit/s",
            "20 fps at 48³",
            Box::pin(volumes::slow_link(&home, "gpe.VortexRing")),
        ),
        (
            "3D: a tangle on 128³, 20 Mbit/s",
            "20 fps at 48³",
            Box::pin(volumes::slow_link(&home, "gpe.Tangle")),
        ),
        ("100 viewers, 256²", "20 fps each", Box::pin(many_viewers(&home))),
        ("Stalled and killed clients", "others unaffected, memory flat", Box::pin(stalls(&home))),
        ("Another simulation loads 2048²", "no gap of 0.2 s", Box::pin(neighbour(&home, false))),
        ("Another's slider restarts 1024²", "no gap of 0.2 s", Box::pin(neighbour(&home, true))),
        ("10,000 connections", "no growth", Box::pin(churn(&home))),
        ("Server killed and restarted", "back in 3 s", Box::pin(restart(&home))),
    ];
    println!("| Trial | Target | Measured | Met |\n|---|---|---|---|");
    let mut status = ExitCode::SUCCESS;
    for (name, target, trial) in trials.into_iter().filter(|(name, ..)| name.contains(&word)) {
        let (measured, is_met) = trial.await;
        println!("| {name} | {target} | {measured} | {} |", if is_met { "yes" } else { "NO" });
        if !is_met {
            status = ExitCode::FAILURE;
        }
    }
    status
}

/// One thread steps, which leaves a two-core machine one core for the server thread and the clients.
fn flags(side: usize) -> String {
    format!("--threads 1 --precision f32 --set Nx={side} --set Ny={side}")
}

fn serve(home: &Home, side: usize, more: &str) -> Listening {
    home.listen(&format!("server --port 0 --model gpe.Turbulence {} {more}", flags(side)))
}

/// A span that begins after a warm-up.
fn span(warm_up: f64, seconds: f64) -> (Instant, Instant) {
    let start = Instant::now() + Duration::from_secs_f64(warm_up);
    (start, start + Duration::from_secs_f64(seconds))
}

async fn watch_for(address: std::net::SocketAddr, warm_up: f64, seconds: f64, stirs: bool) -> Seen {
    let mut client = joined(address, None).await;
    start_watching(&mut client, 60.0).await;
    let (start, end) = span(warm_up, seconds);
    view(&mut client, start, end, stirs, true).await
}

async fn full_speed(home: &Home) -> Verdict {
    let server = serve(home, 512, "--set speed=0");
    let (mut ratios, mut rates, mut fps) = (Vec::new(), Vec::new(), Vec::new());
    // Many short rounds, since the speed of a shared machine changes from one second to the next.
    for _ in 0..15 {
        let line = format!("run gpe.Turbulence {} --steps 1000 --out headless --force", flags(512));
        assert!(home.command(&line).output().unwrap().status.success());
        let summary = std::fs::read(home.path("headless/summary.json")).unwrap();
        let summary: serde_json::Value = serde_json::from_slice(&summary).unwrap();
        let headless = 1000.0 / summary["step_seconds"].as_f64().unwrap();
        let seen = watch_for(server.address, 0.3, 1.0, false).await;
        ratios.push(seen.steps_per_second / headless);
        rates.push(headless);
        fps.push(seen.fps);
    }
    let [ratio, rate, fps] = [ratios, rates, fps].map(|values| percentile(&values, 0.5));
    (
        format!("{:.0}% of {rate:.0} steps/s, at {fps:.1} fps", 100.0 * ratio),
        ratio >= 0.8 && fps >= 58.0,
    )
}

async fn link(
    home: &Home,
    side: usize,
    slow: Option<(f64, u64)>,
    fps: f64,
    delay_ms: f64,
) -> Verdict {
    let server = serve(home, side, "");
    let address = match slow {
        Some((megabits, ms)) => {
            throttle::start(server.address, megabits, Duration::from_millis(ms)).await
        }
        None => server.address,
    };
    let seen = watch_for(address, 2.0, 7.0, true).await;
    let (early, late) = seen.delays_ms.split_at(seen.delays_ms.len() / 2);
    let [early, late] = [early, late].map(|half| percentile(half, 0.5));
    let worst = percentile(&seen.delays_ms, 0.95);
    let measured = format!(
        "{:.1} fps at {}² pixels; delay {worst:.0} ms at the 95th percentile, median {early:.0} then {late:.0} ms",
        seen.fps, seen.width
    );
    (measured, seen.fps >= fps && worst < delay_ms && late < 1.15 * early + 5.0)
}

async fn many_viewers(home: &Home) -> Verdict {
    let server = serve(home, 256, "");
    let mut clients = join_all((0..100).map(|_| joined(server.address, None))).await;
    join_all(clients.iter_mut().map(|client| start_watching(client, 20.0))).await;
    let (start, end) = span(1.5, 5.0);
    let seen =
        join_all(clients.iter_mut().map(|client| view(client, start, end, false, false))).await;
    let slowest = seen.iter().map(|seen| seen.fps).fold(f64::INFINITY, f64::min);
    let narrowest = seen.iter().map(|seen| seen.width).min().unwrap();
    let health = server.health();
    let [snapshots, encoded, sent] =
        ["snapshots", "frames_encoded", "frames_sent"].map(|key| health[key].as_u64().unwrap());
    let measured = format!(
        "slowest {slowest:.1} fps, smallest {narrowest}² pixels; {sent} frames sent from {encoded} encodings of {snapshots} snapshots"
    );
    (measured, slowest >= 19.5 && sent > 20 * encoded)
}

/// Relays one client, and stops reading from the server after `bytes`: in the middle of a frame.
async fn breaking_link(
    server: std::net::SocketAddr,
    bytes: u64,
    then_closes: bool,
) -> std::net::SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut downstream, _)) = listener.accept().await {
            let Ok(mut upstream) = TcpStream::connect(server).await else { return };
            let ((mut from_client, mut to_client), (from_server, mut to_server)) =
                (downstream.split(), upstream.split());
            let downwards = async {
                let _ = tokio::io::copy(&mut from_server.take(bytes), &mut to_client).await;
                if !then_closes {
                    std::future::pending::<()>().await;
                }
            };
            tokio::select! {
                _ = tokio::io::copy(&mut from_client, &mut to_server) => {}
                () = downwards => {}
            }
        }
    });
    address
}

async fn stalls(home: &Home) -> Verdict {
    // The history for Rewind grows for half a minute, which would hide a leak.
    home.write("no-rewind.toml", "limits.rewind_mb = 0");
    let server = serve(home, 256, "--config no-rewind.toml");
    let mut troublemakers = Vec::new();
    for then_closes in [false, true] {
        let mut client =
            joined(breaking_link(server.address, 1_100_000, then_closes).await, None).await;
        start_watching(&mut client, 60.0).await;
        troublemakers.push(tokio::spawn(async move { while client.frame().await.is_ok() {} }));
    }
    watch_for(server.address, 0.0, 2.0, false).await;
    let before = resources(&server);
    let seen = watch_for(server.address, 0.3, 6.0, true).await;
    let after = resources(&server);
    troublemakers.iter().for_each(|task| task.abort());
    let worst = percentile(&seen.delays_ms, 0.95);
    let measured = format!(
        "{:.1} fps and {worst:.0} ms for another; {:.1} then {:.1} MB",
        seen.fps, before.0, after.0
    );
    (measured, seen.fps >= 59.0 && worst < 35.0 && after.0 < before.0 + 3.0)
}

/// Watches a small simulation while another is started, once or at each move of a slider.
async fn neighbour(home: &Home, drags: bool) -> Verdict {
    let server = home.listen("server --port 0 --model gpe.BEC --set Nx=128 --set Ny=128");
    let mut viewer = joined(server.address, None).await;
    start_watching(&mut viewer, 60.0).await;
    let mut other = joined(server.address, None).await;
    let join = Join { simulation: Some(format!("other-{drags}")), ..Join::default() };
    other.request(Command::Join(join)).await.unwrap();
    start_watching(&mut other, 10.0).await;
    let load = |side: f64| {
        let values = ["Nx", "Ny"].map(|name| (name.to_owned(), Value::Number(side))).into();
        Command::Load { model: Some("gpe.BEC".into()), text: None, values, if_alone: false }
    };
    let started = Instant::now();
    let work = async {
        other.request(load(if drags { 1024.0 } else { 2048.0 })).await.unwrap();
        for step in 0..if drags { 160 } else { 0 } {
            let winding = Value::Number(f64::from(1 + step % 15));
            let set = Command::Set { values: [("winding".into(), winding)].into() };
            other.send(set).await.unwrap();
            let _ =
                timeout(Duration::from_millis(50), async { while other.next().await.is_ok() {} })
                    .await;
        }
        // This waits behind the last start.
        other.request(Command::Go).await.unwrap();
        other.frame().await.unwrap();
    };
    let (mut last, mut longest, mut frames) = (started, Duration::ZERO, 0);
    let watch = async {
        while viewer.frame().await.is_ok() {
            (longest, frames) = (longest.max(last.elapsed()), frames + 1);
            last = Instant::now();
        }
    };
    tokio::select! { () = work => {}, () = watch => {} }
    let (longest, seconds) =
        (longest.max(last.elapsed()).as_secs_f64(), started.elapsed().as_secs_f64());
    (
        format!("{frames} frames in {seconds:.1} s, and a longest gap of {longest:.2} s"),
        longest < 0.2,
    )
}

async fn churn(home: &Home) -> Verdict {
    let server = serve(home, 32, "");
    let address = server.address;
    let visit = |index: usize| async move {
        if index.is_multiple_of(2) {
            return drop(joined(address, None).await);
        }
        let mut stream = TcpStream::connect(address).await.unwrap();
        let upgrade = "GET /ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
                       Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
        stream.write_all(upgrade.as_bytes()).await.unwrap();
        let mut status = [0; 12];
        stream.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.1 101");
    };
    fill_history(address).await;
    let mut readings = Vec::new();
    for visits in [1000, 10_000] {
        for _ in 0..visits / 20 {
            join_all((0..20).map(visit)).await;
        }
        sleep(Duration::from_millis(500)).await;
        readings.push((resources(&server), anonymous_memory(&server)));
    }
    let [((memory, files), own), ((memory_after, files_after), own_after)] = readings[..] else {
        unreachable!()
    };
    let mut measured =
        format!("{files} then {files_after} descriptors; {memory:.1} then {memory_after:.1} MB");
    let mut is_met = files_after <= files && memory_after < memory + 1.0;
    // The system may take back pages of the program's code, which would hide a leak.
    if let (Some(own), Some(own_after)) = (own, own_after) {
        measured += &format!(", of which {own:.1} then {own_after:.1} MB are anonymous");
        is_met &= own_after < own + 1.0;
    }
    (measured, is_met)
}

/// Any client makes the fluid run, and its history for Rewind then grows until it spans 30 s.
async fn fill_history(address: std::net::SocketAddr) {
    let mut client = joined(address, None).await;
    start_watching(&mut client, 1.0).await;
    while client.frame().await.unwrap().history.expect("Rewind is on") < 30.0 {}
}

async fn restart(home: &Home) -> Verdict {
    let server = serve(home, 256, "");
    let relay = home.listen(&format!("client {} --port 0 --no-browser", server.address));
    let mut clients =
        join_all([server.address, relay.address].repeat(5).into_iter().map(|at| joined(at, None)))
            .await;
    join_all(clients.iter_mut().map(|client| start_watching(client, 20.0))).await;
    let (port, killed) = (server.address.port(), Instant::now());
    drop(server);
    let _server = serve(home, 256, &format!("--port {port}"));
    join_all(clients.iter_mut().map(|client| async {
        while !matches!(client.next().await, Ok(Message::Frame(_)))
            || client.request(Command::List).await.is_err()
        {}
        client.frame().await.unwrap();
    }))
    .await;
    let seconds = killed.elapsed().as_secs_f64();
    (
        format!("10 clients, 5 of them relayed, have frames {seconds:.1} s after the kill"),
        seconds < 3.0,
    )
}

/// The resident megabytes and the open descriptors of a process.
fn resources(process: &Listening) -> (f64, usize) {
    let pid = sysinfo::Pid::from_u32(process.child.id());
    let mut system = sysinfo::System::new().unwrap();
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[pid]), true);
    let process = system.process(pid).unwrap();
    (process.memory() as f64 / 1e6, process.open_files().unwrap_or(0))
}

/// The resident megabytes that no file backs, where the system says.
fn anonymous_memory(process: &Listening) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.child.id())).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0 / 1e6)
}
