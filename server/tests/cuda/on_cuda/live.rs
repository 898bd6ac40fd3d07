//! The live server, whose pictures leave the device while the next steps run.

use super_hydro_client::Client;
use super_hydro_client::wire::{Command, Frame, Watch};
use super_hydro_models::io;

use super::stand_in_folder;
use crate::process::{Home, Listening, TIME_LIMIT, set};

const SERVER: &str = "server --port 0 --backend cuda --model pair.toml --set speed=0";

fn home() -> Home {
    let mut home = Home::new();
    home.write("pair.toml", include_str!("../../live/pair.toml"));
    home.variables.push(("LD_LIBRARY_PATH".into(), stand_in_folder()));
    home
}

async fn watcher(server: &Listening) -> Client {
    let mut client = server.client().await;
    client.request(Command::Watch(Watch { adapt: Some(false), ..Watch::default() })).await.unwrap();
    client
}

async fn frame_where(client: &mut Client, fits: impl Fn(&Client, &Frame) -> bool) -> Frame {
    let search = async {
        loop {
            let frame = client.frame().await.unwrap();
            if fits(client, &frame) {
                return frame;
            }
        }
    };
    tokio::time::timeout(TIME_LIMIT, search).await.expect("the frame never came")
}

#[tokio::test]
#[ignore = "needs the stand-in driver: make cuda-check"]
async fn a_frame_of_a_running_simulation_shows_its_own_step() {
    let home = home();
    let server = home.listen(SERVER);
    let frame = frame_where(&mut watcher(&server).await, |_, frame| frame.step >= 20).await;
    assert_eq!(server.health()["backend"], "cuda");
    drop(server);
    let error_at = |step: u64| {
        let run =
            format!("run pair.toml --backend cpu --steps {step} --out {step} --allow seam_phase");
        assert!(home.command(&run).output().unwrap().status.success());
        let psi = io::read_npy(&home.path(&format!("{step}/psi.npy")), &[48, 32]).unwrap();
        let shown = frame.pictures[0].density.to_f32().unwrap().into_iter().map(f64::from);
        let errors = shown.zip(psi).map(|(level, psi)| level - psi.norm_sqr() / frame.full_scale);
        errors.map(f64::abs).fold(0.0, f64::max) * f64::from(u16::MAX)
    };
    assert!(error_at(frame.step) < 2.0 && error_at(frame.step + 1) > 10.0);
}

#[tokio::test]
#[ignore = "needs the stand-in driver: make cuda-check"]
async fn after_the_device_fails_the_simulation_runs_on_the_cpu() {
    let mut home = home();
    // This one leaves the record of the checks, which would use up the launches.
    drop(home.listen(SERVER));
    home.variables.push(("STAND_IN_GOOD_LAUNCHES".into(), "200".into()));
    let server = home.listen(SERVER);
    let on_cpu = |client: &Client, frame: &Frame| {
        frame.step > 1000 && client.state().is_some_and(|state| state.backend == "cpu")
    };
    frame_where(&mut watcher(&server).await, on_cpu).await;
    assert_eq!(server.health()["backend"], "cpu");
    assert!(!server.log().contains("panicked"), "{}", server.log());
}

#[tokio::test]
#[ignore = "needs the stand-in driver: make cuda-check"]
async fn a_server_never_shows_the_work_of_a_gpu_that_disagrees() {
    let mut home = home();
    home.variables.push(("STAND_IN_WRONG".into(), "1".into()));
    let refused = home.command(SERVER).output().unwrap();
    assert_eq!(refused.status.code(), Some(1));
    let server = home.listen(&SERVER.replace("cuda", "auto"));
    let mut client = watcher(&server).await;
    client.request(Command::Reset { defaults: false }).await.unwrap();
    frame_where(&mut client, |_, frame| frame.step > 0).await;
    assert_eq!(server.health()["backend"], "cpu");
    assert_eq!(server.log().matches("disagrees with the CPU").count(), 1, "{}", server.log());
}

#[tokio::test]
#[ignore = "needs the stand-in driver: make cuda-check"]
async fn a_slider_or_a_touch_loads_no_module() {
    let mut home = home();
    let model = include_str!("../../live/pair.toml")
        .replace("speed = 20", "speed = 20\ndepth = { default = 0.2, range = [0, 1] }")
        + "potential = 'depth*cos(2*pi*x/Lx - t)'\ninteraction = 'depth*n^2 + 2*n'\n";
    home.write("pair.toml", &model);
    std::fs::create_dir(home.path("modules")).unwrap();
    home.variables.push(("STAND_IN_MODULES".into(), home.path("modules").to_str().unwrap().into()));
    let server = home.listen(SERVER);
    let mut client = watcher(&server).await;
    let modules = || home.path("modules").read_dir().unwrap().count();
    let touch = Command::touch(1, [0.3, 0.4], None);
    let depths = [0.7, 1.0, 2.0].map(|depth| set("depth", depth));
    let changes = depths.into_iter().chain([set("g", 0.5), set("cooling", 0.1), touch]);
    // Odd and even steps end along different axes, so a look needs other passes after each.
    let mut step = 0;
    let mut try_out = async |client: &mut Client, change: Command| {
        for steps in [1, 2, 5] {
            client.request(change.clone()).await.unwrap();
            client.request(Command::Step { steps }).await.unwrap();
            step += steps;
            frame_where(client, |_, frame| frame.step == step).await;
        }
    };
    client.request(Command::Pause).await.unwrap();
    client.request(Command::Reset { defaults: false }).await.unwrap();
    // Changing a slider for the first time may call for passes that no frame needs.
    try_out(&mut client, set("depth", 0.3)).await;
    let before = modules();
    for change in changes {
        try_out(&mut client, change.clone()).await;
        assert_eq!(modules(), before, "{change:?}");
    }
    assert!(before > 0 && server.health()["backend"] == "cuda");
}
