//! Brings the strips of a channel to a thread, and puts them back. Strips interleave in memory, so
//! no slice method can split them among threads.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use num_complex::Complex64;

use super::field::Field;
use super::lanes::Lanes;
use super::layout::{Direction, Layout, Strip, Strips};
use super::lookahead::Region;
use super::pack::{Pack, transpose};
use crate::program::Buffer;

/// Strips along the outer axis are fetched together, so that each plane gives this many bytes at once.
const BUNDLE_BYTES: usize = 512;

/// Every buffer of a device, while passes run on them.
pub(super) struct SharedFields<'a, V> {
    starts: [(*mut Pack<V>, usize); Buffer::COUNT],
    layout: &'a Layout,
    fields: PhantomData<&'a mut Field<V>>,
}

// SAFETY: packs are reached only through unsafe functions, whose callers keep threads apart.
unsafe impl<V: Send> Sync for SharedFields<'_, V> {}

/// Strips that one thread takes at once: `count` of them, in neighbouring planes.
#[derive(Clone, Copy)]
pub(super) struct Bundle {
    pub first: Strip,
    pub count: usize,
}

/// What a thread will take next.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Bundle(Bundle),
    /// All the strips with one index along the outer axis.
    Plane(usize),
}

/// How the strips of one direction are bundled.
#[derive(Clone, Copy)]
pub(super) struct Bundling {
    pub strips: Strips,
    pub size: usize,
}

impl Bundling {
    pub fn new<V: Lanes>(strips: Strips) -> Bundling {
        let is_outer = strips.direction == Direction::Outer;
        Bundling { strips, size: if is_outer { BUNDLE_BYTES / size_of::<Pack<V>>() } else { 1 } }
    }

    pub fn count(&self) -> usize {
        self.strips.planes.div_ceil(self.size) * self.strips.tiles
    }

    /// Neighbouring indices are neighbours in memory, and no two bundles overlap.
    pub fn bundle(&self, index: usize) -> Bundle {
        if self.size == 1 {
            return Bundle { first: self.strips.strip(index), count: 1 };
        }
        let per_tile = self.strips.planes.div_ceil(self.size);
        let first = Strip { plane: index % per_tile * self.size, tile: index / per_tile };
        Bundle { first, count: self.size.min(self.strips.planes - first.plane) }
    }
}

/// One channel of one buffer.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Channel(pub Buffer, pub usize);

/// What a pass does with one channel.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub read: Option<Channel>,
    pub write: Option<Channel>,
    pub is_changed: bool,
}

impl<'a, V: Lanes> SharedFields<'a, V> {
    pub fn new(fields: &'a mut [Field<V>; Buffer::COUNT], layout: &'a Layout) -> Self {
        let starts = fields.each_mut().map(|field| {
            assert!(field.channels * layout.channel <= field.packs.len());
            (field.packs.as_mut_ptr(), field.channels)
        });
        SharedFields { starts, layout, fields: PhantomData }
    }

    pub fn channels(&self, buffer: Buffer) -> usize {
        self.starts[buffer.0].1
    }

    fn start(&self, Channel(buffer, channel): Channel) -> *mut Pack<V> {
        let (start, channels) = self.starts[buffer.0];
        assert!(channel < channels, "a pass reads a channel that is not there");
        start.wrapping_add(channel * self.layout.channel)
    }

    /// Where a `part` of the grid lies in a channel.
    pub fn region(&self, channel: Channel, strips: &Strips, part: Part) -> Region {
        let (layout, length) = (self.layout, strips.length);
        let (offset, run, runs) = match (part, strips.direction) {
            (Part::Plane(plane), _) => {
                let Strips { length, tiles, .. } = layout.strips(Direction::Middle);
                (layout.start(plane, 0), [length, layout.pitch], tiles)
            }
            (Part::Bundle(Bundle { first, count }), Direction::Outer) => {
                (layout.start(0, first.tile) + first.plane, [count, layout.plane], length)
            }
            (Part::Bundle(Bundle { first, .. }), Direction::Inner) => {
                let offset = layout.start(first.plane, 0) + first.tile * V::LEN;
                (offset, [V::LEN, layout.pitch], length.div_ceil(V::LEN))
            }
            (Part::Bundle(Bundle { first, .. }), _) => {
                (layout.start(first.plane, first.tile), [length, 0], 1)
            }
        };
        Region::of(self.start(channel).wrapping_add(offset), run, runs)
    }

    /// Gives a strip of one channel, in the field itself if it can, or else in `room`.
    ///
    /// # Safety
    /// The strip is one of `strips`, and no other thread has it, in any direction. `room` has
    /// [`Strips::room`] packs. What is returned may be written only if the access says so.
    pub unsafe fn open(
        &self,
        access: Access,
        (strips, strip): (&Strips, Strip),
        room: *mut Pack<V>,
    ) -> *mut Pack<V> {
        let Strips { direction, length, .. } = *strips;
        if let Direction::Middle | Direction::Lone = direction {
            let offset = self.layout.start(strip.plane, strip.tile);
            let [read, write] = [access.read, access.write]
                .map(|channel| channel.map(|channel| self.start(channel).wrapping_add(offset)));
            let place = write.or(read.filter(|_| !access.is_changed)).unwrap_or(room);
            if let Some(read) = read.filter(|read| *read != place) {
                // SAFETY: both are whole strips, of different channels or of the room.
                unsafe { place.copy_from_nonoverlapping(read, length) };
            }
            return place;
        }
        // SAFETY: the caller's promise.
        let packs = unsafe { std::slice::from_raw_parts_mut(room, strips.room::<V>()) };
        match access.read {
            // SAFETY: the caller's promise.
            Some(channel) => unsafe { self.exchange::<true>(channel, (strips, strip), packs) },
            None => {
                let zero = Pack::all(packs[0].re, Complex64::ZERO);
                packs[length..].fill(zero);
            }
        }
        room
    }

    /// Puts back what [`SharedFields::open`] took into `room`.
    ///
    /// # Safety
    /// As for that function.
    pub unsafe fn close(&self, access: Access, at: (&Strips, Strip), room: *mut Pack<V>) {
        if let (Some(channel), Direction::Outer | Direction::Inner) = (access.write, at.0.direction)
        {
            // SAFETY: the caller's promise.
            unsafe {
                self.exchange::<false>(
                    channel,
                    at,
                    std::slice::from_raw_parts_mut(room, at.0.room::<V>()),
                )
            }
        }
    }

    /// # Safety
    /// As for [`SharedFields::open`].
    unsafe fn exchange<const GATHER: bool>(
        &self,
        channel: Channel,
        (strips, strip): (&Strips, Strip),
        room: &mut [Pack<V>],
    ) {
        let (layout, start) = (*self.layout, self.start(channel));
        room[0].re.vectorized(
            #[inline(always)]
            || {
                if strips.direction == Direction::Inner {
                    for (row, part) in room.chunks_exact_mut(V::LEN).enumerate() {
                        let offset = layout.start(strip.plane, row) + strip.tile * V::LEN;
                        // SAFETY: the pitch is padded to whole tiles, and this strip alone has this one.
                        let tile =
                            unsafe { std::slice::from_raw_parts_mut(start.add(offset), V::LEN) };
                        if GATHER { transpose(tile, part) } else { transpose(part, tile) }
                    }
                    return;
                }
                for (plane, here) in room[..strips.length].iter_mut().enumerate() {
                    // SAFETY: the pack is in range, and this strip alone has it.
                    unsafe {
                        let there = start.add(layout.start(plane, strip.tile) + strip.plane);
                        if GATHER { *here = there.read() } else { there.write(*here) }
                    }
                }
            },
        );
    }
}
