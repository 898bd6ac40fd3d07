//! Observables, spectra and the velocity field, against exact values.

use std::f64::consts::{PI, TAU};

use num_complex::Complex64;
use super_hydro_kernels::Axis;
use super_hydro_models::analysis::{
    ComponentObservables, Spectra, ground_state, observe, spectra, velocity_field,
};
use super_hydro_models::{Projection, Simulation, Value};

use crate::{MIXTURE, SMALL_TRAP, TRAP, UNIFORM, assert_near, load, model, start};

#[test]
fn a_moving_gaussian_has_every_term_in_its_own_units() {
    let text = model(
        "[parameters]\nhbar = { default = 2 }\nm = { default = 3 }\n\
         [equation]\ng = 5\nrotation = 0.25\n\
         [[component]]\npotential = 'x^2 + y^2'\nphase = '2*y'\n\
         amplitude = '3*exp(-(x - 1)^2/2 - y^2)'",
    );
    let state = observe(&mut start(&text, &[])).unwrap();
    let norm = 9.0 * PI / 2f64.sqrt();
    let kinetic = 4.0 / 6.0 * (0.5 + 1.0 + 4.0);
    let interaction = 5.0 * 9.0 / 4.0;
    let energy = kinetic + 1.75 + interaction - 1.0;
    let expected = [
        0.0,
        norm,
        energy,
        energy + interaction,
        kinetic,
        1.75,
        0.0,
        interaction,
        0.0,
        -1.0,
        2.0,
        0.0,
        4.0,
        1.0,
        0.0,
        0.5f64.sqrt(),
        0.5,
    ];
    assert_eq!(state.columns().len(), expected.len());
    for ((name, measured), expected) in state.columns().into_iter().zip(expected) {
        assert!((measured - expected).abs() < 1e-9, "{name} is {measured}, not {expected}");
    }
}

#[test]
fn energy_has_the_finger_and_the_flow_but_no_subtracted_mu() {
    let settings = [
        ("Nx", 64.0),
        ("Ny", 64.0),
        ("dx", 0.5),
        ("v_v_c", 0.5),
        ("finger_V0_mu", 3.0),
        ("finger_r0", 2.0),
    ];
    let mut simulation = start("gpe.BECFlow", &[&settings]);
    let k = 2.0 * TAU / 32.0;
    load(&mut simulation, |x, _| Complex64::cis(k * x));
    let state = observe(&mut simulation).unwrap();
    let mu = simulation.physics().mu;
    let linear = k * k / 2.0 + 0.5 * mu.sqrt() * k + 3.0 * mu * TAU * 4.0 / 1024.0;
    assert_near(state.energy, linear + 0.5, 1e-9);
    assert_near(state.chemical_potential, linear + 1.0, 1e-9);
}

#[test]
fn each_component_has_its_own_columns() {
    let settings = [("trap", 0.0), ("g11", 1.0), ("g12", 0.5), ("g22", 2.0)];
    let state = observe(&mut start(MIXTURE, &[&settings])).unwrap();
    let column =
        |name: &str| state.columns().into_iter().find(|column| column.0 == name).unwrap().1;
    assert_near(column("chemical_potential_1"), 3.0, 1e-12);
    assert_near(column("chemical_potential_2"), 8.5, 1e-12);
    assert_near(column("norm_2") / column("norm"), 0.8, 1e-12);
    assert_near(column("energy"), (1.0 + 4.0 + 32.0) / 2.0 / 5.0, 1e-12);
}

#[test]
fn an_empty_component_gives_zeros() {
    let mut simulation = start(MIXTURE, &[]);
    let mut field = simulation.field().unwrap();
    field[1024..].fill(Complex64::ZERO);
    simulation.load(&field).unwrap();
    ground_state(&mut simulation, 1e-8, &mut |_| true).unwrap();
    let zeros =
        ComponentObservables { centre: vec![0.0; 2], width: vec![0.0; 2], ..Default::default() };
    assert_eq!(observe(&mut simulation).unwrap().components[1], zeros);
    assert!(spectra_of(&mut simulation).compressible_energy.is_finite());
}

fn spectra_of(simulation: &mut Simulation) -> Spectra {
    spectra(simulation).unwrap()
}

#[test]
fn sound_is_compressible_and_a_stream_is_not() {
    let mut simulation = start(
        UNIFORM,
        &[&[("Nx", 96.0), ("Ny", 60.0), ("dx", TAU / 60.0), ("dy", TAU / 60.0 * 1.6)]],
    );
    let k = 1.0 / 1.6;
    load(&mut simulation, |x, y| {
        Complex64::cis(0.3 * (k * (3.0 * x + 4.0 * y)).sin() + 2.0 * k * x)
    });
    let found = spectra_of(&mut simulation);
    assert_near(found.wavenumber[5], 5.0 * k, 1e-12);
    assert_near(found.compressible[5], (0.3 * 5.0 * k).powi(2) / 4.0, 1e-6);
    assert_near(found.compressible_energy, found.compressible[5], 1e-9);
    assert_near(found.incompressible[0], 2.0 * k * k, 1e-6);
    assert_near(found.incompressible_energy, found.incompressible[0], 1e-9);
    assert_near(found.quantum_pressure_energy, 0.0, 1e-9);
}

#[test]
fn a_vortex_is_incompressible() {
    // Off the nodes, since the flow has no direction at the core.
    let mut simulation = start(TRAP, &[]);
    load(&mut simulation, |x, y| {
        let z = Complex64::new(x - 0.07, y - 0.07);
        z * (-z.norm_sqr() / 2.0).exp()
    });
    let found = spectra_of(&mut simulation);
    assert_near(found.incompressible_energy, 0.5, 2e-3);
    assert_near(found.compressible_energy, 0.0, 2e-3);
    assert_near(found.quantum_pressure_energy, 0.5, 2e-3);
}

#[test]
fn the_parts_add_up_to_the_kinetic_energy() {
    let mut simulation = start(MIXTURE, &[&[("Nx", 45.0), ("g12", 20.0), ("dt", 0.002)]]);
    simulation.touch(0, [0.45, 0.55], 1.0).unwrap();
    simulation.advance(500).unwrap();
    let found = spectra_of(&mut simulation);
    let sum = found.incompressible.iter().chain(&found.compressible).sum::<f64>()
        + found.quantum_pressure_energy;
    assert_near(sum / observe(&mut simulation).unwrap().kinetic, 1.0, 1e-6);
}

#[test]
fn velocity_has_the_flow_and_the_rotating_frame() {
    let mut stream = start(UNIFORM, &[&[("Ny", 64.0), ("flow", 0.4)]]);
    load(&mut stream, |_, y| 3.0 * Complex64::cis(TAU * y / 40.0));
    let field = velocity_field(&mut stream, 50, Projection::Column(Axis::Z)).unwrap();
    assert_eq!((field.nodes, field.bin, field.size), ([128, 64], 4, [32, 16]));
    assert_near(f64::from(field.velocity[0][77]) * 80.0, 0.4, 1e-6);
    assert_near(f64::from(field.velocity[1][77]) * 40.0, TAU / 40.0, 1e-6);

    let mut trap = start(TRAP, &[&SMALL_TRAP, &[("winding", 1.0)]]);
    trap.set("Omega", Value::Number(0.3)).unwrap();
    let field = velocity_field(&mut trap, 64, Projection::Column(Axis::Z)).unwrap();
    let (x, y, node) = (1.0, 2.0, 36 * 64 + 40);
    let turning = 1.0 / (x * x + y * y) - 0.3;
    assert_near(f64::from(field.velocity[0][node]) * 16.0, -y * turning, 1e-6);
    assert_near(f64::from(field.velocity[1][node]) * 16.0, x * turning, 1e-6);
}
