//! Servers and their simulations, in the table and at `/metrics`.

use serde_json::{Value, json};
use super_hydro_client::wire::{Command, Join, Watch};

use crate::machine::{GIB, Machine};
use crate::process::{Listening, connect, wait_until};

fn serve(machine: &Machine, flags: &str) -> Listening {
    machine.listen(&format!("server --port 0 --threads 1 --model pair.toml {flags}"))
}

/// The server's rows, once `is_ready` takes them.
fn rows(
    machine: &Machine,
    server: &Listening,
    flags: &str,
    is_ready: impl Fn(&[Value]) -> bool,
) -> Vec<Value> {
    let mut rows = Vec::new();
    wait_until(|| {
        rows = machine.rows(flags);
        rows.retain(|row| row["pid"] == server.child.id());
        is_ready(&rows)
    });
    rows
}

fn metric(page: &str, name: &str) -> Option<f64> {
    page.lines().find_map(|line| line.strip_prefix(&format!("super_hydro_{name} "))?.parse().ok())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_shows_its_port_and_each_simulation() {
    let machine = Machine::with_gpus(0);
    let server = serve(&machine, "");
    let mut client = connect(server.address, None).await.unwrap();
    let join = Join { simulation: Some("the \"other\"".into()), ..Join::default() };
    client.request(Command::Join(join)).await.unwrap();
    client.request(Command::Watch(Watch::default())).await.unwrap();
    let rate = |rows: &[Value]| rows.get(1).and_then(|row| row["rate"].as_f64());
    let found = rows(&machine, &server, "", |rows| rate(rows) > Some(0.0));
    let facts =
        |row: &Value| ["program", "port", "simulation", "grid", "clients"].map(|n| row[n].clone());
    let (program, port) = ("super_hydro server", server.address.port());
    assert_eq!(json!(facts(&found[0])), json!([program, port, "main", [48, 32], 0]));
    assert_eq!(json!(facts(&found[1])), json!([program, port, "the \"other\"", [48, 32], 1]));
    let model = &client.state().unwrap().model;
    assert_eq!(found[1]["model"], *model);

    let page = server.get("/metrics", &[]);
    let labels = format!(r#"{{simulation="the \"other\"",model="{model}"}}"#);
    assert_eq!(metric(&page, &format!("simulation_grid_points{labels}")), Some(1536.0), "{page}");
    assert_eq!(metric(&page, "clients"), Some(1.0));

    // A simulation that nobody watches does not run.
    drop(client);
    rows(&machine, &server, "", |rows| rate(rows) == Some(0.0));
}

#[test]
fn another_users_server_shows_its_port_and_what_it_allows() {
    let (owner, visitor) = (Machine::with_gpus(0), Machine::with_gpus(0));
    let (open, locked) = (serve(&owner, ""), serve(&owner, "--token"));
    let has_main = |rows: &[Value]| rows[0]["simulation"] == "main";
    let says = |phrase: &'static str| {
        move |rows: &[Value]| {
            rows[0]["missing"]["model"].as_str().is_some_and(|why| why.contains(phrase))
        }
    };
    rows(&owner, &locked, "", has_main);
    assert_eq!(rows(&visitor, &open, "", says("--ask-all"))[0]["port"], open.address.port());
    let ask = format!("--ask-all --pid {},{}", open.child.id(), locked.child.id());
    rows(&visitor, &open, &ask, has_main);
    rows(&visitor, &locked, &ask, says("token"));
    for path in ["/status", "/metrics"] {
        assert!(locked.get(path, &[]).starts_with("HTTP/1.1 401"));
    }
    assert_eq!(locked.health().get("simulations"), None);

    open.signal("STOP");
    rows(&owner, &open, "", says("did not answer"));
}

#[test]
fn prometheus_gets_the_newest_sample() {
    let machine = Machine::with_gpus(2);
    machine.write("super_hydro.toml", "[monitor]\nfrequency = 0.05\ncommand = ['echo', 'fans 3']");
    let server = serve(&machine, "");
    let power = || metric(&server.get("/metrics", &[]), "gpu_power_watts{gpu=\"1\"}");
    wait_until(|| power() == Some(201.5));
    machine.set("1.power", "99000");
    wait_until(|| power() == Some(99.0));
    let page = server.get("/metrics", &[]);
    assert!(
        page.contains("content-type: application/openmetrics-text") && page.ends_with("# EOF\n")
    );
    assert_eq!(page.matches("# TYPE super_hydro_gpu_power_watts gauge\n").count(), 1);
    assert_eq!(metric(&page, "gpu_memory_bytes{gpu=\"0\"}"), Some(3.0 * GIB as f64));
    assert_eq!(metric(&page, "extra_fans"), Some(3.0));
    assert_eq!(metric(&page, "frames_sent_total"), Some(0.0), "{page}");
    assert!(
        metric(&page, "resident_bytes") > Some(1e6) && metric(&page, "cpu_seconds_total").is_some()
    );
}
