//! What a client can see of a simulation, and do to it.

use std::f64::consts::{PI, TAU};

use super_hydro_client::wire::{Code, Command, Frame, Join, Measure, Message, Value, Watch};
use super_hydro_client::{Client, Error};
use super_hydro_kernels::{Complex64, Precision};
use super_hydro_models::io;

use crate::process::set;
use crate::{PAIR, PAIR_SHAPE, field, first, home, serve};

/// Pauses at the start.
async fn rewind(client: &mut Client) {
    client.request(Command::Pause).await.unwrap();
    client.request(Command::Reset { defaults: false }).await.unwrap();
}

async fn one_frame(client: &mut Client, watch: Watch) -> Frame {
    client.request(Command::Watch(Watch { adapt: Some(false), ..watch })).await.unwrap();
    client.frame().await.unwrap()
}

#[tokio::test]
async fn a_frame_shows_the_exact_field_and_its_vortices() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    rewind(&mut client).await;
    let psi = field(&mut client).await;
    let frame =
        one_frame(&mut client, Watch { phase: true, vortices: true, ..Watch::default() }).await;
    let picture = &frame.pictures[0];
    assert_eq!(picture.density.shape, PAIR_SHAPE);
    let (density, phase) =
        (picture.density.to_f32().unwrap(), &picture.phase.as_ref().unwrap().data);
    for (node, value) in psi.iter().enumerate() {
        assert!(
            (f64::from(density[node]) * frame.full_scale - value.norm_sqr()).abs()
                < frame.full_scale / 65535.0
        );
        let turned = value * Complex64::from_polar(1.0, -TAU * f64::from(phase[node]) / 256.0);
        assert!(turned.arg().abs() < 1.01 * PI / 256.0);
    }
    let mut vortices = frame.vortices.unwrap().to_f32().unwrap().as_chunks::<3>().0.to_vec();
    vortices.sort_by(|a, b| a[2].total_cmp(&b[2]));
    let expected =
        [[0.5 + 3.25 / 24.0, 0.5 - 1.75 / 16.0, -1.0], [0.5 + 3.25 / 24.0, 0.5 + 2.25 / 16.0, 1.0]];
    assert_eq!(vortices.len(), 2);
    for (found, expected) in vortices.as_flattened().iter().zip(expected.as_flattened()) {
        assert!((found - expected).abs() < 0.005, "{vortices:?}");
    }
}

#[tokio::test]
async fn watched_steps_equal_a_headless_run_bit_for_bit() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    rewind(&mut client).await;
    let everything = Watch {
        phase: true,
        vortices: true,
        tracers: true,
        flow: 16,
        observables: true,
        spectra: true,
        ..Watch::default()
    };
    one_frame(&mut client, everything).await;
    for steps in [1, 0, 50, 1949] {
        client.request(Command::Step { steps }).await.unwrap();
    }
    let run = home
        .command(
            "run pair.toml --precision f32 --threads 1 --steps 2000 --allow seam_phase --out out",
        )
        .output()
        .unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    assert!(
        field(&mut client).await == io::read_npy(&home.path("out/psi.npy"), &PAIR_SHAPE).unwrap()
    );
}

#[tokio::test]
async fn an_uploaded_plane_wave_has_its_energy_and_carries_the_tracers() {
    let home = home();
    let server = serve(&home, "--precision f64 --set tracer_particles=20");
    let mut client = server.client().await;
    rewind(&mut client).await;
    let k = TAU / 24.0;
    let wave: Vec<_> =
        (0..48 * 32).map(|node| Complex64::from_polar(1.0, k * 0.5 * (node / 32) as f64)).collect();
    let npy = io::encode_npy(&PAIR_SHAPE, &wave, Precision::F64);
    client.request(Command::SetField { npy }).await.unwrap();
    assert!(field(&mut client).await == wave);

    let mut readings = Vec::new();
    for steps in [0, 100] {
        client.request(Command::Step { steps }).await.unwrap();
        let measure =
            Command::Measure(Measure { tracers: true, spectra: true, ..Measure::default() });
        let Ok(Message::Diagnostics(reading)) = client.request(measure).await else { panic!() };
        assert!((reading.observables["energy"] - (k * k / 2.0 + 0.5)).abs() < 1e-10);
        assert!(
            reading
                .spectra
                .as_ref()
                .is_some_and(|spectra| spectra.k.len() == spectra.compressible.len())
        );
        readings.push((reading.time, reading.tracers.unwrap().to_f32().unwrap()));
    }
    let drift = (k * (readings[1].0 - readings[0].0) / 24.0) as f32;
    assert_eq!(readings[0].1.len(), 40);
    for (before, after) in readings[0].1.chunks(2).zip(readings[1].1.chunks(2)) {
        assert!(
            ((after[0] - before[0]).rem_euclid(1.0) - drift).abs() < 1e-4
                && (after[1] - before[1]).abs() < 1e-4
        );
    }

    client
        .send(Command::Watch(Watch { flow: 12, observables: true, ..Watch::default() }))
        .await
        .unwrap();
    let flow =
        first(
            &mut client,
            |message| if let Message::Flow(flow) = message { Some(flow) } else { None },
        )
        .await;
    let velocity = flow.velocity.to_f32().unwrap();
    let (along_x, along_y) = velocity.split_at(velocity.len() / 2);
    assert!(
        along_x.iter().all(|v| (f64::from(*v) - k / 24.0).abs() < 1e-6)
            && along_y.iter().all(|v| v.abs() < 1e-6)
    );
    first(&mut client, |message| {
        matches!(message, Message::Diagnostics(d) if d.observables.contains_key("norm"))
            .then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_touch_digs_a_hole_and_lifts_when_its_client_drops() {
    let home = home();
    let server = serve(&home, "");
    let (mut stirrer, mut viewer) = (server.client().await, server.client().await);
    one_frame(&mut viewer, Watch::default()).await;
    stirrer.request(Command::touch(9, [0.25, 0.75], Some(4))).await.unwrap();
    let id = stirrer.welcome().client;
    let frame = |message| if let Message::Frame(frame) = message { Some(frame) } else { None };
    let has_hole = |frame: &Frame| frame.pictures[0].density.to_f32().unwrap()[12 * 32 + 24] < 0.01;
    let shown = first(&mut viewer, |message| {
        frame(message).filter(|f| f.input_of(id) == Some(4) && has_hole(f))
    })
    .await;
    assert_eq!((shown.fingers[0].client, shown.fingers[0].touch), (Some(id), Some(9)));
    drop(stirrer);
    first(&mut viewer, |message| frame(message).filter(|frame| frame.fingers.is_empty())).await;
}

#[tokio::test]
async fn a_saved_model_is_picked_up_and_a_broken_save_shows_its_error() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    client.request(set("g", 1.5)).await.unwrap();
    let before = one_frame(&mut client, Watch::default()).await;
    let state = |message| if let Message::State(state) = message { Some(state) } else { None };

    home.write("pair.toml", &PAIR.replace("g = \"g\"", "g = \"gg\""));
    first(&mut client, |message| state(message)?.model_error.filter(|error| error.contains("gg")))
        .await;
    let running = client.frame().await.unwrap();
    assert!(running.epoch == before.epoch && running.step > before.step);

    home.write("pair.toml", &PAIR.replace("A vortex pair", "Saved again"));
    let mended =
        first(&mut client, |message| state(message).filter(|state| state.model_error.is_none()))
            .await;
    assert_eq!(client.model().unwrap().title, "Saved again");
    assert_eq!(mended.values["g"], Value::Number(1.5));
}

#[tokio::test]
async fn a_blow_up_is_told_and_restarts_that_simulation_alone() {
    let home = home();
    let server = serve(&home, "");
    let (mut bystander, mut client) = (server.client().await, server.client().await);
    let before = one_frame(&mut bystander, Watch::default()).await;
    client
        .request(Command::Join(Join { simulation: Some("doomed".into()), ..Join::default() }))
        .await
        .unwrap();
    // The potential is finite at the start, and not a number after t = 1.
    let text = format!("{PAIR}potential = \"sqrt(1 - t)\"\n");
    client
        .request(Command::Load {
            model: None,
            text: Some(text),
            values: Default::default(),
            if_alone: false,
        })
        .await
        .unwrap();
    let notice =
        first(
            &mut client,
            |message| if let Message::Notice(notice) = message { Some(notice) } else { None },
        )
        .await;
    assert!(notice.code == "restarted" && notice.text.contains("formula"), "{notice:?}");
    client.request(Command::Pause).await.unwrap();
    client.request(Command::Reset { defaults: false }).await.unwrap();
    let stepped = client.request(Command::Step { steps: 100_000 }).await;
    assert!(matches!(stepped, Err(Error::Refused { code: Code::Failed, .. })), "{stepped:?}");
    assert!(field(&mut client).await.iter().all(|value| value.is_finite()));
    let after = bystander.frame().await.unwrap();
    assert!(after.epoch == before.epoch && after.step > before.step);
}

#[tokio::test]
async fn a_grid_too_coarse_for_the_fluid_brings_a_warning() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    rewind(&mut client).await;
    client.send(set("g", 100.0)).await.unwrap();
    let warns = |message| matches!(message, Message::State(s) if s.warnings.iter().any(|w| w.text.contains("healing")));
    first(&mut client, |message| warns(message).then_some(())).await;
}

#[tokio::test]
async fn every_listed_model_loads_and_gives_a_frame() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    rewind(&mut client).await;
    let watch = Watch {
        components: vec![0, 1],
        vortices: true,
        tracers: true,
        flow: 8,
        spectra: true,
        ..Watch::default()
    };
    let mut epoch = one_frame(&mut client, watch).await.epoch;
    let models = client.welcome().models.clone();
    assert!(models.len() > 10 && models[0].name == "pair");
    for model in models {
        client
            .request(Command::Load {
                model: Some(model.name.clone()),
                text: None,
                values: Default::default(),
                if_alone: false,
            })
            .await
            .unwrap();
        let frame = client.frame().await.unwrap();
        assert_eq!(frame.epoch, epoch + 1, "{}", model.name);
        assert_eq!(
            (frame.grid, frame.pictures.len()),
            (client.state().unwrap().grid, client.model().unwrap().components.min(2))
        );
        epoch = frame.epoch;
    }
}

#[tokio::test]
async fn a_model_s_file_is_still_watched_after_an_edit_and_a_reset() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    client
        .request(Command::Edit { text: PAIR.replace("A vortex pair", "Edited"), replaces: None })
        .await
        .unwrap();
    client.request(Command::Reset { defaults: true }).await.unwrap();
    assert!(client.model().is_some_and(|model| model.title == "Edited" && model.from_text));
    home.write("pair.toml", &PAIR.replace("A vortex pair", "Saved"));
    let is_saved =
        |message| matches!(message, Message::Model(m) if m.title == "Saved" && !m.from_text);
    first(&mut client, |message| is_saved(message).then_some(())).await;
}

#[tokio::test]
async fn a_sixteenth_finger_is_past_a_limit() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    let touch = |touch| Command::Touch {
        touch,
        at: [0.5; 2],
        z: None,
        direction: None,
        strength: Some(0.01),
        input: None,
    };
    for number in 0..15 {
        client.request(touch(number)).await.unwrap();
    }
    let refused = client.request(touch(15)).await;
    assert!(matches!(refused, Err(Error::Refused { code: Code::Limit, .. })), "{refused:?}");
}
