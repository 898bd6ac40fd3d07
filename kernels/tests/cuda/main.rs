//! The CUDA back end, on whichever driver is found first: `make cuda-check` puts the stand-in there.
//! On a machine with a GPU, `cargo test --test cuda -- --ignored` uses that.

mod on_cuda;
#[allow(dead_code)]
#[path = "../cpu/problem.rs"]
mod problem;
