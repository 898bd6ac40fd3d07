//! The comparisons of what is measured of a field, and of what changes it between steps.

use super::comparison::{Comparison, SINGLE_TOLERANCE, distance, field_distance, worst};
use super::problem::Problem;
use crate::device::{Boxes, ImageRequest};
use crate::error::Result;
use crate::grid::{Axis, Grid};
use crate::measure::Moments;
use crate::minimise::{Descent, DescentOptions};
use crate::precision::Precision;
use crate::solver::{Operand, Solver, Weight};
use crate::term::Term;

impl Comparison<'_> {
    pub fn observations(&mut self, sides: &[usize]) -> Result<()> {
        let problem = Problem::new(sides).with_components(2).coupled(&[[0, 1]]).cooled();
        let problem = problem.with_typed_interaction().with_loss_and_source();
        let (grid, inputs) = (problem.grid, problem.step_inputs(1));
        let solvers = &mut self.solvers(&problem, 1)?;

        // These come first, while the view is still to be rescaled.
        let error = picture_error(solvers, &grid)?;
        self.record(&format!("{grid}, pictures, in levels"), error, 1.0);

        let [tested, reference] = both(solvers, |solver| solver.moments(&inputs))?;
        let pairs = tested.iter().flat_map(numbers).zip(reference.iter().flat_map(numbers));
        // Some moments nearly cancel, so the norm sets the least scale.
        let errors = pairs.map(|(a, b)| (a - b).abs() / b.abs().max(reference[0].norm));
        self.compare(&format!("{grid}, moments"), worst(errors));

        let [tested, reference] = both(solvers, |solver| {
            let spectra = solver.spectra()?;
            let pictures = solver.momentum_pictures(&[7])?.into_iter().flat_map(|one| one.shares);
            let pressure = vec![spectra.quantum_pressure];
            Ok([
                [spectra.incompressible, spectra.compressible, pressure].concat(),
                pictures.collect(),
            ])
        })?;
        let errors = tested.iter().zip(&reference).map(|(a, b)| distance(a, b));
        self.compare(&format!("{grid}, spectra and the momentum picture"), worst(errors));

        let [tested, reference] = both(solvers, |solver| {
            let flow = solver.flow(&Boxes::columns(&grid, 3))?;
            let ([x, y], means) = (flow.current, solver.means(&inner_boxes(&grid))?);
            Ok([flow.density, x, y, means].concat().into_iter().map(f64::from).collect::<Vec<_>>())
        })?;
        let error = distance(&tested, &reference);
        self.record(&format!("{grid}, density and current"), error, SINGLE_TOLERANCE);

        Ok(())
    }

    pub fn tools(&mut self, sides: &[usize]) -> Result<()> {
        let problem = Problem::new(sides).with_components(3).coupled(&[[0, 2]]);
        let problem = problem.with_typed_interaction();
        let mut complex = Term::table(problem.over(&[Axis::X, Axis::Z], 60));
        complex.push_table(problem.over(&[Axis::Y], 61));
        let real = Term::table(problem.over(&Axis::ALL, 62));
        let parts =
            [(Operand::Present, Weight::Complex(complex)), (Operand::Kept(1), Weight::Real(real))];
        let mut solvers = self.solvers(&problem, 0)?;
        both(&mut solvers, |solver| {
            solver.keep(1)?;
            solver.advance(&problem.batch(1))?;
            solver.combine(&parts)
        })?;
        self.compare("a combination of fields", field_distance(&mut solvers)?);
        if self.precision == Precision::F64 {
            let [tested, reference] = self.solvers(&problem, 0)?.map(|solver| {
                let inputs = problem.step_inputs(0);
                let options = DescentOptions {
                    inputs,
                    rotation: 0.1,
                    lowest_potential: -3.0,
                    energy_floor: 0.1,
                    magnetisation: None,
                };
                let mut descent = Descent::new(solver, options)?;
                (0..2).try_for_each(|_| descent.step())?;
                descent.solver().field()
            });
            self.compare("steps of the minimiser", distance(&tested?, &reference?));
        }
        Ok(())
    }
}

fn both<T>(solvers: &mut [Solver; 2], of: impl Fn(&mut Solver) -> Result<T>) -> Result<[T; 2]> {
    Ok([of(&mut solvers[0])?, of(&mut solvers[1])?])
}

/// A block that leaves out the first nodes, in boxes that do not divide it.
fn inner_boxes(grid: &Grid) -> Boxes {
    let first = grid.sides().map(|side| side.min(2) - 1);
    Boxes { first, nodes: [0, 1, 2].map(|axis| grid.sides()[axis] - first[axis]), bin: [2, 9, 11] }
}

fn picture_error(solvers: &mut [Solver; 2], grid: &Grid) -> Result<f64> {
    let slice = Boxes::columns(grid, 1).sliced(Axis::Z, grid.nz / 2);
    let cases = [(slice, None), (inner_boxes(grid), Some(1)), (Boxes::columns(grid, 100), Some(0))];
    let mut levels = Vec::new();
    for (boxes, component) in cases {
        let request = ImageRequest { boxes, component, full_scale: 2.0 };
        let [a, b] = both(solvers, |solver| solver.image(&request))?;
        let densities = a.density.iter().zip(&b.density).map(|(a, b)| a.abs_diff(*b));
        let phases = a.phase.iter().zip(&b.phase).map(|(a, b)| a.wrapping_sub(*b) as i8);
        levels.extend(densities.chain(phases.map(|turn| turn.unsigned_abs().into())));
        levels.push(if (a.size, a.density.len()) == (b.size, b.density.len()) {
            0
        } else {
            u16::MAX
        });
    }
    Ok(worst(levels.into_iter().map(f64::from)))
}

fn numbers(moments: &Moments) -> Vec<f64> {
    let Moments { kinetic, potential, fingers, interaction, mean_field, coupling, .. } = *moments;
    let energies = [kinetic, potential, fingers, interaction, mean_field, coupling];
    let by_axis =
        [moments.position, moments.position_squared, moments.momentum, moments.near_cutoff];
    let rest = [moments.norm, moments.angular_momentum, moments.loss];
    [&energies[..], by_axis.as_flattened(), &rest].concat()
}
