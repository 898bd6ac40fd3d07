//! Moments, flows and pictures of fields for which they are known.

use std::f64::consts::{PI, TAU};

use super_hydro_kernels::*;

use crate::problem::{Problem, cpu, distance, every_variant, power_law, sum_of_squares};

#[test]
fn moments_of_a_moving_cloud() {
    let (centre, k) = ([1.0, -0.5], [0.7, 1.1]);
    let cloud = |x: f64, y: f64| {
        let squared = (x - centre[0]).powi(2) + (y - centre[1]).powi(2);
        Complex64::from_polar((-squared / 2.0).exp() / PI.sqrt(), k[0] * x + k[1] * y)
    };
    let mut separable =
        Problem::free(60, 70, 0.25, 0.01, cloud).in_potential(|x, y| (x * x + y * y) / 2.0);
    separable.interaction[0][0] = 5.0;
    let mut step_inputs = separable.step_inputs(0.0);
    step_inputs.fingers[3] = Finger::along_z(centre, 1.0, 3.0);
    for problem in [separable.clone(), separable.with_full_dispersion(0.0)] {
        for (backend, precision) in every_variant() {
            let moments = problem.solver(&backend, precision).moments(&step_inputs).unwrap()[0];
            let pairs = [
                (moments.norm, 1.0),
                (moments.position[0], 1.0),
                (moments.position[1], -0.5),
                (moments.position_squared[0], 1.5),
                (moments.position_squared[1], 0.75),
                (moments.momentum[0], 0.7),
                (moments.momentum[1], 1.1),
                (moments.angular_momentum, 1.1 + 0.5 * 0.7),
                (moments.kinetic, 0.5 + (0.49 + 1.21) / 2.0),
                (moments.potential, (1.5 + 0.75) / 2.0),
                (moments.fingers, 2.0),
                (moments.interaction, 5.0 / (4.0 * PI)),
                (moments.coupling, 0.0),
            ];
            let tolerance = if precision == Precision::F32 { 2e-6 } else { 1e-13 };
            assert!(pairs.iter().all(|(a, b)| (a - b).abs() < tolerance), "{precision}: {pairs:?}");
        }
    }
}

#[test]
fn energies_of_two_uniform_components() {
    let mut problem =
        Problem::free(10, 10, 0.1, 0.01, |_, _| Complex64::ONE).with_second_component();
    problem.start[100..].fill(Complex64::from_polar(2.0, -0.3));
    problem.set_interaction(&[[1.0, 0.5], [0.5, 0.25]]);
    let value = Polar { amplitude: Term::constant(0.6), phase: Term::constant(1.0) };
    problem.terms.couplings.push(Coupling { between: [0, 1], value });
    let moments =
        problem.solver(&cpu(), Precision::F64).moments(&problem.step_inputs(0.0)).unwrap();
    assert!(
        (moments[0].interaction - 1.5).abs() < 1e-14
            && (moments[1].interaction - 3.0).abs() < 1e-14
    );
    assert!(moments.iter().all(|moments| (moments.coupling - 1.2 * f64::cos(0.7)).abs() < 1e-14));
}

#[test]
fn a_plane_wave_flows_at_its_group_velocity() {
    let (kx, ky) = (2.0 * TAU / 35.0, -3.0 * TAU / 20.0);
    let wave = Problem::free(35, 20, 1.0, 0.01, |x, y| Complex64::from_polar(2.0, kx * x + ky * y));
    for (problem, cross) in [(wave.clone(), 0.0), (wave.with_full_dispersion(0.5), 0.5)] {
        let flow =
            problem.solver(&cpu(), Precision::F64).flow(&Boxes::columns(&problem.grid, 3)).unwrap();
        let is = |values: &[f32], expected: f64| {
            values.len() == 12 * 7
                && values.iter().all(|&value| (f64::from(value) - expected).abs() < 1e-6)
        };
        assert_eq!(flow.size, [12, 7, 1]);
        assert!(is(&flow.density, 4.0));
        assert!(is(&flow.current[0], 4.0 * (kx + cross * ky)));
        assert!(is(&flow.current[1], 4.0 * (ky + cross * kx)));
    }
}

#[test]
fn power_near_the_cutoff_counts_the_fastest_fifth() {
    let mode = |index: f64, y: f64| Complex64::cis(index * TAU / 40.0 * y);
    let problem = Problem::free(16, 40, 1.0, 0.01, |_, y| mode(15.0, y) * 2.0 + mode(-17.0, y));
    let share = problem.solver(&cpu(), Precision::F64).power_near_cutoff().unwrap();
    assert!((share - 0.2).abs() < 1e-14);
}

#[test]
fn a_picture_holds_the_mean_of_each_box() {
    for sides in [&[37, 50][..], &[41], &[9, 11, 21], &[10, 1, 12]] {
        let mut problem = Problem::noisy(sides).with_second_component().with_second_component();
        let grid = problem.grid;
        for (psi, [ix, iy, iz]) in problem.start.iter_mut().zip(grid.nodes()) {
            *psi *= Complex64::cis(0.2 * ix as f64 + 0.1 * iy as f64 - 0.05 * iz as f64);
        }
        let mut requests: Vec<_> =
            [1, 3, 4, 6, 64].map(|bin| (Boxes::volume(&grid, bin), None)).into();
        requests.extend([(Boxes::columns(&grid, 1), Some(1)), (Boxes::columns(&grid, 2), Some(0))]);
        for &axis in grid.axes() {
            requests.push((Boxes::volume(&grid, 2).sliced(axis, grid.side(axis) / 2), None));
            requests.push((Boxes::volume(&grid, 1).averaged_along(axis), Some(2)));
        }
        for (backend, precision) in every_variant() {
            let mut solver = problem.solver(&backend, precision);
            for &(boxes, component) in &requests {
                let image =
                    solver.image(&ImageRequest { boxes, component, full_scale: 2.1 }).unwrap();
                assert_eq!(image.size, boxes.size());
                let sums = box_sums(&problem, &boxes, component);
                let means = solver.means(&boxes).unwrap();
                for (pixel, (count, density, sum)) in sums.into_iter().enumerate() {
                    let level = (density / count / 2.1).min(1.0) * 65535.0;
                    let turn = Complex64::cis(f64::from(image.phase[pixel]) * TAU / 256.0);
                    assert!((f64::from(image.density[pixel]) - level).abs() < 0.55, "{boxes:?}");
                    assert!((turn / sum).arg().abs() < 0.51 * TAU / 256.0);
                    let error = f64::from(means[pixel]) - density / count;
                    assert!(component.is_some() || error.abs() < 2e-6);
                }
            }
        }
    }
}

/// The count, the density and the sum of ψ in each box.
fn box_sums(
    problem: &Problem,
    boxes: &Boxes,
    component: Option<usize>,
) -> Vec<(f64, f64, Complex64)> {
    let (grid, size) = (problem.grid, boxes.size());
    let mut sums = vec![(0.0, 0.0, Complex64::ZERO); size.iter().product()];
    for offset in Grid::new(&boxes.nodes, &[]).nodes() {
        let node = grid.index([0, 1, 2].map(|axis| boxes.first[axis] + offset[axis]));
        let psi: Vec<_> = problem.start[node..].iter().step_by(grid.points()).collect();
        let pixel =
            Grid::new(&size, &[]).index([0, 1, 2].map(|axis| offset[axis] / boxes.bin[axis]));
        let (count, density, sum) = &mut sums[pixel];
        *count += 1.0;
        *density +=
            component.map_or(psi.iter().map(|psi| psi.norm_sqr()).sum(), |c| psi[c].norm_sqr());
        *sum += psi[component.unwrap_or(0)];
    }
    sums
}

#[test]
fn moments_of_a_gaussian_in_one_and_three_dimensions() {
    let (centre, k) = ([1.0, -0.5, 0.25], [0.7, 1.1, -0.4]);
    for sides in [&[60][..], &[40, 36, 35]] {
        let (grid, d) = (Grid::new(sides, &[0.4; 3]), sides.len());
        let factor = |node: Node, axis: usize| {
            let x = grid.position(Axis::ALL[axis], node[axis]);
            Complex64::from_polar(
                (-(x - centre[axis]).powi(2) / 2.0).exp() / PI.powf(0.25),
                k[axis] * x,
            )
        };
        let start = grid.nodes().map(|node| (0..d).map(|axis| factor(node, axis)).product());
        let mut problem = Problem::on(grid, 0.01, start.collect());
        // The last power takes the longer quadrature.
        for power in [1.5, 1.0 / 3.0] {
            problem.terms.components[0].interaction =
                Some(power_law(2.0, Instruction::Density(0), power));
            problem.terms.components[0].loss = Some(Term::constant(0.3));
            let moments =
                problem.solver(&cpu(), Precision::F64).moments(&Default::default()).unwrap()[0];
            // The integral of n to the power p + 1.
            let integral = (PI.powf(-power) / (power + 1.0)).powf(d as f64 / 2.0);
            let mut pairs = vec![
                (moments.norm, 1.0),
                (moments.loss, 0.3),
                (moments.mean_field, 2.0 * integral),
                (moments.interaction, 2.0 * integral / (power + 1.0)),
                (moments.kinetic, k[..d].iter().map(|k| 0.25 + k * k / 2.0).sum()),
                (moments.angular_momentum, if d == 1 { 0.0 } else { 1.1 + 0.5 * 0.7 }),
            ];
            for axis in 0..3 {
                let exact = [centre[axis], centre[axis].powi(2) + 0.5, k[axis]];
                let found = [moments.position, moments.position_squared, moments.momentum];
                pairs.extend(
                    found
                        .iter()
                        .zip(exact)
                        .map(|(found, exact)| (found[axis], exact * f64::from(axis < d))),
                );
            }
            assert!(pairs.iter().all(|(a, b)| (a - b).abs() < 1e-9), "{pairs:?}");
        }
    }
}

#[test]
fn spectra_tell_sound_from_shear_and_count_each_shell() {
    let grid = Grid::new(&[24, 16, 20], &[0.5, 0.75, 0.6]);
    let (k, depth) = (TAU / 12.0, 0.02);
    let at = |node: Node, axis: Axis| k * grid.position(axis, node[axis as usize]);
    // A stream along z, with sound in shell 3.
    let start = grid.nodes().map(|node| {
        Complex64::from_polar(
            3.0,
            2.0 * at(node, Axis::Z) + depth * (3.0 * at(node, Axis::X)).sin(),
        )
    });
    let problem = Problem::on(grid, 0.01, start.collect());
    for (backend, precision) in every_variant() {
        let mut solver = problem.solver(&backend, precision);
        let spectra = solver.spectra().unwrap();
        let sound = (3.0 * k * depth).powi(2) / 2.0;
        assert!((spectra.spacing - k).abs() < 1e-14 && spectra.quantum_pressure < 1e-6);
        assert!((spectra.incompressible[0] / (4.0 * k * k) - 1.0).abs() < 1e-5);
        assert!((spectra.compressible[3] / sound - 1.0).abs() < 1e-4);
        assert!(spectra.incompressible[1..].iter().sum::<f64>() < 1e-6 * sound);
        // The sidebands of the sound hold the squares of Bessel's J1.
        let picture = solver.momentum_pictures(&[100]).unwrap().remove(0);
        let (middle, sideband) = (12 * 16 + 8, (depth / 2.0 - depth.powi(3) / 16.0).powi(2));
        assert!((picture.shares.iter().sum::<f64>() - 1.0).abs() < 1e-6);
        assert!(
            [middle - 48, middle + 48]
                .iter()
                .all(|&at| (picture.shares[at] / sideband - 1.0).abs() < 1e-4)
        );
    }
}

#[test]
fn fields_combine_on_the_device_and_keep_the_first_ones_norm() {
    let problem = Problem::noisy(&[7, 9, 10]);
    let (grid, mut solver) = (problem.grid, problem.solver(&cpu(), Precision::F64));
    solver.keep(0).unwrap();
    solver.advance(&problem.batch(3)).unwrap();
    let (later, ys) = (solver.field().unwrap(), grid.positions(Axis::Y));
    let mut turn = Term::constant(0.5);
    turn.push_table(Profile::along(Axis::Y, ys.clone()));
    let parts = [
        (Operand::Kept(0), Weight::Real(Term::constant(2.0))),
        (Operand::Present, Weight::Complex(turn)),
    ];
    solver.combine(&parts).unwrap();
    let sum = |node: Node| {
        problem.start[grid.index(node)] * 2.0
            + later[grid.index(node)] * Complex64::new(0.5, ys[node[1]])
    };
    let mut expected: Vec<_> = grid.nodes().map(sum).collect();
    let gain = (sum_of_squares(&problem.start) / sum_of_squares(&expected)).sqrt();
    expected.iter_mut().for_each(|psi| *psi *= gain);
    assert!(distance(&solver.field().unwrap(), &expected) < 1e-14);
    solver.load_kept(0).unwrap();
    assert!(solver.field().unwrap() == problem.start && solver.load_kept(1).is_err());
}

#[test]
fn a_picture_has_the_held_norm_and_the_same_bits_before_and_after_the_field_is_read() {
    let one = Problem::noisy(&[40, 36]).cooled(0.5);
    for problem in [one.clone(), one.with_second_component()] {
        let boxes = Boxes::columns(&problem.grid, 1);
        let request = ImageRequest { boxes, component: None, full_scale: 8.0 };
        for (backend, precision) in every_variant() {
            let mut solver = problem.solver(&backend, precision);
            solver.advance(&problem.batch(3)).unwrap();
            let first = solver.image(&request).unwrap();
            let levels: f64 = first.density.iter().map(|&level| f64::from(level)).sum();
            assert!((levels * 8.0 / 65535.0 / sum_of_squares(&problem.start) - 1.0).abs() < 1e-5);
            solver.field().unwrap();
            assert!(solver.image(&request).unwrap() == first);
        }
    }
}
