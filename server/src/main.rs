//! The `super_hydro` binary.

fn main() {}
