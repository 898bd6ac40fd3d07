//! A real table in vectors, laid out for each direction in which a program reads it.

use super::lanes::{Lanes, MAX_LANES, Real};
use super::layout::{Direction, Layout, Strip, Strips};
use super::lookahead::Region;
use super::memory::filled;
use super::pack::transposed;
use super::strips::{Bundle, Part};
use crate::error::Result;
use crate::grid::Axis;
use crate::term::Profile;
use crate::threads::Threads;

/// A table this small stays in the cache.
const CACHED_BYTES: usize = 64 << 10;

/// Each layout is `[plane][tile][pack]`, less what the table does not depend on. Lanes beyond the
/// grid repeat its edge, so that they stay finite.
pub(super) struct Table<V> {
    axes: [bool; 3],
    /// By direction. The contiguous one is always there, and the rest are made from it.
    layouts: [Vec<V>; 4],
}

/// What tables are built with. The memory of those just freed is used again, since a slider
/// replaces them often, and fresh pages cost as much as filling them.
pub(super) struct Resources<'a, V> {
    pub threads: &'a Threads,
    pub freed: &'a mut Vec<Vec<V>>,
}

impl<V: Lanes> Resources<'_, V> {
    fn room_for(&mut self, length: usize, like: V) -> Result<Vec<V>> {
        if let Some(index) = self.freed.iter().position(|own| own.len() == length) {
            return Ok(self.freed.swap_remove(index));
        }
        if length * size_of::<V>() > CACHED_BYTES {
            self.freed.clear();
        }
        filled(length, like, self.threads)
    }
}

impl<V: Lanes> Table<V> {
    /// Its large arrays.
    pub fn into_memory(self) -> impl Iterator<Item = Vec<V>> {
        self.layouts.into_iter().filter(|own| size_of_val(&own[..]) > CACHED_BYTES)
    }

    pub fn new(like: V, profile: &Profile, layout: &Layout, with: Resources<V>) -> Result<Self> {
        let mut table = Table { axes: profile.axes, layouts: Default::default() };
        let strides = profile.strides(layout.sides);
        let offset = |axis: Axis, index: usize| index * strides[axis as usize];
        let direction = layout.contiguous();
        let source = &profile.values[..];
        table.layouts[direction as usize] =
            table.lay_out(like, (layout, direction), with, offset, source)?;
        Ok(table)
    }

    pub fn prepare(
        &mut self,
        layout: &Layout,
        direction: Direction,
        with: Resources<V>,
    ) -> Result<()> {
        if !self.layouts[direction as usize].is_empty() {
            return Ok(());
        }
        let contiguous = layout.strips(layout.contiguous());
        let (source, [_, tiles, length]) =
            (&self.layouts[contiguous.direction as usize], self.extents(&contiguous));
        let offset = |axis: Axis, index: usize| match Some(axis) {
            _ if !self.axes[axis as usize] => 0,
            axis if axis == contiguous.along => index * V::LEN,
            axis if axis == contiguous.across => index / V::LEN * length * V::LEN + index % V::LEN,
            _ => index * tiles * length * V::LEN,
        };
        self.layouts[direction as usize] =
            self.lay_out(source[0], (layout, direction), with, offset, &Vectors(source))?;
        Ok(())
    }

    #[inline(always)]
    fn varies(&self, axis: Option<Axis>) -> bool {
        axis.is_some_and(|axis| self.axes[axis as usize])
    }

    /// The planes, tiles and packs that are stored.
    #[inline(always)]
    fn extents(&self, strips: &Strips) -> [usize; 3] {
        let along = if strips.direction == Direction::Lone { strips.across } else { strips.along };
        let extent = |axis, all| if self.varies(axis) { all } else { 1 };
        [
            extent(strips.fixed, strips.planes),
            extent(strips.across, strips.tiles),
            extent(along, strips.length),
        ]
    }

    /// A node's value is at the sum of its `offset` along each axis.
    fn lay_out(
        &self,
        like: V,
        (layout, direction): (&Layout, Direction),
        mut with: Resources<V>,
        offset: impl Fn(Axis, usize) -> usize,
        source: &(impl Source<V> + ?Sized),
    ) -> Result<Vec<V>> {
        let strips = layout.strips(direction);
        let [planes, mut tiles, mut length] = self.extents(&strips);
        if direction == Direction::Lone {
            (tiles, length) = (length, 1);
        }
        let offsets = |axis: Option<Axis>, count: usize| -> Vec<usize> {
            let last = layout.side(axis) - 1;
            (0..count).map(|index| axis.map_or(0, |axis| offset(axis, index.min(last)))).collect()
        };
        let [of_planes, of_lanes, of_packs] =
            [(strips.fixed, planes), (strips.across, tiles * V::LEN), (strips.along, length)]
                .map(|(axis, count)| offsets(axis, count));
        let mut vectors = with.room_for(planes * tiles * length, like)?;
        let threads = with.threads.for_bytes(size_of_val(&vectors[..]));
        let at_once = threads.piece_of(planes * tiles);
        let parts =
            vectors.chunks_exact_mut(tiles * length).zip(of_planes).flat_map(|(own, plane)| {
                let parts = own.chunks_mut(at_once * length).zip(of_lanes.chunks(at_once * V::LEN));
                parts.map(move |part| (plane, part))
            });
        threads.map(parts, |_, (plane, (vectors, of_lanes))| {
            like.vectorized(
                #[inline(always)]
                || {
                    // Taking a few packs of each tile in turn keeps both ends of the copy in the cache.
                    for (block, packs) in of_packs.chunks(V::LEN).enumerate() {
                        for (strip, lanes) in
                            vectors.chunks_exact_mut(length).zip(of_lanes.chunks_exact(V::LEN))
                        {
                            fill(&mut strip[block * V::LEN..], source, plane, [packs, lanes]);
                        }
                    }
                },
            )
        });
        Ok(vectors)
    }

    /// One vector for each pack of the strip, or one for them all.
    #[inline(always)]
    pub fn of_strip(&self, strips: &Strips, strip: Strip) -> &[V] {
        let [planes, tiles, length] = self.extents(strips);
        let index = strip.plane.min(planes - 1) * tiles + strip.tile.min(tiles - 1);
        &self.layouts[strips.direction as usize][index * length..][..length]
    }

    /// Where the values of a `part` of the grid lie, if they are worth fetching.
    pub fn region(&self, strips: &Strips, part: Part) -> Option<Region> {
        let [planes, tiles, length] = self.extents(strips);
        let (first, run, runs) = match part {
            Part::Plane(plane) => (Strip { plane, tile: 0 }, tiles * length, 1),
            Part::Bundle(Bundle { first, count }) => (first, length, count.min(planes)),
        };
        let region =
            || Region::of(self.of_strip(strips, first).as_ptr(), [run, tiles * length], runs);
        (planes * tiles * length * size_of::<V>() > CACHED_BYTES).then(region)
    }
}

/// Values that a table is laid out from.
trait Source<V: Lanes>: Sync {
    fn value(&self, at: usize) -> V::Element;
    /// The `V::LEN` neighbouring values that make up one tile of a line.
    fn run(&self, like: V, at: usize) -> V;
}

impl<V: Lanes> Source<V> for [f64] {
    #[inline(always)]
    fn value(&self, at: usize) -> V::Element {
        Real::of(self[at])
    }

    #[inline(always)]
    fn run(&self, like: V, at: usize) -> V {
        like.converted(&self[at..])
    }
}

struct Vectors<'a, V>(&'a [V]);

impl<V: Lanes> Source<V> for Vectors<'_, V> {
    #[inline(always)]
    fn value(&self, at: usize) -> V::Element {
        self.0[at / V::LEN][at % V::LEN]
    }

    #[inline(always)]
    fn run(&self, _: V, at: usize) -> V {
        self.0[at / V::LEN]
    }
}

/// Writes one vector for each of `packs`. A value is at `first`, plus the offsets of its pack and lane.
#[inline(always)]
fn fill<V: Lanes>(
    vectors: &mut [V],
    source: &(impl Source<V> + ?Sized),
    first: usize,
    [packs, lanes]: [&[usize]; 2],
) {
    let is_run = |offsets: &[usize]| {
        offsets.len() == V::LEN && offsets.iter().zip(offsets[0]..).all(|(own, next)| *own == next)
    };
    if is_run(lanes) {
        for (vector, pack) in vectors.iter_mut().zip(packs) {
            *vector = source.run(*vector, first + pack + lanes[0]);
        }
    } else if is_run(packs) {
        let mut rows = [vectors[0]; MAX_LANES];
        for lane in 0..V::LEN {
            rows[lane] = source.run(rows[lane], first + packs[0] + lanes[lane]);
        }
        vectors[..V::LEN].copy_from_slice(&transposed(rows)[..V::LEN]);
    } else {
        for (vector, pack) in vectors.iter_mut().zip(packs) {
            (0..V::LEN).for_each(|lane| vector[lane] = source.value(first + pack + lanes[lane]));
        }
    }
}
