//! Time of flight, against exact laws and against a large box that stands still.

use num_complex::Complex64;
use super_hydro_kernels::{Axis, Precision};
use super_hydro_models::analysis::{HealthCheck, Observables, observe};
use super_hydro_models::{Simulation, stages};

use crate::support::*;

/// The observables before the last stage, and the simulation after it.
fn flown(text: &str, precision: Precision) -> (Observables, Simulation) {
    let mut simulation = start(&model(text).unwrap(), "", precision);
    while stages::left(&simulation) > 1 {
        play_some(&mut simulation, 1000);
    }
    let before = observe(&mut simulation).unwrap();
    play(&mut simulation, 1);
    (before, simulation)
}

#[test]
fn a_plane_cloud_follows_the_exact_law_to_twenty_times_its_size() {
    let text = "[grid]\nNx = 48\nLx = 14\n[equation]\ng = 100\n[[component]]\n\
                potential = \"(x^2 + y^2)/2\"\n[start]\nnorm = 1\n\
                [[stage]]\nground_state = true\n[[stage]]\ntime_of_flight = 20";
    for (precision, tolerance) in [(Precision::F64, 2e-5), (Precision::F32, 1e-4)] {
        let (before, mut simulation) = flown(text, precision);
        let after = observe(&mut simulation).unwrap();
        assert_eq!((after.time, simulation.grid().sides()), (20.0, [48, 48, 1]));
        assert_near((after.width[0] / before.width[0]).powi(2) / 401.0, 1.0, tolerance);
        assert_near(after.energy / (before.energy - before.potential), 1.0, tolerance);
        assert_near(after.norm, 1.0, tolerance);
        assert_eq!(HealthCheck::default().check(&mut simulation, &after).unwrap(), []);
    }
}

/// Each component is a moving Gaussian, of its own mass.
#[test]
fn free_packets_have_the_exact_field_and_momentum() {
    let packet = |mass: f64| {
        format!(
            "[[component]]\ndispersion = \"kx^2/(2*{mass})\"\npotential = \"x^2\"\n\
                 amplitude = \"exp(-x^2/2)\"\nphase = \"0.5*x\"\n"
        )
    };
    let text = format!(
        "[grid]\ndimensions = 1\nNx = 128\nLx = 20\n{}{}[[stage]]\ntime_of_flight = 15",
        packet(1.0),
        packet(2.0)
    );
    let (before, mut simulation) = flown(&text, Precision::F64);
    let (psi, x) = (psi(&mut simulation), simulation.grid().positions(Axis::X));
    for (index, value) in psi.iter().enumerate() {
        let (x, time) = (x[index % 128], 15.0 / (1 + index / 128) as f64);
        let spread = Complex64::new(1.0, time);
        let exact = (-(x - 0.5 * time).powi(2) / (2.0 * spread)).exp() / spread.sqrt();
        assert_near((value - exact * Complex64::cis(0.5 * x - time / 8.0)).norm(), 0.0, 1e-7);
    }
    let after = observe(&mut simulation).unwrap();
    assert_near(after.momentum[0], 0.5, 1e-9);
    assert_near(after.kinetic, before.kinetic, 1e-9);
}

/// A ring does not keep its shape, and its fastest atoms outrun its width.
#[test]
fn a_lopsided_ring_flies_as_it_does_in_a_large_box() {
    let ring = |grid: &str, stage: &str| {
        let text = format!(
            "[grid]\n{grid}\n[[component]]\ninteraction = \"0.5*n^1.5\"\n\
             amplitude = \"exp(-(hypot(x, 1.2*y + 0.3*x) - 3)^2/2)*(x^2 + y^2)/(1 + x^2 + y^2)\"\n\
             phase = \"0.3*x*y/(1 + (x^2 + y^2)/20)\"\n[[stage]]\n{stage} = 3"
        );
        observe(&mut flown(&text, Precision::F64).1).unwrap()
    };
    let (followed, still) =
        (ring("Nx = 48\nLx = 16", "time_of_flight"), ring("Nx = 144\nLx = 48", "time"));
    for ((name, followed), (_, still)) in followed.columns().into_iter().zip(still.columns()) {
        assert!(
            (followed - still).abs() < 1e-3 * (1.0 + still.abs()),
            "{name}: {followed}, {still}"
        );
    }
}

/// The widths of a dense cloud grow by factors b with b'' = ω² / (b bx by bz). Kinetic energy adds a
/// few percent to that, so the energy, which is exact, is tested too.
#[test]
#[ignore = "slow"]
fn a_cigar_turns_into_a_pancake() {
    let text = "[grid]\nNx = 48\nNz = 64\nLx = 16\nLz = 56\n[equation]\ng = 20000\n[[component]]\n\
                potential = \"(x^2 + y^2 + z^2/16)/2\"\n[start]\nnorm = 1\n\
                [[stage]]\nground_state = true\n[[stage]]\ntime_of_flight = 20";
    let (before, mut simulation) = flown(text, Precision::F64);
    let after = observe(&mut simulation).unwrap();
    let (mut factors, mut speeds, dt) = ([1.0_f64; 2], [0.0; 2], 1e-4);
    for _ in 0..200_000 {
        let volume = factors[0] * factors[0] * factors[1];
        for (axis, square) in [1.0, 1.0 / 16.0].into_iter().enumerate() {
            speeds[axis] += dt * square / (factors[axis] * volume);
            factors[axis] += dt * speeds[axis];
        }
    }
    assert!(before.width[2] > 3.9 * before.width[0] && after.width[2] < 0.6 * after.width[0]);
    assert_near(after.width[0] / before.width[0] / factors[0], 1.0, 0.01);
    assert_near(after.width[2] / before.width[2] / factors[1], 1.0, 0.03);
    assert_near(after.energy / (before.energy - before.potential), 1.0, 2e-4);
}

#[test]
fn a_trap_can_follow_a_short_flight_and_a_ground_state_any() {
    let line = |stages: &str| {
        format!(
            "[grid]\ndimensions = 1\nNx = 128\nLx = 20\n[[component]]\npotential = \"x^2/2\"\n\
                 amplitude = \"exp(-x^2/2)\"\n{stages}"
        )
    };
    let (_, mut caught) =
        flown(&line("[[stage]]\ntime_of_flight = 1\n[[stage]]\ntime = 1"), Precision::F64);
    // After the flight, <x²> = 1, <xp + px> = 1 and <p²> = 1/2.
    let (sin, cos) = 1f64.sin_cos();
    let expected = cos * cos + sin * cos + sin * sin / 2.0;
    assert_near(observe(&mut caught).unwrap().width[0].powi(2), expected, 1e-6);

    let text = line("[[stage]]\ntime_of_flight = 30\n[[stage]]\nground_state = true");
    let (_, mut again) = flown(&text, Precision::F64);
    assert_eq!(again.expansion(), [1.0; 3]);
    assert_near(observe(&mut again).unwrap().energy, 0.5, 1e-9);

    let mut far = flown(&line("[[stage]]\ntime_of_flight = 30"), Precision::F64).1;
    assert_says(&refusal(stages::begin_given(&mut far, "time = 1", &mut |_| true)), "too coarse");
}
