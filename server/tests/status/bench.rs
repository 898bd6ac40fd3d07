//! The benchmark's memory and energy.

use serde_json::Value;

use crate::machine::Machine;

/// The textbook step, ours on one thread, and ours on the chosen back end if that differs.
fn steppers(machine: &Machine, flags: &str) -> Vec<Value> {
    let whole: Value = machine.text(&format!("bench --json --threads 1 {flags}")).parse().unwrap();
    whole["groups"][0]["timings"].as_array().unwrap().clone()
}

#[test]
fn each_case_has_its_own_peak_memory() {
    let field = 256 * 256 * 8;
    for case in steppers(&Machine::with_gpus(1), "--backend cpu --sizes 256 --seconds 0") {
        assert!((field..40 * field).contains(&case["peak_host_bytes"].as_u64().unwrap()), "{case}");
        assert!(case["peak_gpu_bytes"].is_null() && case["gpu_joules"].is_null(), "{case}");
    }
}

#[test]
#[ignore = "slow, and needs `make cuda-stand-in`"]
fn a_step_on_the_gpu_has_its_joules() {
    let mut machine = Machine::with_gpus(1);
    let libraries = &mut machine.home.variables[0].1;
    libraries.push_str(concat!(":", env!("CARGO_MANIFEST_DIR"), "/../.tools/cuda/stand-in"));
    machine.home.variables.push(("CUDA_VISIBLE_DEVICES".into(), "0".into()));
    // Far from the power that it reports, so that the result shows which was read.
    machine.set("0.energy", "20000000");
    let cases = steppers(&machine, "--backend cuda --sizes 32 --seconds 0.2");
    let [_, on_cpu, on_gpu] = cases.as_slice() else { panic!("{cases:?}") };
    assert!(on_cpu["gpu_joules"].is_null() && on_gpu["peak_gpu_bytes"] == 0);
    // The time is that of the best turn, and the energy is a mean.
    let watts = on_gpu["gpu_joules"].as_f64().unwrap() / on_gpu["seconds"].as_f64().unwrap();
    assert!((4e3..4e5).contains(&watts), "{watts}");
}
