//! Observables, starts and tools in one and three dimensions.

use std::f64::consts::{PI, TAU};

use num_complex::Complex64;
use super_hydro_kernels::Axis;
use super_hydro_kernels::Precision::{F32, F64};
use super_hydro_models::analysis::{self, observe, velocity_field};
use super_hydro_models::{Options, Projection, Simulation};

use crate::support::*;

fn column_names(simulation: &mut Simulation) -> Vec<String> {
    observe(simulation).unwrap().columns().into_iter().map(|(name, _)| name).collect()
}

#[test]
fn a_moving_cloud_in_a_driven_frame_has_every_observable() {
    let text = "grid = { Nx = 32, Ny = 30, Nz = 36, dx = 0.35 }\n\
                equation = { g = 2, rotation = '0.25 + t' }\n[[component]]\npotential = 'z^2'\n\
                amplitude = 'exp(-((x - 0.5)^2 + y^2 + (z + 1)^2)/2)'\nphase = 'y + 2*z'";
    let mut simulation = start(&model(text).unwrap(), "", F64);
    assert_eq!(simulation.field_shape(), [32, 30, 36]);
    let columns = observe(&mut simulation).unwrap().columns();
    let gn = 2.0 / 8f64.sqrt();
    let energy = 3.25 + 1.5 + gn / 2.0 - 0.125;
    for (name, expected) in [
        ("norm", PI.powf(1.5)),
        ("energy", energy),
        ("chemical_potential", energy + gn / 2.0),
        ("rotation", -0.125),
        ("momentum_z", 2.0),
        ("centre_z", -1.0),
        ("width_z", 0.5f64.sqrt()),
    ] {
        assert_near(columns.iter().find(|column| column.0 == name).unwrap().1, expected, 1e-8);
    }
    assert_near(
        simulation.density_scale_of(Projection::middle(&simulation.grid())),
        1.0 / 8f64.sqrt(),
        1e-8,
    );
    assert_near(
        simulation.density_scale_of(Projection::Column(Axis::Z)),
        PI.sqrt() / 2.0 / 12.6,
        1e-8,
    );
    let spectra = analysis::spectra(&mut simulation).unwrap();
    assert_near(spectra.quantum_pressure_energy, 0.75, 1e-8);
    assert_near(spectra.compressible_energy + spectra.incompressible_energy, 2.5, 1e-8);
    for projection in [Projection::middle(&simulation.grid()), Projection::Column(Axis::Z)] {
        let flow = velocity_field(&mut simulation, 32, projection).unwrap();
        assert_near(f64::from(flow.velocity[1][18 * 30 + 15]) * 10.5, 1.0 - 0.25 * 0.7, 1e-5);
    }
    run_for(&mut simulation, 0.1);
    let later = observe(&mut simulation).unwrap();
    assert_near(later.rotation, -0.35 * later.angular_momentum, 1e-12);
}

#[test]
fn a_line_has_no_columns_of_y() {
    let text =
        "grid = { dimensions = 1, Nx = 8 }\ncomponent = [{ amplitude = 1 }, { amplitude = 2 }]";
    let mut simulation = start(&model(text).unwrap(), "", F64);
    let names = column_names(&mut simulation);
    assert_eq!(names[11..16], ["momentum_x", "centre_x", "width_x", "norm_1", "energy_1"]);
    assert!(!names.iter().any(|name| name.contains("_y") || name.contains("_z")));
    assert_eq!(simulation.field_shape(), [2, 8]);
}

#[test]
fn a_given_field_must_fit_and_be_finite() {
    let model =
        model("grid = { Nx = 4, Ny = 3, Nz = 2 }\ncomponent = [{ amplitude = 1 }]").unwrap();
    let given = |field: Vec<Complex64>| {
        Simulation::new(&model, &[], &*CPU, F32, Options { initial: Some(field.into()) })
    };
    let mut field: Vec<_> = (0..24).map(|index| Complex64::new(index.into(), 1.0)).collect();
    assert_eq!(given(field.clone()).unwrap().field().unwrap(), field);
    assert_says(&refusal(given(field[1..].into())), "4 by 3 by 2 need 24. Set Nx, Ny and Nz");
    field[11].im = f64::NAN;
    assert_says(&refusal(given(field)), "node [1, 2, 1]");
}

#[test]
fn a_cloud_relaxes_in_three_dimensions_and_then_takes_its_imprint() {
    for holds_phase in [false, true] {
        let text = format!(
            "grid = {{ dimensions = 3, Nx = 16, Lx = 9 }}\nequation.g = 0\n\
             start = {{ norm = 2, relax = 4, hold_phase = {holds_phase} }}\n[[component]]\n\
             potential = '(x^2 + y^2 + z^2)/2'\namplitude = 'exp(-x^2 - y^2/4 - z^2)'\nimprint = '2*pi*z/Lz'"
        );
        let state = observe(&mut start(&model(&text).unwrap(), "", F32)).unwrap();
        assert_near(state.norm, 2.0, 1e-5);
        assert_near(state.momentum[2], TAU / 9.0, 1e-4);
        assert_near(state.energy, 1.5 + (TAU / 9.0).powi(2) / 2.0, 1e-4);
    }
}

/// Where nothing depends on z, each plane must do what a two-dimensional fluid does.
#[test]
fn every_tool_extends_along_z() {
    let [flat, deep] = ["", ", Nz = 3"].map(|depth| {
        let text = format!(
            "grid = {{ Nx = 40, Ny = 32, dx = 0.75{depth} }}\nparameters = {{ g = 1, dt = 0.02 }}\n\
             component = [{{ amplitude = '1 + cos(8*pi*x/Lx)/9', potential = 'cos(2*pi*y/Ly)/9' }}]"
        );
        let mut simulation = start(&model(&text).unwrap(), "", F64);
        simulation.place_vortex([0.3, 0.4], 1, None).unwrap();
        simulation.draw_wall(&[[0.7, 0.6], [0.75, 0.6]], 0.15).unwrap();
        simulation.advance(10).unwrap();
        simulation.place_vortex([0.3, 0.8], -1, None).unwrap();
        let warm = observe(&mut simulation).unwrap().energy;
        simulation.cool([0.4, 0.5], 0.3).unwrap();
        assert!(observe(&mut simulation).unwrap().energy < warm);
        simulation.field().unwrap()
    });
    for (index, value) in deep.iter().enumerate() {
        assert!((value - flat[index / 3]).norm() < 1e-10, "at {index}");
    }
}

#[test]
fn walls_in_a_trap_take_no_table_of_the_grids_size() {
    for trap in ["z^2", "x^2 + y^2 + z^2"] {
        let text = format!(
            "grid = {{ dimensions = 3, Nx = 16 }}\nequation.g = 1\n[[component]]\namplitude = 1\npotential = '{trap}'"
        );
        let mut simulation = start(&model(&text).unwrap(), "", F32);
        let before = potential(&simulation);
        simulation.draw_wall(&[[0.5, 0.5]], 0.1).unwrap();
        let (after, middle) = (potential(&simulation), simulation.grid().index([8, 8, 0]));
        (middle..middle + 16).for_each(|node| assert_near(after[node] - before[node], 12.0, 1e-12));
        let tables = simulation.terms().unwrap().components.remove(0).potential.tables;
        assert!(tables.iter().all(|table| table.values.len() <= 16 * 16));
    }
}

#[test]
fn on_a_line_tools_go_by_x_alone_and_a_vortex_is_refused() {
    let text = "grid = { dimensions = 1, Nx = 200, dx = 0.25 }\nequation.g = 1\n\
                component = [{ amplitude = '1 + cos(40*pi*x/Lx)/20' }]";
    let mut simulation = start(&model(text).unwrap(), "", F64);
    assert_says(&refusal(simulation.place_vortex([0.5; 2], 1, None)), "vortex needs two or three");
    simulation.cool([0.3, 0.9], 0.2).unwrap();
    let cooled = densities(&mut simulation);
    let ripple = |node: usize| (cooled[node] - cooled[node + 5]).abs();
    assert!(ripple(60) < 0.02 && ripple(160) > 0.19, "{}, {}", ripple(60), ripple(160));
    simulation.draw_wall(&[[0.75, 0.2]], 0.05).unwrap();
    let walled = potential(&simulation).iter().filter(|&&height| height > 6.0).count();
    assert_near(walled as f64, 20.0, 1.0);
    simulation.erase_walls(&[[0.75, 0.8]], 0.01).unwrap();
    assert_eq!(simulation.walls(), []);
}

#[test]
fn a_partner_finds_a_hole_on_a_grid_that_is_seen_in_pixels() {
    let text = "grid = { Nx = 1100, Ny = 40, dx = 0.5 }\nequation.g = 1\n\
                component = [{ amplitude = 'max(abs(x - 100)/20, abs(y)/5) > 1' }]";
    let mut simulation = start(&model(text).unwrap(), "", F32);
    simulation.place_vortex([0.2001, 0.501], 1, None).unwrap();
    let field = simulation.field().unwrap();
    // The turns of phase round the box along y change only at a vortex and at its partner.
    let turns = |ix: usize| {
        let column = &field[ix * 40..][..40];
        (0..40).map(|iy| (column[(iy + 1) % 40] / column[iy]).arg()).sum::<f64>() / TAU
    };
    for (ix, expected) in [(200, 0.0), (240, 1.0), (700, 1.0), (800, 0.0)] {
        assert_near(turns(ix), expected, 1e-6);
    }
}
