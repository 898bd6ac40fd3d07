//! The `local` and `server` commands: a listener, a hub and a computation thread in one process.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super_hydro_client::Endpoint;
use super_hydro_client::wire::Code;
use tokio::sync::{mpsc, oneshot, watch};

use super::event_loop::EventLoop;
use super::gateway::Upstream;
use super::listener::Listener;
use super::runtime::{self, Interrupt};
use super::settings::NetSettings;
use crate::failure::Failure;
use crate::server_record::{self, ServerRecord};
use crate::session::{
    self, Computation, Health, Hub, HubSettings, MAIN_ID, Queue, Refusal, SaveFolder, Setup,
};

/// How long the exit waits for the computation, which may be in the middle of a long start.
const COMPUTATION_GRACE: Duration = Duration::from_secs(1);
/// The same, where it has simulations to save.
const SAVING_GRACE: Duration = Duration::from_secs(60);

type Opened = oneshot::Receiver<Result<&'static str, Refusal>>;

/// Computes and serves until it is stopped. This thread becomes the server thread.
pub fn serve(setup: Setup, settings: &NetSettings) -> Result<(), Failure> {
    let hub_settings = HubSettings {
        limits: settings.limits,
        fps: settings.server.fps,
        idle_seconds: settings.server.idle_seconds(),
        models: setup.models().map(session::summary).collect(),
        default_model: setup.model.name().into(),
    };
    let queue = Arc::new(Queue::default());
    let outcome = runtime::run(async {
        let mut interrupt = Interrupt::listen()?;
        let health = watch::Sender::new(Health::default());
        let (dial, links) = mpsc::unbounded_channel();
        let upstream =
            watch::Sender::new(Some(Upstream { endpoint: Endpoint::InProcess(dial), token: None }));
        // Saves are kept for each port, so the port comes first.
        let listener =
            Listener::bind(settings, upstream.subscribe(), health.subscribe(), false).await?;
        let saves = saves(listener.address().port(), settings.limits.saved_mb);
        let (reporter, reports) = mpsc::unbounded_channel();
        let computation = Computation::new(setup, settings.limits, saves.clone(), reporter);
        let (worker, opened) = start(computation, queue.clone())?;
        let backend = tokio::select! {
            () = interrupt.wait() => return Ok(()),
            opened = opened => opened.map_err(|_| computation_died())?.map_err(failure)?,
        };
        health.send_modify(|health| health.backend = backend.into());
        crate::monitor::resources::proc::show_port(listener.address().port());
        let record = ServerRecord::write(listener.address(), listener.token_file());
        let _record =
            record.inspect_err(|why| tracing::debug!("--ssh will not find this server: {why}"));
        let hub = Hub::new(hub_settings, queue.clone());
        let event_loop = EventLoop { hub, links, reports, health };
        let work = async {
            let is_well = event_loop.run(interrupt.wait()).await;
            // The port is held until the saves are written, or the next server on it would miss them.
            queue.close();
            let is_saving = saves.as_ref().is_some_and(SaveFolder::is_needed);
            let deadline =
                Instant::now() + if is_saving { SAVING_GRACE } else { COMPUTATION_GRACE };
            while !worker.is_finished() && Instant::now() < deadline {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            is_well
        };
        if listener.serve_during(work).await? { Ok(()) } else { Err(computation_died()) }
    });
    queue.close();
    outcome
}

fn saves(port: u16, most_mb: usize) -> Option<SaveFolder> {
    let folder = (most_mb > 0).then(server_record::saves_folder)?;
    let folder = folder.inspect_err(|why| tracing::warn!("simulations will not be saved. {why}"));
    Some(SaveFolder::new(folder.ok()?, port, most_mb))
}

/// Starts the computation thread, which tells whether the main simulation has opened.
fn start(
    mut computation: Computation,
    queue: Arc<Queue>,
) -> Result<(JoinHandle<()>, Opened), Failure> {
    let (tell_opened, opened) = oneshot::channel();
    let work = move || {
        if tell_opened.send(computation.open_default(MAIN_ID)).is_ok() {
            computation.run(&queue);
        }
    };
    crate::heap::keep_freed_memory();
    let worker = thread::Builder::new().name("computation".into()).spawn(work);
    Ok((worker.map_err(Failure::other)?, opened))
}

fn failure(refusal: Refusal) -> Failure {
    match refusal.code {
        // The only limit that binds the default model is the GPU's memory.
        Code::Failed | Code::Limit => Failure::other(refusal.text),
        _ => Failure::input(refusal.text),
    }
}

fn computation_died() -> Failure {
    Failure::other("The computation thread has stopped.")
}
