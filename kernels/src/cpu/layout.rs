//! How a field lies in memory, and how it is cut into strips.
//!
//! The axes with more than one node take the roles *outer*, *middle* and *inner*, from the last
//! backwards. A channel is `[outer][inner / LEN][middle]`, with `inner % LEN` in the lanes. Sides are
//! padded to whole tiles with zeros, which every operation keeps.

use super::lanes::Lanes;
use crate::grid::{Axis, Node};

pub(super) const OUTER: usize = 0;
pub(super) const MIDDLE: usize = 1;
pub(super) const INNER: usize = 2;

/// Which way the lines of a strip run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// One pack from each plane.
    Outer,
    /// Contiguous.
    Middle,
    /// One square tile from each contiguous strip of a plane, transposed.
    Inner,
    /// The grid is one line, so the lanes hold its neighbouring nodes.
    Lone,
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub sides: [usize; 3],
    /// The axis and the number of nodes in each role.
    pub axes: [Option<Axis>; 3],
    pub nodes: [usize; 3],
    pub lanes: usize,
    /// Packs from one contiguous strip to the next, from one plane to the next, and in a channel.
    pub pitch: usize,
    pub plane: usize,
    pub channel: usize,
}

/// The strips in one direction. Each is `length` packs, and they are numbered `[plane][tile]`.
#[derive(Clone, Copy)]
pub(super) struct Strips {
    pub direction: Direction,
    /// The axes of the packs, of the lanes and of the planes.
    pub along: Option<Axis>,
    pub across: Option<Axis>,
    pub fixed: Option<Axis>,
    pub length: usize,
    pub tiles: usize,
    pub planes: usize,
}

/// Lines that lie side by side, one in each lane.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    pub plane: usize,
    pub tile: usize,
}

impl Layout {
    pub fn new<V: Lanes>(sides: [usize; 3]) -> Layout {
        let mut resolved = Axis::ALL.into_iter().rev().filter(|&axis| sides[axis as usize] > 1);
        let inner = resolved.next().or(Some(Axis::X));
        let middle = resolved.next();
        let axes = [resolved.next(), middle, inner];
        let nodes = axes.map(|axis| axis.map_or(1, |axis| sides[axis as usize]));
        // An odd number of pairs of packs keeps the parts of a strip in different cache sets.
        let spread =
            |packs: usize, count| if count > 1 { 2 * (packs.div_ceil(2) | 1) } else { packs };
        let strips = nodes[INNER].div_ceil(V::LEN);
        let pitch = middle.map_or(1, |_| spread(nodes[MIDDLE].next_multiple_of(V::LEN), strips));
        let plane = spread(strips * pitch, nodes[OUTER]);
        Layout { sides, axes, nodes, lanes: V::LEN, pitch, plane, channel: nodes[OUTER] * plane }
    }

    /// The strips that need no copy.
    pub fn contiguous(&self) -> Direction {
        if self.axes[MIDDLE].is_some() { Direction::Middle } else { Direction::Lone }
    }

    /// The strips whose lines run along `axis`. If it has one node, any will do.
    pub fn direction_of(&self, axis: Axis) -> Direction {
        match self.axes.iter().position(|own| *own == Some(axis)) {
            Some(OUTER) => Direction::Outer,
            Some(INNER) if self.axes[MIDDLE].is_some() => Direction::Inner,
            _ => self.contiguous(),
        }
    }

    pub fn strips(&self, direction: Direction) -> Strips {
        let roles = match direction {
            Direction::Outer => [OUTER, INNER, MIDDLE],
            Direction::Middle | Direction::Lone => [MIDDLE, INNER, OUTER],
            Direction::Inner => [INNER, MIDDLE, OUTER],
        };
        let ([along, across, fixed], [length, lines, planes]) =
            (roles.map(|role| self.axes[role]), roles.map(|role| self.nodes[role]));
        let tiles = lines.div_ceil(self.lanes);
        let (length, tiles) =
            if direction == Direction::Lone { (tiles, 1) } else { (length, tiles) };
        Strips { direction, along, across, fixed, length, tiles, planes }
    }

    pub fn side(&self, axis: Option<Axis>) -> usize {
        axis.map_or(1, |axis| self.sides[axis as usize])
    }

    /// Where a contiguous strip starts in its channel.
    #[inline(always)]
    pub fn start(&self, plane: usize, tile: usize) -> usize {
        plane * self.plane + tile * self.pitch
    }

    /// The node in one lane of one pack of a strip, unless that is padding.
    pub fn node(&self, strips: &Strips, strip: Strip, pack: usize, lane: usize) -> Option<Node> {
        let tile = if strips.direction == Direction::Lone { pack } else { strip.tile };
        let (mut node, line) = ([0; 3], tile * self.lanes + lane);
        for (axis, index) in
            [(strips.along, pack), (strips.across, line), (strips.fixed, strip.plane)]
        {
            axis.into_iter().for_each(|axis| node[axis as usize] = index);
        }
        (line < self.side(strips.across)).then_some(node)
    }
}

impl Strips {
    /// The packs that a copy of one needs, which is a whole number of tiles.
    pub fn room<V: Lanes>(&self) -> usize {
        self.length.next_multiple_of(V::LEN)
    }

    pub fn count(&self) -> usize {
        self.planes * self.tiles
    }

    #[inline(always)]
    pub fn index(&self, strip: Strip) -> usize {
        strip.plane * self.tiles + strip.tile
    }

    #[inline(always)]
    pub fn strip(&self, index: usize) -> Strip {
        Strip { plane: index / self.tiles, tile: index % self.tiles }
    }
}
