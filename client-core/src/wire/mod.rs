//! The messages of `docs/protocol.md`, and their encoding.

mod array;
mod codec;
mod error;
mod frame;
mod message;
mod projection;
mod request;
mod role;
mod value;

pub use array::{Array, Dtype};
pub use codec::{MAX_NESTING, Malformed};
pub use error::DecodeError;
pub use frame::*;
pub use message::*;
pub use projection::{Axis, Projection};
pub use request::{Command, Join, Measure, Request, Watch};
pub use role::Role;
pub use value::{Value, Values};

/// The newest version of the protocol that this crate speaks.
pub const PROTOCOL: u32 = 1;

/// The simulation that a client joins unless it names another.
pub const MAIN: &str = "main";
