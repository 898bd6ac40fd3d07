//! The live commands of the real binary, through real sockets on loopback.

mod access;
mod accounts;
mod dimensions;
mod examples;
mod experiments;
mod lifetime;
mod listener;
mod original;
mod process;
mod replay;
mod saves;
mod simulation;
mod ssh;
mod tools;
mod volumes;
mod warnings;
mod web;

use super_hydro_client::Client;
use super_hydro_client::wire::{Command, Message};
use super_hydro_kernels::Complex64;

/// Two vortices of opposite sign in a uniform fluid, on 48 by 32 nodes.
const PAIR: &str = include_str!("pair.toml");
const PAIR_SHAPE: [usize; 2] = [48, 32];

/// A home folder that holds `pair.toml`.
fn home() -> process::Home {
    let home = process::Home::new();
    home.write("pair.toml", PAIR);
    home
}

/// A server of that model, with more flags.
fn serve(home: &process::Home, flags: &str) -> process::Listening {
    home.listen(&format!("server --port 0 --threads 1 --model pair.toml {flags}"))
}

async fn field(client: &mut Client) -> Vec<Complex64> {
    let Ok(Message::Field(field)) = client.request(Command::GetField).await else { panic!() };
    super_hydro_models::io::decode_npy(&field.npy, &PAIR_SHAPE).unwrap()
}

/// Reads messages until `pick` takes one.
async fn first<T>(client: &mut Client, mut pick: impl FnMut(Message) -> Option<T>) -> T {
    let search = async {
        loop {
            if let Some(found) = pick(client.next().await.unwrap()) {
                return found;
            }
        }
    };
    tokio::time::timeout(process::TIME_LIMIT, search).await.expect("the message never came")
}
