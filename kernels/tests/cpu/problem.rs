//! Problems for the tests to solve, and ways to compare the answers.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use super_hydro_kernels::*;

#[derive(Clone)]
pub struct Problem {
    pub grid: Grid,
    pub dynamics: Dynamics,
    pub terms: Terms,
    pub interaction: [[f64; MAX_COMPONENTS]; MAX_COMPONENTS],
    pub fingers: usize,
    pub is_held: bool,
    pub start: Vec<Complex64>,
    pub reservoirs: Vec<f64>,
}

pub fn cpu() -> Backend {
    Backend::open(BackendChoice::Cpu, 1).unwrap()
}

/// Every variant of the CPU back end, in each precision.
pub fn every_variant() -> Vec<(Backend, Precision)> {
    let both = |backend: Backend| [(backend.clone(), Precision::F32), (backend, Precision::F64)];
    Backend::cpu_variants(1).unwrap().into_iter().flat_map(both).collect()
}

/// A function of x and y. Along z it is shifted, so that no two planes are alike.
pub fn tabulate<T>(grid: &Grid, value: impl Fn(f64, f64) -> T) -> Vec<T> {
    let at = |node: Node| Axis::ALL.map(|axis| grid.position(axis, node[axis as usize]));
    grid.nodes().map(at).map(|[x, y, z]| value(x + 0.9 * z, y - 0.4 * z)).collect()
}

/// `size · of^power`.
pub fn power_law(size: f64, of: Instruction, power: f64) -> Term {
    let mut term = Term::constant(size);
    let operands = [term.push(of), term.push(Instruction::Constant(power))];
    let raised = term.push_op(Op::Pow, &operands);
    term.push_op(Op::Mul, &[0, raised]);
    term
}

/// `|a - b| / |b|`, or infinity if that is not a number.
pub fn distance(a: &[Complex64], b: &[Complex64]) -> f64 {
    assert_eq!(a.len(), b.len());
    let difference: f64 = a.iter().zip(b).map(|(a, b)| (a - b).norm_sqr()).sum();
    (difference / sum_of_squares(b)).sqrt().min(f64::INFINITY)
}

pub fn sum_of_squares(field: &[Complex64]) -> f64 {
    field.iter().map(Complex64::norm_sqr).sum()
}

impl Problem {
    /// Free particles with ħ = m = 1, starting from `start(x, y)`.
    pub fn free(
        nx: usize,
        ny: usize,
        dx: f64,
        dt: f64,
        start: impl Fn(f64, f64) -> Complex64,
    ) -> Self {
        let grid = Grid::new(&[nx, ny], &[dx, dx]);
        Problem::on(grid, dt, tabulate(&grid, start))
    }

    pub fn on(grid: Grid, dt: f64, start: Vec<Complex64>) -> Self {
        Problem {
            grid,
            dynamics: Dynamics::real_time(dt, 1.0, vec![Dispersion::free(&grid, 1.0, 1.0)]),
            terms: Terms::none(1),
            interaction: Default::default(),
            fingers: 0,
            is_held: false,
            start,
            reservoirs: Vec::new(),
        }
    }

    /// A noisy fluid, so that every mode matters, in a lopsided potential with three moving fingers.
    pub fn noisy(sides: &[usize]) -> Problem {
        let (grid, mut random) = (Grid::new(sides, &[0.7, 0.9, 0.8]), ChaCha8Rng::seed_from_u64(1));
        let mut noise = || random.random_range(-0.3..0.3);
        let start = grid.nodes().map(|_| Complex64::new(1.0 + noise(), noise())).collect();
        let mut problem = Problem { fingers: 3, ..Problem::on(grid, 0.03, start) };
        problem.interaction =
            std::array::from_fn(|a| std::array::from_fn(|b| 0.5 / (a + b + 1) as f64));
        problem.set_interaction(&[[1.0, 0.6], [0.6, 0.8]]);
        problem
            .in_potential(|x, y| 3.0 * (0.3 * x + 0.2).sin() * (0.17 * y).cos() + (0.1 * y).sin())
    }

    pub fn set_interaction(&mut self, rows: &[[f64; 2]; 2]) {
        self.interaction.iter_mut().zip(rows).for_each(|(row, new)| row[..2].copy_from_slice(new));
    }

    /// The phase of one wave round the box.
    fn wave(&self, axis: Axis) -> Profile {
        let k = std::f64::consts::TAU / self.grid.length(axis);
        Profile::along(axis, self.grid.positions(axis).iter().map(|x| k * x).collect())
    }

    pub fn in_potential(mut self, potential: impl Fn(f64, f64) -> f64) -> Problem {
        let potential = Term::table(Profile::full(tabulate(&self.grid, potential)));
        self.terms.components[0].potential = potential;
        self
    }

    /// Adds a heavier component, in a potential that moves.
    pub fn with_second_component(mut self) -> Problem {
        let last = self.start.iter().rev().take(self.grid.points());
        let size = if self.terms.components.len() == 1 { 0.7 } else { 0.97 };
        self.start.extend(last.map(|value| value.conj() * size).collect::<Vec<_>>());
        let mass = 1.0 + 0.5 * self.terms.components.len() as f64;
        self.dynamics.dispersions.push(Dispersion::free(&self.grid, 1.0, mass));
        let mut potential = Term::table(self.wave(Axis::ALL[self.grid.dimensions - 1]));
        let time = potential.push(Instruction::Input(0));
        let phase = potential.push_op(Op::Sub, &[0, time]);
        potential.push_op(Op::Cos, &[phase]);
        self.terms.components.push(ComponentTerms::of_potential(potential));
        self
    }

    pub fn coupled(self, amplitude: Term) -> Problem {
        self.coupled_between([0, 1], amplitude)
    }

    pub fn coupled_between(mut self, between: [usize; 2], amplitude: Term) -> Problem {
        let value = Polar { amplitude, phase: Term::table(self.wave(Axis::X)) };
        self.terms.couplings.push(Coupling { between, value });
        self
    }

    /// Gives the first component a source, three-body loss, and gain from a reservoir that it empties.
    pub fn opened(mut self) -> Problem {
        use Instruction::*;
        let mut loss = power_law(0.2, TotalDensity, 2.0);
        let operands = [(loss.instructions.len() - 1) as u16, loss.push(Reservoir(0))];
        loss.push_op(Op::Sub, &operands);
        let mut rate = Term::constant(0.8);
        let operands = [rate.push(Reservoir(0)), rate.push(Density(0))];
        let taken = rate.push_op(Op::Mul, &operands);
        rate.push_op(Op::Sub, &[0, taken]);
        let mut phase = Term::table(self.wave(Axis::X));
        let time = phase.push(Input(0));
        phase.push_op(Op::Add, &[0, time]);
        let first = &mut self.terms.components[0];
        first.interaction = Some(power_law(0.4, Reservoir(0), 1.0));
        (first.loss, first.source) =
            (Some(loss), Some(Polar { amplitude: Term::constant(0.3), phase }));
        self.terms.reservoirs = vec![rate];
        self.reservoirs = vec![0.5; self.grid.points()];
        self
    }

    pub fn cooled(mut self, cooling: f64) -> Problem {
        self.dynamics.rate = -Complex64::new(cooling, 1.0) / cooling.hypot(1.0);
        self.is_held = true;
        self
    }

    /// Ω is `0.3 + 0.4 sin 2t`.
    pub fn with_driven_rotation(mut self) -> Problem {
        self.dynamics.driven_rotation = -self.dynamics.rate;
        self.rotating(0.3)
    }

    pub fn rotating(mut self, omega: f64) -> Problem {
        self.dynamics.rotation = -self.dynamics.rate * omega;
        self
    }

    /// Adds `cross · kx ky` to the first component's K, as a table over the whole grid.
    pub fn with_full_dispersion(mut self, cross: f64) -> Problem {
        let grid = self.grid;
        let table = |value: &dyn Fn([f64; 3]) -> f64| {
            let k = |mode: Node| Axis::ALL.map(|axis| grid.wavenumber(axis, mode[axis as usize]));
            grid.nodes().map(k).map(value).collect()
        };
        let velocity = |&axis: &Axis| match axis {
            Axis::Z => table(&|k| k[2]),
            _ => table(&|k| k[axis as usize] + cross * k[axis.other() as usize]),
        };
        self.dynamics.dispersions[0] = Dispersion::Full {
            energy: table(&|[kx, ky, kz]| (kx * kx + ky * ky + kz * kz) / 2.0 + cross * kx * ky),
            velocity: grid.axes().iter().map(velocity).collect(),
        };
        self
    }

    /// Input 0 is the time. The first finger sits across the corner of the box.
    pub fn step_inputs(&self, time: f64) -> StepInputs {
        let mut step_inputs = StepInputs { interaction: self.interaction, ..StepInputs::default() };
        step_inputs.inputs[0] = time;
        step_inputs.rotation = 0.4 * (2.0 * time).sin();
        let [lx, ly] = Axis::XY.map(|axis| self.grid.length(axis));
        for (index, finger) in step_inputs.fingers[..self.fingers].iter_mut().enumerate() {
            let shift = index as f64;
            let centre = [lx * (0.49 - 0.31 * shift) + time, ly * (0.23 * shift - 0.48) - time];
            *finger = Finger::along_z(centre, 1.0 + shift, 2.0 - 1.5 * shift);
        }
        step_inputs
    }

    pub fn batch(&self, steps: usize) -> Vec<StepInputs> {
        let instants = |step| self.dynamics.order.instants().map(move |part| step as f64 + part);
        (0..steps).flat_map(instants).map(|at| self.step_inputs(at * self.dynamics.dt)).collect()
    }

    pub fn solver(&self, backend: &Backend, precision: Precision) -> Solver {
        let mut solver = Solver::new(backend, self.grid, precision, self.dynamics.clone()).unwrap();
        solver.set_terms(&self.terms).unwrap();
        solver.hold_norm(self.is_held);
        solver.load_reservoirs(&self.reservoirs).unwrap();
        solver.load(&self.start).unwrap();
        solver
    }

    pub fn solve_on(
        &self,
        backend: &Backend,
        precision: Precision,
        steps: usize,
    ) -> Vec<Complex64> {
        let mut solver = self.solver(backend, precision);
        solver.advance(&self.batch(steps)).unwrap();
        solver.field().unwrap()
    }

    pub fn solve(&self, steps: usize) -> Vec<Complex64> {
        self.solve_on(&cpu(), Precision::F64, steps)
    }
}
