//! Turns the first Ctrl-C or SIGTERM into a request to save and stop. Ctrl-C again exits at once.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::folder::Folder;
use crate::failure::Failure;

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// While this is set there is nothing to save, so a signal calls it and exits.
static TIDY: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

pub fn is_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Watches for signals, and claims a folder. Until [`wait_for_saving`], a signal tidies it and exits.
pub fn watch(claim: impl FnOnce() -> Result<Folder, Failure>) -> Result<Folder, Failure> {
    let mut tidy = TIDY.lock().unwrap_or_else(PoisonError::into_inner);
    start().map_err(|error| Failure::other(format!("cannot watch for Ctrl-C: {error}")))?;
    let folder = claim()?;
    *tidy = Some(Box::new(folder.tidier()));
    Ok(folder)
}

/// From now on a signal only makes [`is_requested`] true.
pub fn wait_for_saving() {
    *TIDY.lock().unwrap_or_else(PoisonError::into_inner) = None;
}

fn quit_if_nothing_is_computed() {
    let mut held = TIDY.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(tidy) = held.take() {
        tidy();
        Failure::other("interrupted before the first step.").report();
        std::process::exit(1);
    }
}

fn start() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut interrupt, mut terminate) = runtime.block_on(async { signals() })?;
    let watcher = async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        quit_if_nothing_is_computed();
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
    // With a handler, a write beyond `ulimit -f` fails like any other, and does not end the process.
    const SIGXFSZ: i32 = 25;
    drop(signal(SignalKind::from_raw(SIGXFSZ))?);
    Ok((signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
}

#[cfg(windows)]
fn signals() -> io::Result<(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlClose)> {
    Ok((tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?))
}
