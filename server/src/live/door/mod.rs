//! The front door: one port for ZMQ, HTTP and WebSocket, told apart by the first byte.

pub mod gate;
mod guard;
mod http;
mod page;
pub mod zmq;
mod zmtp;

use std::io::{self, ErrorKind, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use self::gate::Gate;
use crate::failure::Failure;

/// The pause after a failed accept, as when descriptors have run out.
const BACK_OFF: Duration = Duration::from_millis(100);

/// Binds the first free port from `port` up.
pub async fn bind(host: &str, port: u16) -> Result<TcpListener, Failure> {
    let bad_host = |why: &dyn std::fmt::Display| {
        let fix = "Give --host one of this machine's addresses, such as 127.0.0.1 or 0.0.0.0";
        Failure::input(format!("Cannot listen on {host:?}: {why}. {fix}."))
    };
    let addresses =
        (host.trim_matches(['[', ']']), 0).to_socket_addrs().map_err(|e| bad_host(&e))?;
    let address =
        addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| bad_host(&"no address"))?;
    for candidate in port..=u16::MAX {
        match TcpListener::bind((address.ip(), candidate)).await {
            Ok(listener) => return Ok(listener),
            Err(error) if error.kind() == ErrorKind::AddrInUse => {}
            // Windows reserves ranges of high ports in this way.
            Err(error) if error.kind() == ErrorKind::PermissionDenied && candidate >= 1024 => {}
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                let text = format!("Port {candidate} needs privileges. Give --port 1024 or more.");
                return Err(Failure::input(text));
            }
            Err(error) => return Err(bad_host(&error)),
        }
    }
    Err(Failure::other(format!("No port from {port} up is free on {host}. Give a lower --port.")))
}

/// Accepts connections for ever. Dropping it frees the port.
pub async fn keep(listener: TcpListener, gate: Arc<Gate>) {
    let room = Arc::new(Semaphore::new(gate.limits.connections));
    let routes = http::routes(gate.clone());
    loop {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::debug!("cannot accept a connection: {error}");
                sleep(BACK_OFF).await;
                continue;
            }
        };
        let Ok(permit) = room.clone().try_acquire_owned() else {
            turn_away(stream, gate.limits.connections);
            continue;
        };
        let (gate, routes) = (gate.clone(), routes.clone());
        tokio::spawn(async move {
            if let Err(error) = answer(stream, permit, &gate, routes).await {
                tracing::debug!("{peer}: {error}");
            }
        });
    }
}

async fn answer(
    stream: TcpStream,
    permit: OwnedSemaphorePermit,
    gate: &Gate,
    routes: axum::Router,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut first = [0];
    match (timeout(gate.limits.handshake(), stream.peek(&mut first)).await??, first) {
        (0, _) => Ok(()),
        (_, [zmtp::FIRST_BYTE]) => zmq::serve(stream, gate).await,
        _ => http::serve(stream, permit, gate, routes).await,
    }
}

/// There is no room to wait for a first byte, so the refusal is in HTTP.
fn turn_away(stream: TcpStream, most: usize) {
    let text =
        format!("The server has all the {most} connections that it takes (limits.connections).\n");
    let head = format!(
        "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\ncontent-length: {}",
        text.len()
    );
    if let Ok(mut stream) = stream.into_std() {
        // A close with unread bytes is a reset, which can overtake the reply.
        let _ = io::Read::read(&mut stream, &mut [0; 4096]);
        let _ = stream.write_all(format!("{head}\r\n\r\n{text}").as_bytes());
    }
}
