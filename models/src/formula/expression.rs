//! A formula with its parameters put in: a list of operations on its variables.

use super_hydro_kernels::{Grid, Op};

use super::source::{Data, Origin, Source, SourceTable};
use super::variable::{Uses, Variable, state_value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// The bits of an `f64`, so that nodes can be compared and hashed.
    Constant(u64),
    Variable(Variable),
    /// An entry of [`Expression::sources`].
    Source(usize),
    /// An operation on earlier nodes. The first operand fills the places beyond its arity.
    Apply(Op, [usize; 3]),
}

/// Nodes in the order of their evaluation. The last one is the value.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Expression {
    pub nodes: Vec<Node>,
    /// What each node depends on.
    pub uses: Vec<Uses>,
    pub(super) sources: Vec<Source>,
}

impl Expression {
    pub fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    pub fn depends_on(&self, variables: Uses) -> bool {
        self.uses[self.root()].any_of(variables)
    }

    /// How many of its pictures, arrays and random fields vary along so many axes.
    pub fn sources_spanning(&self, axis_count: usize) -> usize {
        self.sources.iter().filter(|source| source.axis_count == axis_count).count()
    }

    /// The values of its pictures, arrays and random fields, or why there are none on this grid.
    pub fn source_tables(&self, grid: &Grid) -> Result<Vec<SourceTable<'_>>, String> {
        self.sources.iter().map(|source| source.table(grid)).collect()
    }

    /// This expression with a constant for each of its [sources](Expression::source_tables).
    pub fn holding(&self, constants: &[f64]) -> Expression {
        let mut held = Expression::default();
        for &node in &self.nodes {
            held.push(match node {
                Node::Source(source) => Node::Constant(constants[source].to_bits()),
                other => other,
            });
        }
        held
    }

    pub fn reads_array(&self) -> bool {
        self.data().any(|data| matches!(data, Data::Array(_)))
    }

    pub fn reads_picture(&self) -> bool {
        self.data().any(|data| matches!(data, Data::Picture(_)))
    }

    fn data(&self) -> impl Iterator<Item = &Data> {
        self.sources.iter().filter_map(|source| match &source.origin {
            Origin::Data(data) => Some(&**data),
            _ => None,
        })
    }

    /// Its value, if it depends on nothing.
    pub fn constant(&self) -> Option<f64> {
        self.constant_at(self.root())
    }

    pub fn constant_at(&self, node: usize) -> Option<f64> {
        match self.nodes[node] {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Appends a node, which becomes the value.
    pub fn push(&mut self, node: Node) -> usize {
        self.uses.push(match node {
            Node::Constant(_) => Uses::NOTHING,
            Node::Variable(variable) => Uses::of(variable),
            Node::Source(source) => self.sources[source].uses(),
            Node::Apply(_, [a, b, c]) => self.uses[a].and(self.uses[b]).and(self.uses[c]),
        });
        self.nodes.push(node);
        self.root()
    }

    pub fn push_number(&mut self, value: f64) -> usize {
        self.push(Node::Constant(value.to_bits()))
    }

    /// Appends an operation on as many `operands` as it takes, or its value if they are constant.
    pub fn push_op(&mut self, op: Op, operands: &[usize]) -> usize {
        let operands = [0, 1, 2].map(|index| *operands.get(index).unwrap_or(&operands[0]));
        match operands.map(|operand| self.constant_at(operand)) {
            [Some(a), Some(b), Some(c)] => self.push_number(op.apply(a, b, c)),
            _ => self.push(Node::Apply(op, operands)),
        }
    }

    /// Appends an operation on a node and a number.
    pub fn push_with(&mut self, op: Op, node: usize, number: f64) -> usize {
        let number = self.push_number(number);
        self.push_op(op, &[node, number])
    }

    /// This expression, with a constant for each variable that has a `value`.
    pub fn fixing(&self, value: impl Fn(Variable) -> Option<f64>) -> Expression {
        let mut fixed = Expression { sources: self.sources.clone(), ..Expression::default() };
        for &node in &self.nodes {
            match node {
                Node::Variable(variable) => match value(variable) {
                    Some(value) => fixed.push_number(value),
                    None => fixed.push(node),
                },
                Node::Apply(op, operands) => fixed.push_op(op, &operands),
                _ => fixed.push(node),
            };
        }
        fixed.part(fixed.root())
    }

    /// This expression where `state` has the densities of so many `components`, then the reservoirs.
    pub fn in_state(&self, components: usize, state: &[f64]) -> Expression {
        self.fixing(|variable| state_value(variable, components, |field| state[field]))
    }

    /// The expression that computes `root` and nothing else. Its order follows from its structure
    /// alone, so that equal formulas give equal expressions.
    pub fn part(&self, root: usize) -> Expression {
        self.parts(&[root]).0
    }

    /// As [`Expression::part`] for several `roots`, which share their work. It gives their new places.
    pub fn parts(&self, roots: &[usize]) -> (Expression, Vec<usize>) {
        let mut part = Expression::default();
        let length = roots.iter().max().map_or(0, |last| last + 1);
        let (mut moved, mut waiting) = (vec![None; length], roots.to_vec());
        while let Some(&index) = waiting.last() {
            if moved[index].is_some() {
                waiting.pop();
                continue;
            }
            let node = match self.nodes[index] {
                Node::Apply(op, operands) => {
                    if let Some(first) = operands.into_iter().find(|&old| moved[old].is_none()) {
                        waiting.push(first);
                        continue;
                    }
                    Node::Apply(op, operands.map(|old| moved[old].unwrap_or_default()))
                }
                Node::Source(source) => {
                    part.sources.push(self.sources[source].clone());
                    Node::Source(part.sources.len() - 1)
                }
                leaf => leaf,
            };
            moved[index] = Some(part.push(node));
        }
        (part, roots.iter().flat_map(|&root| moved[root]).collect())
    }

    /// The value of an expression of one variable. It allocates only if `registers` must grow.
    pub fn at(&self, variable: f64, registers: &mut Vec<f64>) -> f64 {
        self.evaluate(|_| variable, registers)
    }

    /// The value of an expression of time and of a state, which is as for [`Expression::in_state`].
    pub fn at_state(
        &self,
        time: f64,
        components: usize,
        state: &[f64],
        registers: &mut Vec<f64>,
    ) -> f64 {
        let value = |variable| state_value(variable, components, |field| state[field]);
        self.evaluate(|variable| value(variable).unwrap_or(time), registers)
    }

    fn evaluate(&self, value: impl Fn(Variable) -> f64, registers: &mut Vec<f64>) -> f64 {
        registers.clear();
        for node in &self.nodes {
            registers.push(match *node {
                Node::Constant(bits) => f64::from_bits(bits),
                Node::Variable(variable) => value(variable),
                Node::Source(_) => f64::NAN,
                Node::Apply(op, [a, b, c]) => op.apply(registers[a], registers[b], registers[c]),
            });
        }
        registers[self.root()]
    }
}
