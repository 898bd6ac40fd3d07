//! Compiles one formula into one of the solver's terms.
//!
//! Each greatest part of it that depends on position alone becomes a table, and each that depends on
//! time alone an input. The device works out the rest. In three dimensions it also works out sums
//! and products of smaller tables, which spares a table of the grid's size.

use std::collections::BTreeMap;

use super_hydro_kernels::{Grid, Instruction, Op, Profile, Term, Threads};

use crate::formula::{Expression, Lattice, Node, Rows, Uses, Variable};
use crate::key_error::KeyError;

/// Leaves room to subtract an offset.
const MOST_INSTRUCTIONS: usize = Term::MAX_INSTRUCTIONS - 2;
/// On a grid of no more nodes, a full table is better than so many further instructions.
const SMALL_GRID: usize = 1 << 21;
const WORTH_A_TABLE: usize = 32;

/// A term whose tables have yet to be built.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Outline {
    pub key: String,
    /// As the file has it.
    pub expression: Expression,
    /// The same function, arranged for the device.
    arranged: Expression,
    /// The node of `arranged` that each table holds, in ascending order.
    tables: Vec<usize>,
    instructions: Vec<Instruction>,
}

impl Outline {
    /// `arranged` is `expression`, or stands for it. The functions of time that it reads are found
    /// in, or added to, `inputs`.
    pub fn new(
        key: &str,
        expression: Expression,
        arranged: Expression,
        grid: &Grid,
        inputs: &mut Vec<Expression>,
    ) -> Result<Outline, KeyError> {
        let arranged = if grid.dimensions == 3 { arranged.gathered() } else { arranged };
        let is_mixed = |uses: &Uses| !uses.is_static() && *uses != Uses::TIME;
        let mixed: Vec<bool> = arranged.uses.iter().map(is_mixed).collect();
        let whole = lower(&arranged, &mixed, key, inputs)?;
        let is_better = |(_, instructions): &(_, Vec<_>)| {
            grid.points() > SMALL_GRID || instructions.len() <= whole.1.len() + WORTH_A_TABLE
        };
        let joined = (grid.dimensions == 3)
            .then(|| lower(&arranged, &with_joins(&arranged, mixed), key, inputs).ok());
        let (tables, instructions) = joined.flatten().filter(is_better).unwrap_or(whole);
        Ok(Outline { key: key.into(), expression, arranged, tables, instructions })
    }

    /// How many of its tables vary along so many axes.
    pub fn tables_spanning(&self, axis_count: usize) -> usize {
        let counts = self.tables.iter().map(|&node| self.arranged.uses[node].axis_count());
        counts.filter(|&count| count == axis_count).count()
    }

    /// Builds its tables. Unless it reads the state, it must be finite at the time `now`.
    pub fn term(&self, grid: &Grid, now: f64, threads: &Threads) -> Result<Term, KeyError> {
        let Outline { key, arranged, .. } = self;
        // Those along the same axes are built together, since they often share a costly part.
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for &node in &self.tables {
            groups.entry(arranged.uses[node].axes()).or_default().push(node);
        }
        let mut built = BTreeMap::new();
        for (axes, alike) in groups {
            let (parts, nodes) = arranged.parts(&alike);
            let rows = Rows::on(&parts, key, grid, &Lattice::spanning(grid, axes), now)?;
            for (node, (values, size)) in alike.into_iter().zip(rows.tables(&nodes, threads)?) {
                built.insert(node, (Profile { axes, values }, size));
            }
        }
        let (tables, sizes): (Vec<_>, Vec<_>) = built.into_values().unzip();
        if !arranged.depends_on(Uses::STATE) && !self.bound(&sizes, now).is_finite() {
            let lattice = Lattice::spanning(grid, arranged.uses[arranged.root()].axes());
            let mut rows = Rows::on(arranged, key, grid, &lattice, now)?;
            (0..rows.count()).try_for_each(|row| rows.finite(row).map(drop))?;
        }
        Ok(Term { tables, instructions: self.instructions.clone() })
    }

    /// A bound on its size at the time `now`, which spares most terms a search for a bad node. It is
    /// not finite if it finds none.
    fn bound(&self, of_tables: &[f64], now: f64) -> f64 {
        let (arranged, mut bounds) = (&self.arranged, Vec::<f64>::new());
        for (index, node) in arranged.nodes.iter().enumerate() {
            let table = self.tables.iter().position(|&own| own == index);
            bounds.push(match (table, *node) {
                (Some(table), _) => of_tables[table],
                (_, Node::Constant(bits)) => f64::from_bits(bits).abs(),
                _ if arranged.uses[index] == Uses::TIME => {
                    arranged.part(index).at(now, &mut Vec::new()).abs()
                }
                (_, Node::Apply(op, operands)) => {
                    let [a, b, _] = operands.map(|operand| bounds[operand]);
                    let is_number = |operand: usize| !arranged.uses[operand].any_of(Uses::POSITION);
                    match op {
                        Op::Neg | Op::Abs => a,
                        Op::Add | Op::Sub | Op::Min | Op::Max => a + b,
                        Op::Mul => a * b,
                        Op::Div if is_number(operands[1]) && b.is_finite() => a / b,
                        Op::Sin | Op::Cos | Op::Tanh | Op::Erf if a.is_finite() => 1.0,
                        Op::SmoothStep if (a + b).is_finite() => 1.0,
                        _ => f64::NAN,
                    }
                }
                _ => f64::NAN,
            });
        }
        bounds[arranged.root()]
    }
}

/// `on_device`, and also each sum or product that keeps the tables small.
fn with_joins(expression: &Expression, mut on_device: Vec<bool>) -> Vec<bool> {
    let axis_count = |node: usize| expression.uses[node].axis_count();
    for (index, node) in expression.nodes.iter().enumerate() {
        let Node::Apply(op, operands) = *node else { continue };
        let is_cheap = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Neg);
        on_device[index] |= match axis_count(index) {
            3 => is_cheap && operands.iter().all(|&own| axis_count(own) < 3 || on_device[own]),
            2 => op == Op::Add && operands.iter().all(|&own| axis_count(own) < 2),
            _ => false,
        };
    }
    on_device
}

/// The nodes that become tables, and the instructions, where the device works out those `on_device`.
fn lower(
    expression: &Expression,
    on_device: &[bool],
    key: &str,
    inputs: &mut Vec<Expression>,
) -> Result<(Vec<usize>, Vec<Instruction>), KeyError> {
    let mut is_needed = vec![false; expression.nodes.len()];
    is_needed[expression.root()] = true;
    for (index, node) in expression.nodes.iter().enumerate().rev() {
        if let (Node::Apply(_, operands), true) = (node, is_needed[index] && on_device[index]) {
            operands.iter().for_each(|&operand| is_needed[operand] = true);
        }
    }
    let within = |count: usize, most: usize, what: &str| {
        let problem = || {
            format!(
                "a formula that mixes position, time and densities may need {most} {what} at most. \
                 Bracket together what depends on position alone, and what depends on t alone."
            )
        };
        if count < most { Ok(count) } else { Err(KeyError::new(key, problem())) }
    };
    let (mut tables, mut instructions) = (Vec::new(), Vec::new());
    let mut registers = vec![0; expression.nodes.len()];
    for node in (0..expression.nodes.len()).filter(|&node| is_needed[node]) {
        let instruction = match expression.nodes[node] {
            Node::Apply(op, operands) if on_device[node] => {
                let operand =
                    |index: usize| if index < op.arity() { registers[operands[index]] } else { 0 };
                Instruction::Apply(op, [0, 1, 2].map(operand))
            }
            Node::Constant(bits) => Instruction::Constant(f64::from_bits(bits)),
            Node::Variable(Variable::Density(component)) => Instruction::Density(component),
            Node::Variable(Variable::TotalDensity) => Instruction::TotalDensity,
            Node::Variable(Variable::Reservoir(index)) => Instruction::Reservoir(index),
            _ if expression.uses[node] == Uses::TIME => {
                let input = expression.part(node);
                let index = inputs.iter().position(|known| *known == input).unwrap_or(inputs.len());
                inputs.extend((index == inputs.len()).then_some(input));
                Instruction::Input(within(index, Term::MAX_INPUTS, "functions of time")? as u8)
            }
            _ => {
                let index = within(tables.len(), Term::MAX_TABLES, "functions of position")?;
                tables.push(node);
                Instruction::Table(index as u8)
            }
        };
        registers[node] = within(instructions.len(), MOST_INSTRUCTIONS, "operations")? as u16;
        instructions.push(instruction);
    }
    Ok((tables, instructions))
}

/// `term` less `offset`, which goes into a table or a constant wherever it can.
pub(super) fn less_offset(mut term: Term, offset: f64) -> Term {
    if offset == 0.0 {
        return term;
    }
    let is_sum = |one: &&Instruction| matches!(one, Instruction::Apply(Op::Add, _));
    let sums = term.instructions.iter().filter(is_sum).count();
    let is_sum_of_tables = term.tables.len() == sums + 1 && term.instructions.len() == 2 * sums + 1;
    if let [Instruction::Constant(value)] = &mut term.instructions[..] {
        *value -= offset;
    } else if is_sum_of_tables {
        term.tables[0].values.iter_mut().for_each(|value| *value -= offset);
    } else {
        let offset = term.push(Instruction::Constant(offset));
        term.push_op(Op::Sub, &[offset - 1, offset]);
    }
    term
}
