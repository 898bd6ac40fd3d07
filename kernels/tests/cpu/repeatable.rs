//! What must not change one bit of a result, and what a solver must refuse.

use super_hydro_kernels::*;

use crate::problem::{Problem, cpu, distance, power_law};

fn varied_problems() -> Vec<Problem> {
    let cube = Problem::noisy(&[12, 10, 15]).cooled(0.05);
    vec![
        Problem::noisy(&[45]).cooled(0.05).opened(),
        cube.clone().with_driven_rotation(),
        cube.clone().with_full_dispersion(0.3),
        cube.opened(),
    ]
}

#[test]
fn a_restored_state_goes_on_bit_for_bit() {
    for problem in varied_problems() {
        for stop in [4, 5] {
            let (mut first, batch) = (problem.solver(&cpu(), Precision::F32), problem.batch(9));
            first.advance(&batch[..stop]).unwrap();
            let mut second = problem.solver(&cpu(), Precision::F32);
            second.restore(&first.save().unwrap()).unwrap();
            second.load_reservoirs(&first.reservoirs().unwrap()).unwrap();
            assert!(second.field().unwrap() == first.field().unwrap());
            second.advance(&batch[stop..]).unwrap();
            assert!(second.field().unwrap() == problem.solve_on(&cpu(), Precision::F32, 9));
        }
    }
}

#[test]
fn batches_and_observations_change_nothing() {
    let cooled = Problem::noisy(&[48, 40]).cooled(0.05);
    let mut damped = cooled.clone();
    damped.dynamics.friction = Friction { position: 0.1, momentum: 5.0 };
    for problem in varied_problems().into_iter().chain([
        cooled.clone().rotating(0.02),
        cooled.with_full_dispersion(0.3),
        damped,
    ]) {
        let (mut solver, batch) = (problem.solver(&cpu(), Precision::F32), problem.batch(21));
        let mut rest = batch.as_slice();
        for length in [0, 1, 2, 3, 4, 5, 6] {
            solver.advance(rest.split_off(..length).unwrap()).unwrap();
            solver
                .image(&ImageRequest {
                    boxes: Boxes::columns(&problem.grid, 2),
                    component: None,
                    full_scale: 2.0,
                })
                .unwrap();
            solver.moments(&problem.step_inputs(9.0)).unwrap();
            solver.flow(&Boxes::columns(&problem.grid, 1)).unwrap();
        }
        assert!(solver.field().unwrap() == problem.solve_on(&cpu(), Precision::F32, 21));
    }
}

#[test]
fn batches_change_nothing_at_fourth_order() {
    let mut plain = Problem::noisy(&[32, 24]);
    plain.dynamics.order = Order::Fourth;
    let mut rotating = plain.clone().rotating(0.02);
    rotating.dynamics.order = Order::FourthByComposition;
    for problem in [plain.clone(), rotating, plain.with_full_dispersion(0.3)] {
        let (mut solver, batch) = (problem.solver(&cpu(), Precision::F64), problem.batch(5));
        assert!(solver.advance(&batch[..4]).is_err());
        for batch in batch.chunks(2 * problem.dynamics.order.substeps().len()) {
            solver.advance(batch).unwrap();
            solver.moments(&batch[0]).unwrap();
        }
        assert!(solver.field().unwrap() == problem.solve(5));
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    for sides in [&[512, 360][..], &[301, 410], &[48, 50, 60], &[5, 150, 160]] {
        let problem = Problem::noisy(sides).with_second_component().cooled(0.05);
        let on = |threads| {
            problem.solve_on(
                &Backend::open(BackendChoice::Cpu, threads).unwrap(),
                Precision::F32,
                6,
            )
        };
        let alone = on(1);
        assert!(on(2) == alone && on(7) == alone);
    }
}

#[test]
fn the_cpu_passes_the_checks_of_a_gpu_and_single_precision_shows_its_rounding() {
    let report = |check: &agreement::Check| assert!(check.passed(), "{check:?}");
    let checks = agreement::run(&cpu(), agreement::Depth::Quick, report).unwrap();
    assert!(checks[0].name.starts_with("f32") && checks[0].error > 1e-8, "{:?}", checks[0]);
}

#[test]
fn new_dynamics_start_from_the_whole_step() {
    let first = Problem::noisy(&[32, 24]);
    let mut second = first.clone().with_full_dispersion(0.2);
    (second.dynamics.dt, second.start) = (0.01, first.solve(5));
    let mut solver = first.solver(&cpu(), Precision::F64);
    solver.advance(&first.batch(5)).unwrap();
    solver.set_dynamics(second.dynamics.clone()).unwrap();
    solver.advance(&second.batch(4)).unwrap();
    assert!(distance(&solver.field().unwrap(), &second.solve(4)) < 1e-14);
}

#[test]
fn a_field_that_is_not_a_number_is_noticed() {
    let mut problem = Problem::noisy(&[20, 20]);
    for (interaction, finite) in [(1.0, true), (f64::NAN, false)] {
        problem.interaction[0][0] = interaction;
        let mut solver = problem.solver(&cpu(), Precision::F32);
        solver.advance(&problem.batch(2)).unwrap();
        assert_eq!(solver.is_finite(), Ok(finite));
    }
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    let problem = Problem::noisy(&[20, 20]);
    let mut solver = problem.solver(&cpu(), Precision::F64);
    let other = Problem::noisy(&[20, 21]);
    let cooled = problem.clone().cooled(0.1);
    let circular = Term { tables: vec![], instructions: vec![Instruction::Apply(Op::Neg, [0; 3])] };
    let refusals = [
        solver.load(&other.start),
        solver.set_terms(&other.terms),
        solver.set_terms(&Terms::of_potentials([circular])),
        solver.set_terms(&Terms::of_potentials([power_law(1.0, Instruction::Density(0), 2.0)])),
        solver.set_dynamics(other.dynamics),
        solver.set_dynamics(Dynamics { order: Order::Fourth, ..cooled.dynamics }),
        solver.set_dynamics(Dynamics { dt: f64::NAN, ..problem.dynamics.clone() }),
    ];
    assert!(
        refusals.iter().all(|refusal| matches!(refusal, Err(Error::Invalid(_)))),
        "{refusals:?}"
    );
    solver.advance(&problem.batch(3)).unwrap();
    assert!(solver.field().unwrap() == problem.solve(3));
}
