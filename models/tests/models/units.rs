//! Models in SI units, whose numbers lie outside the range of an `f32`.

use std::f64::consts::{PI, TAU};

use super_hydro_kernels::Precision::{F32, F64};
use super_hydro_kernels::{Axis, Boxes, ImageRequest};
use super_hydro_models::analysis::{observe, velocity_field};
use super_hydro_models::{Change, Model, Projection, Simulation, significant};

use crate::support::*;

const HBAR: f64 = 1.0545718e-34;
const MASS: f64 = 1.4431607e-25;
const OMEGA: f64 = TAU * 50.0;

/// Rubidium-87 in a trap of 50 Hz. `a` is the oscillator length, and g N m / ħ² is 20.
fn rubidium(rest: &str) -> Model {
    model(&format!(
        r#"
        grid = {{ Nx = 32, dx = 6e-7 }}
        {rest}
        [define]
        hbar = {HBAR:e}
        m = {MASS:e}
        w = "2*pi*50"
        a = "sqrt(hbar/(m*w))"
        u = "20*hbar^2/m/1e5"
        trap = "m*w^2*(x^2 + y^2)/2"
        cloud = "exp(-(x^2 + y^2)/(2*a^2))"
        "#
    ))
    .unwrap()
}

fn trapped(potential: &str) -> Model {
    rubidium(&format!(
        r#"equation.g = "u"
        start.norm = 1e5
        component = [{{ potential = "{potential}", amplitude = "cloud" }}]"#
    ))
}

#[test]
fn single_precision_keeps_the_interaction() {
    let mut simulation = start(&trapped("trap"), "", F32);
    let (quantum, at_first) = (HBAR * OMEGA, observe(&mut simulation).unwrap());
    assert_near(at_first.interaction / quantum, 20.0 / (4.0 * PI), 1e-5);
    run_for(&mut simulation, 0.003);
    let later = observe(&mut simulation).unwrap();
    let energy = 1.0 + 20.0 / (4.0 * PI);
    assert_near(later.energy / quantum, energy, 1e-3);
    // The breathing of a round cloud is exact for any interaction.
    let swing = (2.0 * OMEGA * 0.003).cos();
    let squared = 2.0 * later.width[0].powi(2) * MASS * OMEGA / HBAR;
    assert_near(squared, energy * (1.0 - swing) + swing, 5e-3);
}

#[test]
fn a_shaken_trap_moves_the_cloud_however_it_is_written() {
    let forms = [
        "m*w^2*((x - a*sin(w*t/2))^2 + y^2)/2",
        "hbar^2*((x - a*sin(w*t/2))^2 + y^2)/a^4/m/2",
        "trap - hbar^2*sin(w*t/2)*x/(m*a^3)",
        "hbar*w*hypot(x - a*sin(w*t/2), y)^2.5/sqrt(max(hypot(x - a*sin(w*t/2), y), a/1e3))/a^2/2",
        "select(x < a*(100 + t), trap - m*w^2*a*sin(w*t/4)*x*(2*cos(w*t/4)), 0)",
        "trap - x/(a/(hbar*w*(2 + sin(w*t/2)))) + 2*x*hbar*w/a*exp(0*t)",
    ];
    let (length, angle) = ((HBAR / (MASS * OMEGA)).sqrt(), OMEGA * 0.005);
    let exact = ((angle / 2.0).sin() - angle.sin() / 2.0) / 0.75;
    for form in forms {
        let mut simulation = start(&trapped(form), "", F32);
        run_for(&mut simulation, 0.005);
        let centre = observe(&mut simulation).unwrap().centre[0] / length;
        assert!((centre - exact).abs() < 1e-3, "{form} gives {centre}, not {exact}");
    }
}

/// Every kind of term, with a relaxed start.
fn crowded(equation: &str) -> Model {
    rubidium(&format!(
        r#"start = {{ norm = 1e5, relax = "1/w" }}
        parameters = {{ finger_V0_mu = 0.5, finger_r0 = 1e-6, finger_x = 0.55 }}
        [equation]
        g = [["u*(1 + sin(w*t)/4)", "u/2"], ["u/2", "u"]]
        coupling = {{ amplitude = "hbar*w*cos(w*t)", phase = "x/a - w*t" }}
        {equation}
        [[component]]
        potential = "trap"
        amplitude = "cloud"
        imprint = "y/a"
        [[component]]
        potential = "trap + hbar*w*exp(-((x - a*w*t)/a)^2)"
        amplitude = "cloud/2""#
    ))
}

#[test]
fn every_term_tool_and_reading_agrees_with_double_precision() {
    let equations = ["rotation = \"w/4\"", "friction = { position = 1e-17, momentum = 1 }"];
    for equation in equations {
        let [mut single, mut double] = [F32, F64].map(|precision| {
            let mut simulation = start(&crowded(equation), "", precision);
            simulation.touch(1, [0.45, 0.5], 0.1).unwrap();
            simulation.place_vortex([0.51, 0.45], 1, None).unwrap();
            simulation.draw_wall(&[[0.3, 0.3], [0.3, 0.7]], 0.03).unwrap();
            simulation.advance(100).unwrap();
            simulation.cool([0.5, 0.5], 0.2).unwrap();
            simulation
        });
        assert!(fitted_distance(&single.field().unwrap(), &double.field().unwrap()) < 1e-4);
        let [ours, theirs] = [&mut single, &mut double].map(|one| observe(one).unwrap().columns());
        for ((name, ours), (_, theirs)) in ours.iter().zip(theirs) {
            assert!((ours - theirs).abs() <= 1e-3 * theirs.abs(), "{name}: {ours:e}, {theirs:e}");
        }
        let [ours, theirs] = [&mut single, &mut double].map(|simulation| {
            let full_scale = 2.0 * simulation.density_scale();
            let boxes = Boxes::columns(&simulation.grid(), 1);
            let request = ImageRequest { boxes, component: None, full_scale };
            let level = simulation.solver().image(&request).unwrap().density[15 * 32 + 17];
            let speed = velocity_field(simulation, 32, Projection::Slice(Axis::Z, 0))
                .unwrap()
                .velocity[1][15 * 32 + 17];
            [f64::from(level), f64::from(speed)]
        });
        ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_near(ours / theirs, 1.0, 1e-3));
    }
}

#[test]
fn a_saved_state_carries_on_bit_for_bit() {
    let model = crowded("");
    let mut simulation = start(&model, "", F32);
    simulation.advance(7).unwrap();
    let mut restored = Simulation::restored(&model, &simulation.save().unwrap(), &*CPU).unwrap();
    simulation.advance(8).unwrap();
    restored.advance(8).unwrap();
    assert_eq!(restored.field().unwrap(), simulation.field().unwrap());
}

#[test]
fn an_edit_may_bring_in_the_units() {
    let uniform = |rest: &str| {
        let text = "grid = { Nx = 8, dx = 1e-6 }\ncomponent = [{ amplitude = 1e8 }]";
        model(&format!("{text}\n{rest}")).unwrap()
    };
    let mut simulation = start(&uniform(""), "", F32);
    let in_si = uniform("define = { hbar = 1e-34, m = 1e-25, g = 1e-47 }");
    assert_eq!(simulation.edit_model(&in_si, &[]).unwrap(), Change::Updated);
    run_for(&mut simulation, 1e-3);
    assert_near(simulation.field().unwrap()[0].arg(), -1.0, 1e-5);
}

#[test]
fn an_ideal_gas_relaxes_and_is_touched_on_its_own_scale() {
    let model = rubidium(
        r#"start.relax = "8/w"
        component = [{ potential = "trap", amplitude = "sqrt(cloud)" }]"#,
    );
    let mut simulation = start(&model, "", F32);
    assert_near(observe(&mut simulation).unwrap().energy / (HBAR * OMEGA), 1.0, 1e-4);
    simulation.touch(1, [0.5, 0.5], 1.0).unwrap();
    simulation.advance(300).unwrap();
    assert!((0.01..10.0).contains(&(observe(&mut simulation).unwrap().fingers / (HBAR * OMEGA))));
}

#[test]
fn numbers_are_printed_to_their_significant_digits() {
    let cases = [(8.58612e-32, "8.586e-32"), (-1.5, "-1.5"), (1234.56, "1235"), (0.0, "0")];
    for (number, text) in cases.into_iter().chain([(2.5e7, "2.5e7"), (0.00123456, "0.001235")]) {
        assert_eq!(significant(number, 4), text);
    }
}
