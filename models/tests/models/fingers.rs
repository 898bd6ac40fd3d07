//! The finger that parameters steer, and touches.

use super_hydro_kernels::Precision::{F32, F64};
use super_hydro_models::{Catalog, Simulation, Value};

use crate::support::*;

fn plain(sections: &str, settings: &str) -> Simulation {
    let text = format!("grid.Nx = 32\n{sections}\n[[component]]\namplitude = '2*exp(-x^2/50)'");
    start(&model(&text).unwrap(), settings, F64)
}

#[test]
fn a_model_has_no_finger_until_one_of_its_parameters_is_set() {
    let mut simulation = plain("", "cooling=0.1 test_finger=false");
    assert!(simulation.fingers().is_empty() && !simulation.is_driven());
    assert_eq!(simulation.value("finger_V0_mu"), Ok(Value::Number(0.0)));
    simulation.set("finger_x", 0.5.into()).unwrap();
    assert_eq!(simulation.fingers()[0].height, 5.0);
    assert_eq!(plain("parameters.finger_r0 = 1", "").fingers()[0].height, 5.0);
    assert!(plain("parameters.finger_V0_mu = 0", "finger_x=0.3").fingers().is_empty());
}

#[test]
fn a_finger_scales_with_the_files_mu_or_the_peak_interaction_or_1() {
    let height = |sections| plain(sections, "finger_V0_mu=2").step_inputs().fingers[0].height;
    assert_eq!(height("equation.g = 3\ndefine.mu = 7"), 14.0);
    assert_eq!(height("equation.g = -3"), 24.0);
    assert_eq!(height(""), 2.0);

    let mut loaded = plain("equation.g = 3", "");
    loaded.load(&vec![1.0.into(); 32 * 32]).unwrap();
    assert_eq!(loaded.physics().mu, 12.0);
}

#[test]
fn the_spring_is_no_faster_than_sound_and_comes_to_rest() {
    let mut simulation =
        simulate("gpe.Turbulence", "Nx=64 Ny=16 cooling=0 finger_Vxy=[0.1,0.5] finger_x=0.9");
    run_for(&mut simulation, 10.0);
    let before = simulation.finger_position()[0];
    run_for(&mut simulation, 10.0);
    assert_near(64.0 * (simulation.finger_position()[0] - before) / 10.0, 0.5f64.sqrt(), 1e-9);
    assert!(!simulation.is_conservative());
    run_for(&mut simulation, 80.0);
    assert_near(simulation.finger_position()[0], 0.9, 1e-9);
    assert!(simulation.is_conservative());
    simulation.set("finger_Vxy", [0.1, 0.5].into()).unwrap();
    assert_near(simulation.finger_position()[0], 0.1, 1e-15);
}

#[test]
fn the_test_finger_circles() {
    let mut simulation = simulate("gpe.Turbulence", "Nx=16 Ny=16 test_finger=true dt=0.01");
    run_for(&mut simulation, 40.0);
    let [x, y, _] = simulation.step_inputs().fingers[0].centre;
    // The steady response of the spring at angular frequency 1/5.
    let response = 30.0 / num_complex::Complex64::new(10.0 - 0.04, 4.0 / 5.0);
    assert_near(x.hypot(y), response.norm(), 1e-3);
    assert_near(y.atan2(x), 8.0 - std::f64::consts::TAU + response.arg(), 3e-3);
}

#[test]
fn even_a_tap_rises_smoothly_to_full_height_and_fades_away() {
    let mut simulation = simulate("gpe.Turbulence", "Nx=16 Ny=16");
    simulation.touch(7, [0.25, 2.0], -0.5).unwrap();
    simulation.lift(7);
    simulation.lift(8);
    assert_eq!(simulation.fingers()[0].position, [0.25, 1.0]);
    let heights = (0..300).map(|_| {
        simulation.advance(1).unwrap();
        simulation.fingers().first().map_or(0.0, |finger| finger.height)
    });
    let heights: Vec<f64> = std::iter::once(0.0).chain(heights).collect();
    assert_eq!(heights.iter().copied().reduce(f64::min), Some(-2.0));
    assert!(heights.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.04));
    assert!(simulation.fingers().is_empty());
}

#[test]
fn fifteen_touches_join_the_finger_and_a_lifted_one_makes_room() {
    let mut simulation = simulate("gpe.BECFlow", "Nx=16 Ny=16");
    (0..15).for_each(|id| simulation.touch(id, [0.5; 2], 1.0).unwrap());
    assert_says(&refusal(simulation.touch(15, [0.5; 2], 1.0)), "15 touches are down");
    refusal(simulation.touch(0, [f64::NAN, 0.5], 1.0));
    refusal(simulation.touch(0, [0.5; 2], f64::NAN));
    simulation.lift(3);
    simulation.touch(15, [0.5; 2], 1.0).unwrap();
    simulation.advance(200).unwrap();
    assert!(simulation.step_inputs().fingers.iter().all(|finger| finger.height > 0.0));

    simulation.lift(4);
    simulation.set("Nx", 32.0.into()).unwrap();
    assert_eq!(simulation.fingers().len(), 15);
    simulation.lift_all();
    simulation.advance(300).unwrap();
    assert_eq!(simulation.fingers().len(), 1);
}

/// Drags along `y = 1/2` at 60 pointer events a second. Returns the greatest lag, in box widths.
fn drag(simulation: &mut Simulation, [from, to]: [f64; 2], seconds: f64) -> f64 {
    let (events, first) = ((60.0 * seconds) as u32, simulation.steps());
    let steps_per_event = simulation.speed() / simulation.dt() / 60.0;
    let mut lag = 0.0f64;
    for event in 0..=events {
        let x = from + (to - from) * f64::from(event) / f64::from(events);
        simulation.touch(1, [x, 0.5], 1.0).unwrap();
        let due = first + (steps_per_event * f64::from(event + 1)) as u64;
        simulation.advance(due - simulation.steps()).unwrap();
        lag = lag.max((x - simulation.fingers().last().unwrap().position[0]).abs());
    }
    simulation.lift(1);
    lag
}

#[test]
fn a_touch_keeps_up_with_a_hand_that_crosses_the_box_in_a_second() {
    let catalog = Catalog::builtin();
    for model in catalog.models().iter().filter(|model| model.name() != "testing.HelloWorld") {
        let lag = drag(&mut start(model, "", F32), [0.3, 0.7], 0.4);
        println!("{}: {lag:.3}", model.name());
        assert!(lag < 0.02, "{} lags by {lag} of its width", model.name());
    }
}

#[test]
fn a_two_second_drag_sheds_vortices_in_a_calm_fluid() {
    let calm = [
        ("gpe.BECFlow", "v_v_c=0 finger_V0_mu=0", [0.2, 0.8]),
        ("gpe.BECFlow", "v_v_c=0 finger_V0_mu=0", [0.35, 0.65]),
        ("gpe.BEC", "winding=0", [0.15, 0.85]),
    ];
    for (name, settings, path) in calm {
        let mut simulation = start(&builtin(name), settings, F32);
        assert!(vortices(&mut simulation).is_empty());
        drag(&mut simulation, path, 2.0);
        let half_a_second = simulation.speed() / 2.0;
        run_for(&mut simulation, half_a_second);
        let count = vortices(&mut simulation).len();
        println!("{name} over {path:?}: {count}");
        assert!(count >= 4, "{name} has {count} vortices");
    }
}
