//! What it takes to show a stationary state's modes, and to set one ringing.

use num_complex::{Complex32, Complex64};
use super_hydro_kernels::{Axis, Grid};

use super::modes::Mode;

/// A picture of the change of density that a mode makes.
#[derive(Debug, Clone, PartialEq)]
pub struct ModeShape {
    /// The one that changes most.
    pub component: usize,
    /// The axis and the index of the plane of nodes that changes most.
    pub slice: (Axis, usize),
    pub size: [usize; 2],
    /// The density changes by the real part of this times `exp(-iωt)`. The greatest has the size 1.
    pub change: Vec<Complex64>,
    /// The total density of the stationary state. The greatest is 1.
    pub density: Vec<f64>,
}

/// A stationary state, with the change that each of its modes makes at one instant.
pub struct Ringing {
    state: Vec<Complex64>,
    /// The greatest value of each has the size 1.
    changes: Vec<Vec<Complex32>>,
}

impl Mode {
    /// The change of density is the real part of this times `2 exp(-iωt)`. Its phase is chosen to
    /// make it as nearly real as can be, and the factor that does so comes second.
    fn density_change(&self, state: &[Complex64]) -> (Vec<Complex64>, Complex64) {
        let each = state.iter().zip(&self.u).zip(&self.v);
        let change = Vec::from_iter(each.map(|((psi, u), v)| psi.conj() * u + psi * v));
        let turn = Complex64::cis(-change.iter().map(|z| z * z).sum::<Complex64>().arg() / 2.0);
        (change.into_iter().map(|z| z * turn).collect(), turn)
    }

    /// Its picture, with at most `longest_side` pixels along a side.
    pub fn shape(&self, grid: &Grid, state: &[Complex64], longest_side: usize) -> ModeShape {
        let (all, points) = (self.density_change(state).0, grid.points());
        let powers = all.chunks(points).map(|own| own.iter().map(Complex64::norm_sqr).sum());
        let component = greatest(powers);
        let change = &all[component * points..][..points];
        let (normal, index) = richest_slice(grid, change);
        let [across, up] = normal.across().map(|axis| axis as usize);
        let sides = [across, up].map(|axis| grid.sides()[axis]);
        let bin = sides[0].max(sides[1]).div_ceil(longest_side.max(1));
        let size = sides.map(|side| side.div_ceil(bin));
        let mut sums = vec![(Complex64::ZERO, 0.0, 0.0); size[0] * size[1]];
        for node in grid.nodes().filter(|node| node[normal as usize] == index) {
            let (at, sum) =
                (grid.index(node), &mut sums[node[across] / bin * size[1] + node[up] / bin]);
            let density: f64 = state[at..].iter().step_by(points).map(Complex64::norm_sqr).sum();
            *sum = (sum.0 + change[at], sum.1 + density, sum.2 + 1.0);
        }
        let most = |of: fn(&(Complex64, f64, f64)) -> f64| {
            sums.iter().map(|sum| of(sum) / sum.2).fold(f64::MIN_POSITIVE, f64::max)
        };
        let (widest, densest) = (most(|sum| sum.0.norm()), most(|sum| sum.1));
        ModeShape {
            component,
            slice: (normal, index),
            size,
            change: sums.iter().map(|sum| sum.0 / sum.2 / widest).collect(),
            density: sums.iter().map(|sum| sum.1 / sum.2 / densest).collect(),
        }
    }
}

/// The plane of nodes in which the real part of `change` varies most about its own mean. A plane of
/// constant z wins a tie.
fn richest_slice(grid: &Grid, change: &[Complex64]) -> (Axis, usize) {
    const TIE: f64 = 1.05;
    let mut best = (Axis::Z, 0, 0.0);
    for axis in [Axis::Z, Axis::Y, Axis::X].into_iter().filter(|_| grid.dimensions == 3) {
        let mut sums = vec![[0.0; 2]; grid.side(axis)];
        for (node, value) in grid.nodes().zip(change) {
            let [first, second] = &mut sums[node[axis as usize]];
            (*first, *second) = (*first + value.re, *second + value.re.powi(2));
        }
        let nodes = (grid.points() / grid.side(axis)) as f64;
        let area = grid.cell_volume() / grid.spacing(axis);
        let spread = |[first, second]: &[f64; 2]| area * (second - first * first / nodes);
        let index = greatest(sums.iter().map(spread));
        if spread(&sums[index]) > TIE * best.2 {
            best = (axis, index, spread(&sums[index]));
        }
    }
    (best.0, best.1)
}

fn greatest(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
}

impl Ringing {
    /// Each of the `modes` of `state` will start where it changes the density most.
    pub fn new(state: Vec<Complex64>, modes: &[Mode]) -> Ringing {
        let change = |mode: &Mode| {
            let turn = mode.density_change(&state).1;
            let change = mode.u.iter().zip(&mode.v).map(|(u, v)| u * turn + (v * turn).conj());
            let size = peak(change.clone());
            change.map(|z| Complex32::new((z.re / size) as f32, (z.im / size) as f32)).collect()
        };
        Ringing { changes: modes.iter().map(change).collect(), state }
    }

    /// The state with a mode added, at the same norm. `amplitude` is the greatest change over the
    /// state's greatest size.
    pub fn excited(&self, mode: usize, amplitude: f64) -> Option<Vec<Complex64>> {
        let size = amplitude * peak(self.state.iter().copied());
        let each = self.state.iter().zip(self.changes.get(mode)?);
        let mut field = Vec::from_iter(
            each.map(|(psi, z)| psi + size * Complex64::new(z.re.into(), z.im.into())),
        );
        let norm = |field: &[Complex64]| field.iter().map(Complex64::norm_sqr).sum::<f64>();
        let gain = (norm(&self.state) / norm(&field)).sqrt();
        field.iter_mut().for_each(|psi| *psi *= gain);
        Some(field)
    }
}

fn peak(values: impl Iterator<Item = Complex64>) -> f64 {
    values.map(|value| value.norm_sqr()).fold(f64::MIN_POSITIVE, f64::max).sqrt()
}
