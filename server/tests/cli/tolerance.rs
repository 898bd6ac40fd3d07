//! `--set tolerance`, for steps and for a ground state.

use crate::sandbox::Sandbox;

/// A coherent state, whose centre is at `cos(t)`.
const SWING: &str = "format = 1
grid = { Nx = 192, Ny = 192, dx = 0.125 }
[[component]]
potential = '(x^2 + y^2)/2'
amplitude = 'exp(-((x - 1)^2 + y^2)/2)'";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("swing.toml", SWING);
    sandbox
}

#[test]
fn its_choice_is_reported_and_repeats_on_any_number_of_threads() {
    let sandbox = sandbox();
    let line = "run swing.toml --time 1 --precision f64 --set tolerance=1e-7";
    let ran = sandbox.ok(&format!("{line} --threads 1 --out one"));
    assert!(ran.stderr.contains("takes order") && ran.stdout.contains("and dt = "));
    let summary = sandbox.summary("one");
    assert_eq!(summary["tolerance"], 1e-7);
    assert!((summary["centre"][0].as_f64().unwrap() - 1f64.cos()).abs() < 1e-7);
    sandbox.ok(&format!("{line} --threads 2 --out two"));
    sandbox.ok("run one/run.toml --out again");
    for other in ["two", "again"] {
        assert!(sandbox.bytes(&format!("{other}/psi.npy")) == sandbox.bytes("one/psi.npy"));
    }
    sandbox.refuses("run swing.toml --time 1 --set tolerance=2 --out no", &["0.1 or less"]);
}

#[test]
fn it_stops_a_ground_state_whose_energy_is_good_to_its_square() {
    let sandbox = sandbox();
    sandbox.ok("run swing.toml --ground-state --out usual");
    sandbox.ok("run swing.toml --ground-state --set tolerance=1e-4 --out rough");
    let [usual, rough] = ["usual", "rough"].map(|folder| sandbox.summary(folder));
    let iterations = |of: &serde_json::Value| of["ground_state"]["iterations"].as_u64().unwrap();
    assert!(iterations(&rough) < iterations(&usual));
    assert!((rough["energy"].as_f64().unwrap() - 1.0).abs() < 1e-8);
}
