//! Stirs a server's fluid until new vortices appear, and counts them all.
//!
//! `cargo run -p super_hydro_client --example stir -- 127.0.0.1:27372`

use super_hydro_client::wire::{Command, Frame, Join, Watch};
use super_hydro_client::{Client, Endpoint, Options, Result};

pub async fn stir(address: String) -> Result<usize> {
    let options = Options { token: std::env::var("TOKEN").ok(), ..Options::default() };
    let mut client = Client::connect(Endpoint::Zmq(address), options).await?;
    client.request(Command::Join(Join::default())).await?;
    client.request(Command::Watch(Watch { vortices: true, ..Watch::default() })).await?;

    // The finger circles by the simulation's clock, so it does the same on any machine.
    let start = client.frame().await?;
    loop {
        let frame = client.frame().await?;
        let elapsed = frame.time - start.time;
        if vortices(&frame) > vortices(&start) || elapsed > 3000.0 {
            client.request(Command::Lift { touch: 0, input: None }).await?;
            return Ok(vortices(&frame));
        }
        let (y, x) = (elapsed / 10.0).sin_cos();
        let at = [0.5 + 0.2 * x, 0.5 + 0.2 * y];
        client.send(Command::touch(0, at, None)).await?;
    }
}

fn vortices(frame: &Frame) -> usize {
    frame.vortices.as_ref().map_or(0, |vortices| vortices.shape[0])
}

#[tokio::main]
async fn main() -> Result<()> {
    let address = std::env::args().nth(1).unwrap_or("127.0.0.1:27372".into());
    println!("{} vortices", stir(address).await?);
    Ok(())
}
