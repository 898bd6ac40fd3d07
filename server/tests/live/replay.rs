//! Live simulations are recorded, and `super_hydro replay` does them again.

use std::io::{Read, Write};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use super_hydro_client::Client;
use super_hydro_client::wire::{Command, Message, Value};
use super_hydro_kernels::{Complex64, Precision};
use super_hydro_models::io;

use crate::process::{Home, set};
use crate::tools::{ask, at_start, run_until, wall};
use crate::{PAIR, PAIR_SHAPE, field, first, home, serve};

/// Every kind of event, on the CPU in f32.
const FIXTURE: &[u8] = include_bytes!("format-1.replay");
const FIXTURE_2: &[u8] = include_bytes!("format-2.replay");
/// A model with a picture, tools used outside the box, an eraser beside a wall across the edge, a tap
/// while paused, and an edited default. Release 0.1.0 made it, and the field that it ended with.
const FIXTURE_WITH_DATA: &[u8] = include_bytes!("format-1-data.replay");

fn touch(touch: u64, at: [f64; 2]) -> Command {
    Command::touch(touch, at, None)
}

/// Pauses, saves `live.replay`, and gives the field as a file.
pub async fn save(home: &Home, client: &mut Client) -> Vec<u8> {
    ask(client, [Command::Pause]).await;
    std::fs::write(home.path("live.replay"), client.recording().await.unwrap().file).unwrap();
    let Ok(Message::Field(field)) = client.request(Command::GetField).await else { panic!() };
    field.npy
}

/// The exit status, and all that it printed.
fn replay(home: &Home, flags: &str) -> (i32, String) {
    let ran = home.command(&format!("replay --out out --force {flags}")).output().unwrap();
    (ran.status.code().unwrap(), String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap())
}

#[track_caller]
pub fn assert_ends(home: &Home, flags: &str, status: i32, phrase: &str) {
    let (found, said) = replay(home, flags);
    assert!(found == status && said.contains(phrase), "{flags}: {found}: {said}");
}

#[track_caller]
pub fn assert_repeats(home: &Home, live: &[u8]) {
    assert_ends(home, "live.replay --exact", 0, "equals the live one");
    assert!(std::fs::read(home.path("out/psi.npy")).unwrap() == live);
}

fn result(home: &Home, shape: [usize; 2]) -> (Vec<Complex64>, serde_json::Value) {
    let summary = std::fs::read_to_string(home.path("out/summary.json")).unwrap();
    (
        io::read_npy(&home.path("out/psi.npy"), &shape).unwrap(),
        serde_json::from_str(&summary).unwrap(),
    )
}

/// The relative distance between two densities.
fn distance(a: &[Complex64], b: &[Complex64]) -> f64 {
    let squares = a.iter().zip(b).map(|(a, b)| (a.norm_sqr() - b.norm_sqr()).powi(2));
    (squares.sum::<f64>() / b.iter().map(|b| b.norm_sqr().powi(2)).sum::<f64>()).sqrt()
}

/// Does one of everything, with steps between.
async fn play(client: &mut Client) {
    let smooth = |node: usize| {
        Complex64::cis(0.3 * (std::f64::consts::TAU * (node / 32) as f64 / 48.0).sin())
    };
    let npy =
        io::encode_npy(&PAIR_SHAPE, &(0..48 * 32).map(smooth).collect::<Vec<_>>(), Precision::F32);
    for command in [
        touch(0, [0.2, 0.5]),
        Command::SetField { npy },
        touch(0, [0.3, 0.6]),
        touch(1, [0.8, 0.8]),
        Command::Lift { touch: 0, input: None },
        set("cooling", 0.02),
        wall(&[[0.4, 0.1], [0.6, 0.2]]),
        Command::Vortex { at: [0.5, 0.5], charge: None, partner: Some([0.5, 0.75]) },
        set("dt", 0.004),
        Command::Erase { points: vec![[0.6, 0.2]], radius: None },
        Command::Cool { at: [0.3, 0.6], radius: Some(0.25) },
        Command::Edit {
            text: PAIR.replace("g = \"g\"", "g = \"g*(1 + integral(0.05))\""),
            replaces: None,
        },
        Command::ClearWalls,
        Command::Set { values: [("finger_Vxy".into(), Value::Point([0.1, 0.1]))].into() },
    ] {
        ask(client, [command, Command::Step { steps: 37 }]).await;
    }
}

#[tokio::test]
async fn every_kind_of_event_repeats_bit_for_bit_and_closely_in_f64() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    play(&mut client).await;
    let recording = client.recording().await.unwrap();
    assert!(
        recording.name == "pair.replay" && recording.events >= 14 && recording.file.len() < 8000
    );
    let live = save(&home, &mut client).await;
    std::fs::remove_file(home.path("pair.toml")).unwrap();
    assert_repeats(&home, &live);
    assert_ends(
        &home,
        "live.replay --precision f32 --threads 2 --every 100",
        0,
        "equals the live one",
    );
    assert!(home.path("out/fields.zarr").is_dir());

    assert_ends(&home, "live.replay", 0, "Add --exact");
    let (double, summary) = result(&home, PAIR_SHAPE);
    assert!(summary["precision"] == "f64" && summary["steps"] == 14 * 37);
    assert!((1e-9..1e-4).contains(&distance(&double, &field(&mut client).await)));
}

#[tokio::test]
async fn the_same_gestures_converge_on_finer_grids() {
    let home = home();
    // Both of these would otherwise follow the grid's spacing.
    let server = serve(&home, "--set touch_r0=1.5 --set dt=0.006");
    let mut client = at_start(&server).await;
    play(&mut client).await;
    save(&home, &mut client).await;
    let [coarse, fine, finest] = [1, 2, 3].map(|factor| {
        assert_ends(&home, &format!("live.replay --refine {factor}"), 0, "");
        let (field, summary) = result(&home, PAIR_SHAPE.map(|side| side * factor));
        assert_eq!(summary["steps"], 14 * 37 * factor * factor);
        assert!(
            (summary["time"].as_f64().unwrap() - 37.0 * (8.0 * 0.006 + 6.0 * 0.004)).abs() < 1e-9
        );
        let shared = |node: usize| field[(node / 32 * 32 * factor + node % 32) * factor];
        (0..48 * 32).map(shared).collect::<Vec<_>>()
    });
    let errors = [distance(&coarse, &finest), distance(&fine, &finest)];
    assert!(errors[0] < 0.1 && errors[1] < 0.5 * errors[0], "{errors:?}");
    assert_ends(&home, "live.replay --set Nx=96 --set Ny=64 --set dx=0.25", 0, "");
    let (by_hand, _) = result(&home, [96, 64]);
    let shared: Vec<_> =
        (0..48 * 32).map(|node| by_hand[node / 32 * 128 + node % 32 * 2]).collect();
    assert!(distance(&shared, &fine) < errors[0]);
}

#[tokio::test]
async fn a_free_run_repeats_through_restarts_rewinds_and_a_client_s_leaving() {
    let home = home();
    let server = serve(&home, "");
    let (mut client, mut other) = (server.client().await, server.client().await);
    // A restart with a wall standing, and a gap among the fingers that are down.
    let fingers = (0..3).map(|n| touch(n, [0.2 + 0.02 * n as f64, 0.5]));
    ask(&mut client, fingers.chain([wall(&[[0.7, 0.2]]), Command::Lift { touch: 0, input: None }]))
        .await;
    ask(&mut client, [set("seed", 1.0), touch(3, [0.21, 0.52])]).await;
    ask(&mut other, [touch(0, [0.6, 0.8])]).await;
    run_until(&mut client, 0.3).await;
    drop(other);
    ask(&mut client, [touch(1, [0.4, 0.4]), set("g", 0.9)]).await;
    run_until(&mut client, 0.7).await;
    let live = save(&home, &mut client).await;
    assert_repeats(&home, &live);

    for seconds in [0.6, 0.1, 0.35] {
        ask(&mut client, [Command::Rewind { seconds }, wall(&[[seconds, 0.9]])]).await;
    }
    let shown = save(&home, &mut client).await;
    assert_repeats(&home, &shown);
    ask(&mut client, [touch(1, [0.5, 0.5]), Command::Step { steps: 80 }]).await;
    let live = save(&home, &mut client).await;
    assert_repeats(&home, &live);
}

#[tokio::test]
async fn the_run_before_a_blow_up_is_kept_as_a_take() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    let nan = PAIR.replace("g = \"g\"", "g = \"g + 0.001*sqrt(0.5 - t)\"");
    ask(
        &mut client,
        [
            touch(0, [0.3, 0.3]),
            Command::Edit { text: nan, replaces: None },
            Command::Step { steps: 20 },
        ],
    )
    .await;
    assert!(client.request(Command::Step { steps: 1000 }).await.is_err());
    ask(&mut client, [Command::Step { steps: 15 }]).await;
    let live = save(&home, &mut client).await;
    assert_repeats(&home, &live);
    let (status, listing) = replay(&home, "live.replay --take 99");
    assert!(
        status == 2 && listing.trim_end().lines().last().unwrap().contains("a failure"),
        "{listing}"
    );
    let before =
        listing.lines().find(|line| line.contains("a reset")).unwrap().split(' ').next().unwrap();
    assert_ends(&home, &format!("live.replay --exact --take {before}"), 0, "");
    let summary = result(&home, PAIR_SHAPE).1;
    assert!(summary["steps"].as_u64().unwrap() >= 20 && summary["time"].as_f64().unwrap() < 0.51);
}

#[tokio::test]
async fn a_full_log_goes_on_from_the_state_that_it_had_reached() {
    let home = home();
    home.write("super_hydro.toml", "[limits]\nrecording_mb = 1");
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    ask(&mut client, [wall(&[[0.2, 0.2]]), touch(0, [0.8, 0.2])]).await;
    let text = format!("{PAIR}# {}", "padding ".repeat(7500));
    let mut viewer = server.client().await;
    for _ in 0..20 {
        ask(
            &mut client,
            [Command::Edit { text: text.clone(), replaces: None }, Command::Step { steps: 3 }],
        )
        .await;
    }
    ask(&mut client, [touch(0, [0.7, 0.3]), Command::Step { steps: 30 }]).await;
    first(&mut viewer, |m| {
        matches!(m, Message::Notice(n) if n.code == "recording_full").then_some(())
    })
    .await;
    let recording = client.recording().await.unwrap();
    assert!(recording.events >= 23 && recording.steps >= 90);
    let live = save(&home, &mut client).await;
    assert_repeats(&home, &live);
    let live = field(&mut client).await;
    assert_ends(&home, "live.replay", 0, "");
    assert!(distance(&result(&home, PAIR_SHAPE).0, &live) < 1e-4);
    assert_ends(&home, "live.replay --refine 2", 0, "");
    let fine = result(&home, [96, 64]).0;
    let shared: Vec<_> = (0..48 * 32).map(|node| fine[node / 32 * 128 + node % 32 * 2]).collect();
    assert!(distance(&shared, &live) < 0.05, "{}", distance(&shared, &live));
}

#[tokio::test]
async fn a_dragged_slider_that_restarts_leaves_the_stirred_take_in_the_recording() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    ask(&mut client, [touch(0, [0.3; 2]), Command::Step { steps: 77 }]).await;
    let stirred = save(&home, &mut client).await;
    for seed in 1..=40 {
        // A guest stirs during the second half of the drag.
        let stir = (seed > 20).then(|| touch(0, [0.4; 2]));
        let drag = [set("seed", seed.into())].into_iter().chain(stir);
        ask(&mut client, drag.chain([Command::Step { steps: 2 }])).await;
    }
    save(&home, &mut client).await;
    let (_, listing) = replay(&home, "live.replay --take 99");
    assert!((16..=19).contains(&listing.lines().count()), "{listing}");
    let row = listing.lines().find(|line| line.contains(" 77 ")).expect(&listing);
    let number = row.split(' ').next().unwrap();
    assert_ends(&home, &format!("live.replay --exact --take {number}"), 0, "");
    assert!(std::fs::read(home.path("out/psi.npy")).unwrap() == stirred);
}

#[tokio::test]
async fn a_recording_carries_its_model_s_files_as_they_were() {
    let home = home();
    std::fs::create_dir(home.path("models")).unwrap();
    let text = "format = 1\n[grid]\nNx = 16\n[data]\nV = \"../V.png\"\n[[component]]\npotential = \"V\"\namplitude = 1";
    home.write("models/maze.toml", text);
    let draw = |level: u8| {
        let picture = std::fs::File::create(home.path("V.png")).unwrap();
        io::write_png(picture, [4, 4], |ix, _| [level * ix as u8; 3]).unwrap();
    };
    draw(60);
    let server = home.listen("server --port 0 --threads 1 --model models/maze.toml");
    let mut client = at_start(&server).await;
    ask(&mut client, [Command::Step { steps: 20 }]).await;
    let live = save(&home, &mut client).await;
    assert_ends(&home, "live.replay --exact --model models/maze.toml", 0, "equals the live one");
    assert_ends(&home, "live.replay --exact --model gpe.BEC", 2, "needs the recorded model");
    draw(20);
    assert_repeats(&home, &live);
    assert_ends(
        &home,
        "live.replay --exact --model models/maze.toml",
        1,
        "differs from the live one",
    );

    // A take may need both editions of one file.
    home.write("models/maze.toml", &format!("{text}\n# A lower wall"));
    first(&mut client, |m| matches!(m, Message::Notice(n) if n.code == "reloaded").then_some(()))
        .await;
    ask(&mut client, [Command::Step { steps: 20 }]).await;
    let live = save(&home, &mut client).await;
    std::fs::remove_file(home.path("V.png")).unwrap();
    assert_repeats(&home, &live);
}

#[tokio::test]
async fn files_too_large_for_a_recording_are_left_out_with_a_notice_and_found_beside_it() {
    let home = home();
    home.write("super_hydro.toml", "[limits]\nfield_mb = 1");
    home.write("pair.toml", &format!("{PAIR}potential = \"V\"\n[data]\nV = \"V.png\""));
    let mut picture = Vec::new();
    io::write_png(&mut picture, [4, 4], |ix, _| [60 * ix as u8; 3]).unwrap();
    // Bytes that do not compress, after the picture's end.
    picture.extend(
        (0..300_000u32)
            .flat_map(|n| crc32fast::hash(&n.to_le_bytes()).wrapping_mul(n | 1).to_le_bytes()),
    );
    std::fs::write(home.path("V.png"), picture).unwrap();
    let server = serve(&home, "");
    let (mut client, mut viewer) = (at_start(&server).await, server.client().await);
    ask(&mut client, [Command::Step { steps: 5 }]).await;
    let live = save(&home, &mut client).await;
    first(&mut viewer, |m| {
        matches!(m, Message::Notice(n) if n.code == "data_left_out").then_some(())
    })
    .await;
    assert_repeats(&home, &live);
}

#[test]
fn a_format_1_recording_finds_its_files_beside_it_and_keeps_its_strokes_in_the_box() {
    let home = Home::new();
    std::fs::write(home.path("old.replay"), FIXTURE_WITH_DATA).unwrap();
    assert_ends(&home, "old.replay", 2, "V.png");
    let picture = std::fs::File::create(home.path("V.png")).unwrap();
    io::write_png(picture, [4, 4], |ix, _| [60 * ix as u8; 3]).unwrap();
    assert_ends(&home, "old.replay", 0, "");
    let shape = [16, 16];
    let live = io::decode_npy(include_bytes!("format-1-data.npy"), &shape).unwrap();
    assert!(distance(&result(&home, shape).0, &live) < 1e-4);
}

/// A stored file with the first `from` in its contents replaced.
pub fn changed(file: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    GzDecoder::new(file).read_to_end(&mut packed).unwrap();
    let at = packed.windows(from.len()).position(|bytes| bytes == from).unwrap();
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&[&packed[..at], to, &packed[at + from.len()..]].concat()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn each_format_still_opens_and_a_newer_or_damaged_file_is_refused() {
    let home = Home::new();
    let with = |bytes: &[u8], status, phrase| {
        std::fs::write(home.path("a.replay"), bytes).unwrap();
        assert_ends(&home, "a.replay", status, phrase);
    };
    let changed = |from: &[u8], to: &[u8]| changed(FIXTURE, from, to);
    with(&changed(b"\xa6format\x01", b"\xa6format\x04"), 2, "format 4, which is newer");
    with(&changed(b"\xa6vortex", b"\xa6vertex"), 2, "is damaged");
    with(&changed(b"super_hydro", b"other_hydro"), 2, "is not a recording");
    for foreign in [&b""[..], PAIR.as_bytes()] {
        with(foreign, 2, "is not a recording");
    }
    for at in [20, FIXTURE.len() / 2, FIXTURE.len() - 6] {
        with(&FIXTURE[..at], 2, "is damaged");
        with(&[&FIXTURE[..at], &[FIXTURE[at] ^ 4], &FIXTURE[at + 1..]].concat(), 2, "is damaged");
    }
    assert_ends(&home, "absent.replay", 2, "absent.replay cannot be read");
    assert!(!home.path("out").exists());
    with(&changed(b"\xa6charge\x01", b"\xa6charge\x07"), 2, "at step 259 of the recording");

    for fixture in [FIXTURE, FIXTURE_2] {
        with(fixture, 0, "Add --exact");
        let summary = result(&home, PAIR_SHAPE).1;
        assert_eq!(summary["steps"], 14 * 37);
        // The loaded field has density 1 in a box of 24 by 16, and every tool keeps the norm.
        assert!((summary["norm"].as_f64().unwrap() - 384.0).abs() < 1e-3);
        assert_eq!(summary["vortices"].as_array().unwrap().len(), 2);
    }
}
