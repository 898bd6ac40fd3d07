//! File reading, diagnostics, ground states and the physics checks.

mod io;
