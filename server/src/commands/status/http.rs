//! Asks a server on this machine for some JSON. HTTP/1.0 has no chunks, so a reply ends with its
//! connection.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;

use super::cell::Gap;

/// A server that is stopped or swamped holds the table up for this long.
const PATIENCE: Duration = Duration::from_secs(1);
const LONGEST_REPLY: usize = 4 << 20;

pub fn get<T: DeserializeOwned>(
    address: SocketAddr,
    path: &str,
    token: Option<&str>,
) -> Result<T, Gap> {
    let credentials = token.map(|token| format!("Authorization: Bearer {token}\r\n"));
    let request = format!(
        "GET {path} HTTP/1.0\r\nHost: {address}\r\n{}\r\n",
        credentials.unwrap_or_default()
    );
    let reply = exchange(address, &request).ok_or(Gap::Silent)?;
    let (head, body) = reply.split_once("\r\n\r\n").ok_or(Gap::Silent)?;
    match head.split(' ').nth(1) {
        Some("200") => serde_json::from_str(body).map_err(|_| Gap::Silent),
        Some("401" | "403") => Err(Gap::NeedsToken),
        _ => Err(Gap::Silent),
    }
}

fn exchange(address: SocketAddr, request: &str) -> Option<String> {
    let start = Instant::now();
    let mut stream = TcpStream::connect_timeout(&address, PATIENCE).ok()?;
    stream.write_all(request.as_bytes()).ok()?;
    let (mut reply, mut buffer) = (Vec::new(), [0; 8192]);
    while reply.len() < LONGEST_REPLY {
        stream.set_read_timeout(Some(PATIENCE.checked_sub(start.elapsed())?)).ok()?;
        match stream.read(&mut buffer).ok()? {
            0 => return String::from_utf8(reply).ok(),
            count => reply.extend(&buffer[..count]),
        }
    }
    None
}
