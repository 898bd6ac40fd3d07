//! Runs every kernel of a back end against the CPU.
