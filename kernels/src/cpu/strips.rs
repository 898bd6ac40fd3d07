//! Brings the strips of a channel to a thread, and puts them back. Strips interleave in memory, so
//! no slice method can split them among threads.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use num_complex::Complex64;

use super::field::Field;
use super::lanes::Lanes;
use super::layout::{Direction, Layout, Strip, Strips};
use super::memory::Lookahead;
use super::pack::{Pack, transpose};
use crate::program::Buffer;

/// Strips along the outer axis are taken together, so that each plane gives this many bytes at once.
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

/// How the strips of one direction are bundled, and laid out in a thread's own memory.
#[derive(Clone, Copy)]
pub(super) struct Bundling {
    pub strips: Strips,
    size: usize,
    /// Packs from one strip to the next.
    pub pitch: usize,
}

impl Bundling {
    pub fn new<V: Lanes>(strips: Strips) -> Bundling {
        let (size, pitch) = match strips.direction {
            Direction::Outer => (BUNDLE_BYTES / size_of::<Pack<V>>(), strips.length | 1),
            _ => (1, strips.length.next_multiple_of(V::LEN)),
        };
        Bundling { strips, size, pitch }
    }

    pub fn count(&self) -> usize {
        self.strips.planes.div_ceil(self.size) * self.strips.tiles
    }

    /// The packs that one channel of a bundle needs.
    pub fn room(&self) -> usize {
        self.size * self.pitch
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

    /// Where the bundle with this `index` lies in a channel, if there are such a bundle and channel.
    pub fn lookahead(
        &self,
        channel: Option<Channel>,
        bundling: &Bundling,
        index: usize,
    ) -> Lookahead {
        let Some(channel) = channel.filter(|_| index < bundling.count()) else {
            return Lookahead::default();
        };
        let (Bundle { first, count }, layout) = (bundling.bundle(index), self.layout);
        let length = bundling.strips.length;
        let (offset, run, runs) = match bundling.strips.direction {
            Direction::Outer => {
                (layout.start(0, first.tile) + first.plane, [count, layout.plane], length)
            }
            Direction::Inner => {
                let offset = layout.start(first.plane, 0) + first.tile * V::LEN;
                (offset, [V::LEN, layout.pitch], length.div_ceil(V::LEN))
            }
            _ => (layout.start(first.plane, first.tile), [length, 0], 1),
        };
        Lookahead::of(self.start(channel).wrapping_add(offset), run, runs)
    }

    /// Gives the bundle's first strip of one channel, in the field itself if it can, or else in `room`.
    ///
    /// # Safety
    /// The bundle is one of `bundling`, and no other thread has it, in any direction. `room` has
    /// `bundling.room()` packs. What is returned may be written only if the access says so.
    pub unsafe fn open(
        &self,
        access: Access,
        (bundling, bundle): (&Bundling, Bundle),
        room: *mut Pack<V>,
    ) -> *mut Pack<V> {
        let Strips { direction, length, .. } = bundling.strips;
        if let Direction::Middle | Direction::Lone = direction {
            let offset = self.layout.start(bundle.first.plane, bundle.first.tile);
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
        let packs = unsafe { std::slice::from_raw_parts_mut(room, bundling.room()) };
        match access.read {
            // SAFETY: the caller's promise.
            Some(channel) => unsafe { self.exchange::<true>(channel, (bundling, bundle), packs) },
            None => {
                let zero = Pack::all(packs[0].re, Complex64::ZERO);
                packs[length..bundling.pitch].fill(zero);
            }
        }
        room
    }

    /// Puts back what [`SharedFields::open`] took into `room`.
    ///
    /// # Safety
    /// As for that function.
    pub unsafe fn close(&self, access: Access, at: (&Bundling, Bundle), room: *mut Pack<V>) {
        if let (Some(channel), Direction::Outer | Direction::Inner) =
            (access.write, at.0.strips.direction)
        {
            // SAFETY: the caller's promise.
            unsafe {
                self.exchange::<false>(
                    channel,
                    at,
                    std::slice::from_raw_parts_mut(room, at.0.room()),
                )
            }
        }
    }

    /// # Safety
    /// As for [`SharedFields::open`].
    unsafe fn exchange<const GATHER: bool>(
        &self,
        channel: Channel,
        (bundling, Bundle { first, count }): (&Bundling, Bundle),
        room: &mut [Pack<V>],
    ) {
        let (layout, start, pitch) = (*self.layout, self.start(channel), bundling.pitch);
        room[0].re.vectorized(
            #[inline(always)]
            || {
                if bundling.strips.direction == Direction::Inner {
                    for (row, part) in room.chunks_exact_mut(V::LEN).enumerate() {
                        let offset = layout.start(first.plane, row) + first.tile * V::LEN;
                        // SAFETY: the pitch is padded to whole tiles, and this bundle alone has this one.
                        let tile =
                            unsafe { std::slice::from_raw_parts_mut(start.add(offset), V::LEN) };
                        if GATHER { transpose(tile, part) } else { transpose(part, tile) }
                    }
                    return;
                }
                let room = room[..count * pitch].as_mut_ptr();
                for plane in 0..bundling.strips.length {
                    let offset = layout.start(plane, first.tile) + first.plane;
                    for strip in 0..count {
                        // SAFETY: both packs are in range, and this bundle alone has them.
                        unsafe {
                            let (there, here) =
                                (start.add(offset + strip), room.add(strip * pitch + plane));
                            if GATHER { here.write(there.read()) } else { there.write(here.read()) }
                        }
                    }
                }
            },
        );
    }
}
