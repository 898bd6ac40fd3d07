use super_hydro_kernels::agreement::{self, Depth};
use super_hydro_kernels::*;

use crate::problem::{Problem, cpu, distance};

fn cuda() -> Backend {
    Backend::open(BackendChoice::Cuda, 1).unwrap()
}

#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn every_kernel_agrees_with_the_cpu() {
    let checks = agreement::run(&cuda(), Depth::Quick, |check| println!("{check:?}")).unwrap();
    let failed: Vec<_> = checks.iter().filter(|check| !check.passed()).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

/// A graph that outlived its tables would read freed memory, or old values.
#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn long_batches_follow_each_change_of_the_equation() {
    let first = Problem::noisy(&[32, 6]).cooled(0.1);
    let moved = first.clone().in_potential(|x, y| (x - y).cos());
    let turning = moved.clone().rotating(0.05);
    let skewed = moved.clone().with_full_dispersion(0.2);
    let solve = |backend: &Backend| {
        let mut solver = first.solver(backend, Precision::F64);
        for (problem, steps) in
            [(&first, 35), (&first, 35), (&moved, 33), (&turning, 34), (&skewed, 66)]
        {
            solver.set_dynamics(problem.dynamics.clone()).unwrap();
            if problem.terms != first.terms {
                solver.set_terms(&problem.terms).unwrap();
            }
            solver.advance(&problem.batch(steps)).unwrap();
        }
        solver.field().unwrap()
    };
    let error = distance(&solve(&cuda()), &solve(&cpu()));
    assert!(error < 1e-12, "{error}");
}

#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn a_plane_wave_turns_at_its_exact_rate() {
    let (steps, dt, g) = (5, 0.05, 0.7);
    for (nx, ny) in [(64, 32), (30, 12), (13, 7)] {
        let k = [3.0 / nx as f64, -2.0 / ny as f64].map(|turns| turns * std::f64::consts::TAU);
        let mut problem =
            Problem::free(nx, ny, 1.0, dt, |x, y| Complex64::cis(k[0] * x + k[1] * y));
        problem.interaction[0][0] = g;
        let energy = (k[0] * k[0] + k[1] * k[1]) / 2.0 + g;
        let turn = Complex64::cis(-energy * dt * steps as f64);
        let exact: Vec<_> = problem.start.iter().map(|value| value * turn).collect();
        let error = distance(&problem.solve_on(&cuda(), Precision::F64, steps), &exact);
        assert!(error < 1e-13, "{nx} × {ny}: {error}");
    }
}

#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn a_field_that_blows_up_is_noticed_and_drawn_black() {
    let mut problem = Problem::noisy(&[32, 12]);
    let mut solver = problem.solver(&cuda(), Precision::F32);
    solver.advance(&problem.batch(1)).unwrap();
    assert!(solver.is_finite().unwrap());
    problem.interaction[0][0] = f64::INFINITY;
    solver.advance(&problem.batch(1)).unwrap();
    assert!(!solver.is_finite().unwrap());
    let boxes = Boxes::columns(&problem.grid, 2);
    let image = solver.image(&ImageRequest { boxes, component: None, full_scale: 1.0 }).unwrap();
    assert_eq!(image.density, [0; 16 * 6]);
}

#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn a_picture_fetched_later_shows_the_step_at_which_it_was_taken() {
    let problem = Problem::noisy(&[32, 12]);
    let request = |bin| ImageRequest {
        boxes: Boxes::columns(&problem.grid, bin),
        component: None,
        full_scale: 2.0,
    };
    let [mut prompt, mut late] = [(); 2].map(|()| problem.solver(&cuda(), Precision::F32));
    let (mut expected, mut pending) = (Vec::new(), Vec::new());
    for (bin, batch) in [2, 1, 1].into_iter().zip(problem.batch(9).chunks(3)) {
        expected.push(prompt.image(&request(bin)).unwrap());
        pending.push(late.take_image(&request(bin)).unwrap());
        prompt.advance(batch).unwrap();
        late.advance(batch).unwrap();
    }
    assert_ne!(expected[1], expected[2]);
    assert!(!pending.iter().any(PendingImage::is_here));
    drop(late);
    let fetched: Vec<_> = pending.into_iter().map(|picture| picture.fetch().unwrap()).collect();
    assert_eq!(fetched, expected);
}

#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn solvers_share_a_device_and_move_between_threads() {
    let (backend, problem) = (cuda(), Problem::noisy(&[32, 10]));
    let expected = problem.solve_on(&backend, Precision::F32, 34);
    let solvers = [(); 2].map(|()| problem.solver(&backend, Precision::F32));
    drop(backend);
    let threads = solvers.map(|mut solver| {
        let batch = problem.batch(34);
        std::thread::spawn(move || solver.advance(&batch).and_then(|()| solver.field()).unwrap())
    });
    for thread in threads {
        assert_eq!(thread.join().unwrap(), expected);
    }
}

#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn a_field_larger_than_one_copy_comes_back_whole() {
    let problem = Problem::noisy(&[1, 625, 480]);
    assert_eq!(problem.solve_on(&cuda(), Precision::F64, 0), problem.start);
}

#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn balls_and_beams_in_any_direction_follow_the_cpu() {
    let problem = Problem::noisy(&[16, 12, 10]);
    let mut batch = problem.batch(4);
    for inputs in &mut batch[1..] {
        let directions = [[0.0; 3], [1.0, 0.0, 0.0], [0.48, 0.6, -0.64]];
        for (finger, direction) in inputs.fingers.iter_mut().zip(directions) {
            (finger.centre[2], finger.direction) = (3.5, direction);
        }
    }
    let [found, expected] = [cuda(), crate::problem::cpu()].map(|backend| {
        let mut solver = problem.solver(&backend, Precision::F64);
        solver.advance(&batch).and_then(|()| solver.field()).unwrap()
    });
    assert!(distance(&found, &expected) < 1e-12);
}

/// Sums that are too many for each block to add take a launch of their own.
#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn the_norms_of_many_blocks_and_components_follow_the_cpu_in_any_batches() {
    let mixture = (1..MAX_COMPONENTS)
        .fold(Problem::noisy(&[32, 18, 10]), |problem, _| problem.with_second_component());
    let problem = mixture.coupled_between([2, 15], Term::constant(0.4)).opened().cooled(0.1);
    let whole = problem.solve_on(&cuda(), Precision::F64, 3);
    let error = distance(&whole, &problem.solve(3));
    assert!(error < 1e-12, "{error}");
    let mut split = problem.solver(&cuda(), Precision::F64);
    problem.batch(3).chunks(1).for_each(|step| split.advance(step).unwrap());
    assert!(split.field().unwrap() == whole);
}

#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn every_schedule_repeats_bit_for_bit_in_any_batches() {
    let plain = Problem::noisy(&[6, 5, 4]);
    let (mut fourth, mut rubbed) = (plain.clone(), plain.clone());
    fourth.dynamics.order = Order::Fourth;
    rubbed.dynamics.friction = Friction { position: 0.1, momentum: 2.0 };
    let others = [plain.clone().with_driven_rotation(), plain.with_full_dispersion(0.2).opened()];
    for (case, mut problem) in [fourth, rubbed].into_iter().chain(others).enumerate() {
        problem.is_held = true;
        let (batch, substeps) = (problem.batch(9), problem.batch(1).len());
        let mut split = problem.solver(&cuda(), Precision::F32);
        for steps in [0..1, 1..6, 6..9] {
            split.advance(&batch[steps.start * substeps..steps.end * substeps]).unwrap();
        }
        assert!(split.field().unwrap() == problem.solve_on(&cuda(), Precision::F32, 9), "{case}");
    }
}

#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn a_grid_too_large_for_the_device_is_refused() {
    let grid = Grid::new(&[1 << 18; 2], &[1.0; 2]);
    let mut dynamics = Problem::noisy(&[2, 2]).dynamics;
    dynamics.dispersions = vec![Dispersion::free(&grid, 1.0, 1.0)];
    let refusal = Solver::new(&cuda(), grid, Precision::F32, dynamics).err();
    assert!(
        matches!(&refusal, Some(Error::GpuFull(why)) if why.contains("smaller Nx")),
        "{refusal:?}"
    );
}

/// Such a field rests partly in Fourier space, where each kernel has its own order of modes.
#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn a_state_saved_on_one_back_end_carries_on_on_the_other() {
    for sides in [&[512, 4][..], &[60, 4], &[7, 4], &[32, 20, 18]] {
        let problem = Problem::noisy(sides).with_full_dispersion(0.2);
        let batch = problem.batch(6);
        for [first, second] in [[cuda(), cpu()], [cpu(), cuda()]] {
            let mut before = problem.solver(&first, Precision::F64);
            before.advance(&batch[..3]).unwrap();
            let mut after = problem.solver(&second, Precision::F64);
            after.restore(&before.save().unwrap()).unwrap();
            after.advance(&batch[3..]).unwrap();
            let error = distance(&after.field().unwrap(), &problem.solve(6));
            assert!(error < 1e-12, "{sides:?}: {error}");
        }
    }
}

/// The stand-in reads a copy's source only when the copy runs, as a GPU may.
#[test]
#[ignore = "needs a GPU or the stand-in driver: make cuda-check"]
fn drives_that_outgrow_the_staging_memory_arrive_unchanged() {
    let problem = Problem::noisy(&[2, 2]);
    let mut batch = problem.batch(1500);
    for (step, step_inputs) in batch.iter_mut().enumerate() {
        step_inputs.interaction[0][0] = (step as f64).sin();
    }
    let [tested, expected] = [cuda(), cpu()].map(|backend| {
        let mut solver = problem.solver(&backend, Precision::F64);
        solver.advance(&batch).and_then(|()| solver.field()).unwrap()
    });
    assert!(distance(&tested, &expected) < 1e-10);
}
