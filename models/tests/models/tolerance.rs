//! A tolerance, which chooses the order and the time step.

use num_complex::Complex64;
use super_hydro_kernels::Precision::{F32, F64};
use super_hydro_kernels::{Axis, Order};
use super_hydro_models::analysis::{HealthCheck, observe};
use super_hydro_models::{Defaults, Model, Simulation, stages};

use crate::support::*;

/// Two solitons' worth of atoms in the shape of one. They contract fourfold, and return.
const BREATHER: &str = r#"
grid = { dimensions = 1, Nx = 1024, Lx = 50 }
equation = { g = -1 }
[[component]]
amplitude = "4/(exp(x) + exp(-x))"
"#;

fn breather(rest: &str) -> Model {
    model(&format!("{BREATHER}{rest}")).unwrap()
}

fn played(model: &Model, settings: &str) -> Simulation {
    let mut simulation = start(model, settings, F64);
    play(&mut simulation, 1000);
    simulation
}

/// Against the solution of Satsuma and Yajima, Prog. Theor. Phys. Suppl. 55, 284 (1974).
fn error(simulation: &mut Simulation) -> f64 {
    let t = simulation.time();
    let exact = |x: f64| {
        let above = (3.0 * x).cosh() + 3.0 * Complex64::cis(4.0 * t) * x.cosh();
        let below = (4.0 * x).cosh() + 4.0 * (2.0 * x).cosh() + 3.0 * (4.0 * t).cos();
        4.0 * above / below * Complex64::cis(t / 2.0)
    };
    let exact: Vec<_> = simulation.grid().positions(Axis::X).into_iter().map(exact).collect();
    let field = simulation.field().unwrap();
    let gap: f64 = field.iter().zip(&exact).map(|(own, exact)| (own - exact).norm_sqr()).sum();
    (gap / overlap(&exact, &exact).re).sqrt()
}

#[test]
fn the_error_is_near_the_tolerance_at_either_order() {
    let model = breather("[[stage]]\ntime = 4");
    for (tolerance, more) in [(1e-4, "order=2"), (1e-6, "order=2"), (1e-6, ""), (1e-8, "")] {
        let mut simulation = played(&model, &format!("tolerance={tolerance} {more}"));
        let share = error(&mut simulation) / tolerance;
        assert!((0.02..4.0).contains(&share), "{tolerance} {more}: {share}");
        assert_eq!(simulation.dynamics().order.power(), if more.is_empty() { 4 } else { 2 });
        assert_eq!(simulation.time(), 4.0);
    }
}

#[test]
fn stages_have_a_tolerance_unless_something_sets_their_step() {
    let open = breather("[[stage]]\ntime = 1");
    let mut chosen = played(&open, "");
    assert_eq!(stages::trial(&chosen).unwrap().1.tolerance, 1e-6);
    assert!(error(&mut chosen) < 4e-6);
    let usual = start(&open, "", F64).dt();
    assert!(7.0 / chosen.dt() < 1.0 / usual, "it costs less than the usual step");

    let fixed = breather("[[stage]]\ntime = 0.01\n[parameters]\ndt_t_scale = 0.1");
    let stored = open.clone().with_defaults(Defaults::Second);
    for (model, settings) in
        [(&open, "dt=0.002"), (&open, "dt_t_scale=2"), (&fixed, ""), (&stored, "")]
    {
        assert_eq!(stages::trial(&played(model, settings)), None, "{settings}");
    }
    let mut single = start(&open, "", F32);
    play_some(&mut single, 1);
    play_some(&mut single, 1);
    assert_eq!(stages::trial(&single), None);
    assert!(stages::trial(&played(&open, "dt=0.002 tolerance=1e-4")).is_some());
    assert_near(played(&open, "tolerance=1e-4 dt=0.002").dt(), 0.002, 1e-12);
}

#[test]
fn what_dissipates_or_is_noisy_keeps_second_order() {
    let stage = "\n[[stage]]\ntime = 0.05";
    for (rest, settings) in
        [("", "cooling=0.01"), ("loss = 0.1", ""), ("[start]\nwigner = true", "")]
    {
        let simulation =
            played(&breather(&format!("{rest}{stage}")), &format!("tolerance=1e-4 {settings}"));
        assert_eq!(simulation.dynamics().order, Order::Second, "{rest}{settings}");
        assert!(stages::trial(&simulation).is_some());
    }
    let cooled_later =
        breather("[[stage]]\ntime = 1\n[[stage]]\nset = { cooling = 0.01 }\ntime = 0.01");
    assert_eq!(played(&cooled_later, "").dynamics().order, Order::Second);
}

#[test]
fn neither_batches_nor_a_resume_change_the_choice() {
    let model = breather("[[stage]]\ntime = 2\n[[stage]]\ntime = 0.5\nsample = 0.1");
    let mut broken = start(&model, "", F64);
    while stages::left(&broken) > 0 {
        play_some(&mut broken, 37);
        broken = Simulation::restored(&model, &broken.save().unwrap(), &*CPU).unwrap();
    }
    assert_eq!(broken.field().unwrap(), played(&model, "").field().unwrap());
}

#[test]
fn a_touch_ends_a_long_step() {
    let mut simulation = start(&breather("[[stage]]\ntime = 1"), "", F64);
    let usual = simulation.dt();
    stages::advance(&mut simulation, 1, &[]).unwrap();
    assert!(simulation.dt() > 5.0 * usual);
    simulation.touch(1, [0.5, 0.5], 1.0).unwrap();
    stages::advance(&mut simulation, 1, &[]).unwrap();
    assert!(simulation.dt() <= usual);
}

/// Noise at the level of rounding stays there for as long as the check allows, and grows later.
#[test]
fn the_check_of_stability_follows_the_weak_resonances() {
    let uniform = model(
        "grid = { dimensions = 1, Nx = 4096, dx = 0.25 }
        equation = { g = 1 }
        [[component]]
        amplitude = '1 + 1e-9*exp(-1000*x^2)'",
    )
    .unwrap();
    // The fastest mode turns by 2.3π in a step.
    let mut simulation = start(&uniform, "order=4 dt=0.09", F64);
    let mut after = |steps| {
        simulation.advance(steps).unwrap();
        let now = observe(&mut simulation).unwrap();
        let warnings = HealthCheck::default().check(&mut simulation, &now).unwrap();
        let ripple = densities(&mut simulation).iter().map(|n| (n - 1.0).abs()).fold(0.0, f64::max);
        (warnings.iter().any(|one| one.code == "unstable_dt"), ripple)
    };
    let (early, late) = (after(450), after(1500));
    assert!(!early.0 && early.1 < 1e-8, "{early:?}");
    assert!(late.0 && late.1 > 1e-6, "{late:?}");
}

#[test]
fn a_file_keeps_its_own_meaning_for_the_name() {
    for rest in [
        "potential = 'tolerance*x^2'\n[parameters]\ntolerance = -2",
        "potential = 'tolerance*x^2'\n[define]\ntolerance = '0.01'",
    ] {
        assert!(!breather(rest).has_tolerance(&[]), "{rest}");
    }
    assert!(breather("[parameters]\ntolerance = 1e-8").has_tolerance(&[]));
    assert_says(&refusal(model(&format!("{BREATHER}[parameters]\ntolerance = 0"))), "such as 1e-6");
}

#[test]
fn a_tolerance_out_of_reach_is_refused_with_one_that_is_not() {
    let mut simulation =
        start(&breather("[[stage]]\ntime = 0.001"), "cooling=1 tolerance=1e-13", F64);
    assert_says(&refusal(stages::advance(&mut simulation, 1, &[])), "Raise it to");
}
