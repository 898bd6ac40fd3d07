//! Balls and beams in any direction, against the same potential as a table.

use super_hydro_kernels::{Axis, Finger, Grid, Precision, Profile, StepInputs, Term};

use crate::problem::{Problem, cpu, distance, every_variant};

const SIDES: [usize; 3] = [20, 18, 24];

fn finger(index: usize, direction: [f64; 3]) -> Finger {
    let (shift, size) = (index as f64, direction.iter().map(|x| x * x).sum::<f64>().sqrt());
    let centre = [1.0 - shift, 0.3 * shift, 8.5 - 3.0 * shift];
    let direction = direction.map(|part| if size > 0.0 { part / size } else { 0.0 });
    Finger { centre, direction, radius: 1.0 + 0.1 * shift, height: 3.0 - 1.1 * shift }
}

fn position(grid: &Grid, node: [usize; 3]) -> [f64; 3] {
    Axis::ALL.map(|axis| grid.position(axis, node[axis as usize]))
}

fn inputs(problem: &Problem, directions: &[[f64; 3]]) -> StepInputs {
    let mut inputs = StepInputs { fingers: Default::default(), ..problem.step_inputs(0.0) };
    for (index, &direction) in directions.iter().enumerate() {
        inputs.fingers[index] = finger(index, direction);
    }
    inputs
}

#[test]
fn an_oblique_beam_is_a_gaussian_of_the_distance_from_its_line_and_has_no_seam() {
    let (grid, beam) = (Grid::new(&[64; 3], &[0.5; 3]), finger(2, [2.0, -1.0, 2.0]));
    for node in grid.nodes().step_by(37) {
        let at = position(&grid, node);
        let offset = [0, 1, 2].map(|axis| at[axis] - beam.centre[axis]);
        let along = (2.0 * offset[0] - offset[1] + 2.0 * offset[2]) / 3.0;
        let square = offset.iter().map(|x| x * x).sum::<f64>() - along * along;
        let whole = beam.height * (-square / (2.0 * beam.radius.powi(2))).exp();
        let found = beam.potential(&grid, at);
        if at.iter().all(|x| x.abs() <= 14.0) {
            assert!((found - whole).abs() < 1e-12, "{at:?}");
        }
        assert!(!node.contains(&0) || found == 0.0, "{at:?}");
    }
}

#[test]
fn balls_and_beams_act_as_their_tables_do() {
    let oblique = [[1.0, 2.0, -3.0], [0.0, 1.0, 1.0], [1.0, 0.0, 0.2], [-1.0, 1.0, 0.0], [1.0; 3]];
    let straight = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, -1.0, 0.0]];
    let all = [&straight[..], &oblique].concat();
    for directions in [&straight[..], &oblique[..1], &oblique[..2], &all] {
        let free = Problem::noisy(&SIDES).in_potential(|_, _| 0.0);
        let (grid, held, none) = (free.grid, inputs(&free, directions), inputs(&free, &[]));
        let values = grid.nodes().map(|node| held.finger_potential(&grid, position(&grid, node)));
        let mut tabulated = free.clone();
        tabulated.terms.components[0].potential = Term::table(Profile::full(values.collect()));
        let mut expected = tabulated.solver(&cpu(), Precision::F64);
        expected.advance(&[none; 5]).unwrap();
        let energy = expected.moments(&none).unwrap()[0].potential;
        for (backend, precision) in every_variant() {
            let tolerance = if precision == Precision::F32 { 5e-6 } else { 1e-13 };
            let mut solver = free.solver(&backend, precision);
            solver.advance(&[held; 5]).unwrap();
            let error = distance(&solver.field().unwrap(), &expected.field().unwrap());
            assert!(error < tolerance, "{directions:?}, {precision}: {error:e}");
            let found = solver.moments(&held).unwrap()[0].fingers;
            assert!((found / energy - 1.0).abs() < 10.0 * tolerance, "{found} and {energy}");
        }
    }
}

#[test]
fn beams_that_come_and_go_change_no_bit_with_the_batches() {
    let problem = Problem::noisy(&SIDES);
    let steps = [0, 0, 1, 1, 1, 3, 0, 6, 1].map(|count| inputs(&problem, &vec![[1.0; 3]; count]));
    let [whole, single] = [steps.len(), 1].map(|length| {
        let mut solver = problem.solver(&cpu(), Precision::F32);
        for batch in steps.chunks(length) {
            solver.advance(batch).unwrap();
            solver.moments(&steps[5]).unwrap();
        }
        solver.field().unwrap()
    });
    assert!(whole == single);
}
