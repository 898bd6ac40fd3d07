//! Turns the first Ctrl-C or SIGTERM into a request to save and stop. Ctrl-C again exits at once.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::failure::Failure;

static REQUESTED: AtomicBool = AtomicBool::new(false);

pub fn is_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// The handlers are in place when this returns.
pub fn watch() -> Result<(), Failure> {
    start().map_err(|error| Failure::other(format!("cannot watch for Ctrl-C: {error}")))
}

fn start() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut interrupt, mut terminate) = runtime.block_on(async { signals() })?;
    let watcher = async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        REQUESTED.store(true, Ordering::Relaxed);
        tracing::info!("saving the state so far; Ctrl-C now quits without it");
        // `timeout` signals both a process and its group, so a repeat within moments is an echo.
        let echoes = async { while interrupt.recv().await.is_some() {} };
        let _ = tokio::time::timeout(Duration::from_millis(200), echoes).await;
        interrupt.recv().await;
        std::process::exit(1);
    };
    std::thread::Builder::new().name("signals".into()).spawn(move || runtime.block_on(watcher))?;
    Ok(())
}

#[cfg(unix)]
fn signals() -> io::Result<(tokio::signal::unix::Signal, tokio::signal::unix::Signal)> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok((signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
}

#[cfg(windows)]
fn signals() -> io::Result<(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlClose)> {
    Ok((tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?))
}
