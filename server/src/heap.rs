//! Settings of glibc's allocator. Other systems keep their own.
#![allow(unsafe_code)]

use std::ffi::c_int;

const M_TRIM_THRESHOLD: c_int = -1;
const M_MMAP_THRESHOLD: c_int = -3;
#[cfg(target_os = "linux")]
const M_ARENA_MAX: c_int = -8;

/// Each snapshot, and each move of a slider, needs buffers of the same sizes. glibc would hand them
/// back to the system each time, and faulting them in again costs more than filling them.
pub fn keep_freed_memory() {
    set(M_MMAP_THRESHOLD, 32 << 20);
    set(M_TRIM_THRESHOLD, 128 << 20);
}

/// Each thread would map an arena of 64 MiB, which counts in full against `ulimit -v`.
pub fn suit_address_space() {
    #[cfg(target_os = "linux")]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        set(M_ARENA_MAX, 1);
    }
}

fn set(parameter: c_int, value: c_int) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: this is glibc's signature, and these settings only steer later allocations.
        unsafe extern "C" {
            safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        }
        mallopt(parameter, value);
    }
    let _ = (parameter, value);
}
