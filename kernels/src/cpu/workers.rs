//! Shares the bundles of a pass among as many threads as the grid can keep busy.
#![allow(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use super::lanes::Lanes;
use super::layout::Direction;
use super::pass::{Needs, ReadyPass, Scratch};
use super::strips::Part;
use crate::threads::Threads;

/// With fewer planes than this for each thread, some would wait too long for the last.
const PLANES_PER_THREAD: usize = 2;
/// The next plane is fetched whole if it is this small, and so leaves room for the present one.
const FETCHED_PLANE_BYTES: usize = 256 << 10;

/// It shares no cache line with another thread's. No piece reads what the last left, so a panic
/// cannot spoil it.
#[repr(align(128))]
struct OwnScratch<V: Lanes>(Mutex<Scratch<V>>);

pub(super) struct Workers<V: Lanes> {
    available: Threads,
    /// Those that suit the field.
    pub threads: Threads,
    scratch: Vec<OwnScratch<V>>,
}

impl<V: Lanes> Workers<V> {
    pub fn new(available: &Threads) -> Self {
        Workers { available: available.clone(), threads: Threads::default(), scratch: Vec::new() }
    }

    /// Takes on the threads that suit a field of so many `bytes`.
    pub fn suit(&mut self, bytes: usize) {
        self.threads = self.available.for_bytes(bytes);
    }

    pub fn make_room(&mut self, like: V, needs: &Needs) {
        self.scratch.resize_with(self.threads.count(), || OwnScratch(Mutex::new(Scratch::new())));
        for OwnScratch(scratch) in &mut self.scratch {
            scratch.get_mut().unwrap_or_else(PoisonError::into_inner).make_room(like, needs);
        }
    }

    /// Whether there are enough planes for [`Workers::run`] to take several passes at once.
    pub fn can_share(&self, planes: usize) -> bool {
        planes > 1 && planes >= PLANES_PER_THREAD * self.threads.count()
    }

    /// Runs one pass, or several that stay within planes. Each plane then goes through them all
    /// while it is in the cache.
    pub fn run(&mut self, passes: &[Option<ReadyPass<'_, V>>]) {
        let passes = || passes.iter().flatten();
        let Some(first) = passes().next() else { return };
        if passes().count() == 1 {
            return self.share(first.bundling.count(), &|index, scratch| {
                first.look_past(index, &mut scratch.ahead);
                // SAFETY: bundles do not overlap, and each is handed out once.
                unsafe { first.run(index, scratch) }
            });
        }
        assert!(passes().all(|pass| pass.bundling.strips.direction != Direction::Outer));
        let planes = first.bundling.strips.planes;
        let sweeps = passes().map(|pass| pass.sweeps() * pass.bundling.strips.tiles).sum();
        self.share(planes, &|plane, scratch| {
            let next = Part::Plane((plane + 1) % planes);
            let bytes = scratch
                .ahead
                .plan(sweeps, |list| passes().for_each(|pass| pass.list_regions(next, list)));
            for pass in passes() {
                let tiles = pass.bundling.strips.tiles;
                for index in plane * tiles..(plane + 1) * tiles {
                    if bytes > FETCHED_PLANE_BYTES {
                        pass.look_past(index, &mut scratch.ahead);
                    }
                    // SAFETY: these are the bundles of one plane, which is handed out once.
                    unsafe { pass.run(index, scratch) };
                }
            }
        });
    }

    fn share(&self, count: usize, work: &(dyn Fn(usize, &mut Scratch<V>) + Sync)) {
        self.threads.share(count, &|piece, thread| {
            work(piece, &mut self.scratch[thread].0.lock().unwrap_or_else(PoisonError::into_inner))
        });
    }
}
