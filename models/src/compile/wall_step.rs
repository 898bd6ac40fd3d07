//! Finds the longest time step at which a steep wall still reflects.
//!
//! A step turns the phase in a wall by its height times dt/hbar. Near a whole turn the wall vanishes.

use super_hydro_kernels::{Axis, Grid, Order, Threads};

use super::term::Outline;
use crate::formula::{Expression, Lattice, Rows, Uses};
use crate::key_error::KeyError;

/// The greatest turn in one step that is left alone. Beyond it the energy begins to drift.
pub(super) const HIGHEST_TURN: f64 = 4.0;
/// The turn that a step is shortened to.
pub(crate) const SAFE_TURN: f64 = 2.0;
/// The least number of rows, and of nodes, that show whether a potential is high anywhere. Most are
/// not, and need no more.
const SAMPLED_ROWS: usize = 64;
const SAMPLED_NODES: usize = 1 << 14;
/// In three dimensions, walls are sought on so many lines squared along each axis.
const LINES: usize = 20;
/// The nodes of a steep wall into which the fluid's tail reaches.
const DEPTH: isize = 3;
/// Those behind the first count for at most this many times the least wall, so that a singular
/// core does not bring the run to a halt.
const HIGHEST_BEHIND: f64 = 10.0;
/// A later time is searched only if it could raise the height by this factor.
const WORTH_A_SEARCH: f64 = 1.05;

/// As how many steps one of this `order` acts on a wall or a drive.
pub(crate) fn parts_of(order: Order) -> f64 {
    if order == Order::Fourth { 3.0 } else { 1.0 }
}

pub(super) struct WallSearch<'a> {
    pub grid: &'a Grid,
    /// How far the fluid can climb: the greatest kinetic energy on the grid.
    pub reach: f64,
    /// A wall that is no higher is left alone.
    pub least: f64,
    /// When to look at a potential that changes.
    pub times: &'a [f64],
    pub threads: &'a Threads,
}

impl WallSearch<'_> {
    /// The height above the potential's floor of the highest wall that a fluid which starts as
    /// `amplitude` can meet. The far corners of a smooth trap are high too, but are no wall.
    ///
    /// If it has had to build the table of a static potential on a plane, it leaves that in `plane`.
    pub fn height<'e>(
        &self,
        Outline { key, expression: potential, .. }: &Outline,
        amplitude: &dyn Fn() -> Option<&'e Expression>,
        plane: &mut Option<Vec<f64>>,
    ) -> Result<Option<f64>, KeyError> {
        if !potential.depends_on(Uses::POSITION) {
            return Ok(None);
        }
        let samples = self.samples();
        let rows_on = |lattice| Rows::on(potential, key, self.grid, lattice, 0.0);
        let sampled = samples.iter().map(rows_on).collect::<Result<Vec<_>, _>>()?;
        let is_static = !potential.depends_on(Uses::TIME);
        let (mut highest, mut densities, mut whole) = (0.0, None, None);
        let times = if is_static { &[0.0] } else { self.times };
        let at = |_, &time: &f64| {
            let of_sample = |mut rows: Rows| {
                rows.set_time(time);
                rows.all()
            };
            let values = Vec::from_iter(sampled.iter().cloned().map(of_sample));
            (time, extremes(&values), values)
        };
        let sampling =
            times.chunks(self.threads.count()).flat_map(|some| self.threads.map(some, at));
        for (time, [floor, ceiling], values) in sampling {
            if ceiling - floor <= self.least.max(WORTH_A_SEARCH * highest) {
                continue;
            }
            let densities =
                densities.get_or_insert_with(|| self.densities(amplitude(), &samples[0]));
            let level = median(&values[0], densities).unwrap_or(floor);
            let mut top = floor;
            if self.grid.dimensions == 3 {
                for ((values, lattice), axis) in values.iter().zip(&samples).zip(Axis::ALL) {
                    top = top.max(self.highest_wall(values, lattice.sides(), axis, floor, level));
                }
            } else {
                let rows = match &mut whole {
                    Some(rows) => rows,
                    None => whole.insert(Rows::in_space(potential, key, self.grid, 0.0)?),
                };
                rows.set_time(time);
                let (values, size) = rows.tables(&[potential.root()], self.threads)?.remove(0);
                for axis in Axis::XY {
                    top =
                        top.max(self.highest_wall(&values, self.grid.sides(), axis, floor, level));
                }
                let is_table = is_static && potential.uses[potential.root()].axis_count() == 2;
                *plane = Some(values).filter(|_| is_table && size.is_finite());
            }
            if (top - floor).is_finite() {
                highest = (top - floor).max(highest);
            }
        }
        Ok((highest > self.least).then_some(highest))
    }

    /// Some rows of a plane, or some lines along each of three axes.
    fn samples(&self) -> Vec<Lattice> {
        let grid = self.grid;
        if grid.dimensions == 3 {
            let coarse = Lattice::coarse(grid, LINES).through(grid.sides().map(|side| side / 2));
            return Axis::ALL.map(|axis| coarse.clone().filled_along(grid, axis)).into();
        }
        let stride = grid.nx.div_ceil(SAMPLED_ROWS).min(grid.points().div_ceil(SAMPLED_NODES));
        let rows = (0..grid.nx).step_by(stride).chain([grid.nx / 2]).collect();
        vec![Lattice([rows, (0..grid.ny).collect(), vec![0]])]
    }

    fn densities(&self, amplitude: Option<&Expression>, lattice: &Lattice) -> Vec<f64> {
        let rows = amplitude.and_then(|own| Rows::on(own, "", self.grid, lattice, 0.0).ok());
        let amplitudes = rows.map(|mut rows| rows.all()).unwrap_or_default();
        amplitudes.into_iter().map(|value| value * value).collect()
    }

    /// The potential in the highest wall that is met along `axis`, or `floor`. `values` are an array
    /// with these `sides`. The fluid lies at about `level`, which a dimple puts far above the floor.
    fn highest_wall(
        &self,
        values: &[f64],
        sides: [usize; 3],
        axis: Axis,
        floor: f64,
        level: f64,
    ) -> f64 {
        let side = sides[axis as usize];
        let stride: usize = sides[axis as usize + 1..].iter().product();
        let mut highest = floor;
        for block in values.chunks_exact(side * stride) {
            let neighbours = block.iter().zip(&block[stride..]).enumerate();
            for (first, (a, b)) in
                neighbours.filter(|(_, (a, b))| (*b - *a).abs() > self.reach / 2.0)
            {
                let (node, direction) = if b > a { (first, 1) } else { (first + stride, -1) };
                let at = |offset: isize| {
                    block
                        .get(node.checked_add_signed(direction * offset * stride as isize)?)
                        .copied()
                };
                let foot = block[node];
                let Some(top) = self.wall_top(foot, at).filter(|_| foot <= level + self.reach)
                else {
                    continue;
                };
                // A rough first guess puts fluid far up a trap's side, where it will not stay.
                let is_gentle = at(-1).is_some_and(|behind| foot - behind <= self.reach);
                if is_gentle || foot <= floor + self.reach {
                    highest = highest.max(top);
                }
            }
        }
        highest
    }

    /// The potential as deep as the fluid reaches, if a wall rises from `foot`. `at` gives the
    /// potential so many nodes further on.
    fn wall_top(&self, foot: f64, at: impl Fn(isize) -> Option<f64>) -> Option<f64> {
        let is_steep = |low: f64, high: f64| high - low > self.reach / 2.0;
        let first = at(1).filter(|&first| is_steep(foot, first))?;
        let mut top = first;
        for next in (2..=DEPTH).map_while(at) {
            if !is_steep(top, next) {
                break;
            }
            top = next;
        }
        let top = top.min(foot + HIGHEST_BEHIND * self.least).max(first);
        (top - foot > self.least / 2.0).then_some(top)
    }
}

/// The least and the greatest value that is not NaN.
fn extremes(samples: &[Vec<f64>]) -> [f64; 2] {
    let widen = |[least, most]: [f64; 2], &value: &f64| {
        [if value < least { value } else { least }, if value > most { value } else { most }]
    };
    samples.iter().flatten().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}

/// The value below which half of the weight lies.
fn median(values: &[f64], weights: &[f64]) -> Option<f64> {
    let mut pairs: Vec<(f64, f64)> = values.iter().copied().zip(weights.iter().copied()).collect();
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = weights.iter().sum::<f64>() / 2.0;
    pairs.into_iter().find_map(|(value, weight)| {
        left -= weight;
        (left <= 0.0).then_some(value)
    })
}
