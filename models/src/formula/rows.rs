//! Evaluates an expression over a grid, one row at a time, so that no table is made that is not wanted.

use std::ops::Range;
use std::sync::Arc;

use super_hydro_kernels::{Axis, Grid, Threads, apply_along, written};

use super::expression::{Expression, Node};
use super::lattice::Lattice;
use super::source::SourceTable;
use super::variable::{State, Uses, Variable};
use crate::key_error::KeyError;
use crate::value::significant;

/// The values of every node of an expression along one row. A node is worked out again only when
/// something that it depends on has changed.
///
/// A row lies along z, or along y where there is only one z. So the rows in their order make up an
/// array `[ix, iy, iz]`.
#[derive(Clone)]
pub(crate) struct Rows<'a> {
    expression: &'a Expression,
    key: &'a str,
    dimensions: usize,
    coordinates: Arc<[Vec<f64>; 3]>,
    /// The grid's node at, or nearest to, each coordinate.
    nodes: Arc<Lattice>,
    along: Axis,
    time: f64,
    sources: Arc<[SourceTable<'a>]>,
    registers: Vec<f64>,
    /// The start of the row that the registers hold.
    held: Option<[usize; 3]>,
}

impl<'a> Rows<'a> {
    /// Over every node at one time. `key` names the formula in errors.
    pub fn in_space(
        expression: &'a Expression,
        key: &'a str,
        grid: &Grid,
        time: f64,
    ) -> Result<Rows<'a>, KeyError> {
        Rows::on(expression, key, grid, &Lattice::whole(grid), time)
    }

    /// Over some of the nodes.
    pub fn on(
        expression: &'a Expression,
        key: &'a str,
        grid: &Grid,
        lattice: &Lattice,
        time: f64,
    ) -> Result<Rows<'a>, KeyError> {
        let positions = |axis: Axis| {
            lattice.0[axis as usize].iter().map(|&index| grid.position(axis, index)).collect()
        };
        Rows::off_grid(expression, key, grid, Axis::ALL.map(positions), time)
    }

    /// Over any positions, between the nodes or beyond the box. A picture, an array or a random
    /// field has its value at the nearest node of the periodic grid.
    pub fn off_grid(
        expression: &'a Expression,
        key: &'a str,
        grid: &Grid,
        coordinates: [Vec<f64>; 3],
        time: f64,
    ) -> Result<Rows<'a>, KeyError> {
        let nodes = Lattice(Axis::ALL.map(|axis| {
            let nearest = |position: &f64| {
                let node = ((position + grid.length(axis) / 2.0) / grid.spacing(axis)).round();
                node.rem_euclid(grid.side(axis) as f64) as usize
            };
            coordinates[axis as usize].iter().map(nearest).collect()
        }));
        let sources = expression.source_tables(grid).map_err(|why| KeyError::new(key, why))?;
        let (sources, nodes) = (sources.into(), nodes.into());
        Ok(Rows { time, sources, nodes, ..Rows::over(expression, key, grid, coordinates) })
    }

    /// Over any coordinates, for an expression with no pictures, arrays or random fields.
    pub fn over(
        expression: &'a Expression,
        key: &'a str,
        grid: &Grid,
        coordinates: [Vec<f64>; 3],
    ) -> Rows<'a> {
        let along = if coordinates[2].len() == 1 { Axis::Y } else { Axis::Z };
        Rows {
            expression,
            key,
            dimensions: grid.dimensions,
            nodes: Lattice(coordinates.each_ref().map(|own| (0..own.len()).collect())).into(),
            registers: vec![0.0; expression.nodes.len() * coordinates[along as usize].len()],
            coordinates: coordinates.into(),
            along,
            time: 0.0,
            sources: Arc::new([]),
            held: None,
        }
    }

    /// The number of values in a row.
    pub fn width(&self) -> usize {
        self.coordinates[self.along as usize].len()
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.coordinates[0].len() * self.rows_per_plane()
    }

    /// The rows that hold so many `values`, from the plane `first_ix` on.
    pub fn of_slab(&self, first_ix: usize, values: usize) -> Range<usize> {
        let first = first_ix * self.rows_per_plane();
        first..first + values / self.width()
    }

    /// The indices along each axis of a row's first value.
    pub fn start_of(&self, row: usize) -> [usize; 3] {
        [row / self.rows_per_plane(), row % self.rows_per_plane(), 0]
    }

    fn rows_per_plane(&self) -> usize {
        if self.along == Axis::Z { self.coordinates[1].len() } else { 1 }
    }

    /// Moves to another time, and keeps the pictures, arrays and random fields.
    pub fn set_time(&mut self, time: f64) {
        (self.time, self.held) = (time, None);
    }

    /// Every value, as `[ix, iy, iz]`.
    pub fn all(&mut self) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.count() * self.width());
        (0..self.count()).for_each(|row| values.extend_from_slice(self.row(row)));
        values
    }

    /// As [`Rows::all`] for each of these `nodes`, where the `threads` share the rows. Each table
    /// comes with barely more than its greatest size, which is finite only if all its values are.
    pub fn tables(
        &self,
        nodes: &[usize],
        threads: &Threads,
    ) -> Result<Vec<(Vec<f64>, f64)>, KeyError> {
        let width = self.width();
        // The order of the high bits is that of the sizes, with NaN above all, and they are vectorised.
        let high_bits = |value: &f64| (value.abs().to_bits() >> 32) as i32;
        let built =
            written([nodes.len(), self.count() * width, width], threads, |places, parts| {
                let (mut own, mut greatest) = (self.clone(), vec![0; nodes.len()]);
                for row in places.start / width..places.end / width {
                    own.row(row);
                    for ((part, &node), most) in parts.iter_mut().zip(nodes).zip(&mut greatest) {
                        part.extend(own.node(node));
                        *most = own.node(node).iter().map(high_bits).fold(*most, i32::max);
                    }
                }
                greatest
            });
        let (tables, greatest) = built.map_err(|why| KeyError::new(self.key, why.to_string()))?;
        let bound = |table: usize| {
            let high = greatest.iter().map(|of_piece| of_piece[table]).fold(0, i32::max);
            f64::from_bits((high as u64) << 32 | u64::from(u32::MAX))
        };
        Ok(tables.into_iter().zip((0..).map(bound)).collect())
    }

    /// The expression's values in a row. Fails with the first point at which one is not finite.
    pub fn finite(&mut self, row: usize) -> Result<&[f64], KeyError> {
        self.finite_in(row, &State::default(), 0)
    }

    /// As [`Rows::finite`], where the row's densities and reservoirs begin at `first` in `state`.
    pub fn finite_in(
        &mut self,
        row: usize,
        state: &State,
        first: usize,
    ) -> Result<&[f64], KeyError> {
        match self.row_in(row, state, first).iter().position(|value| !value.is_finite()) {
            None => Ok(self.node(self.expression.root())),
            Some(column) => Err(self.not_finite(row, column, state, first)),
        }
    }

    /// The expression's values in a row. Those that read a density or a reservoir mean nothing.
    pub fn row(&mut self, row: usize) -> &[f64] {
        self.row_in(row, &State::default(), 0)
    }

    /// As [`Rows::row`], where the row's densities and reservoirs begin at `first` in `state`.
    pub fn row_in(&mut self, row: usize, state: &State, first: usize) -> &[f64] {
        let (width, along, start) = (self.width(), self.along, self.start_of(row));
        let changed = self.held.map(|held| {
            let moved = Axis::XY.into_iter().filter(|&a| held[a as usize] != start[a as usize]);
            moved.fold(Uses::STATE, |all, axis| all.and(Uses::along(axis)))
        });
        let in_row = Uses::along(along).and(Uses::STATE);
        for (index, (node, uses)) in
            self.expression.nodes.iter().zip(&self.expression.uses).enumerate()
        {
            if changed.is_some_and(|changed| !uses.any_of(changed)) {
                continue;
            }
            let (earlier, later) = self.registers.split_at_mut(index * width);
            let out = &mut later[..width];
            match *node {
                Node::Constant(bits) => out.fill(f64::from_bits(bits)),
                Node::Variable(Variable::Position(axis) | Variable::Wavenumber(axis)) => {
                    let own = &self.coordinates[axis as usize];
                    match axis == along {
                        true => out.copy_from_slice(own),
                        false => out.fill(own[start[axis as usize]]),
                    }
                }
                Node::Variable(Variable::Time | Variable::Argument | Variable::K) => {
                    out.fill(self.time)
                }
                Node::Variable(variable) => {
                    out.iter_mut().zip(first..).for_each(|(to, at)| *to = state.value(variable, at))
                }
                Node::Source(source) => {
                    let mut node = [0, 1, 2].map(|axis| self.nodes.0[axis][start[axis]]);
                    for (value, &index) in out.iter_mut().zip(&self.nodes.0[along as usize]) {
                        node[along as usize] = index;
                        *value = self.sources[source].at(node);
                    }
                }
                Node::Apply(op, operands) => {
                    let [a, b, c] = operands.map(|operand| &earlier[operand * width..][..width]);
                    if uses.any_of(in_row) {
                        apply_along(op, out, [a, b, c]);
                    } else {
                        out.fill(op.apply(a[0], b[0], c[0]));
                    }
                }
            }
        }
        self.held = Some(start);
        self.node(self.expression.root())
    }

    /// The values of one node in the last row evaluated.
    pub fn node(&self, node: usize) -> &[f64] {
        &self.registers[node * self.width()..][..self.width()]
    }

    /// The expression at the point with this `index`, where it no longer depends on position.
    pub fn pinned(&mut self, index: usize) -> Expression {
        self.row(index / self.width());
        let mut there = self.expression.clone();
        for (node, uses) in self.expression.uses.iter().enumerate() {
            if uses.is_static() {
                there.nodes[node] = Node::Constant(self.node(node)[index % self.width()].to_bits());
            }
        }
        there.part(there.root())
    }

    fn not_finite(&self, row: usize, column: usize, state: &State, first: usize) -> KeyError {
        let value = self.node(self.expression.root())[column];
        let mut indices = self.start_of(row);
        indices[self.along as usize] = column;
        let k = if self.expression.depends_on(Uses::WAVENUMBER) { "k" } else { "" };
        let (mut point, mut node) = (Vec::new(), Vec::new());
        for (axis, index) in Axis::ALL.into_iter().zip(indices).take(self.dimensions) {
            point.push(format!("{k}{} = {}", axis.name(), self.coordinates[axis as usize][index]));
            node.push(self.nodes.0[axis as usize][index]);
        }
        if self.expression.depends_on(Uses::TIME) {
            point.push(format!("t = {}", self.time));
        }
        let mut place = format!(" at {} (node {node:?})", point.join(", "));
        if self.expression.depends_on(Uses::DENSITY) {
            let density = state.value(Variable::TotalDensity, first + column);
            let density = if density.is_subnormal() { 0.0 } else { density };
            place += &format!(", where n = {}", significant(density, 4));
        }
        KeyError::not_finite(self.key, value, &place)
    }
}
