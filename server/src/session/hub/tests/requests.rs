//! Sharing, roles, limits and time-outs.

use super_hydro_client::wire::Value;

use super::*;
use crate::session::hub::keep_alive::STUCK_TOUCH;

fn set(name: &str, value: f64) -> Command {
    Command::Set { values: [(name.into(), Value::Number(value))].into() }
}

fn touch(at: [f64; 2], input: u64) -> Command {
    Command::touch(0, at, Some(input))
}

/// Steps a paused simulation, which gives each watcher a frame.
fn step(world: &mut World, id: ClientId, steps: u64) {
    world.post(id, Command::Step { steps }, Some(5));
    while !world.inboxes[&id].contains(&Message::Ok { id: Some(5) }) {
        world.settle();
    }
    world.inboxes.get_mut(&id).unwrap().retain(|message| message.id() != Some(5));
    world.pass(0.1);
}

#[test]
fn clients_of_one_simulation_stay_in_step_and_others_are_apart() {
    let mut world = World::new();
    let [a, b, c] = [MAIN, MAIN, "other"].map(|name| world.enter(Role::Control, name));
    world.ok(a, set("g", 1.5));
    assert_eq!(world.state(a).values["g"], Value::Number(1.5), "the state comes before the reply");
    world.ok(b, Command::Pause);
    world.pass(0.2);
    assert_eq!(world.state(a), world.state(b));
    assert!(world.state(a).paused && world.state(a).clients == 2);
    assert!(!world.state(c).paused && world.state(c).values["g"] == Value::Number(1.0));
    let Message::Simulations { simulations, .. } = world.ask(c, Command::List) else { panic!() };
    let listed: Vec<_> = simulations.iter().map(|one| (one.name.as_str(), one.clients)).collect();
    assert_eq!(listed, [(MAIN, 2), ("other", 1)]);
}

#[test]
fn everybody_sees_each_finger_until_its_client_drops_or_falls_silent() {
    let mut world = World::new();
    let [a, b, viewer] = [(); 3].map(|()| world.enter(Role::Control, MAIN));
    world.ok(viewer, watch(60.0));
    world.ok(a, touch([0.25, 0.5], 11));
    world.ok(b, touch([0.75, 0.5], 22));
    let owners = |world: &mut World| {
        step(world, viewer, 3000);
        let frame = world.frames(viewer).pop().unwrap();
        let fingers = frame.fingers.iter().map(|finger| (finger.client.unwrap(), finger.target[0]));
        (fingers.collect::<Vec<_>>(), frame.inputs)
    };
    assert_eq!(owners(&mut world), (vec![(a, 0.25), (b, 0.75)], vec![[a, 11], [b, 22]]));
    world.hub.disconnect(a, world.now);
    assert_eq!(owners(&mut world), (vec![(b, 0.75)], vec![[b, 22]]));
    world.silent.insert(b);
    world.pass(STUCK_TOUCH + 0.1);
    assert_eq!(owners(&mut world).0, []);
    assert!(world.closed.is_empty());
}

#[test]
fn each_role_can_do_its_own_and_no_more() {
    let mut world = World::new();
    let [watcher, stirrer] = [Role::Watch, Role::Stir].map(|role| world.enter(role, MAIN));
    assert_eq!(world.refusal(watcher, touch([0.5; 2], 1)).0, Code::Role);
    world.ok(stirrer, touch([0.5; 2], 1));
    assert!(matches!(world.ask(watcher, Command::GetField), Message::Field(_)));
    for command in [
        set("g", 2.0),
        Command::Pause,
        Command::Step { steps: 1 },
        Command::Reset { defaults: false },
        Command::Edit { text: String::new(), replaces: None },
        Command::Load { model: None, text: None, values: Default::default(), if_alone: false },
        Command::SetField { npy: Vec::new() },
        Command::Quit { if_alone: false },
        join("mine"),
    ] {
        assert_eq!(world.refusal(stirrer, command).0, Code::Role);
    }
    assert_eq!(world.stopped_at, None);
}

#[test]
fn requests_out_of_order_are_refused() {
    let mut world = World::new();
    let id = world.connect();
    assert_eq!(world.refusal(id, Command::List).0, Code::Order);
    let newer = Command::Hello { protocol: PROTOCOL + 5, token: None, role: None };
    assert!(
        matches!(world.ask(id, newer), Message::Welcome(welcome) if welcome.protocol == PROTOCOL)
    );
    assert_eq!(world.refusal(id, hello(Role::Control)).0, Code::Order);
    assert_eq!(world.refusal(id, Command::Go).0, Code::Order);
}

#[test]
fn a_wrong_request_changes_nothing() {
    let mut world = World::new();
    let id = world.enter(Role::Control, MAIN);
    step(&mut world, id, 5);
    let before = (world.state(id).clone(), world.ask(id, Command::GetField));
    let load = |model: &str| Command::Load {
        model: Some(model.into()),
        text: None,
        values: Default::default(),
        if_alone: false,
    };
    let half_right = [("g".into(), Value::Number(2.0)), ("gg".into(), Value::Number(2.0))].into();
    let reads_a_file =
        computation::tests::TINY.replace("amplitude = 1", "amplitude = { file = \"a.npy\" }");
    for command in [
        Command::Set { values: half_right },
        Command::Set { values: [("g".into(), Value::Word("abc".into()))].into() },
        set("Nx", 2.5),
        set("dt", -1.0),
        load("no such model"),
        load("../models/builtin/gpe.BEC.toml"),
        Command::Edit { text: "format = ".into(), replaces: None },
        Command::Edit { text: reads_a_file.clone(), replaces: None },
        Command::Join(Join {
            simulation: Some("new".into()),
            text: Some(reads_a_file),
            ..Join::default()
        }),
        Command::Join(Join {
            simulation: Some("new".into()),
            model: Some("tiny".into()),
            text: Some(computation::tests::TINY.into()),
            ..Join::default()
        }),
        Command::SetField { npy: b"\x93NUMPY".to_vec() },
        Command::Touch {
            touch: 0,
            at: [0.5; 2],
            z: None,
            direction: None,
            strength: Some(1e30),
            input: None,
        },
        Command::Watch(Watch { pixels: Some([0.0, 5.0]), ..Watch::default() }),
        Command::Join(Join {
            simulation: Some("new".into()),
            model: Some("nothing".into()),
            ..Join::default()
        }),
        join("two\nlines"),
    ] {
        assert_eq!(world.refusal(id, command.clone()).0, Code::Input, "{command:?}");
    }
    assert_eq!((world.state(id).clone(), world.ask(id, Command::GetField)), before);
    assert_eq!(world.hub.simulations.len(), 1);
}

#[test]
fn requests_behind_a_join_wait_for_the_new_simulation() {
    let mut world = World::new();
    let [a, b] = [(); 2].map(|()| world.enter(Role::Control, MAIN));
    for id in [a, b] {
        world.post(id, join("new"), None);
    }
    world.ok(a, set("g", 0.5));
    world.pass(0.1);
    for id in [a, b] {
        assert_eq!(
            (world.state(id).simulation.as_str(), &world.state(id).values["g"]),
            ("new", &Value::Number(0.5))
        );
    }
}

#[test]
fn each_limit_is_refused_by_name() {
    let limits = Limits {
        clients: 2,
        simulations: 2,
        grid_points: 100_000,
        memory_mb: 4,
        message_kb: 1,
        ..Limits::built_in()
    };
    let mut world = World::with(limits);
    let [id, _] = [MAIN, "second"].map(|name| world.enter(Role::Control, name));
    let third = world.connect();
    for (id, command, key) in [
        (third, hello(Role::Watch), "limits.clients"),
        (id, join("third"), "limits.simulations"),
        (id, set("Nx", 16384.0), "limits.grid_points"),
        (id, set("Nx", 8192.0), "limits.memory_mb"),
        (id, Command::Edit { text: " ".repeat(2000), replaces: None }, "limits.message_kb"),
    ] {
        let (code, text) = world.refusal(id, command);
        assert!(code == Code::Limit && text.contains(key), "{text}");
    }
}

#[test]
fn a_flood_is_refused_until_it_slows() {
    let mut world = World::with(Limits { requests_per_second: 10.0, ..Limits::built_in() });
    let id = world.enter(Role::Control, MAIN);
    world.pass(1.0);
    (0..10).for_each(|_| world.ok(id, Command::Pause));
    assert!(world.refusal(id, Command::Pause).1.contains("limits.requests_per_second"));
    world.ok(id, Command::Lift { touch: 0, input: None });
    world.pass(0.11);
    world.ok(id, Command::Pause);
}

#[test]
fn silent_clients_empty_simulations_and_an_idle_server_each_time_out() {
    let mut world = World::new();
    let mute = world.connect();
    let id = world.enter(Role::Control, "side");
    world.pass(11.0);
    assert_eq!(world.closed, [mute].into());
    world.silent.insert(id);
    world.jump(118.0);
    assert!(!world.closed.contains(&id));
    world.jump(3.0);
    assert!(world.closed.contains(&id));
    let left = world.now;
    world.jump(599.0);
    assert_eq!(world.hub.simulations.len(), 2);
    world.jump(2.0);
    assert_eq!(world.hub.simulations.keys().collect::<Vec<_>>(), [&MAIN_ID]);
    world.jump(2998.0);
    assert_eq!(world.stopped_at, None);
    world.jump(2.0);
    assert!(world.stopped_at.is_some_and(|at| at - left >= 3600.0));
}

#[test]
fn a_simulation_computes_only_while_somebody_looks() {
    let mut world = World::new();
    let id = world.enter(Role::Control, MAIN);
    world.ok(id, set("speed", 0.0));
    let advances = |world: &mut World| {
        let mut step = || match world.ask(id, Command::Measure(Default::default())) {
            Message::Diagnostics(diagnostics) => diagnostics.step,
            other => panic!("{other:?}"),
        };
        step() < step()
    };
    world.ok(id, watch(0.0));
    assert!(!advances(&mut world));
    assert!(!world.hub.simulations[&MAIN_ID].is_watched);
    world.ok(id, watch(30.0));
    let steps = |world: &mut World| loop {
        world.pass(0.1);
        if let Some(frame) = world.frames(id).pop() {
            return frame.step;
        }
    };
    assert!(steps(&mut world) < steps(&mut world));
}

#[test]
fn a_paused_simulation_sends_a_frame_only_for_a_change_or_a_newcomer() {
    let mut world = World::new();
    let first = world.enter(Role::Control, MAIN);
    world.ok(first, Command::Pause);
    world.ok(first, Command::Reset { defaults: false });
    world.ok(first, watch(60.0));
    world.pass(1.0);
    let second = world.enter(Role::Watch, MAIN);
    world.ok(second, watch(60.0));
    world.pass(1.0);
    assert_eq!([first, second].map(|id| world.frames(id).len()), [1, 1]);
    step(&mut world, first, 7);
    assert_eq!([first, second].map(|id| world.frames(id).pop().unwrap().step), [7, 7]);
}

#[test]
fn quit_if_alone_spares_a_shared_server() {
    let mut world = World::new();
    let [a, b] = [(); 2].map(|()| world.enter(Role::Control, MAIN));
    world.ok(a, Command::Quit { if_alone: true });
    assert_eq!(world.stopped_at, None);
    world.hub.disconnect(b, 0.0);
    world.ok(a, Command::Quit { if_alone: true });
    assert!(world.stopped_at.is_some());
    assert!(
        matches!(world.inboxes[&a].last(), Some(Message::Bye { reason, .. }) if reason == "quit")
    );
}
