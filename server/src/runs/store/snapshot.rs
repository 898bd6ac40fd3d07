//! One state of a run as bytes, and the shape of the arrays of `fields.zarr` that hold it.

use std::collections::BTreeMap;

use super_hydro_kernels::{Grid, Precision};
use super_hydro_models::Simulation;

use crate::failure::Failure;

/// The most nodes in a chunk of a volume, unless one plane has more.
const CHUNK_NODES: usize = 1 << 21;

/// A name, a length and the length of a chunk.
pub type Dimension = (&'static str, u64, u64);

/// What every snapshot of a store has in common.
pub struct Layout {
    pub(super) model: String,
    /// As it is before any flight.
    pub(super) grid: Grid,
    pub(super) expands: bool,
    pub(super) trajectories: usize,
    pub(super) components: usize,
    pub(super) reservoirs: Vec<String>,
    pub(super) precision: Precision,
    pub(super) units: BTreeMap<String, String>,
}

impl Layout {
    pub fn of(simulation: &Simulation, may_expand: bool) -> Layout {
        Layout {
            model: simulation.model().name().into(),
            grid: simulation.unexpanded_grid(),
            expands: may_expand || simulation.model().has_flight(),
            trajectories: simulation.trajectories(),
            components: simulation.components(),
            reservoirs: simulation.reservoir_names(),
            precision: simulation.precision(),
            units: simulation.model().units().clone(),
        }
    }

    /// How many trajectories share a chunk.
    fn trajectories_together(&self) -> usize {
        let nodes = self.components * self.grid.points();
        let most = if self.grid.dimensions == 3 { 1 } else { CHUNK_NODES / nodes };
        (1..=most.min(self.trajectories))
            .rfind(|n| self.trajectories.is_multiple_of(*n))
            .unwrap_or(1)
    }

    /// The dimensions of one snapshot of a field with so many components. A line or a plane is one
    /// chunk. A volume is cut along x, so that a reader can take a part of it.
    pub(super) fn dimensions(&self, components: usize) -> Vec<Dimension> {
        let Grid { nx, ny, nz, dimensions, .. } = self.grid;
        let fits = |planes: &usize| nx.is_multiple_of(*planes) && planes * ny * nz <= CHUNK_NODES;
        let (together, planes) = match dimensions {
            3 => (1, (1..=nx).rfind(fits).unwrap_or(1)),
            _ => (components, nx),
        };
        let several = (components > 1).then_some(("component", components, together));
        let axes = self.grid.axes().iter().zip([planes, ny, nz]);
        let axes = axes.map(|(&axis, chunk)| (axis.name(), self.grid.side(axis), chunk));
        let copies = ("trajectory", self.trajectories, self.trajectories_together());
        let all = (self.trajectories > 1).then_some(copies).into_iter().chain(several).chain(axes);
        all.map(|(name, length, chunk)| (name, length as u64, chunk as u64)).collect()
    }
}

/// A state or, of an ensemble, the trajectories of one chunk.
pub struct Snapshot {
    /// Its index among the parts of its state, and their count.
    pub(super) part: (usize, usize),
    pub(super) moment: (f64, u64),
    pub(super) expansion: [f64; 3],
    /// ψ, and then each reservoir, little-endian and in the run's precision.
    pub(super) fields: Vec<Vec<u8>>,
}

impl Snapshot {
    /// Gives `take` each part of the present state in turn.
    pub fn in_parts(
        simulation: &mut Simulation,
        mut take: impl FnMut(Snapshot) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let layout = Layout::of(simulation, false);
        let (together, reservoirs) = (layout.trajectories_together(), layout.reservoirs.len());
        let (moment, expansion) = ((simulation.time(), simulation.steps()), simulation.expansion());
        let bytes = together * layout.grid.points() * layout.precision.bytes();
        let mut fields = Vec::new();
        simulation.read_trajectories(|index, trajectory| {
            if fields.is_empty() {
                let reals = [2 * layout.components].into_iter().chain(vec![1; reservoirs]);
                fields.extend(reals.map(|reals| Vec::with_capacity(reals * bytes)));
            }
            for (array, field) in fields.iter_mut().enumerate() {
                trajectory
                    .read_packed(array.checked_sub(1), |bytes| field.extend_from_slice(bytes))?;
            }
            if !(index + 1).is_multiple_of(together) {
                return Ok(());
            }
            let part = (index / together, layout.trajectories / together);
            take(Snapshot { moment, expansion, part, fields: std::mem::take(&mut fields) })
        })
    }

    pub fn is_last(&self) -> bool {
        self.part.0 + 1 == self.part.1
    }
}
