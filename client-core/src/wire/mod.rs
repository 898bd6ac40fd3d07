//! The messages of `docs/protocol.md`, and their encoding.

mod array;
mod codec;
mod message;
mod request;

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de};

pub use array::{Array, Dtype};
pub use codec::{DecodeError, MAX_NESTING, Malformed};
pub use message::*;
pub use request::{Command, Join, Measure, Request, Watch};

/// The newest version of the protocol that this crate speaks.
pub const PROTOCOL: u32 = 1;

/// The simulation that a client joins unless it names another.
pub const MAIN: &str = "main";

/// What a client may do. Each role includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Watch,
    Stir,
    Control,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::Watch => "watch",
            Role::Stir => "stir",
            Role::Control => "control",
        }
    }
}

/// From its name alone: the derived form would take an index or a map too.
impl<'de> Deserialize<'de> for Role {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Role, D::Error> {
        let name = String::deserialize(deserializer)?;
        let role = [Role::Watch, Role::Stir, Role::Control].into_iter().find(|r| r.name() == name);
        role.ok_or_else(|| de::Error::unknown_variant(&name, &["watch", "stir", "control"]))
    }
}

/// The value of a parameter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a value must be a number, a boolean, a point [x, y] or \"auto\"")]
pub enum Value {
    Number(f64),
    Bool(bool),
    Point([f64; 2]),
    Word(String),
}

/// Parameters by name.
pub type Values = BTreeMap<String, Value>;
