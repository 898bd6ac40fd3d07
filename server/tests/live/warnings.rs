//! A client has each warning before the reply to the request that caused it.

use super_hydro_client::Client;
use super_hydro_client::wire::{Command, Join, Message, Values, Warning};

use crate::process::set;
use crate::tools::at_start;
use crate::{PAIR, first, home, serve};

const SEAM: &str = include_str!("../cli/fixtures/unfit/seam.toml");
/// A soliton that crosses the seam at t = 8, and is back in the middle at t = 16.
const CIRCLING: &str = "format = 1\ngrid = { Nx = 128, Ny = 1, dx = 0.25, dy = 1 }\n\
                        parameters.dt = 0.004\nequation.g = -1\n\
                        [[component]]\namplitude = 'sech(x)'\nphase = '2*x'";

/// The warnings of the last state before the reply.
async fn warnings_of(client: &mut Client, command: Command) -> Vec<Warning> {
    client.request(command).await.unwrap();
    client.state().unwrap().warnings.clone()
}

fn codes(warnings: &[Warning]) -> Vec<(&str, bool)> {
    warnings.iter().map(|warning| (&*warning.code, warning.wrong)).collect()
}

/// Joins that soliton at its start, paused. It is then on the seam from about step 400 to step 600.
async fn join_circling(client: &mut Client, stages: &str) {
    let text = Some(CIRCLING.replace("0.004", "0.016") + stages);
    let join = Join { simulation: Some("own".into()), text, ..Join::default() };
    for command in [Command::Join(join), Command::Pause, Command::Reset { defaults: false }] {
        client.request(command).await.unwrap();
    }
}

#[tokio::test]
async fn a_warning_comes_before_the_reply_and_its_cure_removes_it() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    let join = Join { simulation: Some("own".into()), text: Some(SEAM.into()), ..Join::default() };
    let warnings = warnings_of(&mut client, Command::Join(join)).await;
    assert_eq!(codes(&warnings)[0], ("seam_phase", true));
    let values = warnings[0].cure.clone().unwrap();
    assert_eq!(warnings_of(&mut client, Command::Set { values }).await, []);
    client.request(Command::Pause).await.unwrap();
    assert_eq!(codes(&warnings_of(&mut client, set("dt", 0.5)).await), [("unstable_dt", true)]);

    let load = Command::Load {
        model: None,
        text: Some(CIRCLING.into()),
        values: Values::new(),
        if_alone: false,
    };
    assert_eq!(warnings_of(&mut client, load).await, []);
    let warnings = warnings_of(&mut client, Command::Step { steps: 4000 }).await;
    assert_eq!(codes(&warnings), [("edge", false)]);
    assert_eq!(warnings_of(&mut client, Command::Step { steps: 1 }).await, []);
}

#[tokio::test]
async fn a_step_request_is_checked_at_the_same_steps_however_it_is_cut_up() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    join_circling(&mut client, "").await;
    for first in [0, 150, 300] {
        client.request(Command::Reset { defaults: false }).await.unwrap();
        assert_eq!(warnings_of(&mut client, Command::Step { steps: first }).await, []);
        let warnings = warnings_of(&mut client, Command::Step { steps: 1000 - first }).await;
        assert_eq!(codes(&warnings), [("edge", false)], "after {first} steps");
    }
}

#[tokio::test]
async fn a_step_request_keeps_its_warnings_across_an_imprint() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    let stages = "\n[[stage]]\ntime = 12\n[[stage]]\nimprint = '0.01*sin(pi*x/16)'\ntime = 4";
    join_circling(&mut client, stages).await;
    let warnings = warnings_of(&mut client, Command::Step { steps: 1000 }).await;
    assert_eq!(codes(&warnings), [("edge", false)]);
    assert_eq!(client.state().unwrap().stages_left, 0);
}

#[tokio::test]
async fn a_rewind_brings_the_warnings_of_its_own_moment() {
    let home = home();
    let server = serve(&home, "");
    let mut client = server.client().await;
    join_circling(&mut client, "").await;
    let on_the_seam = warnings_of(&mut client, Command::Step { steps: 500 }).await;
    assert_eq!(codes(&on_the_seam), [("edge", false)]);
    assert_eq!(warnings_of(&mut client, Command::Rewind { seconds: 30.0 }).await, []);
    let back = warnings_of(&mut client, Command::Rewind { seconds: 0.0 }).await;
    assert_eq!(codes(&back), [("edge", false)]);
}

#[tokio::test]
async fn a_wrong_start_stays_wrong_through_a_rewind_and_a_saved_model_adds_its_own() {
    let home = home();
    let server = serve(&home, "");
    let mut client = at_start(&server).await;
    let rewinds = [30.0, 0.0].map(|seconds| Command::Rewind { seconds });
    for command in [Command::Step { steps: 10 }].into_iter().chain(rewinds) {
        assert_eq!(codes(&warnings_of(&mut client, command).await)[0], ("seam_phase", true));
    }
    // The fluid is paused, so no later check would find it.
    home.write("pair.toml", &PAIR.replace("speed = 20", "dt = 5"));
    let is_unstable = |warning: &Warning| warning.code == "unstable_dt";
    first(&mut client, |message| match message {
        Message::State(state) => state.warnings.into_iter().find(is_unstable),
        _ => None,
    })
    .await;
}
