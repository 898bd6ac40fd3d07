//! Tools, rewinding, momentum space and theory, as clients meet them.

use std::f64::consts::TAU;

use super_hydro_client::wire::{
    Code, Command, Frame, Join, Measure, Message, Role, Value, Wall, Watch,
};
use super_hydro_client::{Client, Endpoint, Error, Options};

use crate::process::{Listening, TIME_LIMIT, set};
use crate::{PAIR, field, first, home, serve};

pub async fn ask(client: &mut Client, commands: impl IntoIterator<Item = Command>) {
    for command in commands {
        client.request(command).await.unwrap();
    }
}

/// A client of a simulation that is paused at its start.
pub async fn at_start(server: &Listening) -> Client {
    let mut client = server.client().await;
    ask(&mut client, [Command::Pause, Command::Reset { defaults: false }]).await;
    client
}

pub fn wall(points: &[[f64; 2]]) -> Command {
    Command::Wall { points: points.into(), radius: Some(0.05) }
}

pub fn edit(text: &str) -> Command {
    Command::Edit { text: text.into(), replaces: None }
}

/// Runs until there are `seconds` to rewind through.
pub async fn run_until(client: &mut Client, seconds: f64) {
    ask(client, [Command::Watch(Watch::default()), Command::Go]).await;
    frame_where(client, |frame| frame.rewound.is_none() && frame.history >= Some(seconds)).await;
}

async fn frame_where(client: &mut Client, is_it: impl Fn(&Frame) -> bool) -> Frame {
    first(client, |message| match message {
        Message::Frame(frame) if is_it(&frame) => Some(frame),
        _ => None,
    })
    .await
}

pub async fn next_walls(client: &mut Client) -> Vec<Wall> {
    first(client, |message| if let Message::Walls { walls } = message { Some(walls) } else { None })
        .await
}

pub async fn measure(client: &mut Client) -> super_hydro_client::wire::Diagnostics {
    let everything = Measure { vortices: true, spectra: true, ..Measure::default() };
    let Ok(Message::Diagnostics(found)) = client.request(Command::Measure(everything)).await else {
        panic!()
    };
    found
}

pub async fn refusal(client: &mut Client, command: Command) -> (Code, String) {
    match client.request(command).await {
        Err(Error::Refused { code, text }) => (code, text),
        other => panic!("{other:?}"),
    }
}

pub async fn unjoined(server: &Listening, role: Role) -> Client {
    let options = Options { token: None, role: Some(role), timeout: TIME_LIMIT };
    Client::connect(Endpoint::Zmq(server.address.to_string()), options).await.unwrap()
}

#[tokio::test]
async fn a_stirrer_places_a_pair_and_cools_but_a_watcher_may_not() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    let pair = || Command::Vortex { at: [0.2, 0.3], charge: Some(-1), partner: Some([0.25, 0.7]) };
    let (mut stirrer, mut watcher) =
        (unjoined(&server, Role::Stir).await, unjoined(&server, Role::Watch).await);
    ask(&mut watcher, [Command::Join(Join::default())]).await;
    assert_eq!(refusal(&mut watcher, pair()).await.0, Code::Role);
    ask(&mut stirrer, [Command::Join(Join::default()), pair()]).await;
    assert_eq!(refusal(&mut stirrer, Command::Rewind { seconds: 1.0 }).await.0, Code::Role);
    let before = measure(&mut client).await;
    let vortices = before.vortices.unwrap().to_f32().unwrap();
    for expected in [[0.2f32, 0.3, -1.0], [0.25, 0.7, 1.0]] {
        let is_it = |found: &[f32]| found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.005);
        assert!(vortices.chunks(3).any(is_it), "{vortices:?}");
    }
    ask(&mut stirrer, [Command::Cool { at: [0.02, 0.5], radius: Some(0.3) }]).await;
    let after = measure(&mut client).await.observables;
    assert!(after["energy"] < before.observables["energy"] - 1e-4);
    assert!((after["norm"] / before.observables["norm"] - 1.0).abs() < 1e-6);
    let (code, text) =
        refusal(&mut stirrer, Command::Cool { at: [0.5; 2], radius: Some(2.0) }).await;
    assert!(code == Code::Input && text.contains("radius"), "{text}");
}

#[tokio::test]
async fn every_viewer_hears_of_the_walls_until_a_reset() {
    let home = home();
    let server = serve(&home, "");
    let (mut painter, mut viewer) = (server.client().await, server.client().await);
    let line = [[0.1, 0.2], [0.3, 0.2], [0.5, 0.2]];
    let drawn = [Wall { points: line.into(), radius: 0.05 }];
    ask(&mut painter, [wall(&line[..2])]).await;
    assert_eq!(next_walls(&mut viewer).await[0].points, line[..2]);
    ask(&mut painter, [wall(&line[1..]), set("g", 1.1), set("Nx", 32.0)]).await;
    assert_eq!(next_walls(&mut viewer).await, drawn);
    let mut late = unjoined(&server, Role::Watch).await;
    late.send(Command::Join(Join::default())).await.unwrap();
    assert_eq!(next_walls(&mut late).await, drawn);
    ask(&mut painter, [Command::Erase { points: vec![line[1]], radius: None }]).await;
    assert_eq!(next_walls(&mut viewer).await.len(), 2);
    ask(&mut painter, [Command::ClearWalls]).await;
    assert_eq!(next_walls(&mut viewer).await, []);
    ask(&mut painter, [wall(&line)]).await;
    assert_eq!(next_walls(&mut viewer).await, drawn);
    let flood = Command::Wall { points: [[0.0; 2], [1.0; 2]].repeat(100), radius: Some(0.5) };
    assert_eq!(refusal(&mut painter, flood).await.0, Code::Limit);
    ask(&mut painter, [Command::Reset { defaults: false }]).await;
    assert_eq!(next_walls(&mut viewer).await, []);
}

#[tokio::test]
async fn rewinding_scrubs_both_ways_and_carries_on_as_if_nothing_came_after() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    let start = field(&mut client).await;
    run_until(&mut client, 0.6).await;
    let edited = PAIR.replace("g = \"g\"", "g = \"1.1*g\"");
    let touch = Command::touch(0, [0.2; 2], None);
    ask(&mut client, [Command::Pause, wall(&[[0.5; 2]]), set("g", 1.2), touch]).await;
    ask(
        &mut client,
        [Command::Edit { text: edited.clone(), replaces: None }, Command::Step { steps: 9 }],
    )
    .await;
    let (newest, last_step) = (field(&mut client).await, measure(&mut client).await.step);

    ask(&mut client, [Command::Rewind { seconds: 30.0 }]).await;
    assert!(field(&mut client).await == start);
    assert_eq!(client.state().unwrap().values["g"], Value::Number(1.0));
    assert_eq!(client.model().unwrap().text, edited);
    let oldest = frame_where(&mut client, |frame| frame.rewound.is_some()).await;
    assert!(oldest.step == 0 && oldest.rewound == oldest.history && oldest.fingers.is_empty());
    ask(&mut client, [Command::Rewind { seconds: 0.0 }]).await;
    assert!(field(&mut client).await == newest);
    assert_eq!(client.model().unwrap().text, edited);

    // The first moment after the start that is kept: nothing had been changed then.
    let mut step = 0;
    for hundredth in (0..100).rev() {
        ask(
            &mut client,
            [Command::Rewind { seconds: oldest.history.unwrap() * f64::from(hundredth) / 100.0 }],
        )
        .await;
        step = measure(&mut client).await.step;
        if step > 0 {
            break;
        }
    }
    assert!(step > 0 && step <= last_step);
    // On a stalled machine that may be the newest, which had been changed.
    if client.state().unwrap().values["g"] == Value::Number(1.0) {
        ask(&mut client, [Command::Step { steps: 25 }]).await;
        let carried_on = field(&mut client).await;
        frame_where(&mut client, |frame| frame.step == step + 25 && frame.rewound.is_none()).await;
        let again = [edit(PAIR), Command::Reset { defaults: false }, Command::Step { steps: step }];
        ask(&mut client, again.into_iter().chain([edit(&edited), Command::Step { steps: 25 }]))
            .await;
        assert!(field(&mut client).await == carried_on);
    }
    assert_eq!(refusal(&mut client, Command::Rewind { seconds: -1.0 }).await.0, Code::Input);
}

#[tokio::test]
async fn a_grid_whose_past_does_not_fit_names_the_limit() {
    let home = home();
    home.write("super_hydro.toml", "[limits]\nrewind_mb = 1");
    let server = serve(&home, "--set Nx=256 --set Ny=256");
    let mut client = at_start(&server).await;
    ask(&mut client, [Command::Step { steps: 3 }, Command::Watch(Watch::default())]).await;
    assert_eq!(client.frame().await.unwrap().history, Some(0.0));
    let (code, text) = refusal(&mut client, Command::Rewind { seconds: 1.0 }).await;
    assert!(code == Code::Limit && text.contains("limits.rewind_mb"), "{text}");
}

#[tokio::test]
async fn momentum_space_shows_a_wave_where_it_is_and_theory_comes_with_the_measurement() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    let text = "format = 1\n[grid]\nNx = 32\nNy = 16\n[[component]]\namplitude = 1\nphase = \"2*pi*3*x/Lx\"\n\
                [[theory]]\nof = \"momentum_x\"\nformula = \"2*pi*3/Lx\"\nlabel = \"de Broglie\"\n\
                [[theory]]\nof = \"radius_squared\"\nformula = \"start_radius_squared + t\"\n\
                [[theory]]\nof = \"compressible\"\nformula = \"1/k\"";
    let load = Command::Load {
        model: None,
        text: Some(text.into()),
        values: Default::default(),
        if_alone: false,
    };
    ask(&mut client, [load, Command::Step { steps: 10 }]).await;
    assert_eq!(client.model().unwrap().theory[0].label, "de Broglie");
    let found = measure(&mut client).await;
    assert!((found.theory["momentum_x"] - found.observables["momentum_x"]).abs() < 1e-5);
    assert!(
        (found.theory["radius_squared"] - found.time - found.observables["radius_squared"]).abs()
            < 1e-3
    );
    let spectra = found.spectra.unwrap();
    assert!(spectra.theory["compressible"][0].is_nan());
    assert_eq!(spectra.theory["compressible"][2], 1.0 / spectra.k[2]);

    client.send(Command::Watch(Watch { momentum: 64, ..Watch::default() })).await.unwrap();
    let picture =
        first(&mut client, |m| if let Message::Momentum(one) = m { Some(one) } else { None }).await;
    assert_eq!(picture.power.shape, [32, 16]);
    let lit: Vec<_> =
        picture.power.data.iter().enumerate().filter(|(_, level)| **level > 0).collect();
    assert_eq!(lit, [(19 * 16 + 8, &255)]);
    assert!((picture.k_first[0] + 19.0 * picture.k_step[0] - 3.0 * TAU / 32.0).abs() < 1e-12);
}

#[tokio::test]
async fn a_wall_drawn_while_rewound_outlasts_the_scrubber_and_so_does_an_edit() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    ask(&mut client, [set("g", 1.2)]).await;
    run_until(&mut client, 0.3).await;
    let edited = PAIR.replace("default = 1,", "default = 1.5,");
    ask(&mut client, [Command::Rewind { seconds: 30.0 }, edit(&edited)]).await;
    for seconds in [0.0, 30.0] {
        ask(&mut client, [Command::Rewind { seconds }]).await;
        assert_eq!(client.state().unwrap().values["g"], Value::Number(1.5));
        assert_eq!(measure(&mut client).await.step == 0, seconds > 0.0);
    }
    client.send(wall(&[[0.5; 2]])).await.unwrap();
    first(&mut client, |m| matches!(m, Message::Notice(n) if n.code == "carried_on").then_some(()))
        .await;
    let walled = field(&mut client).await;
    ask(&mut client, [Command::Rewind { seconds: 0.0 }]).await;
    assert!(field(&mut client).await == walled);
    ask(&mut client, [Command::Step { steps: 10 }]).await;
    crate::replay::assert_repeats(&home, &crate::replay::save(&home, &mut client).await);
}

#[tokio::test]
async fn an_edit_changes_the_defaults_that_it_names_and_never_overwrites_another_unseen() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    assert!(client.request(set("gg", 1.0)).await.is_err());
    ask(&mut client, [Command::Pause]).await;
    assert!(!client.state().unwrap().chosen);
    ask(&mut client, [set("g", 1.2), set("cooling", 0.1)]).await;
    let from =
        |base: &str, text: &str| Command::Edit { text: text.into(), replaces: Some(base.into()) };
    let (ours, theirs) =
        (PAIR.replace("default = 1,", "default = 1.5,"), format!("{PAIR}# A note"));
    ask(&mut client, [from(PAIR, &ours)]).await;
    assert_eq!(refusal(&mut client, from(PAIR, &theirs)).await.0, Code::Conflict);
    let state = client.state().unwrap();
    assert_eq!(
        [&state.values["g"], &state.values["cooling"]],
        [1.5, 0.1].map(Value::Number).each_ref()
    );
    assert!(state.chosen && client.model().unwrap().text == ours);
    ask(&mut client, [from(&ours, &theirs)]).await;
}

#[tokio::test]
async fn taps_on_a_paused_fluid_leave_nothing_and_a_plot_learns_what_disturbed_it() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    ask(&mut client, [set("speed", 5.0), Command::Step { steps: 10 }]).await;
    let calm = field(&mut client).await;
    assert_eq!(measure(&mut client).await.disturbed, None);
    ask(&mut client, [Command::Reset { defaults: false }]).await;
    for _ in 0..3 {
        let touch = Command::touch(0, [0.2; 2], None);
        ask(&mut client, [touch, Command::Lift { touch: 0, input: None }]).await;
    }
    let found = measure(&mut client).await;
    assert!(found.fingers.is_empty() && found.disturbed.is_none());
    ask(&mut client, [Command::Step { steps: 10 }]).await;
    assert!(field(&mut client).await == calm);
    for (commands, cause) in [
        ([set("g", 1.1), wall(&[[0.5; 2]])], "a change of Interaction"),
        ([set("seed", 1.0), set("g", 1.2)], "a drawn wall"),
    ] {
        ask(&mut client, commands).await;
        assert_eq!(measure(&mut client).await.disturbed.as_deref(), Some(cause));
    }
}

#[tokio::test]
async fn a_stream_s_wavevector_and_each_vortex_s_component_are_told() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    assert_eq!(client.state().unwrap().stream, [0.0; 2]);
    let component = "[[component]]\namplitude = 1\n\
                     dispersion = \"hbar^2*(kx^2 + ky^2)/(2*m) + hbar*(0.3*kx - 0.1*(ky - 1))\"\n";
    let head = "format = 1\n[grid]\nNx = 48\nNy = 48\n[parameters]\nhbar = 2\nm = 3\n\
                [equation]\ng = [[1, 0], [0, 1]]\n";
    let vortex = Command::Vortex { at: [0.3; 2], charge: None, partner: Some([0.7; 2]) };
    ask(&mut client, [edit(&format!("{head}{component}{component}")), vortex]).await;
    // k = m v / hbar
    let [kx, ky] = client.state().unwrap().stream;
    assert!((kx - 0.45).abs() < 1e-12 && (ky + 0.15).abs() < 1e-12, "{kx} {ky}");
    ask(&mut client, [Command::Watch(Watch { vortices: true, ..Watch::default() })]).await;
    assert_eq!(client.frame().await.unwrap().vortex_components.unwrap().data, [0, 0, 1, 1]);
}
