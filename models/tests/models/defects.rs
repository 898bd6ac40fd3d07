//! Launched rings, drawn lines, solitons and posed touches, against exact results.

use std::f64::consts::{PI, TAU};

use super_hydro_kernels::Axis;
use super_hydro_kernels::Precision::{F32, F64};
use super_hydro_models::analysis::{LinePictures, VortexLine, observe, spectra, vortex_lines};
use super_hydro_models::{Pose, Simulation};

use crate::support::*;

/// The density is 1, and the healing length `hbar / sqrt(2 m mu)` is 1.
fn fluid(grid: &str, component: &str) -> Simulation {
    let sections = format!("grid = {{ {grid} }}\nequation.g = 0.5\n[[component]]\n{component}");
    start(&model(&sections).unwrap(), "dt=0.1", F32)
}

fn cube() -> Simulation {
    fluid("dimensions = 3, Nx = 48, dx = 1", "amplitude = 1")
}

fn middle(line: &VortexLine) -> [f64; 3] {
    let steps =
        || line.points.windows(2).map(|pair| (pair[0], pair[1], distance(pair[0], pair[1])));
    [0, 1, 2]
        .map(|i| steps().map(|(a, b, size)| size * (a[i] + b[i]) / 2.0).sum::<f64>() / line.length)
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// A seam of a tenth of a radian would put more power at the cut-off, and a poor phase would make sound.
#[track_caller]
fn assert_is_quiet(simulation: &mut Simulation) {
    let cutoff = simulation.solver().power_near_cutoff().unwrap();
    let energies = spectra(simulation).unwrap();
    let sound = energies.compressible_energy / energies.incompressible_energy;
    assert!(cutoff < 1e-5 && sound < 0.05, "{cutoff:e} at the cut-off, {sound} of sound");
}

#[test]
fn a_flicked_ring_travels_that_way_at_the_speed_of_a_thin_ring() {
    let (mut simulation, direction, radius) = (cube(), [2.0 / 3.0, -1.0 / 3.0, 2.0 / 3.0], 7.2);
    // It lies across two faces of the box.
    simulation.launch_ring([0.4, 0.97, 1.05], direction.map(|part| 5.0 * part), 0.15).unwrap();
    assert_near(observe(&mut simulation).unwrap().norm / 48f64.powi(3), 1.0, 1e-5);
    assert_is_quiet(&mut simulation);
    let [first] = &vortex_lines(&mut simulation).unwrap()[..] else { panic!() };
    assert!(first.is_closed && distance(middle(first), [-4.8, 22.56, -21.6]) < 0.1);
    assert_near(first.length / (TAU * radius), 1.0, 0.01);
    simulation.advance(300).unwrap();
    let [later] = &vortex_lines(&mut simulation).unwrap()[..] else { panic!() };
    // Roberts and Grant, J. Phys. A 4, 55 (1971).
    let speed = ((8.0 * radius).ln() - 0.615) / (2.0 * radius);
    let expected = [0, 1, 2].map(|axis| middle(first)[axis] + 30.0 * speed * direction[axis]);
    assert!(
        distance(middle(later), expected) < 0.1 * 30.0 * speed,
        "{:?} {expected:?}",
        middle(later)
    );
}

#[test]
fn a_drawn_loop_is_a_ring_with_its_impulse() {
    let (mut simulation, radius) = (cube(), 9.6);
    let angles = (0..40).map(|at| TAU * f64::from(at) / 40.0);
    let circle = Vec::from_iter(angles.map(|a| [0.9 + 0.2 * a.cos(), 0.51, 0.3 + 0.2 * a.sin()]));
    simulation.draw_vortex_line(&circle, true).unwrap();
    assert_is_quiet(&mut simulation);
    let [ring] = &vortex_lines(&mut simulation).unwrap()[..] else { panic!() };
    let misses =
        ring.points.iter().map(|[x, y, z]| ((x - 19.2).hypot(z + 9.6) - radius).hypot(y - 0.48));
    // Its phase is built on the lattice, so it is placed to within half a spacing.
    assert!(ring.is_closed && misses.fold(0.0, f64::max) < 0.5, "{ring:?}");
    // From x to z is anticlockwise about -y, and the impulse is 2π times the area.
    let momentum = observe(&mut simulation).unwrap().momentum;
    assert_near(momentum[1] * 48f64.powi(3) / (-TAU * PI * radius * radius), 1.0, 0.08);
    assert_near(momentum[0].hypot(momentum[2]) / momentum[1], 0.0, 0.01);
}

#[test]
fn an_open_stroke_closes_through_the_faces_with_an_opposite_line() {
    for (along, sign) in [(0, 1.0), (1, -1.0), (2, 1.0)] {
        let mut simulation =
            fluid("Nx = 40, Ny = 32, Nz = 36, dx = 1, dy = 1.1, dz = 0.9", "amplitude = 1");
        let grid = simulation.grid();
        let stroke = [[-0.3, 0.05, 0.0], [0.0, -0.05, 0.04], [0.3, 0.1, 0.0]]
            .map(|offset| [0, 1, 2].map(|axis| 0.45 + sign * offset[(axis + 3 - along) % 3]));
        simulation.draw_vortex_line(&stroke, false).unwrap();
        assert_is_quiet(&mut simulation);
        let mut lines = vortex_lines(&mut simulation).unwrap();
        let turns = |line: &VortexLine| {
            let span = line.points[line.points.len() - 1][along] - line.points[0][along];
            sign * span / grid.length(Axis::ALL[along])
        };
        lines.sort_by(|a, b| turns(b).total_cmp(&turns(a)));
        assert_eq!(Vec::from_iter(lines.iter().map(|line| turns(line).round())), [1.0, -1.0]);
        for place in stroke {
            let at = Axis::ALL.map(|axis| (place[axis as usize] - 0.5) * grid.length(axis));
            assert!(lines[0].points.iter().any(|&point| distance(point, at) < 0.9), "{at:?}");
        }
    }
}

#[test]
fn a_line_through_a_cloud_has_its_partner_outside_and_pictures_find_it_too() {
    let cloud = "amplitude = 'sqrt(1 - tanh(sqrt(x^2 + y^2 + z^2) - 12))/sqrt(2)'";
    let mut simulation = fluid("dimensions = 3, Nx = 40, dx = 1", cloud);
    simulation.draw_vortex_line(&[[0.51, 0.4, 0.51], [0.51, 0.6, 0.51]], false).unwrap();
    let [line] = &vortex_lines(&mut simulation).unwrap()[..] else { panic!() };
    assert!(!line.is_closed && (20.0..30.0).contains(&line.length), "{line:?}");
    let [live] = &LinePictures::take(&mut simulation).unwrap().lines(&simulation)[..] else {
        panic!()
    };
    assert!(distance(middle(live), middle(line)) < 0.03 && (live.length - line.length).abs() < 0.1);
}

fn deepest(simulation: &mut Simulation, sign: f64) -> (f64, f64) {
    let (line, grid) = (densities(simulation), simulation.grid());
    let ix =
        (0..line.len()).min_by(|&a, &b| (sign * line[a]).total_cmp(&(sign * line[b]))).unwrap();
    let (slope, curvature) =
        (line[ix + 1] - line[ix - 1], line[ix + 1] - 2.0 * line[ix] + line[ix - 1]);
    let shift = -slope / (2.0 * curvature);
    (grid.position(Axis::X, ix) + shift * grid.dx, line[ix] + slope * shift / 4.0)
}

#[test]
fn a_dark_soliton_has_its_depth_and_speed_on_a_ring() {
    let text = "grid = { dimensions = 1, Nx = 2048, Lx = 400 }\nequation.g = 1\n[[component]]\namplitude = 1";
    for velocity in [0.5f64, -0.3] {
        let mut simulation = start(&model(text).unwrap(), "dt=0.01", F64);
        simulation.place_soliton(0.4, velocity).unwrap();
        run_for(&mut simulation, 20.0);
        let (place, density) = deepest(&mut simulation, 1.0);
        // The fluid that it displaces raises the density, and a flow makes up for its step of phase.
        let bulk = 1.0 / (1.0 - 2.0 * (1.0 - velocity * velocity).sqrt() / 400.0);
        let backflow = (2.0 * velocity.abs().acos() / 400.0).copysign(velocity);
        assert_near((place + 40.0) / 20.0, velocity * bulk.sqrt() + backflow, 3e-3);
        assert_near(density, bulk * velocity * velocity, 3e-3);
        assert!(simulation.solver().power_near_cutoff().unwrap() < 1e-14);
    }
}

#[test]
fn a_bright_soliton_keeps_its_height_and_speed() {
    let text = "grid = { dimensions = 1, Nx = 1024, Lx = 80 }\nequation.g = -1\n[[component]]\n\
                amplitude = '2*sech(2*(x + 25))'";
    let mut simulation = start(&model(text).unwrap(), "dt=0.002", F64);
    simulation.place_soliton(0.6, 0.5).unwrap();
    run_for(&mut simulation, 5.0);
    let exact = |ix| {
        let x = simulation.grid().position(Axis::X, ix);
        4.0 / (2.0 * (x - 13.0)).cosh().powi(2) + 4.0 / (2.0 * (x + 25.0)).cosh().powi(2)
    };
    for (exact, found) in
        Vec::from_iter((0..1024).map(exact)).into_iter().zip(densities(&mut simulation))
    {
        assert_near(found, exact, 2e-3);
    }
}

#[test]
fn a_ball_digs_a_hole_and_a_beam_a_tunnel() {
    let mut simulation = fluid("dimensions = 3, Nx = 32, dx = 1", "amplitude = 1");
    simulation.set("cooling", 0.3.into()).unwrap();
    let beam = Pose { z: 0.5, direction: Some([2.0, 0.0, 2.0]) };
    simulation.touch_in_volume(0, [0.5, 0.25], Some(beam), 1.0).unwrap();
    for z in [0.5, 0.25] {
        simulation.touch_in_volume(1, [0.5, 0.75], Some(Pose { z, direction: None }), 1.0).unwrap();
    }
    simulation.advance(300).unwrap();
    let (field, grid) = (densities(&mut simulation), simulation.grid());
    assert!(
        [[16, 24, 8], [16, 8, 16], [8, 8, 8], [24, 8, 24]]
            .iter()
            .all(|&at| field[grid.index(at)] < 0.1)
    );
    assert!([[16, 24, 20], [16, 8, 4], [8, 8, 24]].iter().all(|&at| field[grid.index(at)] > 0.8));
}

#[test]
fn a_tool_that_does_not_suit_is_refused_and_changes_nothing() {
    let mut volume = fluid("dimensions = 3, Nx = 8, dx = 1", "amplitude = 1");
    let mut line = fluid("dimensions = 1, Nx = 8, dx = 1", "amplitude = 1");
    let (before, middle, up) = (volume.field().unwrap(), [0.5; 3], [0.0, 0.0, 1.0]);
    for (result, phrase) in [
        (line.launch_ring(middle, up, 0.1), "needs three dimensions"),
        (line.draw_vortex_line(&[middle, up], false), "needs three dimensions"),
        (line.place_soliton(0.5, 1.0), "between -1 and 1"),
        (volume.place_soliton(0.5, 0.0), "needs one dimension"),
        (volume.launch_ring(middle, [0.0; 3], 0.1), "not all 0"),
        (volume.launch_ring(middle, up, 0.4), "at most 0.3"),
        (volume.draw_vortex_line(&[middle, up], true), "3 to 256 points"),
        (volume.draw_vortex_line(&[middle, middle], false), "needs a length"),
        (volume.draw_vortex_line(&[middle, [1e300; 3]], false), "from -1 to 2"),
        (volume.draw_vortex_line(&[middle, up].repeat(100), false), "at most 32"),
    ] {
        assert_says(&refusal(result), phrase);
    }
    assert!(volume.field().unwrap() == before);
}
