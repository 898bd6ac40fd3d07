//! What can go wrong for a client.

use std::time::Duration;

use crate::wire::{Code, DecodeError};

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(
        "No super_hydro server answers at {address}: {why}. \
         Check that it runs, and that the port (and any tunnel) is the one that it printed."
    )]
    Unreachable { address: String, why: String },
    /// The link closed. A request under way may or may not have taken effect.
    #[error("The link to the server was lost.")]
    Lost,
    #[error("The server did not answer within {0:?}.")]
    TimedOut(Duration),
    /// The server refused a request, and nothing changed.
    #[error("{text}")]
    Refused { code: Code, text: String },
    #[error("The server sent something that is not a message: {0}")]
    Malformed(#[from] DecodeError),
}

pub type Result<T> = std::result::Result<T, Error>;
