//! The passes of one iteration. L is the linear part of H, and W the mean field.
//!
//! A list of numbers has one entry for each group of components that share a norm.

use super::constraints::Constraints;
use super::line::{DirectionSums, Point};
use super::options::DescentOptions;
use crate::device::{Pass, Spectral};
use crate::error::Result;
use crate::grid::Axis;
use crate::local::{Arguments, LocalHamiltonian, Medium};
use crate::op::Op;
use crate::operators::{AxisTable, Factor, LoadedProgram, Operators, Sequence};
use crate::program::{Buffer, Builder, ComplexValue, Place, Value};

pub(super) const FIELD: Buffer = Buffer::STATE;
/// `L ψ`. A field that takes no steps needs no view.
const LINEAR: Buffer = Buffer::VIEW;
pub(super) const GRADIENT: Buffer = Buffer::KEPT[0];
pub(super) const DIRECTION: Buffer = Buffer::KEPT[1];
/// `L p`, within one step.
pub(super) const APPLIED: Buffer = Buffer::WORK;

/// Grid sums for one field.
pub(super) struct Sums {
    /// `ψ·ψ`, `ψ·Lψ` and `ψ·Wψ`.
    pub norms: Vec<f64>,
    pub linear: Vec<f64>,
    pub mean_field: Vec<f64>,
    /// The totals of `ψ·(V + C)ψ` and of the part of `ψ·Wψ` that is quartic in ψ.
    pub local: f64,
    pub contact: f64,
}

/// Products of the residual r, and of the field with the last direction.
#[derive(Clone)]
pub(super) struct ResidualSums {
    pub square: f64,
    pub with_last_gradient: f64,
    pub with_direction: f64,
    pub along_direction: Vec<f64>,
}

pub(super) struct Passes<'a> {
    pub operators: &'a mut Operators,
    pub options: &'a DescentOptions,
    pub constraints: &'a Constraints,
    pub lowest_kinetic: f64,
}

/// For each component, the index of its group.
pub(super) struct Membership(Vec<usize>);

impl Membership {
    fn count(&self) -> usize {
        self.0.iter().max().map_or(0, |last| last + 1)
    }

    /// Component `a`'s entry in a list among the program's arguments, which begins at `first`.
    pub fn argument<'a>(&self, builder: &'a Builder, first: usize, a: usize) -> Value<'a> {
        own(builder, first + self.0[a])
    }

    fn sum_each<'a>(&self, builder: &'a Builder, value: impl Fn(usize) -> Value<'a>) {
        for group in 0..self.count() {
            builder
                .sum(builder.total((0..self.0.len()).filter(|&a| self.0[a] == group).map(&value)));
        }
    }

    fn sum_all<'a>(&self, builder: &'a Builder, value: impl Fn(usize) -> Value<'a>) {
        builder.sum(builder.total((0..self.0.len()).map(value)));
    }
}

fn own(builder: &Builder, index: usize) -> Value<'_> {
    builder.argument(Arguments::of_own(index))
}

/// The square root of the local part of the preconditioner. The first argument is its scale of energy.
pub(super) fn weights<'a>(local: &LocalHamiltonian<'a>, lowest_potential: f64) -> Vec<Value<'a>> {
    let (builder, components) = (local.builder, local.components());
    let medium = Medium { non_local: None, ..local.medium(&builder.channels(FIELD, components)) };
    let (scale, zero) = (own(builder, 0), builder.constant(0.0));
    let weight = |a: usize| {
        let height = local.plus_fingers(local.potential(a)) - builder.parameter(lowest_potential);
        (scale / (scale + height.max(zero) + local.mean_field(a, &medium).max(zero))).map(Op::Sqrt)
    };
    (0..components).map(weight).collect()
}

/// The residual of each component, and its weight. The further arguments are each group's chemical
/// potential.
fn residuals<'a>(
    local: &LocalHamiltonian<'a>,
    members: &Membership,
    lowest_potential: f64,
) -> Vec<(ComplexValue<'a>, Value<'a>)> {
    let (builder, components) = (local.builder, local.components());
    let (psi, linear) = (builder.channels(FIELD, components), builder.channels(LINEAR, components));
    let (medium, spin) = (local.medium(&psi), local.spin_term(&psi));
    let residual = |a: usize| {
        linear[a]
            + spin[a]
            + psi[a] * (local.mean_field(a, &medium) - members.argument(builder, 1, a))
    };
    (0..components).map(residual).zip(weights(local, lowest_potential)).collect()
}

/// The field at a point of the line, before its gains. The arguments are α, and each group's gain.
fn moved<'a>(local: &LocalHamiltonian<'a>, psi: &[ComplexValue<'a>]) -> Vec<ComplexValue<'a>> {
    let (builder, p) = (local.builder, local.builder.channels(DIRECTION, psi.len()));
    psi.iter().zip(p).map(|(&psi, p)| psi + p * own(builder, 0)).collect()
}

impl Passes<'_> {
    pub fn members(&self) -> Membership {
        Membership(self.constraints.members.clone())
    }

    pub fn run(&mut self, sequence: &Sequence, own: &[f64]) -> Result<Vec<f64>> {
        self.operators.run_at(sequence, &self.options.inputs, own)
    }

    /// Brings the field to its norms, and applies L to it afresh.
    pub fn refresh(&mut self) -> Result<Sums> {
        [LINEAR, GRADIENT, DIRECTION].into_iter().try_for_each(|b| self.operators.allocate(b))?;
        let (components, constraints) = (self.operators.components(), self.constraints);
        let gains = constraints.gains(&constraints.of_groups(&self.operators.sums_of(FIELD)?));
        let each = constraints.members.iter().map(|&group| gains[group].sqrt());
        self.operators.scale(FIELD, &Vec::from_iter(each))?;
        let mut sequence = Sequence::default();
        self.operators.push_non_local_of(&mut sequence, FIELD)?;
        self.push_linear(&mut sequence, FIELD, LINEAR)?;
        let members = self.members();
        let program = self.operators.program(("descent: sums", 0), |local| {
            let (psi, linear) =
                (local.builder.lines(components), local.builder.channels(LINEAR, components));
            write_sums(local, &members, &psi, &linear);
        })?;
        sequence.push_with(Pass::reading(FIELD), &program);
        Ok(read_sums(&self.run(&sequence, &[])?))
    }

    pub fn push_linear(&mut self, sequence: &mut Sequence, from: Buffer, to: Buffer) -> Result<()> {
        let operators = &mut *self.operators;
        let add_local = operators.program(("descent: local part", from.0), |local| {
            let builder = local.builder;
            let psi = builder.channels(from, local.components());
            for (a, kinetic) in builder.lines(psi.len()).into_iter().enumerate() {
                builder.store(Place::Line(a), kinetic + local.linear(a, &psi));
            }
        })?;
        operators.push_kinetic(sequence, [from, to], Some(&add_local))?;
        let size = operators.length_unit() * operators.multipliers().wavenumber_unit();
        for (axis, sign) in [(Axis::X, 1.0), (Axis::Y, -1.0)] {
            if self.options.rotation == 0.0 {
                break;
            }
            let arms = operators.axis_tables(AxisTable::Position)?[axis.other() as usize];
            let rotation = sign * self.options.rotation * size;
            let add =
                operators.program(("descent: rotation", 2 * to.0 + axis as usize), |local| {
                    let builder = local.builder;
                    let factor = builder.table(arms) * builder.parameter(rotation);
                    for (a, k_psi) in builder.lines(local.components()).into_iter().enumerate() {
                        let place = Place::Field(to, a);
                        builder.store(place, builder.load(place) + k_psi * factor);
                    }
                })?;
            let filter = operators.filter(Factor::Wavenumber, axis)?;
            sequence.push_with(Pass::reading(from).along(axis, filter), &add);
        }
        Ok(())
    }

    /// Replaces the last gradient by the weighted residual.
    pub fn begin_gradient(&mut self, arguments: &[f64]) -> Result<ResidualSums> {
        let (members, lowest) = (self.members(), self.options.lowest_potential);
        let program = self.operators.program(("descent: residual", 0), |local| {
            let (builder, all) = (local.builder, residuals(local, &members, lowest));
            let [psi, direction] = [FIELD, DIRECTION].map(|from| builder.channels(from, all.len()));
            let last_gradient = builder.lines(all.len());
            members.sum_all(builder, |a| all[a].0.norm_sqr());
            members.sum_all(builder, |a| all[a].0.dot(last_gradient[a]));
            members.sum_all(builder, |a| all[a].0.dot(direction[a]));
            members.sum_each(builder, |a| psi[a].dot(direction[a]));
            for (a, &(residual, weight)) in all.iter().enumerate() {
                builder.store(Place::Line(a), residual * weight);
            }
        })?;
        let sums = self.run(&Sequence::of(Pass::in_place(GRADIENT), &program), arguments)?;
        let (square, with_last_gradient, with_direction) = (sums[0], sums[1], sums[2]);
        Ok(ResidualSums {
            square,
            with_last_gradient,
            with_direction,
            along_direction: sums[3..].into(),
        })
    }

    /// Completes a cheap, positive estimate of `r / (H + scale)`: the kinetic part's inverse between
    /// two square roots of the local part's. It makes the count of iterations independent of the
    /// grid and of the walls' height. Gives the gradient's products with r, and with the field.
    pub fn finish_gradient(&mut self, arguments: &[f64]) -> Result<(f64, Vec<f64>)> {
        let (members, lowest) = (self.members(), self.options.lowest_potential);
        let operators = &mut *self.operators;
        let weigh = operators.program(("descent: gradient", 0), |local| {
            let (builder, all) = (local.builder, weights(local, lowest));
            let (psi, lines) = (builder.channels(FIELD, all.len()), builder.lines(all.len()));
            let gradient = |a: usize| lines[a] * all[a];
            members.sum_each(builder, |a| psi[a].dot(gradient(a)));
            (0..all.len()).for_each(|a| builder.store(Place::Line(a), gradient(a)));
        })?;
        let mut sequence = Sequence::default();
        self.push_kinetic_inverse(&mut sequence, &weigh)?;
        let sums = self.run(&sequence, arguments)?;
        Ok((sums[0] / self.operators.grid.points() as f64, sums[1..].into()))
    }

    /// Divides the gradient by the shifted kinetic energy, and then runs `last` on it. The first sum
    /// is the product of the modes before and after the division.
    pub fn push_kinetic_inverse(
        &mut self,
        sequence: &mut Sequence,
        last: &LoadedProgram,
    ) -> Result<()> {
        let (operators, lowest_kinetic) = (&mut *self.operators, self.lowest_kinetic);
        let tables = operators.kinetic_tables()?;
        let divide = operators.program(("descent: kinetic inverse", 0), |local| {
            let builder = local.builder;
            let shift = own(builder, 0) - builder.parameter(lowest_kinetic);
            let mut products = Vec::new();
            for (a, modes) in builder.lines(tables.len()).into_iter().enumerate() {
                let energy = tables[a].iter().fold(shift, |sum, &table| sum + builder.table(table));
                let divided = modes * (builder.constant(1.0) / energy);
                builder.store(Place::Line(a), divided);
                products.push(modes.dot(divided));
            }
            builder.sum(builder.total(products));
        })?;
        // The passes at each end then stay within planes of one x, which the cache may hold.
        let (innermost, others) = match operators.grid.axes() {
            [x, others @ ..] if others.len() == 2 => (*x, others),
            [others @ .., last] => (*last, others),
            [] => unreachable!("a grid has an axis"),
        };
        let along = |&axis: &Axis, spectral| Pass::in_place(GRADIENT).along(axis, spectral);
        others.iter().for_each(|axis| sequence.push(along(axis, Spectral::Forward)));
        sequence.push_with(along(&innermost, Spectral::Forward).then(Spectral::Inverse), &divide);
        others.iter().rev().for_each(|axis| sequence.push(along(axis, Spectral::Inverse)));
        let pass =
            if operators.grid.dimensions > 1 { sequence.pop() } else { Pass::in_place(GRADIENT) };
        sequence.push_with(pass, last);
        Ok(())
    }

    /// Starts a sequence with the Φ of the field at a point of the line.
    fn non_local_on_line(&mut self) -> Result<Sequence> {
        let (members, mut sequence) = (self.members(), Sequence::default());
        self.operators.push_non_local(&mut sequence, ("descent: density", 0), |local| {
            let builder = local.builder;
            let moved = moved(local, &builder.channels(FIELD, local.components())).into_iter();
            builder.total(
                moved.enumerate().map(|(a, psi)| psi.norm_sqr() * members.argument(builder, 1, a)),
            )
        })?;
        Ok(sequence)
    }

    /// Makes the direction `beta p - gradient - along ψ`, and applies L to it.
    pub fn turn(&mut self, beta: f64, along: &[f64]) -> Result<Vec<DirectionSums>> {
        let (members, components) = (self.members(), self.operators.components());
        self.operators.allocate(APPLIED)?;
        let turn = self.operators.program(("descent: direction", 0), |local| {
            let builder = local.builder;
            let [psi, gradient] = [FIELD, GRADIENT].map(|from| builder.channels(from, components));
            for (a, last) in builder.lines(components).into_iter().enumerate() {
                let along = psi[a] * members.argument(builder, 1, a);
                builder.store(Place::Line(a), last * own(builder, 0) - gradient[a] - along);
            }
        })?;
        let products = self.operators.program(("descent: products", 0), |local| {
            let (builder, p) = (local.builder, local.builder.lines(components));
            members.sum_each(builder, |a| p[a].norm_sqr());
            for applied in [FIELD, LINEAR, APPLIED].map(|from| builder.channels(from, components)) {
                members.sum_each(builder, |a| p[a].dot(applied[a]));
            }
        })?;
        let mut sequence = Sequence::of(Pass::in_place(DIRECTION), &turn);
        self.push_linear(&mut sequence, DIRECTION, APPLIED)?;
        sequence.push_with(Pass::reading(DIRECTION), &products);
        let (sums, count) = (self.run(&sequence, &[&[beta], along].concat())?, along.len());
        let of_group = |group: usize| {
            let [p_p, p_psi, p_l_psi, p_l_p] = [0, 1, 2, 3].map(|kind| sums[kind * count + group]);
            DirectionSums { p_psi, p_p, p_l_psi, p_l_p }
        };
        Ok((0..count).map(of_group).collect())
    }

    /// The derivative of the interaction's energy along the line: `2 Σa (Wψ)a·dψa/dα`.
    pub fn nonlinear_slope(&mut self, point: &Point) -> Result<f64> {
        let (members, components) = (self.members(), self.operators.components());
        let program = self.operators.program(("descent: slope", 0), |local| {
            let builder = local.builder;
            let (p, root) = (builder.channels(DIRECTION, components), |a| {
                members.argument(builder, 1, a).map(Op::Sqrt)
            });
            let moved = moved(local, &builder.lines(components)).into_iter().enumerate();
            let psi: Vec<_> = moved.map(|(a, psi)| psi * root(a)).collect();
            let nonlinear = local.nonlinear(&psi, &local.medium(&psi));
            members.sum_all(builder, |a| {
                let fade = members.argument(builder, 1 + members.count(), a);
                nonlinear[a].dot(p[a] * (root(a) * 2.0) + psi[a] * fade)
            });
        })?;
        let arguments = [&[point.alpha], &point.gains[..], &point.fades[..]].concat();
        let mut sequence = self.non_local_on_line()?;
        sequence.push_with(Pass::reading(FIELD), &program);
        Ok(self.run(&sequence, &arguments)?[0])
    }

    /// Moves the field and `L ψ` to `point`.
    pub fn advance(&mut self, point: &Point) -> Result<Sums> {
        let (members, components) = (self.members(), self.operators.components());
        let program = self.operators.program(("descent: advance", 0), |local| {
            let builder = local.builder;
            let moved = |place: fn(usize) -> Place, change: Buffer| -> Vec<_> {
                let of_component = |a: usize| {
                    let gain = members.argument(builder, 1, a).map(Op::Sqrt);
                    let change = builder.load(Place::Field(change, a)) * (gain * own(builder, 0));
                    let moved = builder.load(place(a)) * gain + change;
                    builder.store(place(a), moved);
                    moved
                };
                (0..components).map(of_component).collect()
            };
            let (psi, linear) =
                (moved(Place::Line, DIRECTION), moved(|a| Place::Field(LINEAR, a), APPLIED));
            write_sums(local, &members, &psi, &linear);
        })?;
        let arguments = [&[point.alpha], &point.gains[..]].concat();
        let mut sequence = self.non_local_on_line()?;
        sequence.push_with(Pass::in_place(FIELD), &program);
        Ok(read_sums(&self.run(&sequence, &arguments)?))
    }
}

fn write_sums<'a>(
    local: &LocalHamiltonian<'a>,
    members: &Membership,
    psi: &[ComplexValue<'a>],
    linear: &[ComplexValue<'a>],
) {
    let (builder, medium, spin) = (local.builder, local.medium(psi), local.spin_term(psi));
    let with_spin = |a: usize, potential| medium.densities[a] * potential + psi[a].dot(spin[a]);
    members.sum_all(builder, |a| psi[a].dot(local.linear(a, psi)));
    members.sum_all(builder, |a| with_spin(a, local.two_body(a, &medium)));
    members.sum_each(builder, |a| medium.densities[a]);
    members.sum_each(builder, |a| psi[a].dot(linear[a]));
    members.sum_each(builder, |a| with_spin(a, local.mean_field(a, &medium)));
}

fn read_sums(sums: &[f64]) -> Sums {
    let count = (sums.len() - 2) / 3;
    let [norms, linear, mean_field] =
        [0, 1, 2].map(|kind| sums[2 + kind * count..][..count].into());
    Sums { local: sums[0], contact: sums[1], norms, linear, mean_field }
}
