//! Wire messages and the client of a super_hydro server.
//!
//! A [`Client`] is the same over ZMQ and in-process. `examples/stir.rs` is a whole program, and
//! `docs/protocol.md` explains each message.

mod client;
mod error;
mod link;
pub mod tracers;
pub mod wire;

pub use client::{Client, Options};
pub use error::{Error, Result};
pub use link::{Endpoint, Link, Receiver, Sender};
