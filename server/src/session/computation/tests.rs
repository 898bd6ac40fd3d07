//! Recovery from failures, which are injected since no request should be able to cause them.

mod starts;

use std::collections::BTreeSet;

use super_hydro_client::wire::{Code, Command, Message, Value};
use super_hydro_kernels::{BackendChoice, Precision, Selector};
use super_hydro_models::{Catalog, Error, Files, Model};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::*;
use crate::session::messages::{Report, Requester};
use crate::session::save_file::ModelChoices;

pub type ReportReceiver = UnboundedReceiver<(SimulationId, Report)>;

pub const TINY: &str = r#"
format = 1
name = "tiny"
title = "A uniform fluid"
[grid]
Nx = 16
Ny = 8
dx = 1
[parameters]
g = { default = 1, range = [0, 2] }
[equation]
g = "g"
[[component]]
amplitude = 1
"#;

/// A computation with its default simulation open.
pub fn start(limits: Limits) -> (Computation, ReportReceiver) {
    let setup = Setup {
        selector: Selector::open(BackendChoice::Cpu, 1, None).unwrap(),
        precision: Precision::F32,
        catalog: Catalog::builtin(),
        model: Model::from_text(TINY, "tiny", Files::Forbidden).unwrap(),
        configured: Box::new(|_| Ok(Vec::new())),
        choices: ModelChoices::default(),
    };
    let (reports, heard) = unbounded_channel();
    let mut computation = Computation::new(setup, limits, None, reports);
    computation.open_default(0).unwrap();
    (computation, heard)
}

impl Computation {
    /// A round, and as many more as its starts need.
    pub fn settle(&mut self, requests: HubRequests) {
        self.round(requests);
        while !self.starts.pending.is_empty() {
            std::thread::yield_now();
            self.advance_starts();
            self.dispatch_all();
        }
    }
}

fn request(id: u64, command: Command) -> HubRequest {
    HubRequest::Command(Requester { client: 1, id: Some(id), _permit: None }, command)
}

fn set_g(g: f64) -> Command {
    Command::Set { values: [("g".into(), Value::Number(g))].into() }
}

/// Two simulations, each at g = 2 and three steps old.
fn two_running() -> (Computation, ReportReceiver) {
    let (mut computation, mut heard) = start(Limits::built_in());
    computation.settle([(1, HubRequest::Open(Join::default(), Opener::Controller))].into());
    for id in [0, 1] {
        computation.settle([(id, request(1, set_g(2.0)))].into());
        computation.simulations.get_mut(&id).unwrap().simulation.advance(3).unwrap();
    }
    reports(&mut heard);
    (computation, heard)
}

fn reports(heard: &mut ReportReceiver) -> Vec<(SimulationId, Report)> {
    std::iter::from_fn(|| heard.try_recv().ok()).collect()
}

fn notices(heard: &mut ReportReceiver) -> Vec<(SimulationId, String)> {
    let notice = |(id, report)| match report {
        Report::Notice(notice) if notice.code == "restarted" => Some((id, notice.text)),
        _ => None,
    };
    reports(heard).into_iter().filter_map(notice).collect()
}

/// The steps and the g of a simulation.
fn progress(computation: &Computation, id: SimulationId) -> (u64, f64) {
    let simulation = &computation.simulations[&id].simulation;
    (simulation.steps(), simulation.value("g").unwrap().number().unwrap())
}

#[test]
fn a_panic_restarts_one_simulation_as_it_was_set() {
    let (mut computation, mut heard) = two_running();
    computation.run_or_recover(0, |_, _| panic!("a bad index"));
    computation.settle(HubRequests::new());
    let notices = notices(&mut heard);
    assert!(matches!(&notices[..], [(0, text)] if text.contains("a bad index")), "{notices:?}");
    assert_eq!([0, 1].map(|id| progress(&computation, id)), [(0, 2.0), (3, 2.0)]);
}

#[test]
fn a_fault_of_the_device_restarts_every_simulation() {
    let (mut computation, mut heard) = two_running();
    let fault = super_hydro_kernels::Error::Device("illegal address".into());
    computation.run_or_recover(1, |_, _| Err(Error::from(fault).into()));
    computation.settle(HubRequests::new());
    let notices = notices(&mut heard);
    assert_eq!(notices.iter().map(|(id, _)| *id).collect::<BTreeSet<_>>(), [0, 1].into());
    assert!(
        notices.iter().all(|(_, text)| text.contains("illegal address") && text.contains("cpu"))
    );
    assert_eq!([0, 1].map(|id| progress(&computation, id)), [(0, 2.0), (0, 2.0)]);
}

#[test]
fn a_simulation_that_keeps_failing_gets_its_defaults_and_is_then_paused() {
    let (mut computation, _heard) = two_running();
    let mut fail = || {
        // However slow this machine is, the last failure is recent.
        let session = &mut computation.simulations.get_mut(&0).unwrap().session;
        session.failures = session.failures.map(|(_, count)| (std::time::Instant::now(), count));
        computation.run_or_recover(0, |_, _| Err(Error::BlewUp("It blew up.".into()).into()));
        computation.settle(HubRequests::new());
        (progress(&computation, 0).1, computation.simulations[&0].session.paused)
    };
    assert_eq!([fail(), fail(), fail()], [(2.0, false), (1.0, false), (1.0, true)]);
}

#[test]
fn a_dragged_slider_is_applied_once_and_each_request_is_answered() {
    let (mut computation, mut heard) = start(Limits::built_in());
    reports(&mut heard);
    computation.settle((1..=50).map(|n| (0, request(n, set_g(n as f64 / 100.0)))).collect());
    let reports = reports(&mut heard);
    let count =
        |is_it: fn(&Report) -> bool| reports.iter().filter(|(_, report)| is_it(report)).count();
    assert_eq!(
        count(
            |report| matches!(report, Report::Reply(_, ok) if matches!(**ok, Message::Ok { .. }))
        ),
        50
    );
    assert_eq!(count(|report| matches!(report, Report::Described { .. })), 1);
    assert_eq!(progress(&computation, 0).1, 0.5);
}

#[test]
fn the_queue_keeps_only_a_finger_s_last_move_and_refuses_a_flood() {
    let queue = Queue::default();
    let requester = || Requester { client: 1, id: None, _permit: None };
    for input in 0..10_000 {
        let touch = Command::touch(input % 2, [0.5; 2], Some(input));
        assert!(queue.push(0, HubRequest::Command(requester(), touch)));
    }
    let waiting = queue.take(Duration::ZERO).unwrap();
    assert_eq!(waiting.len(), 2);
    assert!(matches!(
        waiting[1].1,
        HubRequest::Command(_, Command::Touch { input: Some(9999), .. })
    ));

    let accepted = (0..10_000)
        .filter(|_| queue.push(0, HubRequest::Command(requester(), Command::Go)))
        .count();
    assert_eq!(accepted, 4096);
    assert!(
        queue.push(0, HubRequest::Command(requester(), Command::Lift { touch: 0, input: None }))
    );
    assert!(queue.push(0, HubRequest::Forget(1)));
}
