//! Checks of the physics against exact and published values.
