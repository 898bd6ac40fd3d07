//! Every size class, instruction set, precision and term against the textbook stepper.

use super_hydro_kernels::{Friction, Norm, Precision, Profile, Term};

use crate::problem::{Problem, distance, every_variant, tabulate};
use crate::textbook;

fn check(problem: &Problem, steps: usize) {
    let expected = textbook::solve(problem, steps);
    assert!(distance(&problem.start, &expected) > 0.01, "the problem must move the field");
    for (backend, precision) in every_variant() {
        let error = distance(&problem.solve_on(&backend, precision, steps), &expected);
        let tolerance = if precision == Precision::F32 { 5e-6 } else { 1e-13 };
        let (grid, name) = (problem.grid, backend.description());
        assert!(error < tolerance, "{grid:?}, {steps} steps, {name}, {precision}: {error:e}");
    }
}

#[test]
fn every_side_up_to_fifty() {
    for side in 1..=50 {
        check(&Problem::noisy(side, 51 - side), 3);
    }
}

#[test]
fn large_and_oblong_grids() {
    for (nx, ny) in [(256, 243), (512, 128), (128, 512), (1000, 6), (5, 2048), (540, 97)] {
        check(&Problem::noisy(nx, ny), 2);
    }
}

#[test]
fn any_number_of_steps() {
    for steps in [1, 2, 7, 8] {
        check(&Problem::noisy(48, 20), steps);
    }
}

#[test]
fn cooling_keeps_each_norm_or_the_total() {
    check(&Problem::noisy(40, 36).cooled(0.2, Norm::Each), 7);
    for norm in [Norm::Free, Norm::Each, Norm::Total] {
        check(&Problem::noisy(40, 36).with_second_component().cooled(0.2, norm), 6);
    }
}

#[test]
fn coupling_of_uniform_or_varying_strength() {
    let pair = Problem::noisy(36, 22).with_second_component();
    let varying =
        Term::table(Profile::Plane(tabulate(&pair.grid, |x, y| (0.2 * x - 0.3 * y).sin())));
    for amplitude in [Term::constant(1.3), varying] {
        check(&pair.clone().coupled(amplitude.clone()), 5);
        check(&pair.clone().coupled(amplitude).cooled(0.3, Norm::Total), 5);
    }
}

#[test]
fn a_dispersion_that_does_not_separate() {
    for (nx, ny) in [(40, 64), (21, 22)] {
        check(&Problem::noisy(nx, ny).with_plane_dispersion(0.4), 5);
        let pair = Problem::noisy(nx, ny).with_second_component();
        check(&pair.with_plane_dispersion(0.4).cooled(0.1, Norm::Each), 4);
    }
}

#[test]
fn quantum_friction() {
    for (position, momentum) in [(0.3, 0.0), (0.0, 40.0), (0.2, 20.0)] {
        let mut problem = Problem::noisy(40, 21);
        problem.dynamics.friction = Friction { position, momentum };
        check(&problem, 4);
    }
}
