//! The timeline of a model's stages, its ground states, and its modes set ringing.

use std::f64::consts::PI;

use super_hydro_client::Client;
use super_hydro_client::wire::{Code, Command, Message, Value};

use crate::dimensions::home;
use crate::process::set;
use crate::replay::{assert_repeats, save};
use crate::saves::serve;
use crate::tools::{ask, at_start, measure, refusal};

const TRAP: &str = "format = 1\ngrid = { dimensions = 1, Nx = 64, Lx = 16 }\n\
    parameters = { shift = 0, hold = 0.5, dt = 0.005 }\nequation.g = 10\nstart.norm = 1\n\
    [[component]]\npotential = '(x - shift)^2/2'\n";

fn timeline(client: &Client) -> Vec<(&str, f64, f64)> {
    let stages = client.state().unwrap().stages.iter();
    stages.map(|stage| (stage.kind.as_str(), stage.start, stage.duration)).collect()
}

#[tokio::test]
async fn the_timeline_follows_the_stages_and_a_later_ground_state_is_replayed() {
    let stages = "[[stage]]\ntime = 'hold'\nramp = { shift = 1 }\n[[stage]]\nground_state = true\n\
        [[stage]]\nimprint = '0'\nset = { shift = 2 }\n[[stage]]\ntime = '2*hold'";
    let home = home(&format!("{TRAP}{stages}"));
    let server = serve(&home);
    let mut client = at_start(&server).await;
    let expected = |last| {
        [("time", 0.0, 0.5), ("ground_state", 0.5, 0.0), ("change", 0.5, 0.0), ("time", 0.5, last)]
    };
    assert_eq!(timeline(&client), expected(1.0));
    let stages = &client.state().unwrap().stages;
    assert_eq!(
        [&stages[0].ramp["shift"], &stages[2].set["shift"]],
        [1.0, 2.0].map(Value::Number).each_ref()
    );
    // What has been played keeps its length.
    ask(&mut client, [Command::Play, set("hold", PI / 2.0)]).await;
    assert_eq!((timeline(&client), client.state().unwrap().stages_left), (expected(PI).into(), 3));
    ask(&mut client, [Command::Play]).await;
    // It was at rest at 1, and has swung through half a period about 2.
    assert!((measure(&mut client).await.observables["centre_x"] - 3.0).abs() < 1e-3);
    assert_repeats(&home, &save(&home, &mut client).await);
    ask(&mut client, [Command::Stage { text: "time = 1".into() }]).await;
    assert_eq!(timeline(&client), []);
}

#[tokio::test]
async fn a_listed_mode_rings_at_its_frequency_until_the_equation_changes() {
    let home = home(TRAP);
    let server = serve(&home);
    let mut client = at_start(&server).await;
    let excite = |mode| Command::Excite { mode, amplitude: Some(0.02), go: None };
    assert!(refusal(&mut client, excite(0)).await.1.contains("Find the modes first"));
    ask(&mut client, [Command::Stage { text: "ground_state = true".into() }]).await;
    let reply = client.request(Command::Modes { count: 2, shapes: Some(32), arrays: Some(false) });
    let Ok(Message::Modes(modes)) = reply.await else { panic!() };
    assert!(modes.npy.is_empty() && (modes.frequencies[0][0] - 1.0).abs() < 1e-5);
    assert_eq!(client.state().unwrap().modes, Some(modes.frequencies));

    // Kohn's mode moves the cloud whole, so its change of density is the slope of the density.
    let shape = &modes.shapes.unwrap()[0];
    let (change, density) = (shape.change.to_f32().unwrap(), shape.density.to_f32().unwrap());
    assert_eq!(shape.change.shape, [2, 32, 1]);
    let change = Vec::from_iter(change.iter().map(|level| (255.0 * level - 128.0).round()));
    let slope = Vec::from_iter(density.windows(3).map(|three| three[2] - three[0]));
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    assert!(dot(&slope, &change[1..]).powi(2) > 0.99 * dot(&slope, &slope) * dot(&change, &change));

    assert_eq!(refusal(&mut client, excite(2)).await.0, Code::Input);
    ask(&mut client, [set("speed", 1.0), excite(1), excite(0)]).await;
    assert!(!client.state().unwrap().paused);
    ask(&mut client, [Command::Pause]).await;
    let first = measure(&mut client).await;
    ask(&mut client, [Command::Step { steps: 628 }]).await;
    let (before, after) =
        (first.observables["centre_x"], measure(&mut client).await.observables["centre_x"]);
    let swing = before.hypot(first.observables["momentum_x"]);
    assert!(swing > 0.01 && (before + after).abs() < 0.01 * swing, "{before} and {after}");
    assert_repeats(&home, &save(&home, &mut client).await);
    ask(&mut client, [set("shift", 1.0)]).await;
    assert_eq!(client.state().unwrap().modes, None);
    assert_eq!(refusal(&mut client, excite(0)).await.0, Code::Input);
}
