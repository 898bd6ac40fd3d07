//! Live simulations of one and three dimensions, with several components and a reservoir.

use std::f64::consts::TAU;

use super_hydro_client::Client;
use super_hydro_client::wire::{Code, Command, Frame, Measure, Message, Projection, Watch};
use super_hydro_kernels::{Complex64, Precision};
use super_hydro_models::io;

use crate::first;
use crate::process::Home;
use crate::replay::{assert_ends, assert_repeats, save};
use crate::saves::{files, serve, start_again, stop};
use crate::tools::{ask, at_start, measure, refusal, run_until, wall};

/// Three components and the reservoir `R`, on 12 by 8 by 6 nodes.
const OPEN: &str = include_str!("open.toml");
const OPEN_SHAPE: [usize; 3] = [12, 8, 6];

pub fn home(model: &str) -> Home {
    let home = Home::new();
    home.write("model.toml", model);
    home.write("super_hydro.toml", "[server]\nmodel = \"model.toml\"");
    home
}

async fn frame(client: &mut Client, watch: Watch) -> (Frame, Vec<f32>) {
    ask(client, [Command::Watch(Watch { adapt: Some(false), flow: 64, ..watch })]).await;
    let flow = |message| if let Message::Flow(flow) = message { Some(flow) } else { None };
    let velocity = first(client, flow).await.velocity.to_f32().unwrap();
    (client.frame().await.unwrap(), velocity)
}

async fn reservoir(client: &mut Client) -> Vec<f64> {
    let reply = client.request(Command::GetReservoir { name: "R".into() }).await;
    let Ok(Message::Field(field)) = reply else { panic!("{reply:?}") };
    io::decode_real_npy(&field.npy, &OPEN_SHAPE).unwrap()
}

/// Pauses at the start, then loads a reservoir of 3, stirs, and uses each tool.
async fn work(client: &mut Client) {
    let npy = io::encode_npy(&OPEN_SHAPE, &[Complex64::from(3.0); 576], Precision::F32);
    let commands = [
        Command::Pause,
        Command::Reset { defaults: false },
        Command::SetReservoir { name: "R".into(), npy },
        Command::touch(0, [0.2; 2], None),
        Command::Step { steps: 9 },
        wall(&[[0.8; 2]]),
        Command::Vortex { at: [0.5; 2], charge: None, partner: None },
        Command::Cool { at: [0.5; 2], radius: None },
        Command::Step { steps: 11 },
    ];
    ask(client, commands).await;
}

/// `work` leaves the reservoir at 3 exp(-t).
#[track_caller]
fn assert_has_decayed(values: &[f64]) {
    assert!(values.iter().all(|value| (value - 3.0 * (-0.2f64).exp()).abs() < 1e-4), "{values:?}");
}

#[tokio::test]
async fn a_cloud_streams_its_column_or_its_slice_each_with_its_own_scale_and_flow() {
    // It moves along x at the speed 1 + z/4 where x = 0, and its middle is at z = 1.
    let cloud = "format = 1\ngrid = { Nx = 48, Ny = 16, Nz = 48, Lx = 16, Ly = 16, Lz = 16 }\n\
        [[component]]\namplitude = 'exp(-(x^2 + y^2/4 + (z - 1)^2)/2)'\nphase = 'x*(1 + z/4)'";
    let home = home(cloud);
    let server = serve(&home);
    let mut client = at_start(&server).await;
    let state = client.state().unwrap();
    assert_eq!((state.grid, &state.shape[..]), ([48, 16], &[48, 16, 48][..]));
    let root_pi = (TAU / 2.0).sqrt();
    for (asked, phase, shown, peak, bulk, speed) in [
        (None, false, Projection::Column, root_pi, root_pi / 2.0, 1.25),
        (None, true, Projection::Slice, (-1f64).exp(), 8f64.sqrt().recip(), 1.0),
        (
            Some(Projection::Slice),
            false,
            Projection::Slice,
            (-1f64).exp(),
            8f64.sqrt().recip(),
            1.0,
        ),
    ] {
        let watch = Watch { projection: asked, phase, vortices: true, ..Watch::default() };
        let (frame, velocity) = frame(&mut client, watch).await;
        assert_eq!(frame.projection, Some(shown));
        assert_eq!(frame.vortices.is_some(), shown == Projection::Slice);
        assert!((frame.full_scale / (2.0 * bulk) - 1.0).abs() < 1e-3, "{}", frame.full_scale);
        let (density, middle) = (&frame.pictures[0].density, 24 * 16 + 8);
        assert_eq!(density.shape, [48, 16]);
        let found = f64::from(density.to_f32().unwrap()[middle]) * frame.full_scale;
        assert!((found / peak - 1.0).abs() < 1e-3, "{found}");
        let found = 16.0 * f64::from(velocity[middle]);
        assert!((found / speed - 1.0).abs() < 0.05, "{found}");
    }
}

#[tokio::test]
async fn a_fluid_that_fills_the_box_streams_its_slice_with_the_lines_that_cross_it() {
    let lines = crate::PAIR.replace("[grid]", "[grid]\nNz = 4");
    let home = home(&lines);
    let server = serve(&home);
    let mut client = at_start(&server).await;
    let (frame, _) = frame(&mut client, Watch { vortices: true, ..Watch::default() }).await;
    assert_eq!(frame.projection, Some(Projection::Slice));
    assert_eq!(frame.vortices.unwrap().shape, [2, 3]);
    let depth = client.state().unwrap().lengths[2];
    let reply =
        client.request(Command::Measure(Measure { vortex_lines: true, ..Measure::default() }));
    let Ok(Message::Diagnostics(now)) = reply.await else { panic!() };
    assert!((now.observables["vortex_length"] / depth - 2.0).abs() < 1e-3);
    assert_eq!(now.vortex_lines.unwrap().len(), 2);
}

#[tokio::test]
async fn an_open_volume_is_stirred_replayed_saved_and_rewound() {
    let home = home(OPEN);
    let mut server = serve(&home);
    let mut client = server.client().await;
    assert_eq!(client.model().unwrap().reservoirs, ["R"]);
    work(&mut client).await;
    let (live, stored) = (save(&home, &mut client).await, reservoir(&mut client).await);
    assert_has_decayed(&stored);
    assert_repeats(&home, &live);
    assert!(io::read_real_npy(&home.path("out/R.npy"), &OPEN_SHAPE).unwrap() == stored);
    let (code, text) = refusal(&mut client, Command::GetReservoir { name: "S".into() }).await;
    assert!(code == Code::Input && text.contains("It has R"), "{text}");

    stop(&mut server);
    start_again(&home, &mut server, "");
    let mut client = server.client().await;
    assert!(save(&home, &mut client).await == live && reservoir(&mut client).await == stored);
    ask(&mut client, [Command::Watch(Watch::default()), Command::Go]).await;
    run_until(&mut client, 0.3).await;
    ask(&mut client, [Command::Rewind { seconds: 30.0 }]).await;
    assert_eq!(measure(&mut client).await.step, 20);
    assert!(reservoir(&mut client).await == stored);
}

#[tokio::test]
async fn a_recording_of_format_3_and_a_save_of_format_2_open() {
    let home = home(OPEN);
    std::fs::write(home.path("a.replay"), include_bytes!("format-3.replay")).unwrap();
    assert_ends(&home, "a.replay --refine 2", 0, "24 x 16 x 12");
    assert_has_decayed(&io::read_real_npy(&home.path("out/R.npy"), &[24, 16, 12]).unwrap());

    let mut server = serve(&home);
    ask(&mut server.client().await, [wall(&[[0.5; 2]])]).await;
    stop(&mut server);
    std::fs::write(&files(&home)[0], include_bytes!("format-2.save")).unwrap();
    start_again(&home, &mut server, "");
    assert_has_decayed(&reservoir(&mut server.client().await).await);
}

#[tokio::test]
async fn a_line_is_a_picture_one_pixel_high() {
    let line = "format = 1\ngrid = { dimensions = 1, Nx = 32, dx = 0.5 }\nequation = { g = 1 }\n\
        [[component]]\namplitude = 1\nphase = '2*pi*x/Lx'";
    let home = home(line);
    let server = serve(&home);
    let mut client = at_start(&server).await;
    let everything =
        Watch { vortices: true, tracers: true, momentum: 64, spectra: true, ..Watch::default() };
    let (frame, velocity) = frame(&mut client, everything).await;
    assert_eq!((frame.projection, &frame.pictures[0].density.shape[..]), (None, &[32, 1][..]));
    assert!((16.0 * f64::from(velocity[0]) / (TAU / 16.0) - 1.0).abs() < 0.01);
    let touch = Command::touch(0, [0.25, 0.9], None);
    ask(&mut client, [touch, wall(&[[0.75, 0.1]]), Command::Step { steps: 100 }]).await;
    let live = save(&home, &mut client).await;
    let psi = io::decode_npy(&live, &[32]).unwrap();
    let deepest = |from: usize| (from..from + 16).min_by_key(|&ix| (1e3 * psi[ix].norm()) as u32);
    assert_eq!([deepest(0), deepest(16)], [Some(8), Some(24)], "{psi:?}");
    assert_repeats(&home, &live);
}

#[tokio::test]
async fn the_noise_of_a_bath_is_replayed_bit_for_bit() {
    let home = home(include_str!("../cli/fixtures/warm.toml"));
    let server = serve(&home);
    let mut client = at_start(&server).await;
    let touch = Command::touch(0, [0.25, 0.5], None);
    ask(&mut client, [Command::Step { steps: 7 }, touch, Command::Step { steps: 40 }]).await;
    assert_repeats(&home, &save(&home, &mut client).await);
}
