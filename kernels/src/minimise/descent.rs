//! Preconditioned nonlinear conjugate gradients on the sphere of fixed norm, over a device.
//!
//! The method and its preconditioner are those of Antoine, Levitt and Tang, J. Comput. Phys. 343, 92
//! (2017), with the directions of Polak and Ribière.

use super::constraints::Constraints;
use super::line::Line;
use super::options::DescentOptions;
use super::passes::{Passes, ResidualSums, Sums};
use crate::error::{Result, require};
use crate::measure::typed_energies;
use crate::precision::Precision;
use crate::program::Buffer;
use crate::solver::Solver;

/// The linear part is updated with the field, and applied afresh this often to shed rounding errors.
const REFRESH_EVERY: usize = 64;

/// Where a descent stands. Energies are per particle, with the solver's potentials.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DescentState {
    pub energy: f64,
    pub chemical_potential: f64,
    /// With the rotation's.
    pub kinetic: f64,
    /// The mean of all the terms that are not linear in ψ.
    pub mean_field: f64,
    /// The larger of `|μ - min V|` and the kinetic energy.
    pub scale: f64,
    /// `|Hψ - μψ| / |ψ|`, in units of `scale`.
    pub residual: f64,
}

/// A minimisation of the energy. Components that couplings or spin link keep their total norm, and others
/// each their own. Loss and sources are ignored, and reservoirs stand still.
///
/// It takes four more fields on the device.
pub struct Descent {
    solver: Solver,
    pub(super) options: DescentOptions,
    lowest_kinetic: f64,
    constraints: Constraints,
    /// Those of the present field, if they are known.
    sums: Option<Sums>,
    measured: Option<Measured>,
    /// The last residual's product with its gradient; 0 at a start.
    last_product: f64,
    last_length: f64,
    steps: usize,
}

/// What measuring leaves for the step, besides the half-made gradient on the device.
#[derive(Clone)]
struct Measured {
    state: DescentState,
    /// The preconditioner's scale of energy, and then each group's chemical potential.
    arguments: Vec<f64>,
    residual: ResidualSums,
}

impl Descent {
    /// `solver` is in double precision, and has the terms and the start. Every later field is
    /// brought to the norms of that start.
    pub fn new(mut solver: Solver, options: DescentOptions) -> Result<Descent> {
        require(solver.precision() == Precision::F64 && options.energy_floor > 0.0, || {
            "a descent needs double precision, and a positive floor of energy".into()
        })?;
        require(options.rotation == 0.0 || solver.grid().dimensions > 1, || {
            "one dimension takes no rotation".into()
        })?;
        solver.make_room_for_beams(&options.inputs)?;
        solver.restart()?;
        let operators = &mut solver.operators;
        let (sums, groups) = (operators.sums_of(Buffer::STATE)?, operators.terms().groups);
        let terms = operators.terms();
        require(options.magnetisation.is_none() || terms.has_spin && !terms.is_coupled(), || {
            "only a spinor with no couplings keeps a magnetisation".into()
        })?;
        let lowest = operators.dynamics().dispersions.iter().map(|one| one.lowest());
        Ok(Descent {
            constraints: Constraints::new(
                &sums[..operators.components()],
                groups,
                options.magnetisation,
            ),
            lowest_kinetic: lowest.fold(f64::INFINITY, f64::min),
            solver,
            options,
            sums: None,
            measured: None,
            last_product: 0.0,
            last_length: 1.0,
            steps: 0,
        })
    }

    /// The solver, to read or observe the field. After loading another, call [`Descent::restart`].
    /// Its steps and kept fields would spoil the descent.
    pub fn solver(&mut self) -> &mut Solver {
        &mut self.solver
    }

    /// Forgets the last direction, and all that it knew of the field.
    pub fn restart(&mut self) {
        (self.sums, self.measured) = (None, None);
        (self.last_product, self.last_length, self.steps) = (0.0, 1.0, 0);
    }

    /// Measures the field. A second call costs nothing.
    pub fn measure(&mut self) -> Result<DescentState> {
        if let Some(measured) = &self.measured {
            return Ok(measured.state);
        }
        let sums = match self.sums.take() {
            Some(sums) if !self.steps.is_multiple_of(REFRESH_EVERY) => sums,
            _ => self.passes().refresh()?,
        };
        let DescentOptions { inputs, lowest_potential, energy_floor, .. } = self.options;
        let typed = typed_energies(&mut self.solver.operators, Buffer::STATE, &inputs)?;
        let total: f64 = sums.norms.iter().sum();
        let [linear, mean_field] =
            [&sums.linear, &sums.mean_field].map(|each| per(each.iter().sum(), total));
        let energy = linear + per(sums.contact / 2.0 + typed.iter().sum::<f64>(), total);
        let (chemical_potential, kinetic) = (linear + mean_field, linear - per(sums.local, total));
        let bottom = self.lowest_kinetic + lowest_potential;
        let mut arguments = vec![(linear - bottom).abs() + mean_field.abs() + energy_floor];
        let means: Vec<_> = sums.linear.iter().zip(&sums.mean_field).map(|(a, b)| a + b).collect();
        arguments.extend(self.constraints.normal_part(&means, &sums.norms));
        let residual_sums = self.passes().begin_gradient(&arguments)?;
        let scale = (chemical_potential - bottom).abs().max(kinetic - self.lowest_kinetic);
        let scale = scale.max(energy_floor);
        let residual = per(residual_sums.square, total).sqrt() / scale;
        let state =
            DescentState { energy, chemical_potential, kinetic, mean_field, scale, residual };
        self.sums = Some(sums);
        self.measured = Some(Measured { state, arguments, residual: residual_sums });
        Ok(state)
    }

    /// Moves to the lowest energy along the next direction.
    pub fn step(&mut self) -> Result<()> {
        self.measure()?;
        let (Some(Measured { arguments, residual, .. }), Some(sums)) =
            (self.measured.take(), self.sums.take())
        else {
            unreachable!("the field has just been measured")
        };
        let (product, along_gradient) = self.passes().finish_gradient(&arguments)?;
        let mut beta = per(product - residual.with_last_gradient, self.last_product).max(0.0);
        // After a step that stopped short of the minimum, the direction might not go downhill.
        if beta * residual.with_direction > product / 2.0 {
            beta = 0.0;
        }
        let along = residual.along_direction.iter().zip(along_gradient);
        let along: Vec<_> =
            along.map(|(direction, gradient)| beta * direction - gradient).collect();
        let along = self.constraints.normal_part(&along, &sums.norms);
        let direction = self.passes().turn(beta, &along)?;
        let line = Line::new(self.constraints.clone(), &sums.norms, &sums.linear, &direction);
        let (slope, guess) = (2.0 * (beta * residual.with_direction - product), self.last_length);
        let length = line.minimum(slope, guess, |point| self.passes().nonlinear_slope(point))?;
        self.sums = Some(self.passes().advance(&line.at(length))?);
        self.last_length = if length > 0.0 { length } else { 1.0 };
        (self.last_product, self.steps) = (product, self.steps + 1);
        Ok(())
    }

    /// The preconditioner's scale of energy, and then each group's chemical potential.
    pub(super) fn arguments(&mut self) -> Result<Vec<f64>> {
        self.measure()?;
        Ok(self.measured.iter().flat_map(|measured| measured.arguments.clone()).collect())
    }

    pub(super) fn passes(&mut self) -> Passes<'_> {
        let Descent { solver, options, constraints, lowest_kinetic, .. } = self;
        Passes {
            operators: &mut solver.operators,
            options,
            constraints,
            lowest_kinetic: *lowest_kinetic,
        }
    }
}

/// A quotient that is 0 for an empty field.
fn per(amount: f64, norm: f64) -> f64 {
    if norm == 0.0 { 0.0 } else { amount / norm }
}
