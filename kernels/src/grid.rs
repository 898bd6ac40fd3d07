//! The periodic grid and its coordinates.

use std::f64::consts::TAU;
use std::fmt;

/// One of the three directions of space.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Axis {
    X = 0,
    Y = 1,
    Z = 2,
}

impl Axis {
    pub const ALL: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];
    /// The plane of pictures and of rotation.
    pub const XY: [Axis; 2] = [Axis::X, Axis::Y];

    /// The other axis of the xy plane. For z it is z.
    pub fn other(self) -> Axis {
        [Axis::Y, Axis::X, Axis::Z][self as usize]
    }

    /// The two axes at right angles to it, in their usual order.
    pub fn across(self) -> [Axis; 2] {
        [[Axis::Y, Axis::Z], [Axis::X, Axis::Z], Axis::XY][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }
}

/// The indices of a node or a Fourier mode along x, y and z.
pub type Node = [usize; 3];

/// A periodic grid whose node `i` lies at `i dx - Lx/2`.
///
/// An axis beyond its dimensions has one node, which lies at 0, and a spacing of 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Grid {
    pub dimensions: usize,
    pub nx: usize,
    pub ny: usize,
    pub nz: usize,
    pub dx: f64,
    pub dy: f64,
    pub dz: f64,
}

impl Grid {
    /// A grid with one dimension for each of up to three `sides`.
    pub fn new(sides: &[usize], spacings: &[f64]) -> Grid {
        let [nx, ny, nz] = [0, 1, 2].map(|axis| sides.get(axis).copied().unwrap_or(1));
        let spacings = &spacings[..spacings.len().min(sides.len())];
        let [dx, dy, dz] = [0, 1, 2].map(|axis| spacings.get(axis).copied().unwrap_or(1.0));
        Grid { dimensions: sides.len(), nx, ny, nz, dx, dy, dz }
    }

    /// One axis for each dimension.
    pub fn axes(&self) -> &'static [Axis] {
        &Axis::ALL[..self.dimensions]
    }

    pub fn sides(&self) -> [usize; 3] {
        [self.nx, self.ny, self.nz]
    }

    pub fn points(&self) -> usize {
        self.nx * self.ny * self.nz
    }

    /// The length, area or volume of one cell.
    pub fn cell_volume(&self) -> f64 {
        self.dx * self.dy * self.dz
    }

    /// The number of nodes along `axis`.
    pub fn side(&self, axis: Axis) -> usize {
        self.sides()[axis as usize]
    }

    pub fn spacing(&self, axis: Axis) -> f64 {
        [self.dx, self.dy, self.dz][axis as usize]
    }

    /// The period along `axis`.
    pub fn length(&self, axis: Axis) -> f64 {
        self.side(axis) as f64 * self.spacing(axis)
    }

    /// Where `node` lies in an array `[ix, iy, iz]`.
    #[inline]
    pub fn index(&self, [ix, iy, iz]: Node) -> usize {
        (ix * self.ny + iy) * self.nz + iz
    }

    /// The node at this `index` of an array `[ix, iy, iz]`.
    #[inline]
    pub fn node(&self, index: usize) -> Node {
        [index / (self.ny * self.nz), index / self.nz % self.ny, index % self.nz]
    }

    /// Every node, in the order of an array.
    pub fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        let [nx, ny, nz] = self.sides();
        (0..nx).flat_map(move |ix| (0..ny).flat_map(move |iy| (0..nz).map(move |iz| [ix, iy, iz])))
    }

    /// The axes along which the field can vary: those with more than one node, or else x.
    pub fn resolved_axes(&self) -> impl Iterator<Item = Axis> + use<> {
        let is_resolved = [self.nx > 1 || self.points() == 1, self.ny > 1, self.nz > 1];
        Axis::ALL.into_iter().filter(move |&axis| is_resolved[axis as usize])
    }

    /// The greatest spacing of the resolved axes.
    pub fn widest_spacing(&self) -> f64 {
        self.resolved_axes().map(|axis| self.spacing(axis)).fold(0.0, f64::max)
    }

    /// The greatest period of the resolved axes.
    pub fn longest_side(&self) -> f64 {
        self.resolved_axes().map(|axis| self.length(axis)).fold(0.0, f64::max)
    }

    /// The least period of the resolved axes.
    pub fn shortest_side(&self) -> f64 {
        self.resolved_axes().map(|axis| self.length(axis)).fold(f64::INFINITY, f64::min)
    }

    pub fn position(&self, axis: Axis, index: usize) -> f64 {
        if axis as usize >= self.dimensions {
            return 0.0;
        }
        index as f64 * self.spacing(axis) - self.length(axis) / 2.0
    }

    /// The shortest displacement along `axis` that differs from `offset` by whole periods.
    #[inline(always)]
    pub fn minimum_image(&self, axis: Axis, offset: f64) -> f64 {
        let period = self.length(axis);
        offset - period * (offset / period).round_ties_even()
    }

    /// The wavenumber of Fourier mode `index`. The Nyquist mode is negative.
    pub fn wavenumber(&self, axis: Axis, index: usize) -> f64 {
        TAU * signed_mode(index, self.side(axis)) as f64 / self.length(axis)
    }

    pub fn positions(&self, axis: Axis) -> Vec<f64> {
        (0..self.side(axis)).map(|index| self.position(axis, index)).collect()
    }

    pub fn wavenumbers(&self, axis: Axis) -> Vec<f64> {
        (0..self.side(axis)).map(|index| self.wavenumber(axis, index)).collect()
    }

    /// The size of a picture in which each pixel covers `bin` by `bin` nodes.
    pub fn binned(&self, bin: usize) -> [usize; 2] {
        [self.nx.div_ceil(bin), self.ny.div_ceil(bin)]
    }

    pub(crate) fn is_valid(&self) -> bool {
        let fits = |axis: Axis| match (self.side(axis), self.spacing(axis)) {
            (side, spacing) if axis as usize >= self.dimensions => side == 1 && spacing == 1.0,
            (side, spacing) => side > 0 && spacing.is_finite() && spacing > 0.0,
        };
        let has_size = self.sides().into_iter().try_fold(1 << 10, usize::checked_mul).is_some();
        (1..=3).contains(&self.dimensions) && has_size && Axis::ALL.into_iter().all(fits)
    }
}

/// Its sides, as `64 × 32`.
impl fmt::Display for Grid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides: Vec<_> = self.axes().iter().map(|&axis| self.side(axis).to_string()).collect();
        formatter.pad(&sides.join(" × "))
    }
}

/// How many waves Fourier mode `index` has in the box. The Nyquist mode is negative.
pub fn signed_mode(index: usize, side: usize) -> i64 {
    index as i64 - if 2 * index < side { 0 } else { side as i64 }
}
