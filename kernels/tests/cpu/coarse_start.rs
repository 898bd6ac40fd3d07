//! A start from a coarser grid, in a harmonic trap with no interaction.

use std::f64::consts::PI;

use super_hydro_kernels::*;

use crate::problem::{Problem, cpu, distance, tabulate};

/// The field that `start` is changed into. With a `well`, one odd node in a corner has that depth.
fn improved(
    start: impl Fn(f64, f64) -> f64,
    well: f64,
    mut iterations: i32,
) -> (Problem, Vec<Complex64>) {
    // The sides are halved twice, and the second leaves one odd.
    let problem = Problem::free(768, 700, 0.02, 0.01, |x, y| start(x, y).into());
    let mut problem = problem.in_potential(|x, y| (x * x + y * y) / 2.0);
    problem.terms.components[0].potential.tables[0].values[problem.grid.index([1, 1, 0])] -= well;
    let (backend, inputs) = (cpu(), StepInputs::default());
    let options = DescentOptions {
        inputs,
        rotation: 0.0,
        lowest_potential: -well,
        energy_floor: 0.1,
        magnetisation: None,
    };
    let mut solver = problem.solver(&backend, Precision::F64);
    let coarse = CoarseStart {
        backend: &backend,
        terms: &problem.terms,
        options: &options,
        tolerance: 1e-8,
    };
    coarse
        .improve(&mut solver, &mut |_, _| {
            iterations -= 1;
            assert!(iterations >= -1, "it was told to stop");
            iterations >= 0
        })
        .unwrap();
    let field = solver.field().unwrap();
    (problem, field)
}

fn narrow(x: f64, y: f64) -> f64 {
    (2.0 / PI).sqrt() * (-(x - 0.3).powi(2) - y * y).exp()
}

/// How far the start and the result are from the exact ground state.
fn errors(iterations: i32) -> [f64; 2] {
    let (problem, field) = improved(narrow, 0.0, iterations);
    let exact = tabulate(&problem.grid, |x, y| ((-(x * x + y * y) / 2.0).exp() / PI.sqrt()).into());
    [distance(&problem.start, &exact), distance(&field, &exact)]
}

#[test]
fn a_smooth_ground_state_is_found_with_no_iteration_on_its_own_grid() {
    let [_, after] = errors(1000);
    assert!(after < 1e-7, "{after}");
}

#[test]
fn a_stop_keeps_the_best_so_far() {
    let [before, after] = errors(3);
    assert!((1e-6..before / 3.0).contains(&after), "{before}, {after}");
}

#[test]
fn a_node_or_a_hidden_well_leaves_the_start_as_it_was() {
    let odd = |x: f64, y: f64| (x + 0.5) * narrow(x, y);
    for (problem, field) in [improved(odd, 0.0, 1000), improved(narrow, 60.0, 1000)] {
        assert!(field == problem.start);
    }
}
