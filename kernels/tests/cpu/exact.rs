//! Solutions that are known in closed form.

use std::f64::consts::{PI, TAU};

use super_hydro_kernels::*;

use crate::problem::{Problem, cpu, distance, every_variant, sum_of_squares, tabulate};

fn cloud(centre: [f64; 2]) -> impl Fn(f64, f64) -> Complex64 {
    move |x, y| (-((x - centre[0]).powi(2) + (y - centre[1]).powi(2)) / 2.0).exp().into()
}

fn trapped(dt: f64) -> Problem {
    Problem::free(64, 60, 0.3, dt, cloud([1.5, 0.0])).in_potential(|x, y| (x * x + y * y) / 2.0)
}

#[test]
fn a_plane_wave_turns_at_its_energy() {
    let (kx, ky) = (3.0 * TAU / 24.0, -2.0 * TAU / 20.0);
    let mut problem =
        Problem::free(48, 40, 0.5, 0.01, |x, y| Complex64::cis(kx * x + ky * y) * 1.5);
    problem.interaction[0][0] = 0.8;
    problem.terms.components[0].potential = Term::constant(0.25);
    let energy = (kx * kx + ky * ky) / 2.0 + 0.25 + 0.8 * 1.5 * 1.5;
    let expected: Vec<_> =
        problem.start.iter().map(|psi| psi * Complex64::cis(-energy * 3.0)).collect();
    assert!(distance(&problem.solve(300), &expected) < 1e-12);
}

#[test]
fn sound_has_the_bogoliubov_frequency() {
    for mode in [1.0, 4.0, 10.0] {
        let k: f64 = mode * TAU / 32.0;
        let frequency = (k * k + k.powi(4) / 4.0).sqrt();
        // At 5/4 of a period the ripple passes through zero, so what is left is the phase error.
        let (phase, steps, depth) = (2.5 * PI, 8000, 1e-6);
        let start = |x: f64, _| (1.0 + depth * (k * x).cos()).sqrt().into();
        let mut problem = Problem::free(64, 2, 0.5, phase / frequency / steps as f64, start);
        problem.interaction[0][0] = 1.0;
        let ripple = |psi: Vec<Complex64>| {
            let waves = tabulate(&problem.grid, |x, _| (k * x).cos());
            psi.iter().zip(waves).map(|(psi, wave)| psi.norm_sqr() * wave).sum::<f64>()
                / 64.0
                / depth
        };
        assert!((ripple(problem.solve(steps * 2 / 5)) + 1.0).abs() < 1e-4, "mode {mode} inverts");
        let relative_error = ripple(problem.solve(steps)) / phase;
        assert!(relative_error.abs() < 1e-5, "mode {mode}: {relative_error:e}");
    }
}

#[test]
fn a_free_packet_crosses_the_edge() {
    let packet = |time: f64| {
        let along = move |position: f64, centre: f64, speed: f64, period: f64| {
            let image = |turns: i32| {
                let (x, width) =
                    (position - centre + f64::from(turns) * period, Complex64::new(2.0, time));
                (-(x - speed * time).powi(2) / (2.0 * width)).exp() / width.sqrt()
                    * Complex64::cis(speed * (x - speed * time / 2.0))
            };
            (-2..=2).map(image).sum::<Complex64>()
        };
        move |x, y| along(x, 14.0, 2.0, 38.4) * along(y, -3.0, -0.5, 25.6)
    };
    let problem = Problem::free(96, 64, 0.4, 0.05, packet(0.0));
    assert!(distance(&problem.solve(101), &tabulate(&problem.grid, packet(5.05))) < 1e-12);
}

#[test]
fn a_rotating_frame_turns_the_kohn_mode_clockwise() {
    let (omega, steps) = (0.4, 401);
    let plain = trapped(PI / steps as f64).rotating(omega);
    // Half a trap period takes the cloud to the far side, with a phase of -1.
    let centre = [-1.5 * (omega * PI).cos(), 1.5 * (omega * PI).sin()];
    let expected = tabulate(&plain.grid, |x, y| -cloud(centre)(x, y));
    for problem in [plain.clone(), plain.with_full_dispersion(0.0)] {
        for (backend, precision) in every_variant() {
            let error = distance(&problem.solve_on(&backend, precision, steps), &expected);
            assert!(error < 1e-4, "{}, {precision}: {error:e}", backend.description());
        }
    }
}

#[test]
fn a_rotation_that_changes_turns_the_cloud_by_its_integral() {
    let steps = 401;
    // The problem's Ω is 0.3 + 0.4 sin 2t, and its second part adds up to nothing over π.
    let (flat, angle) = (trapped(PI / steps as f64).with_driven_rotation(), 0.3 * PI);
    let centre = [-1.5 * angle.cos(), 1.5 * angle.sin()];
    let expected = tabulate(&flat.grid, |x, y| -cloud(centre)(x, y));
    for problem in [flat.clone(), flat.clone().with_full_dispersion(0.0)] {
        assert!(distance(&problem.solve(steps), &expected) < 1e-4);
    }
    // Halfway, that part has turned it by 0.4, and the cloud is passing the middle at speed 1.5.
    let (sin, cos) = f64::sin_cos(0.15 * PI + 0.4);
    let moving =
        |x: f64, y: f64| cloud([0.0; 2])(x, y) * Complex64::cis(-1.5 * (x * cos - y * sin));
    let halfway = Problem { dynamics: Dynamics { dt: PI / 400.0, ..flat.dynamics }, ..flat };
    let expected = tabulate(&halfway.grid, |x, y| -Complex64::I * moving(x, y));
    assert!(distance(&halfway.solve(200), &expected) < 1e-4);
}

#[test]
fn rotation_about_z_leaves_each_plane_to_itself() {
    let mut flat = Problem::noisy(&[24, 20]).with_driven_rotation();
    flat.interaction = Default::default();
    for sides in [[24, 20, 9], [24, 20, 1]] {
        let grid = Grid::new(&sides, &[flat.grid.dx, flat.grid.dy, 0.5]);
        let mut tall = Problem { grid, ..flat.clone() };
        tall.dynamics.dispersions = vec![Dispersion::free(&grid, 1.0, 1.0)];
        tall.terms.components[0].potential.tables[0].axes = [true, true, false];
        let k = if grid.nz > 1 { grid.wavenumber(Axis::Z, 2) } else { 0.0 };
        let stacked = |plane: &[Complex64], time: f64| -> Vec<_> {
            let wave = |iz| Complex64::cis(k * grid.position(Axis::Z, iz) - k * k / 2.0 * time);
            grid.nodes().map(|[ix, iy, iz]| plane[ix * grid.ny + iy] * wave(iz)).collect()
        };
        tall.start = stacked(&flat.start, 0.0);
        for steps in [4, 5] {
            let expected = stacked(&flat.solve(steps), steps as f64 * flat.dynamics.dt);
            for (backend, precision) in every_variant() {
                let tolerance = if precision == Precision::F32 { 5e-6 } else { 1e-13 };
                assert!(
                    distance(&tall.solve_on(&backend, precision, steps), &expected) < tolerance
                );
            }
        }
    }
}

#[test]
fn damping_in_a_rotating_frame_shifts_each_level_by_its_angular_momentum() {
    let (omega, time) = (0.5, 1.0);
    let vortex = |x, y| Complex64::new(x, y) * cloud([0.0; 2])(x, y);
    let mut problem = trapped(time / 500.0);
    problem.start = tabulate(&problem.grid, vortex);
    problem.dynamics.rate = -Complex64::ONE;
    let expected: Vec<_> =
        problem.start.iter().map(|psi| psi * f64::exp((omega - 2.0) * time)).collect();
    assert!(distance(&problem.rotating(omega).solve(500), &expected) < 1e-5);
}

#[test]
fn halving_the_step_divides_the_error_by_four_or_sixteen() {
    let mut interacting = Problem::free(64, 60, 0.3, 0.0, cloud([1.5, 0.0]));
    interacting.set_interaction(&[[3.0, 1.0], [1.0, 2.0]]);
    // Fourth order shows only in a potential that is smooth across the edges of the box.
    let well = |position: f64, period: f64| (period / PI * (PI * position / period).sin()).powi(2);
    let plain = interacting.in_potential(|x, y| (well(x, 19.2) + well(y, 18.0)) / 2.0);
    let cases = [
        ("plain", plain.clone()),
        ("moving fingers", Problem { fingers: 2, ..plain.clone() }),
        ("rotation", plain.clone().rotating(0.6)),
        ("a rotation that changes", plain.clone().with_driven_rotation()),
        ("any dispersion", plain.clone().with_full_dispersion(0.3)),
        ("rotation of any dispersion", plain.clone().with_full_dispersion(0.3).rotating(0.6)),
        ("coupling", plain.with_second_component().coupled(Term::constant(0.9))),
    ];
    for (name, mut problem) in cases {
        let mut finest = Vec::new();
        let is_exact = !name.contains("rotation") && name != "coupling";
        let orders = [(Order::Second, 4.0), (Order::FourthByComposition, 16.0)];
        for (order, expected) in orders.into_iter().chain(is_exact.then_some((Order::Fourth, 16.0)))
        {
            let [coarse, middle, fine] = [64, 128, 256].map(|steps| {
                (problem.dynamics.order, problem.dynamics.dt) = (order, 1.0 / steps as f64);
                problem.solve(steps)
            });
            let ratio = distance(&coarse, &middle) / distance(&middle, &fine);
            assert!((ratio / expected - 1.0).abs() < 0.0125, "{name}, {order:?}: {ratio}");
            finest.push(fine);
        }
        assert!(distance(&finest[0], &finest[1]) < 1e-4, "{name}: the orders have one limit");
        assert!(finest[1..].iter().all(|own| distance(own, &finest[1]) < 1e-8), "{name}");
    }
}

#[test]
fn at_fourth_order_the_kohn_mode_returns_to_ten_digits() {
    let mut problem = trapped(TAU / 1000.0);
    problem.dynamics.order = Order::Fourth;
    assert!(distance(&problem.solve(1000), &problem.start) < 1e-10);
}

#[test]
fn the_norm_holds_over_ten_thousand_steps() {
    for (nx, ny) in [(64, 64), (60, 50), (34, 21)] {
        let problem = Problem::noisy(&[nx, ny]);
        let drift = sum_of_squares(&problem.solve(10_000)) / sum_of_squares(&problem.start) - 1.0;
        assert!(drift.abs() < 1e-10, "{nx} by {ny}: {drift:e}");
    }
}

#[test]
fn a_held_norm_does_not_drift_in_single_precision() {
    let problem = Problem { is_held: true, ..Problem::noisy(&[64, 64]) };
    let field = problem.solve_on(&cpu(), Precision::F32, 10_000);
    assert!((sum_of_squares(&field) / sum_of_squares(&problem.start) - 1.0).abs() < 1e-6);
}

#[test]
fn strong_damping_does_not_amplify_rounding_errors() {
    let k = TAU / 3.2;
    let mut problem = Problem::free(64, 64, 0.05, 0.1, |x, y| Complex64::cis(k * (x + y)));
    problem.dynamics.rate = -Complex64::ONE;
    assert!(problem.dynamics.dispersions[0].energy(&problem.grid, [32, 0, 0]) * 0.1 > 150.0);
    let expected: Vec<_> = problem.start.iter().map(|psi| psi * (-0.3 * k * k).exp()).collect();
    assert!(distance(&problem.solve(3), &expected) < 1e-7);
    assert!(distance(&problem.solve_on(&cpu(), Precision::F32, 3), &expected) < 1e-3);
}
