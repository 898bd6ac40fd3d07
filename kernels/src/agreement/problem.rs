//! Problems with no symmetry and power in every mode, so that any slip in a kernel shows.

use num_complex::Complex64;

use crate::backend::Backend;
use crate::dynamics::{Bath, Dipolar, Dispersion, Dynamics, Friction, NonLocal};
use crate::error::Result;
use crate::finger::Finger;
use crate::grid::{Axis, Grid};
use crate::inputs::{BathInputs, StepInputs};
use crate::op::Op;
use crate::order::Order;
use crate::precision::Precision;
use crate::solver::{CopyState, Solver};
use crate::term::{Instruction, Profile, Term};
use crate::terms::{ComponentTerms, Coupling, Polar, Terms};

/// The input that holds the time.
const TIME: usize = Term::MAX_INPUTS - 1;

pub struct Problem {
    pub grid: Grid,
    dynamics: Dynamics,
    terms: Terms,
    holds_norm: bool,
}

/// `count` numbers between 0 and 1 that look random. Each `seed` gives others.
pub fn scatter(seed: usize, count: usize) -> impl Iterator<Item = f64> {
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1));
    let states = std::iter::successors(Some(seed as u64), next).skip(2).take(count);
    states.map(|state| (state >> 40) as f64 / f64::from(1 << 24))
}

/// `size · cos(phase − time)`.
fn wave(size: Profile, phase: Profile) -> Term {
    let mut term = Term::default();
    let [size, phase] = [size, phase].map(|table| term.push_table(table));
    let time = term.push(Instruction::Input(TIME as u8));
    let angle = term.push_op(Op::Sub, &[phase, time]);
    let cosine = term.push_op(Op::Cos, &[angle]);
    term.push_op(Op::Mul, &[size, cosine]);
    term
}

impl Problem {
    /// One component in a rough potential, with three fingers. It has a dimension for each side.
    pub fn new(sides: &[usize]) -> Problem {
        let grid = Grid::new(sides, &[0.75, 0.625, 0.875]);
        let potential = Term::table(Profile::full(scatter(1, grid.points()).collect()));
        let dynamics = Dynamics::real_time(0.04, 1.0, vec![Dispersion::free(&grid, 1.0, 1.0)]);
        Problem { grid, dynamics, terms: Terms::of_potentials([potential]), holds_norm: false }
    }

    /// A potential that adds up operations on tables, each with its own weight. Their operands are
    /// eighths, which are exact in both precisions and often equal.
    pub fn showing(mut self, ops: &[Op]) -> Problem {
        let mut term = Term::default();
        let ranges = [(2, -1.25, 1.25), (2, 0.25, 1.25), (3, 0.25, 1.5), (4, -2.0, 2.0)];
        let [signed, positive, second, third] = ranges.map(|(seed, low, high): (_, f64, f64)| {
            let eighths = scatter(seed, self.grid.points()).map(|at| low + at * (high - low));
            term.push_table(Profile::full(eighths.map(|at| (at * 8.0).round() / 8.0).collect()))
        });
        let mut sum = term.push(Instruction::Constant(0.0));
        for (&op, weight) in ops.iter().zip(scatter(5, ops.len())) {
            let needs_positive = matches!(op, Op::Sqrt | Op::Log | Op::Log10 | Op::Pow);
            let operands = [if needs_positive { positive } else { signed }, second, third];
            let value = term.push_op(op, &operands[..op.arity()]);
            let weight = term.push(Instruction::Constant(4.0 + 4.0 * weight));
            let part = term.push_op(Op::Mul, &[value, weight]);
            sum = term.push_op(Op::Add, &[sum, part]);
        }
        self.terms.components[0].potential = term;
        self
    }

    /// A table between -3 and 3 that varies along these `axes`.
    pub fn over(&self, axes: &[Axis], seed: usize) -> Profile {
        let count = axes.iter().map(|&axis| self.grid.side(axis)).product();
        let values = scatter(seed, count).map(|value| 6.0 * value - 3.0).collect();
        Profile { axes: Axis::ALL.map(|axis| axes.contains(&axis)), values }
    }

    pub fn components(&self) -> usize {
        self.terms.components.len()
    }

    pub fn moving(mut self) -> Problem {
        let size = Profile::full(scatter(5, self.grid.points()).collect());
        self.terms.components[0].potential = wave(size, self.over(&[Axis::X], 6));
        self
    }

    /// Adds heavier components, whose potentials vary along each subset of the axes in turn.
    pub fn with_components(mut self, count: usize) -> Problem {
        use Axis::*;
        let subsets: [&[Axis]; 7] = [&[], &[Y], &[X, Z], &[Z], &[X, Y], &[Y, Z], &[X]];
        for index in self.components()..count {
            let mass = 1.6 + 0.1 * index as f64;
            self.dynamics.dispersions.push(Dispersion::free(&self.grid, 1.0, mass));
            let potential = Term::table(self.over(subsets[index % subsets.len()], 20 + index));
            self.terms.components.push(ComponentTerms::of_potential(potential));
        }
        self
    }

    pub fn coupled(mut self, pairs: &[[usize; 2]]) -> Problem {
        for (index, &between) in pairs.iter().enumerate() {
            let along = |axis, seed| self.over(&[axis], 40 + 3 * index + seed);
            let amplitude = wave(along(Axis::Y, 0), along(Axis::Z, 1));
            let value = Polar { amplitude, phase: Term::table(along(Axis::X, 2)) };
            self.terms.couplings.push(Coupling { between, value });
        }
        self
    }

    /// Gives the first component the interaction `n^1.3 - sqrt(total density)`.
    pub fn with_typed_interaction(mut self) -> Problem {
        let mut term = Term::default();
        let [own, power, total] =
            [Instruction::Density(0), Instruction::Constant(1.3), Instruction::TotalDensity]
                .map(|instruction| term.push(instruction));
        let parts = [term.push_op(Op::Pow, &[own, power]), term.push_op(Op::Sqrt, &[total])];
        term.push_op(Op::Sub, &parts);
        self.terms.components[0].interaction = Some(term);
        self
    }

    /// The first component loses atoms in proportion to its density, and the last has a source.
    pub fn with_loss_and_source(mut self) -> Problem {
        let loss = Term { tables: Vec::new(), instructions: vec![Instruction::Density(0)] };
        let amplitude = wave(self.over(&[Axis::X], 7), self.over(&[Axis::Y], 8));
        let source = Polar { amplitude, phase: Term::table(self.over(&[Axis::Z], 9)) };
        self.terms.components[0].loss = Some(loss);
        self.terms.components.last_mut().expect("a component").source = Some(source);
        self
    }

    /// A reservoir R with `dR/dt = pump - R n`, which feeds the first component at the rate R.
    pub fn with_reservoir(mut self) -> Problem {
        let mut rate = Term::default();
        let pump = rate.push_table(Profile::full(scatter(10, self.grid.points()).collect()));
        let factors = [Instruction::Reservoir(0), Instruction::Density(0)].map(|of| rate.push(of));
        let drain = rate.push_op(Op::Mul, &factors);
        rate.push_op(Op::Sub, &[pump, drain]);
        let mut loss = Term::default();
        let reservoir = loss.push(Instruction::Reservoir(0));
        loss.push_op(Op::Neg, &[reservoir]);
        self.terms.components[0].loss = Some(loss);
        self.terms.reservoirs = vec![rate];
        self
    }

    pub fn cooled(mut self) -> Problem {
        self.dynamics.rate = Complex64::new(-0.1, -1.0);
        self.holds_norm = true;
        self
    }

    pub fn at_fourth_order(mut self) -> Problem {
        self.dynamics.order = Order::Fourth;
        self
    }

    pub fn rotating(mut self) -> Problem {
        self.dynamics.rotation = self.dynamics.rate * -0.1;
        self
    }

    pub fn with_driven_rotation(mut self) -> Problem {
        self.dynamics.driven_rotation = -self.dynamics.rate;
        self
    }

    /// Gives the first component a dispersion that does not separate.
    pub fn skewed(mut self) -> Problem {
        let table = |seed| scatter(seed, self.grid.points()).map(|value| 10.0 * value).collect();
        let velocity = (0..self.grid.dimensions).map(|axis| table(11 + axis)).collect();
        self.dynamics.dispersions[0] = Dispersion::Full { energy: table(14), velocity };
        self
    }

    pub fn with_friction(mut self) -> Problem {
        self.dynamics.friction = Friction { position: 0.2, momentum: 20.0 };
        self
    }

    /// Tilted dipoles that feel no images.
    pub fn with_dipoles(mut self) -> Problem {
        let dipolar = Dipolar { axis: [0.48, -0.6, 0.64], thickness: 0.9, periodic: [false; 3] };
        self.dynamics.non_local.push(NonLocal::Dipolar(dipolar));
        self
    }

    pub fn with_kernel(mut self) -> Problem {
        let energy = |mode| self.dynamics.dispersions[0].energy(&self.grid, mode);
        let values = self.grid.nodes().map(|mode| energy(mode).cos()).collect();
        self.dynamics.non_local.push(NonLocal::Table(values));
        self
    }

    pub fn with_spin(self, spin: usize) -> Problem {
        let mut spinor = self.with_components(2 * spin + 1);
        spinor.terms.has_spin = true;
        spinor
    }

    pub fn with_bath(mut self) -> Problem {
        self.dynamics.rate = Complex64::new(-0.1, -1.0);
        self.dynamics.bath = Some(Bath { cutoff: Some(7.0), is_noisy: true });
        self
    }

    /// The fields of a batch of copies, which all start alike, after `steps` steps.
    pub fn copies(
        &self,
        backend: &Backend,
        precision: Precision,
        steps: usize,
    ) -> Result<Vec<Complex64>> {
        let state = self.solver(backend, precision, 0)?.save()?;
        let mut copies = vec![CopyState { state, reservoirs: Vec::new() }; Solver::GROUP];
        let shape = (self.grid, copies.len());
        let mut batch = Solver::of_copies(backend, shape, precision, self.dynamics.clone())?;
        batch.set_terms(&self.terms)?;
        batch.load_copies(&copies)?;
        batch.advance(&self.batch(steps))?;
        batch.store_copies(&mut copies)?;
        Ok(copies.iter().flat_map(|copy| copy.state.values.iter()).collect())
    }

    /// The first finger lies across a corner of the box, and the last is outside it.
    pub fn step_inputs(&self, step: usize) -> StepInputs {
        let time = step as f64 * self.dynamics.dt;
        let mut inputs = StepInputs { rotation: 0.1 * (3.0 * time).cos(), ..Default::default() };
        let components = self.components();
        for (row, strengths) in inputs.interaction[..components].iter_mut().enumerate() {
            let values = scatter(16 + row, components).map(|at| (0.5 + at) / components as f64);
            strengths.iter_mut().zip(values).for_each(|(strength, value)| *strength = value);
        }
        inputs.interaction[components - 1][components - 1] += 0.1 * time;
        inputs.inputs[TIME] = 5.0 * time;
        (inputs.dipolar, inputs.spin) = (0.7 + time, [0.3 - time, 0.4]);
        inputs.bath = BathInputs {
            chemical_potential: 1.0,
            temperature: 2.0,
            seed: 5,
            trajectory: 3,
            step: step as u64,
        };
        let [lx, ly] = Axis::XY.map(|axis| self.grid.length(axis));
        let fingers = [(0, 0.49, -0.48, 1.0), (3, -0.1, 0.2, 2.5), (15, 1.3, -0.8, 0.7)];
        for (index, x, y, radius) in fingers {
            let centre = [x * lx + time, y * ly - time];
            inputs.fingers[index] = Finger::along_z(centre, radius, 4.0 - 2.0 * radius);
        }
        inputs
    }

    pub fn batch(&self, steps: usize) -> Vec<StepInputs> {
        (0..steps * self.dynamics.order.substeps().len())
            .map(|substep| self.step_inputs(substep))
            .collect()
    }

    /// A solver that has taken `steps` steps in one batch.
    pub fn solver(&self, backend: &Backend, precision: Precision, steps: usize) -> Result<Solver> {
        let values = self.components() * self.grid.points();
        let parts = scatter(14, values).zip(scatter(15, values));
        let start: Vec<_> = parts.map(|(re, im)| Complex64::new(0.5 + re, im - 0.3)).collect();
        let mut solver = Solver::new(backend, self.grid, precision, self.dynamics.clone())?;
        solver.set_terms(&self.terms)?;
        solver.hold_norm(self.holds_norm);
        solver.load(&start)?;
        solver.advance(&self.batch(steps))?;
        Ok(solver)
    }
}
