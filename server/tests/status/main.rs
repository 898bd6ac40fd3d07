//! `status`, `monitor`, `resources.csv` and `/metrics`, through the real binary and a stand-in NVML.
#![cfg(target_os = "linux")]

mod bench;
mod gpus;
mod jupyter;
mod machine;
mod monitor;
#[allow(dead_code)]
#[path = "../live/process.rs"]
mod process;
mod servers;
mod watch;
