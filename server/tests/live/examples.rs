//! The example clients that the protocol's page points to.

use std::process::Command;

use crate::home;

#[allow(dead_code, reason = "its main is not called")]
#[path = "../../../client-core/examples/stir.rs"]
mod stir;

const SERVER: &str =
    "server --port 0 --threads 1 --model gpe.BEC --set winding=0 --set Nx=64 --set Ny=64";

#[tokio::test]
async fn the_rust_client_stirs_up_vortices() {
    let home = home();
    let server = home.listen(SERVER);
    assert!(stir::stir(server.address.to_string()).await.unwrap() > 0);
}

#[test]
fn the_node_client_stirs_up_vortices() {
    let home = home();
    let server = home.listen(SERVER);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/stir.js");
    let output = Command::new("node")
        .args(["--experimental-websocket", script, &server.address.to_string()])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    let count = said.split_once(" vortices").and_then(|(count, _)| count.parse::<u32>().ok());
    assert!(
        count.is_some_and(|count| count > 0),
        "{said}{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
