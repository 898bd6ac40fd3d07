//! The real binary on CUDA, through the stand-in driver. `make cuda-check` builds it and runs these.
#![cfg(target_os = "linux")]

mod on_cuda;
#[allow(dead_code)]
#[path = "../live/process.rs"]
mod process;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use sandbox::Sandbox;

#[test]
fn with_no_driver_auto_says_why_and_cuda_is_an_error() {
    // The loader stops at a file that is not a library, so these hide a real driver too.
    let mut sandbox = Sandbox::new();
    sandbox.write("driver/libcuda.so", "");
    sandbox.write("driver/libcuda.so.1", "");
    sandbox.set_variable("LD_LIBRARY_PATH", "driver");
    assert_cuda_is_unavailable(&sandbox, &["no NVIDIA driver", "install NVIDIA driver"]);
}

#[track_caller]
fn assert_cuda_is_unavailable(sandbox: &Sandbox, phrases: &[&str]) {
    let refused =
        sandbox.run("run wave.toml --steps 1 --out cuda --backend cuda").exited(1, phrases);
    assert!(!refused.stderr.contains("panicked"), "{}", refused.stderr);
    let fell_back = sandbox.run("run wave.toml --steps 1 --out auto").exited(0, phrases);
    assert_eq!(fell_back.stderr.matches(phrases[0]).count(), 1, "{}", fell_back.stderr);
    assert_eq!(sandbox.summary("auto")["backend"], "cpu");
    assert!(sandbox.ok("doctor").stdout.contains(phrases[0]));
}
