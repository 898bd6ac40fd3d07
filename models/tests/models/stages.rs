//! Stages: their clock, their ramps, their saved states and their mistakes.

use super_hydro_kernels::Precision;
use super_hydro_models::analysis::observe;
use super_hydro_models::{Model, Result, Simulation, Value, stages};

use crate::support::*;

const TRAP: &str = r#"
[grid]
dimensions = 1
Nx = 64
Lx = "2*reach"
[parameters]
reach = 10
force = 0
flow = 0
hold = 0.35
shift = 0
[equation]
g = 2
[[component]]
dispersion = "kx^2/2 + flow*kx"
potential = "x^2/2 - force*x"
amplitude = "exp(-(x - shift)^2/2)"
"#;

fn trap(stages: &str) -> Result<Model> {
    model(&format!("{TRAP}{stages}"))
}

fn played(stages: &str, settings: &str) -> Simulation {
    let mut simulation = start(&trap(stages).unwrap(), settings, Precision::F64);
    play(&mut simulation, 1000);
    simulation
}

#[test]
fn the_clock_lands_on_each_sample_and_each_end() {
    let text = "[[stage]]\ntime = \"hold\"\n[[stage]]\ntime = 0.25\nsample = 0.1";
    let (mut simulation, mut times) = (start(&trap(text).unwrap(), "", Precision::F64), Vec::new());
    while stages::left(&simulation) > 0 {
        if stages::advance(&mut simulation, 7, &[]).unwrap().is_sample {
            times.push(simulation.time());
        }
    }
    assert_eq!(times, [0.35, 0.35 + 0.1, 0.35 + 0.2, 0.35 + 0.25]);
    stages::advance(&mut simulation, 3, &[]).unwrap();
    assert_eq!(simulation.dt(), start(&trap("").unwrap(), "", Precision::F64).dt());
}

/// In a harmonic trap the centre obeys x'' = force - x, whatever the interaction.
#[test]
fn a_ramp_and_a_quench_move_the_centre_as_a_classical_particle() {
    let ramp = "[[stage]]\nground_state = true\n[[stage]]\ntime = 2\nramp = { force = 1 }\n";
    let mut simulation = played(ramp, "");
    let (x, v) = ((2.0 - 2f64.sin()) / 2.0, (1.0 - 2f64.cos()) / 2.0);
    assert_near(observe(&mut simulation).unwrap().centre[0], x, 1e-5);
    assert_eq!(simulation.value("force").unwrap(), Value::Number(1.0));

    let quench = "[[stage]]\nset = { force = \"-force\" }\nimprint = \"0.3*x\"\ntime = 1";
    let mut simulation = played(&format!("{ramp}{quench}"), "");
    let expected = -1.0 + (x + 1.0) * 1f64.cos() + (v + 0.3) * 1f64.sin();
    assert_near(observe(&mut simulation).unwrap().centre[0], expected, 1e-5);

    simulation.reset().unwrap();
    assert_eq!(simulation.value("force").unwrap(), Value::Number(0.0));
    assert_eq!(stages::left(&simulation), 3);
}

/// With x' = p + t/2 and p' = -x, the centre is (1 - cos t)/2.
#[test]
fn a_ramp_of_the_dispersion_is_second_order_too() {
    let error = |dt: &str| {
        let mut simulation = played("[[stage]]\ntime = 2\nramp = { flow = 1 }", dt);
        observe(&mut simulation).unwrap().centre[0] - (1.0 - 2f64.cos()) / 2.0
    };
    let (coarse, fine) = (error("dt=0.02"), error("dt=0.01"));
    assert!(coarse.abs() < 1e-3, "{coarse}");
    assert_near(coarse / fine, 4.0, 0.2);
}

#[test]
fn batches_and_saved_states_change_no_bit() {
    let text = "[[stage]]\nground_state = true\n\
                [[stage]]\ntime = 0.1\nsample = 0.03\nramp = { force = 1, flow = 0.2 }\n\
                [[stage]]\nset = { flow = 0 }\nimprint = \"0.1*x\"\n\
                [[stage]]\ntime_of_flight = 0.3\n[[stage]]\ntime = 0.05";
    for precision in [Precision::F32, Precision::F64] {
        let model = trap(text).unwrap();
        let [mut whole, mut cut] = [(); 2].map(|()| start(&model, "", precision));
        play(&mut whole, 1000);
        while stages::left(&cut) > 0 {
            play_some(&mut cut, 3);
            observe(&mut cut).unwrap();
            cut = Simulation::restored(&model, &cut.save().unwrap(), &*CPU).unwrap();
        }
        assert_eq!((cut.time(), cut.steps()), (whole.time(), whole.steps()));
        assert!(psi(&mut cut) == psi(&mut whole), "{precision}");
    }
}

#[test]
fn a_given_stage_takes_over_and_a_refused_one_changes_nothing() {
    let model = trap("[[stage]]\ntime = 1\nramp = { force = 2 }\nsample = 0.5").unwrap();
    let mut simulation = start(&model, "", Precision::F64);
    while !stages::advance(&mut simulation, u64::MAX, &[]).unwrap().is_sample {}
    let before = simulation.save().unwrap();
    let bad =
        stages::begin_given(&mut simulation, "set = { flow = 1 }\nimprint = 'log(x)'", &mut |_| {
            true
        });
    assert_says(&refusal(bad), "stage.imprint: the formula is NaN");
    assert!(simulation.save().unwrap() == before);

    stages::begin_given(&mut simulation, "time = 'hold'", &mut |_| true).unwrap();
    play(&mut simulation, 1000);
    assert_eq!(simulation.time(), 0.85);
    assert_eq!(simulation.value("force").unwrap(), Value::Number(1.0));
}

#[test]
fn a_mistake_names_its_line_its_key_and_the_fix() {
    let cases = [
        ("", "line 19, stage: this stage does nothing"),
        (
            "time = 1\nramp = { forse = 1 }",
            "line 21, stage.ramp.forse: that is not a parameter. Did you mean",
        ),
        ("ramp = { force = 1 }", "a ramp takes time"),
        ("set = { Nx = 32 }", "stage.set.Nx: this shapes the grid"),
        ("set = { reach = 3 }", "stage.set.reach: this shapes the grid"),
        ("set = { shift = 3 }", "only the start reads this parameter"),
        ("set = { cooling = -1 }", "It must be 0 or more"),
        ("set = 3", "a table, as in set = { name = 1 }"),
        ("time = \"-hold\"", "stage.time: this comes to -0.35"),
        ("time = 1\nsample = 0", "stage.sample: this comes to 0"),
        ("time = 1\nramp = { order = 4 }", "cannot be ramped"),
        ("time = 1\ntime_of_flight = 1", "its own [[stage]]"),
        ("time = 1\nground_state = true", "takes no time"),
        ("imprint = [\"x\", \"x\"]", "a list of 1"),
    ];
    for (keys, expected) in cases {
        assert_says(&refusal(trap(&format!("[[stage]]\n{keys}"))), expected);
    }
    let flowing = start(&trap("[[stage]]\ntime_of_flight = 1").unwrap(), "flow=1", Precision::F64);
    assert_says(&refusal(stages::rehearse(&flowing)), "free flight needs a dispersion");
}
