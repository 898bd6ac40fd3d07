//! A start keeps nobody waiting, shows its progress, and gives way to a newer request.

use super_hydro_client::wire::{Measure, Values};

use super::*;

/// With `slow`, its start takes 200,000 steps or more.
const RELAXING: &str = r#"
format = 1
name = "relaxing"
grid = { Nx = 256, Ny = 256, dx = 1 }
parameters = { slow = 0, size = 1 }
equation.g = 1
start.relax = "10000*slow"
[[component]]
amplitude = "size"
"#;

fn values(pairs: &[(&str, f64)]) -> Values {
    pairs.iter().map(|(name, value)| (name.to_string(), Value::Number(*value))).collect()
}

fn set(pairs: &[(&str, f64)]) -> Command {
    Command::Set { values: values(pairs) }
}

fn load(slow: f64) -> Command {
    let (text, values) = (Some(RELAXING.into()), values(&[("slow", slow)]));
    Command::Load { model: None, text, values, if_alone: false }
}

/// Each reply's id, and its error if it is one.
fn replies(heard: &mut ReportReceiver) -> Vec<(u64, Option<Code>)> {
    let reply = |(_, report)| match report {
        Report::Reply(_, message) => match *message {
            Message::Error { id, code, .. } => Some((id?, Some(code))),
            other => Some((other.id()?, None)),
        },
        _ => None,
    };
    reports(heard).into_iter().filter_map(reply).collect()
}

/// Simulation 0 has been busy with `command`, request 1, for long.
fn stuck_on(computation: &mut Computation, command: Command) {
    computation.round([(0, request(1, command))].into());
    computation.starts.pending.get_mut(&0).unwrap().age();
}

fn value(computation: &Computation, name: &str) -> f64 {
    computation.simulations[&0].simulation.value(name).unwrap().number().unwrap()
}

#[test]
fn others_step_during_a_start_which_shows_its_progress_and_can_be_cancelled() {
    let (mut computation, mut heard) = two_running();
    stuck_on(&mut computation, load(1.0));
    let other = Requester { client: 2, id: Some(2), _permit: None };
    computation.round([(1, HubRequest::Command(other, Command::Step { steps: 50 }))].into());
    let shown = |computation: &Computation| computation.simulations[&0].session.starting.clone();
    while progress(&computation, 1).0 < 53 || shown(&computation).is_none_or(|s| s.progress == 0.0)
    {
        computation.round(HubRequests::new());
    }
    assert_eq!(shown(&computation).unwrap().model, "relaxing");
    assert_eq!(replies(&mut heard), [(2, None)]);
    computation.settle([(0, request(3, Command::Cancel))].into());
    assert_eq!(replies(&mut heard), [(1, Some(Code::Cancelled)), (3, None)]);
    assert_eq!((shown(&computation), progress(&computation, 0)), (None, (3, 2.0)));
    // It would not return for long if the worker went on.
    computation.starts.stopping.pop().into_iter().for_each(|(_, worker)| drop(worker.finish()));
}

#[test]
fn a_newer_load_cancels_an_older_one_unless_it_is_refused() {
    let (mut computation, mut heard) = two_running();
    stuck_on(&mut computation, load(1.0));
    let unknown = Command::Load {
        model: Some("x".into()),
        text: None,
        values: Values::new(),
        if_alone: false,
    };
    computation.round([(0, request(2, unknown))].into());
    assert_eq!(replies(&mut heard), [(2, Some(Code::Input))]);
    computation.settle([(0, request(3, load(0.0)))].into());
    assert_eq!(replies(&mut heard), [(1, Some(Code::Cancelled)), (3, None)]);
    assert_eq!(value(&computation, "slow"), 0.0);
}

#[test]
fn values_that_are_set_during_a_restart_join_it_and_none_is_lost() {
    let (mut computation, mut heard) = two_running();
    computation.settle([(0, request(9, load(0.0)))].into());
    reports(&mut heard);
    stuck_on(&mut computation, set(&[("slow", 1.0), ("size", 2.0)]));
    let later = [request(2, set(&[("cooling", 0.5)])), request(3, set(&[("slow", 0.0)]))];
    computation.settle(later.map(|request| (0, request)).into());
    assert_eq!(
        replies(&mut heard).into_iter().collect::<BTreeMap<_, _>>(),
        [1, 2, 3].map(|id| (id, None)).into()
    );
    assert_eq!(["slow", "size", "cooling"].map(|name| value(&computation, name)), [0.0, 2.0, 0.5]);
}

#[test]
fn requests_that_are_sent_without_waiting_keep_their_order() {
    let (mut computation, mut heard) = two_running();
    let measure = Command::Measure(Measure::default());
    let commands = [load(0.0), set(&[("size", 2.0)]), measure, Command::Reset { defaults: true }];
    computation
        .settle((1..).zip(commands).map(|(id, command)| (0, request(id, command))).collect());
    let all = reports(&mut heard);
    let said = |(_, report)| match report {
        Report::Reply(_, message) => Some(*message),
        _ => None,
    };
    let replies: Vec<_> = all.into_iter().filter_map(said).collect();
    assert_eq!(replies.iter().filter_map(Message::id).collect::<Vec<_>>(), [1, 2, 3, 4]);
    let Message::Diagnostics(measured) = &replies[2] else { panic!("{replies:?}") };
    let norm = measured.observables["norm"];
    assert!((norm / (256.0 * 256.0) - 4.0).abs() < 1e-4, "{norm}");
}

#[test]
fn a_start_outlives_a_failure_of_the_old_fluid_or_of_the_device() {
    let fault = || Error::from(super_hydro_kernels::Error::Device("illegal address".into()));
    for failure in [Error::BlewUp("It blew up.".into()), fault()] {
        let (mut computation, mut heard) = two_running();
        computation.requests.push_back((0, request(1, load(0.0))));
        computation.dispatch_all();
        computation.run_or_recover(0, |_, _| Err(failure.into()));
        computation.settle(HubRequests::new());
        assert_eq!(replies(&mut heard), [(1, None)]);
        assert_eq!(computation.simulations[&0].simulation.model().name(), "relaxing");
    }
}

#[test]
fn whoever_waits_to_join_hears_of_the_start() {
    let (mut computation, mut heard) = two_running();
    let join =
        Join { text: Some(RELAXING.into()), values: values(&[("slow", 1.0)]), ..Join::default() };
    computation.round([(2, HubRequest::Open(join, Opener::Controller))].into());
    computation.starts.pending.get_mut(&2).unwrap().age();
    computation.round(HubRequests::new());
    let is_notice = |(id, report): &(_, _)| matches!((id, report), (2, Report::Starting(_)));
    assert!(reports(&mut heard).iter().any(is_notice));
}

#[test]
fn a_later_stage_finds_its_ground_state_in_the_background_and_can_be_cancelled() {
    let (mut computation, mut heard) = two_running();
    let text =
        format!("{TINY}[[stage]]\ntime = 0.1\n[[stage]]\nground_state = true\n[[stage]]\ntime = 1");
    let load =
        Command::Load { model: None, text: Some(text), values: Values::new(), if_alone: false };
    computation.settle([(0, request(1, load))].into());
    computation.round([(0, request(2, Command::Step { steps: 1000 }))].into());
    while computation.starts.pending.is_empty() {
        computation.round(HubRequests::new());
    }
    let live = &computation.simulations[&0];
    assert!(live.simulation.time() == 0.1 && !live.is_busy());
    let touch = || {
        HubRequest::Command(
            Requester { client: 2, id: None, _permit: None },
            Command::touch(0, [0.5; 2], None),
        )
    };
    computation.requests.extend([(0, touch()), (0, touch())]);
    computation.dispatch_all();
    assert_eq!(computation.starts.pending[&0].held.len(), 1);
    computation.round([(0, request(3, Command::Cancel))].into());
    assert_eq!(replies(&mut heard), [(1, None), (2, Some(Code::Cancelled)), (3, None)]);
    let live = &computation.simulations[&0];
    assert!(computation.starts.pending.is_empty() && live.session.paused);
    assert_eq!(live.simulation.fingers().len(), 1);
}
