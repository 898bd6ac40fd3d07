//! Works out the kind of frame that a client's `watch` asks for.

use super_hydro_client::wire::{self, Model, State, Watch};
use super_hydro_kernels::Axis;
use super_hydro_models::Projection;

use super::link_estimator::{Demand, Depth, Quality};
use crate::session::messages::{FrameRequest, PictureKey, Quantity, QuantityKey};

const USUAL_VOXELS: usize = 128;

/// Clients that want the same kind of frame get the same bytes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FrameKind {
    pub quality: Quality,
    pub projection: Projection,
    pub components: Vec<Option<usize>>,
    pub quantities: Vec<Quantity>,
    pub headroom: u32,
    pub phase: bool,
    pub vortices: bool,
    pub lines: bool,
    pub tracers: bool,
}

impl FrameKind {
    /// At the best quality that the viewer can show.
    pub fn of(watch: &Watch, state: &State, model: &Model) -> FrameKind {
        let chosen = (0..model.components).filter(|index| watch.components.contains(index));
        let mut components: Vec<_> = chosen.map(Some).collect();
        if components.is_empty() {
            components.push(None);
        }
        let reservoirs = model.reservoirs.iter().filter(|name| watch.reservoirs.contains(name));
        let spin = (watch.spin && model.spin.is_some()).then_some(Quantity::Spin);
        let projection = projection_for(watch, state);
        let sides = sides_of(projection, &state.shape);
        let most = match (projection, watch.pixels) {
            (Projection::Volume, _) => [watch.voxels.unwrap_or(USUAL_VOXELS); 3],
            (_, Some([width, height])) => [width as usize, height as usize, 1],
            (_, None) => sides,
        };
        let bin = (0..3).map(|axis| sides[axis].div_ceil(most[axis])).max().unwrap_or(1);
        FrameKind {
            quality: Quality { bin, depth: Depth::Full },
            projection,
            components,
            quantities: reservoirs.cloned().map(Quantity::Reservoir).chain(spin).collect(),
            headroom: watch.headroom.unwrap_or(1),
            phase: watch.phase,
            // A line of three dimensions is a point only in a slice.
            vortices: watch.vortices && matches!(projection, Projection::Slice(..)),
            lines: watch.lines && state.shape.len() == 3,
            tracers: watch.tracers && projection != Projection::Volume,
        }
    }

    pub fn demand(&self, watch: &Watch, state: &State, fps: f64) -> Demand {
        let parts = |quantity: &Quantity| if *quantity == Quantity::Spin { 3 } else { 1 };
        let others: usize = self.quantities.iter().map(parts).sum();
        Demand {
            sides: sides_of(self.projection, &state.shape),
            is_volume: self.projection == Projection::Volume,
            bin: self.quality.bin,
            densities: self.components.len(),
            others: others + usize::from(self.phase) * self.components.len(),
            can_inflate: watch.deflate.unwrap_or(true),
            fps,
        }
    }

    pub fn picture_keys(&self) -> impl Iterator<Item = PictureKey> {
        let (projection, bin, headroom) = (self.projection, self.quality.bin, self.headroom);
        self.components.iter().map(move |&component| PictureKey {
            projection,
            component,
            bin,
            headroom,
        })
    }

    pub fn quantity_keys(&self) -> impl Iterator<Item = QuantityKey> {
        self.quantities.iter().map(|quantity| (self.projection, quantity.clone(), self.quality.bin))
    }

    pub fn add_to(&self, request: &mut FrameRequest) {
        request.pictures.extend(self.picture_keys());
        request.quantities.extend(self.quantity_keys());
        request.vortices.extend(self.vortices.then_some(self.projection));
        request.lines |= self.lines;
        request.tracers.extend(self.tracers.then_some(self.projection));
    }
}

/// The nodes along each axis of a projection of a grid with this `shape`, and then ones.
pub fn sides_of(projection: Projection, shape: &[usize]) -> [usize; 3] {
    let axes = projection.axes();
    [0, 1, 2]
        .map(|at| axes.get(at).and_then(|&axis| shape.get(axis as usize)).map_or(1, |side| *side))
}

/// What the client chose, or else what suits the fluid. Only a slice has a true phase.
fn projection_for(watch: &Watch, state: &State) -> Projection {
    let (Some(suited), [_, _, _]) = (state.projection, &state.shape[..]) else {
        return Projection::Slice(Axis::Z, 0);
    };
    let axis = Axis::ALL[watch.axis.unwrap_or_default() as usize];
    match watch.projection.unwrap_or(if watch.phase { wire::Projection::Slice } else { suited }) {
        wire::Projection::Slice => {
            let side = state.shape[axis as usize];
            // A frame's own `slice` must lead back to its plane, whatever the rounding.
            let index = (watch.slice.unwrap_or(0.5) * side as f64 + 1e-6) as usize;
            Projection::Slice(axis, index.min(side - 1))
        }
        wire::Projection::Column => Projection::Column(axis),
        wire::Projection::Volume => Projection::Volume,
    }
}
