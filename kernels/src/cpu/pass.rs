//! Runs one pass on one bundle of strips.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering};

use num_complex::{Complex, Complex64};

use super::fft::Fft;
use super::lanes::{Lanes, round_complex};
use super::layout::Strip;
use super::lookahead::{Lookahead, Region};
use super::multipliers::Multipliers;
use super::pack::Pack;
use super::program::{Registers, Surroundings, VectorProgram};
use super::strips::{Access, Bundle, Bundling, Channel, Part, SharedFields};
use crate::device::{Pass, Spectral};
use crate::program::{Place, Program};

/// The most passes that a plane goes through at once.
pub(super) const MOST_FUSED: usize = 5;

/// One thread's working memory.
pub(super) struct Scratch<V: Lanes> {
    room: Vec<Pack<V>>,
    fft: Vec<Complex<V::Element>>,
    registers: Registers<V>,
    /// The pass's own channels and then the program's others, each with its strip.
    opened: Vec<(Access, *mut Pack<V>)>,
    pub ahead: Lookahead,
    places: Vec<*mut Pack<V>>,
}

// SAFETY: its pointers are written anew for each strip, and are never read after it.
unsafe impl<V: Lanes> Send for Scratch<V> {}

/// What a pass needs of a [`Scratch`].
pub(super) struct Needs<'a> {
    pub channels: usize,
    pub room: usize,
    pub fft: usize,
    pub program: Option<&'a VectorProgram>,
}

impl<V: Lanes> Scratch<V> {
    pub fn new() -> Self {
        let (room, fft, opened, ahead, places) = Default::default();
        Scratch { room, fft, registers: Registers::new(), opened, ahead, places }
    }

    pub fn make_room(&mut self, like: V, needs: &Needs) {
        let places = needs.program.map_or(&[][..], |program| &program.places);
        let others = places.iter().filter(|used| matches!(used.place, Place::Field(..))).count();
        if self.room.len() < (needs.channels + others) * needs.room {
            self.room
                .resize((needs.channels + others) * needs.room, Pack::all(like, Complex64::ZERO));
        }
        if self.fft.len() < needs.fft {
            self.fft.resize(needs.fft, round_complex(Complex64::ZERO));
        }
        self.opened.clear();
        self.opened.reserve(needs.channels + others);
        let tables = needs.program.map_or(0, |program| program.tables.len());
        self.ahead.make_room(MOST_FUSED * (2 * needs.channels + others + tables));
        self.places.clear();
        self.places.reserve(places.len());
        needs.program.into_iter().for_each(|program| self.registers.make_room_for(like, program));
    }
}

/// A pass with everything looked up.
pub(super) struct ReadyPass<'a, V: Lanes> {
    pub pass: Pass,
    pub bundling: Bundling,
    pub fields: &'a SharedFields<'a, V>,
    pub fft: &'a Fft<V>,
    pub multipliers: &'a [Option<Multipliers<V>>],
    pub program: Option<(&'a VectorProgram, Surroundings<'a, V>)>,
    /// The bits of each sum of each strip, as `[strip][sum]`.
    pub sums: &'a [AtomicU64],
}

impl<V: Lanes> ReadyPass<'_, V> {
    /// # Safety
    /// No other thread works on any node of the bundle with this `index`.
    pub unsafe fn run(&self, index: usize, scratch: &mut Scratch<V>) {
        let Bundle { first, count } = self.bundling.bundle(index);
        for plane in first.plane..first.plane + count {
            // SAFETY: the caller's promise.
            unsafe { self.run_strip(Strip { plane, ..first }, scratch) };
        }
    }

    /// # Safety
    /// No other thread works on any node of the `strip`.
    unsafe fn run_strip(&self, strip: Strip, scratch: &mut Scratch<V>) {
        let (at, channels) = ((&self.bundling.strips, strip), self.fields.channels(self.pass.from));
        let (size, room) = (self.bundling.strips.room::<V>(), scratch.room.as_mut_ptr());
        scratch.opened.clear();
        for (number, access) in self.accesses(channels).enumerate() {
            assert!((number + 1) * size <= scratch.room.len());
            // SAFETY: the caller's promise, and each channel has its own part of the room.
            let first = unsafe { self.fields.open(access, at, room.add(number * size)) };
            scratch.opened.push((access, first));
        }
        // SAFETY: the strip is open.
        unsafe {
            self.transform(self.pass.before, strip, channels, scratch);
            self.run_program(strip, channels, scratch);
            self.transform(self.pass.after, strip, channels, scratch);
        }
        for &(access, first) in &scratch.opened {
            // SAFETY: as for `open`. A channel that is put back was opened in its part of the room.
            unsafe { self.fields.close(access, at, first) };
        }
    }

    /// Lists the memory that it touches in a `part` of the grid.
    pub fn list_regions(&self, part: Part, list: &mut dyn FnMut(Region)) {
        let strips = &self.bundling.strips;
        for Access { read, write, .. } in self.accesses(self.fields.channels(self.pass.from)) {
            for channel in read.into_iter().chain(write.filter(|_| write != read)) {
                list(self.fields.region(channel, strips, part));
            }
        }
        let Some((program, around)) = &self.program else { return };
        let tables = program.tables.iter().flat_map(|(_, table)| &around.tables[table.0]);
        tables.flat_map(|table| table.region(strips, part)).for_each(list);
    }

    /// The work of one bundle, as a [`Lookahead`] counts it.
    pub fn sweeps(&self) -> usize {
        let of = |spectral| match spectral {
            Spectral::Skip => 0,
            Spectral::Forward | Spectral::Inverse => self.fft.sweeps(),
            Spectral::Filter(_) | Spectral::Sheared(..) => {
                (2 * self.fft.sweeps()).saturating_sub(1)
            }
        };
        let transforms =
            (of(self.pass.before) + of(self.pass.after)) * self.fields.channels(self.pass.from);
        let program = self.program.as_ref().map_or(0, |(program, _)| program.sweeps);
        (transforms + program) * self.bundling.size * self.bundling.strips.length
    }

    /// Plans to fetch the bundle after the one with this `index`.
    pub fn look_past(&self, index: usize, ahead: &mut Lookahead) {
        ahead.plan(self.sweeps(), |list| {
            if index + 1 < self.bundling.count() {
                self.list_regions(Part::Bundle(self.bundling.bundle(index + 1)), list);
            }
        });
    }

    fn accesses(&self, channels: usize) -> impl Iterator<Item = Access> {
        let places = self.program.as_ref().map_or(&[][..], |(program, _)| &program.places);
        let stores_lines =
            places.iter().any(|used| used.is_stored && matches!(used.place, Place::Line(_)));
        let (Pass { from, to, .. }, is_changed) =
            (self.pass, stores_lines || self.pass.transforms());
        let own = (0..channels).map(move |channel| Access {
            read: Some(Channel(from, channel)),
            write: to.map(|to| Channel(to, channel)),
            is_changed,
        });
        own.chain(places.iter().filter_map(move |used| {
            let Place::Field(buffer, channel) = used.place else { return None };
            assert!(Some(buffer) != to && !(used.is_stored && buffer == from));
            let channel = Channel(buffer, channel);
            let (read, write) =
                (used.is_loaded.then_some(channel), used.is_stored.then_some(channel));
            Some(Access { read, write, is_changed: used.is_stored })
        }))
    }

    /// # Safety
    /// The strip is open.
    unsafe fn transform(
        &self,
        spectral: Spectral,
        strip: Strip,
        channels: usize,
        Scratch { opened, fft, ahead, .. }: &mut Scratch<V>,
    ) {
        if spectral == Spectral::Skip {
            return;
        }
        let multipliers =
            |id: usize| self.multipliers[id].as_ref().expect("the multipliers are set");
        for (channel, (_, first)) in opened[..channels].iter().enumerate() {
            // SAFETY: the caller's promise. A pass that transforms opens its lines to be changed.
            let line =
                unsafe { std::slice::from_raw_parts_mut(*first, self.bundling.strips.length) };
            let scratch = (&mut fft[..], &mut *ahead);
            match spectral {
                Spectral::Skip => {}
                Spectral::Forward => self.fft.forward(line, scratch),
                Spectral::Inverse => self.fft.inverse(line, scratch),
                Spectral::Filter(id) => {
                    self.fft.filter(line, multipliers(id.0).plain(channel, strip), scratch)
                }
                Spectral::Sheared(id, _) => {
                    self.fft.filter(line, multipliers(id.0).sheared(channel, strip), scratch)
                }
            }
        }
    }

    /// # Safety
    /// As for [`ReadyPass::transform`].
    unsafe fn run_program(&self, strip: Strip, channels: usize, scratch: &mut Scratch<V>) {
        let Some((program, around)) = &self.program else { return };
        let (own, others) = scratch.opened.split_at(channels);
        let mut others = others.iter();
        scratch.places.clear();
        scratch.places.extend(program.places.iter().map(|used| {
            let opened = if let Place::Line(channel) = used.place {
                own.get(channel)
            } else {
                others.next()
            };
            opened.expect("each place is open").1
        }));
        let (strips, sums) = (&self.bundling.strips, &mut [0.0; Program::MAX_SUMS][..program.sums]);
        // SAFETY: each place is a whole strip that is open, to be changed if the program stores it.
        unsafe {
            scratch.registers.run(
                program,
                around,
                (strips, strip),
                &scratch.places,
                (sums, &mut scratch.ahead),
            )
        };
        for (out, sum) in self.sums[strips.index(strip) * program.sums..].iter().zip(sums) {
            out.store(sum.to_bits(), Ordering::Relaxed);
        }
    }
}
