//! A simulation that someone has changed is saved, and comes back.

use std::path::PathBuf;

use super_hydro_client::Client;
use super_hydro_client::wire::{Code, Command, Join, Message, Role, Value};

use crate::process::{Home, Listening, set, wait_until};
use crate::replay::{assert_repeats, save};
use crate::tools::{ask, at_start, edit, measure, next_walls, refusal, unjoined, wall};
use crate::{PAIR, field, first};

/// `work` and 20 steps, saved on the CPU in f32.
const FIXTURE: &[u8] = include_bytes!("format-1.save");

/// A home whose config names the model, since a flag would begin afresh.
fn home(more_config: &str) -> Home {
    let home = crate::home();
    configure(&home, more_config);
    home
}

fn configure(home: &Home, more: &str) {
    home.write("super_hydro.toml", &format!("[server]\nmodel = \"pair.toml\"\n{more}"));
}

pub fn serve(home: &Home) -> Listening {
    home.listen("server --port 0 --threads 1")
}

pub fn stop(server: &mut Listening) {
    server.signal("TERM");
    assert!(server.wait().success());
}

/// Stops the server, and starts another on its port.
fn restart(home: &Home, server: &mut Listening, flags: &str) {
    stop(server);
    start_again(home, server, flags);
}

pub fn start_again(home: &Home, server: &mut Listening, flags: &str) {
    let port = server.address.port();
    *server = home.listen(&format!("server --port {port} --threads 1 {flags}"));
    assert_eq!(server.address.port(), port);
}

/// Every file in the folder of saves.
pub fn files(home: &Home) -> Vec<PathBuf> {
    let within =
        |folder: PathBuf| folder.read_dir().into_iter().flatten().map(|e| e.unwrap().path());
    let folders = within(home.path(".local/state/super_hydro"));
    let is_of_saves =
        |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with("saved");
    folders.filter(is_of_saves).flat_map(within).collect()
}

fn named(name: &str) -> Join {
    Join { simulation: Some(name.into()), ..Join::default() }
}

async fn join(server: &Listening, role: Role, join: Join) -> Client {
    let mut client = unjoined(server, role).await;
    ask(&mut client, [Command::Join(join)]).await;
    client
}

async fn notice(client: &mut Client) -> (String, String) {
    let notice = |message| if let Message::Notice(one) = message { Some(one) } else { None };
    let notice = first(client, notice).await;
    (notice.code, notice.text)
}

/// Pauses at the start, then edits, sets, draws, and leaves a finger down.
async fn work(client: &mut Client) {
    let touch = Command::touch(0, [0.2; 2], None);
    let start = [Command::Pause, Command::Reset { defaults: false }];
    let changes = [edit(&PAIR.replace("A vortex pair", "Ours")), set("g", 1.25), wall(&[[0.8; 2]])];
    ask(client, start.into_iter().chain(changes).chain([touch, Command::Step { steps: 20 }])).await;
}

fn has_work(client: &Client) -> bool {
    let (model, state) = (client.model().unwrap(), client.state().unwrap());
    let signs = [model.title == "Ours", model.from_text, state.values["g"] == Value::Number(1.25)];
    assert!(signs == [true; 3] || signs == [false; 3], "{signs:?}");
    signs[0]
}

#[tokio::test]
async fn changed_simulations_come_back_whole_though_guests_return_first() {
    let home = home("");
    let mut server = serve(&home);
    let names = ["main", "../../class/1"];
    let mut left = Vec::new();
    for name in names {
        let mut client = join(&server, Role::Control, named(name)).await;
        work(&mut client).await;
        ask(&mut client, [Command::Lift { touch: 0, input: None }]).await;
        left.push((field(&mut client).await, client));
    }
    let mut idle = join(&server, Role::Control, named("untouched")).await;
    ask(&mut idle, [Command::Step { steps: 2 }, Command::Reset { defaults: false }]).await;
    restart(&home, &mut server, "");
    assert_eq!(files(&home).len(), 2);
    #[cfg(unix)]
    for (path, mode) in files(&home)[0].ancestors().zip([0o600, 0o700]) {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
    }

    let mut guest = unjoined(&server, Role::Stir).await;
    assert_eq!(refusal(&mut guest, Command::Join(named("untouched"))).await.0, Code::Role);
    for (name, (before, mut old_client)) in names.into_iter().zip(left) {
        guest.send(Command::Join(named(name))).await.unwrap();
        assert_eq!(next_walls(&mut guest).await[0].points, [[0.8; 2]]);
        assert_eq!(notice(&mut guest).await.0, "restored");
        let mut teacher = join(&server, Role::Control, named(name)).await;
        let (code, text) = notice(&mut teacher).await;
        assert!(code == "restored" && text.contains("Ours"), "{text}");
        let state = teacher.state().unwrap();
        assert!(has_work(&teacher) && state.paused && state.chosen && state.saved.is_none());
        // A client that reconnects by itself must not start its model again.
        while old_client.request(Command::List).await.is_err() {}
        assert!(field(&mut teacher).await == before);
        let found = measure(&mut teacher).await;
        assert_eq!((found.step, found.disturbed.as_deref()), (20, Some("an edit of the model")));
        ask(&mut teacher, [Command::Step { steps: 2000 }]).await;
        assert_eq!(measure(&mut teacher).await.fingers, []);
        assert_repeats(&home, &save(&home, &mut teacher).await);
    }
    assert!(!has_work(&serve(&home).client().await), "another port has saves of its own");
}

#[tokio::test]
async fn many_guests_of_a_killed_server_wait_for_their_own_simulation() {
    let home = home("");
    let mut server = serve(&home);
    let mut teacher = join(&server, Role::Control, named("class")).await;
    work(&mut teacher).await;
    let mut guests = Vec::new();
    for _ in 0..20 {
        guests.push(join(&server, Role::Stir, named("class")).await);
    }
    server.child.kill().unwrap();
    server.wait();
    start_again(&home, &mut server, "");
    let come_back = async |mut client: Client| {
        while client.request(Command::List).await.is_err() {}
        client
    };
    let guests: Vec<_> = guests.into_iter().map(|guest| tokio::spawn(come_back(guest))).collect();
    let mut watcher = unjoined(&server, Role::Watch).await;
    // Each guest that has been refused tries again on a new link, which takes a new number.
    while watcher.welcome().client < 60 {
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        watcher = unjoined(&server, Role::Watch).await;
    }
    assert!(guests.iter().all(|guest| !guest.is_finished()));
    let _teacher = come_back(teacher).await;
    for guest in guests {
        let guest = guest.await.unwrap();
        assert!(guest.state().unwrap().simulation == "class" && has_work(&guest));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_under_nohup_outlasts_a_hang_up() {
    let home = home("");
    let plain = home.command("server --port 0 --threads 1");
    let mut command = std::process::Command::new("nohup");
    command.arg(plain.get_program()).args(plain.get_args()).current_dir(home.path(""));
    command.env_clear().envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut server = Listening::start(command);
    server.signal("HUP");
    ask(&mut server.client().await, [Command::Quit { if_alone: false }]).await;
    assert!(server.wait().success() && server.log().contains("A client has stopped"));
}

#[tokio::test]
async fn a_simulation_is_saved_when_it_is_dropped_and_when_the_server_idles_out_or_hangs_up() {
    // A child inherits an ignored SIGHUP, as under `nohup`, but not a caught one.
    #[cfg(unix)]
    let _caught = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup()).unwrap();
    let home = home("[limits]\nunwatched_minutes = 0");
    let mut server = serve(&home);
    let mut client = join(&server, Role::Control, named("ours")).await;
    work(&mut client).await;
    let before = field(&mut client).await;
    ask(&mut client, [Command::Join(Join::default())]).await;
    wait_until(|| server.log().contains("saved the simulation \"ours\""));
    ask(&mut client, [Command::Join(named("ours"))]).await;
    assert!(has_work(&client) && field(&mut client).await == before);

    ask(&mut client, [Command::Join(Join::default()), set("g", 0.5)]).await;
    drop(client);
    server.signal("HUP");
    assert!(server.wait().success());
    start_again(&home, &mut server, "--shutdown 0.04");
    let mut client = server.client().await;
    assert_eq!(client.state().unwrap().values["g"], Value::Number(0.5));
    ask(&mut client, [set("g", 0.75)]).await;
    drop(client);
    // The client's tasks close its link, so this thread must not block.
    let mut server = tokio::task::spawn_blocking(|| {
        server.wait();
        server
    })
    .await
    .unwrap();
    assert!(server.wait().success() && server.log().contains("idle"));
    start_again(&home, &mut server, "--precision f64");
    let state = server.client().await.state().unwrap().clone();
    assert_eq!((&state.values["g"], &*state.precision), (&Value::Number(0.75), "f64"));
}

#[tokio::test]
async fn whoever_names_a_model_or_values_begins_afresh_and_the_save_stays() {
    let home = home("");
    let mut server = serve(&home);
    for name in ["main", "ours"] {
        work(&mut join(&server, Role::Control, named(name)).await).await;
    }
    for (flags, config) in
        [("--model pair.toml", ""), ("--set g=1", ""), ("", "[parameters]\nseed = 2")]
    {
        configure(&home, config);
        restart(&home, &mut server, flags);
        let afresh = Join { model: Some("pair".into()), ..named("ours") };
        for join_as in [Join::default(), afresh] {
            let client = join(&server, Role::Control, join_as).await;
            assert!(!has_work(&client), "{flags} {config}");
            assert_eq!(client.state().unwrap().saved.as_deref(), Some("Ours"));
        }
    }
    configure(&home, "");
    restart(&home, &mut server, "");
    assert!(has_work(&join(&server, Role::Control, named("ours")).await));

    // A link takes the place of work that nobody is using, which is saved first.
    let mut client = server.client().await;
    assert!(has_work(&client));
    ask(&mut client, [Command::Step { steps: 5 }]).await;
    let model = Some("pair".into());
    let link = Command::Load { model, text: None, values: Default::default(), if_alone: true };
    let mut guest = join(&server, Role::Watch, Join::default()).await;
    assert_eq!(refusal(&mut client, link.clone()).await.0, Code::Conflict);
    ask(&mut guest, [Command::Join(named("ours"))]).await;
    ask(&mut client, [link.clone()]).await;
    assert!(!has_work(&client) && client.state().unwrap().saved.is_some());
    ask(&mut client, [Command::Restore]).await;
    assert!(has_work(&client) && measure(&mut client).await.step == 25);
    assert_eq!(refusal(&mut client, Command::Restore).await.0, Code::Input);
    ask(&mut client, [link]).await;
    restart(&home, &mut server, "");
    assert!(has_work(&server.client().await));
}

#[tokio::test]
async fn a_saved_model_keeps_its_data_and_its_file_is_still_watched() {
    let home = home("");
    let text =
        PAIR.replace("[[component]]", "[data]\nV = \"V.png\"\n[[component]]\npotential = \"V\"");
    home.write("pair.toml", &text);
    let draw = |level: u8| {
        let file = std::fs::File::create(home.path("V.png")).unwrap();
        super_hydro_models::io::write_png(file, [4, 4], |ix, _| [level * ix as u8; 3]).unwrap();
    };
    draw(60);
    let mut server = serve(&home);
    let mut client = at_start(&server).await;
    ask(&mut client, [set("g", 1.25), Command::Step { steps: 20 }]).await;
    let energy = measure(&mut client).await.observables["energy"];
    draw(0);
    restart(&home, &mut server, "");
    let mut client = server.client().await;
    assert_eq!(measure(&mut client).await.observables["energy"], energy);
    home.write("pair.toml", &text.replace("A vortex pair", "Renamed"));
    while notice(&mut client).await.0 != "reloaded" {}
    assert_eq!(client.model().unwrap().title, "Renamed");
    assert_eq!(measure(&mut client).await.step, 20);

    stop(&mut server);
    home.write("pair.toml", &format!("{text}\n# Changed while no server ran."));
    start_again(&home, &mut server, "");
    let mut client = server.client().await;
    while notice(&mut client).await.0 != "restored" {}
}

#[tokio::test]
async fn format_1_comes_back() {
    let home = home("");
    let mut server = serve(&home);
    work(&mut join(&server, Role::Control, named("ours")).await).await;
    stop(&mut server);
    std::fs::write(&files(&home)[0], FIXTURE).unwrap();
    start_again(&home, &mut server, "");
    let mut client = join(&server, Role::Control, named("ours")).await;
    assert!(has_work(&client) && measure(&mut client).await.step == 20);
    let restored = field(&mut client).await;
    ask(&mut client, [Command::Join(Join::default())]).await;
    work(&mut client).await;
    assert!(field(&mut client).await.iter().zip(restored).all(|(a, b)| (a - b).norm() < 1e-4));
}

#[tokio::test]
async fn a_save_that_fails_to_load_is_set_aside_or_waits() {
    let home = home("");
    let mut server = serve(&home);
    work(&mut server.client().await).await;
    stop(&mut server);
    let path = files(&home).remove(0);
    let whole = &std::fs::read(&path).unwrap()[..];

    configure(&home, "[limits]\ngrid_points = 100");
    start_again(&home, &mut server, "");
    let mut client = server.client().await;
    let (code, text) = notice(&mut client).await;
    assert!(code == "not_restored" && text.contains("limits.grid_points"), "{text}");
    assert!(!has_work(&client) && files(&home) == [path.clone()]);
    configure(&home, "");
    restart(&home, &mut server, "");
    let mut client = server.client().await;
    assert!(has_work(&client) && measure(&mut client).await.step == 20);

    let middle = whole.len() / 2;
    let flipped = [&whole[..middle], &[!whole[middle]], &whole[middle + 1..]].concat();
    let newer = crate::replay::changed(whole, b"\xa6format\x02", b"\xa6format\x63");
    let misfit = crate::replay::changed(whole, b"Nx = 48", b"Nx = 40");
    let damaged = [
        (&flipped[..], "is damaged"),
        (&[], "is not a saved"),
        (&newer, "format 99"),
        (&misfit, "does not fit"),
    ];
    for (count, (bytes, phrase)) in (1..).zip(damaged) {
        stop(&mut server);
        std::fs::write(&path, bytes).unwrap();
        start_again(&home, &mut server, "");
        let mut client = server.client().await;
        let (code, text) = notice(&mut client).await;
        assert!(
            code == "not_restored" && text.contains("set aside") && text.contains(phrase),
            "{text}"
        );
        assert!(!has_work(&client) && !path.exists() && files(&home).len() == count);
        assert!(files(&home).iter().any(|aside| std::fs::read(aside).unwrap() == bytes));
    }
}

#[tokio::test]
async fn saves_keep_within_their_limit_and_the_newest_stay() {
    let home = home("[limits]\nsaved_mb = 1\nunwatched_minutes = 0");
    let mut server = serve(&home);
    let mut client = server.client().await;
    // 0.4 MB three times, and then 1.1 MB.
    for (name, nodes) in [("a", 1536.0), ("b", 1536.0), ("c", 1536.0), ("vast", 4320.0)] {
        ask(&mut client, [Command::Join(named(name)), Command::Pause, set("Nx", nodes)]).await;
        ask(&mut client, [Command::Join(Join::default())]).await;
        let said = if name == "vast" {
            "(limits.saved_mb)".into()
        } else {
            format!("saved the simulation {name:?}")
        };
        wait_until(|| server.log().contains(&said));
    }
    for (name, is_kept) in [("a", false), ("vast", false), ("b", true), ("c", true)] {
        let mut guest = unjoined(&server, Role::Watch).await;
        assert_eq!(guest.request(Command::Join(named(name))).await.is_ok(), is_kept, "{name}");
    }
    configure(&home, "[limits]\nsaved_mb = 0");
    restart(&home, &mut server, "");
    let mut client = join(&server, Role::Control, named("c")).await;
    assert_eq!(client.state().unwrap().grid, [48, 32]);
    work(&mut client).await;
    stop(&mut server);
    let sizes: Vec<_> =
        files(&home).iter().map(|path| path.metadata().unwrap().len() >> 16).collect();
    assert_eq!(sizes, [6, 6]);
}
