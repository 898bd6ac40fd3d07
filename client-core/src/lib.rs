//! Wire messages and the client of a super_hydro server.

pub mod tracers;
