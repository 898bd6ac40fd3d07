//! What the binary asks of the device.

use super_hydro_models::analysis::Warning;

use super::{Report, after_first_use, with_stand_in};

#[test]
#[ignore = "needs the stand-in driver: make cuda-check"]
fn doctor_launches_every_embedded_kernel_and_each_agrees_with_the_cpu() {
    let sandbox = with_stand_in(&[]);
    let said = sandbox.ok("doctor --quick").stdout;
    assert!(said.contains("not a GPU") && said.contains("agree with the CPU"), "{said}");
    let report = Report::take(&sandbox);
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../kernels/cuda/ptx");
    let mut kernels = 0;
    for file in std::fs::read_dir(folder).unwrap() {
        for entry in std::fs::read_to_string(file.unwrap().path()).unwrap().split(".entry ").skip(1)
        {
            let (name, _) = entry.split_once('(').unwrap();
            // Any other entry is a function, which runs only as a copy in a kernel.
            if name.ends_with("_f32") || name.ends_with("_f64") {
                assert!(report.count(name, "launches") > 0, "{name} never ran");
                kernels += 1;
            }
        }
    }
    assert!(kernels > 30, "{kernels}");
}

/// A model with these lines in its `[grid]`, its `[equation]` and its component.
fn model([grid, equation, component]: [&str; 3]) -> String {
    format!(
        "format = 1\nname = 'steps'\ntitle = 'Steps'\n[grid]\ndx = 0.5\n{grid}\n\
         [equation]\ng = 1\n{equation}\n[[component]]\namplitude = '1'\n{component}\n"
    )
}

#[test]
#[ignore = "needs the stand-in driver: make cuda-check"]
fn steps_take_the_fewest_launches_run_as_graphs_and_load_and_allocate_nothing() {
    const STEPS: u64 = 200;
    let (plane, cube) = ("Nx = 8\nNy = 4", "Nx = 8\nNy = 2\nNz = 2");
    let moving = "potential = '0.1*cos(2*pi*x/Lx - t)'";
    let cases = [
        ([plane, "", ""], "--set cooling=0.1 --set finger_x=0.3", 1),
        ([plane, "", moving], "", 1),
        ([plane, "", "interaction = '0.1*n^1.5'\nloss = '0.01*n^2'"], "", 1),
        ([plane, "rotation = '0.01*sin(t)'", ""], "", 1),
        (["dimensions = 1\nNx = 8", "", moving], "", 1),
        ([cube, "", moving], "", 2),
        ([plane, "", moving], "--set order=4", 7),
        ([plane, "friction = { position = 0.1 }", ""], "", 0),
    ];
    let sandbox = with_stand_in(&[]);
    let allowed = Warning::CODES.join(",");
    for (lines, options, passes) in cases {
        sandbox.write("steps.toml", model(lines));
        let line = |steps: u64| {
            format!(
                "run steps.toml --steps {steps} --sample-every 9999 --out out --force \
                 --backend cuda --set dt=0.01 --allow {allowed} {options}"
            )
        };
        after_first_use(&sandbox, &line(0));
        // Runs of these lengths are checked equally often.
        let [short, long] = [STEPS, 2 * STEPS].map(|steps| {
            sandbox.ok(&line(steps));
            Report::take(&sandbox)
        });
        let case = format!("{lines:?} {options}");
        let more = |of: &dyn Fn(&Report) -> u64| of(&long).saturating_sub(of(&short));
        let more_on_host = |what| more(&|report| report.count("host", what));
        // On a line, every other step has no transform.
        let found = more(&|report| report.passes() + report.launches("pointwise"));
        // What is not a pass ends a graph, and tallies the norms.
        let others = more(&|report| report.launches("")) - found;
        if passes > 0 {
            assert_eq!(found, passes * STEPS, "{case}");
            assert!(others < STEPS / 2, "{case}: {others}");
        }
        assert!(more_on_host("launches") < STEPS / 2, "{case}");
        assert!(long.count("host", "graph_launches") > 2, "{case}");
        assert_eq!([more_on_host("allocations"), more_on_host("modules")], [0, 0], "{case}");
    }
}

#[test]
#[ignore = "needs the stand-in driver: make cuda-check"]
fn the_order_of_threads_and_blocks_changes_no_bit() {
    for size in ["--set Nx=256 --set Ny=20", "--set Nx=70 --set Ny=64"] {
        let line = format!(
            "run wave.toml --steps 5 --out out --set cooling=0.1 --set finger_x=0.3 {size}"
        );
        let [forwards, backwards] = ["0", "1"].map(|reversed| {
            let sandbox = with_stand_in(&[("REVERSED", reversed)]);
            sandbox.ok(&format!("{line} --backend cuda"));
            (sandbox.bytes("out/psi.npy"), sandbox.summary("out")["energy"].clone())
        });
        assert!(forwards == backwards, "{size}");
    }
}

#[test]
#[ignore = "needs the stand-in driver: make cuda-check"]
fn the_fused_kernel_has_no_bank_conflicts_and_stores_whole_sectors() {
    let mut sandbox = with_stand_in(&[("COUNTING", "1")]);
    for precision in ["f32", "f64"] {
        for side in [32, 128, 512, 4096] {
            for [nx, ny] in [[side, 4], [4, side]] {
                // So few rows would have a block each, which those of a square grid do not.
                sandbox.set_variable(
                    "HYDRO_CUDA_LINES",
                    if nx == 4 && side < 4096 { "4" } else { "" },
                );
                let size = format!("--set Nx={nx} --set Ny={ny} --precision {precision}");
                let line =
                    format!("run wave.toml --steps 2 --out out --force --backend cuda {size}");
                after_first_use(&sandbox, &line);
                sandbox.ok(&line);
                let report = Report::take(&sandbox);
                let count = |what| report.count(&format!("fused_{side}_{precision}"), what);
                assert!(count("shared_requests") > 0, "{size}");
                assert_eq!(count("shared_rounds"), count("shared_requests"), "{size}");
                // A row of 32 has two threads, which store half a sector at a time in f32.
                if side > 32 {
                    // Each block also stores its sums, 8 bytes at a time. Half sectors would waste all.
                    let unused = count("sector_bytes_stored") - count("bytes_stored");
                    assert!(50 * unused < count("bytes_stored"), "{size}: {unused}");
                }
            }
        }
    }
}

#[test]
#[ignore = "needs the stand-in driver: make cuda-check"]
fn a_slow_size_is_told_the_nearest_fast_one() {
    let line = "run wave.toml --steps 0 --out out --backend cuda --precision f32 --set Nx=511 --set Ny=129";
    // The advice comes before the first allocation, and the test needs nothing after it.
    let ran = with_stand_in(&[("GOOD_ALLOCATIONS", "0")]).run(line);
    assert!(ran.stderr.contains("the nearest fast one is 512 × 128"), "{}", ran.stderr);
}

#[test]
#[ignore = "needs the stand-in driver: make cuda-check"]
fn a_card_whose_shared_memory_forces_the_slow_kernel_says_so_once() {
    let line = "run wave.toml --steps 0 --out out --backend cuda --set Nx=4096 --set Ny=2";
    let notes = |shared: &str, precision: &str| {
        let sandbox = with_stand_in(&[("SHARED", shared), ("GOOD_ALLOCATIONS", "0")]);
        let said = sandbox.run(&format!("{line} --precision {precision}")).stderr;
        said.matches("KiB of shared memory").count()
    };
    // A T4's, and an H100's.
    assert_eq!([notes("65536", "f64"), notes("65536", "f32"), notes("232448", "f64")], [1, 0, 0]);
}
