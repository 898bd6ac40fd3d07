//! The factor that imprints a drawn vortex line, with its core, and with no seam.

use num_complex::Complex64;
use super_hydro_kernels::{Axis, Boxes, Grid, Profile, Solver, Term, Weight};

use super::geometry::{Place, ease};
use super::vortex::core_density;
use super::winding::{Cell, Winding, cell_of, index_of};
use crate::error::{Error, Result};

/// The greatest length, in sides of the box.
const LONGEST: f64 = 32.0;
/// The straight pieces that lead from an open line's end to the image of its start.
const JOINING_PIECES: usize = 16;
/// The columns along each side among which an empty one is sought, and its share of the typical density.
const COLUMNS: usize = 32;
const EMPTY: f64 = 3e-3;
/// How far a core reaches, in healing lengths.
const CORE: f64 = 10.0;
/// The phase is smoothed so many times, within so many spacings of the line.
const SWEEPS: usize = 12;
const SMOOTHED: f64 = 3.0;

/// Places are in spacings from the first node, and may lie beyond the box.
pub(crate) struct DrawnLine {
    grid: Grid,
    /// The last is the first, or its periodic image.
    points: Vec<Place>,
    /// The ends of the straight opposite line that one which closes through the faces needs.
    partner: Option<[Place; 2]>,
}

impl DrawnLine {
    /// The line through `path`, which is in fractions of the box.
    pub fn new(solver: &mut Solver, path: &[Place], is_closed: bool) -> Result<DrawnLine> {
        let grid = *solver.grid();
        let length: f64 = path.windows(2).map(|pair| size(difference(pair[1], pair[0]))).sum();
        if !(length > 0.0 && length <= LONGEST) {
            let problem =
                format!("a vortex line needs a length, of at most {LONGEST} times the box's.");
            return Err(Error::Input(problem));
        }
        let in_spacings = |at: &Place| [0, 1, 2].map(|axis| at[axis] * grid.sides()[axis] as f64);
        let mut points: Vec<Place> = path.iter().map(in_spacings).collect();
        let (first, last) = (points[0], points[points.len() - 1]);
        if is_closed || size(difference(last, first)) < 1.0 {
            points.push(first);
            return Ok(DrawnLine { grid, points, partner: None });
        }
        let span = physical(&grid, difference(last, first));
        let along = (0..3).max_by(|&a, &b| span[a].abs().total_cmp(&span[b].abs())).unwrap_or(0);
        let mut image = first;
        image[along] += (grid.sides()[along] as f64).copysign(span[along]);
        points.extend((1..JOINING_PIECES).map(|piece| {
            let share = piece as f64 / JOINING_PIECES as f64;
            let share = |axis| if axis == along { share } else { ease(share) };
            [0, 1, 2].map(|axis| last[axis] + share(axis) * (image[axis] - last[axis]))
        }));
        points.push(image);
        let middle = [0, 1, 2].map(|axis| first[axis].midpoint(last[axis]));
        let mut partner = [place_for_partner(solver, Axis::ALL[along], middle)?; 2];
        (partner[0][along], partner[1][along]) = (first[along], image[along]);
        Ok(DrawnLine { grid, points, partner: Some(partner) })
    }

    pub fn weight(&self, healing_length: f64) -> Weight {
        let (grid, mut phases) = (&self.grid, self.phases());
        let reach = (CORE * healing_length).max(SMOOTHED * grid.widest_spacing());
        let reach = reach.min(grid.shortest_side() / 2.0);
        let mut amplitudes = self.squared_distances(reach);
        let near = (SMOOTHED * grid.widest_spacing()).min(reach).powi(2);
        let close = Vec::from_iter((0..amplitudes.len()).filter(|&index| amplitudes[index] < near));
        let density = |square: f64| core_density(square / healing_length.powi(2));
        let farthest = density(reach * reach);
        amplitudes.iter_mut().for_each(|value| *value = (density(*value) / farthest).sqrt());
        for _ in 0..SWEEPS {
            smooth(grid, &close, &amplitudes, &mut phases);
        }
        let mut term = Term::default();
        for part in [|z: &Complex64| z.re, |z: &Complex64| z.im] {
            let values = phases.iter().zip(&amplitudes).map(|(phase, size)| part(phase) * size);
            term.push_table(Profile::full(values.collect()));
        }
        Weight::Complex(term)
    }

    fn phases(&self) -> Vec<Complex64> {
        let start = cell_of(self.points[0]);
        let (mut winding, mut here) = (Winding::new(self.grid, start), start);
        let mut go = |winding: &mut Winding, to: Cell| {
            winding.add(std::mem::replace(&mut here, to), to, 1);
        };
        for pair in self.points.windows(2) {
            let count = (4.0 * size(difference(pair[1], pair[0]))).ceil() as usize;
            (1..=count).for_each(|at| go(&mut winding, cell_of(between(pair, at, count))));
        }
        // The period is added to whole numbers, so that the two joins to the partner cancel exactly.
        let period = difference(self.points[self.points.len() - 1], self.points[0]);
        let image = |cell: Cell| [0, 1, 2].map(|axis| cell[axis] + period[axis].round() as i64);
        go(&mut winding, image(start));
        if let Some([place, _]) = self.partner {
            let other = cell_of(place);
            winding.add(image(start), image(other), 1);
            winding.add(other, image(other), -1);
            winding.add(start, other, -1);
        }
        winding.phases()
    }

    /// From each node to the nearest line, up to `reach`.
    fn squared_distances(&self, reach: f64) -> Vec<f64> {
        let grid = &self.grid;
        let mut squares = vec![reach * reach; grid.points()];
        let margins = Axis::ALL.map(|axis| reach / grid.spacing(axis));
        for pair in self.points.windows(2).chain(self.partner.iter().map(|ends| &ends[..])) {
            let count =
                (size(physical(grid, difference(pair[1], pair[0]))) / reach).ceil() as usize;
            for piece in 0..count {
                let [from, to] = [piece, piece + 1].map(|at| between(pair, at, count));
                let step = physical(grid, difference(to, from));
                let [xs, ys, zs] = [0, 1, 2].map(|axis| {
                    let (least, most) = (from[axis].min(to[axis]), from[axis].max(to[axis]));
                    (least - margins[axis]).ceil() as i64..=(most + margins[axis]) as i64
                });
                for (x, y) in xs.flat_map(|x| ys.clone().map(move |y| (x, y))) {
                    let row = index_of(grid, [x, y, 0]);
                    for z in zs.clone() {
                        let offset =
                            physical(grid, difference([x, y, z].map(|at| at as f64), from));
                        let share = (dot(offset, step) / dot(step, step)).clamp(0.0, 1.0);
                        let apart = difference(offset, step.map(|part| share * part));
                        let square = &mut squares[row + z.rem_euclid(grid.nz as i64) as usize];
                        *square = square.min(dot(apart, apart));
                    }
                }
            }
        }
        squares
    }
}

/// The lattice puts a vortex at the middle of each cell. Giving each of these `nodes` the phase of
/// least kinetic energy moves it to where the amplitude vanishes.
fn smooth(grid: &Grid, nodes: &[usize], amplitudes: &[f64], phases: &mut [Complex64]) {
    for &index in nodes {
        let mut sum = Complex64::ZERO;
        for (axis, step) in Axis::ALL.into_iter().flat_map(|axis| [(axis, -1), (axis, 1)]) {
            let mut node = grid.node(index).map(|at| at as i64);
            node[axis as usize] += step;
            let other = index_of(grid, node);
            sum += phases[other] * (amplitudes[other] / grid.spacing(axis).powi(2));
        }
        if sum.norm_sqr() > 0.0 {
            phases[index] = sum / sum.norm_sqr().sqrt();
        }
    }
}

/// Half a box from `middle`, across `along`. If there is fluid there, it is in the emptiest column,
/// provided that that has none.
fn place_for_partner(solver: &mut Solver, along: Axis, middle: Place) -> Result<Place> {
    let (grid, sides) = (*solver.grid(), solver.grid().sides());
    let bin = sides.map(|side| side.div_ceil(COLUMNS));
    let boxes = Boxes { bin, ..Boxes::volume(&grid, 1) }.averaged_along(along);
    let (means, columns) = (solver.means(&boxes)?, Grid::new(&boxes.size(), &[]));
    let densities = || means.iter().map(|&density| f64::from(density));
    let typical = densities().map(|n| n * n).sum::<f64>() / densities().sum::<f64>();
    let is_empty = |column: usize| f64::from(means[column]) < EMPTY * typical;
    let far = [0, 1, 2].map(|axis| {
        let side = sides[axis] as f64;
        (middle[axis] + side / 2.0).rem_euclid(side)
    });
    let own = [0, 1, 2].map(|axis| far[axis] as usize % sides[axis] / boxes.bin[axis]);
    let emptiest = (0..means.len()).min_by(|&a, &b| means[a].total_cmp(&means[b])).unwrap_or(0);
    if is_empty(columns.index(own)) || !is_empty(emptiest) {
        return Ok(far);
    }
    Ok([0, 1, 2].map(|axis| (columns.node(emptiest)[axis] as f64 + 0.5) * bin[axis] as f64 - 0.5))
}

/// The place that lies `at` of `count` equal steps from the first of a `pair` to the second.
fn between(pair: &[Place], at: usize, count: usize) -> Place {
    let share = at as f64 / count as f64;
    [0, 1, 2].map(|axis| pair[0][axis] + share * (pair[1][axis] - pair[0][axis]))
}

fn physical(grid: &Grid, spacings: Place) -> Place {
    Axis::ALL.map(|axis| spacings[axis as usize] * grid.spacing(axis))
}

fn difference(a: Place, b: Place) -> Place {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

fn dot(a: Place, b: Place) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn size(a: Place) -> f64 {
    dot(a, a).sqrt()
}
