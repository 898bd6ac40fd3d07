//! The rules for the values that a model file leaves out.

use serde::{Deserialize, Serialize};

/// Runs and recordings store this number, so that they keep the grid and the step that they had.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub enum Defaults {
    /// dy is always dx, the time step ignores the drive, and mu is 1 in any units.
    /// A stored file that names no number has these.
    #[default]
    First = 1,
    /// Fourth order is always a composition, and stages take the usual step.
    Second = 2,
    Current = 3,
}

impl From<Defaults> for u8 {
    fn from(defaults: Defaults) -> u8 {
        defaults as u8
    }
}

impl TryFrom<u8> for Defaults {
    type Error = String;

    fn try_from(number: u8) -> Result<Defaults, String> {
        match number {
            1 => Ok(Defaults::First),
            2 => Ok(Defaults::Second),
            3 => Ok(Defaults::Current),
            _ => Err(format!("this program has no defaults {number}. Update super_hydro")),
        }
    }
}
