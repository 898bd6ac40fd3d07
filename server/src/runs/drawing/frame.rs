//! One picture of the fluid, in two bytes for each pixel. A movie keeps these on disk until the end.

use std::f32::consts::TAU;

use serde::{Deserialize, Serialize};
use super_hydro_kernels::{Axis, Image, ImageRequest};
use super_hydro_models::io::Picture;
use super_hydro_models::{Projection, Simulation};

use crate::failure::Failure;

/// The pixels along the longer side.
const SHORTEST: usize = 480;
const LONGEST: usize = 1024;
/// The density of the brightest colour, against that of the bulk of the start.
const FULL_SCALE: f64 = 2.0;
/// A line is drawn as a graph. This is its size, the density at its top, and its colour's level.
const GRAPH_SIZE: [usize; 2] = [960, 360];
const GRAPH_FULL_SCALE: f64 = 4.0;
const GRAPH_LEVEL: f64 = 150.0;

/// What the second byte of a pixel is. The first is a density.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Colouring {
    /// There is none.
    Density,
    /// 256ths of a turn: the phase, or a hue for the densest of three or more components.
    Phase,
    /// The second component's density.
    Components,
}

#[derive(Serialize, Deserialize)]
pub struct DrawingFrame {
    pub(super) view: Colouring,
    size: [usize; 2],
    /// Of the box.
    lengths: [f64; 2],
    #[serde(default)]
    is_graph: bool,
    /// Each is indexed `[ix, iy]`.
    #[serde(with = "serde_bytes")]
    first: Vec<u8>,
    #[serde(with = "serde_bytes")]
    second: Vec<u8>,
}

impl DrawingFrame {
    /// A volume is drawn by its column density, which has no phase.
    pub fn of(simulation: &mut Simulation) -> Result<DrawingFrame, Failure> {
        let (grid, components) = (simulation.grid(), simulation.components());
        let (named, is_graph) = (simulation.model().view().to_owned(), simulation.is_line());
        let boxes =
            Projection::Column(Axis::Z).boxes(&grid, grid.nx.max(grid.ny).div_ceil(LONGEST));
        let full_scale = if is_graph { GRAPH_FULL_SCALE } else { FULL_SCALE }
            * simulation.density_scale_of(Projection::Column(Axis::Z));
        let full_scale = full_scale.max(f64::MIN_POSITIVE);
        let mut image =
            |component| simulation.solver().image(&ImageRequest { boxes, component, full_scale });
        let (view, first, second) = match (named.as_str(), components) {
            ("phase" | "both", _) if grid.nz == 1 => {
                let whole = image(None)?;
                (Colouring::Phase, bytes(&whole), whole.phase)
            }
            ("components", 2) => {
                (Colouring::Components, bytes(&image(Some(0))?), bytes(&image(Some(1))?))
            }
            ("components", 3..) => {
                let each: Result<Vec<_>, _> = (0..components).map(Some).map(&mut image).collect();
                (Colouring::Phase, bytes(&image(None)?), hues(&each?))
            }
            _ => (Colouring::Density, bytes(&image(None)?), Vec::new()),
        };
        let [width, height, _] = boxes.size();
        let lengths = Axis::XY.map(|axis| simulation.drawn_grid().length(axis));
        Ok(DrawingFrame { view, size: [width, height], lengths, is_graph, first, second })
    }

    /// A width and a height in the shape of the box. They are even, as video needs.
    pub(super) fn fitting_size(&self) -> [usize; 2] {
        if self.is_graph {
            return GRAPH_SIZE;
        }
        let longer = self.size[0].max(self.size[1]).max(SHORTEST) as f64;
        let scale = longer / self.lengths[0].max(self.lengths[1]);
        self.lengths.map(|length| 2 * (length * scale / 2.0).round().max(8.0) as usize)
    }

    /// Both bytes of each pixel of a picture of `size`, row by row from the top.
    pub(super) fn levels(&self, size @ [width, height]: [usize; 2]) -> Vec<[u8; 2]> {
        let stretched = |bytes: &[u8], of: fn(f32) -> f32| {
            let values = bytes.iter().map(|byte| of(f32::from(*byte))).collect();
            Picture { size: self.size, values }.resampled(size)
        };
        let density = |bytes: &[u8]| {
            let levels = stretched(bytes, |level| level);
            if self.is_graph { graph(levels, height) } else { levels }
        };
        let first = density(&self.first);
        let second = match self.view {
            Colouring::Density => vec![0.0; first.len()],
            Colouring::Components => density(&self.second),
            Colouring::Phase => {
                let along = stretched(&self.second, |turn| (turn * TAU / 256.0).cos());
                let across = stretched(&self.second, |turn| (turn * TAU / 256.0).sin());
                let turn = |(y, x): (&f64, &f64)| y.atan2(*x) * 256.0 / f64::from(TAU) + 256.0;
                across.iter().zip(&along).map(turn).collect()
            }
        };
        let mut levels = Vec::with_capacity(first.len());
        for iy in (0..height).rev() {
            for node in (0..width).map(|ix| ix * height + iy) {
                // The cast wraps a whole turn around.
                levels.push([(first[node] + 0.5) as u32 as u8, (second[node] + 0.5) as u32 as u8]);
            }
        }
        levels
    }
}

fn bytes(image: &Image) -> Vec<u8> {
    image.density.iter().map(|level| (level >> 8) as u8).collect()
}

/// For each pixel, the middle of its densest component's share of a turn, as on the page.
fn hues(components: &[Image]) -> Vec<u8> {
    let hue = |pixel: usize| {
        let densest = (0..components.len()).rev().max_by_key(|&c| components[c].density[pixel]);
        ((256 * densest.unwrap_or(0) + 128) / components.len()) as u8
    };
    (0..components[0].density.len()).map(hue).collect()
}

/// Fills each column of `height` pixels as far up as its level reaches.
fn graph(mut levels: Vec<f64>, height: usize) -> Vec<f64> {
    for column in levels.chunks_mut(height) {
        let top = column[0] / 255.0 * height as f64;
        for (iy, level) in column.iter_mut().enumerate() {
            *level = GRAPH_LEVEL * (top - iy as f64).clamp(0.0, 1.0);
        }
    }
    levels
}
